"""Scan statistics: the stretches of a record in which evidence for a fault adds up.

A test gives each day a log-likelihood ratio, positive where the fault explains the day better than
a sound sensor does. The stretch with the largest sum is the most likely extent of the fault. It is
where Page's cumulative sum (CUSUM) rises from its last zero to its peak.
"""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.series import zeroed

Numbers = float | np.floating | np.ndarray
_DEGREES_OF_FREEDOM = 4  # errors of weather data have heavy tails


def log_odds(seen: Numbers, size: Numbers, noise: Numbers) -> np.ndarray:
    """Log-likelihood ratio that `seen` is `size` plus noise rather than noise alone.

    The noise follows Student's t with the scale `noise`, so no single figure is ever conclusive.
    """
    sound = np.log1p((seen / noise) ** 2 / _DEGREES_OF_FREEDOM)
    faulty = np.log1p(((seen - size) / noise) ** 2 / _DEGREES_OF_FREEDOM)
    return (_DEGREES_OF_FREEDOM + 1) / 2 * (sound - faulty)


def best_stretch(scores: np.ndarray) -> tuple[slice, float]:
    """The shortest stretch with the largest sum of `scores`, and that sum. NaN counts as 0."""
    total = np.zeros(len(scores) + 1)
    np.cumsum(zeroed(scores), out=total[1:])
    rise = total - np.minimum.accumulate(total)
    stop = int(np.argmax(rise))
    return slice(stop - int(np.argmin(total[stop::-1])), stop), float(rise[stop])


def stretches(scores: np.ndarray, least: float) -> Iterator[tuple[int, slice]]:
    """Stretches whose sum reaches `least`, each with the row of `scores` that it belongs to.

    Rows are rival faults, such as each possible clock error, so the stretches do not overlap.
    One is cut in two where as much evidence inside it speaks for a sound sensor.
    """
    rivals = np.atleast_2d(scores)
    pending = [(0, rivals.shape[1])]
    while pending:
        low, high = pending.pop()
        found = [best_stretch(row[low:high]) for row in rivals]
        row = max(range(len(found)), key=lambda index: found[index][1])
        span, evidence = found[row]
        if evidence < least:
            continue
        first, stop = low + span.start, low + span.stop
        pause, against = best_stretch(-rivals[row, first:stop])
        if against >= least:
            pending += [(low, first + pause.start), (first + pause.stop, high)]
        else:
            yield row, slice(first, stop)
            pending += [(low, first), (stop, high)]
