"""The output folder, on a disk or behind an fsspec URL. Names within it use forward slashes."""

import ctypes
import glob
import json
import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from aws_recon.errors import InputError
from aws_recon.pipeline.text import without_credentials

PRIVATE = ".aws-recon"
CACHE = f"{PRIVATE}/cache"
SCRATCH = f"{PRIVATE}/scratch"
PREVIOUS = f"{PRIVATE}/previous"  # a store, while it is being replaced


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

    def url(self, name: str) -> str:
        return f"{self.root}/{name}"

    def read(self, name: str) -> bytes:
        return self.fs.cat_file(self.path(name))

    def read_json(self, name: str) -> dict[str, Any]:
        """Empty if the file is not there."""
        return json.loads(self.read_all([name])[name] or "{}")

    def read_all(self, names: Iterable[str]) -> dict[str, bytes | None]:
        """None for a file that is not there."""
        names = list(names)
        whole = [None] * len(names)
        found = self.fs.cat_ranges([self.path(name) for name in names], whole, whole)
        for data in found:
            if isinstance(data, Exception) and not isinstance(data, FileNotFoundError):
                raise data
        return {
            name: None if isinstance(data, Exception) else data
            for name, data in zip(names, found, strict=True)
        }

    def write(self, name: str, data: bytes) -> None:
        self.write_all({name: data})

    def write_all(self, files: Mapping[str, bytes]) -> None:
        self._make_parents(files)
        self.fs.pipe({self.path(name): data for name, data in files.items()})

    def upload(self, source: Path, name: str) -> None:
        self._make_parents([name])
        self.fs.put_file(str(source), self.path(name))

    def share(self, sources: Mapping[str, str]) -> None:
        """Give each new name the contents of its source."""
        self._make_parents(sources)
        if sources:
            self.fs.copy(
                [self.path(source) for source in sources.values()],
                [self.path(name) for name in sources],
            )

    def move(self, source: str, name: str) -> None:
        self.share({name: source})
        self.remove(source)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.fs.rm(self.path(name), recursive=True)

    def exists(self, name: str) -> bool:
        return self.fs.exists(self.path(name))

    def names(self, name: str) -> list[str]:
        if not self.fs.isdir(self.path(name)):
            return []
        return [path.rstrip("/").rpartition("/")[2] for path in self.fs.ls(self.path(name), False)]

    def files(self, name: str) -> list[str]:
        """Every file under `name`, relative to it."""
        top = self.path(name)
        return [path.removeprefix(f"{top}/") for path in self.fs.find(top)]

    def is_complete(self, name: str, sizes: Mapping[str, int]) -> bool:
        """Whether the files that were written under `name` still have these sizes."""
        return True  # an object store loses nothing that it has accepted

    def flush(self) -> None:
        """Make what was written safe from a power cut."""

    @property
    def fs(self) -> Any:
        # Other processes write here too, so a remembered listing would mislead.
        return fsspec.url_to_fs(self.root, use_listings_cache=False)[0]

    def path(self, name: str) -> str:
        return self.fs._strip_protocol(self.url(name))

    def _make_parents(self, names: Iterable[str]) -> None:
        if not self.fs.async_impl:  # object stores have no folders, and would make a bucket
            for parent in {self.path(name).rpartition("/")[0] for name in names}:
                self.fs.makedirs(parent, exist_ok=True)


class DiskFolder(Folder):
    fs = LocalFileSystem()

    def path(self, name: str) -> str:
        return self.url(name)

    def write_all(self, files: Mapping[str, bytes]) -> None:
        self._make_parents([*files, f"{SCRATCH}/file"])
        for name, data in files.items():
            draft = Path(self.path(f"{SCRATCH}/{uuid4().hex}"))
            try:
                draft.write_bytes(data)
            except OSError as error:
                draft.unlink(missing_ok=True)
                raise OSError(error.errno, error.strerror, self.root) from None
            os.replace(draft, self.path(name))

    def share(self, sources: Mapping[str, str]) -> None:
        """By hard links where the disk has them, so that the cache and a store take space once."""
        self._make_parents(sources)
        for name, source in sources.items():
            try:
                os.link(self.path(source), self.path(name))
            except FileExistsError:
                pass  # the task was run again, after its worker was lost
            except OSError:
                self.write(name, Path(self.path(source)).read_bytes())

    def move(self, source: str, name: str) -> None:
        """A file or a whole store, in one step."""
        self._make_parents([name])
        old, new = self.path(name), self.path(source)
        if os.path.isdir(old) and _exchange(old, new):
            self.remove(source)
        elif os.path.isdir(old):
            aside = f"{PREVIOUS}/{name}"
            self.remove(aside)
            self._make_parents([aside])
            os.rename(old, self.path(aside))
            os.rename(new, old)
            self.remove(aside)
        else:
            os.replace(new, old)

    def remove(self, name: str) -> None:
        path = Path(self.path(name))
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)

    def is_complete(self, name: str, sizes: Mapping[str, int]) -> bool:
        top = self.path(name)
        try:
            return all(os.path.getsize(f"{top}/{file}") == size for file, size in sizes.items())
        except FileNotFoundError:
            return False

    def flush(self) -> None:
        if sys.platform == "linux":  # this disk only, as a cluster's nodes have many
            handle = os.open(self.root, os.O_RDONLY)
            ctypes.CDLL(None).syncfs(handle)
            os.close(handle)
        elif sys.platform != "win32":
            os.sync()


def _exchange(one: str, other: str) -> bool:
    """Swap two folders at one stroke, if the system can."""
    if sys.platform == "win32":
        return False
    system, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    here, swap = -100, 2  # AT_FDCWD; RENAME_EXCHANGE on Linux and RENAME_SWAP on macOS
    if hasattr(system, "renameat2"):
        return system.renameat2(here, first, here, second, swap) == 0
    return hasattr(system, "renamex_np") and system.renamex_np(first, second, swap) == 0
