"""Quality control: its speed against SaQC and the fill, and its skill against MetObs-toolkit.

python benchmarks/qc.py --peers PYTHON [--yardstick ../shared/yardstick] [--seeds 3]

PYTHON belongs to an environment of its own, with `pip install saqc metobs-toolkit`.
The yardstick supplies real networks and plants faults in them.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import dask
import numpy as np
import xarray as xr

from aws_recon import fill, quality_control

TEMPERATURE = "air_temperature"
CLASSIC = [
    {"test": "order", "action": "skip"},
    {"test": "range", "min": -20, "max": 50},
    {"test": "step", "limits": {"1h": 4}},
    {"test": "persistence"},
]


def cpu_seconds(function: Callable, *args: object, repeats: int = 1, **options: object) -> tuple:
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = function(*args, **options)
        seconds.append(time.process_time() - started)
    return min(seconds), result


def peer(python: str, name: str, observations: xr.Dataset) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = f"{folder}/in.npz", f"{folder}/out.npz"
        places = {key: observations[key].values for key in ("time", "latitude", "longitude")}
        np.savez(source, values=observations[TEMPERATURE].values, **places)
        script = Path(__file__).with_name("qc_peers.py")
        subprocess.run([python, script, name, source, target], check=True)
        with np.load(target) as result:
            return float(result["seconds"]), result["rejected"]


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*"-" * len(names))


def against_saqc(python: str, networks: dict[str, tuple]) -> None:
    header("Range, step, persistence", "Values", "Ours, CPU s", "SaQC, CPU s", "Ratio", "Rejected")
    for name, (observations, _) in networks.items():
        values = observations[[TEMPERATURE]]
        ours, checked = cpu_seconds(
            quality_control, values, preset="basic", tests=CLASSIC, repeats=3
        )
        theirs, rejected = peer(python, "saqc", values)
        counts = f"{int((checked[f'{TEMPERATURE}_verdict'] == 3).sum())} and {rejected.sum()}"
        count = f"{int(values[TEMPERATURE].count()):,}"
        row(name, count, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", counts)


def against_fill(networks: dict[str, tuple]) -> None:
    header("CPU s per station-year", "Default QC", "Fill")
    for name, (observations, predictors) in networks.items():
        years = observations.sizes["station"] * observations.sizes["time"] / 8766
        checking, checked = cpu_seconds(quality_control, observations, predictors)
        filling, _ = cpu_seconds(fill, checked, predictors)
        row(name, f"{checking / years:.2f}", f"{filling / years:.2f}")


def against_metobs(python: str, networks: dict[str, tuple], plant: Callable, seeds: int) -> None:
    kinds = ("offset", "stuck", "spike", "good")
    header("Temperatures rejected", "Tool", *kinds, "CPU s")
    for name, (clean, predictors) in networks.items():
        results: dict[str, list] = {"aws-recon": [], "MetObs-toolkit": []}
        for seed in range(1, seeds + 1):
            faulty, planted = plant(clean, seed)
            masks = [planted[kind][TEMPERATURE] for kind in kinds[:-1]]
            masks.append(faulty[TEMPERATURE].notnull().values & ~np.any(masks, axis=0))
            seconds, checked = cpu_seconds(quality_control, faulty[[TEMPERATURE]], predictors)
            ours = seconds, checked[TEMPERATURE].isnull().values
            both = (ours, peer(python, "metobs", faulty))
            for figures, (seconds, rejected) in zip(results.values(), both, strict=True):
                figures.append([*(rejected[mask].mean() for mask in masks), seconds])
        for tool, figures in results.items():
            *shares, seconds = np.mean(figures, axis=0)
            row(name, tool, *(f"{share:.2%}" for share in shares), f"{seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, metavar="PYTHON")
    parser.add_argument("--yardstick", default="../shared/yardstick")
    parser.add_argument("--networks", nargs="+", default=["geneva", "pernambuco"])
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    sys.path.insert(0, given.yardstick)
    import faults
    import trial

    dask.config.set(scheduler="synchronous")
    networks = {name: trial.load(name) for name in given.networks}
    against_saqc(given.peers, networks)
    against_metobs(given.peers, networks, faults.plant, given.seeds)
    against_fill(networks)


if __name__ == "__main__":
    main()
