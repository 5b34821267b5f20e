//! A pickled value as one array: a number or string has no axes, and a list of equal shapes is stacked.

use std::sync::LazyLock;

use half::{bf16, f16};
use npyz::{TypeChar, TypeStr};

use crate::base::Result;
use crate::formats::pickle::Value;

/// What an array is, short of its values.
pub(super) struct Form {
    pub(super) shape: Vec<usize>,
    pub(super) kind: TypeChar,
    /// The relative rounding of its values once they are read as float32.
    pub(super) precision: f32,
}

impl Form {
    pub(super) fn new(shape: Vec<usize>, stored: &TypeStr) -> Self {
        let is_half = (stored.type_char(), stored.num_bytes()) == (TypeChar::Float, Some(2));
        let precision = if is_half { f16::EPSILON.to_f32() } else { f32::EPSILON };
        Self { shape, kind: stored.type_char(), precision }
    }

    /// What cannot be stacked stays an array of objects.
    pub(super) fn of(value: &Value) -> Self {
        Self::stacked(value).unwrap_or_else(|| {
            let shape = value.items().map(<[_]>::len).into_iter().collect();
            Self::plain(shape, TypeChar::Object)
        })
    }

    pub(super) fn holds_texts(&self) -> bool {
        matches!(self.kind, TypeChar::UnicodeStr | TypeChar::ByteStr)
    }

    fn plain(shape: Vec<usize>, kind: TypeChar) -> Self {
        Self { shape, kind, precision: f32::EPSILON }
    }

    fn stacked(value: &Value) -> Option<Self> {
        Some(match value {
            Value::None | Value::Dict(_) => return None,
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => {
                Self::plain(Vec::new(), TypeChar::Float)
            }
            Value::Text(_) | Value::Bytes(_) => Self::plain(Vec::new(), TypeChar::ByteStr),
            Value::Array(tensor) => {
                let form = Self::new(tensor.shape().to_vec(), &tensor.stored());
                let precision =
                    if tensor.is_bfloat16() { bf16::EPSILON.to_f32() } else { form.precision };
                Self { precision, ..form }
            }
            Value::List(items) => {
                let mut forms = items.iter().map(Self::stacked);
                let empty = || Some(Self::plain(Vec::new(), TypeChar::Float));
                let mut form = forms.next().unwrap_or_else(empty)?;
                for other in forms {
                    let other = other?;
                    if (&other.shape, other.holds_texts()) != (&form.shape, form.holds_texts()) {
                        return None;
                    }
                    form.precision = form.precision.max(other.precision);
                }
                form.shape.insert(0, items.len());
                form
            }
        })
    }
}

/// Items of one type, as NumPy stores them.
pub(super) struct Run {
    pub(super) stored: TypeStr,
    pub(super) count: usize,
    pub(super) bytes: Vec<u8>,
}

/// Visits the items of a value that can be stacked, in row-major order.
pub(super) fn each_run(value: &Value, visit: &mut dyn FnMut(Run) -> Result<()>) -> Result<()> {
    static FLOAT: LazyLock<TypeStr> = LazyLock::new(|| numpy_type("<f8"));
    let one = |stored, bytes: &[u8]| Run { stored, count: 1, bytes: bytes.to_vec() };
    let number = |number: f64| one(FLOAT.clone(), &number.to_le_bytes());
    // NumPy pads a string with zeros, and has none of size 0.
    let text =
        |text: &[u8]| one(numpy_type(&format!("|S{}", text.len() + 1)), &[text, &[0]].concat());
    match value {
        Value::None | Value::Dict(_) => Ok(()),
        Value::Bool(truth) => visit(number(f64::from(*truth))),
        Value::Int(whole) => visit(number(*whole as f64)),
        Value::Float(float) => visit(number(*float)),
        Value::Text(own) => visit(text(own.as_bytes())),
        Value::Bytes(own) => visit(text(own)),
        Value::Array(tensor) => {
            let count = tensor.shape().iter().product();
            visit(Run { stored: tensor.stored(), count, bytes: tensor.row_major() })
        }
        Value::List(items) => items.iter().try_for_each(|item| each_run(item, visit)),
    }
}

fn numpy_type(name: &str) -> TypeStr {
    name.parse().expect("the name is one of NumPy's")
}
