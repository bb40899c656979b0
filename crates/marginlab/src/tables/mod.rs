//! The stored tables, and the one summary step that figures and findings are made from.
//!
//! A [`Query`] picks a value from some rows, which gives a [`Measure`]. Its rows are split into
//! [`Group`]s, and each group has an [`Estimate`] or a [`Line`]. `docs/reports.md` gives the methods.

mod catalog;
mod design;
mod estimate;
mod gaps;
mod group;
mod intervals;
mod line;
mod measure;
mod observations;
mod pairs;
mod plan;
mod query;
mod summarise;
mod table;
mod wording;

pub use catalog::{Derivation, Field, Legend, Look, Quantity, Role, Storage};
pub use estimate::{Estimate, Limit, Statistic, Verdict, verdicts};
pub use gaps::Tally;
pub use group::Group;
pub use intervals::{ERROR_RATE, unseen_share};
pub use line::{Fit, Line};
pub use marginlab_io::{Column, Numeric};
pub use measure::Measure;
pub use pairs::OTHERS;
pub use query::{Filter, Population, Query, Value};
pub use table::{Name, Table, Tables};
