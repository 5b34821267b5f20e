"""Each lint rule trips on a file with its one fault, and not on a near miss. Mending keeps poses."""

import json
import subprocess
import zipfile

import fbx
import glb
import numpy as np
import posemill
import pytest
from glb import channel
from running import command_line
from test_features import SAMPLES
from test_features import posemill as command

TIMES = np.arange(25) / 24
ARMATURE, HIPS, SPINE, HEAD = range(4)
WALK = SAMPLES / "studio/walk1_subject1.bvh"


def about_y(radians):
    half = np.asarray(radians) / 2
    return np.stack([0 * half, np.sin(half), 0 * half, np.cos(half)], axis=-1)


def held(value):
    return np.tile(value, (len(TIMES), 1))


def character():
    return {
        "nodes": [
            {"name": "Armature", "children": [HIPS]},
            {"name": "hips", "translation": [0, 1, 0], "children": [SPINE]},
            {"name": "spine", "translation": [0, 0.25, 0], "children": [HEAD]},
            {"name": "head", "translation": [0, 0.5, 0]},
        ],
        "skins": [{"joints": [HIPS, SPINE, HEAD]}],
        "animations": [
            {"name": "turn", "channels": [channel(SPINE, "rotation", TIMES, about_y(TIMES))]}
        ],
    }


def channels(scene):
    return scene["animations"][0]["channels"]


def node(index, **changes):
    return lambda scene: scene["nodes"][index].update(changes)


def clip(**changes):
    return lambda scene: scene["animations"][0].update(changes)


def keyed(*arguments):
    return lambda scene: channels(scene).append(channel(*arguments))


def times(factor, keys, part="values"):
    def change(scene):
        channels(scene)[0][part][keys] *= factor

    return change


def stops_at(frame):
    return lambda scene: channels(scene)[0].update(
        values=about_y(np.minimum(TIMES, frame / 24)).astype(np.float32)
    )


def second_clip(name):
    return lambda scene: scene["animations"].append({"name": name, "channels": channels(scene)})


def second_skin(joints):
    def change(scene):
        scene["nodes"].append({"name": "hips"})
        scene["skins"].append({"joints": joints})
        keyed(joints[0], "rotation", TIMES, about_y(TIMES))(scene)

    return change


def head_on_hips(scene):
    node(HIPS, children=[SPINE, HEAD])(scene)
    del scene["nodes"][SPINE]["children"]


def headless(scene):
    del scene["nodes"][HEAD], scene["nodes"][SPINE]["children"], scene["skins"][0]["joints"][2]


def tail(scene):
    scene["nodes"].append({"name": "tail"})
    scene["nodes"][HIPS]["children"].append(4)
    keyed(4, "rotation", TIMES, about_y(TIMES))(scene)


def changed(path, *changes):
    scene = character()
    for change in changes:
        change(scene)
    return glb.write(path, scene)


def places(result):
    keys = ("code", "severity", "clip", "bone", "frame")
    return [tuple(finding[key] for key in keys) for finding in result["findings"]]


GROWING = 1 + np.maximum(TIMES - 0.5, 0)[:, None] * np.ones(3)
COPY = keyed(SPINE, "rotation", TIMES, about_y(TIMES))
RIVAL = keyed(SPINE, "rotation", TIMES, about_y(-TIMES))
AT_REST = keyed(HEAD, "translation", TIMES, held([0, 0.5, 0]))
RAISED = keyed(HIPS, "translation", TIMES, held([0, 2, 0]))
ACCIDENTS = ["run.001", "Action", "hipsAction", "mixamo.com", "Take 001", "Armature|run"]

