//! A learner with checked settings, and the one place that calls it.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use marginlab_core::perceptron::Update;
use marginlab_core::svm::DualWeights;
use marginlab_core::{DatasetView, Hyperplane, Monitor, Progress};
use marginlab_io::panics;
use rayon::prelude::*;

use super::prepare::chosen;
use super::weights::class_totals;
use super::{
    Classifier, Fitted, Geometry, Learner, LearnerDeclaration, MULTICLASS, Prepared, Problem,
    Reduction, Status, Task, Trained, Weighting, row_weights,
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

    /// The two-class problems that it would fit, on rows with these weights.
    pub fn reduction(&self, prepared: &Prepared, weights: Option<&[f64]>) -> Reduction {
        // A learner's own key of that name is none of the lab's business.
        let has_choice =
            prepared.class_count() > 2 && self.declaration.keys.contains(&MULTICLASS.into());
        let choice = if has_choice { self.settings.get(&MULTICLASS).0 } else { None };
        prepared.reduction(choice, self.declaration.most_paired_classes, weights)
    }

    /// Fits every two-class problem of the rows, on the current rayon pool.
    pub fn train(
        &self,
        prepared: &Prepared,
        weighting: Option<&Weighting>,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<Trained> {
        self.train_into(prepared, weighting, seed, monitor, &|_, _| ())
    }

    /// The same, handing each plane to `store` with its problem's number as soon as it is fitted. That
    /// may take the weights away, so that memory holds a large model only once.
    pub fn train_into(
        &self,
        prepared: &Prepared,
        weighting: Option<&Weighting>,
        seed: u64,
        monitor: &dyn Monitor,
        store: &(dyn Fn(usize, &mut Vec<f64>) + Sync),
    ) -> Result<Trained> {
        let class_weights = prepared.class_weights(weighting);
        let weights = row_weights(prepared.source(), class_weights.as_deref());
        self.check_rows(Some(prepared.features().features()), weights.is_some())?;
        let seen = prepared.seen_by(&self.declaration)?;
        let start = Instant::now();
        let mut reduction = self.reduction(prepared, weights.as_deref());
        let is_one_of_several = reduction.problem_count() > 1;
        let fit = |(number, problem): (usize, Problem)| {
            // Setting up a solve takes a pass over the rows, which a stop must not wait for.
            if number > 0 && monitor.poll(Progress::default()).is_break() {
                let plane = Hyperplane::zero(seen.matrix.features());
                return anyhow::Ok(Fitted { status: Status::Stopped, ..Fitted::plane(plane) });
            }
            let data = &prepared.problem(seen.matrix, problem, weights.as_deref())?;
            let rows = prepared.rows_of(problem);
            let groups = prepared.groups().map(|groups| chosen(groups, rows.as_deref()));
            let task = self.task(data, seed, monitor);
            let fitted = self.run(Task { groups: groups.as_deref(), is_one_of_several, ..task })?;
            Ok(match rows {
                Some(rows) => among_all(fitted, &rows),
                None => fitted,
            })
        };
        let fit_and_store = |(number, problem)| {
            let (mut fitted, mut is_constant): (Fitted, _) = (fit((number, problem))?, false);
            if let Some(Classifier::Plane(plane)) = &mut fitted.classifier {
                is_constant = plane.weights.iter().all(|&weight| weight == 0.0);
                store(number, &mut plane.weights);
            }
            Ok((fitted, is_constant))
        };
        let (fits, are_constant): (Vec<Fitted>, Vec<bool>) = if is_one_of_several {
            let problems = Vec::from_iter(reduction.problems());
            problems.into_par_iter().enumerate().map(fit_and_store).collect::<Result<_>>()?
        } else {
            // No thread is started for two classes.
            reduction.problems().enumerate().map(fit_and_store).collect::<Result<_>>()?
        };
        if is_one_of_several {
            let totals =
                class_totals(prepared.classes(), weights.as_deref(), prepared.class_count());
            reduction = reduction.breaking_ties(&are_constant, &totals);
        }
        let (scales, seconds) = (seen.scales.cloned(), start.elapsed().as_secs_f64());
        Ok(Trained::new(reduction, fits, class_weights, scales, seconds))
    }

    /// Fits rows as they are. An `observer` sees each update of a learner that traces.
    pub fn fit<'a>(
        &'a self,
        data: &'a DatasetView<'a>,
        seed: u64,
        monitor: &'a dyn Monitor,
        observer: Option<&'a mut dyn FnMut(Update)>,
    ) -> Result<Fitted> {
        self.run(Task { observer, ..self.task(data, seed, monitor) })
    }

    fn task<'a>(
        &'a self,
        data: &'a DatasetView<'a>,
        seed: u64,
        monitor: &'a dyn Monitor,
    ) -> Task<'a> {
        let settings = &self.settings;
        Task {
            data,
            groups: None,
            is_one_of_several: false,
            settings,
            seed,
            monitor,
            observer: None,
        }
    }

    /// Calls the learner, and checks what it returns.
    fn run(&self, task: Task) -> Result<Fitted> {
        let data = task.data;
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

/// A fit on some `rows`, with their numbers among all.
fn among_all(fitted: Fitted, rows: &[usize]) -> Fitted {
    let renumbered = |dual: DualWeights| {
        dual.entries().iter().filter_map(|&(row, alpha)| Some((*rows.get(row)?, alpha))).collect()
    };
    Fitted { dual: fitted.dual.map(renumbered), witness: fitted.witness.map(renumbered), ..fitted }
}

/// Runs code that may be a user's, and makes an error of its panic.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panics::contained(work).map_err(|message| anyhow!("it panicked: {message}"))?
}
