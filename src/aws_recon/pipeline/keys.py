"""Keys that change whenever a result might: with its inputs, its settings or the code."""

import hashlib
import json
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


def key_of(*causes: Any) -> str:
    """From plain values, catalog sections, dataclasses and arrays."""
    plain = to_jsonable_python([code_key(), causes], fallback=_plain)
    return checksum(json.dumps(plain, sort_keys=True).encode())[:32]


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
    digest = hashlib.sha256(json.dumps(versions()).encode())
    for path in sorted(package.rglob("*.*"), key=Path.as_posix):
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith("."):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _plain(value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"A key cannot be made from {type(value).__name__}.")
    return checksum(value.tobytes())
