"""A rain gauge that stays dry while it rains all around."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pydantic import Field
from scipy.special import expit

from aws_recon.core.flags import Check
from aws_recon.core.series import runs
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import HUMIDITY, SATURATED
from aws_recon.core.witness import TWIN_KM
from aws_recon.qc.base import Case, Finding, GaugeTest, Stage
from aws_recon.qc.rainfall import WET_DAY, RainReference, blend
from aws_recon.qc.robust import by_day, daily_total, in_other_years, steps_of

TRICKLE = 1.0  # mm a day, which a blocked funnel still lets through
RAINY = 0.7  # mm expected, from which a dry day counts against the gauge
DRY_WEATHER = 25  # days without such rain, which were dry even if the gauge was dead
MARGIN = 5  # the most days rejected before the rain that was missed, and after it
FEWEST_DAYS = 14  # one storm can miss one gauge
MISSED_SHOWER = 0.03  # the least chance that a working gauge stays dry, whatever falls around it
# References with the first skill prove nothing, and those with the second count in full.
NO_SKILL, FULL_SKILL = 0.2, 0.65
# The logit of a wet day is about -0.8 + 0.7 log(mm elsewhere), before a gauge has shown its own.
PRIOR_LOGIT, PRIOR_WEIGHT = np.array([-0.8, 0.7]), 2.0
SAME_CLIMATE = 150.0, 800.0  # km and metres of height; beyond them, a desert may lie beside rain
WET_CLIMATE = 150.0, 20  # mm and wet days, which no gauge in the same climate misses altogether
RAINY_SEASON = 300.0  # mm; a drought leaves a part of so much, but not none of it
ODDLY_DRY = 60  # days of a whole record without a tip, from which it is suspect
WESTERLIES = 46.0, 66.0  # degrees of latitude, between which no place has a year without rain


@dataclass(frozen=True, eq=False)
class DrySpell:
    days: np.ndarray
    surprises: np.ndarray  # for each, minus the log of the chance that the gauge stays dry
    due: np.ndarray  # and the mm to expect

    def rainy_parts(self) -> Iterator["DrySpell"]:
        """The days on which the gauge was more likely dead than not, less any dry season."""
        first = _likely_onset(self.surprises)
        last = len(self.days) - 1 - _likely_onset(self.surprises[::-1])
        rainy = np.flatnonzero(self.due >= RAINY)
        for part in np.split(rainy, np.flatnonzero(np.diff(self.days[rainy]) > DRY_WEATHER) + 1):
            if len(part):
                start, end = self.days[part[[0, -1]]]
                near = (self.days >= start - MARGIN) & (self.days <= end + MARGIN)
                near[:first] = near[last + 1 :] = False
                yield DrySpell(self.days[near], self.surprises[near], self.due[near])


def _likely_onset(surprises: np.ndarray) -> int:
    """The median of the day on which it died: until then it worked, and stayed dry by chance."""
    odds = np.exp(surprises - surprises.cumsum()).cumsum()
    return int(np.searchsorted(odds, odds[-1] / 2))


class DeadGauge(GaugeTest):
    """Weighs how unlikely each dry day was, by how this gauge answers to rain elsewhere."""

    check = Check.DEAD_GAUGE
    stage = Stage.EXPECTED
    reason = "the gauge is dead or blocked, or missing values were written as zero"

    missed: float = Field(25.0, gt=0)  # mm; the least expected rain that rejects a dry spell
    surprise: float = Field(10.0, gt=0)  # likewise, minus the log of the spell's probability

    def find(self, case: Case) -> Iterator[Finding]:
        own, references = daily_total(case.caught, case.timeline), case.references.rain(case.column)
        # Totals, and amounts that an earlier test took for mistimed, show that the gauge did work.
        read = case.station.values[case.column]
        taken = np.where(np.isnan(case.values) & case.variable.possible(read), read, 0)
        totals = case.station.companions.get(f"{case.column}_total", taken)
        more = np.nansum(by_day(np.fmax(totals, taken), case.timeline), 1)
        own = np.where(more > 0, more, own)
        if np.nansum(own) <= TRICKLE:
            yield from _never_tips(case, own, references)
            return
        references = [one for one in references if np.isfinite(one.totals + own).any()]
        if references:
            elsewhere, skill = blend(references)
            proof = np.clip((np.nan_to_num(skill) - NO_SKILL) / (FULL_SKILL - NO_SKILL), 0, 1)
        else:  # droughts leave as little as a dead gauge does
            elsewhere, proof = in_other_years(own), np.full(len(own), 0.5)
        elsewhere *= by_day(np.isfinite(case.values), case.timeline, fill=0).mean(1)
        for most in (0.0, TRICKLE) if references else (0.0,):
            for spell in self._dry_spells(own, elsewhere, proof, most):
                findings = list(self._judged(case, own, spell, references))
                if any(finding.sure for finding in findings):
                    own[spell.days] = np.nan
                yield from findings

    def _judged(
        self, case: Case, own: np.ndarray, spell: DrySpell, references: list[RainReference]
    ) -> Iterator[Finding]:
        caught, due = own[spell.days].sum(), spell.due.sum()
        strength = spell.surprises.sum() / self.surprise
        if caught:  # the edges of storms leave as little
            gauges = sum(one.sensor for one in references)
            slight = caught <= due / (10 if gauges >= 3 else 20)
            strength, enough = strength / 2, due >= 4 * self.missed and slight
        else:  # a day's chance has a floor, so missing a great deal counts besides
            strength *= np.clip(due / (2.5 * self.missed), 1, 2) if references else 1
            enough = due * min(strength, 1.5) >= 1.5 * self.missed
        if due < 0.75 * self.missed or caught > due / 10 or strength < 0.7:
            return
        witnessed = references or _wet_in_other_years(own, spell)
        lasting = len(spell.days) >= FEWEST_DAYS or _wet_at_its_twin(spell, references, self.missed)
        sure = bool(witnessed and enough and strength >= 1 and lasting)
        sure = sure and not _dry_elsewhere(spell, references)
        for part in spell.rainy_parts():
            if part.due.sum() >= min(due / 2, self.missed):
                yield Finding(
                    _steps(part, spell, case.timeline),
                    sure and bool(part.due.sum() >= min(due / 2, 2 * self.missed)),
                    f"caught {own[part.days].sum():.0f} mm of an expected {part.due.sum():.0f} mm",
                )

    def _dry_spells(
        self, own: np.ndarray, elsewhere: np.ndarray, proof: np.ndarray, most: float
    ) -> list[DrySpell]:
        """The unlikely runs of days with `most` mm or less."""
        days = np.flatnonzero(np.isfinite(own))
        dry = own[days] <= most + 1e-6
        starts, stops = runs(dry)
        trusted = np.ones(len(days), bool)
        for _ in range(3):  # dead spells must not teach that this gauge is often dry
            surprises, due = _expected(own[days], dry, elsewhere[days], trusted)
            surprises *= proof[days]
            totals = np.concatenate([[0], surprises.cumsum()])
            odd = totals[stops] - totals[starts] >= 0.4 * self.surprise
            sound = np.repeat(~odd, stops - starts)
            if (trusted[dry] == sound).all():
                break
            trusted[dry] = sound
        spans = map(slice, starts[odd], stops[odd])
        return [DrySpell(days[span], surprises[span], due[span]) for span in spans]


def _wet_in_other_years(own: np.ndarray, spell: DrySpell) -> bool:
    """Whether it lost a rainy season that has never failed in the rest of a lone gauge's record."""
    years = len(own) // 365 + 1
    days = spell.days + 365 * np.arange(-years, years + 1)[:, None]
    others = (days >= 0) & (days < len(own)) & ~np.isin(days, spell.days)
    rain = np.where(others, own.take(days, mode="clip"), np.nan)
    totals = np.nansum(rain, 1)[np.isfinite(rain).mean(1) > 0.8]
    return bool(len(totals) >= 2 and totals.min() >= RAINY_SEASON)


