//! What a key can hold.

use std::fmt;

use marginlab_io::text::{self, quoted};
use serde::{Deserialize, Serialize};

/// The value of a key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    /// A number.
    Number(f64),
    /// A whole number.
    Whole(i64),
    /// True or false.
    Flag(bool),
    /// A text.
    Word(String),
}

impl Value {
    /// As a number, with 0 and 1 for false and true.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Whole(whole) => Some(whole as f64),
            Self::Flag(flag) => Some(f64::from(flag)),
            Self::Word(_) => None,
        }
    }

    /// What a flag's text stands for.
    pub fn parse(text: &str) -> Self {
        let whole = || text.parse().map(Self::Whole).ok();
        let number = || text.parse().map(Self::Number).ok();
        let flag = || text.parse().map(Self::Flag).ok();
        whole().or_else(number).or_else(flag).unwrap_or_else(|| Self::Word(text.to_owned()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&text::exact(*number)),
            Self::Whole(whole) => whole.fmt(out),
            Self::Flag(flag) => flag.fmt(out),
            Self::Word(word) => out.write_str(word),
        }
    }
}

/// The values that a key takes.
#[derive(Clone, Debug, PartialEq)]
pub enum Domain {
    /// Any number.
    Number,
    /// A whole number from 0, which may be written as 1e6.
    Whole,
    /// True or false.
    Flag,
    /// One of these words.
    Choice(Vec<&'static str>),
    /// Any number, or this word.
    NumberOr(&'static str),
    /// Whatever is given, as it is given.
    Any,
}

impl Domain {
    /// The value in this domain's own form, or what was expected of it.
    pub fn admit(&self, value: Value) -> Result<Value, String> {
        match (self, value) {
            (Self::Number | Self::NumberOr(_), Value::Whole(whole)) => {
                Ok(Value::Number(whole as f64))
            }
            (Self::Whole, Value::Number(number)) if number >= 0.0 && number.fract() == 0.0 => {
                Ok(Value::Whole(number as i64))
            }
            (Self::NumberOr(own), Value::Word(word)) => match Value::parse(&word) {
                Value::Word(word) if word.eq_ignore_ascii_case(own) => {
                    Ok(Value::Word((*own).to_owned()))
                }
                Value::Word(_) => Err(self.expected()),
                number => self.admit(number),
            },
            (Self::Choice(words), Value::Word(word)) if words.contains(&word.as_str()) => {
                Ok(Value::Word(word))
            }
            (Self::Choice(words), Value::Word(word)) => {
                let guess = text::nearest(&word, words.iter().copied());
                let guess =
                    guess.map(|guess| format!("\n  Did you mean {guess}?")).unwrap_or_default();
                Err(format!("{}, not {}{guess}", self.expected(), quoted(&word)))
            }
            (Self::Number | Self::NumberOr(_), value @ Value::Number(_))
            | (Self::Whole, value @ Value::Whole(0..))
            | (Self::Flag, value @ Value::Flag(_))
            | (Self::Any, value) => Ok(value),
            _ => Err(self.expected()),
        }
    }

    fn expected(&self) -> String {
        match self {
            Self::Number => "must be a number, without quotes".to_owned(),
            Self::Whole => "must be a whole number from 0, without quotes".to_owned(),
            Self::Flag => "must be true or false, without quotes".to_owned(),
            Self::Choice(words) => format!("must be one of {}", words.join(", ")),
            Self::NumberOr(word) => format!("must be a number or {}", quoted(word)),
            Self::Any => "must be a number, a text, true or false".to_owned(),
        }
    }
}
