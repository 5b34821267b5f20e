"""A stout game character in a T-pose, with short legs, a large head and a root bone."""

from box_model import Bone, Bones
from geometry import Vec


def _limbs(side: str, out: float) -> Bones:
    """`out` is 1 on the left and -1 on the right."""

    def arm(parent: str, offset: float, length: float, thickness: float) -> Bone:
        box = Vec(length / 2, thickness / 2, thickness / 2)
        return Bone(f"{parent}_{side}", Vec(x=out * offset), box, Vec(x=out * length / 2))

    return {
        f"clavicle_{side}": Bone("spine_02", Vec(out * 0.05, 0.2)),
        f"upperarm_{side}": arm("clavicle", 0.2, length=0.25, thickness=0.11),
        f"lowerarm_{side}": arm("upperarm", 0.25, length=0.23, thickness=0.1),
        f"hand_{side}": arm("lowerarm", 0.23, length=0.12, thickness=0.12),
        f"thigh_{side}": Bone(
            "pelvis", Vec(out * 0.11, -0.05), Vec(0.08, 0.16, 0.08), Vec(y=-0.16)
        ),
        f"calf_{side}": Bone(f"thigh_{side}", Vec(y=-0.32), Vec(0.06, 0.15, 0.06), Vec(y=-0.15)),
        f"foot_{side}": Bone(
            f"calf_{side}", Vec(y=-0.3), Vec(0.065, 0.04, 0.09), Vec(0, -0.04, 0.03)
        ),
        f"ball_{side}": Bone(
            f"foot_{side}", Vec(0, -0.06, 0.12), Vec(0.065, 0.03, 0.04), Vec(0, 0.01, 0.04)
        ),
    }


BONES = {
    "root": Bone(None, Vec()),
    "pelvis": Bone("root", Vec(y=0.75), Vec(0.21, 0.08, 0.14)),
    "spine_01": Bone("pelvis", Vec(y=0.08), Vec(0.22, 0.09, 0.17), Vec(0, 0.09, 0.02)),
    "spine_02": Bone("spine_01", Vec(y=0.18), Vec(0.2, 0.13, 0.14), Vec(y=0.13)),
    "neck_01": Bone("spine_02", Vec(y=0.26), Vec(0.05, 0.03, 0.05), Vec(y=0.03)),
    "head": Bone("neck_01", Vec(y=0.06), Vec(0.13, 0.14, 0.13), Vec(0, 0.14, 0.01)),
    **_limbs("l", 1),
    **_limbs("r", -1),
}
