//! The sample clips have a known sole and known contacts, and the answers here come from those.

use super::*;
use crate::formats::SideFile;
use crate::math::{angle_between, smoothstep};
use crate::motion::{Overrides, Role, Side};
use crate::stages::Files;

struct NoFiles;

impl Files for NoFiles {
    fn bytes(&self, _: &Path) -> Result<SideFile> {
        unreachable!()
    }

    fn robot(&self, _: &Path, _: &crate::robot::Corrections) -> Result<crate::robot::Robot> {
        unreachable!()
    }

    fn rig(&self, _: &Path, _: &Overrides) -> Result<Clip> {
        unreachable!()
    }
}

pub(super) fn ground(clip: &Clip, options: Value) -> Clip {
    let mut stage = build("ground", options);
    stage.check().unwrap();
    stage.load(&NoFiles).unwrap();
    let clip = stage.apply(clip.clone(), &Limits::default()).unwrap().remove(0);
    assert_invariants(&clip);
    clip
}

/// A plane through the origin that rises along +Z.
fn slope(degrees: f32) -> (Value, Vec3) {
    let (sin, cos) = libm::sincosf(degrees.to_radians());
    let scene = json!({"plane": [{"point": [0, 0, 0], "normal": [0, cos, -sin]}]});
    (scene, Vec3::new(0.0, cos, -sin))
}

/// Steps along +Z. The one that starts at `edge` is the first that is not at height 0.
#[derive(Clone, Copy, Debug)]
struct Stairs {
    edge: f32,
    tread: f32,
    rise: f32,
}

impl Stairs {
    fn scene(self) -> Value {
        let step = |index: i16| {
            let top = self.rise * f32::from((index + 1).max(0));
            let middle = self.edge + self.tread * (f32::from(index) + 0.5);
            json!({"center": [0, top - 5.0, middle], "size": [4, 10, self.tread]})
        };
        json!({"box": (-8..30).map(step).collect::<Vec<_>>()})
    }

    fn over(self, at: Vec3) -> f32 {
        at.y - self.rise * (((at.z - self.edge) / self.tread).floor() + 1.0).max(0.0)
    }
}

/// One foot of a sample clip, as `data/README.md` describes it.
struct Sole {
    ankle: usize,
    /// In the ankle's space.
    up: Vec3,
    ends: [Vec3; 2],
    /// Whether the heel, and the ball, is down in each frame.
    down: [Vec<bool>; 2],
}

impl Sole {
    fn of(name: &str, side: Side) -> Self {
        let (clip, root) = (sample(name), env!("CARGO_MANIFEST_DIR"));
        let truth = std::fs::read(format!("{root}/data/contacts/{name}.json")).unwrap();
        let truth: Value = serde_json::from_slice(&truth).unwrap();
        let down = ["heel", "toe"].map(|end| {
            let flags = truth[format!("{}_{end}", side.name())].as_str().unwrap();
            flags.chars().map(|flag| flag == '1').collect::<Vec<_>>()
        });
        let flat: Vec<_> = (0..clip.frames()).filter(|&f| down[0][f] && down[1][f]).collect();
        let (ankle, leg) = (clip.body.joint(Role::Ankle(side)).unwrap(), clip.body.leg_length);
        let toe = clip.point_path(&clip.body.contact_points[2 * side as usize + 1])[flat[0]];
        let (at, back) = (clip.positions_at(flat[0])[ankle], clip.world_rotation(flat[0], ankle));
        let ahead = Vec3::new(toe.x - at.x, 0.0, toe.z - at.z).normalize();
        let ends = [-0.06, 0.155].map(|z| back.inverse() * (ahead * z - Vec3::y() * 0.09) * leg);
        Self { ankle, up: back.inverse() * Vec3::y(), ends, down }
    }

