"""AMASS, named joints and positions alone, against NumPy and SciPy."""

import json
from pathlib import Path

import numpy as np
import posemill
import pytest
from scipy.spatial.transform import Rotation

WALK = Path(__file__).parents[2] / "data/samples/studio/walk1_subject1.bvh"
BODY = [-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19]
FRAMES = 12


def hands(first):
    return [20 + n // 15 if n % 3 == 0 else first + n - 1 for n in range(30)]


PARENTS = {72: [*BODY, 20, 21], 156: BODY + hands(22), 165: [*BODY, 15, 15, 15, *hands(25)]}


@pytest.fixture(scope="module")
def walk():
    return posemill.load(WALK)[20:50].retarget("smpl22")


def matrices(rotations):
    """From axis-angle vectors or wxyz quaternions."""
    flat = np.array(rotations).reshape(-1, rotations.shape[-1])
    turns = (
        Rotation.from_rotvec(flat)
        if flat.shape[1] == 3
        else Rotation.from_quat(np.roll(flat, -1, 1))
    )
    return turns.as_matrix().reshape(*rotations.shape[:-1], 3, 3)


def pose(parents, offsets, local, root):
    positions, world = [root], [local[:, 0]]
    for joint, parent in list(enumerate(parents))[1:]:
        positions.append(positions[parent] + world[parent] @ offsets[joint])
        world.append(world[parent] @ local[:, joint])
    return np.stack(positions, 1), np.stack(world, 1)


def y_up(points):
    return points[..., [0, 2, 1]] * [1, 1, -1]


def codes(clip):
    return {note.code for note in clip.notes}


def refusal(path, **rule):
    with pytest.raises(posemill.Error) as caught:
        posemill.load(path, **rule)
    return str(caught.value)


def save_model(path, parents, seed):
    random, joints = np.random.default_rng(seed), len(parents)
    model = {
        "J_regressor": random.dirichlet(np.full(80, 0.05), joints),
        "v_template": random.normal(0, 0.3, (80, 3)),
        "shapedirs": random.normal(0, 0.02, (80, 3, 16)),
        "kintree_table": np.array([parents, range(joints)]).astype(np.uint32),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, **model, bs_style=np.array({}, dtype=object))
    return model


def take(width):
    time = np.linspace(0, 1, FRAMES)[:, None]
    poses = 0.3 * np.sin(3 * time + np.arange(width))
    poses[:, 0] += np.pi / 2
    return {
        "poses": poses,
        "trans": time * [0.4, -1, 0] + [0, 0, 0.9],
        "betas": np.linspace(-1, 1, 16),
        "gender": np.bytes_("female"),
        "mocap_framerate": 59.9999885,
    }


def posed_by(model, parents, arrays):
    rest = model["J_regressor"] @ (model["v_template"] + model["shapedirs"] @ arrays["betas"])
    local = matrices(arrays["poses"].reshape(FRAMES, -1, 3))
    return y_up(pose(parents, rest - rest[parents], local, rest[0] + arrays["trans"])[0])


@pytest.mark.parametrize(
    ("width", "place"),
    [(72, "SMPL_FEMALE.npz"), (156, "female/model.npz"), (165, "smplx/SMPLX_FEMALE.npz")],
)
def test_amass_is_posed_on_the_body_model_as_it_now_is(tmp_path, width, place):
    arrays, parents = take(width), PARENTS[width]
    np.savez(tmp_path / "take.npz", **arrays)
    for seed, named in enumerate([tmp_path / "models", tmp_path / "models" / place]):
        model = save_model(tmp_path / "models" / place, parents, seed)
        clip = posemill.load(tmp_path / "take.npz", body_model=str(named))
        assert clip.fps == 60
        assert np.allclose(clip.positions, posed_by(model, parents, arrays), atol=1e-5)


def test_the_parts_of_a_pose_are_joined_on_a_generic_body(tmp_path):
    arrays = take(165)
    poses = arrays.pop("poses")
    keys = ["root_orient", "pose_body", "pose_jaw", "pose_eye", "pose_hand"]
    parts = dict(zip(keys, np.split(poses, [3, 66, 69, 75], axis=1), strict=True))
    np.savez(tmp_path / "take.npz", **arrays, **parts)
    clip = posemill.load(tmp_path / "take.npz")
    assert list(clip.parents) == PARENTS[165]
    assert clip.roles["left_wrist"] == "left_wrist"
    assert "npz.generic_body" in codes(clip)
    want = matrices(poses.reshape(FRAMES, -1, 3))
    assert np.allclose(matrices(clip.rotations)[:, 1:], want[:, 1:], atol=1e-5)


def test_a_wrong_body_model_is_refused(tmp_path):
    np.savez(tmp_path / "take.npz", **take(156))
    save_model(tmp_path / "smpl.npz", PARENTS[72], 0)
    (tmp_path / "smpl.pkl").write_bytes(b"cchumpy.ch\nCh\n)R.")
    for name, words in [("smpl.npz", "24 joints"), ("smpl.pkl", "chumpy"), ("none", "female")]:
        assert words in refusal(tmp_path / "take.npz", body_model=str(tmp_path / name))


def test_a_run_passes_over_companions_and_follows_its_body_model(tmp_path):
    arrays, folder = take(156), tmp_path / "in"
    folder.mkdir()
    np.savez(folder / "take.npz", **arrays)
    for name in ["shape.npz", "female_stagei.npz"]:
        np.savez(folder / name, betas=arrays["betas"], gender="female")
    np.save(folder / "Mean.npy", np.zeros(263))
    rule = {"body_model": str(tmp_path / "model.npz")}
    recipe = {"input": {"paths": [str(folder)], "rule": [rule]}}
    for seed in range(2):
        model = save_model(tmp_path / "model.npz", PARENTS[156], seed)
        dataset = posemill.run(recipe, output=tmp_path / "out", strict=True)
        assert np.allclose(
            dataset["take"].positions, posed_by(model, PARENTS[156], arrays), atol=1e-5
        )


def test_a_written_amass_file_poses_as_the_clip(tmp_path, walk):
    walk.save(tmp_path / "walk.amass.npz")
    with np.load(tmp_path / "walk.amass.npz") as arrays:
        poses, trans = arrays["poses"], arrays["trans"]
        assert (arrays["mocap_framerate"], str(arrays["gender"])) == (walk.fps, "neutral")
    assert poses.shape == (len(walk), 156)
    assert not poses[:, 66:].any()
    # A body model adds its rest pelvis to `trans`.
    pelvis = trans + np.array([0, -0.22, 0])
    positions, _ = pose(BODY, walk.offsets, matrices(poses.reshape(len(walk), -1, 3)), pelvis)
    assert np.allclose(y_up(positions), walk.positions, atol=1e-5)
    again = posemill.load(tmp_path / "walk.amass.npz")
    assert np.allclose(again.positions[:, :22], walk.positions, atol=1e-5)
    with pytest.raises(posemill.Error, match=r"retarget.*smpl22"):
        posemill.load(WALK).save(tmp_path / "other.amass.npz")


@pytest.mark.parametrize("width", PARENTS)
def test_amass_is_written_as_it_was_read(tmp_path, width):
    np.savez(tmp_path / "take.npz", **take(width))
    posemill.convert(tmp_path / "take.npz", tmp_path / "again.amass.npz")
    with np.load(tmp_path / "again.amass.npz") as arrays:
        assert all(
            np.allclose(arrays[key], take(width)[key], atol=1e-5) for key in ["poses", "trans"]
        )


@pytest.mark.parametrize("tree", [{}, {"parents": BODY}])
@pytest.mark.parametrize("space", ["local", "world"])
@pytest.mark.parametrize("form", ["matrices", "wxyz", "xyzw"])
def test_named_joints_in_every_reading(tmp_path, walk, tree, space, form):
    local = matrices(take(66)["poses"].reshape(FRAMES, -1, 3))
    positions, world = pose(BODY, walk.offsets, local, walk.root_position[:FRAMES])
    stored = local if space == "local" else world
    if form != "matrices":
        xyzw = Rotation.from_matrix(stored.reshape(-1, 3, 3)).as_quat().reshape(FRAMES, -1, 4)
        stored = np.roll(xyzw, int(form == "wxyz"), -1)
    arrays = {"posed_joints": positions[None], "rotations": stored[None], "joint_names": walk.names}
    np.savez(tmp_path / "take.npz", **arrays, **tree)
    assert "`fps`" in refusal(tmp_path / "take.npz")
    clip = posemill.load(tmp_path / "take.npz", fps=30, up="y")
    assert (clip.names, list(clip.parents)) == (walk.names, BODY)
    assert ("npz.parents_from_motion" in codes(clip)) == (not tree)
    assert np.allclose(clip.positions, positions, atol=1e-5)
    assert np.allclose(matrices(clip.rotations), local, atol=1e-5)


def test_a_still_pose_proves_no_tree_but_a_file_with_no_rate_is_a_rig(tmp_path, walk):
    _, world = pose(BODY, walk.offsets, matrices(walk.rotations), walk.root_position)
    np.savez(tmp_path / "still.npz", joints=walk.positions[:1], global_rot_mats=world[:1], fps=30)
    assert "`skeleton`" in refusal(tmp_path / "still.npz")
    np.savez(tmp_path / "rig.npz", joints=walk.positions, global_rot_mats=world, parents=BODY)
    moved = walk.retarget(tmp_path / "rig.npz")
    assert (moved.fps, moved.names[1]) == (walk.fps, "joint_1")


def test_fitted_rotations_give_the_positions_back(tmp_path, walk):
    np.save(tmp_path / "walk.npy", walk.positions)
    clip = posemill.load(tmp_path / "walk.npy")
    assert (clip.fps, clip.names) == (20, walk.names)
    assert {"npz.assumed_humanml3d", "npz.rotations_fitted"} <= codes(clip)
    positions, _ = pose(BODY, clip.offsets, matrices(clip.rotations), clip.root_position)
    assert np.allclose(positions, walk.positions, atol=1e-5)


def test_twist_stays_steady_where_a_bone_points_against_its_rest(tmp_path):
    joints = [{"name": "a", "parent": -1}, {"name": "b", "parent": 0, "offset": [1, 0, 0]}]
    (tmp_path / "bone.json").write_text(json.dumps({"joints": joints}))
    angles = np.radians(np.arange(0, 360, 2))
    tip = np.stack([np.cos(angles), np.sin(angles), np.full_like(angles, 0.01)], 1)
    np.save(tmp_path / "bone.npy", np.stack([0 * tip, tip], 1))
    assert "`skeleton`" in refusal(tmp_path / "bone.npy")
    rule = {"skeleton": str(tmp_path / "bone.json")}
    assert "`fps`" in refusal(tmp_path / "bone.npy", **rule)
    turns = posemill.load(tmp_path / "bone.npy", **rule, fps=30, up="y").rotations[:, 0]
    steps = 2 * np.arccos(np.abs(np.sum(turns[1:] * turns[:-1], -1)).clip(0, 1))
    assert np.degrees(steps).max() < 6


def test_arrays_that_are_not_smpl_positions_are_refused(tmp_path):
    others = [
        (np.zeros((9, 263)), "feature vectors"),
        (np.zeros(263), "mean or deviation"),
        (posemill.load(WALK).positions, "left and right limbs differ"),
    ]
    for array, words in others:
        np.save(tmp_path / "other.npy", array)
        assert words in refusal(tmp_path / "other.npy")
