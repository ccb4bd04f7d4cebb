"""Statistics that a faulty spell does not move."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import grey_closing, maximum_filter1d, median_filter

from aws_recon.core.ridge import ridge_coefficients
from aws_recon.core.series import moving_mean
from aws_recon.core.timeline import Timeline

_BULK, _BULK_SIGMAS = 0.6, 0.8416  # that share of normal errors is within so many of their sigmas
_LEAST_SPREAD = 1e-3
_BLOCKS = 10
_ZERO_OR_NAN = np.array([np.nan, 0], np.float32)
_LARGEST_SAMPLE = 12_000  # steps; more would not change a fit or a spread


def thinned(steps: np.ndarray) -> np.ndarray:
    """An even sample. Its stride shares no factor with 24, so it visits every hour."""
    if len(steps) < _LARGEST_SAMPLE:
        return steps
    stride = next(s for s in range(1 + len(steps) // _LARGEST_SAMPLE, 10**9) if s % 2 and s % 3)
    return steps[::stride]


def spread(errors: np.ndarray) -> float:
    """The standard deviation of the bulk of `errors`, about zero. Never quite zero itself."""
    sizes = np.abs(thinned(errors[np.isfinite(errors)]))
    if not len(sizes):
        return np.inf
    sizes.partition(middle := int(_BULK * len(sizes)))
    return max(float(sizes[middle]) / _BULK_SIGMAS, _LEAST_SPREAD)


def spreads(errors: np.ndarray) -> np.ndarray:
    """The `spread` of each row."""
    ranked, counts = np.sort(np.abs(errors, order="C")), np.isfinite(errors).sum(1)
    sizes = ranked[np.arange(len(errors)), (_BULK * counts).astype(int)] / _BULK_SIGMAS
    return np.where(counts, np.maximum(sizes, _LEAST_SPREAD), np.inf)


def weighted_median(errors: np.ndarray, noises: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The error on which several reference series (rows) agree, and its usual size.

    Weights fall with the fourth power of the noise: a close neighbour outvotes two far ones.
    """
    noises = np.where(np.isfinite(errors), noises, np.inf).astype(errors.dtype, copy=False)
    votes, best = np.square(np.square(1 / noises)), noises.min(0)
    half, error = votes.sum(0) / 2, np.full_like(errors[0], np.nan)
    for row in errors:  # for so few rows, counting is several times faster than sorting
        enough = np.einsum("ij,ij->j", errors <= row, votes) >= half
        np.fmin(error, row + _ZERO_OR_NAN.take(enough.view(np.int8)), out=error)
    return error, best * np.clip(spread(error / best), 0.7, 1.5)


def in_other_years(daily: np.ndarray) -> np.ndarray:
    """For each day along the last axis, the mean of the month around its date in other years."""
    count, monthly = daily.shape[-1], moving_mean(daily, 31)
    years = np.full((*daily.shape[:-1], count + -count % 365), np.nan)
    years[..., :count] = monthly
    years = years.reshape(*daily.shape[:-1], -1, 365)
    known, values = np.isfinite(years), np.nan_to_num(years)
    others = known.sum(-2, keepdims=True) - known
    means = (values.sum(-2, keepdims=True) - values) / np.where(others, others, np.nan)
    return means.reshape(*daily.shape[:-1], -1)[..., :count]


def running_median(values: np.ndarray, width: int) -> np.ndarray:
    """Over `width` known values, however far apart. NaN stays NaN."""
    known = np.isfinite(values)
    medians = np.full_like(values, np.nan)
    if width == 3 and known.sum() >= 3:  # five times as fast
        padded = np.pad(values[known], 1, "reflect")
        before, after = padded[:-2], padded[2:]
        medians[known] = padded[1:-1].clip(np.minimum(before, after), np.maximum(before, after))
    elif known.any():
        medians[known] = median_filter(values[known], min(width, known.sum()), mode="mirror")
    return medians


def by_day(values: np.ndarray, timeline: Timeline, fill: float = np.nan) -> np.ndarray:
    """One row for every 24 hours from the first step."""
    day = timeline.steps_per_day
    if rest := -len(values) % day:
        values = np.append(values, np.full(rest, fill, values.dtype))
    return values.reshape(-1, day)


def known_by_day(values: np.ndarray, timeline: Timeline) -> tuple[np.ndarray, np.ndarray]:
    """`by_day` with 0 for a missing value, and likewise 1 for each value that is there."""
    rows = by_day(values, timeline)
    missing, rows = ~np.isfinite(rows), rows.copy()
    rows[missing] = 0
    return rows, (~missing).astype(rows.dtype)


