//! What a plane and a set of dual weights prove about the margin, whoever found them.
//!
//! Sums that cancel are compensated, so the bounds hold even where the margin is a billionth of
//! the data's size.

use super::{Bias, DualWeights};
use crate::simd::vectorized;
use crate::vector::{self, Compensated};
use crate::{DatasetView, Hyperplane, Label};

/// A separating plane in canonical form, and the margin that it achieves.
pub(super) fn achieved(
    data: &DatasetView,
    plane: Hyperplane,
    bias: Bias,
) -> Option<(Hyperplane, f64)> {
    if !plane.is_finite() {
        return None;
    }
    let margins = plane.margins(data);
    let least = vector::least_of([&margins], |[margin]| margin);
    if least <= 0.0 || least.is_nan() {
        return None;
    }
    // Rescaling would round the weights of a plane that is already canonical.
    if (least - 1.0).abs() > 0.01 && (1.0 / least).is_finite() {
        return achieved_as_is(data, plane.scaled(1.0 / least), None, bias);
    }
    achieved_as_is(data, plane, Some(margins), bias)
}

fn achieved_as_is(
    data: &DatasetView,
    plane: Hyperplane,
    margins: Option<Vec<f64>>,
    bias: Bias,
) -> Option<(Hyperplane, f64)> {
    let margins = margins.unwrap_or_else(|| plane.margins(data));
    let rounded = vector::least_of([&margins], |[margin]| margin);
    // Rounding cannot hide the least margin further up than this, short of a plane whose scores
    // are all noise.
    let reach = rounded + 0.01 + 1e-13 * plane.bias.abs();
    let mut least = f64::INFINITY;
    vectorized(
        #[inline(always)]
        || {
            for row in (0..data.rows()).filter(|&row| margins[row] <= reach) {
                let score = data.row(row).compensated_score(&plane.weights, plane.bias);
                least = least.min(data.sign(row) * score);
            }
        },
    );
    let margin = match bias {
        Bias::Lifted(lift) if plane.bias != 0.0 => least / plane.norm().hypot(plane.bias / lift),
        Bias::Lifted(_) | Bias::Free => least / plane.norm(),
    };
    (rounded > 0.0 && margin > 0.0 && margin.is_finite()).then_some((plane, margin))
}

/// What dual weights prove.
pub(super) struct Ceiling {
    /// No plane has a wider margin.
    pub margin_at_most: f64,
    /// The weights pick a point in each class's hull, and in every feature the two agree to
    /// within the rounding of the weights themselves.
    pub hulls_meet: bool,
}

pub(super) fn ceiling(data: &DatasetView, dual: &DualWeights, bias: Bias) -> Ceiling {
    let mut signed = vec![Compensated::default(); data.features()];
    let mut negative = vec![0.0; data.features()];
    let (mut imbalance, mut masses) = (Compensated::default(), [0.0; 2]);
    vectorized(
        #[inline(always)]
        || {
            for &(row, alpha) in dual.entries() {
                let weight = alpha * data.sign(row);
                data.row(row).update(&mut signed, |sum, x| sum.add_product(weight, x));
                imbalance.add_product(weight, 1.0);
                masses[usize::from(weight > 0.0)] += alpha;
                if weight < 0.0 {
                    data.row(row).add_to(&mut negative, alpha);
                }
            }
        },
    );
    let ([negative_mass, positive_mass], imbalance) = (masses, imbalance.value());
    let signed: Vec<f64> = signed.into_iter().map(Compensated::value).collect();
    let lifted = vector::norm(&signed).hypot(bias.dual_weight().sqrt() * imbalance)
        / (negative_mass + positive_mass);

    // The positive point less the negative one, arranged so that only small terms are rounded.
    let mut gap = signed;
    vector::add_scaled(&mut gap, -imbalance / negative_mass, &negative);
    vector::scale(&mut gap, 1.0 / positive_mass);
    let free = vector::norm(&gap) / 2.0;

    // `min` passes over the NaN of weights that lack a class.
    let margin_at_most = f64::INFINITY.min(match bias {
        Bias::Free => free,
        Bias::Lifted(_) => lifted.min(free),
    });
    let hulls_meet = free.is_finite() && is_rounding(data, dual, &gap);
    Ceiling { margin_at_most, hulls_meet }
}

/// Whether each feature of `gap` is negligible beside the witness rows' own spread in it. No fixed
/// cut-off would do: features differ in scale.
fn is_rounding(data: &DatasetView, dual: &DualWeights, gap: &[f64]) -> bool {
    let tolerance = 16.0 * f64::EPSILON;
    let entries = dual.entries();
    // A quick no, for the usual case of a real margin.
    let size = |&(row, _): &(usize, f64)| vector::largest_magnitude(data.row(row).values());
    let widest = vector::largest_magnitude(gap);
    if entries.iter().all(|entry| widest > 2.0 * tolerance * size(entry)) {
        return false;
    }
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
        // A far row with little weight rounds as little as a near one.
        let share = (100.0 * typical / distance(entry)).max(alpha / most).min(1.0);
        data.row(row).for_each(|feature, x| {
            spread[feature] = spread[feature].max(share * (x - origin[feature]).abs());
            stored[feature] += 1;
        });
    }
    (0..gap.len()).all(|feature| {
        // A feature that a sparse row lacks is zero there. One that never varies leaves only the
        // rounding of the correction for unequal masses.
        let share = if stored[feature] < entries.len() { 1.0 } else { 1e-6 };
        gap[feature].abs() <= tolerance * spread[feature].max(share * origin[feature].abs())
    })
}

/// Weights on the first row of each class: a first, weak ceiling.
pub(super) fn any_pair(data: &DatasetView) -> DualWeights {
    let first = |class| data.labels().iter().position(|&label| label == class);
    let rows = [Label::Negative, Label::Positive].into_iter().filter_map(first);
    rows.map(|row| (row, 1.0)).collect()
}
