"""Retargeting onto a robot, as MuJoCo sees the result."""

import json
import re
import subprocess
import sys

import numpy as np
import posemill
import pytest
from robots import JUMP, MJCF, URDF, WALK, compiled, edited, joint_names, posed, rows_of, soles
from running import REPOSITORY, SAMPLES
from scipy.spatial.transform import Rotation

MODEL, NAMES = compiled(MJCF), joint_names(MJCF)
# Miller's legs over those of the walk.
SCALE = 0.49 / 0.85


def rebuilt(clip, **changed):
    keys = ["names", "parents", "offsets", "rotations", "root_position", "fps", "end_sites"]
    return posemill.Clip(**{key: getattr(clip, key) for key in keys} | changed)


def flat_frames(side):
    """Of the walk, in which a foot is flat on the floor, and was so in the frame before."""
    truth = json.loads((REPOSITORY / "data/contacts/studio/walk1_subject1.json").read_text())
    heel, toe = (np.array(list(truth[f"{side}_{end}"])) == "1" for end in ("heel", "toe"))
    return 1 + np.flatnonzero((heel & toe)[1:] & (heel & toe)[:-1])


def assert_planted(rows, most_slide=0.01):
    corners = soles(MODEL, NAMES, rows)
    assert corners[..., 2].min() > -0.002
    for index, side in enumerate(["left", "right"]):
        flat, own = flat_frames(side), corners[:, index]
        assert np.median(own[flat, :, 2].max(axis=1)) < 0.002
        assert (
            np.linalg.norm(own[flat] - own[flat - 1], axis=2).min(axis=1).mean() * 30 < most_slide
        )


@pytest.mark.parametrize("model", [MJCF, URDF])
def test_a_walk_has_the_sources_bones_on_soles_that_are_flat_and_still(model, tmp_path):
    walk = posemill.load(WALK)
    rows = rows_of(walk.retarget(model), tmp_path / "walk.csv")
    assert_planted(rows)
    frames = [posed(MODEL, NAMES, row) for row in rows]
    for side in ("left", "right"):
        for links, roles in [
            (["hip_roll", "knee", "ankle_pitch"], ["hip", "knee", "ankle"]),
            (["shoulder_roll", "elbow", "wrist_roll"], ["shoulder", "elbow", "wrist"]),
        ]:
            joints = [walk.names.index(walk.roles[f"{side}_{role}"]) for role in roles]
            wanted = np.diff(walk.positions[:, joints][..., [0, 2, 1]] * [1, -1, 1], axis=1)
            found = np.diff(
                [[data.body(f"{side}_{link}").xpos for link in links] for data in frames], axis=1
            )
            cosines = (
                np.sum(wanted * found, axis=2)
                / np.linalg.norm(wanted, axis=2)
                / np.linalg.norm(found, axis=2)
            )
            assert np.degrees(np.arccos(cosines.clip(-1, 1))).mean() < 3


def test_ranges_and_speed_limits_are_hard_and_misses_are_reported(tmp_path):
    changes = ('velocity="20"', 'velocity="2"'), ('lower="-2.53073"', 'lower="-0.2"')
    clip = posemill.load(JUMP).retarget(edited(URDF, tmp_path / "slow.urdf", *changes))
    assert 1.9 < np.abs(np.diff(clip.joint_angles, axis=0)).max() * clip.fps <= 2
    assert clip.joint_angles[:, clip.dof_names.index("left_elbow_joint")].min() >= np.float32(-0.2)
    misses = clip.details["retarget"]["report"]["unreachable"]
    assert any(
        miss["joint"] == "left_wrist_roll" and miss["end_frame"] > miss["start_frame"]
        for miss in misses
    )
    assert soles(MODEL, NAMES, rows_of(clip, tmp_path / "a.csv"))[..., 2].min() > -0.002


