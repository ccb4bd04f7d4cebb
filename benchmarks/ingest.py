"""From 10-minute CSV files to hourly values: aws-recon, pandas and MetObs-toolkit.

    python benchmarks/ingest.py [--stations 10] [--years 2] [--metobs PYTHON]

The files are simulated, with 19 columns. Imports are not timed, and the best of three runs counts.
PYTHON is an interpreter that has metobs-toolkit. That only imports, without making hours; it gets
one file and its seven main variables, and its time is scaled to all rows.
"""

import argparse
import json
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from aws_recon.catalog.load import load_catalog
from aws_recon.core.variables import aggregation_of
from aws_recon.cube.build import build_station
from aws_recon.demo.files import write_network
from aws_recon.demo.simulate import Simulation
from aws_recon.readers.files import find_files
from aws_recon.readers.read import read_file

METOBS_TYPES = {
    "air_temperature": ("temp", "degC"),
    "relative_humidity": ("humidity", "percent"),
    "air_pressure": ("pressure", "hectopascal"),
    "precipitation": ("precip", "mm/m^2"),
    "wind_speed": ("wind_speed", "m/s"),
    "wind_speed_max": ("wind_gust", "m/s"),
    "wind_direction": ("wind_direction", "degrees"),
}
METOBS_SCRIPT = """
import sys, time, metobs_toolkit
start = time.perf_counter(), time.process_time()
metobs_toolkit.Dataset().import_data_from_file(
    sys.argv[1], sys.argv[2], kwargs_data_read={"skiprows": 1, "sep": ",", "na_values": [-999]})
print(time.perf_counter() - start[0], time.process_time() - start[1])
"""


def ours(catalog, station, files):
    return build_station([read_file(file, catalog) for file in files], station, catalog).arrays


def read_with_pandas(catalog, files):
    """All rows, and how each column's samples combine."""
    frame = pd.concat(
        pd.read_csv(file.url, skiprows=1, na_values=[-999], parse_dates=[0], index_col=0)
        for file in files
    )
    variables = catalog.observations[0].variables
    return frame, {entry.column[0]: aggregation_of(name) for name, entry in variables.items()}


def with_pandas(catalog, station, files):
    """The bare minimum, which keeps incomplete hours and averages directions as numbers."""
    frame, how = read_with_pandas(catalog, files)
    how = {name: one.replace("vector", "mean") for name, one in how.items()}
    return frame.resample("h", closed="right", label="right").agg(how)


def with_pandas_alike(catalog, station, files):
    """With vector means, and the rule for incomplete hours."""
    frame, how = read_with_pandas(catalog, files)
    angles = [name for name, one in how.items() if one == "vector"]
    radians = np.deg2rad(frame[angles])
    sine, cosine = (
        part(radians).resample("h", closed="right", label="right").mean()
        for part in (np.sin, np.cos)
    )
    hours = frame.resample("h", closed="right", label="right")
    hourly = hours.agg({name: one for name, one in how.items() if name not in angles})
    hourly[angles] = np.rad2deg(np.arctan2(sine, cosine)) % 360
    needed = pd.Series({name: 6 if one == "sum" else 4 for name, one in how.items()})
    return hourly.where(hours.count() >= needed)


def timed(function, catalog, by_station, cores):
    pa.set_cpu_count(cores)
    runs = []
    for _ in range(3):
        start = time.perf_counter(), time.process_time()
        with ThreadPoolExecutor(cores) as pool:
            list(pool.map(lambda item: len(function(catalog, *item)), by_station.items()))
        runs.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    return np.min(runs, axis=0)


def metobs(python, catalog, file, folder):
    variables = catalog.observations[0].variables
    stamps = {
        "datetime_column": "Timestamp",
        "datetime_fmt": "%Y-%m-%d %H:%M:%S",
        "timezone": "UTC",
    }
    template = {
        "data_related": {
            "structure": "single_station",
            "timestamp": stamps | dict.fromkeys(("date_column", "time_column")),
            "name_column": None,
            "obstype_mapping": [
                {"tlk_obstype": name, "columnname": variables[column].column[0], "unit": unit,
                 "description": ""}
                for column, (name, unit) in METOBS_TYPES.items()
            ],
        },
        "metadata_related": {"columns_to_include": []}
        | dict.fromkeys(("name_column", "lat_column", "lon_column", "altitude_column")),
        "single_station_name": file.station,
    }  # fmt: skip
    (folder / "template.json").write_text(json.dumps(template))
    command = [python, "-c", METOBS_SCRIPT, folder / "template.json", file.url]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return np.array(printed.split()[-2:], float)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=10)
    parser.add_argument("--years", type=float, default=2)
    parser.add_argument("--metobs", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        network = Simulation(options.stations, int(365 * options.years), extremes=True)
        catalog = load_catalog(write_network(network, Path(folder)))
        files = find_files(catalog)
        by_station = {
            one.id: [file for file in files if file.station == one.id] for one in catalog.stations
        }
        first = next(iter(by_station.items()))
        mine, theirs = ours(catalog, *first), with_pandas_alike(catalog, *first)
        np.testing.assert_allclose(mine["air_temperature"], theirs.AirTC)
        rows = [Path(file.url).read_bytes().count(b"\n") - 2 for file in files]
        print(f"{len(files)} files, {sum(rows):,} rows, {len(theirs.columns)} columns\n")
        print("| Reader | Cores | Seconds | CPU seconds | Time over aws-recon's |\n|-|-|-|-|-|")
        for cores in (1, 2):
            results = {
                "aws-recon": timed(ours, catalog, by_station, cores),
                "pandas, same rules": timed(with_pandas_alike, catalog, by_station, cores),
                "pandas, bare resample": timed(with_pandas, catalog, by_station, cores),
            }
            if options.metobs and cores == 1:
                seconds = metobs(options.metobs, catalog, files[0], Path(folder))
                results["MetObs-toolkit import"] = seconds * sum(rows) / rows[0]
            for name, (wall, cpu) in results.items():
                ratio = wall / results["aws-recon"][0]
                print(f"| {name} | {cores} | {wall:.2f} | {cpu:.2f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
