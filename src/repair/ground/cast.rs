//! With a scene: finding what is under each stance.

use super::foot::{Foot, Stance};
use super::support::{Support, in_order, smoothed, through};
use super::swing::STEP;
use super::{Options, Plan};
use crate::math::{Quat, Vec3, arc, direction, slerp};
use crate::motion::Clip;
use crate::scene::{Hit, Scene};

/// The upward part of the normal of the steepest face that bears a foot: 60 degrees.
const STEEPEST: f32 = 0.5;
/// L kept free before the toes and behind the heel.
const ROOM: f32 = 0.02;
/// Casts along a sole.
const CASTS: usize = 5;
/// Places tried for a foot in each direction, out to the farthest nudge.
const NUDGES: u8 = 15;
/// Metres of unevenness under the sole that are as bad as a metre of nudge.
const NUDGE_COST: f32 = 0.1;
/// L beyond the ends of a sole at which a riser is looked for. A foot needs room to rise or come down.
const LOOKOUTS: [f32; 5] = [0.02, 0.04, 0.07, 0.11, 0.15];
/// Metres of unevenness that are as bad as a riser at one of those.
const RISER_COST: f32 = 0.006;
/// Hz. The body climbs with each step, without a jolt as the weight changes feet.
const CLIMB_HZ: f64 = 1.5;

/// The scene as a foot meets it.
#[derive(Clone, Copy)]
pub(super) struct Caster<'a> {
    pub(super) scene: &'a Scene,
    pub(super) options: &'a Options,
}

impl Caster<'_> {
    /// `None` if there is nothing in reach that could bear a foot.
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

    /// Each cast starts from the height that the last stance reached, so a climb can go on for ever.
    pub(super) fn plan(&self, clip: &Clip, feet: &[Foot]) -> Plan {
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
        let mut rises = vec![f32::INFINITY; clip.frames()];
        for keys in keys.into_iter().filter(|keys| !keys.is_empty()) {
            let own = through(keys.into_iter(), clip.frames());
            rises.iter_mut().zip(own).for_each(|(rise, own)| *rise = rise.min(own));
        }
        Plan { supports, rises: smoothed(rises, CLIMB_HZ, clip), missed }
    }

    /// The most even place for a sole that is now at `height`, along its own length.
    fn support(&self, clip: &Clip, foot: &Foot, stance: &Stance, height: f32) -> Option<Support> {
        let at = |point: usize| {
            let at = foot.points[point].path[stance.middle];
            Vec3::new(at.x, height, at.z)
        };
        let (heel, toes) = (at(0), at(foot.points.len() - 1));
        let ahead = direction(toes - heel);
        let room = ahead * (ROOM * clip.body.leg_length);
        let place = |metres: f32| {
            let nudge = ahead * metres;
            let (point, normal, uneven) = self.plane(heel - room + nudge, toes + room + nudge)?;
            let tilt = arc(stance.up, normal);
            let tilt = slerp(&Quat::identity(), &tilt, self.options.rotation_weight);
            let lookouts = LOOKOUTS.into_iter().flat_map(|far| {
                let beyond = room + ahead * (far * clip.body.leg_length);
                [heel - beyond, toes + beyond]
            });
            let risers = lookouts
                .filter_map(|at| self.under(at + nudge))
                .filter(|hit| (hit.point - point).dot(&normal) > STEP * clip.body.leg_length);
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

    /// The point and normal of a plane on top of all that is under a line, and the greatest drop
    /// from it.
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
