"""Daily rain beside that of other gauges and of predictors, for the tests of a gauge.

Rain is patchy, so a reference series counts only as far as it has proved to know this gauge.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.core.series import correlation, moving_mean, runs, shifted
from aws_recon.core.station import Place, distance_km

WET_DAY = 1.0  # mm
HEAVIEST = 100.0  # mm; a wetter day counts as this, so that one downpour does not decide
LONGEST_STORM = 6  # days for which a stalled storm may soak one gauge alone
SEASON_DAYS = 61
# Before a reference has shown its skill, a predictor is taken to have this much, and a gauge's to
# fall by e over this distance. That guess is worth so many wet days.
PREDICTOR_SKILL, DECORRELATION_KM, PRIOR_WET_DAYS = 0.45, 120.0, 8


@dataclass(frozen=True, eq=False)
class RainReference:
    totals: np.ndarray  # mm on each day
    own: np.ndarray  # the gauge's
    skill: float  # correlation of their roots, without the seasons that any two places share
    km: float  # NaN for a predictor
    climb: float  # metres of elevation between them, 0 if unknown

    @property
    def sensor(self) -> bool:
        return bool(np.isfinite(self.km))

    def misfit(self, days: slice, lag: int = 0) -> float:
        """1 less the correlation on those days, if the gauge is `lag` days late. NaN if unknown."""
        return 1 - correlation(roots(self.own)[days], shifted(roots(self.totals), lag)[days])


def rain_reference(
    own: np.ndarray, totals: np.ndarray, here: Place, there: Place | None
) -> RainReference:
    km = distance_km(here, there) if there else np.nan
    prior = 0.8 * np.exp(-km / DECORRELATION_KM) if there else PREDICTOR_SKILL
    # A month in which either gauge never tips says nothing of how they agree when both work.
    working = (moving_mean(own, 31) > 1e-6) & (moving_mean(totals, 31) > 1e-6)
    both = working & np.isfinite(own + totals)
    mine, theirs = (np.where(both, roots(rain), np.nan) for rain in (own, totals))
    seen = correlation(*(rain - moving_mean(rain, SEASON_DAYS) for rain in (mine, theirs)))
    wet_days = np.count_nonzero(own[both]) * np.isfinite(seen)
    skill = (wet_days * np.nan_to_num(seen) + PRIOR_WET_DAYS * prior) / (wet_days + PRIOR_WET_DAYS)
    climb = float(np.nan_to_num(abs(here.elevation - there.elevation))) if there else 0.0
    return RainReference(totals, own, float(max(skill, 0.02)), km, climb)


def roots(rain: np.ndarray) -> np.ndarray:
    return np.sqrt(np.clip(rain, 0, HEAVIEST))


def blend(references: Sequence[RainReference]) -> tuple[np.ndarray, np.ndarray]:
    """The rain to expect on each day, in mm, and the joint skill of those that have a value."""
    skills = np.array([[one.skill] for one in references])
    rain = np.array([roots(one.totals) for one in references])
    weights = np.isfinite(rain) * skills**2 / (1.01 - skills**2)
    total = np.where(weights.any(0), weights.sum(0), np.nan)
    # They share much of what they know, so all but the best count for half.
    signal = (total + weights.max(0)) / 2
    return (np.nansum(weights * rain, 0) / total) ** 2, np.sqrt(signal / (1 + signal))


def in_spans(total_steps: np.ndarray) -> np.ndarray:
    """The steps that the totals cover, from `X_total_steps`."""
    steps = np.arange(len(total_steps))
    firsts = steps + 1 - np.nan_to_num(total_steps)
    return np.minimum.accumulate(firsts[::-1])[::-1] <= steps


def spans_around_rain(values: np.ndarray, within: slice, lead: int) -> list[slice]:
    """Spans that hold each rain both where it was written and where it fell, `lead` steps before.

    Their totals are right whatever the timing, and the steps between them were dry either way.
    """
    wet = np.zeros(len(values), bool)
    wet[within] = values[within] > 0
    touched = wet.copy()
    for lag in range(1, abs(lead) + 1):
        touched |= shifted(wet, -int(np.sign(lead)) * lag, fill=False)
    return list(map(slice, *runs(touched)))
