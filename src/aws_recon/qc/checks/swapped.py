"""Two columns that have changed places, as after a new logger program."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.series import moving_mean
from aws_recon.core.station import Station
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.robust import spread, thinned
from aws_recon.qc.scan import stretches

FAR = 4.0  # standard deviations from a column's median, within which its own values lie
ODD = 0.7  # of that, as the mean of a day
EVIDENCE_DAYS = 1.0  # of values that fit only the other column
IMPOSSIBLE = 0.25  # of a spell's values in either column, which rules out weather
AROUND = 10  # days
CROSSING = 0.25  # what is left of the jumps at a spell's edge, once the columns are put back


class Swapped(Test):
    """Each column holds values that are usual for the other, and they cross over at a step."""

    check = Check.SWAPPED
    stage = Stage.READING
    reason = "two columns are swapped"

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return not variable.intermittent

    def find(self, case: Case) -> Iterator[Finding]:
        for pair, span in case.once(self, lambda: list(_swaps(case.station))):
            if case.column in pair:
                other = pair[1 - pair.index(case.column)]
                yield Finding(span, detail=f"seems to hold {other}: check the columns of its file")


def _swaps(station: Station) -> Iterator[tuple[tuple[str, str], slice]]:
    variables, day = station.variables, station.timeline.steps_per_day
    usual = {}
    for column in variables.leading(station.values):
        values = station.values[column]
        possible = thinned(values[variables[column].possible(values)])
        if len(possible) >= 5 * day and Swapped.applies_to(variables[column]):
            middle = float(np.median(possible))
            usual[column] = middle, spread(possible - middle)

    def distance(values: np.ndarray, column: str) -> np.ndarray:
        """From 0 at the column's median to 1 for what it hardly ever reads."""
        far = np.abs(values - usual[column][0]).astype(np.float32) / (FAR * usual[column][1])
        far[(far > 1) | ~(variables[column].possible(values) | np.isnan(values))] = 1
        return far

    own = {column: distance(station.values[column], column) for column in usual}
    odd = {c: station.values[c][moving_mean(own[c], day) > ODD] for c in usual}
    for one, other in combinations(usual, 2):
        # The column that is odd must hold what suits the other, for half a day.
        if not any(
            np.count_nonzero(distance(odd[a], b) < ODD) >= day / 2
            for a, b in ((one, other), (other, one))
        ):
            continue
        first, second = (
            np.where(np.isinf(station.values[column]), np.nan, station.values[column])
            for column in (one, other)
        )
        crossed = np.maximum(distance(first, other), distance(second, one))
        scores = np.maximum(own[one], own[other]) - crossed
        for _, span in stretches(scores, EVIDENCE_DAYS * max(day, 3) / 2):
            known = np.isfinite(scores[span])
            impossible = max(
                (~variables[column].possible(station.values[column][span][known])).mean()
                for column in (one, other)
            )
            traded = impossible >= IMPOSSIBLE and _trades_levels(first, second, span, AROUND * day)
            if traded or _crosses(first, second, span):
                yield (one, other), span


def _trades_levels(one: np.ndarray, other: np.ndarray, span: slice, reach: int) -> bool:
    """Whether each has left its level of the steps around. One in °F is impossible on its own."""
    around = np.r_[
        max(span.start - reach, 0) : span.start, span.stop : min(span.stop + reach, len(one))
    ]
    if not np.isfinite((one + other)[around]).any():
        return True
    moved = [abs(np.nanmean(series[span]) - np.nanmean(series[around])) for series in (one, other)]
    return bool(min(moved) > max(moved) / 2)


def _crosses(one: np.ndarray, other: np.ndarray, span: slice) -> bool:
    """Whether each series goes on where the other left off, at every edge that can be seen."""
    steps = np.flatnonzero(np.isfinite(one + other))
    edges = np.searchsorted(steps, [span.start, span.stop])
    edges = edges[(edges > 0) & (edges < len(steps))]
    before, after = steps[edges - 1], steps[edges]
    straight = np.minimum(abs(one[after] - one[before]), abs(other[after] - other[before]))
    crossed = np.maximum(abs(one[after] - other[before]), abs(other[after] - one[before]))
    return bool(len(edges) and (crossed < CROSSING * straight).all())
