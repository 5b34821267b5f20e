"""Smooth functions of time."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Key(NamedTuple):
    time: float
    value: float
    slope: float = 0.0


def keyed(time: float, keys: Sequence[Key]) -> float:
    """The cubic Hermite curve through `keys`, level before the first and after the last."""
    if time <= keys[0].time:
        return keys[0].value
    for index, end in enumerate(keys):
        if time < end.time:
            start = keys[index - 1]
            span = end.time - start.time
            u = (time - start.time) / span
            bend = span * u * (1 - u) * (start.slope * (1 - u) - end.slope * u)
            return start.value + (end.value - start.value) * u * u * (3 - 2 * u) + bend
    return keys[-1].value


def wave(cycles: float) -> float:
    """1 at whole cycles and -1 halfway between."""
    return math.cos(2 * math.pi * cycles)


def soft_minimum(values: Sequence[float], softness: float) -> float:
    """Never above the least of `values`, and without a kink where two of them cross."""
    least = min(values)
    weights = (math.exp((least - value) / softness) for value in values)
    return least - softness * math.log(math.fsum(weights))
