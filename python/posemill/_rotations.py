"""Rotations in each form that a dataset stores, as matrices, and back as quaternions."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import error

Doubles: TypeAlias = NDArray[np.float64]


def _unit(vectors: Doubles) -> Doubles:
    """NaN for one of no length, which a clip takes for a gap."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def from_quaternions(wxyz: Doubles) -> Doubles:
    unit = _unit(wxyz)
    real, imaginary = unit[..., None, :1], unit[..., None, 1:]
    across = 2 * np.cross(imaginary, np.eye(3))
    return np.asarray(np.eye(3) + real * across + np.cross(imaginary, across)).swapaxes(-1, -2)


def from_axis_angles(vectors: Doubles) -> Doubles:
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    return from_quaternions(np.concatenate([np.cos(half), vectors * np.sinc(half / np.pi) / 2], -1))


def from_six_d(six: Doubles, layout: str) -> Doubles:
    """By Gram-Schmidt, as a model's two axes are neither of unit length nor square."""
    if layout not in ("columns", "interleaved", "rows"):
        message = f'`six_d` is "columns", "interleaved" or "rows", not {layout!r}'
        raise error("settings.bad_value", message)
    is_mixed = layout == "interleaved"
    first, second = (six[..., ::2], six[..., 1::2]) if is_mixed else (six[..., :3], six[..., 3:])
    first, third = _unit(first), _unit(np.cross(first, second))
    return np.stack([first, np.cross(third, first), third], -2 if layout == "rows" else -1)


def from_matrices(matrices: Doubles) -> Doubles:
    return from_six_d(np.concatenate([matrices[..., 0], matrices[..., 1]], -1), "columns")


def from_yaws(radians: Doubles) -> Doubles:
    """Turns about Y, which take +Z towards +X."""
    return from_axis_angles(radians[..., None] * np.array([0.0, 1, 0]))


def to_quaternions(matrices: Doubles) -> Doubles:
    """`w x y z`: of the rows of their outer product, the longest, which is the best conditioned."""
    trace, turned = np.trace(matrices, axis1=-2, axis2=-1), matrices.swapaxes(-1, -2)
    outer = np.empty((*trace.shape, 4, 4))
    outer[..., 0, 0] = 1 + trace
    outer[..., 0, 1:] = outer[..., 1:, 0] = (matrices - turned)[..., [2, 0, 1], [1, 2, 0]]
    outer[..., 1:, 1:] = matrices + turned + (1 - trace)[..., None, None] * np.eye(3)
    best = np.diagonal(outer, axis1=-2, axis2=-1).argmax(-1)
    return _unit(np.take_along_axis(outer, best[..., None, None], -2)[..., 0, :])
