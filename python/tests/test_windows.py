"""A dataset's clips and windows are what PyArrow reads and NumPy works out."""

import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter
from unittest.mock import Mock

import numpy as np
import posemill
import pyarrow.parquet as pq
import pytest
import stored
from test_features import ALL, SAMPLES, close, rodrigues
from test_features import posemill as command
from test_inbetween import matrices

ANNOTATE = ({"op": "contacts"}, {"op": "gait"})


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    """Every kind of column, and `translations` in some clips."""
    folder = tmp_path_factory.mktemp("rich")
    stages = (*ANNOTATE, ALL | {"six_d": "rows"})
    out = stored.build(folder, *stages, source=stored.partly_stretched(folder))
    return posemill.Dataset(out), stored.read(out)


def refusal(call, *arguments, **options):
    with pytest.raises(posemill.Error) as caught:
        call(*arguments, **options)
    return caught.value


def test_a_dataset_gives_its_tables_and_clips(rich):
    dataset, clips = pickle.loads(pickle.dumps(rich[0])), rich[1]
    assert dataset.ids == list(clips) == [clip.id for clip in dataset]
    assert len(dataset) == 11 and "11 clips" in repr(dataset)
    assert [row["frames"] for row in dataset.clips] == [row["frames"] for row in clips.values()]
    assert dataset.stats.keys() == dataset.skeletons.keys()
    assert dataset.rejected == [] and dataset.verify()["ok"]
    assert dataset[-1].id == dataset.ids[-1]
    for clip_id, row in clips.items():
        clip, want = dataset[clip_id], row["stored"]
        np.testing.assert_equal(dataset.frames(clip_id), want)
        np.testing.assert_equal(clip.rotations, want["rotations"])
        np.testing.assert_equal(clip.contacts, want["contacts"])
        np.testing.assert_equal(clip.features, {name: want[name] for name in ALL["columns"]})
    with pytest.raises(KeyError):
        dataset["nothing"]
    with pytest.raises(IndexError):
        dataset[11]
    assert refusal(posemill.Dataset, SAMPLES).code == "dataset.not_found"


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_windows_are_the_stored_rows_across_pages_and_row_groups(tmp_path, compression):
    source = stored.partly_stretched(tmp_path) / "[rw]*subject1.bvh"
    stages = ({"op": "resample", "fps": 500}, *ANNOTATE, ALL)
    out = stored.build(tmp_path, *stages, source=source, compression=compression)
    clips = stored.read(out)
    group = pq.read_metadata(next(out.glob("frames/*/*.parquet"))).row_group(0).num_rows
    assert any(0 < group - clip["row"] < clip["frames"] for clip in clips.values())
    assert 0 < sum("translations" in clip["stored"] for clip in clips.values()) < len(clips)
    for clip in clips.values():
        rigid = np.tile(np.float32(clip["offsets"]).reshape(-1, 3), (clip["frames"], 1, 1))
        rigid[:, 0] = clip["stored"]["root_position"]
        clip["stored"].setdefault("translations", rigid)
    dataset = posemill.Dataset(out)
    windows = dataset.windows(
        150, 61, "all", columns=[*dataset.windows(split="all").shapes, "translations"]
    )
    places = [(i, at) for i, clip in clips.items() for at in range(0, clip["frames"] - 149, 61)]
    assert [windows.locate(index) for index in range(len(windows))] == places
    for window, (clip_id, start) in zip(windows, places, strict=True):
        assert window.keys() == clips[clip_id]["stored"].keys()
        for name, values in clips[clip_id]["stored"].items():
            assert window[name].dtype == np.float32 and window[name].shape == windows.shapes[name]
            assert np.array_equal(window[name], values[start : start + 150]), name


def test_a_split_gives_all_its_windows_and_no_others(rich):
    dataset, clips = rich
    windows = dataset.windows(10, split="test", columns=["phase"])
    found = Counter(windows.locate(index)[0] for index in range(len(windows)))
    assert found == {i: c["frames"] - 9 for i, c in clips.items() if c["split"] == "test"}
    np.testing.assert_equal(windows.__getitems__(np.array([3, -1])), [windows[3], [*windows][-1]])
    with pytest.raises(IndexError):
        windows[len(windows)]


