"""When the world fails a run, it says why, the earlier dataset stays, and a rerun mends the rest.

Kills during a commit are in test_commit.py, tests/cli/kills.rs and src/pipeline/commit/tests.rs.
"""

import json
import os
import resource
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
from running import SAMPLES, command_line, files, held_up, needs_leases, until

RECIPE = "input.paths = ['in']\noutput = {path = 'out', shard_mb = 0.01}\n"
TAKES = ["jump1_subject1.bvh", "jump1_subject2.bvh", "run1_subject1.bvh"]
RUN = ["run", "recipe.toml", "--jobs", "1"]


@pytest.fixture
def project(tmp_path):
    """Holds a dataset, a file of the user's in it, and a recipe that has changed since."""
    (tmp_path / "in").mkdir()
    for name in TAKES:
        shutil.copy(SAMPLES / "studio" / name, tmp_path / "in")
    (tmp_path / "recipe.toml").write_text(RECIPE)
    succeed(tmp_path, *RUN)
    (tmp_path / "out/notes.txt").write_text("mine")
    (tmp_path / "recipe.toml").write_text(RECIPE + "stage = [{op = 'root'}]")
    return tmp_path


def start(folder, *words, prepare=None, prefix=()):
    pipe, line = subprocess.PIPE, [*prefix, *command_line(*words)]
    return subprocess.Popen(line, cwd=folder, stdout=pipe, stderr=pipe, preexec_fn=prepare)  # noqa: PLW1509


def result(child, status):
    said, errors = child.communicate(timeout=120)
    assert child.returncode == status, errors
    return json.loads(said)


def succeed(folder, *words):
    return result(start(folder, *words), 0)


def fail(folder, *words, **how):
    return result(start(folder, *words, **how), 1)["error"]


def assert_a_rerun_mends(project):
    summary = succeed(project, *RUN)
    succeed(project, *RUN, "--output", "straight")
    (project / "straight/notes.txt").write_text("mine")
    assert files(project / "out") == files(project / "straight")
    return summary


@contextmanager
def waiting_at(project, name, **how):
    """A run that has found its inputs, and is about to read `name`."""
    with held_up(project / "in" / name) as is_waiting:
        child = start(project, *RUN, **how)
        until(is_waiting)
        yield child


def room_for(size):
    """As on a full disk, a write past `size` bytes fails."""

    def prepare():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return prepare


@pytest.mark.parametrize("size", [0, 3000, 30_000])
def test_a_full_disk_spares_the_dataset_and_leaves_no_litter(project, size):
    before = files(project / "out")
    error = fail(project, *RUN, prepare=room_for(size))
    assert error["code"] == "io.write" and "too large" in error["message"]
    assert files(project / "out") == before
    assert not any((project / "out/.posemill/scratch").iterdir())
    assert_a_rerun_mends(project)


@pytest.mark.parametrize(
    "words",
    [
        ["convert", f"in/{TAKES[0]}", "made/take.bvh", "--force"],
        ["convert", f"in/{TAKES[0]}", "made/take.glb", "--force"],
        ["view", f"in/{TAKES[0]}", "--output", "made/take.html"],
    ],
)
def test_a_full_disk_spares_an_earlier_file(project, words):
    succeed(project, *words)
    before = {path: path.read_bytes() for path in (project / "made").iterdir()}
    shutil.copy(project / "in" / TAKES[2], project / "in" / TAKES[0])
    assert fail(project, *words, prepare=room_for(1000))["code"] == "io.write"
    assert {path: path.read_bytes() for path in (project / "made").iterdir()} == before


@pytest.mark.parametrize("folder", ["out/.posemill/scratch", "out/frames/*", "out"])
def test_an_unwritable_folder_is_named(project, folder):
    # Without its capabilities, root is bound by a file's mode too.
    prefix = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    if prefix and not shutil.which("setpriv"):
        pytest.skip("root may write anywhere")
    [folder] = project.glob(folder)
    folder.chmod(0o555)
    error = fail(project, *RUN, prefix=prefix)
    folder.chmod(0o755)
    assert error["code"] == "io.write" and "Permission denied" in error["message"]
    succeed(project, "verify", "out")
    assert_a_rerun_mends(project)


@needs_leases
def test_an_input_that_vanishes_is_refused_and_taken_when_it_is_back(project):
    with waiting_at(project, TAKES[0]) as child:
        (project / "in" / TAKES[2]).rename(project / "away")
    summary = result(child, 0)
    assert (summary["clips"], list(summary["refused"])) == (2, ["io.read"])
    (project / "away").rename(project / "in" / TAKES[2])
    assert assert_a_rerun_mends(project)["clips"] == 3


@needs_leases
def test_inputs_that_change_before_or_after_their_turn_are_not_left_stale(project):
    with waiting_at(project, TAKES[1]) as child:
        shutil.copy(SAMPLES / "studio/walk1_subject1.bvh", project / "in" / TAKES[0])
        shutil.copy(SAMPLES / "studio/turn1_subject1.bvh", project / "in" / TAKES[2])
    result(child, 0)
    succeed(project, "verify", "out")
    assert assert_a_rerun_mends(project)["inputs_reused"] == 2


def test_loops_of_links_end(project):
    (project / "in/again").symlink_to(".")
    (project / "in/self.bvh").symlink_to("self.bvh")
    summary = succeed(project, *RUN)
    assert (summary["clips"], list(summary["refused"])) == (3, ["io.read"])
    (project / "loop").symlink_to("loop")
    assert fail(project, *RUN, "--output", "loop")["code"] == "io.write"


@needs_leases
def test_a_second_run_is_turned_away_and_does_the_first_no_harm(project):
    with waiting_at(project, TAKES[1]) as first:
        assert fail(project, *RUN)["code"] == "output.busy"
    result(first, 0)
    assert assert_a_rerun_mends(project)["inputs_reused"] == 3


@needs_leases
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_is_ended_spares_the_dataset_and_is_resumed(project, sent):
    def heed_ctrl_c():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    before = files(project / "out")
    with waiting_at(project, TAKES[2], prepare=heed_ctrl_c) as child:
        child.send_signal(sent)
        child.communicate(timeout=120)
    assert child.returncode == -sent
    assert files(project / "out") == before
    assert assert_a_rerun_mends(project)["inputs_reused"] == 2


def test_a_shard_that_rots_is_named_and_made_again_once_deleted(project):
    succeed(project, *RUN)
    shard = min(project.glob("out/frames/*/*.parquet"))
    stat, data = shard.stat(), bytearray(shard.read_bytes())
    data[len(data) // 2] ^= 1
    shard.write_bytes(data)
    os.utime(shard, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    [fault] = result(start(project, "verify", "out"), 1)["problems"]
    assert fault["file"].endswith(shard.name) and "delete the file" in fault["message"]
    shard.unlink()
    assert assert_a_rerun_mends(project)["inputs_reused"] == 2
