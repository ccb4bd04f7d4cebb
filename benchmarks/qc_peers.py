"""The peers' side of qc.py, which runs it with a Python that has saqc and metobs-toolkit.

python qc_peers.py saqc|metobs IN.npz OUT.npz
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


def metobs(given) -> dict:
    """Its checks with their default settings, which are for temperature."""
    import metobs_toolkit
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
    network = metobs_toolkit.Dataset()
    network.stations = stations
    started = time.process_time()
    for check in ("gross_value", "persistence", "repetitions", "step", "window_variation", "buddy"):
        getattr(network, f"{check}_check")("temp", use_mp=False)
    seconds = time.process_time() - started
    left = [one.get_sensor("temp").series.tz_localize(None).reindex(stamps) for one in stations]
    return {"rejected": np.isnan(left) & np.isfinite(given["values"]), "seconds": seconds}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    peer, source, target = sys.argv[1:]
    np.savez(target, **{"saqc": saqc, "metobs": metobs}[peer](np.load(source)))
