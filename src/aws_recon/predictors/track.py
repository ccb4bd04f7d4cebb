"""What every source hands over: one predictor at one place, on the source's own clock."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

Point = tuple[float, float]  # latitude, longitude
HALF_HOURLY, HOURLY, DAILY = 30, 60, 1440  # values of `Track.minutes`


@dataclass(frozen=True, eq=False)
class Track:
    """Values are in the product's units, and each covers the `minutes` before its end."""

    predictor: str
    ends: np.ndarray  # datetime64[ns], UTC
    values: np.ndarray
    provisional: np.ndarray
    minutes: int = HOURLY
    running: bool = False  # the layout usually holds totals since 00 UTC
    cell: Point | None = None
    home: Point | None = None  # the grid's nearest cell, be it sea; None if there is no grid
    break_at: str | None = None  # the first stamp made another way, where its file says so

    @property
    def step(self) -> np.timedelta64:
        return np.timedelta64(self.minutes, "m")

    @property
    def kind(self) -> tuple[str, int, bool, Point | None, Point | None, str | None]:
        return self.predictor, self.minutes, self.running, self.cell, self.home, self.break_at

    def at(self, steps: np.ndarray | slice) -> Self:
        return replace(
            self,
            ends=self.ends[steps],
            values=self.values[steps],
            provisional=self.provisional[steps],
        )


def spliced(tracks: Sequence[Track]) -> Track:
    """One sorted track without gaps' stamps. Final beats provisional, then the earlier track."""
    whole = replace(
        tracks[0],
        ends=np.concatenate([track.ends for track in tracks]),
        values=np.concatenate([track.values for track in tracks]),
        provisional=np.concatenate([track.provisional for track in tracks]),
    )
    whole = whole.at(np.isfinite(whole.values))
    if (whole.ends[1:] > whole.ends[:-1]).all():
        return whole
    order = np.lexsort((whole.provisional, whole.ends))
    return whole.at(order[np.unique(whole.ends[order], return_index=True)[1]])


def joined(tracks: Iterable[Track]) -> list[Track]:
    """One track of each kind."""
    kinds = defaultdict(list)
    for track in tracks:
        kinds[track.kind].append(track)
    return [spliced(alike) for alike in kinds.values()]


def to_bytes(tracks: Sequence[Track]) -> bytes:
    """An Arrow stream with one batch for each track."""
    schema = pa.schema(
        {"advance": pa.int64(), "value": pa.float64(), "provisional": pa.bool_()},
        {"kinds": json.dumps([track.kind for track in tracks])},
    )
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, schema, options=options) as stream:
        for track in tracks:
            advance = np.diff(track.ends.view(np.int64), prepend=0)  # regular, so it packs well
            stream.write_batch(pa.record_batch([advance, track.values, track.provisional], schema))
    return sink.getvalue().to_pybytes()


def from_bytes(data: bytes) -> list[Track]:
    stream = pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False))
    kinds = json.loads(stream.schema.metadata[b"kinds"])
    tracks = []
    for (predictor, minutes, running, cell, home, *stated), batch in zip(
        kinds, stream, strict=True
    ):
        advance, values, provisional = (column.to_numpy(False) for column in batch.columns)
        ends = np.cumsum(advance).view("datetime64[ns]")
        cell, home = cell and tuple(cell), home and tuple(home)
        tracks.append(
            Track(predictor, ends, values, provisional, minutes, running, cell, home, *stated)
        )
    return tracks
