//! What a map file states about a robot, in place of what is found.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::tree::{Anchor, Tree};
use crate::base::{Code, Error, Result, did_you_mean};
use crate::motion::Role;

#[derive(Clone, Debug, Default)]
pub(crate) struct Corrections {
    /// The link or joint at whose origin a limb's joint has its centre.
    pub(crate) roles: BTreeMap<Role, String>,
    /// Whether it faces the other way, and so has its sides swapped. `None` leaves that in doubt.
    pub(crate) swaps_sides: Option<bool>,
    pub(crate) sole: Option<SoleSize>,
}

/// Metres from the ankle's centre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SoleSize {
    pub(crate) depth_m: f32,
    pub(crate) front_m: f32,
    pub(crate) back_m: f32,
    pub(crate) half_width_m: f32,
}

/// The link of each stated role.
pub(super) struct Stated(pub(super) BTreeMap<Role, usize>);

impl Stated {
    pub(super) fn new(tree: &Tree, corrections: &Corrections) -> Result<Self> {
        let (links, dofs) = (&tree.model.links, &tree.model.dofs);
        let find = |(&role, name): (&Role, &String)| {
            if !Role::limbs().any(|limb| limb == role) {
                let message = format!(
                    "`rig_roles.{role}`: a robot takes only hips, knees, ankles, shoulders, elbows and wrists of a side"
                );
                return Err(Error::new(Code::SettingsBadValue, message));
            }
            let link = links.iter().position(|link| link.name == *name);
            let link =
                link.or_else(|| dofs.iter().find(|dof| dof.name == *name).map(|dof| dof.joint));
            link.map(|link| (role, link)).ok_or_else(|| {
                let names =
                    links.iter().map(|link| &link.name).chain(dofs.iter().map(|dof| &dof.name));
                let message = format!(
                    "`rig_roles.{role}`: the robot has no link or joint {name:?}{}",
                    did_you_mean(name, names)
                );
                Error::new(Code::MapUnknownJoint, message)
            })
        };
        corrections.roles.iter().map(find).collect::<Result<_>>().map(Self)
    }

    pub(super) fn anchor(&self, tree: &Tree, role: Role) -> Option<Anchor> {
        self.0.get(&role).map(|&link| Anchor { part: tree.parts[link], at: tree.placed[link].0 })
    }
}
