//! Damped velocity, corrected by what it gets wrong on the most similar training gaps.

use std::cell::RefCell;

use nalgebra::{Quaternion, Vector4};
use rayon::prelude::*;

use super::Built;
use super::damped_velocity::DAMPED;
use super::nearest::Table;
use crate::base::{Code, Error, Result};
use crate::eval::inbetween::{Method, Prediction, Query, Training};
use crate::math::{Quat, Vec3};
use crate::motion::{Clip, Poses, Skeleton, world_positions, world_rotations};

/// How many training gaps are averaged. From 8 to 32 it makes little difference.
const NEIGHBOURS: usize = 16;
/// Seconds between training gaps, at least, so that the neighbours are not all one moment.
const SPACING_SECONDS: f32 = 1.0 / 6.0;
/// The spacing widens to keep to this many training gaps, which bounds time and memory.
const MOST_EXAMPLES: usize = 32_768;
/// How many joints are compared, the hips among them. More did not help.
const KEY_JOINTS: usize = 8;
/// About how many training poses the key joints are chosen on.
const SAMPLE_POSES: usize = 256;
/// Weight of the starting pose, relative to the displacement across the gap.
const POSE_WEIGHT: f32 = 0.7;
/// A velocity counts as the distance that it covers in this time.
const VELOCITY_SECONDS: f32 = 1.0 / 3.0;

pub(super) fn build(training: Training<'_>) -> Built<'_> {
    Ok(Box::new(Retrieval { training, library: RefCell::new(None) }))
}

struct Retrieval<'a> {
    training: Training<'a>,
    /// For the last gap asked about.
    library: RefCell<Option<Library<'a>>>,
}

impl Method for Retrieval<'_> {
    fn predict(&self, batch: &[Query]) -> Result<Vec<Option<Prediction>>> {
        let Some(&Query { gap, .. }) = batch.first() else { return Ok(Vec::new()) };
        let kept = self.library.take().filter(|library| library.gap == gap);
        let library = kept.map_or_else(|| Library::new(self.training, gap), Ok)?;
        let answers = batch.par_iter().map(|query| Some(library.answer(query).into())).collect();
        self.library.replace(Some(library));
        Ok(answers)
    }
}

/// The training gaps of one length, and a row of features for each.
struct Library<'a> {
    gap: usize,
    keys: Keys,
    examples: Vec<Example<'a>>,
    table: Table,
}

impl<'a> Library<'a> {
    fn new(training: Training<'a>, gap: usize) -> Result<Self> {
        let examples = Example::spread_over(training, gap);
        if examples.is_empty() {
            let message = format!(
                "retrieval has no training clip long enough for a gap of {gap} frames; change \
                 --train or --gaps, or leave it out of --methods"
            );
            return Err(Error::new(Code::InbetweenNoTraining, message));
        }
        let keys = Keys::far_apart(&examples);
        let mut table = Table::with_capacity(keys.width(), examples.len());
        for example in &examples {
            let (clip, (before, after)) = (example.clip, example.ends(gap));
            table.push(&keys.features(clip.skeleton(), &before, &after, clip.fps()));
        }
        Ok(Self { gap, keys, examples, table })
    }

    fn answer(&self, query: &Query) -> Poses {
        let features = self.keys.features(query.skeleton, &query.context, &query.target, query.fps);
        let mut poses = DAMPED.answer(query);
        let mut misses = Misses::none(&poses);
        for row in self.table.nearest(&features, NEIGHBOURS) {
            misses.add(&self.examples[row], &poses);
        }
        misses.correct(&mut poses, query.context.rotations_at(query.context.frames() - 1));
        poses
    }
}

/// A gap in a training clip, by the first frames of its context and of its hidden part.
struct Example<'a> {
    clip: &'a Clip,
    context: usize,
    hidden: usize,
}

impl<'a> Example<'a> {
    fn spread_over(Training { clips, protocol }: Training<'a>, gap: usize) -> Vec<Self> {
        // A velocity takes two frames. If the queries have none, the examples must have none.
        let seen = protocol.context.min(2);
        let starts = |clip: &'a Clip| {
            let starts = (0..clip.frames().saturating_sub(seen + gap))
                .step_by(clip.frames_in(SPACING_SECONDS).max(1));
            starts.map(move |context| Self { clip, context, hidden: context + seen })
        };
        let all = || clips.iter().flat_map(starts);
        all().step_by(all().count().div_ceil(MOST_EXAMPLES).max(1)).collect()
    }

    /// What a method would be shown: the context and the target.
    fn ends(&self, gap: usize) -> (Poses, Poses) {
        let (poses, target) = (self.clip.poses(), self.hidden + gap);
        (poses.slice(self.context..self.hidden), poses.slice(target..target + 1))
    }
}

/// The joints by which gaps are compared. The hips come first.
struct Keys(Vec<usize>);

