use super::*;

#[test]
fn a_rule_comes_before_the_file_beside_and_that_before_the_shared_one() {
    let places = ["rig.json", "skeleton.json", "../skeletons/take.json"];
    let file =
        |place: &'static str| (place, skeleton_text(&joint_list()).replace("hips", place).into());
    let mut sample = Sample { around: Around(places.map(file).to_vec()), ..Sample::new() };
    sample.overrides.skeleton = Some("rig.json".into());
    for place in places {
        assert_eq!(sample.read_true(&[]).skeleton[0].name, place);
        sample.overrides.skeleton = None;
        sample.around.0.remove(0);
    }
    sample.refusal("npz.no_skeleton", &["skeleton.json", "skeletons/take.json", "`skeleton`"]);
}

#[test]
fn any_common_encoding_gives_the_same_names() {
    let text = skeleton_text(&joint_list()).replace("hips", "Hüfte").replace('\n', "\r\n");
    let mut files = vec![text.chars().map(|letter| letter as u8).collect::<Vec<u8>>()];
    for text in [format!("\u{feff}{text}"), text] {
        files.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        files.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        files.push(text.into_bytes());
    }
    for (index, file) in files.into_iter().enumerate() {
        let notes: &[&str] = if index == 0 { &["npz.latin1_names"] } else { &[] };
        assert_eq!(Sample::new().with_skeleton(file).read_true(notes).skeleton[0].name, "Hüfte");
    }
}

#[test]
fn children_may_come_first_and_name_their_parents() {
    let mut joints = joint_list();
    for (joint, (_, parent, _)) in joints.iter_mut().zip(JOINTS) {
        joint["parent"] = json!(JOINTS.get(parent as usize).map(|parent| parent.0));
    }
    joints[..4].reverse();
    let mut sample = Sample::new().with_skeleton(skeleton_text(&joints));
    let truth = sample.positions.clone();
    sample.positions.chunks_mut(JOINTS.len()).for_each(|frame| frame[..4].reverse());
    sample.rotations.chunks_mut(JOINTS.len()).for_each(|frame| frame[..4].reverse());
    let raw = sample.read().unwrap();
    assert_eq!(codes(&raw.notes), ["npz.joints_reordered"]);
    assert_close(&world_positions(&raw.skeleton, &raw.poses), &truth);
}

#[test]
fn a_fault_names_the_skeleton_file_and_the_line() {
    let cases = [
        ("parent", json!("thihg"), "did you mean `thigh`"),
        ("parent", json!(9), "index below 5"),
        ("parent", json!(-1), "second root"),
        ("parent", json!(2), "its own ancestor"),
        ("offset", json!([0, 1]), "length 3"),
        ("offset", Value::Null, "no `offset`"),
        ("rotation_order", json!("XXY"), "not a rotation order"),
    ];
    for (key, value, words) in cases {
        let mut joints = joint_list();
        joints[2][key] = value;
        let sample = Sample::new().with_skeleton(skeleton_text(&joints));
        let error = sample.refusal("npz.bad_skeleton", &[words]);
        assert_eq!((error.file(), error.line()), (Some("skeleton.json"), Some(4)), "{error}");
    }
}

#[test]
fn the_skeleton_of_another_rig_is_refused() {
    let sample = Sample::new().with_skeleton(skeleton_text(&joint_list()[..4]));
    sample.refusal("npz.skeleton_mismatch", &["(6, 5, 3)", "skeleton.json has 4 joints"]);

    let mut joints = joint_list();
    joints.iter_mut().for_each(|joint| joint["offset"] = json!([0, 0, 0.3]));
    Sample::new().with_skeleton(skeleton_text(&joints)).refusal("npz.no_reading_fits", &[]);
}
