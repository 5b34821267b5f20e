//! The keys under which each program saves SMPL parameters, and what its files leave unsaid.

use std::ops::Range;

use super::up::Prior;
use crate::formats::npz::archive::Archive;
use crate::formats::npz::smpl;
use crate::motion::Up;

/// What an array means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// The root and the body, and whatever else the model has, in its order.
    Pose,
    Root,
    Body,
    Jaw,
    Eyes,
    LeftEye,
    RightEye,
    Hands,
    LeftHand,
    RightHand,
    /// A rotation of the posed model about its origin, which is not its pelvis.
    ModelRotation,
    Trans,
    /// The units of `Trans` in a metre.
    Scale,
    /// `(sx, sy, tx, ty)` of a weak-perspective camera over the whole image.
    WeakCamera,
    /// The body's place before a camera whose focal length is 5000 pixels.
    LongLensTrans,
    /// The image's height and width in pixels.
    ImageSize,
    Betas,
    /// The video frame that each row is from.
    FrameIds,
    /// Whether the person was seen in each row.
    Tracked,
}

impl Part {
    /// Whether a take is usable without it.
    pub(super) fn is_optional(self) -> bool {
        use Part::*;
        matches!(
            self,
            Jaw | Eyes
                | LeftEye
                | RightEye
                | Hands
                | LeftHand
                | RightHand
                | Betas
                | FrameIds
                | Tracked
        )
    }
}

/// The keys that mean the same in any program's files. The first that a file has is taken.
const KEYS: &[(Part, &[&str])] = &[
    (Part::Pose, &["poses", "pose", "smpl_poses", "fullpose", "pose_aa", "pred_rotmat"]),
    (Part::Root, &["root_orient", "global_orient", "root_pose", "poses_root"]),
    (Part::Body, &["pose_body", "body_pose", "poses_body"]),
    (Part::Jaw, &["pose_jaw", "jaw_pose"]),
    (Part::Eyes, &["pose_eye"]),
    (Part::LeftEye, &["leye_pose", "pose_leye"]),
    (Part::RightEye, &["reye_pose", "pose_reye"]),
    (Part::Hands, &["pose_hand", "hand_pose"]),
    (Part::LeftHand, &["left_hand_pose", "pose_lhand", "lhand_pose"]),
    (Part::RightHand, &["right_hand_pose", "pose_rhand", "rhand_pose"]),
    (Part::Trans, &["trans", "transl", "smpl_trans", "translation", "pred_trans", "cam_trans"]),
    (Part::Betas, &["betas", "shapes", "shape", "pred_shape"]),
    (Part::FrameIds, &["frame_ids", "frame_id"]),
    (Part::Tracked, &["track_mask"]),
];

/// Endings of a key that tell its space. Those of the world are taken before a key with no ending.
const WORLD: [&str; 3] = ["_world", "_global", "_w"];
pub(in crate::formats::npz) const CAMERA: [&str; 3] = ["_incam", "_cam", "_c"];

/// The point of the body that `Part::Trans` moves.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    /// The model's origin, which is in the chest.
    Origin,
    /// Midway between the hip joints.
    Hips,
}

/// One program's way to save a take.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A file that has all of these keys is in this dialect.
    marks: &'static [&'static str],
    /// Its own keys, which go before the common ones.
    keys: &'static [(Part, &'static str)],
    pub(super) anchor: Anchor,
    pub(super) prior: Option<Prior>,
    /// Whether the floor is at zero.
    pub(super) has_floor: bool,
    /// The rate of all its files, which state none.
    pub(super) fps: Option<f64>,
    /// The number of joints of its body model.
    pub(super) family: Option<usize>,
}

const PLAIN: Dialect = Dialect {
    marks: &[],
    keys: &[],
    anchor: Anchor::Origin,
    prior: None,
    has_floor: true,
    fps: None,
    family: None,
};
const IN_CAMERA: Dialect =
    Dialect { prior: Some(Prior::strong(Up::NegativeY)), has_floor: false, ..PLAIN };
const Y_UP: Dialect = Dialect { prior: Some(Prior::strong(Up::Y)), ..PLAIN };

/// Its world starts at the hips of the first frame.
const WHAM: Dialect = Dialect { anchor: Anchor::Hips, has_floor: false, ..Y_UP };
const AMASS: Dialect = Dialect { prior: Some(Prior::firm(Up::Z)), ..PLAIN };

