"""Measures the explorer on a large dataset: the time to open and to answer, and memory. Linux.

    python benches/explorer.py DATASET

If DATASET is not there, it is first made of 100,000 short clips, and is kept for the next time.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from scale import clips
from whole_job import PROJECT, source_files

RECIPE = PROJECT / "benches" / "explorer.toml"
# As many as a laptop's screen shows.
PREVIEWS = 32
SEARCHES = [{"sort": "worst"}, {"q": "subject3 -id:7"}, {"q": "pop_ratio>0.1", "sort": "length_s"}]


def ask(url: str, route: str, **query: str) -> Any:
    with build_opener(ProxyHandler({})).open(f"{url}{route}?{urlencode(query)}") as answer:
        return json.load(answer) if route else answer.read()


def measure(binary: Path, dataset: Path) -> None:
    last = time.perf_counter()

    def lap(name: str) -> None:
        nonlocal last
        print(f"{name:51} {time.perf_counter() - last:.2f} s", flush=True)
        last = time.perf_counter()

    command = [str(binary), "view", str(dataset), "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        try:
            url = server.stdout.readline().strip()
            listed = [ask(url, route) for route in ("", "status", "overview", "clips")][-1]
            lap(f"from the start to the first page of {listed['total']:,} clips")
            for query in SEARCHES:
                ask(url, "clips", **query)
                lap(json.dumps(query))
            worst = ask(url, "clips", sort="worst", state="kept")["clips"][:PREVIEWS]
            for clip in worst:
                ask(url, "preview", id=clip["id"])
            lap(f"previews of the {len(worst)} worst")
            for beside in ("", "source", "repairs", "twins"):
                shown = ask(url, "clip", id=worst[0]["id"], beside=beside)
                lap(f"one clip {beside} {shown['remark'] or ''}")
            status = Path(f"/proc/{server.pid}/status").read_text(encoding="utf-8")
            peak_kb = int(status.split("VmHWM:")[1].split()[0])
            print(f"{'peak memory':52}{peak_kb * 1024 / 1e6:.0f} MB")
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the explorer on a large dataset.")
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--binary", type=Path, default=PROJECT / "target/release/posemill")
    options = parser.parse_args()
    if not options.dataset.exists():
        # The inputs stay too, since a clip plays beside its source.
        inputs = Path(tempfile.mkdtemp(prefix="inputs-", dir=options.dataset.parent))
        clips(source_files(parser, options.binary), inputs, 1)
        places: list[str | Path] = ["--input", inputs, "--output", options.dataset]
        subprocess.run([options.binary, "run", RECIPE, *places], check=True)
    measure(options.binary, options.dataset)


if __name__ == "__main__":
    main()
