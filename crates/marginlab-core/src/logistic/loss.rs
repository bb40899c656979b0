//! The rows' logistic losses, and their first two derivatives.

use crate::DatasetView;
use crate::exponential::{decay, ln_1p};
use crate::simd::vectorized;
use crate::vector::{greater, sum_of};

/// At some margins m = y·score. Each row counts C times its weight, which is its cap.
pub(super) struct Losses {
    pub caps: Vec<f64>,
    /// Σ cap·log(1 + e⁻ᵐ)
    pub total: f64,
    /// cap·σ(−m): minus the slope of a row's loss, and its dual weight.
    pub alpha: Vec<f64>,
    /// cap·σ(m)·σ(−m)
    pub curvatures: Vec<f64>,
    each: Vec<f64>,
}

impl Losses {
    pub fn new(data: &DatasetView, c: f64) -> Self {
        let caps = (0..data.rows()).map(|row| c * data.weight(row)).collect();
        let [alpha, curvatures, each] = [(); 3].map(|()| vec![0.0; data.rows()]);
        Self { caps, total: 0.0, alpha, curvatures, each }
    }

    pub fn evaluate(&mut self, margins: &[f64]) {
        let Self { caps, total, alpha, curvatures, each } = self;
        *total = vectorized(
            #[inline(always)]
            || {
                let results = each.iter_mut().zip(alpha).zip(curvatures);
                for (((loss, alpha), curvature), (&margin, cap)) in
                    results.zip(margins.iter().zip(&*caps))
                {
                    let odds = decay(margin);
                    let likely = 1.0 / (1.0 + odds);
                    let unlikely = odds * likely;
                    *loss = cap * (greater(-margin, 0.0) + ln_1p(odds));
                    *alpha = cap * if margin > 0.0 { unlikely } else { likely };
                    *curvature = cap * likely * unlikely;
                }
                sum_of([each], |[loss]| loss)
            },
        );
    }
}
