"""The in-betweening benchmark, with Python functions as models."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._clip import Floats
from ._errors import Note
from ._page import Page
from ._paths import PathLike, listed, with_paths
from ._result import Result

_PATH_OPTIONS = ("export", "predictions", "report", "stats")


@dataclass(frozen=True, eq=False, repr=False)
class Gaps:
    """B gaps to fill on J joints: the C frames before each, and the one frame after it.

    Rotations are local `wxyz` quaternions. Translations are local too, in metres: the root's
    position, and then each joint's offset from its parent.
    """

    gap: int
    """How many frames are hidden."""
    context_rotations: Floats
    """(B, C, J, 4)"""
    context_translations: Floats
    """(B, C, J, 3)"""
    target_rotations: Floats
    """(B, 1, J, 4)"""
    target_translations: Floats
    """(B, 1, J, 3)"""
    fps: NDArray[np.float64]
    """(B,)"""
    names: tuple[str, ...]
    parents: NDArray[np.int64]
    """(J,), with -1 for the root."""

    def __len__(self) -> int:
        return len(self.fps)

    def __repr__(self) -> str:
        return f"<Gaps: {len(self)} of {self.gap} frames, {len(self.names)} joints>"


Model = Callable[[Gaps], tuple[Any, Any]]


@dataclass(frozen=True, eq=False, repr=False)
class TrainingWindows:
    """The benchmark's N training windows of T frames, in the space and units of `Gaps`."""

    rotations: Floats
    """(N, T, J, 4)"""
    translations: Floats
    """(N, T, J, 3)"""
    fps: NDArray[np.float64]
    names: tuple[str, ...]
    parents: NDArray[np.int64]
    clip_id: list[str]
    start: list[int]
    context: int
    notes: list[Note]

    def hide(self, gap: int) -> tuple[Gaps, tuple[Floats, Floats]]:
        """What a model would be given, and the true rotations and translations, as views."""
        frames, target = self.rotations.shape[1], self.context + gap
        if not self.context < target < frames:
            raise ValueError(
                f"with train_window={frames} and context={self.context}, "
                f"a gap has 1 to {frames - self.context - 1} frames, not {gap}"
            )
        (past_q, true_q, next_q, _), (past_x, true_x, next_x, _) = (
            np.split(values, [self.context, target, target + 1], axis=1)
            for values in (self.rotations, self.translations)
        )
        gaps = Gaps(gap, past_q, past_x, next_q, next_x, self.fps, self.names, self.parents)
        return gaps, (true_q, true_x)

    def __len__(self) -> int:
        return len(self.fps)

    def __repr__(self) -> str:
        windows, frames, joints, _ = self.rotations.shape
        return f"<TrainingWindows: {windows} of {frames} frames, {joints} joints>"


class Scores(Result):
    """What `posemill inbetween --json` prints. It prints as the command's table and notes."""

    def __init__(
        self, content: dict[str, Any], actions: list[str], tables: dict[str, list[str]], page: Page
    ) -> None:
        super().__init__(content, actions, page)
        self._tables = tables

    def score(self, method: str, gap: int, metric: str = "l2p") -> float:
        """A mean `l2q`, `l2p`, `npss` or `foot_skate`. Raises KeyError if there is none."""
        report = _choose(self["methods"], method, "method")
        failures = report["failures"].get(str(gap))
        if failures and str(gap) not in report.get("l2p", ()):
            raise KeyError(f"{method} failed in {failures} window(s), so gap {gap} has no score")
        means = {name: report[name] for name in report["p50"]}
        return float(_choose(_choose(means, metric, "metric"), str(gap), "gap"))

    def table(self, format: str = "text", *, details: bool = False) -> str:
        """The command's output, set as `text`, `markdown` or `latex`."""
        plain, detailed = _choose(self._tables, format, "format")
        return str(detailed if details else plain)


def inbetween(
    data: PathLike | Iterable[PathLike],
    model: Model | Mapping[str, Model] | None = None,
    **options: Any,
) -> Scores:
    """Scores `model`, or several by name, beside the baselines.

    `data` is a file, a folder, a glob, a zip archive or a `Dataset`, or several of those.
    A model takes `Gaps` and returns local rotations (B, gap, J, 4) with either root positions
    (B, gap, 3) or all translations (B, gap, J, 3). `options` are the flags of `posemill inbetween`.
    """
    models = model if isinstance(model, Mapping) else {} if model is None else {"model": model}
    calls = [(name, _adapt(name, function)) for name, function in models.items()]
    content, actions, tables, page = _native.inbetween(
        listed(data, "data"), calls, with_paths(options, *_PATH_OPTIONS)
    )
    return Scores(content, actions, dict(tables), Page(page))


def training_windows(data: PathLike | Iterable[PathLike], **options: Any) -> TrainingWindows:
    """The windows that a model may learn from before `inbetween(data, model, **options)`."""
    fields = _native.training_windows(listed(data, "data"), with_paths(options, *_PATH_OPTIONS))
    fields["notes"] = [Note(**note) for note in fields["notes"]]
    return TrainingWindows(**fields)


def _adapt(name: str, model: Model) -> Callable[[dict[str, Any]], list[Floats]]:
    if not callable(model):
        raise TypeError(f"`{name}` must be a function, not {type(model).__name__}")

    def call(fields: dict[str, Any]) -> list[Floats]:
        answer: object = model(Gaps(**fields))
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            found = type(answer).__name__
            raise TypeError(f"`{name}` must return (rotations, root positions), not this {found}")
        try:
            return [_floats(values) for values in answer]
        except (TypeError, ValueError) as cause:
            raise TypeError(f"`{name}` must return two arrays of numbers: {cause}") from None

    return call


def _floats(values: Any) -> Floats:
    if hasattr(values, "detach"):
        # NumPy refuses a PyTorch tensor that has gradients, is on a GPU or holds bfloat16.
        values = values.detach().cpu().float()
    return np.asarray(values).astype(np.float32, order="C", casting="same_kind")


def _choose(choices: Mapping[str, Any], key: str, what: str) -> Any:
    if key not in choices:
        raise KeyError(f"there is no {what} {key}; there are: {', '.join(choices)}")
    return choices[key]
