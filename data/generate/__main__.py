"""Writes the clips, their contacts and the models, or checks that they are current."""

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import hero
import weapon_rig
from anatomy import SIDES, Body
from box_model import model
from bvh_text import bvh_text
from faults import floating, frozen, noisy, popping, skating
from gaits import run, turn, walk
from jumps import jump
from posing import Pose
from rigs import game, studio
from weapon_clips import library

from robot import robot_files

# Thigh, shin, torso, arm, hip width and shoulder width, a style; the rig; what the subject does.
SUBJECTS = {
    "subject1": (Body(0.43, 0.42, 0.50, 0.54, 0.18, 0.37), studio, (walk, run, turn, jump)),
    "subject2": (
        Body(0.38, 0.36, 0.46, 0.48, 0.18, 0.33, (12, 50, 15, 20, 70, 12)),
        studio,
        (walk, run, turn, jump),
    ),
    "subject3": (
        Body(0.48, 0.46, 0.54, 0.60, 0.19, 0.41, (12, 15, 95, 85, 20, 12)),
        studio,
        (walk, run, jump),
    ),
    "subject4": (
        Body(0.39, 0.42, 0.53, 0.56, 0.21, 0.42, (35, 70, 60, 25, 25, 40)),
        game,
        (walk, run, turn, jump),
    ),
}
# The samples that also have a copy in faulty/, and what is wrong with it.
FAULTS = {
    "studio/walk1_subject1": skating,
    "studio/turn1_subject1": popping,
    "studio/walk1_subject2": noisy,
    "studio/jump1_subject3": floating,
    "studio/run1_subject2": frozen,
}


def files() -> Iterator[tuple[str, bytes]]:
    """Each file's path and content."""
    for subject, (body, fit_rig, themes) in SUBJECTS.items():
        rig = fit_rig(body)
        for theme in themes:
            performance = theme(body)
            frames = range(round(performance.seconds * rig.fps))
            poses = [performance.at(frame / rig.fps) for frame in frames]
            clip = f"{rig.name}/{theme.__name__}1_{subject}"
            yield f"samples/{clip}.bvh", bvh_text(rig, poses).encode()
            yield f"contacts/{clip}.json", contacts_text(poses).encode()
            if fault := FAULTS.get(clip):
                name = f"{fault.__name__}_{theme.__name__}"
                yield f"faulty/{name}.bvh", bvh_text(rig, fault(poses)).encode()
    yield "characters/hero.glb", model("hero", hero.BONES)
    yield "weapon/rifle.glb", model("rifle", weapon_rig.BONES)
    yield "weapon/rifle.anim.glb", library()
    yield from robot_files()


def contacts_text(poses: Sequence[Pose]) -> str:
    flags = {}
    for side in SIDES:
        flags[f"{side}_heel"] = "".join(str(int(pose.feet[side].heel_down)) for pose in poses)
        flags[f"{side}_toe"] = "".join(str(int(pose.feet[side].toe_down)) for pose in poses)
    return json.dumps(flags, indent=2) + "\n"


def holds(path: Path, content: bytes) -> bool:
    """Git may have given a text file the line ends of Windows."""
    found = path.read_bytes()
    return content in (found, found.replace(b"\r\n", b"\n"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 data/generate", description=__doc__)
    data = Path(__file__).resolve().parent.parent
    parser.add_argument("folder", nargs="?", type=Path, default=data, help="default: data/")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail if a file differs"
    )
    arguments = parser.parse_args()

    stale = 0
    for name, content in files():
        path = arguments.folder / name
        if not arguments.check:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        elif not path.is_file() or not holds(path, content):
            print(f"{path} is not what `{parser.prog}` writes", file=sys.stderr)
            stale += 1
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
