"""Draws demo.png beside this file, from the folder that `aws-recon demo --out DIR` made.

python docs/images/demo.py DIR
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.dates import DateFormatter

from aws_recon import plots
from aws_recon.core.series import runs

record = xr.open_zarr(Path(sys.argv[1], "reconstruction.zarr"))
figure, (outage, fault) = plt.subplots(2, figsize=(9, 4.4), dpi=130, layout="constrained")


def draw(ax, title, station, variable, first, last):
    margin = pd.Timedelta("60h")
    plots.series(record, station, variable, str(first - margin), str(last + margin), ax=ax)
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold")
    ax.xaxis.set_major_formatter(DateFormatter("%d %b"))


temperature = record.air_temperature_observed.isel(station=0)
starts, stops = runs(temperature.isnull().values)
gap = np.abs(stops - starts - 96).argmin()  # the one nearest to four days
ends = pd.to_datetime(record.time.values[[starts[gap], stops[gap] - 1]])
draw(outage, "An outage, filled", temperature.station.item(), "air_temperature", *ends)
outage.get_legend().remove()
outage.set_title("Simulated data, from aws-recon demo", loc="right", fontsize=9, color="#5a6675")

episodes = pd.read_csv(Path(sys.argv[1], "episodes.csv"), parse_dates=["from", "to"])
stuck = episodes.query("test == 'stuck' and verdict == 'rejected'").nlargest(1, "steps").iloc[0]
draw(fault, "A stuck sensor, found and replaced", *stuck[["station", "variable", "from", "to"]])
figure.savefig(Path(__file__).with_suffix(".png"))
