"""Windows as a shuffled stream that is shared out over ranks and workers."""

import operator
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from ._errors import error
from ._random import Permutation, mix

if TYPE_CHECKING:
    from ._windows import Window, Windows


class Stream:
    """One rank's windows for one epoch. See `Windows.stream`.

    Every rank gets `len(windows) // world_size`. The few that remain sit the epoch out.
    """

    def __init__(self, windows: "Windows", shuffle: bool, rank: int, world_size: int) -> None:
        self._windows, self._rank, self._world_size = windows, rank, world_size
        self._shuffle = shuffle

    def __len__(self) -> int:
        return len(self._windows) // self._world_size

    def __getitem__(self, place: int) -> "Window":
        return self.__getitems__([place])[0]

    def __getitems__(self, places: Iterable[int]) -> "list[Window]":
        """By place in this epoch's order, so that a `DataLoader` makes whole batches on any workers."""
        epoch, turns = self._windows._epoch.get(), [range(len(self))[place] for place in places]
        return self._windows._read(list(self._indexes(turns, epoch)), epoch)

    def __iter__(self) -> Iterator["Window"]:
        data = sys.modules.get("torch.utils.data")
        worker = data.get_worker_info() if data else None
        first, step = (worker.id, worker.num_workers) if worker else (0, 1)
        epoch = self._windows._epoch.get()
        indexes = self._indexes(range(first, len(self), step), epoch)
        return (self._windows._read([index], epoch)[0] for index in indexes)

    def indexes(self) -> Iterator[int]:
        """The index in `windows` of each of this rank's windows, in this epoch's order."""
        return self._indexes(range(len(self)), self._windows._epoch.get())

    def set_epoch(self, epoch: int) -> None:
        """Gives another order and other augmentation. Call it on every rank, before iterating."""
        self._windows.set_epoch(epoch)

    def _indexes(self, turns: Iterable[int], epoch: int) -> Iterator[int]:
        count = len(self._windows)
        order = (
            Permutation(count, mix(self._windows._seed, epoch)) if self._shuffle else range(count)
        )
        return (order[turn * self._world_size + self._rank] for turn in turns)


def stream(windows: "Windows", shuffle: bool, rank: int | None, world_size: int | None) -> Stream:
    """Rank and size come from the process's surroundings unless both are given."""
    if rank is None and world_size is None:
        rank, world_size = _own_rank()
    if rank is None or world_size is None or not 0 <= rank < world_size:
        message = f"`rank` must be from 0 to below `world_size`, not {rank} of {world_size}"
        raise error("windows.option", message)
    if len(windows) < world_size:
        raise error("windows.none", f"{len(windows)} windows are too few for {world_size} ranks")
    return Stream(windows, shuffle, operator.index(rank), operator.index(world_size))


def _own_rank() -> tuple[int | None, int | None]:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    rank, size = os.environ.get("RANK"), os.environ.get("WORLD_SIZE")
    if size in (None, "1") and rank in (None, "0"):
        return 0, 1
    if not (rank and size and rank.isdecimal() and size.isdecimal()):
        message = f"RANK is {rank!r} and WORLD_SIZE is {size!r}; pass `rank` and `world_size`"
        raise error("windows.option", message)
    return int(rank), int(size)
