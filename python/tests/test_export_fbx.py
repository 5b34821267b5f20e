"""FBX exports, held to a player written in NumPy and to assimp."""

import os
import pickle
import shutil
import subprocess

import numpy as np
import posemill
import pytest
from exported import Glb, command, world
from fbx_rig import ORDERS, Fbx, turn, write_rig
from running import SAMPLES
from scipy.spatial.transform import Rotation

WALK, RUN = (SAMPLES / f"studio/{action}1_subject1.bvh" for action in ("walk", "run"))
GAME_WALK, GAME_RUN = (SAMPLES / f"game/{action}1_subject4.bvh" for action in ("walk", "run"))
X, Y, Z = np.eye(3, dtype=int)
# Right, up and front.
AXES = {"maya": [X, Y, Z], "max": [X, Z, -Y], "x_front": [Y, Z, X], "left_handed": [-X, Y, Z]}


@pytest.fixture
def rig(tmp_path):
    write_rig(tmp_path / "rig.fbx", posemill.load(GAME_WALK), AXES["max"])
    return tmp_path / "rig.fbx"


def refusal(*arguments, **options):
    with pytest.raises(posemill.Error) as refused:
        posemill.convert(*arguments, **options)
    return refused.value.code


@pytest.mark.parametrize("source", [WALK, GAME_WALK])
def test_a_clip_plays_and_reads_back_as_it_was(tmp_path, source):
    clip, path = posemill.load(source), tmp_path / "out.fbx"
    assert clip.save(path) == []
    file, back = Fbx(path), posemill.load(path)
    file.assert_plays(source.stem, clip)
    for name, matrix in file.bind.items():
        np.testing.assert_allclose(matrix, file.pose()[name], atol=1e-3)
    assert list(file.bind) == list(clip.names)
    assert (back.names, back.fps, back.roles) == (clip.names, clip.fps, clip.roles)
    for part in ("positions", "offsets"):
        np.testing.assert_allclose(getattr(back, part), getattr(clip, part), atol=1e-5)
    command("convert", source, tmp_path / "again.fbx")
    assert (tmp_path / "again.fbx").read_bytes() == path.read_bytes()
    for own, name in [(clip, "first.bvh"), (back, "second.bvh")]:
        own.save(tmp_path / name)
    tips = [
        (tmp_path / name).read_text().split("End Site")[1] for name in ("first.bvh", "second.bvh")
    ]
    first, second = (np.array(tip.split()[2:5], float) for tip in tips)
    np.testing.assert_allclose(*(tip / np.linalg.norm(tip) for tip in (first, second)), atol=1e-5)


@pytest.mark.parametrize("axes", AXES)
def test_a_result_is_on_the_nodes_of_its_rig(tmp_path, axes):
    rig, path = tmp_path / "rig.fbx", tmp_path / "moves.fbx"
    settings, parents, nodes = write_rig(rig, posemill.load(GAME_WALK), AXES[axes])
    command("retarget", WALK, RUN, "--to", rig, "--library", path, "--keep-t-pose")
    file = Fbx(path)
    assert {key: file.settings[key] for key in settings} == settings
    assert file.parents == parents
    assert [name for name, kind in file.kinds.items() if kind == "Null"] == ["Group", "hero:spine"]
    for name, own in nodes.items():
        for key, value in own.items():
            np.testing.assert_allclose(file.nodes[name][key], value, atol=1e-9, err_msg=key)
        np.testing.assert_allclose(file.bind[name], file.pose()[name], atol=1e-6)
    assert set(file.takes) == {WALK.stem, RUN.stem}
    for source in (WALK, RUN):
        file.assert_plays(source.stem, posemill.load(source).retarget(rig))


