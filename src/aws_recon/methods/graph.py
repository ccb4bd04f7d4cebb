"""The tasks that fill a network."""

from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.beside import with_finer, with_witnesses
from aws_recon.core.refine import in_hours
from aws_recon.core.station import Arrays, Station
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.methods.estimate import Estimate
from aws_recon.methods.finish import finish
from aws_recon.methods.interface import all_inputs, merged
from aws_recon.methods.registry import method_named
from aws_recon.methods.studies.search import searching
from aws_recon.methods.subhourly.estimates import AtTheStep, everywhere

# These need only a gap's two edges. The others fill the hours of a record with shorter steps.
_AT_ANY_STEP = ("linear", "locf")


@dataclass(frozen=True, eq=False)
class Filled:
    arrays: Arrays  # as `finish.layout` lists them
    reliance: dict[str, dict[str, float]]  # column -> evidence -> share
    learned: Arrays = field(default_factory=dict)  # what fusion estimated, if it was fitted


def fill_inputs(network: Network, settings: FillSettings) -> dict[str, list[str]]:
    """The other stations on which each station's fill depends."""
    methods = [method_named(name) for name in _by_method(network, network.columns, settings)]
    hours = with_finer(in_hours(network))
    return with_witnesses(hours, all_inputs(methods, hours, settings))


def fill_tasks(
    network: Network,
    settings: FillSettings,
    stations: Iterable[str],
    columns: Iterable[str] | None = None,
    learned: Mapping[str, Delayed] | None = None,
) -> dict[str, Delayed]:
    """For each of `stations`, a task that gives its `Filled`: in `columns`, or else in all.

    A station that has the `Filled.learned` of an earlier fit in `learned` is not fitted again, so
    the network may be a short window. `methods.reuse` says when that is sound.
    """
    network = replace(network, learned=learned or {})
    network, stations = searching(network, settings), list(stations)
    hours, plans, of_hours = with_finer(in_hours(network)), [], []
    for name, own in _by_method(network, columns or network.columns, settings).items():
        if not network.timeline.subhourly:
            plans.append(method_named(name).plan(hours, stations, own, settings))
        elif name in _AT_ANY_STEP:
            plans.append(method_named(name).plan(network, stations, own, settings))
        else:
            of_hours.append(method_named(name).plan(hours, stations, own, everywhere(settings)))
    shared = opaque(settings)

    def filled(station: str) -> Delayed:
        parts, hourly = ([plan[station] for plan in some] for some in (plans, of_hours))
        by_hour = (hours.load(station), hourly) if hourly else ()
        return task(_finished, network.load(station), parts, shared, *by_hour)

    return {station: filled(station) for station in stations}


def _by_method(
    network: Network, columns: Iterable[str], settings: FillSettings
) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for column in columns:
        if (variable := network.variables[column]).weather:
            grouped.setdefault(settings.method_of(variable.name), []).append(column)
    return grouped


def _finished(
    station: Station,
    parts: Iterable[Mapping[str, Estimate]],
    settings: FillSettings,
    hours: Station | None = None,
    of_hours: Iterable[Mapping[str, Estimate]] = (),
) -> Filled:
    own, hourly = merged(*parts), merged(*of_hours)
    reliance = {column: estimate.reliance for column, estimate in (own | hourly).items()}
    brought: Any = AtTheStep(station, hours, hourly, settings) if hours else {}
    learned = next((one.learned for one in (own | hourly).values() if one.learned), {})
    return Filled(finish(station, ChainMap(own, brought), settings), reliance, learned)
