//! Compares the rate of progress with what the next method would cost.

use crate::svm::iterative::{Problem, interior, newton};

// Only the speed depends on these.
/// The first review of all the rows comes after so many passes' worth of visits.
const FIRST_REVIEW: usize = 6;
/// The next comes after half as many visits again, or at least so many passes' worth.
const LEAST_BETWEEN_REVIEWS: usize = 4;
/// Descent spends between these shares of the next method's cost before it gives up.
const LEAST_PATIENCE: f64 = 0.05;
const MOST_PATIENCE: f64 = 1.5;
/// From close by, Newton's method has only this share of its work left to do.
const NEWTON_FROM_CLOSE: f64 = 0.2;
/// Newton's method takes about so many passes beside its matrices.
const NEWTON_PASSES: f64 = 30.0;
/// Those cost as much as one product of the rows and so many times rank³.
const NEWTON_CUBES: f64 = 6.0;
/// Matrix products do about so many times as much in the time as a pass does.
const PRODUCT_SPEED: f64 = 10.0;
/// Visiting every row costs as much as so many plain passes.
const VISIT_PASSES: f64 = 1.5;

/// Work is counted in visits to a row.
pub(super) struct Pace<'a> {
    problem: &'a Problem<'a>,
    next_review: usize,
    /// The visits and the gap at the last two regular reviews. One alone is too noisy.
    reviewed: [(usize, f64); 2],
    /// What the next method would cost.
    budget: f64,
    next: Next,
}

#[derive(Clone, Copy, PartialEq)]
enum Next {
    Newton,
    /// Its factorisation is taken to be cheap until that matters.
    Interior {
        is_foreseen: bool,
    },
}

impl<'a> Pace<'a> {
    /// `row_work` is that of scoring a row in a visit.
    pub fn new(problem: &'a Problem<'a>, row_work: usize) -> Self {
        let data = problem.data;
        let (rows, values) = (data.rows(), data.stored_values() as f64);
        let (next, work) = if newton::is_affordable(data) {
            let rank = rows.min(data.features()) as f64;
            let products =
                if data.is_sparse() { 0.0 } else { values * rank } + NEWTON_CUBES * rank.powi(3);
            (
                Next::Newton,
                (NEWTON_PASSES + products / (PRODUCT_SPEED * values)) * data.pass_work() as f64,
            )
        } else {
            (Next::Interior { is_foreseen: false }, interior::expected_work(data) / VISIT_PASSES)
        };
        let budget = work / row_work.min(data.row_work()) as f64;
        Self { problem, next_review: FIRST_REVIEW * rows, reviewed: [(0, 1.0); 2], budget, next }
    }

    /// Whether a regular review is due after so many visits.
    pub fn is_due(&self, visits: usize) -> bool {
        visits >= self.next_review
    }

    /// Takes in a review's gap, and says whether to hand over.
    pub fn is_hopeless(&mut self, visits: usize, gap: f64, tolerance: f64) -> bool {
        let needed =
            if self.is_due(visits) { self.visits_needed(visits, gap, tolerance) } else { 0.0 };
        let share = match self.next {
            Next::Newton => (NEWTON_FROM_CLOSE + gap.min(self.reviewed[1].1).sqrt()).min(1.0),
            Next::Interior { .. } => 1.0,
        };
        let is_over = |budget: f64| {
            let spent = visits as f64 / budget;
            spent > MOST_PATIENCE || (needed > share * budget && spent > LEAST_PATIENCE)
        };
        if is_over(self.budget) && self.next == (Next::Interior { is_foreseen: false }) {
            self.budget *= interior::slowdown_by_fill(self.problem);
            self.next = Next::Interior { is_foreseen: true };
        }
        is_over(self.budget)
    }

    /// How many more visits the rest would take, at the rate since the review before the last.
    fn visits_needed(&mut self, visits: usize, gap: f64, tolerance: f64) -> f64 {
        let [(visits_then, gap_then), last] = self.reviewed;
        let gap = gap.min(last.1);
        self.reviewed = [last, (visits, gap)];
        self.next_review =
            visits + (visits / 2).max(LEAST_BETWEEN_REVIEWS * self.problem.data.rows());
        let rate = (gap_then / gap).ln() / (visits - visits_then) as f64;
        (gap / tolerance).ln() / rate.max(0.0)
    }
}