@pytest.mark.parametrize("axis", [[1, 0, 0], [-1, 0, 0], [0, 0, 1]])
def test_a_body_that_falls_through_the_floor_stays_on_it(axis, tmp_path):
    walk = posemill.load(WALK)
    share = np.clip((np.arange(len(walk)) - 45) / 30, 0, 1)[:, None] ** 2
    turn = Rotation.from_rotvec(share * axis * np.pi / 2) * Rotation.from_quat(
        walk.rotations[:, 0].copy(), scalar_first=True
    )
    rotations = np.concatenate(
        [turn.as_quat(scalar_first=True)[:, None], walk.rotations[:, 1:]], axis=1
    )
    fall = rebuilt(
        walk, rotations=rotations, root_position=walk.root_position * (1 - share * [0, 0.95, 0])
    )
    frames = [posed(MODEL, NAMES, row) for row in rows_of(fall.retarget(MJCF), tmp_path / "a.csv")]
    assert (
        min(data.contact.dist[data.contact.geom1 == 0].min(initial=0) for data in frames) > -0.015
    )
    assert frames[-1].qpos[2] < 0.3


def test_hands_stay_out_of_a_wide_body(tmp_path):
    wide = edited(
        MJCF,
        tmp_path / "wide.xml",
        (
            'type="capsule" pos="0 0 -0.07" size="0.042 0.06"',
            'type="capsule" pos="0 0 -0.02" size="0.07 0.04"',
        ),
        ("0.135 0.2", "0.09 0.2"),
    )
    model, walk = compiled(wide), posemill.load(WALK)

    def deepest(**options):
        rows = rows_of(walk.retarget(wide, **options), tmp_path / "a.csv")
        contacts = [posed(model, NAMES, row).contact for row in rows]
        hands = [model.body(f"{side}_wrist_roll").geomadr[0] for side in ("left", "right")]
        return -min(
            own.dist[np.isin(own.geom, hands).any(axis=1)].min(initial=0) for own in contacts
        )

    assert deepest() < 0.006 and deepest(avoid_body=False) > 0.015


def test_a_step_keeps_its_height(tmp_path):
    walk = posemill.load(WALK)
    rise = np.clip((np.arange(len(walk)) - 55) / 10, 0, 1)[:, None] * [0, 0.2, 0]
    rows = rows_of(
        rebuilt(walk, root_position=walk.root_position + rise).retarget(MJCF), tmp_path / "a.csv"
    )
    heights, flat = soles(MODEL, NAMES, rows)[:, 0, :, 2].mean(axis=1), flat_frames("left")
    assert np.median(heights[flat[flat < 40]]) == pytest.approx(0, abs=0.003)
    assert np.median(heights[flat[flat > 80]]) == pytest.approx(0.2 * SCALE, abs=0.005)


@pytest.mark.parametrize("fault", ["drift", "in place"])
def test_a_source_that_slips_gets_the_path_of_its_steps(fault, tmp_path):
    walk = posemill.load(WALK)
    share, travel = (
        np.linspace(0, 1, len(walk))[:, None],
        walk.root_position[-1] - walk.root_position[0],
    )
    shift = share * ([1.2, 0, 0] if fault == "drift" else travel * [-1, 0, -1])
    clip = rebuilt(walk, root_position=walk.root_position + shift).retarget(MJCF)
    rows = rows_of(clip, tmp_path / "a.csv")
    assert_planted(rows, 0.02)
    np.testing.assert_allclose(
        rows[-1, :2] - rows[0, :2], travel[[0, 2]] * [SCALE, -SCALE], atol=0.15
    )
    assert "robot.path_mended" in [note.code for note in clip.notes]


def test_a_cut_moves_as_its_take_does():
    walk = posemill.load(WALK)
    take, cut = walk.retarget(MJCF).joint_angles, walk[31:].retarget(MJCF).joint_angles
    assert np.abs(take[31 + 30 :] - cut[30:]).max() < 0.03


@pytest.mark.parametrize("lacking", ["ankle_roll", "wrist_(yaw|roll)", "waist_(yaw|pitch)"])
def test_a_robot_with_fewer_joints_does_its_best(lacking, tmp_path):
    text, count = re.subn(f'<joint name="\\w*{lacking}_joint".*/>', "", MJCF.read_text())
    (tmp_path / "stiff.xml").write_text(text)
    clip = posemill.load(WALK).retarget(tmp_path / "stiff.xml")
    assert count and len(clip.dof_names) == len(NAMES) - count
    assert (
        clip.measures["retarget.limb_direction_deg"] < 4
        and clip.measures["retarget.slide_m_per_s"] < 0.01
    )


