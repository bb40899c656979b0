//! Iterative solvers for min ½‖w‖² + Σ capᵢ·max(0, 1 − yᵢ·scoreᵢ). Infinite caps make it the hard
//! margin. All of them stop on the duality gap.

mod coordinate;
mod curvature;
mod gram;
mod newton;
mod problem;
mod round;
mod row_space;
mod working_set;

pub(super) use problem::{Iterate, Outcome, Problem, relative_gap};

/// Solves to a relative gap of `tolerance`, by the method that suits the problem.
pub(super) fn solve(problem: &Problem, mut start: Option<Iterate>, tolerance: f64) -> Iterate {
    if coordinate::is_promising(problem) {
        let found = coordinate::solve(problem, start, tolerance);
        if found.outcome != Outcome::Unfinished || problem.watch.is_stopped() {
            return found;
        }
        start = Some(found);
    }
    let data = problem.data;
    if working_set::pays(data) {
        return working_set::solve(problem, start, tolerance);
    }
    match row_space::RowSpace::of_wide(data) {
        Some(space) => space.solve(problem, start, tolerance),
        None => newton::solve(problem, start, tolerance),
    }
}

/// The distance from 1 within which about `count` of the margins lie.
fn band_width(margins: &[f64], count: usize) -> f64 {
    let stride = (count / 100) | 1;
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
