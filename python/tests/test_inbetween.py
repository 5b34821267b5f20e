"""The command scores predictions as arithmetic done here in NumPy says that it should."""

import json
import subprocess

import numpy as np
import pytest
from running import REPOSITORY, command_line, corpus

CONTEXT, GAPS, METRICS = 10, (5, 15, 30, 45), ("l2q", "l2p", "npss")


def multiply(a, b):
    w = a[..., :1] * b[..., :1] - np.sum(a[..., 1:] * b[..., 1:], -1, keepdims=True)
    axis = a[..., :1] * b[..., 1:] + b[..., :1] * a[..., 1:] + np.cross(a[..., 1:], b[..., 1:])
    return np.concatenate([w, axis], -1)


def matrices(q):
    columns = [
        multiply(multiply(q, np.broadcast_to(axis, q.shape)), q * [1, -1, -1, -1])[..., 1:]
        for axis in np.eye(4)[1:]
    ]
    return np.stack(columns, -1)


def to_world(x, q, parents):
    x, q = x.astype(float), q.astype(float)
    for joint, parent in list(enumerate(parents))[1:]:
        turned = np.einsum("...ij,...j->...i", matrices(q[..., parent, :]), x[..., joint, :])
        x[..., joint, :] = x[..., parent, :] + turned
        q[..., joint, :] = multiply(q[..., parent, :], q[..., joint, :])
    return x, q


def interpolate(test, gap):
    """Local positions and rotations of the hidden frames."""
    t = (np.arange(1, gap + 1) / (gap + 1))[:, None, None]
    x0, x1, q0, q1 = (
        test[key][:, [frame]].astype(float)
        for key in "XQ"
        for frame in (CONTEXT - 1, CONTEXT + gap)
    )
    dot = np.sum(q0 * q1, -1, keepdims=True)
    arc, straight = np.arccos(np.minimum(abs(dot), 1)), 1 - abs(dot) < 0.01
    q = np.where(straight, 1 - t, np.sin((1 - t) * arc)) * q0
    q += np.where(straight, t, np.sin(t * arc)) * np.where(dot < 0, -q1, q1)
    return x0 + t * (x1 - x0), q / np.linalg.norm(q, axis=-1, keepdims=True)


class Bench:
    def __init__(self, folder, arguments):
        self.folder, self.arguments = folder, arguments
        self.baselines = self.run("--export", folder)["methods"]
        self.test = dict(np.load(folder / "test.npz"))

    def run(self, *flags):
        command = command_line("inbetween", *self.arguments, *flags)
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        assert ran.returncode == 0, ran.stderr
        return json.loads(ran.stdout)

    def score(self, arrays, rows=slice(None), **stated):
        """The scores of a file, and the rest of what is reported about it."""
        arrays = {"clip": self.test["clip"], "start": self.test["start"], **arrays}
        np.savez(self.folder / "model.npz", **{k: v[rows] for k, v in arrays.items()}, **stated)
        report = self.run("--predictions", self.folder / "model.npz")
        return report["methods"]["model"], report["predictions"][0]

    def interpolation(self, write=lambda x, q: {"X": x, "Q": q}):
        return {
            f"{key}_{gap}": values
            for gap in GAPS
            for key, values in write(*interpolate(self.test, gap)).items()
        }

    def assert_is_interpolation(self, scores):
        for metric in METRICS:
            expected = self.baselines["interpolation"][metric]
            assert scores[metric] == pytest.approx(expected, rel=1e-4)


@pytest.fixture(scope="module", params=["samples", "lafan1"])
def bench(request, tmp_path_factory):
    if request.param == "samples":
        arguments = [
            REPOSITORY / "data/samples/studio",
            "--test",
            "*subject3",
            "--test-stride",
            "5",
        ]
    else:
        arguments = [corpus("lafan1")]
    return Bench(tmp_path_factory.mktemp(request.param), arguments)


def codes(details):
    return {note["code"].removeprefix("predictions.") for note in details["notes"]}


def test_the_exported_truth_has_no_error(bench):
    report = bench.run("--predictions", bench.folder / "test.npz")
    for metric in METRICS:
        assert report["methods"]["test"][metric] == pytest.approx(
            dict.fromkeys(map(str, GAPS), 0), abs=1e-4
        )


def test_the_exported_statistics_and_contacts_follow_from_the_windows(bench):
    train, stats = (np.load(bench.folder / f"{name}.npz") for name in ("train", "stats"))
    world, _ = to_world(train["X"], train["Q"], train["parents"])
    for key, expected in {"x_mean": world.mean((0, 1)), "x_std": world.std((0, 1))}.items():
        np.testing.assert_allclose(stats[key], expected.reshape(1, -1, 1), atol=1e-3)
    steps = np.sum(np.diff(world, axis=1) ** 2, -1)
    steps = np.concatenate([steps, steps[:, -1:]], 1)
    for key, side in {"contacts_l": "Left", "contacts_r": "Right"}.items():
        ankle = list(train["names"]).index(f"{side}Foot")
        feet = [ankle, ankle + 1]
        clear = abs(steps[..., feet] - 0.02) > 1e-4
        assert train[key].any() and not train[key].all()
        assert np.array_equal(train[key][clear], steps[..., feet][clear] < 0.02)
    again = bench.run("--stats", bench.folder / "stats.npz")["methods"]["interpolation"]
    bench.assert_is_interpolation(again)


