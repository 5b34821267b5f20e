"""A first-person weapon rig. Metres; +Y is up, +Z forward."""

from box_model import Bone
from geometry import Vec

HAND = Vec(0.03, 0.04, 0.045)
BONES = {
    "tag_view": Bone(None, Vec()),
    "tag_ads": Bone("tag_view", Vec(-0.12, -0.14, 0.3)),
    "tag_weapon": Bone("tag_ads", Vec(z=0.1), Vec(0.02, 0.04, 0.28)),
    "bolt": Bone("tag_weapon", Vec(-0.025, 0.02, 0.02), Vec(0.01, 0.01, 0.04)),
    "magazine": Bone("tag_weapon", Vec(0, -0.1, 0.03), Vec(0.015, 0.07, 0.03)),
    "hand_left": Bone("tag_weapon", Vec(0.02, -0.06, 0.17), HAND),
    "hand_right": Bone("tag_weapon", Vec(-0.01, -0.08, -0.1), HAND),
}
NAMES = list(BONES)
