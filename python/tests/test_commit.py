"""Signals and readers while a run publishes its dataset."""

import os
import shutil
import signal
import subprocess
import sys

import posemill
import pytest
from running import SAMPLES, command_line

RECIPE = "input.paths = ['in']\noutput = {path = 'out', shard_mb = 0.01, clips = ['bvh']}\n"
HOSTS = {
    "command": command_line("run", "recipe.toml"),
    "module": [sys.executable, "-m", "posemill", "run", "recipe.toml"],
    "function": [sys.executable, "-c", "import posemill; posemill.run('recipe.toml')"],
}
JOURNAL = "out/.posemill/journal.json"


def stopped_in_commit(folder, line, on_ctrl_c=signal.SIG_DFL):
    """A run that SIGSTOP holds within its commit, and the rate of the dataset that it publishes."""
    shutil.copytree(SAMPLES / "game", folder / "in")

    def prepare():
        signal.signal(signal.SIGINT, on_ctrl_c)

    # The first run only makes a dataset to replace. A later one may be too quick to catch.
    for fps in range(20, 60):
        (folder / "recipe.toml").write_text(f"{RECIPE}stage = [{{op = 'resample', fps = {fps}}}]")
        quiet = subprocess.DEVNULL
        child = subprocess.Popen(line, cwd=folder, stdout=quiet, stderr=quiet, preexec_fn=prepare)  # noqa: PLW1509
        while fps > 20 and child.poll() is None:
            if (folder / JOURNAL).exists():
                os.kill(child.pid, signal.SIGSTOP)
                os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                if (folder / JOURNAL).exists():
                    return child, fps
                os.kill(child.pid, signal.SIGCONT)
        assert child.wait(timeout=120) == 0
    pytest.fail("no run was caught in its commit")


def assert_whole(dataset, fps):
    assert dataset.verify()["ok"]
    assert {clip.fps for clip in dataset} == {fps}
    windows = dataset.windows(8, split="train")
    assert windows[len(windows) - 1]["rotations"].shape[0] == 8


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_commit_and_then_takes_effect(tmp_path, host, sent):
    child, fps = stopped_in_commit(tmp_path, HOSTS[host])
    child.send_signal(sent)
    child.send_signal(signal.SIGCONT)
    assert child.wait(timeout=120) == -sent
    assert not (tmp_path / JOURNAL).exists()
    assert_whole(posemill.Dataset(tmp_path / "out"), fps)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells which signals are ignored")
def test_an_ignored_ctrl_c_stays_ignored(tmp_path):
    child, _ = stopped_in_commit(tmp_path, HOSTS["command"], signal.SIG_IGN)
    child.send_signal(signal.SIGINT)
    child.send_signal(signal.SIGCONT)
    assert child.wait(timeout=120) == 0


def test_sigterm_still_ends_python_after_a_run(tmp_path):
    script = f"""
import posemill, signal
posemill.run({{'input': {{'paths': [{str(SAMPLES / "game")!r}]}}}}, output='out')
signal.raise_signal(signal.SIGTERM)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False)
    assert done.returncode == -signal.SIGTERM


def test_what_is_opened_after_a_kill_is_whole_and_outlasts_the_rerun(tmp_path):
    child, fps = stopped_in_commit(tmp_path, HOSTS["command"])
    child.kill()
    child.wait(timeout=120)
    dataset = posemill.Dataset(tmp_path / "out")
    assert_whole(dataset, fps)
    windows = dataset.windows(8, split="train")
    first = windows[0]["rotations"]
    said = subprocess.run(command_line("verify", tmp_path / "out"), capture_output=True, check=True)
    assert b"run the recipe again" in said.stderr

    posemill.run(tmp_path / "recipe.toml")
    assert not (tmp_path / JOURNAL).exists()
    assert (windows[0]["rotations"] == first).all()
    assert_whole(dataset, fps)
