"""The command line, as the guide types it."""

import shlex
import subprocess
import sys


def posemill(line: str) -> None:
    words = [sys.executable, "-m", "posemill", *shlex.split(line)]
    result = subprocess.run(words, capture_output=True, text=True, check=False)
    if result.returncode:
        sys.exit(f"`posemill {line}` failed:\n{result.stdout}{result.stderr}")
