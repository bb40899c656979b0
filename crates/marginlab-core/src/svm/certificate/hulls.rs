//! What dual weights prove. They pick a point in each class's convex hull, and no margin exceeds
//! half the distance between those.

use super::sum_rounding;
use crate::compensated::{Compensated, Sums};
use crate::simd::vectorized;
use crate::svm::{Bias, DualWeights};
use crate::{DatasetView, Hyperplane, Label, vector};

/// The hulls meet where a witness's two points agree, in each feature, to this share of its rows'
/// spread there. Rounding the weights to `f64` moves the points about as far. The verdict depends
/// on it: a smaller margin is called an overlap.
const HULL_TOLERANCE: f64 = 16.0 * f64::EPSILON;
/// A witness row more than so many times the typical distance away counts towards that spread
/// only by its weight, so that one outlier cannot excuse a real margin.
const OUTLYING_DISTANCE: f64 = 100.0;
/// In a feature that every witness row stores, the spread is at least this share of its value.
/// Where it never varies, all that is rounded is the correction for unequal masses.
const CONSTANT_FEATURE_SPREAD: f64 = 1e-6;

/// Σ α·y·(x, 1) and each class's Σ α, from compensated sums.
pub(in crate::svm) struct DualSum {
    pub sum: Hyperplane,
    /// Bounds on the errors of its w, in norm, and of its b, before their last rounding.
    errors: (f64, f64),
    masses: [f64; 2],
}

/// Σ α·y·x once the heavier class's weights are scaled down so that Σ α·y = 0.
pub(super) struct Balanced {
    pub sum: Vec<f64>,
    /// A bound on the norm of its error, before its last rounding.
    pub error: f64,
    /// Either class's Σ α.
    pub mass: f64,
}

impl DualSum {
    pub fn new(data: &DatasetView, dual: &DualWeights) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let (mut sums, mut masses) =
                    (Sums::zeros(data.features()), [Compensated::default(); 2]);
                for (row, alpha) in dual.parts() {
                    sums.add(data.row(row), alpha * data.sign(row));
                    let mass = &mut masses[data.labels()[row].index()];
                    *mass = mass.plus(Compensated::new(alpha));
                }
                let imbalance = masses[1].plus(masses[0].negated());
                let (weights, error) = sums.finish();
                Self {
                    sum: Hyperplane { weights, bias: imbalance.value() },
                    errors: (error, imbalance.error()),
                    masses: masses.map(Compensated::value),
                }
            },
        )
    }

    /// No row's norm may exceed `radius`.
    pub(super) fn balanced(self, data: &DatasetView, dual: &DualWeights, radius: f64) -> Balanced {
        let Hyperplane { weights: mut sum, bias: imbalance } = self.sum;
        let heavier = Label::from(imbalance > 0.0);
        // The excess is tiny, so the class's own sum needs no care.
        let of_heavier = dual.entries.iter().filter(|(row, _)| data.labels()[*row] == heavier);
        let share = imbalance.abs() / self.masses[heavier.index()];
        if imbalance != 0.0 {
            vector::add_scaled(&mut sum, -share, &data.signed_sum(of_heavier.copied()).weights);
        }
        let excess_error = sum_rounding(dual.entries.len()) * imbalance.abs() + 2.0 * self.errors.1;
        let mass = self.masses[heavier.flipped().index()];
        Balanced { sum, error: self.errors.0 + excess_error * radius, mass }
    }
}

/// What dual weights prove of the hard margin.
pub(in crate::svm) struct Ceiling {
    /// No plane has a wider margin.
    pub margin_at_most: f64,
    /// In every feature the two points agree to within the rounding of the weights themselves.
    pub hulls_meet: bool,
}

/// No row's norm may exceed `radius`.
pub(in crate::svm) fn ceiling(
    data: &DatasetView,
    dual: &DualWeights,
    bias: Bias,
    radius: f64,
) -> Ceiling {
    let signed = DualSum::new(data, dual);
    let lifted = match bias {
        Bias::Free => f64::INFINITY,
        Bias::Lifted(lift) => {
            let DualSum { sum, errors, masses } = &signed;
            (sum.norm() + errors.0).hypot(lift * (sum.bias.abs() + errors.1))
                / (masses[0] + masses[1])
        }
    };
    let Balanced { sum: mut difference, error, mass } = signed.balanced(data, dual, radius);
    vector::scale(&mut difference, 1.0 / mass);
    let free = (vector::norm(&difference) + error / mass) / 2.0;
    // `min` passes over the NaN of weights that lack a class.
    let margin_at_most = f64::INFINITY.min(lifted).min(free);
    // No spread exceeds twice the radius, which settles the usual case of a real margin.
    let is_small = free <= HULL_TOLERANCE * radius * (data.features() as f64).sqrt();
    Ceiling { margin_at_most, hulls_meet: is_small && is_rounding(data, dual, &difference) }
}

/// Whether each feature of `difference` is negligible beside the witness rows' own spread in it. No fixed
/// cut-off would do: features differ in scale.
fn is_rounding(data: &DatasetView, dual: &DualWeights, difference: &[f64]) -> bool {
    let entries = dual.entries();
    let &(heaviest, most) =
        entries.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or(&entries[0]);
    let origin = data.row(heaviest).to_vec(data.features());
    let distance = |&(row, _): &(usize, f64)| {
        let mut distance = 0.0f64;
        data.row(row).for_each(|feature, x| distance = distance.max((x - origin[feature]).abs()));
        distance
    };
    let mut distances =
        Vec::from_iter(entries.iter().map(distance).filter(|&distance| distance > 0.0));
    distances.sort_by(f64::total_cmp);
    let typical = distances.get(distances.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);

    let (mut spread, mut stored) = (vec![0.0f64; origin.len()], vec![0; origin.len()]);
    for entry @ &(row, alpha) in entries {
        let share = (OUTLYING_DISTANCE * typical / distance(entry)).max(alpha / most).min(1.0);
        data.row(row).for_each(|feature, x| {
            spread[feature] = spread[feature].max(share * (x - origin[feature]).abs());
            stored[feature] += 1;
        });
    }
    (0..difference.len()).all(|feature| {
        // A feature that a sparse row lacks is zero there.
        let share = if stored[feature] < entries.len() { 1.0 } else { CONSTANT_FEATURE_SPREAD };
        difference[feature].abs()
            <= HULL_TOLERANCE * spread[feature].max(share * origin[feature].abs())
    })
}
