"""The daily rain of the gauges around, as the station's own gauge would have caught it.

A ratio of two gauges is seldom one number: a low site may be dry in the season in which a high one
still has showers, and a gauge may clog or be moved.
"""

from functools import cache

import numpy as np

from aws_recon.core.regressors import YEAR_DAYS
from aws_recon.core.series import zeroed
from aws_recon.methods.fusion.gauges import STEADYING_MM, pairwise_correlation, positive_definite
from aws_recon.methods.fusion.patterns import inverses_of, patterns_of
from aws_recon.methods.fusion.windows import exponential_sum

# Chosen on Lima, Cariri and Pernambuco (docs/benchmarks.md). A prior counts as so many mean days.
_SEASON_DAYS, _SEASON_PRIOR_DAYS = 30, 50
_LOCAL_DAYS, _LOCAL_PRIOR_DAYS = 90, 50
_TRUSTED_DAYS = 20  # in common, at which a correlation counts half
_NUGGET = 0.3
_BEST = 5  # gauges


def from_gauges(
    theirs: np.ndarray, totals: np.ndarray, measured: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A weighted mean of the gauges that ran, and the best-correlated ones, completed with it.

    `theirs` is (gauge, day), with NaN where a gauge did not run. The mean is NaN where none did.
    """
    scaled = _as_caught(theirs, totals, measured)
    own = np.where(measured, totals, np.nan)
    correlation, pairs = pairwise_correlation(np.sqrt(np.vstack([own, scaled])))
    correlation = positive_definite(correlation * pairs / (pairs + _TRUSTED_DAYS))
    masks, pattern = patterns_of(np.isfinite(scaled))
    others = correlation[1:, 1:] + _NUGGET * np.eye(len(scaled))
    # Kriging weights. Their squares do better, as the small ones are mostly chance.
    weights = np.maximum(inverses_of(others, masks) @ correlation[0, 1:], 0) ** 2
    total = weights.sum(1)[pattern]
    mean = (weights[pattern].T * zeroed(scaled)).sum(0) / np.where(total > 0, total, np.nan)
    best = scaled[np.argsort(-correlation[0, 1:], kind="stable")[:_BEST]]
    return mean, np.where(np.isnan(best), mean, best)


def seasonal_catch(caught: np.ndarray, due: np.ndarray, mean: float) -> np.ndarray:
    """(row, day): caught over due at that time of the year, in all years. Both are 0 on days that
    cannot be compared, and `mean` is the gauge's daily mean."""
    season = (np.arange(caught.shape[1]) % YEAR_DAYS).astype(int)
    own, theirs = (
        np.array([np.bincount(season, row, 366) for row in rows]) @ _seasons()
        + _SEASON_PRIOR_DAYS * mean
        + 1e-9
        for rows in (caught, due)
    )
    return (own / theirs)[:, season]


@cache
def _seasons() -> np.ndarray:
    angle = np.arange(366) * 2 * np.pi / 366
    return np.exp((np.cos(angle[:, None] - angle) - 1) / angle[_SEASON_DAYS] ** 2)


def _as_caught(theirs: np.ndarray, totals: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Scaled by the ratio over the record, then by that of the season and of the months around."""
    caught, mean = np.isfinite(theirs) * totals * measured, totals[measured].mean() + 1e-9

    def due(rain: np.ndarray) -> np.ndarray:
        return zeroed(rain) * measured

    theirs = (
        theirs * ((caught.sum(1) + STEADYING_MM) / (due(theirs).sum(1) + STEADYING_MM))[:, None]
    )
    theirs *= seasonal_catch(caught, due(theirs), mean)
    misses = caught - due(theirs)
    surplus = exponential_sum(misses, _LOCAL_DAYS)
    # Only so far as the misses of a pair add up to more than chance (James and Stein 1961).
    by_chance = exponential_sum(misses**2, _LOCAL_DAYS / 2) + 1e-9
    real = 1 - 1 / np.maximum((surplus**2 / by_chance).mean(1, keepdims=True), 1)
    usual = exponential_sum(due(theirs), _LOCAL_DAYS) + _LOCAL_PRIOR_DAYS * mean
    return theirs * np.maximum(1 + real * surplus / usual, 0)
