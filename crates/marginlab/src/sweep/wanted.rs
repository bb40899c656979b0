//! Which measures an experiment takes.

use std::fmt::Write;

use crate::experiment::Experiment;
use crate::measures::{Effort, Measure, Need, Run, Stage, Trial};

/// What is taken of each trial, run and step, beside the fits.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub effort: Effort,
    pub(super) keeps_planes: bool,
    /// For each stage, all its measures in the registry's order, each with whether it is taken.
    stages: [Vec<(Measure, bool)>; 3],
}

/// Why measures had no value, as a line for each. Only a measure's first failure is kept.
#[derive(Clone, Default)]
pub(super) struct Failures(Vec<(String, String)>);

impl Wanted {
    /// The cheap measures, and those that the experiment `names`.
    pub fn new(experiment: &Experiment, names: impl Fn(&str) -> bool) -> Self {
        let measures = experiment.registry.measures();
        let stages = [Stage::Trial, Stage::Run, Stage::Step].map(|stage| {
            let own = measures.iter().filter(|measure| measure.stages.contains(&stage));
            let is_taken =
                |measure: &Measure| measure.is_taken_unasked(stage) || names(&measure.name);
            Vec::from_iter(own.map(|measure| (measure.clone(), is_taken(measure))))
        });
        // Updates are held against their bound, so where a learner has one, ρ is no side work.
        let has_bound = experiment.settings.iter().any(|setting| setting.algorithm.has_bound());
        let waits_for_rho =
            |measure: &Measure| measure.needs.contains(&Need::Rho) && names(&measure.name);
        let mut taken = stages.iter().flatten().filter(|(_, is_taken)| *is_taken);
        let effort = Effort {
            thorough: has_bound || measures.iter().any(waits_for_rho),
            widest: taken.any(|(measure, _)| measure.needs.contains(&Need::WidestPlane)),
        };
        Self { effort, keeps_planes: experiment.outline.keep_planes, stages }
    }

    /// Everything about it that a record depends on.
    pub(super) fn identity(&self) -> String {
        let mut identity = format!("{:?} {}", self.effort, self.keeps_planes);
        for (Measure { name, version, .. }, is_taken) in self.stages.iter().flatten() {
            let _ = write!(identity, " {name} {version:?} {is_taken}");
        }
        identity
    }

    /// Whether records may outlast their sweep.
    pub(super) fn is_reusable(&self) -> bool {
        self.stages.iter().flatten().all(|(measure, is_taken)| measure.is_reusable || !is_taken)
    }

    /// Where a record has the value of the measure of a run that passes a test.
    pub(super) fn place(&self, test: impl Fn(&Measure) -> bool) -> Option<usize> {
        let [of_trial, of_run, _] = &self.stages;
        Some(of_trial.len() + of_run.iter().position(|(measure, _)| test(measure))?)
    }

    /// A value for each measure of a stage, with NaN for none.
    pub(super) fn take(
        &self,
        stage: Stage,
        trial: &Trial,
        run: Option<&Run>,
        Failures(failures): &mut Failures,
    ) -> Vec<f64> {
        let mut take = |measure: &Measure| {
            measure.take(trial, run).unwrap_or_else(|error| {
                if failures.iter().all(|(name, _)| *name != measure.name) {
                    failures.push((measure.name.clone(), format!("{error:#}")));
                }
                None
            })
        };
        let measures = self.stages[stage as usize].iter();
        let values = measures.map(|(measure, is_taken)| is_taken.then(|| take(measure)).flatten());
        values.map(|value| value.unwrap_or(f64::NAN)).collect()
    }
}

impl Failures {
    /// For a run's `message`.
    pub fn message(&self) -> Option<Box<str>> {
        let lines =
            self.0.iter().map(|(name, cause)| format!("the measure {name} failed: {cause}"));
        (!self.0.is_empty()).then(|| Vec::from_iter(lines).join("\n").into())
    }
}
