"""Miller, a small humanoid robot, as MJCF and as URDF. X is forward, Y left and Z up."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

Vector = tuple[float, float, float]

ORIGIN: Vector = (0, 0, 0)
AXES: dict[str, Vector] = {"roll": (1, 0, 0), "pitch": (0, 1, 0), "yaw": (0, 0, 1)}
# Metres from the sole up to the pelvis, with the legs straight.
STANDING_HEIGHT = 0.6
# Radians a second, and newton metres.
MAX_SPEED, MAX_TORQUE = 20, 60


@dataclass(frozen=True)
class Link:
    """With one of `box`, which has half sizes, and `capsule`, a radius and a half length on Z."""

    name: str
    parent: str = ""
    offset: Vector = ORIGIN
    degrees: tuple[int, int] = (0, 0)
    kilograms: float = 0.2
    centre: Vector = ORIGIN
    box: Vector | None = None
    capsule: tuple[float, float] | None = None

    @property
    def axis(self) -> Vector:
        return AXES.get(self.name.rpartition("_")[2], AXES["pitch"])

    def on(self, side: str) -> "Link":
        """This link of a left limb, for either side."""
        parent = (
            self.parent if self.parent in ("pelvis", "waist_pitch") else f"{side}_{self.parent}"
        )
        own = replace(self, name=f"{side}_{self.name}", parent=parent)
        if side == "left":
            return own
        (x, y, z), (low, high) = self.offset, self.degrees
        degrees = (low, high) if self.axis == AXES["pitch"] else (-high, -low)
        return replace(own, offset=(x, -y, z), degrees=degrees)


LEG = [
    Link("hip_pitch", "pelvis", (0, 0.075, -0.06), (-140, 60)),
    Link("hip_roll", "hip_pitch", ORIGIN, (-25, 90)),
    Link("hip_yaw", "hip_roll", (0, 0, -0.06), (-90, 90), 1.6, (0, 0, -0.07), None, (0.042, 0.06)),
    Link("knee", "hip_yaw", (0, 0, -0.18), (0, 150), 1.2, (0, 0, -0.1), None, (0.034, 0.08)),
    Link("ankle_pitch", "knee", (0, 0, -0.25), (-50, 40)),
    Link("ankle_roll", "ankle_pitch", ORIGIN, (-25, 25), 0.4, (0.03, 0, -0.035), (0.08, 0.035, 0.015)),
]  # fmt: skip
ARM = [
    Link("shoulder_pitch", "waist_pitch", (0, 0.135, 0.2), (-180, 120)),
    Link("shoulder_roll", "shoulder_pitch", ORIGIN, (-30, 170)),
    Link("shoulder_yaw", "shoulder_roll", (0, 0, -0.05), (-150, 150), 0.6, (0, 0, -0.04), None, (0.028, 0.04)),
    Link("elbow", "shoulder_yaw", (0, 0, -0.11), (-145, 0), 0.4, (0, 0, -0.07), None, (0.024, 0.045)),
    Link("wrist_yaw", "elbow", (0, 0, -0.1), (-110, 110)),
    Link("wrist_roll", "wrist_yaw", (0, 0, -0.05), (-70, 70), 0.2, (0, 0, -0.04), None, (0.024, 0.015)),
]  # fmt: skip
LINKS = [
    Link("pelvis", "", ORIGIN, (0, 0), 2.5, (0, 0, -0.01), (0.05, 0.06, 0.035)),
    *(link.on(side) for side in ("left", "right") for link in LEG),
    Link("waist_yaw", "pelvis", (0, 0, 0.04), (-90, 90)),
    Link("waist_pitch", "waist_yaw", ORIGIN, (-25, 60), 5, (0, 0, 0.13), (0.055, 0.08, 0.1)),
    *(link.on(side) for side in ("left", "right") for link in ARM),
    Link("neck_yaw", "waist_pitch", (0, 0, 0.25), (-80, 80), 0.8, (0, 0, 0.06), None, (0.055, 0.01)),
]  # fmt: skip


def numbers(*values: float) -> str:
    return " ".join(f"{round(value, 6) + 0:g}" for value in values)


def moment(link: Link) -> str:
    """About any axis, as if the link were a ball 5 cm in radius."""
    return numbers(0.001 * link.kilograms)


def mjcf() -> Element:
    model = Element("mujoco", model="miller")
    world = SubElement(model, "worldbody")
    SubElement(world, "light", pos="1 -1 3", dir="-1 1 -3", directional="true")
    SubElement(world, "geom", name="floor", type="plane", size="0 0 1")
    bodies = {"": world}
    for link in LINKS:
        offset = numbers(*link.offset) if link.parent else numbers(0, 0, STANDING_HEIGHT)
        body = bodies[link.name] = SubElement(
            bodies[link.parent], "body", name=link.name, pos=offset
        )
        centre, inertia = numbers(*link.centre), " ".join([moment(link)] * 3)
        SubElement(body, "inertial", pos=centre, mass=numbers(link.kilograms), diaginertia=inertia)
        if link.parent:
            joint = {"axis": numbers(*link.axis), "range": numbers(*link.degrees)}
            SubElement(body, "joint", {"name": f"{link.name}_joint", **joint})
        else:
            SubElement(body, "freejoint")
        for kind, size in (("box", link.box), ("capsule", link.capsule)):
            if size:
                SubElement(body, "geom", type=kind, pos=centre, size=numbers(*size))
    return model


def urdf_link(link: Link) -> Element:
    element, centre = Element("link", name=link.name), numbers(*link.centre)
    inertial = SubElement(element, "inertial")
    SubElement(inertial, "origin", xyz=centre)
    SubElement(inertial, "mass", value=numbers(link.kilograms))
    diagonal = dict.fromkeys(["ixx", "iyy", "izz"], moment(link))
    SubElement(inertial, "inertia", diagonal | dict.fromkeys(["ixy", "ixz", "iyz"], "0"))
    if link.box or link.capsule:
        collision = SubElement(element, "collision")
        SubElement(collision, "origin", xyz=centre)
        geometry = SubElement(collision, "geometry")
    if link.box:
        SubElement(geometry, "box", size=numbers(*(2 * half for half in link.box)))
    if link.capsule:
        # URDF has no capsule.
        radius, half = link.capsule
        SubElement(
            geometry, "cylinder", radius=numbers(radius), length=numbers(2 * (half + radius))
        )
    return element


def urdf() -> Element:
    robot = Element("robot", name="miller")
    robot.extend(map(urdf_link, LINKS))
    for link in LINKS[1:]:
        joint = SubElement(robot, "joint", name=f"{link.name}_joint", type="revolute")
        SubElement(joint, "parent", link=link.parent)
        SubElement(joint, "child", link=link.name)
        SubElement(joint, "origin", xyz=numbers(*link.offset))
        SubElement(joint, "axis", xyz=numbers(*link.axis))
        lower, upper = (numbers(math.radians(end)) for end in link.degrees)
        motor = {"velocity": numbers(MAX_SPEED), "effort": numbers(MAX_TORQUE)}
        SubElement(joint, "limit", {"lower": lower, "upper": upper, **motor})
    return robot


def robot_files() -> Iterator[tuple[str, bytes]]:
    for extension, root in (("xml", mjcf()), ("urdf", urdf())):
        ElementTree.indent(root)
        yield f"robots/miller.{extension}", ElementTree.tostring(root) + b"\n"
