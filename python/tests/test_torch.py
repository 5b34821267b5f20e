"""PyTorch's DataLoader takes windows and streams as they are."""

import multiprocessing

import numpy as np
import posemill
import pytest
import stored
from running import REPOSITORY

torch = pytest.importorskip("torch", reason="PyTorch is not installed, so no DataLoader is fed")
METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    dataset = posemill.Dataset(stored.build(tmp_path_factory.mktemp("torch")))
    return dataset.windows(
        32, 11, "all", align="body", normalize=True, turn_deg=90, noise={"positions": 0.01}
    )


def loader(data, method):
    options = {"num_workers": 2, "multiprocessing_context": method, "persistent_workers": True}
    return torch.utils.data.DataLoader(data, batch_size=8, **options)


@pytest.mark.parametrize("method", METHODS)
def test_workers_read_the_windows_of_each_epoch(windows, method):
    batches = loader(windows, method)
    for epoch in (0, 1):
        windows.set_epoch(epoch)
        got = torch.cat([batch["positions"] for batch in batches])
        assert got.dtype == torch.float32
        np.testing.assert_equal(got.numpy(), np.array([window["positions"] for window in windows]))
    restored = windows.denormalize({"positions": got})["positions"][3]
    np.testing.assert_allclose(restored, windows.denormalize(windows[3])["positions"], atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_workers_share_out_a_rank_s_stream(windows, method):
    stream = windows.stream(rank=1, world_size=3)
    batches = loader(stream, method)
    for epoch in (0, 1):
        stream.set_epoch(epoch)
        got = [window.numpy().tobytes() for batch in batches for window in batch["positions"]]
        want = [windows[index]["positions"].tobytes() for index in stream.indexes()]
        assert len(got) == len(windows) // 3 and got == want


@pytest.mark.parametrize("drop_last", [False, True])
def test_a_loader_gives_as_many_batches_as_its_length(windows, drop_last):
    size = len(windows) // 2 - 1
    batches = torch.utils.data.DataLoader(
        windows.stream(), size, num_workers=2, drop_last=drop_last
    )
    assert sum(1 for _ in batches) == len(batches) == 3 - drop_last


def test_the_default_collation_takes_whole_clips_with_their_text(tmp_path):
    dataset = posemill.run(REPOSITORY / "pipelines/merge.toml", output=tmp_path)
    clips = dataset.windows(
        100, split="train", whole=True, caption=True, labels=["subject"], located=True
    )
    batch = next(iter(torch.utils.data.DataLoader(clips, 4)))
    assert batch["mask"].shape == (4, 100) and batch["start"].tolist() == [0] * 4
    assert (
        all(batch["caption"])
        and batch["subject"][0] == dataset[batch["clip_id"][0]].labels["subject"]
    )
    first = {name: batch[name][0] for name in ("rotations", "root_position", "mask")}
    assert len(clips.clip(first, like=dataset[0])) == len(dataset[batch["clip_id"][0]])
