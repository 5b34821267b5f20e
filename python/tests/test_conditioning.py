"""Whole clips, their text, choosing and balancing, and the way back from columns to a clip."""

from collections import Counter

import numpy as np
import posemill
import pytest
from running import REPOSITORY, SAMPLES

FEATURES = [
    "rotations_6d", "rotation_matrices", "axis_angles", "world_rotations", "world_rotations_6d", "velocities",
    "ground_root", "ground_root_velocity", "root_velocity", "relative_positions",
]  # fmt: skip


def build(folder, *stages, paths=(SAMPLES,)):
    source = {
        "paths": paths,
        "table": REPOSITORY / "data/captions.csv",
        "labels": r"(?<theme>[a-z]+)1_",
    }
    return posemill.run({"input": source, "stage": list(stages)}, output=folder)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    stages = [
        {"op": "resample", "fps": 20},
        {"op": "retarget"},
        {"op": "features", "columns": FEATURES, "six_d": "rows"},
    ]
    return build(tmp_path_factory.mktemp("conditioning"), *stages)


def test_whole_clips_are_padded_or_cropped_and_carry_their_text(dataset):
    clips = dataset.windows(60, whole=True, caption=True, labels=["theme"], located=True)
    assert [own["clip_id"] for own in clips] == dataset.ids
    seen = set()
    for epoch in range(12):
        clips.set_epoch(epoch)
        for own in clips:
            clip, start = dataset[own["clip_id"]], own["start"]
            wanted = clip.positions[start : start + 60]
            assert (
                own["mask"].sum() == len(wanted) == min(60, len(clip)) and own["theme"] in clip.id
            )
            np.testing.assert_array_equal(own["positions"][own["mask"]], wanted)
            assert not own["positions"][~own["mask"]].any()
            seen |= {(own["caption"], start)} if clip.id == "studio/walk1_subject1" else set()
    captions, starts = map(set, zip(*seen, strict=True))
    assert (
        captions == {"A person walks straight ahead.", "Someone takes even, unhurried steps."}
        and len(starts) > 4
    )


def test_clips_are_chosen_by_label_measure_or_function(dataset):
    def ids(where):
        return [own["clip_id"] for own in dataset.windows(whole=True, where=where, located=True)]

    assert ids({"theme": ["run", "jump"]}) == [
        own for own in dataset.ids if "run" in own or "jump" in own
    ]
    assert ids(lambda row: row["frames"] > 75) == ids({"theme": "walk"})
    name = "retarget.limb_direction_deg"
    least = min(dataset.clips, key=lambda row: row["measures"][name])
    assert least["clip_id"] in ids({name: (None, least["measures"][name])}) != dataset.ids
    for where in ({"thme": "walk"}, {"theme": "swim"}, {name: 3}):
        with pytest.raises(posemill.Error):
            ids(where)


@pytest.mark.parametrize("whole", [False, True])
def test_sources_and_labels_are_drawn_equally_often(dataset, whole):
    for by, group in [
        ("source", lambda id: id.split("/")[0]),
        ("theme", lambda id: id.split("/")[1][:3]),
    ]:
        windows = dataset.windows(16, whole=whole, balance=by)
        places = [windows.locate(index) for index in range(len(windows))]
        counts = Counter(group(id) for id, _ in places).values()
        assert len(counts) > 1 and max(counts) - min(counts) <= 1
        assert (
            len(windows) == len(dataset.windows(16, whole=whole))
            and len(set(places)) > len(places) / 2
        )


def test_a_nearly_still_channel_is_not_blown_up(dataset):
    windows, stored = (
        dataset.windows(16, normalize=True),
        next(iter(dataset.stats.values()))["rotations"],
    )
    assert min(stored["std"]) < 1e-3 and windows.stats["rotations"].std.min() > 0.01


@pytest.mark.parametrize(
    "columns",
    [
        ["rotations", "translations"],
        ["rotations_6d", "root_position"],
        ["rotation_matrices", "hips_position"],
        ["axis_angles", "positions"],
        ["world_rotations", "relative_positions", "ground_root"],
        ["world_rotations_6d", "relative_positions", "ground_root_velocity"],
        ["rotations_6d", "root_velocity", "ground_root"],
        ["rotations_6d", "velocities"],
        ["positions"],
        ["relative_positions", "ground_root"],
    ],
    ids="+".join,
)
def test_any_layout_of_a_normalised_aligned_window_goes_back_to_its_motion(dataset, columns):
    options = {
        "whole": True,
        "align": "body",
        "where": lambda row: row["clip_id"] == "studio/turn1_subject2",
    }
    windows, wanted = (
        dataset.windows(80, columns=columns, normalize=True, **options),
        dataset.windows(80, **options)[0],
    )
    clip = windows.clip(windows[0], like=dataset["studio/turn1_subject2"])
    wanted = wanted["positions"][wanted["mask"]]
    # Velocities do not say where the motion starts.
    shift = clip.positions[0, 0] - wanted[0, 0] if any("velocit" in name for name in columns) else 0
    np.testing.assert_allclose(clip.positions - shift, wanted, atol=1e-4)


@pytest.mark.parametrize("six_d", ["columns", "interleaved"])
def test_a_rig_with_a_dummy_root_goes_back_too(six_d):
    like = posemill.load(SAMPLES / "game/turn1_subject4.bvh")
    six = like.apply("features", six_d=six_d).features["rotations_6d"].reshape(len(like), -1)
    for columns in (
        {"rotations_6d": six, "positions": like.positions},
        {"rotations_6d": six, "hips_position": like.positions[:, 1]},
    ):
        clip = posemill.Clip.from_columns(columns, like=like, six_d=six_d)
        np.testing.assert_allclose(clip.positions[:, 1:], like.positions[:, 1:], atol=1e-4)
    fitted = posemill.Clip.from_columns({"positions": like.positions}, like=like)
    assert np.abs(fitted.positions - like.positions).max() < 0.02
    for bad in (
        {"rotations_6d": six, "root_position": like.root_position},
        {"rotations_6d": six[None]},
        {"contacts": six},
    ):
        with pytest.raises(posemill.Error) as caught:
            posemill.Clip.from_columns(bad, like=like)
        assert caught.value.code == "clip.shape"
