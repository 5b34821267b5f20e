//! Contacts from the labels that came with a file.

use super::detect::{Thresholds, with_planted};
use super::track::{Part, Tracks};
use crate::base::{Code, Error, Result};
use crate::motion::{Clip, Contacts};

/// Left foot, right foot, left hand, right hand.
const LIMBS: usize = 4;

/// Takes the file's labels as `touching`, and derives `planted` from the motion.
pub(crate) fn from_labels(clip: &Clip, thresholds: &Thresholds) -> Result<Contacts> {
    const ADVICE: &str = "use `method = \"detect\"` in the `contacts` stage";
    let labels = clip.annotations.source_contacts.as_ref().ok_or_else(|| {
        Error::new(Code::ContactsNoLabels, format!("the file has no contact labels; {ADVICE}"))
    })?;
    let Tracks { points: tracks, ground_velocity, .. } = Tracks::of(clip);
    let limbs: Option<Vec<usize>> = tracks.iter().map(|track| limb(track.part)).collect();
    let columns = match limbs {
        Some(limbs) if labels.width == LIMBS => limbs,
        _ if labels.width == tracks.len() => (0..tracks.len()).collect(),
        _ => {
            let message = format!(
                "the file has {} contact labels a frame, but the skeleton has {} contact points; \
                 name one point for each label in a rule, or {ADVICE}",
                labels.width,
                tracks.len()
            );
            return Err(Error::new(Code::ContactsLabelCount, message));
        }
    };
    let touching = columns.into_iter().map(|column| labels.column(column).collect());
    let (touching, planted) = with_planted(clip, &tracks, touching, thresholds);
    Ok(Contacts { touching, planted, ground_velocity })
}

fn limb(part: Part) -> Option<usize> {
    match part {
        Part::Heel(side) | Part::Toe(side) => Some(side as usize),
        Part::Hand(side) => Some(2 + side as usize),
        Part::Other => None,
    }
}
