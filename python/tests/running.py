"""What the tests of runs share."""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import posemill
import pytest

REPOSITORY = Path(__file__).parents[2]
SAMPLES = REPOSITORY / "data/samples"
POSEMILL = Path(os.environ.get("POSEMILL", REPOSITORY / "target/debug/posemill")).resolve()

needs_leases = pytest.mark.skipif(not hasattr(fcntl, "F_SETLEASE"), reason="needs Linux's leases")


def command_line(*words):
    return [POSEMILL, *map(str, words), "--json"]


def recipe(inputs, shard_mb=0.1, **input_keys):
    return {
        "input": {"paths": [inputs], **input_keys},
        "stage": [{"op": "contacts"}],
        "output": {"shard_mb": shard_mb},
    }


def files(folder):
    """The bytes of each visible file of a dataset but the report, which holds times."""
    paths = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    found = {path: (folder / path).read_bytes() for path in paths if path.parts[0] != ".posemill"}
    found.pop(Path("report.html"), None)
    assert any(path.suffix == ".parquet" for path in found)
    return found


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


@contextmanager
def held_up(path):
    """Keeps whoever opens `path` waiting. Yields a function that tells whether someone is."""
    before = signal.signal(signal.SIGIO, signal.SIG_IGN)
    file = os.open(path, os.O_RDONLY)
    try:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield lambda: fcntl.fcntl(file, fcntl.F_GETLEASE) != fcntl.F_WRLCK
    finally:
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        os.close(file)
        signal.signal(signal.SIGIO, before)


def built(recipe_text, output):
    """The rows of the clips that the command makes of a recipe."""
    path = output.with_suffix(".toml")
    path.write_text(recipe_text, encoding="utf-8")
    subprocess.run(command_line("run", path, "--output", output), check=True)
    return posemill.Dataset(output).clips


def corpus(path):
    """A path among the real files. Skips the test if none are named, and fails if they are absent."""
    if not (root := os.environ.get("POSEMILL_CORPUS")):
        pytest.skip("POSEMILL_CORPUS is not set")
    found = Path(root, path).absolute()
    assert found.exists(), f"POSEMILL_CORPUS is set, but there is no {found}"
    return found
