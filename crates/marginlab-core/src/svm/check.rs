//! Checks of the solvers' answers that share no code with them: plain loops over the definitions.
//!
//! They round as plain loops do, so they confirm a claim to about 10⁻¹⁶ times the ratio of the
//! data's size to its margin.
//!
//! ```
//! use marginlab_core::svm::{Separability, check, hard_margin};
//! use marginlab_core::{Dataset, Label::*};
//!
//! let xor = [([0.0, 0.0], Negative), ([1.0, 1.0], Negative), ([0.0, 1.0], Positive), ([1.0, 0.0], Positive)];
//! let data = Dataset::from_rows(xor)?;
//! let Separability::Overlapping { witness, .. } = hard_margin(&data) else { panic!() };
//! let [negative, positive] = check::hull_points(&data, &witness);
//! assert!(negative.iter().chain(&positive).all(|x| (x - 0.5).abs() < 1e-15));
//! # Ok::<(), marginlab_core::Error>(())
//! ```

use super::{Bracket, DualWeights};
use crate::{DatasetView, Hyperplane, Label};

/// A dual weight may pass its cap by this share.
const CAP_ROUNDING: f64 = 1e-12;
/// The classes' sums of dual weights may differ by this share.
const BALANCE_ROUNDING: f64 = 1e-10;

/// A point in the convex hull of the negative rows and one in that of the positive rows: each
/// class's mean under the weights.
pub fn hull_points(data: &DatasetView, weights: &DualWeights) -> [Vec<f64>; 2] {
    [Label::Negative, Label::Positive].map(|class| {
        let (sum, mass) = class_sum(data, weights, class);
        sum.iter().map(|x| x / mass).collect()
    })
}

/// Half the distance between the [`hull_points`], which no margin exceeds.
pub fn margin_at_most(data: &DatasetView, weights: &DualWeights) -> f64 {
    let [negative, positive] = hull_points(data, weights);
    squared_distance(&negative, &positive).sqrt() / 2.0
}

/// What a plane and weights prove about the SVM margin.
pub fn hard_margin(data: &DatasetView, plane: &Hyperplane, dual: &DualWeights) -> Bracket {
    Bracket {
        lower: margins(data, plane).fold(f64::INFINITY, f64::min) / squared_norm(plane).sqrt(),
        upper: margin_at_most(data, dual),
    }
}

/// What a plane and weights prove about ρ.
pub fn rho(data: &DatasetView, plane: &Hyperplane, dual: &DualWeights) -> Bracket {
    let (negative, negative_mass) = class_sum(data, dual, Label::Negative);
    let (positive, positive_mass) = class_sum(data, dual, Label::Positive);
    let squared_sum =
        squared_distance(&negative, &positive) + (positive_mass - negative_mass).powi(2);
    let norm = (squared_norm(plane) + plane.bias * plane.bias).sqrt();
    Bracket {
        lower: margins(data, plane).fold(f64::INFINITY, f64::min) / norm,
        upper: squared_sum.sqrt() / (positive_mass + negative_mass),
    }
}

/// The soft-margin objective of a plane, and the dual objective of weights, which is minus
/// infinity unless 0 ≤ α ≤ C·weight and Σαy = 0 hold to within rounding. The optimum lies between them.
pub fn soft_margin(
    data: &DatasetView,
    c: f64,
    plane: &Hyperplane,
    dual: &DualWeights,
) -> (f64, f64) {
    let hinges: f64 = margins(data, plane)
        .enumerate()
        .map(|(row, margin)| data.weight(row) * (1.0 - margin).max(0.0))
        .sum();
    let (negative, negative_mass) = class_sum(data, dual, Label::Negative);
    let (positive, positive_mass) = class_sum(data, dual, Label::Positive);
    let feasible = dual
        .entries()
        .iter()
        .all(|&(row, alpha)| alpha <= c * data.weight(row) * (1.0 + CAP_ROUNDING))
        && (positive_mass - negative_mass).abs() <= BALANCE_ROUNDING * positive_mass;
    let value = negative_mass + positive_mass - squared_distance(&negative, &positive) / 2.0;
    (squared_norm(plane) / 2.0 + c * hinges, if feasible { value } else { f64::NEG_INFINITY })
}

fn margins(data: &DatasetView, plane: &Hyperplane) -> impl Iterator<Item = f64> {
    data.iter().map(|(row, label)| {
        let mut score = 0.0;
        row.for_each(|feature, x| score += plane.weights[feature] * x);
        label.sign() * (score + plane.bias)
    })
}

/// Σαx and Σα over one class.
fn class_sum(data: &DatasetView, weights: &DualWeights, class: Label) -> (Vec<f64>, f64) {
    let (mut sum, mut mass) = (vec![0.0; data.features()], 0.0);
    for &(row, alpha) in weights.entries().iter().filter(|(row, _)| data.labels()[*row] == class) {
        data.row(row).for_each(|feature, x| sum[feature] += alpha * x);
        mass += alpha;
    }
    (sum, mass)
}

fn squared_norm(plane: &Hyperplane) -> f64 {
    plane.weights.iter().map(|w| w * w).sum()
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
