"""From a logger's clock to UTC."""

import numpy as np
import pandas as pd

from aws_recon.catalog.base import zone_of
from aws_recon.core.series import runs
from aws_recon.errors import InputError


def to_utc(seconds: np.ndarray, zone: str, where: str) -> tuple[np.ndarray, np.ndarray]:
    """UTC seconds of one station's rows in the order logged, and which of them can be known.

    When clocks go back, an hour comes twice, and the order of the rows tells which is which.
    If the rows pass through it only once, nothing does.
    """
    info = zone_of(zone)
    known = np.ones(len(seconds), bool)
    if (offset := info.utcoffset(None)) is not None:
        return seconds - int(offset.total_seconds()), known
    local = pd.DatetimeIndex(seconds.astype("M8[s]"))
    summer, winter = (
        local.tz_localize(info, ambiguous=flags, nonexistent="shift_forward")
        for flags in (known, ~known)
    )
    early, late = np.minimum(summer.asi8, winter.asi8), np.maximum(summer.asi8, winter.asi8)
    moved = summer.tz_localize(None).asi8 != seconds
    # A logger may stamp the end of the last interval before the jump with the old time, once.
    if moved.any() and (
        np.isin(early[moved], early[~moved]).any() or (seconds[moved] % 1800).any()
    ):
        raise InputError(
            f"{where}: there was no {local[moved][0]} in {zone}, as clocks went forward. "
            'This logger seems to keep one offset all year: give that as `zone`, as in "+01:00".'
        )
    utc = early.copy()
    for start, stop in zip(*runs(early != late), strict=True):
        clock = seconds[start:stop]
        again = np.append(False, clock[1:] <= np.maximum.accumulate(clock)[:-1])
        back = np.flatnonzero(np.diff(clock) < 0)
        if len(back):
            again[back[0] + 1 :] = True
        utc[start:stop] = np.where(again, late[start:stop], early[start:stop])
        known[start:stop] = again.any()
    return utc, known
