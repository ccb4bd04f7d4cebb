"""The likelihood ratio of the standard normal homogeneity test (SNHT; Alexandersson 1986).

It is taken under red noise, for a shift that may end again and for a trend. The seasonal cycle of
the difference is fitted together with each candidate break, so it cannot absorb the fault.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.qc.baseline import Baseline

# Shares of a shift's gain that count against a trend's, if it stays and if it ends again.
STEP_FOR_GOOD, STEP_AND_BACK = 0.85, 0.9
ONSET_DOUBT = 3.0  # real differences wander, so an onset's log likelihood counts this much less
# Against a station's own climate a whole season may be odd: this share of a day's variance lasts.
ODD_SEASON, SEASON_DAYS = 0.5, 60.0
LONGEST_BLOCKS = 100  # breaks are first sought among this many blocks of days
LEAST_NORM = 1e-9  # less is what rounding leaves of the differences of cumulative sums


@dataclass(frozen=True, eq=False)
class Series:
    """Daily differences that have a level and seasons of their own, like those of `baseline`."""

    error: np.ndarray  # NaN on a day without one
    usual: np.ndarray
    baseline: Baseline


def strongest_break(series: Sequence[Series], days: np.ndarray) -> tuple[slice, float, bool, float]:
    """The shift or trend that explains most of all the `series`, whose noises are independent.

    So neighbours that saw only a drift's growth, and the station's own climate that saw its end,
    tell of one fault. Returns its place among `days`, its size at its end, whether it is a trend,
    and the SNHT statistic.
    """
    starts = np.arange(0, len(days), max(5, len(days) // LONGEST_BLOCKS + 1))
    time = (days[starts] - days[0]).astype(float)
    precision, whitened = np.zeros((len(starts), len(starts))), np.zeros(len(starts))
    squares, blocks = 0.0, 0
    for one in series:
        seen, level, inverse = _in_blocks(one, days, starts)
        precision[np.ix_(seen, seen)] += inverse
        whitened[seen] += inverse @ level
        squares, blocks = squares + level @ inverse @ level, blocks + len(seen)

    def between(values: np.ndarray) -> np.ndarray:
        """Sums from each block (rows) to each later one (columns)."""
        total = np.append(0, values.cumsum())
        return total[None, 1:] - total[:-1, None]

    def within(matrix: np.ndarray) -> np.ndarray:
        """Likewise, of the square between those blocks."""
        total = np.pad(matrix.cumsum(0).cumsum(1), (1, 0))
        corner = total.diagonal()
        return corner[None, 1:] + corner[:-1, None] - total[:-1, 1:] - total.T[:-1, 1:]

    onset, flat, sloped = time[:, None], within(precision), precision * time
    shapes = (
        (between(whitened), flat, 1),
        (
            between(whitened * time) - onset * between(whitened),
            within(sloped * onset) - 2 * onset * within(sloped) + onset**2 * flat,
            time - onset,
        ),
    )
    best, long_enough = (0.0, 0, 0, 0.0, False), np.triu(np.ones(flat.shape, bool), 2)
    long_enough[0, -1] = False
    for trend, (moment, norm, scale) in zip((False, True), shapes, strict=True):
        testable = long_enough & (norm > LEAST_NORM)
        slope = np.divide(moment, norm, np.zeros_like(norm), where=testable)
        gains = slope * moment
        if not trend:  # a drift that is put right looks much like a step
            gains[:, -1] *= STEP_FOR_GOOD
            gains[1:, :-1] *= STEP_AND_BACK
        first, last = np.unravel_index(np.argmax(gains), gains.shape)
        gain = gains[first, last]
        # The noise was measured with the fault in it, so it is measured again without.
        variance = max(squares - gain, 1e-12) / blocks
        if trend:  # the seasons can take up a drift's start, so many onsets fit about as well
            odds = np.exp((gains[:, last] - gain) / (2 * ONSET_DOUBT * variance))
            odds = (odds * (slope[:, last] * slope[first, last] > 0)).cumsum()
            first = min(first, np.searchsorted(odds, odds[-1] / 2))
        best = max(
            best, (gain / variance, int(first), int(last), (slope * scale)[first, last], trend)
        )
    statistic, start, end, size, trend = best
    span = slice(starts[start], np.append(starts, len(days))[end + 1])
    return span, float(size), trend, float(statistic)


def _in_blocks(
    series: Series, days: np.ndarray, starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The blocks that have a value, their medians, and the inverse of their covariance."""
    known = np.isfinite(series.error[days])
    block = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(days)))[known]
    error, days = series.error[days[known]], days[known]
    seen, firsts, count = np.unique(block, return_index=True, return_counts=True)
    noise = np.add.reduceat(series.usual[days], firsts) / count
    ranked = error[np.lexsort((error, block))]
    level = (ranked[firsts + (count - 1) // 2] + ranked[firsts + count // 2]) / 2
    covariance = series.baseline.block_covariance(days[firsts], count, series.baseline.prior)
    if not series.baseline.reference.independent:
        covariance += ODD_SEASON * np.exp(-np.abs(days[firsts, None] - days[firsts]) / SEASON_DAYS)
    return seen, level, np.linalg.inv(covariance * np.outer(noise, noise))
