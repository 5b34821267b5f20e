//! NumPy's types, arrays and scalars, as NumPy and joblib pickle them.

use std::sync::Arc;

use npyz::{Order, TypeChar};

use super::graph::{Graph, Id, Node};
use super::machine::Machine;
use super::opcodes::Input;
use super::tensor::{Item, extent};
use super::{Tensor, Value, quoted, refused};
use crate::base::Result;
use crate::formats::npz::archive::Array;

impl Graph {
    /// From a name such as `f4`. Its byte order follows in its state.
    pub(super) fn dtype(&self, name: Id) -> Result<Option<Node>> {
        /// A letter, and the digits of any size.
        const LONGEST_BYTES: usize = 12;
        let Some(name) = self.bytes(name).filter(|name| name.len() <= LONGEST_BYTES) else {
            return Ok(None);
        };
        let item = match name[..] {
            [b'O', ..] => Item::named("|O"),
            [b'b' | b'i' | b'u' | b'f' | b'c' | b'S' | b'U', ..] => {
                Item::named(&format!("<{}", String::from_utf8_lossy(name)))
            }
            _ => return Err(refused(format_args!("an array of NumPy's type {}", quoted(name)))),
        };
        Ok(item.map(Node::Dtype))
    }

    pub(super) fn dtype_with_state(&self, item: &Item, state: Id) -> Option<Node> {
        let Item::Numpy(stored) = item else { return None };
        Some(Node::Dtype(match self.bytes(*self.list(state)?.get(1)?)?[..] {
            [b'>'] => Item::named(&stored.to_string().replace('<', ">"))?,
            [b'<' | b'|'] => item.clone(),
            _ => return None,
        }))
    }

    pub(super) fn array_with_state(&self, state: Id) -> Option<Node> {
        let &[.., shape, dtype, is_fortran, data] = self.list(state)? else { return None };
        let (shape, item) = (self.sizes(shape)?, self.item(dtype)?);
        if is_object(&item) {
            return Some(Node::Objects { shape: shape.into(), items: data });
        }
        let order = if self.size(is_fortran)? == 0 { Order::C } else { Order::Fortran };
        Tensor::packed(item, shape, order, self.bytes(data)?).map(leaf)
    }

    /// As protocol 5 has it. A fifth argument transposes the array.
    pub(super) fn array_from_buffer(&self, arguments: &[Id]) -> Option<Node> {
        let &[data, dtype, shape, order, ref axes @ ..] = arguments else { return None };
        let item = self.item(dtype).filter(|item| !is_object(item))?;
        let tensor =
            Tensor::packed(item, self.sizes(shape)?, self.order(order)?, self.bytes(data)?)?;
        Some(leaf(match axes.first().filter(|&&axes| !self.is_none(axes)) {
            Some(&axes) => tensor.transposed(&self.sizes(axes)?)?,
            None => tensor,
        }))
    }

    /// As Python's own number or string, where there is one for it.
    pub(super) fn scalar(&mut self, dtype: Id, bytes: Id) -> Result<Option<Node>> {
        let item = self.item(dtype).filter(|item| !is_object(item));
        let (Some(item), Some(bytes)) = (item, self.bytes(bytes).cloned()) else { return Ok(None) };
        self.spend(bytes.len())?;
        let Some(tensor) = Tensor::packed(item, Vec::new(), Order::C, &bytes) else {
            return Ok(None);
        };
        let (kind, whole) = (tensor.stored().type_char(), Value::Array(Arc::new(tensor)));
        let array = Array::of("", whole.clone(), &self.limits);
        let plain = match kind {
            TypeChar::Bool => array.numbers::<i64>().map(|one| Value::Bool(one.sum() != 0)),
            TypeChar::Int | TypeChar::Uint => array.numbers().map(|one| Value::Int(one.sum())),
            TypeChar::Float => array.numbers().map(|one| Value::Float(one.sum())),
            _ => array.text().map(|text| Value::Text(text.into())),
        };
        Ok(Some(Node::Leaf(plain.unwrap_or(whole))))
    }

    fn item(&self, dtype: Id) -> Option<Item> {
        let Node::Dtype(item) = &self.nodes[dtype] else { return None };
        Some(item.clone())
    }

    fn order(&self, letter: Id) -> Option<Order> {
        match self.bytes(letter)?[..] {
            [b'C' | b'K'] => Some(Order::C),
            [b'F'] => Some(Order::Fortran),
            _ => None,
        }
    }

    /// From an instance's state.
    fn attribute(&self, state: Id, name: &str) -> Option<Id> {
        /// joblib's wrapper has six.
        const MOST_ATTRIBUTES: usize = 16;
        let Node::Dict(entries) = &self.nodes[state] else { return None };
        let mut pairs = entries.chunks_exact(2).take(MOST_ATTRIBUTES);
        pairs.find(|pair| self.bytes(pair[0]).is_some_and(|key| key == name)).map(|pair| pair[1])
    }
}

impl Machine {
    /// joblib writes an array's items straight into the file, after the state of its wrapper.
    pub(super) fn wrapped_array(&mut self, state: Id, input: &mut Input) -> Result<Option<Node>> {
        let graph = &self.graph;
        let of = |name| graph.attribute(state, name);
        let described = || {
            Some((
                graph.item(of("dtype")?)?,
                graph.sizes(of("shape")?)?,
                graph.order(of("order")?)?,
            ))
        };
        let Some((item, shape, order)) = described() else { return Ok(None) };
        if is_object(&item) {
            return self.run(input).map(|array| Some(Node::Alias(array)));
        }
        // Since joblib 1.2, a byte counts the padding that aligns the items.
        if of("numpy_array_alignment_bytes").is_some_and(|own| !graph.is_none(own)) {
            let padding = input.unsigned(1)?;
            input.take(padding)?;
        }
        let count = if shape.contains(&0) { Some(0) } else { extent(&shape) };
        let Some(size) = count.and_then(|count| count.checked_mul(item.bytes())) else {
            return Ok(None);
        };
        Ok(Tensor::packed(item, shape, order, &input.take(size as u64)?).map(leaf))
    }
}

fn is_object(item: &Item) -> bool {
    matches!(item, Item::Numpy(stored) if stored.type_char() == TypeChar::Object)
}

fn leaf(tensor: Tensor) -> Node {
    Node::Leaf(Value::Array(Arc::new(tensor)))
}
