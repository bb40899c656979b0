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

mod descent;
mod forecast;
mod full_pass;
mod quantized;
mod scorer;
mod shrinking;

use crate::simd::vectorized;
use crate::svm::Bias;
use crate::svm::point::Point;
use crate::svm::problem::Problem;
use crate::watch::REPORT_INTERVAL;
use descent::Descent;
use forecast::Forecast;
use quantized::{Quantized, QuantizedRows};
use scorer::{Exact, Scorer};

/// Speed only. All rows are scored once the estimated gap is this share of what it has to be.
const ESTIMATE_MARGIN: f64 = 0.75;

pub(in crate::svm) fn solve(problem: &Problem, start: Option<&Point>, tolerance: f64) -> Point {
    let Problem { data, typical_cap, squared_norm, bias, watch, .. } = *problem;
    let length = squared_norm.sqrt();
    if QuantizedRows::pays(data)
        && let Some(rows) = QuantizedRows::new(data, bias == Bias::Free, length)
    {
        watch.spend(data.pass_work());
        let step_length = (typical_cap * length).min(1.0 / length);
        return descend(problem, Quantized::new(&rows, step_length), start, tolerance);
    }
    match Exact::new(data) {
        Some(exact) => descend(problem, exact, start, tolerance),
        None => solve(&Problem { data: &data.to_sparse(), ..*problem }, start, tolerance),
    }
}

fn descend<S: Scorer>(
    problem: &Problem,
    scorer: S,
    start: Option<&Point>,
    tolerance: f64,
) -> Point {
    let (watch, mut forecast) = (problem.watch, Forecast::new(problem, scorer.row_work()));
    let mut descent = Descent::new(problem, scorer, start);
    let mut check_below = ESTIMATE_MARGIN * tolerance;
    let mut reported = watch.work();
    vectorized(
        #[inline(always)]
        || loop {
            let estimate = descent.pass();
            let (is_near, is_idle) = (estimate <= check_below, descent.is_idle());
            let is_due = forecast.is_due(descent.visits()) || watch.is_stopped();
            if !(is_due || is_near || is_idle) {
                descent.recall();
                continue;
            }
            let mut margins = descent.margins();
            if is_idle && !is_due && descent.jump_bias(&mut margins) {
                descent.reactivate(&margins);
                continue;
            }
            let mut gap = descent.estimated_gap(&margins);
            let is_last =
                forecast.is_hopeless(descent.visits(), gap, tolerance) || watch.is_stopped();
            if is_last || gap <= tolerance || watch.work() > reported + REPORT_INTERVAL {
                let found = descent.evaluate(&mut margins, tolerance);
                if is_last || problem.is_settled_by(&found) {
                    return found;
                }
                (gap, reported) = (found.gap(), watch.work());
            }
            if is_near {
                check_below = ESTIMATE_MARGIN * (estimate * tolerance / gap).min(tolerance);
            }
            descent.reactivate(&margins);
        },
    )
}
