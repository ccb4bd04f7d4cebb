"""What the stages of one run share: doing the tasks that are due, and noting who failed."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

import xarray as xr
from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.catalog.subnetworks import Subnetwork
from aws_recon.core.tasks import opaque, task
from aws_recon.errors import InputError
from aws_recon.pipeline.cluster import outcomes
from aws_recon.pipeline.cubes import Cube, Header, frame_of
from aws_recon.pipeline.outputs import DRAFTS, OUTDATED, PREVIOUS, Publication, Record
from aws_recon.pipeline.progress import say, showing
from aws_recon.pipeline.receipts import Output, Receipts, Slot
from aws_recon.pipeline.store import Store, chunk_checksums
from aws_recon.storage.cache import Cache
from aws_recon.storage.folder import Folder
from aws_recon.storage.keys import key_of
from aws_recon.storage.text import some, without_credentials

Errors = dict[str, Exception]
SUBNETWORKS = "subnetworks"  # the attribute of a store that lists them


def stations_own(error: Exception) -> bool:
    """Storage that is full or away would fail every other station as well."""
    return not isinstance(error, OSError)


def describe(error: Exception) -> str:
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return without_credentials(f"{kind}{error}")


@dataclass(frozen=True)
class Job:
    """One task for each station, or each file."""

    stage: str  # its folder in the cache
    label: str  # of its progress bar
    keys: Mapping[str, str]  # each changes whenever that task's result might
    tasks: Callable[[list[str]], Mapping[str, Delayed]]  # called only for those that are due
    output: Callable[[Any], Output] = lambda result: result  # runs beside each task
    batches: Callable[[list[str]], Iterable[list[str]]] = lambda names: [names]
    bearable: Callable[[Exception], bool] = stations_own  # other errors end the run
    redo: Collection[str] = ()  # those that are due although they have a receipt


@dataclass
class Work:
    subnetwork: Subnetwork
    cache: Cache
    publication: Publication
    top: Folder  # that of the whole run, whose subnetworks share their downloads
    others: list[str] = field(default_factory=list)  # the subnetworks in folders below this one
    failures: Errors = field(default_factory=dict)  # by station
    _used: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @property
    def catalog(self) -> Catalog:
        return self.subnetwork.catalog

    def do(
        self, job: Job, store: Store | None = None, at_hand: Mapping[str, str] = {}
    ) -> tuple[Receipts, Errors]:
        """The receipt of each task, or why it failed. Arrays go to `store`, a row for each key.

        A task is due unless it has a receipt, its files, and its chunks' checksums `at_hand`.
        """
        self._used[job.stage] |= set(job.keys.values())
        slots = {
            name: Slot(self.cache, job.stage, key, (store, row, len(job.keys)) if store else None)
            for row, (name, key) in enumerate(job.keys.items())
        }
        files = {f"{job.stage}/{file}" for file in self.cache.names(job.stage)}
        each = self.cache.folder.each
        found = each(lambda name: slots[name].receipt(), slots)
        due = [
            name
            for name, receipt in found.items()
            if not receipt
            or name in job.redo
            or not files.issuperset(map(receipt.slot.name, receipt.files))
            or not all(chunk.checksum in at_hand for chunk in receipt.chunks.values())
        ]
        errors: Errors = {}
        with showing(job.label, len(due)) as advance:
            for batch in job.batches(due) if due else []:
                tasks = {
                    name: task(_save, opaque(slots[name]), job.output, result)
                    for name, result in job.tasks(batch).items()
                }
                ended = outcomes(tasks, advance, job.bearable)
                errors |= {name: end for name, end in ended.items() if isinstance(end, Exception)}
        found |= each(lambda name: slots[name].receipt(), due)
        receipts = {name: one for name, one in found.items() if one and name not in errors}
        if len(receipts) + len(errors) < len(slots):
            raise OSError(f"What the workers wrote to {self.cache.folder} cannot be seen here.")
        return receipts, errors

    def write_cube(
        self, name: str, job: Job, header: Callable[[Receipts], Header], base: Cube | None = None
    ) -> Cube | Errors:
        """The store `name`: the published one if it is current and whole, or else a draft.

        Only the stations that are due are computed. The chunks of the others are copied from
        wherever they are found intact, as are the arrays of `base` that the tasks do not give.
        """
        folder, drafts = self.cache.folder, f"{DRAFTS}/{name}"
        published, draft = Store(folder, name), Store(folder, f"{drafts}/{uuid4().hex}")
        places = drafts, f"{OUTDATED}/{name}", f"{PREVIOUS}/{name}", name
        # No old chunk can serve unless a task has its receipt, as none has after a new month.
        filed = {file.partition(".")[0] for file in self.cache.names(job.stage)}
        reusable = not filed.isdisjoint(job.keys.values())
        found = {place: folder.checksums(place) for place in places if reusable}
        if base:
            found[base.store.name] = chunk_checksums(base.rows.values())
        # By checksum, so it does not matter in which version or row a chunk lies.
        at_hand = {mark: f"{at}/{file}" for at in found for file, mark in found[at].items()}
        receipts, errors = self.do(job, draft, at_hand)
        if errors:
            return errors
        rows = {one: (base.rows[one] if base else {}) | r.chunks for one, r in receipts.items()}
        head, wanted = header(receipts), chunk_checksums(rows.values())
        frame = self._frame(list(rows), head)
        contents = key_of(frame.attrs, head.timeline, head.attributes, head.coordinates, rows)
        # With its list of checksums, so that another version in its place does not pass for it.
        key = key_of(contents, listed := published.listed())
        current, damage = key == self.publication.known.get(name, Record()).key, []
        if listed and (reusable or current):
            damage = published.damage(found.get(name) or folder.checksums(name))
        if damage:
            say(f"{name} is damaged ({some(damage, 3)}), so it is written anew.")
        elif current:
            folder.remove(drafts)
            return Cube(published, key, head, frame, rows, receipts)
        lacking = wanted.keys() - set(folder.files(draft.name))
        if not all(wanted[file] in at_hand for file in lacking):
            raise OSError(f"What the workers wrote to {folder} cannot be seen here.")
        folder.copy_all({f"{draft.name}/{file}": at_hand[wanted[file]] for file in lacking})
        draft.finish(frame, head.attributes, list(rows.values()))
        for older in {f"{drafts}/{one}" for one in folder.names(drafts)} - {draft.name}:
            folder.remove(older)
        return Cube(draft, key_of(contents, draft.listed()), head, frame, rows, receipts)

    def give_up(self, errors: Errors, survivors: int) -> None:
        """Go on without these stations, unless none is left."""
        self.failures |= errors
        if self.failures and not survivors:
            raise next(iter(self.failures.values()))

    def drop_unused_receipts(self) -> None:
        for stage, keys in self._used.items():
            for name in self.cache.names(stage):
                if name.partition(".")[0] not in keys:
                    self.cache.remove(f"{stage}/{name}")

    def _frame(self, stations: list[str], header: Header) -> xr.Dataset:
        frame = frame_of(self.catalog, stations, header.timeline).assign_coords(header.coordinates)
        frame.attrs["inputs"] = json.dumps(header.inputs)
        if self.others:
            frame.attrs[SUBNETWORKS] = json.dumps(self.others)
        if absent := {one: describe(why) for one, why in self.failures.items()}:
            frame.attrs["failed_stations"] = json.dumps(absent, sort_keys=True)
        return frame


def _save(slot: Slot, output: Callable[[Any], Output], result: Any) -> None:
    slot.save(output(result))
