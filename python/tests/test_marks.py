"""Runs that take a table of marks."""

import json
import subprocess
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import posemill
import pytest
from running import POSEMILL, SAMPLES, files
from stored import read

WALK, RUN = "walk1_subject1", "run1_subject2"
COPIES = [{"op": "mirror"}, {"op": "speed", "factors": [1, 1.25]}]


def recipe(*stages, source=SAMPLES / "studio", **more):
    output = {"shard_mb": 0.1, "report": False}
    return {"input": {"paths": [str(source)]}, "stage": [*stages], "output": output, **more}


def run(out, recipe, **options):
    """The clips by id, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        posemill.run(recipe, output=out, **options)
    return read(out), "\n".join(str(one.message) for one in caught)


def mark(folder, *rows, name="marks.csv"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join(["source_clip_id,start_s,end_s,mark", *rows]))
    return folder / name


def source_times(clip):
    return clip["source_start_s"] + np.arange(clip["frames"]) / clip["fps"] * clip["speed"]


def rejected(out):
    return [json.loads(line) for line in (out / "rejected.jsonl").read_text().splitlines()]


def test_a_bad_clip_goes_with_its_copies_and_nothing_else_changes(tmp_path):
    steps = recipe(*COPIES, split={"validation": 0.3, "test": 0.3})
    before, _ = run(tmp_path, steps)
    whole = files(tmp_path)
    times = {path: path.stat().st_mtime_ns for path in tmp_path.glob("frames/*/*")}
    table = mark(tmp_path, f"{WALK},,,bad")
    after, _ = run(tmp_path, steps)

    kept = {name: clip for name, clip in before.items() if clip["source_clip_id"] != WALK}
    assert len(before) - len(kept) == 4 and after.keys() == kept.keys()
    assert len({clip["split"] for clip in kept.values()}) == 3
    assert all(after[name]["split"] == clip["split"] for name, clip in kept.items())
    [line] = rejected(tmp_path)
    assert (line["clip_id"], line["code"], line["filtered"]) == (WALK, "marks.bad", True)
    # One task is built again, which has at most a shard for each split.
    shards = [*tmp_path.glob("frames/*/*")]
    written = [path for path in shards if path.stat().st_mtime_ns != times.get(path)]
    assert len(written) <= 3 < len(shards) - len(written)
    assert posemill.verify(tmp_path)["ok"]

    table.unlink()
    run(tmp_path, steps)
    assert files(tmp_path) == whole


def test_a_bad_stretch_is_cut_out_of_every_copy_and_the_rest_is_kept(tmp_path):
    steps = recipe({"op": "trim", "start_s": 0.2}, *COPIES)
    before, _ = run(tmp_path, steps)
    mark(tmp_path, f"{WALK},1,1.5,bad")
    after, _ = run(tmp_path, steps)
    parts = [clip for clip in after.values() if clip["source_clip_id"] == WALK]
    assert len(parts) == 8
    for times in map(source_times, parts):
        assert times.max() < 1 or times.min() > 1.5 - 1e-6
    plain = [clip["stored"]["positions"] for clip in parts if clip["clip_id"].count("@") == 1]
    times = source_times(before[WALK]) + 1e-6
    sound = before[WALK]["stored"]["positions"][(times < 1) | (times > 1.5)]
    np.testing.assert_array_equal(np.concatenate(plain), sound)


def test_windows_keep_their_length_and_their_ids(tmp_path):
    steps = recipe({"op": "segment", "seconds": 1})
    before, _ = run(tmp_path, steps)
    mark(tmp_path, f"{WALK},1,2,bad", f"{RUN},0.4,0.5,bad", f"{WALK},0,1,good")
    after, _ = run(tmp_path, steps)
    fps = round(before[next(iter(before))]["fps"])
    gone = {f"{WALK}@{fps}-{2 * fps}", f"{RUN}@0-{fps}"}
    assert before.keys() - after.keys() == gone == {line["clip_id"] for line in rejected(tmp_path)}
    labelled = {name: clip["labels"] for name, clip in after.items() if clip["labels"]}
    assert labelled == {f"{WALK}@0-{fps}": [{"key": "mark", "value": "good"}]}


def test_a_filter_can_keep_only_good_clips_also_on_an_executor(tmp_path):
    table = mark(tmp_path, f"{WALK},,,good", f"{RUN},0,1,good", name="review.csv")
    steps = recipe({"op": "filter", "keep": {"mark": ["good"]}})
    with ThreadPoolExecutor(1) as executor:
        clips, _ = run(tmp_path / "out", steps, marks=table, executor=executor)
    assert list(clips) == [WALK]


def test_marks_reach_all_copies_in_a_dataset_that_is_an_input(tmp_path):
    run(tmp_path / "first", recipe(*COPIES))
    mark(tmp_path / "second", f"{WALK}@mirror,,,bad")
    clips, _ = run(tmp_path / "second", recipe(source=tmp_path / "first"))
    assert len(clips) == 40 and not any(name.startswith(WALK) for name in clips)


def test_marks_that_fit_nothing_are_named_by_every_run(tmp_path):
    mark(tmp_path, "wlak,,,bad", f"{WALK},900,,bad", f"{RUN}#other,,,bad")
    for _ in range(2):
        clips, said = run(tmp_path, recipe())
        assert len(clips) == 11
        assert "`wlak`" in said


def test_a_named_table_must_be_there_and_sound(tmp_path):
    steps = recipe()
    steps["input"]["marks"] = str(tmp_path / "review.csv")
    with pytest.raises(posemill.Error, match="no such file"):
        run(tmp_path / "out", steps)
    mark(tmp_path, f"{WALK},,,bda", name="review.csv")
    with pytest.raises(posemill.Error, match="review.csv:2: `bda` is not a mark"):
        run(tmp_path / "out", steps)


def test_the_command_says_what_came_of_the_marks(tmp_path):
    (tmp_path / "r.toml").write_text(f"[input]\npaths = [{json.dumps(str(SAMPLES / 'studio'))}]")
    mark(tmp_path, f"{WALK},,,bad", f"{RUN},1,1.2,bad", f"{RUN},900,,bad", name="m.csv")
    words = [POSEMILL, "run", "r.toml", "--output", "out", "--marks", "m.csv"]
    said = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "m.csv marks 3 bad and 0 good: 1 clip set aside, 2 clips kept beside" in said
    assert f"found no frames for 1 mark, such as `{RUN}` from 900 s" in said
    again = subprocess.run([*words, "--json"], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(again.stdout)["inputs_reused"] == 11
