"""`posemill.inbetween` scores Python functions, and shows them only what they may see."""

import dataclasses
import json
import multiprocessing
import signal
import subprocess
import threading
import traceback

import numpy as np
import posemill
import pytest
from running import POSEMILL, REPOSITORY
from test_inbetween import CONTEXT, GAPS, METRICS, interpolate

STUDIO = REPOSITORY / "data/samples/studio"
WALKS = [STUDIO / "walk1_subject1.bvh", STUDIO / "walk1_subject3.bvh"]


def bench(model=None, data=WALKS, **options):
    return posemill.inbetween(data, model, **{"test": "*subject3", **options})


def command(*flags):
    words = [POSEMILL, "inbetween", STUDIO, "--test", "*subject3", *flags]
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def hold(gaps):
    last = gaps.context_rotations[:, -1:], gaps.context_translations[:, -1:, 0]
    return tuple(values.repeat(gaps.gap, axis=1) for values in last)


def slerp(gaps):
    ends = {
        "Q": [gaps.context_rotations, gaps.target_rotations.repeat(gaps.gap + 1, axis=1)],
        "X": [gaps.context_translations, gaps.target_translations.repeat(gaps.gap + 1, axis=1)],
    }
    x, q = interpolate({key: np.concatenate(parts, 1) for key, parts in ends.items()}, gaps.gap)
    return q, x


def assert_same(scores, model, baseline):
    for metric in METRICS:
        for gap in GAPS:
            expected = scores["methods"][baseline][metric][str(gap)]
            assert scores.score(model, gap, metric) == pytest.approx(expected, rel=1e-4)


def edited(source, folder, edit):
    """A copy of a BVH file, after `edit` has changed its rows of numbers."""
    head, rest = source.read_text().split("Frame Time:")
    time, *lines = rest.splitlines()
    rows = np.loadtxt(lines)
    edit(rows)
    np.savetxt(folder / source.name, rows, "%.6f", header=f"{head}Frame Time:{time}", comments="")
    return folder / source.name


def test_numpy_models_get_the_numbers_of_the_baselines():
    scores = bench({"hold": hold, "slerp": slerp}, STUDIO, test_stride=1)
    assert scores["windows"] > 64, "more than one batch"
    assert_same(scores, "hold", "zero_velocity")
    assert_same(scores, "slerp", "interpolation")


def test_the_result_is_the_commands():
    scores = bench(data=STUDIO, gaps=(5, 15), methods="all", context=4, seed=3, unit="cm")
    flags = ["--gaps=5,15", "--methods=all", "--context=4", "--seed=3", "--unit=cm"]
    assert dict(scores) == json.loads(command(*flags, "--json"))
    assert str(scores) + "\n" == "Routine notes: 1 [inbetween.facing]\n" + command(*flags)
    assert scores.table("latex", details=True) + "\n" == command(
        *flags, "--format=latex", "--details"
    )
    with pytest.raises(KeyError, match="l2q, l2p, npss"):
        scores.score("hermite", 5, "L3")


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return posemill.run(
        {
            "input": {"paths": [str(path) for path in WALKS]},
            "split": {"test": ["walk1_subject3"]},
            "output": {"path": tmp_path_factory.mktemp("walks")},
        }
    )


def test_a_dataset_brings_its_split(dataset):
    expected = bench().score("interpolation", 30)
    assert posemill.inbetween(dataset, slerp).score("model", 30) == pytest.approx(expected, 1e-4)


def received(test_file):
    calls = []

    def spy(gaps):
        calls.append(dataclasses.asdict(gaps))
        return hold(gaps)

    scores = bench(spy, [WALKS[0], test_file], gaps=30, test_stride=1000)
    return calls[0], scores.score("model", 30)


def test_hidden_frames_reach_a_model_only_as_the_origin(tmp_path):
    def bend(rows):
        rows[CONTEXT : CONTEXT + 30, 3:] += 10
        rows[CONTEXT : CONTEXT + 30, 1] += 5

    def sidestep(rows):
        rows[CONTEXT : CONTEXT + 30, 0] += 13

    seen, score = received(WALKS[1])
    bent, bent_score = received(edited(WALKS[1], tmp_path, bend))
    assert bent_score != score
    np.testing.assert_equal(bent, seen)

    moved, _ = received(edited(WALKS[1], tmp_path, sidestep))
    keys = "context_translations", "target_translations"
    shift = np.concatenate([moved.pop(key) - seen.pop(key) for key in keys], 1)[0]
    np.testing.assert_equal(moved, seen)
    assert not shift[:, 1:].any() and np.ptp(shift[:, 0], axis=0).max() < 1e-6
    assert np.linalg.norm(shift[0, 0]) == pytest.approx(0.13 * 30 / 65, rel=1e-3)


def test_a_model_runs_on_the_calling_thread_and_cannot_spoil_the_frames():
    threads = set()

    def vandal(gaps):
        threads.add(threading.get_ident())
        answer = hold(gaps)
        gaps.context_rotations[:] = gaps.target_translations[:] = 0
        return answer

    scores = bench({"vandal": vandal, "slerp": slerp})
    assert threads == {threading.get_ident()}
    assert_same(scores, "vandal", "zero_velocity")
    assert_same(scores, "slerp", "interpolation")


def test_any_array_will_do():
    def odd(gaps):
        rotations, root = hold(gaps)
        return [np.asfortranarray(-3.0 * rotations, dtype=">f8"), root.tolist()]

    assert_same(bench(odd), "model", "zero_velocity")


