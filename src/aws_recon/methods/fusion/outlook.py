"""What really fell, where so much was expected: an empirical predictive distribution."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from aws_recon.core.variables import WET

_LEAST_CLASS = 100
_NARROWING = 0.7  # each class leaves this share of the sample above it, as the rain is at the top


@dataclass(frozen=True, eq=False)
class Outlook:
    """Amounts in classes of the amount that was expected."""

    expected: np.ndarray  # the mean of each class
    sizes: np.ndarray
    amounts: np.ndarray  # class by class, each sorted

    @classmethod
    def fit(cls, expected: np.ndarray, fallen: np.ndarray) -> "Outlook":
        order = np.argsort(expected, kind="stable")
        above = (len(order) * _NARROWING ** np.arange(1, 40)).astype(int)
        classes = np.split(
            order, len(order) - above[above >= min(_LEAST_CLASS, len(order) // 15 + 20)]
        )
        means = np.array([expected[members].mean() for members in classes])
        return cls(
            means,
            np.array(list(map(len, classes))),
            np.concatenate([np.sort(fallen[one]) for one in classes]),
        )

    @cached_property
    def fallen(self) -> list[np.ndarray]:
        return np.split(self.amounts, np.cumsum(self.sizes)[:-1])

    def chance(self, expected: np.ndarray, threshold: float) -> np.ndarray:
        """That at least `threshold` falls."""
        # Gauges count in tenths of a millimetre, and a sum of them in float32 can fall just short.
        shares = [(amounts >= threshold - 1e-6).mean() for amounts in self.fallen]
        rising = isotonic_regression(shares, weights=self.sizes).x
        # Below the lowest class the chance goes to 0 with the amount.
        return np.interp(expected, np.append(-1e-9, self.expected), np.append(0, rising))

    def at(self, expected: np.ndarray) -> Callable[[float | np.ndarray], np.ndarray]:
        """The quantile function of each step."""
        member = self.class_of(expected)
        sizes, starts = self.sizes[member], (np.cumsum(self.sizes) - self.sizes)[member]
        # The top class has no upper end, so its amounts grow with the expected one.
        stretch = np.sqrt(np.maximum(expected / max(self.expected[-1], WET), 1))

        def quantile(level: float | np.ndarray) -> np.ndarray:
            return self.amounts[starts + np.minimum(level * sizes, sizes - 1).astype(int)] * stretch

        return quantile

    def class_of(self, expected: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.expected[1:] + self.expected[:-1]) / 2, expected)
