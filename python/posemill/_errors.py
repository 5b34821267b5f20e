"""The exceptions, and the notes that record a guess or a repair."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class Note:
    """A guess or a repair that was made. `code` is stable, and the manual explains each."""

    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.message} [{self.code}]"


class Error(Exception):
    """What went wrong and where. `code` is stable, and the manual explains each."""

    def __init__(
        self, code: str, message: str, file: str | None = None, line: int | None = None
    ) -> None:
        # Pickling calls the class with `args`.
        super().__init__(code, message, file, line)
        self.code, self.message, self.file, self.line = code, message, file, line

    def __str__(self) -> str:
        if self.line is None:
            place = "" if self.file is None else f"{self.file}: "
        else:
            place = f"line {self.line}: " if self.file is None else f"{self.file}:{self.line}: "
        return f"{place}{self.message} [{self.code}]"


class InputError(Error):
    """Motion or another input that cannot be read, or that does not suit what was asked."""


class RecipeError(Error):
    """A recipe or an option that is wrong."""


class DatasetError(Error):
    """A dataset that is missing or damaged, or that lacks what was asked for."""


class OutputError(Error):
    """A result that cannot be written."""


def error(code: str, message: str, file: str | None = None, line: int | None = None) -> Error:
    """An exception of the class that goes with `code`."""
    kind: type[Error] = globals()[_native.error_class(code)]
    return kind(code, message, file, line)


class RefusedInputsWarning(UserWarning):
    """A run left out inputs that it could not use. `rejected.jsonl` lists them."""


def warn_of_refusals(result: Mapping[str, Any]) -> None:
    """For a command's JSON. The warning points at the caller of the function that calls this."""
    if rejected := result["rejected"]:
        first = f"{rejected[0]['source']}: {rejected[0]['message']}"
        message = (
            f"refused {len(rejected)} of the inputs, listed in `rejected`; the first is {first}"
        )
        warnings.warn(message, RefusedInputsWarning, stacklevel=3)
