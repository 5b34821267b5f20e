//! Checks the seam where a clip ends: into its own start for a loop, or into another clip's.
//!
//! Bones are compared in parent space, so a finding names the bone at fault and not its
//! descendants.

use std::collections::{BTreeMap, BTreeSet};

use nalgebra::Vector3;

use super::file::Tolerance;
use super::library::{Clip, Library};
use super::rounded;
use crate::base::Code;
use crate::formats::gltf::Trs;
use crate::formats::timing::SLOWEST_BAKE;
use crate::lint::{Finding, Timeline, pose_at};

/// The frames on each side of a loop's seam that show how sharply the motion bends anyway.
const NEARBY_FRAMES: usize = 3;
/// How much sharper than those the seam may bend. A sine wave of 5 frames or more stays under it.
const SHARPER: f64 = 2.0;

const PARTS: [&str; 3] = ["position", "rotation", "scale"];
const POSITION: usize = 0;

/// For each of [`PARTS`]: millimetres, a rotation vector in degrees, and per cent.
type Change = [Vector3<f64>; 3];

/// One part of one bone that is out by `size`, where `limit` is allowed.
struct Gap<'a> {
    bone: &'a str,
    part: usize,
    size: f64,
    limit: f64,
}

pub(super) fn check_loop(clip: &Clip, tolerance: &Tolerance) -> Vec<Finding> {
    if !clip.rules.iter().any(|rule| rule.loops) {
        return Vec::new();
    }
    // A pose gap explains any velocity gap, so it is reported first.
    let finding = match worst(pose_gaps(clip, clip, tolerance), "") {
        Some((bone, gap)) => {
            let message = format!("the last pose is not the first: {gap}");
            Some(Finding::error(Code::LintLoopPose, message).on_bone(bone))
        }
        None => worst(kinks(clip, tolerance), "/s").map(|(bone, gap)| {
            let message = format!("the velocity jumps where the loop restarts: {gap}");
            Finding::error(Code::LintLoopVelocity, message).on_bone(bone)
        }),
    };
    Vec::from_iter(finding.map(|finding| finding.at_frame(clip.last_frame())))
}

pub(super) fn check_hand_offs(library: &Library, tolerance: &Tolerance) -> Vec<Finding> {
    // Each finding goes to the clip whose rule it breaks.
    let mut findings = Vec::new();
    for clip in &library.clips {
        let next = clip.rules.iter().flat_map(|rule| library.matching(&rule.ends_on));
        let previous = clip.rules.iter().flat_map(|rule| library.matching(&rule.starts_from));
        let others = next.map(|other| (true, other)).chain(previous.map(|other| (false, other)));
        for (is_next, other) in others.collect::<BTreeSet<_>>() {
            let other = &library.clips[other];
            let (from, to, frame, what) = if is_next {
                (clip, other, clip.last_frame(), format!("end where `{}` starts", other.name))
            } else {
                (other, clip, 0, format!("start where `{}` ends", other.name))
            };
            if let Some((bone, gap)) = worst(pose_gaps(from, to, tolerance), "") {
                let finding =
                    Finding::error(Code::LintHandOff, format!("it does not {what}: {gap}"));
                findings.push(clip.place(finding).on_bone(bone).at_frame(frame));
            }
        }
    }
    findings
}

/// From the last pose of `from` to the first of `to`. What a clip does not key is at rest, but a
/// bone that either may not key belongs to another layer, and is left out.
fn pose_gaps<'a>(from: &Clip<'a>, to: &Clip<'a>, tolerance: &Tolerance) -> Vec<Gap<'a>> {
    let limits = [tolerance.mm, tolerance.deg, tolerance.scale_percent];
    let mut gaps = Vec::new();
    let (ends, starts) = (keyed(from, from.timeline.end()), keyed(to, to.timeline.start()));
    for &(bone, repeat) in ends.keys().chain(starts.keys()).collect::<BTreeSet<_>>() {
        let (end, start) = (ends.get(&(bone, repeat)), starts.get(&(bone, repeat)));
        // A file that lacks the bone leaves it at the rest pose that the other file gives.
        let Some(known) = end.or(start) else { continue };
        let is_keyed = end.into_iter().chain(start).any(|side| side.is_keyed);
        if !is_keyed || from.bar_on(bone).or(to.bar_on(bone)).is_some() {
            continue;
        }
        let [end, start] = [end, start].map(|side| side.map_or(known.rest, |side| side.pose));
        let travels = from.travels(bone) || to.travels(bone);
        for (part, change) in change(&end, &start, known.mm_per_unit).iter().enumerate() {
            if !(travels && part == POSITION) {
                gaps.push(Gap { bone, part, size: change.norm(), limit: limits[part] });
            }
        }
    }
    gaps
}

struct Posed {
    pose: Trs,
    rest: Trs,
    is_keyed: bool,
    mm_per_unit: f64,
}

