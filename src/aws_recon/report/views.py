"""What the report and the plots show of one station, as plain arrays."""

from enum import IntEnum
from functools import lru_cache

import numpy as np
import xarray as xr

from aws_recon.core.entry import Variable
from aws_recon.core.flags import AT_LIMIT, MEASURED, QC_BITS, Source, Verdict, is_among
from aws_recon.core.physics import bearing
from aws_recon.core.solar import solar_offset
from aws_recon.core.station import Arrays
from aws_recon.core.timeline import Timeline
from aws_recon.evaluation.designs import timeline_periods
from aws_recon.export.periods import BY_RULE
from aws_recon.methods.holdout import span_of

_ROLES = ("", "_source", "_lower", "_upper", "_observed", "_verdict", "_qc")
_FEWEST_IN_A_CYCLE = 5  # values behind one point of a cycle


class State(IntEnum):
    """What became of a step. Each step is in exactly one state."""

    OBSERVED = 0
    FILLED = 1  # a gap
    REPLACED = 2  # rejected, then filled
    DROPPED = 3  # rejected, and left empty
    MISSING = 4
    FIXED = 5  # set by rule, such as the radiation at night
    OUTSIDE = 6  # before the sensor's first value or after its last
    TRIMMED = 7  # likewise, but something was read there and rejected


# The record as it was read, and as it is now.
BEFORE = {
    "observed": [State.OBSERVED],
    "rejected": [State.REPLACED, State.DROPPED, State.TRIMMED],
    "missing": [State.FILLED, State.MISSING],
}
AFTER = {
    "observed": [State.OBSERVED],
    "filled": [State.FILLED, State.REPLACED],
    "missing": [State.DROPPED, State.MISSING],
}
AFTER_DRAWN = AFTER | {"rejected": [State.TRIMMED]}  # which is no part of the record's shares


def arrays_of(station: xr.Dataset, column: str) -> Arrays:
    """A column and its companions, from a Dataset that holds one station."""
    names = (column + role for role in _ROLES)
    return {name: station.variables[name].values.ravel() for name in names if name in station}


def states(arrays: Arrays, column: str) -> np.ndarray:
    valued, source = np.isfinite(arrays[column]), _source(arrays, column)
    rejected = _rejected(arrays, column)
    state = np.where(valued, np.int8(State.FILLED), np.int8(State.MISSING))
    state[rejected] = np.where(valued[rejected], State.REPLACED, State.DROPPED)
    record = span_of(arrays[column])
    for end in (slice(record.start), slice(record.stop, None)):
        state[end] = np.where(rejected[end], State.TRIMMED, State.OUTSIDE)
    state[is_among(source, BY_RULE)] = State.FIXED
    state[is_among(source, MEASURED)] = State.OBSERVED
    return state


def is_filled(state: np.ndarray) -> np.ndarray:
    return is_among(state, AFTER["filled"])


def layers(arrays: Arrays, column: str, variable: Variable) -> Arrays:
    """The series split by kind of value, each NaN where it is of another kind.

    `below` and `above` are how far the interval reaches from a fill.
    """
    values, source = arrays[column], _source(arrays, column)
    absent = np.full(len(values), np.nan)
    observed, fixed = is_among(source, MEASURED), is_among(source, BY_RULE)
    filled = np.where(observed | fixed, np.nan, values)
    below = filled - arrays.get(f"{column}_lower", absent)
    above = arrays.get(f"{column}_upper", absent) - filled
    if variable.circular:
        for reach in (below, above):
            reach[reach < -0.01] += 360  # across north; anything smaller is rounding
    as_read = arrays.get(f"{column}_observed", absent)
    return {
        "observed": np.where(observed, values, np.nan),
        "fixed": np.where(fixed, values, np.nan),
        "filled": filled,
        "below": below,
        "above": above,
        "suspect": np.where(_judged(arrays, column, Verdict.SUSPECT), values, np.nan),
        "rejected": np.where(_rejected(arrays, column), as_read, np.nan),
    }


