"""The least spike and offset that count: the entry's, or else from the record's own variability."""

import numpy as np

from aws_recon.core.entry import Variable

_RARE_CHANGE = 0.98  # quantile of the changes from one value to the next
_SPARED = 6  # changes that this quantile leaves above it in any record: those of three spikes
_CHANGES_IN_A_SPIKE = 4
# Temperature's own thresholds stand in these ratios to its usual standard deviation.
_SPIKE_SIGMAS, _OFFSET_SIGMAS = 1.5, 2 / 3
_DIGITS = 5  # times the logger's resolution, as in HadISD's spike check (Dunn et al. 2016)


def least_spike(variable: Variable, values: np.ndarray) -> float:
    """In the variable's units. `values` has no gaps."""
    if variable.thresholds.spike:
        return variable.thresholds.spike
    changes = np.abs(np.diff(values))
    if len(changes) <= 2 * _SPARED:
        return np.inf
    rare = np.quantile(changes, min(_RARE_CHANGE, 1 - _SPARED / len(changes)), method="lower")
    sizes = _CHANGES_IN_A_SPIKE * rare, _SPIKE_SIGMAS * _sigma(values), _resolved(values)
    return float(max(sizes))


def least_offset(variable: Variable, values: np.ndarray) -> float:
    if variable.thresholds.offset:
        return variable.thresholds.offset
    known = values[np.isfinite(values)]
    return max(_OFFSET_SIGMAS * _sigma(known), _resolved(known))


def _sigma(values: np.ndarray) -> float:
    """A standard deviation that faults do not inflate."""
    return float(np.ptp(np.quantile(values, [0.16, 0.84]))) / 2


def _resolved(values: np.ndarray) -> float:
    levels = np.unique(values)
    return _DIGITS * float(np.diff(levels).min()) if len(levels) > 1 else np.inf
