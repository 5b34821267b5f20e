"""The pages of `inbetween` and `retarget` show what `--json` says, and play what was measured."""

import base64
import json
import re
import shlex
import shutil
import subprocess

import numpy as np
import posemill
import pytest
from browser import HOSTILE, HOSTILE_STEM, NARROW, picture, screenshot
from exploring import write_take
from running import POSEMILL, REPOSITORY
from test_models import STUDIO, WALKS, bench, hold

GAME = REPOSITORY / "data/samples/game"


def command(*words):
    return subprocess.run([POSEMILL, *words, "--json"], capture_output=True, text=True, check=False)


def result_of(*words):
    done = command(*words)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def cells(page, table):
    rows = page.locator(f"#{table} tbody tr")
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(c => c.innerText.trim()))")


def shows(page):
    return json.loads(page.locator(".viewer-shows").text_content())


def hips(track):
    return np.frombuffer(base64.b64decode(track["path"]), "<f4").reshape(-1, 3)


def assert_plays(page, button):
    """The button chooses its show, whose frames differ."""
    button.click()
    assert page.locator(".viewer-choice").input_value() == button.get_attribute("data-show")
    before = picture(page)
    page.wait_for_timeout(150)
    assert any(picture(page) != before for _ in range(100))


def assert_fits(page):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture
def hostile(tmp_path):
    """A folder with markup in the names of files and of a joint."""
    (folder := tmp_path / "in").mkdir()
    for walk in WALKS:
        text = walk.read_text().replace("JOINT Spine1", f"JOINT {HOSTILE}")
        assert HOSTILE in text
        (folder / (HOSTILE_STEM + walk.name)).write_text(text)
    (folder / f"{HOSTILE_STEM}.bvh").write_text("no motion")
    return folder


def test_the_benchmarks_page_has_the_numbers_of_the_json(browser, tmp_path):
    flags = ["--test=*subject[23]", "--gaps=5,15", "--methods=interpolation,hermite"]
    result = result_of("inbetween", STUDIO, *flags, "--report", tmp_path / "page.html")
    page = browser.open(tmp_path / "page.html", NARROW)
    names = {"interpolation": "interpolation", "hermite": "hermite *"}

    def cell(method, metric, gap):
        ends = method["intervals"][metric][gap]
        low, high = (np.float32(ends[end]) for end in ("low", "high"))
        return f"{method[metric][gap]:.4f}\n{low:.4f}\N{EN DASH}{high:.4f}"

    expected = []
    for metric in ("l2q", "l2p", "npss"):
        expected.append([metric.upper()])
        for name, method in result["methods"].items():
            expected.append([names[name], *(cell(method, metric, gap) for gap in ("5", "15"))])
    assert cells(page, "scores")[: len(expected)] == expected
    counts = [str(result[key]) for key in ("windows", "test_clips", "train_windows", "train_clips")]
    assert page.locator(".figures dd").all_inner_texts() == counts
    worst = result["methods"]["hermite"]["worst"]["15"][:3]
    assert cells(page, "worst")[1][2].split() == [f"{window['l2p']:.4f}" for window in worst]
    assert "* Sees frames past the target" in page.inner_text("main")
    assert [page.locator(f".plot {mark}").count() for mark in (".band", "g.dashed")] == [6, 3]
    assert_plays(page, page.locator("#worst button").first)
    assert_fits(page)
    screenshot(page, "inbetween")


def test_a_model_is_asked_once_and_its_answer_plays(browser, tmp_path):
    asked = []

    def leap(gaps):
        rotations, root = hold(gaps)
        asked.append(len(gaps))
        # The last window of the first batch goes highest, and later batches must not displace it.
        root[-1, :, 1] = 50 / len(asked)
        return rotations, root

    scores = bench({HOSTILE: leap}, STUDIO, gaps=7, test_stride=1, report=tmp_path / "page.html")
    assert len(asked) > 1 and sum(asked) == scores["windows"]
    assert scores.report().html == (tmp_path / "page.html").read_text()
    assert "<iframe" in scores._repr_html_()

    page = browser.open(tmp_path / "page.html")
    show, worst = shows(page)[0], scores["methods"][HOSTILE]["worst"]["7"][0]
    assert show["caption"] == f"{worst['clip_id']}, from frame {worst['start']}"
    truth, predicted = map(hips, show["tracks"])
    clip = posemill.load(STUDIO / f"{worst['clip_id']}.bvh")
    assert truth[:, 1] == pytest.approx(clip.positions[worst["start"] :][:18, 0, 1], abs=1e-5)
    assert predicted[10:17, 1] == pytest.approx(50)
    assert np.array_equal(predicted[[*range(10), 17]], truth[[*range(10), 17]])
    [gap] = show["marks"]
    assert [gap["start_s"] * clip.fps, gap["end_s"] * clip.fps] == pytest.approx([10, 17])
    assert cells(page, "worst")[-1][0] == HOSTILE


