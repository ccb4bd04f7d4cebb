"""A daily range that is wrong by a factor, as with a lost shield or a clogged filter."""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.predictors import products_of
from aws_recon.core.series import moving_mean
from aws_recon.core.timeline import Timeline
from aws_recon.qc.base import Case, Finding
from aws_recon.qc.baseline import Reference
from aws_recon.qc.evidence import GUILTY, SURE_SIDE, WEATHER_DAYS, is_cleared, is_wet, testimony
from aws_recon.qc.homogeneity import Comparison
from aws_recon.qc.robust import known_by_day, steps_of

DOUBTFUL_FACTOR, SURE_FACTOR = 1.4, 2.0  # wet soil or an open lake may change it by the first
SIGMAS = 4.5
BUDDIES = 3


def wrong_swings(case: Case) -> Iterator[Finding]:
    """The homogeneity test, on the log of each day's standard deviation over a reference's."""
    references, timeline, least = case.references, case.timeline, float(np.log(DOUBTFUL_FACTOR))
    own, cuts = _swing(case.values, timeline), references.own.cut_days(timeline)
    found = [
        Reference(name, own - _swing(references.modelled[name], timeline), cuts=cuts)
        for name in products_of(case.variable, references.modelled)
    ]
    for buddy in references.buddies(case.column)[:BUDDIES]:
        ratio = own - _swing(buddy.values[case.column], timeline)
        found.append(Reference(buddy.place.id, ratio, True, cuts=cuts + buddy.cut_days(timeline)))
    found = [one for one in found if np.isfinite(one.difference).any()]
    monthly = [moving_mean(one.difference - np.nanmedian(one.difference), 31) for one in found]
    if not found or not (np.fmin.reduce(np.abs(monthly)) >= least / 1.5).any():
        return
    found.append(Reference("its own climate", own, seasonal=False, cuts=cuts, independent=False))
    for spell in Comparison.of(found, least).spells(WEATHER_DAYS + 1):
        if spell.sigmas < SIGMAS or not spell.witnessed or is_cleared(spell, spell.blame):
            continue
        plain = spell.sudden and abs(spell.size) >= np.log(SURE_FACTOR)
        # Cloud and rain shrink the range too, and the other instruments show them.
        plain = plain and not (is_wet(case, spell) or any(testimony(case, spell.days, 0)))
        yield Finding(
            steps_of(spell.days[0], spell.days[-1] + 1, timeline),
            plain and spell.blame >= GUILTY and spell.side() >= SURE_SIDE,
            f"a daily range of {np.exp(spell.size):.2f} times the expected: check its shield",
        )


def _swing(values: np.ndarray, timeline: Timeline) -> np.ndarray:
    """The log of each whole day's standard deviation. A tenth of the usual one keeps it finite."""
    rows, known = known_by_day(values, timeline)
    rows -= np.einsum("dh->d", rows)[:, None] / rows.shape[1]
    deviation = np.sqrt(np.einsum("dh,dh->d", rows, rows), dtype=float)
    whole = np.einsum("dh->d", known) == rows.shape[1]
    little = deviation[whole].sum() / max(whole.sum(), 1) / 10 + 1e-6
    return np.log(np.where(whole, deviation + little, np.nan))
