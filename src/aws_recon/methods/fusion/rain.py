"""The expected amount of rain: first that of each day, then its share in each step."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cache

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.predictors import products_of
from aws_recon.core.series import zeroed
from aws_recon.core.station import Station
from aws_recon.core.variables import SATELLITE_RAIN, WET
from aws_recon.methods.fusion.catch import from_gauges, seasonal_catch
from aws_recon.methods.fusion.channels import row_of
from aws_recon.methods.fusion.fit import Fit
from aws_recon.methods.fusion.gauges import RANGES_KM, Gauges
from aws_recon.methods.fusion.outlook import Outlook
from aws_recon.methods.fusion.patterns import non_negative_fit
from aws_recon.methods.fusion.totals import expected_totals, towards_plain
from aws_recon.methods.fusion.validation import validation_gaps
from aws_recon.methods.fusion.windows import day_numbers, depth_in_gap, steps_in

_USUAL_BLEND = np.array([0.2, 0.1, 0.2, 0.5, 0.0])  # of the terms, where the record cannot tell
_BLEND_PENALTY = 0.02  # ridge penalties, as shares of a term's sum of squares
_MEASURED = 0.9  # the share of a day's steps that makes it a measured day
_EVENLY = 0.02  # share of the mean that any step may get, in case a wet day's steps expect nothing
_EDGE_HOURS = 6
_RAN = 0.8  # the share of a day's steps that another gauge needs for a total


@dataclass(frozen=True, eq=False)
class Forecast:
    """Expected amounts along time, and what fell when they were expected."""

    in_gap: np.ndarray
    out_of_fold: np.ndarray  # as if each step lay deep in a gap
    observed: np.ndarray  # NaN also where the forecast's evidence was not there
    steps: Outlook
    days: Outlook


def forecast_of(fit: Fit, column: str, gauges: Gauges) -> Forecast:
    timeline, learned = fit.station.timeline, fit.learned / column
    rows = row_of(fit.background.channels, column) + np.arange(3)
    observed = np.where(fit.applies[rows[0]], fit.background.observed[rows[0]], np.nan)
    known, kriged = np.isfinite(observed), gauges.kriged()
    size = observed[known].sum() / max(np.sqrt(observed[known]).sum(), 1e-9)
    size = learned.keep("size", size)

    def terms(estimate: np.ndarray) -> np.ndarray:
        return _terms(estimate, *kriged, float(size))

    def near_edges(known: np.ndarray) -> np.ndarray:
        """A storm at a gap's edge says nothing of the weeks beyond it."""
        return np.exp(-depth_in_gap(known) / steps_in(_EDGE_HOURS, timeline))

    @cache
    def trials() -> tuple[np.ndarray, np.ndarray]:
        """Every observed step as if deep in a gap, then those of validation gaps; their terms."""
        hidden = validation_gaps(timeline, known)[0]
        told = (fit.validated(rows.tolist(), hidden)[rows] - estimate) * near_edges(known & ~hidden)
        steps = [np.flatnonzero(known), np.flatnonzero(hidden & known)]
        return np.hstack(steps), np.hstack([deep[:, known], terms(estimate + told)[:, steps[1]]])

    estimate = fit.out_of_fold[rows]
    deep = terms(estimate)
    blend = learned("blend", lambda: _blend(trials()[1], observed[trials()[0]]))
    by_step = in_gap = blend @ deep
    if fit.wanted[rows[0]].any():
        too_far = 1 - near_edges(np.isfinite(fit.background.observed[rows[0]]))
        in_gap = blend @ terms(fit.estimate[rows] - fit.contributions["gap edges"][rows] * too_far)

    even = _EVENLY * learned.keep("mean", by_step.mean()) + 1e-9
    factor, days = _to_days(fit.station, column, observed, by_step, deep, gauges, even, learned)
    # What the edges and the other networks add is not scaled up, as that would blow up its noise.
    kept, raised = np.minimum(factor, 1), (by_step + even) * np.maximum(factor - 1, 0)

    def outlook() -> tuple[np.ndarray, ...]:
        steps, tried = trials()
        expected = (blend @ tried + even) * kept[steps] + raised[steps]
        return astuple(Outlook.fit(expected, observed[steps]))

    in_gap, by_step = ((one + even) * kept + raised for one in (in_gap, by_step))
    steps = Outlook(*learned.several("classes, class sizes, amounts", outlook))
    return Forecast(in_gap, by_step, observed, steps, days)


