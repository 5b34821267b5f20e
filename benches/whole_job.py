"""Measures whole commands of the release binary: speed, memory and size. Linux and macOS.

    python benches/whole_job.py [MEASUREMENT ...]

To add a measurement, write a function like `rerun` and list it in MEASUREMENTS.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from statistics import median

PROJECT = Path(__file__).resolve().parent.parent
WHOLE_JOB = PROJECT / "benches" / "whole_job.toml"
TRAIN = PROJECT / "pipelines" / "train.toml"
LAFAN1 = PROJECT / "pipelines" / "lafan1.toml"

# Enough input that starting the process hardly counts.
COPIES = 10
# Each figure is the median of this many runs.
REPEATS = 5
# The unit of `ru_maxrss`.
RSS_BYTES = 1 if sys.platform == "darwin" else 1024

Figures = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Cost:
    """What one process used."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def typical(costs: list[Cost]) -> Cost:
    """The median of each figure."""
    return Cost(
        median(cost.wall_s for cost in costs),
        median(cost.cpu_s for cost in costs),
        median(cost.peak_mb for cost in costs),
    )


@dataclass(frozen=True)
class Bench:
    """The binary, its inputs, and a folder to work in."""

    binary: Path
    files: list[Path]
    scratch: Path

    @property
    def output(self) -> Path:
        return self.scratch / "dataset"

    def inputs(self, copies: int) -> Path:
        """A folder that holds each file `copies` times."""
        folder = self.scratch / f"inputs-{copies}"
        if not folder.exists():
            for copy in range(copies):
                (folder / str(copy)).mkdir(parents=True)
                for file in self.files:
                    shutil.copyfile(file, folder / str(copy) / file.name)
        return folder

    def command(self, *arguments: str | Path) -> Cost:
        """Runs any posemill command once."""
        started = time.perf_counter()
        with subprocess.Popen([self.binary, *arguments], stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"posemill {arguments[0]} failed")
        cpu_s = usage.ru_utime + usage.ru_stime
        return Cost(time.perf_counter() - started, cpu_s, usage.ru_maxrss * RSS_BYTES / 1e6)

    def run(self, recipe: Path, *options: str, copies: int = COPIES, fresh: bool = True) -> Cost:
        """The median cost of `posemill run`, which leaves its dataset in `output`."""
        places: list[str | Path] = ["--input", self.inputs(copies), "--output", self.output]
        costs = []
        for _ in range(REPEATS):
            if fresh:
                shutil.rmtree(self.output, ignore_errors=True)
            costs.append(self.command("run", recipe, *places, *options))
        return typical(costs)

    def frames_written(self) -> int:
        facts = subprocess.check_output([self.binary, "inspect", self.output, "--json"])
        return int(json.loads(facts)["frames"])


def memory(bench: Bench) -> Figures:
    """Peak resident memory, as the input grows."""
    small, large = (bench.run(LAFAN1, copies=copies).peak_mb for copies in (1, COPIES))
    yield "the input once", f"{small:.0f} MB"
    yield f"{COPIES} times", f"{large:.0f} MB, {large / small:.2f} times as much"


def threads(bench: Bench) -> Figures:
    """Wall time, which includes syncing the dataset to the disk."""
    for jobs in ("1", "2"):
        cost = bench.run(WHOLE_JOB, "--jobs", jobs)
        yield f"--jobs {jobs}", f"{cost.wall_s:.2f} s, {cost.cpu_s:.2f} CPU s"


def rerun(bench: Bench) -> Figures:
    """A run that finds nothing changed. The median passes over the first, which builds."""
    yield "unchanged", f"{bench.run(WHOLE_JOB, fresh=False).wall_s * 1e3:.0f} ms"


def compression(bench: Bench) -> Figures:
    """The size of the frames, and the speed of the whole job on one thread."""
    for codec in ("none", "lz4", "zstd"):
        recipe = bench.scratch / f"{codec}.toml"
        text = WHOLE_JOB.read_text(encoding="utf-8") + f'compression = "{codec}"\n'
        recipe.write_text(text, encoding="utf-8")
        cost = bench.run(recipe, "--jobs", "1")
        size = sum(shard.stat().st_size for shard in bench.output.glob("frames/*/*.parquet"))
        rate = bench.frames_written() / cost.cpu_s
        yield codec, f"{size / 1e6:.0f} MB, {rate:,.0f} frames per CPU second"


