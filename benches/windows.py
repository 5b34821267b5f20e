"""Measures random windows from a large dataset: speed and private memory. Linux only.

    python benches/windows.py [DATASET] [--gigabytes 1.1] [--compression none]

Needs a release build of the Python package. Without DATASET it builds one from copies of the input.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import posemill

PROJECT = Path(__file__).resolve().parent.parent
LENGTH = 64
BATCH = 64
# Each rate is the median of this many rounds.
REPEATS = 5
CASES: dict[str, dict[str, Any]] = {
    "as stored": {},
    "aligned, turned and normalised": {"align": "body", "turn": 180, "normalize": True},
}


def shard_bytes(dataset: Path) -> int:
    return sum(shard.stat().st_size for shard in dataset.glob("frames/*/*.parquet"))


def build(scratch: Path, gigabytes: float, compression: str) -> Path:
    """Runs the whole job in another process, whose memory is not counted."""
    corpus = os.environ.get("POSEMILL_CORPUS")
    source = Path(corpus, "lafan1") if corpus else PROJECT / "data/samples/studio"
    recipe, inputs, output = scratch / "recipe.toml", scratch / "inputs", scratch / "dataset"
    job = (PROJECT / "benches/whole_job.toml").read_text(encoding="utf-8")
    recipe.write_text(f'{job}compression = "{compression}"\n', encoding="utf-8")

    def run(copies: range) -> None:
        for copy in copies:
            (inputs / str(copy)).mkdir(parents=True)
            for file in source.glob("*.bvh"):
                (inputs / str(copy) / file.name).symlink_to(file.resolve())
        command: list[str | Path] = [sys.executable, "-m", "posemill", "run", recipe]
        subprocess.run([*command, "--input", inputs, "--output", output], check=True, stdout=2)

    run(range(1))
    run(range(1, int(gigabytes * 1e9 / shard_bytes(output)) + 1))
    return output


def memory_mb(key: str) -> float:
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    return int(status.split(f"{key}:")[1].split()[0]) * 1024 / 1e6


def rate(windows: posemill.Windows, count: int) -> float:
    """Windows for each second of CPU time, the kernel's included, read one at a time."""
    indexes = [random.randrange(len(windows)) for _ in range(count)]
    started = time.process_time()
    for first in range(0, count, BATCH):
        # A batch is held at once, as a loader holds it.
        _ = [windows[index] for index in indexes[first : first + BATCH]]
    return count / (time.process_time() - started)


def measure(path: Path, count: int) -> None:
    dataset = posemill.Dataset(path)
    print(f"{dataset}, {shard_bytes(path) / 1e9:.2f} GB of shards")
    for name, options in CASES.items():
        started = time.perf_counter()
        windows = dataset.windows(LENGTH, split="all", **options)
        opening_s = time.perf_counter() - started
        speed = median(rate(windows, count) for _ in range(REPEATS))
        print(f"{name}: {speed:,.0f} windows per CPU second, opened in {opening_s:.2f} s")
    print(windows)
    print(f"private memory: {memory_mb('RssAnon'):.0f} MB")
    print(f"peak memory, shared libraries included: {memory_mb('VmHWM'):.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", nargs="?", type=Path)
    parser.add_argument("--gigabytes", type=float, default=1.1)
    parser.add_argument("--compression", choices=["none", "lz4", "zstd"], default="none")
    parser.add_argument("--windows", type=int, default=20_000, help="in each round")
    asked = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        path = asked.dataset or build(Path(scratch), asked.gigabytes, asked.compression)
        measure(path, asked.windows)


if __name__ == "__main__":
    main()
