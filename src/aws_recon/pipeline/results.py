"""Reading the stores of a finished run."""

from functools import lru_cache

import xarray as xr
from fsspec.implementations.asyn_wrapper import AsyncFileSystemWrapper
from zarr.storage import FsspecStore

from aws_recon.errors import InputError
from aws_recon.pipeline import store
from aws_recon.pipeline.folder import PREVIOUS, Folder
from aws_recon.pipeline.outputs import RECONSTRUCTION


def open_result(folder: Folder, name: str = RECONSTRUCTION) -> xr.Dataset:
    """Lazily."""
    _require(folder, name)
    return xr.open_zarr(_store(folder, name), zarr_format=2, consolidated=True)


def read_station(folder: Folder, station: str) -> xr.Dataset:
    """One station's reconstruction, in memory, with a station dimension of length one."""
    version = folder.fs.ukey(folder.path(f"{RECONSTRUCTION}/.zmetadata"))
    return _opened(folder, version).sel(station=[station]).compute()


@lru_cache(maxsize=1)
def _opened(folder: Folder, version: str) -> xr.Dataset:
    source = _store(folder, RECONSTRUCTION)
    return xr.open_zarr(source, zarr_format=2, consolidated=True, chunks=None)


def _store(folder: Folder, name: str) -> str | FsspecStore:
    """Given a URL, Zarr would open a connection of its own, which nothing ever closes."""
    if not folder.fs.async_impl:
        return folder.url(name)
    shared = AsyncFileSystemWrapper(folder.fs, asynchronous=True)
    return FsspecStore(shared, read_only=True, path=folder.path(name))


def _require(folder: Folder, name: str) -> None:
    if not store.is_whole(folder, name):
        kept = store.is_whole(folder, f"{PREVIOUS}/{name}")
        raise InputError(
            f"{folder} holds no finished {name}. Run: aws-recon run CATALOG --out {folder}"
            + (f"\nThe last good one is {folder}/{PREVIOUS}/{name}." if kept else "")
        )
    if not store.is_ours(folder, name):
        raise InputError(f"{folder}/{name} was not written by aws-recon. Name a run's --out.")
