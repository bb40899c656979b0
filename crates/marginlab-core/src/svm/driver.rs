//! The driver runs the stages of the [`plan`] in turn, each from the best point so far, until the
//! caller accepts a point.

use std::cell::LazyCell;

use super::methods::{active_set, coordinate, interior, newton};
use super::plan::{Budget, plan};
use super::point::{Outcome, Point};
use super::problem::{Method, Problem};
use super::reduce::centring::Centred;
use super::reduce::{overlap, row_space, scaling, working_set};
use crate::Stage;

/// A solution under a lower C, to start from.
pub(super) struct Earlier {
    pub c: f64,
    pub point: Point,
    pub stages: Vec<Stage>,
}

/// Shows `accepts` the point of each stage, until it says yes or the monitor says to stop. The methods
/// aim for a relative gap of `tolerance`. Returns the point that was accepted, or else the best plane
/// and the best weights.
pub(super) fn solve(
    problem: &Problem,
    start: Option<Point>,
    earlier: &[Stage],
    tolerance: f64,
    accepts: &mut dyn FnMut(&mut Point) -> bool,
) -> Point {
    // Small problems end before any stage needs this.
    let centred = LazyCell::new(|| Centred::new(problem.data, problem.bias));
    let stored = Centred::may_be_sparse(problem.data).then(|| centred.as_ref()).flatten();
    let stages = plan(problem, stored.map_or(problem.data, |rows| &rows.data), earlier);
    // Rounding may spoil any stage's weights, so each is refined if its claim is refused.
    let stages =
        stages.into_iter().flat_map(|stage| [stage, (Stage::Refinement, Budget::Unlimited)]);
    let (mut best, mut was_refused) = (start, false);
    for (stage, budget) in stages {
        let is_needed = match stage {
            Stage::Refinement => std::mem::take(&mut was_refused),
            // These can only find a verdict.
            Stage::Duplicates | Stage::Peeling | Stage::Whitening | Stage::ScaledActiveSet => {
                best.as_ref().is_none_or(|best| best.primal.is_infinite())
            }
            _ => true,
        };
        let Some(budget) = is_needed.then(|| budget.work(problem)).flatten() else { continue };
        problem.watch.begin(stage);
        let problem = &Problem { deadline: problem.watch.work() + budget, ..*problem };
        let run = |problem: &Problem, start: Option<&Point>| run(stage, problem, start, tolerance);
        let mut found = match needs_centring(stage).then(|| centred.as_ref()).flatten() {
            Some(centred) => centred.solve(problem, best.as_ref(), run),
            None => run(problem, best.as_ref()),
        };
        if accepts(&mut found) {
            return found;
        }
        was_refused = found.outcome == Outcome::Solved && stage != Stage::Refinement;
        // A witness that was refused is no start for anything.
        if found.outcome != Outcome::Overlap {
            best = Some(match best {
                Some(best) => found.or_better(best, tolerance),
                None => found,
            });
        }
        if problem.watch.is_stopped() {
            break;
        }
    }
    best.unwrap_or_else(|| problem.origin())
}

/// Solves under `c`, from the solution under another C, and takes the methods' word for their gap.
pub(super) fn solve_next(
    problem: &Problem,
    c: f64,
    earlier: Option<Earlier>,
    tolerance: f64,
) -> Earlier {
    let (start, stages) = earlier.map(|old| (old.point.rescaled(c / old.c), old.stages)).unzip();
    let point = solve(problem, start, &stages.unwrap_or_default(), tolerance, &mut is_claimed);
    Earlier { c, point, stages: problem.watch.finish() }
}

fn is_claimed(point: &mut Point) -> bool {
    point.outcome != Outcome::Unfinished
}

/// The stages that do not need it take differences of the rows themselves, or only compare them.
fn needs_centring(stage: Stage) -> bool {
    !matches!(
        stage,
        Stage::ActiveSet | Stage::ScaledActiveSet | Stage::Whitening | Stage::Duplicates
    )
}

fn run(stage: Stage, problem: &Problem, start: Option<&Point>, tolerance: f64) -> Point {
    let whole: Method =
        |problem, _, tolerance| solve(problem, None, &[], tolerance, &mut is_claimed);
    match stage {
        Stage::Duplicates => overlap::among_duplicates(problem),
        Stage::Peeling => overlap::after_peeling(problem, tolerance, whole),
        Stage::ActiveSet => active_set::solve(problem, start, tolerance),
        Stage::ScaledActiveSet => scaling::solve(problem, active_set::solve),
        Stage::CoordinateDescent => coordinate::solve(problem, start, tolerance),
        Stage::Newton => newton::solve(problem, start, tolerance),
        Stage::WorkingSet => working_set::solve(problem, start, tolerance, newton::solve),
        Stage::RowSpace => row_space::solve(problem, start, tolerance, newton::solve),
        Stage::Whitening => scaling::solve_whitened(problem, newton::solve),
        Stage::InteriorPoint => interior::solve(problem, start, tolerance),
        Stage::Refinement => interior::refine(problem, start, tolerance),
    }
}
