"""The motion viewer."""

from collections.abc import Mapping, Sequence
from typing import Any

from . import _native
from ._clip import Clip
from ._page import Page
from ._paths import PathLike, expanded


def view(
    *motion: Clip | PathLike,
    overlay: bool = False,
    clips: str | Sequence[str] = (),
    start: float | None = None,
    end: float | None = None,
    scene: PathLike | Mapping[str, Any] | None = None,
    **rule: Any,
) -> Page:
    """A page that plays clips and files in step, or lists the clips of a `Dataset` or its folder.

    `clips` are globs for ids, and `start` and `end` are seconds into each clip. `scene` is drawn
    around them: a scene file, or a dict with its keys. `rule` is as for `load`, and bears on files.
    """
    if not motion:
        raise TypeError("view() needs a clip, a motion file or a dataset")
    sources = [one._native if isinstance(one, Clip) else expanded(one) for one in motion]
    globs = [clips] if isinstance(clips, str) else list(clips)
    options = {"overlay": overlay, "clips": globs, "start": start, "end": end, "scene": scene}
    return Page(_native.view(sources, options, rule))
