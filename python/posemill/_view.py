"""The motion viewer."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._clip import Clip
from ._page import Page
from ._paths import PathLike, checked_jobs, expanded


def view(
    *motion: Clip | PathLike,
    overlay: bool = False,
    clips: str | Sequence[str] = (),
    start: float | None = None,
    end: float | None = None,
    scene: PathLike | Mapping[str, Any] | None = None,
    jobs: int | None = None,
    **rule: Any,
) -> Page:
    """A page that plays clips, files, folders, globs, zip archives or datasets.

    `clips` are globs for ids, and `start` and `end` are seconds into each clip. `scene` is drawn
    around them: a scene file, or a dict with its keys. `jobs` is the most threads to use. `rule` is
    as for `load`, and bears on files.
    """
    if not motion:
        raise TypeError("view() needs a clip, a motion file or a dataset")
    sources = [one._native if isinstance(one, Clip) else expanded(one) for one in motion]
    globs = [clips] if isinstance(clips, str) else list(clips)
    options = {"overlay": overlay, "clips": globs, "start": start, "end": end, "scene": scene}
    return Page(_native.view(sources, {**options, "jobs": checked_jobs(jobs)}, rule))
