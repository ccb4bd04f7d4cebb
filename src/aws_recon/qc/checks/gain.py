"""A pyranometer or an anemometer that reads too little, or too much, by a factor."""

from collections.abc import Iterator

import numpy as np
from pydantic import Field

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.series import runs
from aws_recon.core.variables import CALM, HUMIDITY, PRESSURE, RADIATION, TEMPERATURE, WIND_SPEED
from aws_recon.qc.base import Case, Finding, Remedy, Stage, Test
from aws_recon.qc.evidence import (
    DOUBTFUL,
    WEATHER_DAYS,
    doubt,
    is_brief,
    is_cleared,
    sigmas_needed,
    throughout,
)
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.references import LEAST_FACTOR
from aws_recon.qc.robust import envelope, steps_of
from aws_recon.qc.swings import wrong_swings

FEWEST_DAYS = 7
BEYOND_WEATHER = 3.0  # times the expected wind or sunshine, which no week of weather brings
SMOTHERED = 0.2  # of the expected
SEASONAL = 0.55, 1.5  # factors that an odd season may bring to one site
REGIME_DAYS, REGIME_FACTOR = 50, 2.5  # the most that a stormy or a blocked spell lasts, and does
EXPOSED = 1.75  # times the standard errors, that a smaller change in the wind needs
SWITCHED = 1.25  # times the standard errors, that such a spell counts for
STEADY = 0.2  # of the error, by which the brightest hours vary. Those of a cloudy season vary more.
UNBROKEN = 0.7  # of its usual coefficient of variation, which a factor would not change
STALLING = 0.1  # the share of calms from which a daily mean says little
STALLED_DAYS = 15  # the strongest winds turn such cups more often than this
WIND_UNITS = {"knots": 1.9438, "mph": 2.2369, "km/h": 3.6}  # in 1 m/s
NEAR_UNIT = 0.15  # how close a factor must be to a unit's to be named after it, as a log


class Gain(Test):
    """Dust on a dome, a worn bearing, or a logger that was set to knots or km/h."""

    check = Check.GAIN
    stage = Stage.EXPECTED
    reason = "wrong by a factor: a dirty or worn sensor, or another unit"

    factor: float = Field(LEAST_FACTOR, gt=1)  # the least that is rejected, either way
    sigmas: float = Field(6.0, gt=0)  # likewise, in standard errors

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.thresholds.proportional or variable.is_a(TEMPERATURE, HUMIDITY, PRESSURE)

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean:
            return
        proportional = case.variable.thresholds.proportional
        if not case.timeline.coarse and (case.variable.is_a(RADIATION) or not proportional):
            yield from wrong_swings(case)
        if not proportional:
            return
        least = float(np.log(self.factor))
        comparison = case.references.by_day(case.column, least)
        if found := throughout(comparison):
            detail, remedy = _described(case, found[0])
            # A summit has several times the wind of a valley, but only the sunshine of a clear sky.
            sure = found[1] and case.variable.follows_sun
            yield Finding(slice(None), sure, f"throughout, {detail}", remedy)
        yield from _smothered(case, comparison)
        for spell in (*comparison.spells(FEWEST_DAYS), *_in_strong_winds(case, least)):
            strength = spell.sigmas / sigmas_needed(spell, self.sigmas)
            strength *= SWITCHED if _is_switched(spell) and not is_brief(spell) else 1
            if is_cleared(spell, spell.blame) or strength < DOUBTFUL:
                continue
            if not (spell.witnessed or spell.sudden or _is_large(spell)):
                continue
            why = doubt(case, spell, spell.blame) or _excuse(case, spell, strength)
            detail, remedy = _described(case, spell.size)
            if spell.onset is not None:
                detail, remedy = f"a drift, to {detail.partition(',')[0]}", []
                early = steps_of(spell.onset, spell.days[0], case.timeline)
                yield Finding(early, False, "the start of a drift, where it is still small")
            steps = steps_of(spell.days[0], spell.days[-1] + 1, case.timeline)
            sure = not why and strength >= 1
            yield Finding(steps, sure, f"{detail}: {why}" if why else detail, remedy)


