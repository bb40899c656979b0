//! Wide rows span few dimensions. In an orthonormal basis of that span the problem is the same,
//! and square.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::householder;
use faer::linalg::solvers::Qr;
use faer::{Conj, MatMut, MatRef, Par};

use super::{Iterate, Outcome, Problem, relative_gap, second_order};
use crate::svm::watch::FLOPS_PER_UNIT;
use crate::vector::greater;
use crate::{DatasetView, Hyperplane};

/// Speed only. It pays with more than so many features for each row, and than [`FEW_FEATURES`].
const WIDE: f64 = 1.5;
const FEW_FEATURES: usize = 16;
/// Speed only. A feature is heavy if its largest value is so many times the median feature's.
const HEAVY: f64 = 1e3;

pub(super) struct RowSpace {
    /// Of the matrix whose columns are the rows, without their heavy features.
    qr: Qr<f64>,
    /// These stay as they are, since the basis would spread their rounding over all the others.
    heavy: Vec<usize>,
}

pub(super) fn is_wide(data: &DatasetView) -> bool {
    data.features() as f64 > WIDE * data.rows() as f64 && data.features() > FEW_FEATURES
}

impl RowSpace {
    pub fn of_wide(problem: &Problem) -> Option<Self> {
        let (data, rows, features) = (problem.data, problem.data.rows(), problem.data.features());
        let values = if is_wide(data) { data.dense_values()? } else { return None };
        problem.watch.spend(2 * features * rows * rows / FLOPS_PER_UNIT);
        let (heavy, columns) =
            (heavy_features(data), MatRef::from_column_major_slice(values, features, rows));
        if heavy.is_empty() {
            return Some(Self { qr: columns.qr(), heavy });
        }
        let mut light = columns.to_owned();
        heavy.iter().for_each(|&feature| light.row_mut(feature).fill(0.0));
        Some(Self { qr: light.qr(), heavy })
    }

    pub fn solve(&self, problem: &Problem, start: Option<Iterate>, tolerance: f64) -> Iterate {
        let (rows, r) = (problem.data.rows(), self.qr.thin_R());
        let heavy = |row: usize| self.heavy.iter().map(move |&j| problem.data.row(row).values()[j]);
        let values =
            (0..rows).flat_map(|row| r.col(row).iter().copied().chain(heavy(row))).collect();
        let square =
            DatasetView::unchecked(rows + self.heavy.len(), values, problem.data.labels().to_vec());
        let start = start.map(|start| {
            let plane = Hyperplane::new(square.signed_sum(&start.alpha), start.plane.bias);
            Iterate { plane, ..start }
        });
        let mut found = second_order(&Problem { data: &square, ..*problem }, start, tolerance);
        self.lift(&mut found.plane.weights);
        if found.outcome != Outcome::Overlap {
            // The change of basis has its own rounding.
            let (primal, stretch) =
                problem.primal(&found.plane, &found.alpha, &problem.margins(&found.plane));
            (found.plane, found.primal) = (found.plane.scaled(stretch), primal);
            found.gap = relative_gap(primal, found.dual);
            found.outcome = Outcome::of_gap(found.gap, tolerance);
        }
        found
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
