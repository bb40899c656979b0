//! What a plane and a set of dual weights prove about the margin, whoever found them.
//!
//! Sums that cancel are compensated, so the bounds hold even where the margin is a billionth of
//! the data's size.

use super::{Bias, DualWeights};
use crate::simd::vectorized;
use crate::vector::{self, Compensated};
use crate::{DatasetView, Hyperplane, Label};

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
/// A plane whose least functional margin is within this of 1 is left unscaled, since rescaling
/// would round its weights. The margin is measured either way.
const NEARLY_CANONICAL: f64 = 0.01;
/// A functional margin is taken to be rounded by less than this plus [`BIAS_ROUNDING`] of |b|, short
/// of a plane whose scores are all noise. Rows that near the least are scored again, compensated.
const SCORE_ROUNDING: f64 = 0.01;
const BIAS_ROUNDING: f64 = 1e-13;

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
    if (least - 1.0).abs() > NEARLY_CANONICAL && (1.0 / least).is_finite() {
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
    let reach = rounded + SCORE_ROUNDING + BIAS_ROUNDING * plane.bias.abs();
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

/// Σ α·y·(x, 1), rounded once at the end rather than at every step.
pub(super) fn dual_sum(
    data: &DatasetView,
    weights: impl Iterator<Item = (usize, f64)>,
) -> Hyperplane {
    let (mut sums, mut imbalance) =
        (vec![Compensated::default(); data.features()], Compensated::default());
    vectorized(
        #[inline(always)]
        || {
            for (row, alpha) in weights {
                let weight = alpha * data.sign(row);
                data.row(row).update(&mut sums, |sum, x| sum.add_product(weight, x));
                imbalance.add_product(weight, 1.0);
            }
        },
    );
    Hyperplane::new(Vec::from_iter(sums.into_iter().map(Compensated::value)), imbalance.value())
}

pub(super) fn ceiling(data: &DatasetView, dual: &DualWeights, bias: Bias) -> Ceiling {
    let Hyperplane { weights: signed, bias: imbalance } = dual_sum(data, dual.parts());
    let (mut negative, mut masses) = (vec![0.0; data.features()], [0.0; 2]);
    for &(row, alpha) in dual.entries() {
        masses[data.labels()[row].index()] += alpha;
        if data.labels()[row] == Label::Negative {
            data.row(row).add_to(&mut negative, alpha);
        }
    }
    let [negative_mass, positive_mass] = masses;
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
    let entries = dual.entries();
    // A quick no, for the usual case of a real margin.
    let magnitude = |&(row, _): &(usize, f64)| vector::largest_magnitude(data.row(row).values());
    let widest = vector::largest_magnitude(gap);
    if entries.iter().all(|entry| widest > 2.0 * HULL_TOLERANCE * magnitude(entry)) {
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
        let share = (OUTLYING_DISTANCE * typical / distance(entry)).max(alpha / most).min(1.0);
        data.row(row).for_each(|feature, x| {
            spread[feature] = spread[feature].max(share * (x - origin[feature]).abs());
            stored[feature] += 1;
        });
    }
    (0..gap.len()).all(|feature| {
        // A feature that a sparse row lacks is zero there.
        let share = if stored[feature] < entries.len() { 1.0 } else { CONSTANT_FEATURE_SPREAD };
        gap[feature].abs() <= HULL_TOLERANCE * spread[feature].max(share * origin[feature].abs())
    })
}

/// Weights on the first row of each class: a first, weak ceiling.
pub(super) fn any_pair(data: &DatasetView) -> DualWeights {
    let first = |class| data.labels().iter().position(|&label| label == class);
    let rows = [Label::Negative, Label::Positive].into_iter().filter_map(first);
    rows.map(|row| (row, 1.0)).collect()
}
