//! How names, categories and labels are compared, and which of them stand for no value.

use std::borrow::Cow;
use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

use super::Decimal;
use super::number::{self, Reading};

/// A field without the spaces and the single quotes around it. After a space, a double quote opens
/// no quoted field, so such quotes are still there too.
#[inline]
pub(super) fn trimmed(field: &str) -> &str {
    let is_bare = |byte: &u8| (b'('..=b'~').contains(byte);
    if field.as_bytes().first().is_some_and(is_bare) && field.as_bytes().last().is_some_and(is_bare)
    {
        return field;
    }
    // Files that were joined keep their byte-order marks.
    let is_space = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}';
    let inner = field.trim_matches(is_space);
    let within = |quote: char| inner.strip_prefix(quote)?.strip_suffix(quote);
    let unquoted = if field.starts_with(' ') { within('"').or(within('\'')) } else { within('\'') };
    unquoted.map_or(inner, str::trim)
}

/// The form in which words are compared: letter case, stray spaces and the way that accents are
/// stored make no difference.
pub(super) fn key(text: &str) -> Cow<'_, str> {
    let text = trimmed(text).trim_matches(|c: char| c.is_whitespace() || c.is_control());
    if !text.is_ascii() {
        text.nfkc().flat_map(char::to_lowercase).collect()
    } else if text.bytes().any(|byte| byte.is_ascii_uppercase()) {
        text.to_ascii_lowercase().into()
    } else {
        text.into()
    }
}

/// Whether a [`key`] stands for a missing value. Among numbers, a dash or "none" does too.
pub(super) fn is_missing(key: &str, among_numbers: bool) -> bool {
    matches!(key, "" | "?" | "<na>")
        || is_error(key)
        || may_be_a_name(key)
        || (among_numbers && matches!(key, "-" | "--" | "." | "none" | "–" | "—"))
}

/// Words for a missing value that `--text` takes as they stand: NA is also North America.
pub(super) fn may_be_a_name(key: &str) -> bool {
    matches!(key, "na" | "n/a" | "nan" | "null")
}

/// What a spreadsheet shows for a formula that failed, such as `#DIV/0!`, in any language.
pub(super) fn is_error(key: &str) -> bool {
    match key.strip_prefix('#') {
        Some(name) => {
            matches!(name, "n/a" | "nv" | "n/d")
                || name.starts_with("###")
                || (name.ends_with(['!', '?']) && !name.contains(' '))
        }
        None => key.strip_prefix("err:").is_some_and(|code| code.parse::<u16>().is_ok()),
    }
}

/// 1 for true and 0 for false.
pub(super) fn truth(key: &str) -> Option<f64> {
    match key {
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => None,
    }
}

/// A label or a category as it is compared: a number by its value, and a word by its [`key`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// The bits of an `f64`.
    Number(u64),
    Word(String),
}

impl Value {
    pub fn of(spelling: &str) -> Self {
        match number::read(trimmed(spelling)) {
            Reading::Plain(value) | Reading::Proves(_, value) => Self::number(value),
            Reading::Ambiguous(number) => Self::number(number.value(Decimal::Point)),
            Reading::NotANumber => Self::Word(key(spelling).into_owned()),
        }
    }

    pub fn number(value: f64) -> Self {
        // The sum turns −0 into 0.
        Self::Number((value + 0.0).to_bits())
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(bits) => Some(f64::from_bits(*bits)),
            Self::Word(_) => None,
        }
    }

    pub fn as_word(&self) -> Option<&str> {
        match self {
            Self::Number(_) => None,
            Self::Word(word) => Some(word),
        }
    }

    /// Whether it stands for no value, in a column whose words are `literal` or not.
    pub fn is_missing(&self, literal: bool) -> bool {
        self.as_word().is_some_and(|key| is_missing(key, false) && !(literal && may_be_a_name(key)))
    }

    /// Numbers by value, then words.
    pub fn compare(&self, other: &Self) -> Ordering {
        match (self.as_number(), other.as_number()) {
            (Some(a), Some(b)) => a.total_cmp(&b),
            _ => self.as_word().cmp(&other.as_word()),
        }
    }
}
