"""Reading files once for all stations, and keeping each station's share for later runs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from dask.delayed import Delayed, delayed

from aws_recon.core.station import Place
from aws_recon.core.tasks import opaque
from aws_recon.pipeline.folder import Folder
from aws_recon.predictors.cache import digest, kept_tracks, read_note, write_note
from aws_recon.predictors.sources import Job
from aws_recon.predictors.track import Track, joined, to_bytes

Reader = Callable[[Sequence[Place]], Iterable[tuple[str, Track]]]  # station id and a track of it


@dataclass(frozen=True)
class Block:
    """As much as one task reads."""

    version: str  # changes with the data
    read: Reader
    stations: Collection[str] | None = None  # if it serves only these
    after: Delayed | None = None  # the task that brings it


def block_tasks(job: Job, blocks: Sequence[Block], stations_at_once: int) -> dict[str, Delayed]:
    """Each station's tracks. They go through the cache, so no task holds the whole network."""
    top, cache = f"files/{job.entry.product}", opaque(job.cache)
    keys = {place: digest(place.id, place.latitude, place.longitude) for place in job.places}
    done = _done(job.cache, top, {block.version for block in blocks})
    readings = defaultdict(list)
    for block in blocks:
        served = (place for place in keys if block.stations is None or place.id in block.stations)
        new = [place for place in served if keys[place] not in done[block.version]]
        for start in range(0, len(new), stations_at_once):
            some = {place: keys[place] for place in new[start : start + stations_at_once]}
            reading = delayed(_read)(
                opaque(block.read), block.version, opaque(some), top, cache, block.after
            )
            readings[tuple(some)].append(reading)
    awaited = defaultdict(list)
    for places, tasks in readings.items():
        together = delayed(_wait)(*tasks)  # one edge for each station, not one for each block
        for place in places:
            awaited[place].append(together)
    versions = opaque([block.version for block in blocks])
    return {
        place.id: delayed(_collect)(cache, f"{top}/{key}", versions, *awaited[place])
        for place, key in keys.items()
    }


def _done(cache: Folder, top: str, versions: set[str]) -> dict[str, set[str]]:
    """For which stations each block has been read, whether or not it had anything for them."""
    version_of = {
        f"{top}/read/{name}": name.partition(".")[0] for name in cache.names(f"{top}/read")
    }
    done = defaultdict(set)
    for name, version in version_of.items():
        if version in versions:
            done[version].update(read_note(cache, name))
    return done


def _read(
    read: Reader, version: str, keys: dict[Place, str], top: str, cache: Folder, after: object
) -> None:
    found = defaultdict(list)
    for station, track in read(list(keys)):
        found[station].append(track)
    for place, key in keys.items():
        if place.id in found:
            cache.write(f"{top}/{key}/{version}", to_bytes(joined(found.pop(place.id))))
    stations = list(keys.values())
    write_note(cache, f"{top}/read/{version}.{digest(stations)}", stations)


def _wait(*after: object) -> None:
    pass


def _collect(cache: Folder, folder: str, versions: list[str], *after: object) -> list[Track]:
    kept = set(cache.names(folder))
    return kept_tracks(cache, (f"{folder}/{version}" for version in versions if version in kept))
