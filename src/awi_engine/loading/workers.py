"""Mappers for `survey`: this machine's cores, or a Dask cluster. Both get files' names and send back results."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from awi_engine.core.errors import AwiError
from awi_engine.loading.survey import Group, Mapper

Work = Callable[[Group], Any]

# Work is weighed in bytes, and opening a file weighs about as much as reading 20 kB.
_FILE_WEIGHT = 20_000
_WORTH_A_PROCESS = 4 * 2**20
_BATCHES, _LIGHT_BATCH, _HEAVY_BATCH = 64, 2**20, 2**23


def mapper_for(jobs: int | None = None, scheduler: str | None = None) -> Mapper:
    """`jobs` is the most processes to use; by default one for each core."""
    return partial(_on_cluster, scheduler) if scheduler else partial(_on_cores, jobs or _cores())


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _weight(group: Group) -> int:
    weight = 0
    for source in group:
        with suppress(OSError):
            weight += _FILE_WEIGHT + source.size()
    return weight


def _batches(groups: Sequence[Group]) -> tuple[list[list[Group]], int]:
    """Heaviest first, so that no big file is left for the end, and their whole weight."""
    weighed = sorted(zip(map(_weight, groups), groups, strict=True), key=lambda pair: -pair[0])
    whole = sum(weight for weight, _ in weighed)
    batches: list[list[Group]] = []
    room = 0
    for weight, group in weighed:
        if room <= 0:
            batches.append([])
            room = min(max(whole // _BATCHES, _LIGHT_BATCH), _HEAVY_BATCH)
        batches[-1].append(group)
        room -= weight
    return batches, whole


def _each(work: Work, batch: list[Group]) -> list[Any]:
    return [work(group) for group in batch]


def end_with_parent() -> None:
    """For a child of `multiprocessing`. Left behind by a killed parent, it would hold the command's output open."""
    import signal
    import threading
    from multiprocessing import parent_process

    def watch() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl+C it ends at once, with no traceback
    threading.Thread(target=watch, daemon=True).start()


def _on_cores(jobs: int, work: Work, groups: Sequence[Group]) -> Iterator[Any]:
    batches, weight = _batches(groups)
    processes = min(jobs, len(batches), weight // _WORTH_A_PROCESS)
    if sys.platform == "win32":
        processes = min(processes, 61)  # all that a pool there can wait for
    if processes < 2:
        yield from map(work, groups)
        return
    import multiprocessing
    import threading
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    forkable = sys.platform == "linux" and threading.active_count() == 1
    if forkable and _weight(batches[-1][0]) < _LIGHT_BATCH:  # the workers then inherit its imports and prices
        yield work(batches[-1].pop(0))
    pool = ProcessPoolExecutor(
        processes,
        multiprocessing.get_context("fork" if forkable else "spawn"),
        initializer=end_with_parent,
    )
    try:
        for done in as_completed([pool.submit(_each, work, batch) for batch in batches]):
            yield from done.result()
    except BrokenExecutor:
        raise AwiError("A worker process was killed, perhaps for lack of memory. Try a lower --jobs.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _on_cluster(address: str, work: Work, groups: Sequence[Group]) -> Iterator[Any]:
    if not groups:
        return
    if any(source.data is not None for group in groups for source in group):
        raise AwiError("A pipe cannot go to a cluster: its workers read the files from shared storage.")
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise AwiError("--scheduler needs the extra `cluster`: pip install 'dask[distributed]'") from None
    client: Any
    try:
        client = Client(address, timeout=10, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError):
        raise AwiError(
            f"No Dask scheduler answers at {address}. Expected an address such as tcp://HOST:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=60)
            # Dask would look inside lists and tuples for tasks, so each batch travels inside its function.
            waiting = as_completed(  # type: ignore[no-untyped-call]
                [client.submit(partial(_each, work, batch), pure=False) for batch in _batches(groups)[0]],
                loop=client.loop,
            )
            for done in waiting:
                yield from done.result()
        except TimeoutError:
            raise AwiError(f"The Dask scheduler at {address} has had no workers for a minute.") from None
        except KilledWorker:
            raise AwiError("The cluster's workers keep dying on one batch of files. Give them more memory.") from None
        except ImportError as error:
            raise AwiError(f"The cluster's workers need the same awi-tui installed: {error}.") from None
