//! What the parts of a robot are: pelvis and chest, limbs, head, sides and soles.

use super::chains::{self, Pair, not_humanoid};
use super::corrections::{Corrections, Stated};
use super::limb::Limb;
use super::sole::{Sole, nearest_axis};
use super::tree::{Part, Tree};
use crate::base::{Code, Error, Note, Result};
use crate::ik::{ARM, LEG, LimbRoles};
use crate::math::{Quat, Vec3, direction, within_degrees};
use crate::motion::{Role, Side};
use crate::rig::side_of_name;

/// Degrees from the line across the limbs, and from the trunk's, within which a link's axis is meant
/// to be the body's.
const SNAP: [f32; 2] = [12.0, 35.0];
/// The weight of each sign of which way a robot faces. One leg gives half.
const KNEES: f32 = 3.0;
const FEET: f32 = 2.0;
const NAMES: f32 = 2.0;
const X_AHEAD: f32 = 1.0;
/// The sum of those signs under which the facing is in doubt.
const SURE: f32 = 1.5;
/// L ahead of the ankle at which the middle of a foot surely shows the front.
const FOOT_AHEAD: f32 = 0.04;
/// Chain lengths from which two joints are on different sides.
const PARTED: f32 = 0.02;
/// Joints in a neck, at most.
const NECK_JOINTS: usize = 3;

/// The directions of a part when the robot stands upright.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axes {
    pub(crate) part: Part,
    pub(crate) left: Vec3,
    pub(crate) up: Vec3,
}

/// Pairs have the left first.
#[derive(Clone, Debug)]
pub(crate) struct Anatomy {
    pub(crate) pelvis: Axes,
    pub(crate) chest: Axes,
    /// The degrees of freedom between the two.
    pub(crate) waist: Vec<usize>,
    /// From the chest up.
    pub(crate) neck: Vec<usize>,
    pub(crate) legs: [Limb; 2],
    pub(crate) arms: [Limb; 2],
    pub(crate) soles: [Sole; 2],
}

impl Axes {
    pub(crate) fn forward(&self) -> Vec3 {
        self.left.cross(&self.up)
    }

    /// Of the part that a pair hangs from, with the first as the left. `trunk` runs from hips to shoulders.
    fn of(tree: &Tree, pair: &Pair, trunk: Vec3) -> Self {
        let (part, across) = (tree.mounts[pair[0][0]], across(tree, pair));
        let snapped = |frame: Quat| {
            let [left, up] = [across, trunk].map(|way| nearest_axis(frame, way));
            let fits = within_degrees(left, across, SNAP[0]) && within_degrees(up, trunk, SNAP[1]);
            (fits && left.dot(&up).abs() < 0.5).then_some(Self { part, left, up })
        };
        let misfit = |own: &Self| (own.left - across).norm() + (own.up - trunk).norm();
        let frames = [Quat::identity(), tree.placed[tree.link(part)].1];
        let best =
            frames.into_iter().filter_map(snapped).min_by(|a, b| misfit(a).total_cmp(&misfit(b)));
        best.unwrap_or(Self {
            part,
            left: across,
            up: direction(trunk - across * across.dot(&trunk)),
        })
    }
}

/// From the second of a pair to the first, where they part. Two clavicles may share an origin.
fn across(tree: &Tree, [first, second]: &Pair) -> Vec3 {
    let length = (tree.origin(first[first.len() - 1]) - tree.origin(first[0])).norm();
    let mut gaps = first.iter().zip(second).map(|(&a, &b)| tree.origin(a) - tree.origin(b));
    direction(gaps.find(|gap| gap.norm() > PARTED * length).unwrap_or_default())
}

