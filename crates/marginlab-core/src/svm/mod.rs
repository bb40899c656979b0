//! Support vector machines whose answers come with a proof.
//!
//! [`hard_margin`] decides separability and brackets the widest margin. [`SoftSvm`] stops on its
//! duality gap. [`check`] verifies either answer without the solvers.

mod certificate;
pub mod check;
mod exact;
mod frame;
mod hard;
mod iterative;
mod soft;
mod tuning;

pub(crate) use hard::lifted_margin;
pub use hard::{Bracket, Separability, hard_margin};
pub use soft::{SoftFit, SoftSvm};
pub use tuning::{C_GRID, TUNING_FOLDS};

/// The dual weights α. Rows with a positive weight are the support vectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DualWeights(Vec<(usize, f64)>);

impl DualWeights {
    /// Each support vector's row and weight, by rising row.
    pub fn entries(&self) -> &[(usize, f64)] {
        &self.0
    }

    /// The rows of the support vectors, rising.
    pub fn support_vectors(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.iter().map(|&(row, _)| row)
    }
}

impl FromIterator<(usize, f64)> for DualWeights {
    fn from_iter<I: IntoIterator<Item = (usize, f64)>>(weights: I) -> Self {
        let mut entries: Vec<_> = weights.into_iter().filter(|&(_, alpha)| alpha > 0.0).collect();
        entries.sort_by_key(|&(row, _)| row);
        Self(entries)
    }
}

/// How the objective treats b.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Bias {
    /// ½‖w‖²: the SVM.
    Free,
    /// ½‖w‖² + ½b²: a plane through the origin of the lifted rows, whose margin is ρ.
    Lifted,
}

impl Bias {
    /// The coefficient of ½b².
    fn weight(self) -> f64 {
        f64::from(self == Self::Lifted)
    }
}
