"""File names for stations, whose ids may hold any text."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # on Windows
_LONGEST = 50  # characters, of up to four bytes each


def file_stems(ids: Iterable[str]) -> dict[str, str]:
    """Each id as a file name without its suffix, distinct even where the disk ignores case.

    An id that is safe stays as it is. Any other is made safe and gets a digest of itself.
    """
    ids = list(ids)
    alike = Counter(_folded(station) for station in ids)
    stems = {}
    for station in ids:
        safe = re.sub(r"^[-. ]|[^\w\-. ]|[. ]$", "_", station[:_LONGEST])
        if not safe or safe != station or _RESERVED.fullmatch(safe) or alike[_folded(station)] > 1:
            safe = f"{safe.replace('.', '_')}-{hashlib.sha256(station.encode()).hexdigest()[:8]}"
        stems[station] = safe
    return stems


def _folded(station: str) -> str:
    return unicodedata.normalize("NFD", station).casefold()
