"""The page itself: a template, with its style, its scripts and the data put inside."""

import base64
import hashlib
import json
from collections.abc import Mapping
from functools import partial
from importlib.metadata import version
from typing import Any
from urllib.parse import urlencode

import jinja2
import numpy as np
import pandas as pd
import xarray as xr

from aws_recon.core.flags import Source
from aws_recon.core.metadata import variables_of
from aws_recon.core.solar import solar_offset
from aws_recon.core.station import places_of
from aws_recon.core.timeline import HOUR, Timeline
from aws_recon.core.variables import Variables
from aws_recon.export.discovery import catalog_of
from aws_recon.export.netcdf import labels_of
from aws_recon.methods.holdout import JOINT, gap_classes
from aws_recon.report import style, views
from aws_recon.report.attention import findings
from aws_recon.report.digest import EPISODE_MARGIN, LONGEST_DETAILED, Digest
from aws_recon.report.health import POWER, RECENT_DAYS
from aws_recon.report.overview import Tally, accuracy_by_column, column_tally
from aws_recon.report.packing import pack_json
from aws_recon.report.tables import page_tables
from aws_recon.report.texts import LANGUAGES, Texts, page_file, translations

_SCRIPTS = (  # each uses those before it
    "dom", "data", "texts", "axes", "address", "series", "charts", "map", "sensors",
    "availability", "episodes", "station", "pointer", "hidden", "evaluation", "main",
)  # fmt: skip


