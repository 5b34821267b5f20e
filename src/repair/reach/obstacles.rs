//! Depenetration of a hand from the scene and its own body.

use super::capsules::{BodyCapsules, SweptCapsule};
use crate::ik::Limb;
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role};
use crate::scene::{Hit, Scene};

/// A fingertip's radius, as a share of the wrist's.
const FINGERTIP: f32 = 0.25;
/// L from the wrist. A descendant that is further away is a prop, not a finger.
const MAX_HAND: f32 = 0.3;
/// A push towards the body is preferred until it is this many times longer than the alternative, so
/// that a hand goes round the end of a wall without catching on it.
const INWARD_BIAS: f32 = 3.0;

/// What a hand is kept out of.
pub(crate) struct Obstacles<'a> {
    scene: Option<&'a Scene>,
    body_capsules: Option<BodyCapsules>,
    /// Of the sphere around the wrist, in metres.
    radius: f32,
}

/// A collision sphere on the hand.
struct Probe {
    joint: usize,
    /// In the joint's space.
    offset: Vec3,
    radius: f32,
}

impl<'a> Obstacles<'a> {
    /// Only a humanoid has a `body` to keep out of.
    pub(crate) fn new(clip: &Clip, scene: Option<&'a Scene>, body: bool, radius: f32) -> Self {
        Self { scene, body_capsules: if body { BodyCapsules::of(clip) } else { None }, radius }
    }

    /// The translation that frees wrist and fingertips in each frame. Zero where they are clear.
    pub(crate) fn depenetrations(&self, clip: &Clip, arm: &Limb) -> Vec<Vec3> {
        let probes = self.probes(clip, arm.tip);
        let depenetration = |frame| {
            let at = clip.positions_at(frame);
            let capsules: Vec<SweptCapsule> = self
                .body_capsules
                .iter()
                .flat_map(|body_capsules| body_capsules.capsules(clip, frame))
                .collect();
            let scene = self.scene.map(|scene| (scene, cast_origin(scene, at, arm)));
            let mut push = Vec3::zeros();
            for &Probe { joint, offset, radius } in &probes {
                let centre = at[joint] + clip.world_rotation(frame, joint) * offset;
                for capsule in &capsules {
                    push += capsule.depenetration(centre + push, radius);
                }
                if let Some((scene, origin)) = scene {
                    let origins = ([origin, at[arm.root]], inward(clip, at, centre + push));
                    push += out_of_scene(scene, origins, centre + push, radius);
                }
            }
            push
        };
        (0..clip.frames()).map(depenetration).collect()
    }

    fn probes(&self, clip: &Clip, wrist: usize) -> Vec<Probe> {
        let (skeleton, at) = (clip.skeleton(), clip.positions_at(0));
        let is_end = |&joint: &usize| {
            skeleton.ancestors(joint).any(|above| above == wrist)
                && skeleton.children(joint).next().is_none()
        };
        let tip = |joint: usize| {
            let offset = skeleton[joint].end_site.unwrap_or_default();
            let span = (at[joint] - at[wrist]).norm() + offset.norm();
            let probe = Probe { joint, offset, radius: FINGERTIP * self.radius };
            (span <= MAX_HAND * clip.body.leg_length).then_some(probe)
        };
        let wrist = Probe { joint: wrist, offset: Vec3::zeros(), radius: self.radius };
        [wrist].into_iter().chain((0..skeleton.len()).filter(is_end).filter_map(tip)).collect()
    }
}

/// Casts start at the elbow, so that a hand may reach under a table, or at the shoulder if the
/// upper arm itself is blocked.
fn cast_origin(scene: &Scene, at: &[Vec3], arm: &Limb) -> Vec3 {
    let (shoulder, elbow) = (at[arm.root], at[arm.middle]);
    if cast(scene, shoulder, elbow, 0.0).is_some() { shoulder } else { elbow }
}

/// The projection of `centre` onto the sagittal plane between the shoulders.
fn inward(clip: &Clip, at: &[Vec3], centre: Vec3) -> Option<Vec3> {
    let [left, right] = clip.body.pair(Role::Shoulder)?.map(|joint| at[joint]);
    let across = direction(left - right);
    Some(centre - across * (centre - (left + right) * 0.5).dot(&across))
}

/// Depenetrates by casting from both `arm` origins and taking the shorter push, so that a forearm
/// that only clips a corner does not move the hand. A cast from `inward` may override that.
fn out_of_scene(
    scene: &Scene,
    (arm, inward): ([Vec3; 2], Option<Vec3>),
    centre: Vec3,
    radius: f32,
) -> Vec3 {
    let cleared = |slide: Vec3| {
        let touched = scene.nearest(centre + slide);
        slide + touched.map_or(Vec3::zeros(), |hit| hit.normal * (radius - hit.distance).max(0.0))
    };
    let [a, b] = arm.map(|origin| slide(scene, origin, centre, radius).unwrap_or_default());
    let along = cleared(if a.norm() <= b.norm() { a } else { b });
    let inward = inward.filter(|_| along != Vec3::zeros());
    let aside = inward.and_then(|inward| slide(scene, inward, centre, radius)).map(cleared);
    aside.filter(|aside| aside.norm() < INWARD_BIAS * along.norm()).unwrap_or(along)
}

/// Collide and slide: casts a sphere to `centre`, so that it stays on the near side of a thin wall,
/// and slides along the hit. Stopping at the hit would lift a hanging arm far more than needed.
fn slide(scene: &Scene, origin: Vec3, centre: Vec3, radius: f32) -> Option<Vec3> {
    // Shrink the sphere to fit at the origin, or it would hit what it is moving away from.
    let room = Some(scene.nearest(origin)?.distance).filter(|&room| room > 0.0)?;
    let hit = cast(scene, origin, centre, radius.min(0.5 * room))?;
    Some(hit.normal * (radius - (centre - hit.point).dot(&hit.normal)).max(0.0))
}

fn cast(scene: &Scene, from: Vec3, to: Vec3, radius: f32) -> Option<Hit> {
    let way = Some(direction(to - from)).filter(|way| *way != Vec3::zeros())?;
    let reach = (to - from).norm();
    if radius > 0.0 {
        scene.sphere_cast(from, radius, way, reach)
    } else {
        scene.ray(from, way, reach)
    }
}