def report(bench: Bench) -> Figures:
    """What `report.html` adds to the whole job on one thread."""
    recipe = bench.scratch / "no_report.toml"
    recipe.write_text(WHOLE_JOB.read_text(encoding="utf-8") + "report = false\n", encoding="utf-8")
    without, with_it = (bench.run(each, "--jobs", "1") for each in (recipe, WHOLE_JOB))
    for case, cost in (("without", without), ("with", with_it)):
        yield case, f"{cost.wall_s:.3f} s, {cost.cpu_s:.3f} CPU s, {cost.peak_mb:.0f} MB"
    size = (bench.output / "report.html").stat().st_size
    yield "added", f"{with_it.cpu_s / without.cpu_s - 1:.1%} of CPU time, for {size / 1e6:.2f} MB"


def inbetween(bench: Bench) -> Figures:
    """The protocol's two baselines on the input once. The sample clips have no subject 5."""
    has_subject5 = any(file.stem.endswith("subject5") for file in bench.files)
    split = [] if has_subject5 else ["--test", "*subject3"]
    cost = typical([bench.command("inbetween", bench.inputs(1), *split) for _ in range(REPEATS)])
    yield "two baselines", f"{cost.cpu_s:.2f} CPU s, {cost.peak_mb:.0f} MB"


def pybvh(bench: Bench) -> Figures:
    """The whole job and the `train` recipe, beside pybvh only reading and posing."""
    whole_s = bench.run(WHOLE_JOB).cpu_s
    read = bench.frames_written()
    train_s = bench.run(TRAIN).cpu_s
    written = bench.frames_written()
    theirs = median(pybvh_rate(bench.files) for _ in range(REPEATS))
    yield "pybvh", f"{theirs:,.0f} frames per CPU second"
    rates = {"whole job": read / whole_s, "train, read": read / train_s}
    for case, ours in (rates | {"train, written": written / train_s}).items():
        yield case, f"{ours:,.0f} frames per CPU second, {ours / theirs:.1f} times as many"


def pybvh_rate(files: list[Path]) -> float:
    """Frames per CPU second, from files to quaternions and world positions."""
    read = import_module("pybvh").read_bvh_file
    before = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        lengths = [(bvh.to_quat(), len(bvh.node_positions()))[1] for bvh in map(read, files)]
    return sum(lengths) / (time.process_time() - before)


# Memory comes before pybvh, since a child's peak is at least what its parent held.
MEASUREMENTS: list[Callable[[Bench], Figures]] = [
    memory,
    threads,
    rerun,
    compression,
    report,
    inbetween,
    pybvh,
]


def source_files(parser: argparse.ArgumentParser, binary: Path) -> list[Path]:
    """The BVH files to measure with. Exits if they or the binary are missing."""
    if not binary.is_file():
        parser.error(f"{binary} is missing; run `cargo build --release`")
    corpus = os.environ.get("POSEMILL_CORPUS")
    source = Path(corpus, "lafan1") if corpus else PROJECT / "data/samples"
    files = sorted(source.rglob("*.bvh"))
    if not files:
        parser.error(f"there are no BVH files in {source}")
    return files


def main() -> None:
    names = [measure.__name__ for measure in MEASUREMENTS]
    parser = argparse.ArgumentParser(description="Measure whole posemill commands.")
    parser.add_argument("only", nargs="*", help=f"any of {', '.join(names)}; default: all")
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/posemill")
    options = parser.parse_args()
    if unknown := set(options.only) - set(names):
        parser.error(f"no such measurement: {', '.join(sorted(unknown))}")
    files = source_files(parser, options.binary)

    print(f"{len(files)} files, taken {COPIES} times")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.binary.resolve(), files, Path(scratch))
        for measure in MEASUREMENTS:
            if measure.__name__ in (options.only or names):
                for case, figure in measure(bench):
                    print(f"{measure.__name__:14}{case:18}{figure}", flush=True)


if __name__ == "__main__":
    main()
