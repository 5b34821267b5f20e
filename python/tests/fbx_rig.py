"""A second opinion on FBX exports: a parser and a player in NumPy, and a rig to export onto."""

import struct

import numpy as np
from fbx import TICKS
from scipy.spatial.transform import Rotation

SCALARS = {"I": "<i4", "L": "<i8", "D": "<f8", "F": "<f4"}
ORDERS = ["xyz", "xzy", "yzx", "yxz", "zxy", "zyx"]
PIVOTS = ["RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot"]


def records(data, at):
    """Each record from `at` on, as its name, values and children."""
    found = []
    while (head := struct.unpack_from("<IIIB", data, at))[0]:
        end, count, _, size = head
        name, values, at = data[at + 13 : at + 13 + size].decode(), [], at + 13 + size
        for _ in range(count):
            kind, at = chr(data[at]), at + 1
            (length,) = struct.unpack_from("<I", data, at)
            if kind in "SR":
                value, size = data[at + 4 : at + 4 + length].decode(errors="replace"), 4 + length
            elif kind in SCALARS:
                value = np.frombuffer(data, SCALARS[kind], 1, at)[0]
                size = value.nbytes
            else:
                value = np.frombuffer(data, SCALARS[kind.upper()], length, at + 12)
                size = 12 + value.nbytes
            values.append(value)
            at += size
        found.append((name, values, records(data, at) if at < end else []))
        at = end
    return found


def inside(children, name):
    return next(below for own, _, below in children if own == name)


def fields(children):
    return {name: values[0] for name, values, _ in children if values}


def properties(children):
    return {values[0]: values[4:] for _, values, _ in inside(children, "Properties70")}


def turn(degrees, order=0):
    angles = np.asarray(degrees, float)[..., ["xyz".index(axis) for axis in ORDERS[order]]]
    return Rotation.from_euler(ORDERS[order], angles, degrees=True)


def local(own):
    """The matrix of a node's properties, by the formula in Autodesk's manual."""

    def move(name, sign=1):
        matrix = np.eye(4)
        matrix[:3, 3] = sign * np.array(own.get(name, [0, 0, 0]), float)
        return matrix

    rotation = np.eye(4)
    pre, post = (turn(own.get(name, [0, 0, 0])) for name in ("PreRotation", "PostRotation"))
    keyed = turn(own["Lcl Rotation"], own["RotationOrder"][0])
    rotation[:3, :3] = (pre * keyed * post.inv()).as_matrix()
    turned = move("RotationOffset") @ move("RotationPivot") @ rotation @ move("RotationPivot", -1)
    scaled = move("ScalingPivot") @ np.diag([*own["Lcl Scaling"], 1]) @ move("ScalingPivot", -1)
    return move("Lcl Translation") @ turned @ move("ScalingOffset") @ scaled


def below(above, own, parent):
    """A node's world matrix. One of the inherit type Rrs takes no scale from its `parent`."""
    matrix = local(own)
    if own["InheritType"][0] == 2:
        matrix[:3, :3] /= np.array(parent["Lcl Scaling"])[:, None]
    return above @ matrix


