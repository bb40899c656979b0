//! The certificate of the soft margin: a ceiling on a plane's objective, and a floor under every
//! plane's, from dual weights.

use super::hulls::DualSum;
use super::{FEW_ROUNDINGS, ScoreRounding, sum_rounding};
use crate::compensated::Compensated;
use crate::svm::DualWeights;
use crate::svm::bias::middle_bias;
use crate::svm::point::relative_gap;
use crate::vector::{LANES, dot, greater, sum_of};
use crate::{DatasetView, Hyperplane, Row};

/// Speed only. Plain sums serve unless their rounding could take this share of the tolerance.
const PLAIN_ROUNDING: f64 = 0.01;
/// What is rounded after the compensated sums, as a share of an objective.
const LAST_ROUNDINGS: f64 = FEW_ROUNDINGS as f64 * f64::EPSILON;

/// The best plane and the best dual weights that have been offered.
pub(in crate::svm) struct SoftCertificate<'a> {
    data: &'a DatasetView<'a>,
    c: f64,
    tolerance: f64,
    rounding: ScoreRounding,
    pub plane: Hyperplane,
    /// The objective of `plane`, as it was computed.
    pub objective: f64,
    /// Its exact objective is no more than this.
    upper: f64,
    pub dual: DualWeights,
    /// The exact optimum is no less than this.
    lower: f64,
}

impl<'a> SoftCertificate<'a> {
    pub fn new(data: &'a DatasetView<'a>, c: f64, tolerance: f64) -> Self {
        Self {
            data,
            c,
            tolerance,
            rounding: ScoreRounding::new(data),
            plane: Hyperplane::zero(0),
            objective: f64::INFINITY,
            upper: f64::INFINITY,
            dual: DualWeights::default(),
            lower: 0.0,
        }
    }

    /// No less than the plane's exact relative duality gap.
    pub fn gap(&self) -> f64 {
        (relative_gap(self.upper, self.lower) + f64::EPSILON).min(1.0)
    }

    pub fn is_optimal(&self) -> bool {
        self.gap() <= self.tolerance
    }

    /// Weighs the plane's w with its best bias. `margins` are each row's y·score under the plane
    /// as it is, from plain sums, if they are at hand.
    pub fn offer_plane(&mut self, mut plane: Hyperplane, margins: Option<Vec<f64>>) {
        let data = self.data;
        let margins = margins.unwrap_or_else(|| plane.margins(data));
        let (old_bias, mut products) = (plane.bias, margins);
        for (entry, label) in products.iter_mut().zip(data.labels()) {
            *entry = label.sign() * *entry - old_bias;
        }
        plane.bias = middle_bias(data, &products);
        let mut shortfalls = products;
        for (entry, label) in shortfalls.iter_mut().zip(data.labels()) {
            *entry = 1.0 - label.sign() * (*entry + plane.bias);
        }
        let squared_norm = dot(&plane.weights, &plane.weights);
        let doubt = self.rounding.of(squared_norm.sqrt(), 1.0 + old_bias.abs() + plane.bias.abs());
        let objective_with = |extra: f64| {
            // A NaN is kept, so that it spoils the objective.
            let hinge = |shortfall: f64| greater(0.0, shortfall + extra);
            let hinges = match data.weights() {
                Some(weights) => {
                    sum_of([&shortfalls, weights], |[shortfall, weight]| weight * hinge(shortfall))
                }
                None => sum_of([&shortfalls], |[shortfall]| hinge(shortfall)),
            };
            0.5 * squared_norm + self.c * hinges
        };
        let mut objective = objective_with(0.0);
        let terms = data.rows().max(data.features()) / LANES;
        let mut upper = objective_with(doubt) * (1.0 + sum_rounding(terms));
        if upper - objective > PLAIN_ROUNDING * self.tolerance * objective {
            let near = (0..data.rows()).filter(|&row| shortfalls[row] + doubt > 0.0);
            // The greater of the two, so that the gap also holds for a user's own plain sums.
            objective = objective.max(self.compensated_objective(&plane, near));
            upper = objective * (1.0 + LAST_ROUNDINGS);
        }
        if upper < self.upper {
            (self.plane, self.objective, self.upper) =
                (plane, objective, upper + f64::MIN_POSITIVE);
        }
    }

    /// A ceiling on the objective, but for its last roundings, if only these rows have hinges.
    fn compensated_objective(&self, plane: &Hyperplane, rows: impl Iterator<Item = usize>) -> f64 {
        let (data, mut hinges) = (self.data, Compensated::default());
        for row in rows {
            // With the margin inside the sum, no digit of a tiny hinge is lost.
            let score = data.row(row).compensated_score(&plane.weights, plane.bias);
            let excess = score.plus(Compensated::new(-data.sign(row)));
            let hinge = greater(0.0, excess.error() - data.sign(row) * excess.value());
            hinges = hinges.plus_product(data.weight(row), hinge);
        }
        let squared_norm = Row::Dense(&plane.weights).compensated_score(&plane.weights, 0.0);
        let [squared_norm, hinges] = [squared_norm, hinges].map(|sum| sum.value() + sum.error());
        let objective = 0.5 * squared_norm + self.c * hinges;
        if objective.is_nan() { f64::INFINITY } else { objective }
    }

    /// Weighs dual weights, once they are held within their caps.
    pub fn offer_dual(&mut self, mut dual: DualWeights) {
        let (data, radius) = (self.data, self.rounding.radius);
        for (row, alpha) in &mut dual.entries {
            *alpha = alpha.min(self.c * data.weight(*row));
        }
        let (value, mut lower) = self.plain_floor(&dual);
        if !dual.remainders.is_empty() || value - lower > PLAIN_ROUNDING * self.tolerance * value {
            let balanced = DualSum::new(data, &dual).balanced(data, &dual, radius);
            let squared_norm = Row::Dense(&balanced.sum).compensated_score(&balanced.sum, 0.0);
            let norm = (squared_norm.value() + squared_norm.error()).sqrt() + balanced.error;
            lower = floor(2.0 * balanced.mass, norm, LAST_ROUNDINGS);
        }
        if lower > self.lower {
            (self.dual, self.lower) = (dual, lower);
        }
    }

    /// The dual objective from plain sums, and a floor that allows for their rounding and for
    /// scaling the heavier class down until Σαy = 0.
    fn plain_floor(&self, dual: &DualWeights) -> (f64, f64) {
        let (data, share) = (self.data, sum_rounding(dual.entries.len()));
        let sum = data.signed_sum(dual.entries.iter().copied());
        let total: f64 = dual.entries.iter().map(|&(_, alpha)| alpha).sum();
        let norm = dot(&sum.weights, &sum.weights).sqrt();
        let imbalance = sum.bias.abs() + share * total;
        let error = (imbalance + share * total) * self.rounding.radius;
        let rounding = share + sum_rounding(data.features() / LANES);
        (floor(total, norm, 0.0), floor(total - imbalance, norm + error, rounding))
    }
}

/// Σα − ½‖Σαyx‖², with each term moved down by the share `rounding`.
///
/// A cap was itself rounded, so a weight may pass the exact one by ε of itself. Scaling all weights
/// down by as much mends that, and costs no greater share of a concave objective that is 0 at 0.
fn floor(total: f64, norm: f64, rounding: f64) -> f64 {
    (1.0 - rounding) * total - (1.0 + rounding) * 0.5 * norm * norm - f64::MIN_POSITIVE
}
