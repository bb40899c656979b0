//! Forecasts from the rate of progress whether coordinate descent will finish within its budget.

use crate::svm::problem::Problem;

// Only the speed depends on these.
/// Full passes come at least so many passes' worth of visits apart.
const BETWEEN_FULL_PASSES: usize = 5;
/// Descent spends between these shares of its budget before it gives up.
const LEAST_PATIENCE: f64 = 0.05;
const MOST_PATIENCE: f64 = 1.5;
/// The budget is what the next method would cost. From close by, that has only this share to do.
const FROM_CLOSE: f64 = 0.2;

/// Work is counted in visits to a row.
pub(super) struct Forecast {
    rows: f64,
    budget: f64,
    next_full_pass: f64,
    /// The visits and the gap at the last two regular full passes. One alone is too noisy.
    history: [(f64, f64); 2],
}

impl Forecast {
    /// `row_work` is that of scoring a row in a visit.
    pub fn new(problem: &Problem, row_work: f64) -> Self {
        let rows = problem.data.rows() as f64;
        let budget = problem.budget() / row_work.min(problem.data.row_work());
        Self {
            rows,
            budget,
            next_full_pass: BETWEEN_FULL_PASSES as f64 * rows,
            history: [(0.0, 1.0); 2],
        }
    }

    /// Whether a regular full pass is due after so many visits.
    pub fn is_due(&self, visits: f64) -> bool {
        visits >= self.next_full_pass
    }

    /// Takes in the gap at a full pass, and says whether to give up.
    pub fn is_hopeless(&mut self, visits: f64, gap: f64, tolerance: f64) -> bool {
        let needed =
            if self.is_due(visits) { self.visits_needed(visits, gap, tolerance) } else { 0.0 };
        let share = (FROM_CLOSE + gap.min(self.history[1].1).sqrt()).min(1.0);
        let spent = visits / self.budget;
        spent > MOST_PATIENCE || (needed > share * self.budget && spent > LEAST_PATIENCE)
    }

    /// How many more visits the rest would take, at the rate since the full pass before the last.
    fn visits_needed(&mut self, visits: f64, gap: f64, tolerance: f64) -> f64 {
        let [(visits_then, gap_then), last] = self.history;
        let gap = gap.min(last.1);
        self.history = [last, (visits, gap)];
        self.next_full_pass = visits + (visits / 2.0).max(BETWEEN_FULL_PASSES as f64 * self.rows);
        let rate = (gap_then / gap).ln() / (visits - visits_then);
        (gap / tolerance).ln() / rate.max(0.0)
    }
}
