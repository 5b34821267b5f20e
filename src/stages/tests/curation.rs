//! `cut`, `smooth` by noise and the ready filter, on clips with planted faults.

use std::ops::Range;

use super::quality::{bent_back_in, during, moved};
use super::*;
use crate::motion::{Role, Side};
use crate::testing::corpus;

const RUN: &str = "studio/run1_subject1";
const LEFT_LEG: [Role; 3] =
    [Role::Hip(Side::Left), Role::Knee(Side::Left), Role::Ankle(Side::Left)];

/// The stages of `pipelines/clean.toml` whose `op` is wanted. A clip that is set aside gives none.
fn ready(clip: Clip, is_wanted: impl Fn(&str) -> bool) -> Vec<Clip> {
    let recipe: Value = toml::from_str(include_str!("../../../pipelines/clean.toml")).unwrap();
    let mut clips = vec![clip];
    for mut options in recipe["stage"].as_array().unwrap().clone() {
        let op = options.as_object_mut().unwrap().remove("op").unwrap();
        if let Some(op) = op.as_str().filter(|op| is_wanted(op)) {
            let stage = build(op, options);
            let apply = |clip| crate::stages::working::apply(&*stage, clip, &Limits::default());
            clips = clips.into_iter().flat_map(apply).flatten().collect();
        }
    }
    clips
}

/// What is left with no repair, which would hide a fault.
fn judged(clip: Clip) -> Vec<Clip> {
    ready(clip, |op| ["cut", "contacts", "quality", "filter"].contains(&op))
}

fn frozen(mut clip: Clip, frames: Range<usize>) -> Clip {
    let held = clip.poses().slice(frames.start..frames.start + 1);
    let (joints, moving) = (held.rotations.len(), held.translations.len());
    let poses = clip.poses_mut();
    for frame in frames {
        poses.rotations[frame * joints..][..joints].copy_from_slice(&held.rotations);
        poses.translations[frame * moving..][..moving].copy_from_slice(&held.translations);
    }
    poses.make_continuous();
    clip
}

/// White noise on every joint, with a standard deviation of `degrees` about each axis.
fn noisy(mut clip: Clip, degrees: f32) -> Clip {
    let mut state = 1_u32;
    let mut uniform = |_, _| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state as f32 / u32::MAX as f32 - 0.5) * 12_f32.sqrt()
    };
    for turn in &mut clip.poses_mut().rotations {
        *turn *= Quat::new(Vec3::from_fn(&mut uniform) * degrees.to_radians());
    }
    clip
}

/// The left arm swings by 60 degrees at `frame`, and stays so.
fn arm_popped(mut clip: Clip, frame: usize) -> Clip {
    let [top, end] = [Role::Shoulder, Role::Wrist].map(|role| clip.body.roles[&role(Side::Left)]);
    let arm = clip.positions_at(frame)[end] - clip.positions_at(frame)[top];
    let axis = clip.world_rotation(frame, top).inverse() * arm.cross(&Vec3::x()).normalize();
    let joints = clip.skeleton().len();
    let turns = clip.poses_mut().rotations[frame * joints + top..].iter_mut().step_by(joints);
    turns.for_each(|turn| *turn *= Quat::new(axis * 60_f32.to_radians()));
    clip
}

fn scaled(mut clip: Clip, by: f32) -> Clip {
    clip.rest_pose_mut().iter_mut().for_each(|joint| joint.offset *= by);
    clip.poses_mut().translations.iter_mut().for_each(|at| *at *= by);
    clip.body.contact_points.iter_mut().for_each(|point| point.offset *= by);
    clip.body.leg_length *= by;
    clip
}

fn error(clip: &Clip, truth: &Clip) -> f32 {
    clip.world_positions().iter().zip(truth.world_positions()).map(|(a, b)| (a - b).norm()).sum()
}

