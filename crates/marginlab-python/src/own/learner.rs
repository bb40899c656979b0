//! A user's learner.

use std::sync::Arc;

use anyhow::Result;
use marginlab::keys::{Domain, Refusal, Settings};
use marginlab::learn::{Status, Step, Tracer};
use marginlab::{Fitted, Learner, LearnerDeclaration, Task};
use marginlab_core::{Hyperplane, Matrix};
use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use super::{Declared, Object, shared};
use crate::arrays::{Copied, signs};
use crate::caller::Caller;
use crate::values::Plain;

/// The package's `Abilities`.
#[derive(FromPyObject)]
pub struct Abilities {
    takes_weights: bool,
    has_fit: bool,
    has_steps: bool,
    /// The keys that it searches over, each with whether all their candidates are numbers.
    searched: Vec<(String, bool)>,
    #[pyo3(from_py_with = shared)]
    advance: Object,
    #[pyo3(from_py_with = shared)]
    scores: Object,
}

pub struct Own {
    pub declared: Declared,
    pub abilities: Abilities,
    pub caller: Caller,
}

/// The package's `Outcome` of a fit, or of its steps so far.
#[derive(FromPyObject)]
struct Outcome {
    plane: Option<(Vec<f64>, f64)>,
    /// None while there are more steps.
    status: Option<String>,
    updates: Option<u64>,
    seconds: f64,
    chosen: Vec<(String, Plain)>,
}

impl Learner for Own {
    fn declare(&self) -> LearnerDeclaration {
        let searched = self.abilities.searched.iter().map(|(key, is_number)| {
            self.declared.key(key, if *is_number { Domain::Number } else { Domain::Any }, None)
        });
        LearnerDeclaration {
            help: self.declared.help.clone(),
            keys: self.declared.keys().collect(),
            chooses: searched.collect(),
            takes_weights: self.abilities.takes_weights,
            traces: self.abilities.has_steps,
            has_dual: false,
            version: self.declared.version.clone(),
            is_reusable: self.declared.is_reusable,
            ..LearnerDeclaration::new(&self.declared.name)
        }
    }

    fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        match self.abilities.searched.iter().find(|(key, _)| settings.value(key).is_some()) {
            Some((key, _)) => {
                let name = &self.declared.name;
                Err(Refusal::of(key, format!("{name} searches over {key}, so it cannot be set")))
            }
            None => Ok(()),
        }
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let stepped = task.tracer.map(|tracer| self.step(&task, tracer)).transpose()?;
        let (model, outcome) = match stepped {
            // Tracing must not change a result, so `fit` has the last word.
            Some(stepped) if !self.abilities.has_fit => stepped,
            _ => self.start(&task, None)?,
        };
        let status: Status = serde_json::from_value(outcome.status.into())?;
        let state = Some(model.clone() as _);
        let fitted = match outcome.plane {
            Some((weights, bias)) => Fitted::plane(Hyperplane::new(weights, bias)),
            None => {
                let (caller, scores) = (self.caller.clone(), self.abilities.scores.clone());
                Fitted::scorer(move |rows| score(&caller, scores.clone(), model.clone(), rows))
            }
        };
        let chosen = outcome.chosen.into_iter().map(|(key, value)| (key, value.into())).collect();
        let (updates, seconds) = (outcome.updates, Some(outcome.seconds));
        Ok(Fitted { status, updates, seconds, chosen, state, ..fitted })
    }
}

impl Own {
    /// Makes a model, and fits it, or takes its steps up to the one that is `due`.
    fn start(&self, task: &Task, due: Option<u64>) -> Result<(Object, Outcome)> {
        let (start, keys) = (self.declared.call.clone(), self.declared.changed(task.settings));
        let (rows, labels, seed) = (Copied::of(task.data), signs(task.data.labels()), task.seed);
        let weights = task.data.weights().map(<[f64]>::to_vec);
        let groups = task.groups.map(<[u32]>::to_vec);
        self.caller.ask(move |py| {
            let (rows, labels) = (rows.into_python(py)?, PyArray1::from_vec(py, labels));
            let weights = weights.map(|weights| PyArray1::from_vec(py, weights));
            let groups = groups.map(|groups| PyArray1::from_vec(py, groups));
            let arguments = (keys, seed, rows, labels, weights, groups, due);
            let (model, outcome) = start.bind(py).call1(arguments)?.extract()?;
            Ok((Arc::new(model), outcome))
        })
    }

    /// Takes all steps. Python runs by itself between those that are recorded.
    fn step(&self, task: &Task, tracer: &Tracer) -> Result<(Object, Outcome)> {
        let (model, mut outcome) = self.start(task, Some(tracer.due()))?;
        loop {
            if let (Some((weights, bias)), Some(number)) = (outcome.plane.clone(), outcome.updates)
            {
                let (plane, state) = (Hyperplane::new(weights, bias), Some(model.clone() as _));
                let seconds = Some(outcome.seconds);
                tracer.record(Step { seconds, state, ..Step::new(number, &plane) });
            }
            if outcome.status.is_some() {
                return Ok((model, outcome));
            }
            let (advance, model, due) =
                (self.abilities.advance.clone(), model.clone(), tracer.due());
            outcome =
                self.caller.ask(move |py| advance.bind(py).call1((&*model, due))?.extract())?;
        }
    }
}

fn score(caller: &Caller, scores: Object, model: Object, rows: &Matrix) -> Result<Vec<f64>> {
    let rows = Copied::of(rows);
    caller.ask(move |py| {
        let scores = scores.bind(py).call1((&*model, rows.into_python(py)?))?;
        Ok(scores.extract::<PyReadonlyArray1<f64>>()?.to_vec()?)
    })
}
