"""An input past a default limit is refused by a process that has no room to hold it."""

import io
import json
import resource
import struct
import subprocess
import sys
import zlib

import fbx
import glb
import numpy as np
import posemill
import pytest
from running import SAMPLES, command_line

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's RLIMIT_AS")

MIB = 1 << 20
MEMORY = 256 * MIB
# Over the default `file_mb`.
BOMB = 3072 * MIB
# So that only `file_mb` stands in the way.
MANY_FRAMES = "limits.joint_frames = 500_000_000"
JUMP = SAMPLES / "studio/jump1_subject1.bvh"


def refusals(path, more=""):
    """The codes of a run on `path` and one sound file, which must be kept."""

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))

    recipe = path.with_name("recipe.toml")
    paths = json.dumps([str(path), str(JUMP)])
    recipe.write_text(f"input.paths = {paths}\noutput = {{path = 'out', report = false}}\n{more}")
    line = command_line("run", recipe, "--jobs", 1)
    ran = subprocess.run(line, capture_output=True, preexec_fn=cap, timeout=120, check=False)
    assert ran.returncode == 0, ran.stderr
    summary = json.loads(ran.stdout)
    assert summary["clips"] == 1
    return list(summary["refused"])


def deflated(head, zeros):
    """A deflate stream of `head` and then `zeros` bytes, to a whole MiB. Its blocks repeat."""
    packer = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    first, block = (
        packer.compress(data) + packer.flush(zlib.Z_FULL_FLUSH) for data in [head, bytes(MIB)]
    )
    return first + block * (zeros // MIB) + packer.flush()


def write_zip(path, entries, stated_size=None):
    """`entries` go from a name to the arguments of `deflated`. Only a head counts in its CRC."""
    body = directory = b""
    for name, (head, zeros) in entries.items():
        packed, size = deflated(head, zeros), (zeros and stated_size) or len(head) + zeros
        fields = struct.pack(
            "<5H3I2H", 20, 0, 8, 0, 33, zlib.crc32(head), len(packed), size, len(name), 0
        )
        directory += b"PK\1\2\x14\0" + fields + struct.pack("<10xI", len(body)) + name.encode()
        body += b"PK\3\4" + fields + name.encode() + packed
    end = struct.pack("<4x2H2I2x", len(entries), len(entries), len(directory), len(body))
    path.write_bytes(body + directory + b"PK\5\6" + end)
    return path


def zeros(*shape, kind="<f4"):
    """An entry for `write_zip`."""
    head = io.BytesIO()
    header = {"descr": kind, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(head, header)
    return head.getvalue(), int(np.prod(shape)) * np.dtype(kind).itemsize


def write_npz(folder, parents, frames, kind="<f4", stated_size=None):
    joints = [
        {"name": f"j{index}", "parent": parent, "offset": [0, 1, 0]}
        for index, parent in enumerate(parents)
    ]
    (folder / "skeleton.json").write_text(json.dumps({"joints": joints}))
    metadata = io.BytesIO()
    np.save(metadata, json.dumps({"fps": 30}))
    arrays = {
        "metadata.npy": (metadata.getvalue(), 0),
        "positions.npy": zeros(frames, len(parents), 3, kind=kind),
        "rotations.npy": zeros(frames, len(parents), 4, kind=kind),
    }
    return write_zip(folder / "take.npz", arrays, stated_size)


def write_bvh(path, below_root, frames=1):
    root = "ROOT root\n{\nOFFSET 0 0 0\nCHANNELS 1 Xrotation\n"
    motion = f"MOTION\nFrames: {frames}\nFrame Time: 0.04\n" + "0\n" * frames
    path.write_text(f"HIERARCHY\n{root}{below_root}}}\n{motion}")
    return path


def write_glb(path, parents, seconds=1):
    nodes = [{"name": f"j{index}", "translation": [0, 1, 0]} for index in range(len(parents))]
    for index, parent in list(enumerate(parents))[1:]:
        nodes[parent].setdefault("children", []).append(index)
    turn = glb.channel(0, "rotation", [0, seconds], [[0, 0, 0, 1], [0, 1, 0, 0]])
    skins = [{"joints": list(range(len(nodes)))}]
    return glb.write(path, {"nodes": nodes, "skins": skins, "animations": [{"channels": [turn]}]})


def chain(joints):
    return list(range(-1, joints - 1))


def fan(joints):
    return [-1] + [0] * (joints - 1)


@pytest.mark.parametrize("name", ["take.bvh", "take.npz", "take.npy", "take.glb", "take.fbx"])
def test_a_large_file(tmp_path, name):
    with open(tmp_path / name, "wb") as file:
        file.truncate(BOMB)
    assert refusals(tmp_path / name) == ["limit.file_size"]


@pytest.mark.parametrize(("stated", "code"), [(None, "limit.file_size"), (1000, "zip.unreadable")])
def test_a_bomb_in_a_zip(tmp_path, stated, code):
    path = write_zip(tmp_path / "takes.zip", {"take.bvh": (b"HIERARCHY", BOMB)}, stated)
    assert refusals(path) == [code]


@pytest.mark.parametrize(
    ("kind", "stated"), [("<f4", None), ("<f4", 1000), ("|i1", None)], ids=["plain", "lying", "narrow"]
)  # fmt: skip
def test_a_bomb_in_an_npz(tmp_path, kind, stated):
    path = write_npz(tmp_path, chain(4), BOMB // 64, kind, stated)
    assert refusals(path, MANY_FRAMES) == ["limit.file_size"]


def test_an_npz_whose_smaller_array_is_within_the_limit(tmp_path):
    assert refusals(write_npz(tmp_path, chain(4), 40_000_000), MANY_FRAMES) == ["limit.file_size"]


def test_a_gltf_accessor_of_implied_zeros(tmp_path):
    channel = {"sampler": 0, "target": {"node": 0, "path": "rotation"}}
    tree = {
        "asset": {"version": "2.0"},
        "nodes": [{"children": [1]}, {"translation": [0, 1, 0]}],
        "accessors": [
            {"componentType": 5126, "type": kind, "count": BOMB // 4} for kind in ["SCALAR", "VEC4"]
        ],
        "animations": [{"channels": [channel], "samplers": [{"input": 0, "output": 1}]}],
    }
    (tmp_path / "take.gltf").write_text(json.dumps(tree))
    assert refusals(tmp_path / "take.gltf") == ["limit.file_size"]


@pytest.mark.parametrize(("stated", "code"), [(BOMB, "limit.file_size"), (1000, "fbx.damaged")])
def test_a_bomb_in_an_fbx_array(tmp_path, stated, code):
    packed = b"\x78\x9c" + deflated(b"", BOMB) + bytes(4)
    array = b"l" + struct.pack("<3I", stated // 8, 1, len(packed)) + packed
    texts = [b"S" + struct.pack("<I", len(text)) + text for text in [b"\0\1AnimCurve", b""]]
    curve = [b"L" + struct.pack("<q", 1), *texts]
    nested = [(b"Objects", []), (b"AnimationCurve", curve), (b"KeyTime", [array])]
    data = b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400)
    # A node starts with the offset of its end, and a list of nodes ends with an empty one.
    empty = bytes(13)
    end = len(data) + sum(len(empty + name + b"".join(values)) for name, values in nested)
    for above, (name, values) in enumerate(nested):
        own_end, joined = end + len(empty) * (len(nested) - 1 - above), b"".join(values)
        data += struct.pack("<3IB", own_end, len(values), len(joined), len(name)) + name + joined
    (tmp_path / "take.fbx").write_bytes(data + empty * len(nested))
    assert refusals(tmp_path / "take.fbx") == [code]


JOINT = "JOINT j\n{\nOFFSET 0 1 0\n"
SKELETONS = {
    "joints-bvh": lambda folder: write_bvh(folder / "take.bvh", (JOINT + "}\n") * 50_000),
    "joints-npz": lambda folder: write_npz(folder, fan(5000), 1),
    "joints-glb": lambda folder: write_glb(folder / "take.glb", fan(5000)),
    "depth-bvh": lambda folder: write_bvh(folder / "take.bvh", JOINT * 50_000 + "}\n" * 50_000),
    "depth-npz": lambda folder: write_npz(folder, chain(4000), 1),
    "depth-glb": lambda folder: write_glb(folder / "take.glb", chain(4000)),
    "depth-fbx": lambda folder: fbx.write(folder / "take.fbx", range(600), {"a": [0, 9]}, 30),
    "joint_frames-bvh": lambda folder: write_bvh(
        folder / "take.bvh", (JOINT + "}\n") * 4000, frames=200_000
    ),
    "joint_frames-npz": lambda folder: write_npz(folder, chain(4), 200_000_000, "|i1", 1000),
    "joint_frames-glb": lambda folder: write_glb(folder / "take.glb", fan(2000), seconds=590),
}


@pytest.mark.parametrize("case", SKELETONS)
def test_too_many_joints_or_frames(tmp_path, case):
    assert refusals(SKELETONS[case](tmp_path)) == [f"limit.{case.split('-')[0]}"]


def test_two_keys_of_an_fbx_far_apart(tmp_path):
    path = fbx.write(tmp_path / "take.fbx", range(400), {"a": [0, 9]}, 1)
    path.write_text(path.read_text().replace(str(fbx.TICKS), str(fbx.TICKS * 1_000_000)))
    assert refusals(path) == ["fbx.odd_times"]
    assert refusals(path, "input.rule = [{fps = 30}]") == ["limit.joint_frames"]


def test_python_survives_keys_far_apart_and_endless_resampling(tmp_path):
    path = write_glb(tmp_path / "take.glb", chain(4), seconds=600_000)
    for call, code in [
        (lambda: posemill.load(path), "gltf.odd_times"),
        (lambda: posemill.load(path, fps=30), "limit.joint_frames"),
        (lambda: posemill.load(JUMP).apply("resample", fps=1e6), "limit.joint_frames"),
        (lambda: posemill.convert(JUMP, tmp_path / "a.glb", rate=1e6), "limit.joint_frames"),
    ]:
        with pytest.raises(posemill.Error) as caught:
            call()
        assert caught.value.code == code


def test_the_environment_sets_a_limit_where_there_is_no_recipe(monkeypatch):
    monkeypatch.setenv("POSEMILL_LIMIT_JOINT_FRAMES", "1_000")
    with pytest.raises(posemill.Error, match="limit of 1000; .* POSEMILL_LIMIT_JOINT_FRAMES"):
        posemill.load(JUMP)


@pytest.mark.parametrize(
    ("keys", "slip"),
    [
        ({"fps": 1 / 30}, "seconds a frame in place of the rate .30 fps"),
        ({"fps": 30_000}, "multiplied by 1000"),
        ({"metadata": json.dumps({"fps": 30, "duration_sec": 2000})}, "in milliseconds .30 fps"),
    ],
)
def test_an_npz_with_a_rate_that_no_capture_has(tmp_path, keys, slip):
    path = tmp_path / "take.npz"
    np.savez(path, poses=np.zeros((60, 72)), trans=np.zeros((60, 3)), **keys)
    with pytest.raises(posemill.Error, match=slip) as caught:
        posemill.load(path)
    assert caught.value.code == "npz.odd_rate"
    assert posemill.load(path, fps=30).fps == 30


def test_too_many_frames_after_resampling(tmp_path):
    path = tmp_path / "take.bvh"
    path.write_bytes(JUMP.read_bytes())
    more = (
        "input.rule = [{match = 'take.bvh', fps = 0.01}]\nstage = [{op = 'resample', fps = 4000}]"
    )
    assert refusals(path, more) == ["limit.joint_frames"]
