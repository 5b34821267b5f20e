"""Follows the README and each page of the guide from top to bottom, as a reader with a clone would.

| Block | What is done with it |
| --- | --- |
| `sh` | Each command runs in a shell, and must succeed. A server is stopped once it has an address |
| `python` | It runs, and sees the names of the page's earlier blocks |
| `text` | Each line must be in what the block before it printed. `...` stands for any text |
| Any other | It is written to a file: after "Save ... as `FILE`:" or "add this to the end of `FILE`:" |
"""

import io
import os
import re
import shutil
import signal
import subprocess
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from running import POSEMILL, REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs/guide").glob("*.md"))]
# The paragraph before a block, the block's language, and its text.
BLOCK = re.compile(r"((?:^[^`\n].*\n|^`[^`].*\n)*)\n```(\w*)\n((?s:.*?))```", re.MULTILINE)
# These make the environment that the tests already run in.
SETUP = ("python3 -m venv", "pip install", "scripts/test")


def shell(script):
    printed = ""
    for line in script.replace("\\\n", " ").splitlines():
        if line.startswith(SETUP):
            continue
        with subprocess.Popen(
            f"exec {line}", shell=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as child:
            is_serving = "--serve" in line and any("http://" in one for one in child.stdout)
            if is_serving:
                child.terminate()
            output = child.stdout.read()
        assert child.returncode in ([0, -signal.SIGTERM] if is_serving else [0]), (line, output)
        printed += output
    return printed


def python(code, names):
    if "import torch" in code:
        pytest.importorskip(
            "torch", reason="PyTorch is not installed, so the page's end is not run"
        )
    with redirect_stdout(io.StringIO()) as printed:
        exec(code, names)  # noqa: S102
    return printed.getvalue()


def write(text, instruction):
    found = re.search(r"(?:[Ss]ave .* as|(add) this to the end of) `([^`]+)`:$", instruction)
    assert found, f"nothing says where this goes:\n{text}"
    is_added, path = found[1], Path(found[2])
    path.write_text(f"{path.read_text()}\n{text}" if is_added else text)


def follow(page):
    """In the working folder."""
    blocks, names, printed = BLOCK.findall(page), {}, ""
    assert 2 * len(blocks) == page.count("```")
    for paragraph, language, text in blocks:
        if language == "sh":
            printed = shell(text)
        elif language == "python":
            printed = python(text, names)
        elif language == "text":
            for line in text.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("..."))), printed), printed
        else:
            write(text, " ".join(paragraph.split()))


@pytest.fixture
def clone(tmp_path, monkeypatch):
    for folder in ["data", "pipelines", "plans"]:
        shutil.copytree(REPOSITORY / folder, tmp_path / "clone" / folder)
    (tmp_path / "posemill").symlink_to(POSEMILL)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path / "clone")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_page_can_be_followed(page, clone):
    follow(page.read_text())


@pytest.mark.parametrize(
    "blocks",
    [
        "```sh\nposemill inspect nothing.bvh\n```",
        "```sh\nposemill view nothing.bvh --serve\n```",
        "```python\nprint(1)\n```\n\n```text\n2\n```",
        "```toml\n[input]\n```",
    ],
)
def test_a_page_that_is_wrong_fails(blocks, clone):
    with pytest.raises(AssertionError):
        follow(f"Try this:\n\n{blocks}\n")
