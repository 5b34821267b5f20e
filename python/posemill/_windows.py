"""Windows of a dataset, as a map-style dataset for a data loader."""

import json
import math
import operator
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._choosing import Order, caption
from ._clip import Clip
from ._errors import error
from ._moments import Moments, moments
from ._random import Epoch, mix
from ._stream import Stream, stream

Arrays: TypeAlias = dict[str, NDArray[np.float32]]
# Arrays, and any text and numbers that were asked for.
Window: TypeAlias = dict[str, Any]

# Keep the draws for one window apart.
_TURN, _NOISE = 1, 2


class Extras(NamedTuple):
    """What windows carry beside their columns, and the groups that they are balanced over."""

    labels: list[str]
    caption: bool
    located: bool
    labels_by_id: dict[str, dict[str, str]]
    groups: dict[str, str] | None


class Windows:
    """A sequence of dicts of float32 arrays, each with the frames first. See `Dataset.windows`.

    Attributes:
        skeleton: The id of the clips' skeleton.
        fps: Their rate, or None if they have several.
        shapes: Each column's shape in a window.
        short_clips: How many of the chosen clips are too short for a window.
    """

    def __init__(
        self,
        path: Path,
        dataset: _native.Dataset,
        options: dict[str, Any],
        normalize: bool,
        turn_deg: float,
        noise: Mapping[str, float] | None,
        seed: int,
        verify: bool,
        extras: Extras,
    ) -> None:
        _check(turn_deg, noise, options["fps"])
        # A copy, since spawned workers read the options again, after the caller's list may change.
        self._path, self._options = path, deepcopy(options) | {"turned": bool(turn_deg)}
        self._turn, self._noise = math.radians(turn_deg), dict(noise or {})
        self._seed, self._epoch = operator.index(seed), Epoch()
        self._normalize, self._verify = normalize, verify
        self._opened: _native.Windows | None = _native.Windows(dataset, self._options)
        self._facts = facts = self._opened.facts()
        self.skeleton: str = facts["skeleton"]
        self.fps: float | None = facts["rates"][0] if len(facts["rates"]) == 1 else None
        self.short_clips: int = facts["short_clips"]
        length = int(options["length"])
        self.shapes: dict[str, tuple[int, ...]] = {
            column["name"]: (length, *column["shape"]) for column in facts["columns"]
        }
        self._extras, self._order = extras._replace(groups=None), None
        if options["whole"] or extras.groups:
            self._order = Order(
                self._opened.spans(), facts["count"], options["whole"], extras.groups
            )
        for name in set(extras.labels) & {*self.shapes, "mask", "clip_id", "start"}:
            raise error(
                "windows.option", f"the label {name!r} has the name of another key of a window"
            )
        for name, deviation in self._noise.items():
            if name not in self.shapes or not 0 <= deviation < math.inf:
                message = f"`noise` takes a deviation of 0 or more for any of {list(self.shapes)}"
                raise error("windows.option", f"{message}, not {deviation} for {name!r}")
        if verify:
            self._opened.verify()
        if normalize:
            # Now, so that workers inherit them.
            _ = self.stats

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_opened": None}

    def __repr__(self) -> str:
        return f"<Windows: {len(self):,} on {self.skeleton}, {self.shapes}>"

    def __len__(self) -> int:
        return self._order.count if self._order else int(self._facts["count"])

    def __iter__(self) -> Iterator[Window]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: SupportsIndex) -> Window:
        return self.__getitems__([index])[0]

    def __getitems__(self, indexes: Iterable[SupportsIndex]) -> list[Window]:
        """Several windows in one call, as PyTorch asks for a batch."""
        return self._read([self._checked(index) for index in indexes], self._epoch.get())

    def locate(self, index: SupportsIndex) -> tuple[str, int]:
        """The id of a window's clip, and the window's first frame in it."""
        return self._reader.locate(self._stretch(self._checked(index), self._epoch.get()))

    def clip(self, values: Mapping[str, Any], *, like: Clip) -> Clip:
        """A window, or a model's output with any of its columns, as a clip on the skeleton of `like`.

        It undoes `normalize`, and leaves out the frames that a `mask` does.
        """
        skeleton = _native.Dataset(self._path).manifest()["skeletons"][self.skeleton]
        layouts = [own["quantity"] for own in skeleton["columns"] if own["name"] in values]
        six_d = next((own[6:] for own in layouts if own.startswith("six_d_")), "columns")
        return Clip.from_columns(self.denormalize(values), like=like, six_d=six_d)

    def set_epoch(self, epoch: int) -> None:
        """Draws other turns and noise, and gives streams another order. Workers follow."""
        self._epoch.set(epoch)

    def stream(
        self, *, shuffle: bool = True, rank: int | None = None, world_size: int | None = None
    ) -> Stream:
        """This rank's share of the windows, in an order that `set_epoch` changes.

        `rank` and `world_size` default to those of `torch.distributed`, then to the variables
        RANK and WORLD_SIZE, then to a single rank.
        """
        return stream(self, shuffle, rank, world_size)

    @cached_property
    def stats(self) -> dict[str, Moments]:
        """What `normalize` uses for each column but the flags; always from `train`.

        They are the stored ones, except for `translations` and for columns that `align` moves,
        which the stored ones do not describe. Those are measured on training windows.
        """
        dataset = _native.Dataset(self._path)
        stored = json.loads(dataset.text("stats.json")).get(self.skeleton)
        if stored is None:
            message = f"{self.skeleton} has no training clips, and so no statistics to normalize by"
            raise error("windows.no_stats", message)
        floats = [column for column in self._facts["columns"] if not column["flags"]]
        missing = [
            column["name"]
            for column in floats
            if column["name"] not in stored or (column["moved"] and self._options["align"])
        ]
        if missing:
            stored |= self._measure(dataset, missing)
        return {
            column["name"]: moments(stored[column["name"]], column["shape"]) for column in floats
        }

    def denormalize(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Undoes `normalize` for a window or a batch, of arrays or of PyTorch's tensors."""
        if not isinstance(values, Mapping):
            raise TypeError('`denormalize` takes columns by name, as in {"positions": values}')
        restored = dict(values)
        for name in restored.keys() & self.stats.keys() if self._normalize else ():
            value = restored[name]
            frame, found = self.shapes[name][1:], tuple(np.shape(value))
            # Broadcasting would stretch one joint over all of them.
            if found[len(found) - len(frame) :] != frame:
                raise ValueError(f"the shape of `{name}` must end in {frame}, but is {found}")
            mean, std = map(getattr(value, "new_tensor", np.asarray), self.stats[name])
            restored[name] = value * std + mean
        return restored

    @property
    def _reader(self) -> _native.Windows:
        """A spawned worker opens the dataset at its first read, where errors reach the caller."""
        if self._opened is None:
            opened = _native.Windows(_native.Dataset(self._path), self._options)
            if opened.facts()["fingerprint"] != self._facts["fingerprint"]:
                message = "the files have changed since these windows were made; make them again"
                raise error("dataset.changed", message, str(self._path))
            self._opened = opened
        return self._opened

    def _checked(self, index: SupportsIndex) -> int:
        if isinstance(index, slice):
            raise TypeError("windows cannot be sliced; use [windows[i] for i in range(a, b)]")
        number, count = operator.index(index), len(self)
        if not -count <= number < count:
            raise IndexError(f"there is no window {number} among {count}")
        return number % count

    def _stretch(self, index: int, epoch: int) -> int:
        return self._order.stretch(index, self._seed, epoch) if self._order else index

    def _read(self, indexes: list[int], epoch: int) -> list[Window]:
        wanted = [(self._stretch(index, epoch), self._angle(index, epoch)) for index in indexes]
        windows: list[Window] = self._reader.read(wanted)
        for index, (stretch, _), window in zip(indexes, wanted, windows, strict=True):
            if self._noise:
                random = np.random.default_rng(mix(_NOISE, self._seed, epoch, index))
                for name, deviation in sorted(self._noise.items()):
                    window[name] += deviation * random.standard_normal(
                        window[name].shape, "float32"
                    )
            if self._normalize:
                for name, (mean, std) in self.stats.items():
                    window[name] -= mean
                    window[name] /= std
            if self._options["whole"]:
                _pad(window, self._options["length"])
            if self._extras.located or self._extras.labels_by_id:
                window |= self._described(stretch, self._seed, epoch, index)
        return windows

    def _described(self, stretch: int, *draw: int) -> Window:
        (clip_id, start), extras = self._reader.locate(stretch), self._extras
        labels = extras.labels_by_id.get(clip_id, {})
        described: Window = {name: labels.get(name, "") for name in extras.labels}
        described |= {"caption": caption(labels, *draw)} if extras.caption else {}
        return described | ({"clip_id": clip_id, "start": start} if extras.located else {})

    def _angle(self, index: int, epoch: int) -> float:
        if not self._turn:
            return 0.0
        return self._turn * (mix(_TURN, self._seed, epoch, index) / 2**63 - 1)

    def _measure(self, dataset: _native.Dataset, names: list[str]) -> dict[str, Any]:
        """Whatever the split, stride and augmentation, so that all splits get the same."""
        options = {
            "split": "train",
            "stride": 1,
            "columns": names,
            "skeleton": self.skeleton,
            "clips": None,
        }
        training = _native.Windows(dataset, self._options | options)
        if self._verify and self._options["split"] not in (None, "all", "train"):
            training.verify()
        return training.stats()


def _pad(window: Window, length: int) -> None:
    frames = length
    for name, values in window.items():
        frames, window[name] = len(values), np.zeros((length, *values.shape[1:]), values.dtype)
        window[name][:frames] = values
    window["mask"] = np.arange(length) < frames


def _check(turn_deg: object, noise: object, fps: object) -> None:
    # `True` would be one degree, where any turn was meant.
    if (
        isinstance(turn_deg, bool)
        or not isinstance(turn_deg, Real)
        or not 0 <= float(turn_deg) <= 180
    ):
        raise error("windows.option", f"`turn_deg` is from 0 to 180, not {turn_deg!r}")
    if noise and not isinstance(noise, Mapping):
        message = f'`noise` goes by column, as in {{"positions": 0.005}}, not {noise!r}'
        raise error("windows.option", message)
    if fps is not None and not isinstance(fps, Real) and fps != "any":
        raise error("windows.option", f'`fps` is a number or "any", not {fps!r}')
