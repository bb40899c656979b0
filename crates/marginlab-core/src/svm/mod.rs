//! Support vector machines whose answers come with a proof.
//!
//! [`hard_margin`] decides separability and brackets the widest margin. [`SoftSvm`] stops on its
//! duality gap. With [`check`], a caller can verify either answer without the solvers.

// A solve goes through `presolve`; then `driver` runs the stages that `plan` lists, each one of the
// `methods`, perhaps on a problem that `reduce` has made smaller; and `certificate` judges the result.
mod bias;
mod certificate;
pub mod check;
mod driver;
mod hard;
mod lifted;
mod methods;
mod metric;
mod origin;
mod plan;
mod point;
mod presolve;
mod problem;
mod reduce;
mod soft;
#[cfg(test)]
mod tests;
mod tuning;

use bias::Bias;
pub use hard::{Bracket, HardFit, HardSvm, Separability, hard_margin};
pub use lifted::lifted_margin;
pub use metric::Metric;
pub(crate) use presolve::Presolved;
pub(crate) use reduce::centring::Centred;
pub(crate) use soft::LiftedSoftSvm;
pub use soft::{SoftFit, SoftSvm};
pub use tuning::{C_GRID, CrossValidation, Curve, FoldResult, TUNING_FOLDS};

use crate::error::require;
use crate::{DatasetView, Error};

/// The relative duality gap within which an answer is optimal, unless another is asked for.
const DEFAULT_TOLERANCE: f64 = 1e-6;

fn checked_tolerance(tolerance: f64) -> Result<f64, Error> {
    require(0.0 < tolerance && tolerance < 1.0, "tolerance", tolerance, "above 0 and below 1")
}

/// C times each row's weight: the price of its hinge, and so the cap on its dual weight.
fn caps(data: &DatasetView, c: f64) -> Vec<f64> {
    (0..data.rows()).map(|row| c * data.weight(row)).collect()
}

/// The dual weights α. Rows with a positive weight are the support vectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DualWeights {
    entries: Vec<(usize, f64)>,
    /// What rounding took from some of the weights, where a proof needed that much precision.
    remainders: Vec<(usize, f64)>,
}

impl DualWeights {
    /// Each support vector's row and weight, by rising row.
    pub fn entries(&self) -> &[(usize, f64)] {
        &self.entries
    }

    /// Rows, and a tiny part to add to each one's weight. There are some only where the proof needed
    /// twice the precision of `f64`.
    pub fn remainders(&self) -> &[(usize, f64)] {
        &self.remainders
    }

    /// The rows of the support vectors, rising.
    pub fn support_vectors(&self) -> impl ExactSizeIterator<Item = usize> {
        self.entries.iter().map(|&(row, _)| row)
    }

    /// The weight of each of so many rows.
    fn to_vec(&self, rows: usize) -> Vec<f64> {
        let mut alpha = vec![0.0; rows];
        self.entries.iter().for_each(|&(row, weight)| alpha[row] = weight);
        alpha
    }

    /// The entries and their remainders.
    fn parts(&self) -> impl Iterator<Item = (usize, f64)> {
        self.entries.iter().chain(&self.remainders).copied()
    }
}

impl FromIterator<(usize, f64)> for DualWeights {
    fn from_iter<I: IntoIterator<Item = (usize, f64)>>(weights: I) -> Self {
        let mut entries: Vec<_> = weights.into_iter().filter(|&(_, alpha)| alpha > 0.0).collect();
        entries.sort_by_key(|&(row, _)| row);
        Self { entries, remainders: Vec::new() }
    }
}
