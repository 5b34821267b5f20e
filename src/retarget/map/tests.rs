//! Maps between the built-in rigs and altered copies of them.

use super::*;
use crate::motion::{Side, Sides};
use crate::rig::builtin;

fn rigs() -> (Clip, Clip) {
    (builtin("humanoid22").unwrap(), builtin("smpl22").unwrap())
}

fn map(source: &Clip, rig: &Clip, text: &str) -> Result<JointMap> {
    let stated = StatedMap::parse("map.toml", text.as_bytes())?;
    let rig = Rig::new(stated.restate_rig(rig.clone())?);
    JointMap::between(&*stated.restate_source(source, &rig.clip)?, &rig, &stated)
}

fn leader<'a>(map: &'a JointMap, joint: &str) -> Option<&'a str> {
    map.rows.iter().find(|row| row.joint == joint).unwrap().follows.as_deref()
}

#[test]
fn joints_are_paired_by_role_and_weak_signs_lower_the_confidence() {
    let (mut source, rig) = rigs();
    let found = map(&source, &rig, "").unwrap();
    assert_eq!((found.pairs.len(), found.confidence), (20, Confidence::High));
    assert_eq!(leader(&found, "left_foot"), Some("LeftToeBase"));
    assert_eq!(leader(&found, "right_shoulder"), Some("RightArm"));
    source.body.sides = Sides::Geometry;
    assert_eq!(map(&source, &rig, "").unwrap().confidence, Confidence::Medium);
}

#[test]
fn doubtful_sides_are_refused_until_the_map_settles_them() {
    for (sides, whose) in [(Sides::Unsure, "source"), (Sides::Disputed, "rig")] {
        let (mut source, mut rig) = rigs();
        if whose == "source" { &mut source } else { &mut rig }.body.sides = sides;
        let error = map(&source, &rig, "").unwrap_err();
        assert_eq!(error.code(), "map.sides_doubt");
        assert!(error.message().contains(&format!("{whose}_sides")), "{error}");
        assert!(error.message().contains("-> left_knee"), "{error}");
        assert!(map(&source, &rig, "joints.head = 'Head'").is_err());
        for (text, knee) in [
            (format!("{whose}_sides = 'confirm'"), "LeftLeg"),
            (format!("{whose}_sides = 'swap'"), "RightLeg"),
            ("joints.left_hip = 'LeftUpLeg'".to_owned(), "LeftLeg"),
            ("joints.left_hip = 'RightUpLeg'".to_owned(), "RightLeg"),
        ] {
            assert_eq!(leader(&map(&source, &rig, &text).unwrap(), "left_knee"), Some(knee));
        }
    }
}

#[test]
fn a_body_without_a_limb_needs_a_map_unless_the_rig_is_its_twin() {
    let (mut source, rig) = rigs();
    source.body.roles.remove(&Role::Elbow(Side::Left));
    let error = map(&source, &rig, "").unwrap_err();
    assert!(error.code() == "map.not_humanoid" && error.message().contains("no left_elbow"));
    source.body.roles.clear();
    assert_eq!(map(&source, &rig, "").unwrap_err().code(), "map.not_humanoid");
    assert_eq!(map(&source, &rig, "joints.pelvis = 'Hips'").unwrap().pairs, [(0, 0)]);
    let same: Vec<_> = (0..22).map(|joint| (joint, joint)).collect();
    assert_eq!(map(&source, &source, "").unwrap().pairs, same);
}

#[test]
fn a_stated_pair_gives_the_source_joint_its_role() {
    let (source, rig) = rigs();
    let stated = StatedMap::parse("map.toml", b"joints.spine3 = 'Spine1'").unwrap();
    let restated = stated.restate_source(&source, &rig).unwrap();
    assert_eq!(restated.body.joint(Role::Chest), source.skeleton().find("Spine1"));
}

#[test]
fn a_saved_map_reads_back_the_same() {
    let (source, rig) = rigs();
    let full = "rig_sides = 'swap'\nrig_roles.chest = 'spine2'\n\
                joints = { left_foot = '', spine1 = 'Spine' }\n\
                [[chain]]\nsource_tip = 'Head'\nbase = 'spine1'\ntip = 'head'\nweight = 0.3\n\
                limits_deg.neck = 20\njoint_weights.spine2 = 0.5";
    for text in ["", "source_sides = 'swap'", full] {
        let first = map(&source, &rig, text).unwrap();
        let again = map(&source, &rig, &first.to_toml()).unwrap();
        assert_eq!(first.to_toml(), again.to_toml());
        assert_eq!(
            (first.pairs, first.held, first.chains),
            (again.pairs, again.held, again.chains)
        );
    }
    let full = map(&source, &rig, full).unwrap();
    assert_eq!((leader(&full, "left_foot"), leader(&full, "spine2")), (None, Some("Spine2")));
}

#[test]
fn faults_in_a_map_file_come_with_their_line() {
    let (source, rig) = rigs();
    let chain = "[[chain]]\nsource_tip = 'Head'\ntip = 'head'\n";
    let faults = [
        ("version = 2".to_owned(), "settings.version", 1, "version 2"),
        ("\nrig_side = 'swap'".to_owned(), "settings.unknown_key", 2, "`rig_sides`?"),
        ("[joints]\npelvs = 'Hips'".to_owned(), "map.unknown_joint", 2, "`pelvis`?"),
        ("[joints]\npelvis = 'Hipz'".to_owned(), "map.unknown_joint", 2, "`Hips`?"),
        (
            "rig_sides = 'swap'\n[joints]\nleft_hip = 'LeftUpLeg'".to_owned(),
            "map.swap_undone",
            2,
            "swap",
        ),
        (format!("{chain}base = 'left_hip'"), "map.bad_chain", 4, "does not hang"),
        (format!("{chain}base = 'head'"), "map.bad_chain", 4, "does not hang"),
        (format!("{chain}base = 'neck'\nweight = 2"), "settings.bad_value", 5, "0 to 1"),
        (format!("{chain}base = 'neck'\nlimits_deg.head = 9"), "map.bad_chain", 5, "not among"),
    ];
    for (text, code, line, words) in faults {
        let error = map(&source, &rig, &text).unwrap_err();
        assert_eq!((error.code(), error.line()), (code, Some(line)), "{error}");
        assert!(error.message().contains(words), "{error}");
    }
}
