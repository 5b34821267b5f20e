"""SMPL parameters as pose estimators and research code save them, against one walk posed in NumPy."""

import pickle

import joblib
import numpy as np
import posemill
import pytest
from scipy.spatial.transform import Rotation
from test_npz import BODY, PARENTS, WALK, codes, matrices, pose, refusal

X_PELVIS = np.array([0.0, -0.35, 0.0])
TURNS = {
    "+y": [0, 0, 0],
    "+z": [90, 0, 0],
    "-y": [180, 0, 0],
    "-z": [-90, 0, 0],
    "+x": [0, 0, -90],
    "-x": [0, 0, 90],
}


class Walk:
    """Y up on the floor, with the pelvis's own path."""

    def __init__(self):
        clip = posemill.load(WALK).retarget("smpl22")
        turns = Rotation.from_matrix(matrices(clip.rotations).reshape(-1, 3, 3))
        self.poses = turns.as_rotvec().reshape(len(clip), 66)
        self.path, self.offsets = np.array(clip.positions[:, 0], float), np.array(clip.offsets)
        self.frames = len(clip)
        local = matrices(self.poses.reshape(-1, 22, 3))
        self.positions = pose(BODY, self.offsets, local, self.path)[0]

    def turned(self, degrees):
        turn, poses = Rotation.from_euler("xyz", degrees, degrees=True), self.poses.copy()
        poses[:, :3] = (turn * Rotation.from_rotvec(poses[:, :3])).as_rotvec()
        return poses, turn.apply(self.path)

    def parts(self):
        return {"global_orient": self.poses[:, :3], "body_pose": self.poses[:, 3:]}

    def is_in(self, clip, frames=slice(None), within=0.02):
        """Anywhere on the floor."""
        errors = clip.positions[:, :22] - self.positions[frames]
        return np.abs(errors - errors[0, 0] * [1, 0, 1]).max() < within


@pytest.fixture(scope="module")
def walk():
    return Walk()


def smpl(poses):
    return np.pad(poses, [(0, 0), (0, 6)])


def from_npz(folder, rule=(), **arrays):
    np.savez(folder / "take.npz", **arrays)
    return posemill.load(folder / "take.npz", **dict(rule))


def from_pickle(folder, content, **rule):
    joblib.dump(content, folder / "take.pkl", compress=3)
    return {clip.id: clip for clip in posemill.load_all(folder / "take.pkl", **rule)}


def said(clip, code):
    return " ".join(note.message for note in clip.notes if note.code == code)


@pytest.mark.parametrize("rate_key", ["fps", "mocap_framerate", "mocap_frame_rate"])
@pytest.mark.parametrize("up", TURNS)
def test_any_axis_is_found_whatever_the_keys_suggest(tmp_path, walk, up, rate_key):
    poses, trans = walk.turned(TURNS[up])
    trans += Rotation.from_euler("xyz", TURNS[up], degrees=True).apply([1, 0, 1])
    clip = from_npz(tmp_path, poses=poses, trans=trans, **{rate_key: 30})
    assert walk.is_in(clip)
    assert np.allclose(clip.rest_rotations[0], [1, 0, 0, 0], atol=1e-6)
    assert "rig.odd_up" not in codes(clip)
    # So few programs have X up that it may be doubted.
    assert "rig.up_doubt" not in codes(clip) or "x" in up
    assert ("npz.camera_space" in codes(clip)) == (up == "-y")


@pytest.mark.parametrize("heading", [0, 90, 180, 270])
@pytest.mark.parametrize(("up", "key"), [("+z", "mocap_framerate"), ("+y", "fps")])
def test_lying_along_an_axis_is_not_standing(tmp_path, up, key, heading):
    lying = Rotation.from_euler("xy", [-90, heading], degrees=True)
    turn = Rotation.from_euler("xyz", TURNS[up], degrees=True)
    poses = np.zeros((20, 22, 3))
    poses[:, 0], poses[:, [7, 8], 0] = (turn * lying).as_rotvec(), 0.7
    # The soles are at the origin, where those of someone who stands would be.
    trans = np.tile(turn.apply(lying.apply([0, 0.95, 0]) + np.array([0, 0.1, 0])), (20, 1))
    clip = from_npz(tmp_path, poses=poses, trans=trans, **{key: 30})
    assert np.allclose(clip.positions[:, [0, 15], 1], 0.1, atol=0.05)


