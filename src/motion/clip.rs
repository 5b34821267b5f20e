//! Checked motion.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::poses::rows;
use super::{
    Annotations, Body, Calibration, ContactPoint, Hierarchy, Lineage, Mechanism, Poses, Skeleton,
    Skin, Unit, Up, kinematics,
};
use crate::base::{Checksum, Code, Note, did_you_mean};
use crate::math::lanes::{Block, Lanes3, map_blocks};
use crate::math::{Quat, Vec3, to_wxyz};

/// Metres from the origin. Positions made further out carry over 0.01 mm of float32 rounding.
const FAR_M: f32 = 64.0;

/// Motion on one skeleton: at least one frame of finite values in metres, right-handed and Y up.
///
/// Rotations are local to the parent, of unit length, and continuous in sign from frame to frame.
#[derive(Clone, Debug)]
pub struct Clip {
    pub(crate) id: String,
    pub(crate) body: Body,
    /// In metres. A dataset does not store it.
    pub(crate) skin: Option<Arc<Skin>>,
    /// The FBX nodes that its skeleton was read from. A dataset does not store them.
    pub(crate) hierarchy: Option<Hierarchy>,
    /// From its rig's profile, and valid for the roles in `body`.
    pub(crate) calibration: Option<Arc<Calibration>>,
    /// A robot has one, and a column of its joint angles.
    pub(crate) mechanism: Option<Arc<Mechanism>>,
    pub(crate) provenance: Provenance,
    pub(crate) labels: BTreeMap<String, String>,
    pub(crate) annotations: Annotations,
    pub(crate) notes: Vec<Note>,
    /// Per-clip measurements, each named with its unit as a suffix. All are finite.
    pub(crate) measures: BTreeMap<String, f32>,
    /// Extra structured output of stages, keyed by `op`. A dataset does not store it.
    pub(crate) details: BTreeMap<String, serde_json::Value>,
    fps: f64,
    skeleton: Skeleton,
    poses: Poses,
    /// Cache of world positions, filled on first use and cleared when a pose changes.
    positions: OnceLock<Arc<Vec<Vec3>>>,
}

/// How a clip relates to the file that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub(crate) unit: Unit,
    pub(crate) up: Up,
    /// The key of the profile that it was read with.
    pub(crate) rig: Option<Checksum>,
    /// The mean leg length, in metres, of the actors who share its take. `None` if it is alone.
    pub(crate) cast_leg_m: Option<f32>,
    /// The period in source seconds, if it was read as a short loop.
    pub(crate) loop_s: Option<f64>,
    /// The file's rate before it was rounded, if it was. A dataset does not store it.
    #[serde(default)]
    pub(crate) stated_fps: Option<f64>,
    /// The time of frame 0 in the source.
    pub(crate) start_s: f64,
    /// Playback speed: source seconds per clip second.
    pub(crate) speed: f64,
    pub(crate) mirrored: bool,
    /// Whether the file's front is -Z, as in VRM 0. A dataset does not store it.
    #[serde(default)]
    pub(crate) faces_back: bool,
    pub(crate) derived: Derived,
}

/// Where the tags in a derived clip's id lie, so that later stages insert theirs in a fixed order.
///
/// It is kept beside the id and not read out of that of a file, since a file's name may hold an `@` too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Derived {
    /// The lengths of the speed tags and of the span tags, which end the id in that order.
    pub(super) speed_bytes: usize,
    pub(super) span_bytes: usize,
    /// How many times a speed has been chosen, 1 included.
    pub(super) speeds: usize,
    /// Whether mirroring has been done, or tried, on this clip or the one that it came from.
    pub(crate) met_mirror: bool,
}

impl Default for Provenance {
    fn default() -> Self {
        Self {
            unit: Unit::METRE,
            up: Up::Y,
            rig: None,
            cast_leg_m: None,
            loop_s: None,
            stated_fps: None,
            start_s: 0.0,
            speed: 1.0,
            mirrored: false,
            faces_back: false,
            derived: Derived::default(),
        }
    }
}

impl Clip {
    /// Shows the same frames at another rate. It has no contacts, gait or velocities.
    pub(crate) fn play_at(&mut self, fps: f64) {
        self.provenance.speed *= fps / self.fps;
        self.fps = fps;
    }

    /// The source's path without its extension, then `#` and a name if it holds several clips.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Frames a second.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    /// The number of frames, at least 1.
    pub fn frames(&self) -> usize {
        self.poses.frames()
    }

