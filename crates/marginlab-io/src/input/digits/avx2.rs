//! With AVX2, four numbers at a time. A number's end is known, so its characters are loaded from
//! there in words of eight, and checked and summed with no branch that the processor must guess.

use std::arch::x86_64::{__m256d, __m256i};
use std::ops::Range;

use pulp::bytemuck::Pod;
use pulp::cast;
use pulp::x86::V3;

use super::{BATCH, Found};

/// A number has at most so many words of characters, without its sign and exponent.
const WORDS: usize = 3;
/// 10²² is the last power of ten that an `f64` holds exactly.
const MAX_PLACES: u64 = 22;
/// Added to the place of each decimal mark, so that one sum gives both the place and the count.
const ONE_MARK: u64 = 32;

/// The fields of a batch, side by side.
#[derive(Clone)]
pub(super) struct Lanes {
    /// Counted from each field's end.
    words: [[u64; BATCH]; WORDS],
    lengths: [u64; BATCH],
    first_bytes: [u64; BATCH],
    exponents: [u64; BATCH],
    /// The words as numbers, without the mark. The first is NaN for a field of any other form.
    eights: [[f64; BATCH]; WORDS],
    /// How many digits are decimal places.
    places: [u64; BATCH],
}

impl Lanes {
    pub fn new() -> Self {
        let (zeros, eights) = ([0; BATCH], [[0.0; BATCH]; WORDS]);
        let [lengths, first_bytes, exponents, places] = [zeros; 4];
        Self { words: [zeros; WORDS], lengths, first_bytes, exponents, eights, places }
    }

    #[inline(always)]
    pub fn read(
        &mut self,
        simd: V3,
        bytes: &[u8],
        count: usize,
        field: impl Fn(usize) -> Range<usize>,
        mark: u8,
        values: &mut [f64; BATCH],
    ) -> Found {
        // Looking for exponents takes time, so the first field decides whether to.
        let (count, is_scientific) = (count.min(BATCH), exponent(&bytes[field(0)]).0 > 0);
        if is_scientific {
            for lane in 0..count {
                let field = field(lane);
                let (length, exponent) = exponent(&bytes[field.clone()]);
                self.exponents[lane] = exponent as u64;
                self.load(lane, bytes, field.start..field.end - length);
            }
        } else {
            for lane in 0..count {
                self.load(lane, bytes, field(lane));
            }
        }
        self.lengths[count..count.next_multiple_of(4)].fill(0);

        let (x, groups, mut longest) = (simd.avx2, count.div_ceil(4), all(0));
        for group in 0..groups {
            let first = get(&self.first_bytes, group);
            let is_signed = x._mm256_or_si256(
                x._mm256_cmpeq_epi64(first, all(u64::from(b'-'))),
                x._mm256_cmpeq_epi64(first, all(u64::from(b'+'))),
            );
            let lengths = x._mm256_add_epi64(get(&self.lengths, group), is_signed);
            set(&mut self.lengths, group, lengths);
            longest = x._mm256_max_epi32(longest, lengths);
        }
        let [a, b, c, d]: [u64; 4] = cast(longest);
        let found = match a.max(b).max(c.max(d)) {
            0..=8 => self.convert::<1>(simd, groups, mark, is_scientific, values),
            9..=16 => self.convert::<2>(simd, groups, mark, is_scientific, values),
            _ => self.convert::<WORDS>(simd, groups, mark, is_scientific, values),
        };
        let fields = u64::MAX >> (BATCH - count);
        Found { unread: found.unread & fields, marked: found.marked & fields }
    }

    #[inline(always)]
    fn load(&mut self, lane: usize, bytes: &[u8], field: Range<usize>) {
        self.lengths[lane] = (field.end - field.start) as u64;
        self.first_bytes[lane] = u64::from(bytes[field.start]);
        if field.end < 8 * WORDS {
            // Too near the start of the text.
            self.lengths[lane] = 0;
            return;
        }
        let window = &bytes[field.end - 8 * WORDS..field.end];
        for (words, word) in self.words.iter_mut().zip(window.as_chunks().0.iter().rev()) {
            words[lane] = u64::from_le_bytes(*word);
        }
    }

