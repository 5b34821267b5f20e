//! Text to numbers, where reading spends most of its time.
//!
//! Nearly every number in a real file is a short decimal with no exponent. Those are read eight
//! at a time with AVX-512 or AVX2, or else eight digits at a time in a 64-bit word. All others go to a general
//! parser. Each way gives the same result.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod words;

use multiversion::multiversion;
use multiversion::target::match_target;

use super::text::{is_blank, is_line_end, starts_with};

/// Bytes that the quick path may look at: a sign, eight digits, a point and eight more.
const WINDOW: usize = 18;

/// Multiplying a byte by this repeats it through a word.
const EACH_BYTE: u64 = u64::MAX / 0xff;
const HIGH_BITS: u64 = 0x80 * EACH_BYTE;

/// Eight decimal places.
const FIXED_POINT: u64 = 100_000_000;

/// Why [`scan`] stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At a line end, or at the end of the text.
    LineEnd,
    Full,
    /// At the start of a word that is not a number.
    Word,
}

/// Reads numbers from one line into `values`. Returns the bytes passed and the values read. It may
/// write to the values after those.
pub(crate) fn scan(text: &[u8], values: &mut [f32]) -> (usize, usize, Stop) {
    let (mut at, mut count) = leading_numbers(text, values);
    // A line of long numbers is not tried again and again.
    let mut may_be_short = count > 0;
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
        if may_be_short {
            let (bytes, numbers) = leading_numbers(&text[at..], &mut values[count..]);
            (at, count, may_be_short) = (at + bytes, count + numbers, numbers > 0);
        }
    };
    (at, count, stop)
}

/// Reads as many numbers as this processor's vector path can. Returns the bytes passed and the values read.
#[multiversion(targets(
    "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512vbmi+avx512vbmi2+bmi1+bmi2+lzcnt+popcnt",
    "x86_64+avx+avx2+bmi1+bmi2+lzcnt+popcnt",
))]
#[allow(unused_variables, reason = "on other processors")]
fn leading_numbers(text: &[u8], values: &mut [f32]) -> (usize, usize) {
    match_target! {
        "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512vbmi+avx512vbmi2+bmi1+bmi2+lzcnt+popcnt" => avx512::short_decimals(text, values),
        "x86_64+avx+avx2+bmi1+bmi2+lzcnt+popcnt" => avx2::short_decimals(text, values),
        _ => (0, 0),
    }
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

    /// Alone, which the vector path leaves, and with the room that it needs.
    fn scanned(word: &str) -> Option<u32> {
        let text = format!("{word}\n-1.5 22.25 333.125 4{:80}", "");
        let [alone, in_batch] = [1, 8].map(|room| {
            let mut values = vec![0.0; room];
            let (_, count, _) = scan(text.as_bytes(), &mut values);
            (count == 1).then(|| values[0].to_bits())
        });
        assert_eq!(alone, in_batch, "{word}");
        alone
    }

    /// Which [`scan`] passes over where there is AVX-512.
    #[multiversion(targets("x86_64+avx+avx2+bmi1+bmi2+lzcnt+popcnt"))]
    #[allow(unused_variables, reason = "on other processors")]
    fn with_avx2(text: &[u8], values: &mut [f32]) -> (usize, usize) {
        match_target! {
            "x86_64+avx+avx2+bmi1+bmi2+lzcnt+popcnt" => avx2::short_decimals(text, values),
            _ => (0, 0),
        }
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
                let mut row = [0.0; 8];
                let (_, count, _) =
                    scan(format!("{first} {word} 8 x{:80}", "").as_bytes(), &mut row);
                let got: Vec<_> = row[..count].iter().map(|value| value.to_bits()).collect();
                let want: Vec<_> = [first, &word, "8"].into_iter().map_while(by_std).collect();
                assert_eq!(got, want, "{first} {word}");
                let (_, count) =
                    with_avx2(format!("{first} {word} 8 x{:80}", "").as_bytes(), &mut row);
                assert!(want.starts_with(&row.map(f32::to_bits)[..count]), "{first} {word}");
            }
        }
    }

    #[test]
    fn rows_of_mixed_shapes_have_the_bits_that_std_gives_and_end_with_their_line() {
        let mut state = 1_u64;
        let mut draw = |below: u64| {
            state = twox_hash::XxHash3_64::oneshot(&state.to_le_bytes());
            (state % below) as usize
        };
        for _ in 0..3000 {
            let (mut line, longest) = (String::new(), 1 + draw(9) as u64);
            for _ in 0..draw(40) {
                let digits = format!("{:018}", draw(10_u64.pow(18)));
                let (whole, rest) = digits.split_at(1 + draw(longest));
                line += ["", "-"][draw(2)];
                line += whole;
                if draw(8) > 0 {
                    line += &format!(".{}", &rest[..draw(longest + 1)]);
                }
                line += [" ", " ", " ", " ", "\t", "   ", "e-3 "][draw(7)];
            }
            let line = if draw(2) == 0 { line.trim_end() } else { &line };
            let text = format!("{line}{}{}", ["\n", "\r"][draw(2)], "1.5 ".repeat(draw(30)));
            let mut values = [0.0; 48];
            let (bytes, count, stop) = scan(text.as_bytes(), &mut values);
            let got = Vec::from_iter(values[..count].iter().map(|value| Some(value.to_bits())));
            assert_eq!(got, Vec::from_iter(line.split_whitespace().map(by_std)), "{line}");
            assert_eq!((bytes, stop), (line.len(), Stop::LineEnd), "{line}");
            let (_, count) = with_avx2(text.as_bytes(), &mut values);
            assert!(
                values[..count].iter().zip(&got).all(|(a, &b)| Some(a.to_bits()) == b),
                "{line}"
            );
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
