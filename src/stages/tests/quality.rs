use std::ops::Range;

use super::*;
use crate::math::make_continuous;
use crate::motion::{Role, Side};

/// Metres from the floor up to the toe joints of [`WALK`].
const SOLE: f32 = 0.017;

struct Measured(Clip);

impl Measured {
    fn of(clip: Clip) -> Self {
        Self(run_defaults(clip, &["quality"]))
    }

    fn get(&self, name: &str) -> Option<f32> {
        self.0.measures.get(&format!("quality.{name}")).copied()
    }

    #[track_caller]
    fn has(&self, name: &str, size: f32, tolerance: f32) -> &Self {
        let got = self.get(name).expect(name);
        assert!((got - size).abs() <= tolerance, "{}: {name} is {got}, not {size}", self.0.id());
        self
    }
}

/// The clip with `by(frame)` added to its root.
pub(super) fn moved(mut clip: Clip, by: impl Fn(usize) -> Vec3) -> Clip {
    let translated_joints = clip.poses().translated_joints().len();
    let roots = clip.poses_mut().translations.iter_mut().step_by(translated_joints);
    roots.enumerate().for_each(|(frame, root)| *root += by(frame));
    clip
}

pub(super) fn during(frames: Range<usize>, by: Vec3) -> impl Fn(usize) -> Vec3 {
    move |frame| if frames.contains(&frame) { by } else { Vec3::zeros() }
}

/// The first pose of [`WALK`], held for its 4 s at 30 fps.
fn standing() -> Clip {
    let mut clip = sample(WALK);
    let (first, frames) = (clip.poses().slice(0..1), clip.frames());
    clip.poses_mut().rotations = first.rotations.repeat(frames);
    clip.poses_mut().translations = first.translations.repeat(frames);
    clip
}

/// [`WALK`] with a limb turned about its own hinge until it is `degrees` past straight.
fn bent_back(limb: [Role; 3], frames: Range<usize>, degrees: f32) -> Clip {
    bent_back_in(sample(WALK), limb, frames, degrees)
}

pub(super) fn bent_back_in(
    source: Clip,
    limb: [Role; 3],
    frames: Range<usize>,
    degrees: f32,
) -> Clip {
    let mut clip = source.clone();
    let ([top, middle, end], joints) = (limb.map(|r| source.body.roles[&r]), clip.skeleton().len());
    for frame in frames {
        let at = source.positions_at(frame);
        let (upper, lower) = (at[middle] - at[top], at[end] - at[middle]);
        let hinge =
            source.world_rotation(frame, middle).inverse() * upper.cross(&lower).normalize();
        let turn = Quat::from_scaled_axis(hinge * -(upper.angle(&lower) + degrees.to_radians()));
        clip.poses_mut().rotations[frame * joints + middle] *= turn;
    }
    make_continuous(&mut clip.poses_mut().rotations, joints);
    clip
}

#[test]
fn clean_clips_are_quiet_and_unchanged() {
    for name in [WALK, GAME_WALK, "studio/run1_subject1", "studio/jump1_subject1"] {
        let found = Measured::of(sample(name));
        assert_eq!(found.0.poses(), sample(name).poses());
        for name in crate::quality::names() {
            let most = match name {
                "skate_m_per_s" | "root_drift_m_per_s" => 0.02,
                "floating_m" => SOLE + 0.001,
                "jitter_m" | "height_drift_m" => 0.0015,
                "skate_ratio" | "noise_ratio" | "pop_ratio" => 0.5,
                "pace_l_per_s" | "range_l" | "leg_length_m" => continue,
                _ => 0.0,
            };
            found.has(name, 0.0, most);
        }
        assert_eq!(found.get("pop_frame"), None);
    }
}

