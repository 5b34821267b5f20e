"""A whole pose from where the trunk and the feet are."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from anatomy import SIDES, Body
from curves import soft_minimum
from feet import Foot, FootPose
from geometry import FORWARD, LEFT, UP, Rotation, Vec, about, orient

#: The share of its length that a leg may reach. A knee that locks straight snaps.
LONGEST_REACH = 0.998
#: Leg lengths over which the pelvis gives way to a leg that is running out of reach.
REACH_SOFTNESS = 0.004
#: Degrees below the horizontal at which the arms hang, clear of the hips.
ARM_DROP = 79


@dataclass(frozen=True)
class Trunk:
    """Angles are in degrees."""

    #: Where the pelvis would like to be. It sinks if a leg cannot reach its foot.
    position: Vec
    heading: float
    lean: float
    #: Forward from hanging, and the bend of the elbow, for each side.
    arms: dict[str, tuple[float, float]]
    #: Of the pelvis, to the left. The chest turns the other way.
    twist: float = 0
    #: Of the pelvis, left side up. The chest stays level.
    roll: float = 0
    #: Of the head, to the left.
    gaze: float = 0


@dataclass(frozen=True)
class Pose:
    pelvis: Vec
    #: Each segment's turn in world space away from the T-pose.
    segments: dict[str, Rotation]
    feet: dict[str, FootPose]


@dataclass(frozen=True)
class Performance:
    body: Body
    seconds: float
    trunk: Callable[[float], Trunk]
    feet: dict[str, Foot]

    def at(self, time: float) -> Pose:
        trunk = self.trunk(time)
        feet = {side: foot.at(time) for side, foot in self.feet.items()}
        segments = _spine(trunk)
        hips = {side: segments["pelvis"].apply(self.body.hip(side)) for side in SIDES}
        gaps = [trunk.position + hips[side] - feet[side].ankle for side in SIDES]
        pelvis = trunk.position + UP * _sink(gaps, self.body.leg)
        for side in SIDES:
            leg = _leg(self.body, pelvis + hips[side], feet[side], trunk.heading + trunk.twist)
            arm = _arm(segments["chest"], SIDES[side], *trunk.arms[side])
            segments |= {f"{side} {name}": turn for name, turn in (leg | arm).items()}
        return Pose(pelvis, segments, feet)


def _sink(gaps: list[Vec], leg: float) -> float:
    """The change of height, never upward, that brings each ankle-to-hip vector within reach."""
    slack = [math.sqrt((LONGEST_REACH * leg) ** 2 - gap.x**2 - gap.z**2) - gap.y for gap in gaps]
    return soft_minimum([0, *slack], REACH_SOFTNESS * leg)


def _spine(trunk: Trunk) -> dict[str, Rotation]:
    # Each segment's share of the twist, the lean, the roll and the gaze.
    shares = {
        "pelvis": (1.0, 0.7, 1.0, 0.0),
        "waist": (0.4, 0.85, 0.3, 0.05),
        "ribs": (-0.3, 1.0, -0.1, 0.15),
        "chest": (-0.9, 1.1, -0.2, 0.3),
        "neck": (-0.4, 0.9, -0.1, 0.6),
        "head": (-0.1, 0.35, 0.0, 1.0),
    }
    return {
        name: orient(
            trunk.heading + twist * trunk.twist + gaze * trunk.gaze,
            lean * trunk.lean,
            roll * trunk.roll,
        )
        for name, (twist, lean, roll, gaze) in shares.items()
    }


def _leg(body: Body, hip: Vec, foot: FootPose, pelvis_yaw: float) -> dict[str, Rotation]:
    """Two-bone inverse kinematics by the law of cosines, with the knee pointing over the toes."""
    reach, axis = (hip - foot.ankle).length(), (hip - foot.ankle).unit()
    hinge = orient(foot.yaw).apply(LEFT).across(axis)
    straight = Rotation(hinge, axis, hinge.cross(axis))

    def off_axis(bone: float, other: float) -> float:
        return math.degrees(math.acos((bone**2 + reach**2 - other**2) / (2 * bone * reach)))

    thigh = straight @ about(LEFT, -off_axis(body.thigh, body.shin))
    return {
        "thigh top": thigh @ about(UP, (pelvis_yaw - foot.yaw) / 2),
        "thigh": thigh,
        "shin": straight @ about(LEFT, off_axis(body.shin, body.thigh)),
        "foot": orient(foot.yaw, foot.pitch),
        "toes": orient(foot.yaw, foot.toe_pitch),
    }


def _arm(chest: Rotation, sign: int, swing: float, bend: float) -> dict[str, Rotation]:
    upper = chest @ about(LEFT, -swing) @ about(FORWARD, -sign * ARM_DROP) @ about(LEFT, 12)
    forearm = upper @ about(UP, -sign * bend)
    roll = 10 + 0.2 * swing
    hand = forearm @ about(LEFT, roll) @ about(UP, -sign * 0.15 * swing)
    curl = about(FORWARD, -sign * (15 + 0.3 * bend))
    return {
        "clavicle": chest @ orient(yaw=-sign * 0.1 * swing, roll=-sign * 4),
        "upper arm": upper,
        "forearm": forearm,
        "lower forearm": forearm @ about(LEFT, roll / 2),
        "hand": hand,
        "finger": hand @ curl,
        "fingertip": hand @ curl @ curl,
    }
