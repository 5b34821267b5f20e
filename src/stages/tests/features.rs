use super::*;
use crate::motion::Sampling;
use crate::stages::Annotation;

fn with_all_columns(clip: Clip) -> Clip {
    let columns = "rotations_6d rotation_matrices axis_angles world_rotations world_rotations_6d \
                   velocities angular_velocities ground_root ground_root_velocity root_velocity \
                   relative_positions relative_velocities trajectory";
    run(clip, "features", json!({"columns": Vec::from_iter(columns.split(' ')), "six_d": "rows"}))
}

fn twin(clip: Clip) -> Clip {
    run_all(vec![clip], "mirror", json!({})).remove(1)
}

/// Every column of `got` is within `tolerance` of the same one of `wanted`.
fn assert_close(got: &Clip, wanted: &Clip, tolerance: f32) {
    for column in &got.annotations.columns {
        let mut all = wanted.annotations.columns.iter();
        let wanted = all.find(|other| other.channel == column.channel).unwrap();
        assert_eq!(column.values.len(), wanted.values.len());
        // A quaternion and its negation are one rotation.
        let is_quaternion = column.channel.name == "world_rotations";
        let error = |(a, b): (&f32, &f32)| if is_quaternion { a.abs() - b.abs() } else { a - b };
        let worst =
            column.values.iter().zip(&wanted.values).map(error).fold(0.0, |a, b| b.abs().max(a));
        assert!(worst <= tolerance, "{}: {worst}", column.channel.name);
    }
}

#[test]
fn only_stages_that_leave_the_poses_alone_may_follow() {
    let may_follow =
        |op: &&str| !build(op, json!({})).effect().breaks.contains(&Annotation::Features);
    let ops = Vec::from_iter(OPS.iter().map(|op| op.name).filter(may_follow));
    assert_eq!(ops.join(" "), "cut contacts gait mirror segment trim quality filter features");
}

#[test]
fn a_twin_has_the_features_of_its_own_poses_even_on_an_uneven_skeleton() {
    let mut clip = sample(WALK);
    let knee = clip.joint_called("left_knee").unwrap();
    clip.rest_pose_mut()[knee].offset *= 1.05;
    let (before, after) = (twin(with_all_columns(clip.clone())), with_all_columns(twin(clip)));
    assert!(before.annotations == after.annotations);
}

#[test]
fn descriptions_alone_mirror_every_column_of_a_symmetric_skeleton() {
    let clip = sample(WALK);
    let reflected = crate::augment::mirror(&with_all_columns(clip.clone())).unwrap();
    assert_eq!(reflected.annotations.columns.len(), 13);
    assert_close(&reflected, &with_all_columns(twin(clip)), 2e-3);
}

#[test]
fn resampling_interpolates_columns_and_drops_finite_differences() {
    let (mut plain, mut rich) = (sample(WALK), with_all_columns(sample(WALK)));
    for clip in [&mut plain, &mut rich] {
        clip.resample(clip.fps() * 1.5, &Limits::default()).unwrap();
    }
    let kept = &rich.annotations.columns;
    assert!(kept.len() == 8 && kept.iter().all(|it| it.channel.sampling == Sampling::Linear));
    assert_close(&rich, &with_all_columns(plain), 0.02);
}

#[test]
fn a_piece_keeps_the_rows_of_the_whole_clip() {
    let whole = with_all_columns(sample(WALK));
    let piece = run_all(vec![whole.clone()], "segment", json!({"seconds": 0.5})).remove(1);
    let rows = piece.frames()..2 * piece.frames();
    assert_eq!(piece.annotations.columns.len(), 13);
    for (cut, all) in piece.annotations.columns.iter().zip(&whole.annotations.columns) {
        assert_eq!(cut.values, all.rows(&rows));
    }
}
