//! Least squares by the normal equations, of the features or of the rows, whichever are fewer.

use faer::Mat;
use rand::RngExt;

use super::{CentredProblem, is_tall, plane_of};
use crate::Hyperplane;
use crate::normal::{DenseCholesky, Ridge, System, add_outer_products, add_square};
use crate::random::Stream;
use crate::vector::{add_scaled, dot, norm, scale};
use crate::watch::{Watch, flop_work};

/// Below this least eigenvalue of the matrix with a unit diagonal, rounding could show in w.
const LEAST_EIGENVALUE: f64 = 1e-7;
/// The solution is refined until its relative error is about this.
const PRECISION: f64 = 1e-13;
const INVERSE_ITERATIONS: usize = 3;
/// Speed only. So many features are multiplied out between two polls.
const PANEL: usize = 1024;

/// None if they are ill conditioned, or after a stop.
pub(super) fn solve(system: System) -> Option<Hyperplane> {
    if is_tall(system.data) { of_features(system) } else { of_rows(&CentredProblem::new(system)) }
}

fn of_features(system: System) -> Option<Hyperplane> {
    let System { data, weights, watch, .. } = system;
    let (size, all) = (data.features() + 1, Vec::from_iter(0..data.rows()));
    let mut gram = Mat::zeros(size, size);
    add_outer_products(&mut gram, data, &all, |row| weights[row].sqrt(), 1.0, watch);
    let (cholesky, solves) = factorise(gram, system.diagonal(), watch)?;
    let (mut unknowns, mut margins) = (vec![0.0; size], vec![0.0; data.rows()]);
    for _ in 0..solves {
        let mut gradient = system.multiply(&unknowns, 1.0, &mut margins);
        cholesky.solve(&mut gradient);
        add_scaled(&mut unknowns, -1.0, &gradient[..size - usize::from(!system.intercept)]);
    }
    Some(plane_of(unknowns))
}

/// w = Aᵀ·a, where (A·Aᵀ + ridge)·a = t.
fn of_rows(problem: &CentredProblem) -> Option<Hyperplane> {
    let System { data, weights, ridge, intercept, watch } = problem.system;
    let (rows, features) = (data.rows(), data.features());
    let mut transposed = Mat::zeros(features, rows);
    let targets =
        Vec::from_iter((0..rows).map(|row| problem.row(row, transposed.col_as_slice_mut(row))));
    let mut gram = Mat::zeros(rows, rows);
    for first in (0..features).step_by(PANEL).take_while(|_| !watch.is_stopped()) {
        let panel = transposed.subrows(first, PANEL.min(features - first));
        add_square(gram.as_mut(), panel.transpose(), 1.0);
        watch.spend(flop_work(panel.nrows() as f64 * (rows as f64).powi(2)));
    }
    if intercept {
        // Centring made √weight a null vector. t has no part along it, so any eigenvalue will do.
        let mean = (0..rows).map(|row| gram[(row, row)]).sum::<f64>() / rows as f64;
        let null = Mat::from_fn(rows, 1, |row, _| weights[row].sqrt());
        add_square(gram.as_mut(), null.as_ref(), mean);
    }
    let is_regular = (0..rows).all(|row| gram[(row, row)] + ridge > 0.0);
    let ridges = Ridge { weights: ridge, bias: ridge };
    let (cholesky, solves) = is_regular.then(|| factorise(gram, ridges, watch))??;
    let (mut a, mut w) = (vec![0.0; rows], vec![0.0; features]);
    for _ in 0..solves {
        let error = |row| targets[row] - dot(transposed.col_as_slice(row), &w) - ridge * a[row];
        let mut change = Vec::from_iter((0..rows).map(error));
        cholesky.solve(&mut change);
        add_scaled(&mut a, 1.0, &change);
        (0..rows).for_each(|row| add_scaled(&mut w, change[row], transposed.col_as_slice(row)));
    }
    Some(problem.plane(w))
}

/// The factor of a lower triangle plus a ridge, and the number of solves that reach full precision.
fn factorise(mut gram: Mat<f64>, ridge: Ridge, watch: &Watch) -> Option<(DenseCholesky, usize)> {
    let size = gram.nrows();
    let roots = Vec::from_iter((0..size).map(|j| {
        // A feature that is all zeros stands apart, and gets no weight.
        if gram[(j, j)] == 0.0 && ridge.weights == 0.0 {
            gram[(j, j)] = 1.0;
        }
        ridge.entry(gram[(j, j)], j + 1 == size, 0.0).sqrt()
    }));
    let mut cholesky = DenseCholesky::new(size - 1);
    if !cholesky.factorise(ridge, watch, |sum| sum.copy_from(&gram)) || watch.is_stopped() {
        return None;
    }
    let (mut rng, mut least) = (Stream::Solver.of(0), 1.0);
    let mut probe = Vec::from_iter((0..size).map(|_| rng.random_range(-1.0..1.0)));
    for _ in 0..INVERSE_ITERATIONS {
        probe.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
        cholesky.solve(&mut probe);
        probe.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root);
        least = 1.0 / norm(&probe);
        scale(&mut probe, least);
    }
    // Each solve leaves about this share of the error.
    let share = f64::EPSILON * (size as f64).sqrt() / least;
    (least >= LEAST_EIGENVALUE).then(|| (cholesky, (PRECISION.ln() / share.ln()).ceil() as usize))
}
