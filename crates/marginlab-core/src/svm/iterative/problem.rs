//! The problem, a point on the way to its solution, and the duality gap that judges one.

use crate::svm::Bias;
use crate::svm::watch::Watch;
use crate::vector::{self, dot, least_of, sum_of};
use crate::{DatasetView, Hyperplane};

pub(in crate::svm) struct Problem<'a> {
    pub data: &'a DatasetView<'a>,
    /// Each row's C: the price of its hinge, and so the cap on its dual weight.
    pub caps: &'a [f64],
    pub bias: Bias,
    /// A typical row's squared norm.
    pub size: f64,
    /// The mean of the caps.
    pub typical_cap: f64,
    pub watch: &'a Watch<'a>,
    /// Whether a gap that is proved here holds for all the caller's rows.
    pub is_whole: bool,
}

#[derive(Clone)]
pub(in crate::svm) struct Iterate {
    pub plane: Hyperplane,
    pub alpha: Vec<f64>,
    /// A penalty at which Newton's method can resume from here, if one is known.
    pub penalty: Option<f64>,
    /// The dual objective of `alpha`.
    pub dual: f64,
    pub gap: f64,
    pub outcome: Outcome,
}

impl Iterate {
    /// A start for caps that are `ratio` times as high.
    pub fn rescaled(mut self, ratio: f64) -> Self {
        vector::scale(&mut self.alpha, ratio);
        self.penalty = self.penalty.map(|penalty| 0.3 * penalty * ratio);
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::svm) enum Outcome {
    Solved,
    /// The caps are infinite, and the weights have all but proved that no plane separates.
    Overlap,
    Unfinished,
}

impl<'a> Problem<'a> {
    pub fn new(
        data: &'a DatasetView<'a>,
        caps: &'a [f64],
        bias: Bias,
        watch: &'a Watch<'a>,
    ) -> Self {
        let sample = (0..data.rows()).step_by(data.rows().div_ceil(15));
        let mut sizes =
            Vec::from_iter(sample.map(|row| data.row(row).squared_norm() + bias.dual_weight()));
        sizes.retain(|&size| size > 0.0);
        sizes.sort_by(f64::total_cmp);
        let size = sizes.get(sizes.len() / 2).copied().unwrap_or(1.0);
        let typical_cap = sum_of([caps], |[cap]| cap) / caps.len() as f64;
        Self { data, caps, bias, size, typical_cap, watch, is_whole: true }
    }

    /// The same problem on rows that stand in for these.
    pub fn reduced<'b>(&'b self, data: &'b DatasetView<'b>, caps: &'b [f64]) -> Problem<'b> {
        let typical_cap = self.typical_cap * caps[0] / self.caps[0];
        let typical_cap = if self.is_hard() || self.data.weights().is_some() {
            self.typical_cap
        } else {
            typical_cap
        };
        Problem { data, caps, typical_cap, is_whole: false, ..*self }
    }

    /// Tells the monitor of a proven gap.
    pub fn report(&self, gap: f64) {
        if self.is_whole {
            self.watch.proved(gap);
        }
    }

    pub fn is_hard(&self) -> bool {
        self.caps[0].is_infinite()
    }

    /// All zeros.
    pub fn origin(&self) -> Iterate {
        Iterate {
            plane: Hyperplane::zero(self.data.features()),
            alpha: vec![0.0; self.data.rows()],
            penalty: None,
            dual: 0.0,
            gap: 1.0,
            outcome: Outcome::Unfinished,
        }
    }

    /// One row's y·score.
    #[inline(always)]
    pub fn margin(&self, plane: &Hyperplane, row: usize) -> f64 {
        self.data.sign(row) * (self.data.row(row).quick_dot(&plane.weights) + plane.bias)
    }

    /// Every row's.
    pub fn margins(&self, plane: &Hyperplane) -> Vec<f64> {
        self.watch.spend(self.data.stored_values());
        self.data.each_row(
            #[inline(always)]
            |row| self.margin(plane, row),
        )
    }

    /// The regulariser's own inner product.
    #[inline(always)]
    pub fn inner(&self, a: &Hyperplane, b: &Hyperplane) -> f64 {
        dot(&a.weights, &b.weights) + self.bias.primal_weight() * a.bias * b.bias
    }

