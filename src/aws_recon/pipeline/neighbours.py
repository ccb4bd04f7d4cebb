"""The `qc` and `fill` stages, where a station's result depends on its neighbours too."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.catalog.qc import Correction, Exclusion, QcSettings
from aws_recon.core.beside import ids_around
from aws_recon.core.predictors import breaks_in
from aws_recon.core.refine import parts_of
from aws_recon.core.station import Arrays, Place, unit_vectors
from aws_recon.core.tasks import Network, task
from aws_recon.export.spreadsheet import csv_bytes
from aws_recon.methods.graph import Filled, fill_inputs, fill_tasks
from aws_recon.pipeline import summary
from aws_recon.pipeline.cluster import outcomes, width
from aws_recon.pipeline.cubes import Cube, Header, described, network_from
from aws_recon.pipeline.holding import Hold
from aws_recon.pipeline.models import model_files, outline_task
from aws_recon.pipeline.outputs import CHECKED, RECONSTRUCTION
from aws_recon.pipeline.receipts import TABLE, Output, Receipts
from aws_recon.pipeline.searches import Searches
from aws_recon.pipeline.update import update_tasks
from aws_recon.pipeline.work import Errors, Job, Work, stations_own
from aws_recon.qc.graph import qc_inputs, qc_tasks
from aws_recon.qc.trial import Checked
from aws_recon.storage.keys import key_of

# A batch and its neighbours are all that is in memory at once, however large the network.
_BATCH_PER_WORKER = 32  # stations of hourly or longer steps
_LEAST_BATCH = 10  # a smaller one spends most of its time on its neighbours

Beside = tuple[Catalog, Cube, Cube]  # another subnetwork, with its values and its predictors
Tasks = Callable[[Network, list[str]], Mapping[str, Delayed]]


@dataclass(frozen=True)
class _Stage:
    store: str
    name: str
    label: str
    settings: Callable[[str], Any]  # all of the catalog that bears on a station's result
    neighbours: Callable[[Network], Mapping[str, Sequence[str]]]  # whose data bears on it
    tasks: Tasks
    output: Callable[[Any], Output] = lambda result: result


def check(work: Work, observations: Cube, predictors: Cube, beside: Sequence[Beside]) -> Cube:
    catalog = work.catalog
    stage = _Stage(
        CHECKED,
        "qc",
        "Checking quality",
        settings=lambda station: rules_of(catalog, [station]),
        neighbours=lambda network: qc_inputs(network, catalog.qc),
        tasks=lambda network, ids: qc_tasks(network, *rules_of(catalog, ids_around(network)), ids),
        output=_checked_output,
    )
    return _write(work, stage, observations, predictors, list(predictors.rows), beside)


def fill(
    work: Work,
    checked: Cube,
    predictors: Cube,
    hold: Hold | None,
    compared: Receipts,
    searches: Searches,
    beside: Sequence[Beside],
) -> Cube:
    """The reconstruction holds what the fill gives, and the rest of what QC gave."""
    settings, released = work.catalog.fill, hold and hold.key

    def tasks(network: Network, ids: list[str]) -> dict[str, Delayed]:
        if hold:
            return update_tasks(searches.of(network), settings, ids, compared, hold, checked)
        fills = fill_tasks(searches.of(network), settings, ids)
        return {
            one: task(_filled_output, filled, outline_task(network, settings, one))
            for one, filled in fills.items()
        }

    stage = _Stage(
        RECONSTRUCTION,
        "fill",
        "Filling gaps",
        settings=lambda station: (settings, released),
        neighbours=lambda network: fill_inputs(network, settings),
        tasks=tasks,
    )
    return _write(work, stage, checked, predictors, list(checked.rows), beside, base=checked)


def rules_of(
    catalog: Catalog, stations: Collection[str]
) -> tuple[QcSettings, list[Exclusion], list[Correction]]:
    """The `qc`, `exclude` and `corrections` sections, without what concerns only other stations."""

    def theirs(scopes: Sequence[Any]) -> list[Any]:
        return [scope for scope in scopes if scope.station is None or scope.station in stations]

    own = {"tests": theirs(catalog.qc.tests), "keep": theirs(catalog.qc.keep)}
    return catalog.qc.model_copy(update=own), theirs(catalog.exclude), theirs(catalog.corrections)


def station_keys(catalog: Catalog, values: Cube, predictors: Cube) -> dict[str, str]:
    """For each station, a key of all that its `Station` holds."""
    columns = catalog.table.among(values.header.attributes)
    changes = breaks_in(predictors.header.attributes)
    shape = key_of(values.header.timeline, columns, catalog.variables, changes)
    return {
        place.id: key_of(
            shape,
            place,
            catalog.breaks_of(place.id),
            [cube.digests[place.id] for cube in (values, predictors)],
        )
        for place in catalog.places
        if place.id in values.rows and place.id in predictors.rows
    }


def keys_of(subnetworks: Sequence[Beside]) -> dict[str, str]:
    return {one: key for cubes in subnetworks for one, key in station_keys(*cubes).items()}


def with_others(network: Network, beside: Sequence[Beside]) -> Network:
    others = [
        network_from(catalog, values, predictors, filter(values.rows.__contains__, predictors.rows))
        for catalog, values, predictors in beside
    ]
    return replace(network, others=others)


def compact_batches(places: Sequence[Place], size: int) -> Iterator[list[str]]:
    """Halves the stations across their longest extent, until there are `size` at most."""
    if len(places) <= size:
        yield [place.id for place in places]
        return
    points = unit_vectors(*np.array([(one.latitude, one.longitude) for one in places]).T)
    order = np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")
    for half in np.array_split(order, 2):
        yield from compact_batches([places[index] for index in half], size)


def _write(
    work: Work,
    stage: _Stage,
    values: Cube,
    predictors: Cube,
    stations: list[str],
    beside: Sequence[Beside],
    base: Cube | None = None,
) -> Cube:
    """A station that fails is dropped, and its neighbours are done as if it had never been."""
    catalog = work.catalog
    network = with_others(network_from(catalog, values, predictors, stations), beside)
    places, others = {place.id: place for place in network.places}, stage.neighbours(network)
    held = keys_of([(catalog, values, predictors), *beside])
    own = {one: key_of(key, stage.settings(one)) for one, key in held.items()}
    size = max(_BATCH_PER_WORKER * width() // parts_of(network.timeline), _LEAST_BATCH)
    job = Job(
        stage.name,
        stage.label,
        {one: key_of([own[each] for each in (one, *others[one])]) for one in stations},
        lambda batch: stage.tasks(network, batch),
        stage.output,
        lambda ids: compact_batches([places[one] for one in ids], size),
    )

    def header(receipts: Receipts) -> Header:
        names = [name for receipt in receipts.values() for name in receipt.chunks]
        names += base.header.attributes if base else []
        inputs = values.header.inputs | predictors.header.inputs
        return Header(network.timeline, described(catalog, names, values.header), inputs)

    if isinstance(written := work.write_cube(stage.store, job, header, base), Cube):
        return written
    broken = _failing_alone(network, stage.tasks, written) or written
    rest = [one for one in stations if one not in broken]
    work.give_up(broken, len(rest))
    return _write(work, stage, values, predictors, rest, beside, base)


def _failing_alone(network: Network, tasks: Tasks, errors: Errors) -> Errors:
    """Tells the stations that are broken from those that only have a broken neighbour."""
    alone = {
        place.id: task(
            bool, tasks(replace(network, places=[place], others=()), [place.id])[place.id]
        )
        for place in network.places
        if place.id in errors and len(errors) > 1
    }
    ended = outcomes(alone, lambda amount: None, stations_own)
    return {station: end for station, end in ended.items() if isinstance(end, Exception)}


def _checked_output(checked: Checked) -> Output:
    episodes = {TABLE: csv_bytes(checked.episodes)}
    return Output(checked.arrays, episodes, summary.verdict_counts(checked.arrays))


def _filled_output(filled: Filled, outline: Arrays | None) -> Output:
    notes = {"reliance": filled.reliance, "counts": summary.source_counts(filled.arrays)}
    return Output(filled.arrays, model_files(filled.learned, outline), notes)


def reliance(filled: Receipts, hold: Hold | None) -> pd.DataFrame:
    """A series that was filled before the release keeps its shares, as most of its fills do."""
    rows = [
        (station, column, evidence, round(share, 4))
        for station, receipt in filled.items()
        for column, shares in receipt.notes["reliance"].items()
        for evidence, share in shares.items()
    ]
    table = pd.DataFrame(rows, columns=["station", "variable", "evidence", "share"])
    if not hold or (released := hold.table("reliance")) is None:
        return table
    known = set(zip(released.station, released.variable, strict=True))
    return pd.concat([released, table.loc[[row[:2] not in known for row in rows]]])
