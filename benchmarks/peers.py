"""The peers' side of qc.py and fusion.py, run by a Python with saqc and metobs-toolkit.

python peers.py saqc|metobs|metobs-fill IN.npz OUT.npz
"""

import logging
import sys
import time
import warnings

import numpy as np
import pandas as pd


def saqc(given) -> dict:
    import saqc

    stamps = pd.DatetimeIndex(given["time"])
    series = {f"s{row}": pd.Series(values, stamps) for row, values in enumerate(given["values"])}

    def check() -> np.ndarray:
        checked = saqc.SaQC(series)
        for name in series:
            checked = checked.flagRange(name, min=-20, max=50)
            # SaQC's own flagJumps is slower than this, and tests something else.
            checked = checked.flagGeneric(name, lambda x: x.diff().abs() >= 4 - 1e-5)
            checked = checked.flagConstants(name, window=4, thresh=0, min_periods=4)
        return np.array([checked.flags[name] > 0 for name in series])

    seconds = []
    for _ in range(3):
        started = time.process_time()
        rejected = check()
        seconds.append(time.process_time() - started)
    return {"rejected": rejected, "seconds": min(seconds)}


def metobs_stations(given) -> list:
    from metobs_toolkit.obstypes import tlk_obstypes
    from metobs_toolkit.sensordata import SensorData
    from metobs_toolkit.site import Site
    from metobs_toolkit.station import Station

    stamps, stations = pd.DatetimeIndex(given["time"]), []
    for row, values in enumerate(given["values"]):
        name, known = f"s{row}", np.isfinite(values)
        kind = tlk_obstypes["temp"]
        kind.original_unit, kind.original_name = "degC", "temperature"
        sensor = SensorData(
            name,
            values[known],
            stamps[known].to_numpy(),
            kind,
            freq_estimation_method="highest",
            freq_estimation_simplify_tolerance=pd.Timedelta("2min"),
            origin_simplify_tolerance=pd.Timedelta("5min"),
            timestamp_tolerance=pd.Timedelta("4min"),
        )
        site = Site(name, given["latitude"][row], given["longitude"][row])
        stations.append(Station(name, site, [sensor]))
    return stations


def metobs(given) -> dict:
    """Its checks with their default settings, which are for temperature."""
    import metobs_toolkit

    network = metobs_toolkit.Dataset()
    network.stations = stations = metobs_stations(given)
    stamps = pd.DatetimeIndex(given["time"])
    started = time.process_time()
    for check in ("gross_value", "persistence", "repetitions", "step", "window_variation", "buddy"):
        getattr(network, f"{check}_check")("temp", use_mp=False)
    seconds = time.process_time() - started
    left = [one.get_sensor("temp").series.tz_localize(None).reindex(stamps) for one in stations]
    return {"rejected": np.isnan(left) & np.isfinite(given["values"]), "seconds": seconds}


def metobs_fill(given) -> dict:
    """Its debiased ERA5 fills, with ten days on each side and no limit on a gap's length."""
    from metobs_toolkit.modeltimeseries import ModelTimeSeries
    from metobs_toolkit.obstypes import ModelObstype, tlk_obstypes

    stamps, filled = pd.DatetimeIndex(given["time"]), {}
    for name in ("debiased", "diurnal_debiased"):
        rows = []
        for station, model in zip(metobs_stations(given), given["model"], strict=True):
            kind = ModelObstype(tlk_obstypes["temp"], "degC", "t2m")
            series = ModelTimeSeries(
                station.site, model, given["time"], kind, modelname="era5", modelvariable="t2m"
            )
            station.add_to_modeldata(series)
            getattr(station, f"fill_gaps_with_{name}_modeldata")(
                "temp",
                leading_period_duration="240h",
                trailing_period_duration="240h",
                max_gap_duration_to_fill="400D",
            )
            fills = pd.concat([gap.records for gap in station.get_sensor("temp").gaps])
            rows.append(fills.tz_localize(None).reindex(stamps).to_numpy(float))
        filled[name] = np.array(rows)
    return filled


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    peer, source, target = sys.argv[1:]
    peers = {"saqc": saqc, "metobs": metobs, "metobs-fill": metobs_fill}
    np.savez(target, **peers[peer](np.load(source)))
