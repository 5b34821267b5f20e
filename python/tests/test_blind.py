"""Blind paired viewing: the page, its key, and what the answers add up to."""

import base64
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import posemill
import pytest
from browser import HOSTILE, NARROW, screenshot
from running import POSEMILL, SAMPLES
from scipy import stats

STUDIO = SAMPLES / "studio"


@pytest.fixture(scope="module")
def shaky(tmp_path_factory):
    """The studio's clips with noise, as a dataset with contacts, another rate and a later start."""
    folder, random = tmp_path_factory.mktemp("blind"), np.random.default_rng(0)
    for path in STUDIO.glob("*.bvh"):
        head, rows = re.split(r"(?<=\n)(?=[-\d])", path.read_text(), maxsplit=1)
        values = np.loadtxt(rows.splitlines())
        values[:, 3:] += random.normal(0, 1, values[:, 3:].shape)
        np.savetxt(folder / path.name, values, "%.4f", header=head.rstrip(), comments="")
    stages = [{"op": "trim", "start_s": 0.5}, {"op": "resample", "fps": 20}, {"op": "contacts"}]
    recipe = {"input": {"paths": [str(folder)]}, "stage": stages, "output": {"report": False}}
    posemill.run(recipe, output=folder / "shaky")
    return folder / "shaky"


@pytest.fixture(scope="module")
def study(shaky):
    return posemill.blind(STUDIO, shaky, report=shaky.parent / "page.html", pairs=10, seconds=2)


def key_of(study):
    return json.loads(Path(study["key"]).read_text())


def shows_of(study):
    data = re.search(r'id="study">(.*?)</script>', Path(study["page"]).read_text())
    return json.loads(data[1])["shows"]


def write_answers(folder, study, choices):
    """`choices` has a row for each viewer: 1 for the first candidate, 0 for the second, or 0.5."""
    key = key_of(study)
    for viewer, row in enumerate(choices):
        sides = [
            "same" if choice == 0.5 else "left" if choice != pair["swapped"] else "right"
            for choice, pair in zip(row, key["pairs"], strict=True)
        ]
        answers = [[side] * len(key["questions"]) for side in sides]
        content = {"study": key["study"], "viewer": str(viewer), "revision": 1, "answers": answers}
        (folder / f"{viewer}.json").write_text(json.dumps(content))
    return posemill.answers(study["key"], folder)


def test_only_the_motion_differs_between_the_two_sides(study):
    source = Path(study["page"]).read_text()
    assert not re.search("shaky|studio|subject|swapped|Hips", source)
    for show, pair in zip(shows_of(study), key_of(study)["pairs"], strict=True):
        left, right = show["tracks"]
        assert {key for key in left if left[key] != right[key]} == {"name", "path", "poses", "step"}
        assert (left["fps"], left["first"], left["contacts"]) == (20, 0, [])
        paths = [np.frombuffer(base64.b64decode(one["path"]), "<f4") for one in (left, right)]
        # The noise spares the root, so this shows that the two are in step.
        np.testing.assert_allclose(*paths, atol=0.02)
        poses = [np.frombuffer(base64.b64decode(one["poses"]), "<i2") for one in (left, right)]
        jerk = [np.diff(one.reshape(left["frames"], -1) / 1e4, 4, axis=0).std() for one in poses]
        assert (jerk[0] > jerk[1]) == pair["swapped"]


def test_sides_are_balanced_and_follow_the_seed(study, shaky, tmp_path):
    def sides(seed):
        report = tmp_path / f"{seed}.html"
        made = posemill.blind(STUDIO, shaky, report=report, pairs=10, seconds=2, seed=seed)
        return made["study"], [pair["swapped"] for pair in key_of(made)["pairs"]]

    (same, first), (other, second) = sides(0), sides(1)
    assert same == study["study"] != other
    assert first != second and sum(first) == sum(second) == 5


def test_a_key_is_never_replaced_by_another(study, shaky):
    before = key_of(study)
    with pytest.raises(posemill.OutputError, match="blind.key_taken"):
        posemill.blind(STUDIO, shaky, report=study["page"], pairs=1)
    assert key_of(study) == before and len(shows_of(study)) == 10


def test_clips_that_cannot_be_shown_are_counted(tmp_path):
    shutil.copy(STUDIO / "run1_subject1.bvh", tmp_path)
    for number, sides in enumerate([(STUDIO, tmp_path), (tmp_path, STUDIO)]):
        made = posemill.blind(*sides, pairs=1, report=tmp_path / f"{number}.html")
        assert made["pairs"] == 1 and "left out 10 clips" in made["notes"][0]["message"]
    rigs = STUDIO / "run1_subject1.bvh", SAMPLES / "game/run1_subject4.bvh"
    with pytest.raises(posemill.Error, match="retarget the candidate"):
        posemill.blind(*rigs, report=tmp_path / "b.html")


