use super::*;
use crate::math::angle_between;
use crate::testing::corpus;

fn clean(clip: Clip) -> Clip {
    run_defaults(clip, &["clean"])
}

/// The walk, with its frames in the given order.
fn walk_frames(order: impl IntoIterator<Item = usize>) -> Clip {
    let mut clip = sample(WALK);
    let places: Vec<f64> = order.into_iter().map(|frame| frame as f64).collect();
    clip.set_motion(clip.poses().sample(places.into_iter()), clip.fps());
    clip
}

#[test]
fn sound_motion_is_left_alone() {
    for name in [WALK, "studio/run1_subject1", "studio/jump1_subject1", "game/run1_subject4"] {
        let (before, after) = (sample(name), clean(sample(name)));
        assert_eq!(after.poses(), before.poses(), "{name}");
    }
}

#[test]
fn a_leading_t_pose_is_dropped() {
    let mut clip = sample(WALK);
    let (joints, rest) = (clip.skeleton().len(), clip.poses().slice(1..clip.frames()));
    clip.poses_mut().rotations[..joints].fill(Quat::identity());
    assert_eq!(
        run(clip.clone(), "clean", json!({"drop_calibration": false})).poses(),
        clip.poses()
    );
    let clip = clean(clip);
    assert_eq!(codes(&clip, "clean"), ["clean.calibration_frame"]);
    assert_eq!((clip.poses(), clip.provenance.start_s), (&rest, 1.0 / 30.0));
}

#[test]
fn spikes_are_repaired_and_nothing_else_changes() {
    let sound = sample(WALK);
    let (mut clip, joints) = (sound.clone(), sound.skeleton().len());
    // The first is in frame 1, where it could pass for the end of a calibration pose.
    let spikes = [joints + 2, 40 * joints, (sound.frames() - 2) * joints + 9];
    for index in spikes {
        clip.poses_mut().rotations[index] *= Quat::from_scaled_axis(Vec3::x() * 3.1);
    }
    crate::math::make_continuous(&mut clip.poses_mut().rotations, joints);
    clip.poses_mut().translations[70].y += 0.5;

    let clip = clean(clip);
    assert!(clip.notes().last().unwrap().message().starts_with("repaired 4 "));
    for (index, (a, b)) in clip.poses().rotations.iter().zip(&sound.poses().rotations).enumerate() {
        assert!(angle_between(a, b) <= if spikes.contains(&index) { 0.06 } else { 0.0 }, "{index}");
    }
    assert!(largest_distance(&clip.poses().translations, &sound.poses().translations) < 0.01);
}

#[test]
fn a_blow_that_turns_back_within_a_frame_is_no_spike() {
    for fps in [10.0, 30.0, 120.0] {
        let blow = animate(&[None], (fps as usize + 1, fps), |time, _| {
            let reach = (1.0 - 10.0 * (time - 0.5).abs()).max(0.0);
            (Vec3::z() * 0.6 * reach, Quat::from_scaled_axis(Vec3::x() * 2.0 * reach))
        });
        assert_eq!(clean(blow.clone()).poses(), blow.poses(), "{fps} fps");
    }
}

#[test]
fn repeats_are_noted_and_kept() {
    let frozen = clean(walk_frames((0..20).chain([20; 10]).chain(21..40)));
    assert_eq!((codes(&frozen, "clean"), frozen.frames()), (vec!["clean.frozen"], 49));
    assert!(frozen.notes().last().unwrap().message().ends_with("from 0.667 s to 0.967 s"));
    for closing in [0, 19] {
        let clip = clean(walk_frames((0..20).chain([closing])));
        assert_eq!((codes(&clip, "clean"), clip.frames()), (vec!["clean.closing_frame"], 21));
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_calibration_frames_are_told_from_real_motion() {
    for (file, dropped) in [("cmu/09_01_run", 1), ("bandai_namco/dataset-1_run_normal_001", 0)] {
        let path = corpus(&format!("{file}.bvh"));
        let clip = load(path);
        assert_eq!(clip.frames() - clean(clip).frames(), dropped, "{file}");
    }
}

#[test]
fn a_spike_is_placed_by_its_time_in_the_source() {
    let mut clip = sample(WALK);
    let joints = clip.skeleton().len();
    clip.poses_mut().rotations[..joints].fill(Quat::identity());
    clip.poses_mut().translations[45].y += 0.5;
    assert!(clean(clip).notes().last().unwrap().message().ends_with("at 1.500 s"));
}

#[test]
fn a_calibration_pose_of_two_frames_is_dropped() {
    let mut clip = sample(WALK);
    clip.poses_mut().translations[..2].fill(Vec3::new(5.0, 0.0, 5.0));
    let cleaned = clean(clip.clone());
    assert_eq!(codes(&cleaned, "clean"), ["clean.blended_start"]);
    assert!(cleaned.notes().last().unwrap().message().ends_with("at 0.067 s"));
    assert_eq!(*cleaned.poses(), clip.poses().slice(2..clip.frames()));
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_smoothed_t_poses_are_told_from_real_motion() {
    for file in ["cmu_daz_02_02_walk", "cmu_daz_pirouette"] {
        let path = corpus(&format!("daz_poser_sl/{file}.bvh"));
        assert!(codes(&clean(load(path)), "clean").contains(&"clean.blended_start"), "{file}");
    }
    for file in ["lafan1/fallAndGetUp3_subject1", "lafan1/dance1_subject1", "cmu/09_01_run"] {
        let path = corpus(&format!("{file}.bvh"));
        let clip = load(path);
        for start in 1..clip.frames() - 12 {
            let cut = clip.slice(start..start + 12);
            assert_eq!(crate::repair::blended_start(&cut), None, "{file} from frame {start}");
        }
    }
}
