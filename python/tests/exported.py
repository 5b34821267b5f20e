"""A second opinion on GLB exports: a player in NumPy, and a skinned model to export onto."""

import base64
import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from running import REPOSITORY, command_line
from scipy.spatial.transform import Rotation

VALIDATOR = REPOSITORY / "target/node/node_modules/gltf-validator"
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
TYPES = {5123: "<u2", 5126: "<f4"}
REST = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def command(*words, status=0):
    done = subprocess.run(command_line(*words), capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def validator_errors(path):
    if not (shutil.which("node") and VALIDATOR.exists()):
        give_up = pytest.fail if os.environ.get("POSEMILL_NEEDS_NODE") else pytest.skip
        give_up("no glTF validator: install Node, and run scripts/node-tools")
    script = Path(__file__).with_name("validate_gltf.cjs")
    return json.loads(subprocess.check_output(["node", script, VALIDATOR, path]))


def matrix(translation, rotation, scale):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(rotation).as_matrix() * scale, translation
    return result


def world(nodes, moved):
    """Each node's matrix. `moved` goes from a node and a path to a value."""
    parents = {
        child: index for index, node in enumerate(nodes) for child in node.get("children", [])
    }
    local = [
        np.reshape(node["matrix"], (4, 4)).T
        if "matrix" in node
        else matrix(
            *(moved.get((index, path), node.get(path, rest)) for path, rest in REST.items())
        )
        for index, node in enumerate(nodes)
    ]

    def place(index):
        return place(parents[index]) @ local[index] if index in parents else local[index]

    return np.array([place(index) for index in range(len(nodes))])


class Glb:
    def __init__(self, path):
        content = path.read_bytes()
        (size,) = struct.unpack_from("<I", content, 12)
        self.json, self.data = json.loads(content[20 : 20 + size]), content[28 + size :]
        self.names = [node.get("name") for node in self.json["nodes"]]
        self.animations = {animation["name"]: animation for animation in self.json["animations"]}

    def view(self, index):
        view = self.json["bufferViews"][index]
        return self.data[view["byteOffset"] :][: view["byteLength"]]

    def array(self, index):
        entry = self.json["accessors"][index]
        width, data = WIDTHS[entry["type"]], self.view(entry["bufferView"])
        numbers = np.frombuffer(
            data, TYPES[entry["componentType"]], entry["count"] * width, entry.get("byteOffset", 0)
        )
        return numbers.reshape(-1, width)

    def channels(self, name, part="output"):
        """From a node and a path to the values, or the times, of its keys."""
        animation = self.animations[name]
        return {
            (it["target"]["node"], it["target"]["path"]): self.array(
                animation["samplers"][it["sampler"]][part]
            )
            for it in animation["channels"]
        }

    def keyed(self, name):
        return {(self.names[node], path) for node, path in self.channels(name)}

    def pose(self, name, key):
        return world(
            self.json["nodes"],
            {target: values[key] for target, values in self.channels(name).items()},
        )

    def assert_plays(self, name, clip):
        nodes = [self.names.index(joint) for joint in clip.names]
        for times in self.channels(name, "input").values():
            np.testing.assert_allclose(times[:, 0], np.arange(len(clip)) / clip.fps, atol=1e-6)
        for key in range(0, len(clip), 9):
            np.testing.assert_allclose(
                self.pose(name, key)[nodes, :3, 3], clip.positions[key], atol=1e-4
            )


def write_model(path, clip):
    """The first pose of `clip` as a .gltf with its buffer and image beside it.

    Its armature is Z up and scaled by 0.01, each bone has axes of its own, and the spine is scaled.
    Returns the JSON and the vertices, of which there are three on each joint.
    """
    count, rng = len(clip.names), np.random.default_rng(1)
    armature = matrix([0.1, 0, 0.2], Rotation.from_euler("x", -90, degrees=True).as_quat(), 0.01)
    nodes, rests = [], []
    for joint, (name, parent) in enumerate(zip(clip.names, clip.parents, strict=True)):
        above, scale = rests[parent] if joint else armature, 1.25 if name == "Spine" else 1.0
        at = np.linalg.solve(above, [*clip.positions[0, joint], 1])[:3]
        turn = Rotation.from_quat(rng.normal(size=4)).as_quat()
        rests.append(above @ matrix(at, turn, scale))
        nodes.append(
            {"name": name, "translation": list(at), "rotation": list(turn), "scale": [scale] * 3}
        )
        if joint:
            nodes[parent].setdefault("children", []).append(joint)
    nodes.append({"name": "Armature", "matrix": list(armature.T.flat), "children": [0]})
    nodes.append({"name": "Body", "mesh": 0, "skin": 0})

    vertices = (clip.positions[0][:, None] + 0.03 * np.eye(3)).reshape(-1, 3).astype("<f4")
    first = np.tile([1, 0, 0, 0], (3 * count, 1))
    # The old animation shares the first view with the bind pose, as some exporters have it.
    arrays = [
        (0, "SCALAR", np.array([[0], [1]], "<f4")),
        (0, "VEC4", np.array([nodes[0]["rotation"]] * 2, "<f4")),
        (0, "MAT4", np.array([np.linalg.inv(rest).T.ravel().round(9) for rest in rests], "<f4")),
        (1, "VEC3", vertices),
        (2, "VEC4", (first * np.arange(count).repeat(3)[:, None]).astype("<u2")),
        (3, "VEC4", first.astype("<f4")),
        (4, "VEC2", vertices[:, :2].copy()),
    ]
    data, views, accessors = b"", [], []
    for view, kind, array in arrays:
        if view == len(views):
            views.append({"buffer": 0, "byteOffset": len(data), "byteLength": 0})
        accessors.append(
            {
                "bufferView": view,
                "byteOffset": views[view]["byteLength"],
                "type": kind,
                "count": len(array),
                "componentType": 5126 if array.dtype == "<f4" else 5123,
                "min": array.min(0).tolist(),
                "max": array.max(0).tolist(),
            }
        )
        views[view]["byteLength"] += array.nbytes
        data += array.tobytes()
    attributes = {"POSITION": 3, "JOINTS_0": 4, "WEIGHTS_0": 5, "TEXCOORD_0": 6}
    model = {
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_materials_unlit"],
        "scenes": [{"nodes": [count, count + 1]}],
        "nodes": nodes,
        "skins": [{"joints": list(range(count)), "inverseBindMatrices": 2}],
        "meshes": [{"primitives": [{"attributes": attributes, "material": 0}]}],
        "materials": [
            {
                "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
                "extensions": {"KHR_materials_unlit": {}},
            }
        ],
        "textures": [{"source": 0}],
        "images": [{"uri": "skin%20colour.png"}],
        "animations": [
            {
                "name": "old",
                "samplers": [{"input": 0, "output": 1}],
                "channels": [{"sampler": 0, "target": {"node": 0, "path": "rotation"}}],
            }
        ],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": "model.bin", "byteLength": len(data)}],
    }
    path.write_text(json.dumps(model))
    path.with_name("model.bin").write_bytes(data)
    path.with_name("skin colour.png").write_bytes(PIXEL)
    return model, vertices
