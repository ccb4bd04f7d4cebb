"""One to three values that leave the series and come straight back."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.station import Arrays
from aws_recon.core.variables import PRESSURE, WIND_SPEED, Variables
from aws_recon.qc.background import FEWEST_STEPS
from aws_recon.qc.base import Case, Finding, Samples, Stage, Test
from aws_recon.qc.robust import spread
from aws_recon.qc.thresholds import least_spike

WIDTHS = (1, 2, 3)
BEYOND_WEATHER = 3.0  # times the size: what not even a squall does
STIRRED = 0.5  # of another sensor's least spike: a change that testifies to an event
SHOWER, FRESHENING = 2.0, 5.0  # mm in a step, and m/s of wind, likewise
GALE = 24.5  # m/s, Beaufort 10
EYE = 24.0  # likewise, the fall of pressure in the eye of a cyclone: 60 hPa
NEAR = 3  # steps; a value further off says little about this one


class Spike(Test):
    check = Check.SPIKE
    stage = Stage.EXPECTED
    reason = "a spike, far from the values around it and from the expected one"

    size: float | None = Field(None, gt=0)  # the least that is rejected, in the variable's units
    sigmas: float = Field(6.0, gt=0)  # likewise, in the station's usual changes from step to step

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.continuous and not variable.follows_sun  # which clouds make spiky

    def find(self, case: Case) -> Iterator[Finding]:
        steps = np.flatnonzero(np.isfinite(case.values))
        size = self._size(case.variable, case.column, case.values[steps])
        anomaly = case.references.own.anomaly(case.column)[steps]
        if not (np.abs(np.diff(anomaly)) >= size).any():
            return
        for width in WIDTHS:
            own = excursions(anomaly, width)
            # A background that is fitted poorly must not make a spike of a smooth series.
            raw = excursions(case.values[steps], 1) if width == 1 else own
            starts = np.flatnonzero((np.abs(own) >= size) & (raw * own > 0))
            if not len(starts):
                continue
            least, doubt = self._limits(case, size, steps, starts, width, np.sign(own[starts]))
            error = case.references.by_step(case.column)[0][steps]
            height = np.sign(own[starts]) * excursions(error, width)[starts]
            height = np.minimum(np.maximum(height / 0.8, 0), np.abs(own[starts]))
            for limit, sure in ((doubt, False), (least, True)):
                yield Finding(steps[_blocks(starts[height >= limit], width)], sure)

    def find_in_samples(self, samples: Samples) -> np.ndarray:
        found = np.zeros(len(samples.values), bool)
        (steps, values), logger = samples.known, samples.logger
        variable, size = samples.variable, self._size(samples.variable, samples.column, values)
        changes = np.diff(values)
        jumps = np.flatnonzero(np.abs(changes) >= size)
        if not len(jumps) or len(values) < 3:
            return found
        size = max(size, self.sigmas * spread(changes) * (len(steps) >= FEWEST_STEPS))
        candidates = np.append(0, jumps + 1)  # a spike begins with a jump, or with the record
        for width in WIDTHS[: len(values) - 1]:
            starts = candidates[candidates <= len(values) - width]
            around = starts + np.arange(-1, width + 1)[:, None]
            beyond_ends = (around < 0) | (around == len(values))
            height = _excursion(np.where(beyond_ends, np.nan, values.take(around, mode="clip")))
            before, after = logger.times[steps.take(around[[0, -1]], mode="clip")]
            minutes = (after - before) / np.timedelta64(1, "m")
            rows, signs = steps.take(around, mode="clip"), np.sign(height)
            stirred, gale = _event(logger.read, logger.variables, variable, rows, signs)
            # Alone, a squall takes over 20 minutes to come and go. A gust needs no time at all.
            squall = signs == variable.thresholds.squall
            brief = (minutes <= np.where(squall, 20, 60)) & ~stirred & ~beyond_ends.any(0)
            brief &= ~(squall & variable.is_a(WIND_SPEED) & (len(logger.read) == 1))
            least = size * np.select([gale, brief], [EYE, 1], BEYOND_WEATHER)
            spikes = (np.abs(height) >= least) & (minutes <= 60 * (width + 1))
            found[steps[_blocks(starts[spikes], width)]] = True
        return found

    def _size(self, variable: Variable, column: str, values: np.ndarray) -> float:
        gust = variable.is_a(WIND_SPEED) and variable.aggregation_of(column) == "max"
        return self.size or least_spike(variable, values) * (2 if gust else 1)

    def _limits(
        self,
        case: Case,
        size: float,
        steps: np.ndarray,
        starts: np.ndarray,
        width: int,
        signs: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The heights from which each candidate is rejected, and from which it is suspect."""
        if len(steps) < FEWEST_STEPS:
            least = np.full(len(starts), BEYOND_WEATHER * size)
            return least, least
        error, usual = (part[steps] for part in case.references.by_step(case.column))
        doubt = np.maximum(size, self.sigmas * spread(np.diff(error) / usual[1:]) * usual[starts])
        gaps = np.diff(steps, prepend=-np.inf, append=np.inf)
        apart = np.maximum(gaps[starts], gaps[starts + width]) > NEAR
        doubt = np.where(apart, np.maximum(doubt, self.sigmas * usual[starts]), doubt)
        least = doubt * np.where(apart | (width > 1), 1.5, 1)
        if case.timeline.coarse:  # a day of storm or of föhn is as sudden as a spike
            return 1.5 * least, doubt
        around = steps.take(starts + np.arange(-1, width + 1)[:, None], mode="clip")
        stirred, gale = _event(case.passed, case.station.variables, case.variable, around, signs)
        squall = (signs == case.variable.thresholds.squall) & (width > 1)
        beyond = np.maximum(least, np.where(gale, EYE, BEYOND_WEATHER) * size)
        return np.where(stirred | squall, beyond, least), np.where(stirred, beyond, doubt)


