//! A share of answers, with an interval that allows for their dependence.
//!
//! Answers of one viewer resemble one another, and so do those about one take. The variance is
//! therefore clustered both ways (Cameron, Gelbach and Miller, 2011). It gives an effective number of
//! answers for Wilson's interval, which stays within 0 and 1 and does not close up when all agree.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::eval::summary::{FEWEST_CLIPS, Interval};

/// One viewer shows nothing of how viewers differ.
pub(crate) const FEWEST_VIEWERS: usize = 2;
/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.96;

pub(super) struct Vote<'a> {
    pub(super) viewer: usize,
    pub(super) take: &'a str,
    /// From 0 to 1.
    pub(super) value: f64,
}

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Share {
    pub(crate) share: f64,
    /// Of 95%. `None` if there are too few viewers or takes.
    pub(crate) interval: Option<Interval>,
    pub(crate) answers: usize,
    pub(crate) viewers: usize,
    pub(crate) takes: usize,
}

impl Share {
    /// `None` if there are no votes.
    pub(super) fn of(votes: &[Vote]) -> Option<Self> {
        let (first, count) = (votes.first()?, votes.len() as f64);
        let share = votes.iter().map(|vote| vote.value).sum::<f64>() / count;
        let (by_viewer, viewers) = clustered(votes, share, |vote| vote.viewer);
        let (by_take, takes) = clustered(votes, share, |vote| vote.take);
        let (by_both, _) = clustered(votes, share, |vote| (vote.viewer, vote.take));
        // The difference can come out too small by chance, so no single clustering may exceed it.
        let variance = (by_viewer + by_take - by_both).max(by_viewer).max(by_take).max(by_both);
        let clusters = viewers.min(takes);
        let interval = (viewers >= FEWEST_VIEWERS && takes >= FEWEST_CLIPS).then(|| {
            if votes.iter().all(|vote| vote.value == first.value) {
                // Nothing shows how alike a cluster's answers are, so each cluster counts as one.
                return wilson(share, clusters as f64, Z);
            }
            let effective = (share * (1.0 - share) / variance).min(count);
            wilson(share, effective, student(clusters - 1))
        });
        Some(Self { share, interval, answers: votes.len(), viewers, takes })
    }
}

/// The variance of `mean` if only the clusters are independent, and their number.
fn clustered<'a, K: Ord>(
    votes: &[Vote<'a>],
    mean: f64,
    cluster: impl Fn(&Vote<'a>) -> K,
) -> (f64, usize) {
    let mut residuals = BTreeMap::<K, f64>::new();
    votes.iter().for_each(|vote| *residuals.entry(cluster(vote)).or_default() += vote.value - mean);
    let (clusters, count) = (residuals.len() as f64, votes.len() as f64);
    let squares: f64 = residuals.values().map(|sum| sum * sum).sum();
    (squares / (count * count) * clusters / (clusters - 1.0).max(1.0), residuals.len())
}

fn wilson(share: f64, count: f64, quantile: f64) -> Interval {
    let pull = quantile * quantile / count;
    let middle = (share + pull / 2.0) / (1.0 + pull);
    let reach = (pull * share * (1.0 - share) + pull * pull / 4.0).sqrt() / (1.0 + pull);
    Interval { low: (middle - reach).max(0.0) as f32, high: (middle + reach).min(1.0) as f32 }
}

/// The 97.5th percentile of Student's t, to within 0.5%, for 1 degree of freedom or more.
fn student(degrees: usize) -> f64 {
    const FIRST: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
    let series = |degrees: f64| Z + 2.372 / degrees + 3.2 / (degrees * degrees);
    FIRST.get(degrees - 1).copied().unwrap_or_else(|| series(degrees as f64))
}
