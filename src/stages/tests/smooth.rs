use std::f32::consts::{FRAC_1_SQRT_2, TAU};

use super::*;
use crate::math::angle_between;

#[test]
fn a_sine_keeps_its_phase_in_place_and_in_angle() {
    // The swing is about a half turn, where Euler angles would wrap.
    let sway = |hz: f32, gain: f32| {
        animate(&[None], (241, 120.0), |time, _| {
            let wave = 0.2 * gain * libm::sinf(TAU * hz * time);
            (Vec3::x() * wave, Quat::from_scaled_axis(Vec3::y() * (TAU / 2.0 + wave)))
        })
    };
    for (hz, gain) in [(1.0, 1.0), (8.0, FRAC_1_SQRT_2), (50.0, 0.0)] {
        let (got, want) = (run(sway(hz, 1.0), "smooth", json!({"cutoff_hz": 8})), sway(hz, gain));
        assert!(largest_distance(got.world_positions(), want.world_positions()) < 1e-3, "{hz}");
        let mut pairs = got.poses().rotations.iter().zip(&want.poses().rotations);
        assert!(pairs.all(|(a, b)| angle_between(a, b) < 1e-3), "{hz} Hz");
    }
}

#[test]
fn a_cutoff_past_half_the_rate_changes_nothing_and_says_so() {
    let clip = run(sample(WALK), "smooth", json!({"cutoff_hz": 20}));
    assert_eq!(clip.poses(), sample(WALK).poses());
    assert_eq!(codes(&clip, "smooth"), ["smooth.rate_too_low"]);
}
