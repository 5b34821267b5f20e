"""`posemill view` and `posemill.view`, and their page in a browser."""

import json
import re
import subprocess
from base64 import b64decode
from itertools import pairwise

import numpy as np
import posemill
import pytest
from browser import HOSTILE, HOSTILE_STEM, NARROW, picture, screenshot, settle
from running import SAMPLES, command_line, recipe

WALK = SAMPLES / "studio/walk1_subject1.bvh"
RUN = SAMPLES / "game/run1_subject4.bvh"
COUNT_ORANGE = """canvas => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data
    .filter((red, at, all) => at % 4 === 0 && red > all[at + 2] + 100).length"""


def command(folder, *arguments):
    line = command_line("view", *arguments)
    return json.loads(subprocess.run(line, cwd=folder, capture_output=True, check=False).stdout)


def shows(html):
    return json.loads(re.search(r'class="viewer-shows">(.*?)</script>', html, re.DOTALL)[1])


def positions(track):
    path = np.frombuffer(b64decode(track["path"]), "<f4").reshape(-1, 1, 3)
    poses = np.frombuffer(b64decode(track["poses"]), "<i2").reshape(len(path), -1, 3)
    return path + track["step"] * poses


def creature(names=("root", "body", "paw.L", "paw.R"), frames=50, size=1.0):
    """A body that travels 500 of its sizes from a root that stays at the origin."""
    offsets = size * np.array([[0, 0, 0], [0, 0.5, 0], [0.2, -0.5, 0], [-0.2, -0.5, 0]])
    translations = np.tile(offsets, (frames, 1, 1))
    translations[:, 1, 2] = np.linspace(0, 500 * size, frames)
    rotations = np.tile([1.0, 0, 0, 0], (frames, 4, 1))
    tree = {"names": names, "parents": [-1, 0, 1, 1], "offsets": offsets}
    return posemill.Clip(**tree, rotations=rotations, translations=translations, fps=30)


@pytest.fixture
def paused(browser, tmp_path):
    def show(*motion, **options):
        path = posemill.view(*motion).save(tmp_path / "page.html")
        return browser.open(path, reduced_motion="reduce", **options)

    return show


def frame(page):
    settle(page)
    return int(page.get_by_role("slider").get_attribute("aria-valuenow"))


def test_a_long_path_keeps_millimetres_and_a_still_root_is_not_drawn():
    clip = creature()
    [track] = shows(posemill.view(clip).html)[0]["tracks"]
    points = [(point["name"], point["parent"], point["side"]) for point in track["points"]]
    assert points == [("body", None, None), ("paw.L", 0, "left"), ("paw.R", 0, "right")]
    assert np.abs(positions(track) - clip.positions[:, 1:]).max() < 1e-3


def test_a_time_range_has_the_clips_own_poses_contacts_and_phase():
    clip = posemill.load(WALK).apply("contacts").apply("gait")
    [track] = shows(posemill.view(WALK, start=1, end=3).html)[0]["tracks"]
    want = clip[30:91]
    assert (track["first"], track["frames"]) == (30, 61)
    assert np.abs(positions(track)[:, : len(clip.names)] - want.positions).max() < 1e-3
    for contact, down in zip(track["contacts"], want.contacts.T, strict=True):
        frames = [frame for run in contact["runs"] for frame in range(*run)]
        assert frames == list(np.flatnonzero(down))
    phase = np.frombuffer(b64decode(track["phase"]), np.uint8).reshape(-1, 2)
    assert np.abs(np.where(phase == 255, -1, phase / 254) - want.phase).max() < 0.005


def test_a_dataset_is_a_list_that_globs_narrow(browser, tmp_path):
    dataset = tmp_path / "dataset"
    posemill.run(recipe(str(SAMPLES)), output=dataset)
    result = command(tmp_path, dataset, "--clip", "run*")
    runs = sorted(f"{path.parent.name}/{path.stem}" for path in SAMPLES.glob("*/run*"))
    assert (result["path"], sorted(result["clips"]), result["notes"]) == ("view.html", runs, [])

    page = browser.open(tmp_path / "view.html", reduced_motion="reduce")
    first = picture(page)
    page.get_by_label("What to play").select_option(index=1)
    assert picture(page) != first
    page.evaluate("""document.body.insertAdjacentHTML("beforeend",
        '<a href="#" data-show="2" data-frame="17">worst</a>')""")
    page.get_by_text("worst").click()
    assert (page.get_by_label("What to play").input_value(), frame(page)) == ("2", 17)

    crowd = command(tmp_path, dataset, "--overlay")
    assert len(crowd["clips"]) == 9
    assert crowd["notes"][0]["message"].startswith("kept 9 of 15 clips")


