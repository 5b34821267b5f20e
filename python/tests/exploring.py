"""What the tests of the explorer share: takes with known faults, a server, and a plain client."""

import http.client
import json
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from running import POSEMILL, SAMPLES

WALK = SAMPLES / "studio/walk1_subject1.bvh"
# The frame at which a take with a pop leaps sideways.
POP_FRAME = 80


def write_take(path, pop_cm=0, frames=120):
    """The sample walk, which leaps by `pop_cm` and stays there."""
    head, motion = WALK.read_text(encoding="utf-8").split("Frames:")
    _, frame_time, *rows = motion.splitlines()
    for frame in range(POP_FRAME, len(rows)):
        x, rest = rows[frame].split(" ", 1)
        rows[frame] = f"{float(x) + pop_cm} {rest}"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [f"{head}Frames: {frames}", frame_time, *rows[:frames], ""]
    path.write_text("\n".join(lines), encoding="utf-8")


def build(folder, recipe):
    """The dataset that a recipe's tables make of the folder's `takes`."""
    (folder / "recipe.toml").write_text(recipe, encoding="utf-8")
    command = [POSEMILL, "run", "recipe.toml", "--input", "takes", "--output", "out"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder / "out"


@contextmanager
def served(*words, cwd=None):
    """The address of the command's explorer, which must end well on a signal."""
    command = [POSEMILL, "view", *words, "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=cwd) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()
    assert server.returncode == 0


def request(url, method="GET", body=None, **headers):
    """The answer, with its bytes as `body`."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    connection.request(method, f"{parts.path}?{parts.query}", body, headers)
    answer = connection.getresponse()
    answer.body = answer.read()
    connection.close()
    return answer


def ask(url, route, **query):
    return json.loads(request(f"{url}{route}?{urlencode(query)}").body)


def post(url, route, **body):
    return json.loads(request(url + route, "POST", json.dumps(body)).body)


def ids(url, **query):
    return [clip["id"] for clip in ask(url, "clips", **query)["clips"]]
