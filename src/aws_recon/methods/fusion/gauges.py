"""Rain from the gauges around. Where they are all dry, it says dry."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import zeroed
from aws_recon.core.station import Place, distance_km
from aws_recon.methods.fusion.background import Background
from aws_recon.methods.fusion.channels import row_of
from aws_recon.methods.fusion.patterns import inverses_of, non_negative_fit, patterns_of

RANGES_KM = np.array([5, 15, 40, 100, 400])  # of the exponential correlations that are mixed
STEADYING_MM = 100  # added to both totals of a catch ratio
_OWN_SHARE = 0.4  # of a pair's measured correlation, against that of all pairs so far apart
_TRUSTED_PAIRS = 200  # steps in common, at which a measured correlation counts half


@dataclass(frozen=True, eq=False)
class Gauges:
    """The station's gauge comes first. Arrays are (gauge, time)."""

    places: list[Place]
    rain: np.ndarray
    root_anomaly: np.ndarray
    learned: Learned

    @classmethod
    def of(cls, column: str, backgrounds: Sequence[Background], learned: Learned) -> "Gauges":
        """A second gauge that only this station has is compared with the others' first."""
        own = backgrounds[0].channels
        names, found = (column, own[row_of(own, column)].variable.like), []
        for one in backgrounds:
            measured = {channel.column for channel in one.channels}
            found += [(one, row_of(one.channels, name)) for name in names if name in measured][:1]
        return cls(
            [one.place for one, _ in found],
            np.array([one.observed[row] for one, row in found]),
            np.array([one.observed[row + 1] - one.expected[row + 1] for one, row in found]),
            learned,
        )

    @cached_property
    def distance(self) -> np.ndarray:
        """(gauge, gauge), in km."""
        return np.array([[distance_km(one, other) for one in self.places] for other in self.places])

    @cached_property
    def scaled(self) -> np.ndarray:
        """The other gauges, each scaled to the station's catch over the steps that both have."""
        present, values = np.isfinite(self.rain).astype(np.float32), zeroed(self.rain)
        catch = (present[1:] @ values[0] + STEADYING_MM) / (values[1:] @ present[0] + STEADYING_MM)
        return self.rain[1:] * self.learned.keep("catch", catch)[:, None]

    def kriged(self) -> tuple[np.ndarray, np.ndarray]:
        """By simple kriging: the amount that the other gauges account for, and the weight that
        they leave to the mean."""
        if len(self.rain) == 1:
            return np.zeros(self.rain.shape[1]), np.ones(self.rain.shape[1])
        correlation = self.learned("correlation", self.correlation, np.sqrt(self.rain))
        masks, pattern = patterns_of(np.isfinite(self.scaled))
        weights = inverses_of(correlation[1:, 1:], masks) @ correlation[0, 1:]
        amount = (weights.astype(np.float32)[pattern].T * zeroed(self.scaled)).sum(0)
        return np.maximum(amount, 0), np.clip(1 - weights.sum(1), 0, 1)[pattern]

    def normal_ratio(self, power: float) -> np.ndarray:
        """Paulhus and Kohler's (1952) method, with weights of inverse distance to a power.
        NaN where no other gauge runs."""
        weights = ((self.distance[0, 1:] + 1) ** -power).astype(np.float32)
        total = weights @ np.isfinite(self.scaled)
        return weights @ zeroed(self.scaled) / np.where(total > 0, total, np.nan)

    def correlation(self, rows: np.ndarray) -> np.ndarray:
        """Partly each pair's own, which storms make noisy, and partly that of its distance."""
        if len(rows) == 1:
            return np.ones((1, 1))
        measured, pairs = pairwise_correlation(rows)
        shapes = np.exp(-self.distance[..., None] / RANGES_KM)
        above = np.triu_indices(len(rows), 1)
        trust = pairs / (pairs + _TRUSTED_PAIRS)
        mixture = non_negative_fit(shapes[above] * trust[above][:, None], (measured * trust)[above])
        usual = np.minimum(shapes @ mixture, 0.98)
        return positive_definite(usual + _OWN_SHARE * trust * (measured - usual))


def pairwise_correlation(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the steps that each pair has in common, and the number of those."""
    present = np.isfinite(rows).astype(np.float32)
    values = zeroed(rows - (zeroed(rows).sum(1) / np.maximum(present.sum(1), 1))[:, None])
    squares = values**2 @ present.T
    return values @ values.T / np.sqrt(squares * squares.T + 1e-9), present @ present.T


def positive_definite(correlation: np.ndarray) -> np.ndarray:
    """Correlations over different steps need not fit together."""
    spectrum, axes = np.linalg.eigh(np.where(np.eye(len(correlation)), 1, correlation))
    return (axes * np.maximum(spectrum, 0.05)) @ axes.T
