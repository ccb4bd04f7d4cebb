"""What each kind of evidence gains at a lone station of the real networks.

python benchmarks/evidence.py [NETWORK ...] [--seed N] [--qc]
"""

import argparse

import numpy as np
import xarray as xr
from networks import MEANS, load, yardstick
from scipy.signal import lfilter

import aws_recon
from aws_recon.core.station import nearest, places_of

trial = yardstick("trial")
STATIONS = {"geneva": 2, "edinburgh": 2, "pernambuco": 4, "lima": 10}  # the first so many
RAIN, SATELLITE = "precipitation", "satellite_precipitation"


def witnesses(given, station, every=1):
    """The three nearest stations as further predictors, with a report `every` so many hours."""
    others = nearest(places_of(given), 3)[station]
    reported = given[[name for name in MEANS if name in given and name != "solar_radiation"]]
    reported = reported.where(given.time.dt.hour % every == 0)
    series = {
        f"witness{rank}_{name}": (("station", "time"), array.sel(station=[other]).values)
        for rank, other in enumerate(others, 1)
        for name, array in reported.items()
    }
    return xr.Dataset(series, {"station": [station], "time": given.time})


def noise(given, station):
    """Ten white series and ten that persist for days."""
    white = np.random.default_rng(0).normal(size=(20, 1, given.sizes["time"]))
    rows = [*white[:10], *lfilter([1], [1, -0.99], white[10:])]
    series = {f"noise{number}": (("station", "time"), row) for number, row in enumerate(rows)}
    return xr.Dataset(series, {"station": [station], "time": given.time})


def by_day(predictors):
    dated = predictors.assign_coords(time=predictors.time - np.timedelta64(1, "h"))
    return dated.resample(time="1D").sum(min_count=24)


def with_break(predictors, stated):
    """Simulated: half as much again in the last quarter of the record."""
    first = predictors.time[predictors.sizes["time"] * 3 // 4]
    rain = predictors[SATELLITE] * xr.where(predictors.time >= first, 1.5, 1)
    return xr.Dataset(
        {SATELLITE: rain.assign_attrs({"break_at": str(first.values)} if stated else {})}
    )


def kinds(given, predictors, station):
    """The predictors of one station, for each kind of evidence."""
    own = predictors.sel(station=[station]) if predictors else xr.Dataset()
    found = {"nothing": None}
    if SATELLITE in own:
        found |= {"IMERG": own, "IMERG by day": by_day(own)}
        found["IMERG under an unknown name"] = own.rename({SATELLITE: "x"}).drop_attrs()
        found |= {
            f"IMERG with a break, stated: {one}": with_break(own, one) for one in (False, True)
        }
        return found
    found |= {"ERA5": own} if own else {}
    more = {
        "noise": noise(given, station),
        "three-hourly witnesses": witnesses(given, station, 3),
        "hourly witnesses": witnesses(given, station),
    }
    return found | {f"{'ERA5 and ' * bool(own)}{n}": own.assign(one) for n, one in more.items()}


def errors(hidden, filled):
    """The RMSE of each variable in gaps of over a day; of rain, that of daily totals."""
    found, truth = {}, hidden.truth.sel(station=filled.station)
    for name, strata in hidden.hidden.items():
        mask = (strata[">1 week"] | strata["1-7 days"])[: filled.sizes["station"]]
        miss = (filled[name] - truth[name]).where(mask)
        if name == RAIN:
            last = miss[:, miss.sizes["time"] * 3 // 4 :]
            found["total of the last quarter"] = (
                1 + last.sum() / truth[name].where(last.notnull()).sum()
            )
            miss = miss.resample(time="1D").sum(min_count=24)
        if name != "wind_direction":
            found[name] = np.sqrt(np.square(miss).mean())
    if "air_temperature" in filled:
        value = truth.air_temperature.where(hidden.given.air_temperature.isnull())
        inside = (filled.air_temperature_lower <= value) & (value <= filled.air_temperature_upper)
        found["temperature inside"] = inside.sum() / value.count()
    return {name: round(float(figure), 3) for name, figure in found.items()}


def checks(network, seed):
    """Shares rejected of an offset of 2.5 K for 45 days, and of all other values."""
    observations, predictors = load(network)
    if "air_temperature" not in observations:
        return
    random, shares = np.random.default_rng(seed), {}
    for station in observations.station.values[: STATIONS[network]].tolist():
        faulty = observations.sel(station=[station]).copy(deep=True)
        start = random.choice(np.flatnonzero(faulty.air_temperature[0, : -45 * 24].notnull()))
        planted = xr.zeros_like(faulty, bool)
        planted.air_temperature[:, start : start + 45 * 24] = True
        faulty = faulty + 2.5 * planted
        known, planted = faulty.notnull().to_array(), planted.to_array()
        for kind, given in kinds(observations, predictors, station).items():
            lost = aws_recon.quality_control(faulty, given)[list(faulty)].isnull().to_array()
            counts = [(lost & known & part).sum() for part in (planted, ~planted)]
            shares.setdefault(kind, []).append(
                [counts, [(known & p).sum() for p in (planted, ~planted)]]
            )
    for kind, counts in shares.items():
        print(network, kind, np.divide(*np.sum(counts, axis=0)).round(4).tolist(), flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("networks", nargs="*", default=list(STATIONS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--qc", action="store_true", help="score quality control instead")
    options = parser.parse_args()
    for network in options.networks:
        if options.qc:
            checks(network, options.seed)
            continue
        hidden = trial.hide(*load(network), options.seed)
        given, fills = hidden.given, {}
        for station in given.station.values[: STATIONS[network]].tolist():
            for kind, predictors in kinds(given, hidden.predictors, station).items():
                filled = aws_recon.fill(given.sel(station=[station]), predictors)
                fills.setdefault(kind, []).append(filled)
        for kind, parts in fills.items():
            print(network, kind, errors(hidden, xr.concat(parts, "station")), flush=True)
        together = aws_recon.fill(given, hidden.predictors).isel(station=slice(STATIONS[network]))
        print(network, "the whole network", errors(hidden, together), flush=True)


if __name__ == "__main__":
    main()
