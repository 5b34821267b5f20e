//! PyTorch's tensors, and the two containers of `torch.save`, which keep storages beside the pickle.

use std::collections::HashMap;
use std::io::Cursor;

use bytes::Bytes;
use zip::ZipArchive;

use super::globals::Global;
use super::graph::{Graph, Id, Node};
use super::machine::Machine;
use super::opcodes::Input;
use super::tensor::Item;
use super::{Tensor, Value, container, damaged, quoted, unsupported};
use crate::base::Result;

/// The first pickle of the format that came before the zip, as the nearest float.
const LEGACY_MAGIC: f64 = 0x1950_a86a_20f9_469c_fc6c_u128 as f64;

/// The memory that tensors view. The device that it was on makes no difference to the file.
pub(super) struct Storage {
    key: Bytes,
    item: Item,
    /// Filled in once the pickle has been read.
    bytes: Option<Bytes>,
}

pub(super) struct View {
    storage: Id,
    /// Where it is not that of the storage.
    item: Option<Item>,
    offset: usize,
    pub(super) shape: Vec<usize>,
    strides: Vec<usize>,
}

/// From the name of a class of storage, or of a type that has no such class.
pub(super) fn item(name: &str) -> Option<Item> {
    Item::named(match name {
        "BFloat16Storage" => return Some(Item::Bfloat16),
        "HalfStorage" => "<f2",
        "FloatStorage" => "<f4",
        "DoubleStorage" => "<f8",
        "CharStorage" => "|i1",
        "ShortStorage" => "<i2",
        "IntStorage" => "<i4",
        "LongStorage" => "<i8",
        "ByteStorage" | "UntypedStorage" => "|u1",
        "uint16" => "<u2",
        "uint32" => "<u4",
        "uint64" => "<u8",
        "BoolStorage" => "|b1",
        "ComplexFloatStorage" => "<c8",
        "ComplexDoubleStorage" => "<c16",
        _ => return None,
    })
}

impl Graph {
    /// From the arguments of `_rebuild_tensor`. Those of its third version name a type.
    pub(super) fn view(&self, arguments: &[Id], has_type: bool) -> Result<Option<Node>> {
        let &[storage, offset, shape, strides, ref rest @ ..] = arguments else { return Ok(None) };
        // Two arguments about gradients come first.
        let mut rest = rest.iter().skip(2).map(|&id| &self.nodes[id]);
        let item = match has_type.then(|| rest.next()) {
            Some(Some(Node::Global(Global::TorchItem(item)))) => Some(item.clone()),
            Some(_) => return Ok(None),
            None => None,
        };
        if matches!(rest.next(), Some(Node::Dict(flags)) if !flags.is_empty()) {
            let what = "a tensor is a negated or conjugated view";
            return Err(unsupported(what, "save its `clone()`"));
        }
        let view = || {
            let (shape, strides) = (self.sizes(shape)?, self.sizes(strides)?);
            Some(View { storage, item, offset: self.size(offset)?, shape, strides })
        };
        Ok(view().map(|view| Node::View(Box::new(view))))
    }

    pub(super) fn tensor(&self, view: &View) -> Option<Tensor> {
        let Node::Storage(storage) = &self.nodes[view.storage] else { return None };
        let item = view.item.as_ref().unwrap_or(&storage.item).clone();
        let (shape, strides) = (view.shape.clone(), view.strides.clone());
        Tensor::strided(item, shape, strides, view.offset, storage.bytes.as_ref()?)
    }

    /// Those from node `first` on that still lack their bytes.
    fn empty_storages(&mut self, first: Id) -> impl Iterator<Item = &mut Storage> {
        self.nodes[first..].iter_mut().filter_map(|node| match node {
            Node::Storage(storage) if storage.bytes.is_none() => Some(&mut **storage),
            _ => None,
        })
    }

    fn fill_storages(&mut self, first: Id, contents: &HashMap<Bytes, Bytes>) {
        self.empty_storages(first).for_each(|own| own.bytes = contents.get(&own.key).cloned());
    }
}