def daily_cycle_of(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """At each step, the mean of all values at that time of day."""
    totals, counts = (rows.sum(0, dtype=float) for rows in known_by_day(values, timeline))
    means = (totals / np.maximum(counts, 1)).astype(values.dtype)
    return np.tile(means, len(values) // len(means) + 1)[: len(values)]


def daily_mean(values: np.ndarray, timeline: Timeline, least_share: float = 0.25) -> np.ndarray:
    total, count = (np.einsum("dh->d", rows) for rows in known_by_day(values, timeline))
    return total / np.where(count >= least_share * timeline.steps_per_day, count, np.nan)


def daily_total(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """What was caught in the steps that have a value, on days with a third of them or more."""
    total, count = (np.einsum("dh->d", rows) for rows in known_by_day(values, timeline))
    return np.where(3 * count >= timeline.steps_per_day, total, np.nan)


def envelope(values: np.ndarray, timeline: Timeline, width: int) -> np.ndarray:
    """Each day's highest value, with the dips of fewer than `width` days bridged."""
    rows = by_day(values, timeline)
    days = np.flatnonzero(np.isfinite(rows).sum(1) >= 3)
    tops = np.full(len(rows), np.nan)
    if len(days):
        tops[days] = grey_closing(np.fmax.reduce(rows.T.copy())[days], width)
    return tops


def each_step(daily: np.ndarray, timeline: Timeline) -> np.ndarray:
    return np.repeat(daily, timeline.steps_per_day)[: len(timeline)]


def steps_of(first_day: int, stop_day: int, timeline: Timeline) -> slice:
    return slice(first_day * timeline.steps_per_day, stop_day * timeline.steps_per_day)


def robust_fit(
    design: Sequence[np.ndarray], target: np.ndarray, day: int, shrink: float, cuts: Sequence[int]
) -> np.ndarray:
    """The fitted values of a ridge regression, refitted without the steps and days that stand out.

    `design` holds groups of regressors (rows) of about unit size, and `day` is the number of steps
    in one. `shrink` is the penalty for each step, so that a short record cannot bend the slow
    terms. Each side of the `cuts` has its own level.
    """
    level, steps = levels_of(target, cuts), thinned(np.flatnonzero(np.isfinite(target)))
    sides = np.repeat(np.eye(len(cuts) + 1, dtype=np.float32), _sides(len(target), cuts), 1)
    groups = [*design, sides]
    rows = np.vstack([group.take(steps, 1) for group in groups])
    wanted = target[steps] - level[steps]
    day_starts = np.flatnonzero(np.diff(steps // day, prepend=-1))
    day_sizes = np.diff(day_starts, append=len(steps))

    def daily(errors: np.ndarray) -> np.ndarray:
        return np.add.reduceat(errors, day_starts, -1) / day_sizes

    blocks = list(zip(*(np.array_split(a, _BLOCKS, -1) for a in (rows, wanted)), strict=True))
    grams = np.array([part @ part.T for part, _ in blocks], float)
    moments = np.array([part @ values for part, values in blocks], float)
    penalty = np.full(len(rows), shrink * len(steps))
    penalty[-len(sides) :] = 1e-3
    gram, moment = grams.sum(0), moments.sum(0)

    # Slow terms would bend towards a long fault and hide it. So start from the fit without that
    # fifth of the record whose absence suits most days best.
    starts = ridge_coefficients(
        gram - grams[1:] - grams[:-1], moment - moments[1:] - moments[:-1], penalty
    )
    tried = wanted - starts.astype(np.float32) @ rows
    errors = tried[np.argmin(np.median(np.abs(daily(tried)), axis=1))]
    for _ in range(3):
        levels = daily(errors)
        levels -= np.median(levels)
        odd = maximum_filter1d(np.abs(levels) > 2.5 * spread(levels), 3).repeat(day_sizes)
        odd |= np.abs(errors) > 5 * spread(errors)
        odd &= odd.mean() < 0.6
        left_out = rows.compress(odd, 1)
        weights = ridge_coefficients(
            gram - left_out @ left_out.T, moment - left_out @ wanted[odd], penalty
        ).astype(np.float32)
        errors = wanted - weights @ rows
    parts = np.split(weights, np.cumsum([len(group) for group in design]))
    return sum((part @ group for part, group in zip(parts, groups, strict=True)), level)


def levels_of(values: np.ndarray, cuts: Sequence[int]) -> np.ndarray:
    """At each step, the median of its side of the `cuts`."""
    known = (thinned(side[np.isfinite(side)]) for side in np.split(values, sorted(cuts)))
    medians = np.array([np.median(side) if len(side) else np.nan for side in known], np.float32)
    return medians.repeat(_sides(len(values), cuts))


def _sides(length: int, cuts: Sequence[int]) -> np.ndarray:
    return np.diff([0, *sorted(cuts), length])
