//! A learner with checked settings, and the one place that calls it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use marginlab_core::perceptron::Update;
use marginlab_core::svm::Metric;
use marginlab_core::{Dataset, Label, Unwatched};
use marginlab_io::panics;

use super::builtin::INTERCEPT;
use super::tuning::Tuning;
use super::{Fitted, Geometry, Known, Learner, LearnerDeclaration, Status, Step, Task};
use crate::keys::{Grid, Parameter, Refusal, Settings, Value};

/// More combinations of tuned values than this can only be a slip.
const MOST_CANDIDATES: usize = 100_000;

/// A learner with checked settings.
///
/// ```
/// use marginlab::Registry;
/// use marginlab::core::{Matrix, Unwatched};
/// use marginlab::io::input::Examples;
/// use marginlab::learn::{Preparation, Prepared, Status};
///
/// let matrix = Matrix::dense(2, 1, vec![1.0, 2.0])?;
/// let examples = Examples { matrix, classes: vec![0, 1], weights: None, gaps: Vec::new() };
/// let prepared = Prepared::new(&examples, 2, Preparation::default())?;
/// let pla = Registry::default().algorithm("pla", [])?;
/// let trained = pla.train(&prepared, None, 0, &Unwatched)?;
/// assert_eq!((trained.status(), trained.updates()), (Status::Converged, Some(13)));
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone)]
pub struct Algorithm {
    learner: Arc<dyn Learner>,
    /// What the learner says of itself.
    pub declaration: Arc<LearnerDeclaration>,
    /// A value for each of its keys. That of a tuned key only names its candidates.
    pub settings: Settings,
    tuning: Option<Arc<Tuning>>,
}

impl Algorithm {
    pub(crate) fn new(
        learner: Arc<dyn Learner>,
        declaration: Arc<LearnerDeclaration>,
        settings: Settings,
    ) -> Result<Self, Refusal> {
        learner.check(&settings)?;
        let declaration = under(&settings, declaration);
        Ok(Self { learner, declaration, settings, tuning: None })
    }

    /// The same, choosing among some values of each of the `tuned` keys by the least `metric` on
    /// held-out training rows.
    pub(crate) fn tuned(
        learner: Arc<dyn Learner>,
        declaration: Arc<LearnerDeclaration>,
        settings: Settings,
        tuned: &[(&str, &[Value])],
        metric: Metric,
    ) -> Result<Self, Refusal> {
        let grid = Grid::new(&declaration.keys, |key| {
            Ok::<_, Refusal>(match tuned.iter().find(|(name, _)| *name == key.name) {
                Some((name, values)) => {
                    let faster = learner.tunes_itself(name, values).filter(|_| tuned.len() == 1);
                    faster.map_or_else(|| values.to_vec(), |value| vec![value])
                }
                None => Vec::from_iter(settings.value(&key.name).cloned()),
            })
        })?;
        if grid.size() > MOST_CANDIDATES {
            let message =
                format!("cv has more than {MOST_CANDIDATES} combinations of values to try");
            return Err(Refusal::of(tuned[0].0, message));
        }
        let candidates = Vec::from_iter(grid.combinations());
        candidates.iter().try_for_each(|candidate| learner.check(candidate))?;
        let keys = tuned.iter().map(|&(name, _)| name.to_owned()).collect();
        Ok(Self {
            learner,
            declaration: under(&settings, declaration),
            settings,
            tuning: Some(Arc::new(Tuning { keys, candidates, metric })),
        })
    }