@pytest.mark.parametrize(
    ("options", "code", "hint"),
    [
        ({"length": 10**12}, "windows.none", "`length`"),
        ({"stride": 0}, "windows.option", "`stride`"),
        ({"length": -1}, "settings.bad_value", "length"),
        ({"split": "tset"}, "settings.bad_value", "test"),
        ({"split": None}, "windows.mixed_splits", 'split="all"'),
        ({"fps": 7}, "windows.none", "7 fps"),
        ({"skeleton": "j1"}, "windows.skeleton", "`skeleton=`"),
        ({"columns": ["rotation"]}, "windows.column", '"rotations"'),
        ({"columns": ["source_contacts"]}, "windows.column", "Dataset.frames"),
        ({"align": "lafan1"}, "windows.no_facing", "anatomical"),
        ({"align": "lafan1", "length": 9}, "windows.option", "`anchor`"),
        ({"anchor": 3}, "windows.option", "`align`"),
        ({"turn_deg": float("nan")}, "windows.option", "`turn_deg`"),
        ({"noise": {"nose": 1}}, "windows.option", "nose"),
    ],
)
def test_a_wrong_option_is_named(rich, options, code, hint):
    error = refusal(rich[0].windows, **{"split": "all"} | options)
    assert (error.code, hint in error.message) == (code, True), error


def test_several_skeletons_or_rates_need_a_choice(tmp_path):
    source = shutil.copytree(SAMPLES, tmp_path / "source")
    slow = source / "studio/walk1_subject1.bvh"
    head, rest = slow.read_text().split("Frame Time:")
    slow.write_text(f"{head}Frame Time: 0.1\n{rest.split(maxsplit=1)[1]}")
    dataset = posemill.Dataset(stored.build(tmp_path, source=source))
    assert refusal(dataset.windows, split="all").code == "windows.skeleton"
    row = next(row for row in dataset.clips if row["fps"] == 10)
    assert (
        refusal(dataset.windows, split="all", skeleton=row["skeleton"]).code
        == "windows.mixed_rates"
    )
    assert dataset.windows(split="all", skeleton=row["skeleton"], fps="any").fps is None
    assert len(dataset.windows(1, split="all", fps=10)) == row["frames"]


def assert_moved(got, plain):
    """Every column of `got` is that of `plain` after one turn about Y and one level shift."""
    turn = matrices(got["rotations"][0, 0]) @ matrices(plain["rotations"][0, 0]).T
    shift = got["root_position"][0] - turn @ plain["root_position"][0]
    close(turn[1], [0, 1, 0])
    close(shift[1], 0)

    def six_d(rows):
        rows = rows.reshape(*rows.shape[:-1], 2, 3)
        return np.concatenate([rows, np.cross(rows[..., :1, :], rows[..., 1:, :])], -2)

    def on_ground(pairs):
        return np.insert(pairs, 1, 0, axis=-1)

    as_matrices = {
        "rotations": matrices,
        "world_rotations": matrices,
        "rotations_6d": six_d,
        "world_rotations_6d": six_d,
        "rotation_matrices": np.array,
        "axis_angles": rodrigues,
    }
    for name, values in got.items():
        want = plain[name].copy()
        if name in as_matrices:
            values, want = as_matrices[name](values), as_matrices[name](want)
            joints = slice(None if name.startswith("world") else 1)
            want[:, joints] = turn @ want[:, joints]
        elif name in ("root_position", "hips_position", "positions"):
            want = want @ turn.T + shift
        elif name == "translations":
            want[:, 0] = want[:, 0] @ turn.T + shift
        elif name in ("velocities", "angular_velocities"):
            want = want @ turn.T
        elif name == "ground_root":
            place, heading = (
                on_ground(want[:, :2]) @ turn.T + shift,
                on_ground(want[:, 2:]) @ turn.T,
            )
            want = np.concatenate([place[:, ::2], heading[:, ::2]], -1)
        close(values, want)
    return np.degrees(np.arctan2(turn[0, 2], turn[0, 0]))


def test_body_alignment_centres_faces_and_moves_every_column_alike(rich):
    dataset = rich[0]
    options = {
        "length": 20,
        "stride": 50,
        "split": "all",
        "columns": [*dataset.windows(split="all").shapes, "translations"],
    }
    aligned = dataset.windows(**options, align="body", anchor=5)
    skeleton = dataset.skeletons[aligned.skeleton]
    joint = {role: skeleton["names"].index(name) for role, name in skeleton["roles"].items()}
    for got, plain in zip(aligned, dataset.windows(**options), strict=True):
        assert_moved(got, plain)
        at = got["positions"][5]
        lines = [at[joint[f"left_{r}"]] - at[joint[f"right_{r}"]] for r in ("hip", "shoulder")]
        left = sum(line / np.linalg.norm(line) for line in lines)
        close(np.array([*at[joint["hips"], ::2], left[2]]), 0)
        assert left[0] > 1


