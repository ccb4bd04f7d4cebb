"""A Zarr store along (station, time), with one chunk for each station's record of an array.

So a task reads and writes its own station's region without touching another's. A finished store
lists the checksum of each of its files, in the form that `sha256sum -c` reads.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import xarray as xr
import zarr
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from numcodecs import Blosc
from pydantic_core import to_jsonable_python
from zarr.core.sync import sync
from zarr.errors import ContainsArrayError
from zarr.storage import FsspecStore, LocalStore

from aws_recon.core.station import Arrays
from aws_recon.errors import InputError
from aws_recon.storage.folder import DiskFolder, Folder
from aws_recon.storage.keys import listed_checksums, parsed_checksums

FORMAT = 2  # format 1 had 32-bit QC flags, and no checksums
FORMAT_ATTRIBUTE = "aws_recon_format"
CHECKSUMS = "station/.sha256"  # at the top, Zarr would warn of a file that it does not know
# Measurements repeat whole values, which shuffling their bytes would hide from the compressor.
_CODEC = Blosc("zstd", 1, Blosc.NOSHUFFLE, blocksize=1 << 20)
_WRITE_ALL: Any = {"write_empty_chunks": True}  # so that each has a checksum
_TIME = {"units": "seconds since 1970-01-01", "calendar": "proleptic_gregorian", "dtype": "int64"}
_ZARR_FILE = re.compile(r"(^|/)(\.z\w+|[\d.]+)$")
_DIMENSIONS = ("realization", "station", "time")
_Shape = tuple[int, ...]  # of one station's record: (time,) or (realization, time)


class Chunk(NamedTuple):
    """One station's record of one array."""

    dtype: str
    shape: _Shape
    checksum: str


@dataclass(frozen=True)
class Store:
    folder: Folder
    name: str
    # Each process opens a store once. The one at this name may be another by the next run.
    _identity: str = field(default_factory=lambda: uuid4().hex)

    def open(self, **options: Any) -> xr.Dataset:
        """Lazily."""
        return xr.open_zarr(_zarr_store(self), zarr_format=2, consolidated=True, **options)

    def group(self) -> zarr.Group:
        return zarr.open_consolidated(_zarr_store(self), mode="r", zarr_format=2)

    def read(self, row: int, names: Iterable[str]) -> Arrays:
        """One station's region. Through zarr, as xarray takes several times as long for each."""
        arrays = _arrays(self)
        return _for_each(self, lambda name: arrays[name].getitem(np.s_[..., row, :]), names)

    def station(self, row: int) -> xr.Dataset:
        """All of one station, in memory, with a station dimension of length one."""
        one = _dataset(self).isel(station=slice(row, row + 1))
        arrays = self.read(row, map(str, one.data_vars))
        return one.copy(False, {name: array[..., None, :] for name, array in arrays.items()})

    def write(self, row: int, stations: int, arrays: Arrays) -> dict[str, Chunk]:
        """One station's region. An array is made by the first station that has it."""
        targets = {
            name: _required(self, name, array.dtype.str, array.shape, stations)
            for name, array in arrays.items()
        }
        _for_each(
            self, lambda name: targets[name].setitem(np.s_[..., row, :], arrays[name]), arrays
        )
        files = [chunk_file(name, array.shape, row) for name, array in arrays.items()]
        sums = self.folder.checksums(self.name, files)
        return {
            name: Chunk(array.dtype.str, array.shape, sums[file])
            for (name, array), file in zip(arrays.items(), files, strict=True)
        }

    def finish(
        self, frame: xr.Dataset, attributes: Mapping[str, Any], rows: list[dict[str, Chunk]]
    ) -> None:
        """Once the chunks of `rows` are in: add coordinates, attributes and checksums."""
        kinds = {(name, one.dtype, one.shape) for row in rows for name, one in row.items()}
        for name, dtype, shape in sorted(kinds):
            array = zarr.Array(_required(self, name, dtype, shape, len(rows)))
            described = attributes[name] | {"_ARRAY_DIMENSIONS": _DIMENSIONS[-array.ndim :]}
            array.update_attributes(to_jsonable_python(described, fallback=lambda a: a.tolist()))
            for index, row in enumerate(rows):
                if name not in row and array.fill_value is None:
                    array[..., index, :] = 0
        encoding: dict[Any, Any] = {
            name: {"chunks": frame[name].shape} | (_TIME if frame[name].dtype.kind == "M" else {})
            for name in frame.coords
        }
        frame.to_zarr(_zarr_store(self), mode="a", zarr_format=2, encoding=encoding)
        sums = chunk_checksums(rows)
        others = set(self.folder.files(self.name)) - sums.keys()
        for file in [file for file in others if file.endswith(".partial")]:  # of a lost worker
            self.folder.remove(f"{self.name}/{file}")
            others.remove(file)
        self._list(sums | self.folder.checksums(self.name, others))

    def copied(self, name: str, attributes: Mapping[str, str]) -> "Store":
        """A new store with the same arrays, and these global attributes added."""
        files = [file for file in self.folder.files(self.name) if _ZARR_FILE.search(file)]
        self.folder.copy_all({f"{name}/{file}": f"{self.name}/{file}" for file in files})
        copy = Store(self.folder, name)
        group = zarr.open_group(_zarr_store(copy), mode="r+", zarr_format=2, use_consolidated=False)
        group.attrs.update(attributes)
        zarr.consolidate_metadata(_zarr_store(copy), zarr_format=2)
        copy._list(self.folder.checksums(name))
        return copy

    def _list(self, sums: Mapping[str, str]) -> None:
        self.folder.write(f"{self.name}/{CHECKSUMS}", listed_checksums(sums))

    def listed(self) -> dict[str, str]:
        """Its files as they were written, with their checksums."""
        return parsed_checksums(self.folder.read(f"{self.name}/{CHECKSUMS}"))

    def damage(self, found: Mapping[str, str]) -> list[str]:
        """The files that are not as they were written, given the checksums `found` now."""
        listed = self.listed()
        ours = {file for file in found if _ZARR_FILE.search(file)}
        files = sorted(listed.keys() | ours | {".zmetadata"})
        return [file for file in files if found.get(file, "") != listed.get(file)]

    def format(self) -> int | None:
        """0 if aws-recon did not write it, None if that cannot be read. Raises if it is newer."""
        try:
            written = json.loads(self.folder.read(f"{self.name}/.zattrs")).get(FORMAT_ATTRIBUTE, 0)
            newer = written > FORMAT
        except (ValueError, TypeError, AttributeError):
            return None
        if newer:
            raise InputError(
                f"{self.folder}/{self.name} has format {written}, and this aws-recon knows format "
                f"{FORMAT}. Upgrade aws-recon, or choose another folder."
            )
        return written or (None if self.listed() else 0)


