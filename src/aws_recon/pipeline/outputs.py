"""What stands in the output folder. A record of each output tells ours from the user's."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from uuid import uuid4

from aws_recon.errors import InputError
from aws_recon.pipeline import store
from aws_recon.pipeline.folder import PREVIOUS, PRIVATE, SCRATCH, DiskFolder, Folder
from aws_recon.pipeline.keys import checksum
from aws_recon.pipeline.progress import say
from aws_recon.pipeline.text import some

OBSERVATIONS = "observations.zarr"
PREDICTORS = "predictors.zarr"
RECONSTRUCTION = "reconstruction.zarr"
OUTDATED = "outdated"
UNFINISHED = "UNFINISHED.txt"
_RECORDS = f"{PRIVATE}/written"
_WARNING = (
    "aws-recon was stopped while it replaced the results in this folder, so old and new are\n"
    "mixed. Run it again. Each store or file that opens is whole; a store that does not open\n"
    f"has its last good version in {PREVIOUS}.\n"
)

Basis = dict[str, str]  # stage -> key of that stage's results as a whole


@dataclass(frozen=True)
class Record:
    key: str = ""  # empty while the output is being replaced
    basis: Basis = field(default_factory=dict)
    marks: list[str] = field(default_factory=list)  # a file's checksum, or a store's arrays
    stamp: str = ""  # size and time of a file, which spare reading it


def records(folder: Folder, names: Iterable[str] | None = None) -> dict[str, Record]:
    if names is None:
        names = [file.removesuffix(".json") for file in folder.files(_RECORDS)]
    names = list(names)
    found = folder.read_all(map(_record_name, names)).values()
    return {
        name: Record(**json.loads(data)) for name, data in zip(names, found, strict=True) if data
    }


def refuse_foreign(folder: Folder, names: Collection[str]) -> None:
    """Raise if one of these names is taken by something that we did not write."""
    known = records(folder, names)
    parents = {name.rpartition("/")[0] for name in names}
    taken = {f"{top}/{name}".lstrip("/") for top in parents for name in folder.names(top)}
    # On many disks Report.html is report.html.
    alike = {name.casefold() for name in taken}
    for name in names:
        if name.casefold() not in alike or not folder.exists(name):
            continue
        strangers = []
        if _is_store(name):
            ours = store.is_ours(folder, name) or not store.is_whole(folder, name)
            marks = known[name].marks if ours and name in known else []
            inside = [entry for entry in folder.names(name) if not entry.startswith(".")]
            strangers = [f"{name}/{entry}" for entry in inside if entry not in marks]
        if name not in known or strangers:
            raise InputError(
                f"{folder}/{strangers[0] if name in known else name} is in the way, and aws-recon "
                "has no record of writing it. Move it, or choose another --out."
            )


def write_export(folder: Folder, name: str, source: Path) -> None:
    """Copy in a local file that was made from the present reconstruction."""
    publication = Publication(folder, [name, RECONSTRUCTION])
    with source.open("rb") as file:
        mark = hashlib.file_digest(file, "sha256").hexdigest()
    folder.upload(source, publication.draft(name))
    publication.add_draft(name, mark, publication.known.get(RECONSTRUCTION, Record()).basis, mark)
    publication.replace_outputs()


class Publication:
    """Outputs are drafted out of sight, then put in place together."""

    def __init__(self, folder: Folder, concerned: Iterable[str] | None = None) -> None:
        self.folder = folder
        self.known = records(folder, concerned)
        self.wanted: dict[str, Record] = {}
        self._drafts = f"{SCRATCH}/{uuid4().hex}"
        self._files: list[str] = []
        self._stores: dict[str, tuple[Mapping[str, str], Mapping[str, bytes]]] = {}

    def keep(self, name: str, key: str, basis: Basis) -> bool:
        """Keep an output if it is there, untouched, and was made under this key."""
        record = self.known.get(name)
        if not record or record.key != key:
            return False
        if not (store.is_whole(self.folder, name) if _is_store(name) else self._intact(name)):
            return False
        self.wanted[name] = replace(record, basis=basis)
        return True

    def draft(self, name: str) -> str:
        return f"{self._drafts}-{checksum(name.encode())[:16]}"

    def add_draft(self, name: str, key: str, basis: Basis, file_checksum: str) -> None:
        """A file that has been written to `draft(name)`."""
        self._files.append(name)
        self.wanted[name] = Record(key, basis, [file_checksum])

    def add_file(self, name: str, data: bytes, basis: Basis, key: str = "") -> None:
        mark = checksum(data)
        if not self.keep(name, key or mark, basis):
            self.folder.write(self.draft(name), data)
            self.add_draft(name, key or mark, basis, mark)

    def add_store(
        self,
        name: str,
        key: str,
        basis: Basis,
        chunks: Mapping[str, str],
        files: Mapping[str, bytes],
    ) -> None:
        """`chunks` gives the cached source of each, and `files` the rest."""
        self._stores[name] = chunks, files
        self.wanted[name] = Record(key, basis, sorted({file.split("/")[0] for file in files}))
        if isinstance(self.folder, DiskFolder):
            store.write_store(self.folder, self.draft(name), chunks, files)

    def standing(self, basis: Basis) -> dict[str, Record]:
        """The outputs that the folder will hold, once results with this basis are published."""
        agreeing = {
            name: record
            for name, record in self.known.items()
            if all(basis.get(stage, key) == key for stage, key in record.basis.items())
        }
        return agreeing | self.wanted

    def holds(self, name: str) -> bool:
        return name in self._files or self.folder.exists(name)

    def read(self, name: str) -> bytes:
        return self.folder.read(self.draft(name) if name in self._files else name)

    def publish(self, basis: Basis) -> bool:
        """Returns whether anything changed."""
        standing = self.standing(basis)
        stale = [name for name in self.known if name not in standing]
        changing = bool(stale or self._files or self._stores)
        if changing:
            refuse_foreign(self.folder, [*stale, *self._files, *self._stores])
            self.folder.flush()  # the new results, before any old one goes
            self.folder.write(UNFINISHED, _WARNING.encode())
        for name in stale:
            self._set_aside(name)
        if stale:
            say(f"Moved to {self.folder}/{OUTDATED}, as no longer current: {some(stale)}.")
        self.replace_outputs()
        for name in self.wanted:
            if f"{OUTDATED}/{name}" in self.known:
                self._discard(f"{OUTDATED}/{name}")
        if self.folder.read_all([UNFINISHED])[UNFINISHED] == _WARNING.encode():
            self.folder.remove(UNFINISHED)
        return changing

    def replace_outputs(self) -> None:
        folder, changing = self.folder, [*self._stores, *self._files]
        refuse_foreign(folder, changing)
        for name in self._files:
            self._rescue(name)
        # Whichever version a kill leaves in place must be known as ours, and as not current.
        self._record({name: self._claim(name, self.wanted[name]) for name in changing})
        for name, (chunks, files) in self._stores.items():
            if isinstance(folder, DiskFolder):
                folder.move(self.draft(name), name)
            else:
                if store.is_whole(folder, name):
                    store.copy_store(folder, name, f"{PREVIOUS}/{name}")
                store.remove_store(folder, name)
                store.write_store(folder, name, chunks, files)
            store.remove_store(folder, f"{PREVIOUS}/{name}")
        for name in self._files:
            folder.move(self.draft(name), name)
            self.wanted[name] = replace(self.wanted[name], stamp=self._stamp(name))
        self._record(self.wanted)
        self._files, self._stores = [], {}

    def _claim(self, name: str, coming: Record) -> Record:
        before = self.known.get(name, Record())
        return Record("", dict.fromkeys(coming.basis, ""), sorted({*before.marks, *coming.marks}))

    def _record(self, changed: Mapping[str, Record]) -> None:
        self.folder.write_all(
            {
                _record_name(name): json.dumps(asdict(record)).encode()
                for name, record in changed.items()
                if record != self.known.get(name)
            }
        )
        self.known |= changed

    def _set_aside(self, name: str) -> None:
        folder, aside = self.folder, f"{OUTDATED}/{name}"
        self._rescue(name)
        if store.is_whole(folder, name) if _is_store(name) else folder.exists(name):
            self._discard(aside)
            self._record({aside: Record(marks=self.known[name].marks)})
            if _is_store(name) and not isinstance(folder, DiskFolder):
                store.copy_store(folder, name, aside)
            else:
                folder.move(name, aside)
        self._discard(name)

    def _discard(self, name: str) -> None:
        refuse_foreign(self.folder, [name])
        self._rescue(name)
        if _is_store(name):
            store.remove_store(self.folder, name)
        else:
            self.folder.remove(name)
        self.folder.remove(_record_name(name))
        self.known.pop(name, None)

    def _rescue(self, name: str) -> None:
        """A file that was edited after we wrote it is the user's, and gets a name of its own."""
        if not _is_store(name) and self.folder.exists(name) and not self._intact(name):
            path = PurePosixPath(name)
            kept = path.with_stem(f"{path.stem}-edited-{uuid4().hex[:6]}")
            self.folder.move(name, str(kept))
            say(f"{name} was changed after aws-recon wrote it, and is kept as {kept}.")

    def _intact(self, name: str) -> bool:
        record = self.known[name]
        try:
            return record.stamp == self._stamp(name) or (
                checksum(self.folder.read(name)) in record.marks
            )
        except FileNotFoundError:
            return False

    def _stamp(self, name: str) -> str:
        info = self.folder.fs.info(self.folder.path(name))
        return repr([info.get(fact) for fact in ("size", "mtime", "ETag", "etag")])


def _is_store(name: str) -> bool:
    return name.endswith(".zarr")


def _record_name(name: str) -> str:
    return f"{_RECORDS}/{name}.json"