FAULTS = [
    (times(np.nan, 7), "not_finite", "error", "turn", "spine", 7),
    (times(0.5, 8, "times"), "key_order", "error", "turn", "spine", 4),
    (times(1.1, 5), "quaternion_norm", "error", "turn", "spine", 5),
    (times(0, 5), "quaternion_norm", "error", "turn", "spine", 5),
    (times(1.002, 5), "quaternion_norm", "warning", "turn", "spine", 5),
    (node(HEAD, rotation=[0, 0, 0, 2]), "quaternion_norm", "error", None, "head", None),
    (times(-1, slice(9, 12)), "quaternion_flip", "warning", "turn", "spine", 9),
    (COPY, "repeated_channel", "error", "turn", "spine", None),
    (RIVAL, "repeated_channel", "error", "turn", "spine", None),
    (second_clip("turn"), "repeated_clip_name", "error", "turn", None, None),
    (node(HEAD, name="spine"), "repeated_bone_name", "error", None, "spine_2", None),
    *[(clip(name=name), "accidental_name", "warning", name, None, None) for name in ACCIDENTS],
    (clip(name=""), "accidental_name", "warning", "#0", None, None),
    (node(HEAD, name="head.001"), "accidental_name", "warning", None, "head.001", None),
    (keyed(HEAD, "scale", TIMES, GROWING), "scale_animated", "warning", "turn", "head", 13),
    (node(HEAD, scale=[1, 1.1, 1]), "scale_not_one", "warning", None, "head", None),
    (keyed(HEAD, "scale", [0], [[2, 2, 2]]), "scale_not_one", "warning", "turn", "head", None),
    *[
        (node(ARMATURE, **part), "armature_transform", "warning", None, "Armature", None)
        for part in [{"scale": [0.01] * 3}, {"rotation": [0.6, 0, 0, 0.8]}]
    ],
    (second_skin([4]), "mixed_skins", "warning", "turn", "hips_2", None),
    (AT_REST, "static_channel", "warning", "turn", "head", None),
    (RAISED, "static_channel", "warning", "turn", "hips", None),
    (stops_at(10), "idle_tail", "warning", "turn", None, 10),
]

MISFITS = [
    (tail, "model_unknown_bone", "error", None, "tail", None),
    (headless, "model_missing_bone", "warning", None, "head", None),
    (head_on_hips, "model_hierarchy", "error", None, "head", None),
    (node(HEAD, translation=[0, 0.51, 0]), "model_bind_pose", "error", None, "head", None),
    (node(HEAD, rotation=about_y(0.01).tolist()), "model_bind_pose", "error", None, "head", None),
]


@pytest.mark.parametrize("case", FAULTS + MISFITS, ids=lambda case: case[1])
def test_a_fault_gives_one_finding_at_its_place(tmp_path, case):
    change, code, severity, *place = case
    model = changed(tmp_path / "model.glb") if case in MISFITS else None
    path = changed(tmp_path / "a.glb", change)
    result = posemill.lint(path, model=model)
    assert places(result) == [(f"lint.{code}", severity, *place)]
    assert result["ok"] == (severity == "warning")
    assert not posemill.lint(path, model=model, strict=True)["ok"]


@pytest.mark.parametrize(
    "change",
    [
        times(1.0001, 5),
        times(-1, slice(None)),
        second_clip("turn_2"),
        clip(name="HitReaction"),
        clip(name="Take cover"),
        node(HEAD, name="spine.001"),
        node(ARMATURE, name="hips"),
        node(HEAD, scale=[1, 1.00001, 1]),
        second_skin([HEAD]),
        keyed(HIPS, "translation", [0, 1], [[0, 2, 0]] * 2),
        keyed(HEAD, "translation", TIMES, held([0, 0.5, 0]) + TIMES[:, None] * 1e-4),
        keyed(HIPS, "translation", [0, 1], [[0, 1, 0]] * 6, "CUBICSPLINE"),
        keyed(HIPS, "translation", [0, 1, 2], [[0, 1, 0], [0, 2, 0], [0, 2, 0]], "STEP"),
        stops_at(20),
    ],
)
def test_a_near_miss_gives_none(tmp_path, change):
    assert places(posemill.lint(changed(tmp_path / "a.glb", change))) == []


