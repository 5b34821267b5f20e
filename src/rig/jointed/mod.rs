//! Working clips: the same motion on a proper tree, for rigs whose own tree is not one.
//!
//! Calibration and the limb solvers need feet under shins, thighs under the pelvis and a joint at
//! the end of each limb. They get a working clip, and [`unjointed`] takes their result back to the
//! file's tree. Joints keep their names, which is all that relates the two.

mod followers;
mod plan;
mod tree;

use std::collections::BTreeSet;
use std::sync::Arc;

use super::survey::Survey;
use crate::math::to_wxyz;
use crate::motion::{Body, Calibration, Clip, ContactPoint, Joint, Poses, Roles, Skeleton};
use followers::Following;
use plan::Plan;
pub(super) use plan::{is_person, limb_end};
pub(super) use tree::Tree;

/// How much of a proper tree is wanted. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Jointing {
    /// A wrist or an ankle joint where a limb has only a tip.
    Ends,
    /// Each joint with a role below the one that carries it in a body.
    Body,
    /// Controls and other loose joints below the joints that they follow in this clip.
    Followers,
    /// Also those that this clip leaves behind, by where they rest. This suits a target.
    Controls,
}

/// The clip on a tree that is as proper as `wanted`, or `None` if it is on one already.
///
/// The joints' names depend only on the skeleton and its roles.
pub(crate) fn jointed_for(clip: &Clip, wanted: Jointing) -> Option<Clip> {
    let mut tree = with_ends(clip.skeleton(), clip.poses(), &clip.body.roles);
    if wanted != Jointing::Ends {
        let (skeleton, poses, roles) = match &tree {
            Some(tree) => (&tree.skeleton, &tree.poses, &tree.roles),
            None => (clip.skeleton(), clip.poses(), &clip.body.roles),
        };
        let mut plan = Plan::of_body(skeleton, roles);
        let following = match wanted {
            Jointing::Followers => Some(Following::InThisClip),
            Jointing::Controls => Some(Following::AsTheyRest),
            _ => None,
        };
        let loose = following.map(|_| followers::loose(skeleton, roles, &plan)).unwrap_or_default();
        if plan.changes(skeleton) || !loose.is_empty() {
            let survey = Survey::of(skeleton, poses).with_skin(clip.skin.as_deref());
            following.inspect(|&how| followers::hang(&survey, roles, &loose, how, &mut plan));
            tree = Tree::planned(&survey, poses, roles, &plan).or(tree);
        }
    }
    Some(on_tree(clip, tree?))
}

/// The clip on the tree of `model`, a working skeleton made from the same joints.
pub(crate) fn jointed_like(clip: &Clip, model: &Skeleton) -> Option<Clip> {
    let (skeleton, roles) = (clip.skeleton(), &clip.body.roles);
    let plan = Plan::like(skeleton, model)?;
    let tree = Tree::planned(&Survey::of(skeleton, clip.poses()), clip.poses(), roles, &plan)?;
    Some(on_tree(clip, tree))
}

/// A working clip's motion on the `skeleton` that it was made from, with translations where a joint
/// needs them to stay where it is in the world.
pub(crate) fn unjointed(mut clip: Clip, skeleton: &Skeleton) -> Clip {
    let poses = tree::carried(clip.skeleton(), clip.poses(), skeleton, clip.body.leg_length);
    put_back(&mut clip, skeleton, poses);
    clip
}

/// As [`unjointed`], for a working clip whose motion is known to be `poses` on `skeleton`.
pub(crate) fn put_back(clip: &mut Clip, skeleton: &Skeleton, poses: Poses) {
    let roles = tree::roles_on(skeleton, clip.skeleton(), &clip.body.roles);
    let body = body_on(skeleton, clip, roles);
    clip.set_skeleton(skeleton.clone(), poses, body);
}

