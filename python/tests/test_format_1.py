"""Every version opens the dataset that the first release wrote. Never regenerate it."""

import json

import numpy as np
import posemill
import pytest
import stored
from running import REPOSITORY
from test_scene import sketches

FOLDER = REPOSITORY / "tests/format-1/dataset"
ROWS = stored.read(FOLDER)
SPLITS = {"train": "run1_subject1", "test": "run1_subject3", "validation": "run1_subject4"}
FRAMES = 24


@pytest.fixture(scope="module")
def dataset():
    return posemill.Dataset(FOLDER)


def test_it_verifies_and_gives_its_small_files(dataset):
    assert dataset.verify() == {"ok": True, "actions": [], "problems": []}
    facts = posemill.inspect(FOLDER)
    assert [facts[key] for key in ("format_version", "clips", "frames")] == [1, 6, 6 * FRAMES]
    assert dataset.ids == list(ROWS)
    assert sorted(len(entry["names"]) for entry in dataset.skeletons.values()) == [22, 30]
    assert dataset.stats == json.loads((FOLDER / "stats.json").read_text())
    rejected = {line["code"]: line["filtered"] for line in dataset.rejected}
    assert rejected == {"filter.label": True, "clip.no_frames": False}


@pytest.mark.parametrize("clip_id", ROWS)
def test_a_clip_is_what_pyarrow_reads(dataset, clip_id):
    clip, row = dataset[clip_id], ROWS[clip_id]
    want, skeleton = row["stored"], dataset.skeletons[row["skeleton"]]
    np.testing.assert_equal(dataset.frames(clip_id), want)
    for name in ("root_position", "rotations", "contacts", "planted", "hands_near", "phase"):
        np.testing.assert_equal(getattr(clip, name), want[name], name)
    np.testing.assert_equal(clip.features, {"root_velocity": want["root_velocity"]})
    np.testing.assert_allclose(clip.positions, want["positions"], atol=1e-5)
    assert ("translations" in want) == (row["split"] == "validation")
    if "translations" in want:
        np.testing.assert_equal(clip.translations, want["translations"])
    for name in ("offsets", "rest_rotations"):
        assert getattr(clip, name).ravel().tolist() == row[name]
    tips = zip(skeleton["names"], np.array(row["end_sites"], "f4").reshape(-1, 3), strict=True)
    np.testing.assert_equal(clip.end_sites, {name: t for name, t in tips if np.isfinite(t).all()})
    assert (len(clip), clip.fps, clip.source_contacts) == (FRAMES, 15, None)
    assert clip.parents.tolist() == skeleton["parents"]
    for name in ("names", "roles", "contact_points"):
        assert getattr(clip, name) == skeleton[name]
    assert clip.labels == {pair["key"]: pair["value"] for pair in row["labels"]} != {}
    assert [vars(note) for note in clip.notes] == row["notes"] != []
    measures = {pair["name"]: pair["value"] for pair in row["measures"]}
    assert measures and clip.measures == pytest.approx(measures)


@pytest.mark.parametrize("split", SPLITS)
def test_windows_are_its_rows(dataset, split):
    windows = dataset.windows(10, 7, split)
    ids = (SPLITS[split], SPLITS[split] + "@mirror")
    places = [(clip_id, start) for clip_id in ids for start in (0, 7, 14)]
    assert [windows.locate(index) for index in range(len(windows))] == places
    for window, (clip_id, start) in zip(windows, places, strict=True):
        want = ROWS[clip_id]["stored"]
        fixed = want.keys() - {"translations"}
        np.testing.assert_equal(window, {name: want[name][start : start + 10] for name in fixed})


def test_its_statistics_normalize_the_training_frames(dataset):
    windows = dataset.windows(FRAMES, split="train", columns=["root_velocity"], normalize=True)
    values = np.concatenate([window["root_velocity"] for window in windows])[:, 1:]
    stored = np.array(dataset.stats[windows.skeleton]["root_velocity"]["std"][1:])
    wanted = [[0, 0], np.minimum(stored / 0.025, 1)]
    np.testing.assert_allclose([values.mean(0), values.std(0)], wanted, atol=1e-3)


def test_the_viewer_draws_its_scene(dataset):
    [sketch] = sketches(posemill.view(dataset, clips=SPLITS["train"]).html)
    assert np.array(sketch["vertices_mm"])[:, 1].max() == 200