def test_a_library_fits_its_model_without_a_skin_and_whatever_holds_its_bones(tmp_path):
    changes = node(ARMATURE, name="rig"), node(HEAD, rotation=[0, 0, 0, -1])
    path = changed(tmp_path / "a.anim.glb", *changes, lambda scene: scene.pop("skins"))
    assert places(posemill.lint(path, model=changed(tmp_path / "model.glb"))) == []


def assert_same_motion(before, after):
    before, after, at = glb.read(before), glb.read(after), np.linspace(0, 1.5, 200)
    for old, new in zip(before["animations"], after["animations"], strict=True):
        np.testing.assert_allclose(glb.play(after, new, at), glb.play(before, old, at), atol=1e-6)


@pytest.mark.parametrize("case", FAULTS, ids=lambda case: case[1])
def test_fix_mends_just_what_it_promises(tmp_path, case):
    path, out = changed(tmp_path / "a.glb", case[0]), tmp_path / "b.glb"
    before, after = posemill.lint(path), posemill.lint(path, fix=out)
    assert places(after) == places(posemill.lint(out))
    if before["findings"][0]["fixable"]:
        assert (places(after), after["fixed"][0]["mended"]) == ([], {f"lint.{case[1]}": 1})
        assert_same_motion(path, out)
    else:
        assert places(after) == places(before)


def test_fix_mends_many_faults_at_once_and_keeps_the_rest(tmp_path):
    faults = stops_at(10), times(-1, slice(3, 6)), times(1.5, 2), AT_REST, AT_REST, RAISED
    path = changed(tmp_path / "a.glb", *faults, node(HEAD, extras={"socket": "hat"}))
    assert places(posemill.lint(path, fix=tmp_path / "b.glb")) == []
    assert_same_motion(path, tmp_path / "b.glb")
    before, after = glb.read(path), glb.read(tmp_path / "b.glb")
    assert (after["nodes"], after["skins"]) == (before["nodes"], before["skins"])
    turning, raised = channels(after)
    np.testing.assert_allclose(turning["values"], about_y(TIMES[:11]), atol=1e-6)
    assert len(raised["times"]) == 2


def test_pointer_channels_are_checked_and_mended_into_plain_ones(tmp_path):
    def pointers(scene):
        scene["extensionsUsed"] = scene["extensionsRequired"] = ["KHR_animation_pointer"]

    plain, out = changed(tmp_path / "plain.glb", AT_REST), tmp_path / "out.glb"
    words = command_line("lint", changed(tmp_path / "a.glb", AT_REST, pointers), "--fix", out)
    result = json.loads(subprocess.check_output(words))
    wanted = posemill.lint(plain, fix=tmp_path / "b.glb")["fixed"][0]["mended"]
    assert wanted and result["fixed"][0]["mended"] == wanted
    assert b"KHR_animation_pointer" not in out.read_bytes()
    assert_same_motion(plain, out)


def test_a_pose_keeps_its_length(tmp_path):
    path = changed(tmp_path / "a.glb", stops_at(0), AT_REST)
    assert places(posemill.lint(path, fix=tmp_path / "b.glb")) == []
    assert [list(one["times"]) for one in channels(glb.read(tmp_path / "b.glb"))] == [[0, 1]]


@pytest.mark.parametrize(
    ("rules", "extras"),
    [
        ("", {"hit": 20}),
        ("[clips.turn]\nframes = 25", None),
        ("severity.'lint.idle_tail' = 'off'", None),
    ],
)
def test_a_tail_stays_if_something_counts_on_it(tmp_path, rules, extras):
    (tmp_path / "rules.toml").write_text(rules)
    path = changed(tmp_path / "a.glb", stops_at(10), clip(extras=extras))
    assert posemill.lint(path, rules=tmp_path / "rules.toml", fix=tmp_path / "b.glb")["ok"]
    assert len(channels(glb.read(tmp_path / "b.glb"))[0]["times"]) == 25


