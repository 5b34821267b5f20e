"""What the tests of `posemill.sweep` share. As a script, it is the program that they sweep."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

FRAMES = 10


def offset(a, b, seed):
    """How far the program's point is from the reference's: its position RMSE."""
    return 10 + 3 * a + b + 1.5 * a * b + 2 * seed


def plan(folder, grid, how="well", **more):
    """Where a is 1 and b is 1, the program does as `how` says."""
    import numpy as np

    (reference := folder / "reference").mkdir(exist_ok=True)
    np.savez(reference / "point.npz", positions=np.zeros((FRAMES, 1, 3)), fps=10)
    seed = "{seed}" if "seeds" in more else "0"
    words = [sys.executable, "-S", __file__, "{output}", "{a}", "{b}", seed, how, str(folder)]
    return {
        "program": {"command": words},
        "grid": grid,
        "compare": {"reference": str(reference)},
        "score": {"minimize": ["position_rmse_m"]},
        "output": {"path": str(folder / "out")},
        **more,
    }


def saved(path, table):
    """Writes a plan as TOML, a line for each of its keys."""

    def inline(value):
        if not isinstance(value, dict):
            return json.dumps(value)
        return "{" + ", ".join(f'"{key}" = {inline(own)}' for key, own in value.items()) + "}"

    path.write_text("".join(f"{key} = {inline(value)}\n" for key, value in table.items()))
    return path


def sleepers(folder):
    """The ids of a hanging program and of its child, once both have started."""
    path = folder / "sleepers"
    return path.exists() and [int(word) for word in path.read_text().split()]


def is_alive(process):
    asked = ["ps", "-o", "stat=", "-p", str(process)]
    state = subprocess.run(asked, capture_output=True, text=True, check=False).stdout.strip()
    return state[:1] not in ("", "Z")


def save_point(path, places):
    """An npz made by hand, since importing NumPy would take most of a test's time."""
    import struct
    import zipfile

    def array(shape, values):
        head = f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
        return b"\x93NUMPY\1\0v\0" + head.encode() + struct.pack(f"<{len(values)}d", *values)

    with zipfile.ZipFile(path, "w") as archive:
        positions = [value for x in places for value in (x, 0, 0)]
        archive.writestr("positions.npy", array((len(places), 1, 3), positions))
        archive.writestr("fps.npy", array((), [10]))


def main(output, a, b, seed, how, folder):
    print("given", a, b, seed, flush=True)
    places = [offset(float(a), float(b), int(seed))] * FRAMES
    match how if (a, b) == ("1", "1") else "well":
        case "crash" if not Path(folder, "mended").exists():
            sys.exit("the solver <b>diverged</b>")
        case "hang":
            child = subprocess.Popen(["sleep", "600"])
            Path(folder, "starting").write_text(f"{os.getpid()} {child.pid}")
            Path(folder, "starting").rename(Path(folder, "sleepers"))
            time.sleep(600)
        case "nan":
            places = [0, 0] + [float("nan")] * (FRAMES - 2)
        case "short":
            places = [0] * (FRAMES // 2)
        case "nothing":
            return
    save_point(Path(output, "point.npz"), places)


if __name__ == "__main__":
    main(*sys.argv[1:])
