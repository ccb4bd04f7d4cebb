"""Step 1: what hour, season and predictors say of each channel, by ridge regression."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.predictors import products_of
from aws_recon.core.regressors import (
    YEAR_DAYS,
    changes_around,
    daily_cycle,
    days_of,
    harmonics,
    predictor_series,
    seasons,
)
from aws_recon.core.ridge import ridge, standardised
from aws_recon.core.series import moving_mean, trailing_mean
from aws_recon.core.station import Arrays, Place, Station
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import (
    HUMIDITY,
    RADIATION,
    RAIN,
    TEMPERATURE,
    USUAL_PREDICTORS,
    WIND_SPEED,
)
from aws_recon.methods.fusion.channels import Channel, daylight, encode
from aws_recon.methods.fusion.coarse import ROUGHNESS, daily_course, slow_part
from aws_recon.methods.fusion.windows import (
    centred,
    day_numbers,
    distance_to_edge,
    time_of_day,
    unseen_hours,
)

_MEMORY_DAYS = (1 / 3, 2, 10)
_AMPLE_DAYS = 700  # with fewer observed, the ridge penalties grow in proportion
# A season begins to be unknown so many days from any observed one, and is wholly so after more.
_SEASON_NEAR_DAYS, _SEASON_FADE_DAYS = 15, 60
_FREE = 0.01  # the ridge penalty of a term that is not to be held back
_LOW_SUN = 60  # W m-2 at the top of the atmosphere, below which clearness is mostly noise
_TWILIGHT = 150  # W m-2 at the top of the atmosphere, over which the night's inversion breaks
_MIXING_WIND = 2.5  # m/s, above which a site's own air is blown away
_WETTING = 0.3  # root of mm; more rain wets and cools no further


@dataclass(frozen=True, eq=False)
class Background:
    """Arrays are (channel, time), but for the last two."""

    place: Place
    channels: list[Channel]
    observed: np.ndarray
    expected: np.ndarray
    season_distance: np.ndarray  # (channel, day of year): 0 in a season observed, 1 far from any
    unseen_hours: np.ndarray  # (channel, time of day): True between reports

    def __sizeof__(self) -> int:  # so that a cluster knows what moving it costs
        return self.observed.nbytes + self.expected.nbytes

    @property
    def anomaly(self) -> np.ndarray:
        return self.observed - self.expected


@dataclass(frozen=True, eq=False)
class Regressors:
    """Rows along time, standardised from `day` on."""

    series: Arrays  # the predictors in their own units, without holes
    days: float  # of observations to fit on
    eras: np.ndarray  # 1 after each break
    day: np.ndarray
    season: np.ndarray
    predictors: np.ndarray
    context: np.ndarray  # changes of the predictors, and products that physics suggests
    hours: np.ndarray  # their changes over some hours, which serve the ridge but not a network
    memory: np.ndarray  # the predictors' last days, which soil and water remember


def regressors_of(station: Station, learned: Learned) -> Regressors:
    timeline = station.timeline
    series = _without_holes(station, predictor_series(station), learned / "holes")
    rows = np.array(list(series.values()), np.float32).reshape(-1, len(timeline))
    observed = np.any([np.isfinite(one) for one in station.values.values()], axis=0)
    days = float(learned.keep("days", observed.sum() / timeline.steps_per_day))
    context, hours, memory = [], [], []
    if series:
        changes = changes_around(rows, timeline)
        context, hours = [*changes[:3], np.array(_physics(station, series))], changes[3:]
    if series and days > YEAR_DAYS:  # in less, slow series only tell one week from another
        spans = [span * timeline.steps_per_day for span in _MEMORY_DAYS]
        memory = [trailing_mean(rows, span) - rows for span in spans if span > 1]
    kinds = [[daily_cycle(station)], [seasons(timeline)], [rows], context, hours, memory]
    table = np.concatenate([block for kind in kinds for block in kind], dtype=np.float32)
    table = standardised(table, learned=learned, overwrite=True)
    ends = np.cumsum([sum(map(len, kind)) for kind in kinds])
    breaks = learned.keep("breaks", np.array(station.breaks, "datetime64[ns]"))
    eras = (timeline.middles >= breaks[:, None]).astype(np.float32)
    return Regressors(series, days, eras, *np.split(table, ends[:-1]))


def background_of(
    station: Station, regressors: Regressors, learned: Learned, others: Sequence[Background] = ()
) -> Background:
    """`others`, nearest first, lend their annual cycle to seasons that this station never saw."""
    timeline, encoded = station.timeline, encode(station, learned)
    channels = list(encoded)
    observed = np.array(list(encoded.values()), np.float32).reshape(-1, len(timeline))
    known, day = np.isfinite(observed), day_of_year(timeline)
    lit = daylight(station, channels).reshape(known.shape)
    distance = learned("season distance", lambda: [_season_distance(day[row]) for row in known])
    unseen = learned("unseen hours", lambda: list(map(unseen_hours, known, lit, repeat(timeline))))
    expected = np.zeros_like(observed)
    coarse = np.array([hours.any() for hours in unseen])
    for between_reports in set(coarse):
        rows = np.flatnonzero(coarse == between_reports)
        own = learned / ("between reports" if between_reports else "every step")
        if between_reports:
            design, penalty = _design(regressors, *own("reports", _reports, known[rows], timeline))
            joined = np.vstack(design)
            for row in rows:
                channel, series = channels[row], observed[row]
                expected[row] = daily_course(station, channel, series, joined, penalty, own / row)
            rows = rows[[not channels[row].variable.follows_sun for row in rows]]
            design = [slow_part(joined, timeline)]
        else:
            design, penalty = _design(regressors, regressors.days, timeline.steps_per_day)
        partial = distance[rows].any(1)
        whole, rows = rows[~partial], rows[partial]
        if len(whole):
            expected[whole] += ridge(design, observed[whole] - expected[whole], penalty, None, own)
        if len(rows):
            modelled, own = regressors.series, own / "some seasons"
            guide = np.array(
                [_guide(station, channels[r], observed[r], modelled, others, own / r) for r in rows]
            )
            if between_reports:
                guide = expected[rows] + slow_part(guide, timeline)
            apart = distance[rows][:, day]
            sunny = [channels[row].variable.follows_sun for row in rows]
            departure = observed[rows] - guide
            expected[rows] = guide + _departure(design, departure, penalty, apart, sunny, own)
    expected *= lit
    return Background(station.place, channels, observed, expected, distance, unseen)


def between_reports_of(station: Station, background: Background, row: int) -> np.ndarray:
    """The steps at times of day that a channel hardly ever observed."""
    lit = daylight(station, background.channels[row : row + 1])[0]
    return background.unseen_hours[row, time_of_day(station.timeline)] & lit


def day_of_year(timeline: Timeline) -> np.ndarray:
    return (days_of(timeline) % YEAR_DAYS).astype(int)


def _reports(known: np.ndarray, timeline: Timeline) -> tuple[float, float]:
    """The number of days with any, and how many there are in such a day."""
    steps = np.flatnonzero(known.any(0))
    days = len(np.unique(day_numbers(timeline)[steps]))
    return days, len(steps) / days


def _design(regressors: Regressors, days: float, day: float) -> tuple[list[np.ndarray], np.ndarray]:
    """Blocks of rows, and ridge penalties for so many observed `days` of so many steps a `day`.

    Slow series vary little in a short record, so they are held back most. The penalties were
    chosen on the networks of docs/benchmarks.md.
    """
    scarcity = max(_AMPLE_DAYS / max(days, 1), 1)
    parts = [
        (regressors.day, 1.0),
        (regressors.season, 150 * day * scarcity),
        (regressors.predictors, 3.0 * scarcity),
        (regressors.context, 5 * day * scarcity),
        (regressors.hours, 5 * day * scarcity),
        (regressors.memory, 15 * day * scarcity**2),
    ]
    for era in regressors.eras:
        differing = np.vstack([regressors.day, regressors.predictors, regressors.season[:4]])
        parts += [(era[None] - 0.5, _FREE), (differing * (era - 0.5), 3.0 * day)]
    penalty = np.concatenate([np.full(len(rows), weight) for rows, weight in parts])
    return [rows for rows, _ in parts], penalty


def _departure(
    design: list[np.ndarray],
    departure: np.ndarray,
    penalty: np.ndarray,
    season_distance: np.ndarray,
    follows_sun: list[bool],
    learned: Learned,
) -> np.ndarray:
    """Out of season the sun's terms would be extrapolated, so little but the offset is kept."""
    stiff = np.maximum(penalty, np.isfinite(departure).any(0).sum() / 2)
    stiff = np.where(penalty <= _FREE, penalty, stiff)
    in_season = ridge(design, departure, penalty, learned=learned / "in season")
    out_of_season = ridge(design, departure, stiff, learned=learned / "out of season")
    out_of_season[follows_sun] = 0
    return in_season + (out_of_season - in_season) * np.sqrt(season_distance)


