"""The cache. A part is one stage's result for one station or file, filed under its key.

Its arrays are kept as finished Zarr chunks, so a store is made by linking parts together.
Its manifest is written last: a part without one does not exist.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import to_json

from aws_recon.core.station import Arrays
from aws_recon.pipeline.folder import CACHE, Folder
from aws_recon.pipeline.keys import checksum, key_of
from aws_recon.pipeline.store import decode_chunk, encode_chunk

_MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Slot:
    """Where a part belongs."""

    folder: Folder
    stage: str
    key: str

    @property
    def home(self) -> str:
        return f"{CACHE}/{self.stage}/{self.key}"

    def name(self, file: str) -> str:
        return f"{self.home}/{file}"

    def drop(self) -> None:
        self.folder.remove(self.name(_MANIFEST))
        self.folder.remove(self.home)

    def save(
        self,
        arrays: Arrays | None = None,
        files: Mapping[str, bytes] | None = None,
        notes: Any = None,
    ) -> None:
        chunks = {name: encode_chunk(array) for name, array in (arrays or {}).items()}
        contents = chunks | dict(files or {})
        sums = {name: checksum(data) for name, data in contents.items()}
        manifest = {
            "digest": key_of(sums, notes),
            "array_digest": key_of([(name, sums[name]) for name in sorted(chunks)]),
            "types": {name: array.dtype.str for name, array in (arrays or {}).items()},
            "sizes": {name: len(data) for name, data in contents.items()},
            "notes": notes,
        }
        self.folder.write_all({self.name(name): data for name, data in contents.items()})
        self.folder.write(self.name(_MANIFEST), to_json(manifest))


@dataclass(frozen=True)
class Part:
    slot: Slot
    digest: str  # of its contents: later keys use it, so a change without effect ends here
    array_digest: str
    types: dict[str, str]  # of its arrays
    notes: Any

    def arrays(self, names: Iterable[str] | None = None) -> Arrays:
        """Read-only and flat."""
        chunks = self.files(self.types if names is None else names)
        return {
            name: decode_chunk(data, np.dtype(self.types[name])) for name, data in chunks.items()
        }

    def file(self, name: str) -> bytes:
        return self.files([name])[name]

    def files(self, names: Iterable[str]) -> dict[str, bytes]:
        names = list(names)
        found = self.slot.folder.read_all(map(self.slot.name, names)).values()
        files = {name: data for name, data in zip(names, found, strict=True) if data}
        if len(files) < len(names):
            self.slot.drop()
            raise OSError(f"Part of the cache in {self.slot.folder} has vanished.")
        return files


def saved_parts(slots: Mapping[str, Slot]) -> dict[str, Part]:
    """Those that exist, and that no power cut has cut short."""
    if not slots:
        return {}
    folder = next(iter(slots.values())).folder
    manifests = folder.read_all({slot.name(_MANIFEST) for slot in slots.values()})
    parts = {}
    for name, slot in slots.items():
        manifest = json.loads(manifests[slot.name(_MANIFEST)] or "{}")
        if manifest and folder.is_complete(slot.home, manifest.pop("sizes")):
            parts[name] = Part(slot, **manifest)
    return parts


def drop_others(folder: Folder, stage: str, keys: set[str]) -> None:
    for key in set(folder.names(f"{CACHE}/{stage}")) - keys:
        Slot(folder, stage, key).drop()
