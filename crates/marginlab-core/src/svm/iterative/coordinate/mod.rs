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

mod active;
mod descent;
mod pace;
mod review;
mod scorer;
mod sketch;

use super::{Iterate, Problem, newton};
use crate::simd::vectorized;
use crate::svm::Bias;
use crate::svm::watch::REPORT_INTERVAL;
use descent::Descent;
use pace::Pace;
use scorer::{Exact, Scorer};
use sketch::{Rough, Sketch};

// Only the speed depends on these.
/// From so many dense features it always goes first, and at least gives Newton's method a cheap start.
pub(in crate::svm) const WIDE_FEATURES: usize = 200;
/// Up to this C·‖x‖² most α reach their bound within a few passes, and it is worth trying from so
/// many features.
const LOW_C: (f64, usize) = (20.0, 24);
/// The same for tall data, which suits Newton's method.
const LOW_C_IF_TALL: (f64, usize) = (1.0, 48);
/// Under any C, from so many features with under [`SQUARE_ROWS`] rows for each.
const SQUARE_FEATURES: usize = 64;
const SQUARE_ROWS: usize = 8;
/// The first certificate is attempted when the estimated gap is this share of the tolerance.
const FIRST_ATTEMPT: f64 = 0.7;
/// After a failure the estimate must fall as far as the gap has to, with this factor to spare.
const NEXT_ATTEMPT: f64 = 0.8;
/// But only down to this share of what it was.
const NEXT_ATTEMPT_BY: f64 = 0.3;
/// Near this gap the rounding of a sketch begins to show, and a review corrects it.
const SKETCH_GAP: f64 = 3e-5;
/// The true gap is taken to be at most so many times the estimate.
const ESTIMATE_ERROR: f64 = 10.0;
/// Newton's method resumes with σ·‖x‖² at this, over the root of the gap.
const RESUMING_PENALTY: f64 = 5.0;
const LEAST_RESUMING_GAP: f64 = 1e-6;

/// Whether to try it first.
pub(super) fn is_promising(problem: &Problem) -> bool {
    let (data, features) = (problem.data, problem.data.features());
    let is_square = features >= SQUARE_FEATURES && data.rows() < SQUARE_ROWS * features;
    let is_wide = features >= WIDE_FEATURES && !data.is_sparse();
    let (low_c, least_features) =
        if features * features < 2 * data.rows() { LOW_C_IF_TALL } else { LOW_C };
    let is_low_c =
        problem.typical_cap * problem.squared_norm <= low_c && features >= least_features;
    !newton::is_affordable(data) || is_square || is_wide || is_low_c
}

pub(super) fn solve(problem: &Problem, start: Option<&Iterate>, tolerance: f64) -> Iterate {
    let Problem { data, typical_cap, squared_norm, bias, watch, .. } = *problem;
    let length = squared_norm.sqrt();
    if Sketch::pays(data)
        && let Some(sketch) = Sketch::new(data, bias == Bias::Free, length)
    {
        watch.spend(data.pass_work());
        let step_length = (typical_cap * length).min(1.0 / length);
        return descend(problem, Rough::new(&sketch, step_length), start, tolerance);
    }
    match Exact::new(data) {
        Some(exact) => descend(problem, exact, start, tolerance),
        None => solve(&Problem { data: &data.to_sparse(), ..*problem }, start, tolerance),
    }
}

fn descend<S: Scorer>(
    problem: &Problem,
    scorer: S,
    start: Option<&Iterate>,
    tolerance: f64,
) -> Iterate {
    let (watch, mut pace) = (problem.watch, Pace::new(problem, scorer.row_work()));
    let mut descent = Descent::new(problem, scorer, start);
    let mut review_below =
        (FIRST_ATTEMPT * tolerance).max(if S::IS_EXACT { 0.0 } else { SKETCH_GAP });
    let mut reported = watch.work();
    vectorized(
        #[inline(always)]
        || loop {
            let estimate = descent.pass();
            let (is_near, is_idle) = (estimate <= review_below, descent.is_idle());
            let is_due = pace.is_due(descent.visits()) || watch.is_stopped();
            if !(is_due || is_near || is_idle) {
                descent.recall();
                continue;
            }
            let mut margins = descent.margins();
            if is_idle && !is_due && descent.jump_bias(&mut margins) {
                descent.reactivate(&margins);
                continue;
            }
            let mut gap = descent.seeming_gap(&margins);
            let progress = gap.min(ESTIMATE_ERROR * estimate.max(tolerance));
            let is_last =
                pace.is_hopeless(descent.visits(), progress, tolerance) || watch.is_stopped();
            if is_last || gap <= tolerance || watch.work() > reported + REPORT_INTERVAL {
                let found = descent.certify(&mut margins, tolerance);
                if is_last || problem.is_settled_by(&found) {
                    let penalty =
                        (RESUMING_PENALTY / problem.squared_norm).min(2.0 * problem.typical_cap);
                    return Iterate {
                        penalty: Some(penalty / found.gap.max(LEAST_RESUMING_GAP).sqrt()),
                        ..found
                    };
                }
                (gap, reported) = (found.gap, watch.work());
            }
            if is_near {
                let share = (NEXT_ATTEMPT * tolerance / gap).max(NEXT_ATTEMPT_BY);
                review_below = (share * estimate).min(FIRST_ATTEMPT * tolerance);
            }
            descent.reactivate(&margins);
        },
    )
}
