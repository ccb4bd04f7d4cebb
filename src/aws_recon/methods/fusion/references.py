"""Reference series: one channel at the neighbours that follow a station best, without gaps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import root_mean_square, zeroed
from aws_recon.core.timeline import Timeline
from aws_recon.methods.fusion.background import Background
from aws_recon.methods.fusion.channels import Channel
from aws_recon.methods.fusion.joint import completed
from aws_recon.methods.fusion.patterns import inverses_of, patterns_of
from aws_recon.methods.fusion.windows import depth_in_gap, exponential_sum

LEAST_OVERLAP = 30  # steps
_WILD = 15  # standard deviations, at which a neighbour's anomaly is cut off
_DRIFT_DAYS = 10
_DEEPEST = 720  # steps; an outage's edges have long been forgotten by then


@dataclass(frozen=True, eq=False)
class References:
    """Arrays are (neighbour, time), unless they say otherwise."""

    members: list[int]  # their places among the neighbours
    known: np.ndarray
    anomalies: np.ndarray  # completed, in standard deviations
    drift: np.ndarray  # of each from the others, which `anomalies` are rid of
    skill: np.ndarray  # (neighbour,) squared correlation with the station
    expected: np.ndarray  # (time,) the mean of their backgrounds

    @property
    def mean(self) -> np.ndarray:
        return _weights(self.skill) @ self.anomalies

    def anomaly_at(self, neighbour: int) -> np.ndarray:
        """The mean stands in for one that is no member."""
        if neighbour in self.members:
            return self.anomalies[self.members.index(neighbour)]
        return self.mean

    def outage_variance(self, fitted: np.ndarray, learned: Learned) -> np.ndarray:
        """How far a regression on them may be from what it would be with all of them running.

        Near the edges of their outages it grows with the depth, as in a random walk. Far from them
        it is the variance that the running neighbours leave unexplained.
        """
        known = self.known
        masks, pattern = patterns_of(known)
        level, change, inflation, weights = learned.several(
            "level, change, inflation, weights", self._moments, fitted
        )
        far, per_step = (
            (inverses_of(np.linalg.inv(one), ~masks) * inflation @ weights @ weights)[pattern]
            for one in (level, change)
        )
        say = np.square(weights, dtype=np.float32)[:, None] * ~known
        depths = (depth_in_gap(seen).clip(max=_DEEPEST) for seen in known)
        depth = sum(share * one for share, one in zip(say, depths, strict=True))
        near = per_step * depth / (say.sum(0) + 1e-12)
        return np.maximum(far * near, 0) / (np.abs(far) + np.abs(near) + 1e-12)

    def _moments(self, fitted: np.ndarray) -> list[np.ndarray]:
        """Covariances of values and of changes, a factor on both, and the regression's weights."""
        theirs, running = self.anomalies, self.known.mean(1)
        level, change = (
            (rows @ rows.T).astype(np.float64) / len(fitted) + 1e-4 * np.eye(len(rows))
            for rows in (theirs, np.diff(theirs))
        )
        # Completed values vary too little, by about the share of the time that they were missing.
        inflation = 1 / np.sqrt(np.maximum(np.outer(running, running), 0.01))
        return [level, change, inflation, np.linalg.solve(level, theirs @ fitted / len(fitted))]


def references_of(
    kind: Channel,
    own: np.ndarray,
    others: Sequence[Background],
    most: int,
    timeline: Timeline,
    learned: Learned,
) -> References | None:
    """At `most` so many series, chosen by how they follow the station's `own` anomaly."""
    rows = {
        number: kinds.index(kind)
        for number, other in enumerate(others)
        if kind in (kinds := [channel.of_the_mean for channel in other.channels])
    }
    theirs = np.array([others[n].observed[r] - others[n].expected[r] for n, r in rows.items()])
    known, values = np.isfinite(theirs), zeroed(theirs)
    values /= learned("size", root_mean_square, theirs)
    np.clip(values, -_WILD, _WILD, out=values)
    skill, usable = learned.several("skill, usable", _skill, own, values, known)
    if not len(usable):
        return None
    members = np.array(list(rows))[usable]
    values, known, skill = values[usable], known[usable], skill[usable]
    expected = _weights(skill) @ np.array([others[one].expected[rows[one]] for one in members])
    drift = _drift(values, known, timeline)
    values = (values - drift) * known
    # A neighbour is worth what it explains, for as long as it runs.
    worth = learned.keep("worth", _weights(skill) * np.sqrt(known.mean(1)))
    ranking = np.argsort(-worth, kind="stable")
    chosen, rest = np.sort(ranking[: most - 1]), ranking[most - 1 :]
    if len(rest):  # these count as one, so that they still speak when all the better ones are down
        first, shares = rest[0], _weights(skill[rest])
        values[first] = shares @ values[rest] / (shares @ known[rest] + 1e-12)
        known[first], drift[first] = known[rest].any(0), shares @ drift[rest]
        chosen = np.append(chosen, first)
    # At night the anomaly of radiation is not missing, but 0.
    night = (expected == 0) & kind.variable.follows_sun
    anomalies = completed(np.where(known[chosen] | night, values[chosen], np.nan), learned)
    return References(
        members[chosen].tolist(), known[chosen], anomalies, drift[chosen], skill[chosen], expected
    )


def _skill(own: np.ndarray, values: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each neighbour's squared correlation with `own`, and those that overlap it enough."""
    seen, own = np.isfinite(own).astype(np.float32), zeroed(own)
    overlap, own_squares = np.array([seen, own**2]) @ known.T.astype(np.float32)
    skill = (values @ own) ** 2 / (own_squares * (np.square(values) @ seen) + 1e-9)
    return skill * overlap / (overlap + LEAST_OVERLAP), np.flatnonzero(overlap >= LEAST_OVERLAP)


def _drift(values: np.ndarray, known: np.ndarray, timeline: Timeline) -> np.ndarray:
    """Each neighbour's slow departure from the others, by alternating means of whole days."""
    starts = np.arange(0, len(timeline), timeline.steps_per_day)
    totals, counts = (np.add.reduceat(one, starts, 1, np.float32) for one in (values, known))
    means, weights = totals / np.maximum(counts, 1), (counts / max(counts.max(), 1)) ** 2
    drift = np.zeros_like(means)
    for _ in range(3):
        common = ((means - drift) * weights).sum(0) / (weights.sum(0) + 1e-6)
        drift = exponential_sum((means - common) * weights, _DRIFT_DAYS)
        drift /= exponential_sum(weights, _DRIFT_DAYS) + 1
    drift -= drift.mean(0)
    return np.repeat(drift, timeline.steps_per_day, axis=1)[:, : len(timeline)]


def _weights(skill: np.ndarray) -> np.ndarray:
    """Signal over noise, as for independent measurements of one thing."""
    weights = (skill + 1e-6) / (1.01 - skill)
    return (weights / weights.sum()).astype(np.float32)
