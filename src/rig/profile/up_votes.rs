//! The up axis of a rig, by a vote of its clips.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::motion::Up;
use crate::rig::up::{Strength, UpGuess};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct UpVotes(BTreeMap<Up, Tally>);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Tally {
    clips: u64,
    votes: u64,
    strongest: Strength,
}

impl UpVotes {
    /// `length` is the clip's weight before its strength counts.
    pub(super) fn of(UpGuess { up, strength }: UpGuess, length: u64) -> Self {
        let weight = match strength {
            Strength::Weak => 1,
            Strength::Clear => 4,
            Strength::Plain | Strength::Stated => 64,
        };
        Self([(up, Tally { clips: 1, votes: weight * length, strongest: strength })].into())
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (&up, other) in &other.0 {
            let own = self.0.entry(up).or_insert(Tally { clips: 0, votes: 0, ..*other });
            own.clips += other.clips;
            own.votes += other.votes;
            own.strongest = own.strongest.max(other.strongest);
        }
    }

    pub(super) fn clips_for(&self, up: Up) -> u64 {
        self.0.get(&up).map_or(0, |tally| tally.clips)
    }

    /// A rig whose clips never plainly stand goes by all rigs with its names and parents.
    pub(super) fn decide(&self, family: &Self) -> Option<UpGuess> {
        self.winner().filter(|own| own.strength >= Strength::Plain).or_else(|| family.winner())
    }

    /// A tie goes to Y.
    fn winner(&self) -> Option<UpGuess> {
        let (&up, tally) = self.0.iter().rev().max_by_key(|(_, tally)| tally.votes)?;
        Some(UpGuess { up, strength: tally.strongest })
    }
}
