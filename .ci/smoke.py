"""Uses the installed package and every subcommand in an empty folder, as someone with no clone does.

    python .ci/smoke.py data/samples [COMMAND]

COMMAND is a binary to try in place of the command that pip installed.
"""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import posemill

WALK = "motion/studio/walk1_subject1.bvh"
PLAN = """
grid.resample.fps = [20, 30]
score.minimize = ["quality.jitter_m"]
output.path = "out/sweep"
recipe.stage = [{ op = "resample", fps = 30 }, { op = "quality" }]
"""


class Command:
    """The `posemill` command. It records which subcommands have succeeded."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.succeeded: set[str] = set()

    def __call__(self, line: str, status: int = 0) -> str:
        words = line.split()
        ran = subprocess.run(
            [self.path, *words], capture_output=True, encoding="utf-8", check=False
        )
        assert ran.returncode == status, f"{line}: {ran.returncode}\n{ran.stdout}{ran.stderr}"
        self.succeeded.update(words[:1] if status == 0 else [])
        return ran.stdout


def check_package() -> None:
    assert metadata.version("posemill") == posemill.__version__
    files = [str(file) for file in metadata.files("posemill") or []]
    assert {"posemill/py.typed", "posemill/_native.pyi"} <= set(files), files
    assert all(file.startswith(("posemill", "../")) for file in files), files
    dataset = posemill.run(posemill.recipe("basic"), inputs=WALK)
    assert dataset.verify()["ok"] and dataset.frames(dataset.ids[0])["contacts"].any()


def check_subcommands(command: Command) -> None:
    assert command("--version").split() == ["posemill", posemill.__version__]
    command("run train --input motion --strict")
    Path("mine.toml").write_text(command("recipe train"), encoding="utf-8")
    assert "all done before" in command("run mine.toml --input motion")
    command("verify out/train")
    command("view out/train --output out/view.html")
    assert json.loads(command(f"inspect {WALK} --json"))["ok"]
    assert "3 inputs" in command(f"inspect {Path('motion/*/walk1_subject[123].bvh')}")
    command(f"convert {WALK} out/walk.fbx")
    command("retarget motion/game --to humanoid22 --output out/retargeted")
    command("lint motion")
    command("inbetween motion/studio --test *subject3")
    Path("plan.toml").write_text(PLAN, encoding="utf-8")
    command(f"sweep plan.toml --input {WALK}")

    for copy in ("a", "b"):
        shutil.copytree("motion/studio", copy)
    command("compare a b --blind")
    key = json.loads(Path("blind.key.json").read_bytes())
    answers = [["same"] * len(key["questions"])] * len(key["pairs"])
    saved = {"study": key["study"], "viewer": "1", "revision": 1, "answers": answers}
    Path("answers.json").write_text(json.dumps(saved), encoding="utf-8")
    command("answers blind.key.json answers.json")

    listed = set(re.findall(r"(?m)^  ([a-z]+)  ", command("--help"))) - {"help"}
    assert "run" in listed and listed <= command.succeeded, listed - command.succeeded
    command("inspect missing.bvh", status=1)
    command("run --no-such-flag", status=2)


def check_explorer(command: Command) -> None:
    arguments = [str(command.path), "view", "out/train", "--serve"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = urlsplit(server.stdout.readline().strip())
            connection = http.client.HTTPConnection(url.netloc, timeout=60)
            connection.request("GET", url.path)
            assert connection.getresponse().status == 200
            # Windows can send Ctrl-C only to a whole console.
            if os.name == "posix":
                server.send_signal(signal.SIGINT)
                assert server.wait(timeout=60) == 0
        finally:
            server.kill()


def main() -> None:
    samples, *binary = (Path(path).absolute() for path in sys.argv[1:])
    command = Command(binary[0] if binary else Path(sysconfig.get_path("scripts"), "posemill"))
    start = Path.cwd()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.chdir(folder)
        shutil.copytree(samples, "motion")
        check_package()
        check_subcommands(command)
        check_explorer(command)
        os.chdir(start)
    print(f"posemill {posemill.__version__} works as a package and as {command.path}")


if __name__ == "__main__":
    main()
