//! The built-in learners: adapters from the core's algorithms to the door that users' own take.

mod averaged;
mod descent;
mod fewest_errors;
mod hard_svm;
mod least_squares;
mod logistic;
mod penalty;
mod perceptron;
mod pla;
mod pocket;
mod smooth;
mod soft_svm;

use std::sync::Arc;

use marginlab_core::svm::Metric;

use super::Learner;
use crate::keys::{Key, Settings};

pub(crate) use penalty::METRIC;

/// All of them, in the order of `--help`.
pub(crate) fn learners() -> Vec<Arc<dyn Learner>> {
    vec![
        Arc::new(pla::PlaLearner),
        Arc::new(pocket::PocketLearner),
        Arc::new(averaged::AveragedLearner),
        Arc::new(smooth::SmoothLearner),
        Arc::new(fewest_errors::FewestErrorsLearner),
        Arc::new(hard_svm::HardSvmLearner),
        Arc::new(soft_svm::SoftSvmLearner),
        Arc::new(descent::DescentLearner),
        Arc::new(logistic::LogisticLearner),
        Arc::new(least_squares::LeastSquaresLearner),
    ]
}

const TOLERANCE: Key<f64> =
    Key::new("tolerance", 1e-6, "The relative duality gap at which a fit counts as optimal");
pub(crate) const INTERCEPT: Key<bool> =
    Key::new("intercept", true, "Whether the plane has a bias, or else goes through the origin");

/// [`Fitted::lift`](super::Fitted::lift), for a learner that has the key `intercept`.
fn lift(settings: &Settings) -> f64 {
    f64::from(settings.get(&INTERCEPT))
}

crate::choices!(Metric { Error = "error", BalancedError = "balanced-error", Auc = "auc" });
