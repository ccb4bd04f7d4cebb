"""The output folder, on a disk or behind an fsspec URL. Names within it use forward slashes."""

import glob
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from aws_recon.errors import InputError
from aws_recon.storage.keys import checksum
from aws_recon.storage.text import without_credentials

PRIVATE = ".aws-recon"
SCRATCH = f"{PRIVATE}/scratch"  # emptied by every run
RECORDS = f"{PRIVATE}/written"  # NAME.json for each result NAME
RELEASES = "releases"
_REQUESTS_AT_ONCE = 16
Result = TypeVar("Result")


def folder_at(out: str | os.PathLike[str]) -> "Folder":
    url = os.fspath(out)
    try:
        filesystem, path = fsspec.url_to_fs(url)
    except (ImportError, ValueError) as error:
        raise InputError(
            f'Cannot use {without_credentials(url)}: {error}. For S3, run: pip install ".[s3]"'
        ) from None
    if isinstance(filesystem, LocalFileSystem):
        if os.path.isfile(path):
            raise InputError(f"{url} is a file. Name a folder for the results.")
        return DiskFolder(path)
    if glob.has_magic(url):  # fsspec would take it for a pattern, even when deleting
        raise InputError(f"Leave *, ? and [ out of the output URL {without_credentials(url)}.")
    return Folder(url.rstrip("/"))


@dataclass(frozen=True, repr=False)
class Folder:
    """On an object store, where each file appears whole but nothing can be renamed."""

    root: str

    def __repr__(self) -> str:
        return without_credentials(self.root)

    @property
    def fs(self) -> Any:
        # Other processes write here too, so a remembered listing would mislead.
        options: dict[str, Any] = {"use_listings_cache": False}
        if self.root.startswith("s3://"):
            options["max_concurrency"] = 1  # or it asks for each file's size before reading it
        return fsspec.url_to_fs(self.root, **options)[0]

    def below(self, name: str) -> "Folder":
        return replace(self, root=self.url(name)) if name else self

    def url(self, name: str) -> str:
        return f"{self.root}/{name}"

    def path(self, name: str) -> str:
        return self.fs._strip_protocol(self.url(name))

    def exists(self, name: str) -> bool:
        return self.fs.exists(self.path(name))

    def is_held(self, name: str) -> bool:
        """Whether another program keeps a file from being replaced, as Excel does on Windows."""
        return False

    def names(self, name: str) -> list[str]:
        """What lies directly in a folder."""
        top = self.path(name).rstrip("/") + "/"
        try:
            paths = self.fs.ls(top, False)
        except (FileNotFoundError, NotADirectoryError):
            return []
        return [path.removeprefix(top).rstrip("/") for path in paths if path.startswith(top)]

    def files(self, name: str) -> list[str]:
        """Every file under a folder, relative to it."""
        top = f"{self.path(name)}/"
        return [path.removeprefix(top) for path in self.fs.find(top) if path.startswith(top)]

    def read(self, name: str) -> bytes:
        """Empty if the file is not there."""
        try:
            return self.fs.cat_file(self.path(name))
        except FileNotFoundError:
            return b""

    def checksum(self, name: str) -> str:
        return checksum(self.fs.cat_file(self.path(name)))

    def checksums(self, name: str, files: Iterable[str] | None = None) -> dict[str, str]:
        """Of these files in a folder, or of all."""
        files = self.files(name) if files is None else files
        return self.each(lambda file: self.checksum(f"{name}/{file}"), files)

    def each(self, action: Callable[[str], Result], names: Iterable[str]) -> dict[str, Result]:
        """`action` for many files, several at a time."""
        names = list(names)
        with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
            return dict(zip(names, pool.map(action, names), strict=True))

    def write(self, name: str, data: bytes) -> None:
        self.fs.pipe_file(self.path(name), data)

    def upload(self, source: Path, name: str) -> None:
        self.fs.put_file(str(source), self.path(name))

    def copy(self, source: str, name: str) -> None:
        self.fs.cp_file(self.path(source), self.path(name))

    def copy_all(self, sources: Mapping[str, str]) -> None:
        """Give each new name the contents of its source."""
        self.each(lambda name: self.copy(sources[name], name), sources)

    def move(self, source: str, name: str) -> None:
        """A file, or a Zarr store. That opens by its top files, so they come last."""
        files = self.files(source) if name.endswith(".zarr") else []
        for top in (False, True):
            some = [file for file in files if ("/" not in file) == top]
            self.copy_all({f"{name}/{file}": f"{source}/{file}" for file in some})
        if not files:
            self.copy(source, name)
        self.remove(source)

    def remove(self, name: str) -> None:
        """A file or a folder. The top files of a Zarr store go first."""
        tops = self.names(name) if name.endswith(".zarr") else []
        for path in [*(f"{name}/{top}" for top in tops if top.startswith(".z")), name]:
            with suppress(FileNotFoundError):
                self.fs.rm(self.path(path), recursive=True)


class DiskFolder(Folder):
    """Without fsspec's own copy and removal, which take [ in a folder's name for a pattern."""

    fs = LocalFileSystem()

    def path(self, name: str) -> str:
        return self.url(name)

    def is_held(self, name: str) -> bool:
        try:
            if os.path.isfile(path := self.path(name)):
                os.rename(path, path)  # changes nothing, but is refused as a replacement would be
        except PermissionError:
            return True
        return False

    def files(self, name: str) -> list[str]:
        """Without asking for each one's size and dates, as fsspec does."""
        top = self.path(name)
        return sorted(
            os.path.join(place, file)[len(top) + 1 :].replace(os.sep, "/")
            for place, _, files in os.walk(top)
            for file in files
        )

    def checksum(self, name: str) -> str:
        with open(self.path(name), "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def each(self, action: Callable[[str], Result], names: Iterable[str]) -> dict[str, Result]:
        return {name: action(name) for name in names}

    def write(self, name: str, data: bytes) -> None:
        draft = f"{SCRATCH}/{uuid4().hex}"
        try:
            self._new(draft).write_bytes(data)
        except OSError as error:
            self.remove(draft)
            raise OSError(error.errno, error.strerror, self.root) from None
        self.move(draft, name)

    def upload(self, source: Path, name: str) -> None:
        shutil.copyfile(source, self._new(name))

    def copy(self, source: str, name: str) -> None:
        self.upload(Path(self.path(source)), name)

    def move(self, source: str, name: str) -> None:
        os.replace(self.path(source), self._new(name))

    def remove(self, name: str) -> None:
        path = Path(self.path(name))
        if path.is_dir() and not path.is_symlink():
            for top in list(path.glob(".z*")):
                top.unlink()
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def _new(self, name: str) -> Path:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
