"""Measures the whole job of retargeting onto a robot, beside mink only solving for its poses.

    pip install mink daqp
    python benches/robot.py [MODEL.xml]

mink is run as GMR runs it: for rotations and then for positions too, each until it stops gaining.
Its goals are posemill's own result, so it can reach them all.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from whole_job import PROJECT, REPEATS, Bench, source_files, typical

PEER_FRAMES = 600
# GMR's most steps in a stage, and the least gain for which it takes another.
MOST_STEPS, LEAST_GAIN = 11, 1e-3


def without_meshes(path: Path) -> Any:
    """A model for MuJoCo, which needs no mesh for kinematics."""
    spec = import_module("mujoco").MjSpec.from_file(str(path))
    for part in (spec.pairs, spec.keys, spec.sensors, spec.geoms, spec.meshes):
        for item in list(part):
            spec.delete(item)
    return spec.compile()


def mink_rate(model_path: Path, links: list[str], motion: Path) -> float:
    """Frames per CPU second."""
    mink, np = import_module("mink"), import_module("numpy")
    model, rows = without_meshes(model_path), np.loadtxt(motion, delimiter=",")[:PEER_FRAMES]
    state, goals = mink.Configuration(model), []
    for row in rows:
        state.update(np.r_[row[:3], row[6], row[3:6], row[7:]])
        goals.append([state.get_transform_frame_to_world(link, "body") for link in links])
    state.update(model.qpos0)
    stages = [
        [mink.FrameTask(link, "body", position_cost, 10, lm_damping=1) for link in links]
        for position_cost in (0, 10)
    ]

    def settle(tasks: list[Any]) -> None:
        last = float("inf")
        for _ in range(MOST_STEPS):
            error = float(np.linalg.norm([task.compute_error(state) for task in tasks]))
            if error > last - LEAST_GAIN:
                return
            last, seconds = error, model.opt.timestep
            state.integrate_inplace(mink.solve_ik(state, tasks, seconds, "daqp", 0.5), seconds)

    started = time.process_time()
    for frame in goals:
        for tasks in stages:
            for task, goal in zip(tasks, frame, strict=True):
                task.set_target(goal)
            settle(tasks)
    return len(goals) / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure retargeting onto a robot, beside mink.")
    parser.add_argument("model", nargs="?", type=Path, default=PROJECT / "data/robots/miller.xml")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/posemill")
    options = parser.parse_args()
    files = source_files(parser, options.binary)
    with tempfile.TemporaryDirectory() as scratch:
        bench, costs = Bench(options.binary.resolve(), files, Path(scratch)), []
        for _ in range(REPEATS):
            shutil.rmtree(bench.output, ignore_errors=True)
            arguments: list[str | Path] = [
                bench.inputs(1),
                "--to",
                options.model,
                "--output",
                bench.output,
            ]
            costs.append(bench.command("retarget", *arguments, "--format", "csv"))
        cost, results = typical(costs), sorted(bench.output.rglob("*.csv"))
        ours = sum(result.read_bytes().count(b"\n") for result in results) / cost.cpu_s
        print(f"posemill {ours:9,.0f} frames per CPU second, in {cost.peak_mb:.0f} MB")

        inspect: list[str | Path] = [bench.binary, "inspect", options.model, "--json"]
        facts = json.loads(subprocess.check_output(inspect))
        links = {facts["pelvis"], facts["chest"]} | {
            own["link"] for own in facts["centres"].values()
        }
        rates = [mink_rate(options.model, sorted(links), result) for result in results[:REPEATS]]
        theirs = sum(rates) / len(rates)
        print(f"mink     {theirs:9,.0f}, so posemill is {ours / theirs:.0f} times as fast")


if __name__ == "__main__":
    main()
