"""Steps 4 and 5 on top of the first three, with the sizes of the errors that are left."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.ridge import ridge, standardised
from aws_recon.core.series import moving_mean, root_mean_square, shifted, zeroed
from aws_recon.core.station import Station
from aws_recon.methods.fusion.background import Background, between_reports_of
from aws_recon.methods.fusion.channels import Channel, daylight, evidence_rows
from aws_recon.methods.fusion.edges import Edges
from aws_recon.methods.fusion.learner import Correction
from aws_recon.methods.fusion.sensors import Hint, hint_of
from aws_recon.methods.fusion.windows import (
    HARDLY,
    centred,
    depth_in_gap,
    steps_in,
    time_of_day,
)

_DIFFUSE_LIGHT = 60  # W m-2 added to the sun's strength, as errors do not vanish at sunrise
_PRIOR_STEPS = 30  # draw the error at each time of day towards that of the whole day
_SMALL_ERROR = 0.3  # of the usual one, which keeps its log finite
_PENALTY = 300.0  # in steps of unit variance
_RIPPLE_HOURS = 2  # the depth in a gap over which the edges stop knowing better than the model


@dataclass(frozen=True, eq=False)
class Fit:
    """The fill from one set of evidence: with the neighbours, or without them.

    Arrays are (channel, time).
    """

    station: Station
    background: Background
    neighbours: np.ndarray  # what they add to the background
    correction: Correction
    applies: np.ndarray  # True where this evidence is there
    outage_variance: np.ndarray  # of `neighbours`, because some of them are down
    wanted: np.ndarray  # the gaps that it is to fill
    learned: Learned

    @cached_property
    def out_of_fold(self) -> np.ndarray:
        """Steps 1 to 3, as if each step lay deep in a gap."""
        return self.background.expected + self.neighbours + self.correction.out_of_fold

    @cached_property
    def errors(self) -> np.ndarray:
        """Of the out-of-fold prediction; NaN where it cannot be checked."""
        return np.where(self.applies, self.background.observed - self.out_of_fold, np.nan)

    @cached_property
    def scale(self) -> np.ndarray:
        """The usual size of an error, at that hour and in such weather."""
        channels = self.background.channels
        usual = _usual_error(self.station, channels, self.errors, self.learned)
        weather = self.out_of_fold[evidence_rows(channels)]
        return usual * _by_weather(self.errors / usual, weather, self.learned / "by weather")

    @cached_property
    def least_variance(self) -> np.ndarray:
        """(channel, 1): of the errors while every neighbour runs."""
        total = root_mean_square(self.errors) ** 2
        checked = np.isfinite(self.errors)
        from_outages = (self.outage_variance * checked).sum(1) / np.maximum(checked.sum(1), 1)
        least = np.maximum(total - from_outages[:, None], total / 3).astype(np.float32)
        return self.learned.keep("least variance", least)

    @cached_property
    def inflation(self) -> np.ndarray:
        """The errors' variance over `least_variance`."""
        return 1 + self.outage_variance / self.least_variance

    @cached_property
    def hint(self) -> Hint:
        main = evidence_rows(self.background.channels)
        return hint_of(self._residual, self.wanted, main, self.station.timeline, self.learned)

    def edges(self, row: int) -> Edges:
        """Fitted when first needed: many a channel has no gap for this fit to fill."""
        if row not in self._edges:
            residual = np.where(self.applies[row], self._residual[row], np.nan)
            weight, day = 1 / self.inflation[row], self.station.timeline.steps_per_day
            self._edges[row] = Edges.fit(residual, weight, day, self.learned / "edges" / row)
        return self._edges[row]

    @cached_property
    def contributions(self) -> dict[str, np.ndarray]:
        """Of each step. They add up to the estimate, at the `wanted` steps."""
        mended = np.zeros_like(self._residual)
        for row in np.flatnonzero(self.wanted.any(1)).tolist():
            if self.background.channels[row].form != "dew point":  # which is evidence only
                mended[row] = self._from_edges(row)
        unit = self.scale * daylight(self.station, self.background.channels)
        return {
            "background": self.background.expected,
            "neighbours": self.neighbours,
            "learned patterns": self.correction.ensemble,
            "other sensors": self.hint.residual * unit,
            "gap edges": mended * unit,
        }

    @cached_property
    def estimate(self) -> np.ndarray:
        return reduce(np.add, self.contributions.values())

    def validated(self, rows: Sequence[int], hidden: np.ndarray) -> np.ndarray:
        """The estimate of those channels, had the station been down at the `hidden` steps too."""
        estimate = self.out_of_fold.copy()
        for row in rows:
            errors = (self.background.observed[row] - estimate[row]) / self.scale[row]
            wanted = hidden & np.isfinite(errors)
            told = self.edges(row).across(np.where(hidden, np.nan, errors), wanted)
            estimate[row] += told * self.scale[row]
        return estimate

    @cached_property
    def _edges(self) -> dict[int, Edges]:
        return {}

    @cached_property
    def _residual(self) -> np.ndarray:
        """Of the very networks that fill the gap, or the edges would mend the difference."""
        fitted = self.neighbours + self.correction.ensemble
        return (self.background.anomaly - fitted) / self.scale

    def _from_edges(self, row: int) -> np.ndarray:
        """Also takes back half of the model's ripple in a short gap, where edges know better."""
        timeline, known = self.station.timeline, np.isfinite(self._residual[row])
        linear = self.background.expected[row] + self.neighbours[row]
        ripple = (linear - moving_mean(linear, centred(4, timeline))) / 2
        ripple = (ripple + self.correction.ensemble[row]) / self.scale[row]
        left = np.array([self._residual[row] - self.hint.residual[row], ripple])
        told, smooth = self.edges(row).across(np.where(known, left, np.nan), self.wanted[row])
        near = np.exp(-depth_in_gap(known) / steps_in(_RIPPLE_HOURS, timeline))
        # Between reports, the day's course is no ripple.
        near[between_reports_of(self.station, self.background, row)] = 0
        return told + near * (smooth - ripple) / 2


