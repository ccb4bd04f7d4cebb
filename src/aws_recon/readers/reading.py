"""What one file held: its samples by station, and a report of what was read and skipped."""

import json
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

Stamp = Literal["start", "end", "date"]


@dataclass(frozen=True, eq=False)
class Piece:
    """One station's rows of one table, in order of time, with the values as written."""

    station: str
    times: np.ndarray  # seconds since 1970 in UTC; for dates, their midnights
    values: dict[str, np.ndarray]  # float64 by column
    units: dict[str, str]
    stamp: Stamp = "end"
    interval: int = 0  # seconds that a row covers; 0 if the spacing must tell
    counters: list[str] = field(default_factory=list)  # columns that hold a running total


@dataclass(frozen=True, eq=False)
class Reading:
    file: str  # as reports name it
    rank: int  # the place of its entry in `observations`
    pieces: list[Piece]
    report: dict[str, Any]

    @property
    def stations(self) -> list[str]:
        return sorted({piece.station for piece in self.pieces})

    def of(self, station: str) -> "Reading":
        return replace(self, pieces=[piece for piece in self.pieces if piece.station == station])

    def to_bytes(self) -> bytes:
        """An Arrow stream of one column, with a batch for each array. Times are exact in it."""
        pieces = [vars(one) | {"times": None, "values": list(one.values)} for one in self.pieces]
        about = json.dumps(vars(self) | {"pieces": pieces})
        schema = pa.schema([("value", pa.float64())], {"reading": about})
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(
            sink, schema, options=pa.ipc.IpcWriteOptions(compression="zstd")
        ) as out:
            for piece in self.pieces:
                for array in (piece.times.astype(float), *piece.values.values()):
                    out.write_batch(pa.record_batch([array], schema))
        return sink.getvalue().to_pybytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Reading":
        stream = pa.ipc.open_stream(data)
        about = json.loads(stream.schema.metadata[b"reading"])
        arrays = (batch[0].to_numpy() for batch in stream)
        for piece in about["pieces"]:
            piece["times"] = next(arrays).astype(np.int64)
            piece["values"] = {column: next(arrays) for column in piece["values"]}
        return cls(**about | {"pieces": [Piece(**piece) for piece in about["pieces"]]})