def chunk_file(name: str, shape: _Shape, row: int) -> str:
    return f"{name}/{'0.' * (len(shape) - 1)}{row}.0"


def chunk_checksums(rows: Iterable[Mapping[str, Chunk]]) -> dict[str, str]:
    """By file of the store that has these rows."""
    return {
        chunk_file(name, chunk.shape, index): chunk.checksum
        for index, row in enumerate(rows)
        for name, chunk in row.items()
    }


def _zarr_store(store: Store, *array: str) -> Any:
    folder, path = store.folder, store.folder.path("/".join([store.name, *array]))
    if isinstance(folder, DiskFolder):
        return LocalStore(path)
    # Given a URL, Zarr would open a connection of its own, which nothing ever closes.
    return FsspecStore(AsyncFileSystemWrapper(folder.fs, asynchronous=True), path=path)


@lru_cache(maxsize=2)
def _dataset(store: Store) -> xr.Dataset:
    cube = store.open(chunks=None)
    return cube.assign_coords(cube.coords.to_dataset().load().coords)


@lru_cache(maxsize=8)
def _arrays(store: Store) -> dict[str, Any]:
    return {name: array.async_array for name, array in store.group().arrays()}


@lru_cache(maxsize=1000)
def _required(store: Store, name: str, dtype: str, shape: _Shape, stations: int) -> Any:
    *draws, steps = shape
    place = _zarr_store(store, name)
    with suppress(ContainsArrayError):
        return zarr.create_array(
            place,
            shape=(*draws, stations, steps),
            chunks=(*draws, 1, steps),
            dtype=dtype,
            # xarray would read flags as floats if they had a fill value.
            fill_value=np.nan if np.dtype(dtype).kind == "f" else None,
            compressors=_CODEC,
            zarr_format=2,
            config=_WRITE_ALL,
        ).async_array
    array = zarr.open_array(place, mode="r+", zarr_format=2)
    if array.dtype != dtype:
        raise TypeError(f"{name} is {array.dtype} at one station and {np.dtype(dtype)} at another.")
    return array.async_array.with_config(_WRITE_ALL)


def _for_each(
    store: Store, request: Callable[[str], Awaitable[Any]], names: Iterable[str]
) -> Arrays:
    """In turn on a disk, which takes half the CPU time. Together where each is mostly waiting."""
    names = list(names)

    async def answers() -> list[Any]:
        if isinstance(store.folder, DiskFolder):
            return [await request(name) for name in names]
        return await asyncio.gather(*map(request, names))

    return dict(zip(names, sync(answers()), strict=True))
