//! How long clips last before they first fail, by Kaplan and Meier's estimate.

use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Survival {
    /// One for each time at which some clip failed. The share is 1 before the first.
    pub(crate) steps: Vec<Step>,
    /// The clips that ended without failing.
    pub(crate) censored: usize,
    /// The first time at which the surviving share is at most a half.
    pub(crate) median_s: Option<f64>,
    /// The latest failure or censoring time.
    pub(crate) end_s: f64,
}

#[derive(Serialize)]
pub(crate) struct Step {
    pub(crate) time_s: f64,
    /// Those that had neither failed nor ended before.
    at_risk: usize,
    failed: usize,
    pub(crate) share: f64,
}

impl Survival {
    /// Each clip has a time, and whether it failed then or was censored.
    pub(super) fn of(mut clips: Vec<(f64, bool)>) -> Self {
        /// A product of fractions may miss an exact half by this much.
        const ROUNDING: f64 = 1e-9;
        clips.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut steps, mut at_risk, mut share) = (Vec::new(), clips.len(), 1.0);
        for together in clips.chunk_by(|a, b| a.0 == b.0) {
            let failed = together.iter().filter(|(_, failed)| *failed).count();
            if failed > 0 {
                share *= (at_risk - failed) as f64 / at_risk as f64;
                steps.push(Step { time_s: together[0].0, at_risk, failed, share });
            }
            at_risk -= together.len();
        }
        Self {
            censored: clips.iter().filter(|(_, failed)| !failed).count(),
            median_s: steps.iter().find(|at| at.share <= 0.5 + ROUNDING).map(|at| at.time_s),
            end_s: clips.last().map_or(0.0, |(time_s, _)| *time_s),
            steps,
        }
    }
}
