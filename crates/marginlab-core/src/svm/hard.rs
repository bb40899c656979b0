//! The widest margin, or the proof that there is none.

use super::certificate::{AGREEMENT, MarginCertificate};
use super::point::Point;
use super::presolve::Presolved;
use super::problem::Problem;
use super::{Bias, DEFAULT_TOLERANCE, DualWeights, checked_tolerance, driver};
use crate::watch::Watch;
use crate::{
    DatasetView, Error, Hyperplane, Label, Monitor, Solution, Solver, Stage, Status, Unwatched,
    vector,
};

/// Two numbers with the truth between them, to within the rounding of their last digits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bracket {
    /// What an actual plane achieves.
    pub lower: f64,
    /// What the dual proves that no plane exceeds.
    pub upper: f64,
}

impl Bracket {
    /// The relative duality gap of min ½‖w‖², whose value is 1/(2·margin²).
    pub fn gap(self) -> f64 {
        1.0 - (self.lower / self.upper).powi(2)
    }
}

/// Whether a plane separates the classes, with the proof.
#[derive(Clone, Debug, PartialEq)]
pub enum Separability {
    /// `plane` achieves `margin.lower`; no plane does better than `margin.upper`.
    Separable {
        /// The plane, in canonical form.
        plane: Hyperplane,
        /// The widest margin.
        margin: Bracket,
        /// The weights that prove `margin.upper`.
        dual: DualWeights,
    },
    /// The classes' convex hulls meet, to within rounding.
    Overlapping {
        /// Half the distance between the witness's two points.
        margin_at_most: f64,
        /// Each class's rows, averaged with these weights, give a point in its hull.
        witness: DualWeights,
    },
    /// The solvers ran out of precision, or were stopped, before they could prove either.
    Undecided {
        /// Half the distance between the witness's two points.
        margin_at_most: f64,
        /// As for `Overlapping`.
        witness: DualWeights,
    },
    /// All rows share a label. They are separable, but no margin is the widest.
    OneClass {
        /// The constant prediction of that label.
        plane: Hyperplane,
    },
}

impl Separability {
    /// The verdict, if there is one.
    pub fn is_separable(&self) -> Option<bool> {
        match self {
            Self::Separable { .. } | Self::OneClass { .. } => Some(true),
            Self::Overlapping { .. } => Some(false),
            Self::Undecided { .. } => None,
        }
    }

    /// A separating plane, if one was found.
    pub fn plane(&self) -> Option<&Hyperplane> {
        match self {
            Self::Separable { plane, .. } | Self::OneClass { plane } => Some(plane),
            _ => None,
        }
    }

    /// The widest margin, if two classes were separated.
    pub fn margin(&self) -> Option<Bracket> {
        match self {
            Self::Separable { margin, .. } => Some(*margin),
            _ => None,
        }
    }

    /// The ceiling on the margin, if no separating plane was found.
    pub fn margin_at_most(&self) -> Option<f64> {
        match self {
            Self::Overlapping { margin_at_most, .. } | Self::Undecided { margin_at_most, .. } => {
                Some(*margin_at_most)
            }
            _ => None,
        }
    }
}

/// The hard-margin SVM: min ½‖w‖² subject to y·(w·x + b) ≥ 1, with a free bias.
///
/// ```
/// use marginlab_core::svm::{Separability, hard_margin};
/// use marginlab_core::{Dataset, Label::*};
///
/// let rows = [([1.5, 2.5], Positive), ([2.5, 1.5], Positive), ([2.5, 2.5], Negative)];
/// let Separability::Separable { plane, margin, dual } = hard_margin(&Dataset::from_rows(rows)?)
/// else {
///     panic!("three points in the plane are separable");
/// };
/// assert!((plane.bias - 9.0).abs() < 1e-12);
/// assert!((margin.lower - 0.353553).abs() < 1e-6);
/// assert_eq!(dual.support_vectors().len(), 3);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub fn hard_margin(data: &DatasetView) -> Separability {
    HardSvm::default().fit(data).separability
}

/// The hard-margin SVM as a [`Solver`]. It ignores row weights.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Status, svm::HardSvm};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive), ([3.0], Negative)])?;
/// assert_eq!(HardSvm::default().fit(&data).status, Status::NotSeparable);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HardSvm {
    tolerance: f64,
}

