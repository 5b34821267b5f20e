//! The weapon library passes its rules, and each change to either trips the rule that it should.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use super::Rules;
use crate::base::Result;
use crate::formats::gltf::{Animation, Channel, Document, Interpolation, Property};
use crate::formats::settings::Settings;
use crate::formats::{Context, NoSideFiles};
use crate::lint::{Finding, Severity};
use crate::motion::{Limits, Overrides};

const RULES: &str = include_str!("../../../data/weapon/rules.toml");
const TAG_ADS: usize = 1;
const TAG_WEAPON: usize = 2;
const LOOP: &str = "[clips.sprint_loop]\nloop = true\n";

fn weapon() -> Document {
    let bytes = include_bytes!("../../../data/weapon/rifle.anim.glb");
    let (overrides, limits) = (&Overrides::default(), &Limits::default());
    Document::parse(bytes, &Context { overrides, limits, side_files: &NoSideFiles }).unwrap()
}

fn read(text: &str) -> Result<Rules> {
    Rules::read(Settings::from_toml("rules.toml", text.as_bytes())?)
}

fn check(text: &str, document: &Document) -> Vec<Finding> {
    read(text).unwrap().check(&[("rifle", document)])
}

#[track_caller]
fn passes(text: &str, document: &Document) {
    assert_eq!(check(text, document), []);
}

/// There is one finding, and its code, clip, bone, frame and message contain `expected`.
#[track_caller]
fn trips(text: &str, document: &Document, expected: &str) {
    let findings = check(text, document);
    let [Finding { code, clip, bone, frame, message, .. }] = &findings[..] else {
        panic!("{findings:#?}");
    };
    let place = [clip.clone(), bone.clone(), frame.map(|frame| frame.to_string())];
    let place = place.map(|part| part.unwrap_or("-".into())).join(" ");
    let line = format!("{code} {place}: {message}");
    assert!(line.contains(expected), "{line}");
}

fn changed(name: &str, change: impl FnOnce(&mut Animation)) -> Document {
    let mut document = weapon();
    change(document.animations.iter_mut().find(|clip| clip.name == name).unwrap());
    document
}

/// `sprint_loop` at 30 fps, with metres along X or radians about X for each share of the clip.
fn looping(property: Property, steps: u16, curve: impl Fn(f64) -> f64) -> Document {
    let key = |frame| match (property, curve(f64::from(frame) / f64::from(steps))) {
        (Property::Rotation, x) => vec![libm::sin(x / 2.0), 0.0, 0.0, libm::cos(x / 2.0)],
        (_, x) => vec![x, 0.0, 0.0],
    };
    changed("sprint_loop", |clip| {
        clip.extras = Value::Null;
        clip.channels = vec![Channel {
            node: TAG_WEAPON,
            property,
            interpolation: Interpolation::Linear,
            times: (0..=steps).map(|frame| f32::from(frame) / 30.0).collect(),
            values: (0..=steps).flat_map(key).map(|value| value as f32).collect(),
        }];
    })
}

#[test]
fn the_weapon_passes_as_one_file_or_as_a_file_a_clip() {
    let whole = weapon();
    passes(RULES, &whole);
    passes(&format!("\u{feff}{}", RULES.replace('\n', "\r\n")), &whole);
    let one = |clip: &Animation| Document { animations: vec![clip.clone()], ..whole.clone() };
    let parts: Vec<_> = whole.animations.iter().map(one).collect();
    let files: Vec<_> = parts.iter().map(|part| ("part", part)).collect();
    assert_eq!(read(RULES).unwrap().check(&files), []);
}

#[test]
fn a_name_that_matches_nothing_is_a_finding() {
    for (text, expected) in [
        ("required = 'drew'", "lint.required_clip - - -: required: no clip matches `drew`; did"),
        ("states = { all = '*', hit = 'melee*' }", "lint.state_clip - - -: state `hit`"),
        ("[clips.'fier*']", "lint.no_match - - -: [clips.\"fier*\"]: no clip"),
        ("[clips.'aim_{in,uot}']", "no clip matches `aim_uot`; did you mean `aim_out`?"),
        ("[clips.'take[']", "no clip matches `take[`"),
        ("clips.fire.never_keys = 'tag_asd'", "no bone matches `tag_asd`; did you mean `tag_ads`?"),
        ("clips.fire.only_keys = ['*', 'x']", "only_keys: no bone"),
        ("clips.fire.travels = 'x'", "travels: no bone"),
        ("clips.fire.ends_on = 'x'", "ends_on: no clip"),
        ("clips.fire.starts_from = 'x'", "starts_from: no clip"),
    ] {
        trips(text, &weapon(), expected);
    }
}

