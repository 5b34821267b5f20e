"""Paths and thread counts, as callers give them and as the native module takes them."""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from ._errors import error

PathLike: TypeAlias = str | os.PathLike[str]


def expanded(path: PathLike) -> str:
    """No shell has seen the path, and writing to `~/x` would make a folder named `~`."""
    return os.path.expanduser(path)


def optional(path: PathLike | None) -> str | None:
    return None if path is None else expanded(path)


def listed(paths: PathLike | Iterable[PathLike], name: str) -> list[str]:
    """The argument `name`, which is one path or several."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    if found := [expanded(path) for path in several]:
        return found
    raise error("settings.bad_value", f"`{name}` is empty; give at least one path")


def checked_jobs(jobs: int | None) -> int | None:
    if jobs is not None and jobs < 1:
        raise error("settings.bad_value", "`jobs` must be 1 or more")
    return jobs


def with_paths(options: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Expands the options that are paths or lists of them. A wrong type gets the usual error."""

    def expand(value: object) -> object:
        if isinstance(value, list | tuple):
            return [*map(expand, value)]
        return expanded(value) if isinstance(value, str | os.PathLike) else value

    return {key: expand(value) if key in keys else value for key, value in options.items()}