#[test]
fn a_run_has_no_pop_wherever_it_is_cut_and_at_any_rate() {
    for fps in [20, 30, 60] {
        let clip = run(sample("game/run1_subject4"), "resample", json!({"fps": fps}));
        for start in 0..fps {
            Measured::of(clip.slice(start..start + 8)).has("pop_m", 0.0, 0.0);
        }
    }
}

#[test]
fn a_glide_is_skate_and_drift_but_a_shuffle_is_only_skate() {
    for name in [WALK, GAME_WALK] {
        let step = Vec3::x() * 0.2 / sample(name).fps() as f32;
        Measured::of(moved(sample(name), |frame| step * frame as f32))
            .has("skate_m_per_s", 0.2, 0.01)
            .has("root_drift_m_per_s", 0.2, 0.01);
    }
    let to_and_fro = |frame: usize| Vec3::x() * 0.01 * (frame % 20).abs_diff(10) as f32;
    Measured::of(moved(standing(), to_and_fro)).has("skate_m_per_s", 0.3, 0.001).has(
        "root_drift_m_per_s",
        0.0,
        0.005,
    );
    let slip = |frame: usize| Vec3::z() * 0.02 * (frame.clamp(60, 75) - 60) as f32;
    Measured::of(moved(standing(), slip))
        .has("skate_m_per_s", 0.3 * 30.0 / 119.0, 0.001)
        .has("skate_frame", 67.0, 1.0)
        .has("root_drift_frame", 67.0, 1.0);
}

#[test]
fn a_walk_in_place_skates_unless_contacts_found_its_ground() {
    let mut clip = sample(WALK);
    let speed = hold_in_place(&mut clip).norm();
    assert!(Measured::of(clip.clone()).get("skate_m_per_s") > Some(0.7 * speed));
    Measured::of(run_defaults(clip, &["contacts"])).has("skate_m_per_s", 0.0, 0.02);
}

#[test]
fn hovering_floats_and_a_rising_floor_drifts() {
    Measured::of(moved(sample(WALK), during(0..120, Vec3::y() * 0.1)))
        .has("floating_m", SOLE + 0.1, 0.001)
        .has("height_drift_m", 0.0, 0.001)
        .has("skate_m_per_s", 0.0, 0.002);
    Measured::of(moved(sample(WALK), during(40..80, Vec3::y() * 0.1)))
        .has("floating_m", SOLE + 0.1, 0.001)
        .has("floating_frame", 60.0, 5.0);
    let sink = |frame: usize| Vec3::y() * -0.002 * (frame.clamp(40, 80) - 40) as f32;
    Measured::of(moved(standing(), sink)).has("height_drift_m", 0.08, 0.001).has(
        "height_drift_frame",
        80.0,
        15.0,
    );
}

#[test]
fn penetration_has_its_share_depths_and_longest_run() {
    let depth = |frame| match frame {
        10..16 => 0.02,
        50 => 0.1,
        40..58 => 0.05,
        100..110 => 0.005,
        _ => 0.0,
    };
    let sole = crate::contact::lowest_heights(&standing())[0];
    let clip = moved(standing(), |frame| Vec3::y() * -(sole + depth(frame)));
    Measured::of(clip.clone())
        .has("penetration_share", 0.2, 1e-6)
        .has("penetration_p50_m", 0.05, 1e-4)
        .has("penetration_p95_m", 0.05, 1e-4)
        .has("penetration_max_m", 0.1, 1e-4)
        .has("penetration_longest_s", 0.6, 1e-4)
        .has("penetration_frame", 50.0, 0.0);
    let lenient = run(clip, "quality", json!({"tolerance_m": 0.03}));
    Measured(lenient).has("penetration_share", 0.15, 1e-6);
}

#[test]
fn tremor_is_jitter_and_no_pop() {
    let tremor = |frame: usize| Vec3::x() * if frame.is_multiple_of(2) { 0.005 } else { -0.005 };
    for name in [WALK, GAME_WALK] {
        Measured::of(moved(sample(name), tremor))
            .has("jitter_m", 0.005, 3e-4)
            .has("pop_m", 0.0, 0.0);
    }
    let burst = |frame| if (70..76).contains(&frame) { tremor(frame) } else { Vec3::zeros() };
    Measured::of(moved(sample(WALK), burst)).has("jitter_frame", 72.5, 2.5);
}

