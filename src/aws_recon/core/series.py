"""Small operations on a series with gaps."""

import numpy as np


def runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of True starts, and the index just past its end."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def run_lengths(mask: np.ndarray) -> np.ndarray:
    """At each step, the length of the run of True that it is in; 0 elsewhere."""
    starts, stops = runs(mask)
    lengths = np.zeros(len(mask), np.int64)
    lengths[mask] = np.repeat(stops - starts, stops - starts)
    return lengths


def shifted(series: np.ndarray, steps: int, fill: float = np.nan) -> np.ndarray:
    """The series delayed by `steps` along its last axis: shifted(x, 1)[t] is x[t - 1]."""
    moved = np.full_like(series, fill)
    if steps > 0:
        moved[..., steps:] = series[..., :-steps]
    else:
        moved[..., : max(series.shape[-1] + steps, 0)] = series[..., -steps:]
    return moved


def moving_mean(series: np.ndarray, width: int) -> np.ndarray:
    """Centred mean of the values in `width` steps, along the last axis. NaN if there is none."""
    from scipy.ndimage import uniform_filter1d

    known = np.isfinite(series)
    total = uniform_filter1d(np.where(known, series, 0), width, mode="constant")
    share = uniform_filter1d(known.astype(series.dtype), width, mode="constant")
    return np.divide(total, share, out=np.full_like(total, np.nan), where=share > 0.5 / width)


def nearest_known(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Index of the last True at or before each step (-1 if none), and of the next (len if none)."""
    steps = np.arange(len(known))
    before = np.maximum.accumulate(np.where(known, steps, -1))
    after = np.minimum.accumulate(np.where(known, steps, len(known))[::-1])[::-1]
    return before, after


def trailing_mean(series: np.ndarray, span: float) -> np.ndarray:
    """Exponential mean of the last `span` steps or so, along the last axis. Needs no gaps."""
    from scipy.signal import lfilter

    start = series[..., : int(span) + 1].mean(-1, keepdims=True)
    return (lfilter([1 / span], [1, 1 / span - 1], series - start) + start).astype(series.dtype)


def thinning(steps: int) -> slice:
    """A sample of a long record that is enough for a mean. Its stride visits every hour."""
    return slice(None, None, 1 + steps // 10_000 * 6)


def zeroed(series: np.ndarray) -> np.ndarray:
    """0 in place of NaN."""
    return np.where(np.isnan(series), 0, series)


def root_mean_square(series: np.ndarray) -> np.ndarray:
    """Over the values along the last axis, which is kept. Never quite 0, so it can divide."""
    count = np.maximum(np.isfinite(series).sum(-1, keepdims=True), 1)
    total = np.square(zeroed(series)).sum(-1, keepdims=True)
    return (np.sqrt(total / count) + 1e-6).astype(series.dtype)


def correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Pearson's, over the steps that both have. NaN for fewer than ten, or a constant series."""
    both = np.isfinite(one + other)
    if both.sum() < 10 or np.ptp(one[both]) < 1e-6 or np.ptp(other[both]) < 1e-6:
        return np.nan
    return float(np.corrcoef(one[both], other[both])[0, 1])
