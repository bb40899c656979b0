//! Linear classifiers that are exact and can prove it: the perceptron ([`Pla`]) and its family
//! ([`Pocket`], [`Averaged`], [`Smooth`]), the plane with the [`FewestErrors`], and the support
//! vector machine with a hard margin ([`svm::hard_margin`]) or a soft one ([`SoftSvm`]). Between them
//! lie gradient [`Descent`], [`Logistic`] regression and [`LeastSquares`]. All take dense or sparse
//! rows, and all are a [`Solver`].
//!
//! ```
//! use marginlab_core::Label::{Negative, Positive};
//! use marginlab_core::{Dataset, Pla, svm, theory};
//!
//! let data = Dataset::from_rows([([9.0], Negative), ([11.0], Positive)])?;
//!
//! let fit = Pla::default().fit(&data);
//! assert!(fit.converged());
//! assert_eq!(fit.updates, 202);
//!
//! // Novikoff's bound comes from ρ, which is much smaller here than the SVM's margin.
//! let bound = theory::novikoff(&data).bound().unwrap();
//! assert_eq!(bound.round(), 12_322.0);
//! let margin = svm::hard_margin(&data).margin().unwrap();
//! assert!((margin.lower - 1.0).abs() < 1e-12);
//! # Ok::<(), marginlab_core::Error>(())
//! ```

mod compensated;
mod costs;
mod data;
mod descent;
mod error;
mod exponential;
mod fewest_errors;
pub mod folds;
mod hyperplane;
mod least_squares;
mod logistic;
mod moments;
mod monomials;
mod normal;
pub mod perceptron;
pub mod random;
mod scoring;
mod simd;
mod solver;
pub mod svm;
pub mod synthetic;
pub mod theory;
mod vector;
mod watch;

pub use data::{Dataset, DatasetView, LARGEST_VALUE, Label, MAX_FEATURES, MAX_VALUES, Matrix, Row};
pub use descent::{Descent, Rule};
pub use error::Error;
pub use fewest_errors::FewestErrors;
pub use hyperplane::{Hyperplane, HyperplaneView};
pub use least_squares::{LeastSquares, LeastSquaresFit};
pub use logistic::{Logistic, LogisticFit};
pub use monomials::Monomials;
pub use perceptron::{Averaged, Order, Pla, Pocket, Smooth};
pub use solver::{Monitor, Progress, Solution, Solver, Stage, Status, Unwatched};
pub use svm::SoftSvm;
