//! Learners, the preparation of their rows, and models.

mod learner;
mod model;
mod prepare;

pub use learner::{Kind, Learner, Order, Outcome, Price, Settings, Status};
pub use model::Model;
pub(crate) use prepare::Prepared;
