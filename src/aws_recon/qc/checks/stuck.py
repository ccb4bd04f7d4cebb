"""Sensors that have stopped moving."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from pydantic import Field
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from aws_recon.catalog.base import Duration
from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.series import runs, shifted
from aws_recon.core.timeline import DAY, HOUR
from aws_recon.core.variables import (
    CALM,
    DAMP,
    DEW_POINT,
    HUMIDITY,
    RADIATION,
    SATURATED,
    TEMPERATURE,
    WIND_SPEED,
)
from aws_recon.qc.base import Case, Finding, Samples, Stage, Test
from aws_recon.qc.robust import by_day, steps_of
from aws_recon.qc.streaks import is_damp, streaks

FEWEST = 6  # equal values
LONGEST_GAP = 3  # days; equal values further apart are a coincidence
TREMBLING_HOURS = 49
STEADY_AIR_HOURS = 240
STEADY_AIR = 1.0, 6.0  # °C over such a spell; with less, the thermometer may be stuck too
GENTLE = 1.5  # % of humidity in a step; a sensor that was stuck resumes with more of a jump
MELTING = 0.5  # °C from zero, where melting snow or freezing rain holds the air
LONGEST_THAW = timedelta(days=2)
STIFF_VANE = 4.0, 5  # degrees of standard deviation within a day, and for how many days
_LONG_HABIT = 10  # times the long runs of a steady variable that a stuck one lasts
_ODDS = 1e-5  # of a healthy sensor's repeat lasting as long as one that is rejected
_SAME = 1e-6  # the means of different numbers of equal samples differ by rounding


class Stuck(Test):
    """Equal values, for longer than this sensor's resolution explains. Gaps do not end a run."""

    check = Check.STUCK
    stage = Stage.SERIES
    reason = "the sensor is stuck"

    duration: Duration = Field(timedelta(hours=10), gt=timedelta(0))  # the least that is rejected
    calm: Duration = Field(timedelta(days=3), gt=timedelta(0))  # likewise, without any wind
    fog: Duration = Field(timedelta(days=30), gt=timedelta(0))  # likewise, in saturated air

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.weather  # a battery on a charger keeps its voltage

    def find(self, case: Case) -> Iterator[Finding]:
        steps = np.flatnonzero(np.isfinite(case.values) & ~_says_nothing(case))
        values = case.values[steps] % 360 if case.variable.circular else case.values[steps]
        close = np.diff(steps) <= LONGEST_GAP * case.timeline.steps_per_day
        starts, ends = runs((np.abs(np.diff(values)) < _SAME) & close)  # both ends are in the run
        counts, levels = ends - starts + 1, values[starts]
        lasted = (steps[ends] - steps[starts] + 1) * case.timeline.step
        resting, rest = self._at_rest(case, levels)

        # Damp nights are steady, and so are extremes that a coarse logger rounds.
        slack = 1 + (case.follows_mean | (case.variable.is_a(HUMIDITY) & (levels >= DAMP)))
        moving = ~resting & (counts >= slack * _too_many(counts[~resting]))
        stuck = moving & (lasted >= slack * np.timedelta64(self.duration))
        doubtful, dropped = np.zeros((2, len(stuck)), bool)
        if case.variable.thresholds.steady and len(counts):
            stuck &= counts >= _LONG_HABIT * np.quantile(counts, 0.9, method="lower")
        if case.variable.thresholds.spike and not case.timeline.coarse:
            # Weather that jumps does not then stand still, as a loose contact does.
            around = values.take([starts - 1, ends + 1], mode="clip") - levels
            apart = np.maximum(around.min(0), -around.max(0))
            dropped = ~resting & (counts >= FEWEST / 2) & (apart >= case.variable.thresholds.spike)
            stuck |= dropped
        if case.variable.intermittent:
            stuck, doubtful = streaks(case, steps[starts], counts, levels)
        if rest:
            enough = resting & (counts >= 2 * FEWEST)
            stuck |= enough & (lasted >= np.timedelta64(rest))
            doubtful = enough & (lasted >= np.timedelta64(rest) / 3) & ~stuck
        if case.variable.is_a(HUMIDITY):
            for run in np.flatnonzero(stuck & (lasted < 2 * DAY)):
                stuck[run], doubtful[run] = not _is_ceiling(values, starts[run], ends[run]), True
        if case.variable.is_a(TEMPERATURE, DEW_POINT):
            melting = (np.abs(levels) <= MELTING) & (lasted < np.timedelta64(LONGEST_THAW))
            for run in np.flatnonzero(stuck & melting & ~dropped):
                stuck[run] = not is_damp(case, steps[starts[run] : ends[run] + 1], unknown=True)
                doubtful[run] = True
        for run in np.flatnonzero(stuck | doubtful):
            yield Finding(steps[starts[run] : ends[run] + 1], bool(stuck[run]))
        if case.variable.thresholds.tremble and not (case.timeline.daily or case.follows_mean):
            for first, stop in zip(*runs(_trembling(case.variable, values)), strict=True):
                foggy = case.variable.is_a(TEMPERATURE) and is_damp(case, steps[first:stop], False)
                weather = foggy or case.variable.is_a(HUMIDITY)
                sure = not (weather and _is_steady_air(case, steps, first, stop))
                yield Finding(steps[first:stop], sure)
            if case.variable.continuous:
                yield from _straight_lines(case)
            if case.variable.circular:
                yield from _stiff_vane(case)

    def find_in_samples(self, samples: Samples) -> np.ndarray | None:
        """Only runs too long for any resolution. A daily mean would hide them."""
        if not (never_still := samples.variable.thresholds.never_still):
            return None
        (steps, values), (low, high, slack) = samples.known, never_still
        same, least = values[1:] == values[:-1], slack * np.timedelta64(self.duration)
        # Few runs last that long, so only those are looked at for their level and their gaps.
        starts, ends = runs(same)
        several = np.flatnonzero(ends - starts >= least // HOUR)
        starts, ends = starts[several], ends[several]
        times = samples.logger.times
        long = (times[steps[ends]] - times[steps[starts]] >= least) & (values[ends] >= low)
        long &= values[ends] < high
        found = np.zeros(len(samples.values), bool)
        for start, end in zip(starts[long], ends[long], strict=True):
            run = steps[start : end + 1]
            for first, last in zip(*runs(np.diff(times[run]) <= HOUR), strict=True):
                found[run[first : last + 1]] = times[run[last]] - times[run[first]] >= least
        return found

    def _at_rest(self, case: Case, levels: np.ndarray) -> tuple[np.ndarray, timedelta | None]:
        """The runs at a level where real weather stays, and for how long it can."""
        if case.variable.is_a(HUMIDITY):
            top = np.clip(np.nanquantile(case.values, 0.999) - 1, DAMP + 5, SATURATED)
            return levels >= top, None if case.follows_mean else self.fog
        if case.variable.is_a(WIND_SPEED):
            lull = case.column.endswith("_min")  # most hours have a moment without wind
            return levels < CALM, None if lull else self.calm
        if case.variable.thresholds.steady:  # dry or soaked soil, frozen ground, a cloudless week
            low, high = np.nanquantile(case.values, [0.05, 0.95])
            return (levels <= low) | (levels >= high) | (levels == 0), None
        if case.variable.accumulates or case.variable.follows_sun:
            return levels <= 0, None  # `dead_gauge` and `dim` judge these
        return np.zeros(len(levels), bool), None


def _says_nothing(case: Case) -> np.ndarray:
    """A vane need not move in a calm, nor a pyranometer with a small offset in the dark."""
    speed = case.station.values.get(WIND_SPEED.name)
    if case.variable.circular and speed is not None:
        return speed < CALM
    if case.variable.is_a(RADIATION):
        return (case.station.sun.top_of_atmosphere < 50) & (case.values < 20)
    return np.zeros(len(case.values), bool)


def _is_ceiling(values: np.ndarray, first: int, last: int) -> bool:
    """Whether a run is a hygrometer's top: it is reached gently, or on other nights too."""
    level, beside = values[first], values[[max(first - 1, 0), min(last + 1, len(values) - 1)]]
    if (beside <= level).all() and (beside >= level - GENTLE).all() and last < len(values) - 1:
        return True
    around = np.concatenate([values[max(first - 168, 0) : first], values[last + 1 :][:168]])
    return bool((beside <= level).all() and np.count_nonzero(around == level) >= FEWEST)


def _is_steady_air(case: Case, steps: np.ndarray, first: int, stop: int) -> bool:
    """Whether a still spell may be fog or a dry air mass.

    It is brief, and has no sudden end unless the thermometer shows air without a daily cycle.
    """
    ends = (case.values[steps[max(edge - 1, 0) : edge + 1]] for edge in (first, stop))
    sudden = case.variable.thresholds.offset or np.inf
    gentle = all(len(end) == 2 and np.ptp(end) < sudden for end in ends)
    if case.variable.is_a(HUMIDITY) and TEMPERATURE.name in case.passed:
        air = case.passed[TEMPERATURE.name][steps[first:stop]]
        gentle |= STEADY_AIR[0] < np.fmax.reduce(air) - np.fmin.reduce(air) < STEADY_AIR[1]
    return bool(gentle and stop - first < STEADY_AIR_HOURS)


def _straight_lines(case: Case) -> Iterator[Finding]:
    """Days of steady rise or fall without a daily cycle, where someone has interpolated a gap."""
    values, band = case.values.astype(float), (case.variable.thresholds.tremble or 0) / 2
    bend = np.abs(values - (shifted(values, 6) + shifted(values, -6)) / 2)
    straight = bend <= min(band, 1) + _SAME
    if straight.sum() > np.isfinite(bend).sum() / 2:  # the sensor is no livelier elsewhere
        return
    for first, stop in zip(*runs(straight), strict=True):
        line = values[first - 6 : stop + 6]
        if stop - first >= TREMBLING_HOURS and np.ptp(line) > 4 * band:
            changes = np.diff(line)
            if (changes[6:-6] >= 0).all() or (changes[6:-6] <= 0).all():
                yield Finding(
                    slice(first - 6, stop + 6), detail="a straight line, as if interpolated"
                )


def _stiff_vane(case: Case) -> Iterator[Finding]:
    """Days on end with hardly any change of direction, at a place where the wind does veer."""
    moving = np.where(_says_nothing(case), np.nan, case.values)
    rows = by_day(np.exp(1j * np.deg2rad(moving)), case.timeline)
    days = np.flatnonzero(np.isfinite(rows).sum(1) >= case.timeline.steps_per_day / 3)
    length = np.clip(np.abs(np.nanmean(rows[days], 1)), 1e-9, 1)
    scatter = np.rad2deg(np.sqrt(-2 * np.log(length)))  # the circular standard deviation
    most, fewest = STIFF_VANE
    for start, stop in zip(*runs(scatter <= 1.5 * most), strict=True):
        if stop - start >= fewest and (typical := np.median(scatter[start:stop])) <= most:
            steps = steps_of(days[start], days[stop - 1] + 1, case.timeline)
            sure = np.quantile(scatter, 0.75) >= 3 * max(typical, 1) or typical <= most / 2
            yield Finding(steps, bool(sure), f"the vane moves by only ±{typical:.0f}° in a day")


def _too_many(counts: np.ndarray) -> float:
    """The run length that chance does not reach, from how often this sensor's runs go on.

    A coarse logger's do so often. Each run counts for a few steps only, so stuck ones weigh little.
    """
    went_on = (np.minimum(counts, FEWEST) - 2).sum()
    stopped = (counts < FEWEST).sum()
    chance = min((went_on + 4) / (went_on + stopped + 40), 0.85)
    return max(FEWEST, 2 + np.log(_ODDS) / np.log(chance))


def _trembling(variable: Variable, values: np.ndarray) -> np.ndarray:
    """Within a narrow band for two days. A coarser logger is left to the test for equal values."""
    if len(values) < TREMBLING_HOURS:
        return np.zeros(len(values), bool)
    values = np.unwrap(values, period=360) if variable.circular else values
    top = maximum_filter1d(values, TREMBLING_HOURS)
    band = top - minimum_filter1d(values, TREMBLING_HOURS)
    narrow = (band > _SAME) & (band <= (variable.thresholds.tremble or 0) + _SAME)
    if variable.is_a(HUMIDITY):  # it does keep so still under stratus, and in a desert
        narrow &= (top < 70) & (band < top / 4)
    narrow[: TREMBLING_HOURS // 2] = narrow[-(TREMBLING_HOURS // 2) :] = False
    return maximum_filter1d(narrow, TREMBLING_HOURS)
