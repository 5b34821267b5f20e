"""The report of a run, in a browser, against what pyarrow reads from the dataset."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import posemill
import pyarrow.parquet as pq
import pytest
from browser import HOSTILE, HOSTILE_STEM, NARROW, picture, screenshot
from playwright.sync_api import expect
from running import command_line

SAMPLES = Path(__file__).resolve().parents[2] / "data/samples"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    inputs = shutil.copytree(SAMPLES, folder / "in")
    walk = min(inputs.glob("studio/walk*.bvh")).read_text()
    # A wrong `Frames:` gives the clip a note, so that it plays.
    odd = walk.replace("JOINT Head", f"JOINT {HOSTILE}").replace("Frames: ", "Frames: 9")
    assert HOSTILE in odd
    (inputs / f"{HOSTILE_STEM}.bvh").write_text(odd)
    (inputs / f"{HOSTILE_STEM} empty.bvh").write_text("")
    recipe = {
        "input": {
            "paths": [str(inputs)],
            "rule": [{"match": "studio/*", "labels": {HOSTILE: HOSTILE}}],
        },
        "stage": [{"op": "mirror"}, {"op": "contacts"}],
    }
    with pytest.warns(posemill.RefusedInputsWarning):
        return posemill.run(recipe, output=folder / "out")


@pytest.fixture
def page(browser, dataset):
    page = browser.open(dataset.path / "report.html")
    expect(page.locator("#clips tbody tr")).to_have_count(25)
    return page


def rows(page, table="#clips"):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return page.locator(f"{table} tbody tr").evaluate_all(cells)


def clips(dataset):
    return pq.read_table(dataset.path / "clips.parquet").to_pylist()


def test_the_figures_are_those_of_the_parquet_files(page, dataset):
    stored = clips(dataset)
    frames = sum(clip["frames"] for clip in stored)
    figures = page.locator(".figures dd").all_inner_texts()
    assert figures[1:] == [str(len(stored)), f"{frames:,}", "17", "1"]
    splits = {row[0]: int(row[1]) for row in rows(page, ".breakdown >> nth=0 >>")}
    assert splits == {
        clip["split"]: sum(c["split"] == clip["split"] for c in stored) for clip in stored
    }

    shown = rows(page)
    page.get_by_role("button", name="Next", exact=True).click()
    for clip, row in zip(stored, shown + rows(page), strict=True):
        table = pq.read_table(dataset.path / clip["shard"]).slice(clip["row"], clip["frames"])
        skeleton = dataset.skeletons[clip["skeleton"]]
        hips = skeleton["names"].index(skeleton["roles"]["hips"])
        path = np.array(table["positions"].to_pylist()).reshape(len(table), -1, 3)[:, hips, ::2]
        path = np.vstack([path[:: round(0.2 * clip["fps"])], path[-1:]])
        speed = np.linalg.norm(np.diff(path, axis=0), axis=1).sum() * clip["fps"] / (len(table) - 1)
        share = np.mean(table["contacts"].to_pylist())
        assert row[:3] == [clip["clip_id"], clip["split"], clip["skeleton"]]
        expected = [clip["frames"] / clip["fps"], clip["fps"], speed, share]
        assert [float(cell) for cell in row[3:7]] == pytest.approx(expected, abs=0.0051)
    assert "mirror.miss_m" in page.locator(".plot b").all_inner_texts()


def test_the_table_sorts_and_searches(page, dataset):
    lengths = sorted(clip["frames"] / clip["fps"] for clip in clips(dataset))
    for expected in (lengths, lengths[::-1]):
        page.get_by_role("button", name="Length, s").click()
        assert [float(row[3]) for row in rows(page)] == pytest.approx(expected[:25], abs=0.0051)
    page.get_by_role("searchbox").first.fill("JUMP @mirror")
    ids = [clip["clip_id"] for clip in clips(dataset)]
    twins = {name for name in ids if "jump" in name and "@mirror" in name}
    assert {row[0] for row in rows(page)} == twins != set()
    page.locator("[data-search='bvh.frame_count']").click()
    assert {row[0] for row in rows(page)} == {HOSTILE_STEM, f"{HOSTILE_STEM}@mirror"}


def test_a_noted_clip_plays_and_names_stay_text(page):
    cause = page.locator(".cause", has_text="bvh.frame_count")
    expect(cause).to_contain_text("If many are missing, copy the file again")
    cause.get_by_text("play one").click()
    expect(page.locator(".viewer-caption")).to_contain_text("the header declares")
    # The first change could be the first drawing.
    for _ in range(3):
        changed = "old => document.querySelector('canvas').toDataURL() != old"
        page.wait_for_function(changed, arg=picture(page))
    expect(page.locator(".cause", has_text="file.empty")).to_contain_text(HOSTILE_STEM)
    assert [HOSTILE] in [row[:1] for row in rows(page, ".breakdown")]
    assert page.locator("img").count() == 0
    screenshot(page, "report")


def test_the_page_fits_a_phone(browser, dataset):
    page = browser.open(dataset.path / "report.html", NARROW)
    expect(page.locator("#clips tbody tr")).to_have_count(25)
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW[0]


def test_a_notebook_shows_the_summary(browser, dataset, tmp_path):
    (tmp_path / "cell.html").write_text(dataset._repr_html_(), encoding="utf-8")
    page = browser.open(tmp_path / "cell.html")
    expect(page.locator("p").first).to_contain_text(f"out: {len(clips(dataset))} clips")
    expect(page.locator("p", has_text="Refused")).to_contain_text("file.empty (1)")
    assert page.locator("img").count() == 0


ODD_STEM = "it's [a] {take} $HOME"


@pytest.fixture(scope="module")
def troubled(tmp_path_factory):
    """Pieces of takes, one with a spike at frame 100, a doubt, 30 refusals and clips set aside."""
    folder = tmp_path_factory.mktemp("troubled")
    inputs = shutil.copytree(SAMPLES / "studio", folder / "in")
    walk = inputs / "walk1_subject1.bvh"
    head, motion = walk.read_text().split("Frame Time:")
    rate, *frames = motion.splitlines()
    values = frames[100].split()
    values[6] = str(float(values[6]) + 80)
    frames[100] = " ".join(values)
    walk.write_text("\n".join([f"{head}Frame Time:{rate}", *frames, ""]))
    shutil.copy(SAMPLES / "game/walk1_subject4.bvh", inputs / f"{ODD_STEM}.bvh")
    (inputs / "stick.bvh").write_text(
        "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        "End Site\n{\nOFFSET 0 9 0\n}\n}\nMOTION\nFrames: 40\nFrame Time: 0.0333333\n"
        + "".join(f"{frame} 0 0\n" for frame in range(40))
    )
    for index in range(30):
        (inputs / f"{HOSTILE_STEM}{index}.bvh").write_text("")
    recipe = {
        "input": {
            "paths": [str(inputs)],
            "rule": [{"match": "jump*", "labels": {"kind": "jump"}}],
        },
        "stage": [
            {"op": "clean"},
            {"op": "segment", "seconds": 1.0, "keep_remainder": True},
            {"op": "filter", "drop": {"kind": ["jump"]}},
        ],
    }
    with pytest.warns(posemill.RefusedInputsWarning):
        return posemill.run(recipe, output=folder / "my data")


@pytest.fixture
def troubles(browser, troubled):
    page = browser.open(troubled.path / "report.html", reduced_motion="reduce")
    for table in ("#clips", "#rejected"):
        expect(page.locator(f"{table} tbody tr")).to_have_count(25)
    page.locator("#routine summary").click()
    return page


def every_row(page, table):
    more = page.locator(f".table-tools:has(+ .scroll {table})").get_by_text("Next")
    found = rows(page, table)
    while more.is_enabled():
        more.click()
        found += rows(page, table)
    return found


def test_each_count_leads_to_just_its_rows(troubles, troubled):
    wanted = {}
    for clip in clips(troubled):
        for code in {note["code"] for note in clip["notes"]}:
            wanted.setdefault(("#clips", code), []).append(clip["clip_id"])
    for line in map(json.loads, (troubled.path / "rejected.jsonl").read_text().splitlines()):
        wanted.setdefault(("#rejected", line["code"]), []).append(line["source"])
    assert {"rig.unit", "rig.unit_doubt", "file.empty", "filter.label"} <= {c for _, c in wanted}
    for (table, code), names in wanted.items():
        link = troubles.locator(f"[data-search='{code}']")
        link.click()
        assert [row[0] for row in every_row(troubles, table)] == names
        assert int(link.inner_text().split()[0]) == len(names)
    assert troubles.locator("img").count() == 0
    assert "`" not in troubles.inner_text("main")


def test_play_one_shows_what_the_note_is_about_under_its_title(troubles):
    titles = troubles.locator(".viewer-choice option").all_inner_texts()
    noted = [title.split(":")[0] for title in titles if title[0].islower()]
    assert noted[0].endswith("_doubt")
    for code in noted:
        troubles.locator(f".cause:has([data-search='{code}'])").get_by_text("play one").click()
        assert troubles.locator(".viewer-choice option:checked").inner_text().startswith(f"{code}:")
        assert "`" not in troubles.inner_text(".viewer-caption")
    show = json.loads(troubles.locator(".viewer-shows").text_content())[
        next(at for at, title in enumerate(titles) if title.startswith("clean.spikes"))
    ]
    [track], [mark] = show["tracks"], show["marks"]
    # The fourth piece of 30 frames holds frame 100 of the take.
    assert "90" in track["name"]
    assert track["first"] + mark["start_s"] * track["fps"] == pytest.approx(10)


def test_a_row_plays_its_clip_or_gives_a_command_that_does(troubles, tmp_path):
    held = troubles.locator("#clips a[data-show]").last
    held.click()
    assert (
        troubles.locator(".viewer-choice option:checked").inner_text().endswith(held.inner_text())
    )

    troubles.get_by_role("searchbox").first.fill("$HOME")
    other = troubles.locator("#clips a:not([data-show])").first
    other.click()
    expect(troubles.locator("#command")).to_be_visible()
    program, *words, last = shlex.split(troubles.evaluate("getSelection().toString()"))
    assert (program, last) == ("posemill", "--open")
    done = subprocess.run(command_line(*words), cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(done.stdout)["clips"] == [other.text_content()]


def test_names_stay_in_view_and_whole(browser, dataset):
    page = browser.open(dataset.path / "report.html", NARROW)
    name = page.locator("#clips .name", has_text="game/walk1_subject4").first
    left = name.bounding_box()["x"]
    assert page.locator(".scroll:has(#clips)").evaluate(
        "box => (box.scrollLeft = 300, box.scrollLeft)"
    )
    assert name.bounding_box()["x"] == pytest.approx(left, abs=1)
    lines = "parts => parts.map(part => [part.textContent, Math.round(part.offsetHeight / 20)])"
    assert name.locator("span").evaluate_all(lines) == [["game/", 1], ["walk1_subject4", 1]]
