"""Plays a robot's CSV in MuJoCo. It sets the poses, and simulates nothing.

pip install mujoco
posemill retarget data/samples/studio --to data/robots/miller.xml --output out/miller
python3 examples/mujoco/play.py data/robots/miller.xml out/miller/walk1_subject1.csv

On macOS the window needs `mjpython` in place of `python3`.
"""

import argparse
import itertools
import json
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import mujoco
import numpy as np

# MuJoCo wants the quaternion's w first, and the CSV has it last.
ROOT_COLUMNS = [0, 1, 2, 6, 3, 4, 5]


def load(path: Path) -> mujoco.MjModel:
    """A URDF's root gets the free joint that it cannot state."""
    spec = mujoco.MjSpec.from_file(str(path))
    if all(joint.type != mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints):
        spec.worldbody.first_body().add_freejoint()
    return spec.compile()


def poses(model: mujoco.MjModel, data: mujoco.MjData, motion: Path) -> Iterator[None]:
    """Puts each row into `data` in turn."""
    beside = [folder / "columns.json" for folder in motion.resolve().parents]
    names = json.loads(next(path for path in beside if path.exists()).read_text(encoding="utf-8"))
    places = [model.joint(name).qposadr[0] for name in names[len(ROOT_COLUMNS) :]]
    for row in np.loadtxt(motion, delimiter=",", ndmin=2):
        data.qpos[: len(ROOT_COLUMNS)] = row[ROOT_COLUMNS]
        data.qpos[places] = row[len(ROOT_COLUMNS) :]
        mujoco.mj_forward(model, data)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description="Play a robot's CSV in MuJoCo.")
    parser.add_argument("model", type=Path, help="its MJCF or URDF")
    parser.add_argument("motion", type=Path, help="a CSV that posemill wrote")
    parser.add_argument("--fps", type=float, default=30, help="rows a second; default: 30")
    parser.add_argument("--no-window", action="store_true", help="print the deepest contact")
    options = parser.parse_args()
    model = load(options.model)
    data = mujoco.MjData(model)
    if options.no_window:
        depths = [-data.contact.dist.min(initial=0) for _ in poses(model, data, options.motion)]
        print(f"{len(depths)} frames; the deepest contact is {1e3 * max(depths):.1f} mm")
        return
    with import_module("mujoco.viewer").launch_passive(model, data) as viewer:
        loops = (poses(model, data, options.motion) for _ in itertools.count())
        for _ in itertools.chain.from_iterable(loops):
            if not viewer.is_running():
                break
            viewer.cam.lookat = data.qpos[:3]
            viewer.sync()
            time.sleep(1 / options.fps)


if __name__ == "__main__":
    main()
