"""Faults of capture, planted in sound poses, for the guide to find and repair."""

import random
from collections.abc import Sequence
from dataclasses import replace

from geometry import LEFT, UP, Rotation, Vec, orient
from posing import Pose

#: The path's length over that which the steps cover, as when video misjudges depth.
PATH_STRETCH = 1.25
#: Metres by which the body leaps sideways, and the frame at which it does.
POP = 0.3
POP_FRAME = 60
#: Degrees. The most by which noise turns a segment about each axis.
NOISE = 3
#: Metres over the floor.
HOVER = 0.12


def skating(poses: Sequence[Pose]) -> list[Pose]:
    return [_moved(pose, Vec(z=pose.pelvis.z * (PATH_STRETCH - 1))) for pose in poses]


def popping(poses: Sequence[Pose]) -> list[Pose]:
    return [*poses[:POP_FRAME], *(_moved(pose, LEFT * POP) for pose in poses[POP_FRAME:])]


def noisy(poses: Sequence[Pose]) -> list[Pose]:
    # Only `random()` gives the same numbers in every version of Python.
    draw = random.Random(0).random

    def shaken(segments: dict[str, Rotation]) -> dict[str, Rotation]:
        return {
            name: orient(*(NOISE * (2 * draw() - 1) for _ in range(3))) @ turn
            for name, turn in segments.items()
        }

    return [replace(pose, segments=shaken(pose.segments)) for pose in poses]


def floating(poses: Sequence[Pose]) -> list[Pose]:
    return [_moved(pose, UP * HOVER) for pose in poses]


def frozen(poses: Sequence[Pose]) -> list[Pose]:
    return [poses[0]] * len(poses)


def _moved(pose: Pose, shift: Vec) -> Pose:
    return replace(pose, pelvis=pose.pelvis + shift)
