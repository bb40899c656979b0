//! Least squares by a complete orthogonal decomposition, which copes with any rank.
//!
//! Whether a feature depends on the others is judged against its own size, so that units do not
//! matter to the fit. They matter only to the choice of the least ‖w‖ among equal fits.

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;

use super::{CentredProblem, QR_SLOWNESS, is_tall};
use crate::Hyperplane;
use crate::normal::System;
use crate::watch::flop_work;

/// What is left of a feature beside the others is rounding, if it is below this share of its size
/// times the root of the matrix's longer side.
const ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Speed only. Tall rows are reduced so many for each feature at a time, and at least so many.
const BLOCK_PER_FEATURE: usize = 6;
const LEAST_BLOCK: usize = 512;

/// None after a stop.
pub(super) fn solve(system: System) -> Option<Hyperplane> {
    let (problem, data) = (CentredProblem::new(system), system.data);
    let sizes = problem.moments.magnitudes();
    let varying = Vec::from_iter((0..sizes.len()).filter(|&j| problem.moments.variances[j] > 0.0));
    let reduced = reduce(&problem, &varying, &sizes)?;
    let noise = ROUNDING * (data.rows().max(data.features()) as f64).sqrt();
    let own_sizes = Vec::from_iter(varying.iter().map(|&j| sizes[j]));
    let mut weights = vec![0.0; data.features()];
    for (place, weight) in least_norm(&reduced, &own_sizes, system.ridge, noise) {
        weights[varying[place]] = weight;
    }
    Some(problem.plane(weights))
}

/// [A t] for the `varying` features, each over its size. If that is tall, it is the triangle R of
/// its QR factorisation, which has the same solution.
fn reduce(problem: &CentredProblem, varying: &[usize], sizes: &[f64]) -> Option<Mat<f64>> {
    let (System { data, watch, .. }, width) = (problem.system, varying.len());
    let block =
        if is_tall(data) { LEAST_BLOCK.max(BLOCK_PER_FEATURE * width) } else { data.rows() };
    let (mut reduced, mut values) = (Mat::zeros(0, width + 1), vec![0.0; data.features()]);
    for first in (0..data.rows()).step_by(block) {
        if watch.is_stopped() {
            return None;
        }
        let (kept, count) = (reduced.nrows(), block.min(data.rows() - first));
        reduced.resize_with(kept + count, width + 1, |_, _| 0.0);
        for (place, row) in (kept..).zip(first..first + count) {
            reduced[(place, width)] = problem.row(row, &mut values);
            for (column, &j) in varying.iter().enumerate() {
                reduced[(place, column)] = values[j] / sizes[j];
            }
        }
        if is_tall(data) {
            watch.spend(flop_work(
                2.0 * QR_SLOWNESS * reduced.nrows() as f64 * (width as f64).powi(2),
            ));
            reduced = reduced.qr().thin_R().to_owned();
        }
    }
    Some(reduced)
}

/// The weights for [A t], each with the number of its column. A's columns were divided by `sizes`.
fn least_norm(reduced: &Mat<f64>, sizes: &[f64], ridge: f64, noise: f64) -> Vec<(usize, f64)> {
    let width = sizes.len();
    if width == 0 {
        return Vec::new();
    }
    // A·P = Q·R₁·[I B], where R₁ is a triangle of full rank.
    let qr = reduced.subcols(0, width).col_piv_qr();
    let (r, pivots) = (qr.thin_R(), qr.P().arrays().0);
    let rank = (0..r.nrows()).take_while(|&j| r[(j, j)].abs() > noise).count();
    if rank == 0 {
        return Vec::new();
    }
    let (triangle, mut b) = (r.get(..rank, ..rank), r.get(..rank, rank..).to_owned());
    triangle.solve_upper_triangular_in_place(b.as_mut());
    let mut targets = qr.compute_thin_Q().subcols(0, rank).transpose() * reduced.subcols(width, 1);

    // The scores depend only on K·w, where K is [I B] in the features' own units. So the least w
    // is Z·v, where Kᵀ·P′ = Z·U. With its largest rows first, that is accurate in the small ones too.
    let mut order = Vec::from_iter(0..width);
    order.sort_by(|&a, &b| sizes[pivots[b]].total_cmp(&sizes[pivots[a]]));
    let spanning = Mat::from_fn(width, rank, |place, basic| {
        let column = order[place];
        let entry =
            if column < rank { f64::from(column == basic) } else { b[(basic, column - rank)] };
        // Rounding must not let a large feature stand in for a small one.
        if entry.abs() > noise { entry * sizes[pivots[column]] } else { 0.0 }
    });
    let span = spanning.col_piv_qr();
    let (u, basics) = (span.thin_R(), span.P().arrays().0);
    let v = if ridge == 0.0 {
        triangle.solve_upper_triangular_in_place(targets.as_mut());
        let mut v = Mat::from_fn(rank, 1, |place, _| targets[(basics[place], 0)]);
        u.transpose().solve_lower_triangular_in_place(v.as_mut());
        v
    } else {
        // A ridge is one more row for each unknown.
        let mut stacked = Mat::from_fn(rank, rank, |i, j| triangle[(i, basics[j])]) * u.transpose();
        stacked.resize_with(2 * rank, rank, |i, j| f64::from(i == rank + j) * ridge.sqrt());
        targets.resize_with(2 * rank, 1, |_, _| 0.0);
        stacked.col_piv_qr().solve_lstsq(&targets)
    };
    let weights = span.compute_thin_Q() * v;
    order.iter().enumerate().map(|(place, &column)| (pivots[column], weights[(place, 0)])).collect()
}
