"""Text that is safe to show and to store."""

import re

# A password may hold slashes, but what follows a colon is a port if it is a number.
_LOGIN = re.compile(r'(?<=://)(?:[^/\s":]*:(?!\d+/)[^\s"]*@|[^/\s"]*@)')
_QUERY = re.compile(r'(://[^\s"?]*)\?[^\s"]*=[^\s"\\]*')
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def without_credentials(text: str) -> str:
    """URLs lose their user, password and query, which is where a signed URL has its key."""
    return _QUERY.sub(r"\1", _LOGIN.sub("", text))


def printable(text: str) -> str:
    """For a terminal, which would obey control characters."""
    return _CONTROL.sub("\ufffd", without_credentials(text))


def some(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(sorted(names)[:shown]) + more
