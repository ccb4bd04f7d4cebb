"""A wrong clock, time zone or longitude, as the daily cycles of a station's sensors show it.

Each sensor is timed on its own. One of them never condemns the others: it takes two that agree,
and none that is on time, to blame the logger's clock.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from aws_recon.core.entry import Variable
from aws_recon.core.flags import Check
from aws_recon.core.predictors import products_of
from aws_recon.core.series import runs
from aws_recon.core.station import Station
from aws_recon.core.timeline import HOUR, Timeline
from aws_recon.core.variables import HUMIDITY, PRESSURE, RADIATION, TEMPERATURE
from aws_recon.qc.base import Case, Finding, Stage, Test
from aws_recon.qc.baseline import Reference
from aws_recon.qc.cycles import (
    FEWEST_DAYS,
    GOOD_FIT,
    LEADS,
    SITE_LAG,
    Cycle,
    best_leads,
    correlations,
    cycles_of,
    daily_leads,
    daylight_lead,
    solar_days,
    weather_lead,
    wrapped,
)
from aws_recon.qc.evidence import GUILTY, SURE_SIDE, is_cleared
from aws_recon.qc.homogeneity import Comparison
from aws_recon.qc.rainfall import spans_around_rain
from aws_recon.qc.scan import stretches

EVIDENCE = 2.5  # summed gain in the daily correlation: about ten clear days with a 3 h error
# Weather moves the air's cycle, so it takes so many hours, days and standard errors to time it.
LEAST_BY_AIR, FEWEST_BY_AIR, SIGMAS = 1.7, 14, 5.0
LEAST_BY_WEATHER = 3  # hours; a front may take so long to pass from one gauge to the next
BUDDIES = 3


@dataclass(frozen=True)
class ClockError:
    steps: slice
    lead: float  # hours by which the stamps are ahead
    sure: bool
    agreeing: tuple[str, ...]  # the variables that show it
    on_time: tuple[str, ...]  # and those that do not


class Clock(Test):
    check = Check.CLOCK
    stage, again = Stage.READING, Stage.EXPECTED  # gross errors first, then the neighbours' word
    reason = "the clock, the time zone or the longitude is wrong, as seen from the sun"

    hours: float = Field(1.5, gt=0)  # the least that is rejected; over half of it is suspect

    def find(self, case: Case) -> Iterator[Finding]:
        if case.timeline.daily:
            return
        name, search = (
            case.variable.name,
            self._in_reports if case.timeline.coarse else self._errors,
        )
        for error in case.once(self, lambda: search(case)):
            shared = len(error.agreeing) >= 2 and not error.on_time
            if name not in error.agreeing and error.on_time:
                continue
            sure = error.sure and (shared or name in error.agreeing)
            detail, remedy = _described(case, error), [{"shift": f"{-round(error.lead):+d}h"}]
            remedy = [] if "should be" in detail else remedy
            if case.variable.intermittent and sure:
                totals = spans_around_rain(
                    case.values, error.steps, round(error.lead * case.timeline.steps_per_day / 24)
                )
                yield Finding(error.steps, sure, detail, remedy, totals)
            else:
                yield Finding(error.steps, sure, detail, remedy)

    def _in_reports(self, case: Case) -> list[ClockError]:
        """Synoptic reports, joined by straight lines, show only gross errors of whole steps."""
        hours, timeline = 24 // case.timeline.steps_per_day, case.timeline
        steps = np.arange(1, hours * len(timeline) + 1) / hours - 1
        values = {
            column: np.interp(steps, np.arange(len(series)), series)
            for column, series in case.station.values.items()
            if column in (TEMPERATURE.name, HUMIDITY.name)
        }
        if case.stage != self.stage or TEMPERATURE.name not in values:
            return []
        hourly = Timeline.hourly(timeline.starts[0] + HOUR * np.arange(1, len(steps) + 1))
        station = replace(case.station, timeline=hourly, values=values, predictors={})
        found = []
        for error in self._errors(replace(case, station=station)):
            first, stop, _ = error.steps.indices(len(steps))
            # The mean of a step lags the instant at its end by half of it.
            sure = error.sure and not 0 < error.lead <= SITE_LAG + 1 + hours / 2
            lead = hours * round(error.lead / hours)
            found.append(
                replace(error, steps=slice(first // hours, stop // hours), lead=lead, sure=sure)
            )
        return found

    def _errors(self, case: Case) -> list[ClockError]:
        station = case.station
        if not (_measures(station, TEMPERATURE) or _measures(station, RADIATION)):
            return [] if case.stage == self.stage else list(_without_cycles(case))
        midnight = int(np.argmin(station.sun.height[:24])) - 24  # the step where day 0 starts
        cycles = dict(cycles_of(station, midnight, [TEMPERATURE]))
        first_look, by_air = case.stage == self.stage, []
        if cycle := cycles.get(TEMPERATURE.name):
            by_air = [*(self._gross(cycle) if first_look else self._resets(case, cycle, midnight))]
        if not (first_look or by_air):
            return []
        daylight, errors = daylight_lead(station, midnight), []
        found = [(*one, RADIATION.name) for one in self._by_daylight(daylight) if first_look]
        for days, lead, sure in by_air:
            # Daylight tells the lead and the days more exactly.
            if np.mean(np.abs(wrapped(daylight[days] - lead)) <= 1.5) < 0.5:
                found.append((days, lead, sure, TEMPERATURE.name))
        cycles |= cycles_of(station, midnight, [HUMIDITY, PRESSURE] if found else [])
        for days, lead, sure, finder in found:
            votes = {name: cycle.vote(days, lead) for name, cycle in cycles.items()}
            if len(seen := daylight[days][np.isfinite(daylight[days])]) >= FEWEST_DAYS:
                nearer = np.abs(wrapped(seen - lead)) < np.abs(seen)
                votes[RADIATION.name] = 1 if nearer.mean() > 0.5 else -1
            votes[finder] = 1
            # Half a day at either end of a record cannot be judged, and shares its fate.
            first = max(24 * days.start + midnight, 0) if days.start > 2 else 0
            stop = 24 * days.stop + midnight if days.stop < len(daylight) - 2 else None
            agreeing, on_time = (tuple(n for n in votes if votes[n] == v) for v in (1, -1))
            errors.append(ClockError(slice(first, stop), lead, sure, agreeing, on_time))
        return errors

    def _by_daylight(self, lead: np.ndarray) -> Iterator[tuple[slice, float, bool]]:
        days = np.flatnonzero(np.isfinite(lead))
        for start, stop in zip(*runs(np.abs(lead[days]) >= 0.385 * self.hours), strict=True):
            # A run holds more than one error where the clock was set wrongly twice.
            run = days[start:stop]
            resets = np.flatnonzero(np.abs(wrapped(np.diff(lead[run]))) >= self.hours) + 1
            for part in np.split(run, resets):
                typical = float(np.quantile(lead[part], 0.5, method="lower"))
                sure = abs(typical) >= self.hours
                if abs(typical) >= 0.55 * self.hours and len(part) >= FEWEST_DAYS * (3 - 2 * sure):
                    yield slice(part[0], part[-1] + 1), typical, sure

    def _gross(self, cycle: Cycle) -> Iterator[tuple[slice, float, bool]]:
        """Errors beyond any site's own lag. They may last the whole record."""
        rivals = np.abs(LEADS) > max(self.hours, SITE_LAG + 1)
        if not rivals.any():
            return
        for _, days in stretches(np.clip(cycle.fit[rivals] - cycle.at(0), -0.5, 0.5), EVIDENCE):
            lead, fit = best_leads(np.nanmean(cycle.fit[:, days], 1, keepdims=True))
            hours, length = abs(lead[0]), days.stop - days.start
            # A shorter spell of a few hours is timed better against the days around it.
            least = SITE_LAG + (1 if length > 0.9 * cycle.fit.shape[1] else 3)
            if fit[0] >= GOOD_FIT and hours > least and length >= FEWEST_BY_AIR:
                yield days, float(lead[0]), True

    def _resets(
        self, case: Case, cycle: Cycle, midnight: int
    ) -> Iterator[tuple[slice, float, bool]]:
        """Breaks in the timing of the temperature, against the sun and the nearest neighbours."""
        own = case.passed[TEMPERATURE.name]
        running = solar_days(np.isfinite(own), midnight).any(1)
        timings = [
            Reference(
                "the sun", daily_leads(np.where(running, cycle.fit, np.nan)), bias=SITE_LAG / 2
            )
        ]
        for buddy in case.references.buddies(TEMPERATURE.name)[:BUDDIES]:
            fit = correlations(own, buddy.values[TEMPERATURE.name], midnight)
            timings.append(
                Reference(buddy.place.id, daily_leads(fit), sensor=True, bias=SITE_LAG / 3)
            )
        for spell in Comparison.of(timings, max(self.hours, LEAST_BY_AIR)).spells(FEWEST_BY_AIR):
            # A clock is reset from one day to the next, which a few dull days may hide.
            plain = abs(spell.size) > SITE_LAG + 1 or spell.sigmas >= 2 * SIGMAS
            clear = spell.sigmas >= SIGMAS and (spell.sudden or plain)
            if clear and not is_cleared(spell, spell.blame):
                sure = spell.side() >= SURE_SIDE and spell.blame >= GUILTY / 3
                yield slice(spell.days[0], spell.days[-1] + 1), spell.size, sure


