"""Measures how time and memory grow with the input: in frames, in clips, and in one clip's length.

    python benches/scale.py [WORD ...]

A word picks a kind of input or a job. It needs some 20 GB in the temporary folder.
"""

import argparse
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from whole_job import PROJECT, TRAIN, WHOLE_JOB, Bench, Cost, source_files, typical

EVERY_STAGE = PROJECT / "benches" / "every_stage.toml"
ROBOT = PROJECT / "data" / "robots" / "miller.xml"
# Frames in a short clip.
SHORT = 30
SHORT_WINDOWS = ["--train-window", "20", "--test-window", "20", "--gaps", "5"]
# Each kind of input is measured at its full size and at this share of it.
SHARES = (0.1, 1)
# A million frames are past the default limit. That kind of input comes last.
LONG_JOINT_FRAMES = 500_000_000


class Take:
    """A BVH file as text, from which others are cut."""

    def __init__(self, file: Path) -> None:
        self.hierarchy, motion = file.read_text(encoding="utf-8").split("Frames:")
        _, self.frame_time, *self.rows = motion.splitlines(keepends=True)

    def write(self, path: Path, frames: int, rows: Iterable[str]) -> None:
        with path.open("w", encoding="utf-8") as file:
            file.write(f"{self.hierarchy}Frames: {frames}\n{self.frame_time}")
            file.writelines(itertools.islice(rows, frames))


def named(folder: Path, index: int, takes: int) -> Path:
    """Clips go round the takes, of which one in five is held out by `inbetween`."""
    return folder / f"take{index}_subject{5 - index % takes % 5}.bvh"


def frames(files: list[Path], folder: Path, share: float) -> None:
    """Five million frames, in copies of the files."""
    lengths = [len(Take(file).rows) for file in files]
    for index in range(round(share * 5_000_000 * len(files) / sum(lengths))):
        path = named(folder, index, len(files))
        if index < len(files):
            shutil.copyfile(files[index], path)
        else:
            os.link(named(folder, index % len(files), len(files)), path)


def clips(files: list[Path], folder: Path, share: float) -> None:
    """100,000 short clips."""
    takes = [Take(file) for file in files]
    for index in range(round(share * 100_000)):
        take = takes[index % len(takes)]
        start = index // len(takes) % (len(take.rows) - SHORT)
        take.write(named(folder, index, len(takes)), SHORT, take.rows[start : start + SHORT])


def library(files: list[Path], folder: Path, share: float) -> None:
    """5,000 short clips, for the jobs that make one file or are slow."""
    clips(files, folder, share / 20)


def length(files: list[Path], folder: Path, share: float) -> None:
    """A take played to and fro for a million frames, and another take to train on."""
    take = Take(files[0])
    rows = itertools.cycle(take.rows + take.rows[-2:0:-1])
    take.write(named(folder, 0, 2), round(share * 1_000_000), rows)
    shutil.copyfile(files[1], named(folder, 1, 2))


KINDS: list[Callable[[list[Path], Path, float], None]] = [frames, clips, library, length]


def jobs(inputs: Path, output: Path) -> dict[str, list[str | Path]]:
    places: list[str | Path] = ["--input", inputs, "--output", output]
    if inputs.name == library.__name__:
        return {
            "glb": ["convert", inputs, output / "all.glb"],
            "fbx": ["convert", inputs, output / "all.fbx"],
            "vectors": ["convert", inputs, output, "--layout", "humanml3d"],
            "robot": ["retarget", inputs, "--to", ROBOT, "-o", output],
            "blind": ["compare", inputs, inputs, "--blind", "--report", output / "study.html"],
            "inspect": ["inspect", inputs],
        }
    windows = SHORT_WINDOWS if inputs.name == clips.__name__ else []
    return {
        "run": ["run", WHOLE_JOB, *places],
        "train": ["run", TRAIN, *places],
        "stages": ["run", EVERY_STAGE, *places],
        "retarget": ["retarget", inputs, "--to", "humanoid22", "--format", "npz", "-o", output],
        "inbetween": ["inbetween", inputs, *windows],
        "compare": ["compare", inputs, inputs],
    }


def measure(bench: Bench, arguments: list[str | Path]) -> Cost:
    cost = bench.command(*arguments)
    shutil.rmtree(bench.output, ignore_errors=True)
    return cost


def threads(bench: Bench, inputs: Path) -> str:
    """The main job on one thread, on two, and again with nothing changed."""
    run = jobs(inputs, bench.output)["run"]
    rounds = [[measure(bench, [*run, "--jobs", count]) for count in "12"] for _ in range(3)]
    one, two = (typical(list(costs)).wall_s for costs in zip(*rounds, strict=True))
    first, again = bench.command(*run).wall_s, measure(bench, run).wall_s
    return f"{one:.2f} s and {two:.2f} s: {one / two:.2f} times; rerun {again / first:.1%}"


def main() -> None:
    kinds = [kind.__name__ for kind in KINDS]
    names = [*dict.fromkeys(name for kind in kinds for name in jobs(Path(kind), Path())), "threads"]
    parser = argparse.ArgumentParser(description="Measure posemill commands on large inputs.")
    parser.add_argument("only", nargs="*", help=f"any of {', '.join(kinds + names)}")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/posemill")
    options = parser.parse_args()
    if unknown := set(options.only) - {*kinds, *names}:
        parser.error(f"no such input or job: {', '.join(sorted(unknown))}")
    kinds = [word for word in kinds if word in options.only] or kinds
    names = [word for word in names if word in options.only] or names

    files = source_files(parser, options.binary)
    for kind, share in itertools.product(KINDS, SHARES):
        if kind.__name__ not in kinds:
            continue
        if kind is length:
            os.environ["POSEMILL_LIMIT_JOINT_FRAMES"] = str(LONG_JOINT_FRAMES)
        with tempfile.TemporaryDirectory() as scratch:
            bench = Bench(options.binary.resolve(), files, Path(scratch))
            inputs = bench.scratch / kind.__name__
            inputs.mkdir()
            # A child's peak is at least what its parent held, so another process does this.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(kind, files, inputs, share).result()
            os.sync()
            own = jobs(inputs, bench.output)
            for name in names:
                if name in own:
                    cost = measure(bench, own[name])
                    figures = f"{cost.wall_s:.1f} s, {cost.cpu_s:.1f} CPU s, {cost.peak_mb:.0f} MB"
                elif name == "threads" and kind in (frames, clips) and share == 1:
                    figures = threads(bench, inputs)
                else:
                    continue
                print(f"{kind.__name__:8}{share:<6.0%}{name:11}{figures}", flush=True)


if __name__ == "__main__":
    main()
