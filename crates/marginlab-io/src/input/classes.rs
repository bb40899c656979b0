//! The classes that a training file settled.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::words::Value;

/// The classes, spelled as in the training file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Classes {
    /// One class against another, or against the rest.
    Two {
        /// The label of the positive class.
        positive: String,
        /// The label of the negative class.
        negative: String,
        /// What any other label means.
        others: Others,
        /// The other labels of the training file. If there are any, no further one is accepted.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        seen: Vec<String>,
    },
    /// More than two: numbers by value, then words.
    Several {
        /// Their labels.
        names: Vec<String>,
    },
}

impl Classes {
    /// Classes with these names, in this order: of two, the negative first.
    pub fn named(names: Vec<String>) -> Self {
        match <[String; 2]>::try_from(names) {
            Ok([negative, positive]) => {
                Self::Two { positive, negative, others: Others::Refused, seen: Vec::new() }
            }
            Err(names) => Self::Several { names },
        }
    }

    /// The names in order: of two, the negative first.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Two { positive, negative, .. } => vec![negative, positive],
            Self::Several { names } => names.iter().map(String::as_str).collect(),
        }
    }

    /// The place in [`Self::names`] of the class that is called `label`. As in files, numbers are
    /// compared by value and words whatever their letter case.
    pub fn index_of(&self, label: &str) -> Option<usize> {
        let value = Value::of(label);
        self.names().into_iter().position(|name| Value::of(name) == value)
    }

    /// The labels that the training file had.
    pub(super) fn labels(&self) -> Vec<&str> {
        let Self::Two { positive, negative, others, seen } = self else { return self.names() };
        let named = match others {
            Others::Negative if !seen.is_empty() => vec![positive],
            Others::Positive if !seen.is_empty() => vec![negative],
            Others::Negative | Others::Positive | Others::Refused | Others::LeftOut => {
                vec![negative, positive]
            }
        };
        named.into_iter().chain(seen).map(String::as_str).collect()
    }

    /// For a label that is known, its class, or none if its rows are left out.
    pub(super) fn lookup(&self) -> impl Fn(&Value) -> Option<Option<u32>> + use<> {
        let (others, seen) = match self {
            Self::Two { others, seen, .. } => (*others, &seen[..]),
            Self::Several { .. } => (Others::Refused, &[][..]),
        };
        let other = match others {
            Others::Refused => None,
            Others::LeftOut => Some(None),
            Others::Negative => Some(Some(0)),
            Others::Positive => Some(Some(1)),
        };
        let names = self.names().into_iter().zip((0..).map(|class| Some(Some(class))));
        let labels = names.chain(seen.iter().map(|label| (&label[..], other)));
        let known = HashMap::from_iter(labels.map(|(label, class)| (Value::of(label), class)));
        // Models of format 1 do not list the other labels, and take any.
        let takes_any = seen.is_empty();
        move |value| match known.get(value) {
            Some(&class) => class,
            None if takes_any && !value.is_missing(false) => other,
            None => None,
        }
    }
}

/// What a label outside the two named ones means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Others {
    /// An error.
    Refused,
    /// The row is left out.
    LeftOut,
    /// The negative class.
    Negative,
    /// The positive class.
    Positive,
}
