//! Every column of the stored tables: its name, its words in a figure, and where it comes from.

use marginlab_core::theory;

use super::{Column, Name, Numeric, Table};
use crate::experiment::{Cell, Setting};
use crate::learner::Price;
use crate::sweep::{Point, Record, Step};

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
pub struct Field {
    /// Its name in tables and experiment files.
    pub name: &'static str,
    /// Its name on an axis or in a sentence.
    pub label: &'static str,
    source: Source,
}

const fn float(name: &'static str, label: &'static str, get: fn(&Run) -> Option<f64>) -> Field {
    Field { name, label, source: Source::Stored(Numeric::Float, get) }
}

const fn whole(name: &'static str, label: &'static str, get: fn(&Run) -> Option<f64>) -> Field {
    Field { name, label, source: Source::Stored(Numeric::Integer, get) }
}

const fn truth(name: &'static str, label: &'static str, get: fn(&Run) -> Option<f64>) -> Field {
    Field { name, label, source: Source::Stored(Numeric::Boolean, get) }
}

const fn text(
    name: &'static str,
    label: &'static str,
    get: for<'a> fn(&Run<'a>) -> Option<&'a str>,
) -> Field {
    Field { name, label, source: Source::Text(get) }
}

const fn derived(
    name: &'static str,
    label: &'static str,
    from: [&'static str; 2],
    get: fn(f64, f64) -> f64,
) -> Field {
    Field { name, label, source: Source::Derived(from, get) }
}

/// The columns that, with `trial`, tell data sets apart.
pub const DATA_AXES: [&str; 10] = [
    "part",
    "generator",
    "file",
    "rows",
    "test_rows",
    "dimension",
    "margin",
    "noise",
    "noise_kind",
    "shift",
];

/// Which run a row belongs to, and the facts of its sample. Every table starts with these.
#[rustfmt::skip]
const IDENTITY: &[Field] = &[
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
const RUNS: &[Field] = &[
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
const TRACE: &[Field] = &[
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

const ACCURACIES: &[Field] = &[
    derived("train_accuracy", "training accuracy", ["train_error"; 2], |error, _| 1.0 - error),
    derived("test_accuracy", "test accuracy", ["test_error"; 2], |error, _| 1.0 - error),
];

#[rustfmt::skip]
const POINTS: &[Field] = &[
    whole("row", "row", |run| Some(run.point?.row as f64)),
    float("x1", "x₁", |run| Some(run.point?.x[0])),
    float("x2", "x₂", |run| Some(run.point?.x[1])),
    whole("y", "label", |run| Some(if run.point?.positive { 1.0 } else { -1.0 })),
    truth("support", "support vector", |run| Some(f64::from(run.point?.support))),
    float("w1", "w₁", |run| Some(run.record.details.as_ref()?.line[0])),
    float("w2", "w₂", |run| Some(run.record.details.as_ref()?.line[1])),
    float("bias", "b", |run| Some(run.record.details.as_ref()?.line[2])),
];

/// The columns of a table, stored and derived.
pub fn fields(table: Name) -> impl Iterator<Item = &'static Field> {
    let own = match table {
        Name::Runs => [RUNS, ACCURACIES],
        Name::Trace => [TRACE, ACCURACIES],
        Name::Points => [POINTS, &[]],
    };
    IDENTITY.iter().chain(own.into_iter().flatten())
}

/// Whether a column describes the data set, whatever a learner made of it.
pub fn is_of_the_sample(name: &str) -> bool {
    IDENTITY.iter().any(|field| field.name == name)
}

/// A column's name on an axis or in a sentence.
pub fn label(name: &str) -> &str {
    let mut all = Name::ALL.into_iter().flat_map(fields);
    all.find(|field| field.name == name).map_or(name, |field| field.label)
}

impl Field {
    /// Whether it holds numbers or truths, which can be averaged.
    pub fn is_numeric(&self) -> bool {
        !matches!(self.source, Source::Text(_))
    }

    /// Whether it is in the file.
    pub fn is_stored(&self) -> bool {
        !matches!(self.source, Source::Derived(..))
    }

    /// A stored column, from the runs. Whatever is not finite becomes null.
    pub(super) fn gather(&self, runs: &[Run]) -> Option<Column> {
        let finite =
            |value: Option<f64>| value.filter(|value| value.is_finite()).unwrap_or(f64::NAN);
        match self.source {
            Source::Stored(kind, get) => {
                Some(Column::Numbers(kind, runs.iter().map(|run| finite(get(run))).collect()))
            }
            Source::Text(get) => Some(Column::texts(runs.iter().map(get))),
            Source::Derived(..) => None,
        }
    }

    /// A derived column, from the stored ones.
    pub(super) fn derive(&self, table: &Table) -> Option<Column> {
        let Source::Derived(from, get) = self.source else { return None };
        let [a, b] = from.map(|name| table.column(name));
        Some(Column::Numbers(
            Numeric::Float,
            (0..table.rows()).map(|row| get(a.number(row), b.number(row))).collect(),
        ))
    }
}
