//! Numbers as people write them.

use serde::{Deserialize, Serialize};

use crate::column::LONG;

/// The signs that may stand before or after a number.
pub const CURRENCIES: &str = "$€£¥₹";

/// The digits of [`LONG`].
const LONG_DIGITS: usize = 16;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl Decimal {
    fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}

/// What a cell's text can mean as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// The same with either decimal mark.
    Plain(f64),
    /// Valid with this decimal mark only, which says something about the file.
    Proves(Decimal, f64),
    /// Such as 1,234.
    Ambiguous(Ambiguous),
    NotANumber,
}

/// A number whose one mark has up to three digits before it and three after. It is packed into the
/// bits of a cell: the digits, and above them the flags.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ambiguous(pub u32);

impl Ambiguous {
    const NEGATIVE: u32 = 1 << 20;
    const COMMA: u32 = 1 << 21;
    const PERCENT: u32 = 1 << 22;

    /// For a `field` in a program's notation, whose `value` takes any mark as the decimal one.
    #[inline]
    pub fn of(field: &[u8], value: f64) -> Option<Self> {
        let unsigned = &field[usize::from(matches!(field[0], b'-' | b'+'))..];
        let &[b'1'..=b'9', ref whole @ .., mark @ (b'.' | b','), a, b, c] = unsigned else {
            return None;
        };
        let mark = if mark == b'.' { Decimal::Point } else { Decimal::Comma };
        let could_be_thousands = whole.len() <= 2 && [a, b, c].iter().all(u8::is_ascii_digit);
        could_be_thousands.then(|| Self::new(1000.0 * value, mark, false))
    }

    /// `digits` is the number without its mark, to within rounding.
    #[inline]
    fn new(digits: f64, mark: Decimal, is_percent: bool) -> Self {
        let flags = u32::from(digits < 0.0) * Self::NEGATIVE
            + u32::from(mark == Decimal::Comma) * Self::COMMA
            + u32::from(is_percent) * Self::PERCENT;
        Self((digits.abs() + 0.5) as u32 + flags)
    }

    #[inline]
    pub fn mark(self) -> Decimal {
        if self.0 & Self::COMMA == 0 { Decimal::Point } else { Decimal::Comma }
    }

    /// Its value in a file with this decimal mark.
    #[inline]
    pub fn value(self, decimal: Decimal) -> f64 {
        let divisor = if decimal == self.mark() { 1000.0 } else { 1.0 }
            * if self.0 & Self::PERCENT == 0 { 1.0 } else { 100.0 }
            * if self.0 & Self::NEGATIVE == 0 { 1.0 } else { -1.0 };
        f64::from(self.0 % Self::NEGATIVE) / divisor
    }

    /// Whether its last digit is 0, which a program that drops needless decimals would not write.
    #[inline]
    pub fn ends_in_zero(self) -> bool {
        (self.0 % Self::NEGATIVE).is_multiple_of(10)
    }

    pub fn spelling(self) -> String {
        let written = |flag, text| if self.0 & flag == 0 { "" } else { text };
        let (sign, percent) = (written(Self::NEGATIVE, "-"), written(Self::PERCENT, "%"));
        let (digits, mark) = (self.0 % Self::NEGATIVE, char::from(self.mark().byte()));
        format!("{sign}{}{mark}{:03}{percent}", digits / 1000, digits % 1000)
    }
}

/// A finite number in a program's notation.
#[inline]
pub fn plain(text: impl AsRef<[u8]>) -> Option<f64> {
    // Speed only. Signs come at random, so the library's branch on them is often mispredicted.
    let text = text.as_ref();
    let is_negative = *text.first()? == b'-';
    let unsigned = &text[usize::from(is_negative)..];
    let is_signed_twice = is_negative & matches!(unsigned.first(), Some(b'-' | b'+'));
    let size: f64 = fast_float2::parse(unsigned).ok()?;
    let value = f64::from_bits(size.to_bits() | u64::from(is_negative) << 63);
    (value.is_finite() && !is_signed_twice).then_some(value)
}

/// The exact value of a whole number from [`LONG`] on.
pub fn long_integer(text: &str) -> Option<i128> {
    let exact: i128 = Some(text).filter(|text| text.len() >= LONG_DIGITS)?.parse().ok()?;
    (exact.unsigned_abs() >= LONG as u128).then_some(exact)
}

