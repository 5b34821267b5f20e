"""Feature vectors: written, read back, and as the folders that models load."""

import re
import shutil

import numpy as np
import posemill
import pytest
from robots import MJCF, WALK
from running import REPOSITORY, SAMPLES, built, corpus
from scipy.spatial.transform import Rotation

TURN = SAMPLES / "studio/turn1_subject1.bvh"
LAYOUTS = {"humanml3d": (263, 20), "motion272": (272, 30)}


def vectors(source, folder, layout="humanml3d"):
    posemill.convert(source, folder / "own.npy", layout=layout, overwrite=True)
    return np.load(folder / "own.npy")


def loaded(array, folder, **rule):
    np.save(folder / "sample.npy", array)
    return posemill.load_all(folder / "sample.npy", **rule)


def distances(clip):
    """Between the joints of all frames, which no turn or shift of the whole changes."""
    points = clip.positions[::7].reshape(-1, 3)
    return np.linalg.norm(points[:, None] - points, axis=-1)


def on_smpl(path, fps):
    return posemill.load(path).retarget("humanml3d").apply("resample", fps=fps)


def degrees(turns):
    return np.degrees(turns.magnitude())


def world_rotation(clip, joint):
    own = Rotation.from_quat(clip.rotations[:, joint].copy(), scalar_first=True)
    return own if joint == 0 else world_rotation(clip, clip.parents[joint]) * own


@pytest.mark.parametrize("layout", LAYOUTS)
def test_vectors_give_their_motion_back(layout, tmp_path):
    (width, fps), written = LAYOUTS[layout], vectors(TURN, tmp_path, layout)
    source, (again,) = on_smpl(TURN, fps), loaded(written, tmp_path)
    assert written.shape == (len(source) - (width == 263), width) and again.fps == fps
    # HumanML3D's body has uneven sides, and so another size.
    tolerance = 0.04 if width == 263 else 1e-4
    np.testing.assert_allclose(distances(again), distances(source[: len(again)]), atol=tolerance)


def test_published_vectors_are_decoded_and_encoded_as_published(tmp_path):
    folder = corpus("humanml3d")
    published = folder / "new_joint_vecs_pirouette.npy"
    joints = np.load(folder / "new_joints_pirouette.npy")
    np.testing.assert_allclose(posemill.load(published).positions, joints, atol=1e-4)
    published = folder / "motion272_dribble.npy"
    np.testing.assert_allclose(
        vectors(published, tmp_path, "motion272"), np.load(published), atol=1e-4
    )


def test_normalised_vectors_need_their_mean_and_deviation(tmp_path):
    plain = vectors(TURN, tmp_path)
    rule = {"mean": tmp_path / "Mean.npy", "std": tmp_path / "Std.npy"}
    np.save(rule["mean"], mean := plain.mean(axis=0))
    np.save(rule["std"], std := np.full(263, 0.3))
    for array, given in [((plain - mean) / std, {}), (plain, rule)]:
        with pytest.raises(posemill.Error) as caught:
            loaded(array, tmp_path, **given)
        assert caught.value.code == "npz.normalised"
    (restored,), (wanted,) = loaded((plain - mean) / std, tmp_path, **rule), loaded(plain, tmp_path)
    np.testing.assert_allclose(restored.positions, wanted.positions, atol=1e-4)


def test_a_batch_gives_a_clip_for_each_sample(tmp_path):
    plain = vectors(TURN, tmp_path)
    (wanted,), batch = loaded(plain, tmp_path), np.stack([plain, plain])
    joints = np.stack([wanted.positions.transpose(1, 2, 0)] * 2)
    padded, time_first = np.pad(batch, [(0, 0), (0, 99), (0, 0)]), joints.transpose(0, 3, 1, 2)
    for array in (batch, padded, batch.transpose(0, 2, 1)[:, :, None], joints, time_first):
        clips = loaded(array, tmp_path)
        assert [clip.id for clip in clips] == ["sample#0", "sample#1"]
        np.testing.assert_allclose(clips[1].positions, wanted.positions, atol=1e-4)


