"""What the services share: keeping each piece as it arrives, and asking only for the rest."""

import datetime as dt
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dask.delayed import Delayed, delayed

from aws_recon.core.tasks import opaque
from aws_recon.errors import InputError
from aws_recon.pipeline.folder import Folder
from aws_recon.predictors.cache import kept_tracks
from aws_recon.predictors.spans import Offer, Piece, Span, lacking
from aws_recon.predictors.track import Track

logger = logging.getLogger(__name__)

RESUMES = "What was downloaded is kept: run the same command again to go on from there."
_PIECE = re.compile(r"(\d{4}-\d\d-\d\d)_(\d{4}-\d\d-\d\d)\.(final|provisional)")


class UnreachableError(InputError):
    """No answer came."""


@dataclass(frozen=True)
class Shelf:
    """The pieces of one series. A file's name is all the record there is, so none goes stale."""

    cache: Folder
    folder: str

    def pieces(self, wanted: Span) -> list[Piece]:
        names = (_PIECE.fullmatch(name) for name in sorted(self.cache.names(self.folder)))
        found = [
            Piece(Span(*map(dt.date.fromisoformat, name.group(1, 2))), name[3] == "final")
            for name in names
            if name
        ]
        return [piece for piece in found if piece.span.within(wanted).days]

    def holds(self, piece: Piece) -> bool:
        """Dask runs finished tasks again when it loses their worker, so each looks first."""
        kept = (one.span for one in self.pieces(piece.span) if one.final >= piece.final)
        return not piece.span.without(kept)

    def put(self, piece: Piece, data: bytes) -> None:
        self.cache.write(f"{self.folder}/{piece.name}", data)

    def tracks(self, wanted: Span, *after: object) -> list[Track]:
        """A task passes, as `after`, the downloads that it waits for."""
        return kept_tracks(self.cache, (f"{self.folder}/{one.name}" for one in self.pieces(wanted)))


def to_fetch(shelves: Sequence[Shelf], wanted: Span, ask: Callable[[], Offer]) -> list[list[Piece]]:
    """For each shelf. The service is not asked if all is final, nor needed if all is there."""
    kept = [shelf.pieces(wanted) for shelf in shelves]
    if not any(wanted.without(one.span for one in pieces if one.final) for pieces in kept):
        return [[] for _ in shelves]
    try:
        offer = ask()
    except UnreachableError as error:
        if any(wanted.without(one.span for one in pieces) for pieces in kept):
            raise
        logger.warning("Keeping the provisional predictors for now. %s", error)
        return [[] for _ in shelves]
    return [lacking(wanted, pieces, offer) for pieces in kept]


def in_lanes(requests: Sequence[Callable[[], None]], lanes: int) -> list[Delayed]:
    """Tasks of which at most `lanes` run at once, however many workers there are."""
    tasks: list[Delayed] = []
    for request in requests:
        before = tasks[-lanes] if len(tasks) >= lanes else None
        tasks.append(delayed(_download)(opaque(request), before))
    return tasks


def _download(request: Callable[[], None], after: object) -> None:
    request()
