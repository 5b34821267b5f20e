"""Running a recipe or a program over a grid of settings."""

from collections.abc import Iterable, Mapping
from typing import Any

from . import _native
from ._errors import error
from ._page import Page
from ._paths import PathLike, expanded, listed, optional
from ._result import Result


class Sweep(Result):
    """What `posemill sweep --json` prints. It prints as the command's tables and notes."""

    def __init__(self, content: dict[str, Any], actions: list[str], text: str, page: Page) -> None:
        super().__init__(content, actions, page)
        self._text = text

    def table(self) -> str:
        """The command's output."""
        return self._text


def sweep(
    plan: PathLike | Mapping[str, Any],
    *,
    inputs: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    jobs: int = 1,
    retry: bool = False,
) -> Sweep:
    """Runs the cells that are missing or stale, and scores them all.

    `plan` is a TOML file, or the same as a dict whose paths start from the working folder. `inputs`
    replaces the paths of its recipe, and `output` its own. `jobs` cells run at once. With `retry`,
    a program that failed or timed out before is run again. A failed cell raises nothing.
    """
    if jobs < 1:
        raise error("settings.bad_value", "`jobs` must be 1 or more")
    plan = plan if isinstance(plan, Mapping) else expanded(plan)
    paths = [] if inputs is None else listed(inputs, "inputs")
    content, actions, text, page = _native.sweep(plan, paths, optional(output), jobs, retry)
    return Sweep(content, actions, text, Page(page))