def _wet_at_its_twin(spell: DrySpell, references: list[RainReference], least: float) -> bool:
    """No storm misses one of two gauges at a place. One day may be a slip of the pen."""
    twins = [one for one in references if one.km <= TWIN_KM and one.skill >= FULL_SKILL]
    days = (np.sort(np.nan_to_num(one.totals[spell.days])) for one in twins)
    return any(rain[:-1].sum() >= least / 2 for rain in days)


def _dry_elsewhere(spell: DrySpell, references: list[RainReference]) -> bool:
    """Whether the gauges that know this one best were all but dry too. They outvote a predictor."""
    gauges = [r for r in references if r.sensor and np.isfinite(r.totals[spell.days]).mean() > 0.7]
    weights = np.array([one.skill**2 for one in gauges])
    dry = np.array([np.nansum(one.totals[spell.days]) < spell.due.sum() / 10 for one in gauges])
    return bool(gauges and weights[dry].sum() >= weights.sum() / 2 and weights.max() >= 0.25)


def _never_tips(case: Case, own: np.ndarray, references: list[RainReference]) -> Iterator[Finding]:
    """No reference can have proved itself, so all of those in the same climate must be wet."""
    days, (km, climb), (mm, wet_days) = np.isfinite(own), SAME_CLIMATE, WET_CLIMATE
    near = [one for one in references if not (one.km > km or one.climb > climb)]
    near = [one for one in near if np.isfinite(one.totals[days]).sum() > days.sum() / 2]
    totals = np.array([np.nansum(one.totals[days]) for one in near])
    wet = (totals >= mm) & (
        np.array([(one.totals[days] >= WET_DAY).sum() for one in near]) >= wet_days
    )
    humidity = case.passed.get(HUMIDITY.name)
    # Fog deserts are humid too, so the station's own hygrometer is never proof alone.
    humid = humidity is not None and (humidity >= SATURATED).sum() >= 0.05 * days.sum() * (
        case.timeline.steps_per_day
    )
    if len(near) and wet.mean() >= 0.5:
        sure = totals.min() >= mm / 3 and (wet.sum() >= 2 or humid or not near[-1].sensor)
        detail = f"never tips, while about {np.median(totals):.0f} mm fell around it"
        yield Finding(slice(None), bool(sure), detail)
    elif not near and days.sum() >= ODDLY_DRY:
        rainy = WESTERLIES[0] < abs(case.station.place.latitude) < WESTERLIES[1]
        detail = f"never tips in {days.sum()} days: it is dead, unless no rain fell"
        yield Finding(slice(None), bool(rainy and days.sum() >= 365), detail)


