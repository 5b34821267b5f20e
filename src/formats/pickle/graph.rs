//! The objects of a pickle while it is read. They refer to each other by index, so they may be shared
//! or nested to any depth, and are still dropped without recursion.

use bytes::Bytes;

use super::globals::Global;
use super::tensor::{Item, MOST_AXES};
use super::torch::{Storage, View};
use super::{Tensor, Value};
use crate::base::Result;
use crate::motion::Limits;

/// What a node takes here, in a vector that doubles as it grows, and again as a `Value`.
const NODE_BYTES: usize = 2 * size_of::<Node>() + 2 * size_of::<Value>();

pub(super) type Id = usize;

pub(super) enum Node {
    /// `None`, a boolean, a number, bytes or a finished array.
    Leaf(Value),
    Text(Bytes),
    /// Also a tuple or a set.
    List(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Global(Global),
    Dtype(Item),
    /// A NumPy array that awaits its state.
    BlankArray,
    /// joblib's stand-in for an array, whose items follow its state in the file.
    BlankWrapper,
    /// A NumPy array of objects, with the list of its items in row-major order.
    Objects {
        shape: Box<[usize]>,
        items: Id,
    },
    Storage(Box<Storage>),
    View(Box<View>),
    /// It stands for another node.
    Alias(Id),
}

impl Node {
    /// About what it owns outside its place in the graph, beside the items of a list or dict.
    pub(super) fn extra_bytes(&self) -> usize {
        let axes = match self {
            Self::Leaf(Value::Array(tensor)) => tensor.shape().len(),
            Self::Objects { shape, .. } => shape.len(),
            Self::View(view) => view.shape.len(),
            Self::Storage(_) => 0,
            _ => return 0,
        };
        2 * size_of::<Tensor>() + 4 * axes * size_of::<usize>()
    }
}

pub(super) struct Graph {
    pub(super) nodes: Vec<Node>,
    pub(super) limits: Limits,
    /// Bytes taken so far, beside those of the file.
    spent: u64,
}

impl Graph {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { nodes: Vec::new(), limits: *limits, spent: 0 }
    }

    /// Counts memory, or work on so many bytes, against the limit on a file's size.
    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes as u64);
        self.limits.check_file(self.spent)
    }

    pub(super) fn add(&mut self, node: Node) -> Result<Id> {
        self.spend(NODE_BYTES + node.extra_bytes())?;
        self.nodes.push(node);
        Ok(self.nodes.len() - 1)
    }

    pub(super) fn list(&self, id: Id) -> Option<&[Id]> {
        let Node::List(items) = &self.nodes[id] else { return None };
        Some(items)
    }

    /// Of a string or of bytes.
    pub(super) fn bytes(&self, id: Id) -> Option<&Bytes> {
        let (Node::Text(bytes) | Node::Leaf(Value::Bytes(bytes))) = &self.nodes[id] else {
            return None;
        };
        Some(bytes)
    }

    /// A whole number that is not negative, or a boolean as one.
    pub(super) fn size(&self, id: Id) -> Option<usize> {
        match self.nodes[id] {
            Node::Leaf(Value::Int(whole)) => whole.try_into().ok(),
            Node::Leaf(Value::Bool(truth)) => Some(truth.into()),
            _ => None,
        }
    }

    /// A number for each axis of an array.
    pub(super) fn sizes(&self, id: Id) -> Option<Vec<usize>> {
        let items = self.list(id).filter(|items| items.len() <= MOST_AXES)?;
        items.iter().map(|&item| self.size(item)).collect()
    }

    pub(super) fn is_none(&self, id: Id) -> bool {
        matches!(self.nodes[id], Node::Leaf(Value::None))
    }
}
