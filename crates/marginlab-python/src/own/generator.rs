//! A user's generator.

use anyhow::{Result, ensure};
use marginlab::generators::{NOISE, Request, Sample, Shape};
use marginlab::keys::{Refusal, Settings};
use marginlab::rand::RngExt;
use marginlab::{Generator, GeneratorDeclaration};
use marginlab_core::{Dataset, Hyperplane, Label};
use numpy::PyReadonlyArray1;
use numpy::prelude::*;
use pyo3::prelude::*;

use super::Declared;
use crate::arrays::Rows;
use crate::caller::Caller;
use crate::values::exception;

pub struct Own {
    pub declared: Declared,
    pub caller: Caller,
}

/// Rows, whether each is positive, and perhaps the true plane.
type Drawn<'py> = (Rows<'py>, PyReadonlyArray1<'py, bool>, Option<(Vec<f64>, f64)>);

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
        let (request, mut planted) = (self.request(settings), None);
        let sample = request.sample(seed, |_, rng| {
            let arguments = (keys, rng.random::<u64>(), request.rows, request.test_rows);
            let (matrix, positives, plane) = self.caller.ask(move |py| {
                let (rows, positives, plane): Drawn = draw.bind(py).call1(arguments)?.extract()?;
                let matrix = rows.unchecked()?.check().map_err(exception)?.into_owned();
                Ok((matrix, positives.to_vec()?, plane))
            })?;
            let (rows, labels) = (matrix.rows(), positives.len());
            ensure!(rows == labels, "it drew {rows} rows and {labels} labels");
            planted = plane.map(|(weights, bias)| Hyperplane::new(weights, bias));
            Ok(Dataset::new(matrix, Vec::from_iter(positives.into_iter().map(Label::from)))?)
        })?;
        Ok(Sample { planted, ..sample })
    }
}
