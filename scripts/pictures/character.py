"""The sample character's mesh, posed by a clip that was retargeted to it."""

import json
import struct
from pathlib import Path

import numpy as np
import posemill
from command import posemill as command
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float64]

HERO = "data/characters/hero.glb"
TIMES_S = np.linspace(0.55, 1.95, 8)
#: The picture's size, its scale in pixels a metre, and the row of the floor.
WIDTH, HEIGHT, SCALE, FLOOR = 1720, 420, 195, 385
#: The strips' colours, by the end of a bone's name.
COLOURS = {"_l": (47, 127, 214), "_r": (238, 132, 32)}
TRUNK = (170, 177, 186)
#: Rows are right, up and toward the eye, which is ahead of the body and to its right.
EYE = np.array([[0.5, 0, 0.866], [0.15, 0.985, -0.087], [-0.853, 0.174, 0.492]])
LIGHT = np.array([0.3, 0.75, 0.59])


def mesh(path: str) -> tuple[Array, list[str]]:
    """The corners of each triangle, and its bone. The sample has one bone a vertex, and no indices."""
    data = Path(path).read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    tree, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def attribute(name: str, dtype: str) -> NDArray[np.generic]:
        accessor = tree["accessors"][tree["meshes"][0]["primitives"][0]["attributes"][name]]
        view = tree["bufferViews"][accessor["bufferView"]]
        values = np.frombuffer(binary[view["byteOffset"] :][: view["byteLength"]], dtype)
        return values.reshape(accessor["count"] // 3, 3, -1)

    bones = [tree["nodes"][node]["name"] for node in tree["skins"][0]["joints"]]
    joints = attribute("JOINTS_0", "<u2")[:, 0, 0].tolist()
    return attribute("POSITION", "<f4").astype(float), [bones[joint] for joint in joints]


def skinned(corners: Array, bones: list[str], clip: posemill.Clip, frame: int) -> Array:
    """No bone is turned in the bind pose, so a bone's place there is the sum of the offsets."""
    local = clip.features["rotation_matrices"][frame].astype(float)
    turns, bound = local.copy(), clip.offsets.astype(float)
    for joint, parent in list(enumerate(clip.parents))[1:]:
        turns[joint] = turns[parent] @ local[joint]
        bound[joint] += bound[parent]
    joints = [clip.names.index(bone) for bone in bones]
    posed: Array = np.einsum("tij,tcj->tci", turns[joints], corners - bound[joints, None])
    return posed + clip.positions[frame, joints, None]


def fill(image: Array, depths: Array, corners: Array, colour: Array) -> None:
    """Paints a triangle of (column, row, nearness) where it is nearer than what is there."""
    low, high = corners[:, :2].min(axis=0).astype(int), corners[:, :2].max(axis=0).astype(int) + 2
    region = np.s_[low[1] : high[1], low[0] : high[0]]
    rows, columns = np.mgrid[region]
    pixels = np.stack([columns, rows, np.ones_like(rows)], axis=-1)
    weights = pixels @ np.linalg.inv(np.c_[corners[:, :2], np.ones(3)])
    nearness = weights @ corners[:, 2]
    is_seen = (weights > -1e-9).all(axis=-1) & (nearness > depths[region])
    depths[region][is_seen] = nearness[is_seen]
    image[region][is_seen] = *colour, 255


def jump(picture: Path) -> None:
    command(f"retarget data/samples/game/jump1_subject4.bvh --to {HERO} --library out/hero.glb")
    clip = posemill.load("out/hero.glb").apply("features", columns=["rotation_matrices"])
    corners, bones = mesh(HERO)
    # Drawn at twice the size, for smooth edges.
    image, depths = np.zeros((2 * HEIGHT, 2 * WIDTH, 4)), np.full((2 * HEIGHT, 2 * WIDTH), -np.inf)
    for column, time in enumerate(TIMES_S):
        frame = round(time * clip.fps)
        hips = clip.positions[frame, clip.names.index(clip.roles["hips"])]
        seen = (skinned(corners, bones, clip, frame) - hips * [1, 0, 1]) @ EYE.T
        origin = [(column + 0.7) * WIDTH / (len(TIMES_S) + 0.5), FLOOR, 0]
        for triangle, bone in zip(seen, bones, strict=True):
            normal = np.cross(triangle[1] - triangle[0], triangle[2] - triangle[0])
            normal /= np.linalg.norm(normal)
            if normal[2] > 0.01:
                colour = np.array(COLOURS.get(bone[-2:], TRUNK)) * (0.7 + 0.3 * normal @ LIGHT)
                fill(image, depths, 2 * (triangle * [SCALE, -SCALE, 1] + origin), colour)
    Image.fromarray(image.astype(np.uint8)).reduce(2).quantize().save(picture, optimize=True)
