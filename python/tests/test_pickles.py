"""What Python, NumPy, joblib and PyTorch pickle is read as the same arrays in an npz are."""

import argparse
import collections
import io
import json
import pickle
import pickletools
import subprocess
import zipfile

import joblib
import numpy as np
import pytest
from robots import MJCF, WALK, compiled, joint_names, posed
from running import command_line

# In 32nds, which even bfloat16 holds exactly.
POSES = np.random.default_rng(0).integers(-16, 16, (5, 72)) / 32
TRANS = np.arange(15.0).reshape(5, 3) / 32
MOTION = {"poses": POSES, "trans": TRANS, "fps": 25}


def run(*words):
    done = subprocess.run(command_line(*words), capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def converted(path, *options, extension="bvh"):
    output = path.parent / "out" / f"a.{extension}"
    status, text = run("convert", path, output, "--force", *options)
    assert status == 0, text
    return output.read_text()


def refusal(path, *options):
    status, text = run("convert", path, path.parent / "refused.bvh", *options)
    assert status != 0
    return text


def dumped(folder, value, protocol=None):
    (folder / "a.pkl").write_bytes(pickle.dumps(value, protocol))
    return folder / "a.pkl"


def objects(rows):
    array = np.empty(len(rows), object)
    array[:] = list(rows)
    return array


@pytest.fixture(scope="module")
def want(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "a.npz"
    np.savez(path, **MOTION)
    return converted(path)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


FORMS = {
    "plain": lambda array: array,
    "half": lambda array: array.astype("f2"),
    "big-endian Fortran": lambda array: np.asfortranarray(array.astype(">f4")),
    "strided": lambda array: np.repeat(array, 2, axis=1)[:, ::2],
    "lists": lambda array: array.tolist(),
    "rows": lambda array: tuple(array),
    "scalars": lambda array: [list(row) for row in array.astype("f4")],
    "objects": lambda array: np.asfortranarray(array.astype(object)),
    "objects of rows": objects,
}
CLUTTER = {
    "note": "腰 \\u \n é",
    "raw": [b"", b"\xff", bytearray(b"a"), {1}, frozenset([2]), None, True, 2**70, -(2**40)],
    "empty": np.zeros((0, 3)),
    "texts": [np.array(["a", "bc"]), np.array([b"a"]), np.str_("a"), np.str_(""), np.bool_(True)],
    "keyed": collections.defaultdict(dict, {np.int64(3): collections.OrderedDict(a=1j * TRANS)}),
}


def motion(form):
    return {**CLUTTER, "poses": form(POSES), "trans": form(TRANS), "fps": np.int16(25)}


@pytest.mark.parametrize("protocol", range(6))
def test_every_protocol_and_form_of_array(protocol, want, tmp_path):
    for name, form in FORMS.items():
        assert converted(dumped(tmp_path, motion(form), protocol)) == want, name


def test_an_array_whose_axes_are_in_neither_order(tmp_path):
    status, text = run("convert", WALK, tmp_path / "walk.npz")
    assert status == 0, text
    positions = np.load(tmp_path / "walk.npz")["positions"][:20]
    shuffled = positions.transpose(1, 0, 2).copy().transpose(1, 0, 2)
    rest = {"fps": 30, "parents": np.arange(positions.shape[1]) - 1}
    found = [
        converted(dumped(tmp_path, {"positions": own, **rest}, 5), "--unit", "m")
        for own in (positions, shuffled)
    ]
    assert found[0] == found[1]


def test_numpy_1_and_python_2(want, tmp_path):
    """Python 2 has one kind of string, for names and for an array's bytes."""
    modern = pickle.dumps({**MOTION, "gender": "male"}, 3).replace(b"numpy._core", b"numpy.core")
    old = bytearray(modern)
    for opcode, _, at in pickletools.genops(modern):
        old[at] = ord({"X": "T", "B": "T", "C": "U"}.get(opcode.code, opcode.code))
    np.testing.assert_equal(pickle.loads(old, encoding="latin1")["poses"], POSES)
    (tmp_path / "a.pkl").write_bytes(old)
    assert converted(tmp_path / "a.pkl") == want


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"protocol": 0},
        {"protocol": 2},
        {"compress": 3},
        {"compress": "gzip"},
        {"compress": "lz4"},
    ],
)
def test_joblib(options, want, tmp_path):
    for name, form in FORMS.items():
        joblib.dump(motion(form), tmp_path / "a.pkl", **options)
        assert converted(tmp_path / "a.pkl") == want, name


@pytest.mark.parametrize(("method", "name"), [("bz2", "bzip2"), ("xz", "xz"), ("lzma", "LZMA")])
def test_other_compression_is_named(method, name, tmp_path):
    joblib.dump(MOTION, tmp_path / "a.pkl", compress=method)
    assert f"compressed with {name}" in refusal(tmp_path / "a.pkl")


def test_objects_in_npy_and_npz(want, tmp_path):
    np.save(tmp_path / "a.npy", motion(FORMS["plain"]))
    assert converted(tmp_path / "a.npy") == want
    members = {"poses": objects(POSES), "trans": TRANS, "fps": np.array(25, object)}
    np.savez_compressed(tmp_path / "a.npz", **members, unused=np.array(argparse.Namespace()))
    assert converted(tmp_path / "a.npz") == want


