"""Measures reach the dataset, DuckDB and Python, and `filter` sets clips aside by them."""

import json
import re

import duckdb
import numpy as np
import posemill
import pytest
from browser import NARROW, screenshot
from playwright.sync_api import expect
from running import REPOSITORY
from test_clip import WALK
from test_features import run

QUALITY = {"op": "quality"}
NO_POPS = {"op": "filter", "max": {"quality.pop_m": 0.1}}
POP_FRAME = 100


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """A sound walk, and one whose root leaps 30 cm aside."""
    folder = tmp_path_factory.mktemp("takes")
    lines = WALK.read_text().splitlines()
    first = next(n for n, line in enumerate(lines) if line.startswith("Frame Time")) + 1
    for n in range(first + POP_FRAME, len(lines)):
        x, rest = lines[n].split(maxsplit=1)
        lines[n] = f"{float(x) + 30} {rest}"
    (folder / "popped.bvh").write_text("\n".join(lines) + "\n")
    (folder / "sound.bvh").write_text(WALK.read_text())
    return folder


def test_the_manual_s_queries_give_what_python_gives(takes, tmp_path, monkeypatch):
    assert run(tmp_path, QUALITY, source=takes).returncode == 0
    monkeypatch.chdir(tmp_path)
    manual = (REPOSITORY / "docs/reference/quality.md").read_text()
    worst, wide = (duckdb.sql(sql) for sql in re.findall(r"(?s)```sql\n(.*?)```", manual))
    measures = posemill.load(takes / "popped.bvh").apply("quality").measures
    assert measures["quality.pop_m"] == pytest.approx(0.3, abs=0.02)
    skate = pytest.approx(measures["quality.skate_m_per_s"])
    assert worst.fetchall()[0] == ("popped", skate, measures["quality.skate_frame"])
    row = wide.filter("clip_id = 'popped'").to_arrow_table().to_pylist()[0]
    assert {name: row[name] for name in measures} == pytest.approx(measures)
    assert all(f"`{name.removeprefix('quality.')}`" in manual for name in measures)


def test_a_filtered_clip_has_its_reason_and_passes_strict(takes, tmp_path):
    ran = run(tmp_path, QUALITY, NO_POPS, {"op": "segment"}, QUALITY, source=takes)
    assert ran.returncode == 0, ran.stderr
    line = json.loads((tmp_path / "out/rejected.jsonl").read_text())
    assert (line["clip_id"], line["code"], line["filtered"]) == ("popped", "filter.measure", True)
    assert f"over `max` (0.1), worst at frame {POP_FRAME}" in line["message"]
    pieces = posemill.load(takes / "sound.bvh").apply_all("segment")
    stored = posemill.Dataset(tmp_path / "out")
    for piece in pieces:
        assert stored[piece.id].measures == piece.apply("quality").measures


@pytest.mark.parametrize(
    ("stages", "words"),
    [
        ([NO_POPS], "`quality.pop_m` needs a `quality` stage before `filter`"),
        ([QUALITY, {"op": "smooth"}, NO_POPS, QUALITY], "after any that changes the motion"),
        ([QUALITY, {"op": "filter", "max": {"quality.pop": 1}}], "did you mean `quality.pop_m`"),
        ([QUALITY, {"op": "filter", "max": {"jitter_m": 1}}], "did you mean `quality.jitter_m`"),
        ([{"op": "filter", "min": {"length": 1}}], "did you mean `length_s`"),
        ([{"op": "filter", "min": {"length_s": "1"}}], "`length_s` must be a number"),
        ([{"op": "filter", "max": {"mirror.miss_m": 1}}], "needs a `mirror` stage"),
        ([{"op": "filter", "keep": {"actor": ["a"]}}], "no clip can have the label `actor`"),
        ([QUALITY, {"op": "segment"}], "`segment` would leave what `quality` found untrue"),
        ([QUALITY, {"op": "root", "floor": True}], "`root` would leave"),
        ([{"op": "quality", "tolerance_m": -1}], "from 0 up"),
        ([{"op": "quality", "scene": "nowhere.toml"}], "nowhere.toml"),
    ],
)
def test_a_wrong_recipe_is_refused_before_any_work(stages, words, tmp_path):
    ran = run(tmp_path, *stages)
    assert ran.returncode == 1
    assert words in ran.stderr
    assert not (tmp_path / "out").exists()