def test_a_file_of_predictions_plays_at_the_gaps_that_it_tries(browser, tmp_path):
    bench(export=tmp_path)
    test = np.load(tmp_path / "test.npz")
    held = {key: test[key][:, 9:10].repeat(5, axis=1) for key in "XQ"}
    np.savez(tmp_path / "held.npz", clip=test["clip"], start=test["start"], gap=5, **held)
    scores = bench(predictions=tmp_path / "held.npz", gaps=[5, 15])
    page = browser.open(scores.report().save(tmp_path / "page.html"))
    baseline, _, file = cells(page, "worst")
    assert file == ["held", baseline[1], "-"]
    [show, *_] = (show for show in shows(page) if show["title"].startswith("held"))
    assert np.ptp(hips(show["tracks"][1])[9:15], axis=0) == pytest.approx(0, abs=1e-5)


def test_the_retarget_page_has_the_numbers_of_the_json_also_when_resumed(browser, tmp_path):
    words = ["retarget", GAME, "--to=smpl22", "--output", tmp_path / "out"]
    result = result_of(*words, "--report", tmp_path / "page.html")
    first = (tmp_path / "page.html").read_bytes()
    assert result_of(*words, "--report", tmp_path / "page.html")["inputs_reused"] == 4
    assert (tmp_path / "page.html").read_bytes() == first

    page = browser.open(tmp_path / "page.html", NARROW)
    rows = {row[0]: row[3:6] for row in cells(page, "clips")}
    assert len(rows) == 4
    for clip in result["clips"]:
        degrees, slide, depth, _ = clip["report"].values()
        expected = pytest.approx([degrees, 100 * slide, 100 * depth], abs=0.0501)
        assert list(map(float, rows[clip["clip_id"]])) == expected
    assert (
        page.locator(".map pre").first.text_content().split("\n") == result["maps"][0]["lines"][1:]
    )

    show = shows(page)[0]
    written = posemill.load(tmp_path / "out" / f"{show['title']}.bvh")
    assert hips(show["tracks"][1]) == pytest.approx(written.positions[:, 0], abs=1e-3)
    assert all(any(point["runs"] for point in track["contacts"]) for track in show["tracks"])
    page.click("[data-toggle=overlay]")
    assert_plays(page, page.locator("#clips [data-show]").last)
    assert page.get_attribute("[data-toggle=overlay]", "aria-pressed") == "true"
    page.fill("input[type=search]", "jump")
    assert len(cells(page, "clips")) == 1
    assert_fits(page)
    screenshot(page, "retarget")


def crowns(track):
    """The direction from the head to its top, in each frame."""
    poses = np.frombuffer(base64.b64decode(track["poses"]), "<i2").astype(float)
    poses = poses.reshape(-1, len(track["points"]), 3)
    [crown] = (at for at, point in enumerate(track["points"]) if point.get("crown"))
    up = poses[:, crown] - poses[:, track["points"][crown]["parent"]]
    return up / np.linalg.norm(up, axis=1, keepdims=True)


def test_both_heads_lean_alike_and_other_rows_give_a_command(browser, tmp_path):
    words = ["retarget", STUDIO, "--to", GAME / "walk1_subject4.bvh", "--output", tmp_path / "out"]
    result_of(*words, "--report", tmp_path / "page.html")
    page = browser.open(tmp_path / "page.html")
    for show in shows(page):
        source, result = map(crowns, show["tracks"])
        assert (source * result).sum(axis=1).min() > np.cos(np.radians(1))
    row = page.locator("#clips a:not([data-show])").first
    row.click()
    file = tmp_path / "out" / f"{row.inner_text()}.bvh"
    assert file.exists() and page.inner_text("#command code") == f"posemill view {file} --open"


def test_misses_are_named_and_each_pane_counts_its_own_frames(browser, tmp_path):
    head, motion = (STUDIO / "run1_subject1.bvh").read_text().split("Frame Time:")
    rate, *frames = motion.splitlines()
    t_pose = " ".join(frames[0].split()[:3] + ["0"] * (len(frames[0].split()) - 3))
    lines = [f"{head}Frame Time:{rate}", t_pose, *frames[1:], ""]
    (tmp_path / "take.bvh").write_text("\n".join(lines))
    # With one shin half as long as the other, both feet cannot stay planted.
    lame = re.sub(r"(JOINT LeftFoot\s*\{\s*OFFSET).*", r"\1 0 -20 0", "\n".join(lines))
    (tmp_path / "rig.bvh").write_text(lame)
    # A GLB leaves out the T-pose.
    words = ["retarget", tmp_path / "take.bvh", "--to", tmp_path / "rig.bvh", "--format", "glb"]
    [clip] = result_of(*words, "--output", tmp_path / "out", "--report", tmp_path / "page.html")[
        "clips"
    ]
    [show] = shows(browser.open(tmp_path / "page.html"))
    missed = {f"{miss['joint']} missed" for miss in clip["report"]["unreachable"]}
    assert {mark["label"] for mark in show["marks"]} == missed != set()
    assert [track["first"] for track in show["tracks"]] == [1, 0]


