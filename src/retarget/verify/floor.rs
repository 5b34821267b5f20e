//! Whether a person's feet reach the floor when the source's do.

use super::{Trial, deforming, sample};
use crate::base::{Code, Error, Result};
use crate::math::stats::median;
use crate::math::{Vec3, midpoint};
use crate::motion::{Clip, Role, Side};

/// L of air under the feet that no difference of proportions explains.
const REFUSED: f32 = 0.5;
/// L of air under the feet that shows: about 12 cm.
const DOUBTED: f32 = 0.15;
/// L from the feet up to the hip joints above which a body is on its feet.
const UPRIGHT: f32 = 0.5;
/// L above the lowest joint within which another is on the floor too.
const ON_THE_FLOOR: f32 = 0.2;
/// L. A chain that hangs this far from the trunk down to the floor can be a leg.
const LEG_LIKE: f32 = 0.7;

pub(super) fn check(trial: &Trial) -> Result<Option<String>> {
    let Trial { source, rig, result, .. } = *trial;
    let (leg, source_feet, soles) = (rig.body.leg_length, feet(source), soles(rig));
    let scale = leg / source.body.leg_length;
    // A ghost's mesh ends above its feet, and still does in a right result.
    let own_gap = lowest(rig.positions_at(0), &soles) - lowest(rig.positions_at(0), &feet(rig));
    let floor = |frame| lowest(source.positions_at(frame), &source_feet);
    let gap = |frame| lowest(result.positions_at(frame), &soles) - scale * floor(frame);
    let mut gaps: Vec<f32> = sample(source).filter(|&f| is_upright(source, f)).map(gap).collect();
    let gap = median(&mut gaps).unwrap_or_default() - own_gap.max(0.0);
    if gap > REFUSED * leg {
        let [hip, ankle] = [Role::Hip, Role::Ankle].map(|role| rig.body.roles[&role(Side::Left)]);
        let [hip, ankle] = [hip, ankle].map(|joint| &rig.skeleton()[joint].name);
        let message = format!(
            "the result stands {gap:.2} m higher in the air than its source, so {hip:?} to \
             {ankle:?} cannot be the rig's leg; name its legs under `[rig_roles]` in a map file"
        );
        return Err(Error::new(Code::RetargetInTheAir, message));
    }
    if gap > DOUBTED * leg {
        return Ok(Some("the result's feet stay above the source's".to_owned()));
    }
    let joints: Vec<usize> = source.body.roles.values().copied().collect();
    let is_aloft = |frame| lowest(source.positions_at(frame), &joints) * scale > REFUSED * leg;
    let floats = sample(source).all(is_aloft) && (0..source.frames()).all(is_aloft);
    Ok(floats.then(|| "the source never comes near the floor, so nor does the result".to_owned()))
}

fn feet(clip: &Clip) -> Vec<usize> {
    [Role::Ankle, Role::Toe].into_iter().filter_map(|role| clip.body.pair(role)).flatten().collect()
}

fn is_upright(clip: &Clip, frame: usize) -> bool {
    let (at, hips) = (clip.positions_at(frame), clip.body.pair(Role::Hip).unwrap_or_default());
    midpoint(at, hips).y - lowest(at, &feet(clip)) > UPRIGHT * clip.body.leg_length
}

/// The joints of which the lowest is what the character stands on, whatever its roles say.
fn soles(rig: &Clip) -> Vec<usize> {
    let (skeleton, at, leg) = (rig.skeleton(), rig.positions_at(0), rig.body.leg_length);
    let mut skinned = deforming(rig);
    // A root bone with stray weights stays on the floor.
    skinned.retain(|&joint| skeleton.ancestors(joint).skip(1).any(|above| above == rig.body.hips));
    if !skinned.is_empty() {
        return skinned;
    }
    if is_upright(rig, 0) {
        return feet(rig);
    }
    // The legs of the roles lie on the floor. If other chains hold the trunk up, those are the legs.
    let mut carries_role = vec![false; skeleton.len()];
    for &joint in rig.body.roles.values() {
        skeleton.ancestors(joint).for_each(|above| carries_role[above] = true);
    }
    let floor = lowest(at, &feet(rig));
    let holds_up = |&joint: &usize| {
        let top = skeleton.ancestors(joint).find(|&above| carries_role[above]).unwrap_or(joint);
        (at[joint].y - floor).abs() < ON_THE_FLOOR * leg
            && at[top].y - at[joint].y > LEG_LIKE * leg
            && rig.body.joint(Role::Chest).is_some_and(|chest| top < chest)
    };
    let others: Vec<usize> = (0..skeleton.len()).filter(holds_up).collect();
    if others.len() < 2 { feet(rig) } else { others }
}

fn lowest(at: &[Vec3], joints: &[usize]) -> f32 {
    joints.iter().map(|&joint| at[joint].y).fold(f32::INFINITY, f32::min)
}
