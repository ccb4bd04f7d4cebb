"""Whether a run after a release fills the new time as well as a full run does.

A real network is released without its last 90 days. Those are then added with outages cut into
them, and filled once by an update and once with --revise.

python benchmarks/update.py FOLDER geneva|pernambuco [--seed 1]
"""

import argparse
from pathlib import Path

import numpy as np
import xarray as xr
import yaml
from networks import DATA, load
from printing import print_header, print_row

import aws_recon
from aws_recon.cli import release
from aws_recon.core.flags import Check
from aws_recon.core.physics import turn
from aws_recon.core.variables import STANDARD

NEW_DAYS = 90


def outages(observations: xr.Dataset, random: np.random.Generator) -> list[dict[str, str]]:
    """About a quarter of the new time at each station, in outages of an hour to a week."""
    stamps, found = np.datetime_as_string(observations.time.values, "m"), []
    for station in map(str, observations.station.values):
        start = len(stamps) - 24 * NEW_DAYS
        while (start := start + random.integers(20, 130)) < len(stamps) - 200:
            last = start + int(min(random.lognormal(2.3, 1.5), 168))
            found.append({"station": station, "from": str(stamps[start]), "to": str(stamps[last])})
            start = last
    return found


def errors(record: xr.Dataset) -> dict[str, float]:
    """The RMSE, or for a direction the mean angle, on the values that the outages hid."""
    found = {}
    for name in filter(record.__contains__, STANDARD):
        truth = record[f"{name}_observed"].where(record[f"{name}_qc"] == Check.EXCLUDED).values
        hidden = np.isfinite(truth) & np.isfinite(record[name].values)
        pair = record[name].values[hidden], truth[hidden]
        if STANDARD[name].circular:
            found[name] = np.abs(turn(*pair)).mean()
        else:
            found[name] = np.sqrt(np.mean(np.subtract(*pair) ** 2))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one, for the results")
    parser.add_argument("network")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    (observations, predictors), source = load(given.network), DATA / given.network
    files = {"source": "files", "dataset": "station", "files": str(source / "predictors.nc")}
    plain = {
        "name": given.network,
        "stations": str(source / "observations.nc"),
        "observations": [{"files": str(source / "observations.nc"), "format": "netcdf"}],
        "predictors": [files] if predictors else [],
    }
    given.folder.mkdir(parents=True)
    catalog, out = given.folder / "catalog.yaml", given.folder / "out"
    first, last = observations.time.values[[0, -24 * (NEW_DAYS + 1)]].astype("M8[D]").tolist()
    catalog.write_text(yaml.safe_dump(plain | {"period": [first, last]}))
    aws_recon.run(catalog, out, "fill")
    release.command(str(out), "first")

    hidden = outages(observations, np.random.default_rng(given.seed))
    end = observations.time.values[-1].astype("M8[D]").tolist()
    catalog.write_text(yaml.safe_dump(plain | {"period": [first, end], "exclude": hidden}))
    updated, full = (
        errors(aws_recon.run(catalog, out, "fill", revise)) for revise in (False, True)
    )
    ratios = {name: updated[name] / full[name] for name in full}
    print_header("Variable", "Error of the update", "Of a full run", "Ratio")
    for name, ratio in ratios.items():
        print_row(name, f"{updated[name]:.3g}", f"{full[name]:.3g}", f"{ratio:.3f}")
    print_row("Geometric mean", "", "", f"{np.exp(np.log(list(ratios.values())).mean()):.3f}")


if __name__ == "__main__":
    main()
