"""Feature columns and contact presets agree with arithmetic done here on the stored poses."""

import json
import subprocess
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq
import pytest
from running import POSEMILL, REPOSITORY
from test_inbetween import matrices

SAMPLES = REPOSITORY / "data/samples"
ROTATIONS = ["rotations_6d", "rotation_matrices", "axis_angles", "world_rotations"]
RATES = ["velocities", "angular_velocities", "root_velocity", "relative_velocities"]
ROOTED = ["ground_root", "ground_root_velocity", "relative_positions", "trajectory"]
ALL = {"op": "features", "columns": [*ROTATIONS, "world_rotations_6d", *RATES, *ROOTED]}


def posemill(*arguments):
    return subprocess.run([POSEMILL, *arguments], capture_output=True, text=True, check=False)


def as_toml(value):
    return json.dumps(value, separators=(", ", " = "))


def run(folder, *stages, source=SAMPLES):
    lines = [f"[input]\npaths = [{json.dumps(str(source))}]\n[output]\npath = 'out'"]
    for stage in stages:
        lines += ["[[stage]]", *(f"{key} = {as_toml(value)}" for key, value in stage.items())]
    (folder / "recipe.toml").write_text("\n".join(lines))
    return posemill("run", folder / "recipe.toml", "--strict")


def build(folder, *stages, source=SAMPLES):
    """Each clip's row, its skeleton's entry, and its columns in the manifest's shapes."""
    ran, out = run(folder, *stages, source=source), folder / "out"
    assert ran.returncode == 0, ran.stderr
    assert posemill("verify", out).returncode == 0
    skeletons = json.loads((out / "manifest.json").read_text())["skeletons"]
    clips = pq.read_table(out / "clips.parquet").to_pylist()
    for clip in clips:
        clip.update(skeletons[clip["skeleton"]])
        rows = pq.read_table(out / clip["shard"]).slice(clip["row"], clip["frames"])
        for column in filter(lambda column: column["shape"], clip["columns"]):
            values = rows[column["name"]].combine_chunks().flatten().to_numpy()
            clip[column["name"]] = values.astype(float).reshape(clip["frames"], *column["shape"])
    assert clips
    return clips


def close(got, want, tolerance=1e-4):
    np.testing.assert_allclose(got, np.broadcast_to(want, got.shape), atol=tolerance, rtol=0)


def rodrigues(vectors):
    angle = np.linalg.norm(vectors, axis=-1)[..., None, None]
    k = np.cross(np.eye(3), vectors[..., None, :]) / np.maximum(angle, 1e-30)
    return np.eye(3) + np.sin(angle) * k + (1 - np.cos(angle)) * k @ k


def joint(clip, role):
    return clip["positions"][:, clip["names"].index(clip["roles"][role])]


def frame_of(places):
    """The origin of each ground root, and its axes as columns."""
    forward = np.insert(places[..., 2:], 1, 0, axis=-1)
    up = np.broadcast_to([0, 1, 0], forward.shape)
    axes = np.stack([np.cross(up, forward), up, forward], -1)
    return np.insert(places[..., :2], 1, 0, axis=-1), axes


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    stages = {"op": "resample", "fps": 30}, {**ALL, "trajectory_s": [-0.2, 0.5]}
    return build(tmp_path_factory.mktemp("features"), *stages)


def test_each_representation_is_the_stored_rotation(clips):
    for clip in clips:
        local = matrices(clip["rotations"])
        close(clip["rotation_matrices"], local)
        close(rodrigues(clip["axis_angles"]), local)
        world = local.copy()
        for index, parent in list(enumerate(clip["parents"]))[1:]:
            world[:, index] = world[:, parent] @ local[:, index]
        close(matrices(clip["world_rotations"]), world)
        for name, want in [("rotations_6d", local), ("world_rotations_6d", world)]:
            x, y = clip[name][..., :3], clip[name][..., 3:]
            close(np.stack([x, y, np.cross(x, y)], -1), want)


@pytest.mark.parametrize(
    ("layout", "part"), [("rows", np.s_[..., :2, :]), ("interleaved", np.s_[..., :2])]
)
def test_other_layouts_without_positions(tmp_path, layout, part):
    for clip in build(tmp_path, {"op": "features", "six_d": layout, "positions": False}):
        close(clip["rotations_6d"].ravel(), matrices(clip["rotations"])[part].ravel())
        assert "positions" not in clip
    for stats in json.loads((tmp_path / "out/stats.json").read_text()).values():
        assert "rotations_6d" in stats
    scored = posemill("inbetween", tmp_path / "out", "--train", "*[12]", "--test", "*subject3")
    assert scored.returncode == 0, scored.stderr


