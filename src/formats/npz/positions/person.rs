//! Positions in a known joint set as clips of a person, upright and without gaps.

use std::ops::Range;

use super::figure::Figure;
use super::samples::Samples;
use super::sets::{Body, Columns, JointSet};
use super::{choice, fitted, fitted_note, gaps, keypoints, space};
use crate::base::{Code, Error, Note, Result};
use crate::formats::Context;
use crate::formats::npz::vectors::kit;
use crate::math::Vec3;
use crate::motion::{Joint, RawClip, Role, Roles, Side, Skeleton, Up};
use crate::rig::{MAX_GAP, smpl};

/// What holds for every sample of a file.
pub(super) struct Reading<'a> {
    set: &'static JointSet,
    columns: Columns,
    /// Of the file.
    joints: usize,
    /// In the file's unit.
    leg: f32,
    up: Up,
    is_mirrored: bool,
    is_root_relative: bool,
    fps: f64,
    context: &'a Context<'a>,
    notes: Vec<Note>,
}

impl<'a> Reading<'a> {
    pub(super) fn of(
        samples: &Samples,
        set: &'static JointSet,
        fps: f64,
        context: &'a Context<'a>,
        mut notes: Vec<Note>,
    ) -> Result<Self> {
        let (columns, joints) = (set.columns(), samples.joints);
        context.limits.check_clip(joints.max(smpl::BODY), samples.frames().count() as u64)?;
        let figure = Figure::new(&columns, samples.frames());
        let leg = figure.leg().ok_or_else(|| never_whole(samples))?;
        let up = context.overrides.up.unwrap_or_else(|| {
            let (up, note) = space::up_axis(&figure, leg, samples.frames());
            notes.extend((up != Up::Y || note.is(Code::RigUpDoubt)).then_some(note));
            up
        });
        // KIT-ML's sides are not known, so its body takes them from the toes.
        let is_mirrored = !matches!(set.body, Body::Kit(_)) && choice::is_mirrored(&figure);
        if is_mirrored {
            let message =
                "the knees bend backward, as in left-handed axes; reversed one level axis";
            notes.push(Note::new(Code::NpzMirrored, message));
        }
        let is_root_relative = space::is_root_relative(&figure, leg);
        if is_root_relative {
            let message = "the pelvis stays at the origin, so travel and jumps are lost; put each \
                           frame's lowest joint on the floor";
            notes.push(Note::new(Code::NpzRootRelative, message));
        }
        notes.push(fitted_note());
        Ok(Self {
            set,
            columns,
            joints,
            leg,
            up,
            is_mirrored,
            is_root_relative,
            fps,
            context,
            notes,
        })
    }

    /// A clip for each stretch of one sample in which the person is seen. Several are named by their
    /// first frames.
    pub(super) fn clips(&self, mut track: Vec<Vec3>) -> Result<Vec<RawClip>> {
        let flip = Vec3::new(if self.is_mirrored { -1.0 } else { 1.0 }, 1.0, 1.0);
        track.iter_mut().for_each(|at| *at = self.up.turn(*at).component_mul(&flip));
        let (used, needed) = match self.set.body {
            Body::Keypoints(_) => {
                let is_needed = |name: &str| !keypoints::OPTIONAL.contains(&name);
                let needed = self.columns.iter().filter(|(name, _)| is_needed(name));
                (self.columns.values().copied().collect(), needed.map(|(_, &own)| own).collect())
            }
            _ => (Vec::from_iter(0..self.set.counts[0]), Vec::from_iter(0..self.set.counts[0])),
        };
        let (bridged, stretches) = gaps::mend(&mut track, self.joints, self.fps, [&used, &needed]);
        let left_out = track.len() / self.joints - stretches.iter().map(Range::len).sum::<usize>();
        let lost = (bridged + left_out > 0).then(|| {
            let message = format!(
                "joints were lost: bridged {bridged} gap(s) of up to {MAX_GAP} s, and cut out \
                 {left_out} frame(s) at longer ones"
            );
            Note::new(Code::NpzLostJoints, message)
        });
        let clip = |frames: &Range<usize>| {
            let raw = self.fit(&track[frames.start * self.joints..frames.end * self.joints])?;
            Ok(RawClip {
                animation: (stretches.len() > 1).then(|| format!("from{}", frames.start)),
                start_s: frames.start as f64 / self.fps,
                notes: self.notes.iter().chain(&lost).cloned().collect(),
                ..in_axes_of_file(raw, self.up)
            })
        };
        stretches.iter().map(clip).collect()
    }

    /// `stored` has Y up.
    fn fit(&self, stored: &[Vec3]) -> Result<RawClip> {
        let first = |count: usize| {
            Vec::from_iter(stored.chunks_exact(self.joints).flat_map(|at| &at[..count]).copied())
        };
        let mut head = Vec::new();
        let (mut positions, (mut bones, roles)) = match self.set.body {
            Body::Smpl(count) => {
                let (positions, mut bones) = (first(count), smpl::joints(count));
                let real = positions.chunks(count).filter(|at| smpl::has_real_trunk(at)).count();
                if 2 * real * count > positions.len() {
                    smpl::shape_as_real(&mut bones);
                }
                (positions, (bones, smpl::roles(count)))
            }
            Body::Kit(_) => (stored.to_vec(), kit::body(stored)),
            Body::Keypoints(_) => {
                let derived = keypoints::derive(stored, self.joints, &self.columns, self.leg);
                head = derived.head;
                (derived.positions, (smpl::joints(smpl::BODY), smpl::roles(smpl::BODY)))
            }
        };
        if self.is_root_relative {
            space::stand_on_floor(&mut positions, bones.len());
        }
        scale_to(&mut bones, &roles, self.leg);
        let skeleton = Skeleton::new(bones, self.context.limits, &mut Vec::new())?;
        let mut raw = fitted(skeleton, &roles, &positions, self.fps);
        keypoints::turn_head(&mut raw, roles[&Role::Head], &head);
        Ok(RawClip { roles, ..raw })
    }
}

pub(super) fn never_whole(samples: &Samples) -> Error {
    let message = format!(
        "{}, but no stretch of over {MAX_GAP} s in it has all the joints of a body",
        samples.description
    );
    Error::new(Code::ClipLongGap, message)
}

/// Fitting measures the bones, but not the tips of head, hands and toes.
fn scale_to(bones: &mut [Joint], roles: &Roles, leg: f32) {
    let own = [Role::Knee, Role::Ankle].map(|role| bones[roles[&role(Side::Left)]].offset.norm());
    let scale = leg / (own[0] + own[1]);
    for bone in bones {
        bone.offset *= scale;
        bone.end_site = bone.end_site.map(|site| site * scale);
    }
}

/// Turns a clip with Y up back to `up`, rest pose and all, so that both stand once `rig` has it.
fn in_axes_of_file(mut raw: RawClip, up: Up) -> RawClip {
    let (back, poses) = (up.to_y_up().inverse(), &mut raw.poses);
    let (joints, width) = (poses.joints(), poses.translated_joints().len());
    let root = &mut raw.skeleton.rest_pose_mut()[0];
    (root.offset, root.rest_rotation) = (up.turn_back(root.offset), back);
    poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = back * *root);
    poses.translations.iter_mut().step_by(width).for_each(|root| *root = up.turn_back(*root));
    RawClip { up: Some(up), is_up_found: true, ..raw }
}
