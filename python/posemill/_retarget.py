"""Retargeting files in batch."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from . import _native
from ._errors import error, warn_of_refusals
from ._executor import DaskClient, dealer
from ._paths import PathLike, checked_jobs, expanded, listed, optional


def retarget(
    inputs: PathLike | Iterable[PathLike],
    to: PathLike,
    output: PathLike | None = None,
    *,
    format: str | None = None,
    library: PathLike | None = None,
    map: PathLike | None = None,
    rigs: PathLike | None = None,
    calibration: PathLike | None = None,
    rig_calibration: PathLike | None = None,
    root_motion: str = "hips",
    foot_ik: bool = True,
    match_hands: bool = False,
    avoid_body: bool = True,
    share_roll: bool = True,
    keep_t_pose: bool = False,
    clean: bool = False,
    ground: bool = False,
    lock_feet: bool = False,
    rig_unit: str | float | None = None,
    rig_up: str | None = None,
    rate: float | None = None,
    drop_static: bool = False,
    mask: Mapping[str, Sequence[str]] | None = None,
    events: bool = False,
    report: PathLike | None = None,
    save_map: PathLike | None = None,
    save_calibration: PathLike | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    executor: Executor | DaskClient | None = None,
    **rule: Any,
) -> dict[str, Any]:
    """Puts motion on the rig `to`, and returns what `posemill retarget --json` prints.

    Writes a file for each clip in the folder `output`, or one GLB or FBX at `library`.
    `format` is "bvh"
    by default, or "csv" for a robot. The options are the command's, `mask` is as for `convert`, and
    `executor` is as for `run`. Refused inputs give one `RefusedInputsWarning`.
    """
    if (output is None) == (library is None):
        raise error("settings.bad_value", "give either `output`, a folder, or `library`, one file")
    stage = {
        "to": expanded(to),
        "map": optional(map),
        "calibration": optional(calibration),
        "rig_calibration": optional(rig_calibration),
        "root_motion": root_motion,
        "foot_ik": foot_ik,
        "match_hands": match_hands,
        "avoid_body": avoid_body,
        "share_roll": share_roll,
        "rig_unit": rig_unit,
        "rig_up": rig_up,
    }
    options = {
        "inputs": listed(inputs, "inputs"),
        "rigs": optional(rigs),
        "stage": stage,
        "clean": clean,
        "ground": ground,
        "lock_feet": lock_feet,
        "keep_t_pose": keep_t_pose,
        "output": optional(library if output is None else output),
        "is_library": library is not None,
        "format": format,
        "keying": {"rate": rate, "drop_static": drop_static, "mask": mask or {}, "events": events},
        "report": optional(report),
        "save_map": optional(save_map),
        "save_calibration": optional(save_calibration),
        "overwrite": overwrite,
        "jobs": checked_jobs(jobs),
    }
    progress = sys.stderr is not None and sys.stderr.isatty()
    result = _native.retarget(options, rule, progress, dealer(executor))
    warn_of_refusals(result)
    return result
