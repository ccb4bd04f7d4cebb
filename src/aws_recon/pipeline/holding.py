"""Holding a run to the newest release: what was released stays, and the rest is added."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aws_recon.catalog.model import Catalog
from aws_recon.core.flags import Check, Source, Verdict, is_among
from aws_recon.core.metadata import split_name
from aws_recon.core.station import Arrays
from aws_recon.errors import InputError
from aws_recon.evaluation.accuracy import sample_length
from aws_recon.export.spreadsheet import read_csv
from aws_recon.pipeline.cubes import Cube, blank
from aws_recon.pipeline.models import Model, model_names
from aws_recon.pipeline.releases import Release
from aws_recon.storage.keys import key_of
from aws_recon.storage.text import some

IF_REVISED = "episodes_if_revised"
_RULES = {"exclude": Check.EXCLUDED, "keep": Check.KEPT, "corrections": Check.CORRECTED}
_CAUSES = {
    "readings": "The files now give other readings than release {name} has: {extent}.",
    "verdicts": "Quality control would now judge release {name} otherwise: {extent}. "
    f"See {IF_REVISED}.csv.",
    **{
        section: f"The catalog's `{section}` is not heeded in release {{name}}: {{extent}}."
        for section in _RULES
    },
}
_OF_THE_VALUE = ("", "source", "lower", "upper", "realizations")  # roles of arrays
_OF_THE_FILL = ("fill", "predictors")  # sections of the catalog


@dataclass(frozen=True, eq=False)
class Hold:
    release: Release
    steps: slice  # the release's, on today's axis
    key: str

    def valued(self, released: Arrays, column: str, observed: np.ndarray) -> np.ndarray:
        """The steps whose value stays, on the release's axis. `observed` are today's good steps.

        A reading that was rejected and left empty may still be filled, as when its sensor works
        again. But it stays empty if quality control would now pass it.
        """
        passed = _judged(released, column) & observed[self.steps]
        return (
            np.isfinite(released[column]) | (released[f"{column}_source"] == Source.CALM) | passed
        )

    def applied(self, today: Arrays, released: Arrays) -> Arrays:
        """Today's arrays of a station, with the released values and verdicts as they were.

        A step that had neither was never released, so a late file may still give it both.
        """
        arrays = dict(today)
        for column in (column for column in self.release.version.columns if column in released):
            observed = is_among(today[f"{column}_verdict"], (Verdict.GOOD, Verdict.SUSPECT))
            valued = self.valued(released, column, observed)
            held = valued | _judged(released, column)
            for name in (name for name in today if split_name(name)[0] == column):
                arrays[name] = today[name].copy()
                if (old := released.get(name)) is None or old.shape[:-1] != today[name].shape[:-1]:
                    old = self._absent(name, today[name], released)
                stays = valued if split_name(name)[1] in _OF_THE_VALUE else held
                np.copyto(arrays[name][..., self.steps], old, "unsafe", stays)
        return arrays

    def differing(self, checked: Arrays, released: Arrays) -> dict[str, int]:
        """How many released steps of a station are otherwise today, for each of the `_CAUSES`."""
        counts, today = Counter[str](), {name: one[self.steps] for name, one in checked.items()}
        for column in (column for column in self.release.version.columns if column in released):
            held = np.isfinite(released[column]) | _judged(released, column)
            read, now = released[f"{column}_observed"], today[f"{column}_observed"]
            other = (read != now) & (np.isfinite(read) | np.isfinite(now))
            turned = released[f"{column}_verdict"] != today[f"{column}_verdict"]
            bits = released[f"{column}_qc"] ^ today[f"{column}_qc"]
            found = {section: bits & check > 0 for section, check in _RULES.items()}
            corrected = (released[f"{column}_source"] == Source.CORRECTED) & ~turned
            found["corrections"] |= corrected & (released[column] != today[column])
            for kind, steps in (found | {"verdicts": turned}).items():
                counts[kind] += int((held & steps & ~other).sum())
            counts["readings"] += int((held & other).sum())
        return dict(counts)

    def table(self, name: str) -> pd.DataFrame | None:
        return read_csv(data) if (data := self.release.file(f"{name}.csv")) else None

    def model(self, station: str) -> Model:
        """One that is lost or damaged costs only the time of fitting it again."""
        with suppress(KeyError, InputError):
            return Model.from_bytes(
                self.release.file(model_names(self.release.version.rows)[station])
            )
        return Model({}, {})

    def _absent(self, name: str, today: np.ndarray, released: Arrays) -> np.ndarray:
        """For an array that the release lacks. Today's draws serve only in its gaps."""
        column, role = split_name(name)
        if role != "realizations":
            return blank(today.dtype, len(released[column]))
        filled = np.isfinite(released[f"{column}_lower"]) & np.isfinite(today[..., self.steps])
        return np.where(filled, today[..., self.steps], released[column])

    def left_undone(self, differing: Mapping[str, Mapping[str, int]]) -> list[str]:
        """What the user must hear, given each station's counts."""
        remarks = []
        for kind, cause in _CAUSES.items():
            counts = {station: own.get(kind, 0) for station, own in differing.items()}
            if stations := [station for station, count in counts.items() if count]:
                extent = f"{sum(counts.values()):,} values, at {some(stations)}"
                remarks.append(cause.format(name=self.release.name, extent=extent))
        return remarks

    def accuracy(self, catalog: Catalog, filled: Cube) -> bytes:
        """The release's accuracy.csv if it still describes the record, or else nothing."""
        version, today = self.release.version, catalog.model_dump(mode="json", by_alias=True)
        alike = (
            all(today[one] == version.catalog.get(one) for one in _OF_THE_FILL)
            and version.rows.keys() == filled.rows.keys()
            and version.columns == catalog.table.among(filled.header.attributes)
        )
        ample = len(version.timeline) >= sample_length(version.timeline)
        return self.release.file("accuracy.csv") if alike and ample else b""


def _judged(released: Arrays, column: str) -> np.ndarray:
    return released[f"{column}_verdict"] != Verdict.UNCHECKED


def hold_to(release: Release, checked: Cube, failed: list[str]) -> Hold:
    """Raises if today's record has no place for something that was released."""
    version, timeline = release.version, checked.header.timeline
    first = int(np.searchsorted(timeline.stamps, version.timeline.stamps[0]))
    steps = slice(first, first + len(version.timeline))
    lacking = [f"station {one}" for one in version.rows if one not in [*checked.rows, *failed]]
    lacking += [one for one in version.columns if one not in checked.header.attributes]
    if not np.array_equal(timeline[steps].bounds, version.timeline.bounds):
        span = np.datetime_as_string(version.timeline.stamps[[0, -1]], "D")
        lacking.append(f"some of the steps from {span[0]} to {span[1]}")
    if lacking:
        raise InputError(
            f"The catalog and its files no longer give what release {release.name} has: "
            f"{some(lacking)}. Put that back, or run with --revise to go on without it."
        )
    return Hold(release, steps, key_of(version.store.listed(), release.checksums))
