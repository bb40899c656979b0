//! The problem, and the objectives by which a method judges its own point.
//!
//! ```text
//! primal   ½‖w‖² + Σ cap·max(0, 1 − y·(w·x + b))
//! dual     Σα − ½‖Σαyx‖²,   for 0 ≤ α ≤ cap and Σαy = 0
//! ```
//!
//! A lifted bias adds ½b²/lift² to the first, and takes ½lift²·(Σαy)² from the second in place of
//! the last condition.

use super::Bias;
use super::point::{Outcome, Point};
use crate::vector::{self, dot, least_of, sum_of};
use crate::watch::Watch;
use crate::{DatasetView, Hyperplane, Row};

/// A dual weight below this share of its cap is clear of it, even in a rough solution.
pub(super) const CLEAR_OF_CAP: f64 = 0.99;
/// Speed only. A point with a wider gap is no better a start than none.
pub(super) const WARM_GAP: f64 = 0.1;
/// Speed only. The width of a band is estimated from about so many of the margins in it.
const BAND_SAMPLE: usize = 100;
/// Speed only. The typical squared norm is the median of so many rows'.
const NORM_SAMPLE: usize = 15;
/// Under finite caps, a plane is stretched to a least margin of 1 only from this margin up.
const LEAST_STRETCHED_MARGIN: f64 = 0.5;
/// Speed only. A method gives up on separating once the margin is proved to be below this share of
/// a row's norm. The certificate then decides.
const NO_MARGIN: f64 = 1e-15;
/// The classes' sums of α count as equal if they differ by this share, as their rounding may.
const BALANCED: f64 = 1e-13;

/// What every method is: from a problem, perhaps a start, and a relative gap to reach, to a point.
pub(super) type Method = fn(&Problem, Option<&Point>, f64) -> Point;

pub(super) struct Problem<'a> {
    pub data: &'a DatasetView<'a>,
    /// Each row's C: the price of its hinge, and so the cap on its dual weight.
    pub caps: &'a [f64],
    pub bias: Bias,
    /// A typical row's ‖x‖². Dense rows under a free bias are measured from their centre.
    pub squared_norm: f64,
    /// The mean of the caps.
    pub typical_cap: f64,
    pub watch: &'a Watch<'a>,
    /// The count of work at which the method is to give up.
    pub deadline: f64,
}

impl<'a> Problem<'a> {
    pub fn new(
        data: &'a DatasetView<'a>,
        caps: &'a [f64],
        bias: Bias,
        watch: &'a Watch<'a>,
    ) -> Self {
        let sample =
            (0..data.rows()).step_by(data.rows().div_ceil(NORM_SAMPLE.min(data.rows().isqrt())));
        let squared_norm = |row: usize| match (
            bias,
            data.row(row),
            data.row((row + data.rows() / 2) % data.rows()),
        ) {
            // A free bias makes the origin arbitrary.
            (Bias::Free, Row::Dense(x), Row::Dense(other)) if x != other => {
                0.5 * sum_of([x, other], |[a, b]| (a - b).powi(2))
            }
            (_, row, _) => row.squared_norm() + bias.dual_weight(),
        };
        let mut norms = Vec::from_iter(sample.map(squared_norm));
        norms.retain(|&norm| norm > 0.0);
        norms.sort_unstable_by(f64::total_cmp);
        let squared_norm = norms.get(norms.len() / 2).copied().unwrap_or(1.0);
        let typical_cap = sum_of([caps], |[cap]| cap) / caps.len() as f64;
        Self { data, caps, bias, squared_norm, typical_cap, watch, deadline: f64::INFINITY }
    }

    pub fn is_hard(&self) -> bool {
        self.typical_cap.is_infinite()
    }

    /// The work that is left until the deadline.
    pub fn budget(&self) -> f64 {
        self.deadline - self.watch.work()
    }

    /// Whether the monitor has said to stop, or the deadline has passed.
    pub fn is_out_of_budget(&self) -> bool {
        self.watch.is_stopped() || self.watch.work() > self.deadline
    }

    /// Whether no other method need follow the one that found this.
    pub fn is_settled_by(&self, found: &Point) -> bool {
        found.outcome != Outcome::Unfinished || self.watch.is_stopped()
    }

    /// All zeros.
    pub fn origin(&self) -> Point {
        let zeros =
            Point::guess(Hyperplane::zero(self.data.features()), vec![0.0; self.data.rows()]);
        Point { primal: self.typical_cap * self.caps.len() as f64, dual: 0.0, ..zeros }
    }

    /// One row's y·score.
    #[inline(always)]
    pub fn margin(&self, plane: &Hyperplane, row: usize) -> f64 {
        self.data.sign(row) * (self.data.row(row).quick_dot(&plane.weights) + plane.bias)
    }

