"""Units as loggers spell them, and whether values can be in the unit claimed for them.

A general units library reads C as coulomb and mb as millibarn, and does not know that kJ/m2 is
per logging interval.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from aws_recon.core import variables as known
from aws_recon.errors import InputError
from aws_recon.readers.text import plain


@dataclass(frozen=True)
class Unit:
    name: str
    spellings: str = ""  # others, between spaces, as _key writes them
    scale: float = 1
    offset: float = 0  # added before scaling
    seconds: int = 0  # the power of the sample's interval that the value is multiplied by

    @property
    def symbols(self) -> list[str]:
        return [one for one in (self.name.lower(), *self.spellings.split()) if not one[0].isdigit()]

    def convert(self, values: np.ndarray, intervals: np.ndarray) -> np.ndarray:
        if (self.scale, self.offset, self.seconds) == (1, 0, 0):
            return values
        factor = (
            self.scale * intervals.astype(float) ** self.seconds if self.seconds else self.scale
        )
        return np.round((values + self.offset) * factor, 10)  # 82.23 kPa is 822.3, not 822.3000..1


UNITS = {
    known.TEMPERATURE: (
        Unit("degC", "°c c oc celsius degreec degreesc degreecelsius degreescelsius"),
        Unit("K", "kelvin degk °k", offset=-273.15),
        Unit("degF", "°f f of fahrenheit degreef degreesf degreefahrenheit", 5 / 9, -32),
    ),
    known.HUMIDITY: (
        Unit("%", "percent pct %rh rh% %hr"),
        Unit("fraction", "1 0-1 ratio", 100),
    ),
    known.PRESSURE: (
        Unit("hPa", "mb mbar millibar millibars hectopascal"),
        Unit("Pa", "pascal", 0.01),
        Unit("kPa", "kilopascal", 10),
        Unit("inHg", "", 33.8638866667),
        Unit("mmHg", "torr", 1.33322387415),
        Unit("bar", "", 1000),
        Unit("psi", "", 68.9475729),
    ),
    known.RADIATION: (
        Unit("W/m2", "watt/m2 watts/m2 watts/meter2"),
        Unit("kJ/m2", "", 1e3, seconds=-1),
        Unit("J/m2", "", 1, seconds=-1),
        Unit("MJ/m2", "", 1e6, seconds=-1),
        Unit("kW/m2", "", 1e3),
        Unit("J/cm2", "", 1e4, seconds=-1),
        Unit("Wh/m2", "", 3600, seconds=-1),
        Unit("kWh/m2", "", 3.6e6, seconds=-1),
        Unit("langley", "ly cal/cm2", 41840, seconds=-1),
        Unit("kJ/m2/h", "", 1 / 3.6),
        Unit("MJ/m2/h", "", 1e3 / 3.6),
        Unit("MJ/m2/day", "mj/m2/d", 1e6 / 86400),
    ),
    known.RAIN: (
        Unit("mm", "millimeter millimeters millimetre millimetres kg/m2 l/m2"),
        Unit("cm", "", 10),
        Unit("m", "", 1000),
        Unit("in", "inch inches", 25.4),
        Unit("mm/h", "mm/hr mm/hour mm/hora", 1 / 3600, seconds=1),
        Unit("mm/min", "", 1 / 60, seconds=1),
        Unit("mm/s", "kg/m2/s", 1, seconds=1),
        Unit("mm/day", "mm/d mm/dia mm/jour", 1 / 86400, seconds=1),
        Unit("in/h", "in/hr", 25.4 / 3600, seconds=1),
    ),
    known.WIND_SPEED: (
        Unit("m/s", "ms mps m/sec meter/second meters/second metres/second"),
        Unit("km/h", "kmh kph km/hr kmph", 1 / 3.6),
        Unit("knot", "knots kt kts kn noeuds nudos", 1852 / 3600),
        Unit("mph", "mi/h miles/hour", 0.44704),
        Unit("cm/s", "", 0.01),
        Unit("ft/s", "", 0.3048),
    ),
    known.WIND_DIRECTION: (
        Unit("degree", "degrees deg ° °n on ø gr graus grados degres compass"),
        Unit("radian", "radians rad", 180 / np.pi),
    ),
}
MISSING_MARKS = (  # what loggers and archives usually write for no value
    -99999, -9999.9, -9999, -7999, -6999, -999.9, -999, -99.9, -99, 999, 999.9, 6999, 7999, 9999,
    9999.9, 99999,
)  # fmt: skip
_NO_EVIDENCE = np.array([0, *MISSING_MARKS])[:, None]  # of a unit
# Names that Campbell's program generator gives, with the unit in them.
_CAMPBELL = {"airtc": "degC", "airtf": "degF", "slrw": "W/m2", "slrkw": "kW/m2", "slrmj": "MJ/m2"}
# Which quantile of a file's values lies between which bounds, in any climate.
_USUAL = {
    known.TEMPERATURE: (0.5, -80, 50),
    known.HUMIDITY: (0.9, 1.05, 120),
    known.PRESSURE: (0.5, 400, 1100),
    known.RADIATION: (0.9, -50, 2000),
    known.WIND_SPEED: (0.5, -1, 60),
}


@lru_cache(maxsize=1024)
def unit_of(text: str, column: str) -> Unit:
    """From a spelling, which may begin with a factor, as in `0.1 mm`."""
    factor, name = re.fullmatch(r"(?:(\d*\.?\d+)\s+)?(.*)", text.strip(), re.S).groups()  # type: ignore[union-attr]
    unit = _spelled(name, column)
    if not unit or float(factor or 1) == 0:
        names = ", ".join(one.name for one in UNITS[known.COLUMNS[column]])
        raise InputError(f"{text!r} is no unit of {column}. Choose from: {names}.")
    times = float(factor or 1)
    return replace(unit, name=text, scale=unit.scale * times, offset=unit.offset / times)


@lru_cache(maxsize=1024)
def unit_in(name: str, stated: str, column: str) -> str | None:
    """The unit that a header gives: in its row of units, in brackets, or as a word of the name."""
    bracketed = re.findall(r"[(\[]([^()\[\]]*)[)\]]", name)
    words = [word for word in re.split(r"[\s,_()\[\]]+", name) if re.search(r"[^\d-]{2}|%|°", word)]
    words += [unit for start, unit in _CAMPBELL.items() if plain(name).startswith(start)]
    unclear = ["in", "on", "of", "bar", "rad", "gr"]  # as words they mean something else
    unclear += ["pa"] if re.match(r"\W*(PA|Pa|pa)(?![a-z])(?!.*Pa\b)", name) else []
    for text in [stated, *bracketed, *(word for word in words if plain(word) not in unclear)]:
        if (unit := _spelled(text, column)) and text.strip() != "1":
            return unit.name
    return None


def likelier_unit(values: np.ndarray, intervals: np.ndarray, unit: Unit, column: str) -> str | None:
    """Another unit, if the values cannot be in this one and can be in that."""
    first = next(possible_units(values, intervals, column, unit), unit)
    return None if first is unit else first.name


def possible_units(
    values: np.ndarray, intervals: np.ndarray, column: str, *first: Unit
) -> Iterator[Unit]:
    """Those in which the values would be weather."""
    variable = known.COLUMNS[column]
    units = (*first, *UNITS[variable])
    if variable not in _USUAL:
        return iter(units)
    every = slice(None, None, len(values) // 300 | 1)
    values, intervals = values[every], intervals[every]
    rows = np.flatnonzero((values > -99) & (values != _NO_EVIDENCE).all(0))
    if not len(rows):
        return iter(units)
    quantile, low, high = _USUAL[variable]
    row = rows[np.argsort(values[rows])[int(quantile * (len(rows) - 1))]]
    return (unit for unit in units if low < unit.convert(values[row], intervals[row]) < high)


def _spelled(text: str, column: str) -> Unit | None:
    key = _key(text)
    for unit in UNITS[known.COLUMNS[column]]:
        if key == _key(unit.name) or key in unit.spellings.split():
            return unit
    return None


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """W m-2, W.m^-2 and w/m² are all w/m2."""
    key = re.sub(r"[\s_.*^·]", "", plain(text).replace("−", "-").replace(" per ", "/"))
    key = re.sub(r"(cm|m)-2", r"/\1@", key).replace("@", "2")
    return re.sub(r"(s|hr|h|min|day|d)-1$", r"/\1", key)
