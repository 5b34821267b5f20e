"""The means and deviations that windows are normalised by."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# In metres, radians or the like. An entry of a rotation then stays within 80 deviations.
_LEAST_DEVIATION = 0.025


class Moments(NamedTuple):
    """A column's mean and deviation, each in the shape of one frame."""

    mean: NDArray[np.float32]
    std: NDArray[np.float32]


def moments(entry: dict[str, Any], shape: list[int]) -> Moments:
    """From a column's entry in `stats.json`. A nearly still channel would magnify any move."""
    mean, std = (np.array(entry[key], np.float32).reshape(shape) for key in Moments._fields)
    return Moments(mean, np.maximum(std, np.float32(_LEAST_DEVIATION)))