fn spans(pieces: &[Clip]) -> Vec<&str> {
    pieces.iter().map(|piece| piece.id().rsplit_once('@').unwrap().1).collect()
}

#[test]
fn sound_clips_are_neither_cut_nor_smoothed_nor_set_aside() {
    for name in [WALK, GAME_WALK, RUN, "game/run1_subject4", "studio/jump1_subject1"] {
        let wanted = |op: &str| ["cut", "smooth", "quality", "filter"].contains(&op);
        let [kept] = ready(sample(name), wanted).try_into().unwrap();
        assert_eq!((kept.id(), kept.poses()), (sample(name).id(), sample(name).poses()));
    }
}

#[test]
fn a_take_is_cut_at_each_kind_of_fault_and_its_parts_are_exact() {
    let walk = || sample(WALK);
    for (clip, fault, wanted) in [
        (moved(walk(), during(60..120, Vec3::x() * 0.15)), "a pop (1.967 s)", ["0-56", "64-120"]),
        (arm_popped(walk(), 60), "a pop (1.967 s)", ["0-56", "64-120"]),
        (frozen(walk(), 50..70), "a freeze (1.667 s)", ["0-47", "74-120"]),
        (bent_back_in(walk(), LEFT_LEG, 50..70, 60.0), "a broken limb", ["0-46", "74-120"]),
    ] {
        let pieces = run_all(vec![clip.clone()], "cut", json!({}));
        assert_eq!(spans(&pieces), wanted, "{fault}");
        let start = clip.frames() - pieces[1].frames();
        assert_eq!(*pieces[1].poses(), clip.poses().slice(start..clip.frames()));
        assert_eq!(pieces[1].source_time_s(0), clip.source_time_s(start));
        assert!(pieces[1].notes().last().unwrap().to_string().contains(fault), "{fault}");
    }
}

#[test]
fn short_parts_are_dropped_and_a_take_with_no_other_is_set_aside() {
    let clip = moved(sample(WALK), during(20..40, Vec3::x()));
    assert_eq!(spans(&run_all(vec![clip.clone()], "cut", json!({}))), ["44-120"]);
    let all = run_all(vec![clip.clone()], "cut", json!({"min_length_s": 0, "margin_s": 0}));
    assert_eq!(spans(&all), ["0-19", "21-39", "41-120"]);
    for options in [json!({"min_length_s": 3}), json!({"margin_s": 1e30})] {
        let refusal = try_run(clip.clone(), "cut", options).unwrap_err().to_string();
        assert!(refusal.contains("a pop (0.633 s), a pop (1.300 s), and no sound"), "{refusal}");
    }
}

#[test]
fn a_blow_with_a_wind_up_and_a_closing_hold_are_no_faults() {
    let reach = |frame: usize| [0.0, 0.1, 0.5, 0.6][frame.clamp(59, 62) - 59];
    for clip in
        [moved(sample(WALK), |frame| Vec3::x() * reach(frame)), frozen(sample(WALK), 105..120)]
    {
        assert_eq!(run(clip, "cut", json!({})).frames(), 120);
    }
}

#[test]
fn more_noise_gets_a_lower_cutoff_and_most_of_it_goes() {
    for name in [WALK, GAME_WALK, RUN] {
        let truth = sample(name);
        let [slight, strong] = [0.5, 3.0].map(|degrees| {
            let rough = noisy(truth.clone(), degrees);
            let smooth = run(rough.clone(), "smooth", json!({"cutoff_hz": "auto"}));
            assert_eq!(codes(&smooth, "smooth"), ["smooth.noise"]);
            let left = error(&smooth, &truth) / error(&rough, &truth);
            assert!(left < 0.8, "{name}, {degrees}: {left}");
            assert!(crate::quality::noise_and_cutoff(&smooth).is_none(), "{name}, {degrees}");
            crate::quality::noise_and_cutoff(&rough).unwrap().1
        });
        // The generated walks hold so little above the lowest cut-off that it suits any noise.
        let is_lowest = name != RUN && slight == 3.0 && strong == 3.0;
        assert!(strong < slight || is_lowest, "{name}: {strong} and {slight} Hz");
    }
}

