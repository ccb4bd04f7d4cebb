"""Quality control: its speed against SaQC and the fill, and its skill against MetObs-toolkit.

python benchmarks/qc.py --peers PYTHON [--seeds 3]

PYTHON belongs to an environment of its own, with `pip install saqc metobs-toolkit`.
The yardstick supplies real networks and plants faults in them.
"""

import argparse
import time
from collections.abc import Callable

import dask
import numpy as np
from networks import load, peer, yardstick
from printing import print_header, print_row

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


def against_saqc(python: str, networks: dict[str, tuple]) -> None:
    print_header(
        "Range, step, persistence", "Values", "Ours, CPU s", "SaQC, CPU s", "Ratio", "Rejected"
    )
    for name, (observations, _) in networks.items():
        values = observations[[TEMPERATURE]]
        ours, checked = cpu_seconds(
            quality_control, values, preset="basic", tests=CLASSIC, repeats=3
        )
        saqc = peer(python, "saqc", values)
        theirs, rejected = saqc["seconds"], saqc["rejected"]
        counts = f"{int((checked[f'{TEMPERATURE}_verdict'] == 3).sum())} and {rejected.sum()}"
        count = f"{int(values[TEMPERATURE].count()):,}"
        print_row(name, count, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}", counts)


def against_fill(networks: dict[str, tuple]) -> None:
    print_header("CPU s per station-year", "Default QC", "Fill")
    for name, (observations, predictors) in networks.items():
        years = observations.sizes["station"] * observations.sizes["time"] / 8766
        checking, checked = cpu_seconds(quality_control, observations, predictors)
        filling, _ = cpu_seconds(fill, checked, predictors)
        print_row(name, f"{checking / years:.2f}", f"{filling / years:.2f}")


def against_metobs(python: str, networks: dict[str, tuple], plant: Callable, seeds: int) -> None:
    kinds = ("offset", "stuck", "spike", "good")
    print_header("Temperatures rejected", "Tool", *kinds, "CPU s")
    for name, (clean, predictors) in networks.items():
        results: dict[str, list] = {"aws-recon": [], "MetObs-toolkit": []}
        for seed in range(1, seeds + 1):
            faulty, planted = plant(clean, seed)
            masks = [planted[kind][TEMPERATURE] for kind in kinds[:-1]]
            masks.append(faulty[TEMPERATURE].notnull().values & ~np.any(masks, axis=0))
            seconds, checked = cpu_seconds(quality_control, faulty[[TEMPERATURE]], predictors)
            ours = seconds, checked[TEMPERATURE].isnull().values
            theirs = peer(python, "metobs", faulty)
            both = ours, (theirs["seconds"], theirs["rejected"])
            for figures, (seconds, rejected) in zip(results.values(), both, strict=True):
                figures.append([*(rejected[mask].mean() for mask in masks), seconds])
        for tool, figures in results.items():
            *shares, seconds = np.mean(figures, axis=0)
            print_row(name, tool, *(f"{share:.2%}" for share in shares), f"{seconds:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, metavar="PYTHON")
    parser.add_argument("--networks", nargs="+", default=["geneva", "pernambuco"])
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    dask.config.set(scheduler="synchronous")
    networks = {name: load(name, extremes=True) for name in given.networks}
    against_saqc(given.peers, networks)
    against_metobs(given.peers, networks, yardstick("faults").plant, given.seeds)
    against_fill(networks)


if __name__ == "__main__":
    main()
