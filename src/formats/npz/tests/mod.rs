//! A small Sequence file that each test bends in its own way.

mod damage;
mod layouts;
mod motion;
mod skeletons;
mod writing;

use std::path::Path;

use nalgebra::{Isometry3, Translation3};
use serde_json::{Value, json};

use super::archive::ArchiveWriter;
use crate::base::{Error, Note, Result};
use crate::formats::{Context, SideFile, SideFiles};
use crate::math::{Quat, Vec3, angle_between, to_wxyz};
use crate::motion::{Limits, Overrides, RawClip, world_positions};

const FRAMES: usize = 6;
const JOINTS: [(&str, i32, [f32; 3]); 5] = [
    ("hips", -1, [0.3, 0.9, 0.2]),
    ("thigh", 0, [0.1, -0.05, 0.0]),
    ("shin", 1, [0.0, -0.4, 0.02]),
    ("foot", 2, [0.0, -0.4, 0.0]),
    ("spine", 0, [0.0, 0.2, -0.03]),
];

/// The files around one in the folder `take`. Those in folders above start with `../`.
struct Around(Vec<(&'static str, Vec<u8>)>);

impl SideFiles for Around {
    fn folder_name(&self) -> Option<String> {
        Some("take".to_owned())
    }

    fn beside(&self, path: &str) -> Result<Option<SideFile>> {
        let found = self.0.iter().find(|(name, _)| *name == path);
        Ok(found.map(|(name, bytes)| SideFile { name: (*name).to_owned(), bytes: bytes.clone() }))
    }

    fn above(&self, path: &str) -> Result<Option<SideFile>> {
        self.beside(&format!("../{path}"))
    }

    fn named(&self, path: &Path) -> Result<SideFile> {
        self.beside(path.to_str().unwrap())?
            .ok_or_else(|| Error::new(crate::base::Code::IoRead, "no such file"))
    }
}

struct Sample {
    /// The truth, which `rotations` and `positions` start as.
    local: Vec<Quat>,
    world: Vec<Isometry3<f32>>,
    rotations: Vec<[f32; 4]>,
    positions: Vec<Vec3>,
    joints: usize,
    metadata: Option<String>,
    others: Vec<(&'static str, Vec<usize>, Vec<f32>)>,
    around: Around,
    overrides: Overrides,
    limits: Limits,
}

impl Sample {
    fn new() -> Self {
        Self::posed(|frame, joint| {
            let (t, j) = (frame as f32, joint as f32);
            Quat::from_euler_angles(0.3 + 0.1 * t - 0.2 * j, 0.4 * j - 0.05 * t, 0.5 - 0.1 * j)
        })
    }

    fn posed(rotation: impl Fn(usize, usize) -> Quat) -> Self {
        let (mut local, mut world) = (Vec::new(), Vec::<Isometry3<f32>>::new());
        for frame in 0..FRAMES {
            for (joint, (_, parent, offset)) in JOINTS.into_iter().enumerate() {
                let turn = rotation(frame, joint);
                local.push(turn);
                world.push(match usize::try_from(parent) {
                    Ok(p) => world[frame * JOINTS.len() + p] * Translation3::from(offset) * turn,
                    Err(_) => Translation3::new(0.0, 1.0, 0.05 * frame as f32) * turn,
                });
            }
        }
        Self {
            rotations: local.iter().map(to_wxyz).collect(),
            positions: world.iter().map(|place| place.translation.vector).collect(),
            local,
            world,
            joints: JOINTS.len(),
            metadata: Some(r#"{"fps": 30}"#.to_owned()),
            others: Vec::new(),
            around: Around(vec![("skeleton.json", skeleton_text(&joint_list()).into_bytes())]),
            overrides: Overrides::default(),
            limits: Limits::default(),
        }
    }

    fn with_skeleton(mut self, text: impl Into<Vec<u8>>) -> Self {
        self.around.0[0].1 = text.into();
        self
    }

    fn bytes(&self) -> Vec<u8> {
        let mut npz = ArchiveWriter::new();
        let shape = |count: usize, width| [count / self.joints, self.joints, width];
        let positions: &[f32] = bytemuck::cast_slice(&self.positions);
        npz.numbers("positions", &shape(self.positions.len(), 3), positions).unwrap();
        let rotations = self.rotations.as_flattened();
        npz.numbers("rotations", &shape(self.rotations.len(), 4), rotations).unwrap();
        for (key, shape, values) in &self.others {
            npz.numbers(key, shape, values).unwrap();
        }
        if let Some(metadata) = &self.metadata {
            npz.texts("metadata", &[], &[metadata]).unwrap();
        }
        npz.finish().unwrap()
    }

    fn read_bytes(&self, bytes: &[u8]) -> Result<RawClip> {
        let Self { overrides, limits, around, .. } = self;
        Ok(super::read(bytes, &Context { overrides, limits, side_files: around })?.remove(0))
    }

    fn read(&self) -> Result<RawClip> {
        self.read_bytes(&self.bytes())
    }

    /// Reads it, and checks that it is the true motion at the stored positions.
    #[track_caller]
    fn read_true(&self, notes: &[&str]) -> RawClip {
        let raw = self.read().unwrap();
        assert_close(&world_positions(&raw.skeleton, &raw.poses), &self.positions);
        let mut pairs = raw.poses.rotations.iter().zip(&self.local);
        assert!(pairs.all(|(got, want)| angle_between(got, want) < 1e-5));
        assert_eq!(codes(&raw.notes), notes);
        raw
    }

    #[track_caller]
    fn refusal(&self, code: &str, words: &[&str]) -> Error {
        let error = self.read().unwrap_err();
        assert_eq!(error.code(), code, "{error}");
        assert!(words.iter().all(|word| error.message().contains(word)), "{error}");
        error
    }
}

fn joint_list() -> Vec<Value> {
    let entry = |(name, parent, offset)| json!({"name": name, "parent": parent, "offset": offset});
    JOINTS.map(entry).to_vec()
}

/// Joint `n` is on line `n + 2`.
fn skeleton_text(joints: &[Value]) -> String {
    let lines: Vec<_> = joints.iter().map(Value::to_string).collect();
    format!("{{\"joints\": [\n{}\n]}}", lines.join(",\n"))
}

fn codes(notes: &[Note]) -> Vec<&str> {
    notes.iter().map(Note::code).collect()
}

#[track_caller]
fn assert_close(got: &[Vec3], want: &[Vec3]) {
    assert_eq!(got.len(), want.len());
    for (got, want) in got.iter().zip(want) {
        assert!((got - want).norm() < 1e-5 * want.norm().max(1.0), "{got:?} is not {want:?}");
    }
}
