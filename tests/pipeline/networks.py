"""Tiny networks in files, and ways to compare and disturb their runs."""

import errno
import multiprocessing.forkserver
import os
import resource
import signal
import sys
import time

import numpy as np
import pandas as pd
import xarray as xr
import yaml

import aws_recon
from aws_recon.demo.simulate import simulate
from aws_recon.pipeline.opening import opened
from aws_recon.storage.folder import Folder

STORES = ("observations.zarr", "predictors.zarr", "checked.zarr", "reconstruction.zarr")
VARIABLES = {
    "air_temperature": {"column": "air_temperature", "units": "degC"},
    "precipitation": {"column": "precipitation", "units": "mm"},
}


def write_files(folder, stations=3, days=40, **options):
    """Hourly files, one for each station and month. Returns the catalog's path."""
    observations, predictors = simulate(stations, days, start="2023-07-01", faults=False, **options)
    (folder / "raw").mkdir(parents=True)
    for station in observations.station.values:
        table = observations[list(VARIABLES)].sel(station=station).reset_coords(drop=True)
        for month, rows in table.to_dataframe().round(2).groupby(lambda time: time.month):
            rows.to_csv(folder / "raw" / f"{station}_{month:02}.csv")
    predictors[["air_temperature"]].to_netcdf(folder / "model.nc", engine="scipy")
    catalog = {
        "name": "tiny",
        "stations": [
            {"id": str(one.station.item())}
            | {name: one[name].item() for name in ("latitude", "longitude", "elevation")}
            for one in observations.air_temperature
        ],
        "observations": [
            {
                "files": "raw/{station}_*.csv",
                "time": {"columns": ["time"], "zone": "UTC"},
                "variables": VARIABLES,
            }
        ],
        "predictors": [{"source": "files", "dataset": "station", "files": "model.nc"}],
        "qc": {"preset": "basic"},
        "fill": {"method": "linear"},
    }
    (folder / "catalog.yaml").write_text(yaml.safe_dump(catalog))
    return folder / "catalog.yaml"


def settings(catalog):
    return yaml.safe_load(catalog.read_text())


def edit(catalog, **sections):
    catalog.write_text(yaml.safe_dump(settings(catalog) | sections))


def change_a_value(path, by=1.0):
    table = pd.read_csv(path)
    table.loc[table.air_temperature.first_valid_index(), "air_temperature"] += by
    table.to_csv(path, index=False)


def flip_a_bit(path, at=None):
    """As a failing disk does: size and date stay."""
    data, status = bytearray(path.read_bytes()), path.stat()
    data[len(data) // 2 if at is None else at] ^= 4
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def load(out, store="reconstruction.zarr"):
    return xr.open_zarr(f"{out}/{store}", chunks=None).load()


def contents(folder):
    """Each result's bytes. NetCDF files say when they were written, so only their names count."""
    return {
        name: b"" if name.endswith(".nc") else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
        and not (name := path.relative_to(folder).as_posix()).startswith(
            (".aws-recon", "downloads")
        )
    }


def same_values(one, other):
    return one.keys() == other.keys() and all(
        np.array_equal(one[name], other[name], equal_nan=True) for name in one
    )


def forks():
    """Real processes, forked from one that has done the imports."""
    context = multiprocessing.get_context("forkserver")
    heavy = ["s3fs", "lightgbm", "pint"]
    context.set_forkserver_preload(["aws_recon.pipeline.api", "aws_recon.cli", *heavy])
    multiprocessing.forkserver.ensure_running()
    return context


def start_process(target, *args):
    process = forks().Process(target=target, args=args)
    process.start()
    return process


def in_process(target, *args):
    process = start_process(target, *args)
    process.join()
    return process.exitcode


def run_until_killed(catalog, out, changes, until="report"):
    """Dies, as by kill -9, just before it would change the disk for the nth time."""
    _at_change(changes, lambda: os.kill(os.getpid(), signal.SIGKILL))
    aws_recon.run(catalog, out, until)


def run_until_moving(catalog, out, name):
    """Dies, as by kill -9, just before something would be moved to `name`."""

    def die(event, args):
        if event == "os.rename" and args[0] != args[1] and str(args[1]) == f"{out}/{name}":
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(die)
    aws_recon.run(catalog, out)


def run_until_full(catalog, out, changes, largest):
    """The disk takes no file above `largest` bytes, and no file at all after some changes."""

    def refuse(event, args):
        if event == "open" and str(args[0]).startswith(str(out)) and args[2] & os.O_CREAT:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    _at_change(changes, lambda: sys.addaudithook(refuse))
    resource.setrlimit(resource.RLIMIT_FSIZE, (largest, largest))
    sys.argv = ["aws-recon", "run", str(catalog), "--out", str(out), "--workers", "1"]
    from aws_recon.cli import main

    main()


def hold(catalog, out):
    with opened(catalog, out):
        (out / "held").touch()
        time.sleep(60)


def run_until_killed_online(catalog, url, environment, unwritten):
    """Dies just before it would put the file `unwritten` on the object store."""
    os.environ.update(environment)
    copy_all = Folder.copy_all

    def copy_or_die(folder, sources):
        if unwritten in sources:
            os.kill(os.getpid(), signal.SIGKILL)
        copy_all(folder, sources)

    Folder.copy_all = copy_or_die
    aws_recon.run(catalog, url, "fill")


def _at_change(number, action):
    seen = []

    def count(event, args):
        if event in ("os.rename", "os.remove"):
            seen.append(event)
            if len(seen) == number:
                action()

    sys.addaudithook(count)
