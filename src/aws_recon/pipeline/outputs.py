"""What stands in the output folder. A record of each result tells ours from the user's."""

import json
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from aws_recon.errors import InputError
from aws_recon.pipeline.progress import say
from aws_recon.pipeline.store import Store
from aws_recon.storage.folder import PRIVATE, RECORDS, SCRATCH, Folder
from aws_recon.storage.keys import checksum
from aws_recon.storage.text import some

OBSERVATIONS, PREDICTORS = "observations.zarr", "predictors.zarr"
CHECKED, RECONSTRUCTION = "checked.zarr", "reconstruction.zarr"
OUTDATED = "outdated"
DRAFTS = f"{PRIVATE}/drafts"  # stores that are being written, or whose run was stopped
PREVIOUS = f"{PRIVATE}/previous"  # a store, while it is being replaced
UNFINISHED = "UNFINISHED.txt"
_WARNING = (
    "aws-recon was stopped while it replaced the results in this folder, so old and new are\n"
    "mixed. Run it again. Each store or file that opens is whole; a store that does not open\n"
    f"has its last good version in {PREVIOUS}.\n"
).encode()

Basis = dict[str, str]  # stage -> key of that stage's results as a whole


@dataclass(frozen=True)
class Record:
    key: str = ""  # empty while the result is being replaced, and if the record is damaged
    basis: Basis = field(default_factory=dict)
    marks: list[str] = field(default_factory=list)  # a file's checksum, or a store's arrays


_EMPTY = checksum(b"")  # of a file as a power cut leaves it
_RECORD = TypeAdapter(Record)


