//! Wide rows span few dimensions. In an orthonormal basis of that span the problem is the same,
//! and square.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder;
use faer::linalg::solvers::Qr;
use faer::{Conj, MatMut, MatRef, Par};

use crate::svm::point::{Outcome, Point};
use crate::svm::problem::{Method, Problem};
use crate::vector::greater;
use crate::watch::flop_work;
use crate::{DatasetView, Hyperplane, Matrix};

/// Speed only. It pays with more than so many features for each row.
const WIDE: f64 = 1.5;
/// Speed only. A feature is heavy if its largest value is so many times the median feature's.
const HEAVY: f64 = 1e3;

struct RowSpace {
    /// Of the matrix whose columns are the rows, without their heavy features.
    qr: Qr<f64>,
    /// These stay as they are, since the basis would spread their rounding over all the others.
    heavy: Vec<usize>,
}

pub(in crate::svm) fn pays(data: &Matrix) -> bool {
    !data.is_sparse() && data.features() as f64 > WIDE * data.rows() as f64
}

/// Solves by `method` in the span of the rows, which must be dense and wide.
pub(in crate::svm) fn solve(
    problem: &Problem,
    start: Option<&Point>,
    tolerance: f64,
    method: Method,
) -> Point {
    let (data, space) = (problem.data, RowSpace::new(problem));
    let (rows, r) = (data.rows(), space.qr.thin_R());
    let heavy = |row: usize| space.heavy.iter().map(move |&j| data.row(row).values()[j]);
    let values = (0..rows).flat_map(|row| r.col(row).iter().copied().chain(heavy(row))).collect();
    let square = DatasetView::unchecked(rows + space.heavy.len(), values, data.labels().to_vec());
    let reduced = Problem { data: &square, ..*problem };
    let start = start.map(|start| {
        let plane = Hyperplane::new(reduced.dual_sum(&start.alpha).weights, start.plane.bias);
        Point { plane, margins: None, ..start.clone() }
    });
    let mut found = method(&reduced, start.as_ref(), tolerance);
    space.lift(&mut found.plane.weights);
    if found.outcome != Outcome::Overlap {
        // The change of basis has its own rounding.
        let margins = problem.margins(&found.plane);
        problem.evaluate_plane(&mut found, margins, tolerance);
    }
    found
}

impl RowSpace {
    fn new(problem: &Problem) -> Self {
        let (data, rows) = (problem.data, problem.data.rows());
        let values = data.dense_values().expect("the rows are dense");
        problem.watch.spend(flop_work(2.0 * values.len() as f64 * rows as f64));
        let heavy = heavy_features(data);
        let columns = MatRef::from_column_major_slice(values, data.features(), rows);
        if heavy.is_empty() {
            return Self { qr: columns.qr(), heavy };
        }
        let mut light = columns.to_owned();
        heavy.iter().for_each(|&feature| light.row_mut(feature).fill(0.0));
        Self { qr: light.qr(), heavy }
    }

    /// Replaces coordinates in the basis by the vector that they stand for.
    fn lift(&self, weights: &mut Vec<f64>) {
        let (basis, coefficients) = (self.qr.Q_basis(), self.qr.Q_coeff());
        let features = basis.nrows();
        let heavy = weights.split_off(weights.len() - self.heavy.len());
        weights.resize(features, 0.0);
        let scratch = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<
            f64,
        >(features, coefficients.nrows(), 1);
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
            basis,
            coefficients,
            Conj::No,
            MatMut::from_column_major_slice_mut(weights, features, 1),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
        );
        self.heavy.iter().zip(heavy).for_each(|(&feature, weight)| weights[feature] = weight);
    }
}

/// The heaviest of them, so few that the new rows are not wide again.
fn heavy_features(data: &DatasetView) -> Vec<usize> {
    let mut sizes = vec![0.0; data.features()];
    data.iter()
        .for_each(|(row, _)| row.update(&mut sizes, |size, x| *size = greater(x.abs(), *size)));
    let mut features = Vec::from_iter((0..sizes.len()).filter(|&feature| sizes[feature] > 0.0));
    features.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let median = features.get(features.len() / 2).map_or(0.0, |&feature| sizes[feature]);
    features.truncate(((WIDE - 1.0) * data.rows() as f64) as usize);
    features.retain(|&feature| sizes[feature] > HEAVY * median);
    features
}
