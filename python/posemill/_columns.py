"""The way back from a dataset's columns to a clip."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _native, _rotations
from ._clip import Clip
from ._errors import error
from ._rotations import Doubles, from_yaws


class _Columns:
    """The values, checked against a skeleton, without the frames that a `mask` leaves out."""

    def __init__(self, values: Mapping[str, Any], like: Clip) -> None:
        self._values, self.like, self.joints = values, like, len(like.parents)
        self._frames: int | None = None

    def get(self, name: str, *shape: int) -> Doubles | None:
        if name not in self._values:
            return None
        array = _as_array(self._values[name])
        self._frames = self._frames or (len(array) if array.ndim else 0)
        if not self._frames or array.shape not in [
            (self._frames, *shape),
            (self._frames, np.prod(shape)),
        ]:
            message = f"`{name}` must be one clip's, of the shape {(self._frames or 'frames', *shape)}, not {array.shape}"
            raise error("clip.shape", message)
        kept = _as_array(self._values["mask"]) > 0.5 if "mask" in self._values else slice(None)
        return array.reshape(-1, *shape)[kept]

    def integral(self, rates: Doubles) -> Doubles:
        """From 0. A rate is the step to the next frame."""
        return np.asarray(np.cumsum(rates, axis=0) - rates) / self.like.fps


def _as_array(values: Any) -> Doubles:
    plain = values.detach().cpu().double() if hasattr(values, "detach") else values
    return np.asarray(plain, np.float64)


def _turned(matrices: Doubles, vectors: Doubles) -> Doubles:
    return np.asarray(matrices @ vectors[..., None])[..., 0]


def from_columns(values: Mapping[str, Any], like: Clip, six_d: str) -> Clip:
    columns = _Columns(values, like)
    local = _local_rotations(columns, six_d)
    if local is None:
        positions = _positions(columns, None)
        if positions is None:
            message = f"a clip needs a column of rotations or of positions, and has {list(values)}"
            raise error("clip.shape", message)
        return Clip._wrap(_native.from_positions(like._native, positions.astype(np.float32)))
    translations = columns.get("translations", columns.joints, 3)
    if translations is None:
        translations = _translations(columns, local)
    return Clip(
        id=like.id,
        names=like.names,
        parents=like.parents,
        offsets=like.offsets,
        rest_rotations=like.rest_rotations,
        end_sites=like.end_sites,
        roles=like.roles,
        fps=like.fps,
        rotations=_rotations.to_quaternions(local),
        translations=translations,
    )


def _local_rotations(columns: _Columns, six_d: str) -> Doubles | None:
    forms: list[tuple[str, tuple[int, ...], Callable[[Doubles], Doubles]]] = [
        ("rotations", (4,), _rotations.from_quaternions),
        ("rotations_6d", (6,), lambda six: _rotations.from_six_d(six, six_d)),
        ("rotation_matrices", (3, 3), _rotations.from_matrices),
        ("axis_angles", (3,), _rotations.from_axis_angles),
        ("world_rotations", (4,), _rotations.from_quaternions),
        ("world_rotations_6d", (6,), lambda six: _rotations.from_six_d(six, six_d)),
    ]
    for name, shape, to_matrices in forms:
        if (values := columns.get(name, columns.joints, *shape)) is not None:
            matrices = to_matrices(values)
            if name.startswith("world"):
                above = matrices[:, columns.like.parents[1:]].swapaxes(-1, -2)
                matrices[:, 1:] = above @ matrices[:, 1:]
            return matrices
    return None


def _translations(columns: _Columns, local: Doubles) -> Doubles:
    """Joints from the root to the hips go where the columns say. Others keep their bones."""
    like, parents = columns.like, columns.like.parents
    translations = np.repeat(like.translations[:1].astype(np.float64), len(local), axis=0)
    world, pose = local.copy(), np.zeros_like(translations)
    for joint in range(1, columns.joints):
        pose[:, joint] = pose[:, parents[joint]] + _turned(
            world[:, parents[joint]], translations[:, joint]
        )
        world[:, joint] = world[:, parents[joint]] @ local[:, joint]
    hips = like.names.index(like.roles.get("hips", like.names[0]))
    root, at = columns.get("root_position", 3), columns.get("hips_position", 3)
    if (positions := _positions(columns, pose - pose[:, hips, None])) is not None:
        root, at = positions[:, 0] if root is None else root, positions[:, hips]
    if at is None and root is None:
        at = _hips_from_rates(columns, pose, hips)
    # Under a dummy root it is the hips that travel.
    is_carried = hips > 0 and np.ptp(like.translations[:, hips], axis=0).any()
    if at is None and is_carried:
        message = "the hips of `like` travel under its root, so `root_position` is not the path; "
        raise error("clip.shape", message + "add `hips_position`, `positions` or `translations`")
    if root is not None:
        translations[:, 0] = root
    if at is not None:
        lacking = at - translations[:, 0] - pose[:, hips]
        if root is None:
            translations[:, 0] += lacking
        elif is_carried:
            translations[:, hips] += _turned(world[:, parents[hips]].swapaxes(-1, -2), lacking)
    return translations


def _ground_root(columns: _Columns, heading: float) -> tuple[Doubles, Doubles] | None:
    """Its place and its turn. From velocities it starts at the origin, with this `heading`."""
    if (stored := columns.get("ground_root", 4)) is not None:
        places = np.insert(stored[:, :2], 1, 0, axis=1)
        return places, from_yaws(np.arctan2(stored[:, 2], stored[:, 3]))
    if (rates := columns.get("ground_root_velocity", 3)) is None:
        return None
    turns = from_yaws(heading + columns.integral(rates[:, 2]))
    return columns.integral(_turned(turns, np.insert(rates[:, :2], 1, 0, axis=1))), turns


def _positions(columns: _Columns, pose: Doubles | None) -> Doubles | None:
    """`pose` has the joints as the rotations put them, which shows the heading at the start."""
    if (positions := columns.get("positions", columns.joints, 3)) is not None:
        return positions
    if (relative := columns.get("relative_positions", columns.joints, 3)) is None:
        return None
    heading = 0.0
    if pose is not None:
        like = columns.like
        body = [like.names.index(name) for name in like.roles.values()] or list(
            range(columns.joints)
        )
        own, wanted = (first[0, body] @ np.array([1j, 0, 1]) for first in (relative, pose))
        heading = float(np.angle(np.vdot(own - own.mean(), wanted - wanted.mean())))
    still = np.zeros((len(relative), 3)), from_yaws(np.full(len(relative), heading))
    places, turns = _ground_root(columns, heading) or still
    return places[:, None] + _turned(turns[:, None], relative)


def _hips_from_rates(columns: _Columns, pose: Doubles, hips: int) -> Doubles:
    """They start where those of `like` do, and stay there if no column moves them."""
    like = columns.like
    start: Doubles = like.positions[0, hips].astype(np.float64)
    if (velocities := columns.get("velocities", columns.joints, 3)) is not None:
        return start + columns.integral(velocities[:, hips])
    pairs = [
        [like.roles.get(f"{side}_{role}") for side in ("left", "right")]
        for role in ("hip", "shoulder")
    ]
    lines = [
        pose[0, like.names.index(a)] - pose[0, like.names.index(b)] for a, b in pairs if a and b
    ]
    left = sum(lines, np.zeros(3))
    if (ground := _ground_root(columns, float(np.arctan2(-left[2], left[0])))) is None:
        return np.repeat(start[None], len(pose), axis=0)
    if (velocities := columns.get("root_velocity", 3)) is not None:
        return start + columns.integral(_turned(ground[1], velocities))
    return np.asarray(start + ground[0] - ground[0][0])
