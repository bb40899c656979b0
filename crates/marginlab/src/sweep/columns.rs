//! The columns that say which run a row belongs to, and how a measure or a key becomes a column.

use std::borrow::Cow;

use super::record::{Plane, Point, Record, Step};
use crate::experiment::{Cell, Setting};
use crate::keys::{Parameter, Value};
use crate::measures::{Measure, Stage};
use crate::tables::Role::{DataAxis, Identity, Outcome, Sample, SettingAxis};
use crate::tables::{Field, Name, Quantity, Role, Storage};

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
    /// In the table of planes, the plane.
    pub plane: Option<&'a Plane>,
}

type Lookup<T> = Box<dyn Fn(&T) -> Option<Value> + Send + Sync>;

pub(super) enum Source {
    Number(fn(&Run) -> Option<f64>),
    Text(for<'a> fn(&Run<'a>) -> Option<Cow<'a, str>>),
    OfCell(Lookup<Cell>),
    OfSetting(Lookup<Setting>),
    /// A measure, by its place among the values of a record or of a step.
    OfRecord(usize),
    OfStep(usize),
    /// What the run chose for this key.
    Chosen(String),
    /// A formula, which is computed when it is read.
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

    pub fn of(mut self, quantity: Quantity) -> Self {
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
        of_cell("data_checksum", "data checksum", Identity, |cell| cell.checksum.as_deref()),
        whole("trial", "trial", Identity, |run| Some(f64::from(run.trial))),
        whole("fold", "fold", Identity, |run| Some(f64::from(run.trial % run.cell.folds()?))),
        whole("seed", "seed", Identity, |run| Some(run.record.sample.seed as f64)),
        of_setting("algorithm", "algorithm", |setting| &setting.algorithm.declaration.name),
        of_setting("setting", "algorithm", |setting| &setting.name),
    ]
}

/// How a run was weighted and how it ended, which every table has.
#[rustfmt::skip]
pub(super) fn outcome() -> Vec<Definition> {
    vec![
        text("class_weight", "class weight", SettingAxis, |run| Some(run.setting.class_weight(run.cell)?.to_string().into())),
        text("status", "status", Outcome, |run| Some(run.record.status.name().into())),
    ]
}

/// The columns that only one table has, beside its measures.
#[rustfmt::skip]
pub(super) fn own(table: Name) -> Vec<Definition> {
    match table {
        Name::Runs => vec![text("message", "message", Outcome, |run| Some(run.record.message.as_deref()?.into()))],
        Name::Trace => vec![
            whole("update", "update t", Identity, |run| Some(run.step?.update as f64)),
            whole("row", "mistaken row", Outcome, |run| Some(run.step?.row? as f64)),
        ],
        Name::Points => points(),
    }
}

/// The column of the measure whose values stand at this `place` of a record's, or of a step's.
pub(super) fn measured(measure: &Measure, stage: Stage, place: usize) -> Definition {
    let (role, source) = match stage {
        Stage::Trial => (Sample, Source::OfRecord(place)),
        Stage::Run => (Outcome, Source::OfRecord(place)),
        Stage::Step => (Outcome, Source::OfStep(place)),
    };
    Definition::new(&measure.name, &measure.label, role, measure.storage, source)
        .of(measure.quantity)
}

/// The column of the value that runs chose for a key.
pub(super) fn chosen(key: &Parameter, storage: Storage) -> Definition {
    let (name, label) = (format!("{}_chosen", key.name), format!("chosen {}", key.label));
    Definition::new(&name, &label, Outcome, storage, Source::Chosen(key.name.clone()))
}

/// What `planes.parquet` has beside the columns of every table and the weights.
#[rustfmt::skip]
pub(super) fn planes() -> Vec<Definition> {
    vec![
        text("positive_class", "positive class", Identity, |run| Some(class_name(run.cell, run.plane?.positive))),
        text("negative_class", "negative class", Identity, |run| Some(class_name(run.cell, run.plane?.negative?))),
        float("intercept", "b", Outcome, |run| Some(run.plane?.bias)),
    ]
}

#[rustfmt::skip]
fn points() -> Vec<Definition> {
    vec![
        whole("row", "row", Outcome, |run| Some(run.point?.row as f64)),
        float("x1", "x₁", Outcome, |run| Some(run.point?.x[0])),
        float("x2", "x₂", Outcome, |run| Some(run.point?.x[1])),
        whole("y", "label", Outcome, |run| Some(label(run.cell, run.point?.class))),
        text("class", "class", Outcome, |run| run.cell.file().and(Some(class_name(run.cell, run.point?.class)))),
        truth("support", "support vector", Outcome, |run| Some(f64::from(run.point?.support))),
        float("w1", "w₁", Outcome, |run| line(run).filter(|_| run.cell.degree == 1)?.weights.first().copied()),
        float("w2", "w₂", Outcome, |run| line(run).filter(|_| run.cell.degree == 1)?.weights.get(1).copied()),
        float("bias", "b", Outcome, |run| Some(line(run)?.bias)),
        text("weights", "weights", Outcome, |run| Some(serde_json::to_string(&line(run).filter(|_| run.cell.degree > 1)?.weights).ok()?.into())),
    ]
}

/// The plane of a run on two classes.
fn line<'a>(run: &Run<'a>) -> Option<&'a Plane> {
    run.record.details.as_ref()?.planes.first().filter(|_| run.cell.classes().names().len() == 2)
}

fn class_name(cell: &Cell, class: u32) -> Cow<'_, str> {
    cell.classes().names()[class as usize].into()
}

/// −1 or +1 for two classes, and otherwise the class's number.
fn label(cell: &Cell, class: u32) -> f64 {
    if cell.classes().names().len() > 2 { f64::from(class) } else { 2.0 * f64::from(class) - 1.0 }
}