def test_a_comparison_opens_with_which_is_better(browser, tmp_path):
    for name, metres in [("near", 0.01), ("far", 0.1)]:
        (tmp_path / name).mkdir()
        for file in STUDIO.glob("*.bvh"):
            head, motion = file.read_text().split("Frame Time:")
            rate, *frames = motion.splitlines()
            frames = np.loadtxt(frames)
            frames[:, 0] += 100 * metres
            np.savetxt(
                tmp_path / name / file.name,
                frames,
                "%.6f",
                header=f"{head}Frame Time:{rate}",
                comments="",
            )
    result_of(
        "compare", STUDIO, tmp_path / "far", tmp_path / "near", "--report", tmp_path / "page.html"
    )
    lines = browser.open(tmp_path / "page.html").locator("#standings li").all_inner_texts()
    [line] = (line for line in lines if " position_rmse_m" in line)
    assert "near is better on position_rmse_m" in line


@pytest.mark.parametrize("kind", ["folders", "files"])
def test_a_failed_clip_gives_the_command_that_plays_it_beside_its_reference(
    browser, tmp_path, kind
):
    name = f"it's {HOSTILE_STEM}"
    paths = [tmp_path / f"truth/{name}.bvh", tmp_path / f"{name}/{name}.bvh"]
    if kind == "files":
        paths[1] = tmp_path / "another name.bvh"
    for path, frames in zip(paths, [120, 30], strict=True):
        write_take(path, frames=frames)
        write_take(path.with_name("sound.bvh"))
    sides = paths if kind == "files" else [path.parent for path in paths]
    command("compare", *sides, "--report", tmp_path / "page.html")
    page = browser.open(tmp_path / "page.html")
    page.locator(".flagged summary").click()
    page.locator(".flagged a").click()
    _, *words, last = shlex.split(page.inner_text("#command code"))
    assert last == "--open"
    result_of(*words, "--output", tmp_path / "view.html")
    [show] = shows(browser.open(tmp_path / "view.html"))
    assert [track["frames"] for track in show["tracks"]] == [120, 30]


def test_only_a_robots_table_has_self_collision(browser, tmp_path):
    for name, rig in {"robot": REPOSITORY / "data/robots/miller.xml", "rig": "humanoid22"}.items():
        page = tmp_path / f"{name}.html"
        take = STUDIO / "run1_subject1.bvh"
        command("retarget", take, "--to", rig, "--output", tmp_path / name, "--report", page)
        table = browser.open(page).locator("#clips")
        assert ("Self-collision" in table.inner_text()) == (name == "robot")
        assert table.locator("th").count() == table.locator("td").count()


@pytest.mark.parametrize("name", ["inbetween", "retarget"])
def test_names_stay_text(browser, hostile, tmp_path, name):
    rig = next(hostile.glob("*subject1.bvh"))
    flags = {
        "inbetween": ["--test=*subject3"],
        "retarget": ["--to", rig, "--output", tmp_path / "o"],
    }
    done = command(name, hostile, *flags[name], "--report", tmp_path / "page.html")
    # One file is unreadable, which fails a benchmark but not a batch.
    assert done.returncode == {"inbetween": 1, "retarget": 0}[name], done.stderr
    page = browser.open(tmp_path / "page.html")
    page.click("[data-toggle=names]")
    picture(page)
    assert HOSTILE in [point["name"] for point in shows(page)[0]["tracks"][0]["points"]]
    assert f"{HOSTILE_STEM}.bvh" in page.inner_text("main")
    assert page.locator("img").count() == 0


def test_a_page_says_why_everything_was_refused(browser, tmp_path):
    (tmp_path / "bad.bvh").write_text("no motion")
    words = ["retarget", tmp_path / "bad.bvh", "--to=smpl22", "--output", tmp_path / "out"]
    [code] = json.loads(command(*words, "--report", tmp_path / "page.html").stdout)["refused"]
    page = browser.open(tmp_path / "page.html")
    [cause] = page.locator(".cause").all_inner_texts()
    assert cause.startswith(code) and "1 input" in cause
    assert page.locator("#rejected td").first.inner_text().endswith("bad.bvh")


def test_a_page_never_replaces_another_kind_of_file(tmp_path):
    mine = shutil.copy(WALKS[0], tmp_path / "mine.html")
    out = tmp_path / "out"
    for words in (["inbetween", "--export", out], ["retarget", "--to=smpl22", "--output", out]):
        done = command(*words, STUDIO, "--report", mine)
        assert json.loads(done.stdout)["error"]["code"] == "output.foreign_file"
    assert mine.read_bytes() == WALKS[0].read_bytes()
    assert not out.exists()
