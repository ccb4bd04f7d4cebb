"""One station through the tests: first alone, then beside its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from aws_recon.catalog.qc import Correction, Exclusion, QcSettings
from aws_recon.core.flags import Check
from aws_recon.core.station import Arrays, Station
from aws_recon.errors import InputError
from aws_recon.qc.base import Case, Finding, Stage, Test, name_of
from aws_recon.qc.buddy import Buddy
from aws_recon.qc.episodes import Note, catalog_lines, episodes_of
from aws_recon.qc.ledger import Ledger
from aws_recon.qc.references import References
from aws_recon.qc.selection import Selection, compares

Ledgers = dict[str, Ledger]
_EVERY = ~Check(0)


@dataclass(frozen=True, eq=False)
class Alone:
    ledgers: Ledgers
    buddy: Buddy


@dataclass(frozen=True, eq=False)
class Checked:
    arrays: Arrays  # as `graph.layout` lists them
    episodes: pd.DataFrame  # with the columns `episodes.FIELDS`
    notes: list[Note]
    findings: dict[str, list[tuple[Check, Finding]]]  # by column


def check_alone(
    station: Station,
    settings: QcSettings,
    exclusions: Sequence[Exclusion],
    corrections: Sequence[Correction],
) -> Alone:
    """The tests that need no other station, and what is left for the neighbours to go by."""
    ledgers = {
        column: Ledger.open(station, column, exclusions, settings.keep, corrections)
        for column in station.values
    }
    nothing = References(station, Buddy(station.place, {}, {}, []), ())
    check_readings(nothing, ledgers, settings)
    run_stage(Stage.SERIES, nothing, ledgers, settings)
    return Alone(
        ledgers, Buddy.of(station, _passed(ledgers)) if compares(settings) else nothing.own
    )


def check_readings(
    references: References, ledgers: Ledgers, settings: QcSettings, among: Check = _EVERY
) -> None:
    for ledger in ledgers.values():  # no test can reckon with these
        ledger.enter(Check.RANGE, Finding(np.isinf(ledger.values) & ~ledger.rejected))
    run_stage(Stage.READING, references, ledgers, settings, among)
    for ledger in ledgers.values():  # no setting lets an impossible value through
        settled = ledger.variable.possible(ledger.values) | np.isnan(ledger.values)
        ledger.enter(Check.RANGE, Finding(~(settled | ledger.rejected)))


def check_together(
    station: Station, alone: Alone, neighbours: Sequence[Buddy], settings: QcSettings
) -> Checked:
    ledgers = {column: ledger.copy() for column, ledger in alone.ledgers.items()}
    references = References(station, alone.buddy, neighbours)
    run_stage(Stage.EXPECTED, references, ledgers, settings)
    run_stage(Stage.VARIABLES, references, ledgers, settings)
    return account(station, ledgers)


def account(station: Station, ledgers: Ledgers) -> Checked:
    arrays = {name: a for ledger in ledgers.values() for name, a in ledger.arrays().items()}
    notes = [note for ledger in ledgers.values() for note in ledger.notes]
    table = episodes_of(station.place.id, station.timeline, station.variables, arrays, notes)
    return Checked(arrays, table, notes, {column: one.findings for column, one in ledgers.items()})


def _passed(ledgers: Ledgers) -> Arrays:
    return {column: ledger.in_play() for column, ledger in ledgers.items()}


def run_stage(
    stage: Stage,
    references: References,
    ledgers: Ledgers,
    settings: QcSettings,
    among: Check = _EVERY,
) -> None:
    station, passed = references.station, _passed(ledgers)
    selections = {
        column: Selection.of(settings, station.place.id, column, station.variables[column])
        for column in ledgers
    }
    for column, selection in selections.items():
        if np.isnan(passed[column]).all():
            continue
        case = Case(station, column, passed, selection.tuned, stage, references)
        for test in (one for one in selection.tests(stage) if one.check & among):
            for finding in test.find(case):
                for blamed in _blamed(test, column, ledgers):
                    action = selections[blamed].action(type(test))
                    if action == "skip":
                        continue
                    sure = finding.sure and action == "reject"
                    ledgers[blamed].enter(test.check, replace(finding, sure=sure))
                    if sure and test.stops and not ledgers[blamed].kept[finding.steps].any():
                        raise _refusal(station, test, ledgers[blamed].notes[-1])


def _blamed(test: Test, column: str, ledgers: Ledgers) -> list[str]:
    variable = ledgers[column].variable
    if test.blames_sensor and column == variable.name:
        return [other for other in variable.columns if other in ledgers]
    return [column]


def _refusal(station: Station, test: Test, note: Note) -> InputError:
    name = station.place.id
    return InputError(
        f"Station {name!r}, {note.column}, from {note.first[:10]} to {note.last[:10]}: "
        f"{test.reason} ({note.text}). If so, add `corrections: ["
        f"{catalog_lines(name, note, station.timeline.daily)}]` to the catalog; without `station`, "
        "`from` and `to` it holds for every gauge. If not, add "
        f"`{{test: {name_of(test.check)}, action: skip}}` to `qc.tests`."
    )
