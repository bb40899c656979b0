//! A free bias absorbs any move of the origin. So rows that are far from it, whose scores would
//! cancel, are moved to it.

use crate::simd::vectorized;
use crate::svm::Bias;
use crate::svm::point::Point;
use crate::svm::presolve::{self, sample};
use crate::svm::problem::Problem;
use crate::vector::{dot, greater, lesser};
use crate::{Dataset, DatasetView, Hyperplane, Row};

// Every answer is certified on the original rows, so these affect only how easily it is reached.
/// Rows are moved if some feature's squared median is so many times its variance.
const OFFSET_FEATURE: f64 = 1e4;
/// Or if the centre's squared norm is so many times their variance: for dense rows; for those with
/// so many features that a copy costs more than it gains; and for sparse ones, which would fill in.
const DISTANT_DENSE: f64 = 0.5;
const DISTANT_WIDE: f64 = 10.0;
const DISTANT_SPARSE: f64 = 100.0;

/// The rows less a centre.
pub(crate) struct Centred {
    pub data: Dataset,
    centre: Vec<f64>,
}

impl Centred {
    /// None if the rows are best left where they are.
    pub(in crate::svm) fn new(data: &DatasetView, bias: Bias) -> Option<Self> {
        (bias == Bias::Free).then(|| Self::for_free_bias(data))?
    }

    /// The same, for any objective that leaves the bias free.
    pub fn for_free_bias(data: &DatasetView) -> Option<Self> {
        let rows = sample(data);
        if data.is_sparse() {
            return Self::of_sparse(data, rows);
        }
        let (centre, variances) = medians_and_variances(rows.map(Row::values));
        let limit = if data.features() < presolve::WIDE { DISTANT_DENSE } else { DISTANT_WIDE };
        let is_sparse = presolve::is_sparse_about(data, |_| &centre);
        (is_sparse || is_distant(&centre, &variances, 0.0, limit))
            .then(|| Self::about(data, centre, is_sparse))
    }

    fn of_sparse(data: &DatasetView, sample: [Row; presolve::SAMPLE]) -> Option<Self> {
        // A feature that none of three rows has is hardly one that most rows have.
        let mut features = Vec::new();
        sample[..3].iter().for_each(|row| row.for_each(|feature, _| features.push(feature as u32)));
        features.sort_unstable();
        features.dedup();
        let dense =
            sample.map(|row| Vec::from_iter(features.iter().map(|&feature| row.get(feature))));
        let (medians, variances) = medians_and_variances(dense.each_ref().map(|row| &row[..]));
        let others =
            sample.iter().zip(&dense).map(|(row, common)| row.squared_norm() - dot(common, common));
        let other_variance = others.sum::<f64>().max(0.0) / sample.len() as f64;
        is_distant(&medians, &variances, other_variance, DISTANT_SPARSE).then(|| {
            let mut centre = vec![0.0; data.features()];
            features.iter().zip(medians).for_each(|(&feature, x)| centre[feature as usize] = x);
            Self::about(data, centre, true)
        })
    }

    /// Whether centring may make dense rows sparse, as it does standardised one-hot columns.
    pub fn may_be_sparse(data: &DatasetView) -> bool {
        presolve::is_sparse_about(data, |row| {
            data.row((row + data.rows() / 2) % data.rows()).values()
        })
    }

    fn about(data: &DatasetView, centre: Vec<f64>, sparse: bool) -> Self {
        Self { data: data.with_matrix(data.translated(&centre, sparse)), centre }
    }

    /// Solves `problem` on these rows.
    pub(in crate::svm) fn solve(
        &self,
        problem: &Problem,
        start: Option<&Point>,
        solve: impl FnOnce(&Problem, Option<&Point>) -> Point,
    ) -> Point {
        let start = start.map(|start| self.moved(start.clone(), 1.0));
        let centred = Problem::new(&self.data, problem.caps, problem.bias, problem.watch);
        self.moved(solve(&Problem { deadline: problem.deadline, ..centred }, start.as_ref()), -1.0)
    }

    /// The same point, for an origin that is `sign` times the centre further on.
    fn moved(&self, point: Point, sign: f64) -> Point {
        Point { plane: self.moved_plane(point.plane, sign), margins: None, ..point }
    }

    fn moved_plane(&self, Hyperplane { weights, bias }: Hyperplane, sign: f64) -> Hyperplane {
        let bias = sign * Row::Dense(&self.centre).compensated_score(&weights, sign * bias).value();
        Hyperplane { weights, bias }
    }

    /// A plane of these rows, among the original ones.
    pub fn restore_plane(&self, plane: Hyperplane) -> Hyperplane {
        self.moved_plane(plane, -1.0)
    }
}

fn is_distant(medians: &[f64], variances: &[f64], other_variance: f64, limit: f64) -> bool {
    let is_offset = |(median, &variance): (&f64, &f64)| {
        (median * median > OFFSET_FEATURE * variance) & (variance > 0.0)
    };
    dot(medians, medians) > limit * (variances.iter().sum::<f64>() + other_variance)
        || medians.iter().zip(variances).any(is_offset)
}

/// Each feature's median, roughly, and its mean square about that. One outlier would ruin a mean.
/// It is the median of three medians of three, and so on, which takes no branch.
fn medians_and_variances(rows: [&[f64]; presolve::SAMPLE]) -> (Vec<f64>, Vec<f64>) {
    let features = rows[0].len();
    let (mut medians, mut variances) = (vec![0.0; features], vec![0.0; features]);
    let mut thirds = vec![0.0; 3 * features];
    let middle = |a: f64, b: f64, c: f64| greater(lesser(a, b), lesser(greater(a, b), c));
    vectorized(
        #[inline(always)]
        || {
            for (third, rows) in rows.as_chunks::<9>().0.iter().enumerate() {
                let target = &mut thirds[third * features..][..features];
                let [a, b, c, d, e, f, g, h, i] = rows.map(|row| &row[..features]);
                for j in 0..features {
                    let (first, second) = (middle(a[j], b[j], c[j]), middle(d[j], e[j], f[j]));
                    target[j] = middle(first, second, middle(g[j], h[j], i[j]));
                }
            }
            for (j, median) in medians.iter_mut().enumerate() {
                *median = middle(thirds[j], thirds[features + j], thirds[2 * features + j]);
            }
            for row in rows {
                for ((variance, x), median) in variances.iter_mut().zip(row).zip(&medians) {
                    *variance += (x - median).powi(2) * (1.0 / presolve::SAMPLE as f64);
                }
            }
        },
    );
    (medians, variances)
}
