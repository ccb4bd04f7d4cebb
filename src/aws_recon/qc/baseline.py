"""The difference from one reference series that a sound sensor has, and its noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from aws_recon.core.regressors import YEAR_DAYS
from aws_recon.qc.robust import spread

FEWEST_DAYS = 15  # shared with a reference series, to know how well it follows the station
MEMORY_DAYS = 10  # weather that a reference misses lasts, so this many days count as one
# Ridge penalties, in days, on the annual and the semi-annual harmonic of a difference. They expect
# amplitudes of about 1 and 0.4 daily errors, or 7 and 1.5 where the reference has no seasons.
STIFF_SEASONS, FREE_SEASONS = (15.0, 100.0), (0.5, 10.0)
# The noise of a daily difference: a share of its variance fades over a month, and the rest in days.
SLOW_SHARE, SLOW_DAYS, FAST_DAYS = 0.2, 30.0, 2.5
OTHER_FAULT = 4.0  # daily errors; a day that is further off belongs to another fault


@dataclass(frozen=True, eq=False)
class Reference:
    """One reference series: a neighbour, a predictor, or the station's own climate."""

    name: str
    difference: np.ndarray  # station minus reference on each day; for a factor, the log of a ratio
    sensor: bool = False  # a measurement, which outvotes a model
    seasonal: bool = True  # it has the station's seasons, so their difference has little of them
    bias: float = np.inf  # the usual lasting difference of a sound sensor; inf if it is unknown
    cuts: Sequence[int] = ()  # days on which either station was moved or given a new sensor
    independent: bool = True  # of the station's own record
    smoothed: bool = False  # so that its errors are twice as large as they look from day to day


@dataclass(frozen=True, eq=False)
class Baseline:
    """The difference from one reference series that a sound sensor has."""

    reference: Reference
    expected: np.ndarray
    seasons: np.ndarray  # the part of that which follows the year
    residual: np.ndarray
    noise: float  # of one day
    design: np.ndarray
    covariance: np.ndarray  # of the fitted coefficients, for independent days of unit variance

    def departure(self, days: np.ndarray, onset: int | None = None) -> tuple[float, float]:
        """The error on `days` and its standard error; NaN if too few of them have a value.

        Generalized least squares of a shift, or of a trend from `onset`, with red noise. Slow
        changes are cheap under such noise, so most of the evidence comes from a spell's edges.
        """
        if np.isfinite(self.residual[days]).sum() < max(len(days) / 4, 1):
            return np.nan, np.inf
        first, last = days[0] if onset is None else onset, days[-1]
        reach = int(np.clip(last - first, 20, 90))
        time = np.arange(max(first - reach, 0), min(last + reach + 1, len(self.residual)))
        shape = ((time >= first) & (time <= last)).astype(float)
        if onset is not None:
            shape *= (time - onset) / max(float(np.median(days)) - onset, 1)
        fault = np.nanmedian(self.residual[days]) * shape
        left = (self.residual[time] - fault) / self.noise
        usable = np.abs(left) <= np.where(shape > 0, np.inf, OTHER_FAULT)
        time, shape, fault = time[usable], shape[usable], fault[usable]
        seen = fault / self.noise + np.clip(left[usable], -OTHER_FAULT, OTHER_FAULT)

        block = time // max(3, len(time) // 60) * 3 + (time >= first) + (time > last)
        starts = np.flatnonzero(np.diff(block, prepend=-1))
        count = np.diff(starts, append=len(time))
        seen, shape = (np.add.reduceat(series, starts) / count for series in (seen, shape))
        covariance = self.block_covariance(time[starts], count, MEMORY_DAYS * self.covariance)
        weights = np.linalg.solve(covariance, shape)
        precision = max(float(weights @ shape), 1e-12)
        return float(self.noise * weights @ seen / precision), self.noise / float(
            np.sqrt(precision)
        )

    def block_covariance(
        self, days: np.ndarray, count: np.ndarray, coefficients: np.ndarray
    ) -> np.ndarray:
        """Of the means of `count` days from each of `days`, in units of one day's variance.

        `coefficients` is the covariance of the level and the seasons.
        """
        design, apart = self.design[days], np.abs(days[:, None] - days)
        fast = np.diag((1 - SLOW_SHARE) * np.minimum(FAST_DAYS / count, 1))
        return fast + SLOW_SHARE * np.exp(-apart / SLOW_DAYS) + design @ coefficients @ design.T

    @property
    def prior(self) -> np.ndarray:
        """The covariance of the level and the seasons before they are fitted."""
        penalty = _penalty(self.reference, self.design.shape[1])
        return np.diag(MEMORY_DAYS / np.maximum(penalty, 1e-3))


def fit_baselines(references: Sequence[Reference], sound: np.ndarray) -> list[Baseline]:
    """On the `sound` days, for each reference series that has enough of them."""
    fitted = (_baseline(reference, sound) for reference in references)
    return [baseline for baseline in fitted if baseline]


def harmonics_of(days: int) -> np.ndarray:
    """The annual and the semi-annual sine and cosine, as columns."""
    angle = 2 * np.pi * np.arange(days) / YEAR_DAYS
    return np.column_stack([wave(n * angle) for n in (1, 2) for wave in (np.sin, np.cos)])


@lru_cache(8)
def _design(days: int, cuts: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The side of the `cuts` that each day is on, and columns for the seasons and for each side."""
    sides = np.searchsorted(cuts, np.arange(days), "right")
    return sides, np.column_stack([harmonics_of(days), sides[:, None] == np.arange(len(cuts) + 1)])


def _baseline(reference: Reference, sound: np.ndarray) -> Baseline | None:
    """A ridge regression on the seasons, refitted without the days that stand out."""
    difference, cuts = reference.difference, tuple(sorted(set(reference.cuts)))
    days = np.flatnonzero(sound & np.isfinite(difference))
    if len(days) < FEWEST_DAYS:
        return None
    sides, design = _design(len(sound), cuts)
    penalty = np.diag(_penalty(reference, design.shape[1]))
    rows, wanted = design.take(days, 0), difference[days]
    left = wanted.copy()
    for part in np.split(left, np.searchsorted(days, cuts)) if cuts else [left]:  # views
        part -= np.partition(part, len(part) // 2)[len(part) // 2] if len(part) else 0
    gram, moment = rows.T @ rows + penalty, rows.T @ wanted
    for _ in range(3):
        far = np.abs(left) > 3 * spread(left)
        outliers = rows.compress(far, 0)
        covariance = np.linalg.inv(gram - outliers.T @ outliers)
        coefficients = covariance @ (moment - outliers.T @ wanted[far])
        left = wanted - rows @ coefficients
    # On a side of a cut without sound days, its level is unknown.
    expected = design @ coefficients
    residual = np.where(
        np.bincount(sides[days[~far]], minlength=len(cuts) + 1)[sides] > 0,
        difference - expected,
        np.nan,
    )
    # A few weeks have not shown how far a reference can stray.
    noise = (
        spread(left) * (2 if reference.smoothed else 1) * np.sqrt(1 + (SLOW_DAYS / len(days)) ** 2)
    )
    return Baseline(
        reference, expected, design[:, :4] @ coefficients[:4], residual, noise, design, covariance
    )


def _penalty(reference: Reference, columns: int) -> np.ndarray:
    year, half = STIFF_SEASONS if reference.seasonal else FREE_SEASONS
    return np.array([year, year, half, half] + [1e-6] * (columns - 4))