    /// For numbers of at most `N` words. Two short loops overlap better than one long one.
    #[inline(always)]
    fn convert<const N: usize>(
        &mut self,
        simd: V3,
        groups: usize,
        mark: u8,
        is_scientific: bool,
        values: &mut [f64; BATCH],
    ) -> Found {
        let (avx, x, mut found) = (simd.avx, simd.avx2, Found::default());
        for group in 0..groups {
            let marked = self.sum_digits::<N>(simd, group, mark, is_scientific);
            found.marked |= (avx._mm256_movemask_pd(marked) as u64) << (4 * group);
        }
        for group in 0..groups {
            let mut eights = [all_of(0.0); WORDS];
            for (four, lanes) in eights[..N].iter_mut().zip(&self.eights) {
                *four = get(lanes, group);
            }
            let divisor = power_of_ten(simd, get(&self.places, group), N > 1 || is_scientific);
            let size = if N == WORDS || (N == 2 && is_scientific) {
                long_quotient(simd, eights, divisor)
            } else {
                // With a mark there are at most 15 digits, and without one the divisor is 1. Either
                // way there is one rounding.
                avx._mm256_div_pd(
                    simd.fma._mm256_fmadd_pd(eights[1], all_of(1e8), eights[0]),
                    divisor,
                )
            };
            let is_negative =
                x._mm256_cmpeq_epi64(get(&self.first_bytes, group), all(u64::from(b'-')));
            set(
                values,
                group,
                x._mm256_or_si256(cast(size), x._mm256_slli_epi64::<63>(is_negative)),
            );
            let unread = avx._mm256_movemask_pd(cast(simd.is_nan_f64x4(cast(size))));
            found.unread |= (unread as u64) << (4 * group);
        }
        found
    }

    /// Fills in `eights` and `places` for four fields, and returns which of them have the mark.
    #[inline(always)]
    fn sum_digits<const N: usize>(
        &mut self,
        simd: V3,
        group: usize,
        mark: u8,
        is_scientific: bool,
    ) -> __m256d {
        let x = simd.avx2;
        // Ones in the bytes of a word that come before a number's last `count`.
        let before_last = |count, word: usize| {
            let within = x._mm256_subs_epu16(count, all(8 * word as u64));
            x._mm256_srlv_epi64(all(u64::MAX), x._mm256_slli_epi64::<3>(within))
        };

        let (lengths, mut digits) = (get(&self.lengths, group), [all(0); WORDS + 1]);
        let (mut others, mut marks) = (all(0), all(0));
        for (word, digits) in digits[..N].iter_mut().enumerate() {
            let characters = x._mm256_xor_si256(get(&self.words[word], group), all_bytes(b'0'));
            let characters = x._mm256_andnot_si256(before_last(lengths, word), characters);
            let is_mark = x._mm256_cmpeq_epi8(characters, all_bytes(mark ^ b'0'));
            *digits = x._mm256_andnot_si256(is_mark, characters);
            others = x._mm256_or_si256(others, x._mm256_subs_epu8(*digits, all_bytes(9)));
            let places =
                [7, 6, 5, 4, 3, 2, 1, 0].map(|place| place + 8 * word as u8 + ONE_MARK as u8);
            let places = all(u64::from_le_bytes(places));
            marks = x._mm256_add_epi8(marks, x._mm256_and_si256(is_mark, places));
        }
        let marks = x._mm256_sad_epu8(marks, all(0));
        // The digits before the mark move up into its place. Without one, all count as after it.
        let after_mark = x._mm256_xor_si256(marks, all(ONE_MARK));
        let mut eights = [cast(all(0)); WORDS];
        for (word, eights) in eights[..N].iter_mut().enumerate() {
            let carried = x._mm256_srli_epi64::<56>(digits[word + 1]);
            let moved = x._mm256_or_si256(x._mm256_slli_epi64::<8>(digits[word]), carried);
            let joined = x._mm256_blendv_epi8(digits[word], moved, before_last(after_mark, word));
            *eights = eight_digits(simd, joined);
        }

        let mut places = x._mm256_and_si256(marks, all(ONE_MARK - 1));
        if is_scientific {
            places = x._mm256_sub_epi64(places, get(&self.exponents, group));
        }
        let count = x._mm256_srli_epi64::<{ ONE_MARK.ilog2() as i32 }>(marks);
        let mut is_read = x._mm256_cmpeq_epi64(others, all(0));
        let mut demand_above = |larger, smaller| {
            is_read = x._mm256_and_si256(is_read, x._mm256_cmpgt_epi64(larger, smaller));
        };
        demand_above(lengths, count);
        demand_above(all(2), count);
        if N == WORDS || is_scientific {
            demand_above(all(8 * WORDS as u64 + 1), lengths);
            demand_above(all(MAX_PLACES + 1), places);
            demand_above(places, all(-1i64 as u64));
        }
        eights[0] = simd.avx._mm256_blendv_pd(all_of(f64::NAN), eights[0], cast(is_read));
        for (lanes, &four) in self.eights[..N].iter_mut().zip(&eights) {
            set(lanes, group, four);
        }
        set(&mut self.places, group, places);
        cast(x._mm256_slli_epi64::<63>(count))
    }
}

/// A group of four lanes.
#[inline(always)]
fn get<T: Pod, V: Pod>(lanes: &[T; BATCH], group: usize) -> V {
    cast::<[T; 4], V>(lanes.as_chunks().0[group])
}

