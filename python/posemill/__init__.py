"""Turns folders of raw motion capture into training data."""

from ._blind import Answers, answers, blind
from ._clip import Clip, stages
from ._compare import Comparison, compare
from ._dataset import Dataset
from ._errors import (
    DatasetError,
    Error,
    InputError,
    Note,
    OutputError,
    RecipeError,
    RefusedInputsWarning,
)
from ._explore import Explorer, explore
from ._files import convert, inspect, load, load_all, verify
from ._inbetween import Gaps, Scores, TrainingWindows, inbetween, training_windows
from ._lint import lint
from ._moments import Moments
from ._native import __version__
from ._page import Page
from ._retarget import retarget
from ._run import recipe, run
from ._stream import Stream
from ._sweep import Sweep, sweep
from ._view import view
from ._windows import Windows

__all__ = [
    "Answers",
    "Clip",
    "Comparison",
    "Dataset",
    "DatasetError",
    "Error",
    "Explorer",
    "Gaps",
    "InputError",
    "Moments",
    "Note",
    "OutputError",
    "Page",
    "RecipeError",
    "RefusedInputsWarning",
    "Scores",
    "Stream",
    "Sweep",
    "TrainingWindows",
    "Windows",
    "__version__",
    "answers",
    "blind",
    "compare",
    "convert",
    "explore",
    "inbetween",
    "inspect",
    "lint",
    "load",
    "load_all",
    "recipe",
    "retarget",
    "run",
    "stages",
    "sweep",
    "training_windows",
    "verify",
    "view",
]
