//! Which joint set a file has: the one under which its positions are a person's.

use std::ops::RangeInclusive;

use super::figure::Figure;
use super::samples::Samples;
use super::sets::{JointSet, SETS};
use crate::base::{Code, Error, Note, Result};
use crate::math::{Vec3, midpoint};

/// The largest length ratio between a limb's bone and its twin. Generated motion stays well below
/// it, and joints in another order exceed it.
const UNEVEN_TWINS: f32 = 1.25;
/// The share by which a limb's bone may be off its usual length in half of the frames.
const UNSTEADY: f32 = 0.15;
/// The same in SMPL's sets, which half-trained models write, and whose many joints show a wrong order anyway.
const UNSTEADY_IN_SMPL: f32 = 0.3;
/// The limbs' bones, and their lengths in leg lengths, with room for a child and for an estimator.
const LIMBS: [(&str, &str, RangeInclusive<f32>); 4] = [
    ("hip", "knee", 0.38..=0.62),
    ("knee", "ankle", 0.38..=0.62),
    ("shoulder", "elbow", 0.2..=0.55),
    ("elbow", "wrist", 0.18..=0.5),
];
/// Leg lengths from the hips to the shoulders.
const TRUNK: RangeInclusive<f32> = 0.35..=1.1;
/// The most leg lengths between two joints, in a set that has both. `*` is either side.
const REACHES: [(&str, &str, f32); 18] = [
    ("left_hip", "right_hip", 0.55),
    ("left_shoulder", "right_shoulder", 0.8),
    ("pelvis", "*_hip", 0.35),
    ("pelvis", "spine2", 0.55),
    ("pelvis", "spine1", 0.3),
    ("spine2", "neck", 0.6),
    ("spine3", "*_collar", 0.35),
    ("neck", "*_collar", 0.25),
    ("*_collar", "*_shoulder", 0.3),
    ("neck", "*_shoulder", 0.5),
    ("neck", "head", 0.45),
    ("neck", "head_top", 0.65),
    ("nose", "*_shoulder", 0.65),
    ("head", "jaw", 0.25),
    ("*_ankle", "*_foot", 0.4),
    ("*_wrist", "*_hand", 0.3),
    ("*_wrist", "*_index1", 0.25),
    ("*_wrist", "*_thumb3", 0.3),
];
/// The trunk's joints, each further from the hips than the one before.
const SPINE: [&str; 5] = ["pelvis", "spine1", "spine2", "spine3", "neck"];
/// The share of the hips' width by which the pelvis may be to one side of their middle.
const OFF_CENTRE: f32 = 0.3;
/// The sum of the mean sines by which knees, toes and nose point backward in a mirror image.
/// Overstretched knees give less.
const BACKWARD: f32 = 0.15;

/// `named` is the set that a rule gives.
pub(super) fn choose(
    samples: &Samples,
    named: Option<&'static JointSet>,
    notes: &mut Vec<Note>,
) -> Result<&'static JointSet> {
    let judge =
        |set: &'static JointSet| (set, check(&Figure::new(&set.columns(), samples.frames())).err());
    let judged = Vec::from_iter(JointSet::with_count(samples.joints).map(judge));
    let fitting = Vec::from_iter(judged.iter().filter(|it| it.1.is_none()).map(|it| it.0));
    let array = &samples.description;
    if let Some(set) = named {
        let mismatch = |cause: String| {
            let message = format!("{array}, but {cause}; name the right one with `skeleton`");
            Err(Error::new(Code::NpzSkeletonMismatch, message))
        };
        let name = set.name;
        match (judged.iter().find(|it| it.0.name == name), fitting.first()) {
            (None, _) => return mismatch(format!("{name} has {} joints", set.counts[0])),
            (Some((_, Some(fault))), Some(other)) => {
                return mismatch(format!("as {name} {fault}, and it fits {}", other.name));
            }
            (Some((_, Some(fault))), None) => {
                let message = format!("read the joints as {name}, as told, but {fault}");
                notes.push(Note::new(Code::NpzOddJoints, message));
            }
            (Some((_, None)), _) => {}
        }
        return Ok(set);
    }
    let cause = match fitting[..] {
        [set] => return Ok(set),
        [] if judged.is_empty() => format!("and no known set has {} joints", samples.joints),
        [] => {
            let fault = |(set, fault): &(&JointSet, Option<String>)| {
                Some(format!("as {} {}", set.name, fault.as_ref()?))
            };
            format!("but {}", Vec::from_iter(judged.iter().filter_map(fault)).join(", and "))
        }
        _ => format!("and fits each of {}", names(fitting.into_iter())),
    };
    let advice = "name a joint set or a skeleton.json with `skeleton` in an [[input.rule]], or with \
                  no recipe give --skeleton";
    Err(Error::new(Code::NpzNoSkeleton, format!("{array}, {cause}; {advice}")))
}

/// Every set's name, for a message.
pub(crate) fn known_sets() -> String {
    names(SETS.iter())
}

