//! Learners: the trait that is their one door, the built-in ones, the preparation of their rows,
//! several classes, and models.

mod algorithm;
pub(crate) mod builtin;
mod geometry;
mod inspect;
mod learner;
mod model;
mod multiclass;
mod planes;
mod prepare;
mod probabilities;
mod scales;
mod scores;
mod status;
mod tracing;
mod trained;
mod training;
mod tuning;
mod voting;
mod weights;

pub use algorithm::Algorithm;
pub(crate) use algorithm::guarded;
pub use geometry::{Budget, Geometry, Knowledge, Known};
pub use inspect::{Inspection, Pair, Witness, all_separable, inspect};
pub use learner::{Classifier, Fitted, Learner, LearnerDeclaration, Scorer, State, Task};
pub use model::{Model, PerPlane};
pub(crate) use multiclass::MULTICLASS;
pub use multiclass::{FEW_CLASSES, MANY_CLASSES, Multiclass, Problem, Reduction};
pub use planes::Planes;
pub use prepare::{Preparation, Prepared, weight_name};
pub use scores::{Confusion, Predictions, Scores};
pub use status::Status;
pub use tracing::{Step, Trace, Tracer};
pub use trained::{Trained, Units};
pub use training::{Hooks, OnPlane, OnStep};
pub use weights::{ClassWeight, Weighting, class_totals, row_weights};
