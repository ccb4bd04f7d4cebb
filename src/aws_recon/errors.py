"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A mistake in the input. The message names the file, the place and the remedy."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name: the likeliest one meant, and the valid ones."""
    names = list(known)
    close = get_close_matches(name.lower(), names, n=1)
    guess = f"Did you mean {close[0]!r}? " if close else ""
    return f"{guess}Choose from: {', '.join(names)}."


def require(module: str, extra: str) -> ModuleType:
    """Import an optional library, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"This needs the `{extra}` extra of aws-recon, as {module} cannot be imported. "
            f'In the aws-recon folder, run: pip install ".[{extra}]"'
        ) from error