    /// Metres of the heel and the ball over a surface. The ball rolls about the toe joint.
    fn gaps(&self, clip: &Clip, frame: usize, over: &impl Fn(Vec3) -> f32) -> [f32; 2] {
        let (turn, radius) = (clip.world_rotation(frame, self.ankle), 0.02 * clip.body.leg_length);
        let place = |local: Vec3| clip.positions_at(frame)[self.ankle] + turn * local;
        [over(place(self.ends[0])), over(place(self.ends[1] + self.up * radius)) - radius]
    }
}

/// The largest second differences of any joint: of its place in m/s², and of its turn in rad/s².
fn jolts(clip: &Clip) -> [f32; 2] {
    let (joints, mut most) = (clip.skeleton().len(), [0.0_f32; 2]);
    for (frame, joint) in (2..clip.frames()).flat_map(|f| (0..joints).map(move |j| (f, j))) {
        let [a, b, c] = [2, 1, 0].map(|back| clip.positions_at(frame - back)[joint]);
        let [p, q, r] = [2, 1, 0].map(|back| clip.poses().rotations_at(frame - back)[joint]);
        most[0] = most[0].max((a - b * 2.0 + c).norm());
        most[1] = most[1].max(angle_between(&(q * p.inverse() * q), &r));
    }
    most.map(|most| most * (clip.fps() * clip.fps()) as f32)
}

/// What is down is within 5 mm, a flat sole within 3 degrees, and nothing deeper than 5 mm.
#[track_caller]
fn assert_stands(name: &str, clip: &Clip, normal: Vec3, over: impl Fn(Vec3) -> f32) {
    for sole in Side::BOTH.map(|side| Sole::of(name, side)) {
        for frame in 0..clip.frames() {
            let down = sole.down.each_ref().map(|down| down[frame]);
            for (gap, is_down) in sole.gaps(clip, frame, &over).into_iter().zip(down) {
                assert!(gap > -0.005 && (gap < 0.005 || !is_down), "{name} {frame}: {gap} m");
            }
            let lean = (clip.world_rotation(frame, sole.ankle) * sole.up).angle(&normal);
            assert!(down != [true; 2] || lean.to_degrees() < 3.0, "{name} {frame}: {lean} rad");
            for joint in 0..clip.skeleton().len() {
                let tip = clip.skeleton()[joint].end_site.unwrap_or_default();
                let at = clip.positions_at(frame)[joint] + clip.world_rotation(frame, joint) * tip;
                let is_dummy = joint < clip.body.hips;
                assert!(is_dummy || over(at) > -0.005, "{name} {frame}: joint {joint}");
            }
        }
    }
}

#[track_caller]
fn assert_no_pops(before: &Clip, after: &Clip, times: f32) {
    let (before, after) = (jolts(before), jolts(after));
    assert!(after[0] < times * before[0] && after[1] < times * before[1], "{before:?} {after:?}");
}

pub(super) fn measure(clip: &Clip, name: &str) -> f32 {
    clip.measures[&format!("ground.{name}_m")]
}

/// The clip with its root raised by `metres(seconds)`.
pub(super) fn raised(clip: &Clip, metres: impl Fn(f32) -> f32) -> Clip {
    let (mut clip, translated_joints, fps) =
        (clip.clone(), clip.poses().translated_joints().len(), clip.fps() as f32);
    let roots = clip.poses_mut().translations.iter_mut().step_by(translated_joints);
    roots.enumerate().for_each(|(frame, root)| root.y += metres(frame as f32 / fps));
    clip
}

const STAIRS: Stairs = Stairs { edge: 0.95, tread: 0.64, rise: 0.17 };

#[test]
fn a_walk_goes_up_down_and_across_a_slope() {
    for name in [WALK, GAME_WALK, "studio/turn1_subject2", "studio/run1_subject3"] {
        for degrees in [15.0, -15.0] {
            let (flat, (scene, normal)) = (sample(name), slope(degrees));
            let clip = ground(&flat, json!({"scene": scene}));
            assert_stands(name, &clip, normal, |at| at.dot(&normal));
            assert_no_pops(&flat, &clip, 1.5);
            assert_eq!(codes(&clip, "ground"), [""; 0], "{name} {degrees}");
            assert!(measure(&clip, "gap_before") > 0.2 && measure(&clip, "gap_after") < 0.002);
        }
    }
}

