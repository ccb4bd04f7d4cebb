"""One station's predictors, from the tracks of all its sources."""

import datetime as dt
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from aws_recon.core.physics import relative_humidity
from aws_recon.core.predictors import in_order, resampled, shared_out
from aws_recon.core.refine import predictor_on
from aws_recon.core.series import runs
from aws_recon.core.station import Arrays, Place
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import (
    HUMIDITY,
    PREDICTORS,
    SATELLITE_RAIN,
    TEMPERATURE,
    USUAL_PREDICTORS,
)
from aws_recon.predictors.accumulation import gives_instants, hourly_amounts
from aws_recon.predictors.cells import distances_km
from aws_recon.predictors.products import PRODUCTS
from aws_recon.predictors.track import DAILY, Point, Track, joined, spliced

OWN_FORM = "station"  # the product whose values need no conversion


@dataclass(frozen=True)
class Cell:
    latitude: float
    longitude: float
    distance_km: float
    moved: bool  # from the station's own cell, as when that is sea


@dataclass(frozen=True)
class Hole:
    predictor: str
    first: dt.datetime  # stamps of the timeline
    last: dt.datetime
    steps: int


@dataclass(frozen=True)
class Extracted:
    arrays: Arrays = field(default_factory=dict)  # float32, by predictor
    provisional: Arrays = field(default_factory=dict)  # bool, for each of `arrays`
    products: dict[str, str] = field(default_factory=dict)  # which gave each of `arrays`
    cells: dict[str, Cell] = field(default_factory=dict)  # by product, where it is known
    holes: list[Hole] = field(default_factory=list)
    breaks: dict[str, dt.datetime] = field(default_factory=dict)  # first stamp after, by predictor


def assemble(place: Place, timeline: Timeline, given: Mapping[str, Sequence[Track]]) -> Extracted:
    """`given` holds the tracks of each product, both in the catalog's order.

    The first product that has any value for a predictor gives it under its plain name, and the
    others under names such as `era5_air_temperature`. Splicing them would put a jump into it.
    """
    result = Extracted()
    for product, raw in given.items():
        tracks = _on_nearest_cell(place, joined(raw))
        if product != OWN_FORM:
            tracks = hourly_amounts(tracks)
        elif not timeline.daily:  # a user's days are another product than their hours
            tracks = [
                replace(one, predictor=shared_out(one.predictor)) if one.minutes == DAILY else one
                for one in tracks
            ]
        series = _by_predictor(tracks)
        if HUMIDITY.name not in series:
            series |= _by_predictor(_humidity(series))
        for name, clocks in series.items():
            clocks = {minutes: one for minutes, one in clocks.items() if len(one.ends)}
            by_day = min(clocks, default=0) >= DAILY
            ours = shared_out(name) if by_day and not timeline.daily else name
            values, provisional = _on_timeline(
                clocks, timeline, place, ours not in PREDICTORS, gives_instants({product}, name)
            )
            if ours in result.arrays and np.isfinite(result.arrays[ours]).any():
                if np.isnan(values).all():
                    continue
                ours = re.sub(r"\W", "_", f"{product}_{ours}")
            result.arrays[ours], result.provisional[ours] = values, provisional
            result.products[ours] = product
            if stated := [one.break_at for one in tracks if one.predictor == name and one.break_at]:
                result.breaks[ours] = np.datetime64(min(stated), "s").item()
        fullest = max(tracks, key=lambda track: len(track.ends), default=None)
        if fullest and fullest.cell and len(fullest.ends):
            own = fullest.home or fullest.cell
            grid = PRODUCTS.get(product)
            if grid and own == fullest.cell and (grid.masked or not fullest.home):
                own = grid.cell_at(place.latitude, place.longitude)
            distance, nearest = distances_km(place, [fullest.cell, own]).tolist()
            result.cells[product] = Cell(*fullest.cell, distance, distance > nearest)
    for name in sorted(result.arrays, key=in_order):
        result.holes.extend(_holes(name, result.arrays[name], timeline))
        # Unlike the provisional values of a reanalysis, IMERG's are made another way.
        if name.endswith(SATELLITE_RAIN.name) and (first := _break(result, name, timeline)):
            result.breaks.setdefault(name, first)
    return result


