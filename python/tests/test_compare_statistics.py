"""The statistics of `compare`, against NumPy and SciPy.

Each candidate is its reference moved along X, so its position error is a curve that we choose.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import posemill
import pytest
from browser import HOSTILE_STEM, NARROW, screenshot
from running import REPOSITORY
from scipy import integrate, stats
from test_result_pages import assert_fits, cells, command

FPS = 10
ERROR = "position_rmse_m"
STUDIO = REPOSITORY / "data/samples/studio"
LABELS = r"(?<cloth>[a-z]+)_(?<wind>[a-z]+)"


def write(path, errors, fps=FPS):
    positions = np.tile(np.eye(3), (len(errors), 1, 1))
    positions[:, :, 0] += np.asarray(errors)[:, None]
    Path(path).parent.mkdir(exist_ok=True)
    np.savez(path, positions=positions, fps=fps)


def folder(name, curves):
    for clip, errors in curves.items():
        write(f"{name}/{clip}.npz", errors)
    return name


def reference(curves):
    return folder("reference", {clip: np.zeros(len(errors)) for clip, errors in curves.items()})


def gates(text):
    Path("gates.toml").write_text(text)
    return "gates.toml"


def area(errors):
    return integrate.trapezoid(errors) / (len(errors) - 1)


def random_curves(count, seed=0):
    random = np.random.default_rng(seed)
    kinds = ["silk_calm", "silk_gale", "wool_calm", "wool_gale"]
    return {
        f"{kinds[clip % 4]}{clip:03}": random.uniform(0.5, 2) * random.random(15 + clip % 37)
        for clip in range(count)
    }


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_statistic_is_taken_per_clip_and_then_averaged():
    curves = random_curves(40)
    result = posemill.compare(reference(curves), folder("a", curves), warm_up=0.5, horizons=[3, 1])
    spans = {"": slice(5, None), "@1s": slice(5, 16), "@3s": slice(5, 36), "@warm_up": slice(0, 5)}
    statistics = {"": area, ".max": np.max, ".last": lambda errors: errors[-1]}
    statistics |= {f".p{p}": lambda errors, p=p: np.percentile(errors, p) for p in (50, 95, 99)}
    for span, frames in spans.items():
        parts = [errors[frames] for errors in curves.values() if len(errors) >= (frames.stop or 0)]
        for name, statistic in statistics.items():
            found = result["candidates"][0]["scores"][ERROR + name + span]
            assert found["mean"] == pytest.approx(np.mean([*map(statistic, parts)]), rel=1e-5)
            assert found["clips"] == found["of"] == len(parts)
            assert result.scores()[ERROR + name + span] == found["mean"]


def test_the_mean_curve_counts_the_clips_that_last():
    curves = {"long": [1, 2, 3, 4], "short": [3, 3]}
    result = posemill.compare(reference(curves), folder("a", curves))
    expected = {"fps": FPS, "mean": [2, 2.5, 3, 4], "clips": [2, 2, 1, 1]}
    assert result["candidates"][0]["curves"][ERROR] == expected


def test_intervals_are_those_of_scipy_and_differences_are_paired():
    first, noise = random_curves(60), np.random.default_rng(1)
    second = {clip: errors + noise.uniform(0, 0.02) for clip, errors in first.items()}
    paths = reference(first), folder("a", first), folder("b", second)
    result = posemill.compare(*paths)
    a, b = (np.array([*map(area, curves.values())]) for curves in (first, second))
    for scores, values in [(result["candidates"][0], a), (result["differences"][0], b - a)]:
        found = scores["scores"][ERROR]
        low, high = stats.bootstrap(
            [values], np.mean, method="percentile", rng=0
        ).confidence_interval
        assert found["mean"] == pytest.approx(values.mean(), rel=1e-4)
        assert found["interval"] == pytest.approx({"low": low, "high": high}, abs=(high - low) / 15)
    assert dict(posemill.compare(*paths)) == dict(result) != dict(posemill.compare(*paths, seed=1))


def test_survival_is_scipys_with_censoring_and_ties():
    random = np.random.default_rng(2)
    lengths, breaks = random.integers(5, 25, 80), random.integers(0, 35, 80)
    curves = {f"{clip:02}": np.zeros(length) for clip, length in enumerate(lengths)}
    reference(curves)
    for clip, frame in enumerate(breaks):
        errors = curves[f"{clip:02}"]
        errors[frame:] = [np.nan, 2, 0][clip % 3]
        if clip % 3 == 2:
            curves[f"{clip:02}"] = errors[:frame]
    folder("a", {clip: errors for clip, errors in curves.items() if len(errors)})
    result = posemill.compare("reference", "a", gates=gates(f"threshold.{ERROR} = 1"))
    found, failed = result["candidates"][0]["survival"], breaks < lengths
    data = stats.CensoredData(breaks[failed] / FPS, right=(lengths[~failed] - 1) / FPS)
    expected = stats.ecdf(data).sf
    times = [step["time_s"] for step in found["steps"]]
    assert times == pytest.approx(np.unique(breaks[failed]) / FPS)
    assert [step["share"] for step in found["steps"]] == pytest.approx(expected.evaluate(times))
    assert found["censored"] == (~failed).sum() > 10
    assert found["median_s"] == expected.quantiles[expected.probabilities <= 0.5][0]
    assert result.scores()["failed_share"] == failed.mean()


def test_failing_never_flatters():
    ramp = np.arange(21) / 10
    curves = dict.fromkeys(["cut", "junk", "lost", "nan", "other", "whole"], ramp)
    folder("b", {"cut": ramp[:15], "nan": np.where(ramp < 0.5, ramp, np.nan), "whole": ramp})
    Path("b/junk.npz").write_text("no motion")
    np.savez("b/other.npz", positions=np.ones((21, 5, 3)), fps=FPS)
    write("b/extra.npz", ramp)
    result = posemill.compare(reference(curves), folder("a", curves), "b")
    own, difference = result["candidates"][1], result["differences"][0]["scores"]
    assert [clip["failure"] and clip["failure"]["cause"] for clip in own["clips"]] == [
        *("ended_early", "unreadable", "missing", "not_finite", "mismatch", None)
    ]
    assert own["scores"][ERROR] == {"mean": pytest.approx(1), "clips": 1, "of": 6}
    assert own["scores"][f"{ERROR}@1s"] == {"mean": pytest.approx(0.5), "clips": 2, "of": 6}
    assert difference[ERROR] == {"mean": 0, "clips": 1, "of": 6}
    assert own["unpaired"] == ["extra"]
    assert result.scores(1)["incomplete_share"] == 5 / 6
    assert "1.00 (1 of 6)" in result.table()
    assert {"compare.missing", "compare.unpaired"} <= {note["code"] for note in result["notes"]}


def test_groups_by_each_label_and_by_their_combination():
    curves = random_curves(24)
    paths = reference(curves), folder("a", curves)
    groups = posemill.compare(*paths, labels=LABELS)["candidates"][0]["groups"]
    assert [len(group["labels"]) for group in groups] == [1, 1, 1, 1, 2, 2, 2, 2]
    for group in groups:
        words = group["labels"].values()
        own = [area(e) for clip, e in curves.items() if all(word in clip for word in words)]
        found = group["scores"][ERROR]
        assert (found["mean"], found["clips"]) == (pytest.approx(np.mean(own), rel=1e-5), len(own))
        assert found["interval"]["low"] < found["mean"] < found["interval"]["high"]
    asked = posemill.compare(*paths, labels=LABELS, by="cloth,wind")
    assert asked["candidates"][0]["groups"] == groups[4:]


@pytest.mark.parametrize(
    ("text", "flags", "passed"),
    [
        (f"version = 1\n[[gate]]\nscore = '{ERROR}.last'\nmax = 0.25", [], [True, True]),
        (f"[[gate]]\nscore = '{ERROR}.max'\nmax = 0.25", [], [True, False]),
        (f"[[gate]]\nscore = '{ERROR}.max'\nmin = 3", [], [True, False]),
        (f"threshold.{ERROR} = 1", [], [False]),
        (f"threshold.{ERROR} = 1", ["--warm-up=0.1"], [True]),
        (f"threshold.{ERROR} = 1\n[[gate]]\nscore = 'failed_share'\nmax = 1", [], [True]),
        ("[[gate]]\nscore = 'contact_f1'\nmin = 0", [], [True, False]),
        ("threshold.penetration_m = 1", [], [True, False]),
    ],
)
def test_gates_set_the_exit_status(text, flags, passed):
    write("truth.npz", [0, 0, 0])
    write("model.npz", [2, 0.25, 0.25])
    done = command("compare", "truth.npz", "model.npz", "--gates", gates(text), *flags)
    assert [gate["passed"] for gate in json.loads(done.stdout)["candidates"][0]["gates"]] == passed
    assert done.returncode == (0 if all(passed) else 1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gates": "version = 2"}, "version"),
        ({"gates": "\nthreshold.position_rmse = 1"}, f"gates.toml:2: .*did you mean `{ERROR}`"),
        ({"gates": "[[gate]]\nscore = 'contact_f'\nmin = 1"}, "did you mean `contact_f1`"),
        ({"gates": f"[[gate]]\nscore = '{ERROR}@2s'\nmin = 1"}, "one of `horizons`"),
        ({"gates": "[[gate]]\nscore = 'contact_f1'"}, "needs `min`"),
        ({"horizons": [0]}, "above 0"),
        ({"warm_up": 1e300}, "longer than every clip"),
        ({"labels": "x"}, "named group"),
        ({"labels": LABELS, "by": "clot"}, "did you mean `cloth`"),
        ({"horizon": 1}, "did you mean `horizons`"),
    ],
)
def test_bad_settings_are_explained(options, words):
    write("truth.npz", [0, 0])
    options = {key: gates(value) if key == "gates" else value for key, value in options.items()}
    with pytest.raises(posemill.RecipeError, match=words):
        posemill.compare("truth.npz", "truth.npz", **options)


def test_a_candidate_that_is_absent_fails_and_one_that_never_fits_is_an_error():
    write("truth.npz", [0])
    done = command("compare", "truth.npz", "nowhere.npz")
    assert done.returncode == 1
    assert json.loads(done.stdout)["candidates"][0]["failures"] == {"missing": 1}
    with pytest.raises(posemill.InputError, match="kind_mismatch"):
        posemill.compare("truth.npz", STUDIO / "walk1_subject1.bvh")


@pytest.mark.parametrize(
    "text", ["threshold.energy_error_j = 1", "[[gate]]\nscore = 'energy_error_j'\nmax = 1"]
)
def test_leaving_a_curve_out_of_one_clip_passes_no_gate(text):
    still = {"positions": np.tile(np.eye(3), (3, 1, 1)), "fps": FPS}
    for side in ("reference", "a"):
        Path(side).mkdir()
        for clip in ("easy", "hard"):
            np.savez(f"{side}/{clip}.npz", **still, energy=np.ones(3))
    assert posemill.compare("reference", "a", gates=gates(text))["ok"]
    np.savez("a/hard.npz", **still)
    result = posemill.compare("reference", "a", gates=gates(text))
    assert not result["ok"]
    assert "(1 of 2)  FAILED: not measured" in result.table()


def test_a_broken_reference_counts_for_no_candidate():
    folder("reference", {"good": [0, 0], "bad": [0, np.nan]})
    result = posemill.compare("reference", folder("a", {"good": [1, 1], "bad": [1, 1]}))
    assert (result["clips"], result["left_out"], result["candidates"][0]["failed"]) == (1, 1, 0)
    assert [note["code"] for note in result["notes"]] == ["compare.broken_reference"]
    assert not result["ok"]


def test_a_doubled_seam_is_flagged():
    turn = np.sin(np.arange(21) * 2 * np.pi / 20)
    curves = {"doubled": turn, "sound": turn[:-1]}
    own = posemill.compare(reference(curves), folder("a", curves))["candidates"][0]
    assert [clip["doubled_seam"] for clip in own["clips"]] == [True, False]
    assert own["doubled_seams"] == 1


def test_a_dataset_brings_its_labels_and_pairs_with_files_of_any_format():
    recipe = {"input": {"paths": [str(STUDIO)], "labels": r"(?<theme>[a-z]+)\d"}}
    posemill.run(recipe | {"output": {"path": "dataset"}})
    shutil.copytree(STUDIO, "files")
    posemill.convert("files/run1_subject1.bvh", "files/run1_subject1.glb")
    Path("files/run1_subject1.bvh").unlink()
    result = posemill.compare("dataset", "files", "dataset")
    for own in result["candidates"]:
        assert (own["complete"], own["failed"], own["unpaired"]) == (11, 0, [])
        assert own["scores"][f"{ERROR}.max"]["mean"] < 1e-5
        assert [g["labels"]["theme"] for g in own["groups"]] == ["jump", "run", "turn", "walk"]


def test_the_page_has_the_numbers_of_the_json(browser):
    first = random_curves(24)
    second = {clip: errors / 2 for clip, errors in first.items()}
    first[HOSTILE_STEM] = np.ones(9)
    paths = reference(first), folder("a", first), folder(HOSTILE_STEM, second)
    limits = gates(f"threshold.{ERROR} = 1.2")
    done = command("compare", *paths, "--gates", limits, "--labels", LABELS, "--report=page.html")
    result = json.loads(done.stdout)
    same = posemill.compare(*paths, gates=limits, labels=LABELS)
    assert (dict(same), same.report().html) == (result, Path("page.html").read_text())

    page = browser.open("page.html", NARROW)
    row = next(row for row in cells(page, "means") if row[0] == ERROR)
    for text, own, count in zip(row[1:], result["candidates"], ["25", "24 of 25"], strict=True):
        found = own["scores"][ERROR]
        low, high = found["interval"].values()
        assert " ".join(text.split()) == f"{found['mean']:.3f} ({count}) {low:.3f} to {high:.3f}"
    assert [row[-1] for row in cells(page, "gates")] == ["FAILED", "FAILED"]
    assert page.locator("#survival polyline").count() == 2
    assert page.locator("#curves figure").count() == len(result["candidates"][0]["curves"])
    assert page.locator("#curves figure").first.locator("g.dashed").count() == 1
    failed = page.locator(".groups").last.locator("tbody td:nth-child(2)").all_text_contents()
    groups = result["candidates"][0]["groups"]
    assert [text.strip() for text in failed] == [f"{g['failed']} of {g['clips']}" for g in groups]
    assert "horizons" in page.locator("#settings").inner_text()
    assert_fits(page)
    screenshot(page, "compare")


def test_a_gate_can_let_clips_cross_a_threshold_but_not_break():
    curves = {"a": np.ones(5), "b": np.ones(5)}
    sides = reference(curves), folder("whole", curves), folder("part", {"a": np.zeros(5)})
    bounds = "{score = 'failed_share', max = 1}, {score = 'incomplete_share', max = 0}"
    result = posemill.compare(*sides, gates=gates(f"threshold.{ERROR} = 0.5\ngate = [{bounds}]"))
    assert [one["ok"] for one in result["candidates"]] == [True, False]
    assert [gate["value"] for gate in result["candidates"][1]["gates"]] == [0.5, 0.5]


def test_the_command_measures_against_a_scene():
    Path("wall.toml").write_text("plane = [{point = [0, 0, 0], normal = [1, 0, 0]}]")
    depths = np.array([0, 0.1, 0.3, 0.2, 0, 0, 0.4, 0])
    sides = reference({"a": depths}), folder("model", {"a": -depths})
    done = command("compare", *sides, "--scene", "wall.toml").stdout
    scores = json.loads(done)["candidates"][0]["scores"]
    expected = {
        "penetration_m": area(depths),
        "penetration_share": 0.5,
        "penetration_p50_m": 0.25,
        "penetration_p95_m": np.percentile(depths[depths > 0], 95),
        "penetration_max_m": 0.4,
        "penetration_longest_s": 3 / FPS,
        "contact_f1": 1,
    }
    assert {name: scores[name]["mean"] for name in expected} == pytest.approx(expected)
    with pytest.raises(posemill.Error, match="none.toml"):
        posemill.compare(*sides, scene="none.toml")


@pytest.mark.parametrize("fault", ["missing", "unreadable", "not_finite", "ended_early"])
def test_a_lost_clip_fails_the_comparison_without_any_gates(fault):
    curves = random_curves(3)
    reference(curves)
    path = Path(folder("a", curves)) / "silk_calm000.npz"
    assert command("compare", "reference", "a").returncode == 0
    path.unlink()
    if fault == "unreadable":
        path.write_text("no archive")
    elif fault != "missing":
        write(path, [0, np.nan] if fault == "not_finite" else [0, 0])
    assert command("compare", "reference", "a").returncode == 1
    result = posemill.compare("reference", "a")
    assert not result["ok"] and result["candidates"][0]["failures"] == {fault: 1}


def test_mirrors_and_pieces_of_a_take_are_resampled_together():
    def compared(curves):
        result = posemill.compare(reference(curves), folder("a", curves))
        return (
            result["clips"],
            result["takes"],
            result["candidates"][0]["scores"][ERROR]["interval"],
        )

    takes = random_curves(8)
    alone = compared(takes)
    tags = ["@mirror", "@x1.1", "@mirror@0-30"]
    copies = compared({take + tag: curve for take, curve in takes.items() for tag in tags})
    assert (alone[:2], copies[:2]) == ((8, 8), (32, 8))
    assert copies[2] == pytest.approx(alone[2])


def test_a_dataset_s_takes_are_its_source_clips():
    stages = [{"op": "mirror"}, {"op": "segment", "seconds": 1}]
    posemill.run({"input": {"paths": [STUDIO / "walk*"]}, "stage": stages}, output="pieces")
    result = posemill.compare("pieces", "pieces")
    assert (result["clips"], result["takes"]) == (24, 3)
    assert "interval" not in result["candidates"][0]["scores"][ERROR]
