//! The numbers behind an accessor. The `gltf` crate's readers panic where a size or type is wrong.

use std::collections::HashMap;

use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, buffer::View};

use super::container::{Container, invalid};
use super::meshopt::Packed;
use crate::base::{Code, Error, Result};
use crate::motion::Limits;

pub(super) struct Accessors<'a> {
    container: &'a Container,
    limits: &'a Limits,
    /// Counted over all reads, since many channels may name one large accessor.
    bytes_read: u64,
    /// By view, for those that meshopt had packed.
    unpacked: HashMap<usize, Vec<u8>>,
    bytes_unpacked: u64,
}

/// Where some elements lie, and what they are.
struct Run {
    view: usize,
    offset: u64,
    count: u64,
    width: usize,
    component: ComponentType,
}

impl<'a> Accessors<'a> {
    pub(super) fn new(container: &'a Container, limits: &'a Limits) -> Self {
        Self { container, limits, bytes_read: 0, unpacked: HashMap::new(), bytes_unpacked: 0 }
    }

    /// All the numbers of an accessor whose elements must have `width` each.
    pub(super) fn floats(&mut self, index: usize, width: usize) -> Result<Vec<f32>> {
        let accessor: Accessor = self.container.entry("accessors", index)?;
        let (Valid(component), Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err(invalid(format!("accessors[{index}] has an unknown type")));
        };
        if shape.multiplicity() != width {
            let found = shape.multiplicity();
            let fault = format!("accessors[{index}] has {found} numbers an element, not {width}");
            return Err(invalid(fault));
        }
        let sparse = accessor.sparse.iter();
        let views = sparse.flat_map(|it| [it.indices.buffer_view, it.values.buffer_view]);
        views.chain(accessor.buffer_view).try_for_each(|view| self.unpack(view.value()))?;

        let (count, component) = (accessor.count.0, component.0);
        let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
        let run = Run { view: 0, offset, count, width, component };
        let stored = (accessor.buffer_view)
            .map(|view| self.components(index, &Run { view: view.value(), ..run }))
            .transpose()?;

        let size = count.saturating_mul((width * size_of::<f32>()) as u64);
        let bytes_read = self.bytes_read.saturating_add(size);
        self.limits.check_file(bytes_read)?;
        let decode = |bytes: &[u8]| float(bytes, component, accessor.normalized);
        let mut numbers: Vec<f32> = stored.into_iter().flatten().map(decode).collect();
        numbers.resize(count as usize * width, 0.0);
        self.bytes_read = bytes_read;
        if let Some(sparse) = &accessor.sparse {
            let (view, offset) = (sparse.values.buffer_view.value(), sparse.values.byte_offset.0);
            let run = Run { view, offset, count: sparse.count.0, ..run };
            let mut values = self.components(index, &run)?.map(decode);
            for place in self.places(index, sparse)? {
                let element = numbers.chunks_exact_mut(width).nth(place).ok_or_else(|| {
                    invalid(format!("accessors[{index}] has a sparse index past its end"))
                })?;
                element.iter_mut().zip(&mut values).for_each(|(number, value)| *number = value);
            }
        }
        Ok(numbers)
    }

    fn places(&self, index: usize, sparse: &Sparse) -> Result<Vec<usize>> {
        let indices = &sparse.indices;
        let Valid(component) = indices.component_type else {
            return Err(invalid(format!("accessors[{index}] has sparse indices of unknown type")));
        };
        let (view, offset) = (indices.buffer_view.value(), indices.byte_offset.0);
        let run = Run { view, offset, count: sparse.count.0, width: 1, component: component.0 };
        Ok(self.components(index, &run)?.map(|bytes| unsigned(bytes) as usize).collect())
    }

    /// The bytes of each number in turn.
    fn components<'b>(
        &'b self,
        accessor: usize,
        run: &Run,
    ) -> Result<impl Iterator<Item = &'b [u8]> + use<'b>> {
        let (bytes, stride) = self.view(run.view)?;
        let size = run.component.size();
        let element = size * run.width;
        let stride = stride.unwrap_or(element);
        let length = match run.count.checked_sub(1) {
            Some(last) => last.saturating_mul(stride as u64).saturating_add(element as u64),
            None => 0,
        };
        let bytes =
            part(bytes, run.offset, length).filter(|_| stride >= element).ok_or_else(|| {
                invalid(format!("accessors[{accessor}] does not fit in bufferViews[{}]", run.view))
            })?;
        Ok(bytes.chunks(stride).flat_map(move |bytes| bytes[..element].chunks_exact(size)))
    }

    /// Makes a view ready for [`Accessors::view`], if it is packed.
    fn unpack(&mut self, index: usize) -> Result<()> {
        let view = self.container.list("bufferViews").get(index);
        let Some(view) = view.filter(|_| !self.unpacked.contains_key(&index)) else {
            return Ok(());
        };
        let Some(packed) = Packed::of(view, index)? else { return Ok(()) };
        self.bytes_unpacked = self.bytes_unpacked.saturating_add(packed.unpacked_bytes());
        self.limits.check_file(self.bytes_unpacked)?;
        let bytes = self.stretch(index, packed.buffer, packed.byte_offset, packed.byte_length)?;
        self.unpacked.insert(index, packed.unpack(bytes, index)?);
        Ok(())
    }

    /// Its bytes and its stride.
    fn view(&self, index: usize) -> Result<(&[u8], Option<usize>)> {
        let view: View = self.container.entry("bufferViews", index)?;
        let offset = view.byte_offset.map_or(0, |offset| offset.0);
        let bytes = match self.unpacked.get(&index) {
            Some(bytes) => bytes,
            None => self.stretch(index, view.buffer.value(), offset, view.byte_length.0)?,
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    fn stretch(&self, view: usize, buffer: usize, offset: u64, length: u64) -> Result<&'a [u8]> {
        let buffer = self.container.buffer(buffer)?;
        part(buffer, offset, length).ok_or_else(|| {
            let message = format!(
                "bufferViews[{view}] runs past the {} bytes of its buffer; copy or export it again",
                buffer.len()
            );
            Error::new(Code::GltfDamaged, message)
        })
    }
}

fn part(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

fn unsigned(little_endian: &[u8]) -> u32 {
    little_endian.iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte))
}

fn float(bytes: &[u8], component: ComponentType, normalized: bool) -> f32 {
    let bits = unsigned(bytes);
    let (value, largest) = match component {
        ComponentType::F32 => return f32::from_bits(bits),
        ComponentType::I8 => (f32::from(bits as i8), f32::from(i8::MAX)),
        ComponentType::I16 => (f32::from(bits as i16), f32::from(i16::MAX)),
        ComponentType::U8 => (bits as f32, f32::from(u8::MAX)),
        ComponentType::U16 => (bits as f32, f32::from(u16::MAX)),
        ComponentType::U32 => (bits as f32, u32::MAX as f32),
    };
    if normalized { (value / largest).max(-1.0) } else { value }
}
