"""The means and deviations that windows are normalised by."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Moments(NamedTuple):
    """A column's mean and deviation, each in the shape of one frame."""

    mean: NDArray[np.float32]
    std: NDArray[np.float32]


def moments(entry: dict[str, Any], shape: list[int]) -> Moments:
    """From a column's entry in `stats.json`."""
    return Moments(*(np.array(entry[key], np.float32).reshape(shape) for key in Moments._fields))
