//! One array of an npz or a pickle, in whatever width, byte order and memory order it was stored.

use std::io::Read;

use half::f16;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use npyz::{DType, Deserialize, Order, TypeChar, TypeRead, TypeStr};

use super::stack::{self, Form, Run};
use super::{Zip, damaged, header};
use crate::base::{Code, Error, Result};
use crate::formats::pickle::{self, Value};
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
    form: Form,
    content: Content<'a>,
    limits: Limits,
}

enum Content<'a> {
    Packed { source: Source<'a>, stored: TypeStr, order: Order },
    Pickled(Value),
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

    /// A pickled number, string, array or list of those.
    pub(crate) fn of(key: &str, value: Value, limits: &Limits) -> Self {
        let form = Form::of(&value);
        Self { key: key.to_owned(), form, content: Content::Pickled(value), limits: *limits }
    }

    pub(super) fn open(mut source: Source<'a>, key: &str, limits: Limits) -> Result<Self> {
        let mut reader = source.reader(key, &limits)?;
        let header = header::read(&mut reader).map_err(|cause| broken(key, cause))?;
        let Some((DType::Plain(stored), header)) = header.map(|header| (header.dtype(), header))
        else {
            let message = format!("`{key}` is an array of records; save it as a plain array");
            return Err(Error::new(Code::NpzType, message));
        };
        if stored.type_char() == TypeChar::Object {
            let value = pickle::load_from(reader, &limits).map_err(|error| {
                Error::new(error.kind(), format!("in `{key}`, {}", error.message()))
            })?;
            return Ok(Self::of(key, value, &limits));
        }
        drop(reader);
        let form = Form::new(header.shape().iter().map(|&size| size as usize).collect(), &stored);
        let content = Content::Packed { source, stored, order: header.order() };
        Ok(Self { key: key.to_owned(), form, content, limits })
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.form.shape
    }

    /// What was pickled, or `None` for a plain array of an npy or npz.
    pub(crate) fn value(&self) -> Option<&Value> {
        let Content::Pickled(value) = &self.content else { return None };
        Some(value)
    }

    /// Whether it is pickled data that makes no array, such as a dict or a list of unequal shapes.
    pub(crate) fn holds_objects(&self) -> bool {
        self.form.kind == TypeChar::Object
    }

    pub(crate) fn holds_texts(&self) -> bool {
        self.form.holds_texts()
    }

    /// The relative rounding of its values once they are read as float32.
    pub(crate) fn precision(&self) -> f32 {
        self.form.precision
    }

    /// Its key and shape for a message, such as `` `contacts` has shape (120, 4) ``.
    pub(crate) fn description(&self) -> String {
        let sizes: Vec<_> = self.shape().iter().map(usize::to_string).collect();
        let comma = if sizes.len() == 1 { "," } else { "" };
        format!("`{}` has shape ({}{comma})", self.key, sizes.join(", "))
    }

    /// Floats, integers or booleans, in row-major order.
    pub(crate) fn numbers<T: Number>(&self) -> Result<ArrayD<T>> {
        use TypeChar::{Bool, Float, Int, Uint};
        const WANTED: &str = "numbers of up to 64 bits";
        if !matches!(self.form.kind, Bool | Float | Int | Uint) {
            return Err(self.wrong_type(WANTED));
        }
        self.collect(|run, to| match (run.stored.type_char(), run.stored.size_field()) {
            (Float, 2) => self.decode(run, to, |value: f16| T::convert(value.into())),
            (Float, 4) => self.decode(run, to, |value: f32| T::convert(value.into())),
            (Float, 8) => self.decode(run, to, T::convert),
            (Int, 1) => self.decode(run, to, |value: i8| T::convert(value.into())),
            (Int, 2) => self.decode(run, to, |value: i16| T::convert(value.into())),
            (Int, 4) => self.decode(run, to, |value: i32| T::convert(value.into())),
            (Int, 8) => self.decode(run, to, |value: i64| T::convert(value as f64)),
            (Uint, 1) => self.decode(run, to, |value: u8| T::convert(value.into())),
            (Uint, 2) => self.decode(run, to, |value: u16| T::convert(value.into())),
            (Uint, 4) => self.decode(run, to, |value: u32| T::convert(value.into())),
            (Uint, 8) => self.decode(run, to, |value: u64| T::convert(value as f64)),
            (Bool, _) => self.decode(run, to, |value: bool| T::convert(value.into())),
            _ => Err(self.wrong_type(WANTED)),
        })
    }

    /// Unicode or UTF-8 byte strings, in row-major order.
    pub(crate) fn texts(&self) -> Result<ArrayD<String>> {
        if self.holds_texts() {
            self.collect(|run, to| self.decode(run, to, Some::<String>))
        } else {
            Err(self.wrong_type("strings"))
        }
    }

    /// One string, stored with no dimensions or with the shape (1,).
    pub(crate) fn text(&self) -> Result<String> {
        if self.count() != 1 {
            let message = format!("{}, but must be a single string", self.description());
            return Err(Error::new(Code::NpzShape, message));
        }
        Ok(self.texts()?.into_iter().collect())
    }

    fn count(&self) -> u64 {
        self.shape().iter().fold(1, |count: u64, &size| count.saturating_mul(size as u64))
    }

    fn collect<T>(&self, append: impl Fn(Run, &mut Vec<T>) -> Result<()>) -> Result<ArrayD<T>> {
        let (count, mut values) = (self.count(), Vec::new());
        self.limits.check_file(count.saturating_mul(size_of::<T>() as u64))?;
        match &self.content {
            Content::Packed { source, stored, order } => {
                let size = count.saturating_mul(stored.num_bytes().unwrap_or(0).max(1) as u64);
                self.limits.check_file(size)?;
                let bytes = self.unpack(source.clone(), size)?;
                values.reserve_exact(count as usize);
                append(Run { stored: stored.clone(), count: count as usize, bytes }, &mut values)?;
                if *order == Order::Fortran {
                    values = row_major(values, self.shape());
                }
            }
            Content::Pickled(value) => {
                values.reserve_exact(count as usize);
                stack::each_run(value, &mut |run| append(run, &mut values))?;
            }
        }
        ArrayD::from_shape_vec(self.shape(), values).map_err(|cause| broken(&self.key, cause))
    }

    fn decode<S: Deserialize, T>(
        &self,
        run: Run,
        values: &mut Vec<T>,
        convert: impl Fn(S) -> Option<T>,
    ) -> Result<()> {
        let reader = S::reader(&DType::Plain(run.stored));
        let reader = reader.map_err(|cause| broken(&self.key, cause))?;
        let mut bytes = run.bytes.as_slice();
        for _ in 0..run.count {
            let value = reader.read_one(&mut bytes).map_err(|cause| broken(&self.key, cause))?;
            values.push(convert(value).ok_or_else(|| self.wrong_type("whole numbers"))?);
        }
        Ok(())
    }

    /// The `size` bytes that follow the header.
    fn unpack(&self, mut source: Source, size: u64) -> Result<Vec<u8>> {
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

    /// What it holds, for a message that says why that will not do.
    pub(crate) fn contents(&self) -> String {
        match &self.content {
            Content::Packed { stored, .. } => format!("values of type '{stored}'"),
            Content::Pickled(Value::Array(tensor)) => {
                format!("values of type '{}'", tensor.stored())
            }
            Content::Pickled(Value::List(_)) if self.holds_objects() => {
                "a list that is not of one shape and type".to_owned()
            }
            Content::Pickled(Value::List(_)) if self.holds_texts() => "strings".to_owned(),
            Content::Pickled(Value::List(_)) => "numbers of another kind".to_owned(),
            Content::Pickled(value) => value.kind().to_owned(),
        }
    }

    fn wrong_type(&self, wanted: &str) -> Error {
        let message = format!("`{}` holds {}; save it as {wanted}", self.key, self.contents());
        Error::new(if self.holds_objects() { Code::NpzPickle } else { Code::NpzType }, message)
    }
}

fn row_major<T>(values: Vec<T>, shape: &[usize]) -> Vec<T> {
    let array = ArrayD::from_shape_vec(IxDyn(shape).f(), values);
    array.map(|array| array.into_iter().collect()).unwrap_or_default()
}

fn broken(key: &str, cause: impl std::fmt::Display) -> Error {
    damaged(format_args!("`{key}`"), cause)
}
