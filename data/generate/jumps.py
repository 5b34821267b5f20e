"""A standing jump forward: crouch, push off, fly, land on the toes and straighten up."""

from anatomy import SIDES, Body
from curves import Key, keyed
from feet import Foot, Footprint, Style
from gaits import TOE_OUT
from geometry import Vec
from posing import Performance, Trunk

#: Metres a second squared.
GRAVITY = 9.81
#: Seconds from the start.
STIR, CROUCH, TAKE_OFF, LANDING, DEEPEST, UPRIGHT, END = 0.25, 0.78, 1.05, 1.48, 1.72, 2.3, 2.5
FLIGHT = LANDING - TAKE_OFF
#: Leg lengths from footprint to footprint.
DISTANCE = 0.95


def jump(body: Body) -> Performance:
    leg = body.leg
    # In leg lengths a second. With these slopes the cubic between two keys is the free fall.
    rise, drift = GRAVITY * FLIGHT / 2 / leg, 1.15
    drop = 0.035  # The body is more stretched on leaving than on landing.
    heights = [
        Key(STIR, 0.99),
        Key(CROUCH, 0.72),
        Key(TAKE_OFF, 1.02 + drop, rise - drop / FLIGHT),
        Key(LANDING, 1.02, -rise - drop / FLIGHT),
        Key(DEEPEST, 0.73),
        Key(UPRIGHT, 0.99),
    ]
    advances = [
        Key(STIR, 0.02),
        Key(CROUCH, 0.0, 0.35),
        Key(TAKE_OFF, 0.3, drift),
        Key(LANDING, 0.3 + drift * FLIGHT, drift),
        Key(DEEPEST, DISTANCE - 0.05, 0.15),
        Key(UPRIGHT, DISTANCE + 0.02),
    ]
    times = (STIR, CROUCH, TAKE_OFF + 0.08, LANDING - 0.05, DEEPEST + 0.04, UPRIGHT)
    leans, swings, bends = (
        [Key(time, degrees) for time, degrees in zip(times, curve)]
        for curve in ((1, 40, 12, 12, 32, 1), (0, -45, 105, 50, 65, 0), body.jump_bends)
    )

    def trunk(time: float) -> Trunk:
        height = body.ankle_height + keyed(time, heights) * leg - body.hip("left").y
        return Trunk(
            position=Vec(0, height, keyed(time, advances) * leg),
            heading=0,
            lean=keyed(time, leans),
            arms=dict.fromkeys(SIDES, (keyed(time, swings), keyed(time, bends))),
        )

    style = Style(strike_pitch=24, lift_pitch=48, swing_pitch=32, hop=rise * FLIGHT / 4, kick=0.1)

    def foot(sign: int) -> Foot:
        left, yaw = sign * 0.6 * body.hip_width, sign * TOE_OUT
        start = Footprint(Vec(left), yaw, -2, -1, TAKE_OFF - 0.16, TAKE_OFF)
        place = Vec(left, 0, DISTANCE * leg)
        finish = Footprint(place, yaw, LANDING, LANDING + 0.09, END + 1, END + 2)
        return Foot(body, style, [start, finish])

    return Performance(body, END, trunk, {side: foot(sign) for side, sign in SIDES.items()})