def test_a_speaker_who_stands_by_the_plane_of_the_other_floor_stays_upright(tmp_path):
    trans = np.tile([0, 1.32, 0.1], (20, 1))
    clip = from_npz(tmp_path, poses=np.zeros((20, 165)), trans=trans, mocap_frame_rate=30)
    assert clip.positions[0, 15, 1] > 1.4
    assert abs(clip.positions[..., 1].min()) < 0.03


def test_sitting_on_the_floor_gets_the_usual_rest_pelvis(tmp_path):
    poses = np.zeros((20, 55, 3))
    poses[:, [1, 2], 0] = -np.pi / 2
    clip = from_npz(tmp_path, poses=poses, trans=np.tile([0, 0.15, 0] - X_PELVIS, (20, 1)), fps=30)
    assert np.allclose(clip.positions[:, 0, 1], 0.15, atol=1e-5)


@pytest.mark.parametrize(
    ("parts", "joints"),
    [
        ({"pose_eye": (2, "left_eye_smplhf")}, 55),
        ({"reye_pose": (1, "right_eye_smplhf"), "jaw_pose": (1, "jaw")}, 55),
        ({"right_hand_pose": (15, "right_index1")}, 52),
        ({"pose_lhand": (15, "left_index1"), "pose_rhand": (15, "right_index1")}, 52),
        ({"pose_hand": (30, "left_index1"), "pose_jaw": (1, "jaw")}, 55),
    ],
)
def test_each_part_turns_its_own_joints(tmp_path, walk, parts, joints):
    random = np.random.default_rng(0)
    arrays = {key: random.normal(0, 0.2, (walk.frames, n, 3)) for key, (n, _) in parts.items()}
    clip = from_npz(tmp_path, **walk.parts(), **arrays, transl=walk.path, fps=30)
    want = np.zeros((walk.frames, joints, 3))
    want[:, :22] = walk.poses.reshape(-1, 22, 3)
    for key, (count, first) in parts.items():
        want[:, clip.names.index(first) :][:, :count] = arrays[key]
    assert np.allclose(matrices(clip.rotations), matrices(want), atol=1e-5)


def test_what_is_not_read_is_named(tmp_path, walk):
    more = {"left_hand_pose": 12, "tail_pose": 9, "expression": 10, "transl_incam": 3}
    arrays = {key: np.ones((walk.frames, width)) for key, width in more.items()}
    clip = from_npz(tmp_path, **walk.parts(), **arrays, transl=walk.path, fps=30)
    assert walk.is_in(clip)
    assert all(key in said(clip, "npz.ignored") for key in ["left_hand_pose", "tail_pose"])
    assert all(key in said(clip, "npz.unused_arrays") for key in ["expression", "transl_incam"])
    clip = from_npz(tmp_path, **walk.parts(), fps=30)
    assert "npz.no_path" in codes(clip)
    assert abs(np.median(clip.positions[..., 1].min(1))) < 0.03


def test_matrices_and_a_track_axis_with_its_mask(tmp_path, walk):
    turns = matrices(walk.poses.reshape(-1, 22, 3))
    mask = np.ones((2, walk.frames), bool)
    mask[1, 40:50] = False
    arrays = {"root_orient": turns[:, :1], "pose_body": turns[:, 1:], "trans": walk.path}
    both = {key: np.stack([value, value]) for key, value in arrays.items()}
    np.savez(tmp_path / "take.npz", **both, betas=np.zeros((2, 16)), track_mask=mask, fps=30)
    clips = {clip.id: clip for clip in posemill.load_all(tmp_path / "take.npz")}
    wanted = {"take#0": slice(None), "take#1.frame0": slice(40), "take#1.frame50": slice(50, None)}
    assert list(clips) == list(wanted)
    assert all(walk.is_in(clips[name], frames) for name, frames in wanted.items())


