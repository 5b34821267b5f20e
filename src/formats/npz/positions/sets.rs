//! The orders in which datasets and pose estimators list a person's joints. Another is one row.

use std::collections::BTreeMap;

use crate::motion::Overrides;
use crate::rig::smpl;

pub(crate) struct JointSet {
    /// What a rule's `skeleton` calls it.
    pub(super) name: &'static str,
    /// The numbers of joints that its files have. Those past its own are passed over.
    pub(super) counts: &'static [usize],
    pub(super) body: Body,
}

/// The skeleton that a set is put on. Columns have SMPL's names where they can, and `-` if unused.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Body {
    /// The model with this many joints, in its own order.
    Smpl(usize),
    /// KIT-ML's, in its own order.
    Kit(&'static str),
    /// SMPL's 22 joints, with those that are not among these keypoints derived from them.
    Keypoints(&'static str),
}

/// Each joint's column, by its name.
pub(super) type Columns = BTreeMap<String, usize>;

use Body::{Keypoints, Kit, Smpl};

pub(super) const SETS: &[JointSet] = &[
    set("smpl22", &[22], Smpl(smpl::BODY)),
    // The larger counts are the `smplx` package's, which appends points of the skin.
    set("smpl24", &[24, 45], Smpl(smpl::SMPL)),
    set("smplh52", &[52, 73], Smpl(smpl::SMPL_H)),
    set("smplx55", &[55, 127, 144], Smpl(smpl::SMPL_X)),
    set(
        "kit21",
        &[21],
        Kit("pelvis - - neck head left_shoulder left_elbow left_wrist \
             right_shoulder right_elbow right_wrist left_hip left_knee left_ankle left_foot - \
             right_hip right_knee right_ankle right_foot -"),
    ),
    set(
        "h36m17",
        &[17],
        Keypoints(
            "pelvis right_hip right_knee right_ankle left_hip left_knee left_ankle \
             spine2 neck nose head_top left_shoulder left_elbow left_wrist \
             right_shoulder right_elbow right_wrist",
        ),
    ),
    // As SPIN's regressor and early MMPose have it.
    set(
        "h36m17_left_first",
        &[17],
        Keypoints(
            "pelvis left_hip left_knee left_ankle right_hip right_knee right_ankle \
             spine2 neck nose head_top left_shoulder left_elbow left_wrist \
             right_shoulder right_elbow right_wrist",
        ),
    ),
    set(
        "h36m32",
        &[32],
        Keypoints(
            "pelvis right_hip right_knee right_ankle right_foot - \
             left_hip left_knee left_ankle left_foot - - spine2 neck nose head_top \
             - left_shoulder left_elbow left_wrist - - - - - right_shoulder right_elbow right_wrist",
        ),
    ),
    set(
        "coco17",
        &[17],
        Keypoints(
            "nose - - left_ear right_ear left_shoulder right_shoulder left_elbow right_elbow \
             left_wrist right_wrist left_hip right_hip left_knee right_knee left_ankle right_ankle",
        ),
    ),
    set(
        "mpi17",
        &[17],
        Keypoints(
            "head_top neck right_shoulder right_elbow right_wrist left_shoulder left_elbow \
             left_wrist right_hip right_knee right_ankle left_hip left_knee left_ankle \
             pelvis spine2 -",
        ),
    ),
    set(
        "staf21",
        &[21],
        Keypoints(
            "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist \
             pelvis right_hip right_knee right_ankle left_hip left_knee left_ankle \
             - - right_ear left_ear",
        ),
    ),
    // The 49 of SPIN and VIBE start with these.
    set(
        "openpose25",
        &[25, 49],
        Keypoints(
            "nose neck right_shoulder right_elbow right_wrist left_shoulder left_elbow left_wrist \
             pelvis right_hip right_knee right_ankle left_hip left_knee left_ankle \
             - - right_ear left_ear left_foot - - right_foot",
        ),
    ),
];

const fn set(name: &'static str, counts: &'static [usize], body: Body) -> JointSet {
    JointSet { name, counts, body }
}

impl JointSet {
    /// The set that a rule's `skeleton` names, if that is no file.
    pub(crate) fn of_rule(overrides: &Overrides) -> Option<&'static Self> {
        let name = overrides.skeleton.as_deref()?.as_os_str();
        SETS.iter().find(|set| name == set.name)
    }

    pub(super) fn with_count(joints: usize) -> impl Iterator<Item = &'static Self> {
        SETS.iter().filter(move |set| set.counts.contains(&joints))
    }

    pub(super) fn columns(&self) -> Columns {
        match self.body {
            Smpl(count) => smpl::joints(count).into_iter().map(|it| it.name).zip(0..).collect(),
            Kit(names) | Keypoints(names) => (names.split_whitespace().zip(0..))
                .filter(|(name, _)| *name != "-")
                .map(|(name, column)| (name.to_owned(), column))
                .collect(),
        }
    }
}
