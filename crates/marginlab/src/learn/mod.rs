//! Learners: the trait that is their one door, the built-in ones, the preparation of their rows,
//! several classes, and models.

mod algorithm;
pub(crate) mod builtin;
mod geometry;
mod inspect;
mod learner;
mod model;
mod prepare;
mod scales;
mod scores;
mod status;
mod trained;
mod weights;

pub use algorithm::Algorithm;
pub(crate) use algorithm::guarded;
pub use geometry::{Budget, Geometry, Known};
pub use inspect::{Inspection, Pair, Witness, all_separable, inspect};
pub use learner::{Classifier, Fitted, Learner, LearnerDeclaration, Scorer, Task};
pub use model::{Model, PerClass};
pub use prepare::{Preparation, Prepared};
pub use scores::{Confusion, Scores};
pub use status::Status;
pub use trained::Trained;
pub use weights::{ClassWeight, Weighting};
