"""The curves and contact scores of `compare`, against NumPy and SciPy."""

import itertools
import json
import subprocess

import numpy as np
import posemill
import pytest
from running import POSEMILL
from scipy import interpolate, ndimage, spatial
from scipy.spatial.transform import Rotation
from test_clip import WALK

FRAMES, POINTS, FPS = 25, 40, 24


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(*arguments):
    done = subprocess.run(
        [POSEMILL, "compare", "--json", *arguments], capture_output=True, check=False
    )
    return json.loads(done.stdout)["candidates"][0]


def assert_curve(result, measure, wanted, atol=1e-5):
    np.testing.assert_allclose(result["curves"][measure]["mean"], wanted, rtol=1e-4, atol=atol)


def rms(errors, weights=None):
    return np.sqrt(np.average(np.sum(errors**2, -1), axis=1, weights=weights))


def velocities(positions, fps):
    steps = np.diff(positions, axis=0) * fps
    return np.concatenate([steps[:1], steps])


def folds(positions, triangles):
    """The angle of the turn about each inner edge that takes one far corner to the other."""
    angles = []
    for one, other in itertools.combinations(map(set, triangles), 2):
        if len(one & other) == 2:
            a, b, c, d = (positions[:, i] for i in [*one & other, *one - other, *other - one])
            axis = (b - a) / np.linalg.norm(b - a, axis=1, keepdims=True)
            c, d = (v - axis * np.sum(v * axis, 1, keepdims=True) for v in (c - a, d - a))
            angles.append(np.sum(c * d, 1) + 1j * np.sum(np.cross(axis, c) * d, 1))
    return np.stack(angles, 1)


@pytest.mark.parametrize("fps", [FPS, 3 * FPS, 50])
def test_a_crumpled_cloth_at_any_sound_rate(fps):
    random = np.random.default_rng(0)
    triangles = spatial.Delaunay(random.random((POINTS, 2))).simplices
    masses, fixed = random.uniform(0.1, 5, POINTS), random.random(POINTS) < 0.2
    reference = random.normal(size=(FRAMES, POINTS, 3)).astype(np.float32)
    own = random.normal(size=(fps + 1, POINTS, 3)).astype(np.float32)
    np.savez("a.npz", positions=reference, fps=FPS, masses=masses, fixed=fixed, triangles=triangles)
    np.savez_compressed("b.npz", positions=np.asfortranarray(own, np.float64), fps=fps)
    result = compare("a.npz", "b.npz")

    spline = interpolate.make_interp_spline(np.arange(fps + 1) / fps, own, k=1)
    candidate, weights = spline(np.arange(FRAMES) / FPS), masses * ~fixed
    error = rms(candidate - reference, weights)
    assert_curve(result, "position_rmse_m", error)
    assert_curve(result, "position_rmse_relative", error / np.linalg.norm(np.ptp(reference[0], 0)))
    assert_curve(
        result, "velocity_rmse_m_per_s", rms(velocities(candidate - reference, FPS), weights)
    )

    ends = np.roll(triangles, 1, axis=1).ravel(), triangles.ravel()
    lengths = [
        np.linalg.norm(p[:, ends[0]] - p[:, ends[1]], axis=2) for p in (candidate, reference)
    ]
    strain = lengths[0] / lengths[1] - 1
    assert_curve(result, "stretch", strain.max(1))
    assert_curve(result, "compression", -strain.min(1))
    apart = np.angle(folds(candidate, triangles) / folds(reference, triangles), deg=True)
    assert_curve(result, "dihedral_error_deg", np.abs(apart).mean(1))


@pytest.mark.parametrize("tolerance", [0, 2, 5])
def test_contact_scores_are_overlaps_with_dilated_flags(tolerance):
    random = np.random.default_rng(1)
    flags = random.random((2, 300, 3)) < [[[0.05]], [[0.2]]]
    for name, contacts in zip("ab", flags, strict=True):
        np.savez(name, positions=np.zeros((300, 3, 3)), fps=FPS, contacts=contacts)
    scores = compare("a.npz", "b.npz", f"--contact-tolerance={tolerance}", "--stored-contacts")[
        "scores"
    ]

    near = ndimage.binary_dilation(flags, np.ones((1, 2 * tolerance + 1, 1)))
    recall, precision = near[1][flags[0]].mean(), near[0][flags[1]].mean()
    found = [scores[f"contact_{name}"]["mean"] for name in ("consistency", "precision", "f1")]
    assert found == pytest.approx([recall, precision, 2 / (1 / recall + 1 / precision)])


def test_a_noisy_walk():
    walk = posemill.load(WALK)
    shape = walk.rotations.shape
    turns = Rotation.from_rotvec(
        np.random.default_rng(2).normal(0, 0.05, (*shape[:2], 3)).reshape(-1, 3)
    )
    own = Rotation.from_quat(walk.rotations.reshape(-1, 4), scalar_first=True)
    rotations = (own * turns).as_quat(scalar_first=True).reshape(shape)
    keys = ["names", "parents", "offsets", "rest_rotations", "end_sites", "translations", "fps"]
    noisy = posemill.Clip(rotations=rotations, **{key: getattr(walk, key) for key in keys})
    noisy.save("noisy.npz")
    result = compare(WALK, "noisy.npz")

    angles = np.degrees(turns.magnitude()).reshape(shape[:2])
    assert_curve(result, "rotation_error_deg", angles.mean(1))
    errors = noisy.positions - walk.positions
    assert_curve(result, "position_rmse_m", rms(errors))
    assert_curve(result, "velocity_rmse_m_per_s", rms(velocities(errors, walk.fps)), atol=1e-3)
    assert_curve(result, "stretch", np.zeros(len(errors)))


@pytest.mark.parametrize("key", ["positions", "rotations"])
def test_one_nan_in_a_skeletal_file_is_a_failure_at_its_time(key):
    walk = posemill.load(WALK)
    walk.save("walk.npz")
    arrays = dict(np.load("walk.npz"))
    arrays[key][40, -1, 0] = np.nan
    np.savez("lost.npz", **arrays)
    failure = compare(WALK, "lost.npz")["clips"][0]["failure"]
    assert (failure["cause"], failure["time_s"]) == ("not_finite", pytest.approx(40 / walk.fps))
