//! Pitching a foot about its toe, where a nearly straight knee would have to snap.

use std::ops::Range;

use crate::ik::{Limb, TwoBones, rotate_track, turn_block};
use crate::math::Vec3;
use crate::math::filter::smooth;
use crate::math::lanes::{Block, Lanes, Lanes3, LanesQuat, for_blocks, map_blocks};
use crate::motion::{Clip, Lineage};

/// Cut-off for the change in knee bend. Near full extension, a millimetre is degrees of bend.
const KNEE_HZ: f64 = 3.0;
/// Radians by which a knee may deviate from its smoothed bend: when straight, and when bent.
const KNEE_SLACK: Range<f32> = 0.01..0.04;
/// The slack, as a share of reach, at which a knee counts as bent: about 30 degrees.
const BENT_SLACK: f32 = 0.03;
/// Cut-off for the heel's rise. It passes a push-off, but not jolts within one.
const PUSH_OFF_HZ: f64 = 4.0;
/// The range of added pitch, in radians. A heel on the ground has almost no room to sink.
const PITCH: Range<f32> = -0.03..0.25;
/// Radians by which a heel that is up may sink beyond that.
const RAISED_HEEL_SINK: f32 = 0.1;
/// Damping of the pitch solve, in foot lengths. A shorter lever hardly changes the leg's span.
const SHORT_LEVER: f32 = 0.25;
/// Newton steps. Each gains about a digit.
const ROUNDS: usize = 3;

/// A foot's target in one frame, in world space.
#[derive(Clone, Copy, Debug)]
pub(super) struct FootTarget {
    pub(super) ankle: Vec3,
    pub(super) toe: Vec3,
    /// From 0 to 1: the weight of the target, and the contact weights of toe and heel.
    pub(super) weight: f32,
    pub(super) on_toe: f32,
    pub(super) on_heel: f32,
}

/// A block of targets, as seen from their hips.
struct Pitching {
    hip: Lanes3,
    toe: Lanes3,
    /// From the toe to the ankle.
    lever: Lanes3,
    /// A positive turn about it, in the plane of foot and leg, brings the ankle towards the hip.
    axis: Lanes3,
    on_toe: Lanes,
    on_heel: Lanes,
}

/// Raises a lifted heel further, where the leg would otherwise have to straighten or pull the
/// pelvis down. Updates `targets` to match.
pub(super) fn push_off(
    clip: &mut Clip,
    leg: &Limb,
    toe_joint: Option<usize>,
    targets: &mut [FootTarget],
) {
    let (track, frames) = (leg.track(clip), targets.len());
    let (mut feet, mut pitches) = (Vec::with_capacity(track.len()), Vec::with_capacity(frames));
    for_blocks(
        frames,
        #[inline(always)]
        |block| {
            let limb = &track[block.index].bones;
            let foot = Pitching::of(targets, block, limb.root);
            let needed = foot.pitch_for(limb.span).max(Lanes::default());
            block.push(&mut pitches, (needed * straightness(limb, foot.distance())).0);
            feet.push(foot);
        },
    );
    smooth(&mut pitches, PUSH_OFF_HZ, clip.fps());

    let (mut turns, mut ankles) = (Vec::with_capacity(frames), Vec::with_capacity(frames));
    for_blocks(
        frames,
        #[inline(always)]
        |block| {
            let (foot, pitch) = (&feet[block.index], block.values(&pitches).max(Lanes::default()));
            let turn = foot.turn(pitch * foot.on_toe * (1.0 - foot.on_heel));
            block.push(&mut turns, turn.each());
            block.push(&mut ankles, foot.ankle_after(turn).each());
        },
    );
    targets.iter_mut().zip(ankles).for_each(|(target, ankle)| target.ankle = ankle);
    // The toes stay as they lie.
    if let Some(toe) = toe_joint {
        rotate_track(clip, toe, &Vec::from_iter(turns.iter().map(|turn| turn.inverse())));
    }
    rotate_track(clip, leg.tip, &turns);
}

