"""What a fit has seen, so that `methods.reuse` can tell whether it still serves."""

from collections.abc import Sequence

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.station import Station
from aws_recon.core.timeline import DAY
from aws_recon.methods.fusion.background import day_of_year

_OLDEST = 125 * DAY  # by half a year, its errors are 3% above those of a new fit
MOST_GROWTH = 0.2  # of a sensor's record, since the fit


def coverage(station: Station, steps: np.ndarray | slice = slice(None)) -> np.ndarray:
    """(column, day of the year): the number of observations at those steps."""
    days = day_of_year(station.timeline)[steps]
    return np.array(
        [np.bincount(days, np.isfinite(v[steps]), 366) for v in station.values.values()]
    )


def note_extent(
    learned: Learned, station: Station, others: Sequence[str], neighbours: Sequence[Station]
) -> None:
    """`others` are the ids on which the fill depends; `neighbours` have values."""
    timeline = station.timeline
    lately = slice(-30 * timeline.steps_per_day, None)
    running = [
        np.isfinite(series).sum()
        for one in neighbours
        for series in one.values.values()
        if np.isfinite(series[lately]).any()
    ]
    lasts = min([_OLDEST, *(int(MOST_GROWTH * steps) * timeline.step for steps in running)])
    extent = {
        "span": [timeline.ends[-1], timeline.ends[-1] + lasts],
        "columns": list(station.values),
        "coverage": coverage(station),
        "breaks": np.array(station.breaks, "datetime64[ns]"),
        "others": np.array(others, str),
    }
    (learned / "extent").adopt({name: np.asarray(value) for name, value in extent.items()})
