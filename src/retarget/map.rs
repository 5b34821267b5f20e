//! Which joint follows which.

use super::Rig;
use crate::motion::{Clip, Result};

/// What the user's map file says.
#[derive(Clone, Debug, Default)]
pub(crate) struct StatedMap {}

#[derive(Clone, Debug)]
pub(crate) struct JointMap {
    /// Source and target joint, in the order of the target's joints.
    pub(crate) pairs: Vec<(usize, usize)>,
}

impl JointMap {
    pub(crate) fn between(source: &Clip, rig: &Rig, _stated: &StatedMap) -> Result<Self> {
        let pair = |(&role, &to)| Some((source.body.joint(role)?, to));
        let mut pairs: Vec<_> = rig.clip.body.roles.iter().filter_map(pair).collect();
        pairs.sort_by_key(|&(_, to)| to);
        Ok(Self { pairs })
    }
}