impl Machine {
    /// From a persistent id: `("storage", class, key, device, items)`.
    pub(super) fn storage(&self, id: Id) -> Option<Node> {
        /// PyTorch's keys are numbers.
        const LONGEST_KEY_BYTES: usize = 64;
        let graph = &self.graph;
        let &[tag, class, key, _, _, ref part @ ..] = graph.list(id)? else { return None };
        let Node::Global(Global::TorchItem(item)) = &graph.nodes[class] else { return None };
        let key = graph.bytes(key).filter(|key| key.len() <= LONGEST_KEY_BYTES)?.clone();
        // Before PyTorch 0.4, a storage could be a part of another.
        let is_whole = part.first().is_none_or(|&part| graph.is_none(part));
        (graph.bytes(tag)? == "storage" && is_whole)
            .then(|| Node::Storage(Box::new(Storage { key, item: item.clone(), bytes: None })))
    }

    /// A plain pickle, or PyTorch's legacy format, which is five pickles and then the storages.
    pub(super) fn load_stream(&mut self, bytes: Bytes) -> Result<Id> {
        let (input, first) = (&mut Input::new(bytes), self.graph.nodes.len());
        let root = self.run(input)?;
        if !matches!(self.graph.nodes[root], Node::Leaf(Value::Float(LEGACY_MAGIC))) {
            return Ok(root);
        }
        let (_version, _system) = (self.run(input)?, self.run(input)?);
        let (root, keys) = (self.run(input)?, self.run(input)?);
        let item_bytes: HashMap<_, _> = self
            .graph
            .empty_storages(first)
            .map(|own| (own.key.clone(), own.item.bytes()))
            .collect();
        let mut contents = HashMap::new();
        for &key in self.graph.list(keys).ok_or_else(|| input.fault("no list of storages"))? {
            let known = self.graph.bytes(key).and_then(|key| item_bytes.get_key_value(key));
            let (key, &size) = known.ok_or_else(|| input.fault("an unknown storage"))?;
            let count = input.unsigned(8)?;
            contents.insert(key.clone(), input.take(count.saturating_mul(size as u64))?);
        }
        self.graph.fill_storages(first, &contents);
        Ok(root)
    }

    /// One folder in a zip, with `data.pkl` and a file for each storage under `data/`.
    pub(super) fn load_zip(&mut self, bytes: &[u8]) -> Result<Id> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let folder = (zip.file_names())
            .find_map(|name| Some(name.ok()?.strip_suffix("/data.pkl")?.to_owned()))
            .ok_or_else(|| {
                let what = "this is a zip archive, but not one of PyTorch's";
                unsupported(what, "if NumPy saved it, name it `.npz`")
            })?;
        let mut read = |name: &str, graph: &mut Graph| -> Result<Option<Bytes>> {
            graph.spend(folder.len())?;
            let Some(index) = zip.index_for_name(&format!("{folder}/{name}")) else {
                return Ok(None);
            };
            let entry = zip.by_index(index).map_err(damaged)?;
            // Entries may overlap in the file, so the work of unpacking is counted too.
            let packed = entry.compressed_size() as usize;
            let bytes = container::read_all(entry, &graph.limits)?;
            graph.spend(bytes.len().max(packed)).map(|()| Some(bytes))
        };
        if read("byteorder", &mut self.graph)?.is_some_and(|order| order != "little") {
            let what = "the tensors were saved on a big-endian machine";
            return Err(unsupported(what, "load and save them on another"));
        }
        let program = read("data.pkl", &mut self.graph)?.unwrap_or_default();
        let root = self.run(&mut Input::new(program))?;
        let mut contents = HashMap::new();
        for key in Vec::from_iter(self.graph.empty_storages(0).map(|own| own.key.clone())) {
            if !contents.contains_key(&key) {
                let stored =
                    read(&format!("data/{}", String::from_utf8_lossy(&key)), &mut self.graph)?;
                let lost = || damaged(format_args!("the storage {} is missing", quoted(&key)));
                contents.insert(key.clone(), stored.ok_or_else(lost)?);
            }
        }
        self.graph.fill_storages(0, &contents);
        Ok(root)
    }
}
