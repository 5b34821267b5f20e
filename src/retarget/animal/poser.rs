//! One frame of an animal's rig before leg IK: its joints turned, and its trunk set on its legs.

use super::Animal;
use super::drives::{Drive, drives};
use super::leg::Leg;
use crate::math::{
    Quat, Vec3, aligning, direction, from_axis_angle, horizontal, normalized, rotation_between,
    slerp, smoothstep,
};
use crate::motion::Girdle;
use crate::retarget::map::same_hierarchy;
use crate::retarget::{JointMap, Rig};
use crate::rig::Legs;

/// L of clearance at which a pair of legs no longer sets the height of its end of the trunk.
const AIRBORNE: f32 = 0.5;
/// The weight of a pair of legs in the air, so that a leap has a height too.
const AIRBORNE_WEIGHT: f32 = 0.01;
/// L of clearance at which toes have left the floor, and go with their leg.
const TOES_OFF: f32 = 0.15;
/// The horizontal share of the trunk's line under which it has no heading to be pitched in.
const UPRIGHT_TRUNK: f32 = 0.3;
/// L above the floor at which a tail or a neck rests on it.
const FLESH: f32 = 0.03;
/// L above the floor that hips and shoulders keep, on the haunches or the chest under them.
const SEAT: f32 = 0.2;
/// Steps towards the nearest place ahead that a folded leg can reach. Each halves the gap or better.
const ROOM_ROUNDS: usize = 4;

/// What is constant over a clip. Arrays of two hold the fore girdle's value, then the hind one's.
pub(super) struct Poser<'a> {
    pub(super) animals: &'a [Animal<'a>; 2],
    rig: &'a Rig,
    drives: Vec<Option<Drive>>,
    /// Local rotations of the joints that nothing drives.
    neutral: Vec<Quat>,
    /// The joint that carries all four legs, and so takes the travel.
    pub(super) carrier: usize,
    /// The joints from there to the tops of the legs, parents first.
    trunk: Vec<usize>,
    /// For a joint of the neck or tail, its bone, and the sign of the way along the trunk that it
    /// gives way to on meeting the floor.
    bones_off_floor: Vec<Option<(Vec3, f32)>>,
    /// The rig's metres for one of the source's: over the ground, and up each pair of legs.
    pub(super) scale: f32,
    rise: [f32; 2],
    /// Whether the rig is the source's own skeleton, which needs no more room than the source takes.
    is_copy: bool,
    /// Those that IK can move.
    pub(super) legs: Vec<Leg>,
    /// The joints of the source's tail whose roll is dropped, each with its bone in the stance.
    unrolled: Vec<(usize, Vec3)>,
}

/// In world space.
pub(super) struct Pose {
    /// The source's rotations, and then its turns away from its stance.
    turns: Vec<Quat>,
    pub(super) world: Vec<Quat>,
    pub(super) at: Vec<Vec3>,
    /// The source's paws, and where the rig's belong before their creep is cancelled.
    pub(super) source_paws: [Vec3; 4],
    pub(super) goals: [Vec3; 4],
    /// The height that a hock should not go below.
    pub(super) floor: f32,
}

impl<'a> Poser<'a> {
    pub(super) fn new(animals: &'a [Animal<'a>; 2], rig: &'a Rig, map: &JointMap) -> Self {
        let [source, target] = animals;
        let (skeleton, carrier) = (rig.clip.skeleton(), target.fork(&target.legs.tops));
        let (mut drives, mut neutral) = (drives(animals, map), Vec::new());
        for (index, joint) in skeleton.iter().enumerate() {
            let stance = &target.stance.rotations;
            let is_carried = skeleton.ancestors(index).skip(1).any(|above| above == carrier);
            let parent = joint.parent.filter(|_| is_carried);
            neutral
                .push(parent.map_or(joint.rest_rotation, |p| stance[p].inverse() * stance[index]));
        }
        skeleton.ancestors(carrier).skip(1).for_each(|root_bone| drives[root_bone] = None);
        let chains = target.legs.tops.map(|top| skeleton.chain(carrier, top).unwrap_or_default());
        let mut trunk = chains.concat();
        trunk.sort_unstable();
        trunk.dedup();

