"""Flags as a short list that a person can read."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import yaml
from scipy.ndimage import maximum_filter1d

from aws_recon.core.entry import Variable
from aws_recon.core.flags import AT_LIMIT, QC_BITS, Check, Verdict
from aws_recon.core.station import Arrays
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import Variables
from aws_recon.qc.base import Remedy, name_of
from aws_recon.qc.checks import TESTS

FIELDS = (
    "station", "variable", "from", "to", "steps", "verdict", "test", "reason", "detail",
    "correction",
)  # fmt: skip
REASONS = {
    Check.EXCLUDED: "excluded by the catalog",
    Check.KEPT: "kept by the catalog, whatever the tests say",
    Check.CORRECTED: "corrected by the catalog",
    Check.REBUILT: "rebuilt without a bad sample",
    **{test.check: test.reason for test in TESTS.values()},
}
BY_USER = Check.KEPT | Check.CORRECTED  # each is a verdict of its own in the list
LONGEST_PAUSE = 3  # days of sound values that one episode may span
LONGEST_GAP = 30  # days without any value, likewise


class Note(NamedTuple):
    """What a test, or the user, had to say about the stamps from `first` to `last`."""

    column: str
    check: int
    first: str
    last: str
    sure: bool
    text: str
    remedy: Remedy

    def steps(self, timeline: Timeline) -> tuple[int, int]:
        """Its first step, and the one past its last."""
        first, last = np.array([self.first, self.last], timeline.stamps.dtype)
        return int(timeline.stamps.searchsorted(first)), int(
            timeline.stamps.searchsorted(last, "right")
        )


def catalog_lines(station: str, note: Note, daily: bool) -> str:
    """The entries of `corrections` that apply a note's remedy, one YAML mapping on each line."""
    first, last = (stamp[:10] if daily else f'"{stamp}"' for stamp in (note.first, note.last))
    name = json.dumps(station, ensure_ascii=False)
    scope = f"station: {name}, variable: {note.column}, from: {first}, to: {last}"
    entries = [f"{{{scope}, {key}: {value}}}" for one in note.remedy for key, value in one.items()]
    return "\n".join(entries)


def episodes_of(
    station: str, timeline: Timeline, variables: Variables, arrays: Arrays, notes: Sequence[Note]
) -> pd.DataFrame:
    """One row for each spell that one test found in one variable, with the columns `FIELDS`."""
    rows = [
        row
        for variable in variables.entries.values()
        for row in _of_variable(station, variable, timeline, arrays, notes)
    ]
    types = dict.fromkeys(FIELDS, "str") | {"from": "M8[ns]", "to": "M8[ns]", "steps": "int64"}
    rows.sort(key=lambda row: (row[2], row[1]))  # by start, then by variable
    return pd.DataFrame(
        {name: pd.array([row[n] for row in rows], types[name]) for n, name in enumerate(FIELDS)}
    )


def notes_of(table: pd.DataFrame) -> list[Note]:
    """The notes behind a list of episodes, less what `episodes_of` itself adds to a detail."""
    checks, notes = {name_of(check): check for check in Check}, []
    for row in table.astype(object).fillna("").to_dict("records"):
        text = re.sub(r"^read [^:]*$|(^|; )failed: [^;]*$", "", row["detail"])
        if text and row["test"] in checks:
            entries = map(yaml.safe_load, row["correction"].splitlines())
            remedy = [dict([entry.popitem()]) for entry in entries]  # it follows the scope
            ends = (str(np.datetime64(row[end], "m")) for end in ("from", "to"))
            sure, check = row["verdict"] != "suspect", int(checks[row["test"]])
            notes.append(Note(row["variable"], check, next(ends), next(ends), sure, text, remedy))
    return notes


