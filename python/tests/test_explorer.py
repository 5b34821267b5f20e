"""The explorer's server: its searches, clips, marks and guards."""

import csv
import json
import shlex
import shutil
import signal
import subprocess
from urllib.parse import urlsplit

import posemill
import pytest
from exploring import POP_FRAME, ask, build, ids, post, request, served, write_take
from running import POSEMILL, REPOSITORY, SAMPLES, until

RECIPE = f"""
stage = [{{ op = "quality" }}]
[input]
labels = '(?<theme>[a-z]+)\\d+_(?<subject>\\w+)$'
table = {json.dumps(str(REPOSITORY / "data/captions.csv"))}
"""


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    shutil.copytree(SAMPLES, folder / "takes")
    dataset = build(folder, RECIPE)
    with posemill.explore(dataset) as explorer:
        yield explorer.url, posemill.Dataset(dataset)


def measured(url):
    until(lambda: (status := ask(url, "status"))["done"] == status["total"])


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[:4]) for row in csv.reader(file)][1:]


def captions(row):
    return " ".join(text for key, text in row["labels"].items() if key.startswith("caption"))


@pytest.mark.parametrize(
    ("query", "holds"),
    [
        ({"q": "GAME/"}, lambda row: row["clip_id"].startswith("game/")),
        ({"q": '"tall person"'}, lambda row: "tall person" in captions(row)),
        ({"q": "caption:unhurried"}, lambda row: "unhurried" in captions(row)),
        ({"q": "theme=run -id:game"}, lambda row: row["clip_id"].startswith("studio/run")),
        ({"label": "subject=subject2"}, lambda row: row["clip_id"].endswith("2")),
        ({"q": "length_s>=4"}, lambda row: row["frames"] / row["fps"] >= 3.99999),
        ({"q": "pace_l_per_s<1"}, lambda row: row["measures"]["quality.pace_l_per_s"] < 1),
    ],
)
def test_a_search_finds_what_the_table_says(samples, query, holds):
    url, dataset = samples
    expected = sorted(row["clip_id"] for row in dataset.clips if holds(row))
    assert 0 < len(expected) < len(dataset.clips)
    assert ids(url, **query) == expected


def test_every_choice_of_a_filter_finds_as_many_clips_as_it_says(samples):
    url, _ = samples
    facets = ask(url, "overview")["facets"]
    assert len(facets["rig"]) > 1
    for field, choices in facets.items():
        for value, count in choices:
            assert ask(url, "clips", **{field: value})["total"] == count


def test_measures_sort_largest_first_and_labels_by_their_text(samples):
    url, dataset = samples
    rows = sorted(dataset.clips, key=lambda row: row["clip_id"])
    by_skate = sorted(rows, key=lambda row: -row["measures"]["quality.skate_m_per_s"])
    by_theme = sorted(rows, key=lambda row: row["labels"]["theme"], reverse=True)
    assert ids(url, sort="quality.skate_m_per_s") == [row["clip_id"] for row in by_skate]
    assert ids(url, sort="label.theme", reverse=1) == [row["clip_id"] for row in by_theme]
    assert "did you mean `pop_m`" in ask(url, "clips", q="pop_n>1")["error"]


def test_every_clip_plays_in_full(samples):
    url, dataset = samples
    for row in dataset.clips:
        [track] = ask(url, "clip", id=row["clip_id"])["show"]["tracks"]
        assert (track["name"], track["frames"], track["stride"]) == (
            row["clip_id"],
            row["frames"],
            1,
        )