#[test]
fn a_walk_goes_up_and_down_stairs_wherever_their_edges_fall() {
    for name in [WALK, GAME_WALK] {
        let flat = sample(name);
        for (tread, rise) in [(0.64, 0.17), (0.64, -0.17), (0.32, 0.12), (0.32, -0.12)] {
            for edge in [0.8, 0.95, 1.1, 1.25] {
                let stairs = Stairs { edge, tread, rise };
                let clip = ground(&flat, json!({"scene": stairs.scene()}));
                println!("{stairs:?}");
                assert_stands(name, &clip, Vec3::y(), |at| stairs.over(at));
                // Clearing a step takes a quicker knee. A foot that snaps over one has 4 to 12 times.
                assert_no_pops(&flat, &clip, 2.5);
                assert_eq!(codes(&clip, "ground"), [""; 0]);
                let hips = |clip: &Clip| clip.path(clip.body.hips).last().unwrap().y;
                assert!((hips(&clip) - hips(&flat)).abs() > 0.6, "a cast reaches 0.6 m up or down");
            }
        }
    }
}

#[test]
fn a_walk_in_place_follows_a_slope() {
    let (mut flat, (scene, normal)) = (sample(WALK), slope(15.0));
    hold_in_place(&mut flat);
    assert_stands(WALK, &ground(&flat, json!({"scene": scene})), normal, |at| at.dot(&normal));
}

#[test]
fn position_and_rotation_have_their_own_weights() {
    let (flat, scene) = (sample(WALK), slope(15.0).0);
    let (sole, frame) = (Sole::of(WALK, Side::Left), 66);
    assert!(sole.down[0][frame] && sole.down[1][frame]);
    let change = |key: &str, weight: f64| {
        let clip = ground(&flat, json!({"scene": scene, key: weight}));
        let rise = clip.positions_at(frame)[sole.ankle].y - flat.positions_at(frame)[sole.ankle].y;
        (rise, (clip.world_rotation(frame, sole.ankle) * sole.up).angle(&Vec3::y()).to_degrees())
    };
    let full = change("weight", 1.0).0;
    for (key, weight, rise, tilt) in [
        ("weight", 0.5, 0.5 * full, 7.5),
        ("position_weight", 0.0, 0.0, 15.0),
        // A level foot rests on its ball, which is 0.13 m uphill of the ankle.
        ("rotation_weight", 0.0, full + 0.035, 0.0),
    ] {
        let found = change(key, weight);
        assert!((found.0 - rise).abs() < 0.03 && (found.1 - tilt).abs() < 0.5, "{key} {found:?}");
    }
    for options in [json!({"weight": 0, "scene": scene}), json!({"weight": 0})] {
        let clip = ground(&flat, options);
        assert_eq!(clip.poses().rotations, flat.poses().rotations);
        assert_eq!(clip.poses().translations, flat.poses().translations);
        assert_eq!(measure(&clip, "gap_before"), measure(&clip, "gap_after"));
    }
}

#[test]
fn a_missed_cast_keeps_the_last_height_and_is_noted() {
    let flat = sample(WALK);
    let platform = json!({"box": [{"center": [0, 0.1, 0], "size": [4, 0.2, 4]}]});
    let clip = ground(&flat, json!({"scene": platform}));
    assert_eq!(codes(&clip, "ground"), ["ground.no_hit"]);
    assert_stands(WALK, &clip, Vec3::y(), |at| at.y - 0.2);

    let wall = json!({"plane": [{}], "box": [{"center": [0, 1, 3], "size": [4, 3, 1.5]}]});
    assert!(codes(&ground(&flat, json!({"scene": wall})), "ground").contains(&"ground.no_hit"));

    for height in [-0.8, 0.8] {
        let scene = json!({"plane": [{"point": [0, height, 0], "normal": [0, 1, 0]}]});
        assert_eq!(codes(&ground(&flat, json!({"scene": scene})), "ground"), ["ground.no_hit"]);
        let far = json!({"scene": scene, "cast_height_m": 1, "cast_distance_m": 2});
        assert_stands(WALK, &ground(&flat, far), Vec3::y(), |at| at.y - height);
    }
}

