//! Where the interior-point method starts.

use super::bound::Bound;
use super::path::Path;
use super::system::System;
use crate::svm::point::Point;
use crate::svm::problem::{Problem, WARM_GAP};
use crate::vector::sum_of;
use crate::{DatasetView, Hyperplane};

// The certificate judges the result, so these affect only whether and how soon it is reached.
/// The first s, and the first ξ where α starts half-way to its cap.
const FIRST_SLACK: f64 = 2.0;
/// Rows that are likely to be separable start with α·‖x‖² at this.
const LOW_START: f64 = 10.0;
/// Others start half-way to their caps, or at this.
const HIGH_START: f64 = 1e15;
/// Without caps they start at this, and where no plane separates they grow quickly from there.
const TALL_HARD_START: f64 = 1e3;
/// By Cover's theorem, rows are likely to be separable up to so many for each feature.
const CAPACITY: usize = 2;
/// A low start was too low once [`OUTGROWN_ROWS`] weights have grown by this factor.
const OUTGROWN: f64 = 1e3;
const OUTGROWN_ROWS: usize = 30;
/// A start is moved inside the bounds as if its gap were at least this.
const LEAST_WARM_GAP: f64 = 1e-4;

impl<'a> Path<'a> {
    pub fn new(problem: &'a Problem<'a>, start: Option<&Point>) -> Self {
        let (data, unit) = (problem.data, typical_squared_norm(problem.data));
        let mut path = Self {
            problem,
            system: System::new(problem),
            plane: Hyperplane::zero(0),
            margins: Vec::new(),
            bounds: Vec::new(),
            unit,
            low_start: None,
        };
        if start.is_some_and(|start| path.start_near(start)) {
            return path;
        }
        let low = LOW_START / unit;
        if data.rows() <= CAPACITY * data.features() {
            path.start_at(low);
            let has_room = OUTGROWN * low < problem.typical_cap && !problem.is_hard();
            path.low_start = has_room.then_some(low);
        } else {
            path.start_at(if problem.is_hard() { TALL_HARD_START } else { HIGH_START } / unit);
        }
        path
    }

    /// Weights that are too low grow only a few at a time, while ones that are too high all fall
    /// at once. But high ones make conjugate gradients slow, so they are the second choice.
    pub fn restart_if_outgrown(&mut self) {
        let Some(low) = self.low_start else { return };
        if self.alpha().iter().filter(|&&alpha| alpha > OUTGROWN * low).count() > OUTGROWN_ROWS {
            self.low_start = None;
            self.start_at(HIGH_START / self.unit);
        }
    }

    /// w = 0, and each α as given, or half-way to its cap if that is less.
    fn start_at(&mut self, alpha: f64) {
        let Problem { data, caps, .. } = *self.problem;
        (self.plane, self.margins) = (Hyperplane::zero(data.features()), vec![0.0; data.rows()]);
        let alpha = Vec::from_iter(caps.iter().map(|cap| alpha.min(0.5 * cap)));
        let mean = alpha.iter().sum::<f64>() / alpha.len() as f64;
        self.centre(alpha, FIRST_SLACK * mean);
    }

    /// Moves a point inside the bounds, as far as its gap warrants. False if that is too large.
    fn start_near(&mut self, start: &Point) -> bool {
        let problem = self.problem;
        let margins = problem.margins(&start.plane);
        let start = problem.evaluate(&start.plane, &start.alpha, &margins, 0.0);
        let (gap, Point { plane, mut alpha, primal, .. }) = (start.gap(), start);
        if gap > WARM_GAP {
            return false;
        }
        (self.margins, self.plane) = (problem.margins(&plane), plane);
        let mean = sum_of([&alpha], |[alpha]| alpha) / alpha.len() as f64;
        let mu = gap.max(LEAST_WARM_GAP) * primal / alpha.len() as f64;
        for (row, alpha) in alpha.iter_mut().enumerate() {
            let (cap, surplus) = (problem.caps[row], self.margins[row] - 1.0);
            let distance = |slack: f64| (mu / slack.max((mu / mean).sqrt())).min(0.5 * cap);
            *alpha = alpha.max(distance(surplus)).min(cap - distance(-surplus));
        }
        self.centre(alpha, mu);
        true
    }

    /// Takes these weights, with slacks that make each product μ.
    fn centre(&mut self, alpha: Vec<f64>, mu: f64) {
        let bound = |sign: f64, distance: Vec<f64>| {
            let slack = distance.iter().map(|distance| mu / distance);
            Bound { sign, slack: slack.collect(), distance }
        };
        let room =
            Vec::from_iter(self.problem.caps.iter().zip(&alpha).map(|(cap, alpha)| cap - alpha));
        let mut bounds = vec![bound(1.0, alpha)];
        if !self.problem.is_hard() {
            bounds.push(bound(-1.0, room));
        }
        self.bounds = bounds;
    }
}

/// The squared norm of a row whose values all have the size that is typical of a feature. A few
/// raw features beside many small ones do not change it.
pub(super) fn typical_squared_norm(data: &DatasetView) -> f64 {
    let mut sums = vec![(0.0, 0.0); data.features()];
    for (row, _) in data.iter() {
        row.update(&mut sums, |(squares, count), x| {
            *squares += x * x;
            *count += f64::from(x != 0.0);
        });
    }
    let values: f64 = sums.iter().map(|(_, count)| count).sum();
    let mut means = Vec::from_iter(
        sums.iter().filter(|sum| sum.0 > 0.0).map(|(squares, count)| squares / count),
    );
    if means.is_empty() {
        return 1.0;
    }
    let middle = (means.len() - 1) / 2;
    *means.select_nth_unstable_by(middle, f64::total_cmp).1 * values / data.rows() as f64
}