@pytest.mark.parametrize("kind", ["measured", "unmeasured", "folder", "zip"])
def test_the_largest_pops_come_first_whatever_was_stored(tmp_path, kind):
    for name, pop_cm in {"a": 0, "b": 40, "c": 90, "d": 20}.items():
        write_take(tmp_path / f"takes/{name}.bvh", pop_cm)
    (tmp_path / "takes/0.bvh").write_text("HIERARCHY\nROOT", encoding="utf-8")
    path = {
        "measured": lambda: build(tmp_path, 'stage = [{ op = "quality" }]'),
        "unmeasured": lambda: build(tmp_path, ""),
        "folder": lambda: "takes",
        "zip": lambda: shutil.make_archive(tmp_path / "takes", "zip", tmp_path / "takes"),
    }[kind]()
    with served(path, cwd=tmp_path) as url:
        measured(url)
        *clips, refused = ask(url, "clips", sort="worst")["clips"]
        assert [clip["id"] for clip in clips] == ["c", "b", "d", "a"]
        assert [clip["worst"]["severity"] > 1 for clip in clips] == [True, True, True, False]
        assert (clips[0]["worst"]["fault"], clips[0]["frame"]) == ("pop", POP_FRAME)
        assert (refused["id"], refused["state"]) == ("0", "refused")
        assert refused["notes"][0][0].startswith("bvh.")
        post(url, "mark", id="c", verdict="bad")
    marks = (
        "out/marks.csv"
        if "measured" in kind
        else f"{'takes.zip' if kind == 'zip' else 'takes'}.marks.csv"
    )
    assert table(tmp_path / marks) == [("c", "", "", "bad")]


def test_the_worst_are_different_takes_and_marking_them_raises_no_warning(tmp_path):
    for name, pop_cm in {"a": 0, "b": 40, "c": 90}.items():
        write_take(tmp_path / f"takes/{name}.bvh", pop_cm)
    with served(build(tmp_path, 'stage = [{ op = "mirror" }, { op = "quality" }]')) as url:
        ids = [clip["id"] for clip in ask(url, "clips", sort="worst")["clips"]]
        assert ids == ["c", "b", "a", "c@mirror", "b@mirror", "a@mirror"]
        post(url, "mark", id="c", verdict="bad")
    again = [POSEMILL, "run", "recipe.toml", "--input", "takes", "--output", "out"]
    printed = subprocess.check_output(again, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)
    assert "removed 2 clips" in printed and "dataset.clips_removed" not in printed
    (tmp_path / "takes/b.bvh").unlink()
    printed = subprocess.check_output(again, cwd=tmp_path, text=True, stderr=subprocess.STDOUT)
    assert "dataset.clips_removed" in printed


def test_a_dataset_of_the_first_release_gains_the_ratios_and_keeps_its_own_measures(tmp_path):
    path = REPOSITORY / "tests/format-1/dataset"
    with posemill.explore(path, marks=tmp_path / "marks.csv") as explorer:
        measured(explorer.url)
        for row in posemill.Dataset(path).clips:
            shown = dict(ask(explorer.url, "clip", id=row["clip_id"])["measures"])
            assert "quality.pop_ratio" in shown.keys() - row["measures"].keys()
            stored = {name: size for name, size in row["measures"].items() if "frame" not in name}
            assert {name: shown[name] for name in stored} == pytest.approx(stored)


def test_marks_are_in_the_time_of_the_source_and_can_be_undone(tmp_path):
    write_take(tmp_path / "takes/walk.bvh")
    dataset = build(tmp_path, 'stage = [{ op = "speed", factors = [1, 2] }]')
    with posemill.explore(dataset) as explorer:
        url = explorer.url
        [fast] = ids(url, q="length_s<3")
        span = {"start_s": 0.5, "end_s": 29 / 30}
        judged = post(url, "mark", id=fast, verdict="bad", span=span)
        assert judged["marks"] == [{"verdict": "bad", "span": pytest.approx(span, abs=1e-3)}]
        stretch = table(explorer.marks)
        assert stretch == [("walk", "1", "2", "bad")]
        assert ids(url, mark="bad") == ["walk", fast]

        post(url, "mark", id="walk", verdict="good")
        post(url, "mark", id="walk", verdict="bad")
        assert table(explorer.marks) == [*stretch, ("walk", "", "", "bad")]
        post(url, "mark", id="walk")
        assert table(explorer.marks) == []
        for whole in [("walk", "", "", "bad")], [("walk", "", "", "good")], []:
            post(url, "undo")
            assert table(explorer.marks) == stretch + whole

        source = ask(url, "clip", id=fast, beside="source")["show"]["tracks"]
        lengths = [track["frames"] / track["fps"] for track in source]
        assert lengths == pytest.approx([2, 2], abs=0.05)