        let mut bones_off_floor = vec![None; skeleton.len()];
        let is_copy =
            source.clip.skeleton().iter().map(|j| j.offset).eq(skeleton.iter().map(|j| j.offset));
        if !is_copy {
            for (chain, way) in [(target.neck(), 1.0), (target.tail(), -1.0)] {
                for (i, &joint) in chain.iter().enumerate().filter(|&(_, &j)| drives[j].is_some()) {
                    let bone = chain.get(i + 1).map(|&next| rig.offsets[next]);
                    bones_off_floor[joint] = bone.or(skeleton[joint].end_site).map(|b| (b, way));
                }
            }
        }
        let scale = rig.clip.body.leg_length / source.clip.body.leg_length;
        let both_stand = source.stance.stands() && target.stance.stands();
        let rise = [0, 2].map(|first| {
            let [from, to] = animals.each_ref().map(|animal| {
                let standing = |leg: usize| animal.at[animal.legs.tops[leg]].y - animal.paw(leg).y;
                let height =
                    |leg| if both_stand { standing(leg) } else { animal.legs.lengths[leg] };
                height(first) + height(first + 1)
            });
            Some(to / from).filter(|ratio| ratio.is_normal() && *ratio > 0.0).unwrap_or(scale)
        });
        let legs = (0..4).filter_map(|leg| Leg::of(target, leg, &map.held)).collect();
        let unrolled =
            if same_hierarchy(source.clip, target.clip) { Vec::new() } else { source.tail_bones() };
        Self {
            animals,
            rig,
            drives,
            neutral,
            carrier,
            trunk,
            bones_off_floor,
            scale,
            rise,
            is_copy,
            legs,
            unrolled,
        }
    }

    pub(super) fn blank(&self) -> Pose {
        let [sources, joints] = self.animals.each_ref().map(|animal| animal.at.len());
        let mut pose = Pose {
            turns: vec![Quat::identity(); sources],
            world: vec![Quat::identity(); joints],
            at: vec![Vec3::zeros(); joints],
            source_paws: Default::default(),
            goals: Default::default(),
            floor: 0.0,
        };
        // Joints above the carrier never move.
        for joint in 0..self.carrier {
            self.place(joint, &mut pose);
            pose.world[joint] = self.above(joint, &pose) * self.neutral[joint];
        }
        pose
    }

    /// Fills `pose` for one frame, with each girdle moved up by its `dips` in metres.
    pub(super) fn pose(&self, frame: usize, dips: [f32; 2], pose: &mut Pose) {
        let [source, target] = self.animals;
        let from = source.clip.positions_at(frame);
        self.read_source(frame, pose);
        let clearance: [f32; 4] =
            std::array::from_fn(|leg| pose.source_paws[leg].y - source.stance.paw_heights[leg]);
        let down = |clearance: f32, limit: f32| {
            1.0 - smoothstep(clearance / (limit * source.clip.body.leg_length))
        };
        let support = [0, 2].map(|leg| down(clearance[leg].min(clearance[leg + 1]), AIRBORNE));
        let heights = Girdle::BOTH.map(|girdle| {
            let (g, floor) = (girdle as usize, |animal: &Animal, g: usize| {
                0.5 * (animal.stance.paw_heights[2 * g] + animal.stance.paw_heights[2 * g + 1])
            });
            floor(target, g)
                + self.rise[g] * (source.legs.girdle(from, girdle).y - floor(source, g))
        });
        let left = source.legs.left(from);
        let lines = [source.legs.trunk(from), left];
        let body = aligning([source.legs.trunk(&source.at), Vec3::x()], lines).unwrap_or_default();
        let line = body * direction(target.legs.trunk(&target.at));
        let ground = clearance.iter().fold(0.0, |low: f32, &c| low.min(self.scale * c));
        let leg_length = self.rig.clip.body.leg_length;
        let least = ground + SEAT * leg_length * (1.0 - left.y.abs());
        let wanted = [0, 1]
            .map(|g| heights[g] + dips[g])
            .map(|y| if self.is_copy { y } else { y.max(least) });
        self.set_trunk(line, wanted, support, pose);

        let middle = |legs: &Legs, at: &[Vec3]| {
            0.5 * (legs.girdle(at, Girdle::Fore) + legs.girdle(at, Girdle::Hind))
        };
        let mut shift = self.scale * middle(&source.legs, from) - middle(&target.legs, &pose.at);
        let gaps = Girdle::BOTH.map(|g| wanted[g as usize] - target.legs.girdle(&pose.at, g).y);
        let weights = support.map(|weight| weight + AIRBORNE_WEIGHT);
        shift.y = (weights[0] * gaps[0] + weights[1] * gaps[1]) / (weights[0] + weights[1]);
        self.trunk.iter().for_each(|&joint| pose.at[joint] += shift);

        let both_stand = source.stance.stands() && target.stance.stands();
        for (leg, (girdle, _)) in Girdle::legs().enumerate() {
            let [own, rigs] = self.animals.each_ref().map(|animal| {
                let foot =
                    if both_stand { animal.paw(leg) } else { animal.at[animal.legs.tops[leg]] };
                horizontal(foot - animal.legs.girdle(&animal.at, girdle))
            });
            let reach = pose.source_paws[leg] - source.legs.girdle(from, girdle);
            let g = girdle as usize;
            let mut goal = target.legs.girdle(&pose.at, girdle)
                + self.scale * reach
                + body * (rigs - self.scale * own);
            // Paws in the air go with their end of the trunk, wherever that came to be.
            goal.y = target.stance.paw_heights[leg]
                + self.rise[g] * clearance[leg]
                + (1.0 - support[g]) * (shift.y - gaps[g]);
            pose.goals[leg] = goal;
        }

        let flat = clearance.map(|clearance| down(clearance, TOES_OFF) * (1.0 - left.y.abs()));
        let floor = ground + FLESH * leg_length;
        pose.floor = if self.is_copy { f32::MIN } else { floor };
        for joint in self.carrier + 1..pose.at.len() {
            if self.trunk.binary_search(&joint).is_ok() {
                continue;
            }
            self.place(joint, pose);
            pose.world[joint] = self.turned(joint, &flat, pose);
            if let Some((bone, way)) = self.bones_off_floor[joint] {
                let bone = pose.world[joint] * bone;
                let lift = off_floor(bone, floor - pose.at[joint].y, way * line);
                pose.world[joint] = lift * pose.world[joint];
            }
        }
        self.make_room_to_sit(horizontal(left.cross(&Vec3::y())), pose);
    }

    /// Moves a hind paw's goal `ahead` where it is nearer to the hip than the leg can fold.
    fn make_room_to_sit(&self, ahead: Vec3, pose: &mut Pose) {
        for leg in self.legs.iter().filter(|leg| leg.has_hock() && !self.is_copy) {
            let (centre, radius) = leg.dead_zone(pose);
            let goal = &mut pose.goals[leg.index];
            for _ in 0..ROOM_ROUNDS {
                *goal += ahead * (radius - (*goal - centre).norm()).max(0.0);
            }
        }
    }

    pub(super) fn local_rotations(&self, pose: &Pose) -> impl Iterator<Item = Quat> {
        (0..pose.world.len()).map(move |joint| match self.drives[joint] {
            None if joint != self.carrier => self.neutral[joint],
            _ => normalized((self.above(joint, pose).inverse() * pose.world[joint]).coords),
        })
    }

    /// The carrier's translation in its parent's space.
    pub(super) fn travel(&self, pose: &Pose) -> Vec3 {
        let parent = self.rig.clip.skeleton()[self.carrier].parent;
        let origin = parent.map_or(Vec3::zeros(), |parent| pose.at[parent]);
        self.above(self.carrier, pose).inverse() * (pose.at[self.carrier] - origin)
    }

    fn read_source(&self, frame: usize, pose: &mut Pose) {
        let Animal { clip, legs, stance, .. } = &self.animals[0];
        let (local, turns) = (clip.poses().rotations_at(frame), &mut pose.turns);
        for (index, joint) in clip.skeleton().iter().enumerate() {
            turns[index] = joint.parent.map_or(local[index], |p| turns[p] * local[index]);
        }
        pose.source_paws =
            std::array::from_fn(|leg| legs.paw(leg, turns, clip.positions_at(frame)));
        turns.iter_mut().zip(&stance.rotations).for_each(|(turn, own)| *turn *= own.inverse());
        // Markers do not show a tail's roll, so in a capture it wanders by whole turns.
        for &(joint, bone) in &self.unrolled {
            let above = clip.skeleton()[joint].parent.map_or(Quat::identity(), |p| turns[p]);
            turns[joint] = rotation_between(above * bone, turns[joint] * bone) * above;
        }
    }

    /// Poses the spine and the tops of the legs, with the trunk along `line`. As far as both
    /// girdles have `support`, it is then pitched to put them `heights` apart.
    fn set_trunk(&self, line: Vec3, heights: [f32; 2], support: [f32; 2], pose: &mut Pose) {
        let legs = &self.animals[1].legs;
        for &joint in &self.trunk {
            self.place(joint, pose);
            pose.world[joint] = self.turned(joint, &[0.0; 4], pose);
        }
        let trunk = legs.trunk(&pose.at);
        let pitch = |sine: f32| libm::asinf(sine.clamp(-1.0, 1.0));
        let fitting = pitch((heights[0] - heights[1]) / trunk.norm().max(f32::MIN_POSITIVE));
        let share = support[0].min(support[1]) * smoothstep(line.xz().norm() / UPRIGHT_TRUNK);
        let raise =
            from_axis_angle(direction(line.cross(&Vec3::y())), share * (fitting - pitch(line.y)));
        let aim = rotation_between(trunk, raise * line);
        for &joint in &self.trunk {
            self.place(joint, pose);
            // The legs keep the directions that they have in the source.
            if !legs.tops.contains(&joint) || self.drives[joint].is_none() {
                pose.world[joint] = aim * pose.world[joint];
            }
        }
    }

    fn above(&self, joint: usize, pose: &Pose) -> Quat {
        self.rig.clip.skeleton()[joint].parent.map_or(Quat::identity(), |p| pose.world[p])
    }

    fn place(&self, joint: usize, pose: &mut Pose) {
        let (parent, offset) = (self.rig.clip.skeleton()[joint].parent, self.rig.offsets[joint]);
        pose.at[joint] = parent.map_or(offset, |p| pose.at[p] + pose.world[p] * offset);
    }

    /// A joint's world rotation. `flat` is how far each leg's toes lie on the floor, from 0 to 1.
    fn turned(&self, joint: usize, flat: &[f32; 4], pose: &Pose) -> Quat {
        let Some(Drive { from, to, share, flat_with }) = self.drives[joint] else {
            return self.above(joint, pose) * self.neutral[joint];
        };
        let mut turn = pose.turns[to];
        if from != to {
            turn = slerp(&pose.turns[from], &turn, share);
        }
        if let Some(leg) = flat_with {
            let heading = aligning([Vec3::y(), Vec3::x()], [Vec3::y(), turn * Vec3::x()]);
            turn = slerp(&turn, &heading.unwrap_or(turn), flat[leg]);
        }
        turn * self.animals[1].stance.rotations[joint]
    }
}

/// The rotation that lifts the end of `bone` to `height` above its start, if it is lower. A bone
/// that hangs straight down gives way along `way`.
pub(super) fn off_floor(bone: Vec3, height: f32, way: Vec3) -> Quat {
    let height = height.min(0.5 * bone.norm());
    if bone.y >= height {
        return Quat::identity();
    }
    let outward = direction(horizontal(bone + (height - bone.y) * way));
    let lifted = outward * (bone.norm_squared() - height * height).max(0.0).sqrt();
    rotation_between(bone, lifted + Vec3::y() * height)
}
