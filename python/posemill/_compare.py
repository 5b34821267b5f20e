"""Comparing candidates with a reference."""

from typing import Any

from . import _native
from ._page import Page
from ._paths import PathLike, expanded, with_paths
from ._result import Result


class Comparison(Result):
    """What `posemill compare --json` prints. It prints as the command's tables and notes."""

    def __init__(
        self,
        content: dict[str, Any],
        actions: list[str],
        means: list[dict[str, float]],
        texts: list[str],
        page: Page,
    ) -> None:
        super().__init__(content, actions, page)
        self._means, self._texts = means, texts

    def scores(self, candidate: int = 0) -> dict[str, float]:
        """A candidate's means by name, with `failed_share` and `incomplete_share`.

        Incomplete clips are not in the means, so rank by those only where there are none.
        """
        return dict(self._means[candidate])

    def table(self, *, details: bool = False) -> str:
        """The command's output."""
        return self._texts[1 if details else 0]


def compare(
    reference: PathLike, candidate: PathLike, *more: PathLike, **options: Any
) -> Comparison:
    """Scores each candidate against `reference`, pairing clips by id.

    Each is a file, a folder, a glob, a zip archive or a dataset.
    `options` are the flags of `posemill compare`. A failed gate raises nothing: see `["ok"]`.
    """
    options = with_paths(options, "gates", "report", "scene")
    for key in options.keys() & {"by", "horizons"}:
        if isinstance(options[key], str | int | float):
            options[key] = [options[key]]
    paths = [expanded(one) for one in (reference, candidate, *more)]
    content, actions, means, texts, page = _native.compare(
        dict(reference=paths[0], candidates=paths[1:], **options)
    )
    return Comparison(content, actions, means, texts, Page(page))
