//! Measures: the numbers that are taken of a trial's rows, of a fit, and of the steps on its way.
//!
//! Each is declared once, as a [`Measure`]. Sweeps, traces, `fit --json` and the Python estimators
//! all take theirs from the same list, to which a program adds its own through the registry.

mod builtin;
mod measure;
mod run;
mod trial;

pub use builtin::builtin;
pub use measure::{Cost, Measure, Need, Stage};
pub use run::{Classified, Run, Shared};
pub use trial::{Effort, Trial};
