//! The Python names that stand for data, and what calling each one makes. No other name is accepted.

use bytes::Bytes;

use super::graph::{Graph, Id, Node};
use super::machine::{Machine, SLOT_BYTES};
use super::tensor::Item;
use super::{Value, quoted, refused, torch};
use crate::base::{Error, Result};

#[derive(Clone)]
pub(super) enum Global {
    /// A class that is only ever an argument, as the factory of a `defaultdict` is.
    Class,
    List,
    Dict,
    DefaultDict,
    Bytes,
    /// How Python 3 writes bytes before protocol 3.
    Latin1Bytes,
    /// How protocols 0 and 1 make an instance. Its class comes next, and is judged by its own name.
    Instance,
    Dtype,
    BlankArray,
    ArrayFromBuffer,
    Scalar,
    JoblibWrapper,
    /// One of PyTorch's types of storage or of item.
    TorchItem(Item),
    TorchTensor,
    TorchTensorOfType,
    TorchParameter,
    TorchStorageFromBytes,
}

pub(super) fn find(module: &[u8], name: &[u8]) -> Result<Global> {
    /// Bytes. Every known name is shorter.
    const LONGEST: usize = 64;
    let text = |bytes| str::from_utf8(bytes).ok();
    let is_short = module.len().max(name.len()) <= LONGEST;
    is_short
        .then(|| known(text(module)?, text(name)?))
        .flatten()
        .ok_or_else(|| refusal(module, name))
}

pub(super) fn refusal(module: &[u8], name: &[u8]) -> Error {
    refused(quoted(&[module, name].join(&b'.')))
}

fn known(module: &str, name: &str) -> Option<Global> {
    // Python 3 and NumPy 2 renamed these.
    let module = match module {
        "__builtin__" => "builtins",
        "copy_reg" => "copyreg",
        "numpy.core.multiarray" => "numpy._core.multiarray",
        "numpy.core.numeric" => "numpy._core.numeric",
        "sklearn.externals.joblib.numpy_pickle" => "joblib.numpy_pickle",
        module => module,
    };
    Some(match (module, name) {
        ("builtins", "object" | "int" | "long" | "float" | "str" | "unicode" | "bool")
        | ("numpy", "ndarray" | "matrix" | "memmap") => Global::Class,
        ("builtins", "list" | "tuple" | "set" | "frozenset") | ("torch", "Size") => Global::List,
        ("builtins", "dict") | ("collections", "OrderedDict") => Global::Dict,
        ("collections", "defaultdict") => Global::DefaultDict,
        ("builtins", "bytes" | "bytearray") => Global::Bytes,
        ("_codecs", "encode") => Global::Latin1Bytes,
        ("copyreg", "_reconstructor") => Global::Instance,
        ("numpy", "dtype") => Global::Dtype,
        ("numpy._core.multiarray", "_reconstruct") => Global::BlankArray,
        ("numpy._core.multiarray", "scalar") => Global::Scalar,
        ("numpy._core.numeric", "_frombuffer") => Global::ArrayFromBuffer,
        ("joblib.numpy_pickle", "NumpyArrayWrapper") => Global::JoblibWrapper,
        ("torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2") => Global::TorchTensor,
        ("torch._utils", "_rebuild_tensor_v3") => Global::TorchTensorOfType,
        ("torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state") => {
            Global::TorchParameter
        }
        ("torch.storage", "_load_from_bytes") => Global::TorchStorageFromBytes,
        ("torch" | "torch.cuda" | "torch.storage", name) => Global::TorchItem(torch::item(name)?),
        _ => return None,
    })
}

impl Machine {
    /// What Python would get from the call. `None` if that is no data, or the arguments are wrong.
    pub(super) fn call(&mut self, callee: Id, arguments: Id) -> Result<Option<Node>> {
        const MOST_ARGUMENTS: usize = 8;
        let arguments = self.graph.list(arguments).filter(|own| own.len() <= MOST_ARGUMENTS);
        let (Node::Global(global), Some(arguments)) = (&self.graph.nodes[callee], arguments) else {
            return Ok(None);
        };
        let (global, arguments, graph) = (global.clone(), arguments.to_vec(), &mut self.graph);
        Ok(match (global, &arguments[..]) {
            (Global::List, []) => Some(Node::List(Vec::new())),
            (Global::List, &[items]) => graph.list(items).map(|_| Node::Alias(items)),
            (Global::Dict, []) | (Global::DefaultDict, [] | [_]) => Some(Node::Dict(Vec::new())),
            (Global::Dict, &[pairs]) => graph.dict_of_pairs(pairs)?,
            (Global::Bytes, []) => Some(Node::Leaf(Value::Bytes(Bytes::new()))),
            (Global::Bytes, &[bytes]) => graph.bytes(bytes).map(|_| Node::Alias(bytes)),
            (Global::Bytes | Global::Latin1Bytes, &[text, codec]) => graph.latin1(text, codec)?,
            (Global::JoblibWrapper, []) => Some(Node::BlankWrapper),
            (Global::Instance, &[class, _, _]) => {
                matches!(graph.nodes[class], Node::Global(Global::JoblibWrapper))
                    .then_some(Node::BlankWrapper)
            }
            (Global::Dtype, &[name, ..]) => graph.dtype(name)?,
            (Global::BlankArray, _) => Some(Node::BlankArray),
            (Global::ArrayFromBuffer, arguments) => graph.array_from_buffer(arguments),
            (Global::Scalar, &[dtype, bytes]) => graph.scalar(dtype, bytes)?,
            (Global::TorchTensor, arguments) => graph.view(arguments, false)?,
            (Global::TorchTensorOfType, arguments) => graph.view(arguments, true)?,
            (Global::TorchParameter, &[tensor, ..]) => Some(Node::Alias(tensor)),
            (Global::TorchStorageFromBytes, &[bytes]) => {
                let Some(bytes) = graph.bytes(bytes).cloned() else { return Ok(None) };
                graph.spend(bytes.len())?;
                Some(Node::Alias(self.load_stream(bytes)?))
            }
            _ => None,
        })
    }
}

impl Graph {
    /// As Python 2 writes an `OrderedDict`.
    fn dict_of_pairs(&mut self, pairs: Id) -> Result<Option<Node>> {
        self.spend(self.list(pairs).map_or(0, <[_]>::len) * 2 * SLOT_BYTES)?;
        let pair = |&id: &Id| self.list(id).filter(|pair| pair.len() == 2);
        let pairs =
            self.list(pairs).and_then(|own| own.iter().map(pair).collect::<Option<Vec<_>>>());
        Ok(pairs.map(|pairs| Node::Dict(pairs.concat())))
    }

    fn latin1(&mut self, text: Id, codec: Id) -> Result<Option<Node>> {
        let (Some(text), Some(b"latin1" | b"latin-1")) =
            (self.bytes(text).cloned(), self.bytes(codec).map(|name| &name[..]))
        else {
            return Ok(None);
        };
        self.spend(text.len())?;
        let encode = |text: &str| text.chars().map(|own| u8::try_from(own).ok()).collect();
        let bytes: Option<Vec<u8>> = str::from_utf8(&text).ok().and_then(encode);
        Ok(bytes.map(|bytes| Node::Leaf(Value::Bytes(bytes.into_boxed_slice().into()))))
    }
}
