"""One station through the tests: first alone, then beside its neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from aws_recon.catalog.qc import Exclusion, QcSettings
from aws_recon.core.station import Arrays, Station
from aws_recon.qc.base import Case, Stage
from aws_recon.qc.episodes import episodes_of
from aws_recon.qc.expectation import Expectation
from aws_recon.qc.ledger import Ledger
from aws_recon.qc.selection import Selection

Ledgers = dict[str, Ledger]


@dataclass(frozen=True, eq=False)
class Checked:
    arrays: Arrays  # as `graph.layout` lists them
    episodes: pd.DataFrame  # with the columns `episodes.FIELDS`


def check(station: Station, settings: QcSettings, exclusions: Sequence[Exclusion]) -> Checked:
    ledgers = {
        column: Ledger.open(station, column, exclusions, settings.keep) for column in station.values
    }
    for stage in Stage:
        _run(stage, station, ledgers, settings)
    arrays = {name: a for ledger in ledgers.values() for name, a in ledger.arrays().items()}
    notes = {column: ledger.notes for column, ledger in ledgers.items()}
    return Checked(arrays, episodes_of(station.place.id, station.timeline, arrays, notes))


def _run(stage: Stage, station: Station, ledgers: Ledgers, settings: QcSettings) -> None:
    passed = {column: ledger.passed() for column, ledger in ledgers.items()}
    for column in ledgers:
        selection = Selection.of(settings, station.place.id, column)
        case = Case(station, column, passed, selection.tuned, Expectation())
        for test, may_reject in selection.tests():
            if test.stage == stage:
                for finding in test.find(case):
                    ledgers[column].enter(test.check, finding)
