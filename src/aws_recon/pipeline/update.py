"""A run after a release: setting today's judgement beside it, and filling only what it lacks."""

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from dask.delayed import Delayed

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.beside import coarser
from aws_recon.core.metadata import split_name
from aws_recon.core.station import Arrays, Station
from aws_recon.core.tasks import Network, during, opaque, task
from aws_recon.export.spreadsheet import csv_bytes, read_csv
from aws_recon.methods.finish import finish, self_evident, wanted
from aws_recon.methods.graph import Filled, fill_inputs, fill_tasks
from aws_recon.methods.reuse import context_days, still_holds
from aws_recon.pipeline import summary
from aws_recon.pipeline.cubes import Cube, blank
from aws_recon.pipeline.holding import Hold
from aws_recon.pipeline.models import model_files, outline_task
from aws_recon.pipeline.receipts import TABLE, Output, Receipt, Receipts
from aws_recon.pipeline.store import Store
from aws_recon.pipeline.work import Job, Work
from aws_recon.qc.episodes import FIELDS, episodes_of, notes_of
from aws_recon.storage.keys import key_of

_WINDOWS_APART_DAYS = 30  # so that most stations have the same window, and share its tasks
_OF_QC = ("observed", "qc", "verdict")

_Row = tuple[Store, int, list[str]]  # a station's row of checked.zarr, and the arrays that it has


def compared(
    work: Work, hold: Hold, checked: Cube, network: Network, keys: Mapping[str, str]
) -> Receipts:
    """For each station: its episodes as the record will have them, and some notes.

    `keys` stand for all that each `Station` holds. The notes are:

    - `differing`: counts of what the release has otherwise
    - `edge`: the step from which its new gaps need the record, or None if it has none to fill
    - `as_fitted`: whether its past is still the one that the release's models were made for
    - `holds_beside`: the stations with which its own model serves the new time, if it does
    """
    settings = work.catalog.fill
    reusing = context_days(network, settings) is not None
    inputs = fill_inputs(network, settings) if reusing else {}

    def tasks(stations: list[str]) -> dict[str, Delayed]:
        table, shared = hold.table("episodes"), (opaque(hold), opaque(settings))
        table = pd.DataFrame(columns=FIELDS) if table is None else table
        return {
            one: task(
                _compared,
                network.load(one),
                opaque(_row(checked, one)),
                opaque(checked.receipts[one]),
                opaque(table[table.station == one]),
                opaque(inputs.get(one)),
                *shared,
            )
            for one in stations
        }

    shared = key_of(hold.key, settings)
    keys = {
        one: key_of(shared, keys[one], checked.receipts[one].digest, inputs.get(one))
        for one in checked.rows
    }
    job = Job("compare", "Comparing with the release", keys, tasks, bearable=lambda error: False)
    return work.do(job)[0]


def update_tasks(
    network: Network,
    settings: FillSettings,
    stations: list[str],
    comparison: Receipts,
    hold: Hold,
    checked: Cube,
) -> dict[str, Delayed]:
    """For each of `stations`, a task that gives all of its arrays.

    Where the release's model still holds, it fills the new gaps on a window at the record's end.
    Elsewhere the method learns from the whole record again.
    """
    context, shared, rules = context_days(network, settings), opaque(hold), opaque(settings)
    reused = [] if context is None else _with_sound_models(network, settings, stations, comparison)
    learned = {one: task(_learned, shared, one) for one in reused}
    steps, day = len(network.timeline), network.timeline.steps_per_day
    fills, alike = {}, defaultdict(list)
    for one in stations:
        if (edge := comparison[one].notes["edge"]) is None:
            fills[one] = task(_by_rule, network.load(one), rules)
        elif one in learned:
            length, apart = steps - edge + (context or 0) * day, _WINDOWS_APART_DAYS * day
            alike[max(steps - math.ceil(length / apart) * apart, 0)].append(one)
        else:
            alike[0].append(one)
    for start, some in alike.items():
        own = {one: learned[one] for one in some if one in learned}
        fills |= fill_tasks(during(network, slice(start, None)), settings, some, learned=own)

    def added(one: str) -> Delayed:
        model = learned.get(one), outline_task(network, settings, one)
        return task(_added, fills[one], *model, shared, one, opaque(_row(checked, one)))

    return {one: added(one) for one in stations}


