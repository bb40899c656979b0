//! The door for learners.

use std::any::Any;
use std::sync::Arc;

use anyhow::{Result, ensure};
use marginlab_core::perceptron::Update;
use marginlab_core::svm::{Curve, DualWeights};
use marginlab_core::{DatasetView, Hyperplane, Matrix, Monitor, Solution};

use super::{FEW_CLASSES, Geometry, Status, Step, Tracer, guarded};
use crate::keys::{Parameter, Refusal, Settings, Value};

/// An algorithm for two classes. Once it is in the [`Registry`](crate::Registry), every command and
/// experiment has it, for several classes too.
///
/// ```
/// use marginlab::core::{Hyperplane, Label};
/// use marginlab::{Fitted, Learner, LearnerDeclaration, Registry, Task};
///
/// /// Always predicts the larger class.
/// struct Majority;
///
/// impl Learner for Majority {
///     fn declare(&self) -> LearnerDeclaration {
///         LearnerDeclaration::new("majority")
///     }
///
///     fn fit(&self, task: Task) -> anyhow::Result<Fitted> {
///         let share = task.data.count(Label::Positive) as f64 / task.data.rows() as f64;
///         Ok(Fitted::plane(Hyperplane::new(vec![0.0; task.data.features()], share - 0.5)))
///     }
/// }
///
/// assert!(Registry::default().with_learner(Majority)?.learner("majority").is_ok());
/// # Ok::<(), anyhow::Error>(())
/// ```
pub trait Learner: Send + Sync {
    /// Its name, its keys and what it can do.
    fn declare(&self) -> LearnerDeclaration;

    /// Refuses settings that make no sense, before any work is done.
    fn check(&self, _settings: &Settings) -> Result<(), Refusal> {
        Ok(())
    }

    /// Refuses a number of features that it cannot take, before any work is done.
    fn check_features(&self, _features: usize) -> Result<(), Refusal> {
        Ok(())
    }

    /// Learns. In a sweep, an error or a panic makes this one run `failed`.
    fn fit(&self, task: Task) -> Result<Fitted>;

    /// If it has a faster way to cross-validate these `values` of a key, the value that asks for that.
    fn tunes_itself(&self, _key: &str, _values: &[Value]) -> Option<Value> {
        None
    }

    /// The most updates that theory allows it on a sample. A count above this stops a sweep.
    fn update_bound(&self, _settings: &Settings, _sample: &Geometry) -> Option<f64> {
        None
    }
}

/// What a learner says of itself.
#[derive(Clone, Debug)]
pub struct LearnerDeclaration {
    /// Its `kind` in experiment files and its `--algorithm`.
    pub name: String,
    /// Its name in prose.
    pub title: String,
    /// Its line in `--help`.
    pub help: String,
    /// Its settings.
    pub keys: Vec<Parameter>,
    /// The keys whose values it may choose for itself, and report in [`Fitted::chosen`].
    pub chooses: Vec<Parameter>,
    /// Its red, green and blue in figures. With none, it is given a colour.
    pub colour: Option<[u8; 3]>,
    /// Whether it heeds the weights of rows. If not, weights are refused.
    pub takes_weights: bool,
    /// Whether it has a use for a seed.
    pub takes_seed: bool,
    /// Whether it shows its steps, through [`Task::step`] or [`Task::observer`].
    pub traces: bool,
    /// Whether it may count its updates.
    pub counts_updates: bool,
    /// Whether its cap is only a budget, at whose end it returns the best weights that it has seen.
    pub keeps_best: bool,
    /// Whether it may return dual weights.
    pub has_dual: bool,
    /// Whether it may return a duality gap, even if it has no dual weights.
    pub has_gap: bool,
    /// Whether its planes' scores are log odds. It then has probabilities, and `log_loss`.
    pub gives_probabilities: bool,
    /// Whether moving all rows only moves its plane. Sparse rows then stay sparse when standardised.
    pub ignores_origin: bool,
    /// For up to so many classes, `multiclass = "auto"` may fit it on each two of them.
    pub most_paired_classes: usize,
    /// Whatever its results depend on beside its settings and the program's own file, such as the
    /// text of a script. Cached runs of another version are not reused.
    pub version: String,
    /// Whether the version is sure to change with its results. If not, its runs are kept only until
    /// their sweep has finished, for resuming it and for merging its shards.
    pub is_reusable: bool,
}

impl LearnerDeclaration {
    /// A learner with no keys.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            title: name.to_owned(),
            help: String::new(),
            keys: Vec::new(),
            chooses: Vec::new(),
            colour: None,
            takes_weights: false,
            takes_seed: true,
            traces: false,
            counts_updates: true,
            keeps_best: false,
            has_dual: true,
            has_gap: false,
            gives_probabilities: false,
            ignores_origin: false,
            most_paired_classes: FEW_CLASSES,
            version: String::new(),
            is_reusable: true,
        }
    }
}

/// What a learner is given.
pub struct Task<'a> {
    /// The training rows. They may all be of one class.
    pub data: &'a DatasetView<'a>,
    /// Each row's group, if they have any. Folds of its own must keep a group on one side.
    pub groups: Option<&'a [u32]>,
    /// Whether its scores will be compared with those of other two-class problems.
    pub is_one_of_several: bool,
    /// A value for each of its keys.
    pub settings: &'a Settings,
    /// What its random choices must come from.
    pub seed: u64,
    /// A long fit polls this, and returns what it has if told to stop.
    pub monitor: &'a dyn Monitor,
    /// Where steps go, if the run is traced.
    pub tracer: Option<&'a Tracer<'a>>,
    /// The same for a learner whose every update is on a row, such as the core's perceptrons.
    pub observer: Option<&'a mut dyn FnMut(Update)>,
}

