"""What the sun gives away: a wrong clock, and a pyranometer that is all but blind."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
from pydantic import Field

from aws_recon.catalog.base import Duration
from aws_recon.core.flags import Check
from aws_recon.core.series import runs
from aws_recon.core.station import Station
from aws_recon.core.variables import RADIATION, aggregation_of
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.robust import by_day, running_median, steps_of

DAYLIGHT = (5.0, 25.0)  # W/m² from dark to light; even an overcast or shaded dawn passes both
FEWEST_DAYS = 3
REMEDY = "check time.zone, time.stamp and the longitude"


class Clock(Test):
    """Daylight is centred on solar noon, whatever the clouds. All sensors share one clock."""

    check = Check.CLOCK
    stage = Stage.READING
    reason = "the clock or the time zone is wrong, as seen from the sun"

    hours: float = Field(1.5, gt=0)  # the least that is rejected; over half of it is suspect

    def find(self, case: Case) -> Iterator[Finding]:
        if case.timeline.daily or RADIATION.name not in case.station.values:
            return
        lead, first_step = _clock_lead(case.station)
        days = np.flatnonzero(np.isfinite(lead))
        for sure, least in ((True, self.hours), (False, 0.55 * self.hours)):
            for start, stop in zip(*runs(np.abs(lead[days]) >= 0.7 * least), strict=True):
                typical = np.quantile(lead[days[start:stop]], 0.5, method="lower")
                if abs(typical) < least or stop - start < FEWEST_DAYS * (1 if sure else 3):
                    continue
                span = steps_of(days[start], days[stop - 1] + 1, case.timeline)
                # Half a day at either end of a record cannot be judged, and shares its fate.
                first = max(span.start + first_step, 0) if days[start] > 2 else 0
                last = span.stop + first_step if days[stop - 1] < len(lead) - 3 else None
                detail = (
                    f"stamps are about {abs(typical):.1f} h {'ahead' if typical > 0 else 'behind'}"
                )
                yield Finding(slice(first, last), sure, f"{detail}: {REMEDY}")


def _clock_lead(station: Station) -> tuple[np.ndarray, int]:
    """Hours by which daylight comes late on each solar day, and the step where day 0 starts."""
    timeline, radiation = station.timeline, station.values[RADIATION.name]
    first_step = int(np.argmin(station.sun.height[:24])) - 24

    def days(values: np.ndarray) -> np.ndarray:
        return by_day(np.pad(values, (-first_step, 0)), timeline, fill=0)

    dark, light = DAYLIGHT
    lit = days(np.clip((np.nan_to_num(radiation) - dark) / (light - dark), 0, 1))
    due = days(np.clip((0.3 * station.sun.top_of_atmosphere - dark) / (light - dark), 0, 1))
    hand = np.exp(2j * np.pi * np.arange(24) / 24)
    seen, expected = lit @ hand, due @ hand
    # Some loggers leave the night blank, so a whole day is known by its hours of light.
    whole = (np.abs(lit.sum(1) - due.sum(1)) <= 1.5) & (np.abs(expected) > 3)
    whole &= np.abs(seen) > 0.8 * np.abs(expected)
    # A station that sleeps until its panel is lit misses the dawn.
    asleep = days(np.all([np.isnan(values) for values in station.values.values()], axis=0))
    whole &= ~((lit > 0) & (np.roll(asleep, 1, 1) | np.roll(asleep, -1, 1))).any(1)
    lead = np.where(whole, np.angle(seen * expected.conj()) * 24 / (2 * np.pi), np.nan)
    return running_median(lead, 5), first_step


class Dim(Test):
    """Even the dullest season has a bright hour now and then."""

    check = Check.DIM
    stage = Stage.SERIES
    reason = "the pyranometer is covered, dimmed or dead"
    variables = (RADIATION,)

    # Of the sunshine above the atmosphere, what the brightest step must pass within `duration`.
    share: float = Field(0.2, gt=0, lt=1)
    duration: Duration = Field(timedelta(days=15), gt=timedelta(0))

    def find(self, case: Case) -> Iterator[Finding]:
        if case.follows_mean or aggregation_of(case.column) == "min":
            return
        above = case.station.sun.top_of_atmosphere
        high = (above > (100 if case.timeline.daily else 250)) & np.isfinite(case.values)
        clearness = by_day(
            np.where(high, case.values / np.maximum(above, 1), -1), case.timeline, -1
        )
        # A mean over the day is duller than its brightest hour.
        peaks = clearness.max(1) * (1.5 if case.timeline.daily else 1)
        days = np.flatnonzero((clearness >= 0).sum(1) >= min(3, case.timeline.steps_per_day))
        longest = self.duration / timedelta(days=1)
        for share, fewest in ((self.share, longest), (self.share / 10, longest / 7)):
            for start, stop in zip(*runs(peaks[days] < share), strict=True):
                if stop - start >= fewest:
                    brightest = peaks[days[start:stop]].max()
                    yield Finding(
                        steps_of(days[start], days[stop - 1] + 1, case.timeline),
                        detail=f"never over {brightest:.0%} of the sunshine above the atmosphere",
                    )