def test_gvhmr_gives_its_world_and_not_its_camera(tmp_path, walk):
    poses, trans = walk.turned([170, 20, 0])
    in_camera = {"global_orient": poses[:, :3], "body_pose": poses[:, 3:], "transl": trans}
    in_world = walk.parts() | {"transl": walk.path - X_PELVIS}
    results = {"smpl_params_incam": in_camera, "smpl_params_global": in_world, "net_outputs": {}}
    assert walk.is_in(from_pickle(tmp_path, results, fps=30)["take"])
    np.savez(tmp_path / "take.npz", **results, fps=30)
    assert walk.is_in(posemill.load(tmp_path / "take.npz"))
    alone = from_pickle(tmp_path, {"smpl_params_incam": in_camera}, fps=30)["take"]
    assert "npz.camera_space" in codes(alone)
    assert "--fps" in refusal(tmp_path / "take.pkl")


def test_wham_gives_each_person_on_the_floor_cut_at_gaps(tmp_path, walk):
    hips = walk.positions[:, [1, 2]].mean(1)
    poses, trans = walk.turned([180, 0, 0])
    person = {"pose": smpl(poses), "trans": trans, "frame_ids": np.arange(walk.frames)}
    person |= {"pose_world": smpl(walk.poses), "trans_world": hips - hips[0]}
    seen = np.r_[5:50, 70 : walk.frames]
    people = {np.int64(0): person, np.int64(3): {key: own[seen] for key, own in person.items()}}
    clips = from_pickle(tmp_path, people, fps=30)
    wanted = {
        "take#0": slice(None),
        "take#3.frame5": slice(5, 50),
        "take#3.frame70": slice(70, None),
    }
    assert list(clips) == list(wanted)
    assert all(walk.is_in(clips[name], frames) for name, frames in wanted.items())
    assert not any("npz.ignored" in codes(clip) for clip in clips.values())
    turns = matrices(smpl(walk.poses).reshape(-1, 24, 3))
    at_first = {"poses_root_world": turns[:, :1], "poses_body": turns[:, 1:]}
    at_first["trans_world"] = person["trans_world"]
    assert walk.is_in(from_pickle(tmp_path, {0: at_first}, fps=30)["take"])


def seen_by_a_camera(walk):
    """A 1920 by 1080 image, whose focal length is its diagonal. Also its pixels in a metre."""
    poses, trans = walk.turned([180, 0, 0])
    trans = trans - trans.mean(0) + [0, 0, 8]
    return smpl(poses), trans, np.hypot(1920, 1080) / trans[:, 2]


def test_vibe_gets_its_path_from_its_camera(tmp_path, walk):
    poses, trans, pixels = seen_by_a_camera(walk)
    camera = np.c_[pixels / 960, pixels / 540, trans[:, :2]]
    person = {"pose": poses, "orig_cam": camera, "joints2d": None, "betas": np.zeros((120, 10))}
    person |= {"frame_ids": np.arange(120), "joints3d": np.zeros((120, 49, 3))}
    assert walk.is_in(from_pickle(tmp_path, {1: person}, fps=30)["take"])


def test_4d_humans_is_regrouped_by_person_and_shot(tmp_path, walk):
    poses, trans, pixels = seen_by_a_camera(walk)
    turns, frames = matrices(poses.reshape(-1, 24, 3)), {}
    for time in range(walk.frames):
        body = {"global_orient": turns[time, :1], "body_pose": turns[time, 1:]}
        frames[f"video/{time:06}.jpg"] = {
            "time": time,
            "shot": int(time == 80),
            "tid": [1, 2][: 1 + (time < 60)],
            "tracked_time": [0, max(0, time - 49)],
            "smpl": [body | {"betas": np.zeros(10)}] * 2,
            "camera": [np.r_[trans[time, :2], 5000 / pixels[time]]] * 2,
            "size": [[1080, 1920]] * 2,
            "pose": [np.zeros(229)] * 2,
        }
    clips = from_pickle(tmp_path, frames, fps=30)
    wanted = {"take#1": slice(80), "take#1.shot1": slice(80, None), "take#2": slice(50)}
    assert list(clips) == list(wanted)
    assert all(walk.is_in(clips[name], frames) for name, frames in wanted.items())
    for frame in frames.values():
        frame |= {key: own[:1] for key, own in frame.items() if isinstance(own, list)}
    assert list(from_pickle(tmp_path, frames, fps=30)) == ["take#1", "take#1.shot1"]


