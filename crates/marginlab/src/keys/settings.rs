//! Keys with their values, one combination at a time.

use std::fmt;
use std::sync::Arc;

use super::{Key, Parameter, Typed, Value};

/// Why some settings cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// The key at fault, so that the message can point to its line.
    pub key: Option<String>,
    /// The cause, and perhaps a remedy on a second line.
    pub message: String,
}

impl Refusal {
    /// A refusal of the value of `key`.
    pub fn of(key: &str, message: impl fmt::Display) -> Self {
        Self { key: Some(key.to_owned()), message: message.to_string() }
    }
}

impl From<marginlab_core::Error> for Refusal {
    fn from(error: marginlab_core::Error) -> Self {
        match error {
            marginlab_core::Error::Parameter { name, .. } => Self::of(name, error),
            _ => Self { key: None, message: error.to_string() },
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

impl Parameter {
    /// The value in its domain's own form.
    pub fn admit(&self, value: Value) -> Result<Value, Refusal> {
        let refusal = |expected| Refusal::of(&self.name, format!("{} {expected}", self.name));
        self.domain.admit(value).map_err(refusal)
    }
}

/// Some values for each of a declaration's keys. It stands for every combination of them.
#[derive(Debug)]
pub struct Grid {
    axes: Vec<Axis>,
    size: usize,
}

#[derive(Debug)]
struct Axis {
    parameter: Parameter,
    /// None means the default.
    values: Vec<Value>,
    /// How many combinations pass before it takes its next value.
    stride: usize,
}

impl Grid {
    /// The keys with the admitted values that `given` has for them, or else their defaults.
    pub fn new<E>(
        keys: &[Parameter],
        mut given: impl FnMut(&Parameter) -> Result<Vec<Value>, E>,
    ) -> Result<Arc<Self>, E> {
        let axis =
            |key: &Parameter| Ok(Axis { values: given(key)?, parameter: key.clone(), stride: 1 });
        let mut axes = keys.iter().map(axis).collect::<Result<Vec<_>, E>>()?;
        let mut size = 1usize;
        for axis in axes.iter_mut().rev() {
            axis.stride = size;
            size = size.saturating_mul(axis.values.len().max(1));
        }
        Ok(Arc::new(Self { axes, size }))
    }

    /// The number of combinations.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Its keys.
    pub fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.axes.iter().map(|axis| &axis.parameter)
    }

    /// Every combination, with the last key varying fastest.
    pub fn combinations(self: &Arc<Self>) -> impl Iterator<Item = Settings> + use<> {
        let grid = self.clone();
        (0..self.size).map(move |index| Settings { grid: grid.clone(), index })
    }
}

/// A value for each key of a learner or a generator, defaults included.
#[derive(Clone, Debug)]
pub struct Settings {
    grid: Arc<Grid>,
    index: usize,
}

impl Settings {
    /// The keys with their `given` values, or else their defaults. Other names are passed over.
    pub fn new<'a>(
        keys: &[Parameter],
        given: impl IntoIterator<Item = (&'a str, Value)>,
    ) -> Result<Self, Refusal> {
        let given = Vec::from_iter(given);
        let grid = Grid::new(keys, |key| {
            let value = given.iter().find(|(name, _)| *name == key.name);
            value.into_iter().map(|(_, value)| key.admit(value.clone())).collect()
        });
        Ok(Self { grid: grid?, index: 0 })
    }

    /// The same, with some keys' admitted values replaced.
    pub(crate) fn with(&self, changes: &[(&str, Value)]) -> Self {
        if changes.is_empty() {
            return self.clone();
        }
        let axes = self.grid.axes.iter().map(|axis| {
            let change = changes.iter().find(|(name, _)| *name == axis.parameter.name);
            let value = change.map(|(_, value)| value).or(self.on(axis)).cloned();
            Axis { parameter: axis.parameter.clone(), values: Vec::from_iter(value), stride: 1 }
        });
        Self { grid: Arc::new(Grid { axes: axes.collect(), size: 1 }), index: 0 }
    }

    /// A key's value. One that was not declared has its default.
    pub fn get<T: Typed>(&self, key: &Key<T>) -> T {
        self.value(key.name).and_then(T::from_value).unwrap_or(key.default)
    }

    /// The value of the key with this name, if there is one and it is set.
    pub fn value(&self, name: &str) -> Option<&Value> {
        self.on(self.grid.axes.iter().find(|axis| axis.parameter.name == name)?)
    }

    /// Each key that is set, with its value, in the order of their declaration.
    pub fn entries(&self) -> impl Iterator<Item = (&Parameter, &Value)> {
        self.grid.axes.iter().filter_map(|axis| Some((&axis.parameter, self.on(axis)?)))
    }

    /// The entries that are not defaults.
    pub fn changed(&self) -> impl Iterator<Item = (&Parameter, &Value)> {
        self.entries().filter(|(key, value)| key.default.as_ref() != Some(value))
    }

    /// The place of a key's value among those that were given for it.
    pub(crate) fn place(&self, name: &str) -> Option<usize> {
        let axis = self.grid.axes.iter().find(|axis| axis.parameter.name == name)?;
        (self.index / axis.stride).checked_rem(axis.values.len())
    }

    fn on<'a>(&self, axis: &'a Axis) -> Option<&'a Value> {
        match &axis.values[..] {
            [] => axis.parameter.default.as_ref(),
            [only] => Some(only),
            values => Some(&values[self.index / axis.stride % values.len()]),
        }
    }
}