#[test]
fn the_size_of_noise_is_measured_in_metres() {
    let rough = noisy(sample(WALK), 1.0);
    let (truth, noise) = (sample(WALK), crate::quality::noise_and_cutoff(&rough).unwrap().0);
    let pairs = rough.world_positions().iter().zip(truth.world_positions());
    let square = crate::math::stats::mean(pairs.map(|(a, b)| (a - b).norm_squared())).unwrap();
    assert!((noise.size / square.sqrt() - 1.0).abs() < 0.25, "{noise:?}, {}", square.sqrt());
}

#[test]
fn relative_measures_are_the_same_for_a_body_of_any_size() {
    let rough = moved(noisy(sample(WALK), 1.0), during(60..120, Vec3::x() * 0.5));
    let [small, large] =
        [0.25, 4.0].map(|by| run_defaults(scaled(rough.clone(), by), &["quality"]).measures);
    for name in ["skate_ratio", "noise_ratio", "pop_ratio", "pace_l_per_s", "range_l"] {
        let key = format!("quality.{name}");
        assert!(small[&key] > 0.0 && (large[&key] / small[&key] - 1.0).abs() < 1e-3, "{name}");
    }
    assert_eq!(large["quality.leg_length_m"], 16.0 * small["quality.leg_length_m"]);
}

type Plant = fn(Clip) -> Clip;

/// Each fault with the least share of real stretches in which it must be found.
const PLANTED: [(&str, f32, Plant); 9] = [
    ("teleport", 0.95, |clip| {
        let (frames, leg) = (clip.frames(), clip.body.leg_length);
        moved(clip, during(frames / 2..frames, Vec3::x() * 0.2 * leg))
    }),
    ("limb pop", 0.85, |clip| {
        let middle = clip.frames() / 2;
        arm_popped(clip, middle)
    }),
    ("freeze", 0.95, |clip| {
        let (middle, length) = (clip.frames() / 2, clip.frames_in(0.3));
        frozen(clip, middle..middle + length)
    }),
    ("backward knee", 0.95, |clip| {
        let (middle, length) = (clip.frames() / 2, clip.frames_in(0.3));
        bent_back_in(clip, LEFT_LEG, middle..middle + length, 60.0)
    }),
    ("noise", 0.95, |clip| noisy(clip, 1.0)),
    ("glide", 0.7, |clip| {
        let (fps, leg) = (clip.fps() as f32, clip.body.leg_length);
        let round = |time: f32| Vec3::new(libm::cosf(2.0 * time), 0.0, libm::sinf(2.0 * time));
        moved(clip, |frame| round(frame as f32 / fps) * 0.5 * leg)
    }),
    ("single frame", 1.0, |clip| clip.slice(0..1)),
    ("frozen pose", 1.0, |clip| frozen(clip.slice(0..clip.frames_in(0.8)), 0..clip.frames_in(0.8))),
    ("absurd size", 1.0, |clip| scaled(clip, 100.0)),
];

#[test]
fn the_ready_filter_catches_every_planted_fault_in_a_walk() {
    for (fault, _, plant) in PLANTED {
        assert!(judged(plant(sample(WALK))).iter().all(|part| part.frames() < 60), "{fault}");
    }
}

fn real_clips(folders: &[&str]) -> Vec<Clip> {
    let mut files = Vec::new();
    for folder in folders {
        files.extend(std::fs::read_dir(corpus(folder)).unwrap().map(|file| file.unwrap().path()));
    }
    files.retain(|file| file.extension().is_some_and(|e| e == "bvh" || e == "glb" || e == "gltf"));
    files.sort();
    let clips = files.iter().flat_map(crate::load_all).flatten();
    clips.map(|clip| run_defaults(clip, &["clean"])).collect()
}

