"""Running a recipe or a program over a grid of settings."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._clip import PathLike, expanded
from ._errors import error
from ._run import listed


def sweep(
    plan: PathLike | Mapping[str, Any],
    *,
    inputs: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    jobs: int = 1,
    retry: bool = False,
) -> dict[str, Any]:
    """Runs the cells that are missing or stale, and returns what `posemill sweep --json` prints.

    `plan` is a TOML file, or the same as a dict whose paths start from the working folder. `inputs`
    replaces the paths of its recipe, and `output` its own. `jobs` cells run at once. With `retry`,
    a program that failed or timed out before is run again. A failed cell raises nothing.
    """
    if jobs < 1:
        raise error("settings.bad_value", "`jobs` must be 1 or more")
    plan = plan if isinstance(plan, Mapping) else expanded(plan)
    paths = [] if inputs is None else listed(inputs)
    return _native.sweep(plan, paths, None if output is None else expanded(output), jobs, retry)
