//! With SSE2, which every x86-64 processor has. A number's end is known, so its digits are loaded
//! from there and checked and summed at once, with no loop whose length the processor must guess.

use std::arch::x86_64::__m128i;

use pulp::core_arch::x86::Sse2;

/// So many bytes up to a number's end must be there for it to be read, whatever they hold.
const WINDOW: usize = 33;

/// For each k from 1, r and e with r·2⁻ᵉ ≤ 10⁻ᵏ < (r + 1)·2⁻ᵉ, where r fills 64 bits.
const RECIPROCALS: [(u64, u32); 28] = {
    let (mut table, mut k) = ([(0, 0); 28], 1);
    while k < table.len() {
        let fives = 5u128.pow(k as u32);
        let shift = 64 + fives.ilog2();
        table[k] = (((1 << shift) / fives) as u64, shift + k as u32);
        k += 1;
    }
    table
};

/// The powers of ten that an `f64` holds exactly.
const DIVISORS: [f64; 23] = {
    let (mut powers, mut power) = ([1.0; 23], 1);
    while power < powers.len() {
        powers[power] = 10.0 * powers[power - 1];
        power += 1;
    }
    powers
};

/// Speed only, up to 2⁵³. Fewer digits than this are divided as an `f64`. Numbers that were written
/// with all their 16 or 17 digits seldom come below it, so the choice is easy to predict.
const FEW_DIGITS: u64 = 100_000_000_000_000;

/// The 32 bytes from place n on end in n bytes of ones.
const LAST_BYTES: [[u8; 32]; 2] = [[0; 32], [255; 32]];

#[inline(always)]
pub(super) fn marks(sse: Sse2, chunk: &[u8; 64], separator: u8, limit: u8) -> u64 {
    let [separator, limit] = [separator, limit].map(|byte| sse._mm_set1_epi8(byte as i8));
    let mut bits = 0;
    for part in (0..64).step_by(16) {
        let bytes = load(chunk, part);
        let are_low = sse._mm_cmpeq_epi8(bytes, sse._mm_min_epu8(bytes, limit));
        let are_marks = sse._mm_or_si128(are_low, sse._mm_cmpeq_epi8(bytes, separator));
        bits |= u64::from(sse._mm_movemask_epi8(are_marks) as u16) << part;
    }
    bits
}

#[inline(always)]
pub(super) fn value(sse: Sse2, bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    let is_negative = *bytes.get(start)? == b'-';
    let start = start + usize::from(is_negative);
    let (digits, places) = match unsigned(sse, bytes, start, end, mark) {
        Some(plain) => plain,
        None => scientific(sse, bytes, start, end, mark)?,
    };
    let size = match DIVISORS.get(places) {
        // Both are exact, so the quotient is rounded once.
        Some(divisor) if digits < FEW_DIGITS => digits as i64 as f64 / divisor,
        _ => divided(digits, places)?,
    };
    // Signs come at random, so a branch on them would be mispredicted half of the time.
    Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
}

#[inline(always)]
fn scientific(sse: Sse2, bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
    let digit = |byte: u8| isize::from(byte - b'0');
    let (length, exponent) = match *bytes.get(start..end)? {
        [.., b'e' | b'E', sign, tens @ b'0'..=b'9', ones @ b'0'..=b'9']
            if sign.abs_diff(b',') == 1 =>
        {
            // In ASCII the comma stands between the plus and the minus.
            (4, (isize::from(b',') - isize::from(sign)) * (10 * digit(tens) + digit(ones)))
        }
        [.., b'e' | b'E', b'-', ones @ b'0'..=b'9'] => (3, -digit(ones)),
        [.., b'e' | b'E', ones @ b'0'..=b'9'] => (2, digit(ones)),
        _ => return None,
    };
    let (digits, places) = unsigned(sse, bytes, start, end - length, mark)?;
    Some((digits, places.checked_add_signed(-exponent)?))
}

/// The digits, and how many of them follow the mark.
#[inline(always)]
fn unsigned(sse: Sse2, bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
    let window = bytes.get(..end)?.last_chunk()?;
    match end.wrapping_sub(start) {
        length @ 1..=16 => in_parts::<1>(sse, window, length, mark),
        length @ 17..=32 => in_parts::<2>(sse, window, length, mark),
        _ => None,
    }
}

