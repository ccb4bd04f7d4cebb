"""All that the page needs of one station, within its share of the page's size."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from aws_recon.core.flags import AT_LIMIT, Check, is_among
from aws_recon.core.metadata import variables_of
from aws_recon.core.series import runs
from aws_recon.core.station import Arrays, places_of
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import Variables
from aws_recon.evaluation.designs import timeline_periods
from aws_recon.qc.base import name_of
from aws_recon.report import health, views
from aws_recon.report.packing import coarsened, pack_layers, quantum_of
from aws_recon.report.style import display_of

SERIES_BYTES = 20_000_000  # of the page's 25 MB
_BYTES_PER_EPISODE = 500  # of a station's budget, which holds the network's list to 40,000
_DETAIL_SHARE = 0.2  # of the budget, for full resolution around episodes
LONGEST_DETAILED = 24 * 14  # steps; a picture of a longer episode has no room for every step
EPISODE_MARGIN = 48  # steps shown on each side of an episode
# Steps per point, for the leading columns and for minima and maxima. The first that fits is used.
_HOURLY_BLOCKS = ((1, 1), *((hours, 24) for hours in (1, 2, 3, 4, 6, 24)), (168, 168), (720, 720))
_DAILY_BLOCKS = ((1, 1), (7, 7), (30, 30), (365, 365))
_LEAST_BYTES_PER_POINT = 0.7  # all but rain take 1 to 2, so a finer choice is not worth packing

_ROUTINE = AT_LIMIT | Check.REBUILT | Check.EXCLUDED  # findings that leave nothing to decide
_OF_TESTS = ("rejected", "suspect")  # other verdicts are the user's own

Digest = dict[str, Any]


def budget(stations: int) -> int:
    """Bytes of series that each station may put in the page."""
    return SERIES_BYTES // stations


def station_digest(station: xr.Dataset, episodes: pd.DataFrame, budget: int) -> Digest:
    """Plain JSON, from the reconstruction of one station and its QC episodes."""
    timeline, variables = Timeline.of(station), variables_of(station)
    cells = int(np.clip(budget // 1500, 24, 240))  # of the availability chart
    block = -(-len(timeline) // cells)
    months = timeline_periods(timeline, "M")
    columns, splits, recorded = {}, {}, {}
    for column in variables.among(station):
        arrays = views.arrays_of(station, column)
        state = views.states(arrays, column)
        if not is_among(state, [views.State.OUTSIDE, views.State.FIXED]).all():
            recorded[column] = arrays
            splits[column] = split = views.layers(arrays, column, variables[column])
            split["source"] = views.odd_sources(arrays, column)
            cycles = views.cycles(split, variables[column], timeline, station.longitude.item())
            columns[column] = _column_summary(state, split, block) | {
                "months": views.observed_shares(state, months - months[0]),
                "label": display_of(column, variables).label,
                "cycles": {kind: _listed(table) for kind, table in cycles.items()},
            }
    listed = _episodes(episodes, timeline, recorded)
    shown = listed[: budget // _BYTES_PER_EPISODE]
    series = _series(splits, variables, shown, timeline, budget)
    for column, summary in columns.items():
        summary["block"] = series[column]["block"]
    place = places_of(station)[0]
    sensors = {column: recorded[column] for column in variables.leading(columns)}
    nights = health.lost_nights(sensors, variables, timeline, place)
    return {
        "id": place.id,
        "sensors": health.sensor_states(sensors, variables, timeline, nights, listed),
        "lost_nights": [list(one) for one in nights],
        "block": block,
        "columns": columns,
        "leading": [one for one in variables.leading(columns) if variables[one].weather],
        "episodes": shown,
        "episodes_left_out": len(listed) - len(shown),
        "series": series,
    }


def _column_summary(state: np.ndarray, split: Arrays, block: int) -> dict[str, Any]:
    counts = views.availability(state, block)
    # Nights and calms do not end a gap.
    starts, stops = runs(views.is_filled(state) | (state == views.State.FIXED))
    filled_before = np.concatenate([[0], np.cumsum(views.is_filled(state))])
    lengths = (stops - starts) * (filled_before[stops] > filled_before[starts])
    longest = [int(starts[lengths.argmax()]), int(lengths.max())] if lengths.any() else [0, 0]
    return {
        "counts": counts.sum(axis=1).tolist(),
        **{kind: int(np.isfinite(split[kind]).sum()) for kind in ("suspect", "rejected")},
        "longest_fill": longest,
        "availability": counts.tolist(),
    }


def _listed(table: np.ndarray) -> list[list[float | None]]:
    return [
        [None if np.isnan(value) else float(f"{value:.5g}") for value in row]
        for row in table.tolist()
    ]


def _episodes(
    table: pd.DataFrame, timeline: Timeline, recorded: dict[str, Arrays]
) -> list[dict[str, Any]]:
    """The weightiest first, each with its first step and the step past its last."""
    if table.empty:
        return []
    table = table[table["variable"].isin(recorded)]
    first, last = (
        pd.to_datetime(table[end], format="ISO8601").to_numpy("datetime64[ns]")
        for end in ("from", "to")
    )
    placed = (
        table.reindex(columns=["verdict", "test", "reason", "detail", "correction"])
        .astype(object)
        .fillna("")
    )
    placed = placed.assign(
        column=table["variable"],
        start=np.searchsorted(timeline.stamps, first),
        stop=np.searchsorted(timeline.stamps, last, "right"),
        steps=table["steps"],
        routine=table["test"].isin([name_of(check) for check in _ROUTINE])
        | ~table["verdict"].isin(_OF_TESTS),
    )
    records: Any = placed.to_dict("records")
    read_before = {
        column: np.append(0, np.isfinite(own.get(f"{column}_observed", own[column])).cumsum())
        for column, own in recorded.items()
        if column in table["variable"].values
    }
    for one in records:  # a line for the catalog would take these too
        start, stop = read_before[one["column"]][[one["start"], one["stop"]]]
        one["others"] = max(int(stop - start) - one["steps"], 0)
    return sorted(records, key=lambda episode: (episode["routine"], -episode["steps"]))


def _series(
    splits: dict[str, Arrays],
    variables: Variables,
    episodes: list[dict[str, Any]],
    timeline: Timeline,
    budget: int,
) -> dict[str, dict[str, Any]]:
    """Each column as finely as the budget allows, and in full around episodes if that is coarse."""
    leading = variables.leading(splits)
    quanta = {column: quantum_of(split, variables[column]) for column, split in splits.items()}
    series: dict[str, dict[str, Any]] = {column: {"block": 0} for column in splits}
    details: dict[str, dict[str, Any]] = {}
    dense = [column for column in splits if not variables[column].intermittent]
    choices = _DAILY_BLOCKS if timeline.daily else _blocks(timeline.steps_per_day)
    for blocks in choices:
        points = sum(len(timeline) // blocks[column not in leading] for column in dense)
        if points * _LEAST_BYTES_PER_POINT > budget and blocks != choices[-1]:
            continue
        if blocks != (1, 1) and not details:
            details = _details(splits, quanta, episodes, len(timeline), int(budget * _DETAIL_SHARE))
        size = 0
        for column, split in splits.items():
            block = blocks[column not in leading]
            if block != series[column]["block"]:
                packed = pack_layers(
                    coarsened(split, variables.aggregation_of(column), block), quanta[column]
                )
                series[column] = {"block": block, "packed": packed, "quantum": quanta[column]}
                series[column] |= details[column] if block > 1 else {}
            size += len(series[column]["packed"]) + len(series[column].get("detail", ""))
        if size <= budget:
            break
    return series


def _blocks(day: int) -> tuple[tuple[int, int], ...]:
    """`_HOURLY_BLOCKS` for so many steps in a `day`."""
    scaled = ((max(one * day // 24, 1), max(other * day // 24, 1)) for one, other in _HOURLY_BLOCKS)
    return tuple(sorted({(1, 1), (1, day), *scaled}))


def _details(
    splits: dict[str, Arrays],
    quanta: dict[str, float],
    episodes: list[dict[str, Any]],
    steps: int,
    budget: int,
) -> dict[str, dict[str, Any]]:
    covered = {column: np.zeros(steps, bool) for column in splits}
    room = budget // 2  # steps, which pack into less than two bytes each
    for episode in episodes:
        start, stop = episode["start"], episode["stop"]
        window = covered[episode["column"]][max(start - EPISODE_MARGIN, 0) : stop + EPISODE_MARGIN]
        added = int(np.count_nonzero(~window))
        if stop - start <= LONGEST_DETAILED and added <= room:
            window[:] = True
            room -= added
    return {
        column: {
            "windows": np.transpose(runs(inside)).tolist(),
            "detail": pack_layers(
                {name: np.where(inside, values, np.nan) for name, values in splits[column].items()},
                quanta[column],
            ),
        }
        if inside.any()
        else {}
        for column, inside in covered.items()
    }
