"""One clip of motion, in memory."""

import operator
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, SupportsIndex, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._errors import Note, error
from ._paths import PathLike, expanded

Floats: TypeAlias = NDArray[np.float32]
Flags: TypeAlias = NDArray[np.bool_]
_Array = TypeVar("_Array", bound=NDArray[Any] | None)


class Clip:
    """Motion on one skeleton: T frames of J joints, in metres, right-handed and Y up.

    A clip never changes. Its arrays are read-only, and slices and stages give new clips.

    To build one, give `rotations` (T, J, 4) as local `w x y z`, `offsets` (J, 3), and either
    `root_position` (T, 3) or, if other joints move too, `translations` (T, J, 3). Parents come
    before their children, and the root's is -1. The arguments from `unit` on are the keys of an
    input rule. The motion is checked and mended as a file's is, with a note for each repair.
    """

    def __init__(
        self,
        *,
        names: Sequence[str],
        parents: Sequence[int] | NDArray[np.integer[Any]],
        offsets: ArrayLike,
        rotations: ArrayLike,
        fps: float,
        root_position: ArrayLike | None = None,
        translations: ArrayLike | None = None,
        rest_rotations: ArrayLike | None = None,
        end_sites: Mapping[str, ArrayLike] | None = None,
        id: str = "clip",
        unit: str | float = "m",
        up: str = "y",
        roles: Mapping[str, str] | None = None,
        contact_points: Sequence[str] | None = None,
        labels: Mapping[str, str] | None = None,
    ) -> None:
        tree = {"id": id, "names": names, "parents": parents, "end_sites": end_sites or {}}
        optional = {
            "root_position": root_position,
            "translations": translations,
            "rest_rotations": rest_rotations,
        }
        arrays = {name: a if a is None else _floats(name, a) for name, a in optional.items()}
        arrays["offsets"] = _floats("offsets", offsets)
        arrays["rotations"] = _floats("rotations", rotations)
        rule = {"fps": fps, "unit": unit, "up": up, "roles": roles or {}, "labels": labels}
        self._native = _native.from_arrays(tree, arrays, rule | {"contact_points": contact_points})

    @classmethod
    def from_columns(
        cls, columns: Mapping[str, Any], *, like: "Clip", six_d: str = "columns"
    ) -> "Clip":
        """A model's output as a clip on the skeleton of `like`, at its rate.

        `columns` are arrays or tensors with the frames first, named as in a dataset and not
        normalised. They need rotations in any form, or else positions. `six_d` is as for `features`.
        """
        from ._columns import from_columns  # which imports this module

        return from_columns(columns, like, six_d)

    @classmethod
    def _wrap(cls, native: _native.Clip) -> "Clip":
        clip = cls.__new__(cls)
        clip._native = native
        return clip

    def __setattr__(self, name: str, value: object) -> None:
        # Otherwise a cached array could be replaced, and stages would not see it.
        if name != "_native":
            raise AttributeError(f"a Clip never changes; build a new one to set `{name}`")
        super().__setattr__(name, value)

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self._native.facts()

    @property
    def id(self) -> str:
        """The file's name without its extension, with a tag for each derived clip."""
        return self._native.id

    @property
    def fps(self) -> float:
        """Frames a second."""
        return self._native.fps

    @property
    def source_times(self) -> NDArray[np.float64]:
        """(T,): the second of its source's file that each frame shows, whatever was cut since."""
        start, speed = float(self._facts["source_start_s"]), float(self._facts["speed"])
        return start + speed / self.fps * np.arange(len(self), dtype=np.float64)

    @property
    def names(self) -> list[str]:
        """The joints' names, in the source's order."""
        return list(self._facts["names"])

    @cached_property
    def parents(self) -> NDArray[np.int64]:
        """(J,): each joint's parent, which comes before it. The root's is -1."""
        return _frozen(np.array(self._facts["parents"], np.int64))

    @cached_property
    def offsets(self) -> Floats:
        """(J, 3): where each joint rests, in its parent's space."""
        return _frozen(self._native.offsets())

    @cached_property
    def rest_rotations(self) -> Floats:
        """(J, 4): local rotations at rest. `rotations` replace them."""
        return _frozen(self._native.rest_rotations())

    @property
    def end_sites(self) -> dict[str, Floats]:
        """By joint name: the tip of a bone that ends without a joint, in that joint's space."""
        return {name: np.array(tip, np.float32) for name, tip in self._facts["end_sites"].items()}

    @cached_property
    def rotations(self) -> Floats:
        """(T, J, 4): unit quaternions `w x y z`, local to the parent."""
        return _frozen(self._native.rotations())

    @cached_property
    def positions(self) -> Floats:
        """(T, J, 3): world positions."""
        return _frozen(self._native.positions())

    @cached_property
    def root_position(self) -> Floats:
        """(T, 3): the world position of joint 0."""
        return _frozen(self._native.translations(1)[:, 0])

    @cached_property
    def translations(self) -> Floats:
        """(T, J, 3): each joint in its parent's space, which for most is their offset."""
        return _frozen(self._native.translations(len(self.parents)))

    @cached_property
    def contacts(self) -> Flags | None:
        """(T, C): whether each of `contact_points` is down. None before the `contacts` stage."""
        return _frozen(self._native.contacts())

    @cached_property
    def planted(self) -> Flags | None:
        """(T, C): the still core of each contact. None before the `contacts` stage."""
        return _frozen(self._native.planted())

    @cached_property
    def hands_near(self) -> Flags | None:
        """(T, 2): left and right, if the `contacts` stage was given `hands_near`."""
        return _frozen(self._native.hands_near())

    @cached_property
    def source_contacts(self) -> Flags | None:
        """(T, N): the contact labels that came with the file, if any did."""
        return _frozen(self._native.source_contacts())

    @cached_property
    def phase(self) -> Floats | None:
        """(T, 2): each foot's gait phase, or -1 outside a cycle. None before the `gait` stage."""
        return _frozen(self._native.phase())

    @cached_property
    def driven(self) -> Flags | None:
        """(T, J): the joints that the source drove, if `retarget` was given `driven=True`."""
        return _frozen(self._native.driven())

    @cached_property
    def joint_angles(self) -> Floats | None:
        """(T, D): a robot's radians, or metres of a slide, by `dof_names`. None for other clips."""
        return _frozen(self._native.joint_angles())

    @property
    def dof_names(self) -> list[str]:
        """A robot's hinges and slides, in the order of its model's file."""
        return list(self._facts["dof_names"])

    @cached_property
    def _features(self) -> dict[str, Floats]:
        return {name: _frozen(values) for name, values in self._native.features()}

    @property
    def features(self) -> dict[str, Floats]:
        """The columns that the `features` stage made, each with T rows."""
        return dict(self._features)

    @property
    def roles(self) -> dict[str, str]:
        """The joint's name for each humanoid role, such as `left_knee`."""
        return dict(self._facts["roles"])

    @property
    def contact_points(self) -> list[str]:
        """The names of the columns of `contacts`."""
        return list(self._facts["contact_points"])

    @property
    def notes(self) -> list[Note]:
        """Every guess and repair made so far."""
        return [Note(**note) for note in self._facts["notes"]]

    @property
    def labels(self) -> dict[str, str]:
        """What a rule or a recipe said about the clip."""
        return dict(self._facts["labels"])

    @property
    def measures(self) -> dict[str, float]:
        """Figures that stages took of the whole clip, by a name that ends in the unit."""
        return dict(self._facts["measures"])

    @property
    def details(self) -> dict[str, Any]:
        """What else stages had to tell, by `op`: `retarget` leaves its `map` and `report`."""
        return deepcopy(dict(self._facts["details"]))

    def apply(self, op: str, /, **options: Any) -> "Clip":
        """The one clip that a stage makes of this one. `posemill.stages()` lists the options."""
        clips = self.apply_all(op, **options)
        if len(clips) != 1:
            message = f"`{op}` gave {len(clips)} clips; `apply_all` returns them as a list"
            raise error("clip.not_one", message)
        return clips[0]

    def apply_all(self, op: str, /, **options: Any) -> "list[Clip]":
        """All the clips that a stage makes of this one, which may be none."""
        clips = {}
        for key, value in options.items():
            if isinstance(value, Clip):
                options[key] = f"{key}.Clip"
                clips[options[key]] = value._native
        results = _native.apply(self._native, options | {"op": op}, clips)
        return [self._wrap(native) for native in results]

    def retarget(self, to: "PathLike | Clip", **options: Any) -> "Clip":
        """This motion on a built-in rig, a robot's model, or the skeleton of a file or a clip.

        The joint map and the report are in the result's `details["retarget"]`.
        """
        return self.apply("retarget", to=to, **options)

    def save(self, path: PathLike, *, overwrite: bool = False) -> list[Note]:
        """Writes the format that the extension names, and says what it could not keep.

        A file that holds something else is replaced only with `overwrite`.
        """
        return [Note(**note) for note in self._native.save(expanded(path), overwrite)]

    def __len__(self) -> int:
        return self._native.frames

    def __getitem__(self, frames: SupportsIndex | slice) -> "Clip":
        """A clip of one frame, or of a slice. A step divides `fps`, so time runs as it did."""
        if isinstance(frames, slice):
            chosen = range(len(self))[frames]
        elif -len(self) <= (frame := operator.index(frames)) < len(self):
            chosen = range(len(self))[frame:][:1]
        else:
            raise IndexError(f"there is no frame {frame} in a clip of {len(self)}")
        if chosen.step < 0:
            raise ValueError("a clip cannot run backwards; build a new one from reversed arrays")
        if not chosen:
            raise IndexError(f"a clip needs a frame, and the slice takes none of {len(self)}")
        return self._wrap(self._native.slice(chosen.start, len(chosen), chosen.step))

    def __iter__(self) -> "Iterator[Clip]":
        return (self[frame] for frame in range(len(self)))

    def __repr__(self) -> str:
        size = f"{len(self)} frame{'s' * (len(self) > 1)} of {len(self.parents)} joints"
        return f"<Clip {self.id!r}: {size} at {self.fps:g} fps>"

    def _repr_html_(self) -> str:
        from ._view import view  # which imports this module

        return view(self)._repr_html_()

    def __getstate__(self) -> list[bytes]:
        return _native.pack(self._native)

    def __setstate__(self, state: list[bytes]) -> None:
        self._native = _native.unpack(*state)


def stages() -> dict[str, dict[str, Any]]:
    """Each stage's `op`, with its options and their defaults."""
    return _native.stages()


def _frozen(array: _Array) -> _Array:
    if array is not None:
        array.flags.writeable = False
    return array


def _floats(name: str, values: ArrayLike) -> Floats:
    try:
        return np.require(values, np.float32, ["ALIGNED", "ENSUREARRAY"])
    except (TypeError, ValueError) as cause:
        raise error("clip.shape", f"`{name}` must be an array of numbers: {cause}") from None
