//! The encodings that text files come in.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// The file without a byte order mark, in an encoding that extends ASCII.
pub(super) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark..];
    if encoding == UTF_8 {
        return Cow::Borrowed(bytes);
    }
    Cow::Owned(encoding.decode_without_bom_handling(bytes).0.into_owned().into_bytes())
}

/// The whole file as text, and whether it was not Unicode and so was taken to be from Windows.
pub(super) fn text(bytes: &[u8]) -> (String, bool) {
    match String::from_utf8(decode(bytes).into_owned()) {
        Ok(text) => (text, false),
        Err(raw) => (WINDOWS_1252.decode(raw.as_bytes()).0.into(), true),
    }
}