def _smothered(case: Case, comparison: Comparison) -> Iterator[Finding]:
    """A few days of next to nothing: ice on the cups, or snow on the dome. Or a pool of fog."""
    if not any(one.reference.independent for one in comparison.baselines):
        return
    for first, stop in zip(*runs(comparison.composite[0] <= np.log(SMOTHERED)), strict=True):
        if 2 <= stop - first < FEWEST_DAYS:
            detail = "a fraction of the expected for a few days: was it iced or covered?"
            yield Finding(steps_of(first, stop, case.timeline), False, detail)


def _in_strong_winds(case: Case, least: float) -> Iterator[Spell]:
    """Where stalling cups read too much. They lose light winds at random, but not the strongest."""
    read = case.station.values[case.column]
    if not case.variable.is_a(WIND_SPEED) or (read < CALM).sum() <= STALLING * (read >= 0).sum():
        return

    def peaks(speed: np.ndarray) -> np.ndarray:
        return np.log(envelope(speed, case.timeline, STALLED_DAYS) + CALM)

    own = peaks(case.values)
    references = case.references.daily(case.column, lambda other: own - peaks(other))
    yield from (one for one in Comparison.of(references, least).spells(FEWEST_DAYS) if one.size > 0)


def _excuse(case: Case, spell: Spell, strength: float) -> str:
    """What else than a fault may give a spell its shape, or ""."""
    if is_brief(spell) and spell.size > 0 and _blows_without_lulls(case, spell):
        return "it has no lulls, so it may be a wind through a gap or down a slope"
    if spell.size >= np.log(BEYOND_WEATHER):
        return ""
    if is_brief(spell) and not spell.contradicted:
        return "no neighbour contradicts it, so it may be weather"
    lull = case.variable.is_a(WIND_SPEED) and -np.log(BEYOND_WEATHER) < spell.size < 0
    if lull and np.ptp(spell.days) <= WEATHER_DAYS:
        return "a cold pool may keep the wind from one site"
    if not (spell.witnessed or _is_plain(case, spell)):
        return "no neighbour or predictor can confirm it"
    # Cups wear and slow down. Only another unit makes them read more, and the least is the knot.
    worn = spell.size < 0 and spell.sudden and spell.onset is None and strength >= EXPOSED
    windy = is_brief(spell) and 0 < spell.size < np.log(WIND_UNITS["knots"]) - NEAR_UNIT
    clear_cut = (_is_large(spell) and not windy) or (worn and not is_brief(spell))
    if not (case.variable.follows_sun or clear_cut):
        return "it may be the season, or a change in shelter"
    return ""


def _blows_without_lulls(case: Case, spell: Spell) -> bool:
    if not case.variable.is_a(WIND_SPEED):
        return False
    steps = steps_of(spell.days[0], spell.days[-1] + 1, case.timeline)
    during, besides = case.values[steps], np.delete(case.values, steps)
    if not (besides > 0).any():
        return False
    own, usual = (np.nanstd(one) / np.nanmean(one) for one in (during, besides))
    return bool(own < UNBROKEN * usual)


def _is_large(spell: Spell) -> bool:
    return not SEASONAL[0] < np.exp(spell.size) < SEASONAL[1]


def _is_plain(case: Case, spell: Spell) -> bool:
    """Whether the sensor's own record shows it, without any neighbour or predictor."""
    if case.variable.follows_sun:  # against the clear sky
        steady = spell.scatter < STEADY * abs(spell.size)
        return spell.sudden and (steady or not spell.open_ended) and len(spell.days) >= REGIME_DAYS
    factor = np.exp(spell.size)
    lasting = factor > WIND_UNITS["knots"] * np.exp(-NEAR_UNIT) and len(spell.days) >= REGIME_DAYS
    return _is_switched(spell) and (lasting or not 1 / REGIME_FACTOR < factor < REGIME_FACTOR)


def _is_switched(spell: Spell) -> bool:
    """Whether it is large, and both comes and goes at once."""
    return spell.sudden and not spell.open_ended and _is_large(spell)


def _described(case: Case, size: float) -> tuple[str, Remedy]:
    """`size` is the log of the factor."""
    detail = f"about {np.exp(size):.2f} times the expected"
    unit = min(WIND_UNITS, key=lambda name: abs(np.log(WIND_UNITS[name]) - size))
    if case.variable.is_a(WIND_SPEED) and abs(np.log(WIND_UNITS[unit]) - size) < NEAR_UNIT:
        return f"{detail}, as if in {unit}", [{"multiply": round(1 / WIND_UNITS[unit], 4)}]
    return detail, [{"multiply": float(f"{np.exp(-size):.3g}")}]
