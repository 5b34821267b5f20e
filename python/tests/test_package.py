"""The package as a whole: its command, its stubs, the GIL, and the manual's examples."""

import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import posemill
import pytest
from running import REPOSITORY
from test_clip import WALK
from test_features import posemill as command

MODULE = [sys.executable, "-m", "posemill"]
# For a child that starts in another folder.
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(posemill.__file__).resolve().parents[1])}
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]
TESTED = "<!-- The tests run this page's Python. -->"


def python(*arguments, folder):
    ran = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr


@pytest.mark.parametrize("arguments", [["--version"], ["inspect", WALK], ["inspect", "none"], []])
def test_the_module_is_the_command(arguments):
    ran = subprocess.run([*MODULE, *arguments], capture_output=True, text=True, check=False)
    binary = command(*arguments)
    assert ran.returncode == binary.returncode
    assert (ran.stdout, ran.stderr) == (binary.stdout, binary.stderr)


def test_ctrl_c_ends_the_command_at_once(tmp_path):
    os.mkfifo(recipe := tmp_path / "recipe.toml")
    child = subprocess.Popen(
        [*MODULE, "run", recipe],
        stderr=subprocess.PIPE,
        # A shell starts background jobs with the signal ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    # Opening returns once the command is reading the recipe, where it then waits.
    with recipe.open("w"):
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=60) == (None, b"")
    assert child.returncode == -signal.SIGINT


def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        arguments = [*MODULE, "inspect", WALK]
        ran = subprocess.run(arguments, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (ran.returncode, ran.stderr) == (0, b"")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(tmp_path)
    posemill.load(WALK).save("~/a.npz")
    posemill.convert(Path("~/a.npz"), "~/a.bvh")
    assert len(posemill.load("~/a.bvh")) == len(posemill.load(WALK))
    assert posemill.inspect("~/a.bvh") == posemill.inspect(home / "a.bvh")
    (home / "recipe.toml").write_text("")
    assert posemill.run("~/recipe.toml", inputs="~/a.bvh", output="~/out").path == home / "out"
    assert posemill.verify("~/out")["ok"]
    posemill.inbetween(WALK.parent, test="*subject3", gaps=5, export="~/windows")
    assert list(tmp_path.iterdir()) == [home]
    for option in (
        {"stats": "~/no.npz"},
        {"predictions": "~/no.npz"},
        {"predictions": [Path("~/no.npz")]},
    ):
        with pytest.raises(posemill.Error) as raised:
            posemill.inbetween(WALK.parent, test="*subject3", gaps=5, **option)
        assert raised.value.file == str(home / "no.npz")


def test_any_iterable_of_numbers_is_a_list():
    def scores(gaps):
        return posemill.inbetween(WALK.parent, test="*subject3", gaps=gaps).table()

    assert scores(range(5, 11, 5)) == scores(np.int64(n) for n in (5, 10)) == scores([5, 10])
    for gaps, problem in [(range(10**12), "has more than"), (b"5", "cannot be a bytes")]:
        with pytest.raises(posemill.Error, match=f"`gaps` {problem}"):
            scores(gaps)


def test_a_folder_is_not_taken_for_a_file(tmp_path):
    with pytest.raises(posemill.Error, match="this is a folder") as raised:
        posemill.load(WALK.parent)
    assert (raised.value.code, raised.value.file) == ("file.is_folder", str(WALK.parent))

    with pytest.raises(posemill.Error, match="name a folder and give `--format`") as raised:
        posemill.convert(WALK.parent, tmp_path / "a.bvh")
    assert raised.value.code == "output.not_glb"
    assert not list(tmp_path.iterdir())


def test_a_dataset_can_be_sliced_and_windows_say_that_they_cannot(tmp_path):
    posemill.run({"input": {"paths": [WALK.parent / "walk*"]}}, output=tmp_path / "out")
    dataset = posemill.Dataset(tmp_path / "out")
    assert len(dataset) == 3
    for part in (slice(1, None), slice(None, None, -2), slice(5, 9)):
        assert [clip.id for clip in dataset[part]] == dataset.ids[part]
    with pytest.raises(TypeError, match="windows cannot be sliced"):
        dataset.windows(8)[:2]


def lets_another_thread_run(work):
    """Python is told never to take the GIL from a thread, so `work` has to give it up."""
    work()  # A first call may import, which gives it up too.
    go, ran = threading.Event(), []
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        for _ in range(500):
            work()
            if ran:
                return True
        return False
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_the_gil_is_released():
    clip = posemill.load(WALK)
    assert not lets_another_thread_run(lambda: sum(range(10_000)))
    assert lets_another_thread_run(lambda: posemill.load(WALK))
    assert lets_another_thread_run(lambda: posemill.inspect(WALK))
    assert lets_another_thread_run(lambda: clip.retarget("humanoid22"))


def test_nothing_is_public_that_the_manual_does_not_name():
    code = " ".join(re.findall(r"(?s)```.*?```|`.*?`", "".join(map(Path.read_text, PAGES))))
    names = {name for name in vars(posemill) if not name.startswith("_")}
    assert names == set(posemill.__all__) - {"__version__"}
    for kind in filter(lambda one: isinstance(one, type), map(vars(posemill).get, set(names))):
        names |= {name for name in vars(kind) if not name.startswith("_")}
    assert names - set(re.findall(r"\w+", code)) == set()


def test_the_stubs_match_the_module(tmp_path):
    # PyO3 adds an `__all__` of its own, which a private module has no use for.
    (tmp_path / "allowed").write_text("posemill._native.__all__")
    python("-m", "mypy.stubtest", "posemill._native", "--allowlist", "allowed", folder=tmp_path)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if TESTED in page.read_text()], ids=lambda page: page.name
)
def test_the_manual_s_examples_run(page, tmp_path):
    """As one script, beside `out/demo`, but for those that say `path/to` or follow `not run`."""
    blocks = re.findall(r"(?s)(<!-- not run -->\s*)?```python\n(.*?)```", page.read_text())
    script = "\n".join(code for skip, code in blocks if not skip and "path/to" not in code)
    assert script
    for folder in ["data", "pipelines"]:
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    assert command("run", tmp_path / "pipelines/demo.toml").returncode == 0
    python("-c", script, folder=tmp_path)