def _break(result: Extracted, name: str, timeline: Timeline) -> dt.datetime | None:
    """Where a series first changes between final and provisional values."""
    known = np.isfinite(result.arrays[name])
    changes = timeline.stamps[known][1:][np.diff(result.provisional[name][known])]
    return changes[0].astype("datetime64[s]").item() if len(changes) else None


def _on_nearest_cell(place: Place, tracks: list[Track]) -> list[Track]:
    """Of each grid, only the nearest cell that ever has a value: its holes stay holes."""
    rivals: dict[tuple[str, Point | None], list[Point]] = defaultdict(list)
    for track in tracks:
        if track.cell and len(track.ends):
            rivals[track.predictor, track.home].append(track.cell)
    best = {
        key: min(zip(distances_km(place, cells), cells, strict=True))[1]
        for key, cells in rivals.items()
    }
    return [
        track
        for track in tracks
        if track.cell in (None, best.get((track.predictor, track.home), track.cell))
    ]


def _by_predictor(tracks: Sequence[Track]) -> dict[str, dict[int, Track]]:
    """One track for each predictor and length of step."""
    groups: dict[str, dict[int, list[Track]]] = defaultdict(lambda: defaultdict(list))
    for track in tracks:
        groups[track.predictor][track.minutes].append(track)
    return {
        name: {minutes: spliced(alike) for minutes, alike in clocks.items()}
        for name, clocks in groups.items()
    }


def _humidity(series: Mapping[str, Mapping[int, Track]]) -> list[Track]:
    """Hour by hour, as that of a day's mean temperature is not the day's mean humidity."""
    tracks = []
    for minutes, air in series.get(TEMPERATURE.name, {}).items():
        dew = series.get("dew_point_temperature", {}).get(minutes)
        if dew and minutes != DAILY:
            _, in_air, in_dew = np.intersect1d(air.ends, dew.ends, True, return_indices=True)
            air, dew = air.at(in_air), dew.at(in_dew)
            values = relative_humidity(air.values, dew.values)
            provisional = air.provisional | dew.provisional
            tracks.append(
                replace(air, predictor=HUMIDITY.name, values=values, provisional=provisional)
            )
    return tracks


def _on_timeline(
    clocks: Mapping[int, Track], timeline: Timeline, place: Place, share_days: bool, instants: bool
) -> tuple[np.ndarray, np.ndarray]:
    """From the finest track that covers each step. Unless told to `share_days`, a day's value
    serves only for the very same day."""
    values, provisional = np.full(len(timeline), np.nan, np.float32), np.zeros(len(timeline), bool)
    for minutes, track in sorted(clocks.items()):
        source, target = Timeline.ending(track.ends, track.step), timeline
        wanted = np.isnan(values)
        same = np.isin(timeline.ends, track.ends) if timeline.daily else np.zeros_like(wanted)
        if minutes == DAILY and (same.any() or not share_days):
            wanted &= same
            # By their ends alone, as a day may have 23 or 25 hours.
            source, target = (Timeline.hourly(one.ends) for one in (source, target))
        found = predictor_on(target, source, track.values, track.predictor, place, instants)
        values[wanted] = found[wanted]
        if track.provisional.any():
            provisional[wanted] = resampled(track.provisional, source, target, False)[wanted] > 0
    return values, provisional


def _holes(name: str, values: np.ndarray, timeline: Timeline) -> list[Hole]:
    """A further predictor may have short ones by its nature, as a satellite's has at night."""
    stamps = timeline.stamps.astype("datetime64[s]")
    shortest = 1 if name in USUAL_PREDICTORS else min(2 * timeline.steps_per_day, len(timeline))
    return [
        Hole(name, stamps[start].item(), stamps[stop - 1].item(), int(stop - start))
        for start, stop in zip(*runs(np.isnan(values)), strict=True)
        if stop - start >= shortest
    ]
