"""What a fit has seen, so that `methods.reuse` can tell whether it still serves."""

from collections.abc import Sequence

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.station import Station
from aws_recon.core.timeline import DAY

_OLDEST = 366 * DAY
MOST_GROWTH = 0.25  # of a sensor's record, since the fit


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
        "counts": [np.isfinite(series).sum() for series in station.values.values()],
        "breaks": np.array(station.breaks, "datetime64[ns]"),
        "others": np.array(others, str),
    }
    (learned / "extent").adopt({name: np.asarray(value) for name, value in extent.items()})
