"""Python replaces a file that holds something else only when told to."""

import shutil
from pathlib import Path

import posemill
import pytest
from running import SAMPLES

WALK, RUN = (SAMPLES / f"studio/{name}1_subject1.bvh" for name in ("walk", "run"))


def test_save_spares_the_file_that_the_clip_came_from(tmp_path):
    path = Path(shutil.copy(WALK, tmp_path))
    piece = posemill.load(path)[:10]
    with pytest.raises(posemill.OutputError, match="overwrite=True.*output.exists"):
        piece.save(path)
    assert path.read_bytes() == WALK.read_bytes()
    piece.save(path, overwrite=True)
    piece.save(path)
    assert len(posemill.load(path)) == 10


def test_convert_overwrites_when_told_but_never_its_input(tmp_path):
    path = Path(shutil.copy(WALK, tmp_path))
    with pytest.raises(posemill.OutputError, match="output.exists"):
        posemill.convert(RUN, path)
    with pytest.raises(posemill.OutputError, match="output.is_input"):
        posemill.convert(path, path, overwrite=True)
    assert path.read_bytes() == WALK.read_bytes()
    posemill.convert(RUN, path, overwrite=True)
    assert len(posemill.load(path)) == len(posemill.load(RUN)) != len(posemill.load(WALK))


def test_mended_copies_and_exports_overwrite_when_told(tmp_path):
    posemill.convert(WALK, tmp_path / "walk.glb")
    calls = {
        "fixed.glb": lambda **how: posemill.lint(
            tmp_path / "walk.glb", fix=tmp_path / "fixed.glb", **how
        ),
        "test.npz": lambda **how: posemill.inbetween(
            SAMPLES / "studio", test="*subject3", export=tmp_path, **how
        ),
    }
    for name, call in calls.items():
        (tmp_path / name).write_bytes(b"mine")
        with pytest.raises(posemill.OutputError):
            call()
        assert (tmp_path / name).read_bytes() == b"mine"
        call(overwrite=True)
        assert (tmp_path / name).read_bytes() != b"mine"


def test_a_page_spares_a_runs_report(tmp_path):
    dataset = posemill.run({"input": {"paths": [WALK]}}, output=tmp_path)
    before = (tmp_path / "report.html").read_bytes()
    with pytest.raises(posemill.OutputError, match="output.in_dataset"):
        posemill.view(dataset).save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_bytes() == before
