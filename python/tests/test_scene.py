"""Scenes and goals in the viewer, in a dataset and in its report."""

import json
import re
from base64 import b64decode

import numpy as np
import posemill
import pytest
from browser import picture, screenshot
from running import SAMPLES
from test_viewer import command, creature, shows

WALK = SAMPLES / "studio/walk1_subject1.bvh"
LAND = "[[height_field]]\npath = 'land.npy'\ncell_m = 0.1\norigin = [-15, 0, -15]\n"
LOOK = {"op": "look_at", "target": [0, 1.6, 2]}
MIDDLE = """canvas => [...canvas.getContext("2d")
    .getImageData(canvas.width / 2 + 150, canvas.height / 3, 1, 1).data]"""


def sketches(html):
    return json.loads(re.search(r'class="viewer-sketches">(.*?)</script>', html, re.DOTALL)[1])


def goals(track):
    paths = {goal["name"]: b64decode(goal["path"]) for goal in track["goals"]}
    return {name: np.frombuffer(path, "<f4").reshape(-1, 3) for name, path in paths.items()}


def hills(x, z):
    return 0.03 * np.sin(2 * x) + 0.02 * np.cos(z)


@pytest.fixture
def land(tmp_path):
    (tmp_path / "set").mkdir()
    steps = np.linspace(-15, 15, 301)
    np.save(tmp_path / "set/land.npy", hills(*np.meshgrid(steps, steps)))
    (tmp_path / "set/land.toml").write_text(LAND)
    return tmp_path / "set/land.toml"


def run(folder, *stages):
    return posemill.run({"input": {"paths": [str(WALK)]}, "stage": list(stages)}, output=folder)


def test_large_terrain_makes_a_small_page_that_is_true_to_its_heights(land, tmp_path):
    plain = command(tmp_path, WALK)["bytes"]
    assert command(tmp_path, WALK, "--scene", "set/land.toml")["bytes"] < plain + 350_000
    [sketch] = sketches((tmp_path / "view.html").read_text())
    x, y, z = np.array(sketch["vertices_mm"]).T / 1000
    assert sketch["simplified"]
    assert np.abs(y - hills(x, z)).max() < 0.003
    assert sketches(posemill.view(WALK, scene=land).html) == [sketch]


def test_a_bad_scene_is_refused_with_its_place(land, tmp_path):
    np.save(land.with_suffix(".npy"), np.full((2, 2), np.nan))
    with pytest.raises(posemill.Error, match=r"land.toml:2: .*land.npy: the height at \[0, 0\]"):
        run(tmp_path / "dataset", {"op": "quality", "scene": land})
    assert not (tmp_path / "dataset").exists()
    with pytest.raises(posemill.Error, match=r"scene.sphere.0.radius: `radius`: must be from"):
        posemill.view(WALK, scene={"sphere": [{"center": [0, 0, 0], "radius": 0}]})
    assert "view.format" in str(command(tmp_path, WALK, "--scene", land, "-o", "strip.svg"))


def test_a_dataset_and_its_report_show_the_scene_and_goals_with_no_scene_file(
    land, tmp_path, browser
):
    grip = {"op": "reach", "hand": "left_wrist", "target_joint": "hips", "target": [0.1, 0.2, 0.3]}
    dataset = run(tmp_path / "dataset", grip, LOOK, {"op": "quality", "scene": land})
    land.unlink()
    clip = dataset[0]
    pages = [posemill.view(dataset).save(tmp_path / "view.html"), tmp_path / "dataset/report.html"]
    for path in pages:
        html = path.read_text()
        [track] = shows(html)[0]["tracks"]
        assert (len(sketches(html)), track["sketch"]) == (1, 0)
        found = goals(track)
        assert np.allclose(found["look_at"], [LOOK["target"]])
        wrist = clip.positions[track["first"], clip.names.index(clip.roles["left_wrist"])]
        assert np.abs(found["left_wrist"][0] - wrist).max() < 0.005
        page = browser.open(path, reduced_motion="reduce")
        assert "goal" in page.locator(".viewer-legend").inner_text()
        screenshot(page, f"scene_{path.stem}")


def test_a_changed_height_field_makes_the_dataset_stale(land, tmp_path):
    def heights():
        dataset = run(tmp_path / "dataset", {"op": "quality", "scene": land})
        return np.array(sketches(posemill.view(dataset).html)[0]["vertices_mm"])[:, 1]

    before = heights()
    np.save(land.with_suffix(".npy"), np.load(land.with_suffix(".npy")) + 0.1)
    assert heights().mean() - before.mean() == pytest.approx(100, abs=5)


def test_what_a_later_stage_leaves_untrue_is_not_shown(tmp_path):
    mirrored = run(tmp_path / "dataset", LOOK, {"op": "mirror"})
    tracks = [show["tracks"][0] for show in shows(posemill.view(mirrored).html)]
    assert [list(goals(track)) for track in tracks] == [["look_at"], []]
    run(tmp_path / "dataset", LOOK, {"op": "root"})
    assert not (tmp_path / "dataset/scenery.json").exists()


def test_the_nearest_surface_is_drawn_whatever_the_order_of_the_shapes(browser, tmp_path):
    def opened(*boxes):
        page = posemill.view(creature(frames=1), scene={"box": list(boxes)})
        return browser.open(page.save(tmp_path / "page.html"), reduced_motion="reduce")

    def colour(*boxes):
        page = opened(*boxes)
        picture(page)
        return page.locator("canvas").first.evaluate(MIDDLE)

    wall = {"center": [0, 0, -0.5], "size": [40, 40, 0.1]}
    behind = {"center": [0, 0, -1], "size": [40, 40, 0.1], "rotation_deg": [0, 0, 30]}
    assert colour(wall)[3] == 255
    assert picture(opened(behind)) != picture(opened(wall))
    assert colour(wall, behind) == colour(behind, wall) == colour(wall)
