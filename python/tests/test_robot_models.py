"""Reading MJCF and URDF, and the anatomy that is found in them."""

import shutil
import struct

import numpy as np
import posemill
import pytest
from robots import (
    MJCF,
    REAL,
    URDF,
    WALK,
    compiled,
    disguised,
    edited,
    joint_names,
    posed,
    rows_of,
)
from running import corpus

FOOT_GEOM = '<geom type="box" pos="0.03 0 -0.035" size="0.08 0.035 0.015" />'
FOOT_BOX = '<box size="0.16 0.07 0.03" />'
KNEE, ELBOW = '<body name="left_knee" ', '<joint name="left_elbow_joint" '
CLASSES = """<default><joint ref="5"/><default class="outer"><joint pos="0 0 0.01"/>
<default class="inner"><joint ref="9"/></default></default></default>"""
SIZES = ["depth_m", "front_m", "back_m", "half_width_m"]


def header(text):
    return "<worldbody>", text + "<worldbody>"


def assert_posed_as_by_mujoco(path, folder):
    model, names, random = compiled(path), joint_names(path), np.random.default_rng(0)
    rows = random.uniform(-0.7, 0.7, (3, 7 + len(names)))
    rows[:, 3:7] /= np.linalg.norm(rows[:, 3:7], axis=1, keepdims=True)
    np.savetxt(folder / "poses.csv", rows, delimiter=",")
    posemill.load(folder / "poses.csv", robot=path).save(folder / "poses.npz")
    found = np.load(folder / "poses.npz")
    assert list(found["body_names"]) == [model.body(body).name for body in range(1, model.nbody)]
    for row, positions, turns in zip(rows, found["body_pos_w"], found["body_quat_w"], strict=True):
        data = posed(model, names, row)
        np.testing.assert_allclose(positions, data.xpos[1:], atol=5e-6)
        np.testing.assert_allclose(np.abs(np.sum(turns * data.xquat[1:], axis=1)), 1, atol=1e-5)


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [(KNEE, KNEE + 'quat="2 0.1 0.2 0.1" ')],
        [(KNEE, KNEE + 'axisangle="1 2 3 9" ')],
        [(KNEE, KNEE + 'xyaxes="2 0.1 0.2 0.3 1 0.1" ')],
        [(KNEE, KNEE + 'zaxis="0.1 0.2 2" ')],
        [(KNEE, KNEE + 'euler="4 9 7" ')],
        [(KNEE, KNEE + 'euler="4 9 7" '), header('<compiler eulerseq="ZxY"/>')],
        [(KNEE, KNEE + 'euler=".1 .2 .1" '), header('<compiler angle="radian"/>')],
        [(ELBOW, ELBOW + 'ref="-30" pos="0.01 0 0.02" ')],
        [(ELBOW, '<joint name="a" axis="0 0 1" pos="0 0.01 0"/><joint name="b" type="slide"/>' + ELBOW)],
        [
            (KNEE, KNEE + 'childclass="inner" '),
            ("</worldbody>", "</worldbody>" + CLASSES),
        ],
        [
            ('<body name="neck_yaw"', '<frame pos="0.01 0 0" euler="0 9 0"><body name="tag"/></frame><body name="neck_yaw"'),
        ],
    ],
)  # fmt: skip
def test_an_mjcf_is_posed_as_mujoco_poses_it(changes, tmp_path):
    assert_posed_as_by_mujoco(edited(MJCF, tmp_path / "robot.xml", *changes), tmp_path)


def finger(kind, more=""):
    return "</robot>", (
        f'<link name="tip"/><joint name="grip" type="{kind}"><parent link="left_wrist_roll"/>'
        '<child link="tip"/><origin xyz="0 0 -0.06" rpy="0.3 0.5 0.7"/>'
        f'<limit lower="-2" upper="2" velocity="9" effort="1"/>{more}</joint></robot>'
    )


@pytest.mark.parametrize("kind", ["fixed", "continuous", "prismatic"])
def test_a_urdf_is_posed_as_mujoco_poses_it(kind, tmp_path):
    assert_posed_as_by_mujoco(edited(URDF, tmp_path / "robot.urdf", finger(kind)), tmp_path)