#[test]
fn a_clip_is_used_by_a_state_or_by_being_required() {
    trips(&RULES.replace(", \"fire_last\"]", "]"), &weapon(), "lint.unused_clip fire_last");
    passes(&RULES.replace("raising = \"draw\"", ""), &weapon());
}

#[test]
fn clips_key_the_bones_that_they_should() {
    let stray = |name, node| changed(name, |clip| clip.channels[0].node = node);
    let (only, never) = ("clips.aim_in.only_keys = 'tag_ads'", "clips.'f*'.never_keys = '*ads'");
    trips(only, &stray("aim_in", TAG_WEAPON), "lint.forbidden_bone aim_in tag_weapon");
    trips(never, &stray("fire", TAG_ADS), "lint.forbidden_bone fire tag_ads");
    trips("clips.'reload*'.must_key = 'bolt'", &weapon(), "lint.unkeyed_bone reload bolt");
}

#[test]
fn baked_keys_have_the_rate_and_sparse_keys_lie_on_it() {
    let at = |times: &[f32]| {
        let mut document = looping(Property::Translation, times.len() as u16 - 1, |x| x);
        document.animations.retain(|clip| clip.name == "sprint_loop");
        document.animations[0].channels[0].times = times.to_vec();
        document
    };
    let baked = |fps: f32| at(&Vec::from_iter((0..20u8).map(|frame| f32::from(frame) / fps)));
    for fps in [15.0, 24.0, 29.97, 60.0] {
        trips("fps = 30", &baked(fps), &format!("lint.fps sprint_loop - -: it is keyed at {fps} "));
        passes(
            &format!("fps = 30\nclips.'s*'.fps = 1\nclips.sprint_loop.fps = {fps}"),
            &baked(fps),
        );
    }
    passes("fps = 30\nclips.sprint_loop.frames = 10", &at(&[0.0, 0.1, 0.3]));
    trips("fps = 30", &at(&[0.0, 0.25, 1.0]), "a key at 0.25 s lies between two frames");
    let stated = changed("static_idle", |clip| clip.extras["fps"] = json!(24));
    trips("fps = 30", &stated, "its extras say 24 fps");
}

#[test]
fn lengths_are_the_declared_ones() {
    for length in ["frames = 60", "ms = 1998", "seconds = 2.1"] {
        let real = "lint.length reload - -: it is 61 frames at 30 fps, or 2000 ms";
        trips(&format!("clips.reload.{length}"), &weapon(), real);
    }
    passes("clips.reload.ms = 1998\ntolerance.ms = 3", &weapon());
    trips("", &changed("fire", |clip| clip.extras["frames"] = json!(8)), "lint.extras_length fire");
}

#[test]
fn events_are_inside_their_clip_and_at_one_time() {
    let declared = |keys: &str| format!("clips.fire.events = [{{ name = 'eject', {keys} }}]");
    for keys in ["frame = 2, ms = 66", "frame = 2, ms = 67", "ms = 67"] {
        passes(&declared(keys), &weapon());
    }
    for (keys, expected) in [
        ("frame = 7", "lint.event_outside fire - 7"),
        ("frame = -1", "lint.event_outside"),
        ("ms = 202", "lint.event_outside"),
        ("frame = 2, ms = 83", "lint.event_ms fire - 2: event `eject` of the rules says 83 ms"),
        ("frame = 6", "lint.event_moved fire - 6"),
    ] {
        trips(&declared(keys), &weapon(), expected);
    }
    let embedded = |event| changed("fire", |clip| clip.extras["events"] = json!([event]));
    passes("", &embedded(json!({"name": "a", "frame": 6, "ms": 200, "sound": "click"})));
    passes("", &embedded(json!("another tool's")));
    trips("", &embedded(json!({"name": "a", "frame": 7})), "lint.event_outside");
    trips("", &embedded(json!({"name": "a", "frame": 6, "ms": 250})), "lint.event_ms");
}

#[test]
fn a_loop_ends_in_its_first_pose() {
    let mut drifting = looping(Property::Translation, 30, |share| 0.02 * share);
    trips(LOOP, &drifting, "lint.loop_pose sprint_loop tag_weapon 30");
    trips(LOOP, &drifting, "position by 20 mm (limit 0.5 mm)");
    passes(&format!("{LOOP}travels = 'tag_weapon'"), &drifting);
    passes(&format!("{LOOP}[tolerance]\nmm = 21"), &drifting);
    drifting.nodes[0].rest.scale *= 0.1;
    trips(LOOP, &drifting, "position by 2 mm");
    trips(LOOP, &looping(Property::Rotation, 30, f64::to_radians), "rotation by 1°");
    trips(LOOP, &looping(Property::Scale, 30, |share| 1.0 + share), "scale by 50%");
    // A whole turn ends on the same rotation with the other sign.
    passes(LOOP, &looping(Property::Rotation, 30, |share| TAU * share));
}

