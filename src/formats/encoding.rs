//! Decoding text. Every reader of a text file starts here.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Bytes past the first invalid one that the detector sees. It is too slow for a whole capture.
const SAMPLE_BYTES: usize = 64 << 10;

/// The detector's hint, a top-level domain. It settles doubts among Latin encodings for Windows-1252:
/// without it, `Tête` alone is read as the Polish `Tęte`.
const WESTERN_DOMAIN: &[u8] = b"fr";

/// The text without a byte order mark and, if it is not Unicode, the name of the guessed encoding.
pub(crate) fn decode(bytes: &[u8]) -> (Cow<'_, str>, Option<&'static str>) {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [1..=255, 0, 1..=255, 0, ..] => (UTF_16LE, 0),
        [0, 1..=255, 0, 1..=255, ..] => (UTF_16BE, 0),
        _ => (UTF_8, 0),
    });
    let bytes = &bytes[mark..];
    if encoding != UTF_8 {
        return (encoding.decode_without_bom_handling(bytes).0, None);
    }
    // Unlike `str::from_utf8`, this validates with vector instructions.
    if let Some(text) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
        return (text, None);
    }
    let end = bytes.len().min(Encoding::utf8_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..end], end == bytes.len());
    let guess = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Deny);
    (guess.decode_without_bom_handling(bytes).0, Some(guess.name()))
}

#[test]
fn one_short_western_name_is_read_as_windows_1252() {
    for name in ["Tête", "Épaule", "Füße", "Muñeca", "Cabeça", "Høyre"] {
        let text = format!("JOINT {name} {{");
        assert_eq!(decode(&encoding_rs::WINDOWS_1252.encode(&text).0).0, text);
    }
}
