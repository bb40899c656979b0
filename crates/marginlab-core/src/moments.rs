//! Each feature's mean and variance.

use crate::simd::vectorized;
use crate::{DatasetView, Row};

/// Of the rows under their weights.
pub(crate) struct Moments {
    /// The first row. Measured from there, a large offset costs no digits, and a constant feature
    /// has no variance at all.
    origin: Vec<f64>,
    /// The means less `origin`.
    offsets: Vec<f64>,
    pub variances: Vec<f64>,
}

impl Moments {
    /// Unless they are `centred`, the means count as 0, and the variances are mean squares.
    pub fn new(data: &DatasetView, centred: bool) -> Self {
        let (features, shares) = (data.features(), shares(data));
        let origin = if centred { data.row(0).to_vec(features) } else { vec![0.0; features] };
        let [mut sums, mut squares, mut stored] = [(); 3].map(|()| vec![0.0; features]);
        vectorized(
            #[inline(always)]
            || {
                for (row, &share) in shares.iter().enumerate() {
                    let add = |sum: &mut f64, square: &mut f64, x: f64| {
                        *sum += share * x;
                        *square += share * x * x;
                    };
                    match data.row(row) {
                        Row::Dense(values) => {
                            let totals = sums.iter_mut().zip(&mut squares);
                            for ((sum, square), (x, origin)) in
                                totals.zip(values.iter().zip(&origin))
                            {
                                add(sum, square, x - origin);
                            }
                        }
                        sparse => sparse.for_each(|j, x| {
                            add(&mut sums[j], &mut squares[j], x - origin[j]);
                            stored[j] += share;
                        }),
                    }
                }
            },
        );
        let total: f64 = shares.iter().sum();
        for j in 0..features {
            let zeros = if data.is_sparse() { total - stored[j] } else { 0.0 };
            sums[j] = if centred { sums[j] - zeros * origin[j] } else { 0.0 };
            squares[j] = (squares[j] + zeros * origin[j].powi(2) - sums[j].powi(2)).max(0.0);
        }
        Self { origin, offsets: sums, variances: squares }
    }

    pub fn means(&self) -> Vec<f64> {
        self.origin.iter().zip(&self.offsets).map(|(origin, offset)| origin + offset).collect()
    }

    /// Each feature's root mean square, which the rounding of its values is a share of.
    pub fn magnitudes(&self) -> Vec<f64> {
        self.means().iter().zip(&self.variances).map(|(mean, own)| mean.hypot(own.sqrt())).collect()
    }

    /// Writes `factor` times a row less the means.
    pub fn centre(&self, row: Row, factor: f64, target: &mut [f64]) {
        target.fill(0.0);
        row.add_to(target, 1.0);
        for ((x, origin), offset) in target.iter_mut().zip(&self.origin).zip(&self.offsets) {
            *x = factor * ((*x - origin) - offset);
        }
    }
}

/// The weight of all rows together.
pub(crate) fn total_weight(data: &DatasetView) -> f64 {
    data.weights().map_or(data.rows() as f64, |weights| weights.iter().sum())
}

/// Each row's share of that.
pub(crate) fn shares(data: &DatasetView) -> Vec<f64> {
    let total = total_weight(data);
    (0..data.rows()).map(|row| data.weight(row) / total).collect()
}
