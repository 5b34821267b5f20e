"""`sweep` over a program whose error has a closed form, and over recipes."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import posemill
import pyarrow.parquet as pq
import pytest
from browser import HOSTILE, NARROW, screenshot
from running import POSEMILL, REPOSITORY, SAMPLES, until
from sweeping import is_alive, offset, plan, saved, sleepers
from test_result_pages import assert_fits, cells

GRID = {"a": [-1, 0, 1], "b": [-1, 1]}
PAIR = {"a": [1], "b": [-1, 1]}
WALK = SAMPLES / "studio/walk1_subject1.bvh"


def command(*words):
    return subprocess.run([POSEMILL, "sweep", *words], capture_output=True, text=True, check=False)


def column(result, key):
    return [cell[key] for cell in result["cells"]]


def means(score, parameter):
    [effect] = [one for one in score["effects"] if one["parameter"] == parameter]
    return [level["mean"] for level in effect["levels"]]


def recipe_plan(folder, grid, *stages, inputs=WALK, score="quality.jitter_m"):
    return {
        "recipe": {"input": {"paths": [inputs]}, "stage": [*stages, {"op": "quality"}]},
        "grid": grid,
        "score": {"minimize": [score]},
        "output": {"path": folder / "out"},
    }


def test_a_program_gives_back_the_terms_of_its_error(tmp_path):
    result = posemill.sweep(plan(tmp_path, GRID, seeds=[0, 1]), jobs=2)
    error, time = result["scores"]
    assert (error["mean"], means(error, "a"), means(error, "b")) == (11, [8, 11, 14], [10, 12])
    shares = [one["share"] for one in error["effects"] + error["interactions"]]
    assert shares == pytest.approx(np.array([6, 1, 1.5]) / 9.5)

    rows = pq.read_table(result["table"]).to_pylist()
    assert len({(row["a"], row["b"], row["seed"]) for row in rows}) == len(rows) == 12
    for row in rows:
        given = row["a"], row["b"], row["seed"]
        assert (row["status"], row["position_rmse_m"]) == ("ok", offset(*given))
        log = (tmp_path / "out" / row["folder"] / "log.txt").read_text()
        assert log.split() == ["given", *map(str, given)]

    seconds = np.array([row["time_s"] for row in rows])
    found = [result["time"][key] for key in ("p50_s", "p90_s", "p99_s", "max_s")]
    assert found == pytest.approx(np.percentile(seconds, [50, 90, 99, 100]), rel=1e-5)
    assert means(time, "a") == pytest.approx(seconds.reshape(3, 4).mean(1))
    places = np.array([[row["time_s"], row["position_rmse_m"]] for row in rows])
    places = places.reshape(6, 2, 2).mean(1)
    front = sorted(own.tolist() for own in places if not (places < own).all(1).any())
    assert [[one["cost"], one["value"]] for one in error["front"]] == front


@pytest.mark.parametrize(
    ("how", "status", "said"),
    [
        ("crash", "failed", "exit status: 1: the solver <b>diverged</b>"),
        ("nothing", "failed", "wrote nothing"),
        ("nan", "incomplete", "0 of 1 clip; point: "),
        ("short", "incomplete", "covers 5 of the reference's 10 frames"),
    ],
)
def test_a_failure_stays_in_the_table_and_counts_as_the_worst(tmp_path, how, status, said):
    result = posemill.sweep(plan(tmp_path, {"a": [0, 1], "b": [-1, 1]}, how))
    rows = pq.read_table(result["table"]).to_pylist()
    assert [row["status"] for row in rows] == ["ok", "ok", "ok", status]
    assert said in rows[3]["message"]
    # The others are 9, 11 and 10.5.
    error = result["scores"][0]
    assert (error["worst"], means(error, "a"), means(error, "b")) == (11, [10, 10.75], [9.75, 11])
    assert {"a": 1, "b": 1} not in [one["parameters"] for one in error["front"]]


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("gate = [{score = 'position_rmse_m', max = 12}]", ["ok", "failed"]),
        ("threshold.position_rmse_m = 12", ["ok", "ok"]),
        ("threshold.energy_balance_j = 1", ["failed", "failed"]),
    ],
)
def test_a_cell_that_misses_a_gate_is_not_ok(tmp_path, text, statuses):
    own = plan(tmp_path, PAIR)
    own["compare"]["gates"] = tmp_path / "gates.toml"
    own["compare"]["gates"].write_text(text)
    result = posemill.sweep(own)
    assert column(result, "status") == statuses
    assert set(column(result, "code")) <= {None, "sweep.gate_missed"}


def test_a_plan_says_how_to_read_what_is_compared(tmp_path):
    path = saved(tmp_path / "plan.toml", own := plan(tmp_path, PAIR))
    metres = posemill.sweep(path)["scores"][0]["mean"]
    own["compare"]["unit"] = "cm"
    result = posemill.sweep(saved(path, own))
    assert all(column(result, "reused"))
    assert result["scores"][0]["mean"] == pytest.approx(metres / 100)


def test_a_programs_files_can_be_read_in_a_stated_way_against_a_dataset(tmp_path):
    posemill.run({"input": {"paths": [WALK]}, "output": {"path": tmp_path / "truth"}})
    own = plan(
        tmp_path, {"a": [str(WALK)]}, compare={"reference": tmp_path / "truth", "unit": "cm"}
    )
    own["program"]["command"] = ["cp", "{a}", "{output}"]
    assert posemill.sweep(own)["scores"][0]["mean"] < 1e-5


def test_what_compare_notes_is_shown(tmp_path):
    own = plan(tmp_path, PAIR)
    np.savez(tmp_path / "reference/point.npz", positions=np.zeros((4, 1, 3)), fps=10)
    result = posemill.sweep(own)
    [note] = result["notes"]
    assert note["code"] == "compare.longer" and note["message"].startswith("in 2 cells")
    assert "The best setting" in repr(result) and "[compare.longer]" in repr(result)
    assert result.report().html in Path(result["report"]).read_text()
    assert "compare.longer" in result.report().html
    assert "[compare.longer]" in command(saved(tmp_path / "plan.toml", own)).stderr


def test_the_time_limit_ends_the_program_and_its_children(tmp_path):
    hanging = plan(tmp_path, {"a": [1], "b": [1]}, "hang")
    hanging["program"]["timeout_s"] = 3
    done = command(path := saved(tmp_path / "plan.toml", hanging), "--json")
    assert done.returncode == 1 and "sweep.nothing_scored" in done.stderr
    [cell] = json.loads(done.stdout)["cells"]
    assert (cell["status"], cell["time_s"]) == ("timed_out", 3)
    until(lambda: not any(map(is_alive, sleepers(tmp_path))))

    assert column(posemill.sweep(path), "reused") == [True]
    hanging["program"]["timeout_s"] = 3.1
    assert column(posemill.sweep(saved(path, hanging)), "reused") == [False]


@pytest.mark.parametrize("front", ["command", "killed", "python"])
def test_a_stop_ends_the_program_and_keeps_what_was_done(tmp_path, front):
    path = saved(tmp_path / "plan.toml", plan(tmp_path, PAIR, "hang"))
    script = [sys.executable, "-c", "import posemill, sys; posemill.sweep(sys.argv[1])"]
    with subprocess.Popen(
        [*(script if front == "python" else [POSEMILL, "sweep"]), path],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as child:
        try:
            started = until(lambda: sleepers(tmp_path))
            assert all(map(is_alive, started))
            assert "[output.busy]" in command(path).stderr
        finally:
            child.send_signal(signal.SIGKILL if front == "killed" else signal.SIGINT)
        assert (b"KeyboardInterrupt" in child.communicate(timeout=60)[1]) == (front == "python")
    until(lambda: not any(map(is_alive, started)))
    saved(path, plan(tmp_path, {"a": [1], "b": [-1, 0]}, "hang"))
    assert column(posemill.sweep(path), "reused") == [True, False]


def test_a_program_runs_again_only_where_something_changed(tmp_path):
    own = plan(tmp_path, dict(PAIR))
    script = own["program"]["command"][2] = shutil.copy(own["program"]["command"][2], tmp_path)
    (model := tmp_path / "model").mkdir()
    own["program"]["inputs"] = [model]
    first = posemill.sweep(own)
    own["grid"]["b"] = [1, 0, -1]
    wider = posemill.sweep(own)
    assert column(wider, "reused") == [True, False, True]
    assert column(wider, "time_s")[::-2] == column(first, "time_s")

    np.savez(tmp_path / "reference/point.npz", positions=np.ones((10, 1, 3)) * [1, 0, 0], fps=10)
    moved = posemill.sweep(own)
    assert all(column(moved, "reused"))
    assert moved["scores"][0]["mean"] == wider["scores"][0]["mean"] - 1

    (tmp_path / "out" / wider["cells"][0]["folder"] / "output/point.npz").write_text("mine")
    assert column(posemill.sweep(own), "reused") == [False, True, True]
    for changed in (Path(script), model / "weights"):
        with changed.open("a") as file:
            file.write("\n")
        assert not any(column(posemill.sweep(own), "reused"))
    edited = tmp_path / "out" / wider["cells"][0]["folder"] / "output/point.npz"
    assert edited.read_text() == "mine"


def test_a_failure_is_kept_until_it_is_retried(tmp_path):
    path = saved(tmp_path / "plan.toml", plan(tmp_path, PAIR, "crash"))
    assert "2 cells (1 ok, 1 failed)\n" in command(path).stdout
    (tmp_path / "mended").touch()
    assert "--retry runs them again" in command(path).stdout
    said = command(path, "--retry").stdout
    assert "2 cells (2 ok), 1 of them done before" in said
    assert "The best setting has 10.5: a = 1, b = -1" in said


def test_arguments_reach_the_program_as_they_are(tmp_path):
    level = "two words; $HOME {b} *"
    own = plan(tmp_path, {"a": [level]})
    own["program"]["command"] = ["echo", "--a={a}", "{{a}}", '{"x": {"y": 1}}', "{output}"]
    [cell] = posemill.sweep(own)["cells"]
    folder = (tmp_path / "out" / cell["folder"]).resolve()
    expected = f'--a={level} {{a}} {{"x": {{"y": 1}}}} {folder}/output\n'
    assert (folder / "log.txt").read_text() == expected


@pytest.mark.parametrize("name", ["cells.parquet", "sweep.html"])
def test_a_file_of_the_users_is_not_replaced(tmp_path, name):
    (out := tmp_path / "out").mkdir()
    (out / name).write_text("mine")
    with pytest.raises(posemill.OutputError, match="foreign_file"):
        posemill.sweep(plan(tmp_path, PAIR))
    assert os.listdir(out) == [name] and (out / name).read_text() == "mine"


def test_a_recipe_is_scored_by_its_measures_and_by_compare(tmp_path):
    walk = Path(shutil.copy(WALK, tmp_path))
    own = recipe_plan(tmp_path, {"smooth.cutoff_hz": [2, 6]}, {"op": "smooth"}, inputs=walk)
    own |= {"compare": {"reference": walk}}
    own["score"]["cost"] = "position_rmse_m"
    result, clip = posemill.sweep(own), posemill.load(WALK)
    for cutoff, scores in zip([2, 6], column(result, "scores"), strict=True):
        smooth = clip.apply("smooth", cutoff_hz=cutoff).apply("quality")
        assert scores["quality.jitter_m"] == pytest.approx(smooth.measures["quality.jitter_m"])
        distances = np.linalg.norm(smooth.positions - clip.positions, axis=-1)
        largest = np.sqrt((distances**2).mean(1)).max()
        assert scores["position_rmse_m.max"] == pytest.approx(largest, rel=1e-3)
    front = [one["parameters"]["smooth.cutoff_hz"] for one in result["scores"][0]["front"]]
    assert front == [6, 2]

    own["grid"]["smooth.cutoff_hz"].append(4)
    wider = posemill.sweep(own)
    assert column(wider, "reused") == [True, True, False]
    assert column(wider, "time_s")[:2] == column(result, "time_s")
    shutil.copy(SAMPLES / "studio/walk1_subject2.bvh", walk)
    other = posemill.sweep(own)
    assert not any(column(other, "reused")) and other["scores"] != wider["scores"]


def test_a_recipe_that_loses_clips_is_incomplete(tmp_path):
    grid = {"filter.min.length_s": [1, 3, 100]}
    own = recipe_plan(tmp_path, grid, {"op": "filter"}, inputs=SAMPLES / "studio/*_subject1.bvh")
    result = posemill.sweep(own)
    assert column(result, "status") == ["ok", "incomplete", "failed"]
    assert "2 of the 4 clips" in column(result, "message")[1]


def test_a_recipe_measures_what_a_program_wrote(tmp_path):
    own = recipe_plan(
        tmp_path, {"take": ["walk", "run"], "smooth.cutoff_hz": [3]}, {"op": "smooth"}
    )
    own["program"] = {"command": ["cp", f"{SAMPLES}/studio/{{take}}1_subject1.bvh", "{output}"]}
    walk, run = (scores["quality.jitter_m"] for scores in column(posemill.sweep(own), "scores"))
    expected = posemill.load(WALK).apply("smooth", cutoff_hz=3).apply("quality").measures
    assert walk == pytest.approx(expected["quality.jitter_m"]) and run != walk


def test_a_seed_reaches_a_recipe(tmp_path):
    own = recipe_plan(tmp_path, {}, inputs=SAMPLES / "studio/walk1_subject{seed}.bvh")
    own["recipe"]["split"] = {"seed": "{seed}"}
    result = posemill.sweep(own | {"seeds": [2, 3]})
    for cell in result["cells"]:
        dataset = tmp_path / "out" / cell["folder"] / "dataset"
        recipe = json.loads((dataset / "manifest.json").read_text())["recipe"]
        assert recipe["split"]["seed"] == cell["seed"]
        assert recipe["input"]["paths"][0].endswith(f"subject{cell['seed']}.bvh")


RECIPE_FAULTS = [
    ({"version": 2}, "settings.version"),
    ({"gird": {}}, "did you mean `grid`"),
    ({"grid": {}}, "needs [grid]"),
    ({"grid": {"smooth.cutoff_hz": [2, -1]}}, "in the cell smooth.cutoff_hz = -1"),
    ({"grid": {"smooth.cutof_hz": [2]}}, "did you mean `cutoff_hz`"),
    ({"grid": {"smoth.cutoff_hz": [2]}}, "did you mean `smooth`"),
    ({"grid": {"cutoff_hz": [2]}}, "must name its stage"),
    ({"grid": {"stage.7.cutoff_hz": [2]}}, "no place in the recipe"),
    ({"grid": {"smooth.cutoff_hz": []}}, "one or more levels"),
    ({"grid": {"smooth.cutoff_hz": [2, 2.0]}}, "the level 2 twice"),
    ({"grid": {"smooth.cutoff_hz": [2], "stage.0.cutoff_hz": [3]}}, "is the same option as"),
    ({"grid": {"input.paths": [[WALK], ["none.bvh"]]}}, "input.not_found"),
    ({"grid": {f"p{index}": [0, 1] for index in range(70)}}, "sweep.too_large"),
    ({"seeds": [0, 1]}, "would change nothing"),
    ({"score": {}}, "needs `minimize`"),
    ({"score": {"minimize": ["quality.jiter_m"]}}, "did you mean `quality.jitter_m`"),
    ({"score": {"minimize": ["position_rmse_m"]}}, "nor a score of [compare]"),
    ({"score": {"minimize": ["time_s"]}}, "given twice"),
    ({"compare": {"reference": "none"}}, "io.read"),
    ({"compare": {"reference": WALK, "warm_up": 100}}, "`warm_up` is longer"),
    ({"compare": {"reference": WALK, "fps": -1}}, "`fps`"),
    ({"compare": {"reference": WALK, "units": "cm"}}, "did you mean `unit`"),
    ({"compare": {"reference": WALK, "skeleton": "none.json"}}, "none.json"),
    ({"compare": {"reference": WALK, "scene": "none.toml"}}, "none.toml"),
]
PROGRAM_FAULTS = [
    ({"command": []}, "needs `command`"),
    ({"command": ["true", "{output}", "{a}", "{b}", "{c}"]}, "`{c}` is not in [grid]"),
    ({"command": ["true", "{output}", "{a}", "{b}", "{seed}"]}, "needs a list of `seeds`"),
    ({"command": ["true", "{output}", "{a}"]}, "`b` has no placeholder"),
    ({"command": ["true {output} {a} {b}"]}, "sweep.no_program"),
    ({"timeout_s": 0}, "must be above 0"),
    ({"inputs": ["none"]}, "io.read"),
    ({"inputs": ["."]}, "output.is_input"),
]


@pytest.mark.parametrize(("change", "said"), RECIPE_FAULTS + PROGRAM_FAULTS)
def test_a_bad_plan_is_refused_before_any_work(tmp_path, monkeypatch, change, said):
    monkeypatch.chdir(tmp_path)
    if (change, said) in PROGRAM_FAULTS:
        own = plan(tmp_path, PAIR)
        own["program"] |= change
    else:
        own = recipe_plan(tmp_path, {"smooth.cutoff_hz": [2]}, {"op": "smooth"}) | change
    with pytest.raises(posemill.Error) as caught:
        posemill.sweep(own)
    assert said in str(caught.value) and not (tmp_path / "out").exists()


def test_a_recipe_file_is_blamed_at_its_line(tmp_path):
    own = {"recipe": str(REPOSITORY / "pipelines/demo.toml"), "grid": {"resample.fps": [0]}}
    path = saved(tmp_path / "plan.toml", own | {"score": {"minimize": ["quality.pop_m"]}})
    said = command(path, "--output", tmp_path / "out").stderr
    assert "plan.toml:1: " in said and "demo.toml:14: `fps`" in said


def test_the_ready_plan_shows_what_the_manual_says(tmp_path, browser):
    done = command(REPOSITORY / "plans/foot_lock.toml", "--output", tmp_path, "--json")
    result = json.loads(done.stdout)
    assert set(column(result, "status")) == {"ok"} and set(column(result, "clips")) == {15}
    skate, _, shift = result["scores"]
    for parameter in ("foot_lock.slide_speed", "foot_lock.max_shift"):
        assert (np.diff(means(skate, parameter)) < 0).all()
        assert (np.diff(means(shift, parameter)) > 0).all()
    assert skate["effects"][-1]["parameter"] == "foot_lock.fade_s"
    assert skate["interactions"][0]["parameters"] == [
        "foot_lock.max_shift",
        "foot_lock.slide_speed",
    ]
    assert skate["front"][-1]["value"] < skate["front"][0]["value"] / 10

    page = browser.open(result["report"])
    screenshot(page, "sweep")
    section = page.locator("#score-0")
    assert section.locator("h2").inner_text() == "quality.skate_m_per_s (m/s)"
    squares = section.locator(".map").first.locator("td")
    expected = [group["mean"] for row in skate["interactions"][0]["levels"] for group in row]
    assert [float(text) for text in squares.all_inner_texts()] == pytest.approx(expected, rel=6e-3)
    assert "heat-7" in squares.nth(int(np.argmin(expected))).get_attribute("class")
    dots = section.locator(".front circle").evaluate_all(
        "dots => dots.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
    )
    assert len(dots) == len(skate["front"]) == 18 - section.locator(".beaten circle").count()
    assert (np.diff(dots, axis=0) >= 0).all()
    assert_fits(browser.open(result["report"], NARROW))


def test_the_page_shows_failures_and_intervals_and_keeps_names_as_text(tmp_path, browser):
    own = plan(tmp_path, {"a": [0, 1], "b": [-1, 1], "c": [HOSTILE]}, "crash", seeds=[*range(5)])
    own["program"]["command"][0:0] = ["env", "UNUSED={c}"]
    result = posemill.sweep(own, jobs=2)
    page = browser.open(result["report"], color_scheme="dark")
    screenshot(page, "sweep_failures")
    assert page.locator("#statuses dd").all_inner_texts() == ["20", "15", "0", "5", "0"]
    assert page.locator("#score-0 .map .failed").all_inner_texts() == ["5 failed"]
    ends = result["scores"][0]["effects"][0]["levels"][0]["interval"]
    shown = page.locator(".effect td").nth(2).inner_text().split(" to ")
    assert [float(end) for end in shown] == pytest.approx([ends["low"], ends["high"]], rel=5e-3)
    assert f"13.0: a = 0, b = -1, c = {HOSTILE}" in page.locator(".best").inner_text()
    last = cells(page, "cells")[-1]
    assert last[2] == HOSTILE and "<b>diverged</b>" in last[-2]
    assert_fits(browser.open(result["report"], NARROW))
