use std::f32::consts::TAU;

use super::*;

const FPS: f32 = 60.0;

/// A root that walks along Z at `speed` and bobs, and a joint that swings once a second. `fault`
/// gives radians that are added to the swing, and a tenth as many metres of height.
fn swinging(frames: usize, speed: f32, fault: impl Fn(f32) -> f32) -> Clip {
    animate(&[None, Some(0)], (frames, FPS.into()), |seconds, joint| {
        let wave = 0.5 * libm::sinf(TAU * seconds + 1.0) + fault(seconds);
        match joint {
            0 => (Vec3::new(0.0, 1.0 + 0.1 * wave, speed * seconds), Quat::identity()),
            _ => (Vec3::y(), Quat::from_scaled_axis(Vec3::x() * wave)),
        }
    })
}

fn swings(clip: &Clip) -> Vec<f32> {
    (0..clip.frames()).map(|frame| clip.poses().rotations_at(frame)[1].scaled_axis().x).collect()
}

/// The largest second difference when the values are played round and round.
fn jolt(values: &[f32]) -> f32 {
    let at = |frame: usize| values[frame % values.len()];
    (0..values.len()).map(|f| (at(f) - 2.0 * at(f + 1) + at(f + 2)).abs()).fold(0.0, f32::max)
}

/// That of the sine alone.
const SMOOTH: f32 = 0.5 * (TAU / FPS) * (TAU / FPS);

#[test]
fn a_cycle_that_is_closed_loses_only_its_doubled_frame() {
    let whole = swings(&swinging(60, 1.0, |_| 0.0));
    for frames in [60, 61] {
        let clip = run(swinging(frames, 1.0, |_| 0.0), "loop", json!({}));
        assert_eq!(clip.frames(), 60);
        assert_eq!(codes(&clip, "loop").len(), frames - 60);
        assert!(swings(&clip).iter().zip(&whole).all(|(a, b)| (a - b).abs() < 2e-3));
    }
}

#[test]
fn differences_in_pose_and_in_velocity_are_closed_and_travel_is_kept() {
    let pose: fn(f32) -> f32 = |seconds| 0.2 * seconds;
    let velocity: fn(f32) -> f32 = |seconds| seconds * (1.0 - seconds);
    for (fault, degrees, degrees_a_second) in [(pose, 11.46, 0.0), (velocity, 0.0, 114.6)] {
        let open = swinging(61, 1.2, fault);
        assert!(jolt(&swings(&open)) > 4.0 * SMOOTH);
        let clip = run(open, "loop", json!({}));
        assert_eq!(clip.frames(), 60);
        assert!(jolt(&swings(&clip)) < 2.5 * SMOOTH);
        assert!(jolt(&clip.path(0).map(|at| at.y).collect::<Vec<_>>()) < 0.25 * SMOOTH);
        assert!((clip.positions_at(59)[0].z - 1.18).abs() < 1e-4);
        let measure = |name: &str| clip.measures[&format!("loop.{name}")];
        assert!((measure("travel_z_m") - 1.2).abs() < 1e-4);
        assert!((measure("pose_before_deg") - degrees).abs() < 0.01);
        assert!((measure("velocity_before_deg_per_s") - degrees_a_second).abs() < 1.0);
        assert!(measure("pose_after_deg") < 0.1 && measure("velocity_after_deg_per_s") < 10.0);
    }
}

#[test]
fn drift_on_the_spot_is_closed() {
    let clip = run(swinging(61, 0.05, |_| 0.0), "loop", json!({}));
    assert_eq!(clip.measures["loop.travel_z_m"], 0.0);
    assert!(jolt(&clip.path(0).map(|at| at.z).collect::<Vec<_>>()) < 3e-4);
}

#[test]
fn a_search_finds_a_whole_cycle_and_without_one_the_misfit_is_noted() {
    let open = swinging(85, 1.0, |_| 0.0);
    assert!(codes(&run(open.clone(), "loop", json!({})), "loop").contains(&"loop.far_apart"));
    let clip = run(open, "loop", json!({"search_s": 0.3}));
    assert_eq!((clip.frames(), codes(&clip, "loop")), (60, vec!["loop.cut"]));
}

#[test]
fn weight_scales_the_change_and_short_clips_pass() {
    let open = swinging(61, 1.0, |seconds| 0.2 * seconds);
    assert_eq!(
        run(open.clone(), "loop", json!({"weight": 0, "search_s": 1})).poses(),
        open.poses()
    );
    let half = run(open.clone(), "loop", json!({"weight": 0.5}));
    assert!((swings(&half)[0] - swings(&open)[0] - 0.05).abs() < 1e-4);
    for frames in 1..10 {
        let clip = run(swinging(frames, 1.0, |_| 0.0), "loop", json!({"search_s": 9}));
        assert_eq!(codes(&clip, "loop").contains(&"loop.too_short"), frames < 7);
    }
}

#[test]
fn a_walk_loops_whichever_joint_carries_it() {
    for name in [WALK, GAME_WALK] {
        let clip = run(run_defaults(sample(name), &["clean"]), "loop", json!({"search_s": 1}));
        let travel =
            Vec3::new(clip.measures["loop.travel_x_m"], 0.0, clip.measures["loop.travel_z_m"]);
        let (first, last) = (clip.positions_at(0), clip.positions_at(clip.frames() - 1));
        let (second, before) = (clip.positions_at(1), clip.positions_at(clip.frames() - 2));
        assert!(travel.norm() > 0.5, "{name}");
        for joint in clip.body.hips..first.len() {
            let usual = (second[joint] - first[joint] + last[joint] - before[joint]) / 2.0;
            assert!((first[joint] + travel - last[joint] - usual).norm() < 0.015, "{name} {joint}");
        }
    }
}
