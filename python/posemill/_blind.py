"""Blind paired viewing."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from . import _native
from ._paths import PathLike, expanded, listed, with_paths


class Answers(Mapping[str, Any]):
    """What `posemill answers --json` prints. It prints as the command's notes and tables."""

    def __init__(self, content: dict[str, Any], lines: list[str]) -> None:
        self._content, self._lines = content, lines

    def __getitem__(self, key: str) -> Any:
        return self._content[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._content)

    def __len__(self) -> int:
        return len(self._content)

    def __repr__(self) -> str:
        return "\n".join(self._lines)


def blind(
    first: PathLike, second: PathLike, *, reference: PathLike | None = None, **options: Any
) -> dict[str, Any]:
    """Writes a page on which people judge two candidates blind, and its key beside it.

    `options` are `report`, `questions`, `pairs`, `seconds`, `seed` and the flags for reading files.
    Returns what `posemill compare --blind --json` prints, with the paths as `page` and `key`.
    """
    options = with_paths(options, "report")
    if isinstance(options.get("questions"), str):
        options["questions"] = [options["questions"]]
    paths = [expanded(one) for one in (reference, first, second) if one is not None]
    return _native.blind(dict(paths=paths, **options))


def answers(key: PathLike, files: PathLike | Iterable[PathLike]) -> Answers:
    """Combines the files that the viewers of a blind study saved, or folders of them."""
    content, lines = _native.answers(expanded(key), listed(files, "files"))
    return Answers(content, lines)