impl Anatomy {
    pub(super) fn find(
        tree: &Tree,
        corrections: &Corrections,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let stated = Stated::new(tree, corrections)?;
        let [mut legs, mut arms] = chains::find(tree, &stated)?;
        if across(tree, &legs).dot(&across(tree, &arms)) < 0.0 {
            arms.swap(0, 1);
        }
        let mut anatomy = Self::with_first_left(tree, [&legs, &arms], &stated, corrections)?;
        let named = |side: usize| {
            let on_side = |link: &usize| {
                [&legs, &arms].iter().any(|pair| tree.moves(pair[side][0], tree.parts[*link]))
            };
            stated
                .0
                .iter()
                .filter(|(_, link)| on_side(link))
                .map(|(role, _)| *role < role.mirrored())
                .next()
        };
        let stated_left = named(0).or(named(1).map(|is_left| !is_left));
        let votes = anatomy.votes(tree);
        if stated_left.is_none() && corrections.swaps_sides.is_none() && votes.abs() < SURE {
            let message = "little shows which way the robot faces; check its sides with `posemill inspect`, then \
                           give a map file with `rig_sides = \"confirm\"` or `\"swap\"`";
            notes.push(Note::new(Code::RobotSidesDoubt, message));
        }
        if !stated_left.unwrap_or((votes >= 0.0) != (corrections.swaps_sides == Some(true))) {
            legs.swap(0, 1);
            arms.swap(0, 1);
            anatomy = Self::with_first_left(tree, [&legs, &arms], &stated, corrections)?;
        }
        anatomy.check(tree, &stated)?;
        if anatomy.soles.iter().any(|sole| sole.is_guessed) {
            let message = "no shape or mesh of the model has a flat sole, so its soles are a guess; put the \
                           meshes where the model names them, or state `[sole]` in a map file";
            notes.push(Note::new(Code::RobotSoleGuessed, message));
        }
        Ok(anatomy)
    }

    /// L, in metres.
    pub(crate) fn leg_length(&self) -> f32 {
        0.5 * (self.legs[0].length() + self.legs[1].length())
    }

    /// Legs and then arms, each with its side and the roles of its centres.
    pub(crate) fn limbs(&self) -> impl Iterator<Item = (&Limb, Side, LimbRoles)> {
        let pairs = [(&self.legs, LEG), (&self.arms, ARM)].into_iter();
        pairs.flat_map(|(pair, roles)| {
            pair.iter().zip(Side::BOTH).map(move |(limb, side)| (limb, side, roles))
        })
    }

    fn with_first_left(
        tree: &Tree,
        [legs, arms]: [&Pair; 2],
        stated: &Stated,
        corrections: &Corrections,
    ) -> Result<Self> {
        let middle = |pair: &Pair| 0.5 * (tree.origin(pair[0][0]) + tree.origin(pair[1][0]));
        let trunk = direction(middle(arms) - middle(legs));
        let [pelvis, chest] = [legs, arms].map(|pair| Axes::of(tree, pair, trunk));
        if [pelvis, chest].iter().any(|axes| axes.forward().norm() < 0.5) {
            return Err(not_humanoid("its limbs do not start at the four corners of a trunk"));
        }
        let limbs = |pair: &Pair, roles: LimbRoles, axes: &Axes, hinge: &str| {
            let limb = |chain: &Vec<usize>| {
                let is_own = |anchor: &super::Anchor| tree.moves(chain[0], anchor.part);
                let centres = roles.map(|role| {
                    Side::BOTH
                        .into_iter()
                        .filter_map(|side| stated.anchor(tree, role(side)))
                        .find(is_own)
                });
                let is_leg = roles[1](Side::Left) == Role::Knee(Side::Left);
                let hinge_way =
                    |bone: Vec3| if is_leg { axes.left } else { bone.cross(&axes.forward()) };
                Limb::of(tree, chain, axes.left, &hinge_way, centres)
                    .ok_or_else(|| not_humanoid(&format!("no joint bends as {hinge}")))
            };
            Ok::<_, Error>([limb(&pair[0])?, limb(&pair[1])?])
        };
        let (mut legs, mut arms) =
            (limbs(legs, LEG, &pelvis, "a knee")?, limbs(arms, ARM, &chest, "an elbow")?);
        for leg in &mut legs {
            // A knee that bends only the other way, as a bird's, is followed as far as it goes.
            leg.flexion = leg
                .roomier_side(tree)
                .unwrap_or(1.0_f32.copysign(tree.axis(leg.hinge).dot(&pelvis.left)));
        }
        for (arm, inward) in arms.iter_mut().zip([-chest.left, chest.left]) {
            let way = tree.axis(arm.hinge).cross(&direction(arm.bones()[0]));
            let natural = chest.forward() + 0.3 * (inward + chest.up);
            arm.flexion = arm.roomier_side(tree).unwrap_or(1.0_f32.copysign(way.dot(&natural)));
        }
        let sole = |leg: &Limb| {
            let left =
                tree.axis(leg.hinge) * 1.0_f32.copysign(tree.axis(leg.hinge).dot(&pelvis.left));
            Sole::of(tree, leg, [left, pelvis.up], corrections.sole)
        };
        let one_way =
            |own: Part, other: Part| tree.movers(own).filter(move |&dof| !tree.moves(dof, other));
        let waist =
            one_way(pelvis.part, chest.part).chain(one_way(chest.part, pelvis.part)).collect();
        let soles = legs.each_ref().map(sole);
        let mut anatomy = Self { pelvis, chest, waist, neck: Vec::new(), legs, arms, soles };
        anatomy.neck = anatomy.find_neck(tree);
        Ok(anatomy)
    }