def _of_variable(
    station: str, variable: Variable, timeline: Timeline, arrays: Arrays, notes: Sequence[Note]
) -> Iterator[tuple]:
    """What a minimum or maximum shares with its mean is listed once, under the mean."""
    listed = np.zeros(len(timeline), QC_BITS)
    for column in variable.columns:
        if f"{column}_qc" not in arrays:
            continue
        every, verdicts = np.asarray(arrays[f"{column}_qc"], QC_BITS), arrays[f"{column}_verdict"]
        if not (every & ~listed).any():
            continue
        observed, rejected = arrays[f"{column}_observed"], verdicts == Verdict.REJECTED
        # A rebuilt step carries its sample's bits too, but is one finding.
        bits = np.where((every & Check.REBUILT > 0) & ~rejected, QC_BITS(Check.REBUILT), every)
        bits = (np.where(verdicts == Verdict.GOOD, QC_BITS(0), bits) | every & BY_USER) & ~listed
        if column == variable.name:
            listed = bits
        about = [note for note in notes if note.column == column]
        for check, verdict, steps in _findings(bits, rejected, about, timeline):
            own = [note for note in about if note.check == check]
            for spell, note in _spells(steps, check, verdict, own, verdicts > 0, timeline):
                detail = note.text if note else _readings(observed[spell], variable)
                if check & (Check.REBUILT | Check.KEPT):
                    failed = _names(every[spell], check | BY_USER)
                    detail = "; ".join(filter(None, [note and note.text, failed]))
                lines = catalog_lines(station, note, timeline.daily) if note else ""
                ends, test = timeline.stamps[spell[[0, -1]]], (name_of(check), REASONS[check])
                yield station, column, *ends, len(spell), verdict, *test, detail, lines


def _findings(
    bits: np.ndarray, rejected: np.ndarray, notes: Iterable[Note], timeline: Timeline
) -> Iterator[tuple[Check, str, np.ndarray]]:
    """The steps of each test and verdict.

    A value that one test rejected amid those that another only doubts is listed under the first.
    """
    present, rejecting = Check(int(np.bitwise_or.reduce(bits))), bits.copy()
    by_note, beside = np.zeros((2, len(bits)), QC_BITS)
    for note in sorted(notes, key=lambda note: note.sure):
        span = slice(*note.steps(timeline))
        by_note[span] = by_note[span] & ~note.check if note.sure else by_note[span] | note.check
    for check in present & ~BY_USER:
        if (suspect := (bits & check > 0) & ~rejected).any():
            beside[maximum_filter1d(suspect, 2 * timeline.steps_per_day + 1)] |= QC_BITS(check)
    for doubting in (by_note, beside):
        rejecting = np.where(
            rejecting & ~(doubting | BY_USER) > 0, rejecting & ~doubting, rejecting
        )
    for check in present:
        if check & BY_USER:
            yield check, name_of(check), np.flatnonzero(bits & check)
        else:
            yield check, "rejected", np.flatnonzero((rejecting & check > 0) & rejected)
            yield check, "suspect", np.flatnonzero((bits & check > 0) & ~rejected)


def _spells(
    steps: np.ndarray,
    check: Check,
    verdict: str,
    notes: Iterable[Note],
    known: np.ndarray,
    timeline: Timeline,
) -> Iterator[tuple[np.ndarray, Note | None]]:
    """The steps that one note covers are one spell. The others are parted by long pauses."""
    # A suspect value has a sure note where the user has softened the test.
    for note in sorted(notes, key=lambda note: note.sure != (verdict != "suspect")):
        first, stop = np.searchsorted(steps, note.steps(timeline))
        if first < stop:
            yield steps[first:stop], note
            steps = np.delete(steps, slice(first, stop))
    if not len(steps):
        return
    day = timeline.steps_per_day
    paused = np.diff(np.cumsum(known)[steps]) > LONGEST_PAUSE * day
    parted = paused | (np.diff(steps) > LONGEST_GAP * day)
    # An overshoot is a habit of the sensor, which would otherwise be listed nightly.
    for spell in np.split(steps, [] if check & AT_LIMIT else np.flatnonzero(parted) + 1):
        yield spell, None


def _names(bits: np.ndarray, but: Check) -> str:
    failed = Check(int(np.bitwise_or.reduce(bits))) & ~but
    return f"failed: {', '.join(map(name_of, failed))}" if failed else ""


def _readings(values: np.ndarray, variable: Variable) -> str:
    if np.isnan(values).all():
        return ""
    ends = dict.fromkeys(f"{end:.5g}" for end in (np.nanmin(values), np.nanmax(values)))
    return f"read {' to '.join(ends)} {variable.units}"
