"""Which of a station's predictors serve as evidence, and in what form.

The usual ones always do. A further one must show that it explains something which they do not,
so that a useless one changes nothing.
"""

from dataclasses import replace
from functools import cache

import numpy as np

from aws_recon.core.learned import Learned
from aws_recon.core.predictors import predictor_entry, products_of
from aws_recon.core.regressors import (
    YEAR_DAYS,
    bridged,
    daily_cycle,
    days_of,
    predictor_series,
    seasons,
)
from aws_recon.core.ridge import ridge, standardised
from aws_recon.core.series import moving_mean, root_mean_square, zeroed
from aws_recon.core.station import Arrays, Station
from aws_recon.core.variables import EASTWARD_WIND, RAIN, USUAL_PREDICTORS, WIND_SPEED

MOST_FURTHER = 24  # predictors of a station; more would cost time and add little
_SIGMAS = 4.0  # of Fisher's z, which noise passes once in 16,000 tries
_LEAST_EXPLAINED = 0.005  # of the variance; in a long record, what passes by chance explains less
_WILD = 4.0  # standard deviations, at which a departure is cut off
_LEAST_NEWS = 0.03  # of its standard deviation, that the usual predictors must leave unexplained
_LEAST_PAIRS = 30
_MEMORY_DAYS = 60  # of the autocorrelations that are counted
_BRIDGED_HOURS = 5  # as between six-hourly reports
_LEAST_KNOWN = 0.25  # of what the further predictors tell, for a step to use them
_LEAST_VARIANCE = 0.05  # of any combination of them, in standard units
_DRY_SHARE = 0.25  # of the steps, from which a series of no known kind may be rain
_RAIN_CORRELATION = 0.3  # with the gauge's days, from which it is taken for rain
_BLOCK_DAYS, _LEAST_BLOCKS = 5, 4
_USUAL_JUMP = 0.5  # at a break: the log of a factor, or a share of the standard deviation


def evidence_for_qc(station: Station) -> Station:
    """The station with its useful predictors, mended at breaks without its unchecked values."""
    return _screened(_homogenised(station, {}, Learned()), Learned())[0]


def evidence_for_fill(station: Station, learned: Learned | None = None) -> Station:
    """The station with its useful predictors, mended at breaks.

    The further ones get the same holes, as each kind of hole costs a model of its own. A missing
    one takes the value that the others expect, and where they know too little, all are missing.
    """
    learned, nothing = learned or Learned(), np.full(len(station.timeline), np.nan, np.float32)
    names = learned.keep("names", list(station.predictors)).tolist()
    station = replace(station, predictors={n: station.predictors.get(n, nothing) for n in names})
    station, worth, expected = _screened(_homogenised(station, station.values, learned), learned)
    if not worth:
        return station
    longest, news = _BRIDGED_HOURS * station.timeline.steps_per_day // 24, []
    for name in worth:
        series, entry = station.predictors[name], predictor_entry(name)
        news.append(bridged(series - expected[name], 0 if entry.accumulates else longest))
    completed, sure = _completed(np.array(news), learned)
    heard, patched = np.average(sure, 0, list(worth.values())) >= _LEAST_KNOWN, {}
    for name, departure in zip(worth, completed, strict=True):
        series = station.predictors[name]
        guess = np.clip(expected[name] + departure, *(learned / name)("range", _range, series))
        patched[name] = np.where(heard, np.where(np.isnan(series), guess, series), np.nan)
    kept = {name: series for name, series in patched.items() if np.isfinite(series).any()}
    return replace(station, predictors=_usual(station) | kept)


def _range(series: np.ndarray) -> tuple[float, float]:
    return np.nanmin(series), np.nanmax(series)


def _completed(rows: np.ndarray, learned: Learned) -> tuple[np.ndarray, np.ndarray]:
    """Holes take their mean given the rows that have a value, as in a multivariate normal law.

    Also gives the share of each value's variance that is known.
    """
    known, size = np.isfinite(rows), learned("size", root_mean_square, rows)
    values, sure = zeroed(rows / size), known.astype(np.float32)
    overlap = np.maximum(sure @ sure.T, _LEAST_PAIRS)
    # Correlations over different steps need not fit together.
    spectrum, axes = np.linalg.eigh(values @ values.T / overlap)
    covariance = learned.keep("covariance", axes * np.maximum(spectrum, _LEAST_VARIANCE) @ axes.T)
    codes = (1 << np.arange(len(rows))) @ known
    order = np.argsort(codes, kind="stable")
    for steps in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        given = known[:, steps[0]]
        shared = covariance[given][:, ~given]
        weights = np.linalg.solve(covariance[given][:, given], shared)
        values[np.ix_(~given, steps)] = weights.T @ values[np.ix_(given, steps)]
        sure[np.ix_(~given, steps)] = (weights * shared).sum(0)[:, None]
    return values * size, sure


