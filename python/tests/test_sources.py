"""Every function that reads motion takes every kind of input."""

import shutil
import tempfile
from pathlib import Path

import posemill
import pytest
from running import SAMPLES

OTHER = SAMPLES / "studio/turn1_subject2.bvh"
CLIPS_IN = {"in/walk.bvh": 1, "in": 2, "in/*.bvh": 2, "both.zip": 2, "out": 2}


def inspected(path, jobs):
    clips = posemill.inspect(path, jobs=jobs)["clips"]
    return len(clips) if isinstance(clips, list) else clips


def viewed(path, jobs):
    page = Path(path).parent / "page.html"
    posemill.view(path, jobs=jobs).save(page)
    text = page.read_text()
    return sum(f'"{name}"' in text for name in ("walk", "run"))


def output_for(path):
    return tempfile.mkdtemp(dir=Path(path).parents[1])


COUNTS = {
    "run": lambda path, jobs: len(
        posemill.run({}, inputs=path, output=output_for(path), jobs=jobs)
    ),
    "retarget": lambda path, jobs: len(
        posemill.retarget(path, "smpl22", output_for(path), jobs=jobs)["clips"]
    ),
    "convert": lambda path, jobs: len(
        posemill.convert(path, output_for(path), format="npz", jobs=jobs)["files"]
    ),
    "load_all": lambda path, jobs: len(posemill.load_all(path, jobs=jobs)),
    "inspect": inspected,
    "view": viewed,
    "lint": lambda path, jobs: posemill.lint(path, jobs=jobs)["clips"],
    "compare": lambda path, jobs: posemill.compare(path, path, jobs=jobs)["clips"],
    "inbetween": lambda path, jobs: posemill.inbetween([path, OTHER], test="[wr]*", jobs=jobs)[
        "test_clips"
    ],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    (folder / "in").mkdir()
    for name in ("walk", "run"):
        shutil.copy(SAMPLES / f"studio/{name}1_subject1.bvh", folder / f"in/{name}.bvh")
    shutil.make_archive(folder / "both", "zip", folder / "in")
    posemill.run({"input": {"paths": [folder / "in"]}}, output=folder / "out")
    return folder


@pytest.mark.parametrize("given", CLIPS_IN)
@pytest.mark.parametrize("function", COUNTS)
def test_every_function_takes_every_kind_of_input(folder, function, given):
    assert [COUNTS[function](folder / given, jobs) for jobs in (1, None)] == [CLIPS_IN[given]] * 2


@pytest.mark.parametrize("function", COUNTS)
def test_jobs_must_be_positive(folder, function):
    with pytest.raises(posemill.Error) as raised:
        COUNTS[function](folder / "in", 0)
    assert raised.value.code == "settings.bad_value"


def test_load_all_keeps_the_order_of_its_arguments(folder):
    clips = posemill.load_all(OTHER, folder / "both.zip", folder / "in/w*.bvh")
    assert [clip.id for clip in clips] == [OTHER.stem, "run", "walk", "walk"]
    assert posemill.verify(folder / "out", jobs=1)["ok"]
