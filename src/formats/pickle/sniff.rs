//! Whether a pickle that lies in a folder is motion. Most are not: checkpoints, scalers and the
//! intermediate results of estimators share these extensions. Only the start of a file is read.

use std::io::{BufReader, Read};

use bytes::Bytes;

use super::graph::{Graph, Id, Node};
use super::machine::Machine;
use super::{Value, container};
use crate::formats::npz::is_motion_key;
use crate::motion::Limits;

/// Unpacked bytes that are looked at. Most motion shows in the first few.
const STAGES: [usize; 2] = [4 << 10, 1 << 20];
/// Bounds the work on a start that is all instructions.
const LIMITS: Limits = Limits { file_mb: 64, joints: 0, depth: 0, joint_frames: 0 };
/// Bytes. No key of motion is longer.
const LONGEST_KEY: usize = 32;
/// Vectors under keys of motion that show a record for each frame. A scaler has a few such vectors.
const FEWEST_RECORDS: usize = 8;

pub(crate) fn is_pickle(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["pkl", "pt", "pth"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether the start has an array of two or more axes under a key that motion has, or many vectors.
pub(crate) fn shows_motion(file: impl Read) -> bool {
    let Ok(mut file) = container::decompressed(BufReader::new(file)) else { return false };
    let mut start = Vec::new();
    for size in STAGES {
        // What came before a fault is judged as a shorter start is.
        let _ = file.by_ref().take((size - start.len()) as u64).read_to_end(&mut start);
        let is_whole = start.len() < size;
        if has_motion(Bytes::copy_from_slice(program(&start)), is_whole || size == STAGES[1]) {
            return true;
        }
        if is_whole {
            break;
        }
    }
    false
}

/// PyTorch's zip starts with its pickle, not compressed, after the header of that entry.
fn program(start: &[u8]) -> &[u8] {
    const HEADER_BYTES: usize = 30;
    match start.first_chunk::<HEADER_BYTES>() {
        Some(header @ &[.., a, b, c, d]) if header.starts_with(container::ZIP) => {
            let [name, extra] = [[a, b], [c, d]].map(|own| usize::from(u16::from_le_bytes(own)));
            start.get(HEADER_BYTES + name + extra..).unwrap_or_default()
        }
        _ => start,
    }
}

/// With `is_last`, a value that breaks off gets the benefit of the doubt.
fn has_motion(start: Bytes, is_last: bool) -> bool {
    let mut machine = Machine::new(&LIMITS);
    // It usually fails, at the end of `start`, and leaves the entries of open dicts on the stack.
    let _ = machine.load_stream(start);
    let Machine { graph, stack, .. } = &machine;
    let is_key = |id: Id| {
        let key = graph.bytes(id).filter(|key| key.len() <= LONGEST_KEY);
        key.and_then(|key| str::from_utf8(key).ok()).is_some_and(|key| is_motion_key(key, &LIMITS))
    };
    let closed = graph.nodes.iter().flat_map(|node| match node {
        Node::Dict(entries) => entries.chunks(2),
        _ => [].chunks(2),
    });
    let entries = closed.chain(stack.windows(2));
    let signs = entries.filter(|pair| has_axes(graph, pair[1], 1) && is_key(pair[0]));
    let is_unfinished = |id: Id| match &graph.nodes[id] {
        Node::List(items) => items.is_empty(),
        node => matches!(node, Node::Global(_) | Node::BlankArray | Node::BlankWrapper),
    };
    signs.enumerate().any(|(seen, pair)| seen + 1 >= FEWEST_RECORDS || has_axes(graph, pair[1], 2))
        || is_last && stack.windows(2).any(|pair| is_unfinished(pair[1]) && is_key(pair[0]))
}

/// Whether it has at least so many, in itself or with its first item.
fn has_axes(graph: &Graph, id: Id, least: usize) -> bool {
    let first_has = |list: Id, own: usize| {
        let first = graph.list(list).and_then(<[_]>::first);
        own >= least || own > 0 && first.is_some_and(|&first| has_axes(graph, first, least - own))
    };
    match &graph.nodes[id] {
        Node::Leaf(Value::Array(tensor)) => tensor.shape().len() >= least,
        Node::View(view) => view.shape.len() >= least,
        Node::List(_) => first_has(id, 1),
        Node::Objects { shape, items } => first_has(*items, shape.len()),
        _ => false,
    }
}