/// The bones at `time`, by their name and the number of earlier bones with that name.
fn keyed<'a>(clip: &Clip<'a>, time: f32) -> BTreeMap<(&'a str, usize), Posed> {
    let nodes: BTreeSet<usize> = clip.animation.channels.iter().map(|own| own.node).collect();
    let mut repeats = BTreeMap::new();
    let poses = pose_at(clip.document, clip.animation, time).into_iter().enumerate();
    let bones = poses.map(|(node, pose)| {
        let (bone, rest) = (clip.bone(node), clip.document.nodes[node].rest);
        let repeat = *repeats.entry(bone).and_modify(|count| *count += 1).or_insert(0);
        let (is_keyed, mm_per_unit) = (nodes.contains(&node), mm_per_unit(clip, node));
        ((bone, repeat), Posed { pose, rest, is_keyed, mm_per_unit })
    });
    bones.collect()
}

/// The change of velocity at the seam. Any curve changes its velocity from frame to frame, so the
/// limit grows with the change in the frames nearby.
fn kinks<'a>(clip: &Clip<'a>, tolerance: &Tolerance) -> Vec<Gap<'a>> {
    let (timeline, step) = (&clip.timeline, step_seconds(clip));
    let last = (timeline.seconds() / step).round() as usize;
    if last < 2 {
        return Vec::new();
    }
    let reach = ((last - 1) / 2).clamp(1, NEARBY_FRAMES) + 1;
    let pose = |time: f64| pose_at(clip.document, clip.animation, time as f32);
    let sides = [f64::from(timeline.end()) - reach as f64 * step, timeline.start().into()]
        .map(|from| Vec::from_iter((0..=reach).map(|frame| pose(from + frame as f64 * step))));
    let limits = [tolerance.mm_per_s, tolerance.deg_per_s, tolerance.scale_percent_per_s];
    let mut gaps = Vec::new();
    for node in clip.animation.channels.iter().map(|own| own.node).collect::<BTreeSet<_>>() {
        let scale = mm_per_unit(clip, node);
        let steps: Vec<Change> = sides
            .iter()
            .flat_map(|side| side.windows(2))
            .map(|pair| change(&pair[0][node], &pair[1][node], scale))
            .collect();
        for (part, limit) in limits.into_iter().enumerate() {
            let bend = |pair: &[Change]| (pair[1][part] - pair[0][part]).norm() / step;
            let mut bends: Vec<f64> = steps.windows(2).map(bend).collect();
            let size = bends.remove(reach - 1);
            let limit = limit + SHARPER * bends.into_iter().fold(0.0, f64::max);
            gaps.push(Gap { bone: clip.bone(node), part, size, limit });
        }
    }
    gaps
}

/// No finer than baked keys are: between two of them, a straight line hides how the curve bends.
fn step_seconds(clip: &Clip) -> f64 {
    let own = Timeline::of(clip.animation);
    let pairs = clip.animation.channels.iter().flat_map(|channel| channel.times.windows(2));
    let closest = pairs.map(|pair| own.frame(pair[1]).abs_diff(own.frame(pair[0]))).min();
    let seconds = closest.unwrap_or(1).max(1) as f64 / own.fps;
    if seconds * SLOWEST_BAKE <= 1.0 { seconds } else { 1.0 / own.fps }
}

/// glTF is in metres, but an armature is often scaled, as by 0.01 for centimetres.
fn mm_per_unit(clip: &Clip, node: usize) -> f64 {
    let scale = |node: usize| f64::from(clip.document.nodes[node].rest.scale.amax());
    1e3 * clip.document.ancestors(node).skip(1).map(scale).product::<f64>()
}

fn change(from: &Trs, to: &Trs, mm_per_unit: f64) -> Change {
    let turn = to.rotation.cast::<f64>() * from.rotation.cast::<f64>().inverse();
    let (axis, size) = (turn.imag() * turn.w.signum(), turn.imag().norm());
    let degrees = (2.0 * libm::atan2(size, turn.w.abs())).to_degrees();
    let larger = from.scale.amax().max(to.scale.amax()).max(f32::MIN_POSITIVE);
    [
        (to.translation - from.translation).cast() * mm_per_unit,
        axis * (degrees / size.max(f64::MIN_POSITIVE)),
        ((to.scale - from.scale) / larger).cast() * 100.0,
    ]
}

/// The bone that is furthest over its limit, and by what in words.
fn worst<'a>(mut gaps: Vec<Gap<'a>>, per: &str) -> Option<(&'a str, String)> {
    gaps.retain(|gap| gap.size > gap.limit);
    let excess = |gap: &Gap| gap.size / gap.limit.max(f64::EPSILON);
    let gap = gaps.iter().max_by(|a, b| excess(a).total_cmp(&excess(b)))?;
    let bones = match gaps.iter().map(|gap| gap.bone).collect::<BTreeSet<_>>().len() {
        1 => String::new(),
        count => format!(", the worst of {count} bones"),
    };
    let (part, unit) = (PARTS[gap.part], [" mm", "°", "%"][gap.part]);
    let (size, limit) = (rounded(gap.size), rounded(gap.limit));
    Some((gap.bone, format!("{part} by {size}{unit}{per} (limit {limit}{unit}{per}){bones}")))
}