class Fbx:
    def __init__(self, path):
        top = records(path.read_bytes(), 27)
        self.settings = properties(inside(top, "GlobalSettings"))
        objects = {values[0]: (kind, values, own) for kind, values, own in inside(top, "Objects")}
        names = {key: values[1].split("\0")[0] for key, (_, values, _) in objects.items()}
        links = [values[1:] for _, values, _ in inside(top, "Connections")]
        owners = {(link[0], objects.get(link[1], ["Scene"])[0]): link[1:] for link in links}
        self.nodes, self.kinds, self.parents, self.takes, self.bind = {}, {}, {}, {}, {}
        for key, (kind, values, own) in objects.items():
            if kind == "Model":
                self.nodes[names[key]], self.kinds[names[key]] = properties(own), values[2]
                self.parents[names[key]] = names.get(owners.get((key, "Model"), [0])[0])
            elif kind == "Pose":
                for node in (fields(it) for name, _, it in own if name == "PoseNode"):
                    self.bind[names[node["Node"]]] = node["Matrix"].reshape(4, 4).T
            elif kind == "AnimationCurve":
                group, component = owners[key, "AnimationCurveNode"]
                node, keyed = owners[group, "Model"]
                (stack,) = owners[owners[group, "AnimationLayer"][0], "AnimationStack"]
                curves = self.takes.setdefault(names[stack], {}).setdefault(
                    (names[node], keyed), {}
                )
                curves[component] = fields(own)["KeyTime"] / TICKS, fields(own)["KeyValueFloat"]

    def pose(self, take=None, seconds=0):
        """Each node's world matrix. Without a take, it is at rest."""
        nodes, world = {name: dict(own) for name, own in self.nodes.items()}, {None: np.eye(4)}
        for (name, keyed), curves in self.takes.get(take, {}).items():
            nodes[name][keyed] = [np.interp(seconds, *curves[f"d|{axis}"]) for axis in "XYZ"]
        for name, parent in self.parents.items():
            world[name] = below(world[parent], nodes[name], nodes.get(parent))
        return world

    def positions(self, take, seconds, names):
        """In metres, with X to the right, Y up and Z to the front, by the file's own settings."""
        world, own = self.pose(take, seconds), self.settings
        axes = [
            np.eye(3)[own[f"{axis}Axis"][0]] * own[f"{axis}AxisSign"][0]
            for axis in ("Coord", "Up", "Front")
        ]
        metres = own["UnitScaleFactor"][0] / 100
        return np.array([axes @ world[name][:3, 3] for name in names]) * metres

    def assert_plays(self, take, clip):
        for frame in [*range(0, len(clip), 17), len(clip) - 1]:
            found = self.positions(take, frame / clip.fps, clip.names)
            np.testing.assert_allclose(found, clip.positions[frame], atol=1e-4)


def write_rig(path, clip, axes, plain=False):
    """The first pose of `clip` as an ASCII FBX in inches, with the right, up and front `axes`.

    It hangs from a turned and scaled group, and a null lies in its spine. Every node has axes and a
    rotation order of its own. A `plain` rig has no pivots and no pre- or post-rotations.
    Returns the settings, and each node's parent and properties.
    """
    rng, inch = np.random.default_rng(2), 2.54
    settings = {"UnitScaleFactor": [inch]}
    for name, axis in zip(("Coord", "Up", "Front"), np.array(axes), strict=True):
        settings[f"{name}Axis"], settings[f"{name}AxisSign"] = [abs(axis).argmax()], [axis.sum()]
    names = [f"hero:{name}" for name in clip.names]
    parents = {"Group": None, names[0]: "Group"}
    parents |= {name: names[at] for name, at in zip(names[1:], clip.parents[1:], strict=True)}
    places = dict(zip(names, clip.positions[0] @ axes * 100 / inch, strict=True))

    nodes, world, objects, links, ids = {}, {None: np.eye(4)}, "", "", {None: 0}
    for index, (name, parent) in enumerate(parents.items()):
        own = {key: rng.uniform(-80, 80, 3) for key in ("PreRotation", "PostRotation")}
        own = {} if plain else own | {key: rng.uniform(-2, 2, 3) for key in PIVOTS}
        own |= {
            "Lcl Translation": np.zeros(3),
            "Lcl Rotation": rng.uniform(-40, 40, 3),
            "Lcl Scaling": [{"Group": 0.5, "hero:spine": 1.25}.get(name, 1.0)] * 3,
            "RotationOrder": [index % 6],
            "RotationActive": [1],
            "InheritType": [2 if not plain and parent == "hero:spine" else 1],
        }
        place = np.linalg.solve(world[parent], [*places.get(name, [3, 1, 2]), 1])
        own["Lcl Translation"] = (place - local(own)[:, 3])[:3]
        nodes[name], world[name] = own, below(world[parent], own, nodes.get(parent))
        ids[name], kind = 2 * index + 2, "Null" if name in ("Group", "hero:spine") else "LimbNode"
        objects += f'Model: {ids[name]}, "Model::{name}", "{kind}" {{\n{_table(own)}}}\n'
        objects += f'NodeAttribute: {ids[name] + 1}, "NodeAttribute::", "{kind}" {{\n}}\n'
        links += f'C: "OO",{ids[name]},{ids[parent]}\nC: "OO",{ids[name] + 1},{ids[name]}\n'
    path.write_text(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {\nFBXVersion: 7400\n}\n"
        f"GlobalSettings: {{\n{_table(settings)}}}\n"
        f"Objects: {{\n{objects}}}\nConnections: {{\n{links}}}\n"
    )
    return settings, parents, nodes


def _table(rows):
    lines = (f'P: "{key}", "", "", "",{",".join(map(str, own))}\n' for key, own in rows.items())
    return f"Properties70: {{\n{''.join(lines)}}}\n"