def _season_distance(days_seen: np.ndarray) -> np.ndarray:
    three_years = np.tile(np.bincount(days_seen, minlength=366) > 0, 3)
    days = distance_to_edge(three_years)[366:732]
    return np.clip((days - _SEASON_NEAR_DAYS) / _SEASON_FADE_DAYS, 0, 1).astype(np.float32)


def _guide(
    station: Station,
    channel: Channel,
    observed: np.ndarray,
    modelled: Arrays,
    others: Sequence[Background],
    learned: Learned,
) -> np.ndarray:
    """A series with the right annual cycle, from which the ridge only learns departures."""
    variable, known = channel.variable, np.isfinite(observed)
    kind = channel.of_the_mean
    lenders = [
        (other.expected[row], _likeness(observed, other.observed[row]))
        for other in others
        if kind in other.channels
        and not other.season_distance[row := other.channels.index(kind)].any()
    ]
    if lenders and not variable.circular:
        series, weights = zip(*lenders, strict=True)
        guide = np.average(series, 0, learned.keep("likeness", weights))
    elif (
        (products := products_of(variable, modelled))
        and not channel.form
        and not variable.accumulates
    ):
        guide = modelled[products[0]]
    elif variable.follows_sun:
        guide = station.sun.top_of_atmosphere
    else:
        cycle = harmonics(days_of(station.timeline), 4)
        penalty = 1 + ROUGHNESS[: len(cycle)] / 4 * known.sum()
        guide = ridge(cycle, observed[None], penalty, learned=learned)[0]
    if variable.thresholds.proportional or variable.accumulates:
        # Exposure scales these, where it shifts the others.
        exposure = (observed[known].sum() + 1) / (abs(guide[known].sum()) + 1)
        guide = guide * learned.keep("exposure", exposure)
    return guide.astype(np.float32)


