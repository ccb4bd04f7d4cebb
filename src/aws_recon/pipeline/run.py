"""One run: the stages in their order, and what each puts in the output folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

import pandas as pd
import xarray as xr

from aws_recon.catalog.model import Catalog
from aws_recon.catalog.subnetworks import MAIN, Subnetwork
from aws_recon.core.tasks import Network
from aws_recon.errors import InputError, suggest
from aws_recon.export.spreadsheet import csv_bytes
from aws_recon.methods.registry import require_libraries
from aws_recon.pipeline import deliver, extract, neighbours, releases, summary, update
from aws_recon.pipeline.cluster import keep_to_threads
from aws_recon.pipeline.cubes import Cube, network_from
from aws_recon.pipeline.holding import IF_REVISED, Hold, hold_to
from aws_recon.pipeline.ingest import Observations, ingest, ingest_table
from aws_recon.pipeline.models import MODEL, MODELS, model_names
from aws_recon.pipeline.outcome import Outcome
from aws_recon.pipeline.outputs import (
    CHECKED,
    OBSERVATIONS,
    PREDICTORS,
    RECONSTRUCTION,
    Basis,
    Record,
)
from aws_recon.pipeline.progress import say
from aws_recon.pipeline.reading import Readings, quickly_read, read_files
from aws_recon.pipeline.receipts import Receipts, joined_table
from aws_recon.pipeline.results import damage_of
from aws_recon.pipeline.searches import Searches
from aws_recon.pipeline.stages import STAGES, Stage
from aws_recon.pipeline.store import Store
from aws_recon.pipeline.versions import Version, compared, in_a_sentence
from aws_recon.pipeline.work import Work
from aws_recon.readers.files import SourceFile
from aws_recon.storage.keys import key_of
from aws_recon.storage.text import some

Result = TypeVar("Result")
# Threads are quicker for so few station-years of hours. A shorter record costs nearly a year's.
_FEW, _YEAR = 6, 366 * 24


class Run:
    def __init__(self, work: Work, files: list[SourceFile], revise: bool) -> None:
        self.others: list[Run] = []  # those of the other subnetworks
        self._work, self._publication, self._files = work, work.publication, files
        self._digests: Receipts = {}  # of each station, for the report
        self._release, self._revise = releases.binding_release(work.cache.folder), revise
        self._lost = False  # every one of a subnetwork's stations has failed

    @property
    def catalog(self) -> Catalog:
        return self._work.catalog

    def held(self) -> set[str]:
        """The stations of which it has files, by their ids in the catalog."""
        read = {one for receipt in self._readings.receipts for one in receipt.notes["stations"]}
        return read | {file.station for file in self._files if file.station}

    def rename(self, subnetwork: Subnetwork) -> None:
        work = self._work
        work.subnetwork = subnetwork
        work.failures = {subnetwork.id_of(one): error for one, error in work.failures.items()}
        if subnetwork.name == MAIN:
            work.others = [other._work.subnetwork.name for other in self.others]
        elif twins := list(subnetwork.twins):
            say(f"These {subnetwork.name} records stand beside another of their id: {some(twins)}.")

    def checked(self) -> Network:
        """What passed quality control, with its predictors, at the stations that were filled."""
        require_libraries(self.catalog.fill)
        network = network_from(self.catalog, self._checked, self._predictors, self._filled.rows)
        return self.searches.of(neighbours.with_others(network, self._checked_beside))

    def record(self) -> xr.Dataset:
        """The reconstruction, opened lazily."""
        return self._filled.store.open()

    @cached_property
    def searches(self) -> Searches:
        keys = neighbours.station_keys(self.catalog, self._checked, self._predictors)
        return Searches(self._work.cache, self.catalog.fill, keys)

    def write(self, folder: str, files: Mapping[str, bytes]) -> None:
        """Make these the files of a folder. They stay for as long as `checked()` is unchanged."""
        names, basis = [f"{folder}/{name}" for name in files], self._basis("qc")
        self._publication.refuse_foreign(names)
        for name, data in zip(names, files.values(), strict=True):
            self._publication.add_file(name, data, basis)
        self._publication.retire_others(folder)

    def finish(self, until: str = STAGES[-1]) -> Outcome:
        """Do what is missing, damaged or out of date, then put it all in place."""
        if until not in STAGES:
            raise InputError(f"Unknown stage {until!r}. {suggest(until, STAGES)}")
        stages = STAGES[: STAGES.index(until) + 1]
        if "fill" in stages:
            require_libraries(self.catalog.fill)
        self._choose_threads(until)
        for other in self.others:
            other._unless_lost(partial(other._draft, stages))
        below = [other for other in self.others if not other._lost]
        self._draft(stages)
        # Not before all is drafted, as each reads the drafts of the others.
        others = [other._published(stages) for other in below]
        failures = {
            one: why for run in (self, *self.others) for one, why in run._work.failures.items()
        }
        return replace(self._published(stages), failures=failures, others=others)

    def _choose_threads(self, until: str) -> None:
        runs = [self, *self.others]
        keep_to_threads(
            quickly_read([one for run in runs for one in run._files], until == "ingest")
        )
        if until != "ingest":
            steps = max(len(self._observations.cube.header.timeline), _YEAR)
            keep_to_threads(sum(len(run.catalog.stations) for run in runs) * steps <= _FEW * _YEAR)

    def _unless_lost(self, work: Callable[[], Result]) -> Result | None:
        """Where all stations of a subnetwork fail, the others go on without it."""
        try:
            return None if self._lost else work()
        except Exception as error:
            if self._work.subnetwork.name == MAIN or error not in self._work.failures.values():
                raise
            self._lost = True
            main = self.others[0]._work
            main.others.remove(self._work.subnetwork.name)
            main.failures |= self._work.failures
            return None

    def _beside(self, values: Callable[["Run"], Cube]) -> list[neighbours.Beside]:
        def cubes(run: Run) -> neighbours.Beside:
            return run.catalog, values(run), run._predictors

        return [one for run in self.others if (one := run._unless_lost(partial(cubes, run)))]

    def _draft(self, stages: Sequence[Stage]) -> None:
        for stage in stages:
            getattr(self, f"_draft_{stage}")(self._basis(stage))

    def _published(self, stages: Sequence[Stage]) -> Outcome:
        remarks = self._remarks() if "fill" in stages else []
        changed = self._publication.publish(self._basis(stages[-1]) | self._held_to)
        if self._revise and self._release and "fill" in stages:
            releases.let_go(self._publication.folder, self._release)
        self._work.drop_unused_receipts()
        counts = self._summary if "fill" in stages else None
        folder, written = self._publication.folder, list(self._publication.wanted)
        return Outcome(folder, written, changed, counts, self._work.failures, remarks)

    def _remarks(self) -> list[str]:
        """Before publishing, while the previous results still stand."""
        folder, remarks = self._publication.folder, []
        previous = Store(folder, RECONSTRUCTION)
        if (
            self._filled.store.name != RECONSTRUCTION
            and previous.format()
            and not damage_of(previous)
        ):
            table = compared(Version.of(previous), Version.of(self._filled.store))
            remarks.append(f"Since the previous results: {in_a_sentence(table)}.")
        if self._hold:
            remarks += [
                f"The values and verdicts of release {self._release} are kept as they were."
            ]
            if self._undone:
                remarks += [*self._undone, "To take that up, run with --revise."]
        elif names := releases.release_names(folder):
            remarks.append(
                f"The values of release {names[-1]} are open to revision until the next release. "
                f"To see what differs, run: aws-recon diff {folder}"
            )
        return remarks

    @cached_property
    def _hold(self) -> Hold | None:
        if self._revise or not self._release:
            return None
        release = releases.opened_release(self._publication.folder, self._release)
        return hold_to(release, self._checked, list(self._work.failures))

    @property
    def _held_to(self) -> Basis:
        """For what is out of date once the release is revised, or there is a newer one."""
        return {"release": "" if self._revise else self._release or ""}

    @cached_property
    def _readings(self) -> Readings:
        return read_files(self._work, self._files)

    @cached_property
    def _observations(self) -> Observations:
        return ingest(self._work, self._readings)

    @cached_property
    def _predictors(self) -> Cube:
        observations = self._observations.cube
        return extract.extract(self._work, list(observations.rows), observations.header.timeline)

    @cached_property
    def _checked(self) -> Cube:
        beside = self._beside(lambda run: run._observations.cube)
        return neighbours.check(self._work, self._observations.cube, self._predictors, beside)

    @cached_property
    def _judged(self) -> Receipts:
        """Each station's episodes, as the reconstruction has them."""
        if not self._hold:
            return self._checked.receipts
        network = network_from(self.catalog, self._checked, self._predictors, self._checked.rows)
        network = neighbours.with_others(network, self._checked_beside)
        keys = neighbours.station_keys(self.catalog, self._checked, self._predictors)
        return update.compared(self._work, self._hold, self._checked, network, keys)

    @cached_property
    def _undone(self) -> list[str]:
        """What the release keeps this run from changing."""
        if not self._hold:
            return []
        return self._hold.left_undone(
            {one: r.notes["differing"] for one, r in self._judged.items()}
        )

    @cached_property
    def _checked_beside(self) -> list[neighbours.Beside]:
        return self._beside(lambda run: run._checked)

    @cached_property
    def _filled(self) -> Cube:
        return neighbours.fill(
            self._work,
            self._checked,
            self._predictors,
            self._hold,
            self._judged,
            self.searches,
            self._checked_beside,
        )

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summary.summary_table(self._checked.receipts, self._filled.receipts)

    def _basis(self, until: str) -> Basis:
        """A key for each stage's results. What rests on another key is out of date."""
        catalog, observed = self.catalog, self._observations.cube
        results: dict[str, Callable[[], object]] = {
            "ingest": lambda: (observed.digests, observed.header.timeline),
            "extract": lambda: self._predictors.digests,
            "qc": lambda: neighbours.keys_of(
                [(catalog, self._checked, self._predictors), *self._checked_beside]
            ),
            "fill": lambda: deliver.file_keys(catalog, self._filled),
        }
        reached = STAGES[: STAGES.index(until) + 1]
        return {stage: key_of(result()) for stage, result in results.items() if stage in reached}

    def _draft_ingest(self, basis: Basis) -> None:
        self._store(OBSERVATIONS, self._observations.cube, basis)
        self._table("ingest", ingest_table(self._observations), basis)
        self._joined_table("rejected_samples", self._observations.built, basis)

    def _draft_extract(self, basis: Basis) -> None:
        self._store(PREDICTORS, self._predictors, basis)
        if len(holes := extract.holes(self._predictors.receipts)):
            self._table("predictor_holes", holes, basis)
            say(f"The predictors have {len(holes):,} holes, which predictor_holes.csv lists.")

    def _draft_qc(self, basis: Basis) -> None:
        self._store(CHECKED, self._checked, basis)
        self._joined_table("episodes", self._judged, basis)
        if self._undone:
            text = "".join(f"{line}\n" for line in self._undone)
            self._publication.add_file(releases.UNREVISED, text.encode(), basis | self._held_to)
            self._joined_table(IF_REVISED, self._checked.receipts, basis | self._held_to)

    def _draft_fill(self, basis: Basis) -> None:
        self._store(RECONSTRUCTION, self._filled, basis)
        self._table("summary", self._summary, basis)
        self._table("reliance", neighbours.reliance(self._filled.receipts, self._hold), basis)
        for station, name in model_names(self._filled.rows).items():
            receipt = self._filled.receipts[station]
            if (mark := receipt.files.get(MODEL)) and not self._publication.keep(name, mark, basis):
                self._publication.add_file(name, receipt.file(MODEL), basis)
        self._publication.retire_others(MODELS)
        network = self.checked()
        variables = {network.variables[column] for column in network.columns}
        methods = [
            (self.catalog.fill.method_of(one.name), one.name) for one in variables if one.weather
        ]
        for name, table in self.searches.tables(network, methods, self._filled.rows).items():
            self._table(name, table, basis)

    def _draft_export(self, basis: Basis) -> None:
        self._digests = deliver.export(self._work, self._filled, self._judged, basis)

    def _draft_report(self, basis: Basis) -> None:
        stations, network = list(self._filled.rows), self.checked()
        accuracy = self._hold.accuracy(self.catalog, self._filled) if self._hold else b""
        key = key_of(basis["qc"], stations)
        accuracy = accuracy or deliver.accuracy_table(self._work, network, key)
        self._publication.add_file("accuracy.csv", accuracy, basis)
        below = {
            name: (run._filled, run._digests)
            for run in self.others
            if (name := run._work.subnetwork.name) in self._work.others
        }
        deliver.report(self._work, self._filled, self._digests, basis, below)

    def _store(self, name: str, cube: Cube, basis: Basis) -> None:
        arrays = sorted([*cube.header.attributes, *map(str, cube.frame.coords)])
        self._publication.add(name, cube.store.name, Record(cube.key, basis, arrays))

    def _table(self, name: str, table: pd.DataFrame, basis: Basis) -> None:
        self._publication.add_file(f"{name}.csv", csv_bytes(table), basis)

    def _joined_table(self, name: str, receipts: Receipts, basis: Basis) -> None:
        self._publication.add_file(f"{name}.csv", joined_table(receipts.values()), basis)