@pytest.mark.parametrize("first", ["left", "right"])
def test_kit_vectors_get_their_size_from_the_legs_and_their_sides_from_the_toes(first, tmp_path):
    walk, sides = (
        posemill.load(WALK),
        sorted(["Left", "Right"], key=lambda side: side.lower() != first),
    )
    names = ["Hips", "Spine", "Spine1", "Neck", "Head"]
    names += [side + part for side in sides for part in ("Arm", "ForeArm", "Hand")]
    names += [
        side + part for side in sides for part in ("UpLeg", "Leg", "Foot", "ToeBase", "ToeBase")
    ]
    at = 600 * walk.positions[:, [walk.names.index(name) for name in names]]
    at[:, [15, 20]] += 0.3 * (at[:, [14, 19]] - at[:, [13, 18]])
    rows = np.zeros((len(at), 251), "f4")
    rows[:-1, 1:3], rows[:, 3] = np.diff(at[:, 0, ::2], axis=0), at[:, 0, 1]
    rows[:, 4:64] = (at[:, 1:] - at[:, :1] * [1, 0, 1]).reshape(len(at), -1)
    rows[:, 64:184] = [1, 0, 0, 0, 1, 0] * 20
    (clip,) = loaded(rows, tmp_path)
    knee = (
        clip.positions[:, clip.names.index(clip.roles["left_knee"])]
        + walk.root_position[0] * [1, 0, 1] * 0.82 / 0.85
    )
    np.testing.assert_allclose(
        knee, walk.positions[:, walk.names.index("LeftLeg")] * 0.82 / 0.85, atol=0.005
    )
    assert clip.fps == 12.5


@pytest.mark.parametrize("rig", ["humanml3d", "smpl22"])
def test_noisy_positions_give_rigid_bones_steady_hinges_and_a_level_head(rig, tmp_path):
    source = posemill.load(SAMPLES / "studio/jump1_subject3.bvh").retarget(rig)
    noise = np.random.default_rng(0).normal(0, 0.002, source.positions.shape)
    (clip,) = loaded(source.positions + noise, tmp_path, fps=30)
    assert np.ptp(clip.translations[:, 1:], axis=0).max() == 0
    assert np.linalg.norm(clip.positions - source.positions, axis=-1).mean() < 0.005
    for name, axis in [("left_knee", [1, 0, 0]), ("right_elbow", [0, 1, 0])]:
        bends = Rotation.from_quat(
            clip.rotations[:, clip.names.index(name)].copy(), scalar_first=True
        )
        bent = bends.as_rotvec()[degrees(bends) > 30]
        assert len(bent) > 5 and (bent @ axis / np.linalg.norm(bent, axis=1)).min() > 0.99
    # The head of `smpl22` is straight above its neck, so its own nod does not show.
    shown = slice(None) if rig == "humanml3d" else slice(8)
    assert degrees(world_rotation(clip, 15).inv() * world_rotation(source, 15))[shown].mean() < 10


def test_generated_motion_goes_onto_a_rig_or_a_robot_with_its_feet_locked(tmp_path):
    sliding = vectors(WALK, tmp_path)
    sliding[:, 1:3] *= 1.25
    np.save(tmp_path / "generated.npy", sliding)

    def slide(to, **options):
        result = posemill.retarget(tmp_path / "generated.npy", to, tmp_path / "out", **options)
        rule = {"robot": to, "fps": 20} if to == MJCF else {}
        clip = posemill.load(tmp_path / "out" / result["clips"][0]["path"], **rule)
        toe = clip.positions[:, clip.names.index(clip.roles["left_toe"])]
        return np.quantile(np.linalg.norm(np.diff(toe, axis=0), axis=1), 0.3) * 20

    assert (
        slide("humanoid22") > 0.15 and max(slide("humanoid22", lock_feet=True), slide(MJCF)) < 0.02
    )


