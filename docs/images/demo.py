"""Draws demo.png beside this file, from the folder that `aws-recon demo --out DIR` made.

python docs/images/demo.py DIR
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import xarray as xr
from matplotlib.dates import DateFormatter

from aws_recon import plots

record = xr.open_zarr(Path(sys.argv[1], "reconstruction.zarr"))
figure, (outage, fault) = plt.subplots(2, figsize=(9, 4.4), dpi=130, layout="constrained")
plots.series(record, "SIM003", "air_temperature", "2023-07-31T12", "2023-08-09T12", ax=outage)
plots.series(record, "SIM003", "wind_speed", "2023-07-06T12", "2023-07-15T12", ax=fault)
outage.get_legend().remove()
for ax, title in ((outage, "An outage, filled"), (fault, "A stuck anemometer, found and replaced")):
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold")
    ax.xaxis.set_major_formatter(DateFormatter("%d %b"))
outage.set_title("Simulated data, from aws-recon demo", loc="right", fontsize=9, color="#5a6675")
figure.savefig(Path(__file__).with_suffix(".png"))