@pytest.mark.filterwarnings("ignore:doubt")
def test_every_way_to_write_keeps_the_rig(tmp_path, rig):
    clip = posemill.load(WALK).retarget(rig)
    pickle.loads(pickle.dumps(clip[:])).save(tmp_path / "saved.fbx")
    command("retarget", WALK, "--to", rig, "-o", tmp_path, "--format", "fbx", "--keep-t-pose")
    command("convert", tmp_path / "saved.fbx", tmp_path / "again.fbx")
    clip.save(tmp_path / "plain.glb")
    command("convert", tmp_path / "plain.glb", tmp_path / "bound.fbx", "--model", rig)
    output = {"clips": ["fbx"], "fbx": {"library": "all.fbx"}, "glb": {"library": "all.glb"}}
    stages = [{"op": "retarget", "to": str(rig)}]
    recipe = {"input": {"paths": [str(WALK)]}, "stage": stages, "output": output}
    posemill.run(recipe, output=tmp_path / "set")
    assert (tmp_path / "set/clips/all.glb").exists()
    files = [Fbx(path) for path in tmp_path.rglob("[!r]*.fbx") if ".posemill" not in path.parts]
    assert len(files) == 6
    for file in files:
        assert file.nodes == files[0].nodes and "Group" in file.nodes
        file.assert_plays(*file.takes, clip)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
@pytest.mark.parametrize("miss_deg", [0, 0.01, 1])
def test_curves_do_not_flip_through_gimbal_lock(tmp_path, miss_deg):
    """One joint turns twice around each axis, so it meets the lock whatever its order is."""
    step, count = 4, 181
    tilt = Rotation.from_rotvec([miss_deg] * 3, degrees=True)
    for index, axis in enumerate(np.eye(3)):
        spin = tilt * Rotation.from_rotvec(np.outer(step * np.arange(count), axis), degrees=True)
        rows = "".join(
            f"0 0 0 {a} {b} {c} 0 0 0\n" for a, b, c in spin.as_euler("ZXY", degrees=True)
        )
        rotations = "Zrotation Xrotation Yrotation"
        (tmp_path / "spin.bvh").write_text(
            f"HIERARCHY\nROOT a\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {rotations}\n"
            f"JOINT b\n{{\nOFFSET 0 1 0\nCHANNELS 3 {rotations}\nEnd Site\n{{\nOFFSET 0 1 0\n}}\n}}\n}}\n"
            f"MOTION\nFrames: {count}\nFrame Time: 0.04\n{rows}"
        )
        command("convert", tmp_path / "spin.bvh", tmp_path / f"{index}.fbx", "--up", "y")
        file = Fbx(tmp_path / f"{index}.fbx")
        curves = file.takes["spin"]["a", "Lcl Rotation"]
        keys = np.stack([curves[f"d|{name}"][1] for name in "XYZ"], axis=-1)
        order = file.nodes["a"]["RotationOrder"][0]
        assert np.degrees((turn(keys, order) * spin.inv()).magnitude()).max() < 1e-3
        between = turn((keys[1:] + keys[:-1]) / 2, order)
        wanted = spin[:-1] * Rotation.from_rotvec(axis * step / 2, degrees=True)
        # At worst the curves cut through the pole, which is half a step from the true path.
        assert np.degrees((between * wanted.inv()).magnitude()).max() < step / 2
        assert abs(np.diff(keys, axis=0)).max() <= 90 + step


@pytest.mark.parametrize(
    "source", [SAMPLES / "studio/turn1_subject1.bvh", SAMPLES / "game/turn1_subject4.bvh"]
)
def test_a_turning_body_stays_clear_of_the_lock(tmp_path, source):
    command("convert", source, tmp_path / "out.fbx")
    file, clip = Fbx(tmp_path / "out.fbx"), posemill.load(source)
    hips = "pelvis" if "pelvis" in clip.names else clip.names[0]
    middle = ORDERS[file.nodes[hips]["RotationOrder"][0]][1].upper()
    _, keys = file.takes[source.stem][hips, "Lcl Rotation"][f"d|{middle}"]
    assert abs(np.sin(np.radians(keys))).max() < 0.5


