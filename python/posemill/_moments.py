"""The means and deviations that windows are normalised by."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native

# Statistics that are not stored come from this many windows at most, spread evenly.
_MEASURED_WINDOWS = 4096
# As in `stats.json`, a smaller deviation is taken as 1.
_LEAST_DEVIATION = 1e-5


class Moments(NamedTuple):
    """A column's mean and deviation, each in the shape of one frame."""

    mean: NDArray[np.float32]
    std: NDArray[np.float32]


def moments(mean: Any, std: Any, shape: Any) -> Moments:
    return Moments(*(np.array(values, np.float32).reshape(shape) for values in (mean, std)))


def measure(training: _native.Windows) -> dict[str, Moments]:
    """Of each column of these windows."""
    count = training.facts()["count"]
    taken = min(count, _MEASURED_WINDOWS)
    # Distances from one frame are summed, so that a far origin costs no digits.
    first = {name: v[0].astype(float) for name, v in training.read([(0, 0.0)])[0].items()}
    sums = {name: np.zeros((2, *frame.shape)) for name, frame in first.items()}
    for sample in range(taken):
        for name, values in training.read([(sample * count // taken, 0.0)])[0].items():
            steps = values - first[name]
            sums[name] += steps.mean(0), np.square(steps).mean(0)
    stats = {}
    for name, (step, square) in ((name, total / taken) for name, total in sums.items()):
        std = np.sqrt(np.maximum(square - step**2, 0))
        std[std < _LEAST_DEVIATION] = 1
        stats[name] = moments(first[name] + step, std, step.shape)
    return stats
