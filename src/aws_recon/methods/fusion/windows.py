"""Along the time axis: durations as steps, times of day, and distances from a gap's edges."""

from functools import lru_cache

import numpy as np

from aws_recon.core.series import runs
from aws_recon.core.timeline import Timeline

HARDLY = 0.1  # of how often the best-observed time of day was observed
_BLOCK_DAYS = 32
_FADED = 25  # e-folding times; smaller weights would be denormal numbers, which are slow


def steps_in(hours: int, timeline: Timeline) -> int:
    """A daily record has no hours, so there the context of a step is as many days."""
    return hours * max(timeline.steps_per_day // 24, 1)


def centred(hours: int, timeline: Timeline) -> int:
    """The odd width of a centred window of about that duration."""
    return steps_in(hours, timeline) | 1


def time_of_day(timeline: Timeline) -> np.ndarray:
    """Steps at the same time of day have the same number, below `steps_per_day`."""
    first = (timeline.starts[0] - np.datetime64(0, "D")) // timeline.step
    day = np.roll(np.arange(timeline.steps_per_day), -first)
    return np.tile(day, len(timeline) // len(day) + 1)[: len(timeline)]


def day_numbers(timeline: Timeline) -> np.ndarray:
    """The day of each step, counted from 1970, so that it stays when the record grows."""
    instants = timeline.stamps if timeline.daily else timeline.middles
    return instants.astype("datetime64[D]").astype(np.int64)


def unseen_hours(known: np.ndarray, lit: np.ndarray, timeline: Timeline) -> np.ndarray:
    """By `time_of_day`: whether it is `lit` but hardly ever observed, as in six-hourly reports."""
    hour, hours, day = time_of_day(timeline), timeline.steps_per_day, day_numbers(timeline)
    # A winter's record lacks the dawns of summer without being coarse.
    running = np.bincount(day - day[0], known)[day - day[0]] > 0
    seen, possible = (np.bincount(hour, mask, hours) for mask in (known, lit & running))
    share = seen / np.maximum(possible, 1)
    return (share < HARDLY * share.max()) & (possible > 0)


def distance_to_edge(known: np.ndarray) -> np.ndarray:
    """Steps to the nearest known one."""
    distance = np.zeros(len(known), np.float32)
    distance[~known] = np.minimum(*_distances(known))
    return distance


def depth_in_gap(known: np.ndarray) -> np.ndarray:
    """How far a step is from both edges, a b / (a + b): 0.5 in a gap of one step, and a quarter
    of a long gap's length in its middle. The variance of a Brownian bridge grows as this does."""
    depth, (since, until) = np.full(len(known), 0.5, np.float32), _distances(known)
    depth[~known] = 1 / (1 / since + 1 / until)
    return depth


def _distances(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each gap step: steps since the last known one and until the next, or else very many."""
    starts, stops = runs(~known)
    steps, never = np.flatnonzero(~known), 10**7
    before = np.where(starts > 0, starts - 1, -never).repeat(stops - starts)
    after = np.where(stops < len(known), stops, never).repeat(stops - starts)
    return (steps - before).astype(np.float32), (after - steps).astype(np.float32)


def exponential_sum(by_day: np.ndarray, days: float) -> np.ndarray:
    """Along the second axis: the sum of all days around, which fade over so many `days`.

    Days are summed within blocks, and then the blocks: matrix products, which take a fraction of
    the time of a recursive filter.
    """
    rows, length = by_day.shape[:2]
    within, leaving, between = _fading(-(-length // _BLOCK_DAYS), days)
    blocks = np.zeros((rows, len(between) * _BLOCK_DAYS, *by_day.shape[2:]), by_day.dtype)
    blocks[:, :length] = by_day
    shape, blocks = blocks.shape, blocks.reshape(rows, len(between), _BLOCK_DAYS, -1)
    first, last = np.moveaxis(leaving @ blocks, 2, 0)  # each block, seen from its two ends
    entering = np.stack([between @ last, between.T @ first], 2)
    return (within @ blocks + leaving.T @ entering).reshape(shape)[:, :length]


@lru_cache(16)
def _fading(blocks: int, days: float) -> list[np.ndarray]:
    """Weights within a block; from its first and last day; and from one block's end to another."""
    day, block = np.arange(_BLOCK_DAYS), np.arange(blocks)
    apart = (block[:, None] - block - 1) * _BLOCK_DAYS + 1
    lags = [np.abs(day[:, None] - day), np.array([day, day[::-1]]), apart]
    return [
        np.where((lag >= 0) & (lag < _FADED * days), np.exp(-np.abs(lag) / days), 0).astype("f4")
        for lag in lags
    ]