    /// Above 0 if the robot faces as this anatomy has it.
    fn votes(&self, tree: &Tree) -> f32 {
        let of_leg = |((leg, sole), side): ((&Limb, &Sole), Side)| {
            let knee = leg
                .roomier_side(tree)
                .map_or(0.0, |sign| sign * tree.axis(leg.hinge).dot(&self.pelvis.left));
            let [heel, toe] = sole.ends();
            let middle =
                if sole.is_guessed { tree.mass_below(leg.last()).1 } else { 0.5 * (heel + toe) };
            let ahead =
                (middle - leg.centres[2].at).dot(&sole.forward) / (FOOT_AHEAD * leg.length());
            let dof = &tree.model.dofs[leg.hinge];
            let named =
                side_of_name(&dof.name).or_else(|| side_of_name(&tree.model.links[dof.joint].name));
            let named = named.map_or(0.0, |named| if named == side { 1.0 } else { -1.0 });
            0.5 * (KNEES * knee + FEET * ahead.clamp(-1.0, 1.0) + NAMES * named)
        };
        let legs = self.legs.iter().zip(&self.soles).zip(Side::BOTH);
        legs.map(of_leg).sum::<f32>() + X_AHEAD * self.pelvis.forward().x
    }

    /// The chain that rises from the chest between the shoulders.
    fn find_neck(&self, tree: &Tree) -> Vec<usize> {
        let [left, right] = self.arms.each_ref().map(|arm| arm.centres[0].at);
        let is_neck = |&dof: &usize| {
            let head = tree.mass_below(dof).1 - 0.5 * (left + right);
            !self.waist.contains(&dof)
                && self.limbs().all(|(limb, ..)| limb.dofs[0] != dof)
                && head.dot(&self.chest.up) > 2.0 * head.dot(&self.chest.left).abs()
        };
        let only_child = |&dof: &usize| {
            tree.children(Some(dof)).next().filter(|_| tree.children(Some(dof)).count() == 1)
        };
        let chain = std::iter::successors(tree.children(self.chest.part).find(is_neck), only_child);
        chain.take_while(|&dof| tree.is_free_hinge(dof)).take(NECK_JOINTS).collect()
    }

    /// Refuses a stated role that lies in no limb of its kind and side.
    fn check(&self, tree: &Tree, stated: &Stated) -> Result<()> {
        for (limb, side, roles) in self.limbs() {
            for (role, centre) in roles.map(|role| role(side)).into_iter().zip(limb.centres) {
                if stated.anchor(tree, role).is_some_and(|anchor| anchor != centre) {
                    let name = &tree.model.links[stated.0[&role]].name;
                    let message = format!(
                        "`rig_roles.{role}`: {name:?} is no such joint of the limb that was found; name both knees and both elbows"
                    );
                    return Err(Error::new(Code::RobotNotHumanoid, message));
                }
            }
        }
        Ok(())
    }
}
