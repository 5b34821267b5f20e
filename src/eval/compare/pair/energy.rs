//! Errors in the candidate's energy balance, and in its energy against the reference's.

use super::clock::Clock;
use super::{Measure, Pair};
use crate::base::Code;
use crate::motion::Points;

pub(super) fn add(pair: &mut Pair, reference: &Points, candidate: &Points, clock: &Clock) {
    // Each counts from its first frame, since the zero of energy is a matter of choice.
    let gain = |totals: &Vec<f64>| -> Vec<f64> {
        let at = |(a, b, share): (usize, usize, f64)| totals[a] + (totals[b] - totals[a]) * share;
        clock.brackets().map(|bracket| at(bracket) - totals[0]).collect()
    };
    let [energy, work, lost] = accounts(candidate).map(|totals| totals.map(gain));
    if let (Some(own), Some(other)) = (&reference.energy, &energy) {
        let errors = own.iter().zip(other).map(|(now, gain)| (gain - (now - own[0])).abs());
        pair.add(Measure::EnergyError, errors);
    }
    if let (Some(energy), Some(work), Some(lost)) = (&energy, &work, &lost) {
        let residuals = (0..clock.frames).map(|k| (energy[k] - work[k] + lost[k]).abs());
        pair.add(Measure::EnergyBalance, residuals);
    } else if [reference, candidate].into_iter().flat_map(accounts).any(|it| it.is_some()) {
        let message = "left out the energy balance, which needs the candidate's `energy`, `work` \
                       and `dissipation`; save zeros for one that does not occur";
        pair.note(Code::CompareNoEnergy, message);
    }
}

/// Energy, work and dissipation.
pub(super) fn accounts(points: &Points) -> [Option<&Vec<f64>>; 3] {
    [&points.energy, &points.work, &points.dissipation].map(Option::as_ref)
}
