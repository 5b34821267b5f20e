"""The explorer in a browser, used as a newcomer would."""

import csv
import os
import re
import subprocess

import posemill
import pytest
from browser import HOSTILE, HOSTILE_STEM, NARROW, picture, screenshot
from exploring import POP_FRAME, build, served, write_take
from playwright.sync_api import expect
from running import POSEMILL, until

RECIPE = """
input.table = "captions.csv"
stage = [{ op = "smooth" }, { op = "quality" }, { op = "filter", min = { length_s = 1 } }]
"""
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    for name in [HOSTILE_STEM, "copy"]:
        write_take(folder / f"takes/{name}.bvh")
    write_take(folder / "takes/short.bvh", frames=20)
    (folder / "takes/broken.bvh").write_text(f"HIERARCHY\n{HOSTILE_STEM}", encoding="utf-8")
    captions = f"file,caption,{HOSTILE_STEM}\n{HOSTILE_STEM},{HOSTILE},{HOSTILE}\n"
    (folder / "captions.csv").write_text(captions, encoding="utf-8")
    with served(build(folder, RECIPE)) as url:
        yield url


def playing(page, *names):
    """Waits until the viewer has tracks of these names."""
    shown = "document.querySelector('.viewer').viewer.tracks.map(track => track.name)"
    until(lambda: page.evaluate(shown) == list(names))


def test_a_newcomer_rebuilds_without_the_ten_worst(browser, tmp_path):
    folder = tmp_path / "it's mine"
    pops_cm = {f"take{number:02}": 15 + 5 * (number * 5 % 12) for number in range(12)}
    for name, pop_cm in pops_cm.items():
        write_take(folder / f"takes/{name}.bvh", pop_cm)
    worst_first = sorted(pops_cm, key=pops_cm.get, reverse=True)
    dataset = build(folder, "")
    with served(dataset) as url:
        page = browser.open(url, reduced_motion="reduce")
        expect(page.locator(".clip")).to_have_count(12)
        page.get_by_role("button", name="Worst first").click()
        expect(page.locator(".clip b")).to_have_text(worst_first)
        expect(page.locator("footer")).to_contain_text("B bad")
        for name in worst_first[:10]:
            page.keyboard.press("j")
            playing(page, name)
            expect(page.locator(".viewer-readout")).to_contain_text(f"{POP_FRAME / 30 - 1.5:.2f} s")
            page.keyboard.press("b")
        # One too many, pressed without waiting.
        page.keyboard.type("jb")
        expect(page.locator("#marked")).to_contain_text("11 marked bad")
        page.keyboard.press("u")
        expect(page.locator(".clip[data-verdict=bad]")).to_have_count(10)
        screenshot(page, "explorer-marked")

        (tmp_path / "posemill").symlink_to(POSEMILL)
        path = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(page.inner_text("#rebuild"), shell=True, check=True, env=path)
        assert {row["clip_id"] for row in posemill.Dataset(dataset).clips} == {*worst_first[10:]}
        expect(page.locator("#counts")).to_have_text("2 clips, 10 set aside")
        page.close()


def test_markup_stays_text_and_the_address_holds_the_state(browser, url):
    page = browser.open(url)
    page.keyboard.press("/")
    page.keyboard.type("caption:onerror")
    expect(page.locator(".clip")).to_have_count(1)
    page.keyboard.press("Enter")
    page.keyboard.press("j")
    playing(page, HOSTILE_STEM)

    again = browser.open(page.url, color_scheme="dark")
    playing(again, HOSTILE_STEM)
    expect(again.locator(".clip")).to_have_count(1)
    expect(again.get_by_label("Search", exact=True)).to_have_value("caption:onerror")
    expect(again.locator(".clip")).to_contain_text(HOSTILE)
    expect(again.locator("#facts")).to_contain_text(HOSTILE)
    assert again.locator("img").count() == 0
    screenshot(again, "explorer-dark")


def test_a_mistake_in_the_search_is_told_in_words(browser, url):
    page = browser.open(f"{url}?q=pop_n>1")
    expect(page.locator("#error")).to_have_text(re.compile(r"^no measure is called pop_n[^`{]*$"))
    expect(page.locator("#error code")).to_have_text(["pop_n", "pop_m"])
    assert "422" in browser.faults.pop()
    page.get_by_label("Search", exact=True).fill("pop_m>=0")
    expect(page.locator("#error")).to_be_hidden()