@pytest.fixture(scope="module")
def captioned(tmp_path_factory):
    recipe = {
        "input": {
            "paths": [SAMPLES],
            "table": REPOSITORY / "data/captions.csv",
            "labels": r"_(?<subject>\w+\d)$",
        },
        "stage": [{"op": "trim", "end_s": -0.6}, {"op": "mirror"}],
        "split": {"by": "subject", "validation": ["subject2"], "test": ["subject3"]},
        "output": {"layouts": list(LAYOUTS)},
    }
    with pytest.warns(UserWarning, match="output.layout_dropped"):
        return posemill.run(recipe, output=tmp_path_factory.mktemp("captioned")).path


@pytest.mark.parametrize(
    ("layout", "motion", "lists", "statistics"),
    [("humanml3d", "new_joint_vecs", "", ""), ("motion272", "motion_data", "split", "mean_std")],
)
def test_a_folder_has_what_its_loaders_read(captioned, layout, motion, lists, statistics):
    folder = captioned / layout
    names = {
        own: (folder / lists / f"{own}.txt").read_text().split()
        for own in ("train", "val", "test", "all")
    }
    assert (
        sorted(names["train"] + names["val"] + names["test"]) == names["all"]
        and len(names["all"]) == 30
    )
    assert {"studio_turn1_subject2", "Mstudio_turn1_subject2"} <= set(names["val"])
    lines = [(folder / f"texts/{own}studio_turn1_subject2.txt").read_text() for own in ("", "M")]
    assert "left/OTHER" in lines[0] and lines[1] == lines[0].replace("left", "right")
    assert re.fullmatch(r"([^#]+#[^#]+#0\.0#0\.0\n)+", lines[0])
    rows = np.concatenate(
        [np.load(folder / motion / f"{name}.npy") for name in names["all"]]
    ).astype(float)
    np.testing.assert_allclose(
        np.load(folder / statistics / "Mean.npy"), rows.mean(axis=0), atol=1e-6
    )
    block = slice(4, 67) if layout == "humanml3d" else slice(8, 74)
    np.testing.assert_allclose(
        np.load(folder / statistics / "Std.npy")[block], rows.std(axis=0)[block].mean(), rtol=1e-5
    )
    assert posemill.verify(captioned)["ok"]


def test_such_a_folder_is_a_source_with_its_captions_ranges_and_splits(captioned, tmp_path):
    folder = shutil.copytree(captioned / "humanml3d", tmp_path / "HumanML3D")
    with (folder / "texts/studio_walk1_subject2.txt").open("a") as text:
        text.write("\nthe second step.#step/NOUN#0.5#1.5\nnothing.#no/DET#3.0#1.0\n")
    dataset = posemill.run(
        {"input": {"paths": [folder]}, "stage": [{"op": "mirror"}], "split": {"allow_leaks": True}},
        output=tmp_path / "out",
    )
    rows = {row["clip_id"]: row for row in dataset.clips}
    assert all(row["mirrored"] == name.startswith("M") for name, row in rows.items())
    whole, piece = rows["studio_walk1_subject2"], rows["studio_walk1_subject2@10-30"]
    assert len(rows) == 31 and whole["labels"]["caption"] == "A short person walks straight ahead."
    assert (piece["split"], piece["labels"]) == (
        "validation",
        {"caption": "the second step.", "tokens": "step/NOUN"},
    )


def test_a_table_adds_to_such_a_folder_and_overrules_it(captioned, tmp_path):
    folder = shutil.copytree(captioned / "humanml3d", tmp_path / "HumanML3D")
    added, recaptioned, moved = (
        f"studio_{own}" for own in ("walk1_subject2", "turn1_subject2", "turn1_subject1")
    )
    for name in (added, recaptioned):
        with (folder / f"texts/{name}.txt").open("a") as text:
            text.write("\nthe second step.#step/NOUN#0.5#1.5\n")
    (tmp_path / "own.csv").write_text(
        f"id,mood,caption,split,start,end\n{added},calm,,,,\n{recaptioned},,spins,,,\n{moved},,,test,1,2\n"
    )

    def clips(name, table=""):
        recipe = f'split.allow_leaks = true\n[input]\npaths = ["HumanML3D"]\n{table}'
        rows = built(recipe, tmp_path / name)
        return {row["clip_id"]: (row["split"], row["mirrored"], row["labels"]) for row in rows}

    wanted = clips("alone")
    for name in (added, f"{added}@10-30"):
        wanted[name][2]["mood"] = "calm"
    wanted[recaptioned] = ("validation", False, {"caption": "spins"})
    del wanted[f"{recaptioned}@10-30"]
    split, *rest = wanted.pop(moved)
    wanted[f"{moved}@20-40"] = ("test", *rest)
    assert split != "test" and clips("merged", 'table = "own.csv"') == wanted


