//! How names, categories and labels are compared, and which of them stand for no value.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::cmp::Ordering;

use foldhash::HashMap;
use unicode_normalization::UnicodeNormalization;

use super::number::{self, Decimal, Reading};

/// Speed only. Whether a field plainly has no spaces or quotes around it.
#[inline]
pub fn is_bare(field: &str) -> bool {
    let is_bare = |byte: &u8| (b'('..=b'~').contains(byte);
    field.as_bytes().first().is_some_and(is_bare) && field.as_bytes().last().is_some_and(is_bare)
}

/// A field without the spaces and the single quotes around it.
#[inline]
pub fn trimmed(field: &str) -> &str {
    if is_bare(field) { field } else { trimmed_in_full(field) }
}

fn trimmed_in_full(field: &str) -> &str {
    // Files that were joined keep their byte-order marks.
    let inner =
        field.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{200b}');
    inner.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')).map_or(inner, str::trim)
}

/// The form in which words are compared: letter case, stray spaces and the way that accents are
/// stored make no difference.
pub fn key(text: &str) -> Cow<'_, str> {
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
pub fn is_missing(key: &str, among_numbers: bool) -> bool {
    matches!(key, "" | "?" | "<na>")
        || is_error(key)
        || may_be_a_name(key)
        || (among_numbers && matches!(key, "-" | "--" | "." | "none" | "–" | "—"))
}

/// Words for a missing value that `--text` takes as they stand: NA is also North America.
pub fn may_be_a_name(key: &str) -> bool {
    matches!(key, "na" | "n/a" | "nan" | "null")
}

/// What a spreadsheet shows for a formula that failed, such as `#DIV/0!`, in any language.
pub fn is_error(key: &str) -> bool {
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
pub fn truth(key: &str) -> Option<f64> {
    match key {
        "true" => Some(1.0),
        "false" => Some(0.0),
        _ => None,
    }
}

/// A label or a category as it is compared: a number by its value, and a word by its [`key`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value {
    /// The bits of an `f64`.
    Number(u64),
    Word(String),
}

impl Value {
    pub fn of(spelling: &str) -> Self {
        Self::with_mark(spelling, Decimal::Point)
    }

    /// The value in a column with this decimal mark.
    pub fn with_mark(spelling: &str, mark: Decimal) -> Self {
        match number::read(trimmed(spelling)) {
            Reading::Plain(value) | Reading::Proves(_, value) => Self::number(value),
            Reading::Ambiguous(number) => Self::number(number.value(mark)),
            Reading::NotANumber => Self::Word(key(spelling).into_owned()),
        }
    }

    /// The value as a label, for which a full stop at the end makes no difference either.
    pub fn into_label(mut self) -> Self {
        if let Self::Word(word) = &mut self
            && word.strip_suffix('.').is_some_and(|bare| !is_missing(bare, true))
        {
            word.pop();
        }
        self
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

/// Finds a spelling among known categories or labels: the very same, or else one of the same value.
pub struct Lookup<'a> {
    known: Vec<&'a str>,
    by_spelling: HashMap<&'a str, usize>,
    /// Made when it is first needed. Empty if spellings are compared as typed.
    by_value: OnceCell<HashMap<Value, usize>>,
}

impl<'a> Lookup<'a> {
    pub fn of_categories(known: Vec<&'a str>, as_typed: bool) -> Self {
        let by_spelling = known.iter().copied().zip(0..).collect();
        let by_value = if as_typed { HashMap::default().into() } else { OnceCell::new() };
        Self { known, by_spelling, by_value }
    }

    /// Labels are compared as typed if their values do not tell them apart. Look for the values of
    /// [`Value::into_label`].
    pub fn of_labels(known: Vec<&'a str>) -> Self {
        let values = known.iter().map(|label| Value::of(label).into_label());
        let mut by_value = HashMap::from_iter(values.zip(0..));
        if by_value.len() < known.len() || has_long_integers(known.iter().copied()) {
            by_value.clear();
        }
        Self { by_value: by_value.into(), ..Self::of_categories(known, false) }
    }

    /// The place among the known ones.
    pub fn find(&self, spelling: &str, value: &Value) -> Option<usize> {
        let by_value = || self.known.iter().map(|known| Value::of(known)).zip(0..).collect();
        let same = self.by_spelling.get(spelling);
        same.or_else(|| self.by_value.get_or_init(by_value).get(value)).copied()
    }

    /// The place of a label that a user names.
    pub fn find_label(&self, label: &str) -> Option<usize> {
        self.find(trimmed(label), &Value::of(label).into_label())
    }

    pub fn spelling(&self, place: usize) -> &'a str {
        self.known[place]
    }
}

/// Whether any of the spellings is a whole number whose [`Value`] may be that of another.
pub fn has_long_integers<'a>(mut spellings: impl Iterator<Item = &'a str>) -> bool {
    spellings.any(|spelling| number::long_integer(spelling).is_some())
}
