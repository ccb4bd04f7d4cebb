"""The default fill: its speed, its intervals, and what it does to the statistics of a record.

    python benchmarks/fusion.py [speed steps intervals coarse steadiness realism extremes]
    python benchmarks/fusion.py metobs --peers PYTHON

Values are hidden as the yardstick hides them. PYTHON has metobs-toolkit installed.
"""

import argparse
import sys
import time
from functools import cache

import dask
import numpy as np
import pandas as pd
from networks import MEANS, load, peer, yardstick
from printing import print_header, print_row

import aws_recon
from aws_recon.core.datasets import inputs_of
from aws_recon.core.learned import Learned
from aws_recon.core.variables import BUILT_IN
from aws_recon.methods.fusion import background, channels, model

T = "air_temperature"


@cache
def filled(network, seed, realizations=0):
    trial = yardstick("trial").hide(*load(network, extremes=not realizations), seed)
    options = {"extend": True, "realizations": realizations}
    return trial, aws_recon.fill(trial.given, trial.predictors, **options)


def hidden(trial, name):
    return np.any(list(trial.hidden[name].values()), 0)


def speed(args):
    trial = yardstick("trial").hide(*load("geneva"), args.seed)
    print_header("Geneva", "Wall s", "CPU s", "CPU s per station-year")
    for name, fill in (("fusion", aws_recon.fill), ("boosting", yardstick("references").boosting)):
        wall, cpu = time.perf_counter(), time.process_time()
        fill(trial.given, trial.predictors)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        print_row(name, f"{wall:.1f}", f"{cpu:.1f}", f"{cpu / (trial.given[T].size / 8766):.2f}")


def steps(args):
    """The RMSE after each step over that before it, as a geometric mean over the variables."""
    names, cells = [name for name in MEANS if not BUILT_IN[name].circular], {}
    for network, count in (("geneva", 2), ("pernambuco", 3)):
        trial = yardstick("trial").hide(*load(network), args.seed)
        given = inputs_of(trial.given, trial.predictors).network
        stations = dask.compute(*(given.load(place.id) for place in given.places))
        backgrounds = [
            background.background_of(s, background.regressors_of(s, Learned()), Learned())
            for s in stations
        ]
        squares = 0
        for row in range(count):
            fitted = model.fit(stations[row], backgrounds[:row] + backgrounds[row + 1 :], Learned())
            own = fitted.background
            mean = np.nanmean(own.observed, 1, keepdims=True) + 0 * own.expected
            stages = [mean, *np.cumsum(list(fitted.contributions().values()), 0)]
            squares += np.array(
                [
                    squared_errors(trial, row, names, channels.decode(own.channels, s))
                    for s in stages
                ]
            )
        gains = 1 - np.exp(np.diff(np.log(squares), axis=0).mean(1) / 2)
        for step, gain in zip(fitted.contributions(), gains, strict=True):
            cells.setdefault(step, []).extend(f"{one:z.0%}" for one in gain)
    strata = ("1-3 h", "1-7 days", "sensor")
    print_header("Step", *(f"{net}, {one}" for net in ("Geneva", "Pernambuco") for one in strata))
    for step, gains in cells.items():
        print_row(step, *gains)


def squared_errors(trial, row, names, values):
    """(variable, kind of gap), at one station."""
    return [
        [
            np.square(values[name] - trial.truth[name].values[row])[masks[one][row]].sum()
            for one in ("1-3 h", "1-7 days", "sensor")
        ]
        for name in names
        if (masks := trial.hidden[name])
    ]


