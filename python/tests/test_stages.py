"""Stages and commands called from Python give what the command gives."""

import json
import re
from pathlib import Path

import numpy as np
import posemill
import pyarrow.parquet as pq
import pytest
from running import REPOSITORY
from test_clip import RIG, WALK
from test_features import posemill as command
from test_features import run

EVERY_STAGE = [
    {"op": "clean"},
    {"op": "cut"},
    {"op": "smooth"},
    {"op": "resample", "fps": 24},
    {"op": "retarget", "to": str(RIG)},
    {"op": "reach", "hand": "left_wrist", "target_joint": "right_wrist", "frames": [[10, 20]]},
    {"op": "look_at", "target": [0, 1.6, 20]},
    {"op": "joints", "drop": ["*Head*"]},
    {"op": "trim"},
    {"op": "speed", "factors": [1, 1.25]},
    {"op": "loop"},
    {"op": "contacts"},
    {"op": "foot_lock"},
    {"op": "ground"},
    {"op": "gait"},
    {"op": "mirror"},
    {"op": "segment", "seconds": 1.5},
    {"op": "root"},
    {"op": "quality"},
    {"op": "filter", "min": {"length_s": 0.1}},
    {"op": "features", "columns": ["velocities", "rotations_6d"]},
]


@pytest.fixture(scope="module")
def walk():
    return posemill.load(WALK)


def printed(*arguments):
    return json.loads(command(*arguments, "--json").stdout)


def test_every_stage_gives_what_a_recipe_gives(walk, tmp_path):
    assert {stage["op"] for stage in EVERY_STAGE} == set(posemill.stages())
    ran = run(tmp_path, *EVERY_STAGE, source=WALK)
    assert ran.returncode == 0, ran.stderr
    clips = [walk]
    for stage in EVERY_STAGE:
        clips = [made for clip in clips for made in clip.apply_all(stage["op"], **stage)]
    rows = {
        row["clip_id"]: row for row in pq.read_table(tmp_path / "out/clips.parquet").to_pylist()
    }
    assert len(clips) >= 4
    assert sorted(rows) == sorted(clip.id for clip in clips)
    for clip in clips:
        row = rows[clip.id]
        assert (row["fps"], row["notes"]) == (clip.fps, [vars(note) for note in clip.notes])
        stored = pq.read_table(tmp_path / "out" / row["shard"]).slice(row["row"], row["frames"])
        names = ["rotations", "positions", "root_position", "contacts", "planted", "phase"]
        for name, values in ({name: getattr(clip, name) for name in names} | clip.features).items():
            np.testing.assert_array_equal(values.reshape(len(clip), -1), stored[name].to_pylist())


def test_filter_knows_every_measure_of_every_stage(walk):
    clip, names = walk, set()
    for stage in EVERY_STAGE[:-1]:
        clip = clip.apply_all(stage["op"], **stage)[-1]
        names |= {name for name in clip.measures if not name.endswith("_frame")}
    assert {"mirror.miss_m", "loop.travel_x_m", "quality.pop_m"} <= names
    assert clip.apply("filter", max=dict.fromkeys(names, 1e9)).id == clip.id


def test_the_options_listed_are_those_of_the_manual():
    manual = (REPOSITORY / "docs/reference/stages.md").read_text()
    stages = posemill.stages()
    assert stages["speed"] == {"factors": [0.9, 1.0, 1.1], "low_pass": True}
    section = manual.split("## `segment`")[1].split("\n## ")[0]
    assert set(stages["segment"]) == set(re.findall(r"(?m)^\| `(\w+)`", section))


@pytest.mark.parametrize("to", [RIG, "Clip"])
def test_retargeting_gives_the_command_s_file_and_report(walk, to, tmp_path):
    result = printed("retarget", WALK, "--to", RIG, "--output", tmp_path / "out")
    clip = walk.retarget(posemill.load(RIG) if to == "Clip" else to)
    clip.save(tmp_path / "mine.bvh")
    assert (tmp_path / "mine.bvh").read_bytes() == (tmp_path / "out" / WALK.name).read_bytes()
    reports = clip.details["retarget"]["report"], result["clips"][0]["report"]
    # The figures are float32, of which the command prints only the digits that count.
    mine, expected = (json.loads(json.dumps(report), parse_float=np.float32) for report in reports)
    assert mine == expected


def test_paths_start_from_the_working_folder(walk, monkeypatch):
    monkeypatch.chdir(RIG.parent)
    assert walk[:5].retarget(Path(RIG.name)).names == posemill.load(RIG).names


@pytest.mark.parametrize(
    ("op", "options", "code", "words"),
    [
        ("resampel", {}, "recipe.unknown_op", "`resample`"),
        ("resample", {"lowpass": True}, "settings.unknown_key", "`low_pass`"),
        ("resample", {"fps": np.int8(-1)}, "settings.bad_value", "`fps` must be a number above 0"),
        ("speed", {"factors": {"a"}}, "settings.bad_value", "`factors` cannot be a set"),
        ("speed", {"factors": np.array([1, 2])}, "clip.not_one", "2 clips"),
        ("gait", {}, "recipe.stage_order", "needs a `contacts`"),
        ("retarget", {"to": "nobody"}, "retarget.unknown_rig", "humanoid22"),
    ],
)
def test_options_are_checked_as_in_a_recipe(walk, op, options, code, words):
    with pytest.raises(posemill.Error) as caught:
        walk.apply(op, **options)
    assert caught.value.code == code
    assert words in caught.value.message


def test_a_stage_may_not_leave_contacts_untrue(walk):
    with pytest.raises(posemill.RecipeError, match="put it before `contacts`"):
        walk.apply("contacts")[::2].apply("smooth")


def test_commands_give_what_json_prints(tmp_path):
    assert posemill.inspect(WALK, RIG, up="z") == printed("inspect", WALK, RIG, "--up", "z")
    target = tmp_path / "walk.npz"
    assert posemill.convert(WALK, target) == printed("convert", WALK, target)
    assert run(tmp_path, source=WALK).returncode == 0
    out = tmp_path / "out"
    assert posemill.inspect(out) == printed("inspect", out)
    assert posemill.verify(out) == {"ok": True, "actions": [], "problems": []}
    next(out.rglob("frames/*/*.parquet")).unlink()
    assert not posemill.verify(out)["ok"]
    assert posemill.verify(out) == printed("verify", out)


def test_a_twin_s_caption_changes_sides():
    labels = {"caption": "turns left right away", "subject": "Left"}
    clip = posemill.load(REPOSITORY / "data/samples/studio/walk1_subject1.bvh", labels=labels)
    own, twin = clip.apply_all("mirror")
    assert (own.labels, twin.labels) == (labels, labels | {"caption": "turns right right away"})