def test_pytorch(torch, want, tmp_path):
    def within_more(own):
        return torch.nn.functional.pad(own, (2, 1, 3, 1))[3:-1, 2:-1]

    forms = [
        lambda own: own,
        lambda own: own.half(),
        lambda own: within_more(own.bfloat16()),
        lambda own: within_more(own.float().T.contiguous()).T,
        lambda own: torch.nn.Parameter(own.float()),
        list,
    ]
    for index, form in enumerate(forms):
        value = collections.OrderedDict(
            motion(lambda array, form=form: form(torch.from_numpy(array))),
            fps=torch.tensor(25),
            other=[
                torch.ones(2, dtype=torch.bool).expand(3, 2),
                torch.zeros(0, 3),
                torch.Size([2]),
            ],
        )
        torch.save({**value, "wide": torch.ones(2, dtype=torch.uint16)}, tmp_path / "a.pt")
        torch.save(value, tmp_path / "a.pth", _use_new_zipfile_serialization=False)
        assert converted(tmp_path / "a.pt") == converted(tmp_path / "a.pth") == want, index
        assert converted(dumped(tmp_path, value)) == want, index
        joblib.dump(value, tmp_path / "a.pkl", compress=3)
        assert converted(tmp_path / "a.pkl") == want, index


def test_tensors_from_a_gpu(torch, want, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
    torch.save({key: torch.tensor(own) for key, own in MOTION.items()}, tmp_path / "a.pt")
    assert b"cuda:0" in (tmp_path / "a.pt").read_bytes()
    assert converted(tmp_path / "a.pt") == want


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_any_other_object_is_refused_by_name_and_not_run(protocol, tmp_path):
    class Opens:
        def __reduce__(self):
            return io.FileIO, (str(tmp_path / "ran"), "w")

    for value, name in [(Opens(), "_io.FileIO"), (argparse.Namespace(), "argparse.Namespace")]:
        text = refusal(dumped(tmp_path, {**MOTION, "extra": value}, protocol))
        assert f"`{name}`" in text and "pickle.object" in text
    assert not (tmp_path / "ran").exists()


def test_a_folder_gives_its_motion_and_passes_over_other_pickles(torch, tmp_path):
    folder, large = tmp_path / "in", np.tile(POSES, (1000, 1))
    folder.mkdir()
    (folder / "walk.bvh").write_bytes(WALK.read_bytes())
    joblib.dump({"poses": large, "trans": large[:, :3], "fps": 25}, folder / "long.pkl", compress=3)
    (folder / "late.pkl").write_bytes(pickle.dumps({"other": np.ones(9000), **MOTION}))
    torch.save({key: torch.tensor(own) for key, own in MOTION.items()}, folder / "tensors.pt")
    torch.save({"model": torch.nn.Linear(2, 2).state_dict(), "joints": 22}, folder / "walk.pt")
    torch.save(torch.nn.Linear(2, 2), folder / "module.pth")
    joblib.dump({"mean": {"positions": np.zeros(66)}, "joints": ["hips"]}, folder / "scaler.pkl")
    frames = [{"pose": pose, "trans": TRANS[0], "fps": 25} for pose in large[:10]]
    joblib.dump(frames, folder / "frames.pkl")
    (folder / "empty.pkl").touch()
    (folder / "paths.pth").write_text("../src\n")
    with zipfile.ZipFile(tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in folder.iterdir():
            archive.write(path, path.name)
    (folder / "best.pt").symlink_to("gone.pt")
    for index, source in enumerate([folder, tmp_path / "in.zip"]):
        status, text = run("convert", source, tmp_path / f"out{index}", "--format", "bvh")
        assert status == 0, text
        written = sorted(path.stem for path in (tmp_path / f"out{index}").glob("*.bvh"))
        assert written == ["frames", "late", "long", "tensors", "walk"]
        summary, _ = json.JSONDecoder().raw_decode(run("inspect", source)[1])
        assert summary["passed_over"][".pkl"] == 2
    status, text = run("convert", folder / "s*.pkl", tmp_path / "named", "--format", "bvh")
    assert status != 0 and "scaler.pkl" in text


def test_a_robot_from_gmr(tmp_path):
    """The links' positions are MuJoCo's, as GMR's are those of its own kinematics."""
    assert run("retarget", WALK, "--to", MJCF, "--output", tmp_path / "csv")[0] == 0
    rows = np.loadtxt(next((tmp_path / "csv").glob("*.csv")), delimiter=",")[:20]
    np.savetxt(tmp_path / "a.csv", rows, delimiter=",")
    model, names = compiled(MJCF), joint_names(MJCF)
    links = np.array([posed(model, names, np.r_[np.zeros(6), 1, row[7:]]).xpos[1:] for row in rows])
    saved = {"fps": 30.0, "root_pos": rows[:, :3], "root_rot": rows[:, 3:7], "dof_pos": rows[:, 7:]}
    for stated in (None, links):
        path = dumped(tmp_path, {**saved, "local_body_pos": stated, "link_body_list": None})
        found = np.loadtxt(
            io.StringIO(converted(path, "--robot", MJCF, extension="csv")), delimiter=","
        )
        np.testing.assert_allclose(found, rows, atol=1e-5)
    assert "robot.no_model" in refusal(path)
    for wrong in ({"local_body_pos": 1.5 * links}, {"dof_pos": rows[:, 8:]}):
        assert "right model" in refusal(dumped(tmp_path, {**saved, **wrong}), "--robot", MJCF)
