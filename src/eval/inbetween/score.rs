//! Runs each method on each test window, and scores the result.

use rayon::prelude::*;

use super::baselines::hold;
use super::metrics::{Errors, Truth};
use super::spectrum::Transform;
use super::{Benchmark, Entrant, Prediction, Proceed, Query, Window};
use crate::base::{Code, Error, Result};
use crate::math::{Quat, make_continuous};

/// Windows. Enough to keep a model busy, while the frames in memory stay a few megabytes.
const BATCH: usize = 64;
/// A shorter quaternion stands for no rotation.
const SHORTEST_QUATERNION: f32 = 1e-6;

/// Enough to see whether the worst windows have something in common.
const WORST_WINDOWS: usize = 5;

pub(super) struct Score {
    pub(super) errors: Errors,
    /// There was no usable prediction, so the errors are those of zero velocity.
    pub(super) failed: bool,
    /// Some of the prediction's quaternions had to change sign.
    pub(super) flipped: bool,
}

impl Score {
    pub(super) fn l2p(&self) -> f64 {
        self.errors.l2p.mean().unwrap_or_default()
    }
}

/// One entrant's results at one gap.
#[derive(Default)]
pub(super) struct Scores {
    pub(super) all: Vec<Score>,
    /// The windows with the highest L2P, worst first. Their predictions are kept, since a method
    /// that was asked again might answer otherwise.
    pub(super) worst: Vec<(usize, Prediction)>,
}

impl Scores {
    fn extend(&mut self, batch: Vec<(Score, Prediction)>) {
        for (score, prediction) in batch {
            self.worst.push((self.all.len(), prediction));
            self.all.push(score);
        }
        self.worst.sort_by(|a, b| self.all[b.0].l2p().total_cmp(&self.all[a.0].l2p()));
        self.worst.truncate(WORST_WINDOWS);
    }
}

/// For each entrant, a score for each window.
pub(super) fn score(
    benchmark: &Benchmark,
    windows: &[Window],
    entrants: &[Entrant],
    gap: usize,
    proceed: Proceed,
) -> Result<Vec<Scores>> {
    let (context, weights) = (benchmark.protocol.context, benchmark.weights());
    let transform = Transform::new(gap);
    let mut scores: Vec<Scores> = entrants.iter().map(|_| Scores::default()).collect();
    for batch in windows.chunks(BATCH) {
        proceed()?;
        let truths: Vec<Truth> =
            batch.par_iter().map(|&window| Truth::new(window, context, gap, &transform)).collect();
        for (Entrant { name, method }, scores) in entrants.iter().zip(&mut scores) {
            let ask = |window| Query::new(window, context, gap, method.frames_past_target());
            let queries: Vec<Query> = batch.iter().map(ask).collect();
            let answers = method.predict(&queries)?;
            if answers.len() != queries.len() {
                let (got, asked) = (answers.len(), queries.len());
                let message = format!("`{name}` gave {got} answers for {asked} windows");
                return Err(Error::new(Code::InbetweenBadMethod, message));
            }
            let all = answers.into_par_iter().zip(&queries).zip(&truths);
            let judged = all.map(|((answer, query), truth)| judge(answer, query, truth, &weights));
            scores.extend(judged.collect());
        }
    }
    Ok(scores)
}

fn judge(
    answer: Option<Prediction>,
    query: &Query,
    truth: &Truth,
    weights: &[f64],
) -> (Score, Prediction) {
    let scored = answer.filter(|answer| is_usable(answer, query)).map(|mut prediction| {
        let flipped = continue_context(&mut prediction, query);
        (Score { errors: truth.errors(&prediction, weights), failed: false, flipped }, prediction)
    });
    // Finite local values can still overflow in forward kinematics.
    let is_finite =
        |(score, _): &(Score, _)| (score.errors.l2p + score.errors.foot_skate).sum.is_finite();
    scored.filter(is_finite).unwrap_or_else(|| {
        let held = hold(query).into();
        (Score { errors: truth.errors(&held, weights), failed: true, flipped: false }, held)
    })
}

fn is_usable(Prediction { poses, positions }: &Prediction, query: &Query) -> bool {
    let size = query.gap * query.skeleton.len();
    let mut points = poses.translations.iter().chain(positions.iter().flatten());
    poses.joints() == query.skeleton.len()
        && poses.rotations.len() == size
        && positions.as_ref().is_none_or(|positions| positions.len() == size)
        && poses
            .rotations
            .iter()
            .all(|q| (SHORTEST_QUATERNION..f32::MAX).contains(&q.coords.norm()))
        && points.all(|point| point.iter().all(|value| value.is_finite()))
}

/// Signs follow from the last frame of context, never from the truth. True if any changed.
fn continue_context(prediction: &mut Prediction, Query { context, .. }: &Query) -> bool {
    let (joints, rotations) = (context.joints(), &mut prediction.poses.rotations);
    let mut all = context.rotations_at(context.frames() - 1).to_vec();
    all.extend(rotations.iter().map(|q| Quat::new_normalize(q.into_inner())));
    let changes = make_continuous(&mut all, joints);
    rotations.copy_from_slice(&all[joints..]);
    changes > 0
}