def test_alignment_is_the_same_without_stored_positions(rich, tmp_path):
    stage = {"op": "features", "positions": False}
    bare = posemill.Dataset(stored.build(tmp_path, stage, source=stored.partly_stretched(tmp_path)))
    pair = (d.windows(20, 50, "all", columns=["rotations"], align="body") for d in (bare, rich[0]))
    for got, want in zip(*pair, strict=True):
        close(got["rotations"], want["rotations"])


@pytest.mark.parametrize("facing", ["root_axis", "anatomical"])
def test_lafan1_windows_are_those_of_the_benchmark(rich, tmp_path, facing):
    dataset = rich[0]
    ran = command("inbetween", dataset.path, "--facing", facing, "--export", tmp_path)
    assert ran.returncode == 0, ran.stderr
    for split, length, stride in (("train", 50, 20), ("test", 65, 40)):
        want, columns = np.load(tmp_path / f"{split}.npz"), ["rotations", "translations"]
        windows = dataset.windows(length, stride, split, columns, align="lafan1", facing=facing)
        places = [windows.locate(index) for index in range(len(windows))]
        assert places == list(zip(want["clip"], want["start"], strict=True))
        np.testing.assert_equal([window["rotations"] for window in windows], list(want["Q"]))
        close(np.array([window["translations"] for window in windows]), want["X"] / 100, 1e-5)


def test_lafan1_windows_follow_the_protocol(rich):
    dataset, clips = rich
    windows = dataset.windows(50, split="all", align="lafan1", facing="root_axis")
    assert len(windows) == sum(max(clip["frames"] - 50, 0) for clip in clips.values())
    for window in windows.__getitems__(range(0, len(windows), 97)):
        close(window["root_position"].mean(0)[::2], 0)
        x, _, z = matrices(window["rotations"][9, 0])[:, 1]
        assert x > 0 and abs(z) < 1e-5


def test_normalising_uses_the_training_frames_and_can_be_undone(rich):
    dataset, clips = rich
    train = np.concatenate(
        [c["stored"]["positions"] for c in clips.values() if c["split"] == "train"]
    )
    plain, windows = dataset.windows(split="test"), dataset.windows(split="test", normalize=True)
    std = np.maximum(train.std(0), 0.025)
    close(windows[7]["positions"], (plain[7]["positions"] - train.mean(0)) / std, 2e-3)
    np.testing.assert_equal(windows[7]["contacts"], plain[7]["contacts"])
    for name, values in windows.denormalize(windows[7]).items():
        close(values, plain[7][name])


def test_aligned_windows_are_normalised_by_their_own_statistics(rich):
    options = {"length": 30, "columns": ["positions"], "align": "body", "normalize": True}
    train = rich[0].windows(split="train", **options)
    positions = np.concatenate([window["positions"] for window in train]).astype(float)
    close(positions.mean(0), 0, 1e-3)
    own = train.denormalize({"positions": positions})["positions"].std(0)
    close(positions.std(0), np.minimum(own / 0.025, 1), 1e-3)
    test = rich[0].windows(split="test", stride=9, turn_deg=30, **options)
    np.testing.assert_equal(test.stats, train.stats)


def test_augmentation_follows_from_seed_epoch_and_index(rich):
    plain, turned = (
        rich[0].windows(8, 20, "all"),
        rich[0].windows(8, 20, "all", turn_deg=40, seed=3),
    )
    angles = [assert_moved(*pair) for pair in zip(turned, plain, strict=True)]
    assert -40 <= min(angles) < -30 and 30 < max(angles) <= 40

    def drawn(seed, epoch):
        windows = rich[0].windows(split="all", noise={"positions": 0.01}, seed=seed)
        windows.set_epoch(epoch)
        return (
            pickle.loads(pickle.dumps(windows))[5]["positions"]
            - rich[0].windows(split="all")[5]["positions"]
        )

    assert drawn(1, 2).std() == pytest.approx(0.01, rel=0.1)
    assert np.array_equal(drawn(1, 2), drawn(1, 2))
    assert not np.allclose(drawn(1, 2), drawn(1, 3)) and not np.allclose(drawn(1, 2), drawn(2, 2))
    turned.set_epoch(1)
    assert abs(assert_moved(turned[0], plain[0]) - angles[0]) > 0.1