@pytest.mark.parametrize("name", REAL)
def test_real_models_are_posed_as_mujoco_poses_them(name, tmp_path):
    assert_posed_as_by_mujoco(corpus(f"robots/{name}"), tmp_path)


def test_a_mimic_follows_its_leader(tmp_path):
    mimic = '<mimic joint="left_elbow_joint" multiplier="0.5" offset="0.1"/>'
    clip = posemill.load(WALK).retarget(
        edited(URDF, tmp_path / "a.urdf", finger("revolute", mimic))
    )
    angles = dict(zip(clip.dof_names, clip.joint_angles.T, strict=True))
    assert np.ptp(angles["left_elbow_joint"]) > 0.05
    np.testing.assert_allclose(angles["grip"], 0.5 * angles["left_elbow_joint"] + 0.1, atol=1e-6)


@pytest.mark.parametrize("model", [MJCF, URDF])
def test_the_anatomy_is_the_one_that_was_designed(model):
    facts = posemill.inspect(model)
    assert (facts["kind"], facts["pelvis"], facts["chest"]) == ("robot", "pelvis", "waist_pitch")
    assert (facts["forward"], facts["up"], facts["notes"]) == ([1, 0, 0], [0, 0, 1], [])
    heights = {
        "hip": -0.06,
        "knee": -0.3,
        "ankle": -0.55,
        "shoulder": 0.24,
        "elbow": 0.08,
        "wrist": -0.07,
    }
    for role, height in heights.items():
        across = 0.075 if role in ("hip", "knee", "ankle") else 0.135
        found = [facts["centres"][f"{side}_{role}"]["position_m"] for side in ("left", "right")]
        np.testing.assert_allclose(found, [[0, across, height], [0, -across, height]], atol=1e-6)
    assert [facts["soles"][1][size] for size in SIZES] == pytest.approx(
        [0.05, 0.11, 0.05, 0.035], abs=1e-6
    )


@pytest.mark.parametrize(("seed", "bend"), [(1, 0), (2, 0.3), (3, 0.6), (4, 1.0)])
@pytest.mark.parametrize("name", ["miller", *REAL])
def test_a_model_in_disguise_moves_as_the_model_does(name, seed, bend, tmp_path):
    model = MJCF if name == "miller" else corpus(f"robots/{name}")
    disguised(model, tmp_path / "plain.xml", 0, 0)
    renamed = disguised(model, tmp_path / "robot.xml", seed, bend)
    parts = {joint["name"]: joint["part"] for joint in posemill.inspect(model)["joints"]}
    found = posemill.inspect(tmp_path / "robot.xml")["joints"]
    assert {renamed[joint["name"]][0]: joint["part"] for joint in found} == parts

    walk = posemill.load(WALK)[:45]
    plain, clip = walk.retarget(model), walk.retarget(tmp_path / "robot.xml")
    wanted = dict(zip(plain.dof_names, plain.joint_angles.T, strict=True))
    for joint, angles in zip(clip.dof_names, clip.joint_angles.T, strict=True):
        old, zero = renamed[joint]
        if parts[old] and "arm" not in parts[old] and "neck" not in parts[old]:
            assert np.abs(angles + zero - wanted[old]).mean() < 0.15, old
    assert (
        clip.measures["retarget.limb_direction_deg"]
        < plain.measures["retarget.limb_direction_deg"] + 1.5
    )


def box_corners():
    return np.array([[x, y, z] for x in (80, -80) for y in (35, -35) for z in (15, -15)], "<f4")


def binary_stl():
    triangles = [box_corners()[[at, at + 1, at + 2]].tobytes() for at in range(6)]
    facets = b"".join(bytes(12) + corners + bytes(2) for corners in triangles)
    return b"solid, though binary".ljust(80) + struct.pack("<I", 6) + facets


def obj():
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in box_corners())
    return (vertices + "".join(f"f {at} {at + 1} {at + 2}\n" for at in range(1, 7))).encode()


