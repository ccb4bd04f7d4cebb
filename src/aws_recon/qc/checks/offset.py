"""Offsets and drifts that last from two days to years."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.regressors import YEAR_DAYS
from aws_recon.core.variables import HUMIDITY, PRESSURE, SATURATED
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.edges import Edges, Extent
from aws_recon.qc.evidence import (
    DOUBTFUL,
    LOCAL_DAYS,
    SURE_SIDE,
    doubt,
    is_brief,
    is_cleared,
    sigmas_needed,
    throughout,
)
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.robust import steps_of

JUMP, PLAIN_JUMP = 1.0, 3.0  # log odds from which an edge counts as a jump, and as one on its own
GRADUAL = 1.5  # least offsets, which a season may bring to one site by degrees
SLIGHT_DRIFT = 0.9  # likewise, in the middle of a drift that does not end with a jump
BEYOND_WEATHER = 12  # least offsets: 24 °C, which no cold pool or föhn keeps up for days
DROPOUT = 7  # likewise: 14 °C, by which no weather jumps in an hour and back again in another
NEW_SITE = 270, 3  # days, and least offsets: a longer and smaller step may be a move
NEARER = -0.5  # log odds from which a spell's level suits the references better than the rest's


class Offset(Test):
    """Weather that the references miss comes and goes by degrees; most faults come with a jump."""

    check = Check.OFFSET
    stage = Stage.EXPECTED
    reason = "an offset or a drift against predictors, neighbours and the station's own climate"

    size: float | None = Field(None, gt=0)  # the least that is rejected, in the variable's units
    sigmas: float = Field(7.0, gt=0)  # likewise, in standard errors; jumps at its ends count too

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.continuous and not variable.thresholds.proportional

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean:
            return
        comparison = case.references.by_day(case.column, self.size)
        if not comparison.baselines:
            return
        yield from _always_off(case, comparison)
        edges = Edges(case, comparison)
        for spell, extent in [
            *((one, edges.of(one)) for one in comparison.spells()),
            *edges.pairs(),
        ]:
            if len(extent.steps) >= 2 and not _is_fog(case, spell, extent.steps):
                yield from self._judged(case, spell, extent, edges)
        if case.variable.thresholds.offset and not case.timeline.coarse:
            for steps, size in edges.dropouts():
                if (times := abs(size) / comparison.least) >= DROPOUT / 2:
                    detail = f"jumps by {size:+.3g} {case.variable.units}, and back"
                    yield Finding(steps, times >= DROPOUT, detail)

    def _judged(self, case: Case, spell: Spell, extent: Extent, edges: Edges) -> Iterator[Finding]:
        times = abs(spell.size) / edges.comparison.least
        jumps = np.nan_to_num(extent.jumps, neginf=0)
        # One jump may be a front or a squall, so the lesser counts most.
        lesser, greater = np.sort(np.maximum(jumps, 0))
        sigmas = spell.sigmas + lesser + greater / 3
        strength = sigmas / sigmas_needed(spell, self.sigmas)
        # A jump here is also one that the neighbour did not make, so it counts twice. If
        # the other end plainly has none, it may have been a storm.
        weight = 0.5 if jumps.min() < -PLAIN_JUMP else 2 if greater >= JUMP else 1
        blame = spell.blame + (lesser + greater) * weight - extent.alibi
        if strength < DOUBTFUL or is_cleared(spell, blame):
            return
        # From one day to the next, weather jumps too.
        plain = not case.timeline.coarse and (lesser >= JUMP or greater >= PLAIN_JUMP)
        plain &= not (is_brief(spell) and jumps.min() < -PLAIN_JUMP)  # a front's air fades away
        why = doubt(case, spell, blame, plain)
        years = np.isfinite(case.values).sum() / case.timeline.steps_per_day / YEAR_DAYS
        seasonal = why or years < 2  # only other years tell a gradual spell from a season
        if not spell.witnessed and greater < JUMP and not _is_gross(spell, times) and seasonal:
            return
        why = why or self._excuse(case, spell, extent, times, sigmas)
        if not why and is_brief(spell) and not edges.is_round_the_clock(spell, extent):
            why = "it shows at some hours only, so it may be weather"
        sure = not why and strength >= 1 and (len(spell.days) >= 3 or times >= 2)

        size = f"{spell.size:+.3g} {case.variable.units}"
        if spell.onset is None:
            detail, remedy = f"about {size}", [{"add": float(f"{-spell.size:.2g}")}]
        else:
            detail, remedy = f"a drift, of about {size} in the middle of this spell", []
            early = steps_of(spell.onset, spell.days[0], case.timeline)
            yield Finding(early, False, "the start of a drift, where it is still small")
        yield Finding(extent.steps, sure, f"{detail}: {why}" if why else detail, remedy)

    def _excuse(self, case: Case, spell: Spell, extent: Extent, times: float, sigmas: float) -> str:
        """What else than a fault may give a spell its shape, or ""."""
        gradual = [jump < JUMP for jump in extent.jumps]  # an edge that a gap hides is neither
        jumped = [jump >= JUMP for jump in extent.jumps]
        if not (self.size or case.variable.thresholds.offset or all(jumped)):
            return "haze or wet soil lasts too, and only a stated `size` tells it from a fault"
        stays = len(spell.days) > NEW_SITE[0] and times < NEW_SITE[1] and spell.open_ended
        # Any move changes the pressure, but a new site's air is still like that of its references.
        if stays and (case.variable.is_a(PRESSURE) or spell.astray() < SURE_SIDE):
            return "it stays: list a move or new sensor in `breaks`"
        shift = spell.onset is None and not is_brief(spell)
        if shift and (spell.open_ended or not spell.sudden) and spell.astray() < NEARER:
            return "it is nearer to the references than the rest, which may have drifted"
        blurred = all(gradual) and not spell.sudden
        switched = spell.sudden and any(jumped) and all(jump > 0 for jump in extent.jumps)
        weak = sigmas < self.sigmas
        slight = shift and times < GRADUAL and (blurred or weak) and not switched
        if slight or (spell.onset is not None and times < SLIGHT_DRIFT and gradual[1] and weak):
            return "so small a shift may be the season"
        # Weather that builds up for months does not end within an hour, but a sensor's drift does.
        serviced = spell.onset is not None and not is_brief(spell) and extent.jumps[1] >= JUMP
        abrupt = serviced or (
            any(jumped) and not any(jump < (0 if shift else JUMP) for jump in extent.jumps)
        )
        if _is_gross(spell, times) or (abrupt and not case.timeline.coarse):
            return ""
        # Where a neighbour contradicts it, a jump need only be likelier than not.
        if is_brief(spell) and (all(jump <= 0 for jump in extent.jumps) or not spell.contradicted):
            return "it comes or goes by degrees, so it may be weather"
        # References that are there and do not confirm it ask for more than one likely jump.
        faint = spell.witnessed and shift and np.nansum(extent.jumps) < PLAIN_JUMP
        if not spell.confirmed and (faint or not abrupt):
            return "no neighbour or predictor can confirm it"
        return ""


def _always_off(case: Case, comparison: Comparison) -> Iterator[Finding]:
    if case.variable.thresholds.offset and (found := throughout(comparison)):
        size, sure = found
        detail = (
            f"about {size:+.3g} {case.variable.units} throughout: check the position and height"
        )
        sure &= not case.variable.is_a(PRESSURE)  # the catalog's elevation is more often wrong
        yield Finding(slice(None), sure, detail, [{"add": float(f"{-size:.2g}")}])


def _is_gross(spell: Spell, times: float) -> bool:
    """Beyond any weather, and beyond this station's own too: a winter high is 30 hPa."""
    return min(times, spell.sigmas) >= BEYOND_WEATHER / (1 if is_brief(spell) else 1.5)


def _is_fog(case: Case, spell: Spell, steps: np.ndarray) -> bool:
    """Fog, or the cold pool that holds it, may well cover one station only."""
    humidity, thresholds = case.passed.get(HUMIDITY.name), case.variable.thresholds
    if humidity is None or not thresholds.partner or len(spell.days) > LOCAL_DAYS:
        return False
    return spell.size * thresholds.squall > 0 and bool((humidity[steps] >= SATURATED).mean() > 0.7)