def _steps(part: DrySpell, whole: DrySpell, timeline: Timeline) -> slice | np.ndarray:
    """Daily records go missing by the month, so a month that is mostly rejected goes whole."""
    if not timeline.daily:
        return steps_of(part.days[0], part.days[-1] + 1, timeline)
    months = timeline.stamps.astype("datetime64[M]")
    touched, counts = np.unique(months[part.days], return_counts=True)
    return np.union1d(part.days, whole.days[np.isin(months[whole.days], touched[counts > 15])])


def _expected(
    own: np.ndarray, dry: np.ndarray, elsewhere: np.ndarray, trusted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each day, minus the log of the chance that it is dry, and the rain to expect.

    The chance is a logistic regression on the rain elsewhere, fitted on the `trusted` days.
    """
    used, rain = trusted & np.isfinite(elsewhere), np.nan_to_num(elsewhere)
    design = np.array([np.ones(len(rain)), np.log(rain + 0.1)])
    rows, weights = design[:, used], PRIOR_LOGIT
    for _ in range(8):  # Newton's method
        wet = expit(weights @ rows)
        gradient = rows @ (~dry[used] - wet) - PRIOR_WEIGHT * (weights - PRIOR_LOGIT)
        curvature = (rows * wet * (1 - wet)) @ rows.T + PRIOR_WEIGHT * np.eye(2)
        weights = weights + (step := np.clip(np.linalg.solve(curvature, gradient), -1, 1))
        if np.abs(step).max() < 0.01:
            break
    surprises = -np.log(np.maximum(expit(-weights @ design), MISSED_SHOWER))
    # A lone downpour says little about the gauge's usual share, and 30 mm on both sides steady it.
    catch = (np.minimum(own, 5 * rain + 20)[used].sum() + 30) / (rain[used].sum() + 30)
    return np.where(catch * rain >= RAINY, surprises, 0), catch * rain
