"""Datasets for tests, and their content as PyArrow reads it."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
from test_features import SAMPLES, posemill

STUDIO = SAMPLES / "studio"
STRETCHED = ("walk1_subject1", "walk1_subject3")


def build(folder, *stages, source=STUDIO, compression="none"):
    """Subject 2 is for validation, and 3 for the test."""
    lines = [
        f"[input]\npaths = [{json.dumps(str(source))}]\nlabels = '(?P<subject>subject.)'",
        "[split]\nby = 'subject'\nvalidation = ['subject2']\ntest = ['subject3']",
        f"[output]\npath = 'out'\ncompression = '{compression}'",
    ]
    for stage in stages:
        lines += ["[[stage]]", *(f"{key} = {json.dumps(value)}" for key, value in stage.items())]
    (folder / "recipe.toml").write_text("\n".join(lines))
    ran = posemill("run", folder / "recipe.toml")
    assert ran.returncode == 0, ran.stderr
    return folder / "out"


def partly_stretched(folder):
    """The studio's files, of which those in STRETCHED have a spine that changes its length."""
    copy = shutil.copytree(STUDIO, folder / "source")
    for name in STRETCHED:
        head, motion = (copy / f"{name}.bvh").read_text().split("MOTION")
        lines = motion.strip().splitlines()
        for frame, line in enumerate(lines[2:]):
            values = line.split()
            lines[2 + frame] = " ".join([*values[:6], f"0 {10 + np.sin(frame / 9)} 0", *values[6:]])
        head = head.replace("CHANNELS 3", "CHANNELS 6 Xposition Yposition Zposition", 1)
        (copy / f"{name}.bvh").write_text("\n".join([head + "MOTION", *lines, ""]))
    return copy


def read(out):
    """By id, each clip's row, with its columns under `stored`."""
    skeletons = json.loads((out / "manifest.json").read_text())["skeletons"]
    clips = pq.read_table(out / "clips.parquet").to_pylist()
    shards = {name: pq.read_table(out / name) for name in {clip["shard"] for clip in clips}}
    for clip in clips:
        rows, clip["stored"] = shards[clip["shard"]].slice(clip["row"], clip["frames"]), {}
        for column in skeletons[clip["skeleton"]]["columns"]:
            values = rows[column["name"]].combine_chunks().flatten().to_numpy()
            if values.size:
                shape = column["shape"] or (-1, 3)
                clip["stored"][column["name"]] = values.reshape(clip["frames"], *shape)
    return {clip["clip_id"]: clip for clip in clips}
