"""A network's stores as the stages see them: what describes them, and tasks that read them."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
import xarray as xr
from dask.delayed import Delayed

from aws_recon.catalog.model import Catalog
from aws_recon.core.flags import AT_LIMIT, QC_BITS, Check
from aws_recon.core.metadata import INSTANT, attributes, declaration, split_name, unambiguous
from aws_recon.core.predictors import PROVISIONAL, breaks_in
from aws_recon.core.station import Arrays, Place, Station, station_from
from aws_recon.core.tasks import Network, opaque, task
from aws_recon.core.timeline import Timeline
from aws_recon.core.variables import Variables
from aws_recon.pipeline.receipts import Receipts
from aws_recon.pipeline.store import FORMAT, FORMAT_ATTRIBUTE, Chunk, Store
from aws_recon.storage.keys import digest, versions
from aws_recon.storage.text import without_credentials

_POSITIONS = {
    "latitude": {"standard_name": "latitude", "units": "degrees_north"},
    "longitude": {"standard_name": "longitude", "units": "degrees_east"},
    "elevation": {"long_name": "elevation above sea level", "units": "m"},
}
_LABELS = ("name", "country", "wigos_id")


@dataclass(frozen=True)
class Header:
    """What a store says besides its arrays and its catalog."""

    timeline: Timeline
    attributes: dict[str, dict[str, Any]]  # of each array
    inputs: dict[str, str]  # the checksum of each file that went into it
    coordinates: dict[str, Any] = field(default_factory=dict)  # beyond those of `frame_of`


@dataclass(frozen=True, eq=False)
class Cube:
    """A finished store, published or still a draft."""

    store: Store
    key: str  # of all that it holds
    header: Header
    frame: xr.Dataset  # its coordinates and attributes
    rows: dict[str, dict[str, Chunk]]  # by station, in the store's order
    receipts: Receipts  # of the tasks that wrote the rows

    @cached_property
    def index(self) -> dict[str, int]:
        return {station: row for row, station in enumerate(self.rows)}

    @cached_property
    def digests(self) -> dict[str, str]:
        """Of each station's arrays."""
        return {station: digest(chunks) for station, chunks in self.rows.items()}


def frame_of(catalog: Catalog, stations: Sequence[str], timeline: Timeline) -> xr.Dataset:
    """The coordinates and attributes that every cube of a catalog has."""
    by_id = {entry.id: entry for entry in catalog.stations}
    entries = [by_id[station] for station in stations]
    coordinates: dict[str, Any] = {
        "station": ("station", np.array(stations, object), {"long_name": "station id"}),
        "time": ("time", timeline.stamps, {"standard_name": "time", "bounds": "time_bnds"}),
        "time_bnds": (("time", "nv"), timeline.bounds),
    }
    for name, described in _POSITIONS.items():
        coordinates[name] = ("station", [getattr(one.place, name) for one in entries], described)
    for name in _LABELS:
        if any(labels := [getattr(entry, name) or "" for entry in entries]):
            coordinates[name] = ("station", np.array(labels, object))
    plain = catalog.model_dump(mode="json", by_alias=True)
    for section in ("observations", "predictors"):
        plain[section] = json.loads(without_credentials(json.dumps(plain[section])))
    given = {name: text for name, text in catalog.attributes.items() if name != "coordinates"}
    provenance = {
        FORMAT_ATTRIBUTE: FORMAT,
        "catalog": json.dumps(plain),
        "versions": json.dumps(versions()),
    }
    return xr.Dataset(
        coords=coordinates,
        attrs={"title": catalog.name} | given | provenance | declaration(catalog.table),
    )


def described(
    catalog: Catalog, names: Iterable[str], earlier: Header | None = None
) -> dict[str, dict[str, Any]]:
    """Each array's attributes, with what the catalog says of its sensor.

    `earlier` is the header of the store that these arrays were made from.
    """
    found, names = {}, sorted(set(names))
    for name in names:
        column, role = split_name(name)
        sensor = catalog.sensor_attributes(column) if role in ("", "observed") else {}
        if sensor.get("statistic") == "point" and not catalog.day:
            single = f"{column}_sample_qc" not in names  # or else an hour is a mean of instants
            if earlier:
                single = earlier.attributes[column].get("cell_methods") == INSTANT
            if single:
                sensor["cell_methods"] = INSTANT
        found[name] = unambiguous(name, attributes(name, catalog.table) | sensor, names)
    return found


def blank(dtype: Any, shape: Any) -> np.ndarray:
    """What a station has of an array that it lacks."""
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 0, dtype)


def network_from(
    catalog: Catalog, values: Cube, predictors: Cube, stations: Iterable[str]
) -> Network:
    """Each `Station` is read from the two stores by the task that first needs it."""
    places, timeline = {place.id: place for place in catalog.places}, values.header.timeline
    columns = catalog.table.among(values.header.attributes)
    changes = breaks_in(predictors.header.attributes)
    shared = opaque(timeline), opaque(catalog.table), opaque(columns), opaque(changes)

    @cache
    def load(station: str) -> Delayed:
        rows = [
            (one.store, one.index[station], [*one.rows[station]]) for one in (values, predictors)
        ]
        own = places[station], catalog.breaks_of(station), *rows
        return task(_load_station, *shared, *map(opaque, own))

    types = dict.fromkeys(columns, np.dtype(np.float64))
    return Network([places[station] for station in stations], timeline, types, load, catalog.table)


_Row = tuple[Store, int, Collection[str]]  # a station's row of a store, and the arrays that it has


def _load_station(
    timeline: Timeline,
    variables: Variables,
    columns: Sequence[str],
    predictor_breaks: dict[str, np.datetime64],
    place: Place,
    breaks: Sequence[np.datetime64],
    values: _Row,
    predictors: _Row,
) -> Station:
    """With every companion, but for QC's own account, which would triple a batch's memory.

    Of that, the fill needs only the corrected steps, and the readings just past a limit.
    """
    store, row, names = values
    roles = {name: split_name(name)[1] for name in names}
    arrays: Arrays = dict.fromkeys(columns, blank(np.float64, len(timeline)))
    arrays |= store.read(
        row, (name for name in names if roles[name] not in ("observed", "verdict"))
    )
    for name in [name for name in names if roles[name] == "qc"]:
        if (arrays[name] & QC_BITS(AT_LIMIT)).any():
            arrays |= store.read(row, [f"{split_name(name)[0]}_observed"])
        elif not (arrays[name] & QC_BITS(Check.CORRECTED)).any():
            del arrays[name]
    store, row, names = predictors
    modelled = store.read(row, (name for name in names if not name.endswith(PROVISIONAL)))
    return station_from(place, timeline, arrays, modelled, breaks, variables, predictor_breaks)