/// The figures of docs/reference/accuracy.md.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_stretches_are_kept_and_their_planted_faults_are_caught() {
    let folders = ["accad", "bandai_namco", "cmu", "lafan1", "rokoko", "vicon_motionbuilder"];
    let takes = real_clips(&folders);
    let mut stretches = Vec::new();
    for take in takes.iter().filter(|take| take.frames() >= take.frames_in(1.0)) {
        let (length, step) = (take.frames_in(3.0).min(take.frames()), take.frames_in(60.0));
        let spare = take.frames() - length;
        let starts = (spare % step / 2..=spare).step_by(step);
        stretches.extend(starts.map(|start| take.piece(start..start + length)));
    }
    let is_whole = |clip: Clip, frame: usize| {
        let time = clip.source_time_s(frame);
        let holds = |part: &Clip| {
            (part.source_time_s(0)..part.source_time_s(part.frames())).contains(&time)
        };
        judged(clip).iter().any(holds)
    };
    let is_lost =
        |clip: &&Clip| judged((*clip).clone()).first().map(Clip::frames) != Some(clip.frames());
    let lost: Vec<&str> = stretches.iter().filter(is_lost).map(Clip::id).collect();
    println!("of {} sound stretches, lost {lost:?}", stretches.len());
    let recalls = PLANTED.map(|(fault, least, plant)| {
        let spoilt = stretches.iter().map(|clip| plant(clip.clone()));
        let caught = spoilt.filter(|clip| !is_whole(clip.clone(), clip.frames() / 2)).count();
        println!("{fault}: {caught}");
        (fault, caught as f32 >= least * stretches.len() as f32)
    });
    assert!(lost.len() * 25 <= stretches.len(), "{lost:?}");
    assert!(recalls.iter().all(|(_, is_met)| *is_met), "{recalls:?}");
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_takes_with_planted_noise_are_smoothed_nearly_as_well_as_by_the_best_cutoff() {
    let takes = real_clips(&["bandai_namco", "cmu", "rokoko"]);
    for take in takes.iter().filter(|take| take.frames() >= take.frames_in(1.0)) {
        let truth = take.slice(0..take.frames_in(3.0).min(take.frames()));
        assert!(crate::quality::noise_and_cutoff(&truth).is_none(), "{}", truth.id());
        for degrees in [0.5, 2.0] {
            let rough = noisy(truth.clone(), degrees);
            let left = |cutoff: Value| {
                let smooth = run(rough.clone(), "smooth", json!({"cutoff_hz": cutoff}));
                error(&smooth, &truth) / error(&rough, &truth)
            };
            let best = [3, 6, 10].map(|hz| left(json!(hz))).into_iter().fold(1.0, f32::min);
            let auto = left(json!("auto"));
            println!("{}, {degrees} degrees: {auto:.2} is left, at best {best:.2}", truth.id());
            assert!(auto < 1.0 && auto < 1.3 * best, "{}", truth.id());
        }
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_hand_keyed_runs_punches_and_jumps_are_kept_whole() {
    let folders = ["characters", "gltf_godot", "gltf_threejs", "gltf_unreal_names"];
    let mut clips = real_clips(&folders);
    let moves = ["run", "sprint", "jog", "punch", "jab", "kick", "jump"];
    clips.retain(|clip| moves.iter().any(|name| clip.id().to_lowercase().contains(name)));
    println!("{} hand-keyed clips", clips.len());
    assert!(clips.len() > 20);
    clips.retain(|clip| {
        let kept = ready(clip.clone(), |op| op != "clean");
        !kept.iter().any(|own| own.id() == clip.id() && codes(own, "smooth").is_empty())
    });
    assert_eq!(clips.iter().map(Clip::id).collect::<Vec<_>>(), [""; 0]);
}