def _to_days(
    station: Station,
    column: str,
    observed: np.ndarray,
    by_step: np.ndarray,
    terms: np.ndarray,
    gauges: Gauges,
    even: float,
    learned: Learned,
) -> tuple[np.ndarray, Outlook]:
    """The factor that brings `by_step + even` to each day's expected total, and their outlook.

    Days are few, so their table is what is remembered, and the fit to it is always made anew.
    """
    timeline, dates = station.timeline, day_numbers(station.timeline)
    by_hand = _products(station, column)
    sources = [by_step, terms[1], *by_hand]
    if len(gauges.rain) > 1:
        by_hand = [gauges.normal_ratio(power) for power in (1, 3)]
        sources += [terms[3], *by_hand]
    day, steps = dates - dates[0], timeline.steps_per_day
    earlier = max(dates[0] - learned.keep("first day", dates[0]), 0)

    def with_earlier(name: str, table: np.ndarray) -> np.ndarray:
        before = np.pad(learned.keep(name, table), ((0, 0), (0, earlier)))
        return np.hstack([before[:, :earlier], table])

    by_day = with_earlier("sources", _by_day(sources, day) * steps)
    rain = np.vstack([observed, gauges.rain[1:]])
    coverage, totals = (
        with_earlier(name, np.array([np.bincount(day, row) for row in rows]))
        for name, rows in (("steps", np.isfinite(rain)), ("totals", zeroed(rain)))
    )
    coverage /= steps
    totals /= np.maximum(coverage, 1e-9)
    theirs, totals, own = np.where(coverage >= _RAN, totals, np.nan)[1:], totals[0], coverage[0]
    measured = own >= min(_MEASURED, np.quantile(own[own > 0], 0.5))
    plain = [by_day[0], by_day[-len(by_hand) :].mean(0)] if by_hand else [by_day[0]]
    if len(theirs):
        mean, theirs = (
            np.where(np.isnan(one), by_day[0], one) for one in from_gauges(theirs, totals, measured)
        )
        by_day, plain = np.vstack([by_day, mean]), [by_day[0], *plain, mean]  # the steps' sum twice
    expected = expected_totals(by_day, theirs, totals, measured)
    expected = towards_plain(expected, np.array(plain), totals, measured)
    if not len(theirs):  # a satellite or a reanalysis may miss one season's rain
        caught, due = np.array([[totals], [expected]]) * measured
        expected *= seasonal_catch(caught, due, totals[measured].mean())[0]
    factor = expected / (by_day[0] + even * steps)
    return factor[earlier + day], Outlook.fit(expected[measured], totals[measured])


def borrowed_rain(station: Station, column: str, gauges: Gauges) -> np.ndarray:
    """That of the nearest gauge that runs, else the satellite's, the reanalysis's, or 0."""
    near = gauges.distance[0, 1:] < RANGES_KM[-1]
    rain = np.zeros(len(station.timeline), np.float32)
    for source in reversed([*gauges.rain[1:][near], *_products(station, column)]):
        np.copyto(rain, source, where=np.isfinite(source))
    return np.where(rain >= WET, rain, 0)


def _products(station: Station, column: str) -> list[np.ndarray]:
    names = products_of(station.variables[column], station.predictors)
    names.sort(key=lambda name: name != SATELLITE_RAIN.name)
    return [np.maximum(station.predictors[name], 0) for name in names]


def _by_day(sources: Sequence[np.ndarray], day: np.ndarray) -> np.ndarray:
    """Daily means. The first source stands in wherever another has no value."""
    sums = [np.bincount(day, np.where(np.isnan(one), sources[0], one)) for one in sources]
    return np.array(sums) / np.bincount(day)


def _terms(
    channels: np.ndarray, kriged: np.ndarray, unspent: np.ndarray, size: float
) -> np.ndarray:
    """Five estimates of a step's amount, from its channels and from the gauges around."""
    amount, root, wet = np.maximum(channels, 0).astype(np.float64)
    steady = root * size
    return np.array(
        [amount, steady, root**2, kriged + unspent * steady, kriged * np.minimum(wet, 1)]
    )


def _blend(terms: np.ndarray, fallen: np.ndarray) -> np.ndarray:
    """Weights of the terms, with the validated total kept."""
    weight = 1 / np.sqrt(terms.mean(0) + terms.mean() + 1e-9)  # errors grow with the amount
    design = (terms * weight).T
    penalty = np.sqrt(_BLEND_PENALTY * np.square(design).sum(0).mean()) + 1e-9
    wanted = np.append(fallen * weight, penalty * _USUAL_BLEND)
    blend = non_negative_fit(np.vstack([design, penalty * np.eye(len(terms))]), wanted)
    return blend * (fallen.sum() + WET) / (blend @ terms.sum(1) + WET)
