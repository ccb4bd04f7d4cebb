"""Carry a residual into its gaps from both edges: kriging, in time linear in the record."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.linalg import solve_toeplitz, solveh_banded
from scipy.optimize import nnls

from aws_recon.core.series import zeroed


@dataclass(frozen=True, eq=False)
class Bridge:
    """An autoregression. Its precision matrix is banded, so all gaps take one banded solve."""

    precision: np.ndarray  # by lag

    @classmethod
    def fit(cls, series: np.ndarray, steps_per_day: int) -> "Bridge":
        """Through a sum of valid covariances, as that of a series with gaps need not be one."""
        order = steps_per_day + 2
        shapes = _covariance_shapes(steps_per_day)
        covariance, pairs = _autocovariance(
            series[-30_000:] if _ends_well(series) else series, len(shapes)
        )
        weight = np.sqrt(pairs / max(pairs[0], 1)) / (1 + np.arange(len(shapes))) ** 0.75
        wanted = covariance / (covariance[0] + 1e-20) * weight
        mixture = nnls(shapes * weight[:, None], wanted, maxiter=5000)[0]
        fitted = shapes[: order + 1] @ mixture
        fitted[0] += 1e-3
        taps = np.append(1, -solve_toeplitz(fitted[:-1], fitted[1:]))
        return cls(np.correlate(taps, taps, "full")[order:])

    def across(self, series: np.ndarray) -> np.ndarray:
        """The series with its expected value in each gap, which fades to 0 in a long one."""
        order = len(self.precision) - 1
        gaps = np.flatnonzero(np.isnan(series))
        whole = zeroed(series)
        if not 0 < len(gaps) < len(series):
            return whole
        kernel = np.append(self.precision[:0:-1], self.precision)
        pull = np.convolve(whole, kernel)[order:-order][gaps]
        ahead = sliding_window_view(np.append(gaps, np.full(order, 2**40)), order + 1)
        bands = np.append(self.precision, 0)[np.minimum(ahead - gaps[:, None], order + 1)]
        whole[gaps] = solveh_banded(bands.T, -pull, True, True, lower=True, check_finite=False)
        return whole


def lasting(rows: np.ndarray, steps_per_day: int) -> np.ndarray:
    """What outlasts the autoregression: the bias of recent weeks, and that of each hour."""
    level = _fading_mean(
        zeroed(rows),
        np.isfinite(rows),
        12 * steps_per_day,
        4 * steps_per_day,
    )
    if steps_per_day == 1:
        return level
    steps = rows.shape[1]
    padded = np.pad(rows - level, ((0, 0), (0, -steps % steps_per_day)), constant_values=np.nan)
    by_hour = padded.reshape(len(rows), -1, steps_per_day).swapaxes(1, 2)
    cycle = _fading_mean(zeroed(by_hour), np.isfinite(by_hour), 10, 30)
    return level + cycle.swapaxes(1, 2).reshape(len(rows), -1)[:, :steps]


def _fading_mean(values: np.ndarray, known: np.ndarray, span: float, doubt: float) -> np.ndarray:
    """Two-sided exponential mean, drawn towards 0 as if by `doubt` more values."""
    from scipy.signal import lfilter

    both = np.stack([values, known.astype(values.dtype)]) + 1e-12  # denormal numbers are slow
    taps = np.ones(1, values.dtype), np.array([1, -np.exp(-1 / span)], values.dtype)
    forward, backward = (lfilter(*taps, one) for one in (both, both[..., ::-1]))
    total, weight = forward + backward[..., ::-1] - both
    return total / (weight + doubt)


def _ends_well(series: np.ndarray) -> bool:
    return np.isfinite(series[-30_000:]).sum() > 10_000


def _autocovariance(series: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """At each lag, with the number of pairs behind it."""
    size = fft.next_fast_len(len(series) + lags, real=True)
    spectra = fft.rfft(np.stack([zeroed(series), np.isfinite(series).astype(series.dtype)]), size)
    products, pairs = fft.irfft(np.abs(spectra) ** 2, size)[:, :lags].astype(np.float64)
    pairs = np.maximum(np.round(pairs), 0)
    return products / np.maximum(pairs, 1), pairs


@cache
def _covariance_shapes(steps_per_day: int) -> np.ndarray:
    """(lag, shape): exponentials, smooth short-range shapes, and damped daily cycles."""
    lag = np.arange(6 * steps_per_day + 20.0)[:, None]
    shapes = [np.exp(-lag / np.array([0.01, 0.7, 1.5, 3, 6, 12, 30, 80, 400]))]
    smooth = lag / np.array([2, 4, 8])
    shapes.append((1 + smooth) * np.exp(-smooth))
    if steps_per_day > 1:
        damping = np.exp(-lag / np.array([12, 48, 240]))
        shapes += [damping * np.cos(2 * np.pi * k * lag / steps_per_day) for k in (1, 2, 3)]
    return np.hstack(shapes)
