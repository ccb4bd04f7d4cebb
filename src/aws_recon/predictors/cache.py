"""Where downloads, and what was read from files, are kept between runs."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from aws_recon.pipeline.folder import Folder
from aws_recon.predictors.track import Track, from_bytes


def digest(*parts: Any) -> str:
    """A name that is safe as a file's, and shows nothing of what went into it."""
    return hashlib.sha256(json.dumps(parts, default=repr).encode()).hexdigest()[:20]


def kept_tracks(cache: Folder, names: Iterable[str]) -> list[Track]:
    return [track for name in names for track in from_bytes(cache.read(name))]


def read_note(cache: Folder, name: str) -> Any:
    """None if there is none."""
    return json.loads(cache.read(name)) if cache.exists(name) else None


def write_note(cache: Folder, name: str, note: Any) -> None:
    cache.write(name, json.dumps(note).encode())