def _usual(station: Station) -> Arrays:
    return {name: one for name, one in station.predictors.items() if name in USUAL_PREDICTORS}


def _screened(station: Station, learned: Learned) -> tuple[Station, dict[str, float], Arrays]:
    """Also gives, of each further one, its signal over noise and what the usual ones expect."""
    usual = _usual(station)
    further = dict(
        _recognised(station, name, series.astype(np.float32), learned / name)
        for name, series in station.predictors.items()
        if name not in usual
    )
    targets = _targets(station) if further else []
    if not learned.keep("screened", bool(targets)):
        return replace(station, predictors=usual) if further else station, {}, {}
    known = predictor_series(replace(station, predictors=usual)).values()
    design = np.vstack([daily_cycle(station), seasons(station.timeline), *known])
    design, rows = standardised(design, learned=learned), np.array(targets, np.float32)
    unexplained = cache(lambda: _tamed(rows - ridge(design, rows, 1.0)))

    def signal_to_noise(linear: np.ndarray, fitted: np.ndarray) -> float:
        if np.nanstd(linear - fitted) <= _LEAST_NEWS * np.nanstd(linear) or not np.nanstd(linear):
            return 0.0
        news, day = _tamed(linear - fitted), station.timeline.steps_per_day
        best = max(_explained(news, row, day) for row in unexplained())
        return best / (1.01 - best)

    worth, expected = {}, {}
    for name, series in further.items():
        own = learned / name
        linear = np.sqrt(np.abs(series)) if predictor_entry(name).accumulates else series
        fitted, expected[name] = ridge(design, np.array([linear, series]), 1.0, learned=own)
        if found := float(own("worth", signal_to_noise, linear, fitted)):
            worth[name] = found
    best_first = sorted(worth, key=lambda name: (-worth[name], name))[:MOST_FURTHER]
    kept = usual | {name: further[name] for name in sorted(best_first)}
    return replace(station, predictors=kept), {name: worth[name] for name in best_first}, expected


def _recognised(
    station: Station, name: str, series: np.ndarray, learned: Learned
) -> tuple[str, np.ndarray]:
    """Radiation follows the sun, even if it came by day. Rain is rain under any name."""
    entry, day = predictor_entry(name), station.timeline.steps_per_day
    if name == WIND_SPEED.name and EASTWARD_WIND.name in station.predictors:
        return f"given_{name}", series  # beside that of the components
    if entry.follows_sun and day > 1:
        sun, dark = station.sun.top_of_atmosphere, station.sun.dark
        by_day = zeroed(series)[dark].sum() > 0.2 * dark.mean() * np.nansum(series)
        if learned.keep("by day", by_day):
            series = (series * sun / (moving_mean(sun, day) + 1e-6)).astype(series.dtype)
        # Satellites give nothing at night.
        return name, np.where(dark & np.isfinite(moving_mean(series, day + 1)), 0, series)
    catch = 0 if entry.units else learned("catch", _catch_if_rain, station, series)
    return (f"{name}_{RAIN.name}", series * np.float32(catch)) if catch else (name, series)


def _catch_if_rain(station: Station, series: np.ndarray) -> float:
    """The gauge's total over that of the series; 0 if the series is no rain."""
    gauge, known = station.values.get(RAIN.name), series[np.isfinite(series)]
    if gauge is None or known.min() < 0 or (known == 0).mean() < _DRY_SHARE:
        return 0
    both = np.isfinite(series) & RAIN.possible(gauge)
    days = np.arange(len(series))[both] // station.timeline.steps_per_day
    totals = np.array([np.bincount(days, one[both]) for one in (series, gauge)])
    totals = totals[:, np.unique(days)]
    if totals.shape[1] < _LEAST_PAIRS or not np.ptp(totals, axis=1).all():
        return 0
    if np.corrcoef(np.sqrt(totals))[0, 1] < _RAIN_CORRELATION:
        return 0
    return totals[1].sum() / totals[0].sum()


def _targets(station: Station) -> list[np.ndarray]:
    """The observations, in forms that suit a linear fit."""
    rows = []
    for column in station.variables.leading(station.values):
        variable, series = station.variables[column], station.values[column]
        series = np.where(variable.possible(series), series, np.nan)
        if not variable.weather or np.isnan(series).all():
            continue
        if variable.circular:
            rows += [np.sin(np.deg2rad(series)), np.cos(np.deg2rad(series))]
        else:
            rows.append(np.sqrt(series) if variable.intermittent else series)
    return rows


def _tamed(departures: np.ndarray) -> np.ndarray:
    """So that a few faulty values decide nothing."""
    for _ in range(2):
        limit = _WILD * root_mean_square(departures)
        departures = np.clip(departures, -limit, limit)
    return departures


