"""Spells in which a sensor departs from its reference series: a relative homogeneity test.

The station's daily values are compared with each reference series apart, as in pairwise
homogenization, and the weighted median of the comparisons outvotes a faulty neighbour.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress

import numpy as np

from aws_recon.qc.baseline import FEWEST_DAYS, Baseline, Reference, fit_baselines
from aws_recon.qc.robust import spread, weighted_median
from aws_recon.qc.scan import best_stretch, log_odds
from aws_recon.qc.snht import Series, strongest_break

SNHT_THRESHOLD = 16.0  # below climatol's 25, as the red noise is allowed for
SIGMAS_OF_SNHT = 0.6  # of its root, as the break is the best of thousands that were tried
SHORTER_SIDE = 2.5  # the most log odds that its length gives against a spell of months
TELLING = 4.0  # log odds that a spell is the faulty side, if it drifts or the level returns
CONFIRMING = 4.0  # log odds of a spell, summed over its neighbours and predictors
MOST_BREAKS = 4  # that bend the seasonal fit; shorter faults are trimmed as outliers
SOUND_PAUSE = 4.0  # clearly sound days that part two spells
EARLY_DRIFT = 0.25  # the share of a drift in which it is too small to reject
SUDDEN = 0.6  # of an error, that comes or goes from one week to the next
AMPLE_DAYS = 120  # a shorter record has not shown how large its errors get


@dataclass(frozen=True, eq=False)
class Spell:
    """Days on which a sensor is off to one side, and what the reference series say about them."""

    days: np.ndarray  # those with a value
    size: float  # the typical error, with its sign
    scatter: float  # of the days about that
    sigmas: float  # the typical error over its standard error
    blame: float  # log odds that this station is wrong, rather than its closest reference
    contradicted: bool  # by a neighbour that follows the station well enough to tell
    seconded: float  # the share of the neighbours' weight that reads as this station does
    # Log odds that these days are wrong, rather than the rest of the record. Few spells need it.
    side: Callable[[], float]
    astray: Callable[[], float]  # the part of that which the references' own levels give
    confirmed: bool  # by its neighbours and predictors together, as far as they know the station
    witnessed: bool  # by more than the station's own climate
    sudden: bool  # most of the error comes within a week, and goes within one unless it stays
    open_ended: bool  # it reaches an end of the record
    onset: int | None = None  # the day on which it began to grow, if it is a drift


@dataclass(frozen=True, eq=False)
class Break:
    """The wrong side of a break."""

    faulty: np.ndarray  # a mask of days
    statistic: float  # of the SNHT
    onset: int | None  # its first day, if it is a trend

    def holds(self, days: np.ndarray) -> bool:
        """Whether a spell is the main part of it."""
        return bool(self.faulty[days].mean() > 0.8 and len(days) > self.faulty.sum() / 4)


@dataclass(frozen=True, eq=False)
class Comparison:
    """One column of one station against all of its reference series."""

    baselines: Sequence[Baseline]
    least: float  # the smallest error that matters
    breaks: Sequence[Break] = ()

    @classmethod
    def of(cls, references: Sequence[Reference], least: float) -> "Comparison":
        """Fit the baselines on the days that are left when the long faults are set aside."""
        sound = np.ones(len(references[0].difference), bool)
        comparison = cls(fit_baselines(references, sound), least)
        for _ in range(MOST_BREAKS):
            found = None if comparison.breaks else comparison._unbroken()._longest_fault(sound)
            found = found or comparison._longest_fault(sound)
            if not found or not (baselines := fit_baselines(references, sound & ~found.faulty)):
                break
            sound = sound & ~found.faulty
            comparison = cls(baselines, least, [*comparison.breaks, found])
        return comparison

    @cached_property
    def composite(self) -> tuple[np.ndarray, np.ndarray]:
        """The error of each day on which the reference series agree, and its usual size."""
        residuals = np.array([one.residual for one in self.baselines])
        noises = np.array([[one.noise] for one in self.baselines])
        middle, usual = weighted_median(residuals, noises)
        # The median outvotes a faulty reference, and the mean of the rest is less noisy.
        weights = np.where(np.abs(residuals - middle) <= 2.5 * noises, noises**-3.0, 0)
        error = np.nansum(weights * residuals, 0) / np.where(weights.any(0), weights.sum(0), np.nan)
        return error, usual * np.clip(spread(error / usual), 0.6, 1)

    def spells(self, fewest: int = 2) -> Iterator[Spell]:
        """Every run of `fewest` days or more whose error is `least` or more."""
        if not self.baselines:
            return
        error, usual = self.composite
        known = np.flatnonzero(np.isfinite(error))
        smallest = np.maximum(self.least, 2 * usual)
        for sign in (1, -1):
            pending = [known]
            while pending:
                if len(days := pending.pop()) < fewest:
                    continue
                rough = best_stretch(_closer(sign * error[days], smallest[days]))[0]
                if rough.stop - rough.start < max(fewest / 2, 2):
                    continue
                # Its own size marks off a large fault from the odd weather beside it.
                size = max(np.quantile(sign * error[days[rough]], 0.7), self.least)
                scores = _closer(sign * error[days], size)
                core = best_stretch(scores)[0]
                pause, against = best_stretch(-scores[core])
                if against >= SOUND_PAUSE * max(1, 4 * np.median(usual[days[core]]) / size):
                    pending += [days[: core.start + pause.start], days[core.start + pause.stop :]]
                    continue
                first, onset = self._drift(days, core, sign)
                pending += [days[:first], days[core.stop :]]
                reached = np.quantile(sign * error[days[core]], 0.5 if onset is None else 0.75)
                if core.stop - first >= fewest and reached >= self.least:
                    yield self.weigh(days[first : core.stop], onset)

    def weigh(self, days: np.ndarray, onset: int | None = None, size: float | None = None) -> Spell:
        """What the references say about `days`. Its `size` may be known from jumps at its ends."""
        error, usual = self.composite
        sizes, noises = np.array([one.departure(days, onset) for one in self.baselines]).T
        closest, weights = int(np.argmin(noises)), noises**-2.0
        together = replace(self.baselines[closest], residual=error, noise=np.median(usual[days]))
        seen, noise = together.departure(days, onset)
        size = size or float(np.median(error[days]))
        heard = np.isfinite(sizes)
        sensors = heard & np.array([one.reference.sensor for one in self.baselines])
        independent = heard & np.array([one.reference.independent for one in self.baselines])
        # Both of two stations may be wrong, so half of the error is this one's too.
        shift = np.sign(size) * np.clip(seen * np.sign(size), abs(size) / 2, abs(size))
        odds = log_odds(np.where(heard, sizes, 0), shift, noises)
        if abs(size) >= 2 * self.least:
            odds = np.maximum(odds, log_odds(np.where(heard, sizes, 0), size / 2, noises))
        others = heard & (np.arange(len(sizes)) != closest)
        blame = np.inf
        if sensors[closest]:
            blame = float(np.average(odds[others], weights=weights[others])) if others.any() else 0
            blame *= np.sqrt(min(others.sum(), 3))
        record = np.flatnonzero(np.isfinite(error))
        sigmas = min(abs(size), seen * np.sign(size)) / noise
        for found in self.breaks:  # a baseline that bridges months is itself unsure
            if found.holds(days):
                sigmas = max(sigmas, SIGMAS_OF_SNHT * np.sqrt(found.statistic))
        return Spell(
            days,
            size,
            spread(error[days] - size),
            sigmas * min(len(record) / AMPLE_DAYS, 1) ** 0.35,
            blame,
            contradicted=bool((odds[sensors] >= 3).any()),
            seconded=float(weights[sensors & (odds <= -2)].sum() / (weights[sensors].sum() or 1)),
            side=partial(self._side, days, record, onset is not None),
            astray=partial(self._astray, days, record),
            confirmed=bool(odds[independent].sum() >= CONFIRMING),
            witnessed=bool(independent.any()),
            sudden=_is_sudden(error, days, record, size),
            open_ended=bool(min(days[0] - record[0], record[-1] - days[-1]) < FEWEST_DAYS / 2),
            onset=onset,
        )

    def _side(self, days: np.ndarray, record: np.ndarray, trend: bool) -> float:
        """Log odds that `days` are wrong, rather than the rest of the `record`.

        A break alone does not tell. Faults are more often short than long, a level to which the
        sensor returns is likely the true one, and a sound sensor is close to its references.
        """
        rest = np.setdiff1d(record, days, assume_unique=True)
        if not len(rest):
            return 0.0
        returns = min((rest < days[0]).sum(), (rest > days[-1]).sum()) >= FEWEST_DAYS * 2 / 3
        shorter = 2 * np.log(len(rest) / len(days))
        shorter = shorter if len(days) < 2 * FEWEST_DAYS else min(shorter, SHORTER_SIDE)
        astray, levels = self._astray(days, record), [one.reference.bias for one in self.baselines]
        # Length says little against several references that side with the shorter part.
        if not returns and astray * shorter < 0 and np.isfinite(levels).sum() >= 2:
            shorter *= 0.2 if abs(astray) >= TELLING / 2 and len(days) >= 4 * FEWEST_DAYS else 1
        return float(shorter + TELLING * (returns or trend) + astray)

    def _astray(self, days: np.ndarray, record: np.ndarray) -> float:
        """Log odds from how much further from the references `days` are than the rest."""
        rest, levels = np.setdiff1d(record, days, assume_unique=True), []
        for one in self.baselines:
            bias, inside, outside = one.reference.bias, one.residual[days], one.residual[rest]
            if np.isfinite(bias) and np.isfinite(inside).any() and np.isfinite(outside).any():
                level = np.median(one.expected[days])
                during, besides = level + np.nanmedian(inside), level + np.nanmedian(outside)
                levels.append(log_odds(during, during - besides, bias))
        return float(np.mean(levels) * np.sqrt(min(len(levels), 3))) if levels else 0.0

    def _unbroken(self) -> "Comparison":
        """With the references that run throughout, if others do not.

        One that ran mostly during a fault has taken the fault for its usual difference.
        """
        counts = np.array([np.isfinite(one.residual).sum() for one in self.baselines])
        whole = counts >= 0.75 * counts.max(initial=0)
        return replace(self, baselines=[] if whole.all() else [*compress(self.baselines, whole)])

    def _longest_fault(self, sound: np.ndarray) -> Break | None:
        """The wrong side of the strongest break among the `sound` days."""
        if not self.baselines:
            return None
        days = np.flatnonzero(sound & np.isfinite(self.composite[0]))
        if len(days) < 4 * FEWEST_DAYS:
            return None
        span, size, trend, statistic = strongest_break(self._series(days), days)
        # Each fault that is set aside leaves less to fit the seasons on, and most of all across it.
        around = not sound[days[span.start] : days[span.stop - 1]].all()
        needed = SNHT_THRESHOLD * (4 if around else 1.5 if self.breaks else 1)
        if abs(size) < 0.75 * self.least or statistic < needed:
            return None
        faulty = np.zeros(len(sound), bool)
        # The start of a drift is as good as sound, so it holds the seasons down.
        wrong = days[span][int(EARLY_DRIFT * trend * len(days[span])) :]
        faulty[wrong] = True
        if self._side(wrong, days, trend) < 0 and len(wrong) >= 2 * FEWEST_DAYS:
            faulty[days], trend = ~faulty[days], False
        found = Break(faulty, statistic, int(days[span.start]) if trend else None)
        return found if len(days) - faulty.sum() >= 2 * FEWEST_DAYS else None

    def _series(self, days: np.ndarray) -> list[Series]:
        """The differences from the station's own climate, and from all else, which err apart."""
        own = [one for one in self.baselines if not one.reference.independent]
        others = [one for one in self.baselines if one.reference.independent]
        found = []
        for group in filter(None, (own, others)):
            error, usual = (replace(self, baselines=group) if own and others else self).composite
            if not np.isfinite(error[days]).any():
                continue
            # What the seasons have taken up goes back, to be fitted again beside each break.
            weights = [one.noise**-4 * np.isfinite(one.residual).mean() for one in group]
            seasons = np.average([one.seasons for one in group], 0, weights)
            found.append(Series(error + seasons, usual, min(group, key=lambda one: one.noise)))
        return found

    def _drift(self, days: np.ndarray, core: slice, sign: int) -> tuple[int, int | None]:
        """Where in `days` a spell starts to matter, and its onset if a trend fits it best."""
        length = core.stop - core.start
        if length < FEWEST_DAYS:
            return core.start, None
        low = max(core.start - 3 * length, 0)
        time, error = days[low : core.stop], sign * self.composite[0][days[low : core.stop]]
        size = np.median(error[-length:])
        error, time = np.clip(error, -size, 3 * size), (time - time[-1]).astype(float)

        def onwards(series: np.ndarray) -> np.ndarray:
            return series[::-1].cumsum()[::-1]

        count = onwards(np.ones(len(time)))
        moment = onwards(error * time) - time * onwards(error)
        norm = np.maximum(onwards(time**2) - 2 * time * onwards(time) + time**2 * count, 1)
        start = int(np.argmax(moment * np.abs(moment) / norm))
        trend = np.maximum(time - time[start], 0) * moment[start] / norm[start]
        shift = np.where(np.arange(len(time)) >= len(time) - length, size, 0)
        # The seasons have been fitted with the break, so it may show a trend that began earlier.
        rise = np.median(error[-length:][:7]) - np.median(error[-length - 7 : -length + 1])
        onsets = [
            one.onset for one in self.breaks if rise < SUDDEN * size and one.holds(days[core])
        ]
        if np.abs(error - trend).sum() < 0.95 * np.abs(error - shift).sum():
            onsets.append(int(days[low + start]))
        earlier = [day for day in onsets if day is not None and day < days[core.start]]
        if not earlier:
            return core.start, None
        onset = min(earlier)
        matters = onset + EARLY_DRIFT * (days[core.stop - 1] - onset)
        matters = max(matters, days[core.start] - 3 * FEWEST_DAYS)  # before, it may be a season
        return min(int(np.searchsorted(days, matters)), core.start), onset


def _is_sudden(error: np.ndarray, days: np.ndarray, record: np.ndarray, size: float) -> bool:
    before, after = record[record < days[0]][-7:], record[record > days[-1]][:7]
    edges = (days[:7], before), (days[-7:], after)
    changes = [
        np.median(error[own]) - np.median(error[other]) for own, other in edges if len(other)
    ]
    return bool(changes) and all(change / size > SUDDEN for change in changes)


def _closer(error: np.ndarray, size: np.ndarray | float) -> np.ndarray:
    """From -1 for a day without error to 1 for one whose error is `size` or more."""
    return np.clip(2 * error / size - 1, -1, 1)
