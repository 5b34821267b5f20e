"""Walking, running and turning: footprints laid along a path, and a trunk that keeps time."""

import math
from dataclasses import dataclass, replace

from anatomy import SIDES, Body
from curves import Key, keyed, wave
from feet import Foot, Footprint, Style
from geometry import FORWARD, Vec, orient
from posing import Performance, Trunk

#: Metres. Longer legs swing more slowly, as pendulums do; periods are given for this one.
USUAL_LEG = 0.85
#: The share of a cycle gone at frame 0, so that clips start amid a stance.
FIRST_PHASE = 0.17
#: Degrees by which the feet point outward.
TOE_OUT = 5
#: Pieces in which the path is summed.
PATH_PIECES = 50


@dataclass(frozen=True)
class Gait:
    """Lengths are in leg lengths, angles in degrees, and phases in cycles after a strike."""

    period: float
    stride: float
    foot: Style
    #: The phases at which the foot lies flat, lifts its heel, and leaves.
    roll_over: tuple[float, float, float]
    #: The phase at which the pelvis passes over the ankle.
    passing: float
    #: From the path to either foot.
    track: float
    #: The mean height of the hip over the ankle, its swing, and the phase at which it is highest.
    height: float
    bob: float
    highest: float
    sway: float
    lean: float
    twist: float
    #: The mean and the swing of each angle.
    shoulder: tuple[float, float]
    elbow: tuple[float, float]


WALK = Gait(
    period=1.08,
    stride=1.5,
    foot=Style(strike_pitch=-17, lift_pitch=52, swing_pitch=22, hop=0.035, kick=0.012),
    roll_over=(0.11, 0.37, 0.61),
    passing=0.215,
    track=0.075,
    height=0.979,
    bob=0.017,
    highest=0.29,
    sway=0.022,
    lean=3,
    twist=5,
    shoulder=(-3, 17),
    elbow=(24, 11),
)
RUN = Gait(
    period=0.72,
    stride=2.55,
    foot=Style(strike_pitch=-9, lift_pitch=55, swing_pitch=58, hop=0.07, kick=0.24),
    roll_over=(0.06, 0.18, 0.36),
    passing=0.11,
    track=0.05,
    height=0.932,
    bob=0.04,
    highest=0.42,
    sway=0.01,
    lean=9,
    twist=7,
    shoulder=(-14, 28),
    elbow=(88, 12),
)


def walk(body: Body) -> Performance:
    return _travel(body, WALK, seconds=4.0, headings=[Key(0, 0)])


def run(body: Body) -> Performance:
    return _travel(body, RUN, seconds=2.4, headings=[Key(0, 0)])


def turn(body: Body) -> Performance:
    """A walk in shorter steps that bends 120 degrees to the left."""
    gait = replace(WALK, stride=1.25, height=0.982, bob=0.012, shoulder=(-3, 13))
    return _travel(body, gait, seconds=3.6, headings=[Key(0.5, 0), Key(3.1, 120)])


def _travel(body: Body, gait: Gait, seconds: float, headings: list[Key]) -> Performance:
    leg = body.leg
    period = gait.period * math.sqrt(leg / USUAL_LEG)

    def beside_path(time: float, left: float) -> Vec:
        place, piece = Vec(), time / PATH_PIECES
        for index in range(PATH_PIECES):
            heading = math.radians(keyed((index + 0.5) * piece, headings))
            place += Vec(math.sin(heading), 0, math.cos(heading)) * piece
        aside = orient(keyed(time, headings) + 90).apply(FORWARD) * left
        return (place * (gait.stride / period) + aside) * leg

    def footprint(sign: int, cycle: int) -> Footprint:
        strike = (cycle - FIRST_PHASE + (0 if sign > 0 else 0.5)) * period
        flat, heel_off, toe_off = (strike + phase * period for phase in gait.roll_over)
        place = beside_path(strike + gait.passing * period, sign * gait.track)
        yaw = keyed((strike + toe_off) / 2, headings) + sign * TOE_OUT
        return Footprint(place, yaw, strike, flat, heel_off, toe_off)

    def trunk(time: float) -> Trunk:
        phase = time / period + FIRST_PHASE
        height = gait.height + gait.bob * wave(2 * (phase - gait.highest))
        pelvis = body.ankle_height + height * leg - body.hip("left").y
        # An arm is furthest back as its own side's foot strikes; the forearm trails a little.
        arms = {
            side: (
                gait.shoulder[0] - sign * gait.shoulder[1] * wave(phase + 0.04),
                gait.elbow[0] - sign * gait.elbow[1] * wave(phase - 0.02),
            )
            for side, sign in SIDES.items()
        }
        return Trunk(
            position=beside_path(time, gait.sway * wave(phase - gait.roll_over[2] / 2))
            + Vec(y=pelvis),
            heading=keyed(time, headings),
            lean=gait.lean + wave(2 * (phase - 0.12)),
            arms=arms,
            twist=-gait.twist * wave(phase + 0.02),
            roll=3 * wave(phase - 0.17),
            gaze=keyed(time + 0.3, headings) - keyed(time, headings),
        )

    cycles = range(-2, math.ceil(seconds / period) + 2)
    feet = {
        side: Foot(body, gait.foot, [footprint(sign, cycle) for cycle in cycles])
        for side, sign in SIDES.items()
    }
    return Performance(body, seconds, trunk, feet)
