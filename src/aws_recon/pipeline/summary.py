"""How much of each station's record is observed, suspect, rejected, filled, and still missing."""

import numpy as np
import pandas as pd
import xarray as xr
from rich import box
from rich.table import Table
from rich.text import Text

from aws_recon.core.flags import AT_LIMIT, MEASURED, QC_BITS, Check, Source, Verdict, is_among
from aws_recon.core.metadata import split_name
from aws_recon.core.station import Arrays
from aws_recon.export.periods import BY_RULE
from aws_recon.pipeline.receipts import Receipts
from aws_recon.storage.text import printable

_LACKS = {
    "no_neighbour": Source.MISSING_NO_NEIGHBOUR,
    "no_predictor": Source.MISSING_NO_PREDICTOR,
}
_SHOWN = ("observed", "suspect", "rejected", "filled", "missing", "silent")
_LONGEST = 60  # rows of the table on the terminal
_SILENT_NAMED, _SLIGHT = 8, 0.01  # sensors; and the share of a record that is not worth a remark


def verdict_counts(checked: Arrays) -> dict[str, dict[str, int]]:
    """By column. A reading just past a limit, such as 101% humidity, is not counted as a fault."""
    counts = {}
    for column in (name for name in checked if not split_name(name)[1]):
        bits, verdict = checked[f"{column}_qc"], checked[f"{column}_verdict"]
        faulty = bits & ~QC_BITS(AT_LIMIT | Check.CORRECTED) > 0
        counts[column] = {
            "suspect": _count(verdict == Verdict.SUSPECT),
            "rejected": _count((verdict == Verdict.REJECTED) & faulty),
        }
    return counts


def source_counts(filled: Arrays) -> dict[str, dict[str, int]]:
    """Steps by column. Only those between a sensor's first and last value count as missing."""
    counts = {}
    for column in (name for name in filled if not split_name(name)[1]):
        source, known = filled[f"{column}_source"], np.isfinite(filled[column])
        within = np.maximum.accumulate(known) & np.maximum.accumulate(known[::-1])[::-1]
        by_rule = is_among(source, BY_RULE)
        absent = ~known & ~by_rule
        counts[column] = {
            "observed": _count(is_among(source, MEASURED)),
            "corrected": _count(source == Source.CORRECTED),
            "filled": _count(known & ~by_rule & ~is_among(source, MEASURED)),
            "redistributed": _count(source == Source.REDISTRIBUTED),  # among the filled
            "by_rule": _count(by_rule),
            "missing": _count(absent & within),
            "outside_record": _count(absent & ~within),
            **{name: _count(source == flag) for name, flag in _LACKS.items()},
        }
    return counts


def counts_of(station: xr.Dataset) -> pd.DataFrame:
    """Both kinds of count, by column, from one station's reconstruction."""
    arrays = {str(name): array.values[..., 0, :] for name, array in station.data_vars.items()}
    return pd.DataFrame(verdict_counts(arrays)).T.join(pd.DataFrame(source_counts(arrays)).T)


def summary_table(checked: Receipts, filled: Receipts) -> pd.DataFrame:
    """One row for each variable, and for each minimum and maximum that a station has measured.

    `silent` are the steps outside a sensor's record at which its station had one.
    """
    verdicts = {one: r.notes.get("verdicts", checked[one].notes) for one, r in filled.items()}
    rows = [
        {"station": station, "variable": column} | verdicts[station][column] | counts
        for station, receipt in filled.items()
        for column, counts in receipt.notes["counts"].items()
    ]
    table = pd.DataFrame(rows)
    table["silent"] = table.outside_record - table.groupby("station").outside_record.transform(
        "min"
    )
    extreme = table.variable.str.endswith(("_min", "_max"))
    order = dict.fromkeys(["station", "variable", *_SHOWN, *table.columns])
    return table.loc[(table.observed + table.rejected > 0) | ~extreme, list(order)]


def terminal_table(summary: pd.DataFrame) -> Table:
    totals = summary.groupby("station")[list(_SHOWN)].sum()
    remarks = [
        f"{count:,} values stay missing for lack of a {name.removeprefix('no_')}."
        for name in _LACKS
        if (count := summary[name].sum())
    ]
    silent = summary[summary.silent > _SLIGHT * summary.observed].sort_values(
        "silent", ascending=False, kind="stable"
    )
    silent = silent[~silent.variable.str.endswith(("_min", "_max"))]
    for row in silent.head(_SILENT_NAMED).itertuples():
        extent = f"starts late or ends early, by {row.silent:,} steps"
        extent = extent if row.observed else "has no good value at all"
        remarks.append(printable(f"{row.station}: {row.variable} {extent}."))
    if len(silent) > _SILENT_NAMED:
        remarks.append(f"summary.csv has {len(silent) - _SILENT_NAMED} more silent sensors.")
    if len(totals) > _LONGEST:
        remarks.append(f"summary.csv has all {len(totals)} stations.")
    table = Table(
        box=box.SIMPLE,
        show_footer=len(totals) > 1,
        caption=Text("\n".join(remarks)) or None,
        caption_justify="left",
    )
    table.add_column("Station", "All")
    for name in _SHOWN:
        table.add_column(name.capitalize(), f"{totals[name].sum():,}", justify="right")
    for station, counts in totals.head(_LONGEST).iterrows():
        table.add_row(Text(printable(str(station))), *(f"{count:,}" for count in counts))
    return table


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))
