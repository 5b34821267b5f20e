"""Two skeletons that have little in common, fitted to a body."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from anatomy import SIDES, Body
from geometry import FORWARD, LEFT, UP, Rotation, Vec, about


@dataclass(frozen=True)
class Joint:
    name: str
    #: The segment of a `Pose` that it follows; `None` for a joint that stays at the origin.
    segment: str | None
    #: From the parent, in metres, in the T-pose's world space.
    offset: Vec
    order: str = "ZXY"
    #: From this joint to its End Site, likewise.
    tip: Vec | None = None
    children: list[Joint] = field(default_factory=list)
    #: The joint's own axes in the T-pose.
    axes: Rotation = field(default_factory=Rotation)


@dataclass(frozen=True)
class Rig:
    #: The folder that its clips go to.
    name: str
    root: Joint
    fps: int
    metres_per_unit: float
    #: From Y up to the file's axes.
    space: Rotation


def studio(body: Body) -> Rig:
    """22 joints whose zero pose is a T-pose: centimetres, Y up, 30 fps."""

    def leg(side: str) -> Joint:
        name = side.title()
        return _chain(
            Joint(f"{name}UpLeg", f"{side} thigh", body.hip(side)),
            Joint(f"{name}Leg", f"{side} shin", UP * -body.thigh),
            Joint(f"{name}Foot", f"{side} foot", UP * -body.shin),
            Joint(f"{name}ToeBase", f"{side} toes", body.ball, tip=FORWARD * (0.07 * body.leg)),
        )

    def arm(side: str) -> Joint:
        name, out = side.title(), LEFT * (SIDES[side] * body.arm)
        start, clavicle = _clavicle(body, side, below_neck=0.3)
        return _chain(
            Joint(f"{name}Shoulder", f"{side} clavicle", start),
            Joint(f"{name}Arm", f"{side} upper arm", clavicle),
            Joint(f"{name}ForeArm", f"{side} forearm", out * 0.53),
            Joint(f"{name}Hand", f"{side} hand", out * 0.47, tip=out * 0.3),
        )

    up = UP * body.torso
    neck = _chain(
        Joint("Neck", "neck", up * 0.3),
        Joint("Head", "head", up * 0.2 + FORWARD * 0.015, tip=up * 0.38),
    )
    spine = _chain(
        Joint("Spine", "waist", up * 0.2),
        Joint("Spine1", "ribs", up * 0.24),
        Joint("Spine2", "chest", up * 0.26, children=[neck, *map(arm, SIDES)]),
    )
    hips = Joint("Hips", "pelvis", Vec(), children=[spine, *map(leg, SIDES)])
    return Rig("studio", hips, fps=30, metres_per_unit=0.01, space=Rotation())


def game(body: Body) -> Rig:
    """Bones along X under a still root, with twist joints and no toes: inches, Z up, 60 fps."""

    def leg(side: str) -> Joint:
        end = side[0].upper()
        return _chain(
            Joint(f"thigh.{end}", f"{side} thigh top", body.hip(side), "ZXY"),
            Joint(f"thigh_twist.{end}", f"{side} thigh", UP * (-body.thigh / 2), "XYZ"),
            Joint(f"shin.{end}", f"{side} shin", UP * (-body.thigh / 2), "XYZ"),
            Joint(f"foot.{end}", f"{side} foot", UP * -body.shin, "ZYX", tip=body.ball),
        )

    def arm(side: str) -> Joint:
        end, out = side[0].upper(), LEFT * (SIDES[side] * body.arm)
        start, clavicle = _clavicle(body, side, below_neck=0.42)
        index = _chain(
            Joint(f"index_01.{end}", f"{side} finger", out * 0.16, "YXZ"),
            Joint(f"index_02.{end}", f"{side} fingertip", out * 0.08, "YXZ", tip=out * 0.08),
        )
        aside = out * 0.05 + FORWARD * (0.05 * body.arm)
        thumb = Joint(f"thumb_01.{end}", f"{side} hand", aside, "XYZ", tip=aside * 1.5)
        return _chain(
            Joint(f"clavicle.{end}", f"{side} clavicle", start, "YXZ"),
            Joint(f"upper_arm.{end}", f"{side} upper arm", clavicle, "YZX"),
            Joint(f"forearm.{end}", f"{side} forearm", out * 0.55, "ZYX"),
            Joint(f"forearm_twist.{end}", f"{side} lower forearm", out * 0.225, "XZY"),
            Joint(f"hand.{end}", f"{side} hand", out * 0.225, "XZY", children=[index, thumb]),
        )

    up = UP * body.torso
    neck = _chain(
        Joint("neck", "neck", up * 0.42, "XYZ"),
        Joint("head", "head", up * 0.18, "XYZ", tip=up * 0.4),
    )
    spine = _chain(
        Joint("spine", "waist", up * 0.25, "YXZ"),
        Joint("chest", "chest", up * 0.33, "YXZ", children=[neck, *map(arm, SIDES)]),
    )
    pelvis = Joint("pelvis", "pelvis", Vec(), children=[spine, *map(leg, SIDES)])
    z_up = about(LEFT, 90)
    root = Joint("root", None, Vec(), "XYZ", children=[_along_x(pelvis)], axes=z_up.inverse())
    return Rig("game", root, fps=60, metres_per_unit=0.0254, space=z_up)


def _clavicle(body: Body, side: str, below_neck: float) -> tuple[Vec, Vec]:
    """The offsets of clavicle and shoulder, for a chest that share of the torso below the neck."""
    out = LEFT * (SIDES[side] * body.shoulder_width / 2)
    return out * 0.2 + UP * ((below_neck - 0.07) * body.torso), out * 0.8


def _chain(first: Joint, *rest: Joint) -> Joint:
    return replace(first, children=[_chain(*rest)]) if rest else first


def _along_x(joint: Joint) -> Joint:
    """Points X down every bone, so that the zero pose folds the body into a heap."""
    x = (joint.tip or joint.children[0].offset).unit()
    y = FORWARD.across(x)
    children = [_along_x(child) for child in joint.children]
    return replace(joint, axes=Rotation(x, y, x.cross(y)), children=children)