def report_html(
    cube: xr.Dataset,
    digests: list[Digest],
    tables: Mapping[str, pd.DataFrame],
    subnetworks: Mapping[str, tuple[xr.Dataset, list[Digest]]] = {},
) -> str:
    """`cube` gives coordinates and attributes only. `tables` go by file name, without .csv.

    The `subnetworks` have pages of their own, in the folders of their names.
    """
    by_id = {digest["id"]: digest for digest in digests}
    digests = [by_id[str(station)] for station in cube.station.values]
    timeline, catalog = Timeline.of(cube), catalog_of(cube)
    variables = variables_of(cube)
    columns = variables.among(name for digest in digests for name in digest["columns"])
    scores = tables.get("accuracy", pd.DataFrame())
    accuracy = accuracy_by_column(scores)
    stations = _stations(cube, digests)
    data = _page_data(timeline, variables, columns) | {
        "stations": stations,
        "beside": [
            {fact: one[fact] for fact in ("id", "name", "latitude", "longitude", "shares", "page")}
            for name, subnetwork in subnetworks.items()
            for one in _linked(name, *subnetwork)
        ],
        "tables": page_tables(tables, variables),
    }
    script = "\n".join(page_file(f"{name}.js") for name in _SCRIPTS)
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "percent": style.percent,
        "display": partial(style.display_of, variables=variables),
        "figure": style.figure,
    }
    facts = {
        "name": catalog.get("name", "network"),
        "attributes": catalog.get("attributes", {}),
        "languages": LANGUAGES,
        "daily": timeline.daily,
        "total": Tally.of(one for digest in digests for one in digest["columns"].values()),
        "columns": {column: column_tally(digests, column) for column in columns},
        "leading": variables.leading(columns),
        "accuracy": accuracy,
        "gaps": [
            gap for gap in (*data["gaps"], JOINT) if any(gap in a.errors for a in accuracy.values())
        ],
        "stations": [(station, Tally.of(station["columns"].values())) for station in stations],
        "episodes": sum(len(digest["episodes"]) for digest in digests),
        "episodes_left_out": sum(digest["episodes_left_out"] for digest in digests),
        "evaluated": "evaluation/scores" in tables,
        "recent_days": RECENT_DAYS,
        "version": version("aws-recon"),
    }
    body = environment.from_string(page_file("body.html"), globals=facts)
    bodies = {
        texts.language: body.render(
            _=texts,
            outline=_outline(cube, timeline, texts),
            sample=_sample(scores, texts),
            findings=findings(cube, digests, accuracy, tables, texts),
            subnetworks=[_subnetwork(name, *one, texts) for name, one in subnetworks.items()],
        )
        for texts in map(Texts, LANGUAGES)
    }
    return environment.from_string(page_file("report.html")).render(
        name=facts["name"],
        bodies=bodies,
        colours=style.COLOURS,
        css=page_file("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=pack_json(data),
        # Numbers, base64 and the names of columns: nothing in it can end a script element.
        series=[json.dumps(digest["series"], separators=(",", ":")) for digest in digests],
    )


def _subnetwork(name: str, cube: xr.Dataset, digests: list[Digest], _: Texts) -> dict[str, Any]:
    return {
        "page": f"{name}/report.html",
        "outline": _outline(cube, Timeline.of(cube), _)[:3],
        "stations": [
            (one, Tally.of(one["columns"].values())) for one in _linked(name, cube, digests)
        ],
        "findings": [
            one
            for one in findings(cube, digests, {}, {}, _)
            if any(case.station is not None for case in one.cases)
        ],
    }


def _linked(name: str, cube: xr.Dataset, digests: list[Digest]) -> list[dict[str, Any]]:
    """A subnetwork's stations, each with its address in that report."""
    return [
        one | {"page": f"{name}/report.html#station?{urlencode({'station': one['id']})}"}
        for one in _stations(cube.sel(station=[digest["id"] for digest in digests]), digests)
    ]


def _page_data(timeline: Timeline, variables: Variables, columns: list[str]) -> dict[str, Any]:
    leading = variables.leading(columns)
    return {
        "first": int(timeline.stamps[0].astype("datetime64[ms]").astype(np.int64)),
        "steps": len(timeline),
        "per_day": timeline.steps_per_day,
        "daily": timeline.daily,
        "languages": list(LANGUAGES),
        "texts": translations(),
        "sources": {int(source): source.name.lower() for source in Source},
        "power": POWER,
        "outside": views.State.OUTSIDE,
        "margin": EPISODE_MARGIN,
        "longest_detailed": LONGEST_DETAILED,
        "gaps": [gap.name for gap in gap_classes(timeline)],
        "stacks": {"before": views.BEFORE, "after": views.AFTER_DRAWN},
        "columns": {
            column: vars(style.display_of(column, variables))
            | {
                "aggregation": variables.aggregation_of(column),
                "leading": column in leading,
                "variable": variables[column].name,
            }
            for column in columns
        },
    }


def _stations(cube: xr.Dataset, digests: list[Digest]) -> list[dict[str, Any]]:
    names, countries, wigos_ids = (labels_of(cube, one) for one in ("name", "country", "wigos_id"))
    stations = []
    for index, (place, digest) in enumerate(zip(places_of(cube), digests, strict=True)):
        longitude = (place.longitude + 180) % 360 - 180
        facts = (
            countries[index],
            f"{abs(place.latitude):.3f}°{'NS'[place.latitude < 0]}",
            f"{abs(longitude):.3f}°{'EW'[longitude < 0]}",
            f"{place.elevation:.0f} m" if np.isfinite(place.elevation) else "",
            wigos_ids[index] and f"WIGOS {wigos_ids[index]}",
        )
        stations.append(
            {name: digest[name] for name in ("id", "block", "columns", "episodes", "sensors")}
            | {
                "index": index,
                "name": names[index] if names[index] != place.id else "",
                "latitude": place.latitude,
                "longitude": longitude,
                "offset": solar_offset(longitude),
                "facts": " · ".join(filter(None, facts)),
                "shares": Tally.of(digest["columns"].values()).shares,
            }
        )
    return stations


def _outline(cube: xr.Dataset, timeline: Timeline, _: Texts) -> list[str]:
    catalog = catalog_of(cube)
    ends = timeline.stamps[0], (timeline.stamps if timeline.daily else timeline.starts)[-1]
    first, last = np.datetime_as_string(np.array(ends), "D")
    day = catalog.get("day")
    step = _("days ending at {ends} (zone {zone})", **day) if day else _("daily")
    if not timeline.daily:
        every = _("every {length}, in UTC", length=_.duration(timeline.step / HOUR))
        step = _("hourly, in UTC") if timeline.step == HOUR else every
    method = catalog.get("fill", {}).get("method")
    methods = dict.fromkeys(method.values() if isinstance(method, dict) else [method])
    sources = [one.get("dataset") or one["source"] for one in catalog.get("predictors", [])]
    names = ", ".join(_("station files") if s == "station" else s for s in dict.fromkeys(sources))
    return [
        _("{n} station|{n} stations", n=cube.sizes["station"]),
        _("{first} to {last}", first=first, last=last),
        step,
        *([_("filled by {method}", method=", ".join(methods))] if method else []),
        _("predictors from {sources}", sources=names) if sources else _("no predictors"),
    ]


def _sample(scores: pd.DataFrame, _: Texts) -> str:
    """Where the hidden values came from."""
    if scores.empty:
        return ""
    stations = _("{n} station|{n} stations", n=len(set(scores["station"].dropna()) - {""}))
    span = _("{first} to {last}", first=scores["first"].iloc[0], last=scores["last"].iloc[0])
    return f"{stations}, {span}"
