use super::*;

fn fixture() -> File {
    let mut file = File::arm();
    file.slide("a", 0, &[0.0, 0.1]).channel(1, "rotation CUBICSPLINE", &[0.0, 0.1], &[0.5; 24]);
    file.channel(1, "scale STEP", &[0.0], &[1.0, 2.0, 3.0]);
    file
}

/// Whatever still loads is a sound clip.
fn load(bytes: &[u8]) -> bool {
    let Ok(raws) = read(bytes, &Folder::default()) else { return false };
    for clip in raws.into_iter().flat_map(|raw| crate::rig::conform_rig(raw, &Overrides::default()))
    {
        let mut positions = (0..clip.frames()).flat_map(|frame| clip.positions_at(frame));
        assert!(clip.fps() > 0.0 && positions.all(|at| at.iter().all(|x| x.is_finite())));
    }
    true
}

#[test]
fn a_cut_file_is_refused_and_no_changed_byte_panics() {
    let whole = fixture().glb();
    assert!(load(&whole));
    for at in 0..whole.len() {
        assert!(!load(&whole[..at]));
        for byte in [0, b'0', b'2', b'9', 0x7f, 0xff] {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            load(&bytes);
        }
    }
}

#[test]
fn a_path_that_an_extension_defines_is_passed_over() {
    let mut file = fixture();
    file.json["animations"][0]["channels"][2]["target"] =
        json!({ "node": 1, "path": "pointer", "extensions": { "KHR_animation_pointer": {} } });
    assert!(load(&file.glb()));
}

#[test]
fn each_fault_has_its_code() {
    let faults = [
        ("/asset/version", json!("1.0"), "gltf.version"),
        ("/nodes/1/children", json!([0, 2]), "gltf.invalid"),
        ("/nodes/1/children", json!([2, 2]), "gltf.invalid"),
        ("/skins/0/joints/0", json!(3), "gltf.invalid"),
        ("/animations/0/channels/0/target/path", json!("Translation"), "gltf.invalid"),
        ("/accessors/0/count", json!(0), "gltf.invalid"),
        ("/accessors/0/count", json!(u64::MAX), "gltf.invalid"),
        ("/accessors/1/type", json!("VEC2"), "gltf.invalid"),
        ("/bufferViews/0/byteOffset", json!(u64::MAX), "gltf.damaged"),
        (
            "/accessors/0",
            json!({ "componentType": 5126, "type": "SCALAR", "count": u64::MAX }),
            "limit.file_size",
        ),
    ];
    for (place, value, code) in faults {
        let mut file = fixture();
        *file.json.pointer_mut(place).unwrap() = value;
        assert_eq!(file.refusal(), code, "{place}");
    }
    assert_eq!(File::arm().slide("", 0, &[1.0, 0.0]).refusal(), "gltf.invalid");
    assert_eq!(File::arm().slide("", 0, &[0.0, 1e30]).refusal(), "gltf.odd_times");
    assert_eq!(File::arm().slide("", 0, &[0.0, 590.0, 1170.0]).refusal(), "limit.joint_frames");
    let chain = (1..=600).map(|next| json!({ "children": [next] })).chain([json!({})]);
    assert_eq!(File::new(chain.collect()).refusal(), "limit.depth");
}

#[test]
fn animations_that_each_fit_the_limit_must_also_fit_together() {
    let mut file = File::arm();
    assert!(file.slide("a", 0, &[0.0, 590.0]).read().is_ok());
    assert_eq!(file.slide("b", 0, &[0.0, 590.0]).refusal(), "limit.joint_frames");
}

#[test]
fn keys_timed_in_another_unit_are_refused_until_their_rate_is_stated() {
    for (step, slip) in
        [(33.333, "in milliseconds (30 fps)"), (1.0, "frame numbers"), (4e-5, "(25 fps)")]
    {
        let times = Vec::from_iter((0..40_u8).map(|key| f32::from(key) * step));
        let mut file = File::arm();
        let error = file.slide("walk", 0, &times).read().unwrap_err();
        assert_eq!(error.code(), "gltf.odd_times");
        assert!(error.message().contains(slip) && error.message().contains("`fps`"), "{error}");

        let overrides = &Overrides { fps: Some(30.0), ..Overrides::default() };
        let context =
            Context { overrides, limits: &Limits::default(), side_files: &Folder::default() };
        let clip = super::super::read(&file.glb(), &context).unwrap().remove(0);
        assert_eq!((clip.fps, codes(&clip)), (30.0, vec!["gltf.retimed"]));
        assert_eq!(Vec::from_iter(clip.poses.translations.iter().map(|at| at.x)), times);
    }
    let by_hand = File::arm().slide("", 0, &[0.0, 1.0, 2.0, 3.0]).clip();
    assert_eq!(by_hand.frames(), 91);
}
