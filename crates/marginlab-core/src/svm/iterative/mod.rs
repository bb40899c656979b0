//! Iterative solvers for min ½‖w‖² + Σ capᵢ·max(0, 1 − yᵢ·scoreᵢ). Infinite caps make it the hard
//! margin. All of them stop on the duality gap.
//!
//! They go from the cheapest to the surest. Each hands over once it would cost more than the next,
//! so a wrong guess at the best one costs a small factor and never the answer.

mod coordinate;
mod gram;
mod interior;
mod newton;
mod problem;
mod round;
mod row_space;
#[cfg(test)]
mod tests;
mod working_set;

pub(super) use coordinate::WIDE_FEATURES;
pub(super) use interior::{polish, solve as solve_interior};
pub(super) use problem::{Iterate, Outcome, Problem, relative_gap};

/// A dual weight below this share of its cap is clear of it, even in a rough solution.
pub(super) const CLEAR_OF_CAP: f64 = 0.99;
/// Speed only. Newton's method may take so many times the interior-point method's expected work.
const NEWTON_PATIENCE: f64 = 3.0;
/// Speed only. The same from [`MANY_FEATURES`], where that work is easier to foresee.
const LARGE_NEWTON_PATIENCE: f64 = 1.3;
const MANY_FEATURES: usize = 500;
/// Speed only. Beyond this gap, tall data gets a better start from a subsample.
const NO_START: f64 = 0.1;
/// Speed only. The width of a band is estimated from about so many of the margins in it.
const BAND_SAMPLE: usize = 100;

/// Solves to a relative gap of `tolerance`, by the methods that suit the problem.
pub(super) fn solve(problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
    let is_tiny = newton::polishes(problem.data, tolerance) && !problem.data.is_sparse();
    if is_tiny
        || !coordinate::is_promising(problem)
        || start.as_ref().is_some_and(|start| start.is_interior)
    {
        return second_order(problem, start, tolerance);
    }
    let mut found = coordinate::solve(problem, start.as_ref(), tolerance);
    if problem.is_settled_by(&found) {
        return found;
    }
    if found.gap > NO_START && working_set::pays(problem.data) {
        return second_order(problem, start, tolerance).or_better(found, tolerance);
    }
    if let Some(start) = start {
        found = found.or_better(start, tolerance);
    }
    second_order(problem, Some(found.clone()), tolerance).or_better(found, tolerance)
}

fn second_order(problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
    if let Some(space) = row_space::RowSpace::of_wide(problem) {
        let found = space.solve(problem, start, tolerance);
        if problem.is_settled_by(&found) {
            return found;
        }
        return interior::solve(problem, Some(found.clone()), tolerance)
            .or_better(found, tolerance);
    }
    if !newton::is_affordable(problem.data) || start.as_ref().is_some_and(|start| start.is_interior)
    {
        return interior::solve(problem, start, tolerance);
    }
    let is_large = problem.data.features() >= MANY_FEATURES;
    let patience = if is_large { LARGE_NEWTON_PATIENCE } else { NEWTON_PATIENCE };
    let allowed = (patience * interior::expected_work(problem.data)) as usize;
    let limited = Problem { deadline: problem.watch.work().saturating_add(allowed), ..*problem };
    let found = if working_set::pays(problem.data) {
        working_set::solve(&limited, start, tolerance)
    } else {
        newton::solve(&limited, start, tolerance)
    };
    if problem.is_settled_by(&found) {
        return found;
    }
    interior::solve(problem, Some(found.clone()), tolerance).or_better(found, tolerance)
}

/// The distance from 1 within which about `count` of the margins lie.
fn band_width(margins: &[f64], count: usize) -> f64 {
    let stride = (count / BAND_SAMPLE) | 1;
    let mut distances =
        Vec::from_iter(margins.iter().step_by(stride).map(|margin| (margin - 1.0).abs()));
    let rank = (count / stride).min(distances.len() - 1);
    *distances.select_nth_unstable_by(rank, f64::total_cmp).1
}

/// The entries of `rows` that `set` lacks. Both are rising.
fn missing_from(set: &[usize], rows: &[usize]) -> Vec<usize> {
    let mut set = set.iter().peekable();
    let absent = |row: &&usize| {
        while set.next_if(|member| member < row).is_some() {}
        set.peek() != Some(row)
    };
    rows.iter().filter(absent).copied().collect()
}
