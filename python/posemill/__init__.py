"""Turns folders of raw motion capture into training data."""

from ._clip import Clip, stages
from ._errors import DatasetError, Error, InputError, Note, OutputError, RecipeError
from ._files import convert, inspect, load, load_all, verify
from ._native import __version__

__all__ = [
    "Clip",
    "DatasetError",
    "Error",
    "InputError",
    "Note",
    "OutputError",
    "RecipeError",
    "__version__",
    "convert",
    "inspect",
    "load",
    "load_all",
    "stages",
    "verify",
]