@pytest.mark.parametrize("frames", [1, 2, 3, 7])
def test_a_clip_of_a_few_frames_at_a_high_rate_is_whole(frames):
    clip = posemill.load(SAMPLES / "game/walk1_subject4.bvh", fps=120)[:frames].retarget(MJCF)
    assert clip.joint_angles.shape == (frames, len(NAMES)) and np.isfinite(clip.positions).all()


def test_stages_that_would_bend_a_hinge_are_refused_and_the_others_keep_its_angles():
    clip = posemill.load(WALK).retarget(MJCF)
    with pytest.raises(posemill.Error, match="before `retarget`"):
        clip.apply("contacts").apply("foot_lock")
    np.testing.assert_allclose(
        clip.apply("resample", fps=60).joint_angles[::2], clip.joint_angles, atol=0.02
    )
    np.testing.assert_array_equal(clip[10:20].joint_angles, clip.joint_angles[10:20])
    assert not clip.features and posemill.load(WALK).joint_angles is None


def test_a_mirror_image_swaps_the_sides_and_reverses_roll_and_yaw():
    clip, image = (
        posemill.load(SAMPLES / "studio/turn1_subject1.bvh").retarget(MJCF).apply_all("mirror")
    )
    for index, name in enumerate(NAMES):
        twin = re.sub("left|right", lambda side: {"left": "right", "right": "left"}[side[0]], name)
        sign = -1 if re.search("roll|yaw", name) else 1
        np.testing.assert_allclose(
            image.joint_angles[:, index], sign * clip.joint_angles[:, NAMES.index(twin)], atol=1e-6
        )
    np.testing.assert_allclose(image.root_position, clip.root_position * [-1, 1, 1], atol=1e-6)


def test_the_recipe_stores_angles_that_windows_and_clips_give_back(tmp_path):
    dataset = posemill.run(
        REPOSITORY / "pipelines/robot.toml", inputs=[WALK], output=tmp_path / "set"
    )
    clip = posemill.load_all(tmp_path / "set")[0]
    windows = dataset.windows(20, split="all", columns=["joint_angles"])
    np.testing.assert_array_equal(windows[0]["joint_angles"], clip.joint_angles[:20])
    stored = np.load(tmp_path / f"set/clips/npz/{clip.id}.npz")
    np.testing.assert_array_equal(stored["joint_pos"], clip.joint_angles)
    assert (
        clip.dof_names == NAMES and stored["fps"] == 50 and posemill.verify(tmp_path / "set")["ok"]
    )


def test_the_example_plays_a_result(tmp_path):
    posemill.retarget(WALK, URDF, tmp_path)
    script = [
        sys.executable,
        REPOSITORY / "examples/mujoco/play.py",
        MJCF,
        tmp_path / "walk1_subject1.csv",
    ]
    said = subprocess.check_output([*script, "--no-window"], text=True)
    assert float(re.fullmatch(r"120 frames; the deepest contact is (\S+) mm\n", said)[1]) < 3


def test_legs_that_end_in_a_ball_walk_on_it(tmp_path):
    text = re.sub('<joint name="\\w*ankle.*/>', "", MJCF.read_text())
    (tmp_path / "pegs.xml").write_text(
        re.sub('<geom type="box" pos="0.03.*/>', '<geom size="0.04"/>', text)
    )
    clip, model = (
        posemill.load(WALK).retarget(tmp_path / "pegs.xml"),
        compiled(tmp_path / "pegs.xml"),
    )
    frames = [posed(model, clip.dof_names, row) for row in rows_of(clip, tmp_path / "a.csv")]
    gaps = np.array([data.body("left_ankle_roll").xpos[2] - 0.04 for data in frames])
    assert gaps.min() > -0.004 and np.median(gaps[flat_frames("left")]) < 0.004
    assert clip.measures["retarget.limb_direction_deg"] < 4


def test_a_leading_t_pose_is_no_leap():
    walk = posemill.load(WALK)
    rotations = walk.rotations.copy()
    rotations[0] = [1, 0, 0, 0]
    clip = rebuilt(walk, rotations=rotations).retarget(MJCF)
    assert (
        len(clip) == len(walk) and np.abs(clip.joint_angles[1] - clip.joint_angles[0]).max() < 0.05
    )