pub fn is_number(text: &str) -> bool {
    read(text) != Reading::NotANumber
}

/// What a trimmed text means as a number.
#[inline]
pub fn read(text: &str) -> Reading {
    if text.as_bytes().first().is_none_or(u8::is_ascii_alphabetic) {
        return Reading::NotANumber;
    }
    let (value, mark) = match plain(text) {
        Some(value) if !text.contains('.') => return Reading::Plain(value),
        Some(value) => (value, Decimal::Point),
        None => match with_decimal_comma(text) {
            Some(value) => (value, Decimal::Comma),
            None => return formatted(text),
        },
    };
    Ambiguous::of(text.as_bytes(), value).map_or(Reading::Proves(mark, value), Reading::Ambiguous)
}

/// Speed only: [`formatted`] reads the same. A number that is plain but for its decimal comma.
#[inline]
pub fn with_decimal_comma(text: &str) -> Option<f64> {
    let mut room = [0; 32];
    let bytes = room.get_mut(..text.len())?;
    bytes.copy_from_slice(text.as_bytes());
    *bytes.iter_mut().find(|byte| **byte == b',')? = b'.';
    plain(bytes)
}

/// Understands thousands separators, currency and percent signs, and accountants' negatives.
fn formatted(text: &str) -> Reading {
    let lettered = text.bytes().filter(u8::is_ascii_alphabetic).nth(1).is_some();
    if lettered || !text.chars().any(char::is_numeric) {
        return Reading::NotANumber;
    }
    let text = text.replace('−', "-");
    let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let text = bracketed.unwrap_or(&text);
    let percent = text.strip_suffix('%');
    let text = without_currency(percent.unwrap_or(text));
    let minus = text.strip_prefix('-').or(text.strip_suffix('-'));
    let digits = without_currency(minus.or(text.strip_prefix('+')).unwrap_or(text));
    if bracketed.is_some() && minus.is_some() {
        return Reading::NotANumber;
    }
    let with = |decimal, thousands| {
        let sign = if bracketed.or(minus).is_some() { "-" } else { "" };
        plain(
            [sign, &without_separators(digits, decimal, thousands)?, percent.map_or("", |_| "e-2")]
                .concat(),
        )
    };
    match (with('.', ','), with(',', '.')) {
        (Some(point), Some(comma)) if point == comma => Reading::Plain(point),
        (Some(point), Some(comma)) => {
            let (whole, mark) = if digits.contains(',') {
                (point, Decimal::Comma)
            } else {
                (comma, Decimal::Point)
            };
            let scale = percent.map_or(1.0, |_| 100.0);
            Reading::Ambiguous(Ambiguous::new(scale * whole, mark, percent.is_some()))
        }
        (Some(point), None) => Reading::Proves(Decimal::Point, point),
        (None, Some(comma)) => Reading::Proves(Decimal::Comma, comma),
        (None, None) => Reading::NotANumber,
    }
}

fn without_currency(text: &str) -> &str {
    text.trim_matches(|c: char| CURRENCIES.contains(c) || c.is_whitespace())
}

/// The digits in a program's notation, if their groups are as thousands separators leave them.
fn without_separators(digits: &str, decimal: char, thousands: char) -> Option<String> {
    let (whole, rest) = digits.split_at(digits.find([decimal, 'e', 'E']).unwrap_or(digits.len()));
    let groups =
        Vec::from_iter(whole.split([thousands, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']));
    let grouped = match &groups[..] {
        // Indian grouping has two digits in the middle groups.
        [first, middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && !rest.contains(['e', 'E'])
                && (middle.iter().all(|group| group.len() == 3)
                    || first.len() < 3 && middle.iter().all(|group| group.len() == 2))
        }
        _ => true,
    };
    // In 1 234,567 the comma is no thousands separator, since the space is.
    let is_mixed = whole.contains(thousands) && whole.matches(thousands).count() + 1 < groups.len();
    let whole = groups.concat();
    let valid = grouped
        && !is_mixed
        && whole.bytes().all(|b| b.is_ascii_digit())
        && !rest.contains(thousands);
    valid.then(|| whole + &rest.replacen(decimal, ".", 1))
}
