"""`posemill.retarget`, and `convert` on folders."""

import json
import shutil
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import posemill
import pytest
from running import SAMPLES, command_line


def motion_files(folder):
    found = {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.bvh")}
    assert found
    return found


@pytest.fixture
def takes(tmp_path):
    return shutil.copytree(SAMPLES / "game", tmp_path / "takes")


def test_the_result_and_the_files_are_the_commands(takes, tmp_path):
    flags = ["--to", "smpl22", "--root-motion", "remove", "--output", tmp_path / "command"]
    ran = subprocess.run(command_line("retarget", takes, *flags), check=True, capture_output=True)
    result = posemill.retarget(takes, "smpl22", tmp_path / "python", root_motion="remove")
    assert result | {"output": ""} == json.loads(ran.stdout) | {"output": ""}
    assert motion_files(tmp_path / "python") == motion_files(tmp_path / "command")


def test_the_keywords_for_characters_are_the_commands_flags(takes, tmp_path):
    flags = ["--clean", "--ground", "--keep-t-pose", "--no-avoid-body", "--no-share-roll"]
    line = command_line("retarget", takes, "--to", "smpl22", "--output", tmp_path / "out", *flags)
    subprocess.run(line, check=True, capture_output=True)
    made = motion_files(tmp_path / "out")
    keywords = {"keep_t_pose": True, "avoid_body": False, "share_roll": False}
    posemill.retarget(takes, "smpl22", tmp_path / "same", clean=True, ground=True, **keywords)
    posemill.retarget(takes, "smpl22", tmp_path / "plain", **keywords)
    assert motion_files(tmp_path / "same") == made != motion_files(tmp_path / "plain")


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_gives_the_same_files(takes, tmp_path, pool):
    here = posemill.retarget(takes, "humanoid22", tmp_path / "here")
    with pool(2) as executor:
        there = posemill.retarget(takes, "humanoid22", tmp_path / "there", executor=executor)
    assert there["clips"] == here["clips"]
    assert motion_files(tmp_path / "there") == motion_files(tmp_path / "here")


def test_a_library_holds_every_clip(takes, tmp_path):
    result = posemill.retarget(takes, "humanoid22", library=tmp_path / "all.glb", rate=10)
    clips = posemill.load_all(tmp_path / "all.glb")
    assert len(clips) == len(result["clips"]) == len(motion_files(takes))
    assert {clip.fps for clip in clips} == {10}


@pytest.mark.parametrize(
    ("call", "key"),
    [
        (lambda takes, output: posemill.retarget(takes, "smpl22", output), "clips"),
        (lambda takes, output: posemill.convert(takes, output, format="bvh"), "files"),
    ],
)
def test_refused_inputs_give_one_warning(takes, tmp_path, call, key):
    good = len(motion_files(takes))
    (takes / "broken.bvh").write_text("HIERARCHY\n")
    with pytest.warns(posemill.RefusedInputsWarning, match="broken.bvh") as caught:
        result = call(takes, tmp_path / "out")
    assert [warning.filename for warning in caught] == [__file__]
    assert len(result[key]) == good


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"output": "out", "library": "all.glb"},
        {"output": "out", "jobs": 0},
        {"output": "out", "root_motion": "sideways"},
        {"library": "all.glb", "executor": ThreadPoolExecutor(1)},
    ],
)
def test_wrong_options_write_nothing(takes, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(posemill.Error) as raised:
        posemill.retarget(takes, "smpl22", **options)
    assert raised.value.code == "settings.bad_value"
    assert list(tmp_path.iterdir()) == [takes]
