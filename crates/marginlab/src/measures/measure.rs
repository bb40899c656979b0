//! The declaration of one measure.

use std::sync::Arc;

use anyhow::Result;

use super::{Run, Trial};
use crate::learn::guarded;
use crate::tables::{Quantity, Storage};

type OfTrial = dyn Fn(&Trial) -> Result<Option<f64>> + Send + Sync;
type OfRun = dyn Fn(&Run) -> Result<Option<f64>> + Send + Sync;

#[derive(Clone)]
enum Compute {
    OfTrial(Arc<OfTrial>),
    OfRun(Arc<OfRun>),
}

/// When a measure is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Once for a trial's rows, whatever learns from them. Every table has it.
    Trial,
    /// At the end of a run.
    Run,
    /// At each recorded step of a run.
    Step,
}

/// What a measure cannot do without. A figure of one that no run could have is refused beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Test rows.
    TestRows,
    /// Weights for the rows or the classes.
    Weights,
    /// Groups of rows.
    Groups,
    /// Rows from a generator, which may know their true plane.
    Generator,
    /// A generator that knows its Bayes error.
    BayesError,
    /// Just two classes, and so one plane.
    TwoClasses,
    /// A learner that counts its updates.
    Updates,
    /// A learner with dual weights.
    Dual,
    /// A learner with a duality gap.
    Gap,
    /// A learner that gives probabilities.
    Probabilities,
    /// ρ. An experiment that names the measure waits for that, however long it takes.
    Rho,
    /// The plane with the widest margin.
    WidestPlane,
}

/// Where a measure is worth taking although no figure, finding, summary or formula names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cost {
    /// Everywhere.
    Low,
    /// At the end of a run, but not at each step.
    Moderate,
    /// Nowhere.
    High,
}

/// A number that is taken of every run, and becomes a column.
///
/// ```
/// use marginlab::experiment::Experiment;
/// use marginlab::sweep::{Plan, Silent};
/// use marginlab::tables::Name;
/// use marginlab::{Measure, Registry};
///
/// let largest = Measure::new("largest_weight", |run| {
///     Ok(run.plane().and_then(|plane| plane.weights.iter().map(|w| w.abs()).reduce(f64::max)))
/// });
/// let registry = Registry::default().with_measure(largest)?;
/// let text = "[data]\ngenerator = 'triangular'\n[[algorithm]]\nkind = 'pla'";
/// let experiment = Experiment::parse("own.toml".as_ref(), text.to_owned(), &registry)?;
/// let tables = Plan::new(&experiment, None, &Silent)?.compute(&Silent)?.tables;
/// assert_eq!(tables[Name::Runs].column("largest_weight").number(0), 4.0);
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone)]
pub struct Measure {
    /// Its column.
    pub name: String,
    /// Its name on an axis or in a sentence.
    pub label: String,
    /// Whether it is any number, a count, or a truth, whose mean is a share.
    pub storage: Storage,
    /// What it measures, which settles how it may be summarised.
    pub quantity: Quantity,
    /// When it is taken.
    pub stages: &'static [Stage],
    /// What it needs.
    pub needs: &'static [Need],
    /// Whether it is taken unasked.
    pub cost: Cost,
    /// Its key in `fit --json`, if it has one.
    pub json_key: Option<String>,
    /// Its attribute on the Python estimators, if it has one.
    pub attribute: Option<&'static str>,
    /// Whether a learner's or a generator's key of the same name keeps that column for itself.
    pub gives_way: bool,
    /// As for a [learner](crate::LearnerDeclaration::version).
    pub version: String,
    /// As for a [learner](crate::LearnerDeclaration::is_reusable).
    pub is_reusable: bool,
    compute: Compute,
}

impl Measure {
    /// A measure of a run's result, and of each step that is traced. None is a null. An error or a
    /// panic costs only that value, and goes into the run's `message`.
    pub fn new(
        name: &str,
        compute: impl Fn(&Run) -> Result<Option<f64>> + Send + Sync + 'static,
    ) -> Self {
        let measure = Self::of(name, &[Stage::Run, Stage::Step], Compute::OfRun(Arc::new(compute)));
        Self { json_key: Some(name.to_owned()), ..measure }
    }

    /// A measure of a trial's rows, whatever learns from them.
    pub fn of_trial(
        name: &str,
        compute: impl Fn(&Trial) -> Result<Option<f64>> + Send + Sync + 'static,
    ) -> Self {
        Self::of(name, &[Stage::Trial], Compute::OfTrial(Arc::new(compute)))
    }

    fn of(name: &str, stages: &'static [Stage], compute: Compute) -> Self {
        Self {
            name: name.to_owned(),
            label: name.replace('_', " "),
            storage: Storage::Float,
            quantity: Quantity::Plain,
            stages,
            needs: &[],
            cost: Cost::Low,
            json_key: None,
            attribute: None,
            gives_way: false,
            version: String::new(),
            is_reusable: true,
            compute,
        }
    }

    /// The same, with these words on an axis or in a sentence.
    pub fn labelled(self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self }
    }

    /// The same, as a count or a truth.
    pub fn stored_as(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// The same, as this quantity.
    pub fn of_quantity(self, quantity: Quantity) -> Self {
        Self { quantity, ..self }
    }

    /// The same, with these needs.
    pub fn needing(self, needs: &'static [Need]) -> Self {
        Self { needs, ..self }
    }

    /// The same, at this cost.
    pub fn costing(self, cost: Cost) -> Self {
        Self { cost, ..self }
    }

    /// Whether it is taken at a stage even if nothing names it.
    pub fn is_taken_unasked(&self, stage: Stage) -> bool {
        self.cost == Cost::Low || (self.cost == Cost::Moderate && stage != Stage::Step)
    }

    /// Its value for a trial, and for the run on it if it needs one. None unless it is finite.
    pub fn take(&self, trial: &Trial, run: Option<&Run>) -> Result<Option<f64>> {
        let value = guarded(|| match (&self.compute, run) {
            (Compute::OfTrial(compute), _) => compute(trial),
            (Compute::OfRun(compute), Some(run)) => compute(run),
            (Compute::OfRun(_), None) => Ok(None),
        });
        Ok(value?.filter(|value| value.is_finite()))
    }

    pub(super) fn at(self, stages: &'static [Stage]) -> Self {
        Self { stages, ..self }
    }

    pub(super) fn in_json(self, key: Option<&str>) -> Self {
        Self { json_key: key.map(str::to_owned), ..self }
    }

    pub(super) fn on_estimators(self, attribute: &'static str) -> Self {
        Self { attribute: Some(attribute), ..self }
    }

    pub(super) fn giving_way(self) -> Self {
        Self { gives_way: true, ..self }
    }
}