#[test]
fn a_goal_out_of_reach_is_noted() {
    let ledge = json!({
        "plane": [{"point": [0, 0, 0], "normal": [0, 1, 0]}],
        "box": [{"center": [0, 0, 7], "size": [4, 4, 10]}],
    });
    let options = json!({"scene": ledge, "cast_height_m": 3, "cast_distance_m": 4});
    let clip = ground(&sample(WALK), options);
    assert_eq!(codes(&clip, "ground"), ["ground.held_back", "ground.unreachable"]);
    assert!(measure(&clip, "miss") > 0.05);
}

#[test]
fn a_clean_clip_stays_as_it_is() {
    for name in [WALK, GAME_WALK, "studio/run1_subject1", "studio/jump1_subject2"] {
        for options in [json!({}), json!({"scene": slope(0.0).0})] {
            let clip = ground(&sample(name), options);
            let moved = largest_distance(clip.world_positions(), sample(name).world_positions());
            assert!(moved < 0.005, "{name}: {moved}");
            assert_eq!(codes(&clip, "ground"), [""; 0]);
        }
    }
}

#[test]
fn floating_sinking_and_drift_are_measured_and_removed() {
    for name in [WALK, GAME_WALK] {
        for (start, speed) in [(0.04, 0.0), (-0.03, 0.0), (0.5, 0.0), (0.0, 0.02), (0.02, -0.02)] {
            let flat = sample(name);
            let clip = ground(&raised(&flat, |seconds| start + speed * seconds), json!({}));
            assert_stands(name, &clip, Vec3::y(), |at| at.y);
            assert_no_pops(&flat, &clip, 1.1);
            assert_eq!(codes(&clip, "ground"), [""; 0]);
            assert!((measure(&clip, "floor") - (start + 2.0 * speed)).abs() < 0.004);
            assert!((measure(&clip, "drift") - 4.0 * speed.abs()).abs() < 0.015);
            assert!(
                measure(&clip, "gap_after") < 0.001 && measure(&clip, "penetration_after") < 0.002
            );
            if speed == 0.0 {
                assert!((measure(&clip, "gap_before") - start.abs()).abs() < 0.001);
                assert!((measure(&clip, "penetration_before") - (-start).max(0.0)).abs() < 0.001);
            }
        }
    }
}

#[test]
fn a_floor_that_drifts_under_a_long_stand_is_followed() {
    let mut stand = sample(WALK).slice(10..11);
    let (pose, frames) = (stand.poses(), 360);
    let (rotations, translations) =
        (pose.rotations.repeat(frames), pose.translations.repeat(frames));
    stand.set_motion(Poses::new(pose.joints(), rotations, vec![0], translations), 30.0);
    let clip = ground(&raised(&stand, |seconds| 0.015 * (seconds - 3.0).max(0.0)), json!({}));
    let hips = clip.path(clip.body.hips).zip(stand.path(stand.body.hips));
    let worst = hips.map(|(mended, clean)| (mended.y - clean.y).abs()).fold(0.0, f32::max);
    assert!(worst < 0.02, "the hips end {worst} m off, of 0.135 m");
}

#[test]
fn a_single_step_that_floats_is_put_down() {
    let hump = |seconds: f32| 0.03 * smoothstep(2.0 - 2.5 * (seconds - 2.2).abs());
    let clip = ground(&raised(&sample(WALK), hump), json!({}));
    assert_stands(WALK, &clip, Vec3::y(), |at| at.y);
}

