"""Other programs read a dataset, by split, when only some of its clips have `translations`."""

import os
from collections import Counter

import numpy as np
import posemill
import pyarrow.dataset
import pytest
import stored

SPLITS = {"train": "subject1", "validation": "subject2", "test": "subject3"}
COLUMNS = ["clip_id", "frame", "translations", "root_position"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("readers")
    return stored.build(folder, source=stored.partly_stretched(folder))


def with_pyarrow(out, split):
    files = sorted(out.glob(f"frames/*/{split}-*.parquet"))
    return pyarrow.dataset.dataset(files).to_table(COLUMNS).to_pylist()


def with_polars(out, split):
    import polars

    return polars.read_parquet(f"{out}/frames/*/{split}-*.parquet", columns=COLUMNS).to_dicts()


def with_duckdb(out, split):
    import duckdb

    config = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    query = f"""select {", ".join(COLUMNS)} from read_parquet(?)
        join (select clip_id, split from read_parquet(?)) using (clip_id) where split = ?"""
    with duckdb.connect(config=config) as database:
        rows = database.execute(query, [f"{out}/frames/*/*.parquet", f"{out}/clips.parquet", split])
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows.fetchall()]


def with_hugging_face(out, split):
    # It reads these when it is imported.
    os.environ.update(HF_HUB_OFFLINE="1", HF_DATASETS_OFFLINE="1", HF_HOME=str(out.parent / "hf"))
    import datasets

    assert datasets.config.HF_HUB_OFFLINE
    splits = datasets.load_dataset(str(out), cache_dir=str(out.parent / "hf"))
    assert splits.keys() == SPLITS.keys()
    return splits[split].select_columns(COLUMNS).to_list()


@pytest.mark.parametrize("read", [with_pyarrow, with_polars, with_duckdb, with_hugging_face])
def test_each_split_has_its_clips_and_only_some_have_translations(out, read):
    for split, subject in SPLITS.items():
        rows = read(out, split)
        sources = {path.stem: posemill.load(path) for path in stored.STUDIO.glob(f"*{subject}.bvh")}
        assert Counter(row["clip_id"] for row in rows) == {i: len(c) for i, c in sources.items()}
        for row in rows:
            root = sources[row["clip_id"]].root_position[row["frame"]]
            assert list(row["root_position"]) == pytest.approx(root, abs=1e-5)
            if row["clip_id"] in stored.STRETCHED:
                spine = (10 + np.sin(row["frame"] / 9)) / 100
                assert row["translations"][4] == pytest.approx(spine, abs=1e-6)
            else:
                assert row["translations"] is None
