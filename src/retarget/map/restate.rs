//! Converts a map file's pairs to roles, so that calibration and foot IK follow them too.

use std::borrow::Cow;
use std::sync::Arc;

use super::confidence::same_hierarchy;
use super::stated::{StatedMap, Verdict};
use crate::base::{Code, Result};
use crate::ik::{ARM, LEG};
use crate::motion::{Body, Clip, Role, Roles, Side, Sides, Skeleton, is_humanoid};
use crate::rig::{self, align_sides, mirrored, overrides_limb};

impl StatedMap {
    /// The rig's clip with the stated roles and sides. Do this once, before making it a `Rig`.
    pub(crate) fn restate_rig(&self, mut clip: Clip) -> Result<Clip> {
        for name in self.joints.keys() {
            self.joint(clip.skeleton(), "rig", name, &format!("joints.{name}"))?;
        }
        let mut stated = Roles::new();
        for (&role, name) in &self.rig_roles {
            let place = format!("rig_roles.{role}");
            stated.insert(role, self.joint(clip.skeleton(), "rig", name, &place)?);
        }
        let found = with_verdict(&clip.body.roles, self.rig_sides);
        let (mut roles, settled) = overlay(found, &stated);
        if !clip.body.is_humanoid() {
            complete_trunk(&mut roles, clip.skeleton());
        }
        let sides =
            if settled || self.rig_sides.is_some() { Sides::Stated } else { clip.body.sides };
        if (&roles, sides) != (&clip.body.roles, clip.body.sides) {
            give_roles(&mut clip, roles, sides)?;
        }
        Ok(clip)
    }

    /// The source, with each joint in the role of the rig's joint that is stated to follow it.
    pub(crate) fn restate_source<'a>(&self, source: &'a Clip, rig: &Clip) -> Result<Cow<'a, Clip>> {
        let pairs = self.pairs(source.skeleton(), rig.skeleton())?;
        let follows = |(&role, to): (&Role, &usize)| Some((role, (*pairs.get(to)?)?));
        let stated: Roles = rig.body.roles.iter().filter_map(follows).collect();

        // Identical hierarchies are paired by name, whatever roles were detected in each.
        let has_limbs = rig.body.is_humanoid() || rig.body.is_quadruped();
        let by_name = same_hierarchy(source, rig) && has_limbs && self.source_sides.is_none();
        let found = if by_name { &rig.body.roles } else { &source.body.roles };
        let found = with_verdict(found, self.source_sides);
        let swaps = [self.source_sides, self.rig_sides].contains(&Some(Verdict::Swap));
        if swaps && overrides_limb(&found, &stated, Role::mirrored) {
            let message = "`[joints]` pairs the limbs as they were before the swap; \
                           delete the lines of the arms and legs";
            return Err(self.error("joints", Code::MapSwapUndone, message.to_owned()));
        }
        let (roles, settled) = overlay(found, &stated);
        let sides =
            if settled || self.source_sides.is_some() { Sides::Stated } else { source.body.sides };
        let mut source = Cow::Borrowed(source);
        if (&roles, sides) != (&source.body.roles, source.body.sides) {
            give_roles(source.to_mut(), roles, sides)?;
        }
        Ok(source)
    }
}

fn with_verdict(roles: &Roles, verdict: Option<Verdict>) -> Roles {
    if verdict == Some(Verdict::Swap) { mirrored(roles) } else { roles.clone() }
}

/// Lays `stated` over the detected roles. Also returns whether that decides the sides.
fn overlay(mut roles: Roles, stated: &Roles) -> (Roles, bool) {
    let settled = align_sides(&mut roles, stated);
    roles.extend(stated);
    (roles, settled)
}

/// Stated limbs imply the joints at which they meet, without which the trunk would not follow.
fn complete_trunk(roles: &mut Roles, skeleton: &Skeleton) {
    if !is_humanoid(roles) {
        return;
    }
    for (role, limb) in [(Role::Hips, LEG[0]), (Role::Chest, ARM[0])] {
        let [left, right] = Side::BOTH.map(|side| roles[&limb(side)]);
        let fork = skeleton.ancestors(left).find(|&top| skeleton.chain(top, right).is_some());
        if let Some(fork) = fork.filter(|fork| !roles.values().any(|joint| joint == fork)) {
            roles.entry(role).or_insert(fork);
        }
    }
}

fn give_roles(clip: &mut Clip, roles: Roles, sides: Sides) -> Result<()> {
    if roles != clip.body.roles {
        let body = rig::body(clip.skeleton(), clip.poses(), roles, None)?;
        let points = if body.is_humanoid() || body.is_quadruped() { &body } else { &clip.body }
            .contact_points
            .clone();
        if points != clip.body.contact_points {
            // The annotations refer to the old contact points.
            clip.annotations = Default::default();
        }
        let before = std::mem::replace(&mut clip.body, Body { contact_points: points, ..body });
        clip.calibration = clip
            .calibration
            .take()
            .and_then(|known| known.for_new_roles(clip, &before.roles))
            .map(Arc::new);
    }
    clip.body.sides = sides;
    Ok(())
}