    /// Every row's.
    pub fn margins(&self, plane: &Hyperplane) -> Vec<f64> {
        self.watch.spend(self.data.pass_work());
        let mut margins = self.data.quick_products(&plane.weights);
        for (margin, label) in margins.iter_mut().zip(self.data.labels()) {
            *margin = label.sign() * (*margin + plane.bias);
        }
        margins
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
    /// Under a large cap, rows just inside the margin would swamp the objective, and stretching
    /// the plane until they are outside costs far less.
    #[inline(always)]
    pub fn primal(&self, plane: &Hyperplane, alpha: &[f64], margins: &[f64]) -> (f64, f64) {
        let columns = [margins, alpha, self.caps];
        let half_norm = 0.5 * self.inner(plane, plane);
        let hinge = |margin: f64, cap: f64| if margin < 1.0 { cap * (1.0 - margin) } else { 0.0 };
        let plain = half_norm + sum_of(columns, |[margin, _, cap]| hinge(margin, cap));
        let least =
            least_of(columns, |[margin, alpha, cap]| if alpha < cap { margin } else { 1.0 });
        let floor = if self.is_hard() { f64::MIN_POSITIVE } else { LEAST_STRETCHED_MARGIN };
        if !(floor..1.0).contains(&least) {
            return (plain, 1.0);
        }
        let stretch = (1.0 + 2.0 * f64::EPSILON) / least;
        let hinges = sum_of(columns, |[margin, _, cap]| hinge(stretch * margin, cap));
        let stretched = half_norm * stretch * stretch + hinges;
        if stretched < plain { (stretched, stretch) } else { (plain, 1.0) }
    }

    /// ½‖w‖² + Σ α·(1 − y·score): what the dual objective would be if w were exactly Σαyx.
    #[inline(always)]
    pub fn lagrangian(&self, plane: &Hyperplane, alpha: &[f64], margins: &[f64]) -> f64 {
        0.5 * self.inner(plane, plane)
            + sum_of([alpha, margins], |[alpha, margin]| alpha * (1.0 - margin))
    }

    /// Σ α·y·(x, 1)
    pub fn dual_sum(&self, alpha: &[f64]) -> Hyperplane {
        self.watch.spend(self.data.pass_work());
        self.data.signed_sum(alpha.iter().copied().enumerate())
    }

    /// The Lagrangian's gradient in w and b, which is zero at the optimum.
    #[inline(always)]
    pub fn stationarity(&self, plane: &Hyperplane, dual_sum: &Hyperplane) -> Hyperplane {
        let mut gradient = plane.clone();
        gradient.bias *= self.bias.primal_weight();
        gradient.add_scaled(-1.0, dual_sum);
        gradient
    }

    /// Whether weights with this ‖Σαyx‖² and this Σα leave no room for a margin.
    pub fn overlaps(&self, squared_sum: f64, total: f64) -> bool {
        self.is_hard()
            && total > 0.0
            && squared_sum.sqrt() <= NO_MARGIN * total * self.squared_norm.sqrt()
    }

    /// Judges a plane, given its margins, and weights, from the rows themselves.
    pub fn evaluate(
        &self,
        plane: &Hyperplane,
        alpha: &[f64],
        margins: &[f64],
        tolerance: f64,
    ) -> Point {
        self.evaluate_with(plane, alpha, margins, tolerance, |alpha| self.dual_sum(alpha))
    }

    /// The same, with another way to find Σ α·y·(x, 1).
    pub fn evaluate_with(
        &self,
        plane: &Hyperplane,
        alpha: &[f64],
        margins: &[f64],
        tolerance: f64,
        dual_sum: impl FnOnce(&[f64]) -> Hyperplane,
    ) -> Point {
        let mut alpha = alpha.to_vec();
        if self.bias == Bias::Free {
            self.balance(&mut alpha);
        }
        let squared_sum = self.squared_dual_norm(&dual_sum(&alpha));
        let total = sum_of([&alpha], |[alpha]| alpha);
        let dual = total - 0.5 * squared_sum;
        let mut point = Point { dual, ..Point::guess(plane.clone(), alpha) };
        self.evaluate_plane(&mut point, margins.to_vec(), tolerance);
        point
    }

    /// Sets all of a point that depends on its plane, from the plane's margins.
    pub fn evaluate_plane(&self, point: &mut Point, mut margins: Vec<f64>, tolerance: f64) {
        let (primal, stretch) = self.primal(&point.plane, &point.alpha, &margins);
        if stretch != 1.0 {
            vector::scale(&mut point.plane.weights, stretch);
            point.plane.bias *= stretch;
            vector::scale(&mut margins, stretch);
        }
        (point.primal, point.margins) = (primal, Some(margins));
        point.outcome = Outcome::of_gap(point.gap(), tolerance);
        self.watch.proved(point.gap());
    }

    /// A free bias requires Σαy = 0, so the heavier class gives up its excess.
    fn balance(&self, alpha: &mut [f64]) {
        let (labels, mut masses) = (self.data.labels(), [0.0; 2]);
        for (alpha, label) in alpha.iter().zip(labels).filter(|(alpha, _)| **alpha > 0.0) {
            masses[label.index()] += alpha;
        }
        let heavier = usize::from(masses[1] > masses[0]);
        let ratio = masses[1 - heavier] / masses[heavier];
        if ratio < 1.0 - BALANCED {
            for (alpha, label) in alpha.iter_mut().zip(labels) {
                *alpha *= if label.index() == heavier { ratio } else { 1.0 };
            }
        }
    }
}

/// The distance from 1 within which about `count` of the margins lie.
pub(super) fn band_width(margins: &[f64], count: usize) -> f64 {
    let stride = (count / BAND_SAMPLE) | 1;
    let mut distances =
        Vec::from_iter(margins.iter().step_by(stride).map(|margin| (margin - 1.0).abs()));
    let rank = (count / stride).min(distances.len() - 1);
    *distances.select_nth_unstable_by(rank, f64::total_cmp).1
}
