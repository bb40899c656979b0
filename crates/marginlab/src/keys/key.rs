//! The declaration of one key.

use super::{Domain, Value};

/// A key whose values have the type `T`.
///
/// ```
/// use marginlab::keys::{Key, Settings, Value};
///
/// const RATE: Key<f64> = Key::new("rate", 0.5, "The length of a step");
///
/// let keys = [RATE.into()];
/// assert_eq!(Settings::new(&keys, [])?.get(&RATE), 0.5);
/// assert_eq!(Settings::new(&keys, [("rate", Value::Whole(2))])?.get(&RATE), 2.0);
/// assert!(Settings::new(&keys, [("rate", Value::Flag(true))]).is_err());
/// # Ok::<(), marginlab::keys::Refusal>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Key<T> {
    pub(super) name: &'static str,
    label: &'static str,
    help: &'static str,
    pub(super) default: T,
}

impl<T: Typed> Key<T> {
    /// The key `name` of experiment files and tables, which is also the flag `--name`.
    pub const fn new(name: &'static str, default: T, help: &'static str) -> Self {
        Self { name, label: name, help, default }
    }

    /// The same key, with these words on an axis or in a sentence.
    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    /// The same key, with another default.
    pub const fn or(self, default: T) -> Self {
        Self { default, ..self }
    }

    /// The words that it takes, if it is a choice among some.
    pub fn choices(&self) -> Vec<&'static str> {
        if let Domain::Choice(words) = T::domain() { words } else { Vec::new() }
    }

    /// Its name.
    pub const fn name(&self) -> &'static str {
        self.name
    }
}

/// A key of any type, as declarations list it.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name in experiment files and tables.
    pub name: String,
    /// Its words on an axis or in a sentence.
    pub label: String,
    /// Its line in `--help`.
    pub help: String,
    /// The values that it takes.
    pub domain: Domain,
    /// Its value where none is given.
    pub default: Option<Value>,
}

impl<T: Typed> From<Key<T>> for Parameter {
    fn from(key: Key<T>) -> Self {
        Self {
            name: key.name.to_owned(),
            label: key.label.to_owned(),
            help: key.help.to_owned(),
            domain: T::domain(),
            default: key.default.to_value(),
        }
    }
}

/// A type that a [`Key`] can have.
pub trait Typed: Copy {
    /// The values that stand for it.
    fn domain() -> Domain;

    /// None for "not set".
    fn to_value(self) -> Option<Value>;

    /// None for a value outside the domain.
    fn from_value(value: &Value) -> Option<Self>;
}

impl Typed for f64 {
    fn domain() -> Domain {
        Domain::Number
    }

    fn to_value(self) -> Option<Value> {
        Some(Value::Number(self))
    }

    fn from_value(value: &Value) -> Option<Self> {
        value.number()
    }
}

impl Typed for u64 {
    fn domain() -> Domain {
        Domain::Whole
    }

    fn to_value(self) -> Option<Value> {
        Some(Value::Whole(self.try_into().unwrap_or(i64::MAX)))
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Whole(whole) = *value { whole.try_into().ok() } else { None }
    }
}

impl Typed for bool {
    fn domain() -> Domain {
        Domain::Flag
    }

    fn to_value(self) -> Option<Value> {
        Some(Value::Flag(self))
    }

    fn from_value(value: &Value) -> Option<Self> {
        if let Value::Flag(flag) = *value { Some(flag) } else { None }
    }
}

impl<T: Typed> Typed for Option<T> {
    fn domain() -> Domain {
        T::domain()
    }

    fn to_value(self) -> Option<Value> {
        self?.to_value()
    }

    fn from_value(value: &Value) -> Option<Self> {
        T::from_value(value).map(Some)
    }
}

/// Lets a [`Key`] hold an enum, by naming each of its variants. None can be left out.
///
/// ```
/// #[derive(Clone, Copy)]
/// enum Loss { Hinge, Squared }
///
/// marginlab::choices!(Loss { Hinge = "hinge", Squared = "squared" });
/// ```
#[macro_export]
macro_rules! choices {
    ($choice:ty { $($variant:ident = $word:literal),+ $(,)? }) => {
        impl $crate::keys::Typed for $choice {
            fn domain() -> $crate::keys::Domain {
                $crate::keys::Domain::Choice(vec![$($word),+])
            }

            fn to_value(self) -> Option<$crate::keys::Value> {
                let word = match self { $(Self::$variant => $word),+ };
                Some($crate::keys::Value::Word(word.to_owned()))
            }

            fn from_value(value: &$crate::keys::Value) -> Option<Self> {
                match value {
                    $($crate::keys::Value::Word(word) if word == $word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }
    };
}
