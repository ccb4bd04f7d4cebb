"""Filling new gaps with what an earlier fit learned: when that is sound, and on which window."""

from collections.abc import Sequence

import numpy as np

from aws_recon.catalog.fill import FillSettings
from aws_recon.core.beside import coarser
from aws_recon.core.evidence import evidence_for_fill
from aws_recon.core.learned import Learned
from aws_recon.core.refine import hours_of
from aws_recon.core.station import Arrays, Station
from aws_recon.core.tasks import Network, part_of
from aws_recon.methods.fusion.extent import MOST_GROWTH, coverage
from aws_recon.methods.fusion.holes import hole_codes, without

_MEMORY_DAYS = 90  # three times as long as recent patterns are remembered
# Draws, steps under an hour and witnesses learn from the window itself, which must then have seen
# the new month's season twice.
_LEARNING_DAYS = 820
_NEW_SEASON_DAYS = 15  # days of the year that a sensor now sees for the first time


def context_days(network: Network, settings: FillSettings) -> int | None:
    """How far a window must reach back before a gap's first edge. None for the whole record."""
    methods = {settings.method_of(network.variables[column].name) for column in network.columns}
    if methods != {"fusion"} or network.timeline.daily:  # days are few, and quickly filled
        return None
    learns = settings.realizations or network.timeline.subhourly or coarser(network)
    return _LEARNING_DAYS if learns else _MEMORY_DAYS


def still_holds(arrays: Arrays, station: Station, others: Sequence[str]) -> bool:
    """Whether an earlier fit fills a station's new gaps about as well as a new one would.

    Parameters
    ----------
    arrays
        The `Filled.learned` of that fit.
    station
        Its record, or any part of it that has all the time since the fit.
    others
        The ids on which its fill depends, as `fill_inputs` gives them.
    """
    if not arrays:
        return False
    learned = Learned(dict(arrays))
    extent, (fitted, expiry) = learned / "extent", (learned / "extent")["span"]
    if not (
        fitted <= station.timeline.ends[-1] <= expiry
        and list(others) == extent["others"].tolist()
        and set(station.breaks) <= set(extent["breaks"])
        and set(station.predictors) <= set((learned / "predictors")["names"])
    ):
        return False
    day_before = np.searchsorted(station.timeline.ends, fitted) - station.timeline.steps_per_day
    recent = part_of(station, slice(max(day_before, 0), None))
    recent = hours_of(recent) if recent.timeline.subhourly else recent
    seen = dict(zip(extent["columns"].tolist(), extent["coverage"], strict=True))
    gaps = np.zeros(len(recent.timeline), bool)
    for column, new in zip(
        recent.values, coverage(recent, recent.timeline.ends > fitted), strict=True
    ):
        old = seen.get(column, np.zeros_like(new))
        if (
            new.sum() > MOST_GROWTH * old.sum()
            or np.count_nonzero(new[old == 0]) > _NEW_SEASON_DAYS
        ):
            return False
        gaps |= np.isnan(recent.values[column]) & old.any()
    # Each set of absent predictors needs a model of its own.
    codes = hole_codes(without(evidence_for_fill(recent, learned / "predictors")))
    return bool(np.isin(codes[gaps], learned["holes"]).all())
