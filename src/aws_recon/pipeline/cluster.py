"""Where tasks run: this process, worker processes on this computer, or a cluster."""

import gc
import logging
import signal
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import dask
from dask.delayed import Delayed
from dask.sizeof import sizeof
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, as_completed, get_client

from aws_recon.core.station import Station
from aws_recon.errors import InputError
from aws_recon.pipeline.progress import say, showing
from aws_recon.qc.buddy import Buddy
from aws_recon.qc.ledger import Ledger
from aws_recon.qc.trial import Alone

_CONNECT_SECONDS = 10.0
# What a worker keeps in memory of the results that wait for a neighbour. The rest waits on disk.
# A result that is larger than this is written only once, however often it is read.
_WAITING_BYTES = 10_000_000
_LOCAL_SETTINGS = {
    "distributed.worker.memory.target": 1.0,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.spill-compression": False,  # it is read again within seconds
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
    # A long fit is no sign of a dead worker, and a laptop may sleep.
    "distributed.scheduler.worker-ttl": None,
    # It would drop a neighbour's copy, which the next task has to fetch again.
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.large-graph-warning-threshold": "1GB",
    # Dask's own setting hands each freed array back to the system, and takes it again at a cost.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 64 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 16 << 20,
    "distributed.nanny.pre-spawn-environ.MALLOC_ARENA_MAX": 1,  # or each thread hoards its own
}


@sizeof.register((Station, Alone, Ledger, Buddy))
def _size_of_fields(result: Any) -> int:
    """So that the scheduler moves tasks to stations, and a worker knows what it holds."""
    return sum(map(sizeof, vars(result).values()))


@dataclass
class _Pool:
    client: Client | None = None
    threads: int = CPU_COUNT  # for tasks that run in this process
    start: Callable[[], Client] | None = None  # put off until there is real work
    small: bool = False  # the work at hand is not worth that
    stack: ExitStack = field(default_factory=ExitStack)


_pool: ContextVar[_Pool] = ContextVar("pool")


@contextmanager
def cluster(workers: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """The command line's choice. Without it, tasks go to the current client, or to threads."""
    if workers and scheduler:
        raise InputError("Give --workers for this computer or --scheduler for a cluster, not both.")
    pool = _Pool(threads=workers or CPU_COUNT)
    with pool.stack:
        if scheduler:
            pool.client = pool.stack.enter_context(_connect(scheduler))
        elif pool.threads > 1:
            pool.start = lambda: _start_processes(pool)
        pool.stack.callback(_pool.reset, _pool.set(pool))
        yield


def keep_to_threads(small: bool = True) -> None:
    """Say whether what follows would be done before worker processes made up for their start."""
    _pool.get(_Pool()).small = small


def current_client() -> Client | None:
    """The client that tasks would go to now."""
    if pool := _pool.get(None):
        return pool.client
    try:
        return get_client()
    except ValueError:
        return None


def width() -> int:
    """How many tasks can run at once."""
    client = current_client()
    return max(sum(client.nthreads().values()), 1) if client else _pool.get(_Pool()).threads


def compute(tasks: Mapping[str, Delayed], label: str, light: bool = False) -> dict[str, Any]:
    """Each task's result. `light` work is not worth starting processes for."""
    with showing(label, len(tasks)) as advance:
        return outcomes(tasks, advance, lambda error: False, light)


def outcomes(
    tasks: Mapping[str, Delayed],
    advance: Callable[[float], None],
    bearable: Callable[[Exception], bool],
    light: bool = False,
) -> dict[str, Any]:
    """Each task's result, or its error if that is `bearable`. Any other error is raised."""
    if not tasks:
        return {}
    pool = _pool.get(_Pool())
    if pool.start and not (pool.client or pool.small or light):
        pool.client = pool.start()
    ended: dict[Any, Any] = {}

    def end(key: Any, outcome: Any) -> None:
        ended[key] = outcome
        advance(1)

    if client := current_client():
        _on_workers(client, list(tasks.values()), end, bearable)
    else:
        _on_threads(pool.threads, list(tasks.values()), end, bearable)
    return {name: ended[task.key] for name, task in tasks.items()}


def _on_threads(
    threads: int,
    tasks: list[Delayed],
    end: Callable[[Any, Any], None],
    bearable: Callable[[Exception], bool],
) -> None:
    waiting = {task.key: task for task in tasks}

    def note(key: Any, result: Any, *_: Any) -> None:
        if waiting.pop(key, None) is not None:
            end(key, result)

    try:
        # Leaving the pool waits for tasks that are under way, so none writes after an error.
        with ThreadPoolExecutor(threads) as pool:
            callbacks = [(None, None, None, note, None)]
            results = dask.compute(*tasks, scheduler="threads", pool=pool, callbacks=callbacks)
        for task, result in zip(tasks, results, strict=True):
            note(task.key, result)
    except Exception as error:
        if not bearable(error):
            raise
        if len(tasks) == 1:
            return note(tasks[0].key, error)
        # This scheduler stops at the first error without naming the task, so halve the rest.
        rest = list(waiting.values())
        for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
            _on_threads(threads, half, end, bearable)


def _on_workers(
    client: Client,
    tasks: list[Delayed],
    end: Callable[[Any, Any], None],
    bearable: Callable[[Exception], bool],
) -> None:
    futures = client.compute(tasks)
    try:
        for future in as_completed(futures, loop=client.loop):
            try:
                end(future.key, future.result())
            except Exception as error:
                if future.status != "error" or not bearable(error):
                    raise
                end(future.key, error)
    finally:
        client.cancel(futures)


def _connect(address: str) -> Client:
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Give --scheduler the address that the "
            "scheduler printed when it started, such as tcp://10.0.0.5:8786."
        ) from None
    if not client.nthreads():
        say("Waiting for the cluster's first worker.")
        client.wait_for_workers(1)
    return client


def _start_processes(pool: _Pool) -> Client:
    """Processes, because threads would queue for Python's lock and for NetCDF's."""
    pool.stack.enter_context(dask.config.set(_LOCAL_SETTINGS))
    workers = LocalCluster(
        n_workers=pool.threads,
        threads_per_worker=1,
        memory_limit=_WAITING_BYTES,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        silence_logs=logging.CRITICAL,
    )
    pool.stack.enter_context(workers)
    client = pool.stack.enter_context(Client(workers, set_as_default=False))
    client.run(_prepare_worker)
    return client


def _prepare_worker() -> None:
    # Ctrl-C reaches the workers too, and each would print a traceback. We stop them ourselves.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # importing makes no garbage, and looking for it takes a quarter of the time
    import_module("aws_recon.pipeline.run")  # all at once, rather than each in its first task
    gc.freeze()
    gc.enable()
