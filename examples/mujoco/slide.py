"""Pushes a block along a table and off its end, and saves its corners and what it touches."""

import argparse
import itertools
from pathlib import Path

import mujoco
import numpy as np

FPS = 120
SECONDS = 2
PUSHES = 4
# Metres a second at the start. The table is 3 m long.
SPEEDS = (5.5, 6.5)
SURFACES = ("table", "floor")
# Metres within which the block touches, since a sliding contact chatters.
NEAR = 0.02

WORLD = """
<mujoco>
  <option timestep="{timestep}" integrator="implicitfast" cone="elliptic"/>
  <default><geom friction="{friction}"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom name="table" type="box" pos="1.3 0 0.2" size="1.7 0.5 0.2"/>
    <body name="block" pos="0 0 0.43">
      <joint type="free" damping="{damping}"/>
      <geom name="block" type="box" size="0.12 0.08 0.03" mass="{mass}"/>
    </body>
  </worldbody>
</mujoco>
"""


def push(model: mujoco.MjModel, speed: float, path: Path) -> None:
    data = mujoco.MjData(model)
    data.qvel[0] = speed
    block = model.geom("block")
    corners = np.array(list(itertools.product((-1, 1), repeat=3))) * block.size
    positions, contacts = [], []
    for _ in range(SECONDS * FPS + 1):
        mujoco.mj_forward(model, data)
        placed = data.geom("block")
        positions.append(placed.xpos + corners @ placed.xmat.reshape(3, 3).T)
        gaps = [
            mujoco.mj_geomDistance(model, data, block.id, model.geom(name).id, 1.0, None)
            for name in SURFACES
        ]
        contacts.append([gap < NEAR for gap in gaps])
        mujoco.mj_step(model, data, nstep=round(1 / (FPS * model.opt.timestep)))
    # MuJoCo has Z up, and posemill Y.
    y_up = np.array(positions)[..., [0, 2, 1]] * (1, 1, -1)
    np.savez(path, positions=y_up, fps=FPS, contacts=contacts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="the folder to write")
    parser.add_argument("--friction", type=float, required=True)
    parser.add_argument("--mass", type=float, required=True, help="kg")
    parser.add_argument("--damping", type=float, required=True, help="N s/m, as of the air")
    parser.add_argument("--seed", type=int, required=True, help="chooses the pushes")
    parser.add_argument("--steps", type=int, default=4, help="of the simulation, in each frame")
    options = parser.parse_args()
    world = WORLD.format(timestep=1 / (FPS * options.steps), **vars(options))
    model = mujoco.MjModel.from_xml_string(world)
    options.output.mkdir(parents=True, exist_ok=True)
    for index, speed in enumerate(np.random.default_rng(options.seed).uniform(*SPEEDS, PUSHES)):
        push(model, speed, options.output / f"push{index}.npz")


if __name__ == "__main__":
    main()
