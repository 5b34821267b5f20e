//! Short decimals of any mix of shapes, 64 bytes at a time, with AVX2.
//!
//! Comparisons turn a window of text into a bit mask for each class of byte. The digits on both
//! sides of up to eight points are then joined by multiply-adds.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::words::{BATCH, Classes, FIXED_POINT, WINDOW, Words};

/// Bytes that are loaded on either side of a point.
const SIDE: usize = 8;
/// In a float64 of this size, the mantissa's bits are a whole number.
const WHOLE: f64 = (1_u64 << 52) as f64;

/// A window with its margins.
type Text = [u8; SIDE + WINDOW + SIDE];

/// Reads numbers from one line for as long as they are [`Words`]. Returns the bytes passed and the
/// values read. It may write to the values after those.
#[target_feature(enable = "avx,avx2,bmi1,bmi2,lzcnt,popcnt")]
pub(super) fn short_decimals(text: &[u8], values: &mut [f32]) -> (usize, usize) {
    let Some(first) = text.first_chunk::<{ WINDOW + SIDE }>() else { return (0, 0) };
    let mut padded: Text = [b' '; _];
    padded[SIDE..].copy_from_slice(first);
    let (mut around, mut at, mut count) = (&padded, 0, 0);
    while let Some(batch) = values[count..].first_chunk_mut::<BATCH>() {
        let Some(words) = Words::of(classes(around)) else { break };
        *batch = convert(around, &words);
        (at, count) = (at + words.bytes, count + words.count);
        match at.checked_sub(SIDE).and_then(|start| text[start..].first_chunk()) {
            Some(next) if !words.is_last => around = next,
            _ => break,
        }
    }
    (at, count)
}

#[target_feature(enable = "avx,avx2")]
#[inline]
fn classes(text: &Text) -> Classes {
    let halves: [__m256i; 2] = bytemuck::pod_read_unaligned(&text[SIDE..][..WINDOW]);
    let bits = |low, high| {
        u64::from(_mm256_movemask_epi8(low) as u32)
            | u64::from(_mm256_movemask_epi8(high) as u32) << 32
    };
    let each = |byte: u8| _mm256_set1_epi8(byte as i8);
    let equal = |half: usize, byte| _mm256_cmpeq_epi8(halves[half], each(byte));
    let at_most = |bytes, most| _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, each(most)), bytes);
    let digit = |half: usize| at_most(_mm256_xor_si256(halves[half], each(b'0')), 9);
    let line_end = |half| _mm256_or_si256(equal(half, b'\n'), equal(half, b'\r'));
    Classes {
        digits: bits(digit(0), digit(1)),
        blanks: bits(at_most(halves[0], b' '), at_most(halves[1], b' ')),
        points: bits(equal(0, b'.'), equal(1, b'.')),
        signs: bits(equal(0, b'-'), equal(1, b'-')),
        line_ends: bits(line_end(0), line_end(1)),
    }
}

/// The first eight words, of which those before any fault are right.
#[target_feature(enable = "avx,avx2,bmi1,bmi2")]
#[inline]
fn convert(text: &Text, words: &Words) -> [f32; BATCH] {
    let mut anchors = words.anchors;
    let mut next = || -> __m128i {
        let anchor = anchors.trailing_zeros() as usize;
        anchors &= anchors.wrapping_sub(1);
        bytemuck::pod_read_unaligned(&text[anchor..][..2 * SIDE])
    };
    let low = four_sizes([next(), next(), next(), next()]);
    let high = four_sizes([next(), next(), next(), next()]);
    let to_top = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    let signs = _mm256_sllv_epi32(_mm256_set1_epi32(words.negative as i32), to_top);
    let signs = _mm256_and_ps(_mm256_castsi256_ps(signs), _mm256_set1_ps(-0.0));
    cast(_mm256_or_ps(_mm256_set_m128(high, low), signs))
}

/// Each number is the bytes before its anchor, then those from it on.
#[target_feature(enable = "avx,avx2")]
#[inline]
fn four_sizes([a, b, c, d]: [__m128i; 4]) -> __m128 {
    let fours = _mm256_packus_epi32(fours(_mm256_set_m128i(c, a)), fours(_mm256_set_m128i(d, b)));
    // The whole part and the fraction, side by side.
    let parts = _mm256_madd_epi16(fours, cast([[1_i16, 10_000, 10_000, 1]; 4]));
    let whole = _mm256_mul_epu32(parts, _mm256_set1_epi64x(FIXED_POINT.into()));
    let fixed = _mm256_castsi256_pd(_mm256_add_epi64(whole, _mm256_srli_epi64::<32>(parts)));
    let fixed = _mm256_sub_pd(_mm256_or_pd(fixed, _mm256_set1_pd(WHOLE)), _mm256_set1_pd(WHOLE));
    // Both sides of the division are exact, so it rounds as the general parser does.
    _mm256_cvtpd_ps(_mm256_div_pd(fixed, _mm256_set1_pd(FIXED_POINT.into())))
}

/// Two numbers' digits in groups of four: the whole part's from the point leftwards, and then the
/// fraction's, for which the point is a leading zero.
#[target_feature(enable = "avx,avx2")]
#[inline]
fn fours(bytes: __m256i) -> __m256i {
    const OUTWARDS: [u8; 16] = [7, 6, 5, 4, 3, 2, 1, 0, 8, 9, 10, 11, 12, 13, 14, 15];
    const PAIRS: [u8; 16] = [1, 10, 1, 10, 1, 10, 1, 10, 10, 1, 10, 1, 10, 1, 10, 1];
    const FOURS: [i16; 8] = [1, 100, 1, 100, 100, 1, 100, 1];
    let bytes = _mm256_shuffle_epi8(bytes, cast([OUTWARDS; 2]));
    let values = _mm256_xor_si256(bytes, cast([*b"00000000.0000000"; 2]));
    // Blanks and signs are below 128, and no other byte comes before the first of those.
    let stops = _mm256_cmpgt_epi8(values, _mm256_set1_epi8(9));
    let before_first = _mm256_andnot_si256(stops, _mm256_add_epi64(stops, _mm256_set1_epi64x(-1)));
    let pairs = _mm256_maddubs_epi16(_mm256_and_si256(values, before_first), cast([PAIRS; 2]));
    _mm256_madd_epi16(pairs, cast([FOURS; 2]))
}