def test_the_official_index_thins_drops_and_names_as_the_original_does(tmp_path):
    take = posemill.load(TURN).retarget("humanml3d").apply("resample", fps=60)
    (tmp_path / "amass/Transitions_mocap").mkdir(parents=True)
    for name in ("listed", "unlisted"):
        take.save(path := tmp_path / f"amass/Transitions_mocap/{name}_poses.amass.npz")
        np.savez(
            path.with_name(f"{name}_poses.npz"),
            **dict(np.load(path)) | {"mocap_framerate": 59.99999},
        )
        path.unlink()
    (tmp_path / "HumanML3D/texts").mkdir(parents=True)
    (tmp_path / "HumanML3D/texts/000007.txt").write_text("turns left.#turn/VERB left/ADV#0.5#2.0\n")
    (tmp_path / "HumanML3D/test.txt").write_text("000007\nM000007\n")
    (tmp_path / "index.csv").write_text(
        "source_path,start_frame,end_frame,new_name\n./pose_data/Transitions_mocap/listed_poses.npy,5,55,000007.npy\n"
    )
    recipe = (REPOSITORY / "pipelines/humanml3d.toml").read_text().replace("path/to/HumanML3D/", "")
    (tmp_path / "recipe.toml").write_text(
        re.sub("body_model.*", "", recipe).replace("path/to/", "")
    )
    with pytest.warns(UserWarning, match="table.no_row"):
        folder = posemill.run(tmp_path / "recipe.toml", output=tmp_path / "out").path / "humanml3d"
    assert (
        (folder / "all.txt").read_text() == (folder / "test.txt").read_text() == "000007\nM000007\n"
    )
    assert (
        folder / "texts/M000007.txt"
    ).read_text() == "turns right.#turn/VERB right/ADV#0.5#2.0\n"
    assert {row["split"] for row in posemill.Dataset(folder.parent).clips} == {"test"}
    np.save(tmp_path / "joints.npy", take.positions[::2][10:][5:55])
    np.testing.assert_allclose(
        np.load(folder / "new_joint_vecs/000007.npy"),
        vectors(tmp_path / "joints.npy", tmp_path),
        atol=1e-3,
    )


def test_fingers_are_kept_masked_or_noted():
    game = posemill.load(SAMPLES / "game/walk1_subject4.bvh")
    clip = game.retarget("smplx55", driven=True)
    assert clip.names[22:26] == ["jaw", "left_eye_smplhf", "right_eye_smplhf", "left_index1"]
    assert clip.driven[:, :10].all() and not clip.driven[:, clip.names.index("left_ring1")].any()
    rotations, finger = clip.rotations.copy(), clip.names.index("left_ring1")
    rotations[:, finger] = Rotation.from_rotvec(
        np.linspace(0, 1, len(clip))[:, None] * [0, 0, -1]
    ).as_quat(scalar_first=True)
    curling = posemill.Clip.from_columns(
        {"rotations": rotations, "root_position": clip.root_position}, like=clip
    )
    kept, image = curling.retarget("smplx55", driven=True).apply_all("mirror")
    assert (
        kept.driven[0, finger]
        and image.driven[0, clip.names.index("right_ring1")]
        and not image.driven[0, finger]
    )
    noted = [
        [note.code for note in own.retarget("smpl22").notes].count("retarget.fingers_dropped")
        for own in (curling, posemill.load(WALK).retarget("smplx55"))
    ]
    assert noted == [1, 0]


def test_a_clip_tells_its_time_in_the_source():
    clip = (
        posemill.load(WALK)
        .apply("trim", start_s=1)
        .apply("resample", fps=20)
        .retarget("smpl22")[4:]
    )
    np.testing.assert_allclose(clip.source_times[:2], [1.2, 1.25])
