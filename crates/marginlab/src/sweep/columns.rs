//! Every column of the stored tables: its name, its words in a figure, and where it comes from.

use marginlab_core::theory;

use crate::experiment::{Cell, Holdout, Origin, Setting};
use crate::learn::Price;
use crate::sweep::{Point, Record, Step};
use crate::tables::{
    Column, Derivation, Field, Legend, Name, Numeric, Quantity, Role, Storage, Table, Tables,
};
use rayon::prelude::*;
use std::sync::Arc;

/// What one row of a table is made from.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    /// The experiment's name.
    pub experiment: &'a str,
    /// The data set's parameters.
    pub cell: &'a Cell,
    /// The learner.
    pub setting: &'a Setting,
    /// The trial, from 0.
    pub trial: u32,
    /// What was measured.
    pub record: &'a Record,
    /// In the trace, the update.
    pub step: Option<&'a Step>,
    /// In the table of points, the training row.
    pub point: Option<&'a Point>,
}

enum Source {
    Stored(Numeric, fn(&Run) -> Option<f64>),
    Text(for<'a> fn(&Run<'a>) -> Option<&'a str>),
    /// Computed from two stored columns when an experiment asks for it.
    Derived([&'static str; 2], fn(f64, f64) -> f64),
}

/// A column's definition.
struct Definition {
    /// Its name in tables and experiment files.
    pub name: &'static str,
    /// Its name on an axis or in a sentence.
    pub label: &'static str,
    source: Source,
}

const fn float(
    name: &'static str,
    label: &'static str,
    get: fn(&Run) -> Option<f64>,
) -> Definition {
    Definition { name, label, source: Source::Stored(Numeric::Float, get) }
}

const fn whole(
    name: &'static str,
    label: &'static str,
    get: fn(&Run) -> Option<f64>,
) -> Definition {
    Definition { name, label, source: Source::Stored(Numeric::Integer, get) }
}

const fn truth(
    name: &'static str,
    label: &'static str,
    get: fn(&Run) -> Option<f64>,
) -> Definition {
    Definition { name, label, source: Source::Stored(Numeric::Boolean, get) }
}

const fn text(
    name: &'static str,
    label: &'static str,
    get: for<'a> fn(&Run<'a>) -> Option<&'a str>,
) -> Definition {
    Definition { name, label, source: Source::Text(get) }
}

const fn derived(
    name: &'static str,
    label: &'static str,
    from: [&'static str; 2],
    get: fn(f64, f64) -> f64,
) -> Definition {
    Definition { name, label, source: Source::Derived(from, get) }
}

/// Which run a row belongs to, and the facts of its sample. Every table starts with these.
#[rustfmt::skip]
const IDENTITY: &[Definition] = &[
    text("experiment", "experiment", |run| Some(run.experiment)),
    text("part", "part", |run| run.cell.part.as_deref()),
    text("generator", "generator", |run| run.cell.generator()),
    text("file", "file", |run| run.cell.file()),
    whole("rows", "training rows", |run| Some(run.record.sample.rows as f64)),
    whole("test_rows", "test rows", |run| Some(run.record.sample.test_rows as f64).filter(|&rows| rows > 0.0)),
    whole("dimension", "dimension", |run| Some(run.cell.shape().1 as f64)),
    float("margin", "planted margin", |run| run.cell.margin()),
    float("noise", "noise rate", |run| Some(run.cell.planted()?.noise)),
    text("noise_kind", "noise kind", |run| run.cell.noise_kind()),
    float("shift", "shift", |run| Some(run.cell.planted()?.shift)),
    whole("trial", "trial", |run| Some(f64::from(run.trial))),
    text("holdout", "test rows from", |run| match &run.cell.origin { Origin::File(file) => match file.holdout { Holdout::Nothing => None, Holdout::File(_) => Some("file"), Holdout::Fraction(_) => Some("fraction"), Holdout::Folds(_) => Some("folds") }, Origin::Synthetic(..) => None }),
    whole("fold", "fold", |run| match &run.cell.origin { Origin::File(file) => match file.holdout { Holdout::Folds(count) => Some(f64::from(run.trial % count)), _ => None }, Origin::Synthetic(..) => None }),
    whole("seed", "seed", |run| Some(run.record.sample.seed as f64)),
    text("algorithm", "algorithm", |run| Some(run.setting.learner.kind.name())),
    text("setting", "algorithm", |run| Some(&run.setting.name)),
    text("order", "order", |run| Some(run.setting.learner.settings.order?.name())),
    whole("max_updates", "update budget", |run| Some(run.setting.learner.settings.max_updates? as f64)),
    float("tolerance", "tolerance", |run| run.setting.learner.settings.tolerance),
    float("c", "C", |run| if let Price::Fixed(c) = run.setting.learner.settings.c? { Some(c) } else { None }),
    float("c_chosen", "chosen C", |run| Some(run.record.c_chosen)),
    truth("separable", "separable share", |run| run.record.sample.separable.map(f64::from)),
    float("radius", "R", |run| Some(run.record.sample.radius)),
    float("rho", "ρ", |run| Some(run.record.sample.rho)),
    float("bound", "R²/ρ²", |run| Some(run.record.sample.bound)),
    float("planted_bound", "planted bound", |run| Some(run.record.sample.planted_bound)),
    text("status", "status", |run| Some(run.record.status.name())),
    derived("cover", "Cover's formula", ["rows", "dimension"], |rows, d| theory::cover_share(rows as usize, d as usize)),
    derived("triangular", "(4ᵐ − 1)/3", ["dimension"; 2], |d, _| (4f64.powf(d + 1.0) - 1.0) / 3.0),
];

#[rustfmt::skip]
const RUNS: &[Definition] = &[
    whole("updates", "update count", |run| Some(run.record.updates)),
    float("achieved_margin", "achieved margin", |run| Some(run.record.achieved_margin)),
    whole("support_vectors", "support vector count", |run| Some(run.record.support_vectors)),
    float("gap", "duality gap", |run| Some(run.record.gap)),
    float("train_error", "training error", |run| Some(run.record.train_error)),
    float("test_error", "test error", |run| Some(run.record.test_error)),
    float("noisy_test_error", "noisy test error", |run| Some(run.record.noisy_test_error)),
    float("seconds", "fit time in seconds", |run| Some(run.record.seconds)),
    derived("support_share", "support vectors per row", ["support_vectors", "rows"], |count, rows| count / rows),
];

#[rustfmt::skip]
const TRACE: &[Definition] = &[
    whole("update", "update t", |run| Some(run.step?.update as f64)),
    whole("row", "mistaken row", |run| Some(run.step?.row as f64)),
    float("alignment", "w_f·w_t", |run| Some(run.step?.alignment)),
    float("squared_norm", "‖w_t‖²", |run| Some(run.step?.squared_norm)),
    float("cosine", "cos(w_f, w_t)", |run| Some(run.step?.alignment / run.step?.squared_norm.sqrt())),
    float("train_error", "training error", |run| Some(run.step?.train_error)),
    float("test_error", "test error", |run| Some(run.step?.test_error)),
    float("w1", "w₁", |run| Some(run.step?.line[0])),
    float("w2", "w₂", |run| Some(run.step?.line[1])),
    float("bias", "b", |run| Some(run.step?.line[2])),
    derived("alignment_floor", "tρ", ["update", "rho"], |t, rho| t * rho),
    derived("norm_ceiling", "tR²", ["update", "radius"], |t, radius| t * radius * radius),
    derived("cosine_floor", "√t·ρ/R", ["update", "bound"], |t, bound| (t / bound).sqrt()),
];

const ACCURACIES: &[Definition] = &[
    derived("train_accuracy", "training accuracy", ["train_error"; 2], |error, _| 1.0 - error),
    derived("test_accuracy", "test accuracy", ["test_error"; 2], |error, _| 1.0 - error),
];

#[rustfmt::skip]
const POINTS: &[Definition] = &[
    whole("row", "row", |run| Some(run.point?.row as f64)),
    float("x1", "x₁", |run| Some(run.point?.x[0])),
    float("x2", "x₂", |run| Some(run.point?.x[1])),
    whole("y", "label", |run| Some(if run.point?.positive { 1.0 } else { -1.0 })),
    truth("support", "support vector", |run| Some(f64::from(run.point?.support))),
    float("w1", "w₁", |run| Some(run.record.details.as_ref()?.line[0])),
    float("w2", "w₂", |run| Some(run.record.details.as_ref()?.line[1])),
    float("bias", "b", |run| Some(run.record.details.as_ref()?.line[2])),
];

fn definitions(table: Name) -> impl Iterator<Item = &'static Definition> {
    let own = match table {
        Name::Runs => [RUNS, ACCURACIES],
        Name::Trace => [TRACE, ACCURACIES],
        Name::Points => [POINTS, &[]],
    };
    IDENTITY.iter().chain(own.into_iter().flatten())
}

/// The columns of a table, stored and derived.
pub fn fields(table: Name) -> Vec<Field> {
    let field = |definition: &Definition| {
        let name = definition.name;
        let (storage, derivation) = match definition.source {
            Source::Stored(Numeric::Float, _) => (Storage::Float, None),
            Source::Stored(Numeric::Integer, _) => (Storage::Integer, None),
            Source::Stored(Numeric::Boolean, _) => (Storage::Boolean, None),
            Source::Text(_) => (Storage::Text, None),
            Source::Derived(from, value) => (Storage::Float, Some(Derivation { from, value })),
        };
        let role = match name {
            "experiment" | "trial" | "seed" | "algorithm" | "setting" | "holdout" | "fold"
            | "update" => Role::Identity,
            "part" | "generator" | "file" | "rows" | "test_rows" | "dimension" | "margin"
            | "noise" | "noise_kind" | "shift" => Role::DataAxis,
            "order" | "max_updates" | "tolerance" | "c" => Role::SettingAxis,
            "separable" | "radius" | "rho" | "bound" | "planted_bound" | "cover" | "triangular" => {
                Role::Sample
            }
            _ => Role::Outcome,
        };
        let quantity = match name {
            "train_error" | "test_error" | "noisy_test_error" | "train_accuracy"
            | "test_accuracy" => Quantity::Rate,
            "updates" | "seconds" => Quantity::Effort,
            _ => Quantity::Plain,
        };
        Field {
            name: name.to_owned(),
            label: definition.label.to_owned(),
            storage,
            role,
            quantity,
            derivation,
        }
    };
    definitions(table).map(field).collect()
}

/// The tables of finished runs.
pub(super) fn tables(runs: &[Run], legend: &Arc<Legend>) -> Tables {
    let detailed = || runs.iter().filter_map(|run| Some((run, run.record.details.as_deref()?)));
    let steps = detailed().flat_map(|(run, details)| {
        details.steps.iter().map(|step| Run { step: Some(step), ..*run })
    });
    let points = detailed().flat_map(|(run, details)| {
        details.points.iter().map(|point| Run { point: Some(point), ..*run })
    });
    Tables::new([
        gather(Name::Runs, runs, legend),
        gather(Name::Trace, &Vec::from_iter(steps), legend),
        gather(Name::Points, &Vec::from_iter(points), legend),
    ])
}

/// Whatever is not finite becomes null.
fn gather(name: Name, runs: &[Run], legend: &Arc<Legend>) -> Table {
    let finite = |value: Option<f64>| value.filter(|value| value.is_finite()).unwrap_or(f64::NAN);
    let column = |definition: &&Definition| {
        let column = match definition.source {
            Source::Stored(kind, get) => {
                Column::Numbers(kind, runs.iter().map(|run| finite(get(run))).collect())
            }
            Source::Text(get) => Column::texts(runs.iter().map(get)),
            Source::Derived(..) => return None,
        };
        Some((definition.name, column))
    };
    let columns: Vec<_> = Vec::from_iter(definitions(name)).par_iter().filter_map(column).collect();
    let mut table = Table::new(runs.len(), fields(name), legend.clone());
    columns.into_iter().for_each(|(name, column)| table.insert(name, column));
    table
}