def test_velocities_integrate_back(clips):
    for clip in clips:
        positions, world = clip["positions"], matrices(clip["world_rotations"])
        close(positions[0] + np.cumsum(clip["velocities"][:-1], 0) / 30, positions[1:])
        close(rodrigues(clip["angular_velocities"][:-1] / 30) @ world[:-1], world[1:])
        origin, axes = frame_of(clip["ground_root"])
        at, turned = origin[0], axes[0]
        for left, forward, turn in clip["ground_root_velocity"][:-1] / 30:
            at, turned = at + turned @ [left, 0, forward], turned @ rodrigues(np.r_[0, turn, 0])
        close(at, origin[-1])
        close(turned, axes[-1])
        steps = np.einsum("fab,fb->fa", axes, clip["root_velocity"])[:-1] / 30
        close(steps, np.diff(clip["hips_position"], axis=0))


def test_relative_columns_lead_back_to_the_world(clips):
    for clip in clips:
        origin, axes = frame_of(clip["ground_root"])
        turned = axes.swapaxes(1, 2)
        close(clip["relative_positions"] @ turned + origin[:, None], clip["positions"])
        close(clip["relative_velocities"] @ turned, clip["velocities"])
        later = np.clip(np.arange(clip["frames"])[:, None] + [-6, 15], 0, clip["frames"] - 1)
        places, headings = frame_of(clip["trajectory"])
        close(places @ turned + origin[:, None], origin[later])
        close(axes[:, None] @ headings, axes[later])


def test_the_ground_root_follows_the_body_and_sways_less(clips):
    for clip in clips:
        (origin, axes), hips = frame_of(clip["ground_root"]), clip["hips_position"] * [1, 0, 1]
        close(origin, hips, 0.15)
        across = joint(clip, "left_hip") - joint(clip, "right_hip")
        assert np.all(np.sum(axes[..., 0] * across, -1) > 0.9 * np.linalg.norm(across, axis=-1))
        if "walk" in clip["clip_id"]:
            assert np.square(np.diff(origin, 2, 0)).sum() < np.square(np.diff(hips, 2, 0)).sum()


@pytest.mark.parametrize("frames", [1, 60])
def test_a_lone_joint_heads_where_it_has_turned(tmp_path, frames):
    degrees = 30 + 20 * np.arange(frames)
    (tmp_path / "top.bvh").write_text(
        "HIERARCHY\nROOT top\n{\nOFFSET 0 0 0\nCHANNELS 3 Yrotation Xrotation Zrotation\n"
        "End Site\n{\nOFFSET 0 1 0\n}\n}\n"
        f"MOTION\nFrames: {frames}\nFrame Time: 0.05\n" + "".join(f"{d} 0 0\n" for d in degrees)
    )
    [clip] = build(tmp_path, ALL, source=tmp_path / "top.bvh")
    angles = np.radians(degrees)
    close(clip["ground_root"][:, 2:], np.c_[np.sin(angles), np.cos(angles)])
    close(clip["ground_root_velocity"], [0, 0, np.radians(400) * (frames > 1)], 1e-3)
    assert "features.no_facing" in [note["code"] for note in clip["notes"]]


@pytest.mark.parametrize(
    ("method", "fps", "per_metre", "limit"),
    [("lafan1", 30, 100, 0.02), ("humanml3d", 20, 1, 0.002)],
)
def test_presets_follow_their_rules(tmp_path, method, fps, per_metre, limit):
    stages = {"op": "resample", "fps": fps}, {"op": "contacts", "method": method}
    seen = defaultdict(set)
    for clip in build(tmp_path, *stages):
        for column, role in enumerate(["left_ankle", "left_toe", "right_ankle", "right_toe"]):
            path = joint(clip, role if role in clip["roles"] else role.replace("toe", "ankle"))
            down = np.square(np.diff(path * per_metre, axis=0)).sum(-1) < limit
            assert list(clip["contacts"][:, column]) == [*down, down[-1]]
            seen[role].update(down)
    assert all(len(values) == 2 for values in seen.values())


def test_hands_are_flagged_by_their_distance(tmp_path):
    seen = set()
    contacts = {"op": "contacts", "hands_near": "hips", "hands_within_m": 0.27}
    for clip in build(tmp_path, contacts, {"op": "mirror"}):
        for column, wrist in enumerate(["left_wrist", "right_wrist"]):
            near = np.linalg.norm(joint(clip, wrist) - joint(clip, "hips"), axis=-1) <= 0.27
            assert list(clip["hands_near"][:, column]) == list(near)
            seen.update(near)
    assert len(seen) == 2


@pytest.mark.parametrize(
    ("stages", "advice"),
    [
        ([{"op": "features"}, {"op": "root"}], "put it before `features`"),
        ([{"op": "features", "columns": ["velocities"] * 2}], "twice"),
        ([{"op": "features", "columns": ["velocity"]}], "velocities"),
        ([{"op": "features", "trajectory_s": []}], "from 1 to 64"),
        ([{"op": "resample", "fps": 60}, {"op": "contacts", "method": "lafan1"}], "`resample`"),
        ([{"op": "contacts", "hands_near": "left_knee"}, {"op": "mirror"}], "put it before"),
        ([{"op": "contacts", "hands_near": "chesst"}], "did you mean"),
    ],
)
def test_mistakes_are_refused_with_advice(tmp_path, stages, advice):
    ran = run(tmp_path, *stages)
    assert ran.returncode != 0
    assert advice in ran.stdout + ran.stderr
