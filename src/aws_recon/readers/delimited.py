"""Tables from delimited text, by Arrow's parser, where they come out as `rows.py` would give them.

That is many times faster. It takes a header that returns unchanged, and a few cut lines.
"""

import re
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv

from aws_recon.catalog.observations import Header
from aws_recon.readers.headers import headers_in
from aws_recon.readers.numbers import BLANKS, marks_in
from aws_recon.readers.rows import misfits, scattered
from aws_recon.readers.table import Layout, Table
from aws_recon.readers.text import Rows, line_cut_within_a_number, split

_BLOCK_BYTES = 1 << 23  # a year of 10-minute rows comes in one piece, which saves a copy
# The type to read numbers as, and whether with threads, which cannot say which lines are ragged.
_ATTEMPTS = [(pa.float64(), True), (pa.float64(), False), (pa.string(), False)]
_NULLS = [*BLANKS, *(blank.upper() for blank in BLANKS)]


def tables_in_lines(
    data: bytes, head: list[bytes], first_rows: Rows, separator: str, table: Table, layout: Layout
) -> list[Table]:
    """Copies of `table` with cells, or none. `head` holds the lines above `first_rows`."""
    offset = sum(map(len, head))
    if not first_rows or len(first_rows[0]) != len(table.names):
        return []
    layout = replace(layout, decimal=layout.decimal or _decimal_mark(first_rows, table, layout))
    if whole := _filled(table, data, offset, separator, layout):
        return [whole]
    # The names alone may return only where the lines around them say nothing of the columns.
    headers = [head, head[-1:]] if layout.header == Header() else [head]
    for header in map(b"".join, headers):
        sections = data[offset:].split(header)
        if len(sections) > 1 and _names_a_table(split(header, separator), layout):
            tables = [_filled(table, one, 0, separator, layout) for one in sections if one.strip()]
            if all(tables):
                return list(filter(None, tables))
    return []


def _decimal_mark(rows: Rows, table: Table, layout: Layout) -> str:
    numbers = layout.wanted(table)[1]
    seen = {row[index] for row in rows for index in numbers if index < len(row)}
    return "," if "," in "".join(seen) and marks_in([pa.array(seen, pa.string())]) == {","} else "."


def _filled(table: Table, data: bytes, offset: int, separator: str, layout: Layout) -> Table | None:
    if _has_comments(data, offset):
        return None
    cut = line_cut_within_a_number(data, separator) or _cut_last_line(data, separator, table)
    body = pa.py_buffer(data)[offset : max(offset, len(data) - len(cut))]
    for kind, threads in _ATTEMPTS if len(body) > _BLOCK_BYTES else _ATTEMPTS[1:]:
        try:
            cells, ragged = _parsed(body, kind, threads, separator, table, layout)
        except pa.ArrowInvalid:
            if _header_returns(table, data[offset:], layout):
                return None
            continue
        stamps = cells[table.time[0]]
        letters = bytes(stamps.buffers()[2] or b"")
        if b"\n" in letters or b"\r" in letters:  # a cut line left a quote open
            return None
        if ragged and not _all_damaged(ragged, len(stamps), separator, table, layout):
            return None
        return replace(table, cells=cells, broken=bool(cut) + len(ragged))
    return None


def _has_comments(data: bytes, offset: int) -> bool:
    first = data.find(b"#", offset)  # one byte is found much faster than two
    return first == offset or (first > 0 and re.search(rb"[\r\n]#", data[first - 1 :]) is not None)


def _cut_last_line(data: bytes, separator: str, table: Table) -> bytes:
    last = data[data.rfind(b"\n") + 1 :].rpartition(b"\r")[2]
    cut = last.count(separator.encode()) < len(table.names) - 1 or last.count(b'"') % 2
    return last if cut else b""


def _parsed(
    body: pa.Buffer, kind: pa.DataType, threads: bool, separator: str, table: Table, layout: Layout
) -> tuple[dict[int, pa.Array], dict[int, str]]:
    """The wanted columns, and by number the lines left out for having another count of cells."""
    labels, numbers = layout.wanted(table)
    types = {str(one): pa.string() for one in labels} | {str(one): kind for one in numbers}
    names, ragged = [str(index) for index in range(len(table.names))], {}

    def leave_out(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip" if len(ragged) < 10 + row.number // 10 else "error"

    parsed = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=threads),
        pyarrow.csv.ParseOptions(
            delimiter=separator, invalid_row_handler=None if threads else leave_out
        ),
        pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[*layout.missing, *_NULLS],
            decimal_point=layout.decimal,
            check_utf8=False,
        ),
    )
    return {int(name): _in_one_piece(parsed[name]) for name in types}, ragged


def _in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _header_returns(table: Table, body: bytes, layout: Layout) -> bool:
    """Whether it may. Of a name that begins in the rows above, only the last word need return."""
    names = (table.names[index].encode().lower().split() for index in table.time)
    body, first = body.lower(), -1 if layout.header.above else 0
    return any(all(word in body for word in words[first:]) for words in names)


def _all_damaged(
    ragged: dict[int, str], count: int, separator: str, table: Table, layout: Layout
) -> bool:
    rows = split("\n".join(ragged.values()).encode(), separator)
    return (
        scattered(list(ragged), count)
        and len(rows) == len(ragged) == sum(map(len, misfits(list(filter(any, rows)), table)))
        and not _names_a_table(rows, layout)
    )


def _names_a_table(rows: Rows, layout: Layout) -> bool:
    return any(headers_in(rows, "", layout))
