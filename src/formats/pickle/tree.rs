//! From a pickle's graph to a `Value`, which has no cycles and is bounded in depth and in size.

use std::sync::Arc;

use super::graph::{Graph, Id, Node};
use super::tensor::extent;
use super::{Error, Value, damaged, refused, unsupported};
use crate::base::Result;

/// Levels of lists and dicts. Estimators use under ten, and this many are safe to recurse on. A
/// cycle has no end, so it is found by this limit too.
const MOST_LEVELS: usize = 64;

pub(super) fn of(graph: Graph, root: Id) -> Result<Value> {
    let mut builder = Builder { built: vec![None; graph.nodes.len()], graph: &graph };
    Ok(builder.build(root, 0)?.value)
}

#[derive(Clone)]
struct Built {
    value: Value,
    /// Levels below it.
    height: usize,
    /// What it would take if nothing in it were shared.
    bytes: usize,
}

struct Builder<'a> {
    graph: &'a Graph,
    /// A shared node is built once.
    built: Vec<Option<Built>>,
}

impl Builder<'_> {
    fn build(&mut self, id: Id, depth: usize) -> Result<Built> {
        if depth > MOST_LEVELS {
            return Err(too_deep());
        }
        let built = match &self.built[id] {
            Some(built) => built.clone(),
            None => self.convert(id, depth)?,
        };
        if depth + built.height > MOST_LEVELS {
            return Err(too_deep());
        }
        self.graph.limits.check_file(built.bytes as u64)?;
        self.built[id] = Some(built.clone());
        Ok(built)
    }

    fn convert(&mut self, id: Id, depth: usize) -> Result<Built> {
        let graph = self.graph;
        match &graph.nodes[id] {
            Node::Leaf(value) => Ok(leaf(value.clone())),
            Node::Text(bytes) => Ok(leaf(match str::from_utf8(bytes) {
                Ok(text) => Value::Text(text.into()),
                Err(_) => Value::Bytes(bytes.clone()),
            })),
            Node::View(view) => {
                let tensor = graph.tensor(view);
                let tensor = tensor.ok_or_else(|| damaged("a tensor is not within its storage"))?;
                Ok(leaf(Value::Array(Arc::new(tensor))))
            }
            Node::Alias(other) => self.build(*other, depth + 1),
            Node::List(items) => self.parent(items, depth, |items| Ok(Value::list(items))),
            Node::Dict(entries) => self.parent(entries, depth, |entries| {
                let entry = |pair: &[Value]| Ok((key(&pair[0])?, pair[1].clone()));
                Ok(Value::dict(entries.chunks_exact(2).map(entry).collect::<Result<Vec<_>>>()?))
            }),
            Node::Objects { shape, items } => {
                let flat = self.build(*items, depth + 1)?;
                // No level has more lists than this.
                let lists = extent(shape).unwrap_or(usize::MAX).saturating_mul(shape.len());
                let bytes = lists.saturating_mul(size_of::<Value>()).saturating_add(flat.bytes);
                graph.limits.check_file(bytes as u64)?;
                let items =
                    flat.value.items().filter(|own| own.len() == shape.iter().product::<usize>());
                let items = items.ok_or_else(|| damaged("an array does not fill its shape"))?;
                let height = flat.height + shape.len().saturating_sub(1);
                Ok(Built { value: nested(items, shape), height, bytes })
            }
            Node::Global(_) | Node::Dtype(_) => Err(refused("a class or a function")),
            Node::Storage(_) => Err(refused("a `torch.Storage` outside a tensor")),
            Node::BlankArray | Node::BlankWrapper => Err(damaged("an array has no contents")),
        }
    }

    fn parent(
        &mut self,
        children: &[Id],
        depth: usize,
        make: impl FnOnce(Vec<Value>) -> Result<Value>,
    ) -> Result<Built> {
        let (mut values, mut height, mut bytes) = (Vec::new(), 0, size_of::<Value>());
        for &child in children {
            let child = self.build(child, depth + 1)?;
            (height, bytes) = (height.max(child.height + 1), bytes.saturating_add(child.bytes));
            self.graph.limits.check_file(bytes as u64)?;
            values.push(child.value);
        }
        Ok(Built { value: make(values)?, height, bytes })
    }
}

fn leaf(value: Value) -> Built {
    let bytes = match &value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        Value::Array(tensor) => tensor.unpacked_bytes(),
        _ => 0,
    };
    Built { value, height: 0, bytes: bytes.saturating_add(size_of::<Value>()) }
}

/// Lists within lists, one level for each axis. With no axis, the one item.
fn nested(items: &[Value], shape: &[usize]) -> Value {
    let Some((&rows, rest)) = shape.split_first() else { return items[0].clone() };
    let width = rest.iter().product::<usize>();
    Value::list((0..rows).map(|row| nested(&items[row * width..][..width], rest)))
}

fn key(value: &Value) -> Result<Arc<str>> {
    Ok(match value {
        Value::Text(text) => text.clone(),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into(),
        Value::Int(whole) => whole.to_string().into(),
        Value::Float(float) => float.to_string().into(),
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        Value::None => "None".into(),
        other => {
            let what = format!("a key of a dict is {}", other.kind());
            return Err(unsupported(what, "use strings or numbers"));
        }
    })
}

fn too_deep() -> Error {
    let what = format!("the pickle contains itself, or is over {MOST_LEVELS} levels deep");
    unsupported(what, "save the motion by itself")
}
