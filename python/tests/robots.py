"""What the tests of robots share: MuJoCo as the judge, and models in disguise."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np
import posemill
from running import REPOSITORY, SAMPLES
from scipy.spatial.transform import Rotation

MJCF, URDF = REPOSITORY / "data/robots/miller.xml", REPOSITORY / "data/robots/miller.urdf"
WALK, JUMP = SAMPLES / "studio/walk1_subject1.bvh", SAMPLES / "studio/jump1_subject2.bvh"
SOLE = np.array([[x, y, -0.05] for x in (0.11, -0.05) for y in (0.035, -0.035)])
REAL = ["g1.xml", "g1.urdf", "h1.urdf", "t1.xml", "toddlerbot.xml", "pi_plus.xml"]


def edited(model, path, *changes):
    """A copy of a model's file, with each (old, new) replaced."""
    text = model.read_text()
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def compiled(path):
    """On a free joint, with every link and without meshes."""
    spec = mujoco.MjSpec.from_file(str(path))
    for geom in spec.geoms:
        geom.material = ""
    meshed = [geom for geom in spec.geoms if geom.meshname]
    for item in [*spec.pairs, *spec.keys, *meshed, *spec.meshes, *spec.materials, *spec.textures]:
        spec.delete(item)
    spec.compiler.fusestatic, spec.compiler.balanceinertia = False, True
    spec.compiler.boundmass = spec.compiler.boundinertia = 1e-6
    if all(joint.type != mujoco.mjtJoint.mjJNT_FREE for joint in spec.joints):
        spec.worldbody.first_body().add_freejoint()
    return spec.compile()


def posed(model, names, row):
    data = mujoco.MjData(model)
    data.qpos[:7] = row[[0, 1, 2, 6, 3, 4, 5]]
    data.qpos[[model.joint(name).qposadr[0] for name in names]] = row[7:]
    mujoco.mj_forward(model, data)
    return data


def joint_names(path):
    return [joint["name"] for joint in posemill.inspect(path)["joints"]]


def rows_of(clip, path):
    clip.save(path, overwrite=True)
    return np.loadtxt(path, delimiter=",", ndmin=2)


def soles(model, names, rows):
    """(frames, sides, corners, 3), of Miller."""
    frames = [posed(model, names, row) for row in rows]
    feet = [[data.body(f"{side}_ankle_roll") for side in ("left", "right")] for data in frames]
    return np.array([[own.xpos + SOLE @ own.xmat.reshape(3, 3).T for own in pair] for pair in feet])


def words(values):
    return " ".join(f"{value:.8g}" for value in np.ravel(values))


def disguised(source, path, seed, bend):
    """The same machine with other names, another order, and each link's frame turned, facing any way.

    Its rest pose is up to `bend` radians away in each joint. Returns, for each new joint's name, the
    old name and the old value of its new zero.
    """
    model, random = compiled(source), np.random.default_rng(seed)
    data = mujoco.MjData(model)
    limits = np.where(model.jnt_limited[1:, None], model.jnt_range[1:], [-9, 9])
    zeros = np.clip(random.uniform(-bend, bend, model.njnt - 1), *limits.T)
    data.qpos[:] = [0, 0, 0, 1, 0, 0, 0, *zeros]
    mujoco.mj_kinematics(model, data)
    root = Element("mujoco")
    SubElement(root, "compiler", angle="radian", boundmass="1e-6", boundinertia="1e-6")
    labels, renamed = random.permutation(model.nbody + model.njnt), {}

    def add(body, holder, origin, above):
        is_root = model.body_parentid[body] == 0
        turn = (
            Rotation.from_rotvec([0, 0, seed * np.pi / 2])
            if is_root
            else Rotation.random(rng=random)
        )
        at = data.xpos[body]
        element = SubElement(holder, "body", name=f"b{labels[body]}")
        element.set("pos", words(above.inv().apply(at - origin)))
        element.set("quat", words((above.inv() * turn).as_quat(scalar_first=True)))
        inertial = SubElement(element, "inertial", mass=words(model.body_mass[body]))
        inertial.set("pos", words(turn.inv().apply(data.xipos[body] - at)))
        inertial.set("diaginertia", "1e-3 1e-3 1e-3")
        for joint in np.flatnonzero(model.jnt_bodyid == body):
            if is_root:
                SubElement(element, "freejoint")
                continue
            name = f"j{labels[model.nbody + joint]}"
            renamed[name] = model.joint(joint).name, zeros[joint - 1]
            axis, ends = turn.inv().apply(data.xaxis[joint]), limits[joint - 1] - zeros[joint - 1]
            SubElement(element, "joint", name=name, axis=words(axis), range=words(ends))
        for geom in np.flatnonzero(
            (model.geom_bodyid == body) & (model.geom_contype | model.geom_conaffinity > 0)
        ):
            own = turn.inv() * Rotation.from_matrix(data.geom_xmat[geom].reshape(3, 3))
            kind = mujoco.mjtGeom(model.geom_type[geom]).name.removeprefix("mjGEOM_").lower()
            shape = SubElement(element, "geom", type=kind, size=words(model.geom_size[geom]))
            shape.set("pos", words(turn.inv().apply(data.geom_xpos[geom] - at)))
            shape.set("quat", words(own.as_quat(scalar_first=True)))
        for child in random.permutation(np.flatnonzero(model.body_parentid == body)):
            add(child, element, at, turn)

    add(1, SubElement(root, "worldbody"), np.zeros(3), Rotation.identity())
    ElementTree.ElementTree(root).write(path)
    return renamed