@pytest.mark.parametrize(("name", "content"), [("foot.STL", binary_stl()), ("foot.obj", obj())])
@pytest.mark.parametrize("kind", ["mjcf", "urdf"])
def test_a_sole_comes_from_its_mesh_and_is_guessed_without_it(kind, name, content, tmp_path):
    scale = 'scale="0.001 0.001 0.001"'
    if kind == "mjcf":
        assets = header(
            f'<compiler meshdir="../meshes"/><asset><mesh file="{name}" {scale}/></asset>'
        )
        geom = FOOT_GEOM, '<geom type="mesh" mesh="foot" pos="0.03 0 -0.035"/>'
        model = edited(MJCF, tmp_path / "models/robot.xml", assets, geom)
    else:
        mesh = FOOT_BOX, f'<mesh filename="package://robot_description/meshes/{name}" {scale}/>'
        model = edited(URDF, tmp_path / "urdf/robot.urdf", mesh)
    codes = lambda: {action["code"] for action in posemill.inspect(model)["actions"]}
    assert codes() == {"robot.sole_guessed"}
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / name).write_bytes(b"version https://git-lfs.github.com/spec/v1\n")
    assert codes() == {"robot.sole_guessed", "robot.bad_mesh"}
    (tmp_path / "meshes" / name).write_bytes(content)
    sole = posemill.inspect(model)["soles"][0]
    assert [sole[size] for size in SIZES] == pytest.approx([0.05, 0.11, 0.05, 0.035], abs=1e-5)
    assert not codes()


def test_a_map_corrects_sides_centres_and_soles(tmp_path):
    corrections = tmp_path / "map.toml"
    corrections.write_text(
        '[rig_roles]\nleft_wrist = "left_wrist_yaw_joint"\n'
        "[sole]\ndepth_m = 0.08\nfront_m = 0.1\nback_m = 0.04\nhalf_width_m = 0.02\n"
    )
    facts = posemill.inspect(MJCF, map=corrections)
    assert facts["centres"]["left_wrist"]["link"] == "left_wrist_yaw"
    assert facts["soles"][0]["depth_m"] == pytest.approx(0.08)
    walk = posemill.load(WALK)[:20]
    plain, raised = (
        rows_of(walk.retarget(MJCF, **own), tmp_path / "a.csv")
        for own in ({}, {"map": corrections})
    )
    assert np.mean(raised[:, 2] - plain[:, 2]) == pytest.approx(0.03, abs=0.005)

    corrections.write_text('rig_sides = "swap"')
    assert posemill.inspect(MJCF, map=corrections)["centres"]["left_knee"]["link"] == "right_knee"
    corrections.write_text('[joints]\nleft_knee = "RightLeg"')
    with pytest.raises(posemill.Error, match="takes no `joints`"):
        walk.retarget(MJCF, map=corrections)


def test_a_saved_map_gives_the_same_result(tmp_path):
    posemill.retarget(WALK, MJCF, tmp_path / "a", save_map=tmp_path / "map.toml")
    posemill.retarget(WALK, MJCF, tmp_path / "b", map=tmp_path / "map.toml")
    assert len({(tmp_path / own / "walk1_subject1.csv").read_bytes() for own in "ab"}) == 1
    assert '# left_knee = "left_knee"' in (tmp_path / "map.toml").read_text()


def test_includes_nest_and_stay_below_the_models_folder(tmp_path):
    folder = tmp_path / "model"
    (folder / "parts").mkdir(parents=True)
    shutil.copy(MJCF, folder / "parts/body.xml")
    shutil.copy(MJCF, tmp_path / "outside.xml")
    (folder / "link.xml").symlink_to(tmp_path / "outside.xml")
    (folder / "parts/all.xml").write_text('<mujoco><include file="body.xml"/></mujoco>')

    def including(name):
        (folder / "scene.xml").write_text(f'<mujoco>\n<include file="{name}"/></mujoco>')
        return posemill.inspect(folder / "scene.xml")

    assert including("parts/all.xml")["centres"] == posemill.inspect(MJCF)["centres"]
    for name in ["../outside.xml", tmp_path / "outside.xml", "link.xml", "scene.xml", "absent.xml"]:
        with pytest.raises(posemill.Error) as caught:
            including(name)
        assert (caught.value.code, caught.value.line) == ("robot.include", 2), name


