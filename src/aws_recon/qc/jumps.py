"""Changes from one step to the next in a station's own anomalies, and those that stand out."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from aws_recon.qc.robust import running_median, spread, spreads

NEAR = 3  # steps; a change across a longer gap is no jump
SHARP = 7  # usual changes from step to step, in a jump that is worth a look by itself
DOUBTFUL = 4.5  # likewise; it takes less to doubt a witness than to reject a value
SPIKE = 3  # steps
LONGEST_PAIR = 90  # days between two such jumps
RIVALS = 6  # later jumps among which the way back is sought; the others may be weather
ALIKE = 0.7  # of a jump, from which another counts as its like
UNSEEN = 0.3  # such jumps to expect in a record that has no other
ECHO = 0.45  # a jump is weather if this share of it shows in the partner sensor or the neighbours


class Jumps:
    """Its arrays leave out the steps without a value, and `sizes[i]` leads into `steps[i]`."""

    def __init__(self, anomaly: np.ndarray, day: int) -> None:
        self.day, self.steps = day, np.flatnonzero(np.isfinite(anomaly))
        self.anomaly = anomaly[self.steps]
        self.sizes = changes(self.anomaly)
        self.sizes[1:-1][np.diff(self.steps) > NEAR] = np.nan
        self.noise = self._usual()

    def pairs(self, least: float) -> Iterator[tuple[int, int, float]]:
        """The places of a jump that weather hardly makes and of its way back, and its size."""
        # The sound stretch between two faults lies between such jumps too, but is usually longer.
        near = sorted(
            pairwise(self._lasting(least, SHARP, SPIKE)), key=lambda pair: pair[1] - pair[0]
        )
        return self._matched(near)

    def shifts(self, least: float) -> Iterator[tuple[slice, float]]:
        """Steps between two lesser jumps that stay off by their size throughout, and that size."""
        jumps = self._lasting(least, DOUBTFUL, max(self.day // 2, SPIKE))
        sigmas = np.abs(self.sizes) / self.noise
        near = [
            (first, stop)
            for n, first in enumerate(jumps)
            for stop in jumps[n + 1 :][:RIVALS]
            if self.sizes[first] * self.sizes[stop] < 0 and self._stands_out(first, stop)
        ]
        for first, stop, size in self._matched(sorted(near, key=lambda p: -sigmas[[*p]].min())):
            yield slice(self.steps[first], self.steps[stop]), size

    def rarity(self, least: float) -> np.ndarray:
        """For each jump, minus the log of the number of such jumps in a day of this record.

        Storms make the air jump far more often at some places than any law of errors allows.
        """
        sigmas, rarity = self.sizes / self.noise, np.full(len(self.sizes), np.inf)
        lasting = self._lasting(least, 0, SPIKE)
        for way in (1, -1):
            own = lasting[way * sigmas[lasting] > 0]
            ranked = np.sort(way * sigmas[own])
            others = len(own) - 1 - np.searchsorted(ranked, ALIKE * way * sigmas[own])
            rarity[own] = np.log(len(self.steps) / self.day / (others + UNSEEN))
        return rarity

    def _stands_out(self, first: int, stop: int) -> bool:
        """Whether it is off nearly throughout between two jumps, but not in the days beside."""
        low, days = max(first - 2 * self.day, 0), 2 * self.day
        off = self.anomaly[low : stop + days] / self.sizes[first] > 0.4
        before, inside, after = np.split(off, [first - low, stop - low])
        return bool(inside.mean() > 0.85 and max(before.mean(), after.mean()) < 0.85)

    def _matched(self, pairs: list[tuple[int, int]]) -> Iterator[tuple[int, int, float]]:
        """Those whose jumps undo each other. A jump belongs to the first such pair."""
        taken: set[int] = set()
        for first, stop in pairs:
            size = float(self.sizes[first] - self.sizes[stop]) / 2
            mismatch = abs(self.sizes[first] + self.sizes[stop])
            if {first, stop} & taken or mismatch > min(abs(size) / 2, 4 * self.noise[first]):
                continue
            taken |= {first, stop}
            if stop - first <= LONGEST_PAIR * self.day:
                yield first, stop, size

    def _usual(self) -> np.ndarray:
        """For the hour of the day, or for the hours around where a storm makes them larger."""
        hours, overall = np.append(self.steps, 0) % self.day, spread(self.sizes)
        table = np.full((self.steps.max(initial=0) // self.day + 1) * self.day, np.nan, np.float32)
        table[self.steps] = self.sizes[:-1]
        by_hour = np.clip(spreads(table.reshape(-1, self.day).T), overall, 4 * overall)
        return np.fmax(by_hour[hours], running_median(np.abs(self.sizes), 13))

    def _lasting(self, least: float, sigmas: float, half: int) -> np.ndarray:
        """Jumps that part the `half` steps before them from those after, as a spike's do not."""
        sharp = np.flatnonzero(np.abs(self.sizes) >= np.maximum(least, sigmas * self.noise))
        around = self.anomaly.take(sharp[:, None] + np.arange(-half, half), mode="clip")
        moved = np.median(around[:, half:], 1) - np.median(around[:, :half], 1)
        return sharp[moved / self.sizes[sharp] > 0.4]


def changes(series: np.ndarray) -> np.ndarray:
    sizes = np.full(len(series) + 1, np.nan, series.dtype)
    sizes[1:-1] = np.diff(series)
    return sizes
