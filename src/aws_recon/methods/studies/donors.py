"""The Titicaca study's spatial fill: a regression on the neighbours that agree best."""

from functools import partial

import numpy as np

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.flags import Source
from aws_recon.core.station import nearest
from aws_recon.core.tasks import Network
from aws_recon.features.targets import FEWEST_ROWS, series_table
from aws_recon.methods.local import Local, Problem
from aws_recon.methods.studies.supervised import learnt
from aws_recon.methods.studies.titicaca import fit_each, forest

CANDIDATES = 12  # the nearest stations, among which donors are picked
_ROWS_PER_DONOR = 30


def pair_correlation(one: np.ndarray, other: np.ndarray) -> float:
    """NaN if they overlap too little, or if either is constant there."""
    both = np.isfinite(one + other)
    if both.sum() < FEWEST_ROWS or not (np.ptp(one[both]) and np.ptp(other[both])):
        return np.nan
    return float(np.corrcoef(one[both], other[both])[0, 1])


def regress(target: np.ndarray, donors: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """At each of `steps`, least squares on those of (donor, time) that have a value then.

    Donors come best first. One that overlaps too little with the target and the better ones is
    left out.
    """
    result = np.full(len(steps), np.nan)
    present, known = np.isfinite(donors), np.isfinite(target)
    patterns = 2 ** np.arange(len(donors)) @ present[:, steps]
    for pattern in np.unique(patterns):
        here, rows = patterns == pattern, known
        used: list[int] = []
        for donor in np.flatnonzero(present[:, steps[here.argmax()]]):
            if (rows & present[donor]).sum() >= _ROWS_PER_DONOR * (len(used) + 1):
                rows, used = rows & present[donor], [*used, int(donor)]
        if used:
            x, y = donors[used].compress(rows, axis=1), target[rows]
            centre = x.mean(axis=1, keepdims=True)
            x = x - centre
            slopes = np.linalg.lstsq(x @ x.T, x @ (y - y.mean()))[0]
            result[here] = y.mean() + slopes @ (donors[np.ix_(used, steps[here])] - centre)
    return result


def _donors(problem: Problem) -> np.ndarray:
    """(output, donor, time), the best first."""
    if not problem.neighbours:
        return problem.targets[:, None][:, :0]
    table, _ = series_table(problem.neighbours, problem.columns[0])
    correlations = [
        [pair_correlation(target, series) for series in output]
        for target, output in zip(problem.targets, table, strict=True)
    ]
    r2 = np.mean(np.square(correlations), axis=0)
    ranked = [one for one in np.argsort(-r2, kind="stable") if r2[one] >= problem.settings.min_r2]
    return table[:, ranked[: problem.settings.donors]]


def _regression(problem: Problem) -> np.ndarray:
    pairs = zip(problem.targets, _donors(problem), strict=True)
    return np.array([regress(target, donors, problem.steps) for target, donors in pairs])


def _forest(problem: Problem) -> np.ndarray:
    """A donor that is down is first estimated from the others, as a tree needs them all."""
    features = []
    for donors in _donors(problem):
        for number, series in enumerate(donors):
            holes, whole = np.flatnonzero(np.isnan(series)), series.copy()
            whole[holes] = regress(series, np.delete(donors, number, axis=0), holes)
            features.append(whole)
    return learnt(problem, features, partial(fit_each, forest), problem.settings.training_rows)


def _candidates(network: Network, settings: FillSettings) -> dict[str, list[str]]:
    return nearest(network.places, CANDIDATES)


METHODS = (
    Local(Source.NEIGHBOUR_REGRESSION, _regression, Source.MISSING_NO_NEIGHBOUR, _candidates),
    Local(Source.NEIGHBOUR_FOREST, _forest, Source.MISSING_NO_NEIGHBOUR, _candidates, "sklearn"),
)