def coarse(args):
    """A year of reports every few hours at all stations. Coverage, and RMSE over a line's."""
    names = [name for name in MEANS if not BUILT_IN[name].circular]
    print_header("Network", "Reports", *names)
    for network in ("geneva", "pernambuco"):
        truth, predictors = load(network)
        truth = truth[names].isel(time=slice(8760))
        truth = truth.isel(station=np.argsort(-truth[T].count("time").values)[:3])
        for hours in (3, 6):
            given = truth.where(truth.time.dt.hour % hours == 0)
            ours, line = (aws_recon.fill(given, predictors, method=m) for m in ("fusion", "linear"))
            cells = []
            for name in names:
                real = truth[name].where(given[name].isnull() & ours[name].notnull())
                real = real.where(real > 20) if BUILT_IN[name].follows_sun else real
                inside = (ours[f"{name}_lower"] <= real) & (real <= ours[f"{name}_upper"])
                errors = [float(((one[name] - real) ** 2).mean()) ** 0.5 for one in (ours, line)]
                cells.append(
                    f"{float(inside.sum() / real.count()):.0%} ({errors[0] / errors[1]:.2f})"
                )
            print_row(network, f"{hours}-hourly", *cells)


def steadiness(args):
    """How far the first station's earlier temperature fills move, over their own RMSE."""
    print_header("Network", "RMSE °C", "One more month", "Largest °C", "Rain changed", "Largest °C")
    for network, steps in (("geneva", 17520), ("edinburgh", 7300), ("pernambuco", 13000)):
        trial = yardstick("trial").hide(*load(network), args.seed)
        start = trial.given.isel(time=slice(steps))
        less_rain = start.copy(deep=True)
        less_rain.precipitation.values[0, 3000:3400] = np.nan
        gaps = np.flatnonzero(hidden(trial, T)[0, : steps - 720])
        first, *later = (
            aws_recon.fill(one.chunk(station=1), trial.predictors, extend=True)[T][0].values[gaps]
            for one in (start, trial.given.isel(time=slice(steps + 720)), less_rain)
        )
        error = np.sqrt(np.mean((first - trial.truth[T].values[0, gaps]) ** 2))
        moves = [(np.sqrt(np.mean((x - first) ** 2)) / error, abs(x - first).max()) for x in later]
        print_row(network, *(f"{one:.2f}" for one in (error, *np.ravel(moves))))


def intervals(args):
    """Coverage over all variables but rain, and the mean width for temperature."""
    tables = {}
    for network in ("geneva", "pernambuco"):
        trial, result = filled(network, args.seed, 3)
        day = result.solar_radiation.values > 0
        up = trial.given[T].notnull().values
        groups = {s: {n: trial.hidden[n][s] for n in MEANS} for s in trial.hidden[T]}
        for label, where in (
            ("day", day),
            ("night", ~day),
            ("most neighbours up", np.broadcast_to(up.mean(0) >= 0.5, up.shape)),
            ("most neighbours down", np.broadcast_to(up.mean(0) < 0.25, up.shape)),
        ):
            groups[label] = {name: hidden(trial, name) & where for name in MEANS}
        for label, masks in groups.items():
            inside = []
            for name, mask in masks.items():
                truth = trial.truth[name].values
                mask = mask & (truth > 20) if BUILT_IN[name].follows_sun else mask
                lower, upper = (result[f"{name}_{end}"].values for end in ("lower", "upper"))
                offset, width = truth - lower, upper - lower
                if BUILT_IN[name].circular:
                    offset, width = offset % 360, width % 360
                inside.append(((offset >= 0) & (offset <= width))[mask])
            width = (result[f"{T}_upper"] - result[f"{T}_lower"]).values[masks[T]].mean()
            tables.setdefault(label, []).extend([f"{np.hstack(inside).mean():.1%}", f"{width:.2f}"])
    print_header("Hidden", "Geneva inside", "Width °C", "Pernambuco inside", "Width °C")
    for label, cells in tables.items():
        print_row(label, *cells)


def realism(args):
    """Filled over true on the hidden values: the best estimate, and in brackets the draws."""
    measures = (
        "Anomaly SD",
        "Hourly change",
        "Change at edges",
        "Daily range",
        "Trend off, per year",
    )
    print_header("Network", "Variable", *measures)
    for network in ("geneva", "pernambuco"):
        trial, result = filled(network, args.seed, 3)
        for name in (T, "relative_humidity", "air_pressure", "solar_radiation", "wind_speed"):
            truth, mask = trial.truth[name], hidden(trial, name)
            real, best = (
                statistics(one, truth, mask) for one in (truth.values, result[name].values)
            )
            drawn = np.mean(
                [statistics(one, truth, mask) for one in result[f"{name}_realizations"].values], 0
            )
            cells = [
                f"{b / r:.2f} ({d / r:.2f})" for r, b, d in zip(real[:4], best, drawn, strict=False)
            ]
            print_row(network, name, *cells, f"{best[4]:.3f} {BUILT_IN[name].units}")


