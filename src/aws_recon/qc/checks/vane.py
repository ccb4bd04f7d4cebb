"""A wind vane that is turned by a fixed angle."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.physics import turn
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.bearings import (
    alibi,
    daily_angles,
    mirrored_spells,
)
from aws_recon.qc.evidence import DOUBTFUL, SURE_SIDE, doubt, is_cleared
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.robust import steps_of

FEWEST_TURNED = 14  # days; a weather regime can turn the wind at one site for less
SIGMAS = 4.0  # standard errors that reject a turn
SEASONAL_TURN = 70.0  # degrees. A season may turn one site's wind so far, but not overnight.
LONGEST_REGIME = 45  # days for which a blocking high may turn the wind, as suddenly as a fault
MONSOON_DAYS = 150  # half a year of the opposite wind, less its wavering onset and retreat
OVERNIGHT_DAYS = 10
SAME_TURN = 30.0  # degrees
MOSTLY = 0.55  # of the days of a turned spell that show it, where the wind has two regimes
HABIT = 0.05  # of the other days; a valley whose wind is so often turned alike has two regimes
PREVAILING = 0.25  # likewise, from which either regime may be the true one
BACKWARDS = 135.0  # degrees from every reference, which no valley explains


class Vane(Test):
    """The homogeneity test, on each day's angle from the predictors, neighbours and own climate."""

    check = Check.VANE
    stage = Stage.EXPECTED
    reason = "the vane is turned"

    degrees: float = Field(40.0, gt=0, lt=180)  # the least that is rejected

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.circular

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean or not (references := daily_angles(case)):
            return
        comparison = Comparison.of(references, self.degrees)
        explained = np.zeros(len(comparison.composite[0]), bool)
        for days, own in mirrored_spells(case):
            explained[days] = True
            detail = "counts anticlockwise" + ("" if own else ", or else its neighbour's does")
            yield Finding(steps_of(days.start, days.stop, case.timeline), own, detail)
        for spell in _joined(comparison):
            if explained[spell.days].mean() < 0.5:
                yield from _judged(case, spell, comparison)
        usual = [np.median(b.expected) for b in comparison.baselines if b.reference.independent]
        if usual and (np.abs(turn(np.array(usual), 0)) > BACKWARDS).all():
            detail = "opposite to every reference: is it the direction that the wind blows to?"
            yield Finding(slice(None), False, detail, [{"rotate": 180}])


def _joined(comparison: Comparison) -> Iterator[Spell]:
    """Spells of one turn, across the pauses in which the wind itself came from elsewhere."""
    error = comparison.composite[0]
    known = np.flatnonzero(np.isfinite(error))
    spells: list[Spell] = []
    for spell in sorted(comparison.spells(FEWEST_TURNED // 2), key=lambda one: one.days[0]):
        for n, earlier in enumerate(spells):
            days = known[(known >= earlier.days[0]) & (known <= spell.days[-1])]
            alike = abs(turn(spell.size, earlier.size)) < SAME_TURN
            near = spell.days[0] - earlier.days[-1] <= LONGEST_REGIME
            if alike and near and _turned(error[days], spell.size).mean() > MOSTLY:
                whole = comparison.weigh(days, size=spell.size)
                # An odd wind after a fault must not weaken the case against it.
                if whole.sigmas >= SIGMAS or max(earlier.sigmas, spell.sigmas) < SIGMAS:
                    spells[n] = whole
                    break
        else:
            spells.append(spell)
    return (spell for spell in spells if len(spell.days) >= FEWEST_TURNED)


def _judged(case: Case, spell: Spell, comparison: Comparison) -> Iterator[Finding]:
    error, blame = comparison.composite[0], spell.blame
    if np.isfinite(blame):
        closest = min(
            (b for b in comparison.baselines if b.reference.sensor), key=lambda b: b.noise
        )
        blame += alibi(case, closest.reference.name, spell)
    if spell.sigmas < DOUBTFUL * SIGMAS or is_cleared(spell, blame):
        return
    edges = _overnight_edges(error, spell.days)
    overnight = edges == 2
    # The station's own climate cannot tell a turned vane from a monsoon. Its edges can.
    lasting, degrees = len(spell.days) >= LONGEST_REGIME, abs(turn(spell.size, 0))
    monsoon = degrees > BACKWARDS and np.ptp(spell.days) >= MONSOON_DAYS
    # Shifting winds may blur one edge of a fault. A monsoon has one sharp edge too, but reverses.
    sharp = overnight or bool(edges and lasting and (spell.witnessed or degrees < BACKWARDS))
    plain = lasting and not monsoon and (overnight or spell.sigmas > (1.5 if sharp else 2) * SIGMAS)
    if not (spell.witnessed or plain):
        return
    why = doubt(case, spell, blame, overnight)
    alike = np.abs(turn(error, spell.size)) < SAME_TURN
    habit = np.delete(alike, spell.days).sum() / max(np.isfinite(error).sum() - len(spell.days), 1)
    if habit > HABIT and not (lasting or overnight):
        return
    if habit > PREVAILING and not (sharp and spell.astray() >= SURE_SIDE):
        why = why or "the wind is as much turned at other times, so that may be the site's own"
    clear_cut = spell.witnessed and spell.sudden and (lasting or degrees >= SEASONAL_TURN)
    clear_cut |= spell.contradicted and spell.sigmas >= 2 * SIGMAS and degrees >= SEASONAL_TURN
    if not (why or sharp or clear_cut):
        why = "it may be a seasonal wind"
    rounded = 5 * round(float(turn(spell.size, 0)) / 5)
    detail = f"turned by about {rounded:+d}°"
    yield Finding(
        steps_of(spell.days[0], spell.days[-1] + 1, case.timeline),
        not why and spell.sigmas >= SIGMAS,
        f"{detail}: {why}" if why else detail,
        [{"rotate": -rounded}],
    )


def _turned(error: np.ndarray, size: float, usual: float = 0) -> np.ndarray:
    """The days whose error is nearer to `size` than to the `usual` one."""
    return np.abs(turn(error, size)) < np.abs(turn(error, usual))


def _overnight_edges(error: np.ndarray, days: np.ndarray) -> int:
    """At how many of its ends the turn takes one day, with little wavering around it."""
    known, count = np.flatnonzero(np.isfinite(error)), 0
    offsets = np.arange(1, OVERNIGHT_DAYS)  # the day of the change itself is mixed
    for edge, way in zip(np.searchsorted(known, days[[0, -1]]), (1, -1), strict=True):
        if not OVERNIGHT_DAYS <= edge < len(known) - OVERNIGHT_DAYS:
            continue
        inside, outside = known[edge + way * offsets], known[edge - way * (offsets + 1)]
        if abs(inside[-1] - outside[-1]) > 3 * OVERNIGHT_DAYS:  # a season may pass in a gap
            continue
        inside, outside = error[inside], error[outside]
        turned, usual = np.median(inside), np.median(outside)
        wavering = _turned(inside, usual, turned).sum() + _turned(outside, turned, usual).sum()
        count += bool(abs(turn(turned, usual)) >= SEASONAL_TURN and wavering <= 2)
    return count
