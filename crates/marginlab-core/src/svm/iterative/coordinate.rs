//! Dual coordinate descent with shrinking (Hsieh and others, 2008), accelerated by momentum.
//!
//! Each step solves for one α, at the cost of that row's own values:
//!
//! ```text
//! α ← clip(α + (1 − y·score)/(‖x‖² + β), 0, cap),   w ← w + Δα·y·x,   b ← b + β·Δα·y
//! ```
//!
//! For a lifted bias β is lift². A free bias is the multiplier of Σαy = 0 in an augmented
//! Lagrangian with penalty β, and moves by β·Σαy after each pass. The method is unbeatable where the
//! rows are nearly orthogonal and hopeless where they are not, so it watches its own rate.

use super::descent::Descent;
use super::{Iterate, Outcome, Problem, interior, newton};
use crate::simd::vectorized;

// Only the speed depends on these.
/// Up to this C·‖x‖², most α reach their bound within a few passes.
const LOW_C: f64 = 20.0;
/// The same for tall sparse rows. On tall dense ones, Newton's method is always faster.
const LOW_C_IF_TALL: f64 = 1.0;
/// Under a low C, it is worth trying from so many features.
const LOW_C_FEATURES: usize = 24;
/// Under any C, from so many features with under [`SQUARE_ROWS`] rows for each.
const SQUARE_FEATURES: usize = 64;
const SQUARE_ROWS: usize = 8;
/// The first review of all the rows comes after so many passes' worth of visits.
const FIRST_REVIEW: usize = 6;
/// The next comes after half as many visits again, or at least so many passes' worth.
const LEAST_BETWEEN_REVIEWS: usize = 4;
/// A pass, however short, counts as visiting one row in so many.
const PASS_OVERHEAD: usize = 256;
/// The first certificate is attempted when the estimated gap is this share of the tolerance.
const FIRST_ATTEMPT: f64 = 0.7;
/// After a failure the estimate must fall as far as the gap has to, with this factor to spare.
const NEXT_ATTEMPT: f64 = 0.8;
/// But only down to this share of what it was.
const NEXT_ATTEMPT_BY: f64 = 0.3;
/// The true gap is taken to be at most so many times the estimate.
const ESTIMATE_ERROR: f64 = 10.0;
/// It spends between these shares of the next method's cost before it gives up.
const LEAST_PATIENCE: f64 = 0.05;
const MOST_PATIENCE: f64 = 1.5;
/// From close by, Newton's method has only this share of its work left to do.
const NEWTON_FROM_CLOSE: f64 = 0.2;
/// Newton's method resumes with σ·‖x‖² at this, over the root of the gap.
const RESUMING_PENALTY: f64 = 5.0;
const LEAST_RESUMING_GAP: f64 = 1e-6;
/// Newton's method takes about so many passes beside its matrices.
const NEWTON_PASSES: f64 = 30.0;
/// Those cost as much as one product of the rows and so many times rank³.
const NEWTON_CUBES: f64 = 6.0;
/// Matrix products do about so many times as much in the time as a pass does.
const PRODUCT_SPEED: f64 = 10.0;
/// Visiting every row costs as much as so many plain passes.
const VISIT_PASSES: f64 = 1.5;

/// Whether to try it first.
pub(super) fn is_promising(problem: &Problem) -> bool {
    let (data, features) = (problem.data, problem.data.features());
    let is_square = features >= SQUARE_FEATURES && data.rows() < SQUARE_ROWS * features;
    let low_c = match (features * features < 2 * data.rows(), data.is_sparse()) {
        (false, _) => LOW_C,
        (true, true) => LOW_C_IF_TALL,
        (true, false) => 0.0,
    };
    let is_low_c = problem.typical_cap * problem.squared_norm <= low_c;
    !newton::is_affordable(data) || is_square || (is_low_c && features >= LOW_C_FEATURES)
}

