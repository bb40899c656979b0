//! A learner's result on one trial, as measures see it.

use std::any::Any;
use std::cell::OnceCell;

use anyhow::Result;
use marginlab_core::{Hyperplane, HyperplaneView, Matrix};

use super::Trial;
use crate::learn::{
    Confusion, Fitted, LearnerDeclaration, Predictions, Scores, Step, Trained, Units,
};

/// A place for what the measures of one run, and of all its steps, want to make only once.
pub type Shared = OnceCell<Box<dyn Any>>;

/// A result, or the one that a run would have had if it had ended at some step.
pub struct Run<'a> {
    /// The rows.
    pub trial: &'a Trial<'a>,
    /// What was learned.
    pub trained: &'a Trained,
    /// In a trace, the step.
    pub step: Option<&'a Step<'a>>,
    /// The most updates that theory allows.
    pub update_bound: Option<f64>,
    /// What a measure's random choices must come from.
    pub seed: u64,
    /// See [`Shared`].
    pub shared: &'a Shared,
    /// Whether its scores are log odds.
    pub gives_probabilities: bool,
    rows: &'a Matrix<'a>,
    units: Units,
    on_training_rows: Option<Classified>,
    on_test_rows: Option<(Classified, Scores)>,
    margins: OnceCell<Option<Vec<f64>>>,
    areas: OnceCell<Vec<Option<f64>>>,
}

/// What a classifier made of some rows.
pub struct Classified {
    /// Each row's class.
    pub predictions: Predictions,
    /// Those against the true classes.
    pub confusion: Confusion,
}

impl<'a> Run<'a> {
    /// A result that has classified no row yet. Its rows and planes are given in these `units`.
    pub fn new(
        trial: &'a Trial<'a>,
        learner: &LearnerDeclaration,
        trained: &'a Trained,
        units: Units,
        shared: &'a Shared,
    ) -> Result<Self> {
        let rows = match units {
            Units::Seen => trial.prepared.matrix_for(learner)?,
            Units::Source => trial.prepared.features(),
        };
        Ok(Self {
            trial,
            trained,
            step: None,
            update_bound: None,
            seed: 0,
            shared,
            gives_probabilities: learner.gives_probabilities,
            rows,
            units,
            on_training_rows: None,
            on_test_rows: None,
            margins: OnceCell::new(),
            areas: OnceCell::new(),
        })
    }

    /// The same, once it has classified the training rows and the test rows.
    pub fn classified(mut self) -> Result<Self> {
        let (trial, trained) = (self.trial, self.trained);
        let classified = |predictions: Predictions, classes| Classified {
            confusion: predictions.confusion(classes, trial.prepared.class_count()),
            predictions,
        };
        let predictions = trained.predictions(self.rows, self.units)?;
        self.on_training_rows = predictions.map(|own| classified(own, trial.prepared.classes()));
        if let Some((test, rows)) = trial.test.zip(trial.test_features()) {
            let scores = trained.scores(rows, Units::Source)?;
            self.on_test_rows = scores.map(|scores| {
                (classified(scores.clone().into_predictions(), &test.classes), scores)
            });
        }
        Ok(self)
    }

    /// The training rows. In a sweep they are as the learner saw them, so standardised if it was.
    pub fn rows(&self) -> &'a Matrix<'a> {
        self.rows
    }

    /// The test rows, in the same units.
    pub fn test_rows(&self) -> Result<Option<Matrix<'a>>> {
        self.trial.test_features().map(|rows| self.trained.in_units(rows, self.units)).transpose()
    }

    /// The plane, in the same units, if there are two classes and the classifier is one.
    pub fn plane(&self) -> Option<HyperplaneView<'a>> {
        self.trained.planes(self.units)?.only()
    }

    /// The generator's plane, if it has one with a weight for each feature.
    pub fn truth(&self) -> Option<&'a Hyperplane> {
        self.trial.truth.filter(|plane| plane.weights.len() == self.rows.features())
    }

    /// What the learner left in [`Fitted::state`], if there are two classes and it has this type.
    pub fn state<T: Any>(&self) -> Option<&'a T> {
        let [Fitted { state: Some(state), .. }] = &self.trained.fits[..] else { return None };
        state.downcast_ref()
    }

    /// What it made of the training rows, if it found a classifier.
    pub fn on_training_rows(&self) -> Option<&Classified> {
        self.on_training_rows.as_ref()
    }

    /// The same for the test rows, if there are any.
    pub fn on_test_rows(&self) -> Option<&Classified> {
        Some(&self.on_test_rows.as_ref()?.0)
    }

    /// Each class's [area under its ROC curve](Scores::areas) on the test rows.
    pub fn areas(&self) -> Option<&[Option<f64>]> {
        let ((_, scores), test) = self.on_test_rows.as_ref().zip(self.trial.test)?;
        Some(self.areas.get_or_init(|| scores.areas(&test.classes)))
    }

    /// The least, over the planes, of y·score on the training rows divided by `norm` of the plane and
    /// its lift. None where a plane's w vanishes.
    pub fn margin(&self, norm: impl Fn(HyperplaneView, f64) -> f64) -> Option<f64> {
        let (trained, prepared) = (self.trained, self.trial.prepared);
        let margins = self.margins.get_or_init(|| {
            let predictions = &self.on_training_rows()?.predictions;
            trained.functional_margins(prepared, self.rows, self.units, predictions)
        });
        let planes = trained.planes(self.units)?;
        let each = margins.as_ref()?.iter().zip(planes.each()).zip(&trained.fits);
        least(each.map(|((margin, &plane), fit)| Some(margin / norm(plane, fit.lift))))
    }
}

/// The least of some values, if all are there and finite.
pub(super) fn least(mut values: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    values.try_fold(f64::INFINITY, |least, value| {
        value.filter(|value| value.is_finite()).map(|value| value.min(least))
    })
}
