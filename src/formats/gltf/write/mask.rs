//! Which bones each clip may key.

use std::collections::BTreeMap;

use globset::{Glob, GlobMatcher};
use serde::{Deserialize, Serialize};

use crate::base::{Code, Error, Result, did_you_mean};
use crate::motion::Skeleton;

/// A glob of clip names, to globs of bone names. `!` before one bars its bones, and `/**` after one
/// takes in all below them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Masks(pub(crate) BTreeMap<String, Vec<String>>);

impl Masks {
    /// For each joint, whether the clip called `name` may key it.
    pub(super) fn allowed(&self, name: &str, skeleton: &Skeleton) -> Result<Vec<bool>> {
        let (mut wanted, mut barred) = (Vec::new(), Vec::new());
        for (clips, patterns) in &self.0 {
            if !glob(clips)?.is_match(name) {
                continue;
            }
            for pattern in patterns {
                match pattern.strip_prefix('!') {
                    Some(pattern) => barred.push(bones(pattern, skeleton)?),
                    None => wanted.push(bones(pattern, skeleton)?),
                }
            }
        }
        let is_in = |sets: &[Vec<bool>], joint: usize| sets.iter().any(|set| set[joint]);
        let allows = |joint| (wanted.is_empty() || is_in(&wanted, joint)) && !is_in(&barred, joint);
        Ok((0..skeleton.len()).map(allows).collect())
    }

    /// Refuses a mask that is for none of the clips.
    pub(crate) fn check_used(&self, names: &[String]) -> Result<()> {
        for clips in self.0.keys() {
            let matcher = glob(clips)?;
            if !names.iter().any(|name| matcher.is_match(name)) {
                let hint = did_you_mean(clips, names.iter().cloned());
                return Err(bad_mask(format!("the mask `{clips}` matches no clip{hint}")));
            }
        }
        Ok(())
    }
}

pub(super) fn bad_mask(message: String) -> Error {
    Error::new(Code::GlbBadMask, message)
}

fn glob(pattern: &str) -> Result<GlobMatcher> {
    Ok(Glob::new(pattern).map_err(|cause| bad_mask(cause.to_string()))?.compile_matcher())
}

fn bones(pattern: &str, skeleton: &Skeleton) -> Result<Vec<bool>> {
    let top = pattern.strip_suffix("/**");
    let matcher = glob(top.unwrap_or(pattern))?;
    let mut found: Vec<bool> = Vec::with_capacity(skeleton.len());
    for joint in skeleton.iter() {
        let is_below = top.is_some() && joint.parent.is_some_and(|parent| found[parent]);
        found.push(is_below || matcher.is_match(&joint.name));
    }
    if found.contains(&true) {
        return Ok(found);
    }
    let hint = did_you_mean(top.unwrap_or(pattern), skeleton.iter().map(|it| it.name.clone()));
    Err(bad_mask(format!("`{pattern}` in a mask matches no bone{hint}")))
}
