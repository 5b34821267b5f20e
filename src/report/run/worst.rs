//! The clips in which each fault that `quality` measures is largest.

use crate::dataset::ClipRow;
use crate::quality::{FAULTS, PREFIX};

/// Clips listed for each fault.
const RANKS: usize = 3;

/// For each of [`FAULTS`], the worst first.
#[derive(Default)]
pub(super) struct Worst([Vec<Offender>; FAULTS.len()]);

pub(super) struct Offender {
    pub(super) clip: ClipRow,
    pub(super) measure: String,
    pub(super) value: f32,
    pub(super) frame: u64,
}

impl Worst {
    pub(super) fn consider(&mut self, clip: &ClipRow) {
        for (fault, worst) in FAULTS.iter().zip(&mut self.0) {
            let Some((value, frame)) = fault.in_measures(&clip.measures) else { continue };
            let rank = worst.partition_point(|other| other.value >= value);
            // A take's mirror, copies and pieces would fill the list with one fault.
            let same_take = |other: &Offender| other.clip.source_clip_id == clip.source_clip_id;
            if rank < RANKS && !worst[..rank].iter().any(same_take) {
                worst.retain(|other| !same_take(other));
                let measure = format!("{PREFIX}{}", fault.size);
                worst.insert(rank, Offender { clip: clip.clone(), measure, value, frame });
                worst.truncate(RANKS);
            }
        }
    }

    /// A list for each fault that some clip has.
    pub(super) fn lists(&self) -> impl Iterator<Item = &[Offender]> {
        self.0.iter().map(Vec::as_slice).filter(|list| !list.is_empty())
    }

    /// The worst of every fault, and then the others, rank by rank.
    pub(super) fn by_rank(&self) -> [Vec<(usize, &Offender)>; 2] {
        let at = |rank| self.lists().filter_map(move |list| Some((rank, list.get(rank)?)));
        [at(0).collect(), (1..RANKS).flat_map(at).collect()]
    }
}

impl Offender {
    /// What the viewer calls it. Ranks count from 0.
    pub(super) fn title(&self, rank: usize) -> String {
        format!("{} #{}", self.measure, rank + 1)
    }
}
