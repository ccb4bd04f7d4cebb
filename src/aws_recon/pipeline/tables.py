"""Tables that are written a station at a time, as CSV, and joined without being parsed."""

from collections.abc import Iterable

from aws_recon.pipeline.parts import Part

TABLE = "table.csv"  # its name within a part


def joined(parts: Iterable[Part]) -> bytes:
    pieces = [part.file(TABLE).partition(b"\n") for part in parts]
    return b"".join([*pieces[0][:2], *(rows for _, _, rows in pieces)])
