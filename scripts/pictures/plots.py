"""Plots with no background, in the strips' colours, which read on white and on dark."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import posemill
import tomllib
from command import posemill as command
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

GREY = "#7b828b"
GROUND = "#b3b9c1"
SIDES = {"left": "#2f7fd6", "right": "#ee8420"}
#: Inches, which gives about the width of a strip.
WIDTH = 8.6


@contextmanager
def panels(picture: Path, rows: int, columns: int, height: float) -> Iterator[list[Axes]]:
    """Axes that share x, saved when the block ends."""
    style: list[dict[str, Any]] = [
        dict.fromkeys(
            ["text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], GREY
        ),
        {
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlelocation": "left",
            "legend.frameon": False,
            "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
            "svg.fonttype": "none",
            # Otherwise each run gives the elements other ids.
            "svg.hashsalt": "posemill",
        },
    ]
    with plt.style.context(style):
        figure = plt.figure(figsize=(WIDTH, height), layout="constrained")
        figure.subplots(rows, columns, sharex=True)
        yield figure.axes
        figure.savefig(picture, transparent=True, metadata={"Date": None})
        plt.close(figure)


def contacts(picture: Path) -> None:
    clip = posemill.load("data/samples/studio/walk1_subject1.bvh").apply("contacts").apply("gait")
    assert clip.contacts is not None and clip.phase is not None
    times = np.arange(len(clip)) / clip.fps
    points = clip.contact_points[:4]
    with panels(picture, 3, 1, height=4.4) as (height, down, phase):
        for column, (side, colour) in enumerate(SIDES.items()):
            ankle = clip.names.index(clip.roles[f"{side}_ankle"])
            height.plot(times, 100 * clip.positions[:, ankle, 1], color=colour, label=side)
            in_cycle = np.ma.masked_less(clip.phase[:, column], 0)
            phase.plot(times, in_cycle, ".", color=colour, markersize=4)
        for row, point in enumerate(points):
            colour = SIDES[point.partition("_")[0]]
            touching = clip.contacts[:, row].tolist()
            down.fill_between(times, row - 0.3, row + 0.3, where=touching, color=colour)
        height.set(ylabel="Ankle height, cm", ylim=(0, None))
        height.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
        down.set_yticks(range(len(points)), points)
        down.invert_yaxis()
        phase.set(ylabel="Phase", xlabel="Seconds")


def skate(picture: Path) -> None:
    before = posemill.load("data/faulty/skating_walk.bvh").apply("contacts")
    clips = {"Before": before, "After foot_lock": before.apply("foot_lock")}
    times = np.arange(len(before)) / before.fps
    with panels(picture, 1, 2, height=3.6) as both:
        both[1].sharey(both[0])
        for axes, (title, clip) in zip(both, clips.items(), strict=True):
            assert clip.contacts is not None
            for side, colour in SIDES.items():
                forward = clip.positions[:, clip.names.index(clip.roles[f"{side}_toe"]), 2]
                is_up = ~clip.contacts[:, clip.contact_points.index(f"{side}_toe")]
                axes.plot(times, forward, color=colour, linewidth=0.8)
                axes.plot(
                    times,
                    np.where(is_up, np.nan, forward),
                    color=colour,
                    linewidth=3.5,
                    label=f"{side} toe down",
                )
            axes.set(title=title, xlabel="Seconds", xlim=(0, 2.5), ylim=(-0.8, 4.4))
            axes.grid(axis="y", color=GREY, alpha=0.25)
        both[0].set(ylabel="Forward, m")
        both[0].legend(loc="upper left")


def terrain(picture: Path) -> None:
    command("run pipelines/terrain.toml --input data/samples/studio/walk1_subject1.bvh")
    clip = posemill.Dataset("out/terrain")[0]
    with panels(picture, 1, 1, height=3.6) as (axes,):
        for box in tomllib.loads(Path("data/terrain.toml").read_text())["box"]:
            (_, y, z), (_, height, length) = box["center"], box["size"]
            corner, slope = (z - length / 2, y - height / 2), -box.get("rotation_deg", [0])[0]
            shape = Rectangle(corner, length, height, angle=slope, rotation_point="center")
            axes.add_patch(shape).set(color=GROUND)
        for pose in clip.positions[4::16]:
            for joint, parent in list(enumerate(clip.parents))[1:]:
                name = clip.names[joint].lower()
                colour = next((SIDES[side] for side in SIDES if name.startswith(side)), GREY)
                _, y, z = pose[[parent, joint]].T
                axes.plot(z, y, color=colour, linewidth=2, solid_capstyle="round")
            _, y, z = pose[clip.names.index(clip.roles["head"])]
            axes.add_patch(Circle((z, y + 0.08), 0.09, color=GREY))
        axes.set(xlim=(-0.5, 5.3), ylim=(0, 2.4), aspect="equal")
        axes.set(xlabel="Forward, m", ylabel="Height, m")


def windows(picture: Path) -> None:
    command("run pipelines/train.toml --input data/samples/studio/turn*")
    dataset = posemill.Dataset("out/train")
    titles: dict[Literal["body"] | None, str] = {None: "As stored", "body": 'With align="body"'}
    with panels(picture, 1, 2, height=2.6) as both:
        both[1].sharey(both[0])
        for axes, (align, title) in zip(both, titles.items(), strict=True):
            for window in dataset.windows(24, 28, "all", align=align):
                x, _, z = window["hips_position"].T
                axes.plot(x, z, color=SIDES["left"], linewidth=1.2)
                axes.plot(x[0], z[0], ".", color=SIDES["right"], zorder=3)
            axes.set(title=title, xlabel="X, m", aspect="equal")
        both[0].set(ylabel="Z, m")