def test_a_list_of_frames_is_one_take_but_for_its_holes(tmp_path, walk):
    arrays = walk.parts() | {"transl": walk.path}
    frames = [{key: own[at : at + 1] for key, own in arrays.items()} for at in range(walk.frames)]
    frames[60] = None
    first, second = from_pickle(tmp_path, {"fps": 30, "results": frames}).values()
    assert walk.is_in(first, slice(60))
    assert walk.is_in(second, slice(61, None))


def test_aist_has_its_own_scale_rate_and_floor(tmp_path, walk):
    trans = (walk.path + np.array([0, 0.9, 0])) * 92.5
    take = {"smpl_poses": smpl(walk.poses), "smpl_trans": trans, "smpl_scaling": np.array([92.5])}
    (tmp_path / "take.pkl").write_bytes(pickle.dumps(take | {"smpl_loss": 1.5}, 2))
    clip = posemill.load(tmp_path / "take.pkl")
    assert clip.fps == 60
    assert walk.is_in(clip, within=0.03)


def test_motion_x_columns(tmp_path, walk):
    rows = np.zeros((walk.frames, 322))
    rows[:, :66], rows[:, 309:312] = walk.poses, walk.path - X_PELVIS
    rows[:, 66], rows[:, 157], rows[:, 159:309] = 0.4, 0.2, 1
    np.save(tmp_path / "take.npy", rows)
    clip = posemill.load(tmp_path / "take.npy")
    assert clip.fps == 30
    assert walk.is_in(clip)
    turns = Rotation.from_matrix(matrices(clip.rotations[0])).as_rotvec()
    assert np.allclose(turns[clip.names.index("left_index1")], [0.4, 0, 0], atol=1e-6)
    assert np.allclose(turns[clip.names.index("jaw")], [0, 0.2, 0], atol=1e-6)


def save_model(path, walk, width, size=1.0, components=16):
    """A vertex at each joint. Each component makes the body 1% taller."""
    parents, rest = PARENTS[width], [X_PELVIS]
    for joint, parent in list(enumerate(parents))[1:]:
        rest.append(rest[parent] + size * (walk.offsets[joint] if joint < 22 else np.full(3, 0.01)))
    model = {"J_regressor": np.eye(len(parents)), "v_template": np.array(rest)}
    model["shapedirs"] = np.repeat((np.array(rest) * [0, 0.01, 0])[..., None], components, -1)
    model["kintree_table"] = np.array([parents, range(len(parents))]).astype("uint32")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".pkl":
        path.write_bytes(pickle.dumps(model))
    else:
        np.savez(path, **model)
    return {"body_model": str(path)}


def test_easymocap_turns_the_model_about_its_origin(tmp_path, walk):
    rule = save_model(tmp_path / "model.pkl", walk, 72)
    poses, path = walk.turned([90, 0, 0])
    arrays = {"Rh": poses[:, :3], "Th": path - Rotation.from_rotvec(poses[:, :3]).apply(X_PELVIS)}
    arrays["poses"] = np.pad(poses[:, 3:], [(0, 0), (3, 6)])
    clip = from_npz(tmp_path, rule, **arrays, shapes=np.zeros((1, 10)), fps=30)
    assert np.allclose(clip.positions[:, :22], walk.positions, atol=1e-4)
    for rest_pelvis in [0, -0.22]:
        arrays["Th"] = path - Rotation.from_rotvec(poses[:, :3]).apply([0, rest_pelvis, 0])
        assert walk.is_in(from_npz(tmp_path, **arrays, fps=30), within=1e-3)


