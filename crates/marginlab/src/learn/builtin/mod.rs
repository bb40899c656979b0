//! The built-in learners: adapters from the core's algorithms to the door that users' own take.

mod averaged;
mod fewest_errors;
mod hard_svm;
mod perceptron;
mod pla;
mod pocket;
mod smooth;
mod soft_svm;

use std::sync::Arc;

use marginlab_core::svm::Metric;

use super::Learner;
use crate::keys::Key;

pub(crate) use soft_svm::METRIC;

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
    ]
}

const TOLERANCE: Key<f64> =
    Key::new("tolerance", 1e-6, "The relative duality gap at which an SVM counts as optimal");

crate::choices!(Metric { Error = "error", BalancedError = "balanced-error", Auc = "auc" });