def test_tensors_with_gradients_will_do():
    torch = pytest.importorskip("torch")
    scores = bench(lambda gaps: [torch.tensor(part, requires_grad=True) for part in hold(gaps)])
    assert_same(scores, "model", "zero_velocity")


@pytest.mark.parametrize(("part", "value"), [(0, np.nan), (0, 0), (1, np.inf)])
def test_one_bad_window_leaves_its_gap_unscored(part, value):
    def flawed(gaps):
        answer = hold(gaps)
        if gaps.gap == 15:
            answer[part][0, 3] = value
        return answer

    scores = bench(flawed)
    assert scores["methods"]["model"]["failures"] == {"5": 0, "15": 1, "30": 0, "45": 0}
    assert "gap 15 is not scored [predictions.invalid]" in str(scores)
    assert scores.score("model", 5) == pytest.approx(scores.score("zero_velocity", 5))
    with pytest.raises(KeyError, match="failed in 1 window"):
        scores.score("model", 15)


def test_joints_that_slide_are_held_with_a_note_unless_they_are_given(tmp_path):
    (tmp_path / "slider.bvh").write_text(
        "HIERARCHY\nROOT Base\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        "JOINT Arm\n{\nOFFSET 0 1 0\nCHANNELS 3 Xposition Yposition Zposition\n"
        "End Site\n{\nOFFSET 0 1 0\n}\n}\n}\nMOTION\nFrames: 70\nFrame Time: 0.04\n"
        + "".join(f"{frame / 50} 1 0 0 {1 + frame / 50} 0\n" for frame in range(70))
    )
    (tmp_path / "subject3.bvh").write_text((tmp_path / "slider.bvh").read_text())
    models = {"all": slerp, "root": lambda gaps: (slerp(gaps)[0], slerp(gaps)[1][:, :, 0])}
    scores = bench(models, tmp_path, unit="m")
    assert scores.score("all", 15) < 1e-4 and scores.score("root", 15) > 0.1
    (note,) = (note for note in scores["notes"] if note["code"] == "inbetween.held_joints")
    assert note["message"].startswith('root: "Arm"')


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"model": lambda gaps: hold(gaps)[::-1]}, "predictions.shape", "rotations of shape"),
        ({"model": lambda gaps: (hold(gaps)[0], 0)}, "predictions.shape", "positions of shape"),
        ({"model": {"interpolation": hold}}, "inbetween.bad_method", "another name"),
        ({"gap": 5}, "settings.unknown_key", "gaps"),
        ({"context": -1}, "settings.bad_value", "context"),
        ({"fps": 0}, "settings.bad_value", "fps"),
        ({"gaps": 60}, "inbetween.bad_protocol", "cannot hold"),
    ],
)
def test_mistakes_are_named(arguments, code, words):
    with pytest.raises(posemill.Error, match=words) as raised:
        bench(**arguments)
    assert raised.value.code == code


@pytest.mark.parametrize("model", ["hold", lambda gaps: None, lambda gaps: (None, None)])
def test_what_is_no_model_or_no_answer_is_a_type_error(model):
    with pytest.raises(TypeError):
        bench(model)


@pytest.mark.parametrize(
    ("fail", "kind"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt),
    ],
)
def test_exceptions_keep_their_traceback(fail, kind):
    def broken(gaps):
        fail()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(kind) as raised:
        bench(broken)
    signal.signal(signal.SIGINT, before)
    assert "broken" in [frame.name for frame in traceback.extract_tb(raised.tb)]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_score_after_its_parent():
    expected = dict(bench(hold))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert dict(pool.apply_async(bench, [hold]).get(timeout=120)) == expected


def test_training_windows_are_the_exports_in_metres(tmp_path):
    command("--export", tmp_path)
    exported = np.load(tmp_path / "train.npz")
    windows = posemill.training_windows(STUDIO, test="*subject3")
    assert (windows.clip_id, windows.start) == (list(exported["clip"]), list(exported["start"]))
    assert windows.names == tuple(exported["names"])
    np.testing.assert_array_equal(windows.parents, exported["parents"])
    np.testing.assert_array_equal(windows.rotations, exported["Q"])
    np.testing.assert_allclose(windows.translations * 100, exported["X"], atol=1e-4)
    with pytest.raises(ValueError, match="1 to 39 frames"):
        windows.hide(40)


@pytest.mark.parametrize("facing", ["anatomical", "root_axis", "none"])
def test_a_datasets_lafan1_windows_are_the_training_windows(dataset, facing):
    windows = posemill.training_windows(dataset, facing=facing)
    lazy = dataset.windows(50, 20, "train", align="lafan1", facing=facing)
    assert len(lazy) == len(windows) > 1
    expected = {"rotations": windows.rotations, "root_position": windows.translations[:, :, 0]}
    for key, values in expected.items():
        found = np.stack([lazy[index][key] for index in range(len(lazy))])
        np.testing.assert_allclose(found.reshape(values.shape), values, atol=1e-5)


def test_hiding_a_gap_gives_a_models_argument_and_the_perfect_answer():
    sizes = {"train_window": 65, "train_stride": 40}
    windows = posemill.training_windows(WALKS, test="*subject1", **sizes)

    def oracle(gaps):
        expected, truth = windows.hide(gaps.gap)
        np.testing.assert_equal(dataclasses.asdict(gaps), dataclasses.asdict(expected))
        return truth

    scores = bench(oracle)
    assert max(scores.score("model", gap) for gap in GAPS) < 1e-4


def test_an_answer_that_is_not_numbers_names_the_model():
    with pytest.raises(TypeError, match="`mine` must return two arrays"):
        posemill.inbetween(STUDIO, {"mine": lambda gaps: (None, None)}, test="*subject3")