def _likeness(series: np.ndarray, other: np.ndarray) -> float:
    difference = series - other
    difference = difference[np.isfinite(difference)]
    return float(difference.var() + 1e-6) ** -2 if len(difference) >= 10 else 1e-12


def _without_holes(station: Station, series: Arrays, learned: Learned) -> Arrays:
    """Holes take the usual value for the hour and season, and in a further predictor that which
    the usual ones expect."""
    holed = [name for name, values in series.items() if np.isnan(values).any()]
    if not holed:
        return series
    rows, learned = np.array([series[name] for name in holed]), learned / " ".join(holed)
    calendar = np.vstack([daily_cycle(station), seasons(station.timeline)])
    usual = ridge(standardised(calendar, learned=learned), rows, 100.0, learned=learned)
    if (further := np.isin(holed, list(station.predictors.keys() - USUAL_PREDICTORS))).any():
        whole, own = [series[name] for name in series if name not in holed], learned / "further"
        design = standardised(np.vstack([calendar, *whole]), learned=own)
        usual[further] = ridge(design, rows[further], 1.0, learned=own)
    return series | dict(zip(holed, np.where(np.isnan(rows), usual, rows), strict=True))


def _physics(station: Station, series: Arrays) -> list[np.ndarray]:
    """A site departs from the grid with the wind's direction, and on calm, clear nights."""
    sun = station.sun.top_of_atmosphere.astype(np.float32)
    night = np.exp(-sun / _TWILIGHT)
    effects = [night]
    lit = sun > _LOW_SUN
    for name in products_of(RADIATION, series) if lit.any() else ():
        steps = np.arange(len(sun))
        clearness = np.interp(steps, steps[lit], series[name][lit] / sun[lit])
        clearness = clearness.astype(np.float32)
        effects += [clearness, clearness * night, clearness**2 * sun]
    if TEMPERATURE.name in series:
        temperature = series[TEMPERATURE.name]
        swing = temperature - moving_mean(temperature, centred(24, station.timeline))
        effects += [swing * night, swing * sun]
    if HUMIDITY.name in series:
        dryness = np.maximum(100 - series[HUMIDITY.name], 0)
        effects += [dryness * night, dryness * sun, np.sqrt(dryness)]
    if RAIN.name in series:
        wet = np.minimum(series[RAIN.name], _WETTING)
        effects += [wet, wet * sun]
    if "wind_sine" in series:
        speed = series[WIND_SPEED.name]
        effects += [effect * np.exp(-speed / _MIXING_WIND) for effect in effects]
        sectors = harmonics(np.arctan2(series["wind_sine"], series["wind_cosine"]) / (2 * np.pi), 3)
        effects += list(sectors * speed)
    return effects
