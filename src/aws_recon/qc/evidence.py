"""The rule by which a departure from the reference series is put down to the sensor.

A value is rejected only when the evidence points at the sensor. Neighbours that read alike outvote
a predictor, and the station's other instruments testify to an event. In doubt, it is suspect.
"""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.variables import PRESSURE, RADIATION, RAIN, WIND_SPEED
from aws_recon.qc.base import Case
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.rainfall import blend
from aws_recon.qc.robust import daily_total

GUILTY = 3.0  # log odds from which a station is blamed rather than its neighbour
INNOCENT = -1.0  # and below which it is not even suspect
SURE_SIDE = 1.5  # log odds from which one side of a break is known to be the wrong one
WEATHER_DAYS = 25  # a heat wave, a cold pool or a dust haze may last this long
LOCAL_DAYS = 14  # and a föhn or a fog that a close neighbour lacks, this long
DOUBTFUL = 0.85  # of the standard errors that reject a spell, from which it is suspect
SECONDED = 1 / 3  # of the neighbours' weight; if so much of it reads alike, the weather was real
LONG_SPELL = 0.6  # of the standard errors that a brief one needs
ODD_SITE, NO_SITE = (
    2.0,
    3.0,
)  # usual biases from a reference, that few sites have, and that none has
HEAVY_RAIN, RAINY_SPELL = 15.0, 5.0  # mm a day
WETTER = 2.0  # times its usual share of the references' rain, in a rainy spell of its own
EVENT_SIGMAS = 3.5  # the departure of another instrument that testifies to an event
PLAIN = 1.5  # times that, for a brief spell between jumps, or the only witness of a long one
_TELLING = WIND_SPEED.name, RADIATION.name


def is_brief(spell: Spell) -> bool:
    """Whether it has no more days than a spell of weather. A gap may part two such spells."""
    return len(spell.days) <= WEATHER_DAYS


def sigmas_needed(spell: Spell, sigmas: float) -> float:
    """A record has fewer long spells than brief ones to stand out by chance, so they need fewer."""
    return sigmas if is_brief(spell) else LONG_SPELL * sigmas


def is_cleared(spell: Spell, blame: float) -> bool:
    """Whether the fault is a neighbour's, or the neighbours had the same weather."""
    return blame <= INNOCENT or (spell.seconded > 2 * SECONDED and not spell.contradicted)


def throughout(comparison: Comparison) -> tuple[float, bool] | None:
    """The error of a sensor that is always far from its references, and whether that is proof.

    Neighbours may lie in another climate, and a grid cell at another height. So it takes both a
    reference for this very place, such as a predictor or the clear sky, and a second one.
    """
    known = [one for one in comparison.baselines if np.isfinite(one.reference.bias)]
    if not known or np.isfinite(comparison.composite[0]).sum() <= 2 * WEATHER_DAYS:
        return None
    levels = np.array([one.expected[np.isfinite(one.residual)].mean() for one in known])
    biases = levels / [one.reference.bias for one in known] * np.sign(np.median(levels))
    if biases.min() < ODD_SITE / 1.5 or np.median(biases) < ODD_SITE:
        return None
    local = not all(one.reference.sensor for one in known)
    sure = local and len(known) >= 2 and biases.min() >= ODD_SITE and biases.mean() >= NO_SITE
    return float(np.median(levels)), bool(sure)


def testimony(case: Case, days: np.ndarray, error: float, times: float = 1) -> Iterator[Variable]:
    """The station's other variables that depart on the same `days` and no others.

    The partner counts only if it departs the way that weather would, given this sensor's `error`.
    `times` asks for so much more of a departure.
    """
    references, variables = case.references, case.station.variables
    partner, rate = case.variable.thresholds.partner or ("", 0)
    first, stop = days[0], days[-1] + 1
    reach = np.clip(stop - first, 5, 30)
    for column in variables.leading(references.own.anomalies):
        other = variables[column]
        if other.name == case.variable.name or not other.weather:
            continue
        comparison = references.by_day(column)
        # The closest reference shows a local event, and the station's own a widespread one.
        daily = [one for one in comparison.baselines if not one.reference.smoothed]
        closest = sorted(daily, key=lambda one: one.noise)[:1]
        own = [one for one in comparison.baselines if not one.reference.sensor][-1:]
        for baseline in {*closest, *own}:
            size, noise = baseline.departure(days)
            if not abs(size) >= times * max(EVENT_SIGMAS * noise, comparison.least / 2):
                size, noise = _peak(baseline.residual[days]), 1.5 * baseline.noise
            if not abs(size) >= times * max(EVENT_SIGMAS * noise, comparison.least / 2):
                continue
            if other.name == partner and size * rate * error < 0:
                continue
            sides = (
                baseline.residual[max(first - reach, 0) : first],
                baseline.residual[stop:][:reach],
            )
            if not any(
                np.isfinite(side).any() and np.nanmedian(side) / size > 0.5 for side in sides
            ):
                yield other
                break


