"""Running a recipe, on this machine or on an executor's workers."""

import queue
import sys
import warnings
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from functools import partial
from typing import Any, Protocol

from . import _native
from ._dataset import Dataset
from ._errors import error
from ._paths import PathLike, expanded, listed, optional

# Seconds between looks for Ctrl-C while workers are busy.
_PATIENCE = 0.05


class RefusedInputsWarning(UserWarning):
    """A run left out inputs that it could not use. `rejected.jsonl` lists them."""


class _DaskClient(Protocol):
    def get_executor(self) -> Executor: ...


def run(
    recipe: PathLike | Mapping[str, Any],
    *,
    inputs: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    jobs: int | None = None,
    strict: bool = False,
    force: bool = False,
    executor: Executor | _DaskClient | None = None,
) -> Dataset:
    """Builds the dataset that a recipe describes, doing only what is missing or stale.

    `recipe` is a TOML file, or the same as a dict whose paths start from the working folder.
    `inputs` and `output` replace the recipe's paths. Refused inputs give one
    `RefusedInputsWarning`, or with `strict` an error; the dataset is written either way. A dataset
    in the output that shares no input with this run is replaced only with `force`.

    `executor`, a `concurrent.futures.Executor` or a Dask `Client`, builds the shards on workers
    that share the file system. `jobs` is the number of threads: by default one for each core, or
    with an executor one for each task.
    """
    if jobs is not None and jobs < 1:
        raise error("settings.bad_value", "`jobs` must be 1 or more")
    recipe = recipe if isinstance(recipe, Mapping) else expanded(recipe)
    output = optional(output)
    paths = [] if inputs is None else listed(inputs, "inputs")
    deal = None if executor is None else partial(_deal, _ready(executor))
    progress = sys.stderr is not None and sys.stderr.isatty()
    folder, refused, others = _native.run(
        recipe, paths, output, jobs, strict, force, progress, deal
    )
    if refused:
        warnings.warn(refused, RefusedInputsWarning, stacklevel=2)
    if others:
        warnings.warn(others, stacklevel=2)
    return Dataset(folder)


def _ready(executor: Executor | _DaskClient) -> Executor:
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
