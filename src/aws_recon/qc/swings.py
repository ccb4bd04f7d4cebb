"""A daily cycle of the wrong size or shape: a lost shield, a clogged filter or port, or shade."""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.predictors import products_of
from aws_recon.core.series import moving_mean
from aws_recon.core.station import Station
from aws_recon.core.variables import PRESSURE
from aws_recon.qc.base import Case, Finding
from aws_recon.qc.baseline import Reference
from aws_recon.qc.evidence import GUILTY, SURE_SIDE, WEATHER_DAYS, is_cleared, is_wet, testimony
from aws_recon.qc.homogeneity import Comparison, Spell
from aws_recon.qc.robust import known_by_day, steps_of

DOUBTFUL_FACTOR, SURE_FACTOR = 1.4, 2.0  # wet soil or an open lake may change it by the first
SIGMAS = 4.5
BUDDIES = 3


def wrong_swings(case: Case) -> Iterator[Finding]:
    """The homogeneity test, on one figure for each day's cycle less that of a reference."""
    references, timeline, least = case.references, case.timeline, float(np.log(DOUBTFUL_FACTOR))
    figure = _lean if case.variable.follows_sun else _swing
    own, cuts = figure(case.values, case.station), references.own.cut_days(timeline)
    found = [
        Reference(name, own - figure(references.modelled[name], case.station), cuts=cuts)
        for name in products_of(case.variable, references.modelled)
    ]
    for buddy in references.buddies(case.column)[:BUDDIES]:
        ratio = own - figure(buddy.values[case.column], case.station)
        found.append(Reference(buddy.place.id, ratio, True, cuts=cuts + buddy.cut_days(timeline)))
    found = [one for one in found if np.isfinite(one.difference).any()]
    monthly = [moving_mean(one.difference - np.nanmedian(one.difference), 31) for one in found]
    if not found or not (np.fmin.reduce(np.abs(monthly)) >= least / 1.5).any():
        return
    found.append(Reference("its own climate", own, seasonal=False, cuts=cuts, independent=False))
    for spell in Comparison.of(found, least).spells(WEATHER_DAYS + 1):
        if spell.sigmas >= SIGMAS and spell.witnessed and not is_cleared(spell, spell.blame):
            yield Finding(
                steps_of(spell.days[0], spell.days[-1] + 1, timeline), *_judged(case, spell)
            )


def _judged(case: Case, spell: Spell) -> tuple[bool, str]:
    if case.variable.follows_sun:  # the hill or the clouds of a season shade a sound sensor too
        half, share = "mornings" if spell.size > 0 else "afternoons", np.exp(-abs(spell.size))
        return False, f"{half} get {share:.2f} times their share: is it shaded or tilted?"
    plain = spell.sudden and abs(spell.size) >= np.log(SURE_FACTOR)
    barometer = case.variable.is_a(PRESSURE)
    # Cloud and rain shrink the range of the air too, and the other instruments show them.
    plain = plain and (
        barometer or not (is_wet(case, spell) or any(testimony(case, spell.days, 0)))
    )
    part = "port" if barometer else "shield"
    return (
        plain and spell.blame >= GUILTY and spell.side() >= SURE_SIDE,
        f"a daily range of {np.exp(spell.size):.2f} times the expected: check its {part}",
    )


def _swing(values: np.ndarray, station: Station) -> np.ndarray:
    """The log of each whole day's standard deviation. A tenth of the usual one keeps it finite."""
    rows, known = known_by_day(values, station.timeline)
    rows -= np.einsum("dh->d", rows)[:, None] / rows.shape[1]
    deviation = np.sqrt(np.einsum("dh,dh->d", rows, rows), dtype=float)
    whole = np.einsum("dh->d", known) == rows.shape[1]
    little = deviation[whole].sum() / max(whole.sum(), 1) / 10 + 1e-6
    return np.log(np.where(whole, deviation + little, np.nan))


def _lean(values: np.ndarray, station: Station) -> np.ndarray:
    """The log of each whole day's sunshine after noon over that before it."""
    timeline = station.timeline
    sun = known_by_day(station.sun.top_of_atmosphere, timeline)[0]
    rows, known = known_by_day(values, timeline)
    usual = np.einsum("dh->h", sun)
    rising = np.roll(usual, -1) > np.roll(usual, 1)
    halves = np.maximum(rows @ np.column_stack([rising, ~rising]).astype(rows.dtype), 0)
    whole = np.einsum("dh,dh->d", sun, known) > 0.95 * np.einsum("dh->d", sun)
    halves += halves[whole].sum() / max(whole.sum(), 1) / 50 + 1e-6
    return np.where(whole, np.log(halves[:, 1] / halves[:, 0], dtype=float), np.nan)
