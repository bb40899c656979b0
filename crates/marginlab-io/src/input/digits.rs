//! The usual numbers, such as `-12.5` or `1.25e-03`, read eight digits at a time.
//!
//! Speed only: what is not read here goes to a general parser, and both round correctly. This one
//! is told where the number ends, so it has no loop whose length the processor must guess.

/// So many bytes from its start must be there for a long number to be read, whatever they hold.
pub(super) const WINDOW: usize = 40;

const EACH_BYTE: u64 = u64::MAX / 255;

const POWERS_OF_TEN: [u64; 17] = {
    let (mut powers, mut power) = ([1; 17], 1);
    while power < powers.len() {
        powers[power] = 10 * powers[power - 1];
        power += 1;
    }
    powers
};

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

/// Ones in the last so many bytes of a word.
const LAST_BYTES: [u64; 9] = {
    let (mut masks, mut count) = ([0; 9], 1);
    while count < masks.len() {
        masks[count] = u64::MAX << (64 - 8 * count);
        count += 1;
    }
    masks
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

/// ±`digits` / 10^`places`
#[derive(Clone, Copy)]
pub(super) struct Numeral {
    digits: u64,
    places: u8,
    is_negative: bool,
}

impl Numeral {
    /// The number in `bytes[start..end]`, if it has a usual form. `mark` is its decimal mark; with
    /// 0, it may have none.
    #[inline(always)]
    pub fn read(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<Self> {
        let is_negative = *bytes.get(start)? == b'-';
        let start = start + usize::from(is_negative);
        let (digits, places) = match unsigned(bytes, start, end, mark) {
            Some(plain) => plain,
            None => scientific(bytes, start, end, mark)?,
        };
        Some(Self { digits, places: places as u8, is_negative })
    }

    /// The nearest `f64`, unless that takes more work to find.
    #[inline(always)]
    pub fn value(self) -> Option<f64> {
        let places = usize::from(self.places);
        let size = match DIVISORS.get(places) {
            // Both are exact, so the quotient is rounded once.
            Some(divisor) if self.digits < FEW_DIGITS => self.digits as i64 as f64 / divisor,
            _ => divided(self.digits, places)?,
        };
        // Signs come at random, so a branch on them would be mispredicted half of the time.
        Some(f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63))
    }
}

/// The digits, and how many of them follow the mark.
#[inline(always)]
fn unsigned(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
    if end.wrapping_sub(start) <= 8 {
        short(bytes, start, end, mark)
    } else {
        long(bytes, start, end, mark)
    }
}

#[inline(never)]
fn scientific(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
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
    let (digits, places) = unsigned(bytes, start, end - length, mark)?;
    Some((digits, places.checked_add_signed(-exponent)?))
}

/// For up to eight characters.
#[inline(always)]
fn short(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
    let length = end - start;
    let word = digits_of(*bytes.get(..end)?.last_chunk()?) & LAST_BYTES[length];
    // A 1 in each byte that is no digit.
    let others = non_digits(word) >> 7;
    if others == 0 {
        return (length > 0).then(|| (value_of(word).into(), 0));
    }
    let (marked, before) = (word & (others * 255), others - 1);
    if marked != others * u64::from(mark ^ b'0') || others & before != 0 || length == 1 || mark == 0
    {
        return None;
    }
    // The digits before the mark move up into its place.
    let digits = word - marked + (word & before) * 255;
    Some((value_of(digits).into(), 7 - others.trailing_zeros() as usize / 8))
}

/// For more characters, with the mark among the first eight.
#[inline(always)]
fn long(bytes: &[u8], start: usize, end: usize, mark: u8) -> Option<(u64, usize)> {
    let window: &[u8; WINDOW] = bytes.get(start..)?.first_chunk()?;
    let word = |at: usize| digits_of(window[at % 32..].first_chunk().copied().unwrap_or_default());
    let length = end.wrapping_sub(start);
    // The digits after the first eight.
    let rest = length - 9;
    let (scale, whole) = (*POWERS_OF_TEN.get(rest)?, leading_digits(word(0)));
    if whole == 8 || window[whole] != mark || mark == 0 {
        return None;
    }
    let after = LAST_BYTES[8 - whole];
    let head = word(0) & !after | word(1) & after;
    let middle = first(word(9), rest.saturating_sub(8));
    let tail = word(length - 8) & LAST_BYTES[rest.min(8)];
    if non_digits(head) | non_digits(middle) | non_digits(tail) != 0 {
        return None;
    }
    let low = u64::from(value_of(middle)) * POWERS_OF_TEN[8] + u64::from(value_of(tail));
    Some((u64::from(value_of(head)).checked_mul(scale)?.checked_add(low)?, length - 1 - whole))
}

/// The whole number of up to seven digits at `start`, and where it ends.
#[inline(always)]
pub(super) fn short_whole(bytes: &[u8], start: usize) -> Option<(u32, usize)> {
    let word = digits_of(*bytes.get(start..)?.first_chunk()?);
    let count = leading_digits(word);
    (1..8).contains(&count).then(|| (value_of(first(word, count)), start + count))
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

/// Eight bytes, the first in the lowest place, with each digit's character replaced by its value.
#[inline(always)]
fn digits_of(bytes: [u8; 8]) -> u64 {
    u64::from_le_bytes(bytes) ^ (EACH_BYTE * u64::from(b'0'))
}

/// The first `count` digits, with zeros before them.
#[inline(always)]
fn first(word: u64, count: usize) -> u64 {
    word.unbounded_shl(64 - 8 * count as u32)
}

/// Zero if no byte is over 9. Otherwise its lowest bit lies in the first that is.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(EACH_BYTE * (127 - 9)) | word) & (EACH_BYTE * 128)
}

#[inline(always)]
fn leading_digits(word: u64) -> usize {
    non_digits(word).trailing_zeros() as usize / 8
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline(always)]
fn value_of(word: u64) -> u32 {
    let pairs = (word.wrapping_mul(1 + (10 << 8)) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(1 + (100 << 16)) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as u32
}
