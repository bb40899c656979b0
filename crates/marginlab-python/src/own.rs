//! Users' Python objects, through the same doors as the built-in learners and generators.

use std::sync::Arc;

use anyhow::{Result, ensure};
use marginlab::generators::{NOISE, Request, Sample, Shape};
use marginlab::keys::{Domain, Parameter, Refusal, Settings};
use marginlab::learn::Status;
use marginlab::rand::RngExt;
use marginlab::{
    Fitted, Generator, GeneratorDeclaration, Learner, LearnerDeclaration, Registry, Task,
};
use marginlab_core::{Dataset, Hyperplane, Label, Matrix};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Copied, Rows, signs};
use crate::caller::Caller;
use crate::values::{Keys, Plain, exception};

/// The package's `Declared`: what its adapter says of a user's learner or generator.
#[derive(FromPyObject)]
pub struct Declared {
    name: String,
    help: String,
    defaults: Vec<(String, Option<Plain>)>,
    version: String,
    is_reusable: bool,
    takes_weights: bool,
    #[pyo3(from_py_with = shared)]
    call: Arc<Py<PyAny>>,
}

fn shared(object: &Bound<PyAny>) -> PyResult<Arc<Py<PyAny>>> {
    Ok(Arc::new(object.clone().unbind()))
}

impl Declared {
    fn keys(&self) -> impl Iterator<Item = Parameter> {
        self.defaults.iter().map(|(name, default)| Parameter {
            name: name.clone(),
            label: name.clone(),
            help: format!("A parameter of {}", self.name),
            domain: Domain::Any,
            default: default.clone().map(Into::into),
        })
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

/// A user's learners and generators.
#[derive(FromPyObject)]
pub struct Additions(Vec<Declared>, Vec<Declared>);

impl Additions {
    /// The built-in ones, and these.
    pub fn registry(self, caller: &Caller) -> Result<Registry> {
        let (Self(learners, generators), mut registry) = (self, Registry::default());
        for declared in learners {
            registry = registry.with_learner(Own { declared, caller: caller.clone() })?;
        }
        for declared in generators {
            registry = registry.with_generator(Own { declared, caller: caller.clone() })?;
        }
        Ok(registry)
    }
}

struct Own {
    declared: Declared,
    caller: Caller,
}

/// The package's `Outcome` of one fit.
#[derive(FromPyObject)]
struct Outcome {
    plane: Option<(Vec<f64>, f64)>,
    #[pyo3(from_py_with = shared)]
    scores: Arc<Py<PyAny>>,
    status: String,
    updates: Option<u64>,
    seconds: f64,
}

impl Learner for Own {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration {
            help: self.declared.help.clone(),
            keys: self.declared.keys().collect(),
            takes_weights: self.declared.takes_weights,
            has_dual: false,
            version: self.declared.version.clone(),
            is_reusable: self.declared.is_reusable,
            ..LearnerDeclaration::new(&self.declared.name)
        }
    }

    fn fit(&self, Task { data, settings, seed, .. }: Task) -> Result<Fitted> {
        let (fit, keys) = (self.declared.call.clone(), self.declared.changed(settings));
        let (rows, labels) = (Copied::of(data), signs(data.labels()));
        let weights = data.weights().map(<[f64]>::to_vec);
        let outcome: Outcome = self.caller.ask(move |py| {
            let (rows, labels) = (rows.into_python(py)?, PyArray1::from_vec(py, labels));
            let weights = weights.map(|weights| PyArray1::from_vec(py, weights));
            fit.bind(py).call1((keys, seed, rows, labels, weights))?.extract()
        })?;
        let status: Status = serde_json::from_value(outcome.status.into())?;
        let fitted = match outcome.plane {
            Some((weights, bias)) => Fitted::plane(Hyperplane::new(weights, bias)),
            None => {
                let caller = self.caller.clone();
                Fitted::scorer(move |rows| score(&caller, outcome.scores.clone(), rows))
            }
        };
        Ok(Fitted { status, updates: outcome.updates, seconds: Some(outcome.seconds), ..fitted })
    }
}

fn score(caller: &Caller, scores: Arc<Py<PyAny>>, rows: &Matrix) -> Result<Vec<f64>> {
    let rows = Copied::of(rows);
    caller.ask(move |py| {
        let scores = scores.bind(py).call1((rows.into_python(py)?,))?;
        Ok(scores.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
    })
}

impl Own {
    /// A generator with a `noise` of its own makes that noise itself.
    fn request(&self, settings: &Settings) -> Request {
        let request = Request::of(settings);
        if self.declared.has(NOISE.name()) { Request { noise: 0.0, ..request } } else { request }
    }
}

impl Generator for Own {
    fn declare(&self) -> GeneratorDeclaration {
        let mut declaration = GeneratorDeclaration {
            help: self.declared.help.clone(),
            version: self.declared.version.clone(),
            is_reusable: self.declared.is_reusable,
            ..GeneratorDeclaration::new(&self.declared.name)
        };
        declaration.keys.retain(|key| key.name != NOISE.name() || !self.declared.has(&key.name));
        declaration.keys.extend(self.declared.keys());
        declaration
    }

    fn check(&self, settings: &Settings) -> Result<Option<Shape>, Refusal> {
        self.request(settings).check().map(|()| None)
    }

    fn sample(&self, settings: &Settings, seed: u64) -> Result<Sample> {
        let (draw, keys) = (self.declared.call.clone(), self.declared.changed(settings));
        self.request(settings).sample(seed, |count, rng| {
            let seed = rng.random::<u64>();
            let (matrix, positives) = self.caller.ask(move |py| {
                let drawn = draw.bind(py).call1((keys, seed, count))?;
                let (rows, positives): (Rows, PyReadonlyArray1<bool>) = drawn.extract()?;
                let matrix = rows.unchecked()?.check().map_err(exception)?.into_owned();
                Ok((matrix, positives.to_vec()?))
            })?;
            let (rows, labels) = (matrix.rows(), positives.len());
            ensure!(rows == labels, "it drew {rows} rows and {labels} labels");
            Ok(Dataset::new(matrix, Vec::from_iter(positives.into_iter().map(Label::from)))?)
        })
    }
}
