"""The WASCAL study's choice of features."""

import numpy as np

_REDUNDANT = 0.95


def select(features: np.ndarray, targets: np.ndarray, count: int) -> list[int]:
    """The `count` best columns of (row, feature) for (row, output), the best first.

    Of two features that correlate above 0.95, the one less tied to the target is dropped. The
    rest are ranked by r², which is the order of SelectKBest's F statistic.
    """
    varying = np.flatnonzero(np.ptp(features, axis=0) > 0)
    features, targets = _unit(features[:, varying]), _unit(targets)
    tie = ((features.T @ targets) ** 2).mean(axis=1)
    alike = np.abs(features.T @ features) > _REDUNDANT
    kept: list[int] = []
    for feature in np.argsort(-tie, kind="stable"):
        if not alike[feature, kept].any():
            kept.append(feature)
    return [int(varying[feature]) for feature in kept[:count]]


def _unit(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
