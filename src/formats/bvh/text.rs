//! Words and line numbers.
//!
//! The parser works on UTF-8 bytes, and counts lines only for an error.

use crate::base::{Code, Error};

/// Bytes of a word that a message shows.
const LONGEST_QUOTE: usize = 40;

/// Control characters count, which covers the end mark of DOS and padding with zeros.
pub(super) fn is_blank(byte: u8) -> bool {
    byte <= b' '
}

pub(super) fn is_line_end(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

pub(super) fn starts_with(text: &[u8], keyword: &str) -> bool {
    text.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
}

/// A word of the file, for a message.
pub(super) fn quoted(word: &[u8]) -> String {
    if word.is_empty() {
        return "the end of the file".to_owned();
    }
    let more = if word.len() > LONGEST_QUOTE { "..." } else { "" };
    format!("{:?}{more}", String::from_utf8_lossy(&word[..word.len().min(LONGEST_QUOTE)]))
}

/// A place in the text.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub(super) fn advanced(self, bytes: usize) -> Self {
        Self { at: self.at + bytes, ..self }
    }

    pub(super) fn take(&mut self, bytes: usize) -> &'a [u8] {
        let taken = &self.rest()[..bytes];
        self.at += bytes;
        taken
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        self.take(self.rest().iter().take_while(|&&byte| wanted(byte)).count())
    }

    /// Moves to the next word, past blanks and comments.
    pub(super) fn skip_blanks(&mut self) {
        self.take_while(is_blank);
        while self.rest().starts_with(b"#") || self.rest().starts_with(b"//") {
            self.take_while(|byte| !is_line_end(byte));
            self.take_while(is_blank);
        }
    }

    /// The next word, which is empty at the end of the text. A brace is a word by itself.
    pub(super) fn word(&mut self) -> &'a [u8] {
        self.skip_blanks();
        let word = self.take_while(|byte| !is_blank(byte) && !b"{}".contains(&byte));
        if word.is_empty() { self.take(self.rest().len().min(1)) } else { word }
    }

    pub(super) fn peek(mut self) -> &'a [u8] {
        self.word()
    }

    /// Moves past `keyword`, in any case, if the next word starts with it.
    pub(super) fn eat(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        let found = starts_with(self.rest(), keyword);
        self.at += if found { keyword.len() } else { 0 };
        found
    }

    /// An error on this line.
    pub(super) fn error(&self, code: Code, message: impl Into<String>) -> Error {
        Error::new(code, message).at_line(self.line())
    }

    /// The error for a next word that is not the `expected` one.
    pub(super) fn unexpected(mut self, expected: &str) -> Error {
        let before = self;
        let word = self.word();
        let message = format!("expected {expected}, but found {}", quoted(word));
        if word.is_empty() {
            return before.error(Code::BvhTruncated, message + "; copy or export the file again");
        }
        self.error(Code::BvhSyntax, message)
    }

    pub(super) fn line(&self) -> usize {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text[..self.at]);
        1 + ends.filter(|&end| !self.text[end..].starts_with(b"\r\n")).count()
    }
}