def excursions(values: np.ndarray, width: int) -> np.ndarray:
    """How far the `width` values from each index stand above, or below, both that enclose them."""
    count = len(values) - width + 1
    if count < 2 or len(values) < 3:
        return np.zeros(len(values))
    padded, heights = np.full(len(values) + 2, np.nan, values.dtype), np.zeros_like(values)
    padded[1:-1] = values
    heights[:count] = _excursion(np.lib.stride_tricks.sliding_window_view(padded, count))
    return heights


def _excursion(lags: np.ndarray) -> np.ndarray:
    """Of the inner rows, against the first and the last."""
    before, block, after = lags[0], lags[1:-1], lags[-1]
    above = block.min(0) - np.fmax(before, after)
    below = block.max(0) - np.fmin(before, after)
    return np.maximum(above, 0) + np.minimum(below, 0)


def _blocks(starts: np.ndarray, width: int) -> np.ndarray:
    return (starts[:, None] + np.arange(width)).ravel()


def _event(
    values: Arrays, variables: Variables, variable: Variable, around: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, whether another sensor shows an event, and whether that is a cyclone.

    `around` holds the rows of a candidate (column), from the one before it to the one after.
    """
    stirred, gale = np.zeros((2, len(signs)), bool)
    partner, rate = variable.thresholds.partner or ("", 0)
    for column in variables.leading(values):
        other = variables[column]
        if other.name == variable.name:
            continue
        rows = np.where(other.possible(values[column][around]), values[column][around], np.nan)
        if other.intermittent:
            stirred |= (rows[1:] >= SHOWER).any(0) & (signs == variable.thresholds.squall)
        elif other.thresholds.spike:
            changes = rows[1:-1] - rows[0]
            # A heat burst dries the air, and a squall cools and wets it. A glitch need not.
            along = changes * signs * np.sign(rate) if other.name == partner else np.abs(changes)
            least = FRESHENING if other.is_a(WIND_SPEED) else STIRRED * other.thresholds.spike
            stirred |= (along >= least).any(0)
            if other.is_a(WIND_SPEED) and variable.is_a(PRESSURE):  # the eye passes within hours
                gale |= (rows >= GALE).any(0) & (signs < 0)
    return stirred | gale, gale
