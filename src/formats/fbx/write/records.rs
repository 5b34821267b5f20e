//! The tree of records in a binary FBX. The `fbxcel` crate encodes it.

use std::io::Cursor;

use fbxcel::low::FbxVersion;
use fbxcel::writer::v7400::binary::{FbxFooter, Writer};

pub(super) use fbxcel::writer::v7400::binary::Result;

/// FBX 2014, which programs of the last ten years all read.
pub(super) const VERSION: i32 = 7400;

/// Autodesk's reader checks a file's id and footer against its creation time, by a method that is
/// not published. These three are known to go together, and keep the bytes reproducible.
const CREATION_TIME: &str = "1970-01-01 10:00:00:000";
const FILE_ID: u128 = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1;
const FOOTER_ID: u128 = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e;

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Int(i32),
    /// An id or a time.
    Long(i64),
    Double(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
    Ints(&'a [i32]),
    Longs(&'a [i64]),
    Floats(&'a [f32]),
    Doubles(&'a [f64]),
}

pub(super) struct Records(Writer<Cursor<Vec<u8>>>);

impl Records {
    pub(super) fn new() -> Result<Self> {
        Writer::new(Cursor::default(), FbxVersion::V7_4).map(Self)
    }

    /// A record with those that `children` writes inside it.
    pub(super) fn nest(
        &mut self,
        name: &str,
        values: &[Value],
        children: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut to = self.0.new_node(name)?;
        for &value in values {
            match value {
                Value::Int(number) => to.append_i32(number),
                Value::Long(number) => to.append_i64(number),
                Value::Double(number) => to.append_f64(number),
                Value::Text(text) => to.append_string_direct(text),
                Value::Bytes(bytes) => to.append_binary_direct(bytes),
                Value::Ints(all) => to.append_arr_i32_from_iter(None, all.iter().copied()),
                Value::Longs(all) => to.append_arr_i64_from_iter(None, all.iter().copied()),
                Value::Floats(all) => to.append_arr_f32_from_iter(None, all.iter().copied()),
                Value::Doubles(all) => to.append_arr_f64_from_iter(None, all.iter().copied()),
            }?;
        }
        children(self)?;
        self.0.close_node()
    }

    pub(super) fn leaf(&mut self, name: &str, values: &[Value]) -> Result<()> {
        self.nest(name, values, |_| Ok(()))
    }

    /// A record of one value for each pair.
    pub(super) fn fields(&mut self, fields: &[(&str, Value)]) -> Result<()> {
        fields.iter().try_for_each(|&(name, value)| self.leaf(name, &[value]))
    }

    /// An object's table of properties.
    pub(super) fn properties(&mut self, rows: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.nest("Properties70", &[], rows)
    }

    /// A row of that table. `kind` is its type, its data type and its flags.
    pub(super) fn property(&mut self, name: &str, kind: [&str; 3], values: &[Value]) -> Result<()> {
        let head = [name].into_iter().chain(kind).map(Value::Text);
        self.leaf("P", &head.chain(values.iter().copied()).collect::<Vec<_>>())
    }

    /// The records that the footer must agree with.
    pub(super) fn identity(&mut self) -> Result<()> {
        let id = FILE_ID.to_be_bytes();
        self.fields(&[("FileId", Value::Bytes(&id)), ("CreationTime", Value::Text(CREATION_TIME))])
    }

    pub(super) fn finish(self) -> Result<Vec<u8>> {
        let footer = FbxFooter { unknown1: Some(&FOOTER_ID.to_be_bytes()), ..Default::default() };
        self.0.finalize(&footer).map(Cursor::into_inner)
    }
}
