"""The size and proportions of a body, in metres."""

from dataclasses import dataclass

from geometry import Vec

#: The sign of X on each side of the body.
SIDES = {"left": 1, "right": -1}


@dataclass(frozen=True)
class Body:
    thigh: float
    shin: float
    #: From the pelvis joint to the base of the neck.
    torso: float
    #: From the shoulder to the wrist.
    arm: float
    hip_width: float
    shoulder_width: float
    #: The elbows' bend in degrees at each key of a jump. With equal bends, the subjects' jumps
    #: would be one take on four skeletons.
    jump_bends: tuple[float, ...] = (12, 15, 45, 50, 35, 12)

    @property
    def leg(self) -> float:
        return self.thigh + self.shin

    @property
    def ankle_height(self) -> float:
        return 0.09 * self.leg

    @property
    def heel(self) -> Vec:
        """From the ankle to the point of the sole that strikes the floor."""
        return Vec(0, -self.ankle_height, -0.06 * self.leg)

    @property
    def ball(self) -> Vec:
        """From the ankle to the joint of the toes."""
        return Vec(0, -0.07 * self.leg, 0.155 * self.leg)

    def hip(self, side: str) -> Vec:
        """From the pelvis joint to the top of the thigh."""
        return Vec(SIDES[side] * self.hip_width / 2, -0.07 * self.leg, 0)
