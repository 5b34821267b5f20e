//! The stack machine that a pickle is a program for.

use std::collections::HashMap;

use super::graph::{Graph, Id, Node};
use super::opcodes::{Count, Input, Op};
use super::{Value, damaged, globals};
use crate::base::Result;
use crate::motion::Limits;

/// What a place on the stack takes, and then in a list, in vectors that double as they grow.
pub(super) const SLOT_BYTES: usize = 4 * size_of::<Id>();
/// Pickles within pickles. A tensor in an array of objects that joblib saved is three deep.
const MOST_NESTED: usize = 4;

pub(super) struct Machine {
    pub(super) graph: Graph,
    pub(super) stack: Vec<Id>,
    /// Heights of the stack. Nothing below the last one can be reached.
    marks: Vec<usize>,
    nested: usize,
}

impl Machine {
    pub(super) fn new(limits: &Limits) -> Self {
        Self { graph: Graph::new(limits), stack: Vec::new(), marks: Vec::new(), nested: 0 }
    }

    /// Reads one pickle, and leaves `input` just after it.
    pub(super) fn run(&mut self, input: &mut Input) -> Result<Id> {
        self.nested += 1;
        if self.nested > MOST_NESTED {
            return Err(input.fault("too many pickles within each other"));
        }
        self.marks.push(self.stack.len());
        let mut memo = HashMap::new();
        loop {
            match input.next_op()? {
                Op::Stop => break,
                op => self.step(op, &mut memo, input)?,
            }
        }
        self.nested -= 1;
        match self.pop(Count::SinceMark, input)?[..] {
            [root] => Ok(root),
            _ => Err(input.fault("no single result")),
        }
    }

    fn step(&mut self, op: Op, memo: &mut HashMap<u64, Id>, input: &mut Input) -> Result<()> {
        self.graph.spend(SLOT_BYTES)?;
        let node = match op {
            Op::Constant(value) => Node::Leaf(value),
            Op::Text(text) => Node::Text(text),
            Op::Bytes(bytes) => Node::Leaf(Value::Bytes(bytes)),
            Op::List(count) => Node::List(self.pop(count, input)?),
            Op::Dict(count) => Node::Dict(self.pop_pairs(count, input)?),
            Op::Global(module, name) => Node::Global(globals::find(&module, &name)?),
            Op::StackGlobal => {
                let names = self.pop_two(input)?.map(|id| self.graph.bytes(id));
                let [Some(module), Some(name)] = names else {
                    return Err(input.fault("a name that is no string"));
                };
                Node::Global(globals::find(module, name)?)
            }
            Op::Call => {
                let [callee, arguments] = self.pop_two(input)?;
                let made = self.call(callee, arguments)?;
                made.ok_or_else(|| input.fault("a call that makes no data"))?
            }
            Op::PersistentId => {
                let id = self.pop(Count::Last(1), input)?[0];
                self.storage(id).ok_or_else(|| input.fault("a reference that is not PyTorch's"))?
            }
            op => return self.rearrange(op, memo, input),
        };
        let id = match node {
            Node::Alias(id) => id,
            node => self.graph.add(node)?,
        };
        self.stack.push(id);
        Ok(())
    }

    /// The instructions that make no new object.
    fn rearrange(&mut self, op: Op, memo: &mut HashMap<u64, Id>, input: &mut Input) -> Result<()> {
        match op {
            Op::Append(count) => {
                let (items, list) = (self.pop(count, input)?, self.top(input)?);
                let Node::List(list) = &mut self.graph.nodes[list] else {
                    return Err(input.fault("items for no list"));
                };
                list.extend(items);
            }
            Op::SetItems(count) => {
                let (pairs, dict) = (self.pop_pairs(count, input)?, self.top(input)?);
                let Node::Dict(dict) = &mut self.graph.nodes[dict] else {
                    return Err(input.fault("entries for no dict"));
                };
                dict.extend(pairs);
            }
            Op::Build => {
                let (state, id) = (self.pop(Count::Last(1), input)?[0], self.top(input)?);
                let built = match &self.graph.nodes[id] {
                    // These are attributes of an `OrderedDict`, and none of its entries.
                    Node::Dict(_) => return Ok(()),
                    Node::Dtype(item) => self.graph.dtype_with_state(item, state),
                    Node::BlankArray => self.graph.array_with_state(state),
                    Node::BlankWrapper => self.wrapped_array(state, input)?,
                    _ => None,
                };
                self.graph.spend(built.as_ref().map_or(0, Node::extra_bytes))?;
                self.graph.nodes[id] = built.ok_or_else(|| input.fault("a malformed array"))?;
            }
            Op::Discard(count) => drop(self.pop(count, input)?),
            Op::Mark => self.marks.push(self.stack.len()),
            Op::Duplicate => self.stack.push(self.top(input)?),
            Op::Get(index) => {
                self.stack.push(*memo.get(&index).ok_or_else(|| input.fault("a lost reference"))?);
            }
            Op::Put(index) => {
                memo.insert(index.unwrap_or(memo.len() as u64), self.top(input)?);
            }
            _ => {}
        }
        Ok(())
    }

    fn reachable(&self) -> &[Id] {
        &self.stack[self.marks.last().copied().unwrap_or_default()..]
    }

    fn top(&self, input: &Input) -> Result<Id> {
        self.reachable().last().copied().ok_or_else(|| input.fault("an empty stack"))
    }

    fn pop(&mut self, count: Count, input: &Input) -> Result<Vec<Id>> {
        let start = match count {
            Count::SinceMark => self.marks.pop(),
            Count::Last(count) => {
                (count <= self.reachable().len()).then(|| self.stack.len() - count)
            }
        };
        Ok(self.stack.drain(start.ok_or_else(|| input.fault("an empty stack"))?..).collect())
    }

    fn pop_two(&mut self, input: &Input) -> Result<[Id; 2]> {
        self.pop(Count::Last(2), input).map(|two| [two[0], two[1]])
    }

    fn pop_pairs(&mut self, count: Count, input: &Input) -> Result<Vec<Id>> {
        let items = self.pop(count, input)?;
        if items.len() % 2 == 0 { Ok(items) } else { Err(damaged("a key has no value")) }
    }
}
