"""The Burkina study: a Gaussian process in time, with stations as its outputs.

The covariance is B ⊗ Matérn 3/2, plus noise for each station, with B = WWᵀ + a diagonal. It is
never built for the whole record, and time and memory grow only in proportion to its length.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.flags import Source
from aws_recon.methods.grouped import Completion, Grouped
from aws_recon.methods.local import no_neighbours
from aws_recon.methods.studies.supervised import sample

_VARIANCES = np.log([1e-4, 10])  # limits, for standardised series
_LENGTHS = np.log([0.2, 100])  # steps
_WINDOW_VALUES = 160
_FITTED_STEPS = 4000
_CHUNK = 1000  # steps solved at once
_REACH = 12  # length scales, beyond which the correlation is under 1e-7


@dataclass(frozen=True, eq=False)
class Kernel:
    loadings: np.ndarray  # W, (series, rank)
    own: np.ndarray  # the diagonal of B beside WWᵀ
    noise: np.ndarray
    length: float  # steps

    @classmethod
    def unpacked(cls, parameters: np.ndarray, series: int) -> "Kernel":
        """From the logarithms of length, own variances and noise, then the loadings."""
        length, own, noise, loadings = np.split(parameters, [1, 1 + series, 1 + 2 * series])
        return cls(loadings.reshape(series, -1), np.exp(own), np.exp(noise), np.exp(length[0]))

    @property
    def between(self) -> np.ndarray:
        return self.loadings @ self.loadings.T + np.diag(self.own)


class Windows:
    """A (series, time) table cut into short windows, which the likelihood takes as independent."""

    def __init__(self, table: np.ndarray):
        self.series = len(table)
        self.steps = min(int(np.clip(_WINDOW_VALUES // self.series, 6, 48)), table.shape[1])
        whole = table[:, : table.shape[1] // self.steps * self.steps]
        values = whole.T.reshape(-1, self.steps * self.series)
        values = values[
            sample(np.flatnonzero(np.isfinite(values).any(axis=1)), _FITTED_STEPS // self.steps)
        ]
        patterns, kinds = np.unique(np.isnan(values), axis=0, return_inverse=True)
        self.holes = [
            (np.flatnonzero(kinds == kind), np.flatnonzero(pattern))
            for kind, pattern in enumerate(patterns)
            if pattern.any()
        ]
        self.count = max(np.isfinite(values).sum(), 1)
        self.values = np.nan_to_num(values)

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Minus twice the log likelihood per value, less its constant, and the gradient.

        All windows share one inverse covariance. Each needs only the block of its missing values
        inverted, which gives their mean and covariance, and so the gradient (Fisher's identity).
        """
        kernel, windows = Kernel.unpacked(parameters, self.series), len(self.values)
        steps = np.arange(self.steps)
        lag = np.sqrt(3) * np.abs(steps[:, None] - steps) / kernel.length
        in_time = (1 + lag) * np.exp(-lag)
        noise = np.diag(np.tile(kernel.noise, self.steps))
        precision, log_determinant = _inverse(np.kron(in_time, kernel.between) + noise)
        total = windows * log_determinant
        completed, moments = self.values.copy(), np.zeros_like(precision)
        pulls = self.values @ precision
        for rows, holes in self.holes:
            block = holes[:, None], holes
            covariance, log_determinant = _inverse(precision[block])
            completed[rows[:, None], holes] = -pulls[rows[:, None], holes] @ covariance
            moments[block] += len(rows) * covariance
            total += len(rows) * log_determinant
        total += (completed * pulls).sum()
        moments += completed.T @ completed
        slope = windows * precision - precision @ moments @ precision
        slope = slope.reshape(self.steps, self.series, self.steps, self.series)
        by_between = np.einsum("aibj,ab->ij", slope, in_time)
        by_time = np.einsum("aibj,ij->ab", slope, kernel.between)
        gradient = [
            [(by_time * lag**2 * np.exp(-lag)).sum()],
            np.diag(by_between) * kernel.own,
            np.einsum("aiai->i", slope) * kernel.noise,
            (2 * by_between @ kernel.loadings).ravel(),
        ]
        return total / self.count, np.concatenate(gradient) / self.count