def test_a_key_straight_after_a_search_steps_into_its_results(browser, url):
    page = browser.open(url)
    expect(page.locator(".clip")).to_have_count(4)
    page.evaluate("""() => {
        const search = document.querySelector("[name=q]");
        search.value = "id=short";
        search.dispatchEvent(new Event("input"));
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "j", bubbles: true }));
    }""")
    playing(page, "short")


@pytest.mark.parametrize("way", ["key", "button"])
def test_marking_the_unmarked_skips_no_clip_at_the_end_of_a_page(browser, tmp_path, way):
    for number in range(105):
        write_take(tmp_path / f"takes/{number:03}.bvh", frames=3)
    with served(build(tmp_path, 'stage = [{ op = "quality" }]')) as url:
        page = browser.open(f"{url}?mark=none", reduced_motion="reduce")
        expect(page.locator(".clip")).to_have_count(100)
        page.keyboard.type("jgjgjg")
        expect(page.locator("#marked")).to_contain_text("3 good")
        if way == "key":
            page.locator(".clip").last.click()
            for name in ["100", "101", "102", "103"]:
                page.keyboard.press("j")
                playing(page, name)
        else:
            page.get_by_role("button", name="Next page").click()
            expect(page.locator(".clip b", has_text="100")).to_be_in_viewport()
            page.get_by_role("button", name="Next page").click()
            expect(page.locator(".clip b")).to_have_text(["103", "104"])
        page.close()


def test_previews_move_and_the_page_fits_a_phone(browser, url):
    page = browser.open(url, size=NARROW)
    expect(page.locator(".clip[data-drawn]")).to_have_count(3)
    first = picture(page, ".clip[data-drawn] canvas")
    until(lambda: picture(page, ".clip[data-drawn] canvas") != first)
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW[0]
    screenshot(page, "explorer-narrow")


def test_a_clip_plays_beside_its_source_repairs_and_twins(browser, url):
    page = browser.open(f"{url}?clip=copy")
    playing(page, "copy")
    page.keyboard.press("2")
    playing(page, "copy", "source")
    page.get_by_role("button", name="Before and after").click()
    playing(page, "before", "after")
    screenshot(page, "explorer-repairs")
    page.keyboard.press("4")
    shown = "document.querySelector('.viewer').viewer.tracks.map(track => track.name)"
    until(lambda: HOSTILE_STEM in page.evaluate(shown))


def test_clips_that_were_not_kept_give_their_reason(browser, url):
    page = browser.open(url)
    page.get_by_label("Filter by state").select_option("set_aside")
    expect(page.locator(".clip")).to_have_count(1)
    page.locator(".clip").click()
    playing(page, "short")
    expect(page.locator("#remark")).to_contain_text(re.compile("Set aside: .*length_s"))
    page.get_by_label("Filter by state").select_option("refused")
    page.locator(".clip", has_text="broken").click()
    expect(page.locator("#remark")).to_contain_text(re.compile(r"Refused: .*broken\.bvh:2"))
    expect(page.locator(".viewer")).to_be_hidden()


def test_a_stretch_is_marked_from_the_keyboard(browser, tmp_path):
    write_take(tmp_path / "takes/walk.bvh")
    with posemill.explore(tmp_path / "takes", marks=tmp_path / "marks.csv") as explorer:
        page = browser.open(explorer.url, reduced_motion="reduce")
        page.locator(".clip").click()
        playing(page, "walk")
        for key in ["Home", *["Shift+ArrowRight"] * 3, "i", *["Shift+ArrowRight"] * 3, "e", "b"]:
            page.keyboard.press(key)
        expect(page.locator("#verdict")).to_have_text("Marked bad 1.00 to 2.00 s")
        expect(page.locator(".clip")).to_contain_text("partly bad")
        page.close()
    with explorer.marks.open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert [float(row["start_s"]), float(row["end_s"])] == pytest.approx([1, 61 / 30], abs=1e-3)
