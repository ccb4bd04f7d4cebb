"""Linear algebra on whichever series are present: one solve for each pattern of presence."""

import numpy as np


def patterns_of(present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of `present`, as rows, and which of them holds at each step."""
    bits = 1 << np.arange(len(present))
    codes, pattern = np.unique(bits @ present, return_inverse=True)
    return codes[:, None] & bits > 0, pattern


def inverses_of(matrix: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """For each mask, the inverse of the rows and columns that it selects, with 0 elsewhere."""
    both = masks[:, :, None] & masks[:, None]
    return np.linalg.inv(np.where(both, matrix, np.eye(len(matrix)))) * both
