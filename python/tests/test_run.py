"""`posemill.run` in one process and on the standard executors."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

import posemill
import pytest
from running import REPOSITORY, SAMPLES, files, held_up, needs_leases, recipe, until


class Inline(Executor):
    """Does each task at once, by way of `attempt`, and remembers it."""

    def __init__(self, attempt=lambda task, order: task(order)):
        self.attempt, self.sent = attempt, []

    def submit(self, task, order):
        self.sent.append((task, order))
        future = Future()
        future.set_result(self.attempt(task, order))
        return future


@pytest.fixture
def takes(tmp_path):
    return shutil.copytree(SAMPLES / "studio", tmp_path / "takes")


def test_the_bytes_are_the_commands(tmp_path):
    demo = REPOSITORY / "pipelines/demo.toml"
    command = [sys.executable, "-m", "posemill", "run", demo, "--output", tmp_path / "command"]
    subprocess.run(command, check=True, capture_output=True)
    assert isinstance(posemill.run(demo, output=tmp_path / "python"), posemill.Dataset)
    assert files(tmp_path / "python") == files(tmp_path / "command")


def test_a_fault_in_a_dict_names_its_key(tmp_path):
    with pytest.raises(posemill.RecipeError, match="`fsp`"):
        posemill.run(recipe(SAMPLES) | {"stage": [{"op": "resample", "fsp": 3}]}, output=tmp_path)
    with pytest.raises(posemill.RecipeError, match="`inputs` is empty"):
        posemill.run(recipe(SAMPLES), inputs=[], output=tmp_path)


def test_refusals_give_one_warning_or_an_error(takes, tmp_path):
    for name in ["a.bvh", "b.bvh"]:
        (takes / name).write_text("HIERARCHY")
    with pytest.warns(posemill.RefusedInputsWarning, match=r"(?s)refused 2 inputs.*a\.bvh") as seen:
        posemill.run(recipe("elsewhere"), inputs=takes, output=tmp_path / "warned")
    assert [warning.category for warning in seen].count(posemill.RefusedInputsWarning) == 1
    with pytest.raises(posemill.Error, match="run.strict"):
        posemill.run(recipe(takes), output=tmp_path / "strict", strict=True)
    assert files(tmp_path / "strict") == files(tmp_path / "warned")


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["threads", "fork", "spawn"])
def test_executors_give_the_same_bytes_from_any_folder(kind, takes, tmp_path, monkeypatch):
    shutil.copy(takes / "jump1_subject1.bvh", takes / "zcopy.bvh")
    shutil.copy(takes / "run1_subject1.bvh", takes / os.fsdecode(b"caf\xe9.bvh"))
    with zipfile.ZipFile(tmp_path / "more.zip", "w") as archive:
        archive.write(SAMPLES / "game/jump1_subject4.bvh", "deep/jump.bvh")
    (tmp_path / "broken.zip").write_text("not an archive")
    (tmp_path / "rows.csv").write_text("clip,start,end,mood\nwalk1_subject1,0.1,0.9,calm\n")
    plan = recipe("takes", table="rows.csv", duplicates="drop")
    plan["input"]["paths"] += ["more.zip", "broken.zip"]
    monkeypatch.chdir(tmp_path)
    posemill.run(plan, output="local")

    if kind == "threads":
        executor = ThreadPoolExecutor(2)
    else:
        executor = ProcessPoolExecutor(2, multiprocessing.get_context(kind), os.chdir, ("/",))
    with executor:
        posemill.run(plan, output="sent", executor=executor)
    assert files(tmp_path / "sent") == files(tmp_path / "local")
    assert "filter.duplicate" in (tmp_path / "sent/rejected.jsonl").read_text()


def test_clip_files_are_the_same_from_another_process(takes, tmp_path):
    plan = recipe(takes)
    plan["stage"].insert(0, {"op": "retarget", "to": "smpl22"})
    plan["output"]["clips"] = ["glb", "anim.glb", "amass.npz"]
    posemill.run(plan, output=tmp_path / "local")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        posemill.run(plan, output=tmp_path / "sent", executor=executor)
    sent = files(tmp_path / "sent")
    assert sent == files(tmp_path / "local")
    assert sum(path.parts[0] == "clips" for path in sent) == 3 * len(list(takes.iterdir()))


def test_only_stale_tasks_are_sent(takes, tmp_path):
    def tasks_sent():
        executor = Inline()
        posemill.run(recipe(takes), output=tmp_path / "out", executor=executor)
        return len(executor.sent)

    assert tasks_sent() > 2
    assert tasks_sent() == 0
    with open(takes / "walk1_subject1.bvh", "a") as take:
        take.write("\n")
    assert tasks_sent() == 1


def test_a_task_may_run_twice_at_once_and_does_nothing_once_the_run_is_over(takes, tmp_path):
    posemill.run(recipe(takes), output=tmp_path / "local")
    with ThreadPoolExecutor(2) as pair:
        executor = Inline(lambda task, order: [*pair.map(task, [order, order])].pop())
        posemill.run(recipe(takes), output=tmp_path / "out", executor=executor)
    task, order = executor.sent[0]
    with pytest.raises(posemill.Error):
        task(order)
    assert files(tmp_path / "out") == files(tmp_path / "local")


@needs_leases
def test_a_hanging_attempt_neither_blocks_nor_harms_the_run(takes, tmp_path):
    plan, out = recipe(takes, shard_mb=100), tmp_path / "out"
    posemill.run(plan, output=tmp_path / "local")
    middle, zombies = takes / "run1_subject2.bvh", []

    def again_while_the_first_hangs(task, order):
        zombies.append(pool.submit(task, order))
        until(is_waiting)
        # The first attempt waits on the old file, and the second finds a copy in its place.
        shutil.copy(SAMPLES / "studio" / middle.name, tmp_path / "copy")
        os.replace(tmp_path / "copy", middle)
        return task(order)

    with ThreadPoolExecutor(1) as pool, held_up(middle) as is_waiting:
        posemill.run(plan, output=out, executor=Inline(again_while_the_first_hangs))
        assert not zombies[0].done()
    assert zombies[0].exception().code == "run.stopped"
    assert files(out) == files(tmp_path / "local")


def test_a_worker_of_another_build_is_refused(takes, tmp_path):
    executor = Inline(lambda task, order: task(b"other" + order))
    with pytest.raises(posemill.Error, match="run.other_build"):
        posemill.run(recipe(takes), output=tmp_path / "out", executor=executor)


@pytest.mark.parametrize("hidden", ["takes", "out"])
def test_a_worker_that_lacks_a_folder_says_so(hidden, takes, tmp_path):
    def without_the_folder(task, order):
        (tmp_path / hidden).rename(tmp_path / "away")
        return task(order)

    with pytest.raises(posemill.Error, match="run.not_shared") as caught:
        posemill.run(recipe(takes), output=tmp_path / "out", executor=Inline(without_the_folder))
    assert caught.value.file.startswith(str(tmp_path / hidden))


def test_a_failure_cancels_the_other_tasks(takes, tmp_path):
    futures = []

    class FailsFirst(Executor):
        def submit(self, task, order):
            futures.append(Future())
            if len(futures) == 1:
                futures[0].set_exception(MemoryError("too much"))
            return futures[-1]

    with pytest.raises(MemoryError, match="too much"):
        posemill.run(recipe(takes), output=tmp_path / "out", executor=FailsFirst())
    assert len(futures) > 2 and all(future.cancelled() for future in futures[1:])


CHILD = """
import concurrent.futures, json, signal, sys, posemill
def interrupted(*_):
    print(flush=True)
    raise KeyboardInterrupt
