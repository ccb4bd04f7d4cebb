"""The account of one column: its values, and what has been held against each."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from aws_recon.catalog.qc import Correction, Exclusion
from aws_recon.core.entry import Variable
from aws_recon.core.flags import QC_BITS, Check, Verdict
from aws_recon.core.metadata import MEASURED_SUMS
from aws_recon.core.station import Arrays, Station
from aws_recon.core.timeline import Timeline
from aws_recon.qc.base import Finding
from aws_recon.qc.corrections import as_read, corrections_of
from aws_recon.qc.episodes import Note

_LASTING = Check.REBUILT | Check.CORRECTED  # bits that tell how a value came to be


@dataclass(frozen=True, eq=False)
class Ledger:
    column: str
    variable: Variable
    timeline: Timeline
    observed: np.ndarray  # as first read
    values: np.ndarray  # those on trial: the same, but for steps corrected, rebuilt or rejected
    bits: np.ndarray
    rejected: np.ndarray
    kept: np.ndarray  # by the user
    distrusted: np.ndarray  # the sensor was at fault, so no total or floor of these steps holds
    at_least: np.ndarray  # what an incomplete step of a sum measured
    totals: dict[tuple[int, int], float]  # of steps from a first to a stop, timing unknown
    notes: list[Note] = field(default_factory=list)
    findings: list[tuple[Check, Finding]] = field(default_factory=list)  # as they were entered

    @classmethod
    def open(
        cls,
        station: Station,
        column: str,
        exclude: Iterable[Exclusion],
        keep: Iterable[Exclusion],
        corrections: Iterable[Correction],
    ) -> "Ledger":
        """With all that is settled before the tests: by samples, an earlier check or the user."""
        given, companions, stamps = (
            station.values[column],
            station.companions,
            station.timeline.stamps,
        )
        variable, (observed, earlier) = station.variables[column], as_read(station, column)
        keep, exclude = (
            [p for p in some if p.covers(station.place.id, column)] for some in (keep, exclude)
        )
        kept = np.zeros(len(given), bool)
        for period in keep:
            kept[period.steps(stamps)] = True
        unscreened = np.where(earlier[kept] & Check.CORRECTED > 0, given[kept], observed[kept])
        values, possible = given.copy(), variable.possible(unscreened)
        kept[kept] = possible

        rejected = np.isnan(given) & (companions.get(f"{column}_verdict") == Verdict.REJECTED)
        bits, flagged = earlier.copy(), np.flatnonzero((earlier != 0) & ~rejected)
        bits[flagged[earlier[flagged] & Check.REBUILT == 0]] &= QC_BITS(_LASTING)
        if (in_samples := companions.get(f"{column}_sample_qc")) is not None:
            spoilt = np.flatnonzero((in_samples > 0) & ~np.isnan(given))
            screened = companions.get(f"{column}_screened")
            values[spoilt] = np.nan if screened is None else screened[spoilt]
            lost = np.isnan(values[spoilt])
            bits[spoilt] |= in_samples[spoilt].astype(QC_BITS) | ~lost * QC_BITS(Check.REBUILT)
            rejected[spoilt[lost]] = True
        bits[kept] &= ~QC_BITS(Check.REBUILT)
        values[kept] = unscreened[possible]

        ledger = cls(
            column,
            variable,
            station.timeline,
            observed,
            values,
            bits,
            rejected & ~kept,
            kept,
            np.zeros(len(given), bool),
            companions.get(f"{column}_at_least", np.broadcast_to(np.nan, len(given))),
            _totals(companions, column, kept),
        )
        applied = corrections_of(station, column, corrections)
        for one in applied:
            same = [other.summary for other in applied if other.steps(stamps) == one.steps(stamps)]
            ledger.note(Check.CORRECTED, one.steps(stamps), "; ".join(same))
        for period in keep:
            ledger.note(Check.KEPT, period.steps(stamps), period.reason)
        for period in exclude:
            kept[period.steps(stamps)] = False
            ledger.enter(Check.EXCLUDED, Finding(period.steps(stamps), detail=period.reason))
        return ledger

    def copy(self) -> "Ledger":
        changing = ("bits", "rejected", "distrusted", "totals", "notes", "findings")
        return replace(self, **{name: getattr(self, name).copy() for name in changing})

    def passed(self) -> np.ndarray:
        passed = self.values.copy()
        passed[self.rejected] = np.nan
        return passed

    def in_play(self) -> np.ndarray:
        """For the next tests. An overshoot counts as its limit, as a sensor can stick there too.

        The zeros of stalling cups are left out, or they would condemn the readings between them.
        """
        passed, flagged = self.passed(), np.flatnonzero(self.bits != 0)
        bits = self.bits[flagged]
        passed[flagged[(bits & Check.STALLED > 0) & ~self.kept[flagged]]] = np.nan
        over = flagged[bits & ~Check.CORRECTED == Check.OVERSHOOT]
        passed[over] = np.clip(self.values[over], *self.variable.limits)
        return passed

    def enter(self, check: Check, finding: Finding) -> None:
        steps = self._indices(finding.steps)
        if not (len(steps) or finding.totals):
            return
        self.findings.append((check, replace(finding, steps=steps)))
        self.note(check, steps, finding.detail, finding)
        if finding.sure and finding.totals is not None:
            spans = [self._keep_total(span, finding.amounts) for span in finding.totals]
            steps = np.concatenate([steps[:0], *spans])
        elif finding.sure:
            self.distrusted[steps] |= ~self.kept[steps]
        lost_floor = self.distrusted[steps] & (self.at_least[steps] > 0) & finding.sure
        steps = steps[~np.isnan(self.observed[steps]) | ~np.isnan(self.values[steps]) | lost_floor]
        self.bits[steps] |= QC_BITS(check)
        if finding.sure:
            self.rejected[steps] |= ~self.kept[steps]

    def note(
        self, check: Check, steps: np.ndarray | slice, text: str, finding: Finding | None = None
    ) -> None:
        if text and len(rows := self._indices(steps)):
            sure, remedy = (finding.sure, finding.remedy) if finding else (True, ())
            first, last = (
                str(self.timeline.stamps[end].astype("datetime64[m]")) for end in rows[[0, -1]]
            )
            self.notes.append(Note(self.column, int(check), first, last, sure, text, list(remedy)))

    def arrays(self) -> Arrays:
        values = self.passed()
        bits, verdict = self.bits.copy(), np.full(len(values), Verdict.GOOD, np.int8)
        verdict[(bits & ~Check.CORRECTED != 0) & ~self.kept] = Verdict.SUSPECT
        verdict[np.isnan(values)] = Verdict.UNCHECKED
        verdict[self.rejected] = Verdict.REJECTED
        bits[self.kept] |= QC_BITS(Check.KEPT)
        bits[verdict == Verdict.UNCHECKED.value] = 0
        arrays = {
            self.column: values,
            f"{self.column}_observed": self.observed,
            f"{self.column}_qc": bits,
            f"{self.column}_verdict": verdict,
        }
        return arrays | self._sums() if self.variable.accumulates else arrays

    def _sums(self) -> Arrays:
        """The floors and totals that hold. Those of counters have not been screened before."""
        daily, most = self.variable.limits[1], self.variable.limits_for(not self.timeline.coarse)[1]
        total, count = np.full_like(self.values, np.nan), np.zeros(len(self.values), np.int32)
        for (first, stop), amount in self.totals.items():
            days = np.ceil((stop - first) / self.timeline.steps_per_day)
            possible = 0 <= amount <= min(most * (stop - first), daily * days)
            if possible and not self.distrusted[first:stop].any():
                total[stop - 1], count[stop - 1] = amount, stop - first
        at_least = np.where(self.distrusted | (self.at_least > most), np.nan, self.at_least)
        sums = at_least.astype(total.dtype), total, count
        return {f"{self.column}_{role}": one for role, one in zip(MEASURED_SUMS, sums, strict=True)}

    def _indices(self, steps: np.ndarray | slice) -> np.ndarray:
        if isinstance(steps, slice):
            return np.arange(*steps.indices(len(self.bits)))
        return np.flatnonzero(steps) if steps.dtype == bool else steps

    def _keep_total(self, span: slice, amounts: np.ndarray | None) -> np.ndarray:
        """Record the total of `span`, and return the steps whose own amounts are then unknown."""
        first, stop, steps = int(span.start), int(span.stop), self._indices(span)
        values = self.values[span]
        if self.kept[span].any():
            return steps[self.kept[span]]
        if np.isnan(values).all() or (values == 0).all():
            return steps[:0]
        fallen = values if amounts is None else amounts[span]
        amount = float(np.nansum(np.where(self.rejected[span], 0, fallen)))
        for other in [one for one in self.totals if one[0] < stop and one[1] > first]:
            # Spans that overlap become one, which takes in what the other one's steps still hold.
            outside = np.setdiff1d(np.arange(*other), steps)
            amount += self.totals.pop(other) - np.nansum(self.passed()[slice(*other)])
            amount += np.nansum(self.passed()[outside])
            first, stop = min(first, other[0]), max(stop, other[1])
        self.totals[first, stop] = amount
        return steps if amount or amounts is not None else steps[:0]


def _totals(companions: Arrays, column: str, kept: np.ndarray) -> dict[tuple[int, int], float]:
    """Those of ingest or of an earlier check, unless the user has since kept their values."""
    counts = np.nan_to_num(companions.get(f"{column}_total_steps", np.zeros(0))).astype(int)
    spans = [
        (max(int(last + 1 - counts[last]), 0), int(last + 1)) for last in np.flatnonzero(counts)
    ]
    return {
        (first, stop): float(companions[f"{column}_total"][stop - 1])
        for first, stop in spans
        if stop - first == counts[stop - 1] and not kept[first:stop].all()
    }
