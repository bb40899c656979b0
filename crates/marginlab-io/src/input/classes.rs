//! The classes that a training file settled.

use serde::{Deserialize, Serialize};

use super::table::words::{Lookup, Value};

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
    /// compared by value and words whatever their letter case, unless only spelling tells the
    /// classes apart.
    pub fn index_of(&self, label: &str) -> Option<usize> {
        Lookup::of_labels(self.names()).find_label(label)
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

    /// Finds a label among the names, and then the other labels of the training file.
    pub(super) fn lookup(&self) -> Lookup<'_> {
        let mut known = self.names();
        if let Self::Two { seen, .. } = self {
            known.extend(seen.iter().map(String::as_str));
        }
        Lookup::of_labels(known)
    }

    /// For a label that is known, its class, or none if its rows are left out. `place` is what
    /// [`Self::lookup`] found.
    pub(super) fn class_of(&self, place: Option<usize>, value: &Value) -> Option<Option<u32>> {
        match (self, place) {
            (Self::Two { others, seen, .. }, Some(2..) | None) => {
                // Models of format 1 do not list the other labels, and take any.
                let is_known = place.is_some() || (seen.is_empty() && !value.is_missing(false));
                match others {
                    Others::LeftOut if is_known => Some(None),
                    Others::Negative if is_known => Some(Some(0)),
                    Others::Positive if is_known => Some(Some(1)),
                    _ => None,
                }
            }
            _ => place.map(|class| Some(class as u32)),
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