#[test]
fn jumps_and_spikes_are_pops() {
    let aside = Vec3::x() * 0.3;
    for (frames, first, count) in [(50..120, 50.0, 1.0), (50..51, 50.0, 1.0), (0..1, 1.0, 1.0)] {
        Measured::of(moved(sample(WALK), during(frames, aside)))
            .has("pop_m", 0.3, 0.02)
            .has("pop_frame", first + 0.5, 0.5)
            .has("pops_per_s", count / 4.0, 1e-3);
    }
    Measured::of(moved(sample(WALK), during(30..90, aside / 4.0))).has("pops_per_s", 0.5, 1e-3);
}

#[test]
fn hips_without_their_role_still_show_a_pop_but_are_no_landmark() {
    let mut clip = moved(sample(WALK), during(60..usize::MAX, Vec3::x() * 0.2));
    let pop = Measured::of(clip.clone()).get("pop_ratio").unwrap();
    clip.body.roles.remove(&Role::Hips);
    Measured::of(clip).has("pop_ratio", pop, 0.02 * pop);

    let mut clip = sample(GAME_WALK);
    let floating = Measured::of(clip.clone()).get("floating_m").unwrap();
    assert_ne!(std::mem::take(&mut clip.body.hips), 0, "the root lies on the floor");
    clip.body.roles.remove(&Role::Hips);
    Measured::of(moved(clip, |_| Vec3::y() * 0.2)).has("floating_m", floating + 0.2, 0.005);
}

#[test]
fn a_longer_thigh_is_stretch_but_travelling_hips_are_not() {
    let mut clip = sample(GAME_WALK);
    let (skeleton, knee) = (clip.skeleton().clone(), clip.body.roles[&Role::Knee(Side::Left)]);
    let mut translated_joints = [clip.poses().translated_joints(), &[knee]].concat();
    translated_joints.sort_unstable();
    translated_joints.dedup();
    let poses = clip.poses_mut();
    poses.set_translated_joints(&skeleton, translated_joints);
    let index = 70 * poses.translated_joints().len() + poses.slot(knee).unwrap();
    poses.translations[index] += skeleton[knee].offset.normalize() * 0.03;
    Measured::of(clip).has("bone_stretch_m", 0.03, 1e-5).has("bone_stretch_frame", 70.0, 0.0);
}

#[test]
fn a_limb_is_backwards_for_a_frame_or_throughout() {
    for side in Side::BOTH {
        let leg = [Role::Hip, Role::Knee, Role::Ankle].map(|role| role(side));
        let arm = [Role::Shoulder, Role::Elbow, Role::Wrist].map(|role| role(side));
        for (limb, name, other) in [(leg, "knee", "elbow"), (arm, "elbow", "knee")] {
            let degrees = format!("{name}_backward_deg");
            Measured::of(bent_back(limb, 33..34, 20.0))
                .has(&degrees, 20.0, 0.5)
                .has(&format!("{name}_backward_frame"), 33.0, 0.0)
                .has(&format!("{other}_backward_deg"), 0.0, 0.0);
            Measured::of(bent_back(limb, 0..120, 35.0)).has(&degrees, 35.0, 0.5);
        }
    }
}

#[test]
fn what_cannot_be_measured_is_left_out() {
    let lone = animate(&[None], (1, 30.0), |_, _| (Vec3::y(), Quat::identity()));
    let found = Measured::of(lone);
    found.has("floating_m", 1.0, 0.0);
    for name in ["skate_m_per_s", "jitter_m", "pop_m", "knee_backward_deg"] {
        assert_eq!(found.get(name), None);
    }
}
