"""The methods by name. Each module of `studies` adds those in its METHODS."""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module

from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.station import nearest
from aws_recon.core.tasks import Network
from aws_recon.core.variables import COLUMNS
from aws_recon.errors import InputError, require, suggest
from aws_recon.methods import fusion, studies
from aws_recon.methods.best import Best
from aws_recon.methods.interface import Method
from aws_recon.methods.local import Local


class _Fusion:
    name = "fusion"
    draws = True

    def inputs(self, network: Network, settings: FillSettings) -> dict[str, list[str]]:
        return nearest(network.places, fusion.neighbour_count(network.timeline))

    def plan(
        self,
        network: Network,
        stations: Sequence[str],
        columns: Sequence[str],
        settings: FillSettings,
    ) -> dict[str, Delayed]:
        return fusion.plan(network, stations, columns, settings.realizations)


@cache
def methods() -> dict[str, Method]:
    found: list[Method] = [_Fusion()]
    for module in pkgutil.iter_modules(studies.__path__):
        found += getattr(import_module(f"{studies.__name__}.{module.name}"), "METHODS", ())
    return {method.name: method for method in (*found, Best(method_named))}


def require_libraries(settings: FillSettings) -> None:
    """So that a missing extra is heard of before the work that precedes the fill."""
    for column in COLUMNS:
        method = method_named(settings.method_of(column))
        if isinstance(method, Local) and method.library:
            require(method.library, "studies")


def method_named(name: str) -> Method:
    if name not in methods():
        raise InputError(f"Unknown method {name!r}. {suggest(name, methods())}")
    return methods()[name]
