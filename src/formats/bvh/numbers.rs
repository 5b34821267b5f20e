//! Text to numbers, where reading spends most of its time.
//!
//! Nearly every number in a real file is a short decimal with no exponent. Those are read eight
//! digits at a time in a 64-bit word, and all others by a general parser, with the same result.

use multiversion::multiversion;

use super::text::{is_blank, is_line_end, starts_with};

/// Bytes that the quick path may look at: a sign, eight digits, a point and eight more.
const WINDOW: usize = 18;

/// Multiplying a byte by this repeats it through a word.
const EACH_BYTE: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = 0x80 * EACH_BYTE;

/// Eight decimal places.
const FIXED_POINT: u64 = 100_000_000;

/// Numbers that are found one by one, and then converted together.
const BATCH: usize = 8;
/// Bytes that finding so many may look at.
const BATCH_BYTES: usize = 16 * BATCH + WINDOW;

/// Why [`scan`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At a line end, or at the end of the text.
    LineEnd,
    Full,
    /// At the start of a word that is not a number.
    Word,
}

/// Reads numbers from one line into `values`. Returns the bytes passed and the values read.
pub(crate) fn scan(text: &[u8], values: &mut [f32]) -> (usize, usize, Stop) {
    let (mut at, mut count) = regular_numbers(text, values);
    let stop = loop {
        let rest = &text[at..];
        match rest.first() {
            Some(&byte) if !is_blank(byte) => {}
            Some(&byte) if !is_line_end(byte) => {
                at += 1;
                continue;
            }
            _ => break Stop::LineEnd,
        }
        let Some(slot) = values.get_mut(count) else { break Stop::Full };
        let quick = rest.first_chunk().and_then(short_decimal);
        let Some((value, length)) = quick.or_else(|| any_number(rest)) else { break Stop::Word };
        *slot = value as f32;
        count += 1;
        at += length;
        if text.get(at) == Some(&b' ') {
            at += 1;
        }
    };
    (at, count, stop)
}

/// Reads numbers for as long as they have the first one's decimal places, at most six, and one
/// space after them, as `printf` leaves them. Returns the bytes passed and the values read.
#[multiversion(targets("x86_64+avx+avx2+bmi1+bmi2"))]
fn regular_numbers(text: &[u8], values: &mut [f32]) -> (usize, usize) {
    let first = text.iter().take(WINDOW).take_while(|&&byte| !is_blank(byte));
    let places = first.skip_while(|&&byte| byte != b'.').skip(1).count().min(6);
    // From the point to the space: the bytes to expect, and what sets a high bit if they differ.
    let (mut expected, mut margins) = ([b'0'; 8], [0x80 - 10; 8]);
    (expected[0], expected[places + 1]) = (b'.', b' ');
    (margins[0], margins[places + 1]) = (0x7f, 0x7f);
    let (expected, margins) = (u64::from_le_bytes(expected), u64::from_le_bytes(margins));
    let used = u64::MAX >> (8 * (6 - places));

    let room = if places == 0 { 0 } else { values.len() };
    let (mut at, mut count) = (0, 0);
    for batch in values[..room].as_chunks_mut::<BATCH>().0 {
        let Some(block) = text[at..].first_chunk::<BATCH_BYTES>() else { break };
        // Each number starts where the one before ends, so only this loop goes one by one.
        let [mut heads, mut tails, mut shifts] = [[0; BATCH]; 3];
        let mut starts = [0; BATCH + 1];
        for lane in 0..BATCH {
            heads[lane] = word_at(block, starts[lane]);
            // Digits have bit 4, and a point does not. Byte 0 may be a sign; byte 7 ends the search.
            let point = (!heads[lane] & (0x10 * EACH_BYTE) << 8 | 1 << 60).trailing_zeros() / 8;
            tails[lane] = word_at(block, starts[lane] + point as usize);
            shifts[lane] = u64::from(64 - 8 * point);
            starts[lane + 1] = starts[lane] + point as usize + places + 2;
        }
        let [mut wholes, mut fractions, mut faults] = [[0; BATCH]; 3];
        let mut signs = [0; BATCH];
        for lane in 0..BATCH {
            let sign = if heads[lane] & 0xff == u64::from(b'-') { 0xff } else { 0 };
            let whole = (digit_values(heads[lane]) & !sign) << (shifts[lane] & 63);
            // The point becomes a leading zero, which leaves seven places.
            let fraction = (tails[lane] ^ expected) & used;
            faults[lane] =
                non_digits(whole) | (fraction.wrapping_add(margins) | fraction) & HIGH_BITS;
            (wholes[lane], fractions[lane], signs[lane]) = (whole, fraction, (sign as u32) << 31);
        }
        let (wholes, fractions) = (eight_digits_of_each(wholes), eight_digits_of_each(fractions));
        for lane in 0..BATCH {
            const SCALE: f64 = (FIXED_POINT / 10) as f64;
            let size = (f64::from(wholes[lane]) * SCALE + f64::from(fractions[lane])) / SCALE;
            batch[lane] = f32::from_bits((size as f32).to_bits() | signs[lane]);
        }
        if faults.iter().fold(0, |any, fault| any | fault) != 0 {
            let sound = faults.iter().take_while(|&&fault| fault == 0).count();
            return (at + starts[sound], count + sound);
        }
        (at, count) = (at + starts[BATCH], count + BATCH);
    }
    (at, count)
}

