"""A first-person weapon rig, and its model: a box on each bone. Metres; +Y is up, +Z forward."""

from itertools import product
from typing import NamedTuple

from geometry import Vec
from glb import Glb


class Bone(NamedTuple):
    parent: str | None
    offset: Vec
    # Half the size of the box that is skinned to it.
    box: Vec | None = None


HAND = Vec(0.03, 0.04, 0.045)
BONES = {
    "tag_view": Bone(None, Vec()),
    "tag_ads": Bone("tag_view", Vec(-0.12, -0.14, 0.3)),
    "tag_weapon": Bone("tag_ads", Vec(z=0.1), Vec(0.02, 0.04, 0.28)),
    "bolt": Bone("tag_weapon", Vec(-0.025, 0.02, 0.02), Vec(0.01, 0.01, 0.04)),
    "magazine": Bone("tag_weapon", Vec(0, -0.1, 0.03), Vec(0.015, 0.07, 0.03)),
    "hand_left": Bone("tag_weapon", Vec(0.02, -0.06, 0.17), HAND),
    "hand_right": Bone("tag_weapon", Vec(-0.01, -0.08, -0.1), HAND),
}
NAMES = list(BONES)

# Corner 4x + 2y + z of a box; each side runs anticlockwise as seen from outside.
SIDES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


def place(name: str | None) -> Vec:
    """Where a bone is at rest. No bone is turned there."""
    return Vec() if name is None else place(BONES[name].parent) + BONES[name].offset


def skeleton() -> Glb:
    glb = Glb()
    nodes = []
    for name, bone in BONES.items():
        children = [NAMES.index(child) for child in NAMES if BONES[child].parent == name]
        node = {"name": name, "translation": bone.offset.parts()}
        nodes.append(node | {"children": children} if children else node)
    inverse_binds = [
        (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(place(name) * -1).parts(), 1) for name in NAMES
    ]
    skin = {"joints": list(range(len(NAMES))), "inverseBindMatrices": glb.accessor(inverse_binds)}
    glb.json |= {"scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes, "skins": [skin]}
    return glb


def model() -> bytes:
    positions, joints = [], []
    for name, (_, _, box) in BONES.items():
        if box is not None:
            corners = [Vec(*corner) for corner in product(*((-x, x) for x in box.parts()))]
            for a, b, c, d in SIDES:
                positions += [(place(name) + corners[i]).parts() for i in (a, b, c, a, c, d)]
                joints += [(NAMES.index(name), 0, 0, 0)] * 6
    glb = skeleton()
    attributes = {
        "POSITION": glb.accessor(positions, of_vertices=True),
        "JOINTS_0": glb.accessor(joints, "H", of_vertices=True),
        "WEIGHTS_0": glb.accessor([(1, 0, 0, 0)] * len(joints), of_vertices=True),
    }
    glb.json["meshes"] = [{"name": "rifle", "primitives": [{"attributes": attributes}]}]
    glb.json["nodes"].append({"name": "rifle", "mesh": 0, "skin": 0})
    glb.json["scenes"][0]["nodes"].append(len(NAMES))
    return glb.to_bytes()
