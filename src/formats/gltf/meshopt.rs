//! Buffer views that `EXT_meshopt_compression` or `KHR_meshopt_compression` has packed.

use meshoptimizer_rs::codec::{self, Filter, Mode};
use meshoptimizer_rs::{Error as Fault, Workspace};
use serde::Deserialize;
use serde_json::Value;

use super::container::typed;
use crate::base::{Code, Error, Result};

const EXTENSIONS: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

/// Where a view's packed bytes lie, and how they were packed.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packed {
    pub(super) buffer: usize,
    #[serde(default)]
    pub(super) byte_offset: u64,
    pub(super) byte_length: u64,
    byte_stride: usize,
    count: usize,
    mode: String,
    filter: Option<String>,
}

impl Packed {
    /// `None` for a plain view.
    pub(super) fn of(view: &Value, index: usize) -> Result<Option<Self>> {
        let extension = EXTENSIONS.iter().find_map(|name| view["extensions"].get(name));
        let place = || format!("the compression of bufferViews[{index}]");
        extension.map(|extension| typed(extension, place)).transpose()
    }

    pub(super) fn unpacked_bytes(&self) -> u64 {
        (self.count as u64).saturating_mul(self.byte_stride as u64)
    }

    /// The caller has held [`Packed::unpacked_bytes`] to the limits.
    pub(super) fn unpack(&self, packed: &[u8], index: usize) -> Result<Vec<u8>> {
        self.decode(packed).map_err(|cause| {
            let message = format!(
                "bufferViews[{index}] is packed with meshopt, and cannot be unpacked ({cause}); \
                 copy or export it again"
            );
            Error::new(Code::GltfCompressed, message)
        })
    }

    fn decode(&self, packed: &[u8]) -> Result<Vec<u8>, Fault> {
        let (count, stride, room) = (self.count, self.byte_stride, &mut Workspace::default());
        let (mode, filter) = (Mode::parse(&self.mode)?, self.filter.as_deref().unwrap_or("NONE"));
        if mode != Mode::Attributes {
            let filter = Filter::parse(filter)?;
            return codec::decode_buffer_view(mode, filter, count, stride, packed, room);
        }
        // `decode_buffer_view` knows only EXT. KHR adds a version of the codec, and a filter.
        let mut bytes = codec::decode_vertex_buffer(count, stride, packed, room)?;
        match filter {
            "NONE" => Ok(()),
            "OCTAHEDRAL" => codec::decode_filter_oct(&mut bytes, count, stride, room),
            "QUATERNION" => codec::decode_filter_quat(&mut bytes, count, stride, room),
            "EXPONENTIAL" => codec::decode_filter_exp(&mut bytes, count, stride, room),
            "COLOR" => codec::decode_filter_color(&mut bytes, count, stride, room),
            _ => Err(Fault::InvalidParameter),
        }?;
        Ok(bytes)
    }
}