/// [`eight_digits`] in steps of 32 bits, for which there are vector instructions.
#[inline(always)]
fn eight_digits_of_each(words: [u64; BATCH]) -> [i32; BATCH] {
    let mut halves: [u32; 2 * BATCH] = bytemuck::cast(words.map(u64::to_le));
    for half in &mut halves {
        let pairs = (u32::from_le(*half).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff;
        *half = pairs.wrapping_mul(100 << 16 | 1) >> 16;
    }
    let mut numbers = [0; BATCH];
    for (lane, number) in numbers.iter_mut().enumerate() {
        *number = (halves[2 * lane] * 10_000 + halves[2 * lane + 1]) as i32;
    }
    numbers
}

#[inline(always)]
fn word_at<const N: usize>(window: &[u8; N], at: usize) -> u64 {
    window[at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes))
}

/// Any spelling of a number, with a decimal point or comma. A C runtime's NaN or infinity is NaN.
pub(super) fn parse(word: &[u8]) -> Option<f64> {
    if let Ok(value) = fast_float2::parse(word) {
        return Some(value);
    }
    if let Some(comma) = memchr::memchr(b',', word) {
        let mut word = word.to_vec();
        word[comma] = b'.';
        return fast_float2::parse(&word).ok().or_else(|| not_a_number(&word));
    }
    not_a_number(word)
}

fn not_a_number(word: &[u8]) -> Option<f64> {
    let unsigned = word.strip_prefix(b"-").or(word.strip_prefix(b"+")).unwrap_or(word);
    ["1.#", "nan(", "nanq", "nans", "qnan", "snan"]
        .iter()
        .any(|spelling| starts_with(unsigned, spelling))
        .then_some(f64::NAN)
}

/// The number that starts `text`, and its length.
#[inline(never)]
fn any_number(text: &[u8]) -> Option<(f64, usize)> {
    let length = text.iter().position(|&byte| is_blank(byte)).unwrap_or(text.len());
    Some((parse(&text[..length])?, length))
}

/// As [`any_number`], for up to 15 bytes with up to seven digits before the point and eight after.
///
/// Signs and digit counts vary at random, so nothing branches on them. The length is found first
/// and by itself, which lets the processor start on the next number before this one is done.
#[inline(always)]
fn short_decimal(window: &[u8; WINDOW]) -> Option<(f64, usize)> {
    let word_at = |at: usize| word_at(window, at);
    let blanks = u128::from(blanks(word_at(0))) | u128::from(blanks(word_at(8))) << 64;
    let length = blanks.trailing_zeros() as usize / 8;

    let sign = usize::from(window[0] == b'-');
    let whole = digit_values(word_at(sign));
    let whole_digits = non_digits(whole).trailing_zeros() as usize / 8;
    let point = sign + whole_digits;
    let places = length.saturating_sub(point + 1);
    let has_point = window[point] == b'.';
    if (length > 15) | (whole_digits > 7) | (places > 8) | (whole_digits + places == 0) {
        return None;
    }
    // Each shift is made in two halves, as one of all 64 bits would overflow.
    let (unused, used) = (4 * (8 - whole_digits), 4 * places);
    let whole = whole << unused << unused;
    let fraction = digit_values(word_at(point + 1)) & !(u64::MAX << used << used);
    if !(has_point | (point == length)) | (non_digits(fraction) != 0) {
        return None;
    }
    // Both sides of the division are exact, so it rounds as the general parser does.
    let fixed = eight_digits(whole) * FIXED_POINT + eight_digits(fraction);
    let size = fixed as i64 as f64 / FIXED_POINT as f64;
    Some((f64::from_bits(size.to_bits() | (sign as u64) << 63), length))
}

