//! The tree of joints and its rest pose.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;

use super::Limits;
use crate::base::{Code, Error, Note, Result};
use crate::math::{Quat, RotationOrder, Vec3};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Joint {
    pub(crate) name: String,
    /// `None` for joint 0 alone.
    pub(crate) parent: Option<usize>,
    /// Where the joint rests, in its parent's space.
    pub(crate) offset: Vec3,
    /// The local rotation at rest. Poses replace it; they are not applied on top of it.
    pub(crate) rest_rotation: Quat,
    /// The tip of a bone that ends without a joint, in this joint's space.
    pub(crate) end_site: Option<Vec3>,
    /// For writing the joint back as Euler angles.
    pub(crate) order: RotationOrder,
}

impl Joint {
    pub(crate) fn new(name: impl Into<String>, parent: Option<usize>, offset: Vec3) -> Self {
        Self {
            name: name.into(),
            parent,
            offset,
            rest_rotation: Quat::identity(),
            end_site: None,
            order: RotationOrder::default(),
        }
    }
}

/// One tree with distinct names and finite offsets, parents before children. Derefs to its joints.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Skeleton(Vec<Joint>);

impl Skeleton {
    /// Checks `joints`, and makes repeated or empty names distinct with a note.
    pub(crate) fn new(
        mut joints: Vec<Joint>,
        limits: &Limits,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        if joints.is_empty() {
            return Err(Error::new(Code::SkeletonEmpty, "the skeleton has no joints"));
        }
        limits.check_joints(joints.len())?;
        let mut depths: Vec<usize> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            let name = &joint.name;
            let depth = match joint.parent {
                None if index == 0 => 1,
                Some(parent) if parent < index => depths[parent] + 1,
                None => {
                    let message = format!("joint {name:?} is a second root; a clip has one tree");
                    return Err(Error::new(Code::SkeletonSeveralRoots, message));
                }
                Some(_) => {
                    let message = format!("joint {name:?} must come after its parent");
                    return Err(Error::new(Code::SkeletonOrder, message));
                }
            };
            limits.check_depth(depth)?;
            depths.push(depth);
            let lengths = joint.offset.iter().chain(joint.end_site.iter().flatten());
            if !lengths.chain(&joint.rest_rotation.coords).all(|value| value.is_finite()) {
                let message = format!("the rest pose of joint {name:?} is not finite");
                return Err(Error::new(Code::SkeletonNotFinite, message));
            }
        }
        let names = joints.iter_mut().map(|joint| &mut joint.name).enumerate().collect();
        notes.extend(note_renamed(&make_distinct(names, "joint")));
        Ok(Self(joints))
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        self.iter().position(|joint| joint.name == name)
    }

    pub(crate) fn children(&self, parent: usize) -> impl Iterator<Item = usize> + '_ {
        (parent + 1..self.len()).filter(move |&joint| self[joint].parent == Some(parent))
    }

    /// `joint`, its parent, and so on up to the root.
    pub(crate) fn ancestors(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self[joint].parent)
    }

    /// Whether `joint` is `top` or hangs below it.
    pub(crate) fn is_ancestor(&self, top: usize, joint: usize) -> bool {
        self.ancestors(joint).find(|&above| above <= top) == Some(top)
    }

    /// The joints from `top` down to `end`, both included. `None` unless `end` hangs from `top`.
    pub(crate) fn chain(&self, top: usize, end: usize) -> Option<Vec<usize>> {
        let mut chain: Vec<usize> = self.ancestors(end).take_while(|&joint| joint >= top).collect();
        chain.reverse();
        (chain.first() == Some(&top)).then_some(chain)
    }

    /// For changing the rest pose. Names and parents must stay as they are.
    pub(crate) fn rest_pose_mut(&mut self) -> &mut [Joint] {
        &mut self.0
    }
}

impl Deref for Skeleton {
    type Target = [Joint];

    fn deref(&self) -> &[Joint] {
        &self.0
    }
}

/// Numbers repeated names from 2, and calls an empty one `stem` and its index. The first of equal
/// names stays. Returns the changes, old name first.
pub(crate) fn make_distinct(names: Vec<(usize, &mut String)>, stem: &str) -> Vec<(String, String)> {
    let mut sorted: Vec<&str> = names.iter().map(|(_, name)| name.as_str()).chain([""]).collect();
    sorted.sort_unstable_by_key(|name| (name.len(), *name));
    if sorted.windows(2).all(|pair| pair[0] != pair[1]) {
        return Vec::new();
    }
    let mut taken: HashSet<String> = names.iter().map(|(_, name)| (*name).clone()).collect();
    // The next number to try for each name seen, so that many repeats take linear time.
    let mut next = HashMap::from([(String::new(), 0)]);
    let mut renamed = Vec::new();
    for (index, name) in names {
        let Some(number) = next.get_mut(name) else {
            next.insert(name.clone(), 2);
            continue;
        };
        let (stem, first) = if name.is_empty() { (stem, index) } else { (&**name, *number) };
        let mut numbered = (first..).map(|n| (n, format!("{stem}_{n}")));
        if let Some((n, free)) = numbered.find(|(_, name)| taken.insert(name.clone())) {
            *number = n + 1;
            renamed.push((std::mem::replace(name, free.clone()), free));
        }
    }
    renamed
}

/// The note for the changes that [`make_distinct`] made to joints' names.
pub(crate) fn note_renamed(renamed: &[(String, String)]) -> Option<Note> {
    let (count, (old, new)) = (renamed.len(), renamed.first()?);
    let message =
        format!("renamed {count} repeated or empty joint name(s), first {old:?} to {new:?}");
    Some(Note::new(Code::SkeletonJointsRenamed, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(joints: &[(&str, Option<usize>)], notes: &mut Vec<Note>) -> Result<Skeleton> {
        let joints = joints.iter().map(|&(name, parent)| Joint::new(name, parent, Vec3::y()));
        Skeleton::new(joints.collect(), &Limits { depth: 3, ..Limits::default() }, notes)
    }

    #[test]
    fn repeats_avoid_names_that_come_later() {
        let mut notes = Vec::new();
        let joints = [("a", None), ("a", Some(0)), ("a_2", Some(0)), ("", Some(0))];
        let skeleton = build(&joints, &mut notes).unwrap();
        let names: Vec<_> = skeleton.iter().map(|joint| joint.name.as_str()).collect();
        assert_eq!(names, ["a", "a_3", "a_2", "joint_3"]);
        assert_eq!(notes[0].code(), "skeleton.joints_renamed");
    }

    #[test]
    fn anything_but_one_ordered_tree_is_refused() {
        let code = |joints| build(joints, &mut Vec::new()).unwrap_err().code().to_owned();
        assert_eq!(code(&[]), "skeleton.empty");
        assert_eq!(code(&[("a", None), ("b", None)]), "skeleton.several_roots");
        assert_eq!(code(&[("a", None), ("b", Some(1))]), "skeleton.order");
        assert_eq!(
            code(&[("a", None), ("b", Some(0)), ("c", Some(1)), ("d", Some(2))]),
            "limit.depth"
        );
    }
}
