"""90% intervals: a network says how hard each step is, and validation gaps set the width."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.optimize import isotonic_regression

from aws_recon.core.learned import Learned
from aws_recon.core.physics import turn
from aws_recon.core.ridge import standardised
from aws_recon.core.series import root_mean_square, zeroed
from aws_recon.core.station import Arrays
from aws_recon.methods.estimate import COVERAGE, TAILS
from aws_recon.methods.fusion.background import between_reports_of
from aws_recon.methods.fusion.channels import decode, evidence_rows, row_of
from aws_recon.methods.fusion.fit import Fit
from aws_recon.methods.fusion.learner import LEAST_STEPS, WILD
from aws_recon.methods.fusion.model import Model
from aws_recon.methods.fusion.perceptron import BATCH, Perceptron, train, transposed
from aws_recon.methods.fusion.validation import folds_of, validation_gaps
from aws_recon.methods.fusion.windows import depth_in_gap, steps_in

SIGMAS = 1.645  # standard deviations from the middle of a normal 90% interval to its end
_DEPTH_CLASSES = np.array([0.6, 0.9, 1.6, 3.2, 8, 24, 72])  # steps
_LEAST_CLASS = 40  # validated steps
_NARROWING = 0.3  # the power of the depth that the width follows, below any validated depth
_UNSEEN_BEND = 0.7  # the error between reports, over the fitted cycle's distance from a line
_HINT_POWER = 0.8  # below 1, as the edges and the other sensors tell partly the same
# The doubt that no validation can show was set on the hard records of docs/benchmarks.md.
_UNKNOWN_SEASON_IF_GUIDED = 0.3  # of a variable's variability, with predictors or neighbours
_SHORT_RECORD_DAYS = 10  # a record so long errs about twice as much, in variance, as it shows
_MONTHS_DIFFER_DAYS = 90  # a longer record shows by itself how its months err
_MOST_SCATTER = 0.3  # of the errors' variance
_LEAST_REACH = 0.3  # of an interval's end from the estimate, in standard deviations
_UNITS, _EPOCHS, _MOST_UPDATES, _WEIGHT_DECAY = 32, 3, 150, 2.0  # of the quantile network
_FEW_GAPS = 200  # steps


@dataclass(frozen=True, eq=False)
class Spread:
    """The errors of one fit in one column. Arrays are along time."""

    errors: np.ndarray  # out of fold; NaN where they cannot be checked
    deep: np.ndarray  # (2, time): to the interval's ends, far from any edge, all neighbours up
    in_gap: np.ndarray  # (2, time): the same in the record's real gaps
    lasting: np.ndarray  # standard deviation of the slow error that no validation gap can show
    averaging: float  # the share by which the fill errs less than `errors`, far from any edge


def spreads_of(model: Model, fit: Fit, columns: Sequence[str]) -> dict[str, Spread]:
    """For each of the columns but rain, whose errors are too far from symmetric for this."""
    channels, timeline = fit.background.channels, fit.station.timeline
    errors = _errors(fit, fit.out_of_fold)
    checked = [column for column, series in errors.items() if np.isfinite(series).any()]
    errors = {column: errors[column] for column in fit.learned.keep("checked", checked).tolist()}
    if not errors:
        return {}
    deep = dict(zip(errors, _deep_offsets(model, fit, errors), strict=True))
    record = {one: (fit.learned / one)("record", _record, fit, one, errors[one]) for one in errors}
    columns = [column for column in errors if column in columns]
    rows = [
        row for row, one in enumerate(channels) if one.column in columns and one.form != "dew point"
    ]

    @cache
    def trials() -> list[tuple[np.ndarray, Arrays]]:
        masks = validation_gaps(timeline, np.isfinite(fit.errors).any(0))
        masks = masks if _is_needed(model, fit) else masks[:1]
        return [(hidden, _errors(fit, fit.validated(rows, hidden))) for hidden in masks]

    def widths(column: str, row: int, known: np.ndarray) -> np.ndarray:
        validated = [(hidden, found[column]) for hidden, found in trials()]
        offsets = deep[column] * np.sqrt(fit.inflation[row])
        return _validated_widths(offsets, validated, known, fit.station.sun.dark)

    spreads = {}
    for column in columns:
        row, own = row_of(channels, column), fit.learned / column
        known = np.isfinite(fit.background.observed[row])
        depth = depth_in_gap(known)
        factor = _at_depth(own("widths", widths, column, row, known), depth, fit.station.sun.dark)
        # Far from the edges the networks matter, and so does their having been averaged.
        averaging = float(own("averaging", _gain_of_averaging, fit, row))
        factor *= 1 - averaging * depth / (depth + 1)
        # Edges mend an outage of neighbours only if it had begun there.
        steps, inflation = np.arange(len(known)), fit.inflation[row]
        at_edges = np.minimum(np.interp(steps, steps[known], inflation[known]), inflation)
        variance = factor**2 * at_edges * fit.hint.unexplained[row] ** _HINT_POWER
        variance += inflation - at_edges
        added, lasting = _unvalidated(model, fit, row, depth, *record[column].tolist())
        in_gap = np.hypot(deep[column] * np.sqrt(variance), SIGMAS * added).astype(np.float32)
        spreads[column] = Spread(
            errors[column], deep[column], in_gap, lasting.astype(np.float32), averaging
        )
    return spreads


def _is_needed(model: Model, fit: Fit) -> bool:
    """The fit without neighbours may have too few gaps to fill to be worth much time."""
    return fit is model.fits[-1] or bool(fit.wanted.any(0).sum() >= _FEW_GAPS)


def _errors(fit: Fit, estimate: np.ndarray) -> Arrays:
    errors, channels = {}, fit.background.channels
    for column, value in decode(channels, estimate).items():
        variable, observed = fit.station.variables[column], fit.station.values[column]
        checked = np.isfinite(fit.errors[row_of(channels, column)])
        if not variable.intermittent:
            error = turn(observed, value) if variable.circular else observed - value
            errors[column] = np.where(checked, error, np.nan).astype(np.float32)
    return errors


def _deep_offsets(model: Model, fit: Fit, errors: Arrays) -> np.ndarray:
    """(column, 2, time): how far below and above the estimate the interval reaches."""
    channels = fit.background.channels
    rows = [row_of(channels, column) for column in errors]
    stacked = np.array(list(errors.values())) / np.sqrt(fit.inflation[rows])
    learned = fit.learned / "deep"
    prior = fit.scale[rows] / learned.keep("scale", fit.scale[rows].mean(1, keepdims=True))
    for shape, row in zip(prior, rows, strict=True):
        if channels[row].form == "root":  # the error of a square grows with its root
            root = np.maximum(fit.out_of_fold[row], 0)
            shape *= root + learned.keep(f"root {row}", root.mean()) / 2 + 1e-6
    prior *= learned("size", root_mean_square, stacked / prior)
    stacked /= prior
    tails = learned("tails", np.nanquantile, stacked, TAILS, 1)
    usual = np.maximum(tails.T * [-1, 1], _LEAST_REACH).astype(np.float32)
    offsets, observed = usual[..., None] * prior[:, None], np.isfinite(stacked).any(0)
    needed = _is_needed(model, fit)
    if not learned.keep("with networks", needed and observed.sum() >= 2 * LEAST_STEPS):
        return offsets
    # A short expected vector means that the wind may come from anywhere.
    sines = [row for row, channel in enumerate(channels) if channel.form == "sine"]
    constancy = np.hypot(fit.out_of_fold[sines], fit.out_of_fold[[row + 1 for row in sines]])
    main = evidence_rows(channels)
    weather = [fit.out_of_fold[main], fit.out_of_fold[main] - fit.background.expected[main]]
    weather += [np.abs(weather[0] - np.roll(weather[0], 1, axis=1)), constancy]
    table = standardised(np.vstack(weather), learned=learned, overwrite=True)
    inputs = transposed([model.basic_inputs, table.clip(-WILD, WILD, out=table)])
    beyond = transposed(list(stacked[:, None] * (np.array([-1, 1], np.float32) / usual)[..., None]))
    halves = folds_of(fit.station.timeline, observed, learned, 2)
    return offsets * _difficulty(inputs, beyond, halves, learned)


def _difficulty(
    inputs: np.ndarray, beyond: np.ndarray, halves: np.ndarray, learned: Learned
) -> np.ndarray:
    """(column, 2, time): factors on the usual interval, by quantile regression (Koenker and
    Bassett 1978). `beyond` is (time, column and end): the errors over the usual interval's ends."""
    known = np.isfinite(beyond)
    observed, weights, beyond = known.any(1), known.astype(np.float32), zeroed(beyond)

    def pinball_gradient(outputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
        root = np.exp(outputs.clip(-3, 3) / 2)
        return (TAILS[0] - (beyond.take(rows, 0) > root**2)) * weights.take(rows, 0) * root

    def without(half: int) -> np.ndarray:
        rows = np.flatnonzero(observed & (halves != half))
        updates = min(_EPOCHS * int(observed.sum()) // BATCH, _MOST_UPDATES)
        network = train(inputs, rows, pinball_gradient, sizes[1:], updates, half, _WEIGHT_DECAY)
        return network.parameters

    sizes, logarithm = [inputs.shape[1], _UNITS, beyond.shape[1]], np.zeros_like(beyond)
    for half in (0, 1):
        network = Perceptron(learned(f"network {half}", without, half), sizes)
        # An observed step takes the network that never saw it; a gap takes both.
        logarithm += network(inputs) * np.where(known, (halves == half)[:, None], np.float32(0.5))
    return np.exp(logarithm.clip(-3, 2)).T.reshape(-1, 2, len(inputs))


def _validated_widths(
    offsets: np.ndarray,
    validated: Sequence[tuple[np.ndarray, np.ndarray]],
    known: np.ndarray,
    dark: np.ndarray,
) -> np.ndarray:
    """The factor on `offsets` that held 90% of the errors in validation gaps: conformal
    calibration in classes (Romano et al. 2019). For each class, a row of whether it is of the
    night, the log of its depth, and the factor."""
    samples = []
    for hidden, errors in validated:
        steps = np.flatnonzero(hidden & np.isfinite(errors))
        score = np.maximum(-errors[steps] / offsets[0, steps], errors[steps] / offsets[1, steps])
        samples.append([score, depth_in_gap(known & ~hidden)[steps], dark[steps]])
    scores, depths, nights = np.hstack(samples)
    classes = np.searchsorted(_DEPTH_CLASSES, depths)
    table = []
    for night in (False, True):
        members = [(classes == one) & (nights == night) for one in range(len(_DEPTH_CLASSES) + 1)]
        if members := [member for member in members if member.sum() >= _LEAST_CLASS]:
            widths = [np.quantile(scores[member], COVERAGE) for member in members]
            centres = [np.log(depths[member]).mean() for member in members]
            rising = isotonic_regression(widths, weights=[member.sum() for member in members]).x
            table += [(night, *pair) for pair in zip(centres, rising, strict=True)]
    return np.reshape(table, (-1, 3))


def _at_depth(widths: np.ndarray, depth: np.ndarray, dark: np.ndarray) -> np.ndarray:
    """The `_validated_widths` at each step."""
    factor = np.ones(len(depth), np.float32)
    for night in np.unique(widths[:, 0]):
        _, centres, rising = widths[widths[:, 0] == night].T
        depths, steps = np.log(depth[dark == night]), dark == night
        nearer = _nearer_than_validated(depths - centres[0], rising[0] / max(rising[-1], 1))
        factor[steps] = np.interp(depths, centres, rising) * nearer
    return factor


def _nearer_than_validated(log_depth: np.ndarray, width: float) -> np.ndarray:
    """The factor on the `width` at the least validated depth, which is 1 deep in a gap.

    What the edges explain fades with the depth. If they explain little even at that one, as for
    gusts and clouds between six-hourly reports, the interval hardly narrows nearer to them.
    """
    left = np.clip(width**2, 0.01, 0.99)
    return np.sqrt((1 - (1 - left) ** np.exp(2 * _NARROWING * np.minimum(log_depth, 0))) / left)


def _gain_of_averaging(fit: Fit, row: int) -> float:
    """By what share the mean of the networks errs less than the one that was validated.

    The variance that averaging removes is that of a network's distance from the mean (Krogh and
    Vedelsby 1995).
    """
    distance = (fit.correction.ensemble[row] - fit.correction.out_of_fold[row]) / fit.scale[row]
    scatter = float(np.mean(distance**2))
    return 1 - (1 - min(scatter, _MOST_SCATTER)) ** 0.5


def _record(fit: Fit, column: str, errors: np.ndarray) -> list[float]:
    """The days that can be checked, their error over the fit's scale, and the variability."""
    known = np.flatnonzero(np.isfinite(errors))
    days = np.count_nonzero(np.bincount(known // fit.station.timeline.steps_per_day))
    scale = fit.scale[row_of(fit.background.channels, column), known].mean()
    return [float(days), root_mean_square(errors)[0] / scale, fit.station.variability(column)]


def _unvalidated(
    model: Model,
    fit: Fit,
    row: int,
    depth: np.ndarray,
    days: float,
    error: float,
    variability: float,
) -> np.ndarray:
    """(2, time): the doubt that the record cannot measure, as it is short or never saw this
    season or hour; and the part of that which lasts for weeks."""
    timeline, typical = fit.station.timeline, error * fit.scale[row]
    guided = bool(fit.station.predictors) or fit is model.together
    unknown = variability * (_UNKNOWN_SEASON_IF_GUIDED if guided else 1.0)
    variance = model.season_distance[row] * (0.5 * typical**2 + unknown**2)
    variance += variability**2 / (1 + days**2)
    short = typical**2 * _SHORT_RECORD_DAYS / (days + 3)
    variance = variance + np.array([short, short / (1 + (days / _MONTHS_DIFFER_DAYS) ** 2)])
    variance *= (depth / (depth + steps_in(3, timeline))) ** 2
    return np.sqrt(variance + _doubt_of_unseen_hours(fit, row) ** 2)


def _doubt_of_unseen_hours(fit: Fit, row: int) -> np.ndarray:
    """Between reports the daily cycle is a guess, which is as unsure as it is curved."""
    background = fit.background
    unseen = between_reports_of(fit.station, background, row)
    if not unseen.any() or background.channels[row].variable.circular:
        return np.zeros(len(unseen))
    steps = np.arange(len(unseen))
    cycle = decode(background.channels, background.expected)[background.channels[row].column]
    bend = (cycle - np.interp(steps, steps[~unseen], cycle[~unseen]))[unseen]
    return unseen * _UNSEEN_BEND * root_mean_square(bend)
