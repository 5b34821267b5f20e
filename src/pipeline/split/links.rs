//! Which of a run's takes are twins, from the signatures that its tasks stored.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Located, file_names};
use crate::base::{Checksum, Error, Monitor, Result};
use crate::dataset::ClipReader;
use crate::pipeline::receipt::Receipt;
use crate::pipeline::workspace::{Workspace, read_json};
use crate::twins::{self, Sample, Signature, Twins};

/// In the hidden folder: the [`Links`] of the last run, which an unchanged rerun takes as they are.
const CACHE: &str = "twins.json";

/// Pairs of takes, by their places in the run.
#[derive(Serialize, Deserialize)]
pub(in crate::pipeline) struct Links {
    /// The checksum of the tasks and their signatures.
    source: Checksum,
    pub(in crate::pipeline) by_motion: Vec<Twins>,
    pub(super) by_name: Vec<(usize, usize)>,
}

/// `takes` are those of `receipts`, in order.
pub(in crate::pipeline) fn find_twins(
    takes: &[Located],
    receipts: &[Receipt],
    workspace: &Workspace,
    monitor: &dyn Monitor,
) -> Result<Links> {
    let tasks: Vec<_> = receipts
        .iter()
        .map(|done| (done.task, done.tables.map(|own| own.signatures.checksum)))
        .collect();
    let contents: Vec<_> = takes.iter().map(|own| (&own.take.clip_id, own.take.content)).collect();
    let (source, cache) = (Checksum::of_value(&(tasks, contents)), workspace.hidden(CACHE));
    if let Some(links) = read_json::<Links>(&cache).filter(|links| links.source == source) {
        return Ok(links);
    }
    let (mut by_motion, mut by_name) =
        (by_motion(receipts, workspace, monitor)?, file_names::pairs(takes));
    let groups = stored_groups(takes);
    // A dataset compared whole takes, which is better evidence than short pieces that look alike.
    let were_told_apart = |one: usize, other: usize| {
        groups[one].zip(groups[other]).is_some_and(|((dataset, group), (other_dataset, other))| {
            Arc::ptr_eq(dataset, other_dataset) && group != other
        })
    };
    by_motion.retain(|twins| !were_told_apart(twins.longer, twins.shorter));
    by_name.retain(|&(one, other)| !were_told_apart(one, other));
    let links = Links { source, by_motion, by_name };
    // This is only a cache, so a failed write is ignored.
    drop(workspace.write_json(&cache, &links));
    Ok(links)
}

/// For each take, the input dataset that holds it and its group there. A file is known by its key.
fn stored_groups<'a>(takes: &[Located<'a>]) -> Vec<Option<(&'a Arc<ClipReader>, &'a str)>> {
    let stored = |own: &Located<'a>| own.input.stored().map(|(reader, row)| (reader, &*row.group));
    let by_key: HashMap<_, _> =
        takes.iter().filter_map(|own| Some((own.take.key, stored(own)?))).collect();
    takes.iter().map(|own| stored(own).or_else(|| by_key.get(&own.take.key).copied())).collect()
}

fn by_motion(
    receipts: &[Receipt],
    workspace: &Workspace,
    monitor: &dyn Monitor,
) -> Result<Vec<Twins>> {
    let (mut signatures, mut equal) = (Vec::new(), Vec::new());
    let mut first_with = HashMap::new();
    for receipt in receipts {
        let Some([_, path]) = receipt.tables.map(|tables| tables.paths(workspace)) else {
            continue;
        };
        let unreadable = |cause| Error::reading(&path, &cause);
        let mut file = BufReader::new(File::open(&path).map_err(unreadable)?);
        for take in &receipt.findings.takes {
            let mut samples = vec![Sample::default(); take.samples];
            file.read_exact(bytemuck::cast_slice_mut(&mut samples)).map_err(unreadable)?;
            let index = signatures.len();
            let first = *first_with.entry(take.content).or_insert(index);
            if first != index {
                equal.push(Twins { longer: first, shorter: index, is_copy: true });
                samples = Vec::new();
            }
            signatures.push(Signature { samples });
        }
    }
    Ok([twins::find(&signatures, || monitor.proceed())?, equal].concat())
}