impl Keys {
    /// Farthest-point sampling of joints, which finds feet, hands, head and knees without names.
    fn far_apart(examples: &[Example]) -> Self {
        let sample = examples.iter().step_by(examples.len().div_ceil(SAMPLE_POSES));
        let poses: Vec<&[Vec3]> = sample.map(|at| at.clip.positions_at(at.hidden)).collect();
        let mut keys = Vec::new();
        let mut clearances = vec![f32::INFINITY; poses[0].len()];
        let mut next = examples[0].clip.body.hips;
        while keys.len() < KEY_JOINTS.min(clearances.len()) {
            keys.push(next);
            for (joint, clearance) in clearances.iter_mut().enumerate() {
                let squares = poses.iter().map(|pose| (pose[joint] - pose[next]).norm_squared());
                *clearance = clearance.min(squares.sum());
            }
            let furthest =
                (0..clearances.len()).max_by(|&a, &b| clearances[a].total_cmp(&clearances[b]));
            next = furthest.unwrap_or(next);
        }
        Self(keys)
    }

    /// Three vectors for each key.
    fn width(&self) -> usize {
        9 * self.0.len()
    }

    /// Each key's displacement across the gap, starting velocity and starting place. All are
    /// lengths in the hips' space, so neither heading nor unit matters. The hips' motion is
    /// measured over the ground, and the others' from the hips.
    fn features(&self, skeleton: &Skeleton, before: &Poses, after: &Poses, fps: f64) -> Vec<f32> {
        let (joints, hips, frames) = (skeleton.len(), self.0[0], before.frames());
        let recent = before.slice(frames.saturating_sub(2)..frames);
        let (places, target) =
            (world_positions(skeleton, &recent), world_positions(skeleton, after));
        let last_row = places.len() - joints;
        let (previous, last) = (&places[..joints], &places[last_row..]);
        let to_hips = world_rotations(skeleton, &recent)[last_row + hips].inverse();
        let place =
            |pose: &[Vec3], key| pose[key] - if key == hips { last[hips] } else { pose[hips] };
        let vectors = self.0.iter().flat_map(|&key| {
            let start = place(last, key);
            let velocity = (start - place(previous, key)) * fps as f32;
            [place(&target, key) - start, velocity * VELOCITY_SECONDS, start * POSE_WEIGHT]
        });
        vectors.flat_map(|vector| <[f32; 3]>::from(to_hips * vector)).collect()
    }
}

/// Summed residuals of damped velocity on some examples, laid out like the poses that they correct.
struct Misses {
    count: usize,
    /// From the guess to the truth, as quaternions with `w` positive.
    turns: Vec<Vector4<f32>>,
    /// In each translated joint's own space at the last context frame, so that heading does not
    /// matter.
    shifts: Vec<Vec3>,
}

impl Misses {
    fn none(like: &Poses) -> Self {
        let turns = vec![Vector4::zeros(); like.rotations.len()];
        Self { count: 0, turns, shifts: vec![Vec3::zeros(); like.translations.len()] }
    }

    fn add(&mut self, example: &Example, like: &Poses) {
        let (clip, gap) = (example.clip, like.frames());
        let (before, after) = example.ends(gap);
        let guess = DAMPED.fill(&before, &after, gap, clip.fps());
        let truth = clip.poses().slice(example.hidden..example.hidden + gap);
        for ((sum, guess), truth) in
            self.turns.iter_mut().zip(&guess.rotations).zip(&truth.rotations)
        {
            let turn = guess.inverse() * truth;
            *sum += turn.coords * turn.w.signum();
        }
        let last = clip.poses().rotations_at(example.hidden - 1);
        for (frame, sums) in
            self.shifts.chunks_exact_mut(like.translated_joints().len()).enumerate()
        {
            for (sum, &joint) in sums.iter_mut().zip(like.translated_joints()) {
                let at = |poses: &Poses| poses.translation(clip.skeleton(), frame, joint);
                *sum += last[joint].inverse() * (at(&truth) - at(&guess));
            }
        }
        self.count += 1;
    }

    /// Applies the mean miss. `last` holds the rotations of the last frame of context.
    fn correct(&self, poses: &mut Poses, last: &[Quat]) {
        for (rotation, &sum) in poses.rotations.iter_mut().zip(&self.turns) {
            *rotation *= Quat::try_new(Quaternion::from(sum), 0.0).unwrap_or_else(Quat::identity);
        }
        let spaces: Vec<Quat> =
            poses.translated_joints().iter().map(|&joint| last[joint]).collect();
        let shifts = self.shifts.iter().zip(spaces.iter().cycle());
        for (translation, (sum, space)) in poses.translations.iter_mut().zip(shifts) {
            *translation += space * sum / self.count.max(1) as f32;
        }
    }
}
