"""Values of hours, days and longer, under a completeness rule, with the share that was filled."""

from dataclasses import dataclass, fields, replace
from enum import IntEnum

import numpy as np

from aws_recon.core.coarsen import (
    SHARE_OF_HOURS,
    edges_of,
    folded,
    on_edges,
    reduced,
    spread,
    total,
)
from aws_recon.core.entry import Aggregation, Variable
from aws_recon.core.flags import MEASURED, Source, is_among
from aws_recon.core.refine import parts_of, refined
from aws_recon.core.series import run_lengths
from aws_recon.core.timeline import HOUR, Timeline

# Neither measured nor estimated, but known: no sun at night, no direction in a calm, 100% in fog.
BY_RULE = (Source.NIGHT, Source.CALM, Source.AT_LIMIT)
_DAYS_LACKING_IN_A_DEKAD = 3
_LACKING_IN_A_DAY = 4 * HOUR
_DAYS_LACKING, _DAYS_LACKING_IN_A_ROW = 10, 4  # in a month: WMO-No. 1203
_MONTH_RULE = "A month may lack 10 of its days, but no more than 4 in a row. Rain needs all days."
CLOCK_RULE = "A value needs two thirds of its steps, and rain all of them."
RULES = {
    "1D": "A day may lack 4 of its hours. Rain and radiation need all of them; night counts as "
    "zero radiation, and a calm counts as present.",
    "dekad": "Dekads begin on the 1st, 11th and 21st. One may lack 3 days. Rain needs all days.",
    "1MS": _MONTH_RULE,
    "1YS": f"A year needs all of its months. {_MONTH_RULE}",
}


class Empty(IntEnum):
    """Why a period has no value. Files keep these numbers: only append."""

    NOT_EMPTY = 0
    OUTSIDE_RECORD = 1
    RECORD_BEGINS_OR_ENDS = 2  # within the period
    TOO_FEW_VALUES = 3
    TOO_MUCH_FILLED = 4
    NO_DIRECTION = 5  # calm, or winds that cancel


@dataclass(frozen=True, eq=False)
class Series:
    """One column of one station, with what each value was made from."""

    rows: np.ndarray  # the values, then any realizations of them
    source: np.ndarray
    verdict: np.ndarray  # the worst among the observations that were used
    observed: np.ndarray  # how many steps of the record were observed,
    filled: np.ndarray  # were filled,
    evident: np.ndarray  # were set by rule,
    derived: np.ndarray  # and, of an extreme, are the step's mean for want of one

    @classmethod
    def of(cls, rows: np.ndarray, source: np.ndarray, verdict: np.ndarray) -> "Series":
        rows = np.atleast_2d(rows)
        observed, evident = is_among(source, MEASURED), is_among(source, BY_RULE)
        filled = np.isfinite(rows[0]) & ~observed & ~evident
        none = np.zeros_like(filled)
        return cls(rows, source, verdict * observed, observed, filled, evident, none)

    @property
    def values(self) -> np.ndarray:
        return self.rows[0]

    @property
    def present(self) -> np.ndarray:
        return self.observed + self.filled + self.evident

    @property
    def filled_share(self) -> np.ndarray:
        """Steps set by rule are left out: the nights would flatter it."""
        share = self.filled / np.maximum(self.observed + self.filled, 1)
        return np.where(self.present > 0, share, np.nan)

    def without(self, steps: np.ndarray) -> "Series":
        counts = {one.name: getattr(self, one.name) * ~steps for one in fields(self)[1:]}
        return Series(np.where(steps, np.nan, self.rows), **counts)

    def standing_in_for(self, extreme: "Series | None") -> "Series":
        """The logger's `extreme`, and these means in the steps where it has none."""
        means = replace(self, derived=self.present > 0)
        if extreme is None:
            return means
        own = extreme.present > 0
        return Series(
            *(np.where(own, getattr(extreme, f.name), getattr(means, f.name)) for f in fields(self))
        )


