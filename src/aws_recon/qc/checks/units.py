"""Spells in another unit, and pressure reduced to sea level."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.physics import standard_pressure
from aws_recon.core.series import runs
from aws_recon.core.timeline import DAY
from aws_recon.core.units import unit_of
from aws_recon.core.variables import CALM, HUMIDITY, PRESSURE, WIND_SPEED
from aws_recon.qc.base import Case, Finding, Remedy, Stage, Test
from aws_recon.qc.robust import running_median

Conversion = Callable[[Any], Any]  # of a number or an array
LONGEST_GAP = 10  # days over which a spell is followed
# Units of direction: a full turn in each, and the days for which no wind keeps below it in degrees.
ANGLES = {"radians": (2 * np.pi, 3), "tens of degrees": (36.0, 14)}
SEA_LEVEL = standard_pressure(0)


class Unit(Test):
    """Those of wind and radiation are factors, which `gain` finds."""

    check = Check.UNIT
    stage = Stage.READING
    reason = "in another unit"

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return bool(variable.thresholds.wrong_units) or variable.is_a(HUMIDITY) or variable.circular

    def find(self, case: Case) -> Iterator[Finding]:
        if case.variable.is_a(HUMIDITY):
            yield from _fractions(case)
        if case.variable.circular and not case.follows_mean:
            yield from _small_angles(case)
        for unit in case.variable.thresholds.wrong_units:
            for steps, outweighed in _switched(case, partial(_converted, unit, case.variable)):
                if self._is_wrong(case, case.values[steps], outweighed):
                    remedy = _remedy(partial(_converted, unit, case.variable))
                    yield Finding(steps, True, f"seems to be in {unit}", remedy)

    def _is_wrong(self, case: Case, values: np.ndarray, outweighed: bool) -> bool:
        """32 °C beside a dropout to 0 is a jump from °F too, as is 760 hPa beside 1013."""
        elevation = case.station.place.elevation
        if case.variable.is_a(PRESSURE) and np.isfinite(elevation):
            return bool(abs(np.median(values) - standard_pressure(elevation)) > 100)
        low, high = case.variable.thresholds.plausible
        return outweighed or bool(((values < low) | (values > high + 10)).mean() > 0.1)


class SeaLevel(Test):
    check = Check.SEA_LEVEL
    stage = Stage.READING
    reason = "pressure at sea level, not at the station"

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.is_a(PRESSURE)

    def find(self, case: Case) -> Iterator[Finding]:
        elevation, values = case.station.place.elevation, case.values
        known = values[np.isfinite(values)]
        normal = np.quantile(known, 0.1) if np.isnan(elevation) else standard_pressure(elevation)
        reduction = SEA_LEVEL - normal
        # A smaller step could be weather, all the more if `normal` is a guess.
        if reduction < (35 if np.isnan(elevation) else 6):
            return
        for steps, _ in _switched(case, lambda x: x - reduction):
            level = np.median(values[steps])
            ends = case.timeline.stamps[steps[[0, -1]]]
            moved = any((abs(ends - date) <= DAY).any() for date in case.station.breaks)
            if not moved and abs(level - SEA_LEVEL) < min(abs(level - normal), 30):
                yield Finding(steps, True, f"about {reduction:.0f} hPa too high")
        if np.isfinite(elevation) and known.max() > normal + 25:
            # No month's weather lifts the pressure by 25 hPa.
            monthly = running_median(values, 30 * case.timeline.steps_per_day + 1)
            raised = (monthly - normal > max(25, reduction / 2)) & (values - normal > reduction / 2)
            detail = f"{normal:.0f} hPa is normal at {elevation:.0f} m: check the elevation too"
            yield Finding(raised & (np.abs(monthly - SEA_LEVEL) < 20), detail=detail)


def _converted(unit: str, variable: Variable, values: Any) -> Any:
    return unit_of(unit, variable).convert(values)


def _remedy(convert: Conversion) -> Remedy:
    zero, one = convert(np.array([0.0, 1.0]))
    steps = (("multiply", one - zero, 1), ("add", zero, 0))
    return [{key: float(f"{by:.6g}")} for key, by, idle in steps if not np.isclose(by, idle)]


def _small_angles(case: Case) -> Iterator[Finding]:
    """Directions that go on for weeks without leaving the first few degrees of the compass."""
    steps = np.flatnonzero(np.isfinite(case.values))
    speed = case.passed.get(WIND_SPEED.name, np.full(len(case.values), np.nan))
    taken = np.zeros(len(case.values), bool)
    for unit, (turn, days) in ANGLES.items():
        starts, stops = runs(case.values[steps] <= turn + 0.02)
        fewest = max(days * case.timeline.steps_per_day, 30)
        long = stops - starts >= fewest
        for start, stop in zip(starts[long], stops[long], strict=True):
            spell = steps[start:stop]
            moving = case.values[spell][~(speed[spell] < CALM) & ~taken[spell]]
            if np.count_nonzero(moving) >= fewest / 2 and np.ptp(moving) > turn / 6:
                taken[spell] = True
                remedy = [{"multiply": round(360 / turn, 4)}]
                yield Finding(spell, True, f"seems to be in {unit}", remedy)


def _fractions(case: Case) -> Iterator[Finding]:
    """No air stays below 1.1% for half a day."""
    if case.variable.aggregation_of(case.column) == "min" and case.follows_mean:
        return
    steps = np.flatnonzero(np.isfinite(case.values))
    for start, stop in zip(*runs(case.values[steps] <= 1.1), strict=True):
        spell = steps[start:stop]
        if len(spell) >= (3 if case.timeline.daily else 12) and np.ptp(case.values[spell]) > 0:
            yield Finding(spell, True, "seems to be a fraction, not per cent", [{"multiply": 100}])


def _switched(case: Case, convert: Conversion) -> Iterator[tuple[np.ndarray, bool]]:
    """Spells that start or end with a jump too large for weather, which `convert` undoes.

    With each comes whether a longer spell of a working sensor lies across that jump.
    A step in which the logger was reset is a mean of both units, so a jump spans two steps.
    """
    steps, values, sudden, pauses = case.references.once(
        ("jumps", case.column), lambda: _jumps(case)
    )
    low, high = case.variable.thresholds.plausible
    if len(steps) < 6:
        return
    plausible = low < values.min() and values.max() < high
    before, after = values[:-2], values[2:]
    jump = np.abs(after[sudden] - before[sudden])
    # What is left of each jump if the values after it, or those before it, are converted.
    left_by = [
        np.abs(convert(one[sudden]) - other[sudden]) / jump
        for one, other in ((after, before), (before, after))
    ]
    if plausible and not (np.array(left_by) < 1 / 3).any():
        return
    into, out = np.ones((2, len(before)))
    into[sudden], out[sudden] = left_by
    # A piece runs from one possible switch or long gap to the next.
    starts, stops = runs((np.minimum(into, out) < 0.9) | pauses)
    entered = [False, *(into[a:b].min() < 1 / 3 for a, b in zip(starts, stops, strict=True))]
    left = [*(out[a:b].min() < 1 / 3 for a, b in zip(starts, stops, strict=True)), False]
    pieces = list(map(slice, [0, *np.minimum(starts + 2, stops)], [*stops, len(steps)]))
    carried = np.nan  # the level of the piece before, if that was in the other unit
    for index, piece in enumerate(pieces):
        if len(own := values[piece]) < 3:
            continue
        level = np.median(own)
        sides = ((index - 1, entered[index]), (index + 1, left[index]))
        across = [values[pieces[other]] for other, switched in sides if switched]
        # Pressure has no seasons to speak of, so its level can be followed across a long gap.
        same = abs(level - carried) < abs(level - convert(carried)) / 3 - 5
        signs = (across, same and case.variable.is_a(PRESSURE), not low < level < high)
        wrong = any(signs) and low < convert(level) < high
        carried = level if wrong and not left[index] else np.nan
        if wrong:
            yield steps[piece], any(len(one) > len(own) and one.std() > 0.3 for one in across)


def _jumps(case: Case) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The steps with a value, those without spikes, and the jumps and long gaps across two."""
    steps = np.flatnonzero(np.isfinite(case.values))
    values = running_median(case.values[steps].astype(float), 3)
    hours = (steps[2:] - steps[:-2] - 1) * (24 // case.timeline.steps_per_day)
    hourly, growth, most = case.variable.thresholds.changes
    jump = np.abs(values[2:] - values[:-2])
    sudden = np.flatnonzero(jump > hourly)
    sudden = sudden[jump[sudden] > np.minimum(hourly * hours[sudden] ** growth, most)]
    return steps, values, sudden, hours > 24 * LONGEST_GAP