/// Solves the leg for `targets`, and returns the remaining distances. The knee stays near its
/// smoothed bend, the more so the straighter it is, and the foot's pitch makes up the rest.
pub(super) fn finish(
    clip: &mut Clip,
    leg: &Limb,
    toe_joint: Option<usize>,
    targets: &[FootTarget],
) -> Vec<f32> {
    let (track, frames) = (leg.track(clip), targets.len());
    let mut feet = Vec::with_capacity(track.len());
    let (mut exact, mut bent) = (Vec::with_capacity(frames), Vec::with_capacity(frames));
    for_blocks(
        frames,
        #[inline(always)]
        |block| {
            let limb = &track[block.index].bones;
            let foot = Pitching::of(targets, block, limb.root);
            block.push(&mut exact, limb.bend_for(foot.distance()).0);
            block.push(&mut bent, (1.0 - straightness(limb, foot.distance())).0);
            feet.push(foot);
        },
    );
    let mut bends = exact.clone();
    smooth(&mut bends, KNEE_HZ, clip.fps());
    smooth(&mut bent, KNEE_HZ, clip.fps());
    for ((bend, exact), bent) in bends.iter_mut().zip(exact).zip(bent) {
        let slack = KNEE_SLACK.start + (KNEE_SLACK.end - KNEE_SLACK.start) * bent.clamp(0.0, 1.0);
        *bend += slack * libm::tanhf((exact - *bend) / slack);
    }

    let toes = toe_joint.map(|toe| (toe, Lineage::of(clip, toe)));
    let poses = clip.poses_mut();
    map_blocks(
        frames,
        #[inline(always)]
        |block| {
            let (now, foot, bend) = (&track[block.index], &feet[block.index], block.values(&bends));
            let turn = foot.turn(foot.on_toe * foot.pitch_for(now.bones.span_after(bend)));
            if let Some((toe, lineage)) = &toes {
                turn_block(poses, block, *toe, lineage.rotation(poses, block), turn.inverse());
            }
            let ankle = foot.ankle_after(turn);
            let solved = now.bones.aim(bend, ankle);
            leg.apply_to_block(poses, block, now, &solved, turn);
            (solved.tip - ankle).norm().0
        },
    )
}

/// From 0 for a leg that is well bent when it spans `distance`, to 1 for one that is straight.
#[inline(always)]
fn straightness(limb: &TwoBones, distance: Lanes) -> Lanes {
    1.0 - ((1.0 - distance / limb.reach.max(Lanes::splat(f32::EPSILON))) / BENT_SLACK).smoothstep()
}

impl Pitching {
    #[inline(always)]
    fn of(targets: &[FootTarget], block: Block, hip: Lanes3) -> Self {
        let toe = block.vectors(|frame| targets[frame].toe);
        let lever = block.vectors(|frame| targets[frame].ankle) - toe;
        Self {
            hip,
            toe,
            lever,
            axis: lever.cross(hip - toe).direction(),
            on_toe: Lanes::from_fn(|lane| targets[block.frame(lane)].on_toe),
            on_heel: Lanes::from_fn(|lane| targets[block.frame(lane)].on_heel),
        }
    }

    /// From the hip to the ankle's target.
    #[inline(always)]
    fn distance(&self) -> Lanes {
        (self.toe + self.lever - self.hip).norm()
    }

    #[inline(always)]
    fn turn(&self, radians: Lanes) -> LanesQuat {
        LanesQuat::from_axis_angle(self.axis, radians)
    }

    /// Where the ankle must go for the toe to stay.
    #[inline(always)]
    fn ankle_after(&self, turn: LanesQuat) -> Lanes3 {
        self.toe + turn * self.lever
    }

    /// The radians that put the ankle `span` from the hip.
    #[inline(always)]
    fn pitch_for(&self, span: Lanes) -> Lanes {
        let gain = self.lever.cross((self.hip - self.toe).direction()).norm();
        let damping = (self.lever.norm() * SHORT_LEVER).max(Lanes::splat(f32::EPSILON));
        let step = gain / (gain * gain + damping * damping);
        let lowest = PITCH.start - (1.0 - self.on_heel) * RAISED_HEEL_SINK;
        let mut radians = Lanes::default();
        for _ in 0..ROUNDS {
            let excess = (self.ankle_after(self.turn(radians)) - self.hip).norm() - span;
            radians = (radians + excess * step).max(lowest).min(Lanes::splat(PITCH.end));
        }
        radians
    }
}