/// A verdict on separability, and how the search for it ended.
#[derive(Clone, Debug, PartialEq)]
pub struct HardFit {
    /// What was proved.
    pub separability: Separability,
    /// `Optimal`, `NotSeparable`, `Inexact` or `Stopped`.
    pub status: Status,
    /// The stages that ran.
    pub stages: Vec<Stage>,
}

impl Default for HardSvm {
    /// Optimal within a gap of 10⁻⁶.
    fn default() -> Self {
        Self { tolerance: DEFAULT_TOLERANCE }
    }
}

impl HardSvm {
    /// The same SVM, called optimal within this relative duality gap. However wide that is,
    /// the solvers aim for a bracket of 10⁻⁹.
    ///
    /// # Errors
    /// Unless 0 < `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        Ok(Self { tolerance: checked_tolerance(tolerance)? })
    }

    /// The relative duality gap within which it is optimal.
    pub fn tolerance(self) -> f64 {
        self.tolerance
    }

    /// Finds the widest margin, or the proof that there is none.
    pub fn fit(self, data: &DatasetView) -> HardFit {
        self.solve(data, &Unwatched)
    }

    pub(super) fn judge(self, certificate: MarginCertificate, watch: &Watch) -> HardFit {
        let (status, separability) =
            (watch.status(certificate.is_optimal(self.tolerance)), certificate.verdict());
        let overlaps = separability.is_separable() == Some(false);
        let status = if overlaps { Status::NotSeparable } else { status };
        HardFit { separability, status, stages: watch.finish() }
    }

    /// Offers `certificate` what the stages find, starting from what it has, until it is final.
    pub(super) fn search(
        self,
        data: &DatasetView,
        bias: Bias,
        certificate: &mut MarginCertificate,
        watch: &Watch,
    ) {
        if certificate.is_final(self.tolerance) || watch.is_stopped() {
            return;
        }
        let (presolved, caps) = (Presolved::new(data), vec![f64::INFINITY; data.rows()]);
        let problem = Problem::new(&presolved.data, &caps, bias, watch);
        let start = certificate.best().map(|(plane, margin, dual)| {
            // At an optimum, Σα = 1/margin².
            let (plane, mut alpha) = (presolved.reduce_plane(plane), dual.to_vec(data.rows()));
            let factor = 1.0 / (alpha.iter().sum::<f64>() * margin.upper * margin.upper);
            vector::scale(&mut alpha, factor);
            problem.evaluate(&plane, &alpha, &problem.margins(&plane), 0.0)
        });
        let mut accepts = |point: &mut Point| {
            // A plane of zeros separates nothing.
            let plane =
                (point.plane.lifted_norm() != 0.0).then(|| presolved.restore_plane(&point.plane));
            certificate.offer(plane, presolved.restore_dual(point));
            watch.proved(certificate.best().map_or(1.0, |(_, margin, _)| margin.gap()));
            watch.proved_ceiling(certificate.ceiling_alone());
            certificate.is_final(self.tolerance)
        };
        let start = start.filter(|start| start.gap() < 1.0);
        driver::solve(&problem, start, &[], AGREEMENT.min(self.tolerance), &mut accepts);
    }

    fn with_free_bias(self, data: &DatasetView, watch: &Watch) -> HardFit {
        if let Some(class) = data.only_class() {
            let separability = Separability::OneClass { plane: constant(data, class) };
            return HardFit { separability, status: Status::Optimal, stages: Vec::new() };
        }
        let mut certificate = MarginCertificate::new(data, Bias::Free);
        self.search(data, Bias::Free, &mut certificate, watch);
        self.judge(certificate, watch)
    }
}

impl Solver for HardSvm {
    type Solution = HardFit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> HardFit {
        self.with_free_bias(&data.without_weights(), &Watch::new(monitor))
    }
}

impl Solution for HardFit {
    fn status(&self) -> Status {
        self.status
    }

    fn plane(&self) -> Option<&Hyperplane> {
        self.separability.plane()
    }

    fn gap(&self) -> Option<f64> {
        match &self.separability {
            Separability::Separable { margin, .. } => Some(margin.gap()),
            Separability::Overlapping { .. } => None,
            Separability::Undecided { .. } => Some(1.0),
            Separability::OneClass { .. } => Some(0.0),
        }
    }
}

pub(super) fn constant(data: &DatasetView, class: Label) -> Hyperplane {
    Hyperplane::new(vec![0.0; data.features()], class.sign())
}
