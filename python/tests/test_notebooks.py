"""The tutorials run from top to bottom, and what they show is true."""

import os
from pathlib import Path

import nbformat
import posemill
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))

# Each runs as one more cell, with the notebook's variables.
CHECKS = {
    "1_dataset": """
assert duckdb.sql("FROM clips").shape[0] == len(list(Path(DATA).rglob("*.bvh")))
assert gait["stance_ratio"][gait["speed"].argmax()] < 0.5 < gait["stance_ratio"].max()
assert height[touching].mean() < height[~touching].mean()
assert len(windows) > 1 and len(windows[0]["rotations"]) == 32
""",
    "2_retarget": """
assert sorted(saved.names) == sorted(result.names) != sorted(source.names)
assert np.corrcoef(knee_bend(source), knee_bend(saved))[0, 1] > 0.95
""",
    "3_inbetweening": """
assert held_out and not set(held_out) & set(train.clip_id)
assert all(scores.score("ridge", gap) < scores.score("interpolation", gap) for gap in GAPS)
""",
    "4_text_to_motion": """
assert results["left"].root_position[-1, 0] > 0.5 and results["right"].root_position[-1, 0] < -0.5
assert len(posemill.load(work / "generated.glb")) == len(locked) > 40
""",
}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
    plots = sum(cell.source.count("plt.show()") for cell in notebook.cells)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[path.stem]))

    # The kernel starts in another folder, and must import the package that is under test.
    package = str(Path(posemill.__file__).resolve().parents[1])
    monkeypatch.setenv("PYTHONPATH", package, prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("POSEMILL_DATA", raising=False)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    kernel = AsyncKernelManager(kernel_name="python3", ip="127.0.0.1")
    NotebookClient(notebook, km=kernel).execute(cwd=path.parent, cleanup_kc=True)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == plots > 0
