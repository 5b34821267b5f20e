"""The explorer: searching, watching and marking clips in a browser."""

import html
from pathlib import Path
from typing import Any, final

from . import _native
from ._paths import PathLike, checked_jobs, expanded

# Those that are open, so that one whose handle is dropped goes on serving.
_serving: set[_native.Explorer] = set()


@final
class Explorer:
    """Serves in the background until it is closed, a `with` block ends, or Python exits."""

    def __init__(self, native: _native.Explorer) -> None:
        self._native = native
        _serving.add(native)

    @property
    def url(self) -> str:
        """The address to open. It holds the token, so whoever has it can watch and mark."""
        return self._native.url

    @property
    def marks(self) -> Path:
        """The table in which marks are saved."""
        return Path(self._native.marks)

    def close(self) -> None:
        """Stops serving. The marks are saved already."""
        self._native.close()
        _serving.discard(self._native)

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return f'<a href="{url}" target="_blank" rel="noreferrer">{url}</a>'

    def __repr__(self) -> str:
        return f"<Explorer at {self.url}>"


def explore(
    *motion: PathLike,
    port: int | None = None,
    marks: PathLike | None = None,
    jobs: int | None = None,
    **rule: Any,
) -> Explorer:
    """Starts the explorer on a dataset, or on files, folders, globs or zip archives.

    `port` is one of this machine alone, and by default any free one. `marks` names another table
    to save marks in. `jobs` is the most threads that measure files. `rule` is as for `load`, and
    bears on files.
    """
    if not motion:
        raise TypeError("explore() needs a dataset, a folder or a motion file")
    table = None if marks is None else expanded(marks)
    options = {"port": port, "marks": table, "jobs": checked_jobs(jobs)}
    return Explorer(_native.Explorer([expanded(path) for path in motion], options, rule))
