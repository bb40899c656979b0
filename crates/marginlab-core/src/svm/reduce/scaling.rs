//! A linear change of the features changes the margin, but not whether there is one. So it may be
//! all that `f64` needs to reach a verdict. A witness holds as it is, and a plane is changed back.

use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{MatMut, Par};

use crate::normal::{DenseCholesky, Ridge};
use crate::svm::Bias;
use crate::svm::point::{Outcome, Point};
use crate::svm::problem::{Method, Problem};
use crate::vector::dot;
use crate::watch::flop_work;
use crate::{DatasetView, Hyperplane};

/// Any plane that separates will do, so this relative gap is enough.
const ANY_PLANE: f64 = 0.5;

/// Solves with each feature divided by a power of two near its size.
pub(in crate::svm) fn solve(problem: &Problem, method: Method) -> Point {
    let data = problem.data;
    let mut units = vec![f64::MIN_POSITIVE; data.features()];
    for (row, _) in data.iter() {
        row.update(&mut units, |unit, x| *unit = unit.max(x.abs()));
    }
    units.iter_mut().for_each(|unit| *unit = unit.log2().ceil().exp2());
    let matrix = data.matrix().view().map_unchecked(|_, feature, x| x / units[feature]);
    verdict(problem, &data.with_matrix(matrix), method, |plane| {
        plane.weights.iter_mut().zip(units).for_each(|(weight, unit)| *weight /= unit);
    })
}

/// Solves on the rows L⁻¹·(x − mean), where L·Lᵀ is their matrix of sums of products. Their features
/// are uncorrelated and of one size, even if the original ones are nearly dependent, as powers are.
pub(in crate::svm) fn solve_whitened(problem: &Problem, method: Method) -> Point {
    let Problem { data, watch, .. } = *problem;
    let (rows, features) = (data.rows(), data.features());
    let mut mean = vec![0.0; features];
    data.iter().for_each(|(row, _)| row.add_to(&mut mean, 1.0 / rows as f64));
    let centred = data.translated(&mean, false);
    let (mut cholesky, ridge) =
        (DenseCholesky::new(features), Ridge { weights: f64::MIN_POSITIVE, bias: 0.0 });
    let is_factorised = cholesky.factorise_rows(&centred, &vec![1.0; rows], ridge, watch);
    let Some(mut values) = centred.dense_values().filter(|_| is_factorised).map(<[f64]>::to_vec)
    else {
        return problem.origin();
    };
    drop(centred);
    let lower = cholesky.lower().submatrix(0, 0, features, features);
    solve_lower_triangular_in_place(
        lower,
        MatMut::from_column_major_slice_mut(&mut values, features, rows),
        Par::Seq,
    );
    watch.spend(flop_work(values.len() as f64 * features as f64));
    verdict(
        problem,
        &DatasetView::unchecked(features, values, data.labels().to_vec()),
        method,
        |plane| {
            let weights = MatMut::from_column_major_slice_mut(&mut plane.weights, features, 1);
            solve_upper_triangular_in_place(lower.transpose(), weights, Par::Seq);
            plane.bias -= dot(&plane.weights, &mean);
        },
    )
}

fn verdict(
    problem: &Problem,
    changed: &DatasetView,
    method: Method,
    change_back: impl FnOnce(&mut Hyperplane),
) -> Point {
    let Problem { caps, watch, deadline, .. } = *problem;
    let changed = Problem { deadline, ..Problem::new(changed, caps, Bias::Free, watch) };
    let Point { mut plane, alpha, outcome, .. } = watch.aside(|| method(&changed, None, ANY_PLANE));
    change_back(&mut plane);
    let outcome = if outcome == Outcome::Overlap { outcome } else { Outcome::Unfinished };
    Point { outcome, ..Point::guess(plane, alpha) }
}
