//! How far a hand is inside the scene or its own body, and which way is out.

use super::capsules::{Capsule, Figure};
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Role, Side};
use crate::repair::arm::Arm;
use crate::scene::{Hit, Scene};

/// A fingertip's radius, as a share of the wrist's.
const FINGERTIP: f32 = 0.25;
/// L from the wrist. What hangs from it further away is a prop, and no finger.
const LONGEST_HAND: f32 = 0.3;
/// A way out towards the body is taken even if this many times as long as another, so that a hand
/// goes round the end of a wall and does not catch on it.
const RATHER_INWARD: f32 = 3.0;

/// What a hand is kept out of.
pub(crate) struct Obstacles<'a> {
    scene: Option<&'a Scene>,
    figure: Option<Figure>,
    /// Of the sphere around the wrist, in metres.
    radius: f32,
}

/// A sphere of the hand.
struct Probe {
    joint: usize,
    /// In the joint's space.
    offset: Vec3,
    radius: f32,
}

impl<'a> Obstacles<'a> {
    /// Only a humanoid has a `body` to keep out of.
    pub(crate) fn new(clip: &Clip, scene: Option<&'a Scene>, body: bool, radius: f32) -> Self {
        Self { scene, figure: if body { Figure::of(clip) } else { None }, radius }
    }

    /// For each frame, the move that takes wrist and fingertips out. Zero where they are clear.
    pub(crate) fn ways_out(&self, clip: &Clip, arm: &Arm) -> Vec<Vec3> {
        let probes = self.probes(clip, arm.wrist);
        let way_out = |frame| {
            let at = clip.positions_at(frame);
            let capsules: Vec<Capsule> =
                self.figure.iter().flat_map(|figure| figure.capsules(clip, frame)).collect();
            let scene = self.scene.map(|scene| (scene, cast_origin(scene, at, arm)));
            let mut push = Vec3::zeros();
            for &Probe { joint, offset, radius } in &probes {
                let centre = at[joint] + clip.world_rotation(frame, joint) * offset;
                for capsule in &capsules {
                    push += capsule.way_out(centre + push, radius);
                }
                if let Some((scene, origin)) = scene {
                    let origins = ([origin, at[arm.shoulder]], inward(clip, at, centre + push));
                    push += out_of_scene(scene, origins, centre + push, radius);
                }
            }
            push
        };
        (0..clip.frames()).map(way_out).collect()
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
            (span <= LONGEST_HAND * clip.body.leg_length).then_some(probe)
        };
        let wrist = Probe { joint: wrist, offset: Vec3::zeros(), radius: self.radius };
        [wrist].into_iter().chain((0..skeleton.len()).filter(is_end).filter_map(tip)).collect()
    }
}

/// The elbow, so that a hand may reach under a table; or the shoulder, if the elbow is through
/// something itself.
fn cast_origin(scene: &Scene, at: &[Vec3], arm: &Arm) -> Vec3 {
    let (shoulder, elbow) = (at[arm.shoulder], at[arm.elbow]);
    if cast(scene, shoulder, elbow, 0.0).is_some() { shoulder } else { elbow }
}

/// The point beside `centre` in the plane between the shoulders.
fn inward(clip: &Clip, at: &[Vec3], centre: Vec3) -> Option<Vec3> {
    let [left, right] = Side::BOTH.map(|side| clip.body.joint(Role::Shoulder(side)));
    let (left, right) = (at[left?], at[right?]);
    let across = direction(left - right);
    Some(centre - across * (centre - (left + right) * 0.5).dot(&across))
}

/// The way out as the arm meets the scene from the better of two points, or as the body does from
/// `inward`. A forearm that only clips a corner has left its hand on the right side.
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
    aside.filter(|aside| aside.norm() < RATHER_INWARD * along.norm()).unwrap_or(along)
}

/// A sphere is cast to `centre`, so that it stays on the near side of a thin wall, and slides along
/// what it meets. Stopping it there would lift a hanging arm far more than a wall beside it needs.
fn slide(scene: &Scene, origin: Vec3, centre: Vec3, radius: f32) -> Option<Vec3> {
    // No wider than there is room for at the start, where it would meet what it is moving away from.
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
