"""Running a recipe, on this machine or on an executor's workers."""

import sys
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from . import _native
from ._dataset import Dataset
from ._errors import RefusedInputsWarning
from ._executor import DaskClient, dealer
from ._paths import PathLike, checked_jobs, expanded, listed, optional


def recipe(name: str) -> dict[str, Any]:
    """A ready recipe, such as "train", as a dict to change and give to `run`."""
    return _native.recipe(name)


def run(
    recipe: PathLike | Mapping[str, Any],
    *,
    inputs: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    marks: PathLike | None = None,
    jobs: int | None = None,
    strict: bool = False,
    force: bool = False,
    executor: Executor | DaskClient | None = None,
) -> Dataset:
    """Builds the dataset that a recipe describes, doing only what is missing or stale.

    `recipe` is a TOML file, the same as a dict whose paths start from the working folder, or the
    name of a ready recipe, such as "train", which needs `inputs`.
    `inputs`, `output` and `marks` replace the recipe's paths. Refused inputs give one
    `RefusedInputsWarning`, or with `strict` an error; the dataset is written either way. A dataset
    in the output that shares no input with this run is replaced only with `force`.

    `executor`, a `concurrent.futures.Executor` or a Dask `Client`, builds the shards on workers
    that share the file system. `jobs` is the number of threads: by default one for each core, or
    with an executor one for each task.
    """
    jobs = checked_jobs(jobs)
    recipe = recipe if isinstance(recipe, Mapping) else expanded(recipe)
    output = optional(output)
    paths = [] if inputs is None else listed(inputs, "inputs")
    deal = dealer(executor)
    progress = sys.stderr is not None and sys.stderr.isatty()
    folder, refused, others = _native.run(
        recipe, paths, output, optional(marks), jobs, strict, force, progress, deal
    )
    if refused:
        warnings.warn(refused, RefusedInputsWarning, stacklevel=2)
    if others:
        warnings.warn(others, stacklevel=2)
    return Dataset(folder)
