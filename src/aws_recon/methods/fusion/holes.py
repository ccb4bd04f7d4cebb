"""Holes in the predictors. There, the fill is that of a model which never had them."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.regressors import bridged
from aws_recon.core.station import Station
from aws_recon.methods.estimate import Estimate

_BRIDGED = 3  # steps; a straight line serves for such a hole
_MOST_MODELS = 3


def without(station: Station, absent: Collection[str] = ()) -> Station:
    """The station without the predictors `absent`, and with the others' short holes closed."""
    return replace(
        station,
        predictors={
            name: bridged(np.where(np.isinf(series), np.nan, series), _BRIDGED)
            for name, series in station.predictors.items()
            if name not in absent
        },
    )


def hole_codes(station: Station) -> np.ndarray:
    """At each step, a number with a bit for each predictor that is absent."""
    codes = np.zeros(len(station.timeline), np.int64)
    for bit, series in enumerate(station.predictors.values()):
        codes |= np.isnan(series) << bit
    return codes


def gaps_of(station: Station) -> np.ndarray:
    return np.any([np.isnan(v) for v in station.values.values() if np.isfinite(v).any()], axis=0)


def regimes(station: Station, learned: Learned) -> list[tuple[set[str], np.ndarray]]:
    """Sets of predictors that are absent together, each with the steps where they are."""
    codes = hole_codes(station)
    found, counts = np.unique(codes[gaps_of(station)], return_counts=True)
    found = found[np.argsort(-counts, kind="stable")] if len(found) else np.zeros(1, np.int64)
    found = learned.keep("holes", found)
    # The rarest kinds of hole share one model, which lacks all that any of them lacks.
    groups = np.split(found, range(1, min(len(found), _MOST_MODELS)))
    return [
        (
            {name for bit, name in enumerate(station.predictors) if (group >> bit & 1).any()},
            np.isin(codes, group),
        )
        for group in groups
    ]


def spliced(estimate: Estimate, other: Estimate, steps: np.ndarray) -> Estimate:
    """`estimate`, with `other` at `steps`."""
    names = ["value", "lower", "upper"] + ["draws"] * (estimate.draws is not None)
    parts = {name: np.where(steps, getattr(other, name), getattr(estimate, name)) for name in names}
    return replace(estimate, **parts)  # type: ignore[arg-type]
