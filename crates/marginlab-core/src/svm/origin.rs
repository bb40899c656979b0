//! The SVMs with b = 0.

use super::{HardFit, HardSvm, SoftFit, SoftSvm, lifted_margin};
use crate::{DatasetView, Monitor, Solution, Solver, Status};

impl HardSvm {
    /// The widest margin among planes through the origin. `Overlapping` says that none of them
    /// separates the classes, and its witness has Σαyx = 0.
    pub fn solve_through_origin(&self, data: &DatasetView, monitor: &dyn Monitor) -> HardFit {
        let fit = lifted_margin(data, 0.0, None, monitor);
        let status = match (fit.status, fit.gap()) {
            (_, Some(gap)) if gap <= self.tolerance() => Status::Optimal,
            (Status::Optimal, _) => Status::Inexact,
            (status, _) => status,
        };
        HardFit { status, ..fit }
    }
}

impl SoftSvm {
    /// The least objective among planes through the origin.
    ///
    /// Each row gives half its weight to its mirror image (−x, −y). That changes no objective with
    /// b = 0, and makes (w, 0) at least as good as (w, b), so the gap of a free bias still holds.
    ///
    /// ```
    /// use marginlab_core::{Dataset, Label::*, SoftSvm, Unwatched};
    ///
    /// let data = Dataset::from_rows([([-2.0], Negative), ([4.0], Positive)])?;
    /// let plane = SoftSvm::default().solve_through_origin(&data, &Unwatched).plane;
    /// assert!((plane.weights[0] - 0.5).abs() < 1e-9 && plane.bias == 0.0);
    /// # Ok::<(), marginlab_core::Error>(())
    /// ```
    pub fn solve_through_origin(&self, data: &DatasetView, monitor: &dyn Monitor) -> SoftFit {
        let (rows, mut fit) = (data.rows(), self.solve(&data.mirrored(), monitor));
        fit.plane.bias = 0.0;
        let margins = fit.plane.margins(data).into_iter().enumerate();
        let hinges: f64 = margins.map(|(row, own)| data.weight(row) * (1.0 - own).max(0.0)).sum();
        fit.objective = fit.plane.norm().powi(2) / 2.0 + self.c() * hinges;
        let alpha = fit.dual.to_vec(2 * rows);
        fit.dual = (0..rows).map(|row| (row, alpha[row] + alpha[rows + row])).collect();
        fit
    }
}
