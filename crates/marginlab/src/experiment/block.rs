//! A block whose keys depend on the learners or generators that it names.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexMap;
use marginlab_io::text::{self, quoted};
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::keys::{Checked, Fault, List, Parameter, Refusal, Settings, Value, fault};
use crate::learn::ClassWeight;

/// The keys that stand above every block.
const TOP_KEYS: [&str; 10] = [
    "format",
    "title",
    "question",
    "description",
    "position",
    "seed",
    "trials",
    "timed",
    "keep_planes",
    "data_folder",
];

/// What other tools call some of the keys.
const SYNONYMS: [(&str, &str); 10] = [
    ("test_size", "test_fraction"),
    ("cv", "folds"),
    ("n_samples", "rows"),
    ("samples", "rows"),
    ("n_features", "dimension"),
    ("features", "dimension"),
    ("epochs", "passes"),
    ("max_iter", "max_updates"),
    ("tol", "tolerance"),
    ("random_state", "seed"),
];

pub(super) type Keys = IndexMap<Spanned<String>, List<toml::Value>>;

/// A `[data]` or an `[[algorithm]]` block.
#[derive(Clone, Copy)]
pub(super) struct Block<'a>(pub &'a Spanned<Keys>);

impl<'a> Block<'a> {
    pub fn span(self) -> Range<usize> {
        self.0.span()
    }

    pub fn keys(self) -> impl Iterator<Item = &'a str> {
        self.0.get_ref().keys().map(|key| key.get_ref().as_str())
    }

    pub fn has(self, key: &str) -> bool {
        self.0.get_ref().contains_key(key)
    }

    /// Whether a key's first value is a text.
    pub fn is_text(self, key: &str) -> bool {
        self.items(key).first().is_some_and(|item| item.get_ref().is_str())
    }

    /// A key's one value or its list of them. None if the key is not there.
    pub fn items(self, key: &str) -> &'a [Spanned<toml::Value>] {
        self.0.get_ref().get(key).map_or(&[], List::items)
    }

    /// Where a key's value stands, or else the block.
    pub fn place(self, key: &str) -> Range<usize> {
        self.0.get_ref().get(key).and_then(List::span).unwrap_or(self.span())
    }

    /// The values of an axis. It needs some, and a repeated one would count its runs twice.
    pub fn axis<T: std::fmt::Debug>(
        self,
        key: &str,
        read: impl Fn(&toml::Value) -> Result<T, String>,
    ) -> Checked<Vec<T>> {
        if self.has(key) && self.items(key).is_empty() {
            return fault(self.place(key), format!("{key} is an empty list, so nothing would run"));
        }
        let mut seen = HashSet::new();
        let values = self.items(key).iter().map(|item| match read(item.get_ref()) {
            Ok(value) if seen.insert(format!("{value:?}")) => Ok(value),
            Ok(_) => fault(item.span(), format!("{key} lists the same value twice")),
            Err(message) => fault(item.span(), message),
        });
        values.collect()
    }

    /// The axis of a key with one fixed type.
    pub fn list<T: DeserializeOwned + std::fmt::Debug>(self, key: &str) -> Checked<Vec<T>> {
        self.axis(key, |value| {
            value
                .clone()
                .try_into()
                .map_err(|error| format!("{key}: {}", explained(error.message())))
        })
    }

    /// The value of a key that is no axis.
    pub fn one<T: DeserializeOwned + std::fmt::Debug>(self, key: &str) -> Checked<Option<T>> {
        match self.items(key) {
            [_, second, ..] => fault(second.span(), format!("{key} takes one value, and no list")),
            _ => Ok(self.list(key)?.pop()),
        }
    }

    /// The axis of a declared key.
    pub fn values(self, key: &Parameter) -> Checked<Vec<Value>> {
        self.axis(&key.name, |value| admitted(key, value))
    }

    /// The axis of `class_weight`. A list of `VALUE=WEIGHT` is one value, as the repeated flag is.
    pub fn class_weights(self) -> Checked<Vec<Option<ClassWeight>>> {
        const KEY: &str = "class_weight";
        let parse =
            |words: Vec<String>| ClassWeight::parse(&words).map_err(|error| error.to_string());
        let entries = self
            .items(KEY)
            .iter()
            .map(|item| item.get_ref().as_str().filter(|word| word.contains('=')));
        match entries.map(|entry| entry.map(str::to_owned)).collect::<Option<Vec<_>>>() {
            Some(entries) if entries.len() > 1 => parse(entries)
                .map(|weight| vec![weight])
                .or_else(|message| fault(self.place(KEY), message)),
            _ => self.axis(KEY, |value| match value {
                toml::Value::Table(table) => {
                    parse(table.iter().map(|(label, weight)| format!("{label}={weight}")).collect())
                }
                other => parse(vec![word(other)]),
            }),
        }
    }

    /// A refusal of some settings, at the very value that it is about.
    pub fn refuse(self, refusal: Refusal, settings: &Settings) -> Fault {
        let key = refusal.key.unwrap_or_default();
        let item = settings.place(&key).and_then(|place| self.items(&key).get(place));
        Fault { span: item.map_or(self.place(&key), Spanned::span), message: refusal.message }
    }

    /// The refusal of a key that is none of the `known` ones. `elsewhere` are those of the block
    /// with the name `other`.
    pub fn unknown(self, key: &str, known: &[&str], other: &str, elsewhere: &[&str]) -> Fault {
        let remedy = if elsewhere.contains(&key) && !TOP_KEYS.contains(&key) {
            format!("\n  It is a key of {other}.")
        } else {
            remedy(key, known.iter().copied())
        };
        let known =
            Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(known.iter().copied())).join(", ");
        Fault {
            span: self.place(key),
            message: format!("unknown key {}, expected one of {known}{remedy}", quoted(key)),
        }
    }
}

/// A value of a declared key, in its domain's own form.
pub(super) fn admitted(key: &Parameter, value: &toml::Value) -> Result<Value, String> {
    let value = plain(value).ok_or(format!("{} cannot be a {}", key.name, value.type_str()))?;
    key.admit(value).map_err(|refusal| refusal.message)
}

/// A number, a truth or a text.
pub(super) fn plain(value: &toml::Value) -> Option<Value> {
    match value {
        toml::Value::Integer(whole) => Some(Value::Whole(*whole)),
        toml::Value::Float(number) => Some(Value::Number(*number)),
        toml::Value::Boolean(flag) => Some(Value::Flag(*flag)),
        toml::Value::String(word) => Some(Value::Word(word.clone())),
        toml::Value::Datetime(_) | toml::Value::Array(_) | toml::Value::Table(_) => None,
    }
}

/// A value as a flag would be given it.
pub(super) fn word(value: &toml::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// What to do about an unknown key, if anything is likely.
fn remedy<'a>(wrong: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    let synonym = SYNONYMS
        .iter()
        .find(|(word, _)| *word == wrong)
        .and_then(|(_, meant)| known.clone().find(|key| key == meant));
    if TOP_KEYS.contains(&wrong) {
        format!("\n  {wrong} belongs at the top of the file, above the first block.")
    } else {
        synonym
            .or_else(|| text::nearest(wrong, known))
            .map(|name| format!("\n  Did you mean {name}?"))
            .unwrap_or_default()
    }
}

/// serde's "unknown field `x`, expected one of …" in the file's own terms, with a remedy.
pub(super) fn explained(message: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let remedy = match names.next() {
        Some(wrong) if message.starts_with("unknown") => remedy(wrong, names),
        _ => String::new(),
    };
    text::one_line(message.trim()).replace(" field ", " key ").replace(" variant ", " value ")
        + &remedy
}