def statistics(values, truth, mask):
    values = np.where(truth.notnull(), values, np.nan)
    frame = truth.to_pandas().T
    usual = frame.groupby([frame.index.month, frame.index.hour]).transform("mean").T.values
    changes, inner, edge = np.diff(values), mask[:, 1:] & mask[:, :-1], np.diff(mask)
    whole = values.shape[1] // 24 * 24
    days, lost = (one[:, :whole].reshape(len(one), -1, 24) for one in (values, mask))
    years = np.arange(values.shape[1]) / 8766
    errors = values - truth.values
    trends = [
        np.polyfit(years[np.isfinite(e)], e[np.isfinite(e)], 1)[0]
        for e in errors
        if np.isfinite(e).any()
    ]
    return (
        np.std((values - usual)[mask]),
        np.nanstd(changes[inner]),
        np.nanstd(changes[edge]),
        np.ptp(days[lost.all(2)], axis=1).mean(),
        np.abs(trends).mean(),
    )


def extremes(args):
    """Against CatBoost on the joint minimum, mean and maximum, with the neighbours' as features."""
    from catboost import CatBoostRegressor

    trial = yardstick("trial").hide(*load("pernambuco", extremes=True), args.seed)
    rows = [0, 4, 6]
    result = aws_recon.fill(trial.given.chunk(station=1), extend=True).isel(station=rows).compute()
    stamps = pd.DatetimeIndex(trial.given.time)
    turns = 2 * np.pi * np.array([stamps.hour / 24, stamps.dayofyear / 365])
    print_header("RMSE", "fusion", "CatBoost")
    for name in (T, "relative_humidity", "air_pressure"):
        columns = list(BUILT_IN[name].columns)
        given, truth = (cube[columns].to_dataarray().values for cube in (trial.given, trial.truth))
        errors = []
        for place, row in enumerate(rows):
            others = np.delete(given, row, 1).reshape(-1, len(stamps))
            features = np.vstack([np.sin(turns), np.cos(turns), others]).T
            known = np.isfinite(given[:, row]).all(0)
            scored = hidden(trial, name)[row] & np.isfinite(truth[:, row]).all(0)
            model = CatBoostRegressor(
                600, 0.08, loss_function="MultiRMSE", verbose=0, allow_writing_files=False
            ).fit(features[known], given[:, row, known].T)
            ours = result[columns].to_dataarray().values[:, place, scored]
            errors.append(
                np.array([ours, model.predict(features[scored]).T]) - truth[:, row, scored]
            )
        rmse = np.sqrt(np.square(np.concatenate(errors, 2)).mean(2))
        for column, pair in zip(columns[1:], rmse.T[1:], strict=True):
            print_row(column, *(f"{one:.2f}" for one in pair))


def metobs(args):
    trial, result = filled("geneva", args.seed, 3)
    theirs = peer(args.peers, "metobs-fill", trial.given, model=trial.predictors[T])
    print_header("Geneva's temperature", "Filled", "RMSE °C", "Fusion on the same values")
    for name, values in theirs.items():
        scored = hidden(trial, T) & np.isfinite(values)
        errors = [(one - trial.truth[T].values)[scored] for one in (values, result[T].values)]
        rmse = [f"{np.sqrt(np.mean(one**2)):.2f}" for one in errors]
        print_row(name, f"{scored.sum() / hidden(trial, T).sum():.0%}", *rmse)


def main():
    parts = {
        one.__name__: one
        for one in (speed, steps, intervals, coarse, steadiness, realism, extremes, metobs)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts)[:-1])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--peers", default=sys.executable)
    args = parser.parse_args()
    for part in args.parts:
        parts[part](args)


if __name__ == "__main__":
    main()
