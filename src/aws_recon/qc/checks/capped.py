"""A sensor that cannot read above a level which the weather does pass."""

from collections.abc import Iterator

import numpy as np

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.series import runs
from aws_recon.core.variables import HUMIDITY, RADIATION
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.robust import by_day, envelope

SOUND_TOP = 88.0  # %; a hygrometer that levels off higher errs by less than the least offset
WOBBLE = 1.5  # %, by which a hygrometer still moves at its top
DRY_SPELL = 15  # days that may pass without reaching the top
FLAT_HOURS, FLAT_DAYS = 3, 5  # at the top in a day, and such days in a spell
PILE_UP = 5.0  # times as many values at the top as just below it. A sine wave has three times.


class Capped(Test):
    """Weather thins out towards its extremes. At a sensor's ceiling the values pile up instead."""

    check = Check.CAPPED
    stage = Stage.EXPECTED  # beside `offset`, which must see the top of a hygrometer that reads low
    reason = "the sensor tops out, so the true value was higher"

    @staticmethod
    def applies_to(variable: Variable) -> bool:
        return variable.is_a(HUMIDITY, RADIATION)

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean or case.timeline.coarse:
            return
        # Clear noons are alike from day to day, so only equal values count in the sunshine.
        band, highest = (WOBBLE, SOUND_TOP) if case.variable.is_a(HUMIDITY) else (0, np.inf)
        read = case.station.values[case.column]  # with the plateaus that `stuck` has taken
        read = np.where(case.variable.possible(read), read, np.nan)
        rows, day = by_day(read, case.timeline), case.timeline.steps_per_day
        tops = envelope(read, case.timeline, DRY_SPELL)
        days, tops = np.flatnonzero(tops > 0), tops[tops > 0]
        level = (np.abs(np.diff(tops)) <= band) & (tops[1:] < highest)
        for first, last in zip(*runs(level), strict=True):
            spell = days[first : last + 1]
            depth = tops[first : last + 1, None] - rows[spell]
            at_top, below = depth <= band, (depth > band) & (depth <= 4 * band)
            flat = spell[at_top.sum(1) >= FLAT_HOURS * day / 24]
            # Still weather can hold one level for a week or two.
            lasting = len(flat) >= FLAT_DAYS and flat[-1] - flat[0] + 1 >= DRY_SPELL
            if lasting and at_top.sum() >= PILE_UP * below.sum() / 3:
                steps = (spell[:, None] * day + np.arange(day))[at_top]
                steps = steps[np.isfinite(case.values[steps])]
                top = f"{np.median(tops[first : last + 1]):.0f} {case.variable.units}"
                yield Finding(steps, detail=f"never reads above about {top}")
