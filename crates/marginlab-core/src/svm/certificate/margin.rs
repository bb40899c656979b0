//! The certificate of the hard margin: a plane that achieves a margin, and weights that cap it.

use super::{ScoreRounding, ceiling, sum_rounding};
use crate::svm::{Bias, Bracket, DualWeights, Separability};
use crate::vector::{LANES, least_of};
use crate::{DatasetView, Hyperplane, Label};

/// The search ends when the two ends of the bracket agree to this share.
pub(in crate::svm) const AGREEMENT: f64 = 1e-9;
/// Rounding a plane to `f64` moves a score by up to this share of its terms.
const PLANE_ROUNDING: f64 = 16.0 * f64::EPSILON;
/// A plane whose least functional margin is within this of 1 is left unscaled, since rescaling
/// would round its weights. The margin is measured either way.
const NEARLY_CANONICAL: f64 = 0.01;

/// The best plane and the best dual weights that have been offered. The verdict rests on these alone.
pub(in crate::svm) struct MarginCertificate<'a> {
    data: &'a DatasetView<'a>,
    bias: Bias,
    rounding: ScoreRounding,
    /// With the margin that it achieves.
    plane: Option<(Hyperplane, f64)>,
    dual: DualWeights,
    upper: f64,
    hulls_meet: bool,
}

impl<'a> MarginCertificate<'a> {
    pub fn new(data: &'a DatasetView<'a>, bias: Bias) -> Self {
        let (rounding, dual) = (ScoreRounding::new(data), DualWeights::default());
        Self { data, bias, rounding, plane: None, dual, upper: f64::INFINITY, hulls_meet: false }
    }

    pub fn offer(&mut self, plane: Option<Hyperplane>, dual: DualWeights) {
        if let Some(achieved) = plane.and_then(|plane| self.achieved(plane))
            && self.plane.as_ref().is_none_or(|(_, best)| achieved.1 > *best)
        {
            self.plane = Some(achieved);
        }
        if dual.entries.is_empty() {
            return;
        }
        let ceiling = ceiling(self.data, &dual, self.bias, self.rounding.radius);
        if (!ceiling.hulls_meet, ceiling.margin_at_most) < (!self.hulls_meet, self.upper) {
            (self.upper, self.hulls_meet) = (ceiling.margin_at_most, ceiling.hulls_meet);
            self.dual = dual;
        }
    }

    /// Takes weights that were proved to make the hulls meet, on an equivalent problem.
    pub fn accept_overlap(&mut self) {
        self.hulls_meet = true;
    }

    pub fn has_verdict(&self) -> bool {
        self.plane.is_some() || self.hulls_meet
    }

    /// What no margin exceeds, while no plane separates.
    pub fn ceiling_alone(&self) -> Option<f64> {
        (self.plane.is_none() && self.upper.is_finite()).then_some(self.upper)
    }

    /// The plane, the bracket and the weights, if a plane separates.
    pub fn best(&self) -> Option<(&Hyperplane, Bracket, &DualWeights)> {
        let (plane, lower) = self.plane.as_ref()?;
        // At the optimum the last bit can fall either way.
        Some((plane, Bracket { lower: *lower, upper: self.upper.max(*lower) }, &self.dual))
    }

    /// Whether the plane's relative duality gap is within `tolerance`, in exact arithmetic. The ends
    /// of the bracket allow for all rounding but that of their last norms and quotients.
    pub fn is_optimal(&self, tolerance: f64) -> bool {
        let norms = 4.0 * sum_rounding(self.data.features() / LANES);
        self.best().is_some_and(|(_, margin, _)| margin.gap() + norms <= tolerance)
    }

    /// Whether there is nothing more to find: the hulls meet, or the bracket is within `tolerance`
    /// and either tight or as tight as the rounding of the plane lets it be.
    pub fn is_final(&self, tolerance: f64) -> bool {
        let Some((plane, Bracket { lower, upper }, dual)) = self.best() else {
            return self.hulls_meet;
        };
        let terms = |row: usize| self.data.row(row).absolute_dot(&plane.weights) + plane.bias.abs();
        let is_within = |share: f64| upper - lower <= share * lower;
        self.is_optimal(tolerance)
            && (is_within(AGREEMENT)
                || dual.support_vectors().any(|row| is_within(PLANE_ROUNDING * terms(row))))
    }

    pub fn verdict(mut self) -> Separability {
        if !self.has_verdict() {
            // The first row of each class gives a weak ceiling, in case there is no other.
            let first = |class| self.data.labels().iter().position(|&label| label == class);
            let rows = [Label::Negative, Label::Positive].into_iter().filter_map(first);
            self.offer(None, rows.map(|row| (row, 1.0)).collect());
        }
        let margin = self.best().map(|(_, margin, _)| margin);
        let (margin_at_most, witness) = (self.upper, self.dual);
        match self.plane.zip(margin) {
            Some(((plane, _), margin)) => Separability::Separable { plane, margin, dual: witness },
            None if self.hulls_meet => Separability::Overlapping { margin_at_most, witness },
            None => Separability::Undecided { margin_at_most, witness },
        }
    }

    /// A separating plane in canonical form, and the margin that it achieves.
    fn achieved(&self, mut plane: Hyperplane) -> Option<(Hyperplane, f64)> {
        let data = self.data;
        let measure = |plane: &Hyperplane| {
            let margins = plane.margins(data);
            let least = least_of([&margins], |[margin]| margin);
            (least > 0.0).then_some((margins, least))
        };
        let (mut margins, mut least) = measure(&plane)?;
        if (least - 1.0).abs() > NEARLY_CANONICAL && (1.0 / least).is_finite() {
            plane = plane.scaled(1.0 / least);
            (margins, least) = measure(&plane)?;
        }
        let norm = plane.norm();
        // Only these rows can have the least exact margin.
        let reach = least + 2.0 * self.rounding.of(norm, plane.bias);
        let mut proved = f64::INFINITY;
        for row in (0..data.rows()).filter(|&row| margins[row] <= reach || margins[row].is_nan()) {
            let score = data.row(row).compensated_score(&plane.weights, plane.bias);
            let margin = data.sign(row) * score.value() - score.error();
            proved = proved.min(if margin.is_nan() { 0.0 } else { margin });
        }
        let margin = match self.bias {
            Bias::Lifted(lift) if plane.bias != 0.0 => proved / norm.hypot(plane.bias / lift),
            Bias::Lifted(_) | Bias::Free => proved / norm,
        };
        (margin > 0.0 && margin.is_finite()).then_some((plane, margin))
    }
}
