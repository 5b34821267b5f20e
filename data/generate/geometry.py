"""Vectors and rotations. Space is right-handed: X is the body's left, Y is up, Z is forward."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Vec:
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0

    def __add__(self, other: Vec) -> Vec:
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z)

    def __sub__(self, other: Vec) -> Vec:
        return self + other * -1

    def __mul__(self, factor: float) -> Vec:
        return Vec(self.x * factor, self.y * factor, self.z * factor)

    def parts(self) -> tuple[float, float, float]:
        return self.x, self.y, self.z

    def dot(self, other: Vec) -> float:
        return self.x * other.x + self.y * other.y + self.z * other.z

    def cross(self, other: Vec) -> Vec:
        return Vec(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )

    def length(self) -> float:
        return math.sqrt(self.dot(self))

    def unit(self) -> Vec:
        return self * (1 / self.length())

    def across(self, axis: Vec) -> Vec:
        """The nearest unit vector at right angles to the unit vector `axis`."""
        return (self - axis * self.dot(axis)).unit()


LEFT, UP, FORWARD = Vec(x=1), Vec(y=1), Vec(z=1)


@dataclass(frozen=True)
class Rotation:
    """The images of the three axes, which are the columns of the matrix."""

    x: Vec = LEFT
    y: Vec = UP
    z: Vec = FORWARD

    def __matmul__(self, other: Rotation) -> Rotation:
        return Rotation(self.apply(other.x), self.apply(other.y), self.apply(other.z))

    def apply(self, vector: Vec) -> Vec:
        return self.x * vector.x + self.y * vector.y + self.z * vector.z

    def rows(self) -> list[tuple[float, ...]]:
        return list(zip(self.x.parts(), self.y.parts(), self.z.parts()))

    def inverse(self) -> Rotation:
        return Rotation(*(Vec(*row) for row in self.rows()))


def about(axis: Vec, degrees: float) -> Rotation:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    columns = (
        v * cos + axis.cross(v) * sin + axis * (axis.dot(v) * (1 - cos))
        for v in (LEFT, UP, FORWARD)
    )
    return Rotation(*columns)


def orient(yaw: float = 0, pitch: float = 0, roll: float = 0) -> Rotation:
    """Degrees of turning left, tipping forward and raising the left side."""
    return about(UP, yaw) @ about(LEFT, pitch) @ about(FORWARD, roll)


def euler(rotation: Rotation, order: str, near: list[float]) -> list[float]:
    """Angles in degrees whose product in `order` is `rotation`: those closest to `near`."""
    i, j, k = ("XYZ".index(axis) for axis in order)
    sign = 1 if (j - i) % 3 == 1 else -1
    m = rotation.rows()
    first = math.degrees(math.atan2(-sign * m[j][k], m[k][k]))
    middle = math.degrees(math.atan2(sign * m[i][k], math.hypot(m[i][i], m[i][j])))
    last = math.degrees(math.atan2(-sign * m[i][j], m[i][i]))
    solutions = [
        [old + (angle - old + 180) % 360 - 180 for angle, old in zip(angles, near)]
        for angles in ((first, middle, last), (first + 180, 180 - middle, last + 180))
    ]
    return min(solutions, key=lambda angles: math.dist(angles, near))