def test_interpolation_gets_the_numbers_of_the_baseline(bench):
    scores, details = bench.score(bench.interpolation())
    bench.assert_is_interpolation(scores)
    assert codes(details) == set()


def test_foot_skate_is_the_speed_of_feet_that_should_be_still(bench):
    test, gap, fps, metres = bench.test, 15, 30, 0.01
    truth = to_world(test["X"], test["Q"], test["parents"])[0][:, CONTEXT - 1 : CONTEXT + gap + 1]
    guess = truth.copy()
    guess[:, 1:-1] = to_world(*interpolate(test, gap), test["parents"])[0]
    joint = {name: index for index, name in enumerate(test["names"])}
    feet = [index for name, index in joint.items() if "Foot" in name or "Toe" in name]
    bones = [joint[side + bone] for side in ("Left", "Right") for bone in ("Leg", "Foot")]
    legs = np.linalg.norm(test["X"][:, 0, bones], axis=-1).sum(-1)[:, None, None] / 2
    still = np.linalg.norm(np.diff(truth[:, :, feet], axis=1), axis=-1) * fps < 0.15 * legs
    speeds = np.linalg.norm(np.diff(guess[:, :, feet, ::2], axis=1), axis=-1) * fps * metres
    reported = bench.baselines["interpolation"]["foot_skate"][str(gap)]
    assert reported == pytest.approx(speeds[still].mean(), rel=1e-3)


def test_flipped_signs_and_shuffled_windows_change_nothing(bench):
    random, windows = np.random.default_rng(0), len(bench.test["clip"])

    def flipped(x, q):
        signs = random.choice([-1, 1], (*q.shape[:-1], 1))
        signs[:3] = 1
        return {"X": x, "Q": q * signs}

    rows = random.permutation(windows)
    scores, _ = bench.score(bench.interpolation(flipped), rows)
    bench.assert_is_interpolation(scores)
    assert scores["flipped"] == dict.fromkeys(map(str, GAPS), windows - 3)


def six(matrix):
    return matrix.reshape(*matrix.shape[:-2], 6)


@pytest.mark.parametrize(
    ("write", "world", "scale", "notes"),
    [
        (lambda q: np.roll(q, -1, -1), False, 1, {"layout"}),
        (lambda q: q, False, 0.01, {"unit"}),
        (lambda q: np.roll(q, -1, -1), True, 10, {"layout", "space", "unit"}),
        (matrices, False, 1, set()),
        (lambda q: matrices(q).mT, False, 1, {"layout"}),
        (lambda q: six(matrices(q).mT[..., :2, :]), True, 1, {"space"}),
        (lambda q: six(matrices(q)[..., :2]), False, 1, {"layout"}),
        (lambda q: six(matrices(q)[..., :2, :]), False, 1, {"layout"}),
    ],
)
def test_other_conventions_are_recognised_and_named(bench, write, world, scale, notes):
    def written(x, q):
        q = to_world(x, q, bench.test["parents"])[1] if world else q
        return {"X": x[:, :, 0] * scale, "Q": write(q)}

    scores, details = bench.score(bench.interpolation(written))
    bench.assert_is_interpolation(scores)
    assert codes(details) == notes


def test_a_stated_convention_is_obeyed_even_when_it_looks_wrong(bench):
    scores, details = bench.score(bench.interpolation(), layout="xyzw")
    assert "doubtful" in codes(details)
    assert scores["l2q"]["5"] > 5 * bench.baselines["interpolation"]["l2q"]["5"]


def test_own_positions_are_scored_and_their_bones_measured(bench):
    parents = bench.test["parents"]

    def stretched(x, q):
        x[:, :, 1:] *= 1.1
        return {"positions": to_world(x, q, parents)[0], "Q": q}

    scores, _ = bench.score(bench.interpolation(stretched))
    metres = np.linalg.norm(bench.test["X"][:, 0, 1:], axis=-1) / 100
    assert scores["bone_length"]["5"] == pytest.approx(0.1 * metres.mean(), rel=1e-3)
    assert scores["l2p"]["5"] > bench.baselines["interpolation"]["l2p"]["5"]


def test_windows_centred_on_fewer_frames_are_named(bench):
    x, q = interpolate(bench.test, 30)
    x[:, :, 0, ::2] -= bench.test["X"][:, :41, 0, ::2].mean(1, keepdims=True)
    assert codes(bench.score({"X": x, "Q": q})[1]) == {"centring"}


def test_failures_are_counted_and_leave_no_score_to_be_flattered(bench):
    x, q = interpolate(bench.test, 15)
    q[2, 7, 3] = np.nan
    start = bench.test["start"].copy()
    start[3] += 1
    rows = [*range(1, len(x)), 1]
    scores, details = bench.score({"X": x, "Q": q, "start": start}, rows)
    counts = [details[key] for key in ("missing", "repeated", "unknown", "invalid")]
    assert counts == [2, 1, 1, {"15": 1}]
    assert scores["failures"] == {"15": 4}
    assert not set(METRICS) & set(scores)


def test_the_example_in_the_manual_runs(bench, monkeypatch):
    page = (REPOSITORY / "docs/reference/evaluation.md").read_text()
    example = page.split("### A file of predictions")[1].split("```python")[1].split("```")[0]
    monkeypatch.chdir(bench.folder)
    exec(example.replace("out/windows/", ""), {})  # noqa: S102
    report = bench.run("--predictions", "hold.npz")["methods"]
    assert report["hold"]["l2p"] == pytest.approx(report["zero_velocity"]["l2p"], rel=1e-4)
