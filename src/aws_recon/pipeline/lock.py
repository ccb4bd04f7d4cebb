"""One run at a time in a folder. A lock never outlives its run for long."""

import json
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from uuid import uuid4

import psutil
from filelock import FileLock, Timeout

from aws_recon.errors import InputError
from aws_recon.pipeline.folder import PRIVATE, DiskFolder, Folder
from aws_recon.pipeline.text import without_credentials

LOCK = f"{PRIVATE}/lock"
_BEAT_SECONDS = 3.0
_SILENT_BEATS = 6  # after so many, a run on another computer counts as dead


@contextmanager
def locked(folder: Folder) -> Iterator[Callable[[], None]]:
    """Hold the folder. Gives a function that raises if the hold has since been lost."""
    hold = _system_lock if isinstance(folder, DiskFolder) else _lease
    with ExitStack() as stack:
        try:
            check = stack.enter_context(hold(folder))
        except InputError:
            raise
        except Exception as error:  # the first use of the storage; each kind has its own errors
            raise InputError(
                f"Cannot write to {folder}: {without_credentials(str(error))}. "
                "Check the place, and your rights or credentials for it."
            ) from None
        yield check


def _busy(folder: Folder) -> InputError:
    return InputError(
        f"Another aws-recon is at work in {folder}. Wait for it to end, or choose another --out."
    )


@contextmanager
def _system_lock(folder: Folder) -> Iterator[Callable[[], None]]:
    lock = FileLock(folder.path(LOCK))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise _busy(folder) from None
    try:
        yield lambda: None
    finally:
        lock.release()


@contextmanager
def _lease(folder: Folder) -> Iterator[Callable[[], None]]:
    """A file that its holder keeps rewriting. Others watch it change, so no clocks must agree."""
    holder = {"run": uuid4().hex, "host": socket.gethostname(), "pid": os.getpid()}
    ended = threading.Event()

    def held() -> bool:
        return folder.read_json(LOCK).get("run") == holder["run"]

    def check() -> None:
        if not held():
            raise _busy(folder)

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(Exception):  # the run itself reports storage that stays away
                if held():
                    folder.write(LOCK, json.dumps(holder | {"beat": time.time()}).encode())

    if (earlier := folder.read_json(LOCK)) and _alive(folder, earlier):
        raise _busy(folder)
    folder.write(LOCK, json.dumps(holder).encode())
    heart = threading.Thread(target=beat, daemon=True)
    heart.start()
    try:
        yield check
    finally:
        ended.set()
        heart.join()
        if held():
            folder.remove(LOCK)


def _alive(folder: Folder, holder: dict[str, Any]) -> bool:
    if holder["host"] == socket.gethostname() and not psutil.pid_exists(holder["pid"]):
        return False
    for _ in range(_SILENT_BEATS):
        time.sleep(_BEAT_SECONDS)
        if (now := folder.read_json(LOCK)) != holder:
            return bool(now)
    return False
