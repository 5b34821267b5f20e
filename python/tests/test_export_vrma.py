"""VRM Animation exports, held to the specification and to the Khronos validator."""

import fbx
import numpy as np
import posemill
import pytest
from exported import Glb, command, validator_errors, world
from running import SAMPLES

SOURCES = [SAMPLES / "studio/walk1_subject1.bvh", SAMPLES / "game/walk1_subject4.bvh"]
LIMBS = {
    "hip": "UpperLeg",
    "knee": "LowerLeg",
    "ankle": "Foot",
    "shoulder": "UpperArm",
    "elbow": "LowerArm",
    "wrist": "Hand",
}
BONES = {
    f"{side}_{role}": side + bone for side in ("left", "right") for role, bone in LIMBS.items()
}


def written(clip, path):
    """The file, and the node of each of its bones."""
    clip.save(path)
    file = Glb(path)
    extension = file.json["extensions"]["VRMC_vrm_animation"]
    assert extension["specVersion"] == "1.0"
    assert file.json["extensionsUsed"] == ["VRMC_vrm_animation"]
    nodes = {name: bone["node"] for name, bone in extension["humanoid"]["humanBones"].items()}
    assert {"hips", "spine", "head", *BONES.values()} <= set(nodes)
    assert len(set(nodes.values())) == len(nodes)
    return file, nodes


def joint(clip, role):
    own = clip.roles[role]
    return clip.names.index(own) if isinstance(own, str) else own


@pytest.mark.parametrize("source", SOURCES)
def test_it_rests_in_a_t_pose_and_plays_the_clip(tmp_path, source):
    clip = posemill.load(source)
    file, nodes = written(clip, tmp_path / "out.vrma")
    assert file.keyed(source.stem) == {("hips", "translation")} | {(it, "rotation") for it in nodes}
    assert not any("scale" in node for node in file.json["nodes"])

    rest = world(file.json["nodes"], {})[:, :3, 3]
    for side, outward in [("left", [1, 0, 0]), ("right", [-1, 0, 0])]:
        at = np.array([rest[nodes[side + bone]] for bone in LIMBS.values()])
        bones = np.diff(at, axis=0)[[0, 1, 3, 4]]
        directions = bones / np.linalg.norm(bones, axis=-1, keepdims=True)
        np.testing.assert_allclose(directions, [[0, -1, 0]] * 2 + [outward] * 2, atol=1e-4)
        assert at[0] @ outward > 0 and 0 < at[2, 1] < 0.15
        if f"{side}_toe" in clip.roles:
            assert rest[nodes[f"{side}Toes"], 2] > at[2, 2] + 0.05

    for frame in range(0, len(clip), 17):
        found = file.pose(source.stem, frame)[[nodes[bone] for bone in BONES.values()], :3, 3]
        wanted = clip.positions[frame, [joint(clip, role) for role in BONES]]
        np.testing.assert_allclose(found, wanted, atol=2e-3)


def test_required_bones_are_made_up_and_the_validator_finds_no_errors(tmp_path):
    clip = posemill.load(SOURCES[0])
    limbs = {role: clip.names[joint(clip, role)] for role in ["hips", *BONES]}
    headless = posemill.load(SOURCES[0], roles=limbs)
    written(headless, tmp_path / "headless.vrma")
    command(
        "retarget", SOURCES[1], "--to", "smpl22", "-o", tmp_path, "--format", "vrma", "--rate", 20
    )
    assert posemill.load(tmp_path / f"{SOURCES[1].stem}.vrma").fps == 20
    errors = [validator_errors(path) for path in tmp_path.glob("*.vrma")]
    assert errors == [[], []]


def test_only_a_person_is_written(tmp_path):
    fbx.write(tmp_path / "chain.fbx", ["a", "b", "c"], {"turn": [0, 9]}, 24)
    with pytest.raises(posemill.Error, match="for a person") as refused:
        posemill.convert(tmp_path / "chain.fbx", tmp_path / "out.vrma")
    assert refused.value.code == "vrma.not_humanoid"
