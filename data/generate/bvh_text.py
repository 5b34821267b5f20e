"""Poses on a rig, as the text of a BVH file."""

from collections.abc import Iterable, Iterator, Sequence

from geometry import Rotation, Vec, euler
from posing import Pose
from rigs import Joint, Rig

#: Of degrees, centimetres and inches: a planted foot then keeps within 0.1 mm of its place.
DECIMALS = 3
#: Degrees. Not zero, or rounding would choose between -180 and 180 for a half turn.
FIRST_GUESS = [1.0, 0.0, 2.0]


def bvh_text(rig: Rig, poses: Sequence[Pose]) -> str:
    angles: dict[str, list[float]] = {}
    rows = [_numbers(_channels(rig, rig.root, rig.space.inverse(), pose, angles)) for pose in poses]
    header = ["MOTION", f"Frames: {len(rows)}", f"Frame Time: {1 / rig.fps:.7f}"]
    return "\n".join(["HIERARCHY", *_hierarchy(rig, rig.root, None), *header, *rows, ""])


def _has_position(joint: Joint) -> bool:
    return joint.segment in (None, "pelvis")


def _hierarchy(rig: Rig, joint: Joint, parent: Joint | None) -> list[str]:
    def offset(vector: Vec, within: Joint) -> str:
        local = within.axes.inverse().apply(vector) * (1 / rig.metres_per_unit)
        return f"OFFSET {_numbers(local.parts())}"

    channels = [f"{axis}position" for axis in "XYZ" if _has_position(joint)]
    channels += [f"{axis}rotation" for axis in joint.order]
    lines = [
        offset(joint.offset, parent or joint),
        f"CHANNELS {len(channels)} {' '.join(channels)}",
    ]
    for child in joint.children:
        lines += _hierarchy(rig, child, joint)
    if joint.tip:
        lines += _block("End Site", [offset(joint.tip, joint)])
    return _block(f"{'JOINT' if parent else 'ROOT'} {joint.name}", lines)


def _block(title: str, lines: list[str]) -> list[str]:
    return [title, "{", *(f"\t{line}" for line in lines), "}"]


def _channels(
    rig: Rig, joint: Joint, parent: Rotation, pose: Pose, angles: dict[str, list[float]]
) -> Iterator[float]:
    """`angles` holds each joint's latest, which keeps the curves continuous."""
    world = pose.segments[joint.segment] @ joint.axes if joint.segment else joint.axes
    if _has_position(joint):
        place = pose.pelvis if joint.segment else Vec()
        yield from (rig.space.apply(place) * (1 / rig.metres_per_unit)).parts()
    near = angles.get(joint.name, FIRST_GUESS)
    angles[joint.name] = euler(parent.inverse() @ world, joint.order, near)
    yield from angles[joint.name]
    for child in joint.children:
        yield from _channels(rig, child, world, pose, angles)


def _numbers(values: Iterable[float]) -> str:
    # Adding 0.0 turns -0.0 into 0.0.
    texts = (f"{round(value, DECIMALS) + 0.0:.{DECIMALS}f}" for value in values)
    return " ".join(text.rstrip("0").rstrip(".") for text in texts)