def test_the_family_of_a_folder_of_models_is_the_files_or_is_asked_for(tmp_path, walk):
    save_model(tmp_path / "models/smplx/SMPLX_NEUTRAL.npz", walk, 165, components=20)
    rule = {"body_model": str(tmp_path / "models")}
    # The last six are no shape in a model of 10 shape and 10 expression components.
    take = walk.parts() | {"transl": walk.path - X_PELVIS, "betas": [0] * 10 + [1] * 6, "fps": 30}
    hands = {"pose_hand": np.zeros((walk.frames, 90))}
    assert walk.is_in(from_npz(tmp_path, rule, **take, **hands), within=1e-4)
    save_model(tmp_path / "models/smplh/neutral/model.npz", walk, 156, size=1.1)
    assert "both" in refusal(tmp_path / "take.npz", **rule)
    for sign in [{"model": "smplx2020"}, {"expression": np.zeros((walk.frames, 10))}]:
        assert walk.is_in(from_npz(tmp_path, rule, **take, **sign), within=1e-4)


def test_ids_with_a_stride_give_the_rate_and_are_no_gaps(tmp_path, walk):
    for stride in [2, 100 / 30]:
        ids = np.round(stride * np.arange(walk.frames))
        take = {"pose": walk.poses, "trans": walk.path, "frame_ids": ids}
        (clip,) = from_pickle(tmp_path, take, fps=30 * stride).values()
        assert clip.fps == pytest.approx(30, rel=0.01)
        assert from_pickle(tmp_path, take | {"fps": 30})["take"].fps == 30


def test_rows_of_zeros_are_lost_frames(tmp_path, walk):
    poses, trans = walk.poses.copy(), walk.path.copy()
    poses[50:60], trans[50:60] = 0, 0
    first, second = from_pickle(tmp_path, {"poses": poses, "trans": trans, "fps": 30}).values()
    assert walk.is_in(first, slice(50))
    assert walk.is_in(second, slice(60, None))


@pytest.mark.parametrize(
    "extra",
    [
        {"betas": None},
        {"betas": np.zeros(0)},
        {"betas": np.zeros((16, 1))},
        {"frame_id": 7},
        {"frame_ids": ["a"] * 120},
        {"shape": "slim"},
        {"left_hand_pose": np.zeros(45)},
        {"pose_jaw": np.zeros((120, 0))},
    ],
)
def test_an_odd_extra_does_not_cost_the_take(tmp_path, walk, extra):
    assert walk.is_in(from_npz(tmp_path, poses=walk.poses, trans=walk.path, fps=30, **extra))


def test_positions_are_taken_over_parameters_with_no_path_or_in_6d(tmp_path, walk):
    six_d = {"pose": np.zeros((walk.frames, 132)), "trans": walk.path}
    for parameters in [{"pose": walk.poses, "betas": np.zeros(10)}, six_d]:
        assert walk.is_in(from_npz(tmp_path, joints=walk.positions, fps=30, **parameters))


def test_amass_own_keys_keep_a_body_lying_above_the_floor(tmp_path):
    take = {"poses": np.zeros((20, 165)), "trans": np.tile([0, -0.5, 0.6], (20, 1))}
    clip = from_npz(tmp_path, **take, mocap_frame_rate=30, surface_model_type="smplx")
    assert np.allclose(clip.positions[:, [0, 15], 1], 0.6, atol=0.05)
    assert "rig.up_doubt" in codes(from_npz(tmp_path, **take, mocap_frame_rate=30))


def test_a_dict_that_is_shared_a_million_times_is_refused(tmp_path, monkeypatch):
    nest = {"leaf": 1}
    for _ in range(20):
        nest = {"a": nest, "b": nest}
    (tmp_path / "nest.pkl").write_bytes(pickle.dumps(nest))
    monkeypatch.setenv("POSEMILL_LIMIT_JOINT_FRAMES", "20000")
    assert "limit.joint_frames" in refusal(tmp_path / "nest.pkl")
