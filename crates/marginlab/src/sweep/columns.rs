//! Every column of the stored tables: its name, its words in a figure, and where it comes from.

use std::borrow::Cow;

use marginlab_core::theory;

use super::record::{Point, Record, Step};
use crate::experiment::{Cell, Setting};
use crate::keys::Value;
use crate::tables::Quantity::{ClassRate, Effort, Rate, Share, Time, TrainingRate};
use crate::tables::Role::{DataAxis, Identity, Outcome, Sample, SettingAxis};
use crate::tables::{Derivation, Field, Quantity, Role, Storage};

/// What one row of a table is made from.
#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub cell: &'a Cell,
    pub setting: &'a Setting,
    /// The places of those two in the experiment.
    pub places: (u32, u32),
    pub trial: u32,
    pub record: &'a Record,
    /// In the trace, the update.
    pub step: Option<&'a Step>,
    /// In the table of points, the training row.
    pub point: Option<&'a Point>,
}

type Lookup<T> = Box<dyn Fn(&T) -> Option<Value> + Send + Sync>;

pub(super) enum Source {
    Number(fn(&Run) -> Option<f64>),
    Text(for<'a> fn(&Run<'a>) -> Option<Cow<'a, str>>),
    OfCell(Lookup<Cell>),
    OfSetting(Lookup<Setting>),
    /// Computed from two stored columns when an experiment asks for it.
    Derived,
}

/// A column's definition, and how it is filled.
pub(super) struct Definition {
    pub field: Field,
    pub source: Source,
}

impl Definition {
    pub fn new(name: &str, label: &str, role: Role, storage: Storage, source: Source) -> Self {
        let (name, label) = (name.to_owned(), label.to_owned());
        Self {
            field: Field {
                name,
                label,
                storage,
                role,
                quantity: Quantity::Plain,
                derivation: None,
            },
            source,
        }
    }

    fn of(mut self, quantity: Quantity) -> Self {
        self.field.quantity = quantity;
        self
    }
}

fn float(name: &str, label: &str, role: Role, get: fn(&Run) -> Option<f64>) -> Definition {
    Definition::new(name, label, role, Storage::Float, Source::Number(get))
}

fn whole(name: &str, label: &str, role: Role, get: fn(&Run) -> Option<f64>) -> Definition {
    Definition::new(name, label, role, Storage::Integer, Source::Number(get))
}

fn truth(name: &str, label: &str, role: Role, get: fn(&Run) -> Option<f64>) -> Definition {
    Definition::new(name, label, role, Storage::Boolean, Source::Number(get))
}

fn text(
    name: &str,
    label: &str,
    role: Role,
    get: for<'a> fn(&Run<'a>) -> Option<Cow<'a, str>>,
) -> Definition {
    Definition::new(name, label, role, Storage::Text, Source::Text(get))
}

fn of_cell(name: &str, label: &str, role: Role, get: fn(&Cell) -> Option<&str>) -> Definition {
    let lookup = move |cell: &Cell| Some(Value::Word(get(cell)?.to_owned()));
    Definition::new(name, label, role, Storage::Text, Source::OfCell(Box::new(lookup)))
}

fn of_setting(name: &str, label: &str, get: fn(&Setting) -> &str) -> Definition {
    let lookup = move |setting: &Setting| Some(Value::Word(get(setting).to_owned()));
    Definition::new(name, label, Identity, Storage::Text, Source::OfSetting(Box::new(lookup)))
}