def _explained(news: np.ndarray, target: np.ndarray, day: int) -> float:
    """The squared correlation, or 0 if chance could give it both by step and by day."""
    pair = np.where(np.isfinite(news + target), [news, target], np.nan)
    correlation, sigmas = _correlation(pair, _MEMORY_DAYS * day)
    if sigmas < _SIGMAS and day > 1:
        sigmas = _correlation(moving_mean(pair, day)[:, day // 2 :: day], _MEMORY_DAYS)[1]
    return correlation**2 if sigmas >= _SIGMAS and correlation**2 >= _LEAST_EXPLAINED else 0.0


def _correlation(pair: np.ndarray, memory: int) -> tuple[float, float]:
    """Pearson's, of two rows with the same holes, and its Fisher's z in standard errors.

    The number of independent pairs follows from both autocorrelations (Bartlett 1935), and is
    less where the two series are large at the same times, as by day.
    """
    from scipy.fft import irfft, next_fast_len, rfft

    both = np.isfinite(pair[0])
    if (count := both.sum()) < _LEAST_PAIRS:
        return 0.0, 0.0
    pair = zeroed(pair - pair[:, both].mean(1, keepdims=True)).astype(float)
    pair /= np.sqrt(np.square(pair).sum(1, keepdims=True) / count) + 1e-12
    correlation = float(np.clip(pair[0] @ pair[1] / count, -0.999, 0.999))
    size = next_fast_len(len(both) + memory)
    lagged = irfft(np.abs(rfft(pair, size)) ** 2, size)[:, 1 : min(memory, len(both))] / count
    persistence = max(1 + 2 * lagged[0] @ lagged[1], 1)
    together = max(np.square(pair.prod(0)).sum() / count / (1 + 2 * correlation**2), 1)
    independent = max(count / persistence / together - 3, 0)
    return correlation, float(np.arctanh(abs(correlation)) * np.sqrt(independent))


def _homogenised(station: Station, observed: Arrays, learned: Learned) -> Station:
    """After its break, a predictor is brought to the level that it had before.

    The jump is measured against the surest reference: the station's own sensor, another product,
    or the predictor's own climate. It is shrunk by its standard error.
    """

    def shrunk_jump(name: str, after: np.ndarray, factor: bool) -> float:
        series = station.predictors[name]
        quantity = predictor_entry(predictor_entry(name).like or name)
        others = set(products_of(quantity, station.predictors)) - set(station.predictor_breaks)
        references = [np.ones_like(series), *(station.predictors[one] for one in sorted(others))]
        references += [observed[quantity.name]] if quantity.name in observed else []
        jumps = [_jump(series, one, after, factor, station) for one in references]
        jump, variance = min(jumps, key=lambda found: found[1])
        prior = (_USUAL_JUMP * (1 if factor else np.nanstd(series))) ** 2
        return jump * prior / (prior + variance + 1e-12)

    mended = {}
    for name in station.predictor_breaks.keys() & station.predictors.keys():
        series, entry = station.predictors[name], predictor_entry(name)
        after = station.timeline.stamps >= station.predictor_breaks[name]
        factor = entry.accumulates or entry.follows_sun
        jump = (learned / name)("jump", shrunk_jump, name, after, factor)
        level = series * np.exp(-jump) if factor else series - jump
        mended[name] = np.where(after, level, series).astype(series.dtype)
    return replace(station, predictors=station.predictors | mended) if mended else station


def _jump(
    series: np.ndarray, reference: np.ndarray, after: np.ndarray, factor: bool, station: Station
) -> tuple[float, float]:
    """The change in the mean difference, or in the log of the ratio, and its variance.

    Only months that lie on both sides are compared, as a product's bias changes with the season.
    """
    days, both = days_of(station.timeline), np.isfinite(series + reference)
    month = (days % YEAR_DAYS / YEAR_DAYS * 12).astype(int)
    block = ((days - days[0]) // _BLOCK_DAYS).astype(int)
    counts = np.array([np.bincount(month[both & side], minlength=12) for side in (~after, after)])
    shared = counts.min(0)
    if shared.sum() < counts.sum(1).min() / 2 and np.ptp(reference[both]):
        counts[:], shared = 1, np.ones(12)  # a short record: a real reference has the seasons too
    levels, variance = [], 0.0
    for side, count in zip((~after & both, after & both), counts, strict=True):
        weight = (shared / np.maximum(count, 1))[month[side]]
        own, theirs, steps = (
            np.bincount(block[side], one * weight) for one in (series[side], reference[side], 1)
        )
        if np.count_nonzero(own * theirs if factor else steps) < _LEAST_BLOCKS:
            return 0.0, np.inf
        if factor:
            levels.append(np.log(abs(own.sum() / theirs.sum())))
            errors = own / own.sum() - theirs / theirs.sum()
        else:
            levels.append((own - theirs).sum() / steps.sum())
            errors = (own - theirs - levels[-1] * steps) / steps.sum()
        variance += errors @ errors
    return levels[1] - levels[0], variance