signal.signal(signal.SIGINT, interrupted)
executor = concurrent.futures.ThreadPoolExecutor(1) if sys.argv[3] == "executor" else None
posemill.run(json.loads(sys.argv[1]), output=sys.argv[2], jobs=1, executor=executor)
"""


@needs_leases
@pytest.mark.parametrize("where", ["local", "executor"])
def test_ctrl_c_keeps_the_old_dataset_and_a_rerun_resumes(where, takes, tmp_path):
    plan, out = recipe(str(takes), shard_mb=0.001), tmp_path / "out"
    posemill.run(plan | {"stage": []}, output=out)
    old, order = files(out), sorted(takes.iterdir())
    command = [sys.executable, "-c", CHILD, json.dumps(plan), out, where]
    with held_up(order[4]) as is_waiting:
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        until(is_waiting)
        child.send_signal(signal.SIGINT)
        child.stdout.readline()
        # The flag is set just after the handler has printed.
        time.sleep(0.5)
    assert child.communicate(timeout=30)[1].endswith(b"KeyboardInterrupt\n")
    assert files(out) == old

    executor = Inline()
    posemill.run(plan, output=out, executor=executor)
    # The input that was being read may or may not have been finished.
    assert len(order) - len(executor.sent) in (4, 5)
    posemill.run(plan, output=tmp_path / "whole")
    assert files(out) == files(tmp_path / "whole")


def build_and_verify(folder):
    posemill.run(recipe(SAMPLES / "studio"), output=folder)
    posemill.verify(folder)


def test_a_forked_child_works_after_its_parent_did(tmp_path):
    build_and_verify(tmp_path / "parent")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(build_and_verify, (tmp_path / "child",)).get(timeout=60)
    assert files(tmp_path / "child") == files(tmp_path / "parent")


def test_a_ready_recipe_runs_by_name_or_as_a_changed_dict(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    walk = REPOSITORY / "data/samples/studio/walk1_subject1.bvh"
    named = posemill.run("retarget", inputs=walk)
    assert (named.path.resolve(), named[0].fps) == (tmp_path / "out/retarget", 30)
    recipe = posemill.recipe("retarget")
    recipe["stage"][1]["fps"] = 20
    changed = posemill.run(recipe, inputs=walk, output="slow")[0]
    assert (changed.names, changed.fps) == (named[0].names, 20)
    with pytest.raises(posemill.RecipeError, match="did you mean `train`"):
        posemill.recipe("trian")