@pytest.mark.parametrize(("rate", "mode"), [(24, 11), (120, 1), (29.97, 9), (45, 14)])
def test_the_rate_is_stated(tmp_path, rate, mode):
    command("convert", WALK, tmp_path / "out.fbx", "--rate", rate)
    settings = Fbx(tmp_path / "out.fbx").settings
    assert (settings["TimeMode"], settings["CustomFrameRate"]) == ([mode], [rate])
    assert posemill.load(tmp_path / "out.fbx").fps == pytest.approx(rate, rel=1e-5)


def test_one_frame_is_a_take(tmp_path):
    pose = posemill.load(WALK)[40]
    pose.save(tmp_path / "pose.fbx")
    back = posemill.load(tmp_path / "pose.fbx")
    np.testing.assert_allclose(back.positions, pose.positions, atol=1e-5)


def test_what_does_not_fit_is_refused(tmp_path, rig):
    out = tmp_path / "out.fbx"
    assert refusal([WALK, GAME_WALK], out) == "fbx.other_skeleton"
    assert refusal([WALK, SAMPLES / "studio/walk1_subject2.bvh"], out) == "fbx.other_skeleton"
    assert refusal(WALK, out, model=rig) == "fbx.other_skeleton"
    assert refusal(WALK, out, model=WALK) == "file.unknown_format"
    assert refusal(WALK, out, events=True) == "output.not_glb"
    assert not out.exists()
    before = rig.read_bytes()
    refusal(posemill.load(WALK).retarget(rig), rig, model=rig, overwrite=True)
    assert rig.read_bytes() == before


@pytest.mark.parametrize("on_rig", [False, True])
def test_assimp_plays_every_take(tmp_path, on_rig):
    if not shutil.which("assimp"):
        give_up = pytest.fail if os.environ.get("POSEMILL_NEEDS_ASSIMP") else pytest.skip
        give_up("no assimp: install the package assimp-utils")
    clips, metres = [posemill.load(source) for source in (GAME_WALK, GAME_RUN)], 0.01
    if on_rig:
        # assimp 5.2 applies a pre-rotation twice, and does not invert a post-rotation.
        write_rig(tmp_path / "rig.fbx", posemill.load(GAME_WALK), AXES["maya"], plain=True)
        clips, metres = [clip.retarget(tmp_path / "rig.fbx") for clip in clips], 0.0254
    posemill.convert(clips, tmp_path / "moves.fbx")
    subprocess.run(["assimp", "export", "moves.fbx", "seen.glb"], cwd=tmp_path, check=True)
    seen = Glb(tmp_path / "seen.glb")
    assert set(seen.animations) == {GAME_WALK.stem, GAME_RUN.stem}
    for clip in clips:
        nodes = [seen.names.index(name) for name in clip.names]
        times, values = seen.channels(clip.id, "input"), seen.channels(clip.id)
        for frame in range(0, len(clip), 17):
            nearest = {key: abs(own - frame / clip.fps).argmin() for key, own in times.items()}
            moved = {key: values[key][at] for key, at in nearest.items()}
            found = world(seen.json["nodes"], moved)[nodes, :3, 3] * metres
            np.testing.assert_allclose(found, clip.positions[frame], atol=1e-4)


def test_a_corrected_unit_stays_corrected(tmp_path, rig):
    posemill.retarget(WALK, to=rig, library=tmp_path / "walk.fbx")
    posemill.convert(tmp_path / "walk.fbx", tmp_path / "small.fbx", unit="mm")
    wanted = posemill.load(tmp_path / "walk.fbx", unit="mm").positions
    assert np.ptp(wanted) < 0.5 * np.ptp(posemill.load(tmp_path / "walk.fbx").positions)
    np.testing.assert_allclose(posemill.load(tmp_path / "small.fbx").positions, wanted, atol=1e-5)
