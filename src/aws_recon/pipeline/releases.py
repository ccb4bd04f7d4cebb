"""Results that are kept for good, under DIR/releases. Nothing here changes a finished release."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

import pandas as pd

from aws_recon.core.tasks import opaque, task
from aws_recon.errors import InputError, suggest
from aws_recon.export.citation import release_notes
from aws_recon.export.names import file_stems
from aws_recon.export.netcdf import station_netcdf
from aws_recon.pipeline import summary
from aws_recon.pipeline.cluster import compute
from aws_recon.pipeline.exporting import Results
from aws_recon.pipeline.models import MODELS
from aws_recon.pipeline.outputs import RECONSTRUCTION, UNFINISHED
from aws_recon.pipeline.progress import say
from aws_recon.pipeline.results import damage_of, result_store
from aws_recon.pipeline.store import Store
from aws_recon.pipeline.versions import Version
from aws_recon.storage.folder import PRIVATE, RELEASES, Folder
from aws_recon.storage.keys import checksum, listed_checksums, parsed_checksums
from aws_recon.storage.text import some

_MANIFEST = "release.json"  # written last, so a folder without it is no release
_CHECKSUMS = "SHA256SUMS"
_REVISED = f"{PRIVATE}/revised"  # holds the name of the release that --revise has let go
UNREVISED = "unrevised.txt"  # what an earlier release kept the last run from changing
_BESIDE = (
    UNREVISED,
    "episodes.csv",
    "summary.csv",
    "accuracy.csv",
    "reliance.csv",
    "hyperparameters.csv",
    "sensors.csv",
    "report.html",
)
_NAME = re.compile(r"[A-Za-z0-9]([\w.-]{0,62}[A-Za-z0-9])?", re.ASCII)
_BEGUN = b"aws-recon was stopped while it wrote this release. Release it again.\n"


@dataclass(frozen=True)
class Release:
    name: str
    version: Version
    checksums: dict[str, str]  # of its files, but for the store and the NetCDF

    def file(self, name: str) -> bytes:
        """Empty if the release never had it. Raises if it is lost or changed."""
        if name not in self.checksums:
            return b""
        folder = self.version.store.folder
        if checksum(data := folder.read(f"{RELEASES}/{self.name}/{name}")) != self.checksums[name]:
            raise _damaged(folder, self.name, [name])
        return data


def release_names(folder: Folder) -> list[str]:
    """The oldest first."""
    created = {}
    for name in folder.names(RELEASES):
        if folder.exists(manifest := f"{RELEASES}/{name}/{_MANIFEST}"):
            try:
                created[name] = str(json.loads(folder.read(manifest))["created"])
            except (ValueError, KeyError, TypeError):
                raise _damaged(folder, name, [_MANIFEST]) from None
    return sorted(created, key=created.__getitem__)


def opened_release(folder: Folder, name: str) -> Release:
    if name not in (names := release_names(folder)):
        raise InputError(f"{folder} has no release {name!r}. {suggest(name, names)}")
    store = Store(folder, f"{RELEASES}/{name}/{RECONSTRUCTION}")
    listed = parsed_checksums(folder.read(f"{RELEASES}/{name}/{_CHECKSUMS}"))
    if damage := damage_of(store) if listed else [_CHECKSUMS]:
        raise _damaged(folder, name, damage)
    beside = {file: mark for file, mark in listed.items() if file in _BESIDE or _is_model(file)}
    return Release(name, Version.of(result_store(folder, store.name)), beside)


def binding_release(folder: Folder) -> str | None:
    """The newest release, unless the user has revised it."""
    names = release_names(folder)
    return names[-1] if names and folder.read(_REVISED).decode() != names[-1] else None


def let_go(folder: Folder, name: str) -> None:
    """Later runs are free of this release too, or the next would undo the revision."""
    folder.write(_REVISED, name.encode())


def make_release(results: Results, name: str) -> str:
    """Returns where it is. A subnetwork is held to a release of its own, of which it has a copy."""
    below = {part: one for part, one in results.subnetworks.items() if one is not results}
    _refuse_unfit(results, name)
    for one in below.values():
        if results.folder.read(f"{RELEASES}/{name}/{UNFINISHED}") == _BEGUN:
            one.folder.remove(f"{RELEASES}/{name}")
        _refuse_unfit(one, name)
    return _write(results, name, below)


def _write(results: Results, name: str, below: Mapping[str, Results]) -> str:
    folder, top = results.folder, f"{RELEASES}/{name}"
    folder.remove(top)
    folder.write(f"{top}/{UNFINISHED}", _BEGUN)
    for part, one in below.items():
        _write(one, name, {})
        theirs = one.folder.files(top)
        folder.copy_all({f"{top}/{part}/{file}": f"{part}/{top}/{file}" for file in theirs})
    store = results.store.copied(f"{top}/{RECONSTRUCTION}", {"product_version": name})
    record, created = store.open(), datetime.now(UTC)
    stems = file_stems(map(str, record.station.values))
    files = {
        stem: task(_station_file, opaque(store), row, f"{top}/netcdf/{stem}.nc")
        for row, stem in enumerate(stems.values())
    }
    counts = compute(files, "Writing NetCDF").values()
    folder.copy_all({f"{top}/{file}": file for file in _BESIDE if folder.exists(file)})
    models = results.publication.intact(filter(_is_model, results.publication.known))
    folder.copy_all({f"{top}/{file}": file for file in models})
    notes = release_notes(record, pd.concat(counts), created)
    folder.write(f"{top}/README.md", notes.encode())
    manifest = {"name": name, "created": created.isoformat()}
    manifest |= {key: json.loads(record.attrs[key]) for key in ("versions", "catalog", "inputs")}
    sums = folder.checksums(top, set(folder.files(top)) - {UNFINISHED})
    folder.write(f"{top}/{_CHECKSUMS}", listed_checksums(sums))
    folder.write(f"{top}/{_MANIFEST}", json.dumps(manifest, indent=1).encode())
    folder.remove(f"{top}/{UNFINISHED}")
    if undone := folder.read(UNREVISED).decode():
        say(f"Warning: this release keeps the values of an earlier one.\n{undone.strip()}")
    return f"{folder}/{top}"


def _station_file(store: Store, row: int, name: str) -> pd.DataFrame:
    """Write a station's NetCDF file, and count its values for the release's notes."""
    store.folder.write(name, station_netcdf(station := store.station(row)))
    return summary.counts_of(station)


def _is_model(file: str) -> bool:
    return file.startswith(f"{MODELS}/")


def _refuse_unfit(results: Results, name: str) -> None:
    folder = results.folder
    if not _NAME.fullmatch(name):
        raise InputError("Name a release with letters, digits, dots and hyphens, as in 2025-10.")
    for taken in (one for one in folder.names(RELEASES) if one.casefold() == name.casefold()):
        stopped = folder.read(f"{RELEASES}/{taken}/{UNFINISHED}") == _BEGUN
        if not stopped or taken in release_names(folder):
            raise InputError(
                f"{folder}/{RELEASES}/{taken} exists, and a release is never replaced. "
                "Choose another name."
            )
    if folder.exists(UNFINISHED):
        raise InputError(f"The results in {folder} are not whole. Run again, then release.")
    if failed := json.loads(results.record.attrs.get("failed_stations", "{}")):
        raise InputError(
            f"The last run failed for {some(list(failed))}. Mend that, or take them out of the "
            "catalog. Run again, then release."
        )


def _damaged(folder: Folder, name: str, files: list[str]) -> InputError:
    return InputError(
        f"{folder}/{RELEASES}/{name} is damaged, or was changed ({some(files, 3)}). Restore it "
        "from a copy, or move it out of that folder to go on without it."
    )
