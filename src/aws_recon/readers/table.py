"""Finding the tables in a text file or a workbook, by the names of their time columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import pyarrow as pa
import pyarrow.csv

from aws_recon.catalog.observations import Header
from aws_recon.errors import InputError, suggest
from aws_recon.readers import text as texts
from aws_recon.readers.numbers import BLANKS, marks_in
from aws_recon.readers.text import Rows, plain, positions

HEAD_BYTES = 1 << 17
_HEAD_ROWS = 200
_BLOCK_BYTES = 1 << 23  # a year of 10-minute rows comes in one piece, which saves a copy


@dataclass(frozen=True)
class Layout:
    """What is known of a file before it is opened. Names may hold * for any text."""

    time: list[list[str]]  # alternatives; each lists the columns that make up a stamp
    numbers: list[str] = field(default_factory=list)  # columns to read, as numbers if they are
    labels: list[str] = field(default_factory=lambda: ["*"])  # columns to read as text
    header: Header = field(default_factory=Header)
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    missing: list[str] = field(default_factory=list)


@dataclass
class Table:
    where: str
    names: list[str]
    units: list[str]
    time: list[int]  # the columns that make up a stamp
    preamble: Rows = field(default_factory=list)
    cells: dict[int, pa.Array] = field(default_factory=dict)  # text without nulls, or float64
    broken: int = 0  # rows left out for having too few or too many cells

    def find(self, *patterns: str) -> list[int]:
        """The columns that fit the first pattern that any fits."""
        return next((found for one in patterns if (found := positions(one, self.names))), [])

    def lacks(self, name: str) -> InputError:
        names = [one for one in self.names if one][:60]
        return InputError(f"{self.where} has no column {name!r}. {suggest(name, names)}")


def tables_in(data: bytes, url: str, layout: Layout, head_only: bool = False) -> list[Table]:
    """One for each sheet and each repeated header. With `head_only`, they may have no cells."""
    if texts.is_workbook(data):
        return _in_workbook(data, url, layout)
    data = texts.utf8(data, layout.encoding)
    if not data or data.isspace():
        return []
    head = head_of(data)
    for separator in layout.separator or texts.SEPARATORS:
        rows = texts.split(head, separator) if separator.encode() in head else []
        if header := next(_headers(rows, url, layout), None):
            break
    else:
        raise _no_header(url, layout, head.decode("utf-8", "replace").splitlines())
    _, start, table = header
    if head_only:
        return [table]
    offset = sum(map(len, head.splitlines(keepends=True)[:start]))
    cut = texts.line_cut_within_a_number(data, separator)
    data = data.removesuffix(cut)
    quick = separator != " " and _read_quickly(
        table, data, offset, separator, rows[start : start + 20], layout
    )
    tables = [table] if quick else _in_rows(texts.split(data, separator), url, layout)
    tables[-1].broken += bool(cut)
    return tables


def head_of(text: bytes) -> bytes:
    """The lines among which a header is looked for."""
    return b"".join(text[:HEAD_BYTES].splitlines(keepends=True)[:_HEAD_ROWS])


def fact(table: Table, labels: list[str]) -> str | None:
    """The cell that follows a label outside the table, such as `LATITUDE:`."""
    wanted = {plain(label) for label in labels}
    for row in table.preamble:
        for label, value in pairwise(row):
            if plain(label).strip(" :") in wanted and value.strip():
                return value.strip()
    return None


def _in_workbook(data: bytes, url: str, layout: Layout) -> list[Table]:
    patterns = [layout.sheet, "Metadata"] if layout.sheet else []
    sheets = texts.sheets_of(data, url, *patterns)
    tables = [
        table
        for name, rows in sheets.items()
        for table in _in_rows(rows, f"{url}, sheet {name!r}", layout)
    ]
    if not tables:
        if layout.sheet and not positions(layout.sheet, list(sheets)):
            names = ", ".join(texts.sheets_of(data, url))
            raise InputError(
                f"{url} has no sheet {layout.sheet!r}. Set `sheet` to one of: {names}."
            )
        raise _no_header(url, layout, [", ".join(row) for rows in sheets.values() for row in rows])
    for table in tables:
        table.preamble += sheets.get("Metadata", [])
    return tables


def _no_header(url: str, layout: Layout, lines: list[str]) -> InputError:
    wanted = " or ".join(str(names) for names in layout.time)
    widest = max(lines[:20], key=lambda line: sum(map(str.isalpha, line)), default="")
    return InputError(
        f"{url}: no row names the time columns {wanted}. Correct `format` or `time: columns`, "
        f"or narrow `files`. The likeliest header is {widest[:300]!r}."
    )


def _headers(rows: Rows, where: str, layout: Layout) -> Iterator[tuple[int, int, Table]]:
    """Each header: its first row, the first row after it, and its table, as yet without cells."""
    header, candidates, last = layout.header, layout.time, 0
    for number, row in enumerate(rows):
        if row and row[0].lstrip('" ')[:1].isdigit() and (last or number > _HEAD_ROWS):
            continue
        if row and row[0].startswith("#") and len(row[0]) > 1:
            row = [row[0][1:], *row[1:]]
        for names in candidates:
            time = [found[0] for name in names if (found := positions(name, row))]
            if len(set(time)) == len(names) and sum(map(bool, row)) > len(names):
                break
        else:
            continue
        above = (
            [one for one in rows[last:number] if any(one)][-header.above :] if header.above else []
        )
        start, last = last, _next_filled(rows, number)
        below = rows[last] if last < len(rows) else []
        names = [
            " ".join(" ".join(one[index] for one in [*above, row] if index < len(one)).split())
            for index in range(len(row))
        ]
        for pattern, parts in header.spread.items():
            names = _spread(names, pattern, parts, below, where)
        units = [""] * len(names)
        if header.units_below and not _holds_data(below, time):
            units[: len(below)] = below[: len(names)]
        while last < min(len(rows), number + 8) and not _holds_data(rows[last], time):
            last += 1
        first = number - len(above) - header.units_below
        yield max(first, start), last, Table(where, names, units, time, rows[start:number][-60:])
        candidates = [[row[index] for index in time], *layout.time]


def _spread(
    names: list[str], pattern: str, parts: list[str], below: list[str], where: str
) -> list[str]:
    """A merged cell's name for each of the columns under it, whether or not it left blanks."""
    under, wanted = [plain(cell) for cell in below if cell.strip()], list(map(plain, parts))
    if not set(wanted) <= set(under) or not (found := positions(pattern, names)):
        return names
    if under[: len(parts)] != wanted:
        raise InputError(
            f"{where}: {' and '.join(parts)} have been moved. Give each column a name."
        )
    rest = names[found[0] + 1 :]
    rest = rest if any(rest[: len(parts) - 1]) else rest[len(parts) - 1 :]
    return [*names[: found[0]], *(f"{names[found[0]]} {part}" for part in parts), *rest]


