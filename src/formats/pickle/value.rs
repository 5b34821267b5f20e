//! The data that a pickle holds.

use std::sync::Arc;

use bytes::Bytes;

use super::Tensor;

/// Cheap to clone. One that comes from a file is shallow enough to recurse on, and within the limit
/// on a file's size even if every shared part is visited each time that it occurs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    Bytes(Bytes),
    /// A NumPy array or scalar, or a PyTorch tensor, of numbers or strings.
    Array(Arc<Tensor>),
    /// Also a tuple, a set or an array of objects.
    List(Arc<[Value]>),
    /// In the file's order, with each key as text.
    Dict(Arc<[(Arc<str>, Value)]>),
}

impl Value {
    pub(crate) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::List(items.into_iter().collect())
    }

    pub(crate) fn dict<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Dict(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// `None` also if this is no dict.
    pub(crate) fn get(&self, key: &str) -> Option<&Self> {
        self.entries()?.find(|(known, _)| *known == key).map(|(_, value)| value)
    }

    /// `None` if this is no dict.
    pub(crate) fn entries(&self) -> Option<impl Iterator<Item = (&str, &Self)>> {
        let Self::Dict(entries) = self else { return None };
        Some(entries.iter().map(|(key, value)| (&**key, value)))
    }

    /// `None` if this is no list.
    pub(crate) fn items(&self) -> Option<&[Self]> {
        let Self::List(items) = self else { return None };
        Some(items)
    }

    /// What it is, for a message.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::None => "`None`",
            Self::Bool(_) | Self::Int(_) | Self::Float(_) => "a number",
            Self::Text(_) | Self::Bytes(_) => "a string",
            Self::Array(_) => "an array",
            Self::List(_) => "a list",
            Self::Dict(_) => "a dict",
        }
    }
}
