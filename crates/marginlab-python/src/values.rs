//! Settings and errors, between Python and Rust.

use std::collections::BTreeMap;
use std::io;

use marginlab::keys::Value;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyString};

/// A [`Value`] as Python has it.
#[derive(Clone, IntoPyObject)]
pub enum Plain {
    Flag(bool),
    Whole(i64),
    Number(f64),
    Word(String),
}

/// Not derived, since each variant that a derived one tries in vain costs a microsecond.
impl FromPyObject<'_, '_> for Plain {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        let number = |_| value.extract().map(Self::Number);
        let whole = || value.extract().map(Self::Whole).or_else(number);
        if value.is_instance_of::<PyString>() {
            value.extract().map(Self::Word)
        } else if value.is_instance_of::<PyFloat>() {
            value.extract().map(Self::Number)
        } else if value.is_instance_of::<PyInt>() && !value.is_instance_of::<PyBool>() {
            whole()
        } else {
            // Python's flags, or any of NumPy's scalars.
            value.extract().map(Self::Flag).or_else(|_| whole())
        }
    }
}

/// Keys with their values.
pub type Keys = BTreeMap<String, Plain>;

impl From<Plain> for Value {
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::Flag(flag) => Self::Flag(flag),
            Plain::Whole(whole) => Self::Whole(whole),
            Plain::Number(number) => Self::Number(number),
            Plain::Word(word) => Self::Word(word),
        }
    }
}

impl From<Value> for Plain {
    fn from(value: Value) -> Self {
        match value {
            Value::Flag(flag) => Self::Flag(flag),
            Value::Whole(whole) => Self::Whole(whole),
            Value::Number(number) => Self::Number(number),
            Value::Word(word) => Self::Word(word),
        }
    }
}

/// The keys as a registry takes them.
pub fn given(keys: &Keys) -> impl Iterator<Item = (&str, Value)> {
    keys.iter().map(|(key, value)| (key.as_str(), value.clone().into()))
}

/// An `OSError` where the system refused, and otherwise a `ValueError`, with marginlab's message.
pub fn exception(error: impl Into<anyhow::Error>) -> PyErr {
    let error = error.into();
    let message = format!("{error:#}");
    match error.root_cause().downcast_ref::<io::Error>() {
        Some(cause) => io::Error::new(cause.kind(), message).into(),
        None => PyValueError::new_err(message),
    }
}
