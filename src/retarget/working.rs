//! The working clips that retargeting runs on, and the way back to the rig's own tree.

use std::borrow::Cow;

use super::{Rig, StatedMap};
use crate::base::Result;
use crate::motion::{Clip, Skeleton};
use crate::rig::{self, Jointing};

impl StatedMap {
    /// The clip to make a [`Rig`] of: `file` with the stated roles, on a proper tree.
    pub(crate) fn working_rig(&self, file: &Clip) -> Result<Clip> {
        // Tips become joints first, since a saved map names them.
        let ended = rig::jointed_for(file, Jointing::Ends).unwrap_or_else(|| file.clone());
        let clip = self.restate_rig(ended)?;
        Ok(rig::jointed_for(&clip, Jointing::Controls).unwrap_or(clip))
    }

    /// The source with the stated roles, on a proper tree.
    pub(crate) fn working_source<'a>(&self, source: &'a Clip, rig: &Rig) -> Result<Cow<'a, Clip>> {
        let mut clip =
            rig::jointed_for(source, Jointing::Ends).map_or(Cow::Borrowed(source), Cow::Owned);
        // A clip on the rig's own skeleton gets the rig's tree, so that the two pair by name.
        if rig.file.as_ref().is_some_and(|file| is_same_tree(file.skeleton(), source.skeleton())) {
            replace(&mut clip, |clip| rig::jointed_like(clip, rig.clip.skeleton()));
        }
        if let Cow::Owned(restated) = self.restate_source(&clip, &rig.clip)? {
            clip = Cow::Owned(restated);
        }
        replace(&mut clip, |clip| rig::jointed_for(clip, Jointing::Body));
        Ok(clip)
    }
}

impl Rig {
    /// Makes results go back to the tree of `file`, which the rig's clip was made from.
    pub(crate) fn made_from(mut self, mut file: Clip) -> Self {
        let (working, hips) = (self.clip.skeleton(), self.clip.body.hips);
        if is_same_tree(working, file.skeleton()) {
            return self;
        }
        let mut is_in_body = vec![false; working.len()];
        let carriers = self.clip.body.roles.values().flat_map(|&joint| working.ancestors(joint));
        carriers.for_each(|joint| is_in_body[joint] = true);
        // A control keeps its place on its limb, wherever the rig's own motion has left it.
        for (index, joint) in working.iter().enumerate().filter(|&(index, _)| !is_in_body[index]) {
            let own = file.skeleton().find(&joint.name).and_then(|j| file.skeleton()[j].parent);
            let parent = own.map(|parent| &file.skeleton()[parent].name);
            let is_hung = parent != joint.parent.map(|parent| &working[parent].name);
            if is_hung || working.ancestors(index).all(|above| above != hips) {
                (self.offsets[index], self.anatomy.neutral[index]) =
                    (joint.offset, joint.rest_rotation);
            }
        }
        file.body = rig::unjointed(self.clip.slice(0..1), file.skeleton()).body;
        self.file = Some(file);
        self
    }

    /// The rig's own motion on the skeleton that results have.
    pub(crate) fn own_clip(&self) -> &Clip {
        self.file.as_ref().unwrap_or(&self.clip)
    }

    /// A result on the rig's working tree, taken back to its own.
    pub(super) fn on_own_tree(&self, result: Clip) -> Clip {
        let Some(file) = &self.file else { return result };
        let mut result = rig::unjointed(result, file.skeleton());
        result.skin.clone_from(&file.skin);
        result
    }
}

fn is_same_tree(a: &Skeleton, b: &Skeleton) -> bool {
    a.len() == b.len()
        && a.iter().zip(b.iter()).all(|(a, b)| (&a.name, a.parent) == (&b.name, b.parent))
}

fn replace(clip: &mut Cow<'_, Clip>, with: impl FnOnce(&Clip) -> Option<Clip>) {
    if let Some(new) = with(clip) {
        *clip = Cow::Owned(new);
    }
}
