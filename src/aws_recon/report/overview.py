"""The numbers of the first screen: what the record is made of, and how good the fill is."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from aws_recon.report.digest import Digest
from aws_recon.report.views import AFTER, State

EVERY_LENGTH = "all"
_ENDS = {"outside": [State.OUTSIDE, State.TRIMMED], "trimmed": [State.TRIMMED]}
_MOSTLY = 0.8  # a baseline that filled less of the hidden values is no fair comparison


@dataclass(frozen=True)
class Tally:
    """Values within each sensor's record. Those set by rule are not counted."""

    observed: int
    filled: int
    missing: int
    rejected: int  # these are now filled, missing, set by rule or trimmed
    outside: int  # empty steps before a record's first value or after its last
    trimmed: int  # those of them where a reading was rejected
    suspect: int  # these are among the observed

    @classmethod
    def of(cls, summaries: Iterable[dict[str, Any]]) -> "Tally":
        summaries = list(summaries)
        counts = {
            kind: sum(summary["counts"][state] for summary in summaries for state in states)
            for kind, states in (AFTER | _ENDS).items()
        }
        for kind in ("rejected", "suspect"):
            counts[kind] = sum(summary[kind] for summary in summaries)
        return cls(**counts)

    @property
    def total(self) -> int:
        return self.observed + self.filled + self.missing

    @property
    def rejected_share(self) -> float:
        return self.rejected / max(self.total + self.trimmed, 1)

    @property
    def shares(self) -> dict[str, float]:
        return {kind: getattr(self, kind) / max(self.total, 1) for kind in AFTER}


@dataclass(frozen=True)
class Accuracy:
    """Of the method that filled the record, on hidden values pooled over stations."""

    errors: dict[str, float]  # by length of gap
    coverage: float
    rival: str  # the best baseline, if any
    change: float  # the error against the rival's: -0.2 is a fifth less
    total_ratio: float  # of rain: the fills' total over the hidden one
    wet_ratio: float  # and likewise the number of wet steps


def column_tally(digests: list[Digest], column: str) -> Tally:
    return Tally.of(digest["columns"][column] for digest in digests if column in digest["columns"])


def pooled_rows(scores: pd.DataFrame) -> pd.DataFrame:
    return scores[scores["station"].fillna("") == ""]


def accuracy_by_column(scores: pd.DataFrame) -> dict[str, Accuracy]:
    """The first method in `scores` is the one that filled the record."""
    if scores.empty:
        return {}
    method, found = scores["method"].iloc[0], {}
    for column, rows in pooled_rows(scores).dropna(subset="error").groupby("variable"):
        own = rows[rows["method"] == method].set_index("group")
        if EVERY_LENGTH not in own.index:
            continue
        rivals = rows[(rows["method"] != method) & (rows["group"] == EVERY_LENGTH)]
        rivals = rivals[(rivals["filled"] >= _MOSTLY) & (rivals["error"] > 0)].sort_values("error")
        errors = own["error"].to_dict()
        found[str(column)] = Accuracy(
            errors,
            own.loc[EVERY_LENGTH, "coverage"],
            rivals["method"].iloc[0] if len(rivals) else "",
            errors[EVERY_LENGTH] / rivals["error"].iloc[0] - 1 if len(rivals) else np.nan,
            own.loc[EVERY_LENGTH, "total_ratio"],
            own.loc[EVERY_LENGTH, "wet_ratio"],
        )
    return found
