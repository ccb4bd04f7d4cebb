"""The tables in a text file or a workbook."""

from aws_recon.errors import InputError
from aws_recon.readers import text as texts
from aws_recon.readers.delimited import tables_in_lines
from aws_recon.readers.headers import head_of, headers_in, no_header
from aws_recon.readers.rows import tables_in_rows
from aws_recon.readers.table import Layout, Table
from aws_recon.readers.text import positions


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
        if header := next(headers_in(rows, url, layout), None):
            break
    else:
        raise no_header(url, layout, head.decode("utf-8", "replace").splitlines())
    _, start, table = header
    if head_only:
        return [table]
    if separator != " ":
        above, first_rows = head.splitlines(keepends=True)[:start], rows[start : start + 20]
        if tables := tables_in_lines(data, above, first_rows, separator, table, layout):
            return tables
    cut = texts.line_cut_within_a_number(data, separator)
    tables = tables_in_rows(texts.split(data.removesuffix(cut), separator), url, layout)
    tables[-1].broken += bool(cut)
    return tables


def _in_workbook(data: bytes, url: str, layout: Layout) -> list[Table]:
    patterns = [layout.sheet, "Metadata"] if layout.sheet else []
    sheets = texts.sheets_of(data, url, *patterns)
    tables = [
        table
        for name, rows in sheets.items()
        for table in tables_in_rows(rows, f"{url}, sheet {name!r}", layout)
    ]
    if not tables:
        if layout.sheet and not positions(layout.sheet, list(sheets)):
            names = ", ".join(texts.sheets_of(data, url))
            raise InputError(
                f"{url} has no sheet {layout.sheet!r}. Set `sheet` to one of: {names}."
            )
        raise no_header(url, layout, [", ".join(row) for rows in sheets.values() for row in rows])
    for table in tables:
        table.preamble += sheets.get("Metadata", [])
    return tables
