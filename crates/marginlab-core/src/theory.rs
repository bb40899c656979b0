//! What theory says of a sample: R, ρ, Novikoff's bound and Cover's count.

use crate::DatasetView;
use crate::svm::{self, Bracket, Separability};

/// The ingredients of Novikoff's theorem for one sample: PLA makes at most R²/ρ² updates.
#[derive(Clone, Debug)]
pub struct Novikoff {
    /// R, the greatest norm of a lifted row (1, x).
    pub radius: f64,
    /// The best plane through the origin of the lifted rows. Its margin is ρ.
    pub separability: Separability,
}

impl Novikoff {
    /// ρ, if the sample is separable.
    pub fn rho(&self) -> Option<Bracket> {
        self.separability.margin()
    }

    /// R²/ρ², from the ρ that an actual plane achieves, so that it is always a true bound.
    pub fn bound(&self) -> Option<f64> {
        self.rho().and_then(|rho| bound(self.radius, rho.lower))
    }
}

/// Measures R and ρ.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, theory};
///
/// let data = Dataset::from_rows([([10.0], Negative), ([11.0], Positive)])?;
/// assert_eq!(theory::novikoff(&data).bound().map(f64::round), Some(54_290.0));
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub fn novikoff(data: &DatasetView) -> Novikoff {
    Novikoff {
        radius: radius(data),
        separability: svm::lifted_margin(data, 1.0, None, &crate::Unwatched).separability,
    }
}

/// R, the greatest norm of a lifted row (1, x).
pub fn radius(data: &DatasetView) -> f64 {
    (1.0 + data.squared_norms().into_iter().fold(0.0, f64::max)).sqrt()
}

/// R²/ρ² for a positive ρ, if it fits in an `f64`. It is rounded up, since a sample can meet it
/// exactly.
pub fn bound(radius: f64, rho: f64) -> Option<f64> {
    let bound = (radius / rho).powi(2) * (1.0 + 16.0 * f64::EPSILON);
    (rho > 0.0 && bound.is_finite()).then_some(bound)
}

/// Cover's theorem: the share of the labellings of `rows` points in general position that a plane
/// with a bias separates, 2¹⁻ᴺ Σₖ C(N − 1, k) for k up to `features`.
///
/// ```
/// // Twice as many rows as free parameters is the half-way point.
/// assert!((marginlab_core::theory::cover_share(20, 9) - 0.5).abs() < 1e-12);
/// ```
pub fn cover_share(rows: usize, features: usize) -> f64 {
    if rows <= features + 1 {
        return 1.0;
    }
    // In logarithms, since 2¹⁻ᴺ underflows long before the sum does.
    let mut log_term = -((rows - 1) as f64) * std::f64::consts::LN_2;
    let mut share = log_term.exp();
    for k in 1..=features {
        log_term += ((rows - k) as f64 / k as f64).ln();
        share += log_term.exp();
    }
    share.min(1.0)
}
