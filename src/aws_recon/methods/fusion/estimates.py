"""From a station and its neighbours to an `Estimate` of each column.

A fill is built as rows along time: the value, the lower and upper end of its interval, then draws.
"""

from collections.abc import Sequence

import numpy as np

from aws_recon.core.flags import Source
from aws_recon.core.learned import Learned
from aws_recon.core.series import root_mean_square, run_lengths, zeroed
from aws_recon.core.station import Arrays, Station
from aws_recon.core.variables import WET
from aws_recon.methods.estimate import TAILS, Estimate
from aws_recon.methods.fusion.background import Background
from aws_recon.methods.fusion.channels import (
    daylight,
    decode,
    evidence_rows,
    row_of,
    skewed,
)
from aws_recon.methods.fusion.draws import departures
from aws_recon.methods.fusion.fit import Fit
from aws_recon.methods.fusion.gauges import Gauges
from aws_recon.methods.fusion.intervals import SIGMAS, Spread, spreads_of
from aws_recon.methods.fusion.model import Model, fit
from aws_recon.methods.fusion.rain import borrowed_rain, forecast_of
from aws_recon.methods.fusion.rain_draws import RainGenerator
from aws_recon.methods.fusion.showers import showers
from aws_recon.methods.fusion.siblings import from_siblings
from aws_recon.methods.fusion.windows import day_numbers

Spreads = list[dict[str, Spread]]  # for each of a model's fits, by column
_DRAWS_AT_ONCE = 16  # bounds the memory of their solve
_MEDIAN_TO_MEAN_DAYS = (1, 4)  # the length of a gap
_LEAST_WET_DAYS = 10
_HEAVY_HOUR = 3.0  # mm; more than falls in 95% of hours, in any but the wettest seasons


def estimates_of(
    station: Station, others: Sequence[Background], realizations: int, learned: Learned
) -> dict[str, Estimate]:
    """The fit with most evidence also learns for columns without gaps, which may get some."""
    model = fit(station, others, learned)
    channels = model.background.channels
    values = {
        column: series
        for column, series in decode(channels, model.estimate).items()
        if np.isfinite(model.background.observed[row_of(channels, column)]).any()
    }
    spreads = []
    for one in model.fits:
        all_of_them = realizations or one is model.fits[-1]
        columns = [c for c in values if all_of_them or one.wanted[row_of(channels, c)].any()]
        spreads.append(spreads_of(model, one, columns))
    rainy = [column for column in values if station.variables[column].intermittent]
    drawn = {
        column: _drawn(model, spreads, column, realizations)
        for column in values
        if column not in rainy
    }
    fills = {column: _rain(model, others, spreads, drawn, column, realizations) for column in rainy}
    for column in list(drawn):
        fills[column] = _continuous(model, spreads, column, values[column], drawn.pop(column))
    return {
        column: Estimate(
            Source.FUSION,
            rows[0],
            rows[1],
            rows[2],
            draws=rows[3:] if realizations else None,
            reliance=_reliance(model, column),
        )
        for column, rows in fills.items()
    }


def _drawn(model: Model, spreads: Spreads, column: str, realizations: int) -> np.ndarray:
    drawn = np.zeros((realizations, len(model.station.timeline)), np.float32)
    for start in range(0, realizations, _DRAWS_AT_ONCE):
        draws = range(start, min(start + _DRAWS_AT_ONCE, realizations))
        drawn[draws] = departures(model, [one.get(column) for one in spreads], column, draws)
    return drawn


def _continuous(
    model: Model, spreads: Spreads, column: str, value: np.ndarray, drawn: np.ndarray
) -> np.ndarray:
    variable, row = model.station.variables[column], row_of(model.background.channels, column)
    offsets = np.zeros((2, len(value)), np.float32)
    for one, found in zip(model.fits, spreads, strict=True):
        if column in found:
            np.copyto(offsets, found[column].in_gap, where=one.applies[row])
    below, above = offsets.clip(max=179.9 if variable.circular else np.inf)
    rows = np.vstack([value, value - below, value + above, value + drawn], dtype=np.float32)
    if skewed(variable):
        # A squared root is a median, which suits a single value. A long gap needs the mean, or
        # the month would come out too low, and that is larger by the root's variance.
        lower, upper = np.sqrt(np.maximum(rows[1:3] - variable.limits[0], 0))
        days = run_lengths(model.fits[-1].wanted[row]) / model.station.timeline.steps_per_day
        rows[0] += ((upper - lower) / (2 * SIGMAS)) ** 2 * np.interp(
            days, _MEDIAN_TO_MEAN_DAYS, (0, 1)
        )
    for steps, direct in from_siblings(model.station, column, model.folds):
        _take_if_sharper(rows, steps, direct)
    return rows


