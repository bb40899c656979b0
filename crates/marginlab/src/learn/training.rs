//! Fitting all the two-class problems of some rows.

use std::cell::RefCell;
use std::time::Instant;

use anyhow::Result;
use marginlab_core::svm::DualWeights;
use marginlab_core::{Hyperplane, Monitor, Progress};
use rayon::prelude::*;

use super::prepare::chosen;
use super::{
    Algorithm, Classifier, Fitted, MULTICLASS, Prepared, Problem, Reduction, Status, Step, Task,
    Trace, Tracer, Trained, Weighting, class_totals, row_weights,
};

/// Takes a step, with what the training would have returned there.
pub type OnStep<'a> = &'a mut dyn FnMut(&Step, &Trained);
/// Takes a problem's number and its plane's weights.
pub type OnPlane<'a> = &'a (dyn Fn(usize, &mut Vec<f64>) + Sync);

/// What a caller wants to see of a training while it runs.
#[derive(Default)]
pub struct Hooks<'a> {
    /// The steps to record, of two classes and a learner that traces.
    pub steps: Option<(Trace, OnStep<'a>)>,
    /// Is given each plane as soon as it is fitted. It may take the weights away, so that memory
    /// holds a large model only once.
    pub planes: Option<OnPlane<'a>>,
}

impl Algorithm {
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
        self.train_with(prepared, weighting, seed, monitor, Hooks::default())
    }

    /// The same, with `hooks`.
    pub fn train_with(
        &self,
        prepared: &Prepared,
        weighting: Option<&Weighting>,
        seed: u64,
        monitor: &dyn Monitor,
        Hooks { steps, planes }: Hooks,
    ) -> Result<Trained> {
        let class_weights = prepared.class_weights(weighting);
        let weights = row_weights(prepared.source(), class_weights.as_deref());
        self.check_rows(Some(prepared.features().features()), weights.is_some())?;
        let (seen, start) = (prepared.seen_by(&self.declaration)?, Instant::now());
        let reduction = self.reduction(prepared, weights.as_deref());
        let is_one_of_several = reduction.problem_count() > 1;
        let trained = |reduction, fits| {
            let (scales, seconds) = (seen.scales.cloned(), start.elapsed().as_secs_f64());
            Trained::new(reduction, fits, class_weights.clone(), scales, seconds)
        };

        let fit = |number: usize, problem: Problem, tracer: Option<&Tracer>| {
            // Setting up a solve takes a pass over the rows, which a stop must not wait for.
            let mut fitted = if number > 0 && monitor.poll(Progress::default()).is_break() {
                let plane = Hyperplane::zero(seen.matrix.features());
                Fitted { status: Status::Stopped, ..Fitted::plane(plane) }
            } else {
                let data = &prepared.problem(seen.matrix, problem, weights.as_deref())?;
                let rows = prepared.rows_of(problem);
                let groups = prepared.groups().map(|groups| chosen(groups, rows.as_deref()));
                let task = Task::new(data, &self.settings, seed, monitor);
                let task = Task { groups: groups.as_deref(), is_one_of_several, tracer, ..task };
                among_all(self.fit(task)?, rows.as_deref())
            };
            let mut is_constant = false;
            if let Some(Classifier::Plane(plane)) = &mut fitted.classifier {
                is_constant = plane.weights.iter().all(|&weight| weight == 0.0);
                planes.inspect(|take| take(number, &mut plane.weights));
            }
            anyhow::Ok((fitted, is_constant))
        };

        let problems = Vec::from_iter(reduction.problems());
        if is_one_of_several {
            let fits = problems
                .into_par_iter()
                .enumerate()
                .map(|(number, problem)| fit(number, problem, None));
            let (fits, are_constant): (Vec<_>, Vec<_>) = fits.collect::<Result<_>>()?;
            let totals =
                class_totals(prepared.classes(), weights.as_deref(), prepared.class_count());
            return Ok(trained(reduction.breaking_ties(&are_constant, &totals), fits));
        }
        // No thread is started for two classes.
        let (only, _) = match steps {
            None => fit(0, problems[0], None)?,
            Some((trace, on_step)) => {
                let on_step = RefCell::new(on_step);
                let record = |step: Step| {
                    on_step.borrow_mut()(
                        &step,
                        &trained(reduction.clone(), vec![Fitted::at(&step)]),
                    );
                };
                fit(0, problems[0], Some(&Tracer::new(trace, &record)))?
            }
        };
        Ok(trained(reduction, vec![only]))
    }
}

/// A fit on some `rows`, with their numbers among all.
fn among_all(fitted: Fitted, rows: Option<&[usize]>) -> Fitted {
    let Some(rows) = rows else { return fitted };
    let renumbered = |dual: DualWeights| {
        dual.entries().iter().filter_map(|&(row, alpha)| Some((*rows.get(row)?, alpha))).collect()
    };
    Fitted { dual: fitted.dual.map(renumbered), witness: fitted.witness.map(renumbered), ..fitted }
}