def test_only_this_machines_own_page_with_the_token_is_answered(samples):
    url, _ = samples
    root, token = url.removesuffix("/").rsplit("/", 1)
    assert urlsplit(url).hostname == "127.0.0.1"
    for host in ["localhost:1", "127.0.0.1", "[::1]:9000"]:
        assert request(url + "status", Host=host, Origin=f"http://{host}").status == 200
    for host in ["example.test", "localhost.example.test", "127.0.0.1.example.test:80", ""]:
        assert request(url, Host=host).status == 403
        assert request(url + "undo", "POST", "{}", Origin=f"http://{host}").status == 403
    for origin in ["null", "http://127.0.0.1:1", root.replace("http:", "https:")]:
        assert request(url + "undo", "POST", "{}", Origin=origin).status == 403
    for path in ["/", "/clips", "//clips", f"/{token[:-1]}/", f"/{token}0/", f"/{'0' * 32}/clips"]:
        refusal = request(root + path)
        assert (refusal.status, token.encode() in refusal.body) == (403, False)
    for route in ["manifest.json", "../recipe.toml", "%2e%2e/recipe.toml", "undo"]:
        assert request(url + route).status == 404
    assert "no clip" in ask(url, "clip", id="../recipe.toml")["error"]
    assert request(url + "mark", "POST", " " * 70_000).status == 413
    assert request(url + "mark", "POST", "{").status == 422
    assert request(url, "DELETE").status == 405

    page = request(url)
    policy = page.getheader("Content-Security-Policy")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    assert page.getheader("Referrer-Policy") == "no-referrer"


def test_files_still_play_after_python_changes_its_folder(tmp_path, monkeypatch):
    write_take(tmp_path / "takes/walk.bvh")
    monkeypatch.chdir(tmp_path)
    with posemill.explore("takes") as explorer:
        measured(explorer.url)
        monkeypatch.chdir(tmp_path / "takes")
        assert ask(explorer.url, "clip", id="walk")["show"]["tracks"][0]["frames"] == 120


def test_the_command_for_files_builds_a_dataset_without_the_bad_ones(tmp_path):
    for name in "ab":
        write_take(tmp_path / f"my takes/{name}.bvh")
    with served("my takes", cwd=tmp_path) as url:
        measured(url)
        post(url, "mark", id="a", verdict="bad")
        _, *words = shlex.split(ask(url, "overview")["rebuild"][1])
    (tmp_path / "RECIPE").touch()
    subprocess.run([POSEMILL, *words], cwd=tmp_path, check=True)
    assert [row["clip_id"] for row in posemill.Dataset(tmp_path / "DATASET").clips] == ["b"]


def test_closing_frees_the_port_and_each_start_has_its_own_token():
    with posemill.explore(SAMPLES) as first:
        port = urlsplit(first.url).port
        with pytest.raises(posemill.Error, match=r"view\.listen"):
            posemill.explore(SAMPLES, port=port)

    def again():
        try:
            return posemill.explore(SAMPLES, port=port)
        except posemill.Error:
            return None

    with until(again) as second:
        assert (request(first.url).status, request(second.url).status) == (403, 200)


def test_ctrl_c_ends_the_command_well(tmp_path):
    command = [POSEMILL, "view", SAMPLES, "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        status = request(server.stdout.readline().strip()).status
        server.send_signal(signal.SIGINT)
    assert (status, server.returncode, list(tmp_path.iterdir())) == (200, 0, [])
