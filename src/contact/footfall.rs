//! Naming a gait by the order in which the feet land, after Hildebrand's limb phases.

use std::ops::Range;

use crate::math::stats::mean;
use crate::motion::GaitName;

/// The share of a cycle within which two feet land together.
const TOGETHER: f32 = 0.1;
/// The share of a cycle by which left and right may be off half a cycle apart in a symmetrical gait.
const ALTERNATING: f32 = 0.13;
/// The same for two legs, which have no gallop to be told from.
const STEPPING: f32 = 0.3;
/// The share of a cycle in the air above which a gait has a flight. Less is a missed contact.
const FLIGHT: f32 = 0.06;
/// The same, above which it has one even if the hips were keyed level.
const LONG_FLIGHT: f32 = 0.42;
/// The share of a cycle for which a foot is down, above which four legs walk whatever their order.
const SLOW: f32 = 0.62;

/// `feet` tells for each frame whether the foot whose cycle it is, and then the other, is down. `fore`
/// is the same for an animal's forefeet. `rises` holds the hips' height in each frame of the cycle, less
/// its trend. `None` if some foot does not land exactly once.
pub(super) fn name(
    cycle: Range<usize>,
    feet: [&[bool]; 2],
    fore: Option<[&[bool]; 2]>,
    rises: &[f32],
) -> Option<GaitName> {
    let share = |frames: usize| frames as f32 / cycle.len() as f32;
    let phase = |down: &[bool]| {
        // A foot that lands with the first may be a frame early in one cycle and late in the next.
        let mut strikes = cycle.clone().filter(|&frame| down[frame] && !down[frame - 1]);
        let is_near_an_end = |frame: usize| apart(share(frame - cycle.start), 0.0) < TOGETHER;
        match (strikes.next(), strikes.next(), strikes.next()) {
            (Some(only), None, _) => Some(share(only - cycle.start)),
            (Some(first), Some(last), None) if is_near_an_end(first) && is_near_an_end(last) => {
                Some(0.0)
            }
            _ => None,
        }
    };
    let Some([near, far]) = fore else {
        let in_air = |frame: usize| !feet[0][frame] && !feet[1][frame];
        let rise = |flying: bool| {
            let frames = cycle.clone().zip(rises).filter(|&(frame, _)| in_air(frame) == flying);
            mean(frames.map(|(_, &rise)| rise))
        };
        // A run throws the body up between steps. A walk vaults over its leg, and is lowest there.
        let gap = share(cycle.clone().filter(|&frame| in_air(frame)).count());
        let flight = if gap > LONG_FLIGHT || rise(true) >= rise(false) { gap } else { 0.0 };
        return two_legged(phase(feet[1]), flight, !feet[1][cycle.clone()].contains(&true));
    };
    let duty = share(feet[0][cycle.clone()].iter().filter(|&&down| down).count());
    let in_air = |&frame: &usize| [feet[0], feet[1], near, far].iter().all(|down| !down[frame]);
    let flies = share(cycle.clone().filter(in_air).count()) > FLIGHT;
    Some(four_legged([phase(feet[1])?, phase(near)?, phase(far)?], duty, flies))
}

/// The distance between two phases, from 0 to a half.
fn apart(a: f32, b: f32) -> f32 {
    (a - b).abs().min(1.0 - (a - b).abs())
}

fn two_legged(other: Option<f32>, flight: f32, is_one_foot: bool) -> Option<GaitName> {
    let flies = flight > FLIGHT;
    match other {
        None => is_one_foot.then_some(GaitName::Hop),
        Some(other) if apart(other, 0.5) < STEPPING => {
            Some(if flies { GaitName::Run } else { GaitName::Walk })
        }
        Some(_) => flies.then_some(GaitName::Jump),
    }
}

/// The phases are those of the other hind foot, the forefoot on the same side, and the far forefoot.
fn four_legged([hind, near, far]: [f32; 3], duty: f32, flies: bool) -> GaitName {
    let together = |a, b| apart(a, b) < TOGETHER;
    if apart(hind, 0.5) < ALTERNATING && apart(near, far) > 0.5 - ALTERNATING || duty > SLOW {
        let couplets = [(far, GaitName::Trot), (near, GaitName::Pace)].into_iter();
        let mut found = couplets.filter(|&(fore, _)| duty <= SLOW && together(fore, 0.0));
        return found.next().map_or(GaitName::Walk, |(_, name)| name);
    }
    if !flies {
        GaitName::Walk
    } else if together(hind, 0.0) && together(near, far) {
        GaitName::Bound
    } else if (together(far, 0.0) || together(near, hind)) && !together(hind, 0.0) {
        GaitName::Canter
    } else {
        GaitName::Gallop
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Down for `duty` frames in every 40, from frame `strike` on.
    fn foot(strike: usize, duty: usize) -> Vec<bool> {
        (0..120).map(|frame| (frame + 40 - strike) % 40 < duty).collect()
    }

    #[test]
    fn four_legged_gaits_are_told_by_their_footfalls() {
        use GaitName::*;
        for (want, duty, strikes) in [
            (Walk, 27, [20, 8, 28]),
            (Trot, 17, [20, 21, 1]),
            (Pace, 18, [20, 39, 19]),
            (Canter, 12, [12, 13, 24]),
            (Gallop, 9, [5, 24, 18]),
            (Bound, 10, [1, 19, 20]),
        ] {
            let ([other, near, far], own) = (strikes.map(|at| foot(at, duty)), foot(0, duty));
            assert_eq!(name(40..80, [&own, &other], Some([&near, &far]), &[0.0; 40]), Some(want));
        }
        let (own, other, still) = (foot(0, 27), foot(20, 27), foot(0, 40));
        assert_eq!(name(40..80, [&own, &other], Some([&own, &still]), &[0.0; 40]), None);
    }

    #[test]
    fn a_gap_between_steps_is_a_flight_only_if_the_hips_are_up() {
        let feet = [foot(0, 14), foot(20, 14)];
        for (want, in_gap) in [(GaitName::Run, 0.03), (GaitName::Walk, -0.03)] {
            let rises = Vec::from_iter((0..40).map(|at| if at % 20 < 14 { 0.0 } else { in_gap }));
            assert_eq!(name(40..80, [&feet[0], &feet[1]], None, &rises), Some(want));
        }
    }

    #[test]
    fn two_legs_walk_run_jump_or_hop() {
        use GaitName::*;
        for (want, duty, other) in [
            (Some(Walk), 24, foot(20, 24)),
            (Some(Run), 14, foot(20, 14)),
            (Some(Jump), 25, foot(1, 25)),
            (Some(Hop), 20, foot(0, 0)),
            (None, 20, foot(0, 40)),
        ] {
            assert_eq!(name(40..80, [&foot(0, duty), &other], None, &[0.0; 40]), want);
        }
    }
}
