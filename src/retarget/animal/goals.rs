//! Where an animal's paws go, and how far its trunk must sink for them to get there.

use super::Animal;
use super::leg::SOFT_REACH;
use super::poser::Poser;
use crate::contact::stance::{Anchor, CreepStep, blend_stances, cancel_creep};
use crate::ik::legs::{DIP_REACH_S, Goal, MAX_PELVIS_SHIFT, PELVIS_HZ};
use crate::math::filter::{sliding_min, smooth};
use crate::math::{Vec3, direction};
use crate::motion::{Clip, Contacts};
use crate::retarget::feet::{FADE_S, share_kept};

/// Each array has a track for each leg.
pub(super) struct Goals {
    pub(super) paws: [Vec<Goal>; 4],
    /// The top of the leg before any dip, and the metres from there that its paw reaches with ease.
    tops: [Vec<(Vec3, f32)>; 4],
}

/// The source's paws at the rig's scale, each under the rig's own leg, and planted as the source's.
pub(super) fn plan(poser: &Poser, contacts: Option<&Contacts>) -> Goals {
    let [source, target] = poser.animals;
    let clip = source.clip;
    let (mut paths, mut tops): ([Vec<_>; 4], [Vec<_>; 4]) = Default::default();
    let mut pose = poser.blank();
    for frame in 0..clip.frames() {
        poser.pose(frame, [0.0; 2], &mut pose);
        for leg in 0..4 {
            paths[leg].push((poser.scale * pose.source_paws[leg], pose.goals[leg]));
            let top = pose.at[target.legs.tops[leg]];
            let span = (target.legs.paw(leg, &pose.world, &pose.at) - top).norm();
            tops[leg].push((top, span.max(target.easy_reach(leg))));
        }
    }
    let fps = clip.fps() as f32;
    let ground = contacts.map_or(Vec3::zeros(), |found| poser.scale * found.ground_velocity / fps);
    // Metres a frame at 1 L/s.
    let pace = target.clip.body.leg_length / fps;
    let paws = std::array::from_fn(|leg| {
        let (path, name) = (&paths[leg], &source.legs.paws[leg].name);
        let column = clip.body.contact_points.iter().position(|point| point.name == *name);
        let down: Vec<bool> = match contacts.zip(column) {
            Some((contacts, column)) => contacts.touching.column(column).collect(),
            None => vec![false; path.len()],
        };
        let creep = |frame: usize| {
            let (now, before) = (path[frame], path[frame - 1]);
            let [own, goal] = [now.0 - before.0, now.1 - before.1].map(|step| step - ground);
            let mut creep = goal - own * share_kept(own.norm() / pace);
            creep.y = 0.0;
            CreepStep { creep, kept: own.norm() }
        };
        let corrections = blend_stances(clip, &down, FADE_S, |stance| {
            let steps: Vec<_> = stance.skip(1).map(creep).collect();
            cancel_creep(&steps, Anchor::Mean, f32::INFINITY)
        });
        let goals = path.iter().zip(corrections);
        goals.map(|((_, at), by)| Goal { ankle: at + by.shift, weight: by.weight }).collect()
    });
    Goals { paws, tops }
}

impl Animal<'_> {
    /// Metres: a leg's span short of the soft zone, with the toes as they are in the stance.
    fn easy_reach(&self, leg: usize) -> f32 {
        let top = self.legs.tops[leg];
        let ankle = self.ankle(leg).map_or(self.paw(leg), |joint| self.at[joint]);
        let toes = self.paw(leg) - ankle;
        let straight = self.legs.lengths[leg] - self.toe_length(leg);
        (1.0 - SOFT_REACH) * straight + toes.dot(&direction(ankle - self.at[top]))
    }
}

impl Goals {
    /// For each girdle and frame, the metres (0 or less) that keep its planted paws within reach.
    pub(super) fn dips(&self, clip: &Clip, leg_length: f32) -> [Vec<f32>; 2] {
        let dip = |leg: usize, frame: usize| {
            let (goal, (top, reach)) = (self.paws[leg][frame], self.tops[leg][frame]);
            let line = goal.ankle - top;
            let excess = line.norm() - reach;
            if excess > 0.0 { (goal.weight * excess * line.y / line.norm()).min(0.0) } else { 0.0 }
        };
        [0, 2].map(|leg| {
            let lowest = |frame| {
                dip(leg, frame).min(dip(leg + 1, frame)).max(-MAX_PELVIS_SHIFT * leg_length)
            };
            let dips: Vec<f32> = (0..clip.frames()).map(lowest).collect();
            let mut dips = sliding_min(&dips, clip.frames_in(DIP_REACH_S));
            smooth(&mut dips, PELVIS_HZ, clip.fps());
            dips
        })
    }
}
