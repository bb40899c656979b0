//! Quick searches for a few rows whose hulls meet, which an iterative method would take long to
//! find among many.

use rand::RngExt;

use crate::random::Stream;
use crate::svm::Bias;
use crate::svm::point::{Outcome, Point};
use crate::svm::presolve::Presolved;
use crate::svm::problem::{Method, Problem};
use crate::watch::Watch;
use crate::{DatasetView, Label};

/// Speed only. Peeling ends with a pass that removes under one row in so many.
const SLOW_PEEL: usize = 50;
/// Speed only. The rows that peeling leaves are solved alone if they are at most one in so many.
const FEW_CANDIDATES: usize = 3;

/// These weights as a witness, if there are any, and otherwise the origin.
fn witness(problem: &Problem, weights: impl IntoIterator<Item = (usize, f64)>) -> Point {
    let mut point = problem.origin();
    for (row, alpha) in weights {
        (point.alpha[row], point.outcome) = (alpha, Outcome::Overlap);
    }
    point
}

/// Looks for a row that repeats under both labels.
pub(in crate::svm) fn among_duplicates(problem: &Problem) -> Point {
    let Problem { data, watch, .. } = *problem;
    // The product with a random vector serves as a hash.
    let mut rng = Stream::Solver.of(0);
    let direction = Vec::from_iter((0..data.features()).map(|_| rng.random::<f64>()));
    let mut hashed =
        Vec::from_iter(data.products(&direction).into_iter().map(f64::to_bits).zip(0..));
    hashed.sort_unstable();
    watch.spend(2.0 * data.pass_work());
    let labels = data.labels();
    let pair = hashed.chunk_by(|a, b| a.0 == b.0).find_map(|alike| {
        let first = |class| alike.iter().map(|&(_, row)| row).find(|&row| labels[row] == class);
        let (a, b) = (first(Label::Negative)?, first(Label::Positive)?);
        (data.row(a) == data.row(b)).then_some([(a, 1.0), (b, 1.0)])
    });
    witness(problem, pair.into_iter().flatten())
}

/// Solves the rows that could be part of a witness, if they are few.
pub(in crate::svm) fn after_peeling(problem: &Problem, tolerance: f64, method: Method) -> Point {
    let Problem { data, caps, watch, .. } = *problem;
    let rows = candidates(data, watch);
    let few = (!rows.is_empty() && FEW_CANDIDATES * rows.len() <= data.rows())
        .then(|| data.select(&rows));
    let Some(few) = few.filter(|few| few.only_class().is_none()) else { return problem.origin() };
    let few = Presolved::new(&few);
    let reduced = Problem::new(&few.data, &caps[..rows.len()], Bias::Free, watch);
    let found = watch.aside(|| method(&reduced, None, tolerance));
    witness(
        problem,
        rows.into_iter().zip(found.alpha).filter(|_| found.outcome == Outcome::Overlap),
    )
}

/// The rows that could be part of a witness.
///
/// There Σαyx = 0, so a feature in which y·x has one sign rules out every row that has it. With
/// those rows gone, more features have one sign. Of wide, sparse data little is left.
fn candidates(data: &DatasetView, watch: &Watch) -> Vec<usize> {
    const BOTH_SIGNS: u8 = 0b11;
    let mut rows = Vec::from_iter(0..data.rows());
    loop {
        let mut signs = vec![0u8; data.features()];
        for &row in &rows {
            let y = data.sign(row);
            data.row(row).update(&mut signs, |signs, x| {
                *signs |= u8::from(y * x > 0.0) | u8::from(y * x < 0.0) << 1
            });
        }
        let before = rows.len();
        rows.retain(|&row| {
            let mut balanced = true;
            data.row(row)
                .for_each(|feature, x| balanced &= (signs[feature] == BOTH_SIGNS) | (x == 0.0));
            balanced
        });
        watch.spend(2.0 * before as f64 * data.row_work());
        if SLOW_PEEL * (before - rows.len()) <= before || watch.is_stopped() {
            return rows;
        }
    }
}
