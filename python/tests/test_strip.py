"""`posemill view -o x.svg`, read back as XML and held to positions that are known beforehand."""

import re
import shlex
import subprocess
from xml.etree import ElementTree

import numpy as np
import posemill
import pytest
from browser import HOSTILE_STEM
from running import POSEMILL, REPOSITORY
from test_clip import WALK
from test_features import posemill as command

BLUE, ORANGE = "#2f7fd6", "#ee8420"
# Metres: both ends are rounded to 0.1 pixel, and so is the scale bar.
TOLERANCE = 0.01


def strip(folder, *arguments):
    result = command("view", *arguments, "-o", folder / "strip.svg")
    assert result.returncode == 0, result.stderr
    return ElementTree.parse(folder / "strip.svg").getroot()


def find(element, kind):
    return element.findall(f".//*[@class='{kind}']")


def numbers(text):
    return np.array(re.findall(r"-?[\d.]+", text), float)


def bones(svg, row=0):
    """For each pose of a row, its bones' colours and ends in metres: (right of centre, up)."""
    ruler, label = list(find(svg, "key")[0])[:2]
    scale = numbers(ruler.get("d"))[3] / numbers(label.text)[0]
    row = find(svg, "row")[row]
    floor = numbers(find(row, "floor")[0].get("d"))[1]
    for pose in find(row, "pose"):
        origin = float(pose.find("{*}text").get("x")), floor
        paths = pose.findall("{*}path")
        ends = np.array([numbers(path.get("d")).reshape(2, 2) for path in paths])
        yield [path.get("stroke") for path in paths], (ends - origin) * [1, -1] / scale


def distances(points, ends):
    """From each point to the nearest end of a bone."""
    return np.linalg.norm(points[:, None] - ends.reshape(-1, 2), axis=-1).min(axis=1)


def dog(folder, path, name="dog"):
    """A rigid body that faces +X, under a dummy root. Its left is -Z."""
    joints = [
        ("dummy", -1, (0, 0, 0)),
        ("body", 0, (0, 0.5, 0)),
        ("chest", 1, (0.6, 0, 0)),
        ("nose", 2, (0.3, 0.2, 0)),
        ("left_hind", 1, (0, -0.5, -0.1)),
        ("right_hind", 1, (0, -0.5, 0.1)),
        ("left_fore", 2, (0, -0.5, -0.1)),
        ("right_fore", 2, (0, -0.5, 0.1)),
    ]
    names, parents, offsets = zip(*joints, strict=True)
    translations = np.tile(np.array(offsets, "float32"), (len(path), 1, 1))
    translations[:, 1] += path
    rotations = np.tile([1.0, 0, 0, 0], (len(path), len(names), 1))
    posemill.Clip(
        names=names,
        parents=parents,
        offsets=offsets,
        rotations=rotations,
        translations=translations,
        fps=10,
        id=name,
    ).save(folder / f"{name}.npz")
    return folder / f"{name}.npz"


def leap(distance):
    time = np.linspace(0, 1, 8)
    return np.stack([distance * time, 2 * time * (1 - time), 0 * time], axis=1)


@pytest.mark.parametrize("distance", [0, 5])
def test_a_leaping_dog_is_seen_from_its_right_whether_it_travels_or_not(tmp_path, distance):
    svg = strip(tmp_path, dog(tmp_path, leap(distance)))
    outline = np.array([(0, 0), (0, 0.5), (0.6, 0.5), (0.9, 0.7), (0.6, 0)])
    for (colours, ends), height in zip(bones(svg), leap(0)[:, 1], strict=True):
        assert len(ends) == 6, "the dummy root has no bone"
        assert distances(outline + np.array([0, height]), ends).max() < TOLERANCE
        assert colours[:2] == [BLUE] * 2 and colours[-2:] == [ORANGE] * 2
    times = [pose.find("{*}text").text for pose in find(svg, "pose")]
    assert times == [f"0.{tenths}0 s" for tenths in range(8)]


def test_rows_share_a_scale_and_stay_inside_the_picture(tmp_path):
    svg = strip(tmp_path, dog(tmp_path, leap(5)), WALK)
    clip = posemill.load(WALK)
    travel = (clip.root_position[-1] - clip.root_position[0]) * [1, 0, 1]
    frames = np.linspace(0, len(clip) - 1, 8).round().astype(int)
    for (_, ends), at in zip(bones(svg, row=1), clip.positions[frames], strict=True):
        seen = np.stack([(at - at[0]) @ travel / np.linalg.norm(travel), at[:, 1]], axis=1)
        assert distances(seen, ends).max() < TOLERANCE
    assert distances(np.array([(0.9, 0.7)]), next(bones(svg))[1]) < TOLERANCE
    paths = [path for pose in find(svg, "pose") for path in pose.findall("{*}path")]
    pixels = np.array([numbers(path.get("d")) for path in paths]).reshape(-1, 2)
    assert (pixels > 0).all() and (pixels < numbers(svg.get("viewBox"))[2:]).all()

    down = clip.apply("contacts").contacts[frames].sum(axis=1)
    assert [len(find(pose, "contact")) for pose in find(svg, "pose")[8:]] == down.tolist()


def test_one_frame_is_one_pose_and_a_name_stays_text(tmp_path):
    svg = strip(tmp_path, dog(tmp_path, np.zeros((1, 3)), name=f"{HOSTILE_STEM}&\x01"))
    assert len(find(svg, "pose")) == 1
    assert [name.text for name in find(svg, "name")] == [f"{HOSTILE_STEM}&\ufffd"]


def test_the_flags_choose_the_times_and_the_eye(tmp_path):
    path = dog(tmp_path, leap(5))
    svg = strip(tmp_path, path, "--poses", "3", "--start", "0.2", "--end", "0.6", "--three-quarter")
    assert [pose.find("{*}text").text for pose in find(svg, "pose")] == [
        "0.20 s",
        "0.40 s",
        "0.60 s",
    ]
    colours, ends = next(bones(svg))
    for colour, across in [(BLUE, 0.1), (ORANGE, -0.1)]:
        paws = [((ahead + across) / np.sqrt(2), leap(5)[2, 1]) for ahead in (0, 0.6)]
        assert distances(np.array(paws), ends[np.array(colours) == colour]).max() < TOLERANCE


def test_overlaid_clips_share_a_row_until_the_shorter_ends(tmp_path):
    short, long = dog(tmp_path, leap(5)[:3], "short"), dog(tmp_path, leap(5), "long")
    svg = strip(tmp_path, short, long, "--overlay")
    assert [(name.text, name.get("fill")) for name in find(svg, "name")] == [
        ("short", BLUE),
        ("long", ORANGE),
    ]
    assert [set(colours) for colours, _ in bones(svg)] == [{BLUE, ORANGE}] * 3 + [{ORANGE}] * 5


def test_the_manual_shows_what_its_commands_draw(tmp_path):
    (tmp_path / "data").symlink_to(REPOSITORY / "data")
    page = (REPOSITORY / "docs/reference/viewing.md").read_text()
    [block] = [block for block in re.findall(r"(?s)```sh\n(.*?)```", page) if "jump.svg" in block]
    for line in block.replace("\\\n", " ").splitlines():
        words = [POSEMILL, *shlex.split(line)[1:]]
        subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    assert (tmp_path / "out/jump.svg").read_text() == (REPOSITORY / "docs/jump.svg").read_text()
