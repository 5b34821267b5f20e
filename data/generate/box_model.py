"""Skinned glTF models with a box on each bone. Metres; +Y is up, +Z forward."""

from itertools import product
from typing import NamedTuple

from geometry import Vec
from glb import Glb


class Bone(NamedTuple):
    parent: str | None
    offset: Vec
    # Half the size of the box that is skinned to it.
    box: Vec | None = None
    # From the bone to the middle of its box.
    centre: Vec = Vec()


#: By name, parents first.
Bones = dict[str, Bone]

# Corner 4x + 2y + z of a box; each side runs anticlockwise as seen from outside.
FACES = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


def place(bones: Bones, name: str | None) -> Vec:
    """Where a bone is at rest. No bone is turned there."""
    return Vec() if name is None else place(bones, bones[name].parent) + bones[name].offset


def skeleton(bones: Bones) -> Glb:
    glb = Glb()
    nodes = []
    for name, bone in bones.items():
        children = [index for index, child in enumerate(bones.values()) if child.parent == name]
        node = {"name": name, "translation": bone.offset.parts()}
        nodes.append(node | {"children": children} if children else node)
    inverse_binds = [
        (1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, *(place(bones, name) * -1).parts(), 1)
        for name in bones
    ]
    skin = {"joints": list(range(len(bones))), "inverseBindMatrices": glb.accessor(inverse_binds)}
    glb.json |= {"scene": 0, "scenes": [{"nodes": [0]}], "nodes": nodes, "skins": [skin]}
    return glb


def model(mesh_name: str, bones: Bones) -> bytes:
    positions, joints = [], []
    for index, (name, bone) in enumerate(bones.items()):
        if bone.box is not None:
            centre = place(bones, name) + bone.centre
            corners = [Vec(*corner) for corner in product(*((-x, x) for x in bone.box.parts()))]
            for a, b, c, d in FACES:
                positions += [(centre + corners[i]).parts() for i in (a, b, c, a, c, d)]
                joints += [(index, 0, 0, 0)] * 6
    glb = skeleton(bones)
    attributes = {
        "POSITION": glb.accessor(positions, of_vertices=True),
        "JOINTS_0": glb.accessor(joints, "H", of_vertices=True),
        "WEIGHTS_0": glb.accessor([(1, 0, 0, 0)] * len(joints), of_vertices=True),
    }
    glb.json["meshes"] = [{"name": mesh_name, "primitives": [{"attributes": attributes}]}]
    glb.json["nodes"].append({"name": mesh_name, "mesh": 0, "skin": 0})
    glb.json["scenes"][0]["nodes"].append(len(bones))
    return glb.to_bytes()
