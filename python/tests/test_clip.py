"""Clips in Python: loading, building, slicing and pickling."""

import pickle

import numpy as np
import posemill
import pytest
from running import REPOSITORY

WALK = REPOSITORY / "data/samples/studio/walk1_subject1.bvh"
RIG = REPOSITORY / "data/samples/game/walk1_subject4.bvh"
STILL, QUARTER_TURN_ABOUT_Z = [1, 0, 0, 0], [0.5**0.5, 0, 0, 0.5**0.5]
ARM = {
    "names": ["base", "elbow", "tip"],
    "parents": [-1, 0, 1],
    "offsets": [[0, 0, 0], [1, 0, 0], [1, 0, 0]],
    "rotations": [[STILL] * 3, [STILL, QUARTER_TURN_ABOUT_Z, STILL]],
    "fps": 30,
}


@pytest.fixture(scope="module")
def walk():
    return posemill.load(WALK, labels={"take": 1}).apply("contacts").apply("gait")


def test_a_built_clip_is_posed_as_by_hand():
    arm = posemill.Clip(**ARM, root_position=[[0, 0, 0], [0, 0, 5]])
    np.testing.assert_allclose(arm.positions[:, 2], [[2, 0, 0], [1, 1, 5]], atol=1e-6)
    assert (arm.contacts, arm.phase, arm.features) == (None, None, {})
    assert repr(arm) == "<Clip 'clip': 2 frames of 3 joints at 30 fps>"
    arm = posemill.Clip(**ARM, unit="cm", up="z")
    np.testing.assert_allclose(arm.positions[1, 2], [0.01, 0, -0.01], atol=1e-6)


def test_a_clip_is_rebuilt_from_its_own_arrays_in_any_layout(walk):
    keys = ["names", "parents", "offsets", "rest_rotations", "end_sites", "translations", "fps"]
    rotations = np.asfortranarray(walk.rotations, np.float64)
    copy = posemill.Clip(rotations=rotations, **{key: getattr(walk, key) for key in keys})
    np.testing.assert_allclose(copy.positions, walk.positions, atol=1e-5)
    assert copy.roles == walk.roles != {}
    assert copy.end_sites.keys() == walk.end_sites.keys()


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"rotations": np.ones((2, 3, 3))}, "clip.shape", "(frames, 3, 4), not (2, 3, 3)"),
        ({"rotations": np.ones((0, 3, 4))}, "clip.shape", "not (0, 3, 4)"),
        ({"rotations": [[1], [1, 2]]}, "clip.shape", "array of numbers"),
        ({"root_position": np.ones((5, 3))}, "clip.shape", "(2, 3), not (5, 3)"),
        ({"parents": [-1, 0]}, "clip.shape", "3 `names` but 2 `parents`"),
        ({"parents": [-1, 2, 0]}, "skeleton.order", "elbow"),
        ({"rest_rotations": np.zeros((3, 4))}, "skeleton.not_finite", "base"),
        ({"end_sites": {"elbo": [1, 0, 0]}}, "rig.unknown_joint", "elbow"),
        ({"fps": 0}, "settings.bad_value", "above 0"),
        ({"fps": np.float32("nan")}, "settings.bad_value", "`fps` must be finite"),
    ],
)
def test_wrong_arrays_are_refused(change, code, words):
    with pytest.raises(posemill.Error) as caught:
        posemill.Clip(**ARM | change)
    assert caught.value.code == code
    assert words in str(caught.value)


def test_a_clip_never_changes(walk):
    for name in ["parents", "offsets", "rotations", "positions", "root_position", "contacts"]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(walk, name)[0] = 0
        with pytest.raises(AttributeError):
            setattr(walk, name, None)


@pytest.mark.parametrize("frames", [np.s_[5:40], np.s_[-9:], np.s_[3::4], np.s_[:999:7]])
def test_slices_are_numpy_s_and_keep_time(walk, frames):
    piece = walk[frames]
    assert piece.fps == walk.fps / (frames.step or 1)
    np.testing.assert_array_equal(piece.positions, walk.positions[frames])
    np.testing.assert_array_equal(piece.contacts, walk.contacts[frames])
    assert (piece.phase is None) == bool(frames.step)


def test_an_index_gives_one_frame(walk):
    np.testing.assert_array_equal(walk[np.int64(-1)].rotations, walk.rotations[-1:])
    assert [len(frame) for frame in walk[:3]] == [1, 1, 1]
    for nothing in [len(walk), -len(walk) - 1, np.s_[5:5]]:
        with pytest.raises(IndexError):
            walk[nothing]
    with pytest.raises(ValueError, match="backwards"):
        walk[::-1]


def test_a_pickle_holds_the_whole_clip(walk, tmp_path):
    clip = walk.apply_all("mirror")[1].apply("features", columns=["velocities"])
    copy = pickle.loads(pickle.dumps(clip))
    for name in dir(clip):
        if not name.startswith("_") and not callable(value := getattr(clip, name)):
            np.testing.assert_equal(getattr(copy, name), value, name)
    clip.save(tmp_path / "a.bvh")
    copy.save(tmp_path / "b.bvh")
    assert (tmp_path / "a.bvh").read_bytes() == (tmp_path / "b.bvh").read_bytes()
    with pytest.raises(posemill.RecipeError, match="put it before `features`"):
        copy.apply("root")


def test_a_slice_keeps_its_features_and_a_step_drops_velocities(walk):
    clip = walk.apply("features", columns=["velocities", "rotations_6d"])
    np.testing.assert_equal(clip[3:9].features, {k: v[3:9] for k, v in clip.features.items()})
    np.testing.assert_equal(
        clip[::2].features, {"rotations_6d": clip.features["rotations_6d"][::2]}
    )
    with pytest.raises(posemill.RecipeError, match="put it before `features`"):
        clip[3:9].apply("root")


def test_one_of_several_clips_is_chosen_by_name_or_index(tmp_path):
    root = "ROOT {}\n{{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n}}\n"
    motion = "MOTION\nFrames: 1\nFrame Time: 0.1\n1 0 0 2 0 0\n"
    path = tmp_path / "duet.v2.bvh"
    path.write_text("HIERARCHY\n" + root.format("ann") + root.format("bo") + motion)
    assert [clip.id for clip in posemill.load_all(path)] == ["duet.v2#ann", "duet.v2#bo"]
    for choice in ["bo", 1, -1]:
        assert posemill.load(path, clip=choice, unit="m").root_position[0, 0] == 2
    for choice in [None, "cy", 2]:
        with pytest.raises(posemill.InputError, match="one of: ann, bo"):
            posemill.load(path, clip=choice)


def test_errors_are_typed_and_survive_a_pickle(walk, tmp_path):
    (path := tmp_path / "bad.bvh").write_text("HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nwhat\n")
    with pytest.raises(posemill.InputError) as caught:
        posemill.load(path)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.file, copy.line) == (posemill.InputError, str(path), 5)
    assert str(copy) == f"{path}:5: {copy.message} [bvh.syntax]"
    with pytest.raises(posemill.OutputError):
        walk.save(path / "below_a_file.bvh")
    with pytest.raises(posemill.DatasetError):
        posemill.verify(tmp_path)
    with pytest.raises(posemill.RecipeError, match="`unit`"):
        posemill.load(WALK, unti="cm")
