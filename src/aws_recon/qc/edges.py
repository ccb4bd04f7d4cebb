"""The very steps at which an offset starts and ends, and the jumps that it makes there.

Weather comes and goes by degrees, or else moves several sensors and stations at once. A jump from
one step to the next that nothing else shows points at the sensor.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from aws_recon.core.series import moving_mean, zeroed
from aws_recon.qc.base import Case
from aws_recon.qc.evidence import is_brief
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.jumps import ECHO, SPIKE, Jumps, changes
from aws_recon.qc.robust import each_step, spread, steps_of
from aws_recon.qc.scan import log_odds

REACH = 2  # days from a spell's first and last within which its edges are sought
ROUGH_SIZES = 0.7, 1.6  # of a spell's typical error, which varies with the weather and may grow
# Log odds that the best of the natural jumps within `REACH` scores, in hourly and in daily records.
CHANCE_HOURLY, CHANCE_DAILY = 3.0, 1.0
INDEPENDENT_HOURS = 0.2  # errors of successive hours are much alike, so each counts for this much


@dataclass(frozen=True, eq=False)
class Extent:
    """A spell to the step."""

    steps: np.ndarray
    # Log odds of a jump at its start and at its end. NaN where a gap or the record's end hides it.
    jumps: tuple[float, float]
    # Log odds that the neighbour made them: its difference from this station jumped all the same.
    alibi: float = 0.0


class Edges:
    """Like those of `Jumps`, its arrays leave out the steps without a value."""

    def __init__(self, case: Case, comparison: Comparison) -> None:
        self.timeline, self.comparison = case.timeline, comparison
        self.chance = CHANCE_DAILY if self.timeline.daily else CHANCE_HOURLY
        self.jumps = Jumps(case.references.own.anomaly(case.column), self.timeline.steps_per_day)
        self.steps, self.rarity = self.jumps.steps, self.jumps.rarity(comparison.least / 2)
        self._pairs = list(self.jumps.pairs(comparison.least))
        unshared = case.references.by_step(case.column)[0]
        # The hours keep their shape, and each day takes its level from the homogeneity test.
        daily = each_step(comparison.composite[0], self.timeline)
        level = moving_mean(daily - unshared, 3 * self.timeline.steps_per_day)
        self.error = (unshared + np.nan_to_num(level))[self.steps]
        self.noise = spread(self.error)
        self.parting = np.where(np.isnan(self.jumps.sizes), np.nan, changes(unshared[self.steps]))
        self.parting_noise = self.jumps.noise * (spread(self.parting) / spread(self.jumps.sizes))
        shared = self.jumps.sizes - self.parting
        self.echoes = np.array([_partner_jumps(case, self.steps), shared])

    def of(self, spell: Spell) -> Extent:
        span = steps_of(spell.days[0], spell.days[-1] + 1, self.timeline)
        first, stop = np.searchsorted(self.steps, [span.start, span.stop])
        reach, middle = REACH * self.timeline.steps_per_day, (first + stop) // 2
        error, into, before = self.comparison.composite[0], -np.inf, 0.0
        # A monsoon's first surges make lesser jumps, so a brief spell needs a witness for them.
        rough = spell.contradicted or not is_brief(spell)
        if spell.onset is None:
            low, high = max(first - reach, 0), min(first + reach, middle)
            first, into, before = self._edge(low, high, spell.size, 1, rough)
        size = spell.size if spell.onset is None else float(np.median(error[spell.days[-7:]]))
        low, high = max(stop - reach, middle), min(stop + reach, len(self.steps))
        stop, out, after = self._edge(low, high, size, -1, rough)
        return Extent(self.steps[first:stop], (into, out), before + after)

    def is_round_the_clock(self, spell: Spell, extent: Extent) -> bool:
        """Whether it shows at most times of day. Frost hollows and sea breezes keep their hours."""
        low, high = np.searchsorted(self.steps, extent.steps[[0, -1]])
        hours = self.steps[low : high + 1] % self.timeline.steps_per_day
        counts = np.bincount(hours)
        means = np.bincount(hours, self.error[low : high + 1])[counts > 0] / counts[counts > 0]
        return bool(np.mean(means / spell.size < 1 / 3) < 1 / 4)

    def dropouts(self) -> Iterator[tuple[np.ndarray, float]]:
        """From four steps to two days between jumps that nothing else shows, and their size."""
        for first, stop, size in self._pairs:
            into, out = self._odds(first, first + 1, size), self._odds(stop, stop + 1, -size)
            if SPIKE < stop - first < 2 * self.timeline.steps_per_day and min(into, out) > 0:
                yield self.steps[first:stop], size

    def pairs(self) -> Iterator[tuple[Spell, Extent]]:
        """Spells between a jump that weather hardly makes and the same jump back.

        They are all that shows of a small offset at a station without neighbours or predictors.
        """
        error, usual = self.comparison.composite
        for first, stop, size in self._pairs:
            days = np.unique(self.steps[first:stop] // self.timeline.steps_per_day)
            days = days[np.isfinite(error[days])]
            if len(days) < 2:
                continue
            if np.median(usual[days]) < abs(size) / 2 and np.median(error[days]) / size < 0.65:
                continue  # the references could tell, and do not see it
            if np.quantile(log_odds(error[days], size, usual[days]), 0.25) > -1.5:
                into, out = self._odds(first, first + 1, size), self._odds(stop, stop + 1, -size)
                extent = Extent(self.steps[first:stop], (into.item(), out.item()))
                yield self.comparison.weigh(days, size=size), extent

    def _edge(
        self, low: int, high: int, size: float, way: int, rough: bool
    ) -> tuple[int, float, float]:
        """The most likely place of an edge, and the log odds of a jump there, and of an alibi."""
        weight = 1 if self.timeline.daily else INDEPENDENT_HOURS
        inside = weight * log_odds(self.error[low:high], size, self.noise)
        jump = self._odds(low, high + 1, way * size)
        for share in ROUGH_SIZES if rough else ():
            jump = np.maximum(jump, self._odds(low, high + 1, way * size * share))
        near = slice(low, high + 1)
        parting = log_odds(self.parting[near], way * size, self.parting_noise[near]) - self.chance
        # An edge in a gap needs no jump, and one in plain sight is expected to have it.
        score = zeroed(np.maximum(jump, parting)) - way * np.append(0, zeroed(inside).cumsum())
        best = int(np.argmax(score))
        alibi = np.minimum(parting[best], -jump[best] - self.chance)
        return low + best, float(jump[best]), float(np.fmax(alibi, 0))

    def _odds(self, low: int, high: int, size: float) -> np.ndarray:
        odds = log_odds(self.jumps.sizes[low:high], size, self.jumps.noise[low:high])
        odds = np.minimum(odds - self.chance, self.rarity[low:high] - np.log(2 * REACH))
        echoed = (self.echoes[:, low:high] / size > ECHO).any(0)
        return np.where(echoed, np.minimum(odds, 0), odds)


def _partner_jumps(case: Case, steps: np.ndarray) -> np.ndarray:
    """The jumps that the partner sensor suggests: weather moves temperature and humidity both."""
    partner, rate = case.variable.thresholds.partner or ("", 0)
    if partner not in case.references.own.anomalies:
        return np.zeros(len(steps) + 1)
    return rate * np.nan_to_num(changes(case.references.own.anomaly(partner)[steps]))
