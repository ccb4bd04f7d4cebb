"""Fusion as Dask tasks: a background for each station, which its neighbours' fits share."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from dask.delayed import Delayed

from aws_recon.core.beside import with_witnesses
from aws_recon.core.evidence import evidence_for_fill
from aws_recon.core.learned import Learned
from aws_recon.core.station import Arrays, Station, nearest
from aws_recon.core.tasks import Network, task
from aws_recon.core.timeline import Timeline
from aws_recon.methods.estimate import Estimate
from aws_recon.methods.fusion.background import Background, background_of, regressors_of
from aws_recon.methods.fusion.estimates import estimates_of
from aws_recon.methods.fusion.extent import note_extent
from aws_recon.methods.fusion.holes import gaps_of, regimes, spliced, without


@dataclass(frozen=True, eq=False)
class Neighbour:
    """Only what serves as evidence, as it stays in memory until all its neighbours are done."""

    station: Station
    background: Background
    learned: Arrays

    def __sizeof__(self) -> int:  # so that a cluster knows what moving it costs
        arrays = (*self.station.values.values(), *self.station.predictors.values())
        return sum(one.nbytes for one in arrays) + self.background.__sizeof__()


def neighbour_count(timeline: Timeline) -> int:
    return 24 if timeline.daily else 11


def plan(
    network: Network, stations: Sequence[str], columns: Sequence[str], realizations: int = 0
) -> dict[str, Delayed]:
    """For each station, a task that gives an `Estimate` of each column that it has measured."""
    around = nearest(network.places, neighbour_count(network.timeline))
    inputs = with_witnesses(network, around)
    neighbour = cache(lambda other: task(_as_neighbour, network.load(other)))

    def fused(station: str) -> Delayed:
        own, asked = network.load(station), (columns, realizations)
        if station in network.learned:
            others = [network.load(other) for other in around[station]]
            return task(_fuse_as_before, own, others, *asked, network.learned[station])
        return task(_fuse, own, list(map(neighbour, around[station])), *asked, inputs[station])

    return {station: fused(station) for station in stations}


def _measured(station: Station) -> list[str]:
    """The columns that there is anything to learn from. Radiation by night teaches nothing."""
    return [
        column
        for column, series in station.values.items()
        if (variable := station.variables[column]).weather
        and (np.isfinite(series) & ~(station.sun.dark & variable.follows_sun)).any()
    ]


def _as_neighbour(station: Station, learned: Learned | None = None) -> Neighbour | None:
    learned, nothing = learned or Learned(), np.full(len(station.timeline), np.nan)
    columns = learned("columns", lambda: station.variables.leading(_measured(station))).tolist()
    if not columns:
        return None
    values = {column: station.values.get(column, nothing).astype("f4") for column in columns}
    slim = evidence_for_fill(replace(station, values=values, companions={}), learned / "predictors")
    return Neighbour(slim, _background(slim, (), learned), learned.arrays)


def _background(station: Station, absent: Collection[str], learned: Learned) -> Background:
    reduced = without(station, absent)
    return background_of(reduced, regressors_of(reduced, learned / "regressors"), learned)


def _fuse(
    station: Station,
    neighbours: Sequence[Neighbour | None],
    columns: Sequence[str],
    realizations: int,
    others: Sequence[str],
) -> dict[str, Estimate]:
    """Each station keeps its own copy of what its neighbours learned, so that it can be fitted
    again at another time than they."""
    learned = Learned()
    for rank, one in enumerate(neighbours):
        theirs = one.learned if one else {"columns": np.array([], str)}
        # On a worker these are views of one buffer, and would keep the whole neighbour in memory.
        (learned / "neighbours" / rank).adopt({name: a.copy() for name, a in theirs.items()})
    estimates = _estimates(station, neighbours, columns, realizations, learned)
    note_extent(learned, station, others, [one.station for one in neighbours if one])
    return {column: replace(one, learned=learned.arrays) for column, one in estimates.items()}


def _fuse_as_before(
    station: Station,
    others: Sequence[Station],
    columns: Sequence[str],
    realizations: int,
    arrays: Arrays,
) -> dict[str, Estimate]:
    learned = Learned(dict(arrays))
    neighbours = [_as_neighbour(one, learned / "neighbours" / n) for n, one in enumerate(others)]
    return _estimates(station, neighbours, columns, realizations, learned)


def _estimates(
    station: Station,
    neighbours: Sequence[Neighbour | None],
    columns: Sequence[str],
    realizations: int,
    learned: Learned,
) -> dict[str, Estimate]:
    if not _measured(station):
        return {}
    station = without(evidence_for_fill(station, learned / "predictors"))
    estimates: dict[str, Estimate] = {}
    for number, (absent, steps) in enumerate(regimes(station, learned)):
        if number and not (steps & gaps_of(station)).any():
            continue
        own = learned / "models" / number
        others = [
            _background(one.station, absent, own / "neighbours" / rank)
            if absent
            else one.background
            for rank, one in enumerate(neighbours)
            if one
        ]
        found = estimates_of(without(station, absent), others, realizations, own)
        estimates = {
            column: spliced(estimates[column], estimate, steps) if estimates else estimate
            for column, estimate in found.items()
            if column in columns
        }
    return estimates