@pytest.mark.parametrize("out", ["a.glb", ".", "new/../a.glb", "model.glb"])
def test_fix_never_replaces_an_input(tmp_path, out):
    inputs = [changed(tmp_path / name, AT_REST) for name in ("a.glb", "model.glb")]
    before = inputs[0].read_bytes()
    with pytest.raises(posemill.Error) as caught:
        posemill.lint(inputs[0], model=inputs[1], fix=tmp_path / out)
    assert caught.value.code == "output.is_input"
    assert [path.read_bytes() for path in inputs] == [before, before]


def test_a_folder_is_mended_file_by_file_unless_something_would_be_lost(tmp_path):
    changed(tmp_path / "in/deep/a.glb", AT_REST)
    changed(tmp_path / "in/b.glb", keyed(None, "pointer", [0, 1], [0, 1]))
    result = posemill.lint(tmp_path / "in", WALK, fix=tmp_path / "out")
    assert [finding["code"] for finding in result["findings"]] == ["lint.cannot_fix"] * 2
    assert list((tmp_path / "out").rglob("*.*")) == [tmp_path / "out/deep/a.glb"]


def test_mended_copies_keep_their_names(tmp_path):
    names = ["a.anim.glb", "a.glb", "b.anim.glb", "c.vrma"]
    for name in names:
        changed(tmp_path / "in" / name, AT_REST)
    assert places(posemill.lint(tmp_path / "in", fix=tmp_path / "out")) == []
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == names
    changed(tmp_path / "in/b.anim.gltf")
    with pytest.raises(posemill.Error, match="two inputs"):
        posemill.lint(tmp_path / "in", fix=tmp_path / "out")


def test_a_vrma_is_checked_and_keeps_its_roles_when_mended(tmp_path):
    bones = {"hips": {"node": HIPS}, "spine": {"node": SPINE}, "head": {"node": HEAD}}
    table = {"VRMC_vrm_animation": {"specVersion": "1.0", "humanoid": {"humanBones": bones}}}

    def as_vrma(scene):
        del scene["skins"]
        scene.update(extensions=table, extensionsUsed=list(table))

    path, out = changed(tmp_path / "a.vrma", as_vrma, times(1.1, 5)), tmp_path / "b.vrma"
    assert places(posemill.lint(path)) == [("lint.quaternion_norm", "error", "turn", "spine", 5)]
    assert places(posemill.lint(path, fix=out)) == []
    assert glb.read(out)["extensions"] == table


def test_what_cannot_be_read_is_a_finding_and_the_rest_is_checked(tmp_path):
    whole = changed(tmp_path / "in/a.glb", COPY)
    (tmp_path / "in/b.glb").write_bytes(whole.read_bytes()[:100])
    (tmp_path / "empty").mkdir()
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.write(whole, "a.glb")
    result = posemill.lint(*(tmp_path / name for name in ("empty", "in", "lost.glb", "pack.zip")))
    assert [
        (one["file"].removeprefix(f"{tmp_path}/"), one["code"]) for one in result["findings"]
    ] == [
        ("empty", "input.not_found"),
        ("in/a.glb", "lint.repeated_channel"),
        ("in/b.glb", "gltf.damaged"),
        ("lost.glb", "input.not_found"),
        ("pack.zip/a.glb", "lint.repeated_channel"),
    ]


def test_the_text_is_short_and_the_json_complete(tmp_path):
    clips = [second_clip(f"turn_{number}") for number in range(300)]
    path = changed(tmp_path / "a.glb", AT_REST, *clips)
    assert command("lint", path).returncode == 0
    assert command("lint", path, "--strict").returncode == 1
    path = changed(tmp_path / "a.glb", AT_REST, *clips, second_clip("turn"))
    ran = command("lint", path)
    lines = ran.stdout.splitlines()
    assert (ran.returncode, len(lines)) == (1, 8)
    assert lines[1].endswith("[lint.repeated_clip_name]")
    assert lines[-1] == "1 file, 302 clips: 1 error, 302 warnings; --fix mends 302"
    result = json.loads(command("lint", path, "--json").stdout)
    assert (len(result["findings"]), result) == (303, posemill.lint(path))


