"""A finished dataset: its tables, its clips and its windows."""

import json
import operator
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, SupportsIndex, overload

from . import _native
from ._choosing import Where, check_labels, chosen_ids, groups
from ._clip import Clip
from ._files import verify
from ._paths import PathLike
from ._windows import Arrays, Extras, Windows


class Dataset:
    """The folder that a run wrote. Tables and frames are read when they are first asked for."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser().absolute()
        self._reader = _native.Dataset(self.path)
        self._sound_shards: set[str] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"<Dataset {str(self.path)!r}: {self._summary[1]}>"

    def _repr_html_(self) -> str:
        return self._reader.html()

    def __len__(self) -> int:
        return self._summary[0]

    def __contains__(self, clip_id: object) -> bool:
        return clip_id in self._indexes

    def __iter__(self) -> Iterator[Clip]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, key: str | SupportsIndex) -> Clip: ...

    @overload
    def __getitem__(self, key: slice) -> list[Clip]: ...

    def __getitem__(self, key: str | SupportsIndex | slice) -> Clip | list[Clip]:
        """A clip by its id or its place in `clips`, with its contacts, gait and features.

        A slice gives a list of clips.
        """
        if isinstance(key, slice):
            return [self[index] for index in range(len(self))[key]]
        index, shard = self._find(key)
        clip = self._catalogue.clip(index, shard not in self._sound_shards)
        self._sound_shards.add(shard)
        return Clip._wrap(clip)

    def frames(self, key: str | SupportsIndex) -> Arrays:
        """A clip's columns as they are stored, as float32 and without those that are null."""
        index, shard = self._find(key)
        frames = self._catalogue.frames(index, shard not in self._sound_shards)
        self._sound_shards.add(shard)
        return frames

    @property
    def ids(self) -> list[str]:
        """Each clip's id, in the order of `clips`."""
        return [clip_id for clip_id, _ in self._places]

    @cached_property
    def clips(self) -> list[dict[str, Any]]:
        """The rows of `clips.parquet`, with `labels` and `measures` as dicts."""
        return self._catalogue.rows()

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """`manifest.json`: the recipe, the skeletons and the files."""
        return self._reader.manifest()

    @property
    def skeletons(self) -> dict[str, dict[str, Any]]:
        """By id: `names`, `parents`, `roles`, `contact_points` and `columns`."""
        return dict(self.manifest["skeletons"])

    @cached_property
    def stats(self) -> dict[str, dict[str, dict[str, Any]]]:
        """`stats.json`: by skeleton and column, `frames`, `mean` and `std` over `train`."""
        return dict(json.loads(self._reader.text("stats.json")))

    @cached_property
    def rejected(self) -> list[dict[str, Any]]:
        """The lines of `rejected.jsonl`: each input that is not in the dataset, and why."""
        lines = self._reader.text("rejected.jsonl").split("\n")
        return [json.loads(line) for line in lines if line]

    def verify(self) -> dict[str, Any]:
        """Checks every file, as `posemill.verify` does."""
        return verify(self.path)

    def windows(
        self,
        length: int = 64,
        stride: int = 1,
        split: Literal["train", "validation", "test", "all"] | None = None,
        columns: Sequence[str] | None = None,
        *,
        skeleton: str | None = None,
        fps: float | Literal["any"] | None = None,
        align: Literal["body", "lafan1"] | None = None,
        facing: Literal["anatomical", "root_axis", "none"] | None = None,
        anchor: int | None = None,
        normalize: bool = False,
        turn_deg: float = 0.0,
        noise: Mapping[str, float] | None = None,
        whole: bool = False,
        where: Where | None = None,
        balance: str | None = None,
        labels: Sequence[str] = (),
        caption: bool = False,
        located: bool = False,
        seed: int = 0,
        verify: bool = True,
    ) -> Windows:
        """Every stretch of `length` frames that starts a multiple of `stride` into a clip.

        Args:
            split: Only the clips of this split, or "all". Needed if there are several.
            columns: By default, all of a fixed size.
            skeleton: Only the clips on this skeleton. Needed if there are several.
            fps: Only the clips at this rate, or "any". Needed if there are several.
            align: "body" puts the hips above the origin, facing +Z, at the `anchor` frame.
                "lafan1" cuts, centres and turns as the in-betweening benchmark does.
            facing: What `align` takes as forward.
            anchor: The window's frame that `align` goes by: 0, or 9 for "lafan1".
            normalize: Takes off the training mean and divides by the deviation.
            turn_deg: Turns each window about the vertical by up to this many degrees either way.
            noise: By column, the deviation of Gaussian noise, in the column's own unit.
            whole: One item for each clip, padded to `length` and with a `mask`, or cropped to it.
            where: Only the clips with these labels and measures, or whose row a function takes.
            balance: A label, or "source", whose values are then drawn equally often.
            labels: Labels that each window carries, as text.
            caption: Whether it carries one of its clip's captions.
            located: Whether it carries its `clip_id` and its `start` there.
            seed: With the epoch and the index, it decides all that is drawn, and a stream's order.
            verify: Compares the shards with their checksums now, which reads them once.
        """
        options = {
            "length": length,
            "stride": stride,
            "split": split,
            "columns": columns,
            "skeleton": skeleton,
            "fps": fps,
            "align": align,
            "facing": facing,
            "anchor": anchor,
            "whole": whole,
            "clips": None if where is None else chosen_ids(self.clips, where),
        }
        labels = [labels] if isinstance(labels, str) else list(labels)
        names = labels + ["caption"] * caption
        if names:
            check_labels(self.clips, names, "labels" if labels else "caption")
        by_id = {row["clip_id"]: row["labels"] for row in self.clips} if names else {}
        extras = Extras(
            labels, caption, located, by_id, groups(self.clips, balance) if balance else None
        )
        return Windows(
            self.path, self._reader, options, normalize, turn_deg, noise, seed, verify, extras
        )

    @cached_property
    def _summary(self) -> tuple[int, str]:
        return self._reader.summary()

    @cached_property
    def _catalogue(self) -> _native.Catalogue:
        return self._reader.catalogue()

    @cached_property
    def _places(self) -> list[tuple[str, str]]:
        return self._catalogue.places()

    @cached_property
    def _indexes(self) -> dict[str, int]:
        return {clip_id: index for index, (clip_id, _) in enumerate(self._places)}

    def _find(self, key: str | SupportsIndex) -> tuple[int, str]:
        """A clip's index and its shard."""
        count = len(self._places)
        if isinstance(key, str) and key not in self._indexes:
            raise KeyError(f"no clip has the id {key!r}; `ids` lists them")
        index = self._indexes[key] if isinstance(key, str) else operator.index(key)
        if not -count <= index < count:
            raise IndexError(f"there is no clip {index} among {count}")
        return index % count, self._places[index][1]
