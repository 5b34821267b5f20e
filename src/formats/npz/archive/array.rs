//! One array of an npz, in whatever width, byte order and memory order it was stored.

use std::io::Read;

use half::f16;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::{DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar};

use super::{Zip, damaged, header};
use crate::base::{Code, Error, Result};
use crate::motion::Limits;

/// The most bytes allocated up front from the zip's declared size. Beyond it, memory grows with the
/// data.
const TRUSTED_SIZE: u64 = 1 << 24;

/// A type that stored numbers can be read as.
pub(crate) trait Number: Sized {
    /// `None` if the type has no such value.
    fn convert(value: f64) -> Option<Self>;
}

impl Number for f32 {
    fn convert(value: f64) -> Option<Self> {
        Some(value as f32)
    }
}

impl Number for f64 {
    fn convert(value: f64) -> Option<Self> {
        Some(value)
    }
}

impl Number for i64 {
    fn convert(value: f64) -> Option<Self> {
        // From here on, a float64 may stand for more than one integer.
        const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        (value.fract() == 0.0 && value.abs() < INEXACT).then_some(value as i64)
    }
}

/// An array whose header has been read, and whose values are still packed.
pub(crate) struct Array<'a> {
    key: String,
    header: NpyHeader,
    shape: Vec<usize>,
    kind: TypeChar,
    item_bytes: usize,
    source: Source<'a>,
    limits: Limits,
}

#[derive(Clone)]
pub(super) enum Source<'a> {
    /// A place in a zip.
    Entry(Zip<'a>, usize),
    /// An npy file.
    Alone(&'a [u8]),
}

impl Source<'_> {
    /// From the start of the array's header.
    fn reader(&mut self, key: &str, limits: &Limits) -> Result<Box<dyn Read + '_>> {
        match self {
            Self::Entry(zip, index) => {
                let entry = zip.by_index(*index).map_err(|cause| broken(key, cause))?;
                limits.check_file(entry.size())?;
                Ok(Box::new(entry))
            }
            Self::Alone(bytes) => Ok(Box::new(*bytes)),
        }
    }
}

impl<'a> Array<'a> {
    /// The one array of an npy file.
    pub(crate) fn alone(bytes: &'a [u8], limits: &Limits) -> Result<Self> {
        Self::open(Source::Alone(bytes), "array", *limits)
    }