    /// A key's value, unless it is tuned or not set.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.settings.value(key).filter(|_| self.candidates(key).next().is_none())
    }

    /// The values that cross-validation tries for a key, if it is tuned.
    pub fn candidates(&self, key: &str) -> impl Iterator<Item = &Value> {
        let tuning =
            self.tuning.iter().filter(move |tuning| tuning.keys.iter().any(|own| own == key));
        tuning.flat_map(|tuning| &tuning.candidates).filter_map(move |own| own.value(key))
    }

    /// The keys whose values a fit will choose: the tuned ones, and those that are left to the learner.
    pub fn choices(&self) -> impl Iterator<Item = &Parameter> {
        let is_open =
            |key: &&Parameter| self.settings.value(&key.name).and_then(Value::number).is_none();
        let is_tuned = |key: &&Parameter| self.candidates(&key.name).next().is_some();
        self.declaration
            .chooses
            .iter()
            .filter(is_open)
            .chain(self.declaration.keys.iter().filter(is_tuned))
    }

    /// Everything about it that its results depend on.
    pub(crate) fn identity(&self) -> String {
        let LearnerDeclaration { name, version, .. } = &*self.declaration;
        let entries =
            Vec::from_iter(self.settings.entries().map(|(key, value)| (&key.name, value)));
        format!(
            "{name} {version:?} {entries:?} {:?}",
            self.tuning.as_ref().map(|tuning| tuning.metric)
        )
    }

    /// Its kind, followed by `key=value` for each setting that is not its default.
    pub fn name(&self) -> String {
        let changed = self.settings.changed().map(|(key, value)| format!(" {}={value}", key.name));
        self.declaration.name.clone() + &String::from_iter(changed)
    }

    /// Refuses rows that it cannot take: for their number of features, or for having weights.
    pub fn check_rows(&self, features: Option<usize>, weighted: bool) -> Result<(), Refusal> {
        if weighted && !self.declaration.takes_weights {
            let message = format!(
                "{} cannot use weights\n  Leave them out, or take soft-svm or pocket.",
                self.declaration.name
            );
            return Err(Refusal { key: None, message });
        }
        features.map_or(Ok(()), |features| self.learner.check_features(features))
    }

    /// Fits two classes on rows as they are, after choosing the values of any tuned keys. The task's
    /// settings are replaced by its own.
    pub fn fit(&self, task: Task) -> Result<Fitted> {
        let Some(tuning) = &self.tuning else { return self.fit_with(&self.settings, task) };
        let start = Instant::now();
        let choice = tuning.choose(&task, |task| self.fit_with(task.settings, task))?;
        let tuning_seconds = choice.seconds.unwrap_or(start.elapsed().as_secs_f64());
        let settings = &tuning.candidates[choice.best.unwrap_or(0)];
        let mut fitted = self.fit_with(settings, task)?;
        // With a single candidate, the learner may have made the choice.
        for key in tuning.keys.iter().filter(|_| choice.best.is_some()) {
            if fitted.chosen.iter().all(|(own, _)| own != key) {
                fitted.chosen.extend(settings.value(key).map(|value| (key.clone(), value.clone())));
            }
        }
        let status = if choice.is_stopped { Status::Stopped } else { fitted.status };
        Ok(Fitted { status, seconds: fitted.seconds.map(|own| own + tuning_seconds), ..fitted })
    }

    /// Calls the learner, and checks what it returns.
    fn fit_with(&self, settings: &Settings, task: Task) -> Result<Fitted> {
        let Task { data, groups, is_one_of_several, seed, monitor, tracer, .. } = task;
        let mut observer = tracer.map(|tracer| |update: Update| tracer.offer(update.into()));
        let observer = observer.as_mut().map(|observer| observer as _);
        let task = Task {
            groups,
            is_one_of_several,
            tracer,
            observer,
            ..Task::new(data, settings, seed, monitor)
        };
        tracer.inspect(|tracer| tracer.restart());
        let mut fitted = guarded(|| self.learner.fit(task))?;
        if let Some(plane) = fitted.hyperplane() {
            let (found, features) = (plane.weights.len(), data.features());
            ensure!(found == features, "its plane has {found} weights for {features} features");
            let finite = plane.weights.iter().chain([&plane.bias]).all(|weight| weight.is_finite());
            ensure!(finite, "its plane has a weight that is not a finite number");
        }
        let last_support = fitted.dual.as_ref().and_then(|dual| dual.support_vectors().last());
        ensure!(
            last_support < Some(data.rows()),
            "it has a dual weight for a row that is not there"
        );
        if let Some(tracer) = tracer {
            let seconds = Some(*fitted.seconds.get_or_insert_with(|| tracer.seconds()));
            if let Some((number, plane)) = fitted.updates.zip(fitted.hyperplane()) {
                let (lift, state) = (fitted.lift, fitted.state.clone());
                tracer.record(Step { lift, seconds, state, ..Step::new(number, plane) });
            }
        }
        Ok(fitted)
    }

    /// The most updates that theory allows it on a sample, with the values that were `chosen` for
    /// its tuned keys.
    pub fn update_bound(
        &self,
        sample: &Geometry,
        chosen: &[(String, Value)],
    ) -> Result<Option<f64>> {
        let settings = self.tuning.as_ref().map_or(&self.settings, |tuning| {
            let was_chosen =
                |own: &&Settings| chosen.iter().all(|(key, value)| own.value(key) == Some(value));
            tuning.candidates.iter().find(was_chosen).unwrap_or(&tuning.candidates[0])
        });
        guarded(|| Ok(self.learner.update_bound(settings, sample)))
    }

    /// Whether theory bounds its updates, as it shows on the simplest separable rows.
    pub fn has_bound(&self) -> bool {
        let rows =
            Dataset::from_rows([([-1.0, -1.0], Label::Negative), ([1.0, 1.0], Label::Positive)]);
        let known = Known::default();
        rows.is_ok_and(|rows| {
            matches!(
                self.update_bound(&Geometry::new(rows, &known, true, &Unwatched), &[]),
                Ok(Some(_))
            )
        })
    }
}

/// What holds of a learner with these settings: the origin matters to a plane that may go through it.
fn under(settings: &Settings, mut declaration: Arc<LearnerDeclaration>) -> Arc<LearnerDeclaration> {
    if settings.value(INTERCEPT.name()).is_some_and(|value| *value != Value::Flag(true)) {
        Arc::make_mut(&mut declaration).ignores_origin = false;
    }
    declaration
}

/// Runs code that may be a user's, and makes an error of its panic.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::contained(work).map_err(|message| anyhow!("it panicked: {message}"))?
}
