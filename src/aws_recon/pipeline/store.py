"""The one module that writes Zarr: format 2, consolidated, one chunk for each station's record."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numcodecs import Blosc
from pydantic_core import to_jsonable_python
from zarr.storage import MemoryStore

from aws_recon.core.metadata import split_name
from aws_recon.core.station import Arrays
from aws_recon.errors import InputError
from aws_recon.pipeline.folder import Folder

FORMAT = 1
FORMAT_ATTRIBUTE = "aws_recon_format"
# Measurements repeat whole values, which shuffling their bytes would hide from the compressor.
_CODEC = Blosc("zstd", 1, Blosc.NOSHUFFLE, blocksize=1 << 20)
_ENTRANCE = (".zmetadata", ".zgroup")  # without these a store does not open
_TIME_ENCODING = {
    "units": "seconds since 1970-01-01",
    "calendar": "proleptic_gregorian",
    "dtype": "int64",
}


def encode_chunk(array: np.ndarray) -> bytes:
    return _CODEC.encode(np.ascontiguousarray(array))


def decode_chunk(data: bytes, dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(_CODEC.decode(data), dtype)


@dataclass(frozen=True, eq=False)
class Schema:
    """All of a store but its chunks."""

    frame: xr.Dataset  # the coordinates and the attributes
    types: Mapping[str, Any]  # of the arrays along station and time
    attributes: Mapping[str, Mapping[str, Any]]  # likewise
    realizations: int = 0

    def chunk_name(self, array: str, row: int) -> str:
        return f"{array}/{'0.' if _drawn(array) else ''}{row}.0"

    def one_station(self, row: int, arrays: Arrays) -> xr.Dataset:
        """As the store would give it."""
        variables = {
            name: (
                _dimensions(name),
                arrays[name].reshape(self._chunk(name)),
                self.attributes[name],
            )
            for name in self.types
        }
        return self.frame.isel(station=[row]).assign(variables)

    @cached_property
    def metadata(self) -> dict[str, bytes]:
        """By file name, the coordinates' chunks included."""
        buffers: dict[str, Any] = {}
        encoding: dict[Any, Any] = {
            name: {"chunks": self.frame[name].shape} for name in self.frame.coords
        }
        for name in ("time", "time_bnds"):
            encoding[name] |= _TIME_ENCODING
        self.frame.to_zarr(
            MemoryStore(buffers), zarr_format=2, consolidated=False, encoding=encoding
        )
        files = {name: buffer.to_bytes() for name, buffer in buffers.items()}
        documents = {
            name: json.loads(data)
            for name, data in files.items()
            if name.rpartition("/")[2].startswith(".z")
        }
        for name in self.types:
            documents[f"{name}/.zarray"] = self._array_document(name)
            documents[f"{name}/.zattrs"] = {
                **self.attributes[name],
                "_ARRAY_DIMENSIONS": _dimensions(name),
            }
        documents[".zmetadata"] = {"metadata": dict(documents), "zarr_consolidated_format": 1}
        plain = to_jsonable_python(documents, fallback=lambda array: array.tolist())
        return files | {
            name: json.dumps(document, sort_keys=True).encode() for name, document in plain.items()
        }

    def _chunk(self, name: str) -> tuple[int, ...]:
        row = (1, self.frame.sizes["time"])
        return (self.realizations, *row) if _drawn(name) else row

    def _array_document(self, name: str) -> dict[str, Any]:
        dtype, chunk = np.dtype(self.types[name]), self._chunk(name)
        return {
            "zarr_format": 2,
            "shape": (*chunk[:-2], self.frame.sizes["station"], chunk[-1]),
            "chunks": chunk,
            "dtype": dtype.str,
            "fill_value": "NaN" if dtype.kind == "f" else None,  # or flags would be read as floats
            "compressor": _CODEC.get_config(),
            "filters": None,
            "order": "C",
        }


def write_store(
    folder: Folder, name: str, chunks: Mapping[str, str], metadata: Mapping[str, bytes]
) -> None:
    """`chunks` names the source of each. The store opens only once it is whole."""
    folder.share({f"{name}/{chunk}": source for chunk, source in chunks.items()})
    inner = {file: data for file, data in metadata.items() if file not in _ENTRANCE}
    folder.write_all({f"{name}/{file}": data for file, data in inner.items()})
    for file in _ENTRANCE:
        folder.write(f"{name}/{file}", metadata[file])


def copy_store(folder: Folder, source: str, name: str) -> None:
    remove_store(folder, name)
    inner = [file for file in folder.files(source) if file not in _ENTRANCE]
    for files in (inner, _ENTRANCE[:1], _ENTRANCE[1:]):
        folder.share({f"{name}/{file}": f"{source}/{file}" for file in files})


def remove_store(folder: Folder, name: str) -> None:
    for file in reversed(_ENTRANCE):
        folder.remove(f"{name}/{file}")
    folder.remove(name)


def is_whole(folder: Folder, name: str) -> bool:
    return all(folder.read_all(f"{name}/{file}" for file in _ENTRANCE).values())


def is_ours(folder: Folder, name: str) -> bool:
    """Raises for a store that a newer version wrote."""
    written = folder.read_json(f"{name}/.zattrs").get(FORMAT_ATTRIBUTE)
    if written is not None and written > FORMAT:
        raise InputError(
            f"{folder}/{name} has format {written}, and this aws-recon knows format {FORMAT}. "
            "Upgrade aws-recon, or choose another folder."
        )
    return written is not None


def _drawn(name: str) -> bool:
    return split_name(name)[1] == "realizations"


def _dimensions(name: str) -> tuple[str, ...]:
    return ("realization", "station", "time") if _drawn(name) else ("station", "time")
