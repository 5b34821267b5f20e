"""Names that another system would spell or hold differently."""

import shutil
import subprocess
import unicodedata

import posemill
import pytest
from running import POSEMILL, SAMPLES, built

WALK = SAMPLES / "studio/walk1_subject1.bvh"


@pytest.mark.parametrize(("on_disk", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_a_name_is_found_in_either_unicode_form(on_disk, typed, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(WALK, tmp_path / "in" / unicodedata.normalize(on_disk, "café.bvh"))
    name = unicodedata.normalize(typed, "café")
    (tmp_path / "table.csv").write_text(f"id,row\n{name},found\n", encoding="utf-8")
    recipe = f"""
        split.test = ["{name}"]
        [input]
        paths = ["in/*{name}.bvh"]
        table = "table.csv"
        labels = "(?<place>{name})"
        rule = [{{ match = "{name}.*", labels.rule = "found" }}]
    """
    (clip,) = built(recipe, tmp_path / "out")
    assert clip["labels"] == {"row": "found", "rule": "found", "place": "caf\xe9"}
    assert clip["split"] == "test"


def test_no_written_name_is_one_that_windows_reserves(tmp_path):
    (tmp_path / "in/con/day 1.").mkdir(parents=True)
    shutil.copy(WALK, tmp_path / "in/con/day 1./aux.bvh")
    subprocess.run([POSEMILL, "convert", "in", "glb", "--format", "glb"], cwd=tmp_path, check=True)
    assert (tmp_path / "glb/_con/day 1._/_aux.glb").is_file()
    shutil.copy(tmp_path / "glb/_con/day 1._/_aux.glb", tmp_path / "NUL.glb")
    subprocess.run([POSEMILL, "lint", "NUL.glb", "--fix", "mended"], cwd=tmp_path, check=True)
    assert [path.name for path in (tmp_path / "mended").iterdir()] == ["_NUL.glb"]


def test_inspect_shows_each_joint_under_its_parent(tmp_path):
    posemill.load(WALK).retarget("smpl22").save(path := tmp_path / "walk.amass.npz")
    clip = posemill.load(path)
    text = subprocess.run([POSEMILL, "inspect", path], capture_output=True, text=True, check=True)
    lines = text.stdout.split("roles:")[1].strip("\n").splitlines()
    rows = [(len(line) - len(line.lstrip()), line.split()[0]) for line in lines]
    shown = {
        name: next(above for indent, above in reversed(rows[:at]) if indent < depth)
        for at, (depth, name) in enumerate(rows)
        if at
    }
    names = list(clip.names)
    assert shown == {name: names[parent] for name, parent in zip(names[1:], clip.parents[1:])}