#[test]
fn a_sine_is_smooth_at_any_phase_and_a_triangle_is_not() {
    let triangle = |share: f64| 0.5 - (share - 0.5).abs();
    for property in [Property::Translation, Property::Rotation] {
        for steps in [5, 6, 7, 8, 12, 30, 240] {
            for phase in [0.0, 0.1, 0.25, 0.6] {
                passes(LOOP, &looping(property, steps, |x| libm::sin(TAU * (x + phase))));
            }
        }
        for steps in [6, 8, 30, 240] {
            let expected = "lint.loop_velocity sprint_loop tag_weapon";
            trips(LOOP, &looping(property, steps, triangle), expected);
            trips(LOOP, &looping(property, steps + 6, |x| libm::sin(TAU * x / 2.0)), expected);
        }
    }
    // It arrives at 1 m/s and leaves at 1 m/s the other way.
    trips(LOOP, &looping(Property::Translation, 30, triangle), "position by 2000");
}

#[test]
fn a_smooth_loop_with_one_uneven_gap_has_no_kink() {
    let mut uneven = looping(Property::Translation, 24, |share| libm::cos(TAU * share));
    let clip = uneven.animations.iter_mut().find(|clip| clip.name == "sprint_loop").unwrap();
    // Keys at 24 fps, which the gap leaves on no grid coarser than 120 fps.
    let time = |key: u8| f32::from(key) / 24.0 + if key > 12 { 1.0 / 120.0 } else { 0.0 };
    clip.channels[0].times = (0..=24).map(time).collect();
    passes(LOOP, &uneven);
}

#[test]
fn clips_meet_on_the_bones_that_both_may_key() {
    let shifted = changed("sprint_in", |clip| *clip.channels[0].values.last_mut().unwrap() += 0.01);
    let expected = "lint.hand_off sprint_in tag_weapon 9: it does not end where `sprint_loop` \
                    starts: position by 10 mm";
    trips(RULES, &shifted, expected);
    // `reload` does not key the bolt, which `fire_last` leaves 60 mm open.
    let after_last = "clips.reload.starts_from = 'fire_last'\n";
    trips(after_last, &weapon(), "reload bolt 0: it does not start where `fire_last` ends");
    trips(after_last, &weapon(), "position by 60 mm");
    passes(&format!("{after_last}clips.reload.never_keys = 'bolt'"), &weapon());
}

#[test]
fn severity_regrades_a_code() {
    let grade = |level: &str| {
        let rules = read(&format!("severity.'lint.fps' = '{level}'")).unwrap();
        let findings =
            [Finding::error, Finding::warning].map(|make| make(crate::base::Code::LintFps, ""));
        findings.map(|finding| rules.grade(finding).map(|finding| finding.severity))
    };
    assert_eq!(grade("off"), [None; 2]);
    assert_eq!(grade("warning"), [Some(Severity::Warning); 2]);
    assert_eq!(grade("error"), [Some(Severity::Error); 2]);
}

#[test]
fn a_fault_in_the_rules_has_its_line() {
    for (text, expected) in [
        ("[clips.fire]\nnever_key = 'a'", "did you mean `never_keys`?"),
        ("[clips.'a.001']\nlop = true", "did you mean `loop`?"),
        ("[clips.fire]\nends_on = 3", "a name or a list of names"),
        ("[clips.fire]\nfps = 0", "above 0"),
        ("[clips.fire]\nevents = [{ name = 'a' }]", "`frame` or `ms`"),
        ("[tolerance]\nmm = -1", "negative"),
        ("[severity]\n'lint.fsp' = 'off'", "did you mean `lint.fps`?"),
        ("[severity]\n'lint.fps' = 'warn'", "did you mean `warning`?"),
        ("[severity]\nlint.fps = 'off'", "quotes"),
        ("\nversion = 2", "version 2"),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.message().contains(expected) && error.line() == Some(2), "{error}");
    }
}

#[test]
fn broken_times_do_not_panic() {
    for time in [f32::NAN, f32::INFINITY, f32::MAX, -1e30, 1e-30] {
        let broken = changed("sprint_loop", |clip| clip.channels[0].times[24] = time);
        let is_its_own = |finding: &Finding| format!("{finding:?}").contains("sprint_loop");
        assert!(check(RULES, &broken).iter().all(is_its_own));
    }
}
