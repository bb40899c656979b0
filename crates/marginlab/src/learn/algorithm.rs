//! A learner with checked settings, and the one place that calls it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use marginlab_core::perceptron::Update;
use marginlab_core::{DatasetView, Hyperplane, Monitor, Progress};
use marginlab_io::panics;
use rayon::prelude::*;

use super::{
    Fitted, Geometry, Learner, LearnerDeclaration, Prepared, Status, Task, Trained, Weighting,
};
use crate::keys::{Refusal, Settings};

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
    /// A value for each of its keys.
    pub settings: Settings,
}

impl Algorithm {
    pub(crate) fn new(
        learner: Arc<dyn Learner>,
        declaration: Arc<LearnerDeclaration>,
        settings: Settings,
    ) -> Result<Self, Refusal> {
        learner.check(&settings)?;
        Ok(Self { learner, declaration, settings })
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

    /// Fits two classes, or each of several against the rest, on the current rayon pool.
    pub fn train(
        &self,
        prepared: &Prepared,
        weighting: Option<&Weighting>,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Trained> {
        let weights = prepared.weights(weighting);
        self.check_rows(Some(prepared.features().features()), weights.is_some())?;
        let seen = prepared.seen_by(&self.declaration)?;
        let start = Instant::now();
        let fit = |problem| {
            // Setting up a solve takes a pass over the rows, which a stop must not wait for.
            if problem > 0 && monitor.poll(Progress::default()).is_break() {
                let plane = Hyperplane::zero(seen.matrix.features());
                return Ok(Fitted { status: Status::Stopped, ..Fitted::plane(plane) });
            }
            let data = prepared.problem(seen.matrix, problem, weights.as_deref())?;
            self.fit(&data, seed, monitor, None)
        };
        let fits = match prepared.problems() {
            // No thread is started for two classes.
            1 => vec![fit(0)],
            problems => (0..problems).into_par_iter().map(fit).collect(),
        };
        let fits = fits.into_iter().collect::<Result<_>>()?;
        Ok(Trained::new(fits, seen.scales.cloned(), start.elapsed().as_secs_f64()))
    }

    /// Fits rows as they are. An `observer` sees each update of a learner that traces.
    pub fn fit<'a>(
        &'a self,
        data: &'a DatasetView<'a>,
        seed: u64,
        monitor: &'a dyn Monitor,
        observer: Option<&'a mut dyn FnMut(Update)>,
    ) -> Result<Fitted> {
        let task = Task { data, settings: &self.settings, seed, monitor, observer };
        let fitted = guarded(|| self.learner.fit(task))?;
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
        Ok(fitted)
    }

    /// The most updates that theory allows it on a sample.
    pub fn update_bound(&self, sample: &Geometry) -> Result<Option<f64>> {
        guarded(|| Ok(self.learner.update_bound(&self.settings, sample)))
    }
}

/// Runs code that may be a user's, and makes an error of its panic.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::contained(work).map_err(|message| anyhow!("it panicked: {message}"))?
}
