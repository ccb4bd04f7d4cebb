"""Realizations of rain, from a Gaussian copula.

A latent normal series picks each step's quantile of the outlook, as in Wilks's (1998) generator
for many sites. It is tied to the same draw's errors in the other variables, is correlated between
stations as their daily rain is, and persists for as long as it takes to match the errors that
were really made in daily and monthly totals.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from zlib import crc32

import numpy as np
from scipy import fft
from scipy.special import ndtr, ndtri

from aws_recon.core.series import zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.gauges import Gauges
from aws_recon.methods.fusion.rain import Forecast
from aws_recon.methods.fusion.validation import optimism

# The latent series has parts that last like a shower, a rain system and a wet or dry month.
_DAYS_OF_PARTS, _DAYS_OF_DAILY_PARTS = (1 / 24, 0.5, 30), (0.3, 2.5, 30)
_MONTH_DAYS = 30
_SYSTEM_SHARES, _MONTH_SHARES = (0, 0.3, 0.6, 0.9), (0, 0.06, 0.2, 0.45)  # those that are tried
_SIMULATED_MONTHS = 150
_LEAST_SYSTEM_STEPS = 5  # in the totals that show how long rain systems last
_USUAL_MONTH_SHARE, _PRIOR_MONTHS = 0.06, 4  # for a record too short to tell
_MORE_PARAMETERS = 1.3  # than other variables, as the catch may change with season and year
_MOST_TIED = 0.7  # share of the latent variance that the other variables may set


@dataclass(frozen=True, eq=False)
class RainGenerator:
    forecast: Forecast
    timeline: Timeline
    ties: np.ndarray  # (variable,): of the latent series to their standardised errors
    tied: np.ndarray  # (time,): the variance that these give it
    sources: dict[str, float]  # station id -> the weight of its white noise here
    system_share: float = 0.5
    month_share: float = _USUAL_MONTH_SHARE

    @classmethod
    def fit(
        cls,
        forecast: Forecast,
        gauges: Gauges,
        errors: np.ndarray,
        dark: np.ndarray,
        timeline: Timeline,
    ) -> "RainGenerator":
        """`errors` are (variable, time), standardised, with 0 where there is none."""
        ties = _ties(forecast, errors)
        common = ties @ errors
        seen = (errors != 0).any(0)
        tied = np.zeros(len(dark))
        for part in (dark, ~dark):
            tied[part] = (common[part] ** 2).sum() / max(seen[part].sum(), 1)
        damping = min(_MOST_TIED / (tied.max() + 1e-9), 1)
        generator = cls(
            forecast, timeline, ties * damping**0.5, tied * damping, _sources(gauges, timeline)
        )
        return generator._calibrated(errors)

    def draws(self, common: np.ndarray, steps: np.ndarray) -> Iterator[np.ndarray]:
        """At `steps`. `common` is (draw, step): `ties` times the other variables' departures.

        Those have heavy tails, are narrow near a gap's edge, and wide in a season seldom seen. But
        the latent series must be standard normal, or the draws come out too dry or too wet. So
        their normal scores are used.
        """
        variance = np.mean(common**2, axis=0) + 1e-9
        tied = np.minimum(variance, _MOST_TIED)
        # A little of the mean variance keeps the departures in order where draws are few.
        scores = _normal_scores(common / np.sqrt(variance + variance.mean() / 20))
        quantile = self.forecast.steps.at(self.forecast.in_gap[steps])
        for number, shared in enumerate(scores * np.sqrt(tied)):
            white = np.zeros(self._length, np.float32)
            for station, weight in self.sources.items():
                white += weight * self._white([crc32(station.encode()), number])
            yield quantile(ndtr(shared + np.sqrt(1 - tied) * self._noise(fft.rfft(white))[steps]))

    @property
    def _length(self) -> int:
        """Longer than the record, as a filter by Fourier transform joins the end to the start."""
        margin = 2 * _MONTH_DAYS * self.timeline.steps_per_day
        return fft.next_fast_len(len(self.timeline) + margin, real=True)

    @cached_property
    def _filter(self) -> np.ndarray:
        """The root of the spectrum of a sum of three first-order autoregressions."""
        days = _DAYS_OF_DAILY_PARTS if self.timeline.daily else _DAYS_OF_PARTS
        lag_one = np.exp(-1 / self.timeline.steps_per_day / np.array(days))[:, None]
        cosine = np.cos(2 * np.pi * fft.rfftfreq(self._length))
        spectra = (1 - lag_one**2) / (1 - 2 * lag_one * cosine + lag_one**2)
        passing = np.array([1 - self.system_share, self.system_share]) * (1 - self.month_share)
        return np.sqrt(np.append(passing, self.month_share) @ spectra).astype(np.float32)

    def _white(self, seed: Sequence[int]) -> np.ndarray:
        return np.random.default_rng(seed).standard_normal(self._length, np.float32)

    def _noise(self, spectrum: np.ndarray) -> np.ndarray:
        return fft.irfft(spectrum * self._filter, self._length)

    def _latent(self, spectrum: np.ndarray, scores: np.ndarray, steps: np.ndarray) -> np.ndarray:
        tied = self.tied[steps]
        return np.sqrt(tied) * scores + np.sqrt(1 - tied) * self._noise(spectrum)[steps]

    def _calibrated(self, errors: np.ndarray) -> "RainGenerator":
        """By the method of simulated moments, on the steps that were observed."""
        forecast, day = self.forecast, self.timeline.steps_per_day
        steps = np.flatnonzero(np.isfinite(forecast.observed))
        if not len(steps):
            return self
        expected, months = forecast.out_of_fold[steps], len(steps) / day / _MONTH_DAYS
        quantile = forecast.steps.at(expected)
        # The other variables' errors of another season stand in for their draws.
        scores = _normal_scores((self.ties @ errors / np.sqrt(self.tied + 1e-9))[steps])
        trials = [
            (fft.rfft(self._white([trial])), np.roll(scores, (trial + 1) * 97 * day))
            for trial in range(int(np.clip(_SIMULATED_MONTHS / months, 2, 6)))
        ]

        def miss(rain: np.ndarray, period: int) -> float:
            fallen, due = (np.bincount(steps // period, one) for one in (rain, expected))
            return float(np.abs(np.sqrt(fallen) - np.sqrt(due)).mean())

        def simulated(candidates: Sequence[RainGenerator], period: int) -> np.ndarray:
            misses = [
                [miss(quantile(ndtr(one._latent(*trial, steps))), period) for trial in trials]
                for one in candidates
            ]
            return np.maximum.accumulate(np.mean(misses, axis=1))

        real, period = forecast.observed[steps], max(day, _LEAST_SYSTEM_STEPS)
        misses = simulated([replace(self, system_share=one) for one in _SYSTEM_SHARES], period)
        tuned = replace(
            self, system_share=float(np.interp(miss(real, period), misses, _SYSTEM_SHARES))
        )

        period = _MONTH_DAYS * day
        misses = simulated([replace(tuned, month_share=one) for one in _MONTH_SHARES], period)
        in_new_months = miss(real, period) * np.sqrt(optimism(months / _MORE_PARAMETERS))
        share = float(np.interp(in_new_months, misses, _MONTH_SHARES))
        share += (_USUAL_MONTH_SHARE - share) * _PRIOR_MONTHS / (_PRIOR_MONTHS + months)
        return replace(tuned, month_share=share)


def _normal_scores(values: np.ndarray) -> np.ndarray:
    """Standard normal values in the same order."""
    scores = np.empty(values.size, np.float32)
    scores[np.argsort(values, axis=None)] = ndtri((np.arange(values.size) + 0.5) / values.size)
    return scores.reshape(values.shape)


def _ties(forecast: Forecast, errors: np.ndarray) -> np.ndarray:
    """Regression of the latent series on the errors.

    A dry step shows only that the latent value was low, so its conditional mean stands in. That
    weakens covariances by its own variance, which is divided out.
    """
    steps = np.flatnonzero(np.isfinite(forecast.observed) & (errors != 0).any(0))
    if not len(steps):
        return np.zeros(len(errors))
    classes, latent = forecast.steps.class_of(forecast.out_of_fold[steps]), np.zeros(len(steps))
    for number, fallen in enumerate(forecast.steps.fallen):
        amounts = forecast.observed[steps[classes == number]]
        below, above = (
            np.searchsorted(fallen, amounts, side) / (len(fallen) + 1) for side in ("left", "right")
        )
        above += 1 / (len(fallen) + 1)
        density = [
            np.exp(-(ndtri(level) ** 2) / 2) / np.sqrt(2 * np.pi) for level in (below, above)
        ]
        latent[classes == number] = (density[0] - density[1]) / (above - below)
    sample = errors[:, steps].astype(np.float64)
    gram = sample @ sample.T + 100 * np.eye(len(errors))
    return np.linalg.solve(gram, sample @ latent) / (np.mean(latent**2) + 0.01)


def _sources(gauges: Gauges, timeline: Timeline) -> dict[str, float]:
    """Each station has a white noise of its own, and mixes those around it by the square root of
    their correlation matrix. So stations agree without one task seeing them all."""
    starts = np.arange(0, len(timeline), timeline.steps_per_day)
    known = np.add.reduceat(np.isfinite(gauges.root_anomaly), starts, 1, np.float32)
    daily = np.add.reduceat(zeroed(gauges.root_anomaly), starts, 1) / np.where(
        known > 0, known, np.nan
    )
    spectrum, axes = np.linalg.eigh(gauges.correlation(daily))
    weights = (axes[0] * np.sqrt(spectrum)) @ axes.T
    weights[np.abs(weights) < 0.03] = 0
    weights /= np.linalg.norm(weights)
    return {place.id: float(w) for place, w in zip(gauges.places, weights, strict=True) if w}
