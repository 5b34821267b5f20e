"""A foot's motion from its footprints: land, lie flat, roll over the ball, swing to the next."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from anatomy import Body
from curves import Key, keyed
from geometry import UP, Vec, orient

#: Seconds over which a velocity is measured.
INSTANT = 1e-5


@dataclass(frozen=True)
class Style:
    """How a foot lands and swings. Pitch is in degrees, heel up; heights are in leg lengths."""

    strike_pitch: float
    lift_pitch: float
    swing_pitch: float
    #: The height of a parabola, which leaves and meets the floor at speed: contacts end crisply.
    hop: float
    #: The height of a bell that peaks early, as the heel of a runner does.
    kick: float


@dataclass(frozen=True)
class Footprint:
    #: The floor under the ankle of the flat foot.
    place: Vec
    yaw: float
    #: Times in seconds, in the order that they come.
    strike: float
    flat: float
    heel_off: float
    toe_off: float


@dataclass(frozen=True)
class FootPose:
    ankle: Vec
    yaw: float
    pitch: float
    toe_pitch: float
    heel_down: bool = False
    toe_down: bool = False


@dataclass(frozen=True)
class Foot:
    body: Body
    style: Style
    #: They must cover every time that is asked for.
    prints: Sequence[Footprint]

    def at(self, time: float) -> FootPose:
        index = next(i for i, footprint in enumerate(self.prints) if time <= footprint.toe_off)
        if time >= self.prints[index].strike:
            return self._stance(self.prints[index], time)
        return self._swing(self.prints[index - 1], self.prints[index], time)

    def _stance(self, on: Footprint, time: float) -> FootPose:
        if time < on.heel_off:
            pitch = keyed(time, [Key(on.strike, self.style.strike_pitch), Key(on.flat, 0)])
        else:
            pitch = self.style.lift_pitch * ((time - on.heel_off) / (on.toe_off - on.heel_off)) ** 2
        # The foot turns about whichever end is down, so that end does not move at all.
        pivot = self.body.heel if pitch < 0 else self.body.ball
        fixed = on.place + UP * self.body.ankle_height + orient(on.yaw).apply(pivot)
        ankle = fixed - orient(on.yaw, pitch).apply(pivot)
        return FootPose(ankle, on.yaw, pitch, min(pitch, 0), pitch <= 0, pitch >= 0)

    def _swing(self, last: Footprint, coming: Footprint, time: float) -> FootPose:
        begin, end = last.toe_off, coming.strike
        before, start = self._stance(last, begin - INSTANT), self._stance(last, begin)
        finish = self._stance(coming, end)
        velocity = (start.ankle - before.ankle) * (1 / INSTANT)
        ends = zip(start.ankle.parts(), velocity.parts(), finish.ankle.parts())
        ankle = Vec(*(keyed(time, [Key(begin, a, slope), Key(end, b)]) for a, slope, b in ends))

        u = (time - begin) / (end - begin)
        early = u + 0.45 * u * (1 - u)
        lift = self.style.hop * 4 * u * (1 - u) + self.style.kick * math.sin(math.pi * early) ** 2

        pitches = [
            Key(begin, start.pitch, (start.pitch - before.pitch) / INSTANT),
            Key(
                (begin + end) / 2,
                self.style.swing_pitch,
                1.8 * (finish.pitch - start.pitch) / (end - begin),
            ),
            Key(end, finish.pitch),
        ]
        pitch = keyed(time, pitches)
        # The toes straighten once they are clear, and bend again if they are to land first.
        bends = [Key(0, start.pitch), Key(0.55, 0), Key(1, finish.pitch - finish.toe_pitch)]
        yaw = keyed(u, [Key(0, last.yaw), Key(1, coming.yaw)])
        return FootPose(ankle + UP * (lift * self.body.leg), yaw, pitch, pitch - keyed(u, bends))
