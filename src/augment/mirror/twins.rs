//! Pairs each joint with its mirror twin: by role, then by name, then by position in the tree.

use crate::motion::{Clip, Skeleton};

/// How names say left and right, longest first.
const SIDE_WORDS: [(&str, &str); 3] = [("left", "right"), ("l", "r"), ("左", "右")];

/// A joint on the midline is its own twin, and one that hangs on one side only has none.
/// The parents of twins are twins.
pub(super) struct Twins(Vec<Option<usize>>);

impl Twins {
    pub(super) fn of(&self, joint: usize) -> Option<usize> {
        self.0[joint]
    }

    /// Each joint that has a twin, with it, parents first.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.0.iter().enumerate().filter_map(|(joint, twin)| Some((joint, (*twin)?)))
    }

    fn join(&mut self, a: usize, b: usize) {
        (self.0[a], self.0[b]) = (Some(b), Some(a));
    }

    /// Joins two joints and all above them, unless the two chains do not match.
    fn join_ancestors(&mut self, skeleton: &Skeleton, a: usize, b: usize) -> bool {
        let pairs = || skeleton.ancestors(a).zip(skeleton.ancestors(b));
        let fits = |a, b| self.of(a).is_none_or(|twin| twin == b);
        let matches = skeleton.ancestors(a).count() == skeleton.ancestors(b).count()
            && pairs().all(|(a, b)| fits(a, b) && fits(b, a));
        if matches {
            pairs().for_each(|(a, b)| self.join(a, b));
        }
        matches
    }

    /// Pairs each unpaired joint of `own` with the first unpaired one of `other` that is `alike`.
    fn join_free(&mut self, [own, other]: [&[usize]; 2], alike: impl Fn(usize, usize) -> bool) {
        for &a in own {
            if self.of(a).is_none()
                && let Some(&b) = other.iter().find(|&&b| self.of(b).is_none() && alike(a, b))
            {
                self.join(a, b);
            }
        }
    }
}

pub(super) fn find(clip: &Clip) -> Result<Twins, String> {
    let skeleton = clip.skeleton();
    let mut twins = Twins(vec![None; skeleton.len()]);
    twins.join(0, 0);
    for (&role, &joint) in &clip.body.roles {
        let Some(twin) = clip.body.joint(role.mirrored()) else { continue };
        if !twins.join_ancestors(skeleton, joint, twin) {
            let [a, b] = [joint, twin].map(|joint| &skeleton[joint].name);
            return Err(format!("the chains of joints that lead to {a:?} and {b:?} do not match"));
        }
    }

    let names: Vec<String> = clip.names().map(str::to_lowercase).collect();
    let unnumbered = |joint: usize| names[joint].trim_matches(|c: char| !c.is_alphabetic());
    let sizes = subtree_sizes(skeleton);
    for joint in 0..skeleton.len() {
        let Some(twin) = twins.of(joint).filter(|&twin| twin >= joint) else { continue };
        let children = [joint, twin].map(|parent| skeleton.children(parent).collect::<Vec<_>>());
        let children = children.each_ref().map(Vec::as_slice);
        twins.join_free(children, |a, b| differ_in_side(&names[a], &names[b]));
        twins.join_free(children, |a, b| differ_in_side(unnumbered(a), unnumbered(b)));
        // On the midline this finds the joint itself.
        twins.join_free(children, |a, b| sizes[a] == sizes[b]);
    }
    if twins.pairs().all(|(joint, twin)| joint == twin) {
        return Err("neither roles nor names tell its left joints from its right".to_owned());
    }
    Ok(twins)
}

/// Whether two names in lower case are the same but for a word or letter for the side.
fn differ_in_side(a: &str, b: &str) -> bool {
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    let shared: usize = shared.map(|(letter, _)| letter.len_utf8()).sum();
    let (a, b) = (&a[shared..], &b[shared..]);
    SIDE_WORDS.into_iter().flat_map(|(left, right)| [(left, right), (right, left)]).any(
        |(own, other)| a.strip_prefix(own).is_some_and(|end| b.strip_prefix(other) == Some(end)),
    )
}

fn subtree_sizes(skeleton: &Skeleton) -> Vec<usize> {
    let mut sizes = vec![1; skeleton.len()];
    for (index, joint) in skeleton.iter().enumerate().rev() {
        if let Some(parent) = joint.parent {
            sizes[parent] += sizes[index];
        }
    }
    sizes
}
