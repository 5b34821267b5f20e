//! Real files, against the roles, units and up axes of the corpus's `expected.json`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::has_note;
use crate::motion::{Clip, Joint, Limits, Overrides, RawClip, Role, Side, Sides, Skeleton, Up};
use crate::rig::conform;
use crate::testing::{assert_invariants, corpus};

/// Each humanoid BVH file with its facts.
fn humanoids() -> Vec<(String, Clip, Value)> {
    let root = corpus("");
    let text = std::fs::read(root.join("expected.json")).unwrap();
    let expected: Value = serde_json::from_slice(&text).unwrap();
    let files = expected["bvh"].as_object().unwrap().iter();
    files
        .filter(|(_, facts)| facts.get("roles").is_some())
        .map(|(key, facts)| {
            (key.clone(), crate::load_all(root.join(key)).unwrap().remove(0), facts.clone())
        })
        .collect()
}

/// The clip as a file with no joint names and no stated axis would give it.
fn nameless(clip: &Clip, up: Up) -> RawClip {
    let rename = |(i, joint): (usize, &Joint)| Joint { name: format!("bone{i}"), ..joint.clone() };
    let joints = clip.skeleton().iter().enumerate().map(rename).collect();
    let skeleton = Skeleton::new(joints, &Limits::default(), &mut Vec::new()).unwrap();
    let mut clip = clip.clone();
    clip.turn(&up.to_y_up().inverse());
    RawClip::new(skeleton, clip.poses().clone(), clip.fps())
}

/// The expected roles that `found` misses, where `named` has the file's joint names.
fn misses(key: &str, found: &Clip, named: &Clip, facts: &Value) -> Vec<String> {
    let roles = facts["roles"].as_object().unwrap().iter();
    let wrong = roles.filter(|(role, name)| {
        found.body.joint(role.parse().unwrap()) != named.skeleton().find(name.as_str().unwrap())
    });
    wrong.map(|(role, _)| format!("{key} {role}")).collect()
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_files_get_their_roles_unit_and_up() {
    for (key, clip, facts) in humanoids() {
        assert_invariants(&clip);
        assert_eq!(misses(&key, &clip, &clip, &facts), [""; 0]);
        assert_eq!(clip.provenance.up.to_string(), facts["up"], "{key}");
        let want = facts["metres_per_unit"].as_f64();
        assert!(want.is_none_or(|want| want == clip.provenance.unit.metres()), "{key}");
        // Inches cannot be told from a small child in centimetres.
        let is_doubtful = want.is_none_or(|want| want == 0.0254);
        assert_eq!(has_note(&clip, "rig.unit_doubt"), is_doubtful, "{key}");
        assert!(clip.body.sides == Sides::NamesAndGeometry || clip.frames() == 1, "{key}");
    }
}

#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn real_rigs_keep_their_roles_without_names() {
    for (key, clip, facts) in humanoids() {
        let mut found = conform(nameless(&clip, Up::Y), &Overrides::default()).unwrap();
        // One pose with straight legs and pointed feet shows no sides, and must say so.
        if clip.frames() == 1 && has_note(&found, "rig.sides_doubt") {
            let hip = format!("bone{}", clip.body.roles[&Role::Hip(Side::Left)]);
            let roles = [(Role::Hip(Side::Left), hip)].into();
            let rule = Overrides { roles, ..Overrides::default() };
            found = conform(nameless(&clip, Up::Y), &rule).unwrap();
        } else {
            assert_eq!(found.body.sides, Sides::Geometry, "{key}");
        }
        let mut misses = misses(&key, &found, &clip, &facts);
        // This rig's toe and sole joints coincide, so only their names tell them apart.
        misses.retain(|miss| !(key.contains("rigify") && miss.ends_with("toe")));
        assert_eq!(misses, [""; 0]);
    }
}

/// Controls, loose feet, mesh nodes and twist joints, in each clip of a file by itself.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn clips_of_real_characters_have_their_limbs_without_names() {
    let root = corpus("");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(root.join("characters.json")).unwrap()).unwrap();
    let moving = expected.as_object().unwrap().iter().filter(|(key, _)| !key.ends_with(".fbx"));
    let mut missed = BTreeSet::new();
    for (key, roles) in moving {
        for clip in crate::load_all(root.join(key)).unwrap() {
            let found = conform(nameless(&clip, Up::Y), &Overrides::default()).unwrap();
            for (role, names) in roles.as_object().unwrap() {
                let role: Role = role.parse().unwrap();
                let is_right = |role| {
                    let name = |joint: usize| Value::from(&*clip.skeleton()[joint].name);
                    found
                        .body
                        .joint(role)
                        .is_some_and(|j| names.as_array().unwrap().contains(&name(j)))
                };
                // Without names, a pose may not show its sides.
                let is_swapped = found.body.sides == Sides::Unsure && is_right(role.mirrored());
                missed.extend((!is_right(role) && !is_swapped).then(|| clip.id().to_owned()));
            }
        }
    }
    // In this pose the hands are parted from the arms, so no bone has its length.
    assert_eq!(Vec::from_iter(missed), ["kaykit_mage#Death_B_Pose"]);
}

/// Lying, crawling and climbing included.
#[test]
#[ignore = "needs POSEMILL_CORPUS"]
fn two_second_cuts_agree_with_their_take() {
    let (mut cuts, mut z_missed) = (0, 0);
    for (key, clip, _) in humanoids() {
        let length = clip.frames_in(2.0);
        let whole = conform(nameless(&clip, Up::Y), &Overrides::default()).unwrap();
        for start in (0..clip.frames().saturating_sub(length)).step_by(length) {
            let cut = clip.slice(start..start + length);
            let [y, z] = [Up::Y, Up::Z]
                .map(|up| conform(nameless(&cut, up), &Overrides::default()).unwrap());
            assert_eq!(y.body.roles, whole.body.roles, "{key} from frame {start}");
            assert_eq!(y.provenance.up, Up::Y, "{key} from frame {start}");
            // Lying still along Y looks just like standing in a Y-up file.
            assert!(z.provenance.up == Up::Z || has_note(&z, "rig.up_doubt"), "{key} from {start}");
            z_missed += usize::from(z.provenance.up != Up::Z);
            cuts += 1;
        }
    }
    println!("{z_missed} of {cuts} cuts turned to Z up were taken for Y up");
    assert!(z_missed * 100 <= cuts);
}
