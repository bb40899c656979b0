//! The kinds of value in an experiment file, and errors that know their place in it.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserialize, Deserializer, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use toml::Spanned;

/// A refusal, and the bytes of the file that it is about.
#[derive(Debug)]
pub(crate) struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

pub(crate) type Checked<T> = Result<T, Fault>;

pub(crate) fn fault<T>(span: Range<usize>, message: impl fmt::Display) -> Checked<T> {
    Err(Fault { span, message: message.to_string() })
}

/// One value, or a list of them.
#[derive(Clone, Debug)]
pub(crate) struct List<T> {
    items: Vec<Spanned<T>>,
    span: Option<Range<usize>>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), span: None }
    }
}

impl<T> List<T> {
    /// Where the key's value stands, if the key is there.
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    pub fn items(&self) -> &[Spanned<T>] {
        &self.items
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.items.iter().map(Spanned::get_ref)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let whole = Spanned::<Shape<T>>::deserialize(deserializer)?;
        let span = whole.span();
        let items = match whole.into_inner() {
            Shape::One(value) => vec![Spanned::new(span.clone(), value)],
            Shape::Many(items) => items,
        };
        Ok(Self { items, span: Some(span) })
    }
}

/// serde's untagged enums would lose both the place and the cause of an error.
enum Shape<T> {
    One(T),
    Many(Vec<Spanned<T>>),
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Shape<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<T>(PhantomData<T>);

fn one<'de, T: Deserialize<'de>, E: de::Error>(
    value: impl IntoDeserializer<'de, E>,
) -> Result<Shape<T>, E> {
    T::deserialize(value.into_deserializer()).map(Shape::One)
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for ShapeVisitor<T> {
    type Value = Shape<T>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a value or a list of values")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Shape<T>, E> {
        one(value)
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Shape<T>, E> {
        one(value)
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Shape<T>, E> {
        one(value)
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Shape<T>, E> {
        one(value)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Shape<T>, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Shape::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Shape<T>, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Shape::Many)
    }
}

/// A whole number, which may be written as 1e6. Tables hold it exactly.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Count(pub u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        match value.as_float().or(value.as_integer().map(|number| number as f64)) {
            Some(number) if number.fract() == 0.0 && (0.0..=9e15).contains(&number) => {
                Ok(Self(number as u64))
            }
            _ => Err(de::Error::custom("expected a whole number from 0 to 9e15, without quotes")),
        }
    }
}