def _usual_error(
    station: Station, channels: Sequence[Channel], errors: np.ndarray, learned: Learned
) -> np.ndarray:
    """By time of day; for radiation, by the sun's strength."""
    hour, hours = time_of_day(station.timeline), station.timeline.steps_per_day
    shape = learned("error by hour", lambda: [_by_hour(row, hour, hours) for row in errors])
    shape = shape.take(hour, axis=1)
    sunny = [channel.variable.follows_sun for channel in channels]
    shape[sunny] = station.sun.top_of_atmosphere + _DIFFUSE_LIGHT
    shape /= learned.keep("mean shape", shape.mean(1, keepdims=True))
    return shape * learned("error", root_mean_square, errors / shape)


def _by_weather(errors: np.ndarray, weather: np.ndarray, learned: Learned) -> np.ndarray:
    """A factor on the errors' size, by a regression of its log (Harvey 1976).

    An error at an edge then counts for less if it was made in a gale or under broken cloud.
    """
    weather = standardised(weather, learned=learned).clip(-3, 3)
    changes = moving_mean(np.abs(zeroed(shifted(weather, 1) - shifted(weather, -1))), 3)
    design = standardised(np.vstack([weather, np.abs(weather), changes]), learned=learned / "all")
    fitted = zeroed(ridge(design, np.log(np.abs(errors) + _SMALL_ERROR), _PENALTY, None, learned))
    return np.exp((fitted - learned.keep("mean", fitted.mean(1, keepdims=True))).clip(-1, 1))


def _by_hour(errors: np.ndarray, hour: np.ndarray, hours: int) -> np.ndarray:
    sizes = np.abs(errors)
    total, count = (np.bincount(hour, w, hours) for w in (zeroed(sizes), np.isfinite(sizes)))
    usual = total.sum() / max(count.sum(), 1) + 1e-6
    by_hour = (total + _PRIOR_STEPS * usual) / (count + _PRIOR_STEPS)
    seen = np.flatnonzero(count >= HARDLY * count.max())
    return np.interp(np.arange(hours), seen, by_hour[seen], period=hours).astype(np.float32)
