"""Positions alone, as datasets and estimators save them, against the clip they were taken from."""

import json
import subprocess

import numpy as np
import posemill
import pytest
from running import REPOSITORY, SAMPLES, command_line
from scipy.spatial.transform import Rotation


def arm(side):
    return [f"{side}_{joint}" for joint in ["shoulder", "elbow", "wrist"]]


def leg(side):
    return [f"{side}_{joint}" for joint in ["hip", "knee", "ankle"]]


def pairs(*joints):
    return [f"{side}_{joint}" for joint in joints for side in ["left", "right"]]


LIMBS = pairs("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
ARMS = [*arm("left"), *arm("right")]
UPPER = ["spine2", "neck", "nose", "top"]
OPENPOSE = ["nose", "neck", *arm("right"), *arm("left"), "middle", *leg("right"), *leg("left")]
OPENPOSE += ["right_eye", "left_eye", "right_ear", "left_ear"]
FEET = [f"{side}_{joint}" for side in ["left", "right"] for joint in ["foot", "tip", "ankle"]]
ORDERS = {
    "h36m17": ["middle", *leg("right"), *leg("left"), *UPPER, *ARMS],
    "h36m17_left_first": ["middle", *leg("left"), *leg("right"), *UPPER, *ARMS],
    "h36m32": [
        *["middle", *leg("right"), "right_foot", "right_tip", *leg("left"), "left_foot"],
        *["left_tip", "middle", *UPPER, "neck", *arm("left"), *["left_wrist"] * 4],
        *["neck", *arm("right"), *["right_wrist"] * 4],
    ],
    "coco17": ["nose", *pairs("eye", "ear"), *LIMBS],
    "mpi17": ["top", *OPENPOSE[1:8], *leg("right"), *leg("left"), "middle", "spine2", "head"],
    "kit21": [
        *["pelvis", "spine1", "spine2", "neck", "head", *ARMS],
        *[*leg("left"), "left_foot", "left_tip", *leg("right"), "right_foot", "right_tip"],
    ],
    "staf21": [*OPENPOSE, "neck", "top"],
    "openpose25": OPENPOSE + FEET,
}
FACE = {"nose": [0, 0.05, 0.11], "top": [0, 0.17, 0]}
FACE |= {"left_ear": [0.07, 0.05, 0], "right_ear": [-0.07, 0.05, 0]}
FACE |= {"left_eye": [0.03, 0.08, 0.09], "right_eye": [-0.03, 0.08, 0.09]}


def world(clip, name):
    joint = clip.names.index(name)
    turn = Rotation.identity(len(clip))
    while joint >= 0:
        turn = Rotation.from_quat(clip.rotations[:, joint].copy(), scalar_first=True) * turn
        joint = clip.parents[joint]
    return turn


def keypoints(clip, order):
    """Those of a clip on SMPL's joints, in one of `ORDERS`."""
    at = dict(zip(clip.names, clip.positions.swapaxes(0, 1), strict=True))
    at |= {name: at["head"] + world(clip, "head").apply(offset) for name, offset in FACE.items()}
    at["middle"] = (at["left_hip"] + at["right_hip"]) / 2
    for side in ["left", "right"]:
        at[f"{side}_tip"] = at[f"{side}_foot"] + world(clip, f"{side}_ankle").apply([0, 0, 0.05])
    return np.stack([at[name] for name in ORDERS[order]], 1)


def limbs(clip):
    return clip.positions[:, [clip.names.index(name) for name in LIMBS]]


def miss(clip, expected):
    return np.linalg.norm(limbs(clip) - expected, axis=-1).max()


def run(*words):
    done = subprocess.run(command_line(*words), capture_output=True, text=True, check=False)
    return done.stdout + done.stderr if done.returncode else json.loads(done.stdout)


@pytest.fixture(scope="module")
def source():
    return posemill.load(SAMPLES / "studio/turn1_subject1.bvh").retarget("smpl22")


@pytest.fixture
def read(tmp_path):
    """An array or a dict of them as clips, by the name of their take."""

    def clips(arrays, **rule):
        path = tmp_path / ("take.npz" if isinstance(arrays, dict) else "take.npy")
        np.savez(path, **arrays) if isinstance(arrays, dict) else np.save(path, arrays)
        return {clip.id.partition("#")[2]: clip for clip in posemill.load_all(path, **rule)}

    return clips


def notes(clip):
    return {note.code: note.message for note in clip.notes}


@pytest.mark.parametrize("order", ORDERS)
def test_each_order_is_told_from_the_positions(read, source, order):
    clip = read(keypoints(source, order), fps=30)[""]
    assert f"for {order}," in notes(clip)["npz.joint_set"]
    assert miss(clip, limbs(source)) < 0.02
    assert all(clip.roles[name] == name for name in LIMBS)
    toe = clip.positions[:, clip.names.index(clip.roles["left_toe"])]
    true = source.positions[:, source.names.index("left_foot")]
    assert np.linalg.norm(toe - true, axis=1).mean() < 0.04


@pytest.mark.parametrize("order", ["coco17", "h36m17"])
def test_a_face_turns_the_head(read, source, order):
    head = source.names.index("head")
    rotations = source.rotations.copy()
    rotations[:, head] = Rotation.from_euler("y", 50, degrees=True).as_quat(scalar_first=True)
    turned = posemill.Clip.from_columns(
        {"rotations": rotations, "root_position": source.root_position}, like=source
    )
    clip = read(keypoints(turned, order), fps=30)[""]
    assert np.degrees((world(clip, "head").inv() * world(turned, "head")).magnitude()).max() < 5


@pytest.mark.parametrize("joints", [24, 45, 52, 73, 55, 127, 144])
def test_the_smpl_family_keeps_its_hands(read, joints):
    full = posemill.load(SAMPLES / "studio/walk1_subject1.bvh")[:30].retarget("smplx55")
    own = {24: [25, 40], 52: range(25, 55), 55: range(22, 55)}
    own = [*range(22), *own[{45: 24, 73: 52, 127: 55, 144: 55}.get(joints, joints)]]
    clip = read(full.positions[:, own + [15] * (joints - len(own))], fps=30)[""]
    np.testing.assert_allclose(clip.positions, full.positions[:, own], atol=1e-3)
    assert joints in (24, 45) or clip.names == [full.names[joint] for joint in own]


def test_a_wrong_order_is_never_read_silently(read, source):
    random = np.random.default_rng(0)
    for stored in [keypoints(source, "h36m17"), keypoints(source, "kit21"), source.positions]:
        for _ in range(30):
            with pytest.raises(posemill.Error, match="`skeleton`"):
                read(stored[:, random.permutation(stored.shape[1])], fps=30)
    for a, b in [(3, 6), (13, 14), (0, 1), (13, 20)]:
        stored = source.positions.copy()
        stored[:, [a, b]] = stored[:, [b, a]]
        with pytest.raises(posemill.Error, match="`skeleton`"):
            read(stored)
    with pytest.raises(posemill.Error, match="fits coco17"):
        read(keypoints(source, "coco17"), fps=30, skeleton="h36m17")
    with pytest.raises(posemill.Error, match="kit21 has 21 joints"):
        read(keypoints(source, "coco17"), fps=30, skeleton="kit21")
    with pytest.raises(posemill.Error, match="h36m17, "):
        read(keypoints(source, "coco17"), fps=30, skeleton="coco")


def test_a_named_set_reads_an_odd_body_with_a_doubt(read, source):
    stored = keypoints(source, "coco17")
    stored[:, 9] += stored[:, 9] - stored[:, 7]
    with pytest.raises(posemill.Error, match="limbs differ"):
        read(stored, fps=30)
    assert "npz.odd_joints" in notes(read(stored, fps=30, skeleton="coco17")[""])


def test_only_humanml3d_has_a_usual_rate(read, source):
    assert read(source.positions)[""].fps == 20
    with pytest.raises(posemill.Error, match="`fps`"):
        read(keypoints(source, "h36m17"))


@pytest.mark.parametrize("order", ["coco17", "kit21"])
@pytest.mark.parametrize("turn", [[0, 0], [90, 0], [180, 0], [-90, 0], [0, 90], [0, -90]])
def test_the_body_stands_with_any_axis_up_in_millimetres(read, source, order, turn):
    matrix = Rotation.from_euler("xz", turn, degrees=True).as_matrix()
    away = np.array([0.3, -1.4, 5])
    clip = read((keypoints(source, order) + away) @ matrix.T * 1000, fps=30)[""]
    assert miss(clip, limbs(source) + away) < 0.02
    upright = read(keypoints(source, order), fps=30)[""]
    np.testing.assert_allclose(clip.offsets, upright.offsets, atol=1e-3)
    assert (world(clip, "pelvis").inv() * world(upright, "pelvis")).magnitude().max() < 0.01


@pytest.mark.parametrize(("degrees", "lowest"), [(90, 0.05), (90, -0.07), (180, 0)])
def test_a_body_on_the_floor_may_lie_or_stand_on_its_head(read, source, degrees, lowest):
    pose = source.positions[:1] - source.root_position[0]
    pose = pose @ Rotation.from_euler("x", degrees, degrees=True).as_matrix().T
    pose[..., 1] -= pose[..., 1].min() - lowest
    pose[..., 0] += 1
    np.testing.assert_allclose(read(pose.repeat(9, 0))[""].positions[:1], pose, atol=1e-3)


def test_left_handed_axes_are_put_right(read, source):
    clip = read(keypoints(source, "h36m17") * [-1, 1, 1], fps=30)[""]
    assert "npz.mirrored" in notes(clip) and miss(clip, limbs(source)) < 0.02


def test_root_relative_positions_stand_on_the_floor(read, source):
    stored = keypoints(source, "h36m17")
    clip = read((stored - stored[:, :1]) * [1, -1, -1], fps=30)[""]
    assert "npz.root_relative" in notes(clip)
    heights = limbs(source)[..., 1] - source.positions[..., 1].min(1, keepdims=True)
    assert np.abs(limbs(clip)[..., 1] - heights).mean() < 0.02


def test_short_gaps_are_bridged_and_long_ones_cut(read, source):
    stored = keypoints(source, "coco17")
    stored = np.concatenate([stored, np.full((len(stored), 17, 1), 0.8)], -1)
    stored[10:12, 9] = 0
    stored[:30, 3] = np.nan
    stored[40:55, 15, :3] = np.nan
    clips = read({"keypoints3d": stored, "fps": 30})
    assert list(clips) == ["from0", "from55"]
    assert miss(clips["from0"], limbs(source)[:40]) < 0.02
    assert miss(clips["from55"], limbs(source)[55:]) < 0.02
    assert "cut out 15 frame" in notes(clips["from0"])["npz.lost_joints"]


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 2, 3, 1), (1, 0, 2, 3)])
@pytest.mark.parametrize("key", [None, "joints3d"])
def test_a_batch_in_any_order_of_axes_gives_a_clip_each(read, source, axes, key):
    stored = keypoints(source, "h36m17")
    batch = np.stack([stored[:40], stored[40:80] + [2, 0, 0]]).transpose(axes)
    clips = read({key: batch} if key else batch, fps=30)
    assert list(clips) == ["0", "1"]
    assert miss(clips["1"], limbs(source)[40:80] + [2, 0, 0]) < 0.02