def _with_sound_models(
    network: Network, settings: FillSettings, stations: list[str], comparison: Receipts
) -> list[str]:
    """A model has its neighbours' levels in it, so their past must be unchanged too."""
    inputs = fill_inputs(network, settings)
    sound = {one for one, receipt in comparison.items() if receipt.notes["as_fitted"]}
    sound |= {place.id for other in coarser(network) for place in other.places}  # never in a model
    return [
        one
        for one in stations
        if comparison[one].notes["holds_beside"] == inputs[one]
        and sound.issuperset([one, *inputs[one]])
    ]


def _learned(hold: Hold, station: str) -> Arrays:
    return hold.model(station).learned


def _row(checked: Cube, station: str) -> _Row:
    return checked.store, checked.index[station], [*checked.rows[station]]


def _compared(
    station: Station,
    row: _Row,
    receipt: Receipt,
    earlier: pd.DataFrame,
    inputs: list[str] | None,
    hold: Hold,
    settings: FillSettings,
) -> Output:
    store, index, names = row
    version, name = hold.release.version, station.place.id
    today = store.read(index, (one for one in names if split_name(one)[1] in _OF_QC))
    needed = [one for one in version.names if split_name(one)[1] in ("", "source", *_OF_QC)]
    released = version.read(name, needed)
    held, episodes = hold.applied(today, released), receipt.file(TABLE)
    if not all(np.array_equal(held[one], today[one], equal_nan=True) for one in today):
        # A fault that still lasts is one episode, as today's note describes it.
        fresh = notes_of(read_csv(episodes))
        lasting = [one for one in fresh if one.steps(station.timeline)[1] > hold.steps.stop]
        notes = [*lasting, *notes_of(earlier), *fresh]
        episodes = csv_bytes(episodes_of(name, station.timeline, station.variables, held, notes))
    model = hold.model(name)
    holds = inputs is not None and still_holds(model.learned, station, inputs)
    facts = {
        "differing": hold.differing(today | station.values, released),
        "edge": _edge(station, released, hold, settings),
        "as_fitted": model.describes(station, hold.steps, settings),
        "holds_beside": inputs if holds else None,
    }
    return Output(files={TABLE: episodes}, notes=facts)


def _edge(station: Station, released: Arrays, hold: Hold, settings: FillSettings) -> int | None:
    """The first step that is new or, if that is earlier, the last observation before a new gap."""
    steps = len(station.timeline)
    first, gapped = steps, False
    for column, values in station.values.items():
        known, gaps = np.isfinite(values), wanted(station, column, settings)
        unreleased = np.ones(steps, bool)
        # Draws that the release lacks are made for its gaps too.
        if column in released and settings.realizations in (0, hold.release.version.draws):
            unreleased[hold.steps] = ~hold.valued(released, column, known)
        first = np.flatnonzero(unreleased & known).min(initial=first)
        if (new_gaps := unreleased & gaps).any():
            first = min(first, np.flatnonzero(known[: new_gaps.argmax()]).max(initial=0))
            gapped |= (new_gaps & ~self_evident(station, column)).any()
    return int(first) if gapped else None


def _by_rule(station: Station, settings: FillSettings) -> Filled:
    return Filled(finish(station, {}, settings), {})


def _added(
    filled: Filled,
    reused: Arrays | None,
    outline: Arrays | None,
    hold: Hold,
    station: str,
    row: _Row,
) -> Output:
    store, index, names = row
    today = store.read(index, names)
    steps, version = len(today[names[0]]), hold.release.version
    for name, recent in filled.arrays.items():
        today[name] = blank(recent.dtype, (*recent.shape[:-1], steps))
        today[name][..., -recent.shape[-1] :] = recent
    arrays = hold.applied(today, version.read(station, version.names))
    notes: dict[str, Any] = {"reliance": filled.reliance, "counts": summary.source_counts(arrays)}
    files = model_files(reused or filled.learned, outline)
    return Output(arrays, files, notes | {"verdicts": summary.verdict_counts(arrays)})