    /// The squared norm of a sum of lifted rows, given as (Σαyx, Σαy).
    #[inline(always)]
    pub fn squared_dual_norm(&self, sum: &Hyperplane) -> f64 {
        dot(&sum.weights, &sum.weights) + self.bias.dual_weight() * sum.bias * sum.bias
    }

    /// The primal objective, and the factor to stretch the plane by to get it.
    ///
    /// Under a large cap, rows a hair inside the margin would swamp the objective, and stretching
    /// the plane until they are outside costs far less.
    #[inline(always)]
    pub fn primal(&self, plane: &Hyperplane, alpha: &[f64], margins: &[f64]) -> (f64, f64) {
        let columns = [margins, alpha, self.caps];
        let half_norm = 0.5 * self.inner(plane, plane);
        let hinge = |margin: f64, cap: f64| if margin < 1.0 { cap * (1.0 - margin) } else { 0.0 };
        let plain = half_norm + sum_of(columns, |[margin, _, cap]| hinge(margin, cap));
        let least =
            least_of(columns, |[margin, alpha, cap]| if alpha < cap { margin } else { 1.0 });
        if !(0.5..1.0).contains(&least) {
            return (plain, 1.0);
        }
        let stretch = (1.0 + 2.0 * f64::EPSILON) / least;
        let hinges = sum_of(columns, |[margin, _, cap]| hinge(stretch * margin, cap));
        let stretched = half_norm * stretch * stretch + hinges;
        if stretched < plain { (stretched, stretch) } else { (plain, 1.0) }
    }

    /// Σ α·y·(1, x)
    pub fn pull(&self, alpha: &[f64]) -> Hyperplane {
        let labels = self.data.labels().iter();
        let imbalance = labels.zip(alpha).map(|(label, alpha)| label.sign() * alpha).sum();
        Hyperplane::new(self.data.signed_sum(alpha), imbalance)
    }

    /// Whether weights of this total, which pull this hard, leave no room for a margin.
    pub fn overlaps(&self, squared_pull: f64, total: f64) -> bool {
        self.is_hard() && total > 0.0 && squared_pull.sqrt() <= 1e-15 * total * self.size.sqrt()
    }

    /// Judges a plane, given its margins, and weights, from the rows themselves.
    pub fn certify(
        &self,
        plane: &Hyperplane,
        alpha: &[f64],
        margins: &[f64],
        tolerance: f64,
    ) -> Iterate {
        let (primal, stretch) = self.primal(plane, alpha, margins);
        let mut alpha = alpha.to_vec();
        if self.bias == Bias::Free {
            self.balance(&mut alpha);
        }
        let pull = self.pull(&alpha);
        let (squared_pull, total) =
            (self.squared_dual_norm(&pull), sum_of([&alpha], |[alpha]| alpha));
        let dual = total - 0.5 * squared_pull;
        let gap = relative_gap(primal, dual);
        self.report(gap);
        let outcome = if gap <= tolerance {
            Outcome::Solved
        } else if self.overlaps(squared_pull, total) {
            Outcome::Overlap
        } else {
            Outcome::Unfinished
        };
        let mut plane = plane.clone();
        vector::scale(&mut plane.weights, stretch);
        plane.bias *= stretch;
        Iterate { plane, alpha, penalty: None, dual, gap, outcome }
    }

    /// A free bias requires Σαy = 0, so the heavier class gives up its excess.
    fn balance(&self, alpha: &mut [f64]) {
        let mut masses = [0.0; 2];
        let class = |row: usize| usize::from(self.data.sign(row) > 0.0);
        for (row, alpha) in alpha.iter().enumerate().filter(|(_, alpha)| **alpha > 0.0) {
            masses[class(row)] += alpha;
        }
        let heavier = usize::from(masses[1] > masses[0]);
        let ratio = masses[1 - heavier] / masses[heavier];
        // A difference at the level of rounding may be in these sums rather than in the weights.
        if ratio < 1.0 - 1e-13 {
            for (row, alpha) in alpha.iter_mut().enumerate() {
                *alpha *= if class(row) == heavier { ratio } else { 1.0 };
            }
        }
    }
}

/// (primal − dual)/primal, within 0 and 1: zero weights always prove that much.
pub(in crate::svm) fn relative_gap(primal: f64, dual: f64) -> f64 {
    let gap = 1.0 - dual / primal;
    if gap < 1.0 { gap.max(0.0) } else { 1.0 }
}
