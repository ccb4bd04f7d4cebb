"""Ridge regression (Hoerl and Kennard 1970), of several series with gaps at once."""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import thinning

_STRETCH = 4000  # steps that are worked on at once, so that they stay in the processor's cache


def ridge_coefficients(
    gram: np.ndarray, moment: np.ndarray, penalty: float | np.ndarray
) -> np.ndarray:
    """The solution of (XᵀX + diag(penalty)) β = Xᵀy, for any stack of such problems.

    `gram` is XᵀX, as (..., regressor, regressor), and `moment` is Xᵀy, as (..., regressor).
    """
    penalised = gram + np.eye(gram.shape[-1]) * penalty
    return np.linalg.solve(penalised, moment[..., None])[..., 0]


def standardised(
    rows: np.ndarray,
    where: np.ndarray | None = None,
    learned: Learned | None = None,
    overwrite: bool = False,
) -> np.ndarray:
    """float32 rows with mean 0 and variance 1 over the steps `where`; 0 for a missing value."""
    mean, factor = (learned or Learned())("scaling", _scaling, rows, where)
    scaled = np.subtract(rows, mean, out=rows if overwrite else None).astype(np.float32, copy=False)
    scaled *= factor
    for row in np.flatnonzero(np.isnan(scaled.sum(1))):
        scaled[row, np.isnan(scaled[row])] = 0
    return scaled


def ridge(
    regressors: np.ndarray | list[np.ndarray],
    targets: np.ndarray,
    penalty: float | np.ndarray,
    folds: np.ndarray | None = None,
    learned: Learned | None = None,
) -> np.ndarray:
    """Fitted values at every step, for each row of `targets`; NaN for a row without values.

    `regressors` are rows, or a list of blocks of rows. They have no gaps and need no constant.
    `penalty` is in steps of unit variance, for all regressors or for each. With `folds`, which
    numbers the steps, an observed step is predicted from the other folds only, so its error is
    that of a real gap.
    """
    blocks = regressors if isinstance(regressors, list) else [regressors]
    solutions, means = (learned or Learned()).several(
        "coefficients, means", _solutions, blocks, targets, penalty, folds
    )
    fitted = np.empty(targets.shape, np.float32)
    for steps, design in _stretches(blocks):
        values, *left_out = solutions.astype(design.dtype) @ design
        if folds is not None:
            seen = np.where(np.isfinite(targets[:, steps]), folds[steps], -1)
            for fold, others in enumerate(left_out):
                np.copyto(values, others, where=seen == fold)
        fitted[:, steps] = values + means
    return fitted


def _scaling(rows: np.ndarray, where: np.ndarray | None) -> np.ndarray:
    """Each row's mean, and the inverse of its standard deviation or else 0."""
    sample = rows if where is None else rows[:, where]
    sample = sample[:, thinning(sample.shape[1])]
    known = np.isfinite(sample)
    count = np.maximum(known.sum(1, keepdims=True), 1).astype(np.float32)
    mean = np.where(known, sample, 0).sum(1, keepdims=True) / count
    spread = np.sqrt(np.square(np.where(known, sample - mean, 0)).sum(1, keepdims=True) / count)
    varies = spread > 1e-6 * (1 + np.abs(mean))
    return np.array([mean, np.divide(1, spread, out=np.zeros_like(spread), where=varies)])


def _stretches(blocks: list[np.ndarray]) -> Iterator[tuple[slice, np.ndarray]]:
    """The design matrix with its constant, a stretch of time at a time."""
    constant = np.ones((1, blocks[0].shape[1]), blocks[0].dtype)
    for start in range(0, constant.size, _STRETCH):
        steps = slice(start, start + _STRETCH)
        yield steps, np.concatenate([block[:, steps] for block in (*blocks, constant)])


def _solutions(
    blocks: list[np.ndarray],
    targets: np.ndarray,
    penalty: float | np.ndarray,
    folds: np.ndarray | None,
) -> tuple[np.ndarray, np.ndarray]:
    """(1 + fold, target, regressor): from all steps, then without each fold. And the means."""
    known, size = np.isfinite(targets), sum(map(len, blocks)) + 1
    counts = known.sum(1, keepdims=True)
    means = targets.sum(1, np.float64, keepdims=True, where=known) / np.where(
        counts, counts, np.nan
    )
    labels = np.zeros(targets.shape[1], int) if folds is None else folds
    # Targets with the same gaps share their Gram matrix.
    kinds: dict[bytes, int] = {}
    alike = [kinds.setdefault(mask.tobytes(), row) for row, mask in enumerate(known)]
    examples, kind = np.unique(alike, return_inverse=True)
    grams = np.zeros((labels.max() + 1, len(examples), size, size))
    moments = np.zeros((len(grams), len(targets), size))
    for steps, design in _stretches(blocks):
        centred = np.where(known[:, steps], targets[:, steps] - means, 0).astype(design.dtype)
        for fold in range(len(grams)):
            inside = labels[steps] == fold
            moments[fold] += (centred * inside) @ design.T
            _add_grams(grams[fold], design, known[examples, steps] & inside)
    gram, moment = grams.sum(0, keepdims=True), moments.sum(0, keepdims=True)
    if np.ptp(labels):
        gram, moment = np.vstack([gram, gram - grams]), np.vstack([moment, moment - moments])
    penalties = np.diag(np.append(np.broadcast_to(penalty, size - 1), 1e-6))  # a free constant
    solutions = np.empty_like(moment)
    for one in range(len(examples)):
        solved = np.linalg.solve(gram[:, one] + penalties, moment[:, kind == one].swapaxes(1, 2))
        solutions[:, kind == one] = solved.swapaxes(1, 2)
    return solutions.astype(design.dtype), means


def _add_grams(grams: np.ndarray, design: np.ndarray, masks: np.ndarray) -> None:
    """Add the Gram matrix over each mask's steps. Steps that masks share are summed once."""

    def over(steps: np.ndarray) -> np.ndarray | float:
        columns = design.compress(steps, axis=1)
        return columns @ columns.T if columns.size else 0.0

    usual = 2 * masks.sum(0) >= len(masks)
    shared = over(usual)
    for gram, mask in zip(grams, masks, strict=True):
        # Subtracting most of a sum would leave little but its rounding error.
        if np.count_nonzero(usual & ~mask) < np.count_nonzero(mask) / 2:
            gram += shared + over(mask & ~usual) - over(usual & ~mask)
        else:
            gram += over(mask)
