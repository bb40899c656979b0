//! Rows, dense or sparse, checked once at construction; and labels and weights beside them.

mod dataset;
mod label;
mod matrix;
mod row;
mod transform;

pub use dataset::{Dataset, DatasetView};
pub use label::Label;
pub use matrix::Matrix;
pub(crate) use matrix::SparseRows;
pub use row::Row;

use crate::Error;

/// The most features in a data set.
pub const MAX_FEATURES: usize = 100_000_000;
/// The most stored values in a data set.
pub const MAX_VALUES: usize = 1_000_000_000;
/// The largest magnitude of a value. It leaves room for any score or objective within `f64`.
pub const LARGEST_VALUE: f64 = 1e120;
/// Some value must reach this, unless all are zero: a margin is no larger, and 1/margin² must fit.
pub(crate) const SMALLEST_SCALE: f64 = 1e-120;

pub(crate) fn expect_length(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Shape { expected, found }) }
}
