"""Reading files once for all stations, and keeping each station's share for later runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dask.delayed import Delayed

from aws_recon.core.station import Place
from aws_recon.core.tasks import opaque, task
from aws_recon.pipeline.folder import Folder
from aws_recon.predictors.cache import digest, kept_tracks
from aws_recon.predictors.sources import Job
from aws_recon.predictors.track import Track, joined, to_bytes

Reader = Callable[[Sequence[Place]], Iterable[tuple[str, Track]]]  # station id and a track of it


@dataclass(frozen=True)
class Block:
    """As much as one task reads."""

    version: str  # changes with the data
    read: Reader
    station: str | None = None  # if it serves only one
    after: Delayed | None = None  # the task that brings it


def block_tasks(job: Job, blocks: Sequence[Block], stations_at_once: int) -> dict[str, Delayed]:
    """Each station's tracks. They go through the cache, so no task holds the whole network."""
    folders = {place.id: _folder(job.entry.product, place) for place in job.places}
    kept = {station: set(job.cache.names(folder)) for station, folder in folders.items()}
    names, awaited = defaultdict(list), defaultdict(list)
    for block in blocks:
        served = [place for place in job.places if block.station in (None, place.id)]
        for place in served:
            names[place.id].append(f"{folders[place.id]}/{block.version}")
        new = [place for place in served if block.version not in kept[place.id]]
        for start in range(0, len(new), stations_at_once):
            some = new[start : start + stations_at_once]
            targets = {place: names[place.id][-1] for place in some}
            reading = task(
                _read, opaque(block.read), opaque(targets), opaque(job.cache), block.after
            )
            for place in some:
                awaited[place.id].append(reading)
    return {
        station: task(kept_tracks, opaque(job.cache), opaque(names[station]), *awaited[station])
        for station in folders
    }


def _folder(product: str, place: Place) -> str:
    return f"files/{product}/{digest(place.id, place.latitude, place.longitude)}"


def _read(read: Reader, targets: dict[Place, str], cache: Folder, after: object) -> None:
    found = defaultdict(list)
    for station, track in read(list(targets)):
        found[station].append(track)
    for place, name in targets.items():
        cache.write(name, to_bytes(joined(found.pop(place.id, []))))