def test_a_dataset_object_shows_as_its_folder_does(tmp_path):
    dataset = posemill.run(recipe(str(SAMPLES / "game")), output=tmp_path / "dataset")
    html = posemill.view(dataset).html
    assert [show["title"] for show in shows(html)] == dataset.ids
    assert html == posemill.view(tmp_path / "dataset").html


@pytest.mark.parametrize("count", [150, 450])
def test_too_many_clips_are_thinned_evenly_from_first_to_last(count):
    html = posemill.view(*(creature(frames=index + 1) for index in range(count))).html
    kept = [show["tracks"][0]["frames"] - 1 for show in shows(html)]
    assert (len(kept), kept[0]) == (100, 0)
    assert np.diff([*kept, count]).max() < 2 * count / 100
    assert f"kept 100 of {count} clips" in html
    assert "<code>posemill view DATASET --serve</code>" in html


@pytest.mark.parametrize("name", ["out.html", "out.svg"])
def test_only_its_own_files_are_replaced(tmp_path, name):
    for source in (WALK, RUN):
        assert command(tmp_path, source, "-o", name)["bytes"] == (tmp_path / name).stat().st_size
        assert source.stem in (tmp_path / name).read_text()
    (tmp_path / name).write_text("mine")
    assert command(tmp_path, WALK, "-o", name)["error"]["code"] == "output.foreign_file"
    assert (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize(
    ("flags", "code"),
    [
        (["-o", "out.png"], "view.format"),
        (["--clip", "dance*"], "view.no_clips"),
        (["--clip", "walk*", "--clip", "dance*"], "view.no_clips"),
        (["--start", "60"], "view.no_clips"),
        (["--start", "2", "--end", "1"], "view.time_range"),
        (["--end", "nan"], "view.time_range"),
    ],
)
def test_mistakes_are_named_and_write_nothing(tmp_path, flags, code):
    assert command(tmp_path, WALK, *flags)["error"]["code"] == code
    assert not list(tmp_path.iterdir())


def test_playing_changes_the_picture_and_pausing_holds_it(paused):
    page = paused(WALK)
    start = picture(page)
    page.get_by_label("Play", exact=True).click()
    page.wait_for_selector("[role=slider]:not([aria-valuenow='0'])")
    page.get_by_label("Pause").click()
    held = picture(page)
    assert held != start
    assert picture(page) == held


def test_off_screen_it_draws_its_first_picture_and_waits(browser, tmp_path):
    html = posemill.view(WALK).html.replace("</head>", "<style>main{margin-top:3000px}</style>")
    (tmp_path / "page.html").write_text(html, "utf-8")
    page = browser.open(tmp_path / "page.html")
    first = picture(page)
    assert page.locator(".viewer-scene").evaluate(COUNT_ORANGE) > 200
    page.wait_for_timeout(200)
    assert (frame(page), picture(page)) == (0, first)
    page.locator(".viewer").scroll_into_view_if_needed()
    page.wait_for_selector("[role=slider]:not([aria-valuenow='0'])")


def test_the_speed_menu_scales_time(paused):
    page = paused(WALK)
    settle(page)
    # Frames of the screen come by hand, a tenth of a second apart.
    page.evaluate("() => { requestAnimationFrame = (draw) => { window.draw = draw; return 1; }; }")
    for speed, want in [("0.5", 15), ("2", 60)]:
        page.get_by_label("Speed").select_option(speed)
        page.locator(".viewer").press("Home")
        page.locator(".viewer").press("Space")
        page.evaluate("for (let tick = 0; tick <= 10; tick++) draw(100 * tick)")
        assert page.get_by_role("slider").get_attribute("aria-valuenow") == str(want)


def test_pointing_at_a_joint_names_it_alone(paused):
    page = paused(creature())
    settle(page)
    scene = page.locator(".viewer-scene")
    scene.evaluate("""canvas => {
        window.written = [];
        canvas.getContext("2d").fillText = (text, x, y) => written.push([text, x, y]);
    }""")

    def names_after(act):
        page.evaluate("written = []")
        act()
        settle(page)
        written = page.evaluate("written")
        return {name: dot[1:] for dot, (name, *_) in pairwise(written) if dot[0] == "•"}

    places = names_after(lambda: page.locator(".viewer").press("n"))
    assert places.keys() == {"body", "paw.L", "paw.R"}
    assert not names_after(lambda: page.locator(".viewer").press("n"))
    x, y = places["paw.R"]
    assert names_after(lambda: scene.hover(position={"x": x, "y": y})).keys() == {"paw.R"}


def test_a_mark_covers_its_time_on_the_timeline(browser, tmp_path):
    html = posemill.view(WALK, end=4).html
    mark = {"label": "gap", "start_s": 1, "end_s": 2}
    marked = re.sub(r'"marks": ?\[\]', f'"marks": [{json.dumps(mark)}]', html)
    assert marked != html
    (tmp_path / "page.html").write_text(marked, "utf-8")
    page = browser.open(tmp_path / "page.html", reduced_motion="reduce")
    settle(page)
    timeline = page.get_by_role("slider")
    pink = np.flatnonzero(
        timeline.evaluate("""canvas => [...canvas.getContext("2d")
            .getImageData(0, 23, canvas.width, 1).data]
            .map((red, at, all) => red > all[at + 1] + 60).filter((_, at) => at % 4 === 0)""")
    )
    for x, want in [(pink[0], 30), (pink[-1], 60)]:
        timeline.click(position={"x": int(x), "y": 23})
        assert frame(page) == want


def test_buttons_keys_and_the_timeline_go_to_frames(paused):
    page, last = paused(WALK), len(posemill.load(WALK)) - 1
    page.get_by_label("Next frame").click()
    assert frame(page) == 1
    for key, want in [("Shift+ArrowRight", 11), ("ArrowLeft", 10), ("End", last), ("Home", 0)]:
        page.keyboard.press(key)
        assert frame(page) == want
    page.get_by_role("slider").click()
    assert 0.4 * last < frame(page) < 0.5 * last


def test_each_switch_and_gesture_changes_the_picture(paused):
    page = paused(WALK, RUN)
    page.get_by_role("slider").click()
    screenshot(page, "viewer")
    usual = picture(page)
    for name in ["Overlay", "Follow", "Path", "Contacts", "Names"]:
        page.get_by_role("button", name=name).click()
        assert picture(page) != usual, name
        page.get_by_role("button", name=name).click()
        assert picture(page) == usual, name
    page.mouse.move(40, 120)
    for button in ["left", "right", None]:
        if button:
            page.mouse.down(button=button)
            page.mouse.move(90 if button == "left" else 40, 120)
            page.mouse.up(button=button)
        else:
            page.mouse.wheel(0, 200)
            settle(page)
        assert picture(page) != usual, button
        page.keyboard.press("r")
        assert picture(page) == usual, button


@pytest.mark.parametrize(("frames", "size"), [(1, 1.0), (5, 0.01), (5, 100.0)])
def test_any_body_is_in_sight_on_a_phone(paused, frames, size):
    page = paused(creature(frames=frames, size=size), size=NARROW)
    settle(page)
    assert page.locator(".viewer-scene").evaluate(COUNT_ORANGE) > 200
    assert page.evaluate("document.documentElement.scrollWidth") == NARROW[0]


def test_hostile_names_stay_text(paused, tmp_path):
    file = tmp_path / f"{HOSTILE_STEM}.bvh"
    file.write_bytes(WALK.read_bytes())
    clip = creature(names=["root", HOSTILE, "a", "b"])
    assert shows(posemill.view(clip).html)[0]["tracks"][0]["points"][0]["name"] == HOSTILE
    page = paused(file, clip)
    for name in ["Names", "Overlay"]:
        page.get_by_role("button", name=name).click()
    assert HOSTILE_STEM in page.locator(".viewer-legend").inner_text()
    assert page.locator("img").count() == 0


def test_clips_in_a_notebook_play_apart(browser, tmp_path):
    cells = "".join(posemill.load(path)._repr_html_() for path in (WALK, RUN))
    (tmp_path / "notebook.html").write_text(f"<meta charset=utf-8>{cells}", "utf-8")
    page = browser.open(tmp_path / "notebook.html", (900, 1400))
    walk, run = page.main_frame.child_frames
    for cell in (walk, run):
        cell.get_by_role("slider").press("Home")
    run.get_by_label("Next frame").click()
    assert (frame(walk), frame(run)) == (0, 1)


def test_a_plain_folder_shows_its_files_and_names_those_that_it_cannot(tmp_path):
    (tmp_path / "takes").mkdir()
    (tmp_path / "takes/broken.bvh").write_text("HIERARCHY\n")
    assert "broken.bvh" in json.dumps(command(tmp_path, "takes")["error"])
    for file in (WALK, RUN):
        (tmp_path / "takes" / file.name).write_bytes(file.read_bytes())
    result = command(tmp_path, "takes")
    assert result["clips"] == [RUN.stem, WALK.stem]
    (note,) = result["notes"]
    assert note["code"] == "view.unread" and "broken.bvh" in note["message"]


def test_a_page_is_not_saved_under_the_name_of_a_strip(tmp_path):
    with pytest.raises(ValueError, match="posemill view"):
        posemill.view(WALK).save(tmp_path / "walk.svg")
    assert not list(tmp_path.iterdir())


def test_saving_replaces_only_a_page_or_an_empty_file(tmp_path):
    page, path = posemill.view(WALK), tmp_path / "page.html"
    path.touch()
    for _ in range(2):
        assert page.save(path).read_bytes() == page.html.encode()
    path.write_text("mine")
    with pytest.raises(posemill.OutputError, match="output.foreign_file"):
        page.save(path)
    assert path.read_text() == "mine"


VIEWER = "document.querySelector('.viewer').viewer"


def test_keys_work_anywhere_but_in_a_text_field(paused):
    page = paused(*(creature(frames=50 + index) for index in range(10)))
    for count, control in enumerate([None, "[data-toggle=path]", ".viewer-choice"], 1):
        if control:
            page.click(control)
            page.keyboard.press("Escape")
        page.keyboard.press("ArrowRight")
        assert (frame(page), page.input_value(".viewer-choice")) == (count, "0")
    page.click("[data-toggle=path]")
    page.keyboard.press("Space")
    assert page.evaluate(f"{VIEWER}.playing")
    assert page.get_attribute("[data-toggle=path]", "aria-pressed") == "true"

    page.keyboard.press("Home")
    page.get_by_label("Find in the list").press("End")
    page.evaluate("document.addEventListener('keydown', event => event.preventDefault())")
    page.locator(".viewer").press("End")
    assert frame(page) == 0


def test_the_list_has_a_search(paused):
    page = paused(*sorted(SAMPLES.glob("*/*.bvh")))
    page.get_by_label("Find in the list").fill("SUBJECT4 run")
    assert page.locator(".viewer-choice option").all_inner_texts() == [RUN.stem]
    assert page.evaluate(f"{VIEWER}.tracks[0].name") == RUN.stem
    page.get_by_label("Find in the list").fill("")
    assert page.locator(".viewer-choice option:checked").inner_text() == RUN.stem


def test_the_timeline_zooms_and_takes_a_frame_number(paused):
    page = paused(creature(frames=3201))
    timeline = page.get_by_role("slider")

    def frames_across():
        ends = []
        for share in (0.25, 0.75):
            timeline.click(position={"x": share * timeline.bounding_box()["width"], "y": 17})
            ends.append(frame(page))
        return ends

    page.get_by_label("Go to frame").fill("1600")
    page.keyboard.press("Enter")
    assert frame(page) == 1600
    for _ in range(4):
        page.keyboard.press("z")
    assert frames_across() == pytest.approx([1550, 1650], abs=2)
    page.mouse.wheel(0, 5000)
    settle(page)
    assert frames_across() == pytest.approx([800, 2400], abs=20)


def test_the_counter_ends_with_the_clip_that_it_names(paused):
    page = paused(creature(frames=20), creature(frames=50))
    page.keyboard.press("End")
    assert frame(page) == 19
    assert page.inner_text(".viewer-readout").startswith("frame 19 / 19")


def test_panes_share_one_camera(paused):
    page = paused(WALK, RUN)
    cameras = page.evaluate(f"""async () => {{
        const seen = new Set(), {{ prototype }} = {VIEWER}.kit.Camera, {{ project }} = prototype;
        prototype.project = function (point) {{
            seen.add(this);
            return project.call(this, point);
        }};
        {VIEWER}.seek(1);
        await new Promise(requestAnimationFrame);
        return [...seen].map(camera => [camera.back, camera.distance]);
    }}""")
    assert len(cameras) == 2 and cameras[0] == cameras[1]


def test_a_script_hands_shows_to_an_empty_viewer_that_hides_their_names(browser, tmp_path):
    html = posemill.view(WALK, RUN).html
    empty = re.sub(r'(?s)(class="viewer-shows">).*?(</script>)', r"\1[]\2", html)
    (tmp_path / "page.html").write_text(empty, "utf-8")
    page = browser.open(tmp_path / "page.html", reduced_motion="reduce")
    page.keyboard.press("End")
    blank = picture(page)
    page.evaluate(
        f"""show => {{
            window.written = [];
            CanvasRenderingContext2D.prototype.fillText = (text) => written.push(text);
            {VIEWER}.anonymous = true;
            {VIEWER}.show({{ ...show, caption: "" }});
            {VIEWER}.mark([0, 0.01].map(start_s => ({{ label: "bad", start_s, end_s: 1 }})));
            {VIEWER}.seek(1);
        }}""",
        shows(html)[0],
    )
    assert picture(page) != blank and frame(page) == 30
    # The second mark's label would lie on the first's.
    assert page.evaluate("written").count("bad") == 1
    page.keyboard.press("o")
    settle(page)
    assert "subject" not in " ".join(page.evaluate("written")) + page.inner_text("section")
