//! Typed keys. A learner or a generator declares each of its keys once, and its flag, its place in
//! an experiment file, its refusals, its column and its share of a cache key all follow.

mod key;
mod settings;
mod spanned;
mod value;

pub use key::{Key, Parameter, Typed};
pub use settings::{Grid, Refusal, Settings};
pub(crate) use spanned::{Checked, Count, Fault, List, fault};
pub use value::{Domain, Value};