/// The sampled frames on a proper tree, if that may bring fingers under the wrists.
pub(super) fn with_hands(survey: &Survey, roles: &Roles) -> Option<Tree> {
    with_ends(survey.skeleton, survey.poses(), roles).or_else(|| {
        let mut plan = Plan::of_body(survey.skeleton, roles);
        let mut loose = followers::loose(survey.skeleton, roles, &plan);
        loose.retain(|&joint| !survey.is_control(joint));
        followers::hang(survey, roles, &loose, Following::AsTheyRest, &mut plan);
        Tree::planned(survey, survey.poses(), roles, &plan)
    })
}

/// Makes joints of the tips that end limbs, and hangs the fingers on a forearm from its new wrist.
fn with_ends(skeleton: &Skeleton, poses: &Poses, roles: &Roles) -> Option<Tree> {
    let ended = Tree::with_tips(skeleton, poses, roles)?;
    let plan = Plan::of_digits(skeleton, &ended.skeleton);
    let survey = Survey::of(&ended.skeleton, &ended.poses);
    Tree::planned(&survey, &ended.poses, &ended.roles, &plan).or(Some(ended))
}

fn on_tree(clip: &Clip, Tree { skeleton, poses, roles }: Tree) -> Clip {
    let mut working = clip.clone();
    let body = body_on(&skeleton, clip, roles);
    // A new joint has the axes of its hinge, and so that one's bind rotation.
    for joint in skeleton.iter().filter(|joint| clip.skeleton().find(&joint.name).is_none()) {
        let Some(skin) = working.skin.as_mut().map(Arc::make_mut) else { break };
        let hinge = joint.parent.and_then(|hinge| skin.joints.get(&skeleton[hinge].name));
        if let Some(mut bound) = hinge.cloned() {
            (bound.deforms, bound.capsule) = (Some(false), None);
            skin.joints.insert(joint.name.clone(), bound);
        }
    }
    if let Some(calibration) = &mut working.calibration {
        rest_followers(Arc::make_mut(calibration), clip.skeleton(), &skeleton, &body.roles);
    }
    working.set_skeleton(skeleton, poses, body);
    working
}

/// A rig is calibrated with its followers where the file has them, so under a new parent their
/// neutral rotations no longer hold.
fn rest_followers(calibration: &mut Calibration, from: &Skeleton, to: &Skeleton, roles: &Roles) {
    let parent = |tree: &Skeleton, joint: usize| Some(tree[tree[joint].parent?].name.clone());
    let in_body: BTreeSet<usize> = roles.values().flat_map(|&joint| to.ancestors(joint)).collect();
    for joint in (0..to.len()).filter(|joint| !in_body.contains(joint)) {
        let Joint { name, rest_rotation, .. } = &to[joint];
        if from.find(name).is_some_and(|old| parent(from, old) != parent(to, joint))
            && let Some(calibrated) = calibration.joints.get_mut(name)
        {
            calibrated.neutral = to_wxyz(rest_rotation);
        }
    }
}

/// The body of `clip` on another tree of its joints, where it has `roles`.
fn body_on(skeleton: &Skeleton, clip: &Clip, roles: Roles) -> Body {
    let from = clip.skeleton();
    let find = |joint: usize| skeleton.find(&from[joint].name);
    let point = |point: &ContactPoint| {
        let (joint, offset) = match find(point.joint) {
            Some(joint) => {
                let is_new = |&end: &usize| from.find(&skeleton[end].name).is_none();
                let mut ends = skeleton.children(joint).filter(is_new);
                let end = ends.find(|&end| skeleton[end].offset == point.offset);
                end.map_or((joint, point.offset), |end| (end, Default::default()))
            }
            None => {
                let end = &from[point.joint];
                (end.parent.and_then(find).unwrap_or(0), end.offset + point.offset)
            }
        };
        ContactPoint { name: point.name.clone(), joint, offset }
    };
    Body {
        roles,
        contact_points: clip.body.contact_points.iter().map(point).collect(),
        hips: find(clip.body.hips).unwrap_or(0),
        ..clip.body.clone()
    }
}
