"""Draws the manual's pictures from the samples in data/.

Needs Python 3.11 or later, posemill, matplotlib, Playwright and Chromium.
"""

import argparse
import contextlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import character
import plots
import screenshots
import strips

REPOSITORY = Path(__file__).resolve().parents[2]

#: Each function writes the file that it is given, working in a copy of the samples and recipes.
PICTURES: dict[str, Callable[[Path], None]] = {
    "character.png": character.jump,
    "comparison.webp": screenshots.comparison,
    "contacts.svg": plots.contacts,
    "explorer.webp": screenshots.explorer,
    "report.webp": screenshots.report,
    "retarget_report.webp": screenshots.retarget_report,
    "robot.svg": strips.robot,
    "skate.svg": plots.skate,
    "terrain.svg": plots.terrain,
    "vectors.svg": strips.vectors,
    "windows.svg": plots.windows,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 scripts/pictures", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every picture")
    parser.add_argument(
        "--output", type=Path, default=REPOSITORY / "docs/pictures", help="default: docs/pictures"
    )
    parser.add_argument("--list", action="store_true", help="print the names, and draw nothing")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(PICTURES)):
        parser.error(f"there is no picture {unknown[0]}; --list prints the names")
    if arguments.list:
        print(*PICTURES, sep="\n")
        return

    output = arguments.output.resolve()
    output.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or PICTURES:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for folder in ["data", "pipelines"]:
                shutil.copytree(REPOSITORY / folder, folder)
            PICTURES[name](Path(name))
            print(shutil.copyfile(name, output / name))


if __name__ == "__main__":
    main()
