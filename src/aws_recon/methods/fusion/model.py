"""The steps of fusion, in order, for one station."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.series import zeroed
from aws_recon.core.station import Station
from aws_recon.methods.fusion.background import (
    Background,
    background_of,
    day_of_year,
    regressors_of,
)
from aws_recon.methods.fusion.channels import daylight
from aws_recon.methods.fusion.edges import Edges
from aws_recon.methods.fusion.fit import Fit
from aws_recon.methods.fusion.learner import Correction, corrections_of, inputs_of
from aws_recon.methods.fusion.neighbours import Consensus, consensus_of, line_on_neighbours
from aws_recon.methods.fusion.recent import recent_patterns
from aws_recon.methods.fusion.validation import folds_of
from aws_recon.methods.fusion.windows import depth_in_gap

_SAY_OF_PLAIN_LINE = 0.4  # in a season never seen, where no fit can be checked
_NEARER_EDGES = 3  # the power of the depth in a gap by which the fit with nearer edges wins
_SAY_BESIDE_SENSORS = 0.01
# Of the edges, the joint smoother and the networks; chosen on Geneva and Pernambuco.
_SAY_WHILE_SILENT = np.array([0.55, 0.5, 0.25], np.float32)


@dataclass(frozen=True, eq=False)
class Model:
    """A station is fitted with its neighbours and without them. While they are all down, its fill
    rests on the second fit, so that having neighbours never makes a fill worse."""

    station: Station
    background: Background
    folds: np.ndarray
    basic_inputs: np.ndarray  # (input, time): the calendar and the predictors, standardised
    season_distance: np.ndarray  # (channel, time)
    alone: Fit
    together: Fit | None = None

    @property
    def fits(self) -> list[Fit]:
        """The one with the most evidence comes last."""
        return [self.alone, self.together] if self.together else [self.alone]

    def contributions(self, rows: int | slice = slice(None)) -> dict[str, np.ndarray]:
        """Of each step, for those channels. They add up to the estimate in the gaps."""
        best = {name: one[rows] for name, one in self.fits[-1].contributions.items()}
        if self._share is None:
            return best
        share, own = self._share[rows], self.alone.contributions
        return {name: one + (own[name][rows] - one) * share for name, one in best.items()}

    @property
    def estimate(self) -> np.ndarray:
        return reduce(np.add, self.contributions().values())

    @cached_property
    def _share(self) -> np.ndarray | None:
        """Of the fit without neighbours, if the two are mixed."""
        if self.together and self.alone.wanted.any():
            return _share_alone(self.alone, self.together)
        return None


def fit(station: Station, others: Sequence[Background], learned: Learned) -> Model:
    timeline = station.timeline
    regressors = regressors_of(station, learned / "regressors")
    background = background_of(station, regressors, learned / "background", others)
    known, lit = np.isfinite(background.observed), daylight(station, background.channels)
    folds = folds_of(timeline, known.any(0), learned / "folds")
    distance = background.season_distance[:, day_of_year(timeline)]
    consensus = consensus_of(background, others, folds, timeline, learned / "consensus")
    inputs = inputs_of(regressors, background, consensus, timeline, learned / "inputs")
    del regressors  # with the inputs, the largest arrays of a long record
    residuals = [background.anomaly]
    if consensus:
        agreed = _out_of_season(consensus.anomaly, background, others, distance, learned) * lit
        consensus = replace(consensus, anomaly=agreed)
        residuals.append(np.where(consensus.heard, background.anomaly - agreed, np.nan))
    channels = background.channels
    corrections = corrections_of(station, channels, residuals, inputs, folds, learned / "patterns")
    if consensus:  # at a lone station, the edges know all that these would tell
        ensemble = corrections[1].ensemble
        recent = recent_patterns(
            inputs.table, residuals[1] - ensemble, timeline, learned / "recent"
        )
        ensemble += recent * (lit & [[not one.variable.intermittent] for one in channels])
    # A network cannot extrapolate.
    corrections = [replace(one, ensemble=one.ensemble * (1 - distance)) for one in corrections]
    basic = inputs.basic
    del inputs, residuals
    nothing, gaps = np.zeros_like(background.observed), ~known & lit
    wanted = gaps & ~consensus.heard if consensus else gaps
    always, own = np.ones_like(known), learned / "alone"
    alone = Fit(station, background, nothing, corrections[0], always, nothing, wanted, own)
    model = Model(station, background, folds, basic, distance, alone)
    if not consensus:
        return model
    together = _with_neighbours(alone, consensus, corrections[1], gaps, learned / "together")
    return replace(model, together=together)


def _out_of_season(
    agreed: np.ndarray,
    background: Background,
    others: Sequence[Background],
    distance: np.ndarray,
    learned: Learned,
) -> np.ndarray:
    agreed = agreed.copy()
    for row in np.flatnonzero(distance.any(1)):
        channel = background.channels[row]
        line = line_on_neighbours(channel, background.observed[row], others, learned / channel)
        departure = zeroed(line - background.expected[row] - agreed[row])
        agreed[row] += departure * distance[row] * _SAY_OF_PLAIN_LINE
    return agreed


def _with_neighbours(
    alone: Fit, consensus: Consensus, joint: Correction, gaps: np.ndarray, learned: Learned
) -> Fit:
    """While no neighbour is heard, all that they added is carried on from the edges of their
    outage. Its own autoregression, which knows yesterday, shares that with the joint smoother,
    and with what the networks make of the smoother's values."""
    station, heard, own = alone.station, consensus.heard, alone.correction
    lit = daylight(station, alone.background.channels)
    added = consensus.anomaly + joint.ensemble - own.ensemble
    agreed = consensus.anomaly.copy()
    for row in np.flatnonzero((lit & ~heard).any(1)):
        silent, scale = ~heard[row] & lit[row], alone.scale[row]
        series = np.where(heard[row] & lit[row], added[row] / scale, np.nan)
        day = station.timeline.steps_per_day
        edges = Edges.fit(series, np.ones_like(series), day, learned / "carried" / row)
        carried = edges.across(series, silent) * scale
        told = np.array([carried, agreed[row], added[row] - agreed[row]])
        agreed[row, silent] = _SAY_WHILE_SILENT @ told[:, silent]
    correction = Correction(
        np.where(heard, joint.ensemble, own.ensemble),
        np.where(heard, joint.out_of_fold, own.out_of_fold),
    )
    return Fit(
        station, alone.background, agreed, correction, heard, consensus.variance, gaps, learned
    )


def _share_alone(alone: Fit, together: Fit) -> np.ndarray:
    """(channel, time): the weight of the fit without neighbours, where none is heard.

    The two fits have an equal say if the neighbours stopped with the station, and else the one
    with the nearer edges wins. Where the station's other sensors run, the fit with neighbours has
    little say, as it uses only the part of them that neighbours could not have told.
    """
    lit = daylight(alone.station, alone.background.channels)
    share = np.zeros_like(alone.scale)
    for row in np.flatnonzero(alone.wanted.any(1)):
        known, wanted = np.isfinite(alone.background.observed[row]), alone.wanted[row]
        heard = together.applies[row] & lit[row]
        own, theirs = (depth_in_gap(mask)[wanted] ** _NEARER_EDGES for mask in (known, heard))
        own[alone.hint.residual[row, wanted] != 0] *= _SAY_BESIDE_SENSORS
        share[row, wanted] = theirs / (own + theirs)
    return share
