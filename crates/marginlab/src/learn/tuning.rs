//! Choosing the values of any learner's keys, by cross-validation on the training rows.

use anyhow::Result;
use marginlab_core::DatasetView;
use marginlab_core::folds::{self, Split};
use marginlab_core::svm::{Metric, TUNING_FOLDS};
use rayon::prelude::*;

use super::{Fitted, Status, Task};
use crate::keys::Settings;

/// Losses that differ by less than this share differ only in their rounding.
const TIED_LOSS: f64 = 1e-12;

/// The settings that a learner is to choose among.
#[derive(Clone, Debug)]
pub(super) struct Tuning {
    /// The keys in which they differ.
    pub keys: Vec<String>,
    /// At least one. Among equals the first is taken.
    pub candidates: Vec<Settings>,
    pub metric: Metric,
}

/// What cross-validation found.
#[derive(Default)]
pub(super) struct Choice {
    /// The best candidate's place. None if nothing could be held out.
    pub best: Option<usize>,
    /// Each candidate's mean loss on the held-out rows.
    pub losses: Vec<f64>,
    /// The time of its fits, if the learner tells.
    pub seconds: Option<f64>,
    pub is_stopped: bool,
}

/// One candidate on one fold.
struct Attempt {
    /// The metric, and what decides between equals in it, each times the held-out weight.
    losses: [f64; 2],
    weight: f64,
    seconds: Option<f64>,
    is_stopped: bool,
}

impl Tuning {
    /// Tries every candidate with `fit`, on the folds that the soft SVM would choose its C on.
    pub fn choose(
        &self,
        task: &Task,
        fit: impl Fn(Task) -> Result<Fitted> + Sync,
    ) -> Result<Choice> {
        let Task { data, groups, seed, monitor, .. } = *task;
        if self.candidates.len() == 1 {
            return Ok(Choice { best: Some(0), seconds: Some(0.0), ..Choice::default() });
        }
        let splits = folds::for_tuning(data, groups, TUNING_FOLDS, seed);
        let counted = Vec::from_iter((0..data.rows()).filter(|&row| data.weight(row) > 0.0));
        let on_fold = |split: &Split| -> Result<Vec<Attempt>> {
            let [train, test] = [&split.train, &split.test]
                .map(|side| Vec::from_iter(side.iter().map(|&row| counted[row])));
            let groups = groups.map(|groups| Vec::from_iter(train.iter().map(|&row| groups[row])));
            let (train, test) = (data.select(&train), data.select(&test));
            let attempt = |settings| {
                let task = Task {
                    groups: groups.as_deref(),
                    ..Task::new(&train, settings, seed, monitor)
                };
                self.judge(&fit(task)?, &test)
            };
            self.candidates.iter().map(attempt).collect()
        };
        let folds: Vec<Vec<Attempt>> = splits.par_iter().map(on_fold).collect::<Result<_>>()?;

        let mut best = Vec::from_iter((0..self.candidates.len()).filter(|_| !folds.is_empty()));
        for part in 0..2 {
            let loss =
                |place: usize| folds.iter().map(|fold| fold[place].losses[part]).sum::<f64>();
            let least = best.iter().map(|&place| loss(place)).fold(f64::INFINITY, f64::min);
            best.retain(|&place| loss(place) <= least * (1.0 + TIED_LOSS));
        }
        let attempts = || folds.iter().flatten();
        let weight: f64 = folds.iter().map(|fold| fold[0].weight).sum();
        let mean =
            |place: usize| folds.iter().map(|fold| fold[place].losses[0]).sum::<f64>() / weight;
        Ok(Choice {
            best: best.first().copied(),
            losses: (0..self.candidates.len()).map(mean).collect(),
            seconds: attempts().map(|attempt| attempt.seconds).sum(),
            is_stopped: attempts().any(|attempt| attempt.is_stopped),
        })
    }

    fn judge(&self, fitted: &Fitted, test: &DatasetView) -> Result<Attempt> {
        let scores =
            fitted.classifier.as_ref().map(|classifier| classifier.scores(test)).transpose()?;
        let weight: f64 = (0..test.rows()).map(|row| test.weight(row)).sum();
        let loss = |metric: Metric| {
            scores.as_ref().map_or(f64::INFINITY, |own| {
                weight * metric.loss(own, test.labels(), test.weights())
            })
        };
        // AUC ignores the bias.
        let tie_break = if self.metric == Metric::Auc { loss(Metric::BalancedError) } else { 0.0 };
        let is_stopped = fitted.status == Status::Stopped;
        Ok(Attempt {
            losses: [loss(self.metric), tie_break],
            weight,
            seconds: fitted.seconds,
            is_stopped,
        })
    }
}