def test_other_formats_are_checked_before_any_repair(tmp_path):
    assert places(posemill.lint(SAMPLES)) == []
    head, motion = WALK.read_text().split("MOTION\n")
    rows = motion.splitlines()
    rows[2 + 5] = " ".join(["nan", *rows[2 + 5].split()[1:]])
    (tmp_path / "a.bvh").write_text("\n".join([head + "MOTION", *rows, ""]))
    root = posemill.load(WALK).names[0]
    assert places(posemill.lint(tmp_path / "a.bvh")) == [("lint.not_finite", "error", "a", root, 5)]


def test_an_fbx_is_checked_take_by_take(tmp_path):
    bones, turning = ["hips", "spine", "head"], list(range(25))
    clean = fbx.write(tmp_path / "turn.fbx", bones, {"mixamo.com": turning}, 24)
    assert places(posemill.lint(clean)) == []
    (tmp_path / "rules.toml").write_text("fps = 30\nrequired = 'turn'")
    assert places(posemill.lint(clean, rules=tmp_path / "rules.toml")) == [
        ("lint.fps", "error", "turn", None, None)
    ]
    takes = {"turn.001": turning, "stop": turning[:11] + [10] * 14}
    faulty = fbx.write(tmp_path / "a.fbx", ["hips", "spine", "haed"], takes, 24)
    assert places(posemill.lint(faulty, model=clean)) == [
        ("lint.model_unknown_bone", "error", None, "haed", None),
        ("lint.accidental_name", "warning", "turn.001", None, None),
        ("lint.idle_tail", "warning", "stop", None, 10),
        ("lint.model_missing_bone", "warning", None, "head", None),
    ]


def test_a_scale_that_the_reader_folds_away_is_found(tmp_path):
    path = fbx.write(tmp_path / "a.fbx", ["hips", "spine"], {"turn": [0, 9]}, 24, scale=100)
    result = posemill.lint(path)
    assert places(result) == [("lint.scale_not_one", "warning", None, None, None)]
    assert '"hips"' in result["findings"][0]["message"]


def test_findings_on_bones_are_not_counted_as_in_a_clip(tmp_path):
    unnamed = [node(bone, name="") for bone in (HIPS, SPINE, HEAD)]
    path = changed(tmp_path / "a.glb", *unnamed, second_skin([4]), node(4, name=""), clip(name=""))
    assert "and 2 more findings of this code;" in command("lint", path).stdout


@pytest.mark.parametrize("name", ["a.bvh", "a.npz", "a.glb", "a.anim.glb"])
def test_posemills_own_files_pass(tmp_path, name):
    posemill.convert(WALK, tmp_path / name)
    assert posemill.lint(tmp_path / name)["findings"] == []


@pytest.mark.parametrize(("frames", "reported"), [(len(TIMES), False), (len(TIMES) + 1, True)])
def test_still_channels_belong_to_a_clip_that_states_a_key_a_frame(tmp_path, frames, reported):
    path = changed(tmp_path / "a.glb", AT_REST, clip(extras={"fps": 24, "frames": frames}))
    codes = {finding["code"] for finding in posemill.lint(path)["findings"]}
    assert ("lint.static_channel" in codes) == reported


@pytest.mark.filterwarnings("ignore:invalid value")
def test_no_damaged_key_stops_the_run(tmp_path):
    for index, number in enumerate([np.nan, np.inf, -np.inf, 3e38, -3e38, 1e-44]):
        for part in ("times", "values"):
            for key in (1, 24):
                changed(tmp_path / f"in/{index}{part}{key}.glb", times(number, key, part), AT_REST)
    result = posemill.lint(tmp_path / "in", fix=tmp_path / "out")
    assert result["clips"] == 24
    assert all(finding["code"].startswith("lint.") for finding in result["findings"])