    /// The joints' names, in the source's order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.skeleton.iter().map(|joint| joint.name.as_str())
    }

    /// Each joint's parent, which comes before it. Joint 0 is the root and has none.
    pub fn parents(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.skeleton.iter().map(|joint| joint.parent)
    }

    /// Local rotations as `w x y z`, in the shape (frames, joints, 4).
    pub fn rotations(&self) -> ndarray::Array3<f32> {
        ndarray::Array3::from_shape_fn(
            (self.frames(), self.skeleton.len(), 4),
            |(frame, joint, i)| to_wxyz(&self.poses.rotations_at(frame)[joint])[i],
        )
    }

    /// World positions in metres, in the shape (frames, joints, 3).
    pub fn positions(&self) -> ndarray::Array3<f32> {
        ndarray::Array3::from_shape_fn(
            (self.frames(), self.skeleton.len(), 3),
            |(frame, joint, i)| self.positions_at(frame)[joint][i],
        )
    }

    /// Every guess and repair made so far.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }
}

impl Clip {
    /// The caller must uphold the invariants. Motion from a file goes through `rig::conform`
    /// instead.
    pub(crate) fn new(skeleton: Skeleton, poses: Poses, fps: f64, body: Body) -> Self {
        debug_assert!(poses.frames() > 0 && poses.joints() == skeleton.len());
        Self {
            id: String::new(),
            body,
            skin: None,
            hierarchy: None,
            calibration: None,
            mechanism: None,
            provenance: Provenance::default(),
            labels: BTreeMap::new(),
            annotations: Annotations::default(),
            notes: Vec::new(),
            measures: BTreeMap::new(),
            details: BTreeMap::new(),
            fps,
            skeleton,
            poses,
            positions: OnceLock::new(),
        }
    }

    pub(crate) fn note(&mut self, code: Code, message: impl Into<String>) {
        self.notes.push(Note::new(code, message));
    }

    pub(crate) fn skeleton(&self) -> &Skeleton {
        &self.skeleton
    }

    /// The joint with this role or, failing that, this name. The error is a "did you mean" suffix.
    pub(crate) fn joint_called(&self, text: &str) -> Result<usize, String> {
        let by_role = text.parse().ok().and_then(|role| self.body.joint(role));
        by_role.or_else(|| self.skeleton.find(text)).ok_or_else(|| {
            let roles = self.body.roles.keys().map(ToString::to_string);
            did_you_mean(text, roles.chain(self.names().map(str::to_owned)))
        })
    }

    /// For changing the rest pose. Names and parents must stay as they are.
    pub(crate) fn rest_pose_mut(&mut self) -> &mut [super::Joint] {
        self.positions.take();
        self.skeleton.rest_pose_mut()
    }

    pub(crate) fn poses(&self) -> &Poses {
        &self.poses
    }

    /// The caller keeps rotations of unit length and continuous, and annotations true.
    pub(crate) fn poses_mut(&mut self) -> &mut Poses {
        self.positions.take();
        &mut self.poses
    }

    /// Replaces the motion with another sampling of it. The caller keeps annotations true.
    pub(crate) fn set_motion(&mut self, poses: Poses, fps: f64) {
        *self.poses_mut() = poses;
        self.fps = fps;
    }

    /// Replaces the skeleton, with the poses and body that index it. The caller keeps annotations
    /// valid.
    pub(crate) fn set_skeleton(&mut self, skeleton: Skeleton, poses: Poses, body: Body) {
        *self.poses_mut() = poses;
        (self.skeleton, self.body) = (skeleton, body);
    }

    /// The whole number of frames nearest to a duration.
    pub(crate) fn frames_in(&self, seconds: f32) -> usize {
        (f64::from(seconds) * self.fps).round() as usize
    }

    /// Every joint's world position, frame-major.
    pub(crate) fn world_positions(&self) -> &[Vec3] {
        self.positions
            .get_or_init(|| kinematics::world_positions(&self.skeleton, &self.poses).into())
    }

    /// Every joint's world position in one frame.
    pub(crate) fn positions_at(&self, frame: usize) -> &[Vec3] {
        rows(self.world_positions(), self.skeleton.len(), &(frame..frame + 1))
    }

