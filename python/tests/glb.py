"""Small GLB files for tests, and a player for them that shares no code with posemill."""

import json
import struct

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}
DEFAULTS = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}


def channel(node, path, times, values, interpolation="LINEAR"):
    """A spline's `values` are three rows a key: in-tangent, value, out-tangent."""
    return {
        "node": node,
        "path": path,
        "times": np.array(times, np.float32),
        "values": np.array(values, np.float32),
        "interpolation": interpolation,
    }


def write(path, scene):
    """`scene` is glTF's JSON, but with each animation's `channels` as `channel` makes them."""
    tree = {**scene, "asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
    data = bytearray()

    def accessor(rows):
        kind = {width: kind for kind, width in WIDTHS.items()}[rows.size // len(rows)]
        index = len(tree["accessors"])
        tree["bufferViews"].append(
            {"buffer": 0, "byteOffset": len(data), "byteLength": rows.nbytes}
        )
        tree["accessors"].append(
            {"bufferView": index, "componentType": 5126, "type": kind, "count": len(rows)}
        )
        data.extend(rows.tobytes())
        return index

    def animation(clip):
        channels, samplers = [], []
        for index, one in enumerate(clip["channels"]):
            target = {"node": one["node"], "path": one["path"]}
            if "KHR_animation_pointer" in scene.get("extensionsUsed", []):
                pointer = {"pointer": "/nodes/{node}/{path}".format(**target)}
                target = {"path": "pointer", "extensions": {"KHR_animation_pointer": pointer}}
            channels.append({"sampler": index, "target": target})
            keys = {"input": accessor(one["times"]), "output": accessor(one["values"])}
            samplers.append(keys | {"interpolation": one["interpolation"]})
        return clip | {"channels": channels, "samplers": samplers}

    tree["animations"] = [animation(clip) for clip in scene.get("animations", [])]
    tree["buffers"] = [{"byteLength": len(data)}]
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text
    chunks += struct.pack("<I4s", len(data), b"BIN") + data
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path


def read(path):
    """The reverse of `write`, for files whose keys are packed floats."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    tree, binary = json.loads(data[20 : 20 + length]), data[28 + length :]

    def rows(index):
        accessor = tree["accessors"][index]
        start = tree["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        start += accessor.get("byteOffset", 0)
        count = accessor["count"] * WIDTHS[accessor["type"]]
        return np.frombuffer(binary, "<f4", count, start).reshape(accessor["count"], -1)

    for clip in tree.get("animations", []):
        for index, one in enumerate(clip["channels"]):
            target, sampler = one["target"], clip["samplers"][one["sampler"]]
            keys = rows(sampler["input"])[:, 0], rows(sampler["output"])
            interpolation = sampler.get("interpolation", "LINEAR")
            clip["channels"][index] = channel(target["node"], target["path"], *keys, interpolation)
    return tree


def sample(one, times):
    keys, values = one["times"].astype(float), one["values"].astype(float)
    times = np.clip(times, keys[0], keys[-1])
    if one["interpolation"] == "CUBICSPLINE" and len(keys) > 1:
        key = np.clip(np.searchsorted(keys, times, "right") - 1, 0, len(keys) - 2)
        span = (keys[key + 1] - keys[key])[:, None]
        t = (times - keys[key])[:, None] / span
        a, d = values[3 * key + 1], values[3 * key + 4]
        b, c = a + values[3 * key + 2] * span / 3, d - values[3 * key + 3] * span / 3
        return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d
    if len(keys) == 1:
        return np.tile(values[len(values) // 2], (len(times), 1))
    if one["interpolation"] == "STEP":
        return values[np.searchsorted(keys, times, "right") - 1]
    if one["path"] == "rotation":
        return Slerp(keys, Rotation.from_quat(values))(times).as_quat()
    return np.stack([np.interp(times, keys, column) for column in values.T], axis=1)


def play(scene, clip, times):
    """Each node's 3 by 4 matrix in its parent's space, at each time."""
    matrices = []
    for index, node in enumerate(scene["nodes"]):
        parts = {
            key: np.tile(node.get(key, rest), (len(times), 1)) for key, rest in DEFAULTS.items()
        }
        for one in clip["channels"]:
            if one["node"] == index and one["path"] in parts:
                parts[one["path"]] = sample(one, times)
        linear = Rotation.from_quat(parts["rotation"]).as_matrix() * parts["scale"][:, None]
        matrices.append(np.concatenate([linear, parts["translation"][..., None]], axis=2))
    return np.array(matrices)
