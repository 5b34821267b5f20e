//! `joints`: a skeleton with fewer joints.

use serde::{Deserialize, Serialize};

use super::pattern::Pattern;
use super::{Annotation, BadOption, Effect, Stage};
use crate::base::{Code, Result, did_you_mean};
use crate::motion::{Clip, Limits, Role};
use crate::repair;

/// Stands for every joint below a wrist.
const FINGERS: &str = "fingers";

/// Removes joints from the skeleton.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Joints {
    /// The joints to keep. An empty list keeps all of them.
    keep: Vec<Selector>,
    /// The joints to drop, among those that `keep` selects.
    drop: Vec<Selector>,
}

/// A joint's name, a role, [`FINGERS`] or a glob on names, tried in that order.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
struct Selector(Pattern);

impl Selector {
    fn joints(&self, clip: &Clip) -> Vec<usize> {
        let (skeleton, text) = (clip.skeleton(), &self.0.text);
        if let Some(joint) = skeleton.find(text).or_else(|| clip.body.joint(text.parse().ok()?)) {
            return vec![joint];
        }
        let is_wrist = |joint: usize| {
            clip.body.roles.iter().any(|(role, &at)| at == joint && matches!(role, Role::Wrist(_)))
        };
        let matches = |&joint: &usize| match text.as_str() {
            FINGERS => skeleton.ancestors(joint).skip(1).any(is_wrist),
            _ => self.0.matches(&skeleton[joint].name),
        };
        (0..skeleton.len()).filter(matches).collect()
    }

    /// Hands with no fingers are what was asked for, and no sign of a misspelling.
    fn note_no_match(&self, clip: &mut Clip) {
        let text = &self.0.text;
        if text != FINGERS || !clip.body.is_humanoid() {
            let hint = did_you_mean(text, clip.names());
            clip.note(Code::JointsNoMatch, format!("`{text}` matches no joint{hint}"));
        }
    }
}

impl Stage for Joints {
    fn check(&self) -> Result<(), BadOption> {
        if self.keep.is_empty() && self.drop.is_empty() {
            let problem = "or `keep` must list some joints, as in drop = [\"fingers\"]".to_owned();
            return Err(BadOption { key: "drop", problem });
        }
        Ok(())
    }

    /// A contact point whose joint is dropped takes another path.
    fn effect(&self) -> Effect {
        Effect { breaks: Annotation::ALL, ..Effect::default() }
    }

    fn apply(&self, mut clip: Clip, limits: &Limits) -> Result<Vec<Clip>> {
        let mut keep = vec![self.keep.is_empty(); clip.skeleton().len()];
        for (selectors, kept) in [(&self.keep, true), (&self.drop, false)] {
            for selector in selectors {
                let joints = selector.joints(&clip);
                if joints.is_empty() {
                    selector.note_no_match(&mut clip);
                }
                joints.into_iter().for_each(|joint| keep[joint] = kept);
            }
        }
        if keep.contains(&false) {
            repair::keep_joints(&mut clip, &keep, limits)?;
        }
        Ok(vec![clip])
    }
}