def _take_if_sharper(rows: np.ndarray, steps: np.ndarray, direct: np.ndarray) -> None:
    """Draws narrow with the interval."""
    narrowing = (direct[2] - direct[1]) / (rows[2, steps] - rows[1, steps] + 1e-9)
    steps, direct, narrowing = (one[..., narrowing < 1.2] for one in (steps, direct, narrowing))
    rows[3:, steps] = direct[0] + (rows[3:, steps] - rows[0, steps]) * narrowing
    rows[:3, steps] = direct


def _rain(
    model: Model,
    others: Sequence[Background],
    spreads: Spreads,
    drawn: Arrays,
    column: str,
    realizations: int,
) -> np.ndarray:
    timeline, row = model.station.timeline, row_of(model.background.channels, column)
    observed, days = model.background.observed[row], day_numbers(timeline)
    rows = np.zeros((3 + realizations, len(timeline)), np.float32)
    learned = model.alone.learned / column
    gauges = Gauges.of(column, [model.background, *others], learned)
    for one, found in zip(model.fits, spreads, strict=True):
        if one is model.together and not one.learned.keep(column, one.applies[row].any()):
            continue
        lone = Gauges.of(column, [model.background], learned / "lone")
        forecast = forecast_of(one, column, gauges if one is model.together else lone)
        if not len(steps := np.flatnonzero(one.wanted[row] & one.applies[row])):
            continue
        expected, own = forecast.in_gap[steps], one.learned / column
        rows[0, steps] = showers(
            expected, days[steps], forecast.steps, forecast.days, own, timeline.daily
        )
        rows[1:3, steps] = forecast.steps.at(expected)(TAILS[:, None])
        if realizations:
            errors, units = _standardised_errors(one, found)
            generator = RainGenerator.fit(
                forecast, gauges, errors, model.station.sun.dark, timeline
            )
            common = np.zeros((realizations, len(steps)), np.float32)
            for tie, (name, unit) in zip(generator.ties, units.items(), strict=True):
                common += tie * drawn[name][:, steps] * unit[steps]
            for draw, rain in enumerate(generator.draws(common, steps)):
                rows[3 + draw, steps] = rain
    if learned.keep("wet days", len(np.unique(days[observed >= WET]))) < _LEAST_WET_DAYS:
        # A gauge that has seen only the dry season must not be taken to stand in a desert.
        unknown = (model.season_distance[row] > 0) & np.isnan(observed)
        borrowed = borrowed_rain(model.station, column, gauges)[unknown]
        rows[:, unknown] = borrowed
        rows[1, unknown] = 0
        rows[2, unknown] = 3 * borrowed + _HEAVY_HOUR * np.sqrt(24 / timeline.steps_per_day)
    return rows


def _standardised_errors(one: Fit, spreads: dict[str, Spread]) -> tuple[np.ndarray, Arrays]:
    """(variable, time) for those that rain may be tied to, and the factors that made them so."""
    channels = one.background.channels
    main = {channels[row].column for row in evidence_rows(channels)}
    errors, units = [], {}
    for column, spread in spreads.items():
        channel = channels[row_of(channels, column)]
        if column in main and not channel.variable.circular:
            unit = daylight(one.station, [channel])[0] / spread.deep.mean(0)
            units[column] = unit / root_mean_square(spread.errors * unit)
            errors.append(zeroed(spread.errors * units[column]))
    return np.array(errors, np.float32).reshape(-1, len(one.station.timeline)), units


def _reliance(model: Model, column: str) -> dict[str, float]:
    """Each step's share of how far the filled values moved from the station's mean."""
    row = row_of(model.background.channels, column)
    mean = model.alone.learned(f"mean {row}", np.nanmean, model.background.observed[row])
    gaps = model.fits[-1].wanted[row]
    if not gaps.any():
        return {}
    moves = {name: series[gaps] for name, series in model.contributions(row).items()}
    first = "hour, season and predictors" if model.station.predictors else "hour and season"
    moves = {first: moves.pop("background") - mean, **moves}
    sizes = {name: float(np.abs(move).mean()) for name, move in moves.items()}
    return {name: size / sum(sizes.values()) for name, size in sizes.items() if size}