#[test]
fn stairs_and_ramps_are_kept_with_no_scene() {
    let low = Stairs { rise: 0.08, ..STAIRS };
    for scene in [STAIRS.scene(), low.scene()] {
        let climb = ground(&sample(WALK), json!({"scene": scene}));
        let clip = ground(&raised(&climb, |_| 0.04), json!({}));
        assert!(largest_distance(clip.world_positions(), climb.world_positions()) < 0.005);
        assert_eq!(codes(&clip, "ground"), ["ground.off_floor"]);
    }
    let climb = ground(&sample(WALK), json!({"scene": slope(6.0).0}));
    let gain = |clip: &Clip| clip.positions_at(119)[0].y - clip.positions_at(0)[0].y;
    assert!(gain(&climb) > 0.4 && gain(&climb) - gain(&ground(&climb, json!({}))) < 0.05);
}

#[test]
fn a_clip_that_ends_as_it_steps_down_to_the_floor_stays_on_its_platform() {
    let scene = json!({"plane": [{}], "box": [{"center": [0, 0.1, 0], "size": [4, 0.2, 4.6]}]});
    let walk = ground(&sample(WALK), json!({"scene": scene}));
    let toes = Side::BOTH.map(|side| walk.body.joint(Role::Toe(side)).unwrap());
    let is_low = |&frame: &usize| toes.iter().any(|&toe| walk.positions_at(frame)[toe].y < 0.08);
    let cut = walk.slice(0..(0..walk.frames()).find(is_low).unwrap() + 1);
    let clip = ground(&cut, json!({}));
    assert!(largest_distance(clip.world_positions(), cut.world_positions()) < 0.005);

    // Cut just before that foot stands, it has no stance on the floor, and so no gap to measure.
    // Nor is that of the first stage left.
    let early = ground(&walk.slice(0..60), json!({}));
    assert_eq!(codes(&early, "ground"), ["ground.off_floor"]);
    assert!(!early.measures.contains_key("ground.gap_after_m"), "{:?}", early.measures);
}

#[test]
fn a_climb_that_already_fits_its_stairs_is_not_raised_again() {
    let options = json!({"scene": STAIRS.scene()});
    let twice = ground(&ground(&sample(WALK), options.clone()), options);
    assert!(measure(&twice, "gap_before") < 0.002);
    assert_stands(WALK, &twice, Vec3::y(), |at| STAIRS.over(at));
}

#[test]
fn odd_clips_and_options_give_notes_and_no_panic() {
    let lone_joint = animate(&[None], (5, 30.0), |time, _| (Vec3::x() * time, Quat::identity()));
    assert_eq!(codes(&ground(&lone_joint, json!({})), "ground"), ["ground.no_legs"]);
    let rising = raised(&sample(WALK), |seconds| 3.0 * seconds);
    assert_eq!(codes(&ground(&rising, json!({})), "ground"), ["ground.never_planted"]);

    let extreme = json!({
        "scene": STAIRS.scene(), "fade_s": 1e-300, "clearance_m": 1000, "nudge_m": 1,
        "cast_height_m": 1000, "cast_distance_m": 1000, "toe_height": 1,
    });
    let walk = sample(WALK);
    for frames in [1, 2, 3, 40] {
        for fps in [1e-9, 1.0, 30.0, 1e9] {
            let mut clip = walk.slice(0..frames);
            clip.set_motion(clip.poses().clone(), fps);
            for options in [json!({"fade_s": 1000}), extreme.clone()] {
                assert!(ground(&clip, options).measures.values().all(|value| value.is_finite()));
            }
        }
    }
    for (key, value) in [("rotation_weight", 2.0), ("cast_distance_m", 0.1), ("nudge_m", -1.0)] {
        assert_eq!(build("ground", json!({key: value})).check().unwrap_err().key, key);
    }
}