class Publication:
    """Results are drafted out of sight, then put in place together."""

    def __init__(self, folder: Folder, check_lock: Callable[[], None]) -> None:
        self.folder, self._check_lock = folder, check_lock
        names = [file.removesuffix(".json") for file in folder.files(RECORDS)]
        self.known = folder.each(self._read_record, names)
        self.wanted: dict[str, Record] = {}
        self._drafts: dict[str, str] = {}

    def keep(self, name: str, key: str, basis: Basis) -> bool:
        """Keep a file if it is there, untouched, and was made under this key."""
        record = self.known.get(name, Record())
        if kept := record.key == key and self._checksum(name) in record.marks:
            self.wanted[name] = replace(record, basis=basis)
        return kept

    def intact(self, names: Iterable[str]) -> list[str]:
        """Those of our files that are as we wrote them."""
        return [name for name in names if self._checksum(name) in self.known[name].marks]

    def add(self, name: str, source: str, record: Record) -> None:
        """A file or store that lies ready at `source`, which may be its place already."""
        self.wanted[name] = record
        if source != name:
            self._drafts[name] = source

    def add_file(self, name: str, data: bytes, basis: Basis, key: str = "") -> None:
        mark, draft = checksum(data), new_draft()
        if not self.keep(name, key or mark, basis):
            self.folder.write(draft, data)
            self.add(name, draft, Record(key or mark, basis, [mark]))

    def add_export(self, name: str, source: Path) -> None:
        """Put in place at once a local file that was made from the present reconstruction."""
        self.folder.upload(source, draft := new_draft())
        self._check_lock()
        self._refuse_held([name])
        mark, basis = self.folder.checksum(draft), self.known.get(RECONSTRUCTION, Record()).basis
        self.add(name, draft, Record(mark, basis, [mark]))
        self._replace()

    def retire_others(self, folder: str) -> None:
        """What an earlier run put in this folder, and this one has not, is out of date."""
        for name in self.known.keys() - self.wanted.keys():
            if name.startswith(f"{folder}/"):
                self.known[name] = replace(self.known[name], basis={"ingest": ""})

    def standing(self, basis: Basis) -> dict[str, Record]:
        """The results that the folder will hold, once those with this basis are published."""
        return {
            name: record
            for name, record in self.known.items()
            if all(basis.get(stage, key) == key for stage, key in record.basis.items())
        } | self.wanted

    def read(self, name: str) -> bytes:
        return self.folder.read(self._drafts.get(name, name))

    def publish(self, basis: Basis) -> bool:
        """Returns whether anything changed."""
        folder, stale = self.folder, sorted(self.known.keys() - self.standing(basis).keys())
        self._check_lock()
        if changing := [*stale, *self._drafts]:
            self.refuse_foreign(changing)
            self._refuse_held(changing)
            folder.write(UNFINISHED, _WARNING)
        for name in stale:
            self._set_aside(name)
        if stale:
            say(f"Moved to {folder}/{OUTDATED}, as no longer current: {some(stale)}.")
        self._replace()
        for name in self.known.keys() & {f"{OUTDATED}/{name}" for name in self.wanted}:
            self._discard(name)
        for name in filter(_is_store, self.wanted):
            folder.remove(f"{PREVIOUS}/{name}")
            folder.remove(f"{DRAFTS}/{name}")
        if folder.read(UNFINISHED) == _WARNING:
            folder.remove(UNFINISHED)
        return bool(changing)

    def refuse_foreign(self, names: Collection[str]) -> None:
        """Raise if one of these names is taken by something that we did not write."""
        folder, parents = self.folder, {name.rpartition("/")[0] for name in names}
        # On many disks Report.html is report.html.
        taken = {
            f"{top}/{one}".lstrip("/").casefold() for top in parents for one in folder.names(top)
        }
        for name in (one for one in names if one.casefold() in taken and folder.exists(one)):
            strangers = [] if name in self.known else [name]
            if _is_store(name):
                store = Store(folder, name)
                ours = [
                    *self.known.get(name, Record()).marks,
                    *(file.partition("/")[0] for file in store.listed()),
                ]
                inside = [one for one in folder.names(name) if not one.startswith(".")]
                foreign = store.format() == 0
                strangers += [f"{name}/{one}" for one in inside if foreign or one not in ours]
            if strangers:
                raise InputError(
                    f"{folder}/{strangers[0]} is in the way, and aws-recon has no record of "
                    "writing it. Move it, or choose another --out."
                )

    def _refuse_held(self, names: Collection[str]) -> None:
        """Before anything is replaced, so that old and new results are not mixed."""
        if held := list(filter(self.folder.is_held, names)):
            raise InputError(
                f"{some(held)} in {self.folder} is open in another program, such as Excel. "
                "Close it, then run the same command again. Finished work is kept."
            )

    def _replace(self) -> None:
        folder = self.folder
        self.refuse_foreign(self._drafts)
        for name, draft in self._drafts.items():
            coming, before = self.wanted[name], self.known.get(name, Record())
            # Whichever version a kill leaves in place must be known as ours, and as not current.
            marks = sorted({*before.marks, *coming.marks})
            self._record(name, Record("", dict.fromkeys(coming.basis, ""), marks))
            self._rescue(name)
            if _is_store(name):
                self._check_lock()
                if self._is_whole(name):
                    folder.remove(f"{PREVIOUS}/{name}")
                    folder.move(name, f"{PREVIOUS}/{name}")
                folder.remove(name)
            folder.move(draft, name)
        self._drafts = {}
        for name, record in self.wanted.items():
            self._record(name, record)

    def _set_aside(self, name: str) -> None:
        self._rescue(name)
        if self._is_whole(name):
            self._discard(aside := f"{OUTDATED}/{name}")
            self._record(aside, Record(marks=self.known[name].marks))
            self.folder.move(name, aside)
        self._discard(name)

    def _discard(self, name: str) -> None:
        self.refuse_foreign([name])
        self._rescue(name)
        self.folder.remove(name)
        self.folder.remove(f"{RECORDS}/{name}.json")
        self.known.pop(name, None)

    def _rescue(self, name: str) -> None:
        """A file that was edited after we wrote it is the user's, and gets a name of its own."""
        now = "" if _is_store(name) else self._checksum(name)
        if now and now not in (*self.known[name].marks, _EMPTY):
            path = PurePosixPath(name)
            kept = path.with_stem(f"{path.stem}-edited-{uuid4().hex[:6]}")
            self.folder.move(name, str(kept))
            say(f"{name} may have been changed after aws-recon wrote it, and is kept as {kept}.")

    def _is_whole(self, name: str) -> bool:
        return self.folder.exists(f"{name}/.zmetadata" if _is_store(name) else name)

    def _checksum(self, name: str) -> str:
        try:
            return self.folder.checksum(name)
        except FileNotFoundError:
            return ""

    def _read_record(self, name: str) -> Record:
        try:
            return _RECORD.validate_json(self.folder.read(f"{RECORDS}/{name}.json"))
        except ValidationError:  # it may rest on anything, so no run takes it for current
            return Record(basis={"ingest": ""})

    def _record(self, name: str, record: Record) -> None:
        if record != self.known.get(name):
            self.folder.write(f"{RECORDS}/{name}.json", json.dumps(vars(record)).encode())
            self.known[name] = record


def new_draft() -> str:
    """A name for a file that is not yet published."""
    return f"{SCRATCH}/{uuid4().hex}"


def _is_store(name: str) -> bool:
    return name.endswith(".zarr")
