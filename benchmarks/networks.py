"""The real networks that the benchmarks share, and their Markdown tables."""

from pathlib import Path

import xarray as xr

from aws_recon.core.variables import VARIABLES

DATA = Path(__file__).resolve().parents[2] / "shared" / "networks"
MEANS = [name for name, variable in VARIABLES.items() if not variable.accumulates]


def load(network, extremes=False):
    """Observations, with or without minima and maxima, and the predictors if there are any."""
    observations = xr.load_dataset(DATA / network / "observations.nc")
    if not extremes:
        observations = observations[[name for name in VARIABLES if name in observations]]
    path = DATA / network / "predictors.nc"
    return observations, xr.load_dataset(path) if path.exists() else None


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_header(*cells):
    print_row(*cells)
    print_row(*["-"] * len(cells))
