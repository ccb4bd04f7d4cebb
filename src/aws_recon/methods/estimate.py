"""What a method says about one column of one station."""

from dataclasses import dataclass, field

import numpy as np

from aws_recon.core.flags import Source

COVERAGE = 0.9
TAILS = np.array([1 - COVERAGE, 1 + COVERAGE], np.float32) / 2


@dataclass(frozen=True, eq=False)
class Estimate:
    """Arrays along time. Only the steps without an observation are read."""

    source: Source | np.ndarray  # one flag, or one for each step
    value: np.ndarray  # NaN where the method cannot fill
    lower: np.ndarray  # for a direction, the arc runs clockwise from lower to upper
    upper: np.ndarray
    unfilled: Source = Source.MISSING  # the flag where `value` is NaN
    draws: np.ndarray | None = None  # (realization, time)
    reliance: dict[str, float] = field(default_factory=dict)  # evidence -> share, summing to 1
    learned: dict[str, np.ndarray] = field(default_factory=dict)  # shared by a station's columns