fn names(sets: impl Iterator<Item = &'static JointSet>) -> String {
    Vec::from_iter(sets.map(|set| set.name)).join(", ")
}

/// The error is what no person has, as the end of a sentence.
fn check(figure: &Figure) -> Result<(), String> {
    let unseen = || "a limb is never seen, or has no length".to_owned();
    let leg = figure.leg().ok_or_else(unseen)?;
    let length = |from: usize, to: usize| move |at: &[Vec3]| (at[to] - at[from]).norm() / leg;
    let mut bones = Vec::new();
    for (from, to, usual) in LIMBS {
        let ends = [0, 1].map(|side| length(figure.pair(from)[side], figure.pair(to)[side]));
        let [left, right] = ends.map(|own| figure.median(own));
        let (left, right) = left.zip(right).ok_or_else(unseen)?;
        if left.max(right) > UNEVEN_TWINS * left.min(right) {
            return Err("its left and right limbs differ in length".to_owned());
        }
        bones.extend([(ends[0], left), (ends[1], right)].map(|own| (own, from, to, usual.clone())));
    }
    let unsteady = if figure.column("left_collar").is_some() { UNSTEADY_IN_SMPL } else { UNSTEADY };
    for ((own, median), from, to, usual) in bones {
        if !usual.contains(&median) {
            return Err(format!("its {to} is {median:.2} leg lengths from its {from}"));
        }
        if figure.median(|at| (own(at) / median - 1.0).abs()) > Some(unsteady) {
            return Err(format!("its bone from {from} to {to} does not keep its length"));
        }
    }
    let trunk = figure.line("hip", "shoulder");
    let trunk = figure.median(|at| trunk(at).norm() / leg).ok_or_else(unseen)?;
    if !TRUNK.contains(&trunk) {
        return Err(format!("its trunk is {trunk:.2} leg lengths long"));
    }
    for ((from, to, most), side) in REACHES.iter().flat_map(|it| [(it, "left"), (it, "right")]) {
        let [from, to] = [from, to].map(|name| name.replace('*', side));
        let ends = figure.column(&from).zip(figure.column(&to));
        let found = ends.and_then(|(from, to)| figure.median(length(from, to)));
        if let Some(found) = found.filter(|found| found > most) {
            return Err(format!("its {to} is {found:.2} leg lengths from its {from}"));
        }
    }
    check_trunk(figure)
}

/// As [`check`], for the order of the trunk's joints.
fn check_trunk(figure: &Figure) -> Result<(), String> {
    let (hips, shoulders) = (figure.pair("hip"), figure.leftward("shoulder"));
    for joint in
        ["hip", "collar"].into_iter().filter(|own| figure.column(&format!("left_{own}")).is_some())
    {
        let leftward = figure.leftward(joint);
        if figure.mean(|at| leftward(at).dot(&shoulders(at))).is_some_and(|cosine| cosine <= 0.0) {
            return Err(format!("its {joint}s and shoulders face opposite ways"));
        }
    }
    let aside = figure.column("pelvis").and_then(|pelvis| {
        figure.median(|at| {
            let across = at[hips[0]] - at[hips[1]];
            (at[pelvis] - midpoint(at, hips)).dot(&across) / across.norm_squared()
        })
    });
    if aside.is_some_and(|aside| aside.abs() > OFF_CENTRE) {
        return Err("its pelvis is not between its hips".to_owned());
    }
    let height = |name| {
        let joint = figure.column(name)?;
        figure.median(|at| (at[joint] - midpoint(at, hips)).norm())
    };
    if !SPINE.into_iter().filter_map(height).is_sorted() {
        return Err("the joints of its spine are out of order".to_owned());
    }
    Ok(())
}

/// Whether knees, toes and nose point backward, as they do in left-handed axes.
pub(super) fn is_mirrored(figure: &Figure) -> bool {
    let [hip, knee, ankle, shoulder] =
        ["hip", "knee", "ankle", "shoulder"].map(|joint| figure.pair(joint));
    let (hips, shoulders) = (figure.leftward("hip"), figure.leftward("shoulder"));
    let bend = |[a, b, c]: [usize; 3]| {
        let sine = |at: &[Vec3]| {
            (at[b] - at[a]).normalize().cross(&(at[c] - at[b]).normalize()).dot(&hips(at))
        };
        figure.mean(sine)
    };
    let leg = |(side, toe): (usize, &str)| {
        let foot = figure.column(toe).and_then(|toe| bend([knee[side], ankle[side], toe]));
        bend([hip[side], knee[side], ankle[side]]).unwrap_or(0.0) - foot.unwrap_or(0.0)
    };
    let trunk = figure.line("hip", "shoulder");
    let nose = figure.column("nose").and_then(|nose| {
        figure.mean(|at| {
            let ahead = shoulders(at).cross(&trunk(at).normalize());
            (at[nose] - midpoint(at, shoulder)).normalize().dot(&ahead)
        })
    });
    0.5 * (leg((0, "left_foot")) + leg((1, "right_foot"))) + nose.unwrap_or(0.0) < -BACKWARD
}
