"""The `export` and `report` stages, which work on the reconstruction a station at a time."""

import json
from collections.abc import Sequence
from tempfile import gettempdir
from typing import Any

import pandas as pd
import xarray as xr
from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.evaluation.accuracy import accuracy
from aws_recon.export.names import file_stems
from aws_recon.export.netcdf import station_netcdf
from aws_recon.export.spreadsheet import csv_bytes, read_csv
from aws_recon.pipeline.cluster import compute, outcomes
from aws_recon.pipeline.cubes import Cube
from aws_recon.pipeline.folder import Folder
from aws_recon.pipeline.keys import checksum, key_of
from aws_recon.pipeline.outputs import Basis, Publication
from aws_recon.pipeline.parts import Part, Slot
from aws_recon.pipeline.progress import showing
from aws_recon.pipeline.tables import TABLE
from aws_recon.pipeline.work import Parts, Work, stations_own
from aws_recon.report.build import report_html
from aws_recon.report.digest import budget, station_digest

REPORT = "report.html"
_REPORTED = ("episodes", "ingest", "reliance", "accuracy", "summary", "predictor_holes")
_DIGEST = "digest.json"


def netcdf_names(catalog: Catalog) -> dict[str, str]:
    stems = file_stems(station.id for station in catalog.stations)
    return {station: f"netcdf/{stem}.nc" for station, stem in stems.items()}


def export(work: Work, publication: Publication, cube: Cube, basis: Basis) -> None:
    names, keys = netcdf_names(work.catalog), station_keys(work.catalog, cube)
    due = [one for one in cube.rows if not publication.keep(names[one], keys[one], basis)]
    tasks = {
        one: task(_write_netcdf, station, opaque(work.folder), publication.draft(names[one]))
        for one, station in cube.station_tasks(due).items()
    }
    with showing("Writing NetCDF", len(tasks)) as advance:
        for one, outcome in outcomes(tasks, advance, stations_own).items():
            if isinstance(outcome, Exception):
                work.failures[one] = outcome
            else:
                publication.add_draft(names[one], keys[one], basis, outcome)


def accuracy_part(work: Work, network: Network, key: str) -> Part:
    """`key` stands for the whole network, from which the sample is drawn."""
    settings = work.catalog.fill

    def computed(tasks: list[Delayed]) -> Sequence[Any]:
        return list(compute({str(at): one for at, one in enumerate(tasks)}, "").values())

    return work.make(
        "accuracy",
        "Measuring accuracy",
        {"all": key_of(key, settings)},
        lambda names: {"all": opaque(csv_bytes(accuracy(network, settings, computed)))},
        _save_table,
        bearable=lambda error: False,
    )[0]["all"]


def report(work: Work, publication: Publication, cube: Cube, checked: Parts, basis: Basis) -> None:
    tables = {
        name: record.marks
        for name, record in publication.standing(basis).items()
        if name.endswith(".csv")
        and (name.removesuffix(".csv") in _REPORTED or name.startswith("evaluation/"))
        and publication.holds(name)
    }
    share = budget(len(cube.rows))
    digests, errors = work.make(
        "digest",
        "Drawing the report",
        {one: key_of(key, share) for one, key in station_keys(work.catalog, cube).items()},
        lambda ids: {
            one: task(_digest, station, opaque(checked[one]), share)
            for one, station in cube.station_tasks(ids).items()
        },
        _save_digest,
    )
    work.give_up(errors, len(digests))
    key = key_of(basis, tables, [part.digest for part in digests.values()])
    if not publication.keep(REPORT, key, basis):
        frames: dict[str, pd.DataFrame] = {
            name.removesuffix(".csv"): read_csv(publication.read(name)) for name in sorted(tables)
        }
        page = report_html(
            cube.schema.frame.sel(station=list(digests)),
            [json.loads(part.file(_DIGEST)) for part in digests.values()],
            frames,
        )
        publication.add_file(REPORT, page.encode(), basis, key)


def station_keys(catalog: Catalog, cube: Cube) -> dict[str, str]:
    """Of all that a station's own file shows, so that a change to another leaves it alone."""
    schema, entries = cube.schema, {entry.id: entry for entry in catalog.stations}
    shared = key_of(
        catalog.name, catalog.attributes, schema.attributes, schema.frame.time_bnds.values
    )
    return {
        station: key_of(shared, entries[station], [part.digest for part in parts])
        for station, parts in cube.rows.items()
    }


def _write_netcdf(station: xr.Dataset, folder: Folder, name: str) -> str:
    try:
        data = station_netcdf(station)
    except RuntimeError as error:  # all that the NetCDF library says of a full disk
        raise OSError(f"Cannot write in {gettempdir()} ({error}). Is its disk full?") from error
    folder.write(name, data)
    return checksum(data)


def _digest(station: xr.Dataset, checked: Part, share: int) -> dict[str, Any]:
    return station_digest(station, read_csv(checked.file(TABLE)), share)


def _save_digest(slot: Slot, digest: dict[str, Any]) -> None:
    slot.save(files={_DIGEST: json.dumps(digest).encode()})


def _save_table(slot: Slot, table: bytes) -> None:
    slot.save(files={TABLE: table})
