//! Whether the bones that move a character's mesh stay together.

use super::{Trial, deforming, sample};
use crate::base::{Code, Error, Result};

/// L from a paired joint within which a bone is part of the body, and not a thing beside it.
const ATTACHED: f32 = 0.25;
/// L from a paired joint within which a bone is its double, as a deform bone is of a control.
const DOUBLE: f32 = 0.02;
/// L by which such a bone may leave its joint: a little, and so far that the mesh is torn.
const DOUBTED: f32 = 0.15;
const REFUSED: f32 = 0.5;

pub(super) fn check(trial: &Trial) -> Result<Option<String>> {
    let Trial { rig, result, map, .. } = *trial;
    let (skeleton, own, leg) = (rig.skeleton(), rig.positions_at(0), rig.body.leg_length);
    let mut is_paired = vec![false; skeleton.len()];
    map.pairs.iter().for_each(|&(_, to)| is_paired[to] = true);
    // How far a bone gets from the paired joint that it is at in the rig's own pose.
    let drift = |joint: usize| {
        let away = |&other: &usize| (own[other] - own[joint]).norm();
        let paired = map.pairs.iter().map(|&(_, to)| to);
        let nearest = paired.min_by(|a, b| away(a).total_cmp(&away(b)))?;
        let is_carried = skeleton.ancestors(joint).any(|above| is_paired[above]);
        if away(&nearest) > leg * if is_carried { DOUBLE } else { ATTACHED } {
            return None;
        }
        let apart = sample(result).map(|frame| result.positions_at(frame));
        let furthest = apart.map(|at| (at[joint] - at[nearest]).norm()).fold(0.0, f32::max);
        Some((furthest - away(&nearest), joint, nearest))
    };
    let is_loose = |&joint: &usize| {
        !is_paired[joint]
            && !skeleton.ancestors(joint).any(|above| map.held.contains(&above))
            && !skeleton.ancestors(rig.body.hips).any(|root_bone| root_bone == joint)
    };
    let drifts: Vec<_> = deforming(rig).into_iter().filter(is_loose).filter_map(drift).collect();
    let Some(&(metres, joint, nearest)) = drifts.iter().max_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Ok(None);
    };
    let [name, other] = [joint, nearest].map(|joint| &skeleton[joint].name);
    // One bone alone may be a prop. Parts of a body come in pairs.
    let is_elsewhere = |&(far, _, at): &(f32, _, usize)| far > REFUSED * leg && at != nearest;
    if drifts.iter().any(is_elsewhere) {
        let message = format!(
            "the mesh would tear: its bone {name:?} ends {metres:.2} m from {other:?}; in a map \
             file, give the skinned bones their roles under `[rig_roles]`, or leave this one \
             behind with {name:?} = \"\" under `[joints]`"
        );
        return Err(Error::new(Code::RetargetTornSkin, message));
    }
    Ok((metres > DOUBTED * leg).then(|| format!("the skinned bone {name:?} leaves the body")))
}
