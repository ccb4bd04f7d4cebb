"""The table of variables. Code asks it instead of comparing names."""

from dataclasses import dataclass
from typing import Literal

from aws_recon.errors import InputError, suggest

Aggregation = Literal["mean", "min", "max", "sum", "vector"]


@dataclass(frozen=True)
class Variable:
    name: str
    long_name: str
    units: str
    standard_name: str
    limits: tuple[float, float]  # possible anywhere on Earth; for rain, in one day
    aggregation: Aggregation = "mean"
    instrument: str = ""  # variables of one instrument fail together
    follows_sun: bool = False
    variability: float = 1.0  # a usual standard deviation, for records too short to tell

    @property
    def circular(self) -> bool:
        return self.aggregation == "vector"

    @property
    def accumulates(self) -> bool:
        return self.aggregation == "sum"

    @property
    def columns(self) -> tuple[str, ...]:
        """Its own name, then those of its minimum and maximum."""
        if self.accumulates:
            return (self.name,)
        return (self.name, f"{self.name}_min", f"{self.name}_max")


TEMPERATURE = Variable(
    "air_temperature", "air temperature", "degC", "air_temperature", (-90, 60),
    instrument="thermo-hygrometer", variability=3,
)  # fmt: skip
HUMIDITY = Variable(
    "relative_humidity", "relative humidity", "%", "relative_humidity", (0, 100),
    instrument="thermo-hygrometer", variability=15,
)  # fmt: skip
PRESSURE = Variable(
    "air_pressure", "air pressure at the station", "hPa", "surface_air_pressure", (300, 1100),
    instrument="barometer", variability=3,
)  # fmt: skip
RADIATION = Variable(
    "solar_radiation", "global solar radiation", "W m-2",
    "surface_downwelling_shortwave_flux_in_air", (0, 2200),
    instrument="pyranometer", follows_sun=True, variability=120,
)  # fmt: skip
RAIN = Variable(
    "precipitation", "precipitation", "mm", "lwe_thickness_of_precipitation_amount", (0, 1900),
    aggregation="sum", instrument="gauge",
)  # fmt: skip
WIND_SPEED = Variable(
    "wind_speed", "wind speed", "m s-1", "wind_speed", (0, 115), instrument="anemometer"
)
WIND_DIRECTION = Variable(
    "wind_direction", "direction from which the wind blows", "degree", "wind_from_direction",
    (0, 360), aggregation="vector", instrument="anemometer", variability=60,
)  # fmt: skip

VARIABLES = {
    variable.name: variable
    for variable in (TEMPERATURE, HUMIDITY, PRESSURE, RADIATION, RAIN, WIND_SPEED, WIND_DIRECTION)
}
# A column is a variable, its minimum or its maximum.
COLUMNS = {column: variable for variable in VARIABLES.values() for column in variable.columns}

PREDICTORS = {
    variable.name: variable
    for variable in (
        TEMPERATURE,
        HUMIDITY,
        PRESSURE,
        RADIATION,
        RAIN,
        Variable("eastward_wind", "eastward wind", "m s-1", "eastward_wind", (-115, 115)),
        Variable("northward_wind", "northward wind", "m s-1", "northward_wind", (-115, 115)),
        Variable("dew_point_temperature", "dew point", "degC", "dew_point_temperature", (-100, 40)),
        Variable(
            "evaporation", "evaporation", "mm", "lwe_thickness_of_water_evaporation_amount",
            (-100, 100), "sum",
        ),
        Variable("potential_evaporation", "potential evaporation", "mm", "", (-200, 200), "sum"),
        Variable(
            "satellite_precipitation", "satellite precipitation", "mm", RAIN.standard_name,
            RAIN.limits, "sum",
        ),
    )
}  # fmt: skip

WET = 0.1  # mm; a step with at least this much rain is wet


def variable_of(column: str) -> Variable:
    if column not in COLUMNS:
        raise InputError(f"Unknown variable {column!r}. {suggest(column, COLUMNS)}")
    return COLUMNS[column]


def aggregation_of(column: str) -> Aggregation:
    """How samples of a column combine. Angles have no order, so theirs is always a vector mean."""
    variable = variable_of(column)
    if column == variable.name or variable.circular:
        return variable.aggregation
    return "min" if column.endswith("_min") else "max"
