"""Keys that change whenever a result might: with its inputs, its settings or the code."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

_PACKAGES = (
    "aws-recon", "numpy", "scipy", "pandas", "pyarrow", "xarray", "zarr", "netCDF4", "dask",
    "lightgbm", "catboost", "xgboost", "xgboost-cpu", "scikit-learn", "optuna",
)  # fmt: skip


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def listed_checksums(sums: Mapping[str, str]) -> bytes:
    """Checksums by file, in the form that `sha256sum -c` reads."""
    return "".join(f"{sums[file]}  {file}\n" for file in sorted(sums)).encode()


def parsed_checksums(listed: bytes) -> dict[str, str]:
    return {line[66:]: line[:64] for line in listed.decode(errors="replace").splitlines()}


def digest(*values: Any) -> str:
    """A name for plain values, catalog sections, dataclasses and arrays, which shows none."""
    plain = to_jsonable_python(values, fallback=_plain)
    return checksum(json.dumps(plain, sort_keys=True).encode())[:32]


def key_of(*causes: Any) -> str:
    """The name of what this version of the code makes from `causes`."""
    return digest(code_key(), causes)


@cache
def versions() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


@cache
def code_key() -> str:
    """The source itself, as two installs from git can differ under one version number."""
    package = Path(__file__).parents[1]
    running = hashlib.sha256(json.dumps(versions()).encode())
    for path in sorted(package.rglob("*.*"), key=Path.as_posix):
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            running.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return running.hexdigest()


def _plain(value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"A key cannot be made from {type(value).__name__}.")
    return checksum(value.tobytes())