pub(super) fn solve(problem: &Problem, start: Option<&Iterate>, tolerance: f64) -> Iterate {
    vectorized(
        #[inline(always)]
        || descend(problem, start, tolerance),
    )
}

#[inline(always)]
fn descend(problem: &Problem, start: Option<&Iterate>, tolerance: f64) -> Iterate {
    let rows = problem.data.rows();
    let (mut descent, mut pace) = (Descent::new(problem, start), Pace::new(problem));
    let mut certify_below = FIRST_ATTEMPT * tolerance;
    loop {
        pace.visits += descent.active() + rows / PASS_OVERHEAD + 1;
        let estimate = descent.pass();
        let is_near = estimate <= certify_below;
        let is_due = is_near || pace.visits >= pace.next_review || problem.watch.is_stopped();
        if !is_due && descent.active() > 0 {
            continue;
        }
        let mut margins = problem.margins(descent.plane());
        pace.visits += rows;
        if !is_due && descent.jump_bias(&mut margins) {
            descent.reactivate(&margins);
            continue;
        }
        let mut found = descent.certify(&margins, tolerance);
        let gap = found.gap.min(ESTIMATE_ERROR * estimate.max(tolerance));
        if problem.is_settled_by(&found) || pace.is_hopeless(gap, tolerance) {
            let penalty = (RESUMING_PENALTY / problem.squared_norm).min(2.0 * problem.typical_cap);
            found.penalty = Some(penalty / found.gap.max(LEAST_RESUMING_GAP).sqrt());
            if found.outcome == Outcome::Solved {
                found.products = descent.products(&found, margins);
            }
            return found;
        }
        if is_near {
            certify_below = estimate * (NEXT_ATTEMPT * tolerance / found.gap).max(NEXT_ATTEMPT_BY);
        }
        descent.reactivate(&margins);
    }
}

/// Compares the rate of progress with what the next method would cost. Work is in visits to a row.
struct Pace {
    rows: usize,
    visits: usize,
    next_review: usize,
    /// The visits and the gap at the last two regular reviews. One alone is too noisy.
    reviewed: [(usize, f64); 2],
    budget: f64,
    is_newton_next: bool,
}

impl Pace {
    fn new(problem: &Problem) -> Self {
        let (data, is_newton_next) = (problem.data, newton::is_affordable(problem.data));
        let (rows, values) = (data.rows(), data.stored_values() as f64);
        let passes = if is_newton_next {
            let rank = rows.min(data.features()) as f64;
            let products =
                if data.is_sparse() { 0.0 } else { values * rank } + NEWTON_CUBES * rank.powi(3);
            NEWTON_PASSES + products / (PRODUCT_SPEED * values)
        } else {
            interior::expected_work(data) / (VISIT_PASSES * data.pass_work() as f64)
        };
        let (next_review, budget) = (FIRST_REVIEW * rows, passes * rows as f64);
        Self { rows, visits: 0, next_review, reviewed: [(0, 1.0); 2], budget, is_newton_next }
    }

    fn is_hopeless(&mut self, gap: f64, tolerance: f64) -> bool {
        let spent = self.visits as f64 / self.budget;
        if self.visits < self.next_review {
            return spent > MOST_PATIENCE;
        }
        let [(visits_then, gap_then), last] = self.reviewed;
        let gap = gap.min(last.1);
        self.reviewed = [last, (self.visits, gap)];
        self.next_review = self.visits + (self.visits / 2).max(LEAST_BETWEEN_REVIEWS * self.rows);
        // At the rate since then, how many visits would the rest take?
        let rate = (gap_then / gap).ln() / (self.visits - visits_then) as f64;
        let needed = (gap / tolerance).ln() / rate.max(0.0);
        let share =
            if self.is_newton_next { (NEWTON_FROM_CLOSE + gap.sqrt()).min(1.0) } else { 1.0 };
        spent > MOST_PATIENCE || (needed > share * self.budget && spent > LEAST_PATIENCE)
    }
}