@pytest.mark.parametrize(
    ("model", "old", "new", "code", "cause"),
    [
        (MJCF, 'range="0 150"', 'range="150 0"', "bad_model", "lower end first"),
        (MJCF, 'pos="0 0 -0.18"', 'pos="0 0"', "bad_model", "needs 3"),
        (MJCF, 'pos="0 0 -0.18"', 'pos="0 0 nan"', "bad_model", "not a usable number"),
        (MJCF, 'axis="1 0 0"', 'axis="0 0 0"', "bad_model", "no length"),
        (MJCF, KNEE, KNEE + 'quat="1 0 0 0" euler="0 0 0" ', "bad_model", "twice"),
        (MJCF, ELBOW, ELBOW + 'class="arm" ', "bad_model", "no class"),
        (MJCF, ELBOW, ELBOW + 'type="ball" ', "unsupported", "ball"),
        (MJCF, "<freejoint />", "<a>" * 200, "bad_model", "deep"),
        (MJCF, "<freejoint />", "</wrong>", "bad_model", "not sound XML"),
        (URDF, '<parent link="left_knee" />', '<parent link="left_kne" />', "bad_model", "left_knee"),
        (URDF, 'xyz="0 0 -0.18"', 'xyz="0 0 ${shin}"', "bad_model", "xacro"),
        (URDF, '<link name="left_knee">', '<link name="pelvis">', "bad_model", "already"),
    ],
)  # fmt: skip
def test_a_bad_model_is_refused_at_its_line(model, old, new, code, cause, tmp_path):
    path, text = edited(model, tmp_path / model.name, (old, new)), model.read_text()
    with pytest.raises(posemill.Error, match=cause) as caught:
        posemill.inspect(path)
    line = 1 + text[: text.index(old)].count("\n")
    assert (caught.value.code, caught.value.line) == (f"robot.{code}", line)


def test_an_arm_alone_is_no_humanoid(tmp_path):
    links = '<body pos="0 0 0.2"><joint axis="0 1 0"/>' * 6 + "</body>" * 6
    (tmp_path / "arm.xml").write_text(f"<mujoco><worldbody>{links}</worldbody></mujoco>")
    with pytest.raises(posemill.Error) as caught:
        posemill.inspect(tmp_path / "arm.xml")
    assert caught.value.code == "robot.not_humanoid"


def test_a_model_of_a_person_has_ball_knees_clavicles_and_toes(tmp_path):
    text = MJCF.read_text()
    for side, out in (("left", 0.135), ("right", -0.135)):
        for name, spare in (("knee", ["1 0 0", "0 0 1"]), ("elbow", ["0 0 1", "1 0 0"])):
            own = f'<joint name="{side}_{name}_joint"'
            text = text.replace(own, "".join(f'<joint axis="{axis}"/>' for axis in spare) + own)
        own = f'<joint name="{side}_shoulder_pitch_joint"'
        clavicle = "".join(
            f'<joint pos="0 {-out} 0" axis="{axis}"/>' for axis in ("1 0 0", "0 0 1")
        )
        text = text.replace(own, clavicle + own)
    toe = '<body pos="0.06 0 -0.035"><joint axis="0 1 0"/><geom size="0.01"/></body>'
    (tmp_path / "person.xml").write_text(text.replace(FOOT_GEOM, FOOT_GEOM + toe))
    found, plain = posemill.inspect(tmp_path / "person.xml"), posemill.inspect(MJCF)
    assert [joint for joint in found["joints"] if joint["part"]] == plain["joints"]
    assert not found["notes"] and found["soles"][0]["link"] == "left_ankle_roll"
    for role, centre in plain["centres"].items():
        assert found["centres"][role]["position_m"] == pytest.approx(centre["position_m"], abs=1e-6)


def test_the_sole_of_a_foot_that_rests_on_tiptoe_is_found(tmp_path):
    pitched = FOOT_GEOM, f'<frame euler="0 25 0">{FOOT_GEOM}</frame>'
    sole = posemill.inspect(edited(MJCF, tmp_path / "robot.xml", pitched))["soles"][0]
    assert [sole[size] for size in SIZES] == pytest.approx([0.05, 0.11, 0.05, 0.035], abs=0.002)
