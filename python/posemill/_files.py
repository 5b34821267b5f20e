"""Loading motion files, and the commands that return what `--json` prints."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from . import _native
from ._clip import Clip
from ._errors import error, warn_of_refusals
from ._paths import PathLike, checked_jobs, expanded, optional


def load(path: PathLike, *, clip: str | int | None = None, **rule: Any) -> Clip:
    """The clip in a motion file. If it has several, `clip` is the name or index of one.

    `rule` takes the keys of an input rule, such as `unit="cm"`, `up="z"` or `fps=120`.
    """
    clips = [Clip._wrap(native) for native in _native.load(expanded(path), rule)]
    names = [_name_in_file(found.id, path) for found in clips]
    if clip is None:
        if len(clips) == 1:
            return clips[0]
        problem = f"the file has {len(clips)} clips"
    elif isinstance(clip, str) and clip in names:
        return clips[names.index(clip)]
    elif not isinstance(clip, str) and -len(clips) <= clip < len(clips):
        return clips[clip]
    else:
        problem = f"the file has no clip {clip!r}"
    advice = f"use `load_all`, or give `clip` an index or one of: {', '.join(names)}"
    raise error("input.which_clip", f"{problem}; {advice}", os.fspath(path))


def load_all(path: PathLike, *more: PathLike, jobs: int | None = None, **rule: Any) -> list[Clip]:
    """Every clip in files, folders, globs, zip archives or datasets, in the order given.

    A file that cannot be read raises its error. `jobs` is the most threads to use, and `rule` is
    as for `load`.
    """
    paths = [expanded(one) for one in (path, *more)]
    return [Clip._wrap(native) for native in _native.load_all(paths, checked_jobs(jobs), rule)]


def inspect(
    path: PathLike,
    /,
    *more: PathLike,
    map: PathLike | None = None,
    jobs: int | None = None,
    **rule: Any,
) -> dict[str, Any]:
    """What files, folders, globs, zip archives or datasets hold, as `posemill inspect --json`.

    For a robot's MJCF or URDF it is the anatomy that was found, as the file `map` corrects it.
    """
    paths = [expanded(one) for one in (path, *more)]
    return _native.inspect(paths, optional(map), checked_jobs(jobs), rule)


def verify(dataset: PathLike, *, jobs: int | None = None) -> dict[str, Any]:
    """`ok` and the `problems` of a dataset, as `posemill verify --json` gives them."""
    return _native.verify(expanded(dataset), checked_jobs(jobs))


def convert(
    inputs: PathLike | Clip | Iterable[PathLike | Clip],
    output: PathLike,
    *,
    format: str | None = None,
    layout: str | None = None,
    model: PathLike | None = None,
    rate: float | None = None,
    drop_static: bool = False,
    mask: Mapping[str, Sequence[str]] | None = None,
    events: bool = False,
    overwrite: bool = False,
    jobs: int | None = None,
    **rule: Any,
) -> dict[str, Any]:
    """Writes motion in another format, and lists the `files` as `--json` does.

    With `format`, an extension, `output` is a folder that gets a file for each clip.
    `layout`, "humanml3d" or "motion272", writes feature vectors to an `.npy` or a folder.
    A `.glb` or `.anim.glb` takes any number of files and clips, and the options of the command.
    So does an `.fbx`, of which the options are `model` and `rate`.
    `mask` goes from globs of clips to globs of bones, as in `{"wave*": ["Spine/**", "!Head"]}`.
    A file that holds something else is replaced only with `overwrite`, and an input never.
    """
    several = [inputs] if isinstance(inputs, str | os.PathLike | Clip) else inputs
    sources: list[Any] = [
        one._native if isinstance(one, Clip) else expanded(one) for one in several
    ]
    if not sources:
        raise error("settings.bad_value", "`inputs` is empty; give at least one file or clip")
    keying = {"rate": rate, "drop_static": drop_static, "mask": mask or {}, "events": events}
    output, model, jobs = expanded(output), optional(model), checked_jobs(jobs)
    result = _native.convert(
        sources, output, (format, layout), model, keying, overwrite, jobs, rule
    )
    warn_of_refusals(result)
    return result


def _name_in_file(clip_id: str, path: PathLike) -> str:
    """What follows the file's stem and `#`, or else the whole id. A stem may hold `#` too."""
    stem = os.path.commonprefix([clip_id, os.path.basename(path)])
    return clip_id.removeprefix(stem + "#")