/// The same for the last `length` bytes of a window, in parts of sixteen counted from the end.
#[inline(always)]
fn in_parts<const PARTS: usize>(
    sse: Sse2,
    window: &[u8; WINDOW],
    length: usize,
    mark: u8,
) -> Option<(u64, usize)> {
    let last = |count: usize, part: usize| load(LAST_BYTES.as_flattened(), count + 16 - 16 * part);
    // The last `count` characters as digits, as if the window ended `earlier`.
    let digits = |count: usize, earlier: usize, part: usize| {
        let characters = load(window, WINDOW - earlier - 16 - 16 * part);
        sse._mm_and_si128(
            sse._mm_xor_si128(characters, sse._mm_set1_epi8(b'0' as i8)),
            last(count, part),
        )
    };
    let (mut parts, mut others) = ([sse._mm_setzero_si128(); 2], 0);
    for (part, values) in parts.iter_mut().enumerate().take(PARTS) {
        *values = digits(length, 0, part);
        // The sum has its highest bit set for all but digits.
        let sums = sse._mm_adds_epu8(*values, sse._mm_set1_epi8(127 - 9));
        others |= (sse._mm_movemask_epi8(sums) as u32) << (16 - 16 * part);
    }

    let mut places = 0;
    if others != 0 {
        let at = others.trailing_zeros() as usize;
        if others & (others - 1) != 0
            || window[WINDOW - 32 + at] != mark
            || mark == 0
            || length == 1
        {
            return None;
        }
        places = 31 - at;
        // The digits before the mark move up into its place.
        for (part, values) in parts.iter_mut().enumerate().take(PARTS) {
            let fraction = last(places, part);
            let whole = sse._mm_andnot_si128(fraction, digits(length - 1, 1, part));
            *values = sse._mm_or_si128(whole, sse._mm_and_si128(fraction, *values));
        }
    }

    // Neighbouring digits are joined into pairs, those into fours, and those into eights.
    let fours = |digits| {
        let pairs =
            sse._mm_srli_epi16::<8>(sse._mm_mullo_epi16(digits, sse._mm_set1_epi16(1 + (10 << 8))));
        sse._mm_madd_epi16(pairs, sse._mm_set1_epi32(100 + (1 << 16)))
    };
    let fours = sse._mm_packs_epi32(fours(parts[0]), fours(parts[1]));
    let eights = sse._mm_madd_epi16(fours, sse._mm_set1_epi32(10_000 + (1 << 16)));
    let [middle, low, highest, high]: [u32; 4] = pulp::cast(eights);
    let digits = u64::from(middle) * 100_000_000 + u64::from(low);
    if PARTS == 1 {
        return Some((digits, places));
    }
    // Nineteen digits always fit.
    (highest == 0 && high < 1000)
        .then(|| (u64::from(high) * 10_000_000_000_000_000 + digits, places))
}

#[inline(always)]
fn load(bytes: &[u8], at: usize) -> __m128i {
    pulp::cast::<[u8; 16], _>(bytes[at..].first_chunk().copied().unwrap_or_default())
}

/// `digits` / 10^`places`, unless it is too near halfway between two `f64` to tell. After Lemire,
/// "Number parsing at a gigabyte per second" (2021).
#[inline(always)]
fn divided(digits: u64, places: usize) -> Option<f64> {
    let &(reciprocal, exponent) = RECIPROCALS[1..].get(places.checked_sub(1)?)?;
    if digits == 0 {
        return Some(0.0);
    }
    let shift = digits.leading_zeros();
    // The scaled quotient lies in [low, low + 2): less than 1/2 is lost in the reciprocal, and less
    // than 1 in the bits that are dropped.
    let low = ((u128::from(digits << shift) * u128::from(reciprocal)) >> 65) as i64;
    let scale = f64::from_bits(u64::from(1023 + 65 - exponent - shift) << 52);
    (low as f64 == (low + 2) as f64).then_some(low as f64 * scale)
}
