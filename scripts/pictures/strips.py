"""Strips of poses, which `posemill view` draws. A row is named after its file."""

import shutil
from pathlib import Path

from command import posemill


def robot(picture: Path) -> None:
    model = "data/robots/miller.xml"
    shutil.copy("data/samples/studio/jump1_subject3.bvh", "person.bvh")
    posemill(f"retarget person.bvh --to {model} --output .")
    shutil.move("person.csv", "robot.csv")
    posemill(
        f"view person.bvh robot.csv --robot {model}"
        f" --start 0.5 --end 2 --poses 9 --three-quarter -o {picture}"
    )


def vectors(picture: Path) -> None:
    shutil.copy("data/samples/game/walk1_subject4.bvh", "source.bvh")
    posemill("convert source.bvh decoded_from_263_values.npy --layout humanml3d")
    posemill(f"view source.bvh decoded_from_263_values.npy --end 1.05 --poses 8 -o {picture}")