    /// One joint's world position in each frame.
    pub(crate) fn path(&self, joint: usize) -> impl ExactSizeIterator<Item = Vec3> + Clone + '_ {
        self.world_positions().chunks_exact(self.skeleton.len()).map(move |frame| frame[joint])
    }

    /// A contact point's world position in each frame.
    pub(crate) fn point_path(&self, point: &ContactPoint) -> Vec<Vec3> {
        if point.offset == Vec3::zeros() {
            return self.path(point.joint).collect();
        }
        let lineage = Lineage::of(self, point.joint);
        map_blocks(
            self.frames(),
            #[inline(always)]
            |block| {
                let lever = lineage.rotation(&self.poses, block) * Lanes3::splat(point.offset);
                (self.positions_in(block, point.joint) + lever).each()
            },
        )
    }

    /// One joint's world position in a block of frames.
    #[inline(always)]
    pub(crate) fn positions_in(&self, block: Block, joint: usize) -> Lanes3 {
        let (positions, joints) = (self.world_positions(), self.skeleton.len());
        block.vectors(|frame| positions[frame * joints + joint])
    }

    /// One joint's world rotation in each frame.
    pub(crate) fn rotation_path(&self, joint: usize) -> Vec<Quat> {
        let lineage = Lineage::of(self, joint);
        map_blocks(
            self.frames(),
            #[inline(always)]
            |block| lineage.rotation(&self.poses, block).each(),
        )
    }

    /// For a few frames. [`Clip::rotation_path`] is quicker for all frames, and
    /// [`kinematics::world_rotations`] for all joints.
    pub(crate) fn world_rotation(&self, frame: usize, joint: usize) -> Quat {
        let local = self.poses.rotations_at(frame);
        self.skeleton.ancestors(joint).fold(Quat::identity(), |below, joint| local[joint] * below)
    }

    /// The world rotation of a joint's parent, or the identity for the root.
    pub(crate) fn parent_rotation(&self, frame: usize, joint: usize) -> Quat {
        self.skeleton[joint].parent.map_or(Quat::identity(), |p| self.world_rotation(frame, p))
    }

    /// A copy of some frames, at least one, with their annotations.
    pub(crate) fn slice(&self, frames: Range<usize>) -> Self {
        let start_s = self.source_time_s(frames.start);
        let loop_s = self.provenance.loop_s.filter(|_| frames.len() == self.frames());
        Self {
            id: self.id.clone(),
            skin: self.skin.clone(),
            hierarchy: self.hierarchy.clone(),
            calibration: self.calibration.clone(),
            mechanism: self.mechanism.clone(),
            provenance: Provenance { start_s, loop_s, ..self.provenance },
            labels: self.labels.clone(),
            annotations: self.annotations.slice(&frames),
            notes: self.notes.clone(),
            measures: self.measures.clone(),
            details: self.details.clone(),
            ..Self::new(
                self.skeleton.clone(),
                self.poses.slice(frames),
                self.fps,
                self.body.clone(),
            )
        }
    }

    /// Translates the whole motion. Cached world positions are shifted too, unless the move is
    /// long.
    pub(crate) fn shift(&mut self, by: Vec3) {
        if by.amax() > FAR_M {
            self.positions.take();
        }
        let translated_joints = self.poses.translated_joints().len();
        self.poses.translations.iter_mut().step_by(translated_joints).for_each(|root| *root += by);
        if let Some(positions) = self.positions.get_mut() {
            // Eight positions fill a whole number of vector registers.
            let (eights, rest) = Arc::make_mut(positions).as_chunks_mut::<8>();
            let steps: [f32; 24] = bytemuck::cast([by; 8]);
            for values in bytemuck::cast_slice_mut::<_, [f32; 24]>(eights) {
                values.iter_mut().zip(steps).for_each(|(value, step)| *value += step);
            }
            rest.iter_mut().for_each(|position| *position += by);
        }
    }

    /// Turns the whole motion about the world's origin.
    pub(crate) fn turn(&mut self, by: &Quat) {
        let poses = self.poses_mut();
        let (joints, translated_joints) = (poses.joints(), poses.translated_joints().len());
        poses.rotations.iter_mut().step_by(joints).for_each(|root| *root = by * *root);
        poses
            .translations
            .iter_mut()
            .step_by(translated_joints)
            .for_each(|root| *root = by * *root);
        if let Some(contacts) = &mut self.annotations.contacts {
            contacts.ground_velocity = by * contacts.ground_velocity;
        }
    }
}