def _inverse(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """Of a positive definite matrix, with the logarithm of its determinant."""
    from scipy.linalg.lapack import dpotrf, dtrtri

    factor, _ = dpotrf(matrix, lower=True)
    root, _ = dtrtri(factor, lower=True)
    return root.T @ root, 2 * np.log(factor.diagonal()).sum()


def fit_kernel(table: np.ndarray, rank: int) -> Kernel:
    """By maximum likelihood, for a standardised (series, time)."""
    from scipy.optimize import minimize

    series, rank = len(table), min(rank, len(table) - 1)
    values, known = np.nan_to_num(table), np.isfinite(table).astype(float)
    strengths, axes = np.linalg.eigh(values @ values.T / np.maximum(known @ known.T, 1))
    loadings = 0.9 * (axes * np.sqrt(np.maximum(strengths, 1e-3)))[:, series - rank :]
    rest = np.log(np.maximum(1 - (loadings**2).sum(axis=1), 0.05) / 2)
    best = minimize(
        Windows(table).loss,
        np.concatenate([[np.log(2)], rest, rest, loadings.ravel()]),
        jac=True,
        method="L-BFGS-B",
        bounds=[_LENGTHS, *[_VARIANCES] * (2 * series), *[(-5, 5)] * loadings.size],
        options={"maxiter": 100, "ftol": 1e-6},
    )
    return Kernel.unpacked(best.x, series)


def posterior_mean(kernel: Kernel, table: np.ndarray) -> np.ndarray:
    """(series, time), solved in overlapping chunks to bound the memory."""
    margin = int(np.ceil(_REACH * kernel.length))
    mean = np.empty_like(table)
    for start in range(0, table.shape[1], _CHUNK):
        first = max(start - margin, 0)
        solved = _smoothed(kernel, table[:, first : start + _CHUNK + margin])
        mean[:, start : start + _CHUNK] = solved[:, start - first :][:, :_CHUNK]
    return mean


def _smoothed(kernel: Kernel, table: np.ndarray) -> np.ndarray:
    """A Matérn 3/2 process and its slope are a Markov chain, so their precision is banded."""
    from scipy.linalg import solveh_banded

    series, steps = table.shape
    rate = np.sqrt(3) / kernel.length
    # The slope is in units of `rate`, which gives the state the identity as its covariance.
    advance = np.exp(-rate) * np.array([[1 + rate, rate], [-rate, 1 - rate]])
    surprise = np.linalg.inv(np.eye(2) - advance @ advance.T)
    onward, link, between = advance.T @ surprise @ advance, -surprise @ advance, kernel.between
    state = np.arange(2 * series)

    def band_of(own: np.ndarray, following: np.ndarray) -> np.ndarray:
        column = np.kron(np.vstack([own, following, np.zeros((2, 2))]), np.linalg.inv(between))
        return column[state[:, None] + np.arange(4 * series), state[:, None]]

    band = np.tile(band_of(surprise + onward, link), (steps, 1, 1))
    band[0], band[-1] = band_of(np.eye(2) + onward, link), band_of(surprise, 0 * link)
    weights = np.isfinite(table.T) / kernel.noise
    band[:, :series, 0] += weights
    pull = np.hstack([np.nan_to_num(table.T) * weights, np.zeros_like(weights)])
    solution = solveh_banded(
        band.reshape(-1, 4 * series).T, pull.ravel(), overwrite_ab=True, lower=True
    )
    return solution.reshape(steps, -1)[:, :series].T


def _learn(table: np.ndarray, settings: FillSettings) -> Completion:
    return partial(posterior_mean, fit_kernel(table, settings.rank))


def _learn_apart(table: np.ndarray, settings: FillSettings) -> Completion:
    """The series of a lone station are its stretches between breaks, which share nothing."""
    each = [_learn(series[None], settings) for series in table]
    return lambda seen: np.vstack([one(row[None]) for one, row in zip(each, seen, strict=True)])


METHODS = (
    Grouped(Source.MTGP, _learn),
    Grouped(Source.GP, _learn_apart, neighbours=no_neighbours, by_length=True),
)
