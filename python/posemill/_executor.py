"""Dealing a run's tasks to an executor's workers."""

import queue
from collections.abc import Callable, Generator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from typing import Protocol

from . import _native

# Seconds between looks for Ctrl-C while workers are busy.
_PATIENCE = 0.05

Dealer = Callable[[list[bytes]], Generator[tuple[int, bytes] | None, None, None]]


class DaskClient(Protocol):
    def get_executor(self) -> Executor: ...


def dealer(executor: Executor | DaskClient | None) -> Dealer | None:
    return None if executor is None else partial(_deal, _ready(executor))


def _ready(executor: Executor | DaskClient) -> Executor:
    if isinstance(executor, ProcessPoolExecutor):
        # Its first task makes it fork. Any later, the workers would inherit the output's lock, and
        # would hold it still if this process were killed.
        executor.submit(int)
    if hasattr(executor, "get_executor"):
        return executor.get_executor()
    if not hasattr(executor, "submit"):
        raise TypeError("`executor` must be a concurrent.futures.Executor or a Dask Client")
    return executor


def _deal(
    executor: Executor, orders: list[bytes]
) -> Generator[tuple[int, bytes] | None, None, None]:
    """Yields each order's index and result, and `None` in between so that it can be closed."""
    waiting: dict[Future[bytes], int] = {}
    done: queue.SimpleQueue[Future[bytes]] = queue.SimpleQueue()
    try:
        for index, order in enumerate(orders):
            future = executor.submit(_posemill_task, order)
            waiting[future] = index
            future.add_done_callback(done.put)
            yield None
        while waiting:
            try:
                future = done.get(timeout=_PATIENCE)
            except queue.Empty:
                yield None
            else:
                yield waiting.pop(future), future.result()
    finally:
        for future in waiting:
            future.cancel()


def _posemill_task(order: bytes) -> bytes:
    """Runs in a worker. Its name is what Dask's logs and dashboard show."""
    return _native.execute_task(order)
