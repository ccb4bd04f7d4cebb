"""The `extract` stage: each station's predictors."""

import re
from dataclasses import asdict
from typing import Any

import fsspec
import numpy as np
import pandas as pd

from aws_recon.catalog.model import Catalog
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import PREDICTORS
from aws_recon.pipeline.cubes import Cube, frame_of
from aws_recon.pipeline.inputs import checksums, input_name
from aws_recon.pipeline.keys import key_of
from aws_recon.pipeline.parts import Slot
from aws_recon.pipeline.store import Schema
from aws_recon.pipeline.work import Parts, Work
from aws_recon.predictors.assemble import Extracted
from aws_recon.predictors.cells import OutsideGrid
from aws_recon.predictors.graph import attributes, extract_tasks, fingerprint
from aws_recon.readers.files import files_by_station

DOWNLOADS = "downloads"
_LARGEST_CHECKSUMMED = 2 * 10**9  # bytes in all
_CELL_UNITS = {"latitude": "degrees_north", "longitude": "degrees_east", "distance_km": "km"}
_PROVISIONAL = {"flag_values": [0, 1], "flag_meanings": "final provisional"}


def extract(work: Work, stations: list[str], timeline: Timeline) -> Parts:
    """A source that fails would fail for all stations, so it ends the run."""
    catalog, downloads = work.catalog, work.folder.url(DOWNLOADS)
    places = {place.id: place for place in catalog.places}
    prints = fingerprint(catalog, timeline, downloads) if catalog.predictors else {}
    axis = key_of(timeline)
    parts, errors = work.make(
        "extract",
        "Extracting predictors",
        {one: key_of(prints[one], places[one], axis) for one in stations if prints},
        lambda batch: extract_tasks(catalog, timeline, batch, downloads),
        _save,
        bearable=lambda error: isinstance(error, OutsideGrid),
    )
    work.give_up(errors, len(stations) - len(errors))
    return parts


def file_checksums(work: Work) -> dict[str, str]:
    """Of the predictors' files, by name. None for large grids, of which little is read."""
    catalog = work.catalog
    ids = {station.id for station in catalog.stations}
    urls, total = [], 0
    for pattern in {entry.files for entry in catalog.predictors if entry.files}:
        for url, _ in files_by_station(catalog.resolve(pattern), ids):
            if url.rstrip("/").endswith(".zarr"):
                continue
            filesystem, path = fsspec.url_to_fs(url)
            urls.append(url)
            total += filesystem.size(path) or 0
            if total > _LARGEST_CHECKSUMMED:
                return {}
    sums = checksums(work.folder, "predictor", urls)
    return {input_name(catalog, url): sums[url] for url in sorted(sums)}


def predictor_cube(catalog: Catalog, stations: list[str], timeline: Timeline, parts: Parts) -> Cube:
    """Without predictors, it holds only coordinates."""
    frame = frame_of(catalog, stations, timeline)
    cells = [part.notes["cells"] for part in parts.values()]
    for product in sorted(set().union(*cells)):
        for fact, units in _CELL_UNITS.items():
            values = [cell[product][fact] if product in cell else np.nan for cell in cells]
            name = re.sub(r"\W", "_", f"{product}_cell_{fact}")
            frame.coords[name] = ("station", values, {"units": units})
    held = {name: dtype for part in parts.values() for name, dtype in part.types.items()}
    described: dict[str, dict[str, Any]] = {}
    for name in filter(held.__contains__, PREDICTORS):
        products = {part.notes["products"].get(name) for part in parts.values()} - {None}
        described[name] = attributes(catalog, name) | {"source": ", ".join(sorted(products))}
        if (marks := f"{name}_provisional") in held:
            described[marks] = {"long_name": f"{name}: may yet be revised", **_PROVISIONAL}
    schema = Schema(frame, {name: held[name] for name in described}, described)
    return Cube(schema, {one: [parts[one]] if parts else [] for one in stations})


def holes(parts: Parts) -> pd.DataFrame:
    rows = [{"station": one} | hole for one, part in parts.items() for hole in part.notes["holes"]]
    return pd.DataFrame(rows, columns=["station", "predictor", "first", "last", "steps"])


def _save(slot: Slot, extracted: Extracted) -> None:
    provisional = {
        f"{name}_provisional": marks.astype(np.int8)
        for name, marks in extracted.provisional.items()
        if marks.any()
    }
    notes = {
        "products": extracted.products,
        "cells": {product: asdict(cell) for product, cell in extracted.cells.items()},
        "holes": extracted.holes,
    }
    slot.save(extracted.arrays | provisional, notes=notes)