def test_a_viewer_answers_by_keyboard_across_a_reload(browser, study, tmp_path):
    page, pairs = browser.open(study["page"]), key_of(study)["pairs"]
    for number, pair in enumerate(pairs):
        assert page.inner_text(".viewer-title") == f"Pair {number + 1} of 10"
        first, second = "21" if pair["swapped"] else "12"
        page.keyboard.type(f"0{first}")
        if number == 3:
            page.reload()
            screenshot(page, "blind-light")
        page.keyboard.type(first)
        page.keyboard.press("ArrowUp")
        page.keyboard.type(second)
        if number < 9:
            page.keyboard.press("Enter")
    with page.expect_download() as saved:
        page.keyboard.press("Enter")
    saved.value.save_as(tmp_path / "one.json")
    result = posemill.answers(study["key"], tmp_path)
    shares = [[one["share"] for one in question["chosen"]] for question in result["questions"]]
    assert shares == [[0, 0], [1, 0], [0, 1]]
    assert [action["code"] for action in result["actions"]] == ["blind.too_few"]

    page.click("#another")
    page.click(".blind-question >> text=Motion 2")
    with page.expect_download() as saved:
        page.click("#save")
    saved.value.save_as(tmp_path / "two.json")
    result = posemill.answers(study["key"], tmp_path)
    assert (result["viewers"], result["questions"][0]["preference"]["answers"]) == (2, 11)


def test_the_command_takes_a_reference_and_questions_that_stay_text(browser, shaky, tmp_path):
    def command(*words):
        return subprocess.check_output([POSEMILL, *words], cwd=tmp_path, text=True)

    asked = ["--question", HOSTILE, "--question", "weight", "--pairs", "5", "--seconds", "1"]
    assert "blind.key.json" in command("compare", STUDIO, STUDIO, shaky, "--blind", *asked)
    page = browser.open(tmp_path / "blind.html", NARROW, color_scheme="dark")
    assert page.locator(".blind-question b").all_text_contents() == [HOSTILE, "weight"]
    assert page.evaluate("document.documentElement.scrollWidth") <= NARROW[0]
    screenshot(page, "blind-dark-narrow")
    write_answers(tmp_path, {"key": tmp_path / "blind.key.json"}, np.ones((8, 5)))
    said = command("answers", "blind.key.json", ".")
    assert "8 viewers, 5 pairs" in said and re.search(r"preferred +studio +studio", said)
    assert re.search(r"jitter_m +100% \[57, 100\] \(40\)", said)


def test_shares_and_agreement_are_those_counted_by_hand(study, tmp_path):
    choices = np.random.default_rng(1).choice([0, 0.5, 1], (6, 10), p=[0.2, 0.2, 0.6])
    found = write_answers(tmp_path, study, choices)["questions"][0]
    assert [one["share"] for one in found["chosen"]] == [np.mean(choices == one) for one in (1, 0)]
    assert found["no_difference"]["share"] == np.mean(choices == 0.5)
    assert found["preference"]["share"] == pytest.approx(choices.mean())
    assert found["agreement"]["jitter_m"]["share"] == choices[choices != 0.5].mean()


def test_viewers_who_each_keep_to_one_candidate_count_once_each(study, tmp_path):
    choices = np.repeat([[1]] * 7 + [[0]] * 3, 10, axis=1)
    found = write_answers(tmp_path, study, choices)["questions"][0]
    # Wilson's interval solves this, for 10 viewers less the 1 that the variance costs.
    for end in found["preference"]["interval"].values():
        distance = abs(end - 0.7) / np.sqrt(end * (1 - end) / 9)
        assert distance == pytest.approx(stats.t.ppf(0.975, 9), rel=0.005)
    assert found["preferred"] is None


def test_intervals_cover_the_truth_when_viewers_and_takes_have_leanings(study, tmp_path):
    random, covered, naive = np.random.default_rng(2), [], []
    truth = stats.norm.cdf(0.5 / np.sqrt(3))
    for _ in range(300):
        leanings = sum(random.normal(size=shape) for shape in [(8, 1), (1, 10), (8, 10)])
        choices = (0.5 + leanings > 0).astype(int)
        found = write_answers(tmp_path, study, choices)["questions"][0]["preference"]["interval"]
        covered.append(found["low"] <= truth <= found["high"])
        plain = stats.binomtest(choices.sum(), choices.size).proportion_ci(method="wilson")
        naive.append(plain.low <= truth <= plain.high)
    print("covered", np.mean(covered), "if taken as independent", np.mean(naive))
    assert 0.93 <= np.mean(covered) < 1 and np.mean(naive) < 0.8


def test_a_viewer_counts_once_and_another_study_not_at_all(study, tmp_path):
    write_answers(tmp_path, study, np.ones((2, 10)))
    content = json.loads((tmp_path / "0.json").read_text())
    later = {**content, "revision": 2, "answers": [["same"] * 3] * 10}
    (tmp_path / "0 (1).json").write_text(json.dumps(later))
    result = posemill.answers(study["key"], [tmp_path, tmp_path / "1.json"])
    assert (result["viewers"], result["questions"][0]["no_difference"]["share"]) == (2, 0.5)
    assert "passed over 2 files" in repr(result)
    for change, code in [
        ({"study": "0123"}, "blind.other_study"),
        ({"answers": [["left"]]}, "blind.other_study"),
        ({"answers": [["up"] * 3] * 10}, "blind.bad_file"),
    ]:
        (tmp_path / "odd.json").write_text(json.dumps({**content, **change}))
        with pytest.raises(posemill.Error, match=f"odd.json.*{code}"):
            posemill.answers(study["key"], tmp_path)
