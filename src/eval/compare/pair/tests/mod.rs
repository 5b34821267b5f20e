//! Each measure against a closed form.

mod clips;
mod contacts;
mod files;
mod points;
mod times;

use super::{Measure, Pair, PairOptions, Track, pair};
use crate::base::Result;
use crate::math::Vec3;
use crate::motion::Points;

/// `at` gives the points at a time in seconds.
fn moving<const N: usize>(frames: usize, fps: f64, at: impl Fn(f32) -> [[f32; 3]; N]) -> Points {
    let positions = (0..frames).flat_map(|frame| at((frame as f64 / fps) as f32)).map(Vec3::from);
    Points { positions: positions.collect(), points: N, fps, ..Points::default() }
}

/// One point at 1 m/s.
fn line(frames: usize, fps: f64) -> Points {
    moving(frames, fps, |t| [[t, 0.0, 0.0]])
}

fn with(reference: &Points, candidate: &Points, options: &PairOptions) -> Result<Pair> {
    pair(&Track::Points(reference.clone()), &Track::Points(candidate.clone()), options)
}

fn compared(reference: &Points, candidate: &Points) -> Pair {
    with(reference, candidate, &PairOptions::default()).unwrap()
}

fn refusal(reference: &Points, candidate: &Points) -> String {
    with(reference, candidate, &PairOptions::default()).unwrap_err().code().to_owned()
}

fn curve(pair: &Pair, measure: Measure) -> Option<&[f32]> {
    pair.curves.iter().find(|curve| curve.measure == measure).map(|curve| &curve.values[..])
}

#[track_caller]
fn assert_curve(pair: &Pair, measure: Measure, wanted: &[f32]) {
    let found = curve(pair, measure).unwrap();
    let is_near = |(a, b): (&f32, &f32)| (a - b).abs() <= 1e-4 * b.max(1.0);
    assert!(
        found.len() == wanted.len() && found.iter().zip(wanted).all(is_near),
        "{measure} is {found:?}, not {wanted:?}"
    );
}

fn codes(pair: &Pair) -> Vec<&str> {
    pair.notes.iter().map(|note| note.code()).collect()
}

#[test]
fn measures_are_in_order_and_known_by_name() {
    assert!(Measure::ALL.is_sorted());
    for measure in Measure::ALL {
        assert_eq!(measure.name().parse(), Ok(measure));
        assert!(
            include_str!("../../../../../docs/reference/evaluation.md")
                .contains(&format!("| `{measure}` |"))
        );
    }
    assert!("position_rmse".parse::<Measure>().unwrap_err().contains("`position_rmse_m`"));
}
