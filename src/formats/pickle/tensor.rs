//! A strided view of stored items, as a NumPy array and a PyTorch tensor both are.

use bytes::Bytes;
use npyz::TypeStr;

/// Every item that its shape and strides reach lies within its storage.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tensor {
    item: Item,
    shape: Vec<usize>,
    /// In items.
    strides: Vec<usize>,
    /// From the first item on.
    storage: Bytes,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Item {
    Numpy(TypeStr),
    /// The upper half of a little-endian float32, for which NumPy has no type.
    Bfloat16,
}

impl Item {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Numpy(stored) => stored.num_bytes().unwrap_or_default(),
            Self::Bfloat16 => size_of::<half::bf16>(),
        }
    }
}

impl Tensor {
    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(crate) fn is_bfloat16(&self) -> bool {
        self.item == Item::Bfloat16
    }

    /// The type of the items of [`Tensor::row_major`].
    pub(crate) fn stored(&self) -> TypeStr {
        match &self.item {
            Item::Numpy(stored) => stored.clone(),
            Item::Bfloat16 => "<f4".parse().expect("this is NumPy's name of float32"),
        }
    }

    /// The bytes of each item in turn.
    pub(crate) fn row_major(&self) -> Vec<u8> {
        let (size, count) = (self.item.bytes(), self.shape.iter().product::<usize>());
        let lower_half = if self.is_bfloat16() { &[0; 2][..] } else { &[] };
        let mut bytes = Vec::with_capacity(count * (size + lower_half.len()));
        let (mut index, mut place) = (vec![0; self.shape.len()], 0);
        for _ in 0..count {
            bytes.extend_from_slice(lower_half);
            bytes.extend_from_slice(&self.storage[place * size..][..size]);
            for axis in (0..index.len()).rev() {
                if index[axis] + 1 < self.shape[axis] {
                    index[axis] += 1;
                    place += self.strides[axis];
                    break;
                }
                place -= std::mem::take(&mut index[axis]) * self.strides[axis];
            }
        }
        bytes
    }
}
