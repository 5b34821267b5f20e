"""The CSV and npz that trainers read: written, and read back."""

import json
import pickle

import mujoco
import numpy as np
import posemill
import pytest
from robots import MJCF, WALK, compiled, joint_names, posed, rows_of
from running import corpus

NAMES = joint_names(MJCF)
HEADER = ["x", "y", "z", "qx", "qy", "qz", "qw", *NAMES]


@pytest.fixture(scope="module")
def clip():
    return posemill.load(WALK)[:30].retarget(MJCF)


def test_the_command_writes_csv_with_its_columns_and_npz_at_50_fps(tmp_path):
    assert posemill.retarget(WALK, MJCF, tmp_path)["clips"][0]["path"] == "walk1_subject1.csv"
    assert json.loads((tmp_path / "columns.json").read_text()) == HEADER
    for rate, wanted in [(None, 50), (25, 25)]:
        posemill.retarget(WALK, MJCF, tmp_path, format="npz", rate=rate)
        assert np.load(tmp_path / "walk1_subject1.npz")["fps"] == [wanted]


@pytest.mark.parametrize("extension", ["npz", "isaac.npz"])
def test_velocities_are_those_that_mujoco_derives(clip, extension, tmp_path):
    clip.save(tmp_path / f"a.{extension}")
    found, rows, model = (
        np.load(tmp_path / f"a.{extension}"),
        rows_of(clip, tmp_path / "a.csv"),
        compiled(MJCF),
    )
    order = [NAMES.index(name) for name in found["joint_names"]]
    np.testing.assert_allclose(
        found["joint_vel"], np.gradient(rows[:, 7:], 1 / 30, axis=0)[:, order], atol=1e-4
    )
    before, data, after = (posed(model, NAMES, row) for row in rows[9:12])
    mujoco.mj_differentiatePos(model, data.qvel, 2 / 30, before.qpos, after.qpos)
    mujoco.mj_forward(model, data)
    kind = mujoco.mjtObj.mjOBJ_XBODY if extension == "npz" else mujoco.mjtObj.mjOBJ_BODY
    for index, name in enumerate(found["body_names"]):
        twist = np.zeros(6)
        mujoco.mj_objectVelocity(model, data, kind, model.body(name).id, twist, 0)
        np.testing.assert_allclose(found["body_ang_vel_w"][10, index], twist[:3], atol=0.01)
        np.testing.assert_allclose(found["body_lin_vel_w"][10, index], twist[3:], atol=0.005)
    first = ["left_hip_pitch_joint", "right_hip_pitch_joint", "waist_yaw_joint"]
    assert list(found["joint_names"][:3]) == (NAMES[:3] if extension == "npz" else first)


def test_a_real_csv_becomes_the_npz_that_its_makers_published(tmp_path):
    model, published = (
        corpus("robots/pi_plus.xml"),
        np.load(corpus("robots/samples/pi_plus_kick.npz")),
    )
    posemill.convert(
        corpus("robots/samples/pi_plus_kick.csv"), tmp_path / "a.isaac.npz", robot=model, rate=50
    )
    found = np.load(tmp_path / "a.isaac.npz")
    for key, tolerance in [
        ("fps", 0),
        ("joint_pos", 1e-5),
        ("joint_vel", 1e-4),
        ("body_pos_w", 5e-4),
        ("body_quat_w", 1e-5),
        ("body_ang_vel_w", 0.02),
    ]:
        np.testing.assert_allclose(found[key], published[key], atol=tolerance, err_msg=key)
    # Its makers gave the velocity of the root's origin to the root's centre of mass.
    apart = found["body_lin_vel_w"] - published["body_lin_vel_w"]
    assert np.abs(apart - apart[:, :1]).max() < 0.02


@pytest.mark.parametrize("extension", ["csv", "npz", "isaac.npz"])
def test_what_is_written_is_read_back(clip, extension, tmp_path):
    path = tmp_path / f"a.{extension}"
    clip.save(path)
    if extension != "csv":
        np.savez(path, **{key: value for key, value in np.load(path).items() if "names" not in key})
    again = pickle.loads(pickle.dumps(posemill.load(path, robot=MJCF)))
    np.testing.assert_allclose(again.joint_angles, clip.joint_angles, atol=1e-6)
    np.testing.assert_allclose(again.positions, clip.positions, atol=1e-5)
    with pytest.raises(posemill.Error) as caught:
        posemill.load(path)
    assert caught.value.code == "robot.no_model"


def lines(rows, between=","):
    return "".join(between.join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "spelling",
    [
        lambda rows: lines(rows, "\t").encode("utf-16"),
        lambda rows: lines(rows, ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda rows: ("A walk\n\n" + lines(rows, "  ") + ",,,\n\n").encode(),
        lambda rows: lines([[name.upper() for name in HEADER], *rows]).encode(),
        lambda rows: lines(row[:7] + row[:6:-1] for row in [HEADER, *rows]).encode(),
        lambda rows: lines([at, *row] for at, row in zip(["", *range(99)], [HEADER, *rows], strict=False)).encode(),
    ],
)  # fmt: skip
def test_a_csv_as_people_save_it_gives_the_same_motion(clip, spelling, tmp_path):
    (tmp_path / "b.CSV").write_bytes(spelling(rows_of(clip, tmp_path / "a.csv").tolist()))
    plain, other = (posemill.load(tmp_path / name, robot=MJCF) for name in ("a.csv", "b.CSV"))
    np.testing.assert_array_equal(other.positions, plain.positions)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: row[:-1], "values"),
        (lambda row: [*row[:-1], "nan"], "finite"),
        (lambda row: [*row[:3], 0, 0, 0, 0, *row[7:]], "quaternion"),
        (lambda row: [*row[:-1], 45], "radians"),
    ],
)
def test_a_bad_row_is_refused_at_its_line(clip, change, cause, tmp_path):
    rows = rows_of(clip, tmp_path / "a.csv").tolist()
    (tmp_path / "a.csv").write_text(lines([*rows[:4], change(rows[4]), *rows[5:]]))
    with pytest.raises(posemill.Error, match=cause) as caught:
        posemill.load(tmp_path / "a.csv", robot=MJCF)
    assert (caught.value.code, caught.value.line) == ("robot.bad_motion", 5)


def test_a_folder_of_csv_is_audited(clip, tmp_path):
    folder, rows = tmp_path / "set", rows_of(clip, tmp_path / "a.csv")
    folder.mkdir()
    rows[12, 7 + NAMES.index("left_knee_joint")] = -0.5
    np.savetxt(folder / "a.csv", rows, delimiter=",")
    actions = {
        own["code"]: own["example"]
        for own in posemill.inspect(folder, robot=MJCF, fps=30)["actions"]
    }
    assert '"left_knee_joint" is 0.500 past its range in frame 12' in actions["robot.past_limits"]
    (audited,) = posemill.load_all(folder, robot=MJCF)
    assert audited.apply("contacts").apply("quality").measures["quality.floating_m"] < 0.01
    assert "left_ankle_roll" in posemill.view(folder, robot=MJCF).html
    assert (
        posemill.compare(folder, folder, robot=MJCF)["ok"]
        and posemill.lint(folder, robot=MJCF)["files"]
    )