def odd_sources(arrays: Arrays, column: str) -> np.ndarray:
    """The source of each value that is neither a plain observation nor set by rule, else NaN."""
    source = _source(arrays, column)
    plain = is_among(source, (Source.OBSERVED, *BY_RULE)) | np.isnan(arrays[column])
    return np.where(plain, np.nan, source).astype(np.float32)


def observed_shares(state: np.ndarray, periods: np.ndarray) -> list[int | None]:
    """Per cent of each period's steps, those set by rule aside. 100 is all, and 0 none."""
    observed = np.bincount(periods, state == State.OBSERVED)
    due = np.bincount(periods, state != State.FIXED)
    shares = np.maximum(100 * observed // np.maximum(due, 1), observed > 0)
    return [int(share) if steps else None for share, steps in zip(shares, due, strict=True)]


def availability(state: np.ndarray, block: int) -> np.ndarray:
    """How many steps of each block are in each state, with dimensions (state, block)."""
    blocks = np.arange(len(state)) // block
    counts = np.bincount(blocks * len(State) + state, minlength=(blocks[-1] + 1) * len(State))
    return counts.reshape(-1, len(State)).T


def cycles(split: Arrays, variable: Variable, timeline: Timeline, longitude: float) -> Arrays:
    """10th percentile, mean and 90th percentile of the observed and of the filled values.

    By hour of the sun's day, or by month for a daily record. Gaps favour some seasons, so at each
    hour the observations are weighted to have the same mix of months as the fills.
    """
    months, phases = _months_and_phases(timeline, solar_offset(longitude))
    found = {kind: np.full((len(phases), 3), np.nan) for kind in ("observed", "filled")}
    for phase, steps in enumerate(phases):
        seen, made = (steps[np.isfinite(split[kind][steps])] for kind in found)
        wanted = np.bincount(months[made], minlength=12)
        weights = (wanted / np.maximum(np.bincount(months[seen], minlength=12), 1))[months[seen]]
        if min(len(made), int(np.count_nonzero(weights))) < _FEWEST_IN_A_CYCLE:
            weights = np.ones(len(seen))
        found["observed"][phase] = _spread(split["observed"][seen], weights, variable)
        found["filled"][phase] = _spread(split["filled"][made], np.ones(len(made)), variable)
    return {kind: table.T for kind, table in found.items()}


@lru_cache(maxsize=2)  # a station's columns share it
def _months_and_phases(timeline: Timeline, offset: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each step's month of the year, and the steps of each phase of the cycle."""
    months = timeline_periods(timeline, "M") % 12
    hours = timeline.starts.astype("datetime64[h]").astype(int) + offset
    phases, count = (months, 12) if timeline.daily else (hours % 24, 24)
    return months, [np.flatnonzero(phases == phase) for phase in range(count)]


def _spread(
    values: np.ndarray, weights: np.ndarray, variable: Variable
) -> tuple[float, float, float]:
    if len(values) < _FEWEST_IN_A_CYCLE:
        return np.nan, np.nan, np.nan
    if variable.circular:
        angles = np.deg2rad(values)
        return np.nan, float(bearing(weights @ np.sin(angles), weights @ np.cos(angles))), np.nan
    if variable.intermittent:  # mostly dry, so its percentiles say little
        return np.nan, weights @ values / weights.sum(), np.nan
    order = np.argsort(values)
    below = np.cumsum(weights[order])
    low, high = values[order[np.searchsorted(below, below[-1] * np.array([0.1, 0.9]))]]
    return low, weights @ values / below[-1], high


def _source(arrays: Arrays, column: str) -> np.ndarray:
    """Before any fill there is no flag, and every value is an observation."""
    return arrays.get(f"{column}_source", np.isfinite(arrays[column]).astype(np.int8))


def _rejected(arrays: Arrays, column: str) -> np.ndarray:
    """A healthy sensor that reads just past a limit is no fault."""
    bits = arrays.get(f"{column}_qc", np.zeros(len(arrays[column]), QC_BITS))
    return _judged(arrays, column, Verdict.REJECTED) & (bits | int(AT_LIMIT) != int(AT_LIMIT))


def _judged(arrays: Arrays, column: str, verdict: Verdict) -> np.ndarray:
    return arrays.get(f"{column}_verdict", np.zeros(len(arrays[column]), np.int8)) == int(verdict)
