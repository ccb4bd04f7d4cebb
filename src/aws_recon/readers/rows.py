"""Tables from rows of any length, with headers anywhere among them."""

from collections.abc import Sequence
from itertools import pairwise

import pyarrow as pa

from aws_recon.errors import InputError
from aws_recon.readers.headers import headers_in, holds_data
from aws_recon.readers.numbers import BLANKS
from aws_recon.readers.table import Layout, Table
from aws_recon.readers.text import Rows


def tables_in_rows(rows: Rows, where: str, layout: Layout) -> list[Table]:
    headers = list(headers_in(rows, where, layout))
    stops = [first for first, _, _ in headers[1:]] + [len(rows)]
    for (_, start, table), stop in zip(headers, stops, strict=False):
        # A header's first rows are cut off only if they are there: some files repeat just names.
        while (
            stop < len(rows) and holds_data(rows[stop], table.time) and rows[stop][0][:1].isdigit()
        ):
            stop += 1
        labels, numbers = layout.wanted(table)
        body = _whole_rows(table, rows[start:stop], start, 0 in labels and 0 not in table.time)
        table.cells = {
            index: pa.array([row[index] for row in body], pa.string()) for index in labels + numbers
        }
    return [table for _, _, table in headers]


def misfits(rows: Rows, table: Table) -> tuple[Rows, Rows]:
    """The rows with too few cells, and those with too many."""
    width, full = table.width, len(table.names)
    return (
        [row for row in rows if len(row) < width],
        [row for row in rows if len(row) > full and any(map(str.strip, row[full:]))],
    )


def scattered(numbers: Sequence[int], rows: int) -> bool:
    """Whether these rows are as few and as far apart as those that power cuts leave."""
    return len(numbers) <= rows // 100 and all(b - a > 1 for a, b in pairwise(numbers))


def _is_comment(row: list[str], table: Table, label_first: bool) -> bool:
    """A spreadsheet's #N/A begins with # too, and so may the id of a station."""
    if not row[0].startswith("#"):
        return False
    return not (holds_data(row, table.time) and (label_first or row[0].lower() in BLANKS))


def _whole_rows(table: Table, rows: Rows, start: int, label_first: bool) -> Rows:
    """The rows that have a cell for each name, counting the others in `table.broken`."""
    filled = [row for row in rows if any(row) and not _is_comment(row, table, label_first)]
    short, long = misfits(filled, table)
    odd = long if _trimmed(short, filled) else long + short
    dated = [row for row in odd if holds_data(row, table.time[:1])]
    if len(dated) > min(max(2, len(filled) // 20), len(filled) - 1) and filled:
        raise InputError(
            f"{table.where}, row {start + rows.index(dated[0]) + 1}: {len(dated[0])} cells stand "
            f"under {table.width} names, and {len(dated)} rows are like it. Give each column a "
            "name, and see that no number or text holds the separator."
        )
    table.broken, left_out = len(odd), set(map(id, odd))
    full = len(table.names)
    return [
        row if len(row) >= full else row + [""] * (full - len(row))
        for row in filled
        if id(row) not in left_out
    ]


def _trimmed(short: Rows, rows: Rows) -> bool:
    """Some programs leave out the empty cells at a row's end. Otherwise a short row was cut."""
    if len(short) <= min(2, len(rows) - 1) or not all(row[-1] for row in rows):
        return False
    ids = set(map(id, short))
    return not scattered([number for number, row in enumerate(rows) if id(row) in ids], len(rows))
