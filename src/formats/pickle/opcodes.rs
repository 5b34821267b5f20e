//! The instructions of protocols 0 to 5, which Python's `pickletools` documents.

use std::str::FromStr;

use bytes::Bytes;

use super::{Value, damaged, refused, unsupported};
use crate::base::Result;

/// Opcodes that differ only in how their argument is written are one.
pub(super) enum Op {
    /// `None`, a boolean or a number.
    Constant(Value),
    /// UTF-8, or a string of Python 2, which may be any bytes.
    Text(Bytes),
    Bytes(Bytes),
    /// A list, tuple or set of so many items from the stack.
    List(Count),
    Dict(Count),
    Append(Count),
    SetItems(Count),
    Discard(Count),
    Mark,
    Duplicate,
    Get(u64),
    /// Without an index, at the next one.
    Put(Option<u64>),
    /// A module and a name in it.
    Global(Bytes, Bytes),
    StackGlobal,
    Call,
    Build,
    PersistentId,
    /// It has no bearing on the data.
    Skip,
    Stop,
}

#[derive(Clone, Copy)]
pub(super) enum Count {
    Last(usize),
    SinceMark,
}

pub(super) struct Input {
    bytes: Bytes,
    /// Bytes read so far.
    position: usize,
}

impl Input {
    pub(super) fn new(bytes: Bytes) -> Self {
        Self { bytes, position: 0 }
    }

    pub(super) fn take(&mut self, count: u64) -> Result<Bytes> {
        let start = self.advance(count)?;
        Ok(self.bytes.slice(start..self.position))
    }

    /// A little-endian number of up to 8 bytes.
    pub(super) fn unsigned(&mut self, width: usize) -> Result<u64> {
        let (start, mut bytes) = (self.advance(width as u64)?, [0; 8]);
        bytes[..width].copy_from_slice(&self.bytes[start..self.position]);
        Ok(u64::from_le_bytes(bytes))
    }

    pub(super) fn next_op(&mut self) -> Result<Op> {
        use Count::{Last, SinceMark};
        let int = |whole: u64| Op::Constant(Value::Int(whole as i64));
        Ok(match self.unsigned(1)? as u8 {
            b'N' => Op::Constant(Value::None),
            0x88 => Op::Constant(Value::Bool(true)),
            0x89 => Op::Constant(Value::Bool(false)),
            b'K' => int(self.unsigned(1)?),
            b'M' => int(self.unsigned(2)?),
            b'J' => Op::Constant(Value::Int((self.unsigned(4)? as i32).into())),
            b'I' | b'L' => Op::Constant(match &*self.line()? {
                b"00" => Value::Bool(false),
                b"01" => Value::Bool(true),
                digits => integer(self.parse(digits.strip_suffix(b"L").unwrap_or(digits))?),
            }),
            0x8a => Op::Constant(long(&self.counted(1)?)?),
            0x8b => Op::Constant(long(&self.counted(4)?)?),
            b'F' => Op::Constant(Value::Float(self.decimal()?)),
            b'G' => Op::Constant(Value::Float(f64::from_bits(self.unsigned(8)?.swap_bytes()))),
            b'U' | 0x8c => Op::Text(self.counted(1)?),
            b'T' | b'X' => Op::Text(self.counted(4)?),
            0x8d => Op::Text(self.counted(8)?),
            b'S' => Op::Text(unquoted(&self.line()?).ok_or_else(|| self.fault("a bad string"))?),
            b'V' => Op::Text(unescaped(&self.line()?).ok_or_else(|| self.fault("a bad string"))?),
            b'C' => Op::Bytes(self.counted(1)?),
            b'B' => Op::Bytes(self.counted(4)?),
            0x8e | 0x96 => Op::Bytes(self.counted(8)?),
            b']' | b')' | 0x8f => Op::List(Last(0)),
            code @ 0x85..=0x87 => Op::List(Last(usize::from(code - 0x84))),
            b'l' | b't' | 0x91 => Op::List(SinceMark),
            b'}' => Op::Dict(Last(0)),
            b'd' => Op::Dict(SinceMark),
            b'a' => Op::Append(Last(1)),
            b'e' | 0x90 => Op::Append(SinceMark),
            b's' => Op::SetItems(Last(2)),
            b'u' => Op::SetItems(SinceMark),
            b'0' => Op::Discard(Last(1)),
            b'1' => Op::Discard(SinceMark),
            b'(' => Op::Mark,
            b'2' => Op::Duplicate,
            b'g' => Op::Get(self.decimal()?),
            b'h' => Op::Get(self.unsigned(1)?),
            b'j' => Op::Get(self.unsigned(4)?),
            b'p' => Op::Put(Some(self.decimal()?)),
            b'q' => Op::Put(Some(self.unsigned(1)?)),
            b'r' => Op::Put(Some(self.unsigned(4)?)),
            0x94 => Op::Put(None),
            b'c' => Op::Global(self.line()?, self.line()?),
            0x93 => Op::StackGlobal,
            b'R' | 0x81 => Op::Call,
            b'b' => Op::Build,
            b'Q' => Op::PersistentId,
            // The protocol's number, a frame's length, and the flag of a read-only buffer.
            0x80 => self.advance(1).map(|_| Op::Skip)?,
            0x95 => self.advance(8).map(|_| Op::Skip)?,
            0x98 => Op::Skip,
            b'.' => Op::Stop,
            b'i' => return Err(super::globals::refusal(&self.line()?, &self.line()?)),
            b'o' | 0x92 | 0x82..=0x84 => return Err(refused("an instance of a class")),
            b'P' | 0x97 => {
                let what = "the pickle refers to data that was kept outside it";
                return Err(unsupported(what, "save it with plain `pickle.dump`"));
            }
            code => return Err(self.fault(&format!("the unknown opcode {code:#04x}"))),
        })
    }

