"""Chance that follows from a seed, an epoch and an index alone, in whichever process."""

import multiprocessing
import multiprocessing.context
import operator
import os
from typing import Any

_WORD = (1 << 64) - 1
# Four rounds are the textbook number; two more even out the orders of very few items.
_ROUNDS = 6


def mix(*numbers: int) -> int:
    """64 bits that depend on every number and on their order, by SplitMix64's finaliser."""
    state = 0
    for number in numbers:
        state = (state + number + 0x9E3779B97F4A7C15) & _WORD
        state = ((state ^ state >> 30) * 0xBF58476D1CE4E5B9) & _WORD
        state = ((state ^ state >> 27) * 0x94D049BB133111EB) & _WORD
        state ^= state >> 31
    return state


class Permutation:
    """A shuffle of `range(count)` that takes no memory: a Feistel network with cycle walking."""

    def __init__(self, count: int, key: int) -> None:
        self._count = count
        self._half = ((count - 1).bit_length() + 1) // 2
        self._keys = [mix(key, number) for number in range(_ROUNDS)]

    def __getitem__(self, place: int) -> int:
        mask = (1 << self._half) - 1
        while True:
            left, right = place >> self._half, place & mask
            for key in self._keys:
                left, right = right, left ^ (mix(key + right) & mask)
            place = left << self._half | right
            if place < self._count:
                return place


class Epoch:
    """A number in shared memory, so that it reaches workers that outlive an epoch."""

    def __init__(self, value: int = 0) -> None:
        self._owner = os.getpid()
        self._cell = multiprocessing.RawValue("q", value)

    def get(self) -> int:
        """The last value that was set here, or else in the process that this one came from."""
        return int(self._cell.value)

    def set(self, value: int) -> None:
        """Ranks that were forked from one process must not set each other's epoch."""
        if self._owner != os.getpid():
            self._owner, self._cell = os.getpid(), multiprocessing.RawValue("q", 0)
        self._cell.value = operator.index(value)

    def __reduce__(self) -> tuple[Any, ...]:
        # Shared memory can be handed only to a process that is being started.
        starting = multiprocessing.context.get_spawning_popen() is not None
        return Epoch, (self.get(),), vars(self) if starting else None