impl<'a> Task<'a> {
    /// A fit of rows without groups, which nobody traces.
    pub fn new(
        data: &'a DatasetView<'a>,
        settings: &'a Settings,
        seed: u64,
        monitor: &'a dyn Monitor,
    ) -> Self {
        Self {
            data,
            groups: None,
            is_one_of_several: false,
            settings,
            seed,
            monitor,
            tracer: None,
            observer: None,
        }
    }

    /// To be called with the `plane` after each update, from the `number` 1 on, by a learner that
    /// [traces](LearnerDeclaration::traces). It costs next to nothing unless the step is recorded.
    #[inline]
    pub fn step(&self, number: u64, plane: &Hyperplane) {
        if let Some(tracer) = self.tracer {
            tracer.offer(Step::new(number, plane));
        }
    }
}

/// Whatever a learner leaves for [measures](crate::measures::Run::state) to look at.
pub type State = Arc<dyn Any + Send + Sync>;

/// Gives a score for each row: above zero for the positive class.
pub type Scorer = Box<dyn Fn(&Matrix) -> Result<Vec<f64>> + Send + Sync>;

/// What a learner has learned.
pub enum Classifier {
    /// A plane, which has margins, can be drawn, and can be saved as a model.
    Plane(Hyperplane),
    /// Anything else.
    Other(Scorer),
}

impl Classifier {
    /// The score of every row.
    pub fn scores(&self, rows: &Matrix) -> Result<Vec<f64>> {
        let scores = match self {
            Self::Plane(plane) => plane.try_scores(rows)?,
            Self::Other(scorer) => guarded(|| scorer(rows))?,
        };
        let (found, rows) = (scores.len(), rows.rows());
        ensure!(found == rows, "it gave {found} scores for {rows} rows");
        ensure!(!scores.iter().any(|score| score.is_nan()), "it gave a score that is not a number");
        Ok(scores)
    }
}

/// What a learner found. A field that does not apply to it is none.
pub struct Fitted {
    /// How it ended.
    pub status: Status,
    /// The classifier, unless it found none.
    pub classifier: Option<Classifier>,
    /// The updates made.
    pub updates: Option<u64>,
    /// How many scores of rows it took, by the textbook's count.
    pub rows_scored: Option<u64>,
    /// It lifted each row x to (lift, x). With 0, its plane goes through the origin.
    pub lift: f64,
    /// The value of what it minimises.
    pub objective: Option<f64>,
    /// The relative duality gap.
    pub gap: Option<f64>,
    /// The dual weights.
    pub dual: Option<DualWeights>,
    /// The C that was used.
    pub c: Option<f64>,
    /// What cross-validation found, if it chose C.
    pub curve: Option<Curve>,
    /// The ceiling on the margin, where no separating plane was found.
    pub margin_at_most: Option<f64>,
    /// The weights of a point in both classes' hulls, where they meet.
    pub witness: Option<DualWeights>,
    /// The time of the fit alone, where the learner knows it better than its caller.
    pub seconds: Option<f64>,
    /// The keys whose values were chosen during the fit. Each is the column `KEY_chosen`.
    pub chosen: Vec<(String, Value)>,
    /// Anything more that measures may want.
    pub state: Option<State>,
}

impl Fitted {
    /// A completed fit of this plane.
    pub fn plane(plane: Hyperplane) -> Self {
        Self::new(Status::Completed, Some(Classifier::Plane(plane)))
    }

    /// A completed fit of a classifier that is no plane.
    pub fn scorer(scores: impl Fn(&Matrix) -> Result<Vec<f64>> + Send + Sync + 'static) -> Self {
        Self::new(Status::Completed, Some(Classifier::Other(Box::new(scores))))
    }

    /// The status, the plane and the gap of one of the core's solutions.
    pub fn of(solution: &impl Solution) -> Self {
        let classifier = solution.plane().cloned().map(Classifier::Plane);
        Self { gap: solution.gap(), ..Self::new(solution.status().into(), classifier) }
    }

    /// What a fit that ended at this step would be.
    pub(super) fn at(step: &Step) -> Self {
        let Step { number, plane, kept, lift, seconds, ref state, .. } = *step;
        let fitted = Self::plane(kept.unwrap_or(plane).clone());
        Self { updates: Some(number), lift, seconds, state: state.clone(), ..fitted }
    }

    fn new(status: Status, classifier: Option<Classifier>) -> Self {
        Self {
            status,
            classifier,
            updates: None,
            rows_scored: None,
            lift: 1.0,
            objective: None,
            gap: None,
            dual: None,
            c: None,
            curve: None,
            margin_at_most: None,
            witness: None,
            seconds: None,
            chosen: Vec::new(),
            state: None,
        }
    }

    /// Whether it proved that no plane separates the classes, with a bias or without.
    pub fn proves_overlap(&self) -> bool {
        self.status == Status::NotSeparable && self.lift != 0.0
    }

    /// The classifier, if it is a plane.
    pub fn hyperplane(&self) -> Option<&Hyperplane> {
        match self.classifier.as_ref()? {
            Classifier::Plane(plane) => Some(plane),
            Classifier::Other(_) => None,
        }
    }
}