/// In the order that they are tried. Another program's files are one more row.
const DIALECTS: &[Dialect] = &[
    // posemill's own.
    Dialect { marks: &[super::OWN_OFFSETS], prior: Some(Prior::certain(Up::Z)), ..PLAIN },
    // WHAM, now and at first.
    Dialect { marks: &["pose_world", "trans_world"], ..WHAM },
    Dialect { marks: &["poses_root_world", "trans_world"], ..WHAM },
    // GVHMR.
    Dialect { marks: &["global_orient", "transl_incam"], family: Some(smpl::SMPL_X), ..Y_UP },
    // 4D-Humans, once its frames are grouped by person.
    Dialect {
        marks: &["body_pose", "camera", "size"],
        keys: &[(Part::LongLensTrans, "camera"), (Part::ImageSize, "size")],
        ..IN_CAMERA
    },
    // VIBE.
    Dialect { marks: &["pose", "orig_cam"], keys: &[(Part::WeakCamera, "orig_cam")], ..IN_CAMERA },
    // AIST++.
    Dialect {
        marks: &["smpl_poses", "smpl_scaling"],
        keys: &[(Part::Scale, "smpl_scaling")],
        has_floor: false,
        fps: Some(60.0),
        ..Y_UP
    },
    // EasyMocap.
    Dialect {
        marks: &["poses", "Rh", "Th"],
        keys: &[(Part::ModelRotation, "Rh"), (Part::Trans, "Th")],
        ..PLAIN
    },
    // AMASS's own files, on SMPL-H and on SMPL-X.
    Dialect { marks: &["mocap_framerate", "dmpls"], ..AMASS },
    Dialect { marks: &["mocap_frame_rate", "surface_model_type"], ..AMASS },
    // Programs that follow the first.
    Dialect { marks: &["mocap_framerate"], prior: Some(Prior::strong(Up::Z)), ..PLAIN },
    // Those that follow the second. BEAT2 does, with Y up.
    Dialect { marks: &["mocap_frame_rate"], prior: Some(Prior::weak(Up::Z)), ..PLAIN },
];

/// A program that saves all parts side by side in one array, which its width tells.
pub(super) struct Packed {
    pub(super) width: usize,
    pub(super) columns: &'static [(Part, Range<usize>)],
    /// What the other columns hold.
    pub(super) others: &'static str,
    pub(super) dialect: Dialect,
}

pub(super) const PACKED: &[Packed] = &[
    // Motion-X.
    Packed {
        width: 322,
        columns: &[
            (Part::Root, 0..3),
            (Part::Body, 3..66),
            (Part::Hands, 66..156),
            (Part::Jaw, 156..159),
            (Part::Trans, 309..312),
            (Part::Betas, 312..322),
        ],
        others: "the face's expression and shape",
        dialect: Dialect { fps: Some(30.0), family: Some(smpl::SMPL_X), ..Y_UP },
    },
];

/// The dialect of a file, and the key of each part that it has.
pub(super) fn resolve(archive: &Archive) -> (Dialect, Vec<(Part, String)>) {
    let is_marked = |dialect: &&Dialect| dialect.marks.iter().all(|key| archive.has(key));
    let mut dialect = *DIALECTS.iter().find(is_marked).unwrap_or(&PLAIN);
    let space = space(archive);
    if CAMERA.contains(&space) {
        (dialect.prior, dialect.has_floor) = (IN_CAMERA.prior, false);
    }
    let mut keys = Vec::from_iter(dialect.keys.iter().map(|&(part, key)| (part, key.to_owned())));
    let has_own_root = find(archive, Part::Pose, space).is_some();
    for &(part, _) in KEYS {
        let fallbacks: &[&str] = match part {
            _ if keys.iter().any(|(own, _)| *own == part) => continue,
            // A root without the ending is in another space.
            Part::Root if has_own_root => &[],
            Part::Trans if space.is_empty() => &WORLD,
            _ => &[""],
        };
        let mut endings = std::iter::once(&space).chain(fallbacks);
        keys.extend(endings.find_map(|end| find(archive, part, end)).map(|key| (part, key)));
    }
    (dialect, keys)
}

/// The ending of the keys of the best space in which the file has both the root's rotation and its path.
fn space(archive: &Archive) -> &'static str {
    let has = |part, ending| find(archive, part, ending).is_some();
    let all = WORLD.into_iter().chain([""]).chain(CAMERA);
    let mut turned = all.filter(|ending| has(Part::Root, ending) || has(Part::Pose, ending));
    turned.clone().find(|ending| has(Part::Trans, ending)).or(turned.next()).unwrap_or_default()
}

fn find(archive: &Archive, part: Part, ending: &str) -> Option<String> {
    let (_, keys) = KEYS.iter().find(|(own, _)| *own == part)?;
    keys.iter().map(|key| format!("{key}{ending}")).find(|key| archive.has(key))
}
