//! Numbers as people write them.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// What a cell's text can mean as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    /// The same with either decimal mark.
    Plain(f64),
    /// Valid with this decimal mark only, which says something about the file.
    Proves(Decimal, f64),
    /// Such as 1,234.
    Ambiguous {
        point: f64,
        comma: f64,
    },
    NotANumber,
}

/// A finite number in a program's notation.
#[inline]
pub(super) fn plain(text: &str) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

/// The number that `bytes` start with, and its length.
#[inline]
pub(super) fn leading(bytes: &[u8]) -> Option<(f64, usize)> {
    // Signs come at random, so the parser's branch on them is mispredicted half of the time.
    let (&first, second) = (bytes.first()?, bytes.get(1).copied().unwrap_or(0));
    let minus = (first == b'-') & second.is_ascii_digit();
    let (value, length) =
        fast_float2::parse_partial::<f64, _>(&bytes[usize::from(minus)..]).ok()?;
    Some((f64::from_bits(value.to_bits() ^ u64::from(minus) << 63), length + usize::from(minus)))
}

/// Understands thousands separators, currency and percent signs, and accountants' negatives.
pub(super) fn read(text: &str) -> Reading {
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
            &[
                sign,
                &without_separators(digits, decimal, thousands)?,
                percent.map_or("", |_| "e-2"),
            ]
            .concat(),
        )
    };
    match (with('.', ','), with(',', '.')) {
        (Some(point), Some(comma)) if point == comma => Reading::Plain(point),
        (Some(point), Some(comma)) => Reading::Ambiguous { point, comma },
        (Some(point), None) => Reading::Proves(Decimal::Point, point),
        (None, Some(comma)) => Reading::Proves(Decimal::Comma, comma),
        (None, None) => Reading::NotANumber,
    }
}

fn without_currency(text: &str) -> &str {
    text.trim_matches(|c: char| "$€£¥₹".contains(c) || c.is_whitespace())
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
    let whole = groups.concat();
    let valid = grouped && whole.bytes().all(|b| b.is_ascii_digit()) && !rest.contains(thousands);
    valid.then(|| whole + &rest.replacen(decimal, ".", 1))
}

/// The form in which names, categories and labels are compared: letter case, stray spaces and the
/// way that accents are stored make no difference.
pub(super) fn key(text: &str) -> String {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c.is_control());
    text.nfkc().flat_map(char::to_lowercase).collect()
}

/// Whether a [`key`] stands for a missing value. Among numbers, a dash or "none" does too.
pub(super) fn is_missing(key: &str, among_numbers: bool) -> bool {
    matches!(key, "" | "?" | "na" | "n/a" | "#n/a" | "nan" | "null" | "<na>")
        || (among_numbers && matches!(key, "-" | "--" | "." | "none" | "–" | "—"))
}

#[cfg(test)]
mod tests {
    use super::Decimal::{Comma, Point};
    use super::Reading::*;
    use super::read;

    #[test]
    fn a_number_proves_its_decimal_mark_or_is_ambiguous() {
        let cases = [
            ("1,234", Ambiguous { point: 1234.0, comma: 1.234 }),
            ("0,234", Proves(Comma, 0.234)),
            ("1.234,5", Proves(Comma, 1234.5)),
            ("1,234,567", Proves(Point, 1_234_567.0)),
            ("1\u{a0}234", Plain(1234.0)),
            ("−1,5e-3", Proves(Comma, -0.0015)),
            ("($1,200.50)", Proves(Point, -1200.5)),
            ("12.3%", Proves(Point, 0.123)),
            ("12,34,5", NotANumber),
            ("1.2.2020", NotANumber),
            ("1-", Plain(-1.0)),
            ("3.400E+03", Proves(Point, 3400.0)),
            ("--1", NotANumber),
            ("1e999", NotANumber),
        ];
        for (text, expected) in cases {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
