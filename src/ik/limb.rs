//! An arm or a leg of a clip: its three joints and its hinge axis.

use nalgebra::Quaternion;

use super::TwoBone;
use crate::math::lanes::map_blocks;
use crate::math::{Quat, Vec3, direction};
use crate::motion::{Clip, Lineage, Role, Side};

/// The roles of a limb's root, middle and tip.
pub(crate) type LimbRoles = [fn(Side) -> Role; 3];
pub(crate) const LEG: LimbRoles = [Role::Hip, Role::Knee, Role::Ankle];
pub(crate) const ARM: LimbRoles = [Role::Shoulder, Role::Elbow, Role::Wrist];

/// Joint indices. Twist joints may lie between them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limb {
    pub(crate) root: usize,
    pub(crate) middle: usize,
    pub(crate) tip: usize,
    /// Upper bone × lower bone when bent, in the root's space. Of unit length, or zero if unknown.
    pub(crate) hinge: Vec3,
}

impl Limb {
    /// `None` unless the three roles form a chain. Without a `hinge`, the axis is the mean of the
    /// clip's [`bend_normals`]; a limb that never bends then has a rigid middle joint.
    pub(crate) fn of(
        clip: &Clip,
        roles: LimbRoles,
        side: Side,
        hinge: Option<Vec3>,
    ) -> Option<Self> {
        let [root, middle, tip] = roles.map(|role| clip.body.joint(role(side)));
        let (root, middle, tip) = (root?, middle?, tip?);
        let is_below = |joint, top| joint != top && clip.skeleton().is_ancestor(top, joint);
        let hinge = hinge.unwrap_or_else(|| {
            direction(bend_normals(clip, [root, middle, tip], root).iter().sum())
        });
        (is_below(tip, middle) && is_below(middle, root)).then_some(Self {
            root,
            middle,
            tip,
            hinge,
        })
    }

    /// A leg whose knee axis is known, as leg IK requires.
    pub(crate) fn leg(clip: &Clip, side: Side, hinge: Option<Vec3>) -> Option<Self> {
        Self::of(clip, LEG, side, hinge).filter(|leg| leg.hinge != Vec3::zeros())
    }

    /// The limb in world space in one frame.
    pub(super) fn pose(&self, clip: &Clip, frame: usize) -> TwoBone {
        let at = clip.positions_at(frame);
        let hinge = clip.world_rotation(frame, self.root) * self.hinge;
        TwoBone { root: at[self.root], middle: at[self.middle], tip: at[self.tip], hinge }
    }

    /// The limb in world space in every frame.
    pub(crate) fn poses(&self, clip: &Clip) -> Vec<TwoBone> {
        (0..clip.frames()).map(|frame| self.pose(clip, frame)).collect()
    }

    /// Bends the middle joint by `bend` radians from `pose`, the limb's current pose, and aims it at
    /// `goal`. The tip keeps its world rotation.
    pub(crate) fn aim(&self, clip: &mut Clip, frame: usize, pose: &TwoBone, bend: f32, goal: Vec3) {
        let solved = pose.aim(bend, goal);
        let (skeleton, local) = (clip.skeleton(), clip.poses().rotations_at(frame));
        let below = |top: usize, joint: usize| {
            let chain = skeleton.ancestors(joint).skip(1).take_while(|&above| above != top);
            chain.fold(local[joint], |below, above| local[above] * below)
        };
        let root = clip.world_rotation(frame, self.root);
        let middle = root * below(self.root, self.middle);
        let tip = middle * below(self.middle, self.tip);
        turn(clip, frame, self.tip, tip, (solved.swing * solved.bend).inverse());
        turn(clip, frame, self.middle, middle, solved.bend);
        turn(clip, frame, self.root, root, solved.swing);
    }
}

/// Upper bone × lower bone in each frame, in the space of the joint `space`. The length of each is
/// the sine of the bend, so their sum estimates the hinge axis.
pub(crate) fn bend_normals(
    clip: &Clip,
    [root, middle, tip]: [usize; 3],
    space: usize,
) -> Vec<Vec3> {
    let lineage = Lineage::of(clip, space);
    map_blocks(
        clip.frames(),
        #[inline(always)]
        |block| {
            let bend = clip.positions_in(block, middle);
            let upper = (bend - clip.positions_in(block, root)).direction();
            let normal = upper.cross((clip.positions_in(block, tip) - bend).direction());
            (lineage.rotation(clip.poses(), block).inverse() * normal).each()
        },
    )
}

/// Applies a world-space rotation to a joint and its descendants.
pub(crate) fn rotate_in_world(clip: &mut Clip, frame: usize, joint: usize, by: Quat) {
    turn(clip, frame, joint, clip.world_rotation(frame, joint), by);
}

/// The same for a joint whose `world` rotation is known.
#[inline]
fn turn(clip: &mut Clip, frame: usize, joint: usize, world: Quat, by: Quat) {
    let joints = clip.skeleton().len();
    let own = Quaternion::from_parts(by.w, world.inverse() * by.imag());
    let local = &mut clip.poses_mut().rotations[frame * joints + joint];
    *local = Quat::new_normalize(local.into_inner() * own);
}
