//! A strided view of stored items, as a NumPy array and a PyTorch tensor both are.

use bytes::Bytes;
use npyz::{Order, TypeStr};

/// As in NumPy 1.
pub(super) const MOST_AXES: usize = 32;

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
    /// From NumPy's name for it, such as `<f4`.
    pub(super) fn named(name: &str) -> Option<Self> {
        name.parse().ok().map(Self::Numpy)
    }

    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Numpy(stored) => stored.num_bytes().unwrap_or_default(),
            Self::Bfloat16 => size_of::<half::bf16>(),
        }
    }
}

/// How many items an array has, as if no axis were empty. That also bounds a loop over its rows.
pub(super) fn extent(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.max(1)))
}

impl Tensor {
    /// `None` if it would reach outside `storage`. `offset` and `strides` are in items.
    pub(super) fn strided(
        item: Item,
        shape: Vec<usize>,
        strides: Vec<usize>,
        offset: usize,
        storage: &Bytes,
    ) -> Option<Self> {
        extent(&shape).filter(|_| shape.len() == strides.len())?;
        if shape.contains(&0) {
            return Some(Self { item, shape, strides, storage: Bytes::new() });
        }
        let last = std::iter::zip(&shape, &strides).try_fold(offset, |last, (size, &stride)| {
            last.checked_add(stride.checked_mul(size - 1)?)
        })?;
        let end =
            last.checked_add(1)?.checked_mul(item.bytes()).filter(|&end| end <= storage.len())?;
        Some(Self { storage: storage.slice(offset * item.bytes()..end), item, shape, strides })
    }

    /// `None` unless the items fill `storage` exactly.
    pub(super) fn packed(
        item: Item,
        shape: Vec<usize>,
        order: Order,
        storage: &Bytes,
    ) -> Option<Self> {
        extent(&shape)?;
        let faster = |axis: usize| match order {
            Order::C => &shape[axis + 1..],
            Order::Fortran => &shape[..axis],
        };
        let strides = (0..shape.len()).map(|axis| faster(axis).iter().product()).collect();
        let tensor = Self::strided(item, shape, strides, 0, storage)?;
        (tensor.storage.len() == storage.len()).then_some(tensor)
    }

    /// `None` unless `axes` names each axis once.
    pub(super) fn transposed(self, axes: &[usize]) -> Option<Self> {
        let count = self.shape.len();
        (axes.len() == count && (0..count).all(|axis| axes.contains(&axis))).then(|| {
            let pick = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect();
            Self { shape: pick(&self.shape), strides: pick(&self.strides), ..self }
        })
    }

    /// What its items would take if none were shared.
    pub(super) fn unpacked_bytes(&self) -> usize {
        extent(&self.shape).unwrap_or(usize::MAX).saturating_mul(self.item.bytes().max(1))
    }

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
