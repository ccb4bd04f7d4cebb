"""Rain that never fell: a chattering switch, or a code for no value that was read as an amount."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.ndimage import maximum_filter1d

from aws_recon.core.flags import Check
from aws_recon.core.series import moving_mean, runs
from aws_recon.core.variables import DAMP, HUMIDITY, PRESSURE, WIND_SPEED
from aws_recon.qc.base import Case, Finding, GaugeTest, Stage
from aws_recon.qc.evidence import PLAIN, testimony
from aws_recon.qc.rainfall import LONGEST_STORM, WET_DAY
from aws_recon.qc.robust import by_day, daily_total, each_step
from aws_recon.qc.scan import stretches

WINDOW = 15  # days
DRY_AIR = 65.0  # %; heavy rain brings the air far closer to saturation
RARE_CODES = (888, 888.8, 999, 999.9, 999.99)  # no gauge catches exactly these
COMMON_CODES = (88.8, 99, 99.9, 99.99)  # these are real amounts too, unless they keep recurring
PUNCTUAL_DAYS = 20  # in a row with rain at one hour; even equatorial showers are not so regular
LONE_PEAK = 4.0  # times the next wettest day of a gauge without references


class ExcessRain(GaugeTest):
    """A deluge may hit one gauge alone, so its size never rejects it."""

    check = Check.EXCESS_RAIN
    stage = Stage.EXPECTED
    reason = "far more rain than any neighbour or predictor"

    total: float = Field(400.0, gt=0)  # mm in 15 days, the least that is rejected
    factor: float = Field(6.0, gt=1)  # likewise, over the wettest reference

    def find(self, case: Case) -> Iterator[Finding]:
        timeline, wet = case.timeline, case.caught > 0
        own, references = daily_total(case.caught, timeline), case.references.rain(case.column)
        humidity = _humidity_in_rain(case)
        yield from _sprinkled(case)
        if not references:
            second = np.sort(np.nan_to_num(own))[-2:][0]
            peak = (own >= self.total) & (own > LONE_PEAK * second) & ~(humidity >= DAMP)
            yield Finding(each_step(peak, timeline) & wet, sure=False)
            return
        wettest = np.fmax.reduce([one.totals for one in references])
        mine, theirs = (_in_window(np.nan_to_num(rain)) for rain in (own, wettest))
        heard = _in_window(np.isfinite(wettest)) > 0.4 * WINDOW
        rainy = heard & (mine > 10) & (theirs > 10)
        # A windward slope is always several times wetter than the plain.
        usual = max(np.median(mine[rainy] / theirs[rainy]), 1) if rainy.sum() > 60 else 1
        around = usual * maximum_filter1d(np.nan_to_num(wettest), 3)
        flood = heard & (mine >= self.total) & (mine > self.factor * usual * theirs)
        alone = maximum_filter1d(flood, WINDOW) & (own > 2 * around + 20)
        # Either it goes on for longer than a storm, or the station's own air was dry.
        unconfirmed = alone & ~(humidity >= DAMP)
        lasting = maximum_filter1d(_in_window(unconfirmed) > LONGEST_STORM + 0.5, WINDOW)
        dry = alone & (humidity < DRY_AIR)
        for first, stop in zip(*runs(alone), strict=True):  # a gale may blow dry air into a storm
            if dry[first:stop].any():
                witnesses = testimony(case, np.arange(first, stop), 0, PLAIN)
                dry[first:stop] &= not any(one.is_a(PRESSURE, WIND_SPEED) for one in witnesses)
        yield Finding(each_step((alone & lasting) | dry, timeline))
        doubtful = np.isfinite(wettest) & (own >= self.total / 4) & (own > self.factor * around)
        yield Finding(each_step(doubtful | alone, timeline) & wet, sure=False)


class Code(GaugeTest):
    check = Check.CODE
    stage = Stage.READING
    reason = "a code for no value, not an amount"

    def find(self, case: Case) -> Iterator[Finding]:
        values = case.caught
        for code in (*RARE_CODES, *COMMON_CODES):
            found = np.abs(values - code) < 1e-3
            similar = np.count_nonzero(np.abs(values - code) < code / 4) - found.sum()
            if code in RARE_CODES or found.sum() >= 3 + similar / 2:
                yield Finding(found, detail=f"read {code:g}: list it under `missing` for its files")


def _sprinkled(case: Case) -> Iterator[Finding]:
    """Rain at the same hour on nearly every day for weeks."""
    if case.timeline.coarse:
        return
    rows = by_day(case.values, case.timeline)
    wet = rows >= WET_DAY
    for hour in np.flatnonzero(wet.sum(0) >= PUNCTUAL_DAYS):
        scores = np.where(wet[:, hour], 1, np.where(np.isnan(rows[:, hour]), 0, -3))
        for _, days in stretches(scores, PUNCTUAL_DAYS):
            steps = (days.start + np.flatnonzero(wet[days, hour])) * rows.shape[1] + hour
            yield Finding(steps, False, "rain at the same hour every day: is there a sprinkler?")


def _in_window(daily: np.ndarray) -> np.ndarray:
    return WINDOW * moving_mean(daily.astype(float), WINDOW)


def _humidity_in_rain(case: Case) -> np.ndarray:
    """Each day's mean, weighted by the rain of each step. NaN without a hygrometer, or rain."""
    humidity = case.passed.get(HUMIDITY.name, np.full(len(case.values), np.nan))
    rain = by_day(np.where(np.isnan(humidity), 0, np.nan_to_num(case.caught)), case.timeline, 0)
    total = (rain * by_day(np.nan_to_num(humidity), case.timeline, 0)).sum(1)
    return total / np.where(rain.any(1), rain.sum(1), np.nan)