    pub(super) fn open(mut source: Source<'a>, key: &str, limits: Limits) -> Result<Self> {
        let header = header::read(&mut source.reader(key, &limits)?);
        let header = header.map_err(|cause| broken(key, cause))?;
        let Some((DType::Plain(stored), header)) = header.map(|header| (header.dtype(), header))
        else {
            let message = format!("`{key}` is an array of records; save it as a plain array");
            return Err(Error::new(Code::NpzType, message));
        };
        Ok(Self {
            key: key.to_owned(),
            shape: header.shape().iter().map(|&size| size as usize).collect(),
            kind: stored.type_char(),
            item_bytes: stored.num_bytes().unwrap_or_default(),
            header,
            source,
            limits,
        })
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether it is a pickle, which cannot be read.
    pub(crate) fn holds_objects(&self) -> bool {
        self.kind == TypeChar::Object
    }

    pub(crate) fn holds_texts(&self) -> bool {
        matches!(self.kind, TypeChar::UnicodeStr | TypeChar::ByteStr)
    }

    /// The relative rounding of its values once they are read as float32.
    pub(crate) fn precision(&self) -> f32 {
        let is_half = (self.kind, self.item_bytes) == (TypeChar::Float, 2);
        if is_half { f16::EPSILON.to_f32() } else { f32::EPSILON }
    }

    /// Its key and shape for a message, such as `` `contacts` has shape (120, 4) ``.
    pub(crate) fn description(&self) -> String {
        let sizes: Vec<_> = self.shape.iter().map(usize::to_string).collect();
        let comma = if sizes.len() == 1 { "," } else { "" };
        format!("`{}` has shape ({}{comma})", self.key, sizes.join(", "))
    }

    /// Floats, integers or booleans, in row-major order.
    pub(crate) fn numbers<T: Number>(&self) -> Result<ArrayD<T>> {
        use TypeChar::{Bool, Float, Int, Uint};
        match (self.kind, self.item_bytes) {
            (Float, 2) => self.decode(|value: f16| T::convert(value.into())),
            (Float, 4) => self.decode(|value: f32| T::convert(value.into())),
            (Float, 8) => self.decode(T::convert),
            (Int, 1) => self.decode(|value: i8| T::convert(value.into())),
            (Int, 2) => self.decode(|value: i16| T::convert(value.into())),
            (Int, 4) => self.decode(|value: i32| T::convert(value.into())),
            (Int, 8) => self.decode(|value: i64| T::convert(value as f64)),
            (Uint, 1) => self.decode(|value: u8| T::convert(value.into())),
            (Uint, 2) => self.decode(|value: u16| T::convert(value.into())),
            (Uint, 4) => self.decode(|value: u32| T::convert(value.into())),
            (Uint, 8) => self.decode(|value: u64| T::convert(value as f64)),
            (Bool, _) => self.decode(|value: bool| T::convert(value.into())),
            _ => Err(self.wrong_type("numbers of up to 64 bits")),
        }
    }

    /// Unicode or UTF-8 byte strings, in row-major order.
    pub(crate) fn texts(&self) -> Result<ArrayD<String>> {
        if self.holds_texts() {
            self.decode(Some::<String>)
        } else {
            Err(self.wrong_type("strings"))
        }
    }

    /// One string, stored with no dimensions or with the shape (1,).
    pub(crate) fn text(&self) -> Result<String> {
        if self.header.len() != 1 {
            let message = format!("{}, but must be a single string", self.description());
            return Err(Error::new(Code::NpzShape, message));
        }
        Ok(self.texts()?.into_iter().collect())
    }

    fn decode<S: Deserialize, T>(&self, convert: impl Fn(S) -> Option<T>) -> Result<ArrayD<T>> {
        let count = self.header.len();
        self.limits.check_file(count.saturating_mul(size_of::<T>().max(self.item_bytes) as u64))?;
        let bytes = self.unpack(count.saturating_mul(self.item_bytes.max(1) as u64))?;
        let stored = NpyFile::with_header(self.header.clone(), bytes.as_slice()).data::<S>();
        let mut values = Vec::with_capacity(count as usize);
        for value in stored.map_err(|cause| broken(&self.key, cause))? {
            let value = value.map_err(|cause| broken(&self.key, cause))?;
            values.push(convert(value).ok_or_else(|| self.wrong_type("whole numbers"))?);
        }
        if self.header.order() == Order::Fortran {
            values = row_major(values, &self.shape);
        }
        ArrayD::from_shape_vec(self.shape(), values).map_err(|cause| broken(&self.key, cause))
    }

    /// The `size` bytes that follow the header.
    fn unpack(&self, size: u64) -> Result<Vec<u8>> {
        let mut source = self.source.clone();
        let mut entry = source.reader(&self.key, &self.limits)?;
        let mut bytes = Vec::with_capacity(size.min(TRUSTED_SIZE) as usize);
        // Asking for a byte too many reaches the entry's end, where its checksum is tested.
        header::read(&mut entry)
            .and_then(|_| entry.take(size.saturating_add(1)).read_to_end(&mut bytes))
            .map_err(|cause| broken(&self.key, cause))?;
        if bytes.len() as u64 != size {
            return Err(broken(&self.key, format!("its shape calls for {size} bytes")));
        }
        Ok(bytes)
    }

    fn wrong_type(&self, wanted: &str) -> Error {
        let (key, stored) = (&self.key, self.header.dtype().descr());
        if self.holds_objects() {
            let message =
                format!("`{key}` is a pickle, and those are never run; save it as {wanted}");
            return Error::new(Code::NpzPickle, message);
        }
        Error::new(
            Code::NpzType,
            format!("`{key}` holds values of type {stored}; save it as {wanted}"),
        )
    }
}

fn row_major<T>(values: Vec<T>, shape: &[usize]) -> Vec<T> {
    let array = ArrayD::from_shape_vec(IxDyn(shape).f(), values);
    array.map(|array| array.into_iter().collect()).unwrap_or_default()
}

fn broken(key: &str, cause: impl std::fmt::Display) -> Error {
    damaged(format_args!("`{key}`"), cause)
}