#[inline(always)]
fn set<T: Pod, V: Pod>(lanes: &mut [T; BATCH], group: usize, four: V) {
    lanes.as_chunks_mut().0[group] = cast::<V, [T; 4]>(four);
}

/// The length and the value of the exponent that a field ends in, or zeros.
#[inline(always)]
fn exponent(field: &[u8]) -> (usize, i64) {
    let digit = |byte: u8| i64::from(byte - b'0');
    match *field {
        [.., b'e' | b'E', sign, tens @ b'0'..=b'9', ones @ b'0'..=b'9']
            if sign.abs_diff(b',') == 1 =>
        {
            // In ASCII the comma stands between the plus and the minus.
            (4, (i64::from(b',') - i64::from(sign)) * (10 * digit(tens) + digit(ones)))
        }
        [.., b'e' | b'E', b'-', ones @ b'0'..=b'9'] => (3, -digit(ones)),
        [.., b'e' | b'E', ones @ b'0'..=b'9'] => (2, digit(ones)),
        _ => (0, 0),
    }
}

/// Neighbouring digits are joined into pairs, those into fours, and those into a number.
#[inline(always)]
fn eight_digits(simd: V3, digits: __m256i) -> __m256d {
    let x = simd.avx2;
    let pairs = x._mm256_maddubs_epi16(digits, cast([[10u8, 1]; 16]));
    let fours = x._mm256_madd_epi16(pairs, cast([[100u16, 1]; 8]));
    let high = x._mm256_mul_epu32(fours, all(10_000));
    let whole = x._mm256_add_epi64(high, x._mm256_srli_epi64::<32>(fours));
    // From 2⁵² on, the last bit of an `f64` is worth 1.
    let offset = all_of((1u64 << 52) as f64);
    simd.avx._mm256_sub_pd(cast(x._mm256_or_si256(whole, cast(offset))), offset)
}

#[inline(always)]
fn power_of_ten(simd: V3, places: __m256i, may_pass_seven: bool) -> __m256d {
    let (avx, x) = (simd.avx, simd.avx2);
    // The lower halves of these are zero.
    let halves = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7].map(|x: f64| (x.to_bits() >> 32) as u32);
    let mut power =
        cast(x._mm256_slli_epi64::<32>(x._mm256_permutevar8x32_epi32(cast(halves), places)));
    if !may_pass_seven {
        return power;
    }
    for covered in [7, 15] {
        let is_more = cast(x._mm256_cmpgt_epi64(places, all(covered)));
        power = avx._mm256_mul_pd(power, avx._mm256_blendv_pd(all_of(1.0), all_of(1e8), is_more));
    }
    power
}

/// The digits over the divisor, or NaN if that is too near halfway between two `f64` to tell.
#[inline(always)]
fn long_quotient(simd: V3, [low, middle, high]: [__m256d; WORDS], divisor: __m256d) -> __m256d {
    /// Far more than the relative error of the correction, which is rounded twice.
    const DOUBT: f64 = 1e-12;
    let (avx, fma) = (simd.avx, simd.fma);
    // The digits are exactly `sum + rest`, as long as the leading ones are below 2⁵³.
    let leading = fma._mm256_fmadd_pd(high, all_of(1e8), middle);
    let product = avx._mm256_mul_pd(leading, all_of(1e8));
    let low = avx._mm256_add_pd(fma._mm256_fmsub_pd(leading, all_of(1e8), product), low);
    let sum = avx._mm256_add_pd(product, low);
    let rest = avx._mm256_add_pd(avx._mm256_sub_pd(product, sum), low);

    // The remainder of a rounded quotient is exact too.
    let quotient = avx._mm256_div_pd(sum, divisor);
    let remainder = avx._mm256_add_pd(fma._mm256_fnmadd_pd(quotient, divisor, sum), rest);
    let correction = avx._mm256_div_pd(remainder, divisor);
    let less = fma._mm256_fmadd_pd(correction, all_of(1.0 - DOUBT), quotient);
    let more = fma._mm256_fmadd_pd(correction, all_of(1.0 + DOUBT), quotient);
    let is_sure = avx._mm256_and_pd(
        cast(simd.cmp_eq_f64x4(cast(less), cast(more))),
        cast(simd.cmp_lt_f64x4(cast(leading), cast(all_of((1u64 << 53) as f64)))),
    );
    avx._mm256_blendv_pd(all_of(f64::NAN), less, is_sure)
}

#[inline(always)]
fn all(value: u64) -> __m256i {
    cast([value; 4])
}

#[inline(always)]
fn all_bytes(value: u8) -> __m256i {
    cast([value; 32])
}

#[inline(always)]
fn all_of(value: f64) -> __m256d {
    cast([value; 4])
}
