"""What differs between two versions of a station's record, by variable and month."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from aws_recon.core.entry import Aggregation
from aws_recon.core.physics import bearing

COUNTS = ["changed", "added", "removed", "verdicts", "readings"]
COLUMNS = ["station", "variable", "month", *COUNTS, "largest_change", "before", "after"]
ROLES = ("", "_verdict", "_observed")  # the arrays of a column that are compared
NOTES = [
    "Months are those of UTC, or of a daily network's days. Only months that differ have a row.",
    "changed, added, removed: how many values differ, are new, or are gone.",
    "verdicts, readings: how many observations are judged otherwise, or were read otherwise.",
    "before, after: the month's total of rain, its extreme of a minimum or maximum, and otherwise "
    "its mean. They are made from whatever values the month has.",
]


def changes(old: pd.DataFrame, new: pd.DataFrame, how: Mapping[str, Aggregation]) -> pd.DataFrame:
    """Both tables have a row for each step's start. `how` says how each column's values combine."""
    axis = old.index.union(new.index)
    old, new, calendar = old.reindex(axis), new.reindex(axis), axis.values.astype("M8[M]")
    months, firsts, lengths = np.unique(calendar, return_index=True, return_counts=True)
    nothing, rows = np.full(len(axis), np.nan), []
    for column, aggregation in how.items():
        (before, judged, read), (after, now_judged, now_read) = (
            [np.asarray(table.get(column + role, nothing)) for role in ROLES]
            for table in (old, new)
        )
        step = np.abs(after - before)
        if aggregation == "vector":
            step = np.minimum(step, 360 - step)
        differing = [
            step > 0,
            np.isnan(before) & np.isfinite(after),
            np.isfinite(before) & np.isnan(after),
            (judged > 0) & (now_judged != judged),
            np.isfinite(read) & (now_read != read),
        ]
        for at in np.flatnonzero(np.logical_or.reduceat(np.any(differing, axis=0), firsts)):
            month = slice(firsts[at], firsts[at] + lengths[at])
            counts = [np.count_nonzero(steps[month]) for steps in differing]
            sizes = [_combined(one[month], aggregation) for one in (before, after)]
            rows.append([column, str(months[at]), *counts, np.fmax.reduce(step[month]), *sizes])
    return pd.DataFrame(rows, columns=COLUMNS[1:]).round(4)


def _combined(values: np.ndarray, aggregation: Aggregation) -> float:
    if not len(values := values[np.isfinite(values)]):
        return np.nan
    if aggregation == "vector":
        angles = np.deg2rad(values)
        return float(bearing(np.sin(angles).mean(), np.cos(angles).mean()))
    return getattr(values, aggregation)()