    pub(super) fn fault(&self, what: &str) -> crate::base::Error {
        damaged(format_args!("{what} before byte {}", self.position))
    }

    /// Returns where the skipped bytes start.
    fn advance(&mut self, count: u64) -> Result<usize> {
        let start = self.position;
        if count > (self.bytes.len() - start) as u64 {
            return Err(damaged(format_args!("it ends early, at byte {}", self.bytes.len())));
        }
        self.position += count as usize;
        Ok(start)
    }

    /// Bytes that follow their number.
    fn counted(&mut self, width: usize) -> Result<Bytes> {
        let count = self.unsigned(width)?;
        self.take(count)
    }

    fn line(&mut self) -> Result<Bytes> {
        let end = memchr::memchr(b'\n', &self.bytes[self.position..]);
        let line = self.take(end.map_or(u64::MAX, |end| end as u64 + 1))?;
        Ok(line.slice(..line.len() - 1))
    }

    fn decimal<T: FromStr>(&mut self) -> Result<T> {
        let line = self.line()?;
        self.parse(&line)
    }

    fn parse<T: FromStr>(&self, digits: &[u8]) -> Result<T> {
        let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        number.ok_or_else(|| self.fault("a bad number"))
    }
}

/// Beyond 64 bits, the nearest float.
fn integer(whole: i128) -> Value {
    i64::try_from(whole).map_or(Value::Float(whole as f64), Value::Int)
}

/// From little-endian two's complement.
fn long(bytes: &[u8]) -> Result<Value> {
    let is_negative = bytes.last().is_some_and(|&last| last >= 0x80);
    let mut wide = [if is_negative { 0xff } else { 0 }; 16];
    let too_long = || unsupported("the pickle holds an integer of over 128 bits", "leave it out");
    wide.get_mut(..bytes.len()).ok_or_else(too_long)?.copy_from_slice(bytes);
    Ok(integer(i128::from_le_bytes(wide)))
}

/// From the `repr` of a string of Python 2.
fn unquoted(line: &[u8]) -> Option<Bytes> {
    let ([b'\'', inner @ .., b'\''] | [b'"', inner @ .., b'"']) = line else { return None };
    let (mut rest, mut bytes) = (inner, Vec::new());
    while let Some(&first) = rest.split_off_first() {
        bytes.push(match first {
            b'\\' => match *rest.split_off_first()? {
                b'x' => hexadecimal(rest.split_off(..2)?)? as u8,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                own @ (b'\\' | b'\'' | b'"') => own,
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(bytes.into())
}

/// From Python's `raw-unicode-escape`: Latin-1, with `\u` and `\U` for the rest.
fn unescaped(mut rest: &[u8]) -> Option<Bytes> {
    let mut text = String::new();
    while let Some(&first) = rest.split_off_first() {
        let code = match (first, rest.first()) {
            (b'\\', Some(b'u')) => hexadecimal(&rest.split_off(..5)?[1..])?,
            (b'\\', Some(b'U')) => hexadecimal(&rest.split_off(..9)?[1..])?,
            _ => first.into(),
        };
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    Some(text.into())
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