fn derived(
    name: &str,
    label: &str,
    role: Role,
    from: [&'static str; 2],
    value: fn(f64, f64) -> f64,
) -> Definition {
    let mut definition = Definition::new(name, label, role, Storage::Float, Source::Derived);
    definition.field.derivation = Some(Derivation { from, value });
    definition
}

/// A count of 0 is one that does not apply.
fn some(count: u32) -> Option<f64> {
    (count > 0).then_some(f64::from(count))
}

/// Where the rows came from. The generators' keys follow these.
#[rustfmt::skip]
pub(super) fn origin(experiment: &str) -> Vec<Definition> {
    let name = Value::Word(experiment.to_owned());
    vec![
        Definition::new("experiment", "experiment", Identity, Storage::Text, Source::OfSetting(Box::new(move |_| Some(name.clone())))),
        of_cell("part", "part", DataAxis, |cell| cell.part.as_deref()),
        of_cell("generator", "generator", DataAxis, |cell| Some(&cell.distribution()?.declaration.name)),
        of_cell("file", "file", DataAxis, |cell| Some(&cell.file()?.name)),
        whole("rows", "training rows", DataAxis, |run| some(run.record.sample.rows)),
        whole("test_rows", "test rows", DataAxis, |run| some(run.record.sample.test_rows)),
        whole("dimension", "dimension", DataAxis, |run| some(run.record.sample.dimension)),
    ]
}

/// Which run a row belongs to. The learners' keys follow these.
#[rustfmt::skip]
pub(super) fn identity() -> Vec<Definition> {
    vec![
        whole("degree", "degree", DataAxis, |run| some(run.cell.degree)),
        of_cell("holdout", "holdout", Identity, |cell| cell.file()?.holdout.name()),
        whole("trial", "trial", Identity, |run| Some(f64::from(run.trial))),
        whole("fold", "fold", Identity, |run| Some(f64::from(run.trial % run.cell.folds()?))),
        whole("seed", "seed", Identity, |run| Some(run.record.sample.seed as f64)),
        of_setting("algorithm", "algorithm", |setting| &setting.algorithm.declaration.name),
        of_setting("setting", "algorithm", |setting| &setting.name),
    ]
}

/// The facts of a run's sample, which every table has.
#[rustfmt::skip]
pub(super) fn facts() -> Vec<Definition> {
    vec![
        text("class_weight", "class weight", SettingAxis, |run| Some(run.setting.class_weight(run.cell)?.to_string().into())),
        float("c_chosen", "chosen C", Outcome, |run| Some(run.record.c_chosen)),
        text("multiclass_chosen", "chosen multiclass", Outcome, |run| Some(run.record.multiclass_chosen?.name().into())),
        truth("separable", "separable share", Sample, |run| run.record.sample.separable.map(f64::from)),
        float("radius", "R", Sample, |run| Some(run.record.sample.radius)),
        float("rho", "ρ", Sample, |run| Some(run.record.sample.rho)),
        float("bound", "R²/ρ²", Sample, |run| Some(run.record.sample.bound)),
        float("planted_bound", "planted bound", Sample, |run| Some(run.record.sample.planted_bound)),
        float("svm_margin", "widest margin", Sample, |run| Some(run.record.sample.svm_margin)),
        float("bayes_error", "Bayes error", Sample, |run| Some(run.record.sample.bayes_error)).of(Share),
        whole("rarest_test_rows", "test rows of the rarest class", Sample, |run| some(run.record.sample.rarest_test_rows)),
        whole("groups", "effective groups", Sample, |run| run.cell.file()?.tested_groups),
        text("status", "status", Outcome, |run| Some(run.record.status.name().into())),
        derived("cover", "Cover's formula", Sample, ["rows", "dimension"], |rows, d| theory::cover_share(rows as usize, d as usize)).of(Share),
        derived("triangular", "(4ᵐ − 1)/3", Sample, ["dimension"; 2], |d, _| (4f64.powf(d + 1.0) - 1.0) / 3.0),
    ]
}

#[rustfmt::skip]
pub(super) fn runs() -> Vec<Definition> {
    let own = [
        text("message", "message", Outcome, |run| Some(run.record.message.as_deref()?.into())),
        whole("updates", "update count", Outcome, |run| Some(run.record.updates)).of(Effort),
        float("update_bound", "update bound", Outcome, |run| Some(run.record.update_bound)),
        whole("rows_scored", "rows scored", Outcome, |run| Some(run.record.rows_scored)).of(Effort),
        float("achieved_margin", "achieved margin", Outcome, |run| Some(run.record.achieved_margin)),
        float("lifted_margin", "lifted margin", Outcome, |run| Some(run.record.lifted_margin)),
        whole("support_vectors", "support vector count", Outcome, |run| Some(run.record.support_vectors)),
        float("gap", "duality gap", Outcome, |run| Some(run.record.gap)),
        truth("predicts_one_class", "one-class share", Outcome, |run| run.record.predicts_one_class.map(f64::from)),
        float("train_error", "training error", Outcome, |run| Some(run.record.train_error)).of(TrainingRate),
        float("test_error", "test error", Outcome, |run| Some(run.record.test_error)).of(Rate),
        float("weighted_train_error", "weighted training error", Outcome, |run| Some(run.record.weighted_train_error)).of(TrainingRate),
        float("weighted_test_error", "weighted test error", Outcome, |run| Some(run.record.weighted_test_error)).of(ClassRate),
        float("noisy_test_error", "noisy test error", Outcome, |run| Some(run.record.noisy_test_error)).of(Rate),
        float("balanced_error", "balanced error", Outcome, |run| Some(run.record.balanced_error)).of(ClassRate),
        float("auc", "AUC", Outcome, |run| Some(run.record.auc)).of(ClassRate),
        float("seconds", "fit time in seconds", Outcome, |run| Some(run.record.seconds)).of(Time),
        derived("support_share", "support vectors per row", Outcome, ["support_vectors", "rows"], |count, rows| count / rows).of(Share),
        derived("balanced_accuracy", "balanced accuracy", Outcome, ["balanced_error"; 2], |error, _| 1.0 - error).of(ClassRate),
    ];
    own.into_iter().chain(from_errors()).collect()
}

#[rustfmt::skip]
pub(super) fn trace() -> Vec<Definition> {
    let own = [
        whole("update", "update t", Identity, |run| Some(run.step?.update as f64)),
        whole("row", "mistaken row", Outcome, |run| Some(run.step?.row as f64)),
        float("alignment", "w_f·w_t", Outcome, |run| Some(run.step?.alignment)),
        float("squared_norm", "‖w_t‖²", Outcome, |run| Some(run.step?.squared_norm)),
        float("cosine", "cos(w_f, w_t)", Outcome, |run| Some(run.step?.alignment / run.step?.squared_norm.sqrt())),
        float("train_error", "training error", Outcome, |run| Some(run.step?.train_error)).of(TrainingRate),
        float("test_error", "test error", Outcome, |run| Some(run.step?.test_error)).of(Rate),
        float("w1", "w₁", Outcome, |run| Some(run.step?.line[0])),
        float("w2", "w₂", Outcome, |run| Some(run.step?.line[1])),
        float("bias", "b", Outcome, |run| Some(run.step?.line[2])),
        derived("alignment_floor", "tρ", Outcome, ["update", "rho"], |t, rho| t * rho),
        derived("norm_ceiling", "tR²", Outcome, ["update", "radius"], |t, radius| t * radius * radius),
        derived("cosine_floor", "√t·ρ/R", Outcome, ["update", "bound"], |t, bound| (t / bound).sqrt()),
    ];
    own.into_iter().chain(from_errors()).collect()
}

#[rustfmt::skip]
fn from_errors() -> [Definition; 3] {
    [
        derived("train_accuracy", "training accuracy", Outcome, ["train_error"; 2], |error, _| 1.0 - error).of(TrainingRate),
        derived("test_accuracy", "test accuracy", Outcome, ["test_error"; 2], |error, _| 1.0 - error).of(Rate),
        derived("excess_error", "error above the Bayes error", Outcome, ["test_error", "bayes_error"], |error, bayes| error - bayes),
    ]
}

#[rustfmt::skip]
pub(super) fn points() -> Vec<Definition> {
    vec![
        whole("row", "row", Outcome, |run| Some(run.point?.row as f64)),
        float("x1", "x₁", Outcome, |run| Some(run.point?.x[0])),
        float("x2", "x₂", Outcome, |run| Some(run.point?.x[1])),
        whole("y", "label", Outcome, |run| Some(label(run.cell, run.point?.class))),
        text("class", "class", Outcome, |run| Some(run.cell.file()?.classes.names()[run.point?.class as usize].into())),
        truth("support", "support vector", Outcome, |run| Some(f64::from(run.point?.support))),
        float("w1", "w₁", Outcome, |run| Some(run.record.details.as_ref()?.line[0])),
        float("w2", "w₂", Outcome, |run| Some(run.record.details.as_ref()?.line[1])),
        float("bias", "b", Outcome, |run| Some(run.record.details.as_ref()?.line[2])),
        text("weights", "weights", Outcome, |run| Some(run.record.details.as_ref()?.monomial_weights.as_deref()?.into())),
    ]
}

/// −1 or +1 for two classes, and otherwise the class's number.
fn label(cell: &Cell, class: u32) -> f64 {
    if cell.classes().names().len() > 2 { f64::from(class) } else { 2.0 * f64::from(class) - 1.0 }
}