def _peak(residuals: np.ndarray) -> float:
    """What a quarter of the days reach, as a cyclone's pressure is low for a part of its rain."""
    known = residuals[np.isfinite(residuals)]
    return float(max(np.quantile(known, [0.25, 0.75]), key=abs)) if len(known) >= 3 else np.nan


def is_wet(case: Case, spell: Spell) -> bool:
    """Whether the station had heavy rain or, for longer, rain that its references lacked."""
    if RAIN.name not in case.references.own.values:
        return False
    rain = daily_total(case.passed[RAIN.name], case.timeline)
    during = np.nansum(rain[spell.days]) / len(spell.days)
    if during < RAINY_SPELL or (is_brief(spell) and during >= HEAVY_RAIN):
        return bool(during >= RAINY_SPELL)
    references = case.references.rain(RAIN.name)
    elsewhere = blend(references)[0] if references else np.full(len(rain), np.nan)
    # Without references, the rest of the record stands for them. 1 mm keeps a dry spell finite.
    if np.isnan(elsewhere[spell.days]).mean() > 0.5:
        elsewhere = np.zeros(len(rain))
    both, inside = np.isfinite(rain + elsewhere), np.isin(np.arange(len(rain)), spell.days)
    shares = [
        (rain[days].sum() + days.sum()) / (elsewhere[days].sum() + days.sum())
        for days in (both & inside, both & ~inside)
        if days.any()
    ]
    return len(shares) == 2 and bool(shares[0] >= WETTER * shares[1])


def doubt(case: Case, spell: Spell, blame: float, abrupt: bool = False) -> str:
    """Why a clear departure is only suspect, or "" if it is the sensor's fault.

    `abrupt` says that it comes and goes with jumps which nothing else shows.
    """
    if blame < GUILTY:
        return "either this station or its neighbour is wrong"
    if spell.side() < SURE_SIDE:
        return "a break, of which either side may be wrong: list a move or new sensor in `breaks`"
    # Days of rain are dull, and move each sensor as a squall does.
    way = -1 if case.variable.follows_sun else case.variable.thresholds.squall
    if spell.size * way > 0 and is_wet(case, spell):
        return "heavy rain fell, so it may be weather"
    if not abrupt and spell.seconded and (spell.seconded >= SECONDED or is_brief(spell)):
        return "a neighbour shows it too, so it may be weather"
    witnesses = _witnesses(case, spell, abrupt)
    return f"{witnesses[0].long_name} departs too, so it may be weather" if witnesses else ""


def _witnesses(case: Case, spell: Spell, abrupt: bool) -> list[Variable]:
    """The other instruments whose testimony is enough to excuse the spell."""
    partner = (case.variable.thresholds.partner or ("",))[0]
    lasting = len(spell.days) > (LOCAL_DAYS if spell.contradicted else WEATHER_DAYS)

    def heard(times: float) -> list[Variable]:
        found = testimony(case, spell.days, spell.size, times)
        # The pressure of weeks is that of a whole region, whatever one site's weather does.
        return [w for w in found if not (lasting and PRESSURE.name in (w.name, case.variable.name))]

    witnesses = heard(1)
    alone = witnesses[0].name if len(witnesses) == 1 else None
    if abrupt and lasting and alone == partner:  # one probe holds both, and may fail
        return []
    if abrupt and is_brief(spell):
        # A föhn or a downpour is abrupt too. It is plain in the partner, wind, sun, or one of two.
        return heard(PLAIN) if witnesses and alone in (None, partner, *_TELLING) else []
    return witnesses if is_brief(spell) or alone in (None, partner) else heard(PLAIN)
