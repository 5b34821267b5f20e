//! Small rigs whose joints are named after their true roles.

use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Joint, Limits, Overrides, Poses, RawClip, Role, Roles, Side, Skeleton};
use crate::rig::conform;
use crate::testing::assert_invariants;

pub(crate) const FRAMES: usize = 30;
/// Metres of thigh plus shin.
pub(crate) const LEG: f32 = 0.84;

/// Joints in metres, Y up and facing +Z when no joint is turned.
#[derive(Clone, Default)]
pub(crate) struct Figure(pub(crate) Vec<Joint>);

impl Figure {
    /// A T-pose with `spine` joints above the hips.
    pub(crate) fn person(spine: usize) -> Self {
        let mut figure = Self::default();
        figure.0.push(Joint::new("hips", None, Vec3::new(0.0, 0.95, 0.0)));
        let mut top = "hips".to_owned();
        for n in 1..=spine {
            let name = if n == spine { "chest".to_owned() } else { format!("spine{n}") };
            figure.chain(&top, &[(&name, [0.0, 0.35 / spine as f32, 0.0])]);
            top = name;
        }
        figure.chain("chest", &[("neck", [0.0, 0.18, 0.0]), ("head", [0.0, 0.1, 0.0])]);
        let leg = [
            ("hip", [0.09, -0.04, 0.0]),
            ("knee", [0.0, -0.43, 0.0]),
            ("ankle", [0.0, -0.41, 0.0]),
            ("toe", [0.0, -0.06, 0.13]),
        ];
        let arm = [
            ("clavicle", [0.03, 0.12, 0.0]),
            ("shoulder", [0.15, 0.0, 0.0]),
            ("elbow", [0.28, 0.0, 0.0]),
            ("wrist", [0.25, 0.0, 0.0]),
        ];
        figure.twins("hips", &leg).twins("chest", &arm);
        figure
    }

    pub(crate) fn index(&self, name: &str) -> usize {
        self.0.iter().position(|joint| joint.name == name).unwrap()
    }

    pub(crate) fn chain(&mut self, parent: &str, joints: &[(&str, [f32; 3])]) -> &mut Self {
        let mut parent = self.index(parent);
        for &(name, offset) in joints {
            self.0.push(Joint::new(name, Some(parent), offset.into()));
            parent = self.0.len() - 1;
        }
        self
    }

    /// A chain on each side, the right first. The offsets are the left's.
    pub(crate) fn twins(&mut self, parent: &str, joints: &[(&str, [f32; 3])]) -> &mut Self {
        for (side, sign) in [("right", -1.0), ("left", 1.0)] {
            let own = format!("{side}_{parent}");
            let mut parent =
                if self.0.iter().any(|joint| joint.name == own) { own } else { parent.to_owned() };
            for &(name, [x, y, z]) in joints {
                let name = format!("{side}_{name}");
                self.chain(&parent, &[(&name, [sign * x, y, z])]);
                parent = name;
            }
        }
        self
    }

    /// Puts a new joint above the named one, `share` of the way along its bone.
    pub(crate) fn insert_above(&mut self, name: &str, share: f32) {
        let at = self.index(name);
        let new = Joint::new(format!("above_{name}"), self.0[at].parent, self.0[at].offset * share);
        for parent in self.0.iter_mut().filter_map(|joint| joint.parent.as_mut()) {
            *parent += usize::from(*parent >= at);
        }
        self.0[at].parent = Some(at);
        self.0[at].offset *= 1.0 - share;
        self.0.insert(at, new);
    }

    /// Takes a leaf away on both sides, and leaves an End Site in its place.
    pub(crate) fn cut_off(&mut self, leaf: &str) {
        for side in Side::BOTH {
            let at = self.index(&format!("{}_{leaf}", side.name()));
            let leaf = self.0.remove(at);
            self.0[leaf.parent.unwrap()].end_site = Some(leaf.offset);
            for parent in self.0.iter_mut().filter_map(|joint| joint.parent.as_mut()) {
                *parent -= usize::from(*parent > at);
            }
        }
    }

    pub(crate) fn roles(&self) -> Roles {
        let role = |(index, joint): (usize, &Joint)| Some((joint.name.parse().ok()?, index));
        self.0.iter().enumerate().filter_map(role).collect()
    }

    /// One second in the rest pose.
    pub(crate) fn still(&self) -> RawClip {
        let skeleton = Skeleton::new(self.0.clone(), &Limits::default(), &mut Vec::new()).unwrap();
        let rotations = vec![Quat::identity(); FRAMES * self.0.len()];
        let poses = Poses::new(self.0.len(), rotations, vec![0], vec![self.0[0].offset; FRAMES]);
        RawClip::new(skeleton, poses, FRAMES as f64)
    }

    /// One second of a stiff walk along +Z.
    pub(crate) fn walking(&self) -> RawClip {
        let (mut raw, roles) = (self.still(), self.roles());
        for (frame, pose) in raw.poses.rotations.chunks_mut(self.0.len()).enumerate() {
            let time = frame as f32 / FRAMES as f32;
            raw.poses.translations[frame].z += time;
            for (side, sign) in [(Side::Left, 1.0), (Side::Right, -1.0)] {
                let swing = sign * libm::sinf(time * std::f32::consts::TAU);
                pose[roles[&Role::Hip(side)]] = Quat::new(Vec3::x() * 0.3 * swing);
                pose[roles[&Role::Knee(side)]] = Quat::new(Vec3::x() * 0.3 * (1.0 + swing));
                pose[roles[&Role::Shoulder(side)]] = Quat::new(Vec3::z() * -1.2 * sign);
                pose[roles[&Role::Elbow(side)]] = Quat::new(Vec3::y() * -0.5 * sign);
            }
        }
        raw
    }
}

pub(crate) fn renamed(mut raw: RawClip, name: impl Fn(usize, &str) -> String) -> RawClip {
    let rename =
        |(i, joint): (usize, &Joint)| Joint { name: name(i, &joint.name), ..joint.clone() };
    let joints = raw.skeleton.iter().enumerate().map(rename).collect();
    raw.skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    raw
}

/// The same motion with no names and arbitrary joint axes, which collapses the zero pose.
pub(crate) fn disguised(raw: RawClip) -> RawClip {
    let mut raw = renamed(raw, |index, _| format!("bone{index}"));
    let axes = |joint: usize| Quat::from_euler_angles(joint as f32, 2.3 * joint as f32, 0.7);
    let joints = raw.skeleton.len();
    for (index, joint) in raw.skeleton.rest_pose_mut().iter_mut().enumerate() {
        let above = joint.parent.map_or(Quat::identity(), axes).inverse();
        joint.offset = above * joint.offset;
        joint.end_site = joint.end_site.map(|tip| axes(index).inverse() * tip);
        if let Some(slot) = raw.poses.slot(index) {
            let width = raw.poses.translated_joints().len();
            raw.poses.translations[slot..]
                .iter_mut()
                .step_by(width)
                .for_each(|at| *at = above * *at);
        }
        for q in raw.poses.rotations[index..].iter_mut().step_by(joints) {
            *q = above * *q * axes(index);
        }
    }
    raw
}

pub(crate) fn conformed(raw: RawClip) -> Clip {
    with_rule(raw, "")
}

/// `rule` is the TOML of an `[[input.rule]]`.
pub(crate) fn with_rule(raw: RawClip, rule: &str) -> Clip {
    let clip = conform(raw, &parse(rule)).unwrap();
    assert_invariants(&clip);
    clip
}

pub(crate) fn parse(rule: &str) -> Overrides {
    toml::from_str(rule).unwrap()
}
