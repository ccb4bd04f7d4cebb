"""The `extract` stage: each station's predictors."""

import re
from dataclasses import asdict
from functools import partial
from typing import Any

import fsspec
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from aws_recon.core.predictors import BREAK, PROVISIONAL, in_order
from aws_recon.core.timeline import Timeline
from aws_recon.pipeline import outputs
from aws_recon.pipeline.cubes import Cube, Header
from aws_recon.pipeline.inputs import checksums, input_name
from aws_recon.pipeline.progress import say
from aws_recon.pipeline.receipts import Output, Receipts
from aws_recon.pipeline.work import Job, Work
from aws_recon.predictors.assemble import Extracted
from aws_recon.predictors.cells import OutsideGrid
from aws_recon.predictors.downloads import drop_damaged
from aws_recon.predictors.graph import attributes, extract_tasks, fingerprint
from aws_recon.readers.files import files_by_station
from aws_recon.storage.cache import Cache
from aws_recon.storage.keys import key_of

DOWNLOADS = "downloads"
_LARGEST_CHECKSUMMED = 2 * 10**9  # bytes in all
_CELL_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east", "distance_km": "km"}
_MARKS = {"flag_values": [0, 1], "flag_meanings": "final provisional"}


def extract(work: Work, stations: list[str], timeline: Timeline) -> Cube:
    """A source that fails would fail for all stations, so it ends the run.

    Without predictors, the store holds only coordinates.
    """
    catalog, downloads = work.catalog, Cache(work.top, DOWNLOADS)
    if damaged := drop_damaged(downloads):
        say("Some downloads were damaged, and are fetched again.")
    places, axis = {place.id: place for place in catalog.places}, key_of(timeline)
    prints = fingerprint(catalog, timeline, downloads)
    listed = {one: work.subnetwork.twins.get(one, one) for one in stations}

    def tasks(batch: list[str]) -> dict[str, Delayed]:
        by_place = extract_tasks(catalog, timeline, [listed[one] for one in batch], downloads)
        return {one: by_place[listed[one]] for one in batch}

    job = Job(
        "extract",
        "Extracting predictors" if catalog.predictors else "",
        {one: key_of(prints[listed[one]], places[one], axis) for one in stations},
        tasks,
        _output,
        bearable=lambda error: isinstance(error, OutsideGrid),
        redo=stations if damaged else (),
    )
    written = work.write_cube(outputs.PREDICTORS, job, partial(_header, work, timeline))
    if isinstance(written, Cube):
        _warn_of_moved_cells(written.receipts)
        _tell_of_breaks(written.receipts)
        return written
    rest = [one for one in stations if one not in written]
    work.give_up(written, len(rest))
    return extract(work, rest, timeline)


def holes(receipts: Receipts) -> pd.DataFrame:
    rows = [{"station": one} | hole for one in receipts for hole in receipts[one].notes["holes"]]
    return pd.DataFrame(rows, columns=["station", "predictor", "first", "last", "steps"])


def _warn_of_moved_cells(receipts: Receipts) -> None:
    for station, receipt in receipts.items():
        for product, cell in receipt.notes["cells"].items():
            if cell["moved"]:
                say(
                    f"Warning: {product} gives {station} another cell than its own, "
                    f"{cell['distance_km']:.1f} km away. Its own may be sea, or at another height."
                )


def _breaks(receipts: Receipts) -> dict[str, str]:
    """By predictor, the first stamp at which any station's series is made another way."""
    found = (pair for one in receipts.values() for pair in one.notes.get("breaks", {}).items())
    return dict(sorted(((name, str(stamp)) for name, stamp in found), reverse=True))


def _tell_of_breaks(receipts: Receipts) -> None:
    for name, stamp in _breaks(receipts).items():
        say(
            f"{name} is made another way from {stamp[:10]} on, as when provisional values follow "
            "the final ones. The two parts are brought to one level before use."
        )


def _header(work: Work, timeline: Timeline, receipts: Receipts) -> Header:
    cells, coordinates = [receipt.notes["cells"] for receipt in receipts.values()], {}
    for product in sorted(set().union(*cells)):
        for fact, units in _CELL_UNITS.items():
            values = [cell[product][fact] if product in cell else np.nan for cell in cells]
            name = re.sub(r"\W", "_", f"{product}_cell_{fact}")
            coordinates[name] = ("station", values, {"units": units})
    held = {name for receipt in receipts.values() for name in receipt.chunks}
    described: dict[str, dict[str, Any]] = {}
    breaks = _breaks(receipts)
    for name in sorted((one for one in held if not one.endswith(PROVISIONAL)), key=in_order):
        products = {one.notes["products"].get(name) for one in receipts.values()} - {None}
        described[name] = attributes(name, products, timeline)
        if name in breaks:
            described[name][BREAK] = breaks[name]
        if (marks := name + PROVISIONAL) in held:
            described[marks] = {"long_name": f"{name}: may yet be revised", **_MARKS}
    return Header(timeline, described, _file_checksums(work), coordinates)


def _file_checksums(work: Work) -> dict[str, str]:
    """Of the predictors' files, by name. None for large grids, of which little is read."""
    catalog = work.catalog
    ids = {station.id for station in catalog.stations}
    urls, total = [], 0
    for pattern in {one for entry in catalog.predictors for one in entry.patterns}:
        for url, _ in files_by_station(catalog.resolve(pattern), ids):
            if url.rstrip("/").endswith(".zarr"):
                continue
            filesystem, path = fsspec.url_to_fs(url)
            urls.append(url)
            total += filesystem.size(path) or 0
            if total > _LARGEST_CHECKSUMMED:
                return {}
    sums = checksums(work.cache, "predictor", urls)
    return {input_name(catalog, url): sums[url] for url in sorted(sums)}


def _output(extracted: Extracted) -> Output:
    provisional = {
        name + PROVISIONAL: marks.astype(np.int8)
        for name, marks in extracted.provisional.items()
        if marks.any()
    }
    notes = {
        "products": extracted.products,
        "cells": {product: asdict(cell) for product, cell in extracted.cells.items()},
        "holes": extracted.holes,
        "breaks": extracted.breaks,
    }
    return Output(extracted.arrays | provisional, notes=notes)