def test_a_scene_takes_the_place_of_the_floor():
    clip = posemill.load(WALK)
    sole = clip.apply("quality").measures["quality.floating_m"]
    cellar = {"plane": [{"point": [0, -0.2, 0]}]}
    found = clip.apply("quality", scene=cellar).measures
    assert found["quality.floating_m"] == pytest.approx(sole + 0.2, abs=1e-4)

    # A wall across the last half metre of the walk.
    joints = [clip.names.index(name) for name in clip.roles.values()]
    hips = clip.positions[:, clip.names.index(clip.roles["hips"])]
    way = (hips[-1] - hips[0]) * [1, 0, 1]
    way /= np.linalg.norm(way)
    point = hips[-1] - 0.5 * way
    depths = ((clip.positions[:, joints] - point) @ way).max(axis=1)
    inside = depths[depths > 0.01]
    scene = {"plane": [{}, {"point": point.tolist(), "normal": (-way).tolist()}]}
    found = clip.apply("quality", scene=scene).measures
    expected = {
        "share": len(inside) / len(clip),
        "p50_m": np.median(inside),
        "p95_m": np.percentile(inside, 95),
        "max_m": depths.max(),
        "longest_s": len(inside) / clip.fps,
        "frame": depths.argmax(),
    }
    got = {name: found[f"quality.penetration_{name}"] for name in expected}
    assert got == pytest.approx(expected, abs=1e-4)


def test_a_clip_keeps_its_measures_only_while_they_are_true():
    clip = posemill.load(WALK).apply("quality")
    kept = clip.apply("contacts").apply("root", face_forward=True)[:]
    assert kept.measures == clip.measures
    sizes = {name: value for name, value in clip.measures.items() if not name.endswith("_frame")}
    again = kept.apply("quality").measures
    assert {name: again[name] for name in sizes} == pytest.approx(sizes, abs=1e-4)
    assert clip.apply("smooth").measures == clip[:50].measures == {}


def test_filter_on_one_clip_is_checked_and_gives_its_reason():
    clip = posemill.load(WALK)
    with pytest.raises(posemill.RecipeError, match="needs a `quality` stage"):
        clip.apply("filter", max={"quality.pop_m": 1})
    with pytest.raises(posemill.RecipeError, match="did you mean"):
        clip.apply("quality").apply("filter", max={"quality.pops": 1})
    with pytest.raises(posemill.Error, match="under `min`") as caught:
        clip.apply("filter", min={"length_s": 60})
    assert caught.value.code == "filter.measure"


def test_the_report_stops_the_worst_clip_at_its_fault(browser, takes, tmp_path):
    assert run(tmp_path, {"op": "mirror"}, QUALITY, source=takes).returncode == 0
    page = browser.open(tmp_path / "out/report.html", NARROW)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW[0]
    plots = page.locator(".plot b").all_inner_texts()
    assert "quality.pop_m" in plots
    assert not any(title.endswith("_frame") for title in plots)
    # A take and its mirror are listed once, and a clip without the fault not at all.
    jitter = page.locator("#offenders tr", has_text="quality.jitter_m").locator("td div")
    names = [name.strip().removesuffix("@mirror") for name in jitter.all_inner_texts()]
    assert names == ["popped", "sound"]
    pops = page.locator("#offenders tr", has_text="quality.pop_m").locator("td")
    expect(pops).to_have_count(1)
    pops.get_by_text(f"frame {POP_FRAME}").click()
    expect(page.locator(".viewer-caption")).to_contain_text("quality.pop_m is 0.3")
    expect(page.locator(".viewer-readout")).to_contain_text(str(POP_FRAME))
    screenshot(page, "quality")