def test_mdm_results_have_their_lengths_and_captions(read, source):
    motion = np.stack([source.positions[:40], source.positions[40:80]]).transpose(0, 2, 3, 1)
    results = {"motion": motion, "text": ["walks", "turns"], "lengths": np.array([40, 25])}
    clips = read(np.array(results | {"num_samples": 2, "num_repetitions": 1}))
    assert [(len(clip), clip.fps, clip.labels["caption"]) for clip in clips.values()] == [
        (40, 20, "walks"),
        (25, 20, "turns"),
    ]
    assert miss(clips["1"], limbs(source)[40:65]) < 1e-3


def test_noisy_estimates_in_camera_space_become_training_data(source, tmp_path):
    (tmp_path / "in").mkdir()
    for order in ["coco17", "h36m17"]:
        stored = keypoints(source, order)
        stored += np.random.default_rng(0).normal(0, 0.003, stored.shape)
        np.savez(tmp_path / f"in/{order}.npz", joints3d=stored * [1, -1, -1] + [0, 1, 5], fps=30)
    recipe = REPOSITORY / "pipelines/train.toml"
    assert run("run", recipe, "--input", tmp_path / "in", "--output", tmp_path / "out")["ok"]
    clips = posemill.load_all(tmp_path / "out")
    assert sum(map(len, clips)) > 3.6 * len(source)
    for clip in clips:
        assert abs(np.median(clip.positions[..., 1].min(1))) < 0.04
