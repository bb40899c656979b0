//! What is kept of one run. A number that does not apply is NaN, which keeps a million records small.

use serde::{Deserialize, Serialize};

use super::pooling::SplitRates;
use crate::experiment::{Cell, Setting};
use crate::generators::{Distribution, Shape};
use crate::keys::Value;
use crate::learn::{MULTICLASS, Multiclass, Status};
use crate::measures::{Measure, Need, Stage};

/// One algorithm setting on one data set: a row of `runs.parquet`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub sample: Sample,
    pub status: Status,
    /// Why the run failed, or why some of its measures did.
    pub message: Option<Box<str>>,
    /// Of the trial's measures and then of the run's, in the registry's order, as far as they were taken.
    pub values: Box<[f64]>,
    /// The keys whose values the run chose for itself.
    pub chosen: Box<[(String, Value)]>,
    /// On a split of a file, what it takes to pool the run with the others.
    pub split: Option<Box<SplitRates>>,
    pub details: Option<Box<Details>>,
}

/// Which data set it was. A count that does not apply is 0.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sample {
    pub seed: u64,
    pub rows: u32,
    pub test_rows: u32,
    pub dimension: u32,
    /// Whether ρ was given up, as side work that took too long.
    pub cut_short: bool,
}

/// A run's rows of the other tables.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Details {
    /// The recorded steps.
    pub steps: Vec<Step>,
    /// The training rows, if they are to be drawn.
    pub points: Vec<Point>,
    /// The result in the source's units, if it is to be kept or drawn.
    pub planes: Vec<Plane>,
}

/// A row of `trace.parquet`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Step {
    pub update: u64,
    pub row: Option<usize>,
    /// Of the measures of a step, in the registry's order.
    pub values: Box<[f64]>,
}

/// One training row in two dimensions: a row of `points.parquet`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Point {
    pub row: usize,
    pub x: [f64; 2],
    pub class: u32,
    pub support: bool,
}

/// A row of `planes.parquet`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Plane {
    pub positive: u32,
    pub negative: Option<u32>,
    pub weights: Vec<f64>,
    pub bias: f64,
}

impl Sample {
    /// What is known before any row is drawn.
    pub fn planned(cell: &Cell, seed: u64) -> Self {
        let Shape { rows, features } = cell.shape.unwrap_or(Shape { rows: 0, features: 0 });
        let test_rows = cell.planned_test_rows() as u32;
        Self { seed, rows: rows as u32, test_rows, dimension: features as u32, cut_short: false }
    }
}

impl Record {
    /// A run that has these `values` of its trial, and nothing else.
    pub fn empty(sample: Sample, values: &[f64], status: Status) -> Self {
        let (values, chosen) = (values.into(), Box::default());
        Self { sample, status, message: None, values, chosen, split: None, details: None }
    }

    pub fn failed(sample: Sample, values: &[f64], error: &anyhow::Error) -> Self {
        let message = Some(format!("{error:#}").into());
        Self { message, ..Self::empty(sample, values, Status::Failed) }
    }

    /// A run before the work, with 1 for whatever it may measure.
    pub fn planned(cell: &Cell, setting: &Setting, measures: &[Measure], draws: bool) -> Self {
        let (learner, is_two) = (&setting.algorithm.declaration, cell.classes().names().len() == 2);
        let is_met = |need: &Need| match need {
            Need::TestRows => cell.planned_test_rows() > 0,
            Need::Weights => setting.is_weighted(cell),
            Need::Groups => cell.file().is_some_and(|file| file.groups.is_some()),
            Need::Generator => cell.distribution().is_some(),
            Need::BayesError => cell.distribution().and_then(Distribution::bayes_error).is_some(),
            Need::TwoClasses => is_two,
            Need::Updates => learner.counts_updates,
            Need::Dual => learner.has_dual,
            Need::Gap => learner.has_dual || learner.has_gap,
            Need::Probabilities => learner.gives_probabilities,
            Need::Rho | Need::WidestPlane => true,
        };
        let ones = |stage| {
            let taken = measures.iter().filter(move |measure| measure.stages.contains(&stage));
            taken.map(|measure| if measure.needs.iter().all(is_met) { 1.0 } else { f64::NAN })
        };
        let step = |_| Step { update: 1, row: Some(0), values: ones(Stage::Step).collect() };
        let details = Details {
            steps: Vec::from_iter(setting.trace.map(step)),
            points: Vec::from_iter(draws.then_some(Point {
                row: 0,
                x: [1.0; 2],
                class: 0,
                support: true,
            })),
            planes: vec![Plane {
                positive: 1,
                negative: Some(0),
                weights: vec![1.0; 2],
                bias: 1.0,
            }],
        };
        let chosen = match is_two {
            true => {
                setting.algorithm.choices().map(|key| (key.name.clone(), Value::Whole(1))).collect()
            }
            false => [multiclass_chosen(Multiclass::Pairs)].into(),
        };
        let values = Vec::from_iter(ones(Stage::Trial).chain(ones(Stage::Run)));
        let empty = Self::empty(Sample::planned(cell, 0), &values, Status::Completed);
        Self { chosen, details: Some(Box::new(details)), ..empty }
    }
}

/// The entry of [`Record::chosen`] that says how several classes were fitted.
pub(super) fn multiclass_chosen(multiclass: Multiclass) -> (String, Value) {
    (MULTICLASS.name().to_owned(), Value::Word(multiclass.name().to_owned()))
}