def _measures(station: Station, variable: Variable) -> bool:
    return variable.name in station.values and not np.isnan(station.values[variable.name]).all()


def _without_cycles(case: Case) -> Iterator[ClockError]:
    """Without temperature and radiation, a station is timed by the weather of its whole record."""
    references, variables = case.references, case.station.variables
    for column in variables.leading(references.own.values):
        if variables[column].circular:
            continue
        others = [one.values[column] for one in references.buddies(column)[:BUDDIES]]
        others += [
            references.modelled[n] for n in products_of(variables[column], references.modelled)
        ]
        leads = np.array(
            [weather_lead(references.own.values[column], one, case.timeline) for one in others]
        )
        leads = leads[np.isfinite(leads)]
        if len(leads) and (leads * np.sign(leads[0]) >= LEAST_BY_WEATHER).all():
            sure = len(leads) >= 2 and np.ptp(leads) <= 2 and np.abs(leads).min() > LEAST_BY_WEATHER
            yield ClockError(slice(None), float(np.median(leads)), bool(sure), (column,), ())


def _described(case: Case, error: ClockError) -> str:
    way = "ahead" if error.lead > 0 else "behind"
    shown_by = " and ".join(case.station.variables[name].long_name for name in error.agreeing)
    detail = f"stamps are about {abs(error.lead):.1f} h {way}, by {shown_by}"
    if error.on_time:
        return f"{detail}, while other sensors are on time: check this sensor and its file"
    longitude, known = case.station.place.longitude, np.isfinite(case.values)
    throughout = known[error.steps].sum() >= 0.8 * known.sum()
    tolerance = 0.75 if RADIATION.name in error.agreeing else 2
    if throughout and abs(wrapped(error.lead - 2 * longitude / 15)) <= tolerance:
        return f"{detail}: the longitude seems to have the wrong sign, and should be {-longitude:g}"
    return f"{detail}: check time.zone, time.stamp and the longitude"
