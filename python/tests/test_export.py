"""GLB exports, held to the Khronos validator and to a player written in NumPy."""

import json

import numpy as np
import posemill
import pytest
from exported import PIXEL, Glb, command, validator_errors, write_model
from running import SAMPLES

WALK, RUN = (SAMPLES / f"studio/{action}1_subject1.bvh" for action in ("walk", "run"))
GAME_WALK = SAMPLES / "game/walk1_subject4.bvh"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A folder with the model, and with an export of each kind."""
    folder = tmp_path_factory.mktemp("exports")
    model = folder / "model.gltf"
    write_model(model, posemill.load(GAME_WALK))
    for kind in ("glb", "anim.glb"):
        command("convert", WALK, RUN, folder / f"own.{kind}", "--events")
        command("retarget", WALK, RUN, "--to", model, "--library", folder / f"all.{kind}")
        command("retarget", WALK, "--to", model, "--output", folder / "each", "--format", kind)
    posemill.load(GAME_WALK)[:1].save(folder / "pose.glb")
    command(
        "convert",
        folder / "all.anim.glb",
        folder / "lean.glb",
        "--model",
        model,
        "--drop-static",
        "--rate",
        24,
    )
    return folder


def test_the_validator_finds_no_errors(made):
    exports = {path.name: validator_errors(path) for path in made.rglob("*.glb")}
    assert len(exports) == 8 and not any(exports.values()), exports
    spoilt = made / "spoilt"
    spoilt.write_bytes((made / "own.glb").read_bytes().replace(b'"skin":0', b'"skin":7'))
    assert validator_errors(spoilt)


@pytest.mark.parametrize("kind", ["glb", "anim.glb"])
@pytest.mark.parametrize("source", [WALK, GAME_WALK])
def test_a_clip_plays_and_reads_back_as_it_was(tmp_path, source, kind):
    clip, path = posemill.load(source), tmp_path / f"out.{kind}"
    clip.save(path)
    glb, back = Glb(path), posemill.load(path)
    glb.assert_plays(source.stem, clip)
    assert ("meshes" in glb.json) == (kind == "glb")
    assert (back.names, back.fps, back.roles) == (clip.names, clip.fps, clip.roles)
    for part in ("rotations", "positions", "offsets", "rest_rotations"):
        np.testing.assert_allclose(getattr(back, part), getattr(clip, part), atol=1e-5)
    assert back.end_sites.keys() == clip.end_sites.keys() != set()
    np.testing.assert_array_equal(list(back.end_sites.values()), list(clip.end_sites.values()))


@pytest.mark.parametrize("kind", ["glb", "anim.glb"])
def test_a_recipe_writes_each_finished_clip_with_its_events(tmp_path, kind):
    stages = [{"op": "resample", "fps": 20}, {"op": "contacts"}]
    plan = {"input": {"paths": [WALK, RUN]}, "stage": stages, "output": {"clips": [kind]}}
    posemill.run(plan, output=tmp_path)
    for source in (WALK, RUN):
        path = tmp_path / f"clips/{kind}/{source.stem}.{kind}"
        glb = Glb(path)
        glb.assert_plays(source.stem, posemill.load(source).apply("resample", fps=20))
        assert glb.animations[source.stem]["extras"]["events"]
        assert posemill.load(path).id == source.stem


def test_a_single_frame_keeps_its_rate(made):
    assert posemill.load(made / "pose.glb").fps == posemill.load(GAME_WALK).fps != 30


def test_the_visible_bones_follow_their_joints_and_sides(made):
    glb, clip = Glb(made / "own.glb"), posemill.load(WALK)
    bind = glb.array(glb.json["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).swapaxes(1, 2)
    skinning = glb.pose(WALK.stem, 40)[: len(bind)] @ bind
    for part in glb.json["meshes"][0]["primitives"][1:]:
        side = glb.json["materials"][part["material"]]["name"]
        at, joints = (glb.array(part["attributes"][name]) for name in ("POSITION", "JOINTS_0"))
        assert all(side in clip.names[joint].lower() for joint in joints[:, 0])
        moved = np.einsum("vij,vj->vi", skinning[joints[:, 0], :3], np.c_[at, np.ones(len(at))])
        thigh = moved[joints[:, 0] == clip.names.index(clip.roles[f"{side}_hip"])]
        assert (
            np.linalg.norm(
                thigh - clip.positions[40, clip.names.index(clip.roles[f"{side}_knee"])], axis=1
            ).min()
            < 1e-4
        )


@pytest.mark.parametrize(
    "name", ["all.glb", "all.anim.glb", f"each/{WALK.stem}.glb", f"each/{WALK.stem}.anim.glb"]
)
def test_retargeted_clips_play_on_the_models_own_nodes(made, name):
    glb, model = Glb(made / name), json.loads((made / "model.gltf").read_text())
    assert list(glb.animations) == (
        [RUN.stem, WALK.stem] if name.startswith("all") else [WALK.stem]
    )
    clip = posemill.load(WALK).retarget(made / "model.gltf")
    glb.assert_plays(WALK.stem, clip)
    assert glb.json["nodes"][:-1] == model["nodes"][:-1]
    assert {bone for bone, path in glb.keyed(WALK.stem) if path != "rotation"} == {
        clip.names[0],
        clip.roles["hips"],
    }
    bind = glb.array(glb.json["skins"][0]["inverseBindMatrices"])
    assert bind.tobytes() in (made / "model.bin").read_bytes()
    assert ("meshes" in glb.json) == ("anim" not in name)


def test_a_character_comes_back_whole_without_its_old_animation(made, tmp_path):
    model, vertices = write_model(tmp_path / "model.gltf", posemill.load(GAME_WALK))
    glb = Glb(made / "all.glb")
    for key in ("nodes", "materials", "textures", "extensionsUsed"):
        assert glb.json[key] == model[key]
    assert glb.view(glb.json["images"][0]["bufferView"]) == PIXEL
    assert np.array_equal(
        glb.array(glb.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"]), vertices
    )
    samplers = [
        sampler for animation in glb.animations.values() for sampler in animation["samplers"]
    ]
    keys = {sampler[part] for sampler in samplers for part in ("input", "output")}
    assert len(glb.json["accessors"]) == len(keys) + 5
    used = sum(glb.array(index).nbytes for index in range(len(glb.json["accessors"]))) + len(PIXEL)
    assert 0 <= len(glb.data) - used < 4


def test_a_rate_and_dropped_channels_keep_the_motion(made):
    lean, whole = Glb(made / "lean.glb"), Glb(made / "all.anim.glb")
    clip = posemill.load(made / "all.anim.glb", clip=WALK.stem).apply("resample", fps=24)
    lean.assert_plays(WALK.stem, clip)
    assert lean.keyed(WALK.stem) < whole.keyed(WALK.stem)
    assert lean.animations[WALK.stem]["extras"] == {"fps": 24, "frames": len(clip), "events": []}


def test_events_are_the_changes_of_contact(made):
    clip = posemill.load(WALK).apply("contacts")
    changes = np.diff(clip.contacts.astype(int), axis=0)
    expected = [
        {
            "name": f"{clip.contact_points[point]}_{'strike' if changes[before, point] > 0 else 'lift_off'}",
            "frame": before + 1,
            "ms": round(1000 * (before + 1) / clip.fps),
        }
        for before, point in np.argwhere(changes).tolist()
    ]
    assert len(expected) > 8
    assert Glb(made / "own.anim.glb").animations[WALK.stem]["extras"]["events"] == expected


def test_masks_are_the_same_in_both_commands_and_python(tmp_path):
    paths = [tmp_path / f"{name}.anim.glb" for name in "abc"]
    mask = ["--mask", "walk*=LeftArm/**,Head", "--mask", "*=!*Hand"]
    command("convert", RUN, WALK, paths[0], *mask)
    command("retarget", RUN, WALK, "--to", WALK, "--library", paths[1], *mask)
    posemill.convert(
        [RUN, posemill.load(WALK)],
        paths[2],
        mask={"walk*": ["LeftArm/**", "Head"], "*": ["!*Hand"]},
    )
    assert paths[0].read_bytes() == paths[2].read_bytes()
    for glb in map(Glb, paths):
        assert {bone for bone, _ in glb.keyed(WALK.stem)} == {"LeftArm", "LeftForeArm", "Head"}
        assert set(glb.names) - {bone for bone, _ in glb.keyed(RUN.stem)} == {
            "LeftHand",
            "RightHand",
        }


def test_a_rerun_sees_a_change_of_options(tmp_path):
    words = ["retarget", WALK, "--to", "smpl22", "--output", tmp_path, "--format", "anim.glb"]
    assert [command(*words, *more)["inputs_reused"] for more in ([], [], ["--events"])] == [0, 1, 0]
    assert Glb(tmp_path / f"{WALK.stem}.anim.glb").animations[WALK.stem]["extras"]["events"]


def test_what_cannot_be_written_is_refused_and_leaves_no_file(made, tmp_path):
    out, model = tmp_path / "out.glb", made / "all.glb"
    for code, *words in [
        ("glb.other_skeleton", "convert", WALK, out, "--model", model),
        ("glb.other_skeleton", "convert", WALK, SAMPLES / "studio/walk1_subject2.bvh", out),
        ("glb.bad_mask", "convert", WALK, out, "--mask", "*=Haed"),
        ("glb.bad_mask", "convert", WALK, out, "--mask", "wlak*=Head"),
        ("glb.bad_mask", "convert", WALK, out, "--mask", "*=!*"),
        ("output.not_glb", "convert", WALK, RUN, tmp_path / "out.bvh"),
        ("output.not_glb", "convert", WALK, tmp_path / "out.bvh", "--events"),
        ("output.not_glb", "retarget", WALK, "--to", model, "--library", tmp_path / "out.bvh"),
        ("output.is_input", "convert", WALK, model, "--model", model),
        ("output.is_input", "retarget", WALK, "--to", model, "--library", model),
    ]:
        assert command(*words, status=1)["error"]["code"] == code, words
    assert not list(tmp_path.iterdir())


def test_a_glb_is_replaced_only_when_forced(tmp_path):
    own, other = tmp_path / "own.glb", tmp_path / "other.glb"
    command("convert", WALK, own)
    command("convert", RUN, own, "--force")
    assert list(Glb(own).animations) == [RUN.stem]
    other.write_bytes(theirs := own.read_bytes().replace(b'"posemill"', b'"modeller"'))
    for words in [
        ("convert", own, other),
        ("retarget", WALK, "--to", "smpl22", "--library", other),
        ("lint", own, "--fix", other),
    ]:
        assert command(*words, status=1)["error"]["code"] == "output.exists", words
    assert other.read_bytes() == theirs