def _next_filled(rows: Rows, number: int) -> int:
    return next((one for one in range(number + 1, len(rows)) if any(rows[one])), len(rows))


def _holds_data(row: list[str], time: list[int]) -> bool:
    return len(row) > max(time) and any(re.search(r"\d", row[index]) for index in time)


def _wanted(table: Table, layout: Layout) -> tuple[list[int], list[int]]:
    """The columns to read as text, and as numbers."""
    labels = {*table.time, *(index for name in layout.labels for index in table.find(name))}
    numbers = {index for name in layout.numbers for index in table.find(name)}
    return sorted(labels), sorted(numbers - labels)


def _read_quickly(
    table: Table, data: bytes, offset: int, separator: str, first_rows: Rows, layout: Layout
) -> bool:
    """With Arrow's parser, which takes a file whose rows are all alike, but for a cut last one."""
    if not first_rows or len(first_rows[0]) != len(table.names):
        return False
    labels, numbers = _wanted(table, layout)
    last_line = max(data.rfind(b"\n", offset), data.rfind(b"\r", len(data) - 9999)) + 1
    cut = offset < last_line < len(data) and (
        data.count(separator.encode(), last_line) < len(table.names) - 1
        or data.count(b'"', last_line) % 2 == 1
    )
    body = pa.py_buffer(data)[offset : last_line if cut else len(data)]
    seen = {row[index] for row in first_rows for index in numbers if index < len(row)}
    marks = layout.decimal or "".join(marks_in([pa.array(seen, pa.string())]))
    names = [str(index) for index in range(len(table.names))]
    for kind in (pa.float64(), pa.string()):
        types = {str(index): pa.string() for index in labels} | {str(one): kind for one in numbers}
        try:
            parsed = pyarrow.csv.read_csv(
                pa.BufferReader(body),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types,
                    include_columns=list(types),
                    null_values=[*layout.missing, *BLANKS, *(blank.upper() for blank in BLANKS)],
                    decimal_point="," if marks == "," else ".",
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            continue
        cells = {int(name): _in_one_piece(parsed[name]) for name in types}
        if kind == pa.string() and _header_returns(table, data, offset):
            return False
        letters = cells[table.time[0]].buffers()[2]
        if letters and b"\n" in letters.to_pybytes():  # a cut line left a quote open
            return False
        table.cells, table.broken = cells, int(cut)
        return True
    return False


def _in_one_piece(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _header_returns(table: Table, data: bytes, offset: int) -> bool:
    return any(
        data.find(table.names[index].split()[-1].encode(), offset) > 0 for index in table.time
    )


def _in_rows(rows: Rows, where: str, layout: Layout) -> list[Table]:
    headers = list(_headers(rows, where, layout))
    stops = [first for first, _, _ in headers[1:]] + [len(rows)]
    for (_, start, table), stop in zip(headers, stops, strict=False):
        # A header's first rows are cut off only if they are there: some files repeat just names.
        while (
            stop < len(rows) and _holds_data(rows[stop], table.time) and rows[stop][0][:1].isdigit()
        ):
            stop += 1
        body = _whole_rows(table, rows[start:stop], start)
        labels, numbers = _wanted(table, layout)
        table.cells = {
            index: pa.array([row[index] for row in body], pa.string()) for index in labels + numbers
        }
    return [table for _, _, table in headers]


def _whole_rows(table: Table, rows: Rows, start: int) -> Rows:
    """The rows that have a cell for each name, counting the others in `table.broken`."""
    width = max(index + 1 for index, name in enumerate(table.names) if name)
    filled = [row for row in rows if any(row) and not row[0].startswith("#")]
    long = [row for row in filled if len(row) > width and any(map(str.strip, row[width:]))]
    short = sum(len(row) < width for row in filled)
    if len(table.names) > width:  # columns without names
        long = [row for row in long if any(map(str.strip, row[len(table.names) :]))]
    # Some programs leave out the empty cells at a row's end. Otherwise a short row was cut.
    trimmed = short > min(2, len(filled) - 1) and all(row[-1] for row in filled)
    odd = long + ([] if trimmed else [row for row in filled if len(row) < width])
    dated = [row for row in odd if _holds_data(row, table.time[:1])]
    if len(dated) > min(max(2, len(filled) // 20), len(filled) - 1) and filled:
        raise InputError(
            f"{table.where}, row {start + rows.index(dated[0]) + 1}: {len(dated[0])} cells stand "
            f"under {width} names, and {len(dated)} rows are like it. Give each column a name, and "
            "see that no number or text holds the separator."
        )
    table.broken, left_out = len(odd), set(map(id, odd))
    full = len(table.names)
    return [
        row if len(row) >= full else row + [""] * (full - len(row))
        for row in filled
        if id(row) not in left_out
    ]