def measured_within(source: np.ndarray, lengths: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`source`, with a redistributed total as observed where it lies wholly in one period.

    `lengths` is the number of steps of each measured total, at its last step.
    """
    stops = np.flatnonzero(lengths > 0) + 1
    starts = np.maximum(stops - lengths[stops - 1].astype(int), 0)
    inside = np.searchsorted(edges, starts, "right") == np.searchsorted(edges, stops - 1, "right")
    change = np.zeros(len(source) + 1, int)
    np.add.at(change, starts[inside], 1)
    np.add.at(change, stops[inside], -1)
    measured = (np.cumsum(change[:-1]) > 0) & (source == Source.REDISTRIBUTED)
    return np.where(measured, np.int8(Source.OBSERVED), source)


def with_usual_peaks(steps: Series, variable: Variable, column: str, timeline: Timeline) -> Series:
    """Steps under an hour, to stand in for an extreme `column`.

    A fill is smooth, so its peaks fall short. Each filled hour gains what the observed hours at
    that time of day reach beyond the smooth curve through them. Draws need no such help.
    """
    edges, parts = edges_of(timeline.hours, timeline), parts_of(timeline)
    how, means = variable.aggregation_of(column), reduced(steps.values, "mean", edges)
    smooth = reduced(refined(means, parts, variable.limits), how, edges - edges[0])
    whole, clock = total(steps.observed, edges) == parts, np.arange(len(means)) % 24
    beyond = np.where(whole, reduced(steps.values, how, edges) - smooth, 0)
    usual = np.bincount(clock, beyond) / np.maximum(np.bincount(clock, whole), 1)
    gain = spread(usual[clock] * (total(steps.filled, edges) == parts), edges, len(timeline))
    values = np.where(gain != 0, np.clip(steps.values + gain, *variable.limits), steps.values)
    return replace(steps, rows=np.vstack([values, steps.rows[1:]]))


def hours(steps: Series, variable: Variable, column: str, edges: np.ndarray) -> Series:
    """Or other periods under a day."""
    needed = np.diff(edges) * (1 if variable.accumulates else SHARE_OF_HOURS)
    complete = total(steps.present > 0, edges) >= needed
    return _combined(steps, variable.aggregation_of(column), edges, complete)


def days(
    steps: Series, variable: Variable, column: str, edges: np.ndarray, step: np.timedelta64 = HOUR
) -> Series:
    """Day i is made of the steps from edges[i] up to edges[i + 1]. They may be off the axis."""
    # A few missing hours around noon would halve a day's radiation.
    strict = variable.accumulates or variable.follows_sun
    lacking = np.diff(edges) - total(steps.present > 0, edges)
    complete = lacking <= (0 if strict else _LACKING_IN_A_DAY // step)
    return _combined(steps, variable.aggregation_of(column), edges, complete)


def from_days(daily: Series, aggregation: Aggregation, step: str, edges: np.ndarray) -> Series:
    """Dekads, months or years. For years, `edges` are those of their months."""
    absent = ~on_edges(daily.present > 0, edges)
    allowed = _DAYS_LACKING_IN_A_DEKAD if step == "dekad" else _DAYS_LACKING
    complete = total(absent, edges - edges[0]) <= (0 if aggregation == "sum" else allowed)
    for period in np.flatnonzero(complete):
        start, stop = edges[period : period + 2] - edges[0]
        complete[period] = run_lengths(absent[start:stop]).max() <= _DAYS_LACKING_IN_A_ROW
    if step == "1YS":
        edges, complete = edges[::12], np.asarray(complete.reshape(-1, 12).all(axis=1))
    return _combined(daily, aggregation, edges, complete)


def why_empty(periods: Series, present: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """`present` are the steps of the record that have a value, and `edges` lie among them."""
    steps = np.flatnonzero(present)
    first, stop = (steps[0], steps[-1] + 1) if steps.size else (edges[0], edges[0])
    reasons = {
        Empty.NOT_EMPTY: np.isfinite(periods.values),
        Empty.NO_DIRECTION: periods.present > 0,
        Empty.OUTSIDE_RECORD: (edges[1:] <= first) | (edges[:-1] >= stop),
        Empty.RECORD_BEGINS_OR_ENDS: (edges[:-1] < first) | (edges[1:] > stop),
    }
    return np.select([*reasons.values()], [*reasons], Empty.TOO_FEW_VALUES).astype(np.int8)


def _combined(
    series: Series, aggregation: Aggregation, edges: np.ndarray, complete: np.ndarray
) -> Series:
    def counted(counts: np.ndarray) -> np.ndarray:
        return total(counts, edges) * complete

    def highest(flags: np.ndarray) -> np.ndarray:
        return folded(np.maximum, flags, edges) * complete

    rows = np.where(complete, reduced(series.rows, aggregation, edges), np.nan)
    parts = series.filled, series.observed, series.evident
    filled, observed, evident = counts = [counted(part) for part in parts]
    sources = [highest(series.source * (part > 0)) for part in parts]
    source = np.select([count > 0 for count in counts], sources).astype(np.int8)
    source[np.isnan(rows[0]) & (source != Source.CALM)] = Source.MISSING  # winds that cancel
    verdict = highest(series.verdict).astype(np.int8)
    return Series(rows, source, verdict, observed, filled, evident, counted(series.derived))