@pytest.mark.parametrize("world_size", [1, 3, 7])
def test_ranks_get_equal_shuffled_shares_with_no_repeats(rich, world_size):
    windows = rich[0].windows(4, 5, "all", columns=["root_position"])
    streams = [windows.stream(rank=rank, world_size=world_size) for rank in range(world_size)]
    shares = [list(stream.indexes()) for stream in streams]
    assert {len(share) for share in shares} == {len(streams[0])} == {len(windows) // world_size}
    assert len(set(np.ravel(shares)) & set(range(len(windows)))) == np.size(shares)
    assert abs(np.corrcoef(shares[0], range(len(shares[0])))[0, 1]) < 0.4
    np.testing.assert_equal(list(streams[-1]), windows.__getitems__(shares[-1]))
    streams[0].set_epoch(1)
    assert list(streams[0].indexes()) != shares[0]


@pytest.mark.parametrize(
    "option", [{"turn_deg": True}, {"turn_deg": None}, {"noise": 0.1}, {"fps": "30"}]
)
def test_an_option_of_the_wrong_kind_is_named(rich, option):
    error = refusal(rich[0].windows, **option)
    assert error.code == "windows.option" and f"`{next(iter(option))}`" in error.message


def test_windows_keep_the_options_they_were_made_with(rich):
    columns = ["root_position"]
    windows = rich[0].windows(np.int64(8), split="all", columns=columns)
    columns.append("rotations")
    assert list(pickle.loads(pickle.dumps(windows))[0]) == ["root_position"]
    assert repr(windows.shapes) == "{'root_position': (8, 3)}"


def test_denormalising_needs_whole_frames_by_name(rich):
    windows = rich[0].windows(split="all", normalize=True)
    with pytest.raises(TypeError, match="by name"):
        windows.denormalize(windows[0]["positions"])
    with pytest.raises(ValueError, match="must end in"):
        windows.denormalize({"positions": windows[0]["positions"][:, :1]})


def test_the_rank_comes_from_the_environment(rich, monkeypatch):
    windows = rich[0].windows(split="all")
    monkeypatch.setenv("WORLD_SIZE", "4")
    monkeypatch.delenv("RANK", raising=False)
    assert refusal(windows.stream).code == "windows.option"
    monkeypatch.setenv("RANK", "1")
    assert list(windows.stream(shuffle=False).indexes())[:3] == [1, 5, 9]
    assert refusal(windows.stream, rank=2, world_size=2).code == "windows.option"


def test_a_process_group_outranks_the_environment(rich, monkeypatch):
    windows = rich[0].windows(split="all")
    # PyTorch, if it is there, must be imported before a part of it is replaced.
    windows.stream(rank=0, world_size=1)
    monkeypatch.setenv("WORLD_SIZE", "4")
    group = Mock(get_rank=lambda: 2, get_world_size=lambda: 3)
    monkeypatch.setitem(sys.modules, "torch.distributed", group)
    assert list(windows.stream(shuffle=False).indexes())[:3] == [2, 5, 8]


def test_importing_the_package_does_not_import_torch():
    check = "import posemill, sys; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_damaged_or_rebuilt_dataset_is_an_error(tmp_path):
    dataset = posemill.Dataset(stored.build(tmp_path))
    windows = dataset.windows(split="all")
    sent, shard = pickle.dumps(windows), dataset.path / dataset.clips[0]["shard"]
    sound = shard.read_bytes()
    middle = len(sound) // 2
    shard.write_bytes(sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :])
    assert (
        refusal(dataset.windows, split="all").code
        == refusal(dataset.frames, 0).code
        == "dataset.damaged"
    )
    assert (
        refusal(list, windows).code == refusal(list, pickle.loads(sent)).code == "dataset.changed"
    )
    shard.write_bytes(sound)
    windows = dataset.windows(split="all")
    stored.build(tmp_path, {"op": "resample", "fps": 50})
    for stale in (windows, pickle.loads(sent), dataset):
        assert refusal(list, stale).code == "dataset.changed"
    assert refusal(dataset.windows, split="all").code == "dataset.changed"


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_unverified_damage_to_the_index_never_panics(tmp_path, compression):
    source = stored.STUDIO / "walk1_subject1.bvh"
    dataset = posemill.Dataset(stored.build(tmp_path, source=source, compression=compression))
    shard = dataset.path / dataset.clips[0]["shard"]
    sound, codes = shard.read_bytes(), Counter()
    with shard.open("r+b", buffering=0) as file:
        for place in range(len(sound) - 3000, len(sound), 13):
            file.seek(place)
            file.write(bytes([sound[place] ^ 0x55]))
            try:
                list(dataset.windows(stride=64, verify=False))
            except posemill.Error as error:
                codes[error.code] += 1
            file.seek(-1, os.SEEK_CUR)
            file.write(sound[place : place + 1])
    assert set(codes) == {"dataset.damaged"}
