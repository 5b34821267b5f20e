//! As [`super::avx2`], with AVX-512, where one permutation gathers the digits of eight numbers.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::words::{BATCH, Classes, FIXED_POINT, WINDOW, Words};

/// As [`super::avx2::short_decimals`].
#[target_feature(
    enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi1,bmi2,lzcnt,popcnt"
)]
pub(super) fn short_decimals(text: &[u8], values: &mut [f32]) -> (usize, usize) {
    let (mut at, mut count) = (0, 0);
    while let Some(batch) = values[count..].first_chunk_mut::<BATCH>()
        && let Some(&window) = text[at..].first_chunk::<WINDOW>()
    {
        let (window, each) = (cast(window), |byte: u8| _mm512_set1_epi8(byte as i8));
        let digits = _mm512_xor_si512(window, each(b'0'));
        let equal = |byte| _mm512_cmpeq_epi8_mask(window, each(byte));
        let classes = Classes {
            digits: _mm512_cmple_epu8_mask(digits, each(9)),
            blanks: _mm512_cmple_epu8_mask(window, each(b' ')),
            points: equal(b'.'),
            signs: equal(b'-'),
            line_ends: equal(b'\n') | equal(b'\r'),
        };
        let Some(words) = Words::of(classes) else { break };
        *batch = convert(window, &words);
        (at, count) = (at + words.bytes, count + words.count);
        if words.is_last {
            break;
        }
    }
    (at, count)
}

/// The first eight words, of which those that `words` counts are right.
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2")]
#[inline]
fn convert(window: __m512i, words: &Words) -> [f32; BATCH] {
    let places: [u8; WINDOW] = std::array::from_fn(|place| place as u8);
    let anchors = _mm512_maskz_compress_epi8(words.anchors, cast(places));
    let anchors = _mm512_permutexvar_epi8(cast(places.map(|place| place / 8)), anchors);

    // Each number's bytes from its anchor outwards. Zeros stand for those before the window.
    let left = _mm512_sub_epi8(anchors, cast([[1_u8, 2, 3, 4, 5, 6, 7, 8]; BATCH]));
    let whole = _mm512_maskz_permutexvar_epi8(!_mm512_movepi8_mask(left), left, window);
    let right = _mm512_add_epi8(anchors, cast([[0_u8, 1, 2, 3, 4, 5, 6, 7]; BATCH]));
    let fraction = _mm512_permutexvar_epi8(right, window);
    let whole = fours(whole, *b"00000000", [1, 10], [1, 100]);
    // The point is the fraction's leading zero.
    let fraction = fours(fraction, *b".0000000", [10, 1], [100, 1]);

    let parts = _mm512_or_si512(whole, _mm512_slli_epi32::<16>(fraction));
    let parts = _mm512_shuffle_epi8(
        parts,
        cast([[0_u8, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15]; 4]),
    );
    let parts = _mm512_madd_epi16(parts, cast([[1_i16, 10_000, 10_000, 1]; BATCH]));
    let whole = _mm512_mul_epu32(parts, _mm512_set1_epi64(FIXED_POINT.into()));
    let fixed = _mm512_cvtepi64_pd(_mm512_add_epi64(whole, _mm512_srli_epi64::<32>(parts)));
    // Both sides of the division are exact, so it rounds as the general parser does.
    let sizes = _mm512_cvtpd_ps(_mm512_div_pd(fixed, _mm512_set1_pd(FIXED_POINT.into())));
    cast(_mm256_mask_or_ps(sizes, words.negative as u8, sizes, _mm256_set1_ps(-0.0)))
}

/// The digits that each eight bytes start with, in groups of four. `zeros` are the bytes that count
/// as 0, and the others are the weights of two neighbouring digits and pairs.
#[target_feature(enable = "avx512f,avx512bw")]
#[inline]
fn fours(bytes: __m512i, zeros: [u8; 8], digit: [u8; 2], pair: [i16; 2]) -> __m512i {
    let values = _mm512_xor_si512(bytes, cast([zeros; BATCH]));
    // The lowest bit of this is in the first byte that is no digit.
    let stops = _mm512_subs_epu8(values, _mm512_set1_epi8(9));
    let stops = _mm512_min_epu8(stops, _mm512_set1_epi8(1));
    let before_first = _mm512_andnot_si512(stops, _mm512_add_epi64(stops, _mm512_set1_epi64(-1)));
    let pairs = _mm512_maddubs_epi16(_mm512_and_si512(values, before_first), cast([digit; 32]));
    _mm512_madd_epi16(pairs, cast([pair; 16]))
}
