//! With a scene: finding what is under each stance.

use super::options::Options;
use super::sole::{Sole, Stance};
use super::support::{GroundPlan, Support, in_order, interpolate, smoothed};
use super::swing::MIN_STEP_HEIGHT;
use crate::math::{Quat, Vec3, direction, rotation_between, slerp};
use crate::motion::Clip;
use crate::scene::{Hit, Scene};

/// The smallest Y component of a walkable face's normal: a slope of 60 degrees.
const STEEPEST: f32 = 0.5;
/// L kept free before the toes and behind the heel.
const SOLE_MARGIN: f32 = 0.02;
/// Casts along a sole.
const CASTS: usize = 5;
/// Places tried for a foot in each direction, out to the farthest nudge.
const NUDGES: u8 = 15;
/// The cost of a metre of nudge, in metres of unevenness under the sole.
const NUDGE_COST: f32 = 0.1;
/// L beyond the ends of a sole at which a riser is looked for. A foot needs room to rise or come down.
const RISER_PROBES: [f32; 5] = [0.02, 0.04, 0.07, 0.11, 0.15];
/// The cost of each probe that finds a riser, in metres of unevenness.
const RISER_COST: f32 = 0.006;
/// Cut-off for the body's rise. It follows each step, without a jolt as the weight changes feet.
const CLIMB_HZ: f64 = 1.5;

/// Downward ray casts into the scene.
#[derive(Clone, Copy)]
pub(super) struct Caster<'a> {
    pub(super) scene: &'a Scene,
    pub(super) options: &'a Options,
}

impl Caster<'_> {
    /// `None` if no walkable face is in reach.
    pub(super) fn under(&self, point: Vec3) -> Option<Hit> {
        let start = point + Vec3::y() * self.options.cast_height_m;
        let hit = self.scene.ray(start, -Vec3::y(), self.options.cast_distance_m)?;
        (hit.normal.y >= STEEPEST).then_some(hit)
    }

    /// A cast that starts inside a wall would find the floor under it.
    fn is_buried(&self, point: Vec3) -> bool {
        let start = point + Vec3::y() * self.options.cast_height_m;
        self.scene.nearest(start).is_some_and(|hit| hit.distance < 0.0)
    }

    /// Each cast starts from the height of the previous stance, so a climb can reach any height.
    pub(super) fn plan(&self, clip: &Clip, feet: &[Sole]) -> GroundPlan {
        let mut supports: Vec<_> = feet.iter().map(|foot| vec![None; foot.stances.len()]).collect();
        let mut keys = vec![Vec::new(); feet.len()];
        let (mut climbed, mut missed) = (0.0, Vec::new());
        for (foot, at) in in_order(feet) {
            let stance = &feet[foot].stances[at];
            let height = stance.level + climbed;
            let support = self.support(clip, &feet[foot], stance, height).unwrap_or_else(|| {
                missed.push((foot, at));
                Support::level(height)
            });
            let moves = support.moves(&feet[foot], stance);
            climbed = moves[stance.middle - stance.frames.start].shift.y;
            keys[foot].extend([(stance.frames.start, climbed), (stance.frames.end - 1, climbed)]);
            supports[foot][at] = Some(support);
        }

        // The body goes with the lower foot, since a leg can bend but not stretch.
        let has_stance = keys.iter().any(|keys| !keys.is_empty());
        let mut rises = vec![if has_stance { f32::INFINITY } else { 0.0 }; clip.frames()];
        for keys in keys.into_iter().filter(|keys| !keys.is_empty()) {
            let own = interpolate(keys.into_iter(), clip.frames());
            rises.iter_mut().zip(own).for_each(|(rise, own)| *rise = rise.min(own));
        }
        GroundPlan { supports, rises: smoothed(rises, CLIMB_HZ, clip), missed, jumps: Vec::new() }
    }

    /// The flattest support for a sole at `height`, searched forwards and backwards along the foot.
    fn support(&self, clip: &Clip, foot: &Sole, stance: &Stance, height: f32) -> Option<Support> {
        let at = |point: usize| {
            let at = foot.points[point].path[stance.middle];
            Vec3::new(at.x, height, at.z)
        };
        let (heel, toes) = (at(0), at(foot.points.len() - 1));
        let ahead = direction(toes - heel);
        let room = ahead * (SOLE_MARGIN * clip.body.leg_length);
        let place = |metres: f32| {
            let nudge = ahead * metres;
            let (point, normal, uneven) = self.plane(heel - room + nudge, toes + room + nudge)?;
            let tilt = rotation_between(stance.up, normal);
            let tilt = slerp(&Quat::identity(), &tilt, self.options.rotation_weight);
            let probes = RISER_PROBES.into_iter().flat_map(|far| {
                let beyond = room + ahead * (far * clip.body.leg_length);
                [heel - beyond, toes + beyond]
            });
            let risers = probes.filter_map(|at| self.under(at + nudge)).filter(|hit| {
                (hit.point - point).dot(&normal) > MIN_STEP_HEIGHT * clip.body.leg_length
            });
            let cost = uneven + RISER_COST * risers.count() as f32 + NUDGE_COST * metres.abs();
            Some((cost, Support { point, normal, tilt, nudge }))
        };
        let mut best = place(0.0)?;
        for step in 1..=NUDGES {
            let metres = self.options.nudge_m * (f32::from(step) / f32::from(NUDGES));
            if best.0 <= NUDGE_COST * metres {
                break;
            }
            for other in [-metres, metres].into_iter().filter_map(place) {
                if other.0 < best.0 {
                    best = other;
                }
            }
        }
        Some(best.1)
    }

    /// The point and normal of a plane on top of the hits under a line, and its largest gap.
    fn plane(&self, from: Vec3, to: Vec3) -> Option<(Vec3, Vec3, f32)> {
        let along = |cast: usize| from.lerp(&to, cast as f32 / (CASTS - 1) as f32);
        let open = (0..CASTS).map(along).filter(|&point| !self.is_buried(point));
        let hits: Vec<Hit> = open.filter_map(|point| self.under(point)).collect();
        let normal = hits.iter().map(|hit| hit.normal).sum::<Vec3>().try_normalize(0.0)?;
        let points = hits.iter().map(|hit| hit.point);
        let top = points.clone().max_by(|a, b| a.dot(&normal).total_cmp(&b.dot(&normal)))?;
        let drop = points.map(|point| (top - point).dot(&normal)).fold(0.0, f32::max);
        Some((top, normal, if hits.len() < CASTS { self.options.cast_distance_m } else { drop }))
    }
}
