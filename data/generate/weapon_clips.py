"""The clips of the first-person weapon, as a library with no mesh."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from box_model import skeleton
from curves import Key, keyed, wave
from geometry import Vec
from glb import Glb, Json
from weapon_rig import BONES, NAMES

FPS = 30

# From a share of the clip, 0 to 1, to metres from the rest pose or a rotation vector in degrees.
Curve = Callable[[float], Vec]


class Clip(NamedTuple):
    frames: int
    moves: Mapping[str, Curve]
    turns: Mapping[str, Curve] = {}
    events: Mapping[str, int] = {}


def eased(*stops: tuple[float, Vec]) -> Curve:
    """Comes to a halt at each stop."""
    axes = [[Key(time, value.parts()[axis]) for time, value in stops] for axis in range(3)]
    return lambda share: Vec(*(keyed(share, keys) for keys in axes))


def between(start: Vec, end: Vec) -> Curve:
    return eased((0, start), (1, end))


def swaying(middle: Vec, reach: Vec, cycles: int = 1) -> Curve:
    """Starts and ends at `middle`, at full speed."""
    return lambda share: middle + reach * wave(cycles * share - 0.25)


class Hold(NamedTuple):
    """A pose of `tag_weapon`."""

    move: Vec
    turn: Vec

    def to(self, end: "Hold", frames: int) -> Clip:
        moves, turns = between(self.move, end.move), between(self.turn, end.turn)
        return Clip(frames, {"tag_weapon": moves}, {"tag_weapon": turns})


REST = Vec()
READY = Hold(Vec(0, -0.01, 0.02), Vec(-2, 3, 0))
LOWERED = Hold(Vec(0, -0.3, -0.1), Vec(50, 20, 0))
SPRINT = Hold(Vec(0.04, -0.06, -0.04), Vec(15, 45, -10))
AIMED = Vec(0.12, 0.1, -0.08)
BOLT_OPEN = Vec(z=-0.06)


def from_ready(move: Vec, turn: Vec, peak: float) -> tuple[dict[str, Curve], dict[str, Curve]]:
    """The moves and turns of a weapon that leaves the ready pose and comes back."""
    moves = eased((0, READY.move), (peak, READY.move + move), (1, READY.move))
    turns = eased((0, READY.turn), (peak, READY.turn + turn), (1, READY.turn))
    return {"tag_weapon": moves}, {"tag_weapon": turns}


def shot(bolt_ends: Vec) -> Clip:
    moves, turns = from_ready(Vec(z=-0.04), Vec(x=-4), peak=1 / 3)
    bolt = eased((0, REST), (1 / 3, BOLT_OPEN), (1, bolt_ends))
    return Clip(7, moves | {"bolt": bolt}, turns, {"muzzle_flash": 0, "eject": 2})


def reload(bolt_starts: Vec | None) -> Clip:
    moves, turns = from_ready(Vec(y=0.04), Vec(-12, 0, 25), peak=0.4)
    down, grip = Vec(y=-0.3), Vec(0, -0.06, -0.14)
    moves["magazine"] = eased((0.2, REST), (0.45, down), (0.7, REST))
    moves["hand_left"] = eased((0, REST), (0.2, grip), (0.45, grip + down), (0.7, grip), (1, REST))
    if bolt_starts is not None:
        moves["bolt"] = eased((0.8, bolt_starts), (0.85, REST))
    return Clip(61, moves, turns, {"magazine_out": 12, "magazine_in": 42})


CLIPS = {
    "static_idle": READY.to(READY, frames=1),
    "draw": LOWERED.to(READY, frames=16),
    "holster": READY.to(LOWERED, frames=13),
    "aim_in": Clip(7, {"tag_ads": between(REST, AIMED)}),
    "aim_out": Clip(7, {"tag_ads": between(AIMED, REST)}),
    "fire": shot(bolt_ends=REST),
    "fire_last": shot(bolt_ends=BOLT_OPEN),
    "reload": reload(bolt_starts=None),
    "reload_empty": reload(bolt_starts=BOLT_OPEN),
    "sprint_in": READY.to(SPRINT, frames=10),
    "sprint_loop": Clip(
        25,
        {"tag_weapon": swaying(SPRINT.move, Vec(y=0.02), cycles=2)},
        {"tag_weapon": swaying(SPRINT.turn, Vec(0, 8, 3))},
    ),
    "sprint_out": SPRINT.to(READY, frames=10),
}


def quaternion(degrees: Vec) -> Sequence[float]:
    half = math.radians(degrees.length()) / 2
    return (*(degrees.unit() * math.sin(half)).parts(), math.cos(half))


def animation(glb: Glb, name: str, clip: Clip) -> Json:
    shares = [frame / max(clip.frames - 1, 1) for frame in range(clip.frames)]
    tracks: dict[tuple[str, str], list[Sequence[float]]] = {}
    for bone, curve in clip.moves.items():
        tracks[bone, "translation"] = [(BONES[bone].offset + curve(at)).parts() for at in shares]
    for bone, curve in clip.turns.items():
        tracks[bone, "rotation"] = [quaternion(curve(at)) for at in shares]
    times = glb.accessor([(frame / FPS,) for frame in range(clip.frames)])
    events = [
        {"name": event, "frame": frame, "ms": round(1000 * frame / FPS)}
        for event, frame in clip.events.items()
    ]
    return {
        "name": name,
        "samplers": [{"input": times, "output": glb.accessor(rows)} for rows in tracks.values()],
        "channels": [
            {"sampler": index, "target": {"node": NAMES.index(bone), "path": path}}
            for index, (bone, path) in enumerate(tracks)
        ],
        "extras": {"fps": FPS, "frames": clip.frames, "events": events},
    }


def library() -> bytes:
    glb = skeleton(BONES)
    glb.json["animations"] = [animation(glb, name, clip) for name, clip in CLIPS.items()]
    return glb.to_bytes()
