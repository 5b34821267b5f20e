"""Which clips give windows, and how often."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any, TypeAlias

from ._errors import error
from ._random import Permutation, mix

Row: TypeAlias = Mapping[str, Any]
Where: TypeAlias = Mapping[str, Any] | Callable[[Row], bool]

# Keep these draws apart from those of turns and noise.
_CROP, _BALANCE, _CAPTION = 3, 4, 5


def check_labels(rows: Sequence[Row], names: Iterable[str], option: str) -> None:
    known = sorted({name for row in rows for name in row["labels"]})
    for name in set(names).difference(known):
        raise error(
            "windows.option", f"`{option}`: no clip has the label {name!r}; they have {known}"
        )


def chosen_ids(rows: Sequence[Row], where: Where) -> list[str]:
    """A label takes a value or a list of them, and a measure its least and its most."""
    if callable(where):
        return [row["clip_id"] for row in rows if where(row)]
    measures = {name for row in rows for name in row["measures"]}
    check_labels(rows, set(where) - measures, "where")

    def meets(row: Row, name: str, wanted: Any) -> bool:
        if name not in measures:
            values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
            return row["labels"].get(name) in map(str, values)
        if not isinstance(wanted, list | tuple) or len(wanted) != 2:
            raise error(
                "windows.option", f"`where`: {name!r} takes (least, most), with None for no bound"
            )
        (least, most), value = wanted, row["measures"].get(name)
        return (
            value is not None
            and (least is None or value >= least)
            and (most is None or value <= most)
        )

    return [row["clip_id"] for row in rows if all(meets(row, *own) for own in where.items())]


def groups(rows: Sequence[Row], by: str) -> dict[str, str]:
    """Each clip's label, or for "source" the first folder in which the clips' paths differ."""
    if by != "source" or any(by in row["labels"] for row in rows):
        check_labels(rows, [by], "balance")
        return {row["clip_id"]: row["labels"].get(by, "") for row in rows}
    folders = [row["source"].replace("\\", "/").split("/")[:-1] + [""] for row in rows]
    depth = next(
        (at for at, parts in enumerate(zip(*folders, strict=False)) if len(set(parts)) > 1), 0
    )
    return {row["clip_id"]: own[depth] for row, own in zip(rows, folders, strict=True)}


def caption(labels: Mapping[str, str], *draw: int) -> str:
    """One of `caption`, `caption.2` and so on that is about the whole clip, or else empty."""
    captions = []
    for name, text in sorted(labels.items()):
        span = labels.get(name.replace("caption", "caption_range"), labels.get("caption_range"))
        if name.partition(".")[0] == "caption" and span in (None, "0 0"):
            captions.append(text)
    return captions[mix(_CAPTION, *draw) % len(captions)] if captions else ""


class Order:
    """From an item to its stretch of frames, where items are whole clips or groups are balanced."""

    def __init__(
        self,
        spans: list[tuple[str, int]],
        stretches: int,
        whole: bool,
        groups: Mapping[str, str] | None,
    ) -> None:
        self._firsts, self._whole = [first for _, first in spans] + [stretches], whole
        members: dict[str, list[int]] = {}
        for clip, (clip_id, _) in enumerate(spans):
            members.setdefault(groups[clip_id] if groups else "", []).append(clip)
        self._clips = [members[name] for name in sorted(members)]
        self._starts = [
            list(accumulate((1 if whole else self._stretches(clip) for clip in clips), initial=0))
            for clips in self._clips
        ]
        self.count = sum(starts[-1] for starts in self._starts)

    def _stretches(self, clip: int) -> int:
        return self._firsts[clip + 1] - self._firsts[clip]

    def stretch(self, item: int, seed: int, epoch: int) -> int:
        """Groups take turns. Each goes through all of its own before it repeats one."""
        place, group = divmod(item, len(self._clips))
        starts = self._starts[group]
        if len(self._clips) > 1:
            lap, place = divmod(place, starts[-1])
            place = Permutation(starts[-1], mix(_BALANCE, seed, epoch, group, lap))[place]
        member = bisect_right(starts, place) - 1
        clip, within = self._clips[group][member], place - starts[member]
        if self._whole:
            within = mix(_CROP, seed, epoch, item) % self._stretches(clip)
        return self._firsts[clip] + within
