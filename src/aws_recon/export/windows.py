"""The hours, days, dekads, months or years that cover a record, and where each begins and ends."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aws_recon.catalog.day import Day
from aws_recon.core import timeline
from aws_recon.core.coarsen import edges_of
from aws_recon.core.timeline import DAY, Timeline
from aws_recon.errors import InputError

STEPS = {
    "1h": "hourly", "1D": "daily", "dekad": "dekadal", "1MS": "monthly", "1YS": "yearly",
    "10min": "10-minute", "15min": "15-minute", "30min": "30-minute", "3h": "3-hourly",
    "6h": "6-hourly",
}  # fmt: skip
OF_THE_CLOCK = {name: step for name, step in timeline.STEPS.items() if step < DAY}
UTC_DAY = Day(ends="24:00", zone="UTC", dated="start")
_DEKADS = np.array([0, 10, 20]) * DAY  # from the 1st, the 11th and the 21st


def cuts_a_step(day: Day, record: Timeline) -> bool:
    """Whether any such day ends inside a step of the record. A record of days is left as it is."""
    first, last = record.stamps[[0, -1]].astype("M8[D]")
    ends = day.ends_of(np.arange(first - DAY, last + 2 * DAY))
    return not record.daily and bool(((ends - record.starts[0]) % record.step).any())


@dataclass(frozen=True, eq=False)
class Windows:
    """Edges are positions on an axis. The first and the last may lie beyond its ends."""

    record: Timeline
    day: Day | None  # None for a daily record that tells its day by `time_bnds` alone
    step: str

    @cached_property
    def clock(self) -> Timeline | None:
        """The periods, if they are shorter than a day."""
        return self.record.within(OF_THE_CLOCK[self.step]) if self.step in OF_THE_CLOCK else None

    @property
    def stamps(self) -> np.ndarray:
        return self.clock.stamps if self.clock else self.dates[:-1].astype("M8[ns]")

    @cached_property
    def dates(self) -> np.ndarray:
        """The first date of each period, and that of the one after the last."""
        if self.step == "1D":
            return self._days
        if self.step == "dekad":
            dekads = (self._months[:, None] + _DEKADS).ravel()
            first, last = np.searchsorted(dekads, self._days[[0, -2]], "right")
            return dekads[first - 1 : last + 1]
        return self._months[:: 12 if self.step == "1YS" else 1]

    @property
    def bounds(self) -> np.ndarray:
        if self.clock:
            return self.clock.bounds
        starts = self._starts(self.dates)
        return np.stack([starts[:-1], starts[1:]], axis=1)

    @cached_property
    def edges(self) -> np.ndarray:
        """Of the periods, among the record's steps."""
        return edges_of(self.clock, self.record) if self.clock else self._among_steps(self.dates)

    @cached_property
    def day_edges(self) -> np.ndarray:
        """Of the days, among the record's steps."""
        return self._among_steps(self._days)

    @property
    def edges_among_days(self) -> np.ndarray:
        """Of the periods; for years, of their months."""
        return ((self._months if self.step == "1YS" else self.dates) - self._days[0]) // DAY

    def _among_steps(self, dates: np.ndarray) -> np.ndarray:
        if self.record.daily:
            return (dates - self._days[0]) // DAY
        return (self._starts(dates) - self.record.starts[0]) // self.record.step

    def _starts(self, dates: np.ndarray) -> np.ndarray:
        if self.day is None:
            return dates + (self.record.starts[0] - self._days[0])
        return self.day.ends_of(dates - DAY).astype("M8[ns]")

    @cached_property
    def _days(self) -> np.ndarray:
        """Every date that has a step of the record, and the one after."""
        record = self.record
        first, last = record.stamps[[0, -1]].astype("M8[D]")
        if record.daily:
            return np.arange(first, last + 2 * DAY)
        dates = np.arange(first - 3 * DAY, last + 4 * DAY)
        starts = self._starts(dates)
        if self.day and cuts_a_step(self.day, record):
            one = "an hour" if record.step_name == "1h" else f"a step of {record.step_name}"
            raise InputError(
                f"Days that end at {self.day.ends} {self.day.zone} would cut {one} of the record "
                "in two. Choose a --day-ends at which one ends, counted from 00:00 UTC."
            )
        used = np.flatnonzero((starts[1:] > record.starts[0]) & (starts[:-1] < record.ends[-1]))
        return dates[used[0] : used[-1] + 2]

    @cached_property
    def _months(self) -> np.ndarray:
        """As `dates`, of months. For a yearly step they make whole years."""
        first, last = self._days[[0, -2]].astype("M8[Y]" if self.step == "1YS" else "M8[M]")
        return np.arange(first.astype("M8[M]"), (last + 1).astype("M8[M]") + 1).astype("M8[D]")
