"""From rows as they were written to samples: each with its end, its interval and our units."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aws_recon.catalog.model import Catalog
from aws_recon.core.variables import COLUMNS
from aws_recon.cube.intervals import DAY, HOUR, intervals_of, snapped
from aws_recon.cube.samples import CALENDAR, Ledger, Samples
from aws_recon.errors import InputError
from aws_recon.readers.reading import Piece
from aws_recon.readers.units import likelier_unit, unit_of

_FEW = 24  # rows; a shorter piece takes its intervals from all the files of its entry


def settled(
    pieces: Sequence[tuple[int, int, Piece]], catalog: Catalog, ledger: Ledger
) -> list[Samples]:
    """From (rank of the entry, number of the file, piece), in the same order."""
    alike: dict[tuple[int, str], list[np.ndarray]] = defaultdict(list)
    for rank, _, piece in pieces:
        alike[rank, piece.stamp].append(piece.times)
    together: dict[tuple[int, str], tuple[np.ndarray, np.ndarray]] = {}
    found = []
    for rank, origin, piece in pieces:
        if piece.stamp == "date" or piece.interval:
            intervals = np.full(len(piece.times), DAY if piece.stamp == "date" else piece.interval)
        elif len(piece.times) >= _FEW and piece.times[0] < piece.times[-1]:
            intervals = _intervals(piece.times, piece.stamp)
        else:
            if (key := (rank, piece.stamp)) not in together:
                times = np.unique(np.concatenate(alike[key]))
                together[key] = times, _intervals(times, piece.stamp)
            times, shared = together[key]
            intervals = shared[np.searchsorted(times, piece.times)]
            intervals[intervals == 0] = DAY if catalog.day else HOUR
        found.append(_samples(piece, intervals, origin, catalog, ledger))
    return found


def _intervals(times: np.ndarray, stamp: str) -> np.ndarray:
    return intervals_of(-times[::-1])[::-1] if stamp == "start" else intervals_of(times)


def _samples(
    piece: Piece, intervals: np.ndarray, origin: int, catalog: Catalog, ledger: Ledger
) -> Samples:
    ends = piece.times + intervals if piece.stamp == "start" else piece.times
    if piece.stamp == "date" and catalog.day:
        real = (ends > CALENDAR[0]) & (ends < CALENDAR[1])
        ends = ends.copy()
        ends[real] = catalog.day.ends_of(ends[real].astype("M8[s]")).astype(np.int64)
    else:
        ends = snapped(ends, intervals)
    values = {}
    for column, written in piece.values.items():
        unit = unit_of(piece.units[column], column)
        values[column] = unit.convert(written, intervals)
        if likely := likelier_unit(written, intervals, unit, column):
            typical = np.nanmedian(written[written != 0])
            hint = " (a fraction of 1)" if likely == "fraction" else ""
            raise InputError(
                f"{ledger.files[origin]}: {COLUMNS[column].long_name} near {typical:.4g} cannot be "
                f"in {piece.units[column]}. The likely unit is {likely}{hint}: set `units` of "
                f"{column}. If the values mark missing data, add them to `missing`."
            )
    samples = Samples(ends, intervals, np.full(len(ends), origin), values)
    return samples[samples.filled()]
