"""ERA5-Land and ERA5 from Open-Meteo, which needs no account."""

import datetime as dt
import logging
from collections import defaultdict
from functools import partial

import httpx
import numpy as np
from dask.delayed import Delayed, delayed
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential

from aws_recon.catalog.model import Catalog
from aws_recon.catalog.predictors import PredictorSource
from aws_recon.core.physics import wind_components
from aws_recon.core.station import Place
from aws_recon.core.tasks import opaque
from aws_recon.errors import InputError
from aws_recon.predictors import allowance, spans
from aws_recon.predictors.cells import point
from aws_recon.predictors.downloads import RESUMES, Shelf, UnreachableError, in_lanes, to_fetch
from aws_recon.predictors.products import possible
from aws_recon.predictors.sources import Job
from aws_recon.predictors.spans import ONE_DAY, Offer, Piece, Span
from aws_recon.predictors.track import Track, to_bytes

logger = logging.getLogger(__name__)

_TERMS = "Open-Meteo is free for non-commercial use only, and must be credited (CC BY 4.0)"
_URL = "https://archive-api.open-meteo.com/v1/archive"
_FIRST_DAY, _LAG = dt.date(1940, 1, 1), 5 * ONE_DAY
_DAYS_AT_ONCE = 366
_ATTEMPTS = 6
_DIRECT = {
    "temperature_2m": "air_temperature",
    "dew_point_2m": "dew_point_temperature",
    "surface_pressure": "air_pressure",
    "precipitation": "precipitation",
    "shortwave_radiation": "solar_radiation",
}
_HOURLY = (*_DIRECT, "wind_speed_10m", "wind_direction_10m")
_SETTINGS = {
    "hourly": ",".join(_HOURLY),
    "models": "era5_seamless",  # the default changes model in 2017; era5_land alone lacks rain
    "elevation": "nan",  # the cell's own values, as from every other source
    "wind_speed_unit": "ms",
    "timezone": "GMT",
    "timeformat": "unixtime",
}


class _BusyError(InputError):
    """Worth asking again."""


def tracks(job: Job) -> dict[str, Delayed]:
    wanted = spans.days_of(job.timeline)
    offer = Offer(Span(_FIRST_DAY, spans.today() - _LAG), spans.reanalysis_provisional_from())
    shelf_of = {
        place.id: Shelf(job.cache, f"open-meteo/{place.latitude}_{place.longitude}")
        for place in job.places
    }
    places = {shelf_of[place.id].folder: place for place in job.places}.values()
    lacks = to_fetch([shelf_of[place.id] for place in places], wanted, lambda: offer)
    requests = [
        (shelf_of[place.id], place, year)
        for place, pieces in zip(places, lacks, strict=True)
        for piece in pieces
        for year in piece.cut(_DAYS_AT_ONCE)
    ]
    if calls := sum(_cost(piece) for _, _, piece in requests):
        limits = "{:,} a minute, {:,} an hour and {:,} a day".format(*allowance.LIMITS.values())
        logger.warning("%s. This run needs %.0f calls, of %s.", _TERMS, calls, limits)
    # One lane: requests never overlap, so one file can keep the count for all workers.
    downloads = in_lanes([partial(_fetch, job.entry, *request) for request in requests], 1)
    awaited = defaultdict(list)
    for (shelf, _, _), download in zip(requests, downloads, strict=True):
        awaited[shelf.folder].append(download)
    return {
        station: delayed(Shelf.tracks)(opaque(shelf), opaque(wanted), *awaited[shelf.folder])
        for station, shelf in shelf_of.items()
    }


def versions(entry: PredictorSource, catalog: Catalog) -> None:
    return None


def probe(entry: PredictorSource, catalog: Catalog) -> str:
    place, day = catalog.places[0], dt.date(2020, 1, 1)
    found = _ask(entry, place, Piece(Span(day, day + ONE_DAY), True), timeout=15)
    return f"{len(found[0].ends)} hours of {day} came for station {place.id}. {_TERMS}"


def _cost(piece: Piece) -> float:
    """In calls, as Open-Meteo counts them."""
    return max(1, piece.span.days / 14 * len(_HOURLY) / 10)


def _fetch(entry: PredictorSource, shelf: Shelf, place: Place, piece: Piece) -> None:
    if shelf.holds(piece):
        return
    for attempt in Retrying(
        retry=retry_if_exception_type((_BusyError, UnreachableError)),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_exponential(2),  # a minute in all, which outlasts the limit by the minute
        sleep=allowance.pause,
        reraise=True,
    ):
        with attempt:
            allowance.spend(shelf.cache, _cost(piece))
            found = _ask(entry, place, piece, timeout=120)
    if not piece.final:  # the latest days may still be empty: they are asked for again
        complete = found[0].ends[np.isfinite([track.values for track in found]).all(axis=0)]
        if not len(complete):
            return
        stop = (complete[-1] + found[0].step).astype("datetime64[D]").item()
        piece = Piece(Span(piece.span.start, stop), False)
    shelf.put(piece, to_bytes(found))


def _ask(entry: PredictorSource, place: Place, piece: Piece, timeout: float) -> list[Track]:
    latitude, longitude = point(place.latitude, place.longitude)
    dates = {"start_date": str(piece.span.start), "end_date": str(piece.span.stop - ONE_DAY)}
    query = {"latitude": str(latitude), "longitude": str(longitude), **dates, **_SETTINGS}
    try:
        reply = httpx.get(entry.url or _URL, params=query, timeout=timeout)
    except httpx.HTTPError as error:
        raise UnreachableError(
            f"Open-Meteo did not answer ({type(error).__name__}). Check the connection. {RESUMES}"
        ) from None
    said = f"Open-Meteo answered {reply.status_code} for station {place.id!r}: {reply.text[:200]}"
    if reply.status_code == 429 and any(word in reply.text for word in ("Daily", "Hourly")):
        wait = "until tomorrow" if "Daily" in reply.text else "an hour"
        raise InputError(f"{said}\nIts limit is shared by your network. Wait {wait}. {RESUMES}")
    if reply.status_code == 429 or reply.is_server_error:
        raise _BusyError(f"{said}\n{RESUMES}")
    if not reply.is_success:
        raise InputError(said)
    try:
        return _tracks_in(reply.json(), piece)
    except (KeyError, TypeError, ValueError):
        raise _BusyError(f"{said}\nThat is not the data that was asked for. {RESUMES}") from None


def _tracks_in(reply: dict, piece: Piece) -> list[Track]:
    hourly = reply["hourly"]
    ends = np.array(hourly["time"], "datetime64[s]").astype("datetime64[ns]")
    columns = {name: np.array(hourly[name], np.float64) for name in _HOURLY}
    if {len(ends), *map(len, columns.values())} != {24 * piece.span.days}:
        raise ValueError("The reply is cut short.")
    values = {predictor: columns[name] for name, predictor in _DIRECT.items()}
    speed, direction = columns["wind_speed_10m"], columns["wind_direction_10m"]
    wind = wind_components(speed, np.where(speed == 0, 0, direction))
    values["eastward_wind"], values["northward_wind"] = wind
    for predictor, series in values.items():
        possible(series, predictor, "Open-Meteo", "its usual units")
    cell = point(reply["latitude"], reply["longitude"])
    provisional = np.full(len(ends), not piece.final)
    return [Track(name, ends, series, provisional, cell=cell) for name, series in values.items()]
