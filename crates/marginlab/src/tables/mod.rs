//! The stored tables, and the one summary step that figures and findings are made from.

mod catalog;
mod estimate;
mod query;
mod table;
mod wording;

pub use catalog::{Derivation, Field, Legend, Look, Quantity, Role, Storage};
pub use estimate::{Estimate, Line, Statistic, chance_of_misses};
pub use marginlab_io::{Column, Numeric};
pub use query::{Group, Measure, Query, Value};
pub use table::{Name, Table, Tables};
