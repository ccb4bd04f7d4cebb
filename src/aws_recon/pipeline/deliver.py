"""The `export` and `report` stages, which work on the reconstruction a station at a time."""

import json
from collections.abc import Mapping, Sequence
from tempfile import gettempdir
from typing import Any

from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.evaluation.accuracy import accuracy
from aws_recon.export.names import file_stems
from aws_recon.export.netcdf import station_netcdf
from aws_recon.export.spreadsheet import csv_bytes, read_csv
from aws_recon.pipeline.cluster import compute
from aws_recon.pipeline.cubes import Cube
from aws_recon.pipeline.neighbours import rules_of
from aws_recon.pipeline.outputs import Basis, Record, new_draft
from aws_recon.pipeline.receipts import TABLE, Output, Receipt, Receipts
from aws_recon.pipeline.store import Store
from aws_recon.pipeline.work import Job, Work
from aws_recon.report.build import report_html
from aws_recon.report.digest import Digest, budget, station_digest
from aws_recon.report.health import health_table
from aws_recon.storage.keys import checksum, key_of

REPORT, SENSORS = "report.html", "sensors.csv"
_REPORTED = ("episodes", "ingest", "reliance", "accuracy", "summary", "predictor_holes")
_DIGEST = "digest.json"


def netcdf_names(catalog: Catalog) -> dict[str, str]:
    stems = file_stems(station.id for station in catalog.stations)
    return {station: f"netcdf/{stem}.nc" for station, stem in stems.items()}


def export(work: Work, cube: Cube, checked: Receipts, basis: Basis) -> Receipts:
    """Write each station's NetCDF file. While it is in memory, also sum it up for the report."""
    publication, folder = work.publication, work.cache.folder
    names, keys = netcdf_names(work.catalog), file_keys(work.catalog, cube)
    kept = folder.each(lambda one: publication.keep(names[one], keys[one], basis), keys)
    drafts, share = {one: new_draft() for one in keys if not kept[one]}, budget(len(keys))
    store = opaque(cube.store)
    job = Job(
        "digest",
        "Writing NetCDF",
        {one: key_of(key, share, checked[one].files) for one, key in keys.items()},
        lambda ids: {
            one: task(
                _delivered, store, cube.index[one], opaque(checked[one]), share, drafts.get(one)
            )
            for one in ids
        },
        redo=drafts,
    )
    digests, errors = work.do(job)
    work.give_up(errors, len(digests))
    for one in filter(drafts.__contains__, digests):
        publication.add(names[one], drafts[one], Record(keys[one], basis, [digests[one].notes]))
    return digests


def accuracy_table(work: Work, network: Network, key: str) -> bytes:
    """`key` stands for the whole network, from which the sample is drawn."""
    settings = work.catalog.fill

    def computed(tasks: list[Delayed]) -> Sequence[Any]:
        return list(compute({str(at): one for at, one in enumerate(tasks)}, "").values())

    def tasks(names: list[str]) -> dict[str, Delayed]:
        table = csv_bytes(accuracy(network, settings, computed))
        return {"all": opaque(Output(files={TABLE: table}))}

    keys = {"all": key_of(key, settings)}
    job = Job("accuracy", "Measuring accuracy", keys, tasks, bearable=lambda error: False)
    return work.do(job)[0]["all"].file(TABLE)


def report(
    work: Work,
    cube: Cube,
    digests: Receipts,
    basis: Basis,
    below: Mapping[str, tuple[Cube, Receipts]],
) -> None:
    """`below` are the subnetworks, by name."""
    publication, summed_up = work.publication, _summed_up(digests)
    publication.add_file(SENSORS, csv_bytes(health_table(summed_up, cube.header.timeline)), basis)
    tables = {
        name: data
        for name in sorted(publication.standing(basis))
        if name.endswith(".csv")
        and (name.removesuffix(".csv") in _REPORTED or name.startswith("evaluation/"))
        and (data := publication.read(name))
    }
    marks = {name: checksum(data) for name, data in tables.items()}
    shown = [digests, *(receipts for _, receipts in below.values())]
    key = key_of(basis, marks, [*below], [one.files for some in shown for one in some.values()])
    if not publication.keep(REPORT, key, basis):
        page = report_html(
            cube.frame.sel(station=list(digests)),
            summed_up,
            {name.removesuffix(".csv"): read_csv(data) for name, data in tables.items()},
            {name: (one.frame, _summed_up(own)) for name, (one, own) in below.items()},
        )
        publication.add_file(REPORT, page.encode(), basis, key)


def _summed_up(digests: Receipts) -> list[Digest]:
    return [json.loads(receipt.file(_DIGEST)) for receipt in digests.values()]


def file_keys(catalog: Catalog, cube: Cube) -> dict[str, str]:
    """Of all that a station's own file shows, so that a change to another leaves it alone."""
    entries, header = {entry.id: entry for entry in catalog.stations}, cube.header
    shared = key_of(
        catalog.name, catalog.attributes, catalog.variables, header.attributes, header.timeline
    )
    return {
        one: key_of(shared, entries[one], rules_of(catalog, [one]), digest)
        for one, digest in cube.digests.items()
    }


def _delivered(store: Store, row: int, checked: Receipt, share: int, draft: str | None) -> Output:
    """Its note is the checksum of the NetCDF file, if one is wanted at `draft`."""
    station = store.station(row)
    digest = station_digest(station, read_csv(checked.file(TABLE)), share)
    files = {_DIGEST: json.dumps(digest).encode()}
    if not draft:
        return Output(files=files)
    try:
        data = station_netcdf(station)
    except RuntimeError as error:  # all that the NetCDF library says of a full disk
        raise OSError(f"Cannot write in {gettempdir()} ({error}). Is its disk full?") from error
    checked.slot.cache.folder.write(draft, data)
    return Output(files=files, notes=checksum(data))
