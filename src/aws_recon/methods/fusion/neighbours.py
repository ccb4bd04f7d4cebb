"""Step 2: what the neighbours say of the station's anomalies.

Their records are first completed by the joint smoother, without the station itself. A regression
on expected values has the same coefficients as one on true values, so one fit then serves
whichever neighbours are running.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.ridge import ridge, standardised
from aws_recon.core.series import moving_mean, root_mean_square, shifted, zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.background import Background
from aws_recon.methods.fusion.channels import Channel
from aws_recon.methods.fusion.references import LEAST_OVERLAP, References, references_of
from aws_recon.methods.fusion.windows import centred, steps_in

# The joint smoother is the dearest step, so a station's channels share a budget of series.
_SERIES_BUDGET, _FEWEST_REFERENCES, _MOST_REFERENCES = 66, 6, 16
_CLOSEST = 3  # neighbours whose every channel the networks see
_SLOW_DAYS = 15  # a station may follow the region's weeks otherwise than its hours
_AMPLE_DAYS = 1000  # with less overlap, the ridge penalties grow in proportion
# In steps of unit variance; chosen on the networks of docs/benchmarks.md.
_PENALTY_NOW, _PENALTY_CONTEXT, _PENALTY_SLOW = 10.0, 50.0, 300.0


@dataclass(frozen=True, eq=False)
class Consensus:
    """Arrays are (channel, time), but for the last two."""

    anomaly: np.ndarray  # in the channels' units; out of fold where the station observed
    heard: np.ndarray  # True where a neighbour that bears on the channel is running
    variance: np.ndarray  # of `anomaly`, because some neighbours are down
    closest: np.ndarray  # (series, time): the completed anomalies of the most useful neighbours
    best: Background  # the most useful neighbour


def consensus_of(
    target: Background,
    others: Sequence[Background],
    folds: np.ndarray,
    timeline: Timeline,
    learned: Learned,
) -> Consensus | None:
    """None if no neighbour ran beside the station for long enough to compare them."""
    size = learned("size", root_mean_square, target.anomaly)
    anomaly = target.anomaly / size
    references = _references_by_kind(target.channels, anomaly, others, timeline, learned)
    if not references:
        return None

    # First like for like: each channel from the same channel next door.
    agreed, variance = np.zeros_like(anomaly), np.zeros_like(anomaly)
    running = np.any([one.known.any(0) for one in references.values()], axis=0)
    heard = np.tile(running, (len(anomaly), 1))
    regional = []
    for kind, found in references.items():
        if rows := _rows_of(kind, target.channels):
            heard[rows] = found.known.any(0)
            wanted = np.where(heard[rows], anomaly[rows], np.nan)
            expected, own = target.expected[rows[0]], learned / kind
            agreed[rows] = _like_for_like(wanted, expected, found, folds, timeline, own)
            variance[rows] = found.outage_variance(agreed[rows[0]], own)
        regional.append(agreed[rows[0]] if rows else found.mean)
    overlap = learned.keep("overlap", (heard & np.isfinite(anomaly)).sum(1, keepdims=True))
    heard &= overlap >= LEAST_OVERLAP

    # Then what is left of each from all the others, such as temperature from the region's wind.
    left = np.where(heard, anomaly - agreed, np.nan)
    agreed += _across_variables(left, np.array(regional), folds, timeline, learned / "across")

    skill = np.zeros(len(others))
    for found in references.values():
        skill[found.members] += found.skill + 1e-6
    closest = np.argsort(-skill, kind="stable")[: min(_CLOSEST, np.count_nonzero(skill))].tolist()
    series = [found.anomaly_at(other) for other in sorted(closest) for found in references.values()]
    return Consensus(agreed * size, heard, variance * size**2, np.array(series), others[closest[0]])


def line_on_neighbours(
    channel: Channel, observed: np.ndarray, others: Sequence[Background], learned: Learned
) -> np.ndarray:
    """A straight line on the best-correlated neighbour that has a value; NaN where none has."""
    theirs = [
        one.observed[one.channels.index(channel)] for one in others if channel in one.channels
    ]
    lines = learned("lines", lambda: [_line(one, observed) for one in theirs]).reshape(-1, 3)
    plain = np.full_like(observed, np.nan)
    for other in np.argsort(lines[:, 0], kind="stable"):
        line = lines[other, 1] + lines[other, 2] * theirs[other]
        np.copyto(plain, line, where=np.isfinite(line))
    return plain


def _line(theirs: np.ndarray, observed: np.ndarray) -> list[float]:
    """Correlation, intercept and slope; NaN if too few steps have both."""
    both = np.isfinite(observed + theirs)
    if both.sum() < LEAST_OVERLAP:
        return [np.nan] * 3
    (spread, shared), (_, own) = np.cov(theirs[both], observed[both]) + 1e-9 * np.eye(2)
    slope = shared / spread
    return [
        shared / np.sqrt(spread * own),
        observed[both].mean() - slope * theirs[both].mean(),
        slope,
    ]


def _kind(channel: Channel) -> Channel:
    """The channel next door that says most about this one."""
    if channel.variable.intermittent:
        return Channel(channel.column, "root", channel.variable)
    return channel.of_the_mean


def _rows_of(kind: Channel, channels: Sequence[Channel]) -> list[int]:
    return [row for row, channel in enumerate(channels) if _kind(channel) == kind]


def _references_by_kind(
    channels: list[Channel],
    anomaly: np.ndarray,
    others: Sequence[Background],
    timeline: Timeline,
    learned: Learned,
) -> dict[Channel, References]:
    """Also of what the station does not measure, which is evidence all the same."""
    kinds = dict.fromkeys(_kind(channel) for other in others for channel in other.channels)
    most = min(max(_SERIES_BUDGET // max(len(kinds), 1), _FEWEST_REFERENCES), _MOST_REFERENCES)
    unmeasured = np.where(np.isfinite(anomaly).any(0), np.float32(0), np.nan)
    references = {}
    for kind in kinds:
        rows = [channels.index(kind)] if kind in channels else _rows_of(kind, channels)
        own = anomaly[rows[0]] if rows else unmeasured
        if found := references_of(kind, own, others, most, timeline, learned / kind / "references"):
            references[kind] = found
    return references


def _like_for_like(
    wanted: np.ndarray,
    expected: np.ndarray,
    references: References,
    folds: np.ndarray,
    timeline: Timeline,
    learned: Learned,
) -> np.ndarray:
    """Ridge regression on each neighbour, drawn towards a plain line on their weighted mean."""
    theirs = references.anomalies
    # In a short record, the neighbours' background can be better than the station's own.
    pair = np.array([references.expected, expected])
    pair = standardised(pair, learned=learned)
    plain = np.array([references.mean, pair[0] - pair[1]])
    scarcity = _scarcity(wanted, timeline)
    slow = moving_mean(plain[:1], _SLOW_DAYS * timeline.steps_per_day + 16)
    slow = np.vstack([slow, references.drift])
    parts = [
        (plain, 0.1),
        (theirs, _PENALTY_NOW * scarcity),
        (_changes(theirs, timeline), _PENALTY_CONTEXT * scarcity),
        (slow, _PENALTY_SLOW * scarcity**2),
    ]
    return _fitted(parts, wanted, folds, learned)


def _across_variables(
    wanted: np.ndarray,
    regional: np.ndarray,
    folds: np.ndarray,
    timeline: Timeline,
    learned: Learned,
) -> np.ndarray:
    regional = regional / learned("size", root_mean_square, regional)
    scarcity = _scarcity(wanted, timeline)
    hours, day = (moving_mean(regional, centred(span, timeline)) for span in (6, 24))
    context = np.vstack([_changes(regional, timeline), hours - regional, day])
    parts = [(regional, _PENALTY_CONTEXT * scarcity), (context, _PENALTY_CONTEXT * scarcity)]
    return _fitted(parts, wanted, folds, learned)


def _changes(rows: np.ndarray, timeline: Timeline) -> np.ndarray:
    """To the hour before and the hour after, as weather reaches one station before another."""
    hour = steps_in(1, timeline)
    return np.vstack([zeroed(shifted(rows, steps) - rows) for steps in (hour, -hour)])


def _scarcity(wanted: np.ndarray, timeline: Timeline) -> float:
    days = np.isfinite(wanted).any(0).sum() / timeline.steps_per_day
    return max(_AMPLE_DAYS / max(days, 1), 1)


def _fitted(
    parts: Sequence[tuple[np.ndarray, float]],
    wanted: np.ndarray,
    folds: np.ndarray,
    learned: Learned,
) -> np.ndarray:
    penalty = np.concatenate([np.full(len(rows), weight) for rows, weight in parts])
    return zeroed(ridge([rows for rows, _ in parts], wanted, penalty, folds, learned))
