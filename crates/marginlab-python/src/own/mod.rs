//! Users' Python objects, through the same doors as the built-in learners, generators and measures.

mod generator;
mod learner;
mod measure;

use std::sync::Arc;

use anyhow::Result;
use marginlab::Registry;
use marginlab::keys::{Domain, Parameter, Settings};
use pyo3::prelude::*;

use crate::caller::Caller;
use crate::values::{Keys, Plain};

/// A Python object that any thread may hold.
type Object = Arc<Py<PyAny>>;

fn shared(object: &Bound<PyAny>) -> PyResult<Object> {
    Ok(Arc::new(object.clone().unbind()))
}

/// The package's `Declared`: what its adapter says of a user's learner, generator or measure.
#[derive(FromPyObject)]
struct Declared {
    name: String,
    help: String,
    defaults: Vec<(String, Option<Plain>)>,
    version: String,
    is_reusable: bool,
    #[pyo3(from_py_with = shared)]
    call: Object,
}

impl Declared {
    fn key(&self, name: &str, domain: Domain, default: Option<Plain>) -> Parameter {
        Parameter {
            name: name.to_owned(),
            label: name.to_owned(),
            help: format!("A parameter of {}", self.name),
            domain,
            default: default.map(Into::into),
        }
    }

    fn keys(&self) -> impl Iterator<Item = Parameter> {
        self.defaults.iter().map(|(name, default)| self.key(name, Domain::Any, default.clone()))
    }

    fn has(&self, key: &str) -> bool {
        self.defaults.iter().any(|(name, _)| name == key)
    }

    /// Its own keys that are not at their defaults.
    fn changed(&self, settings: &Settings) -> Keys {
        let own = settings.changed().filter(|(key, _)| self.has(&key.name));
        own.map(|(key, value)| (key.name.clone(), value.clone().into())).collect()
    }
}

/// The package's `Additions`.
#[derive(FromPyObject)]
pub struct Additions {
    learners: Vec<(Declared, learner::Abilities)>,
    generators: Vec<Declared>,
    measures: Vec<(Declared, Py<PyAny>)>,
    /// Ends the worker processes, if the calls go to any.
    kill_workers: Option<Py<PyAny>>,
}

/// The built-in learners, generators and measures, with any `additions`.
pub fn registry(additions: Option<Additions>, caller: &Caller) -> Result<Registry> {
    let mut registry = Registry::default();
    let Some(Additions { learners, generators, measures, kill_workers }) = additions else {
        return Ok(registry);
    };
    if let Some(kill) = kill_workers {
        caller.use_workers(kill);
    }
    for (declared, abilities) in learners {
        let caller = caller.clone();
        registry = registry.with_learner(learner::Own { declared, abilities, caller })?;
    }
    for declared in generators {
        registry = registry.with_generator(generator::Own { declared, caller: caller.clone() })?;
    }
    for (declared, keep) in measures {
        registry = registry.with_measure(measure::own(declared, keep.into(), caller.clone()))?;
    }
    Ok(registry)
}