/// The high bit of the first blank byte. Those of later bytes mean nothing.
fn blanks(word: u64) -> u64 {
    word.wrapping_sub(u64::from(b' ' + 1) * EACH_BYTE) & !word & HIGH_BITS
}

/// Turns each digit into its value, and any other byte into one over 9.
fn digit_values(word: u64) -> u64 {
    word ^ (u64::from(b'0') * EACH_BYTE)
}

/// The high bit of the first byte over 9. Those of later bytes mean nothing.
fn non_digits(values: u64) -> u64 {
    (values.wrapping_add((0x80 - 10) * EACH_BYTE) | values) & HIGH_BITS
}

/// Joins digit values, the first in the lowest byte, into pairs, then fours, then all eight.
fn eight_digits(values: u64) -> u64 {
    let pairs = (values.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Both paths, through [`scan`], with enough text behind the word for the quick one.
    fn scanned(word: &str) -> Option<u32> {
        let mut value = [0.0];
        let (_, count, _) = scan(format!("{word}\n-1.5 22.25 333.125 4").as_bytes(), &mut value);
        (count == 1).then(|| value[0].to_bits())
    }

    fn by_std(word: &str) -> Option<u32> {
        word.parse::<f64>().ok().map(|value| (value as f32).to_bits())
    }

    #[test]
    fn decimals_of_every_shape_have_the_bits_that_std_gives() {
        let digits = "9071992547409931415926535800001999999999";
        for start in 0..20 {
            for (whole, places) in (0..=10).flat_map(|whole| (0..=10).map(move |p| (whole, p))) {
                let (whole, fraction) = digits[start..][..whole + places].split_at(whole);
                for word in [
                    format!("{whole}.{fraction}"),
                    format!("-{whole}.{fraction}"),
                    format!("-{whole}"),
                ] {
                    assert_eq!(scanned(&word), by_std(&word), "{word}");
                }
            }
        }
    }

    #[test]
    fn every_short_word_is_a_number_only_if_std_agrees() {
        let letters = ["", "0", "7", "-", "+", ".", "e", "/", ":", "é"];
        for number in 0..100_000_usize {
            let word: String =
                (0..5).map(|place| letters[number / 10_usize.pow(place) % 10]).collect();
            assert_eq!(scanned(&word), by_std(&word), "{word}");
        }
    }

    #[test]
    fn a_word_in_a_regular_row_is_a_number_only_if_std_agrees() {
        let letters = ["", "0", "9", "-", ".", "e", ":", "é", "1234", "567890"];
        for number in 0..100_000_usize {
            let word: String =
                (0..5).map(|place| letters[number / 10_usize.pow(place) % 10]).collect();
            for first in ["-1.5", "2.2500", "0.125000"].into_iter().filter(|_| !word.is_empty()) {
                let mut row = [0.0; BATCH];
                let (_, count, _) =
                    scan(format!("{first} {word} 8 x{:BATCH_BYTES$}", "").as_bytes(), &mut row);
                let got: Vec<_> = row[..count].iter().map(|value| value.to_bits()).collect();
                let want: Vec<_> = [first, &word, "8"].into_iter().map_while(by_std).collect();
                assert_eq!(got, want, "{first} {word}");
            }
        }
    }

    #[test]
    fn commas_and_the_spellings_of_c_runtimes_are_read() {
        assert_eq!(
            (parse(b"-1,25"), parse(b"1e-005"), parse(b"1,2,3")),
            (Some(-1.25), Some(1e-5), None)
        );
        for word in ["nan", "-NaN", "-1.#IND00", "1.#QNAN", "1,#INF", "-nan(ind)", "inf"] {
            assert!(!parse(word.as_bytes()).unwrap().is_finite(), "{word}");
        }
        assert_eq!(parse(b"nanny"), None);
    }
}
