"""One core for each task's linear algebra.

Threaded sums round differently, and results must not depend on the number of cores.
"""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_held = ExitStack()
_tasks = 0


@contextmanager
def one_core() -> Iterator[None]:
    """Most builds have one limit for the process: the first task in sets it, the last lifts it."""
    global _tasks
    with _lock:
        if not _tasks:
            # Only the thread that set the limit can lift it, and that task may not be the last.
            owner = _held.enter_context(ThreadPoolExecutor(1))
            limit = ExitStack()
            owner.submit(lambda: limit.enter_context(_libraries().limit(limits=1))).result()
            _held.callback(lambda: owner.submit(limit.close).result())
        _tasks += 1
    try:
        with _libraries().limit(limits=1):  # for builds with a limit for each thread
            yield
    finally:
        with _lock:
            _tasks -= 1
            if not _tasks:
                _held.close()


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  it brings its own BLAS, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")
