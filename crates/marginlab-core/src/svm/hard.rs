//! The widest margin, or the proof that there is none.

use super::evidence::Evidence;
use super::watch::Watch;
use super::{Bias, DEFAULT_TOLERANCE, DualWeights, checked_tolerance};
use crate::{DatasetView, Error, Hyperplane, Label, Monitor, Solution, Solver, Status, Unwatched};

/// Two numbers with the truth between them.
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
}

impl Default for HardSvm {
    /// Optimal within a gap of 10⁻⁶.
    fn default() -> Self {
        Self { tolerance: DEFAULT_TOLERANCE }
    }
}

impl HardSvm {
    /// The same SVM, called optimal within this relative duality gap. Whatever that is, the
    /// solvers aim for a bracket of 10⁻⁹.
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

    fn judge(self, separability: Separability, watch: &Watch) -> HardFit {
        let status = match &separability {
            Separability::Separable { margin, .. } => watch.status(margin.gap() <= self.tolerance),
            Separability::Overlapping { .. } => Status::NotSeparable,
            Separability::Undecided { .. } => watch.status(false),
            Separability::OneClass { .. } => Status::Optimal,
        };
        HardFit { separability, status }
    }
}

impl Solver for HardSvm {
    type Solution = HardFit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> HardFit {
        let (data, watch) = (data.without_weights(), Watch::new(monitor));
        let separability = match data.only_class() {
            Some(class) => Separability::OneClass { plane: constant(&data, class) },
            None => Evidence::new(&data, Bias::Free, &watch).gather().verdict(),
        };
        self.judge(separability, &watch)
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

/// ρ: the widest margin of a plane through the origin of the rows (`lift`, x). Row weights are
/// ignored.
///
/// The plane is given as w·x + b, and its lifted norm is √(‖w‖² + b²/`lift`²). A lift of 0 allows no
/// bias; `Overlapping` then says that the witness has Σαyx = 0. `known` is what [`HardSvm`] found
/// on the same rows, if that is at hand, and saves starting from nothing.
///
/// ```
/// use marginlab_core::{Dataset, Label::*, Status, Unwatched, svm};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([3.0], Positive)])?;
/// // The plane is x − 2, and with a lift of 2 its norm is √2.
/// let rho = svm::lifted_margin(&data, 2.0, None, &Unwatched).separability.margin().unwrap();
/// assert!((rho.lower - 0.5f64.sqrt()).abs() < 1e-12);
/// assert_eq!(svm::lifted_margin(&data, 0.0, None, &Unwatched).status, Status::NotSeparable);
/// # Ok::<(), marginlab_core::Error>(())
/// ```
pub fn lifted_margin(
    data: &DatasetView,
    lift: f64,
    known: Option<&Separability>,
    monitor: &dyn Monitor,
) -> HardFit {
    let (data, watch) = (data.without_weights(), Watch::new(monitor));
    let mut evidence = Evidence::new(&data, Bias::Lifted(lift), &watch);
    if let Some(known) = known {
        evidence.adopt(known);
    }
    evidence = evidence.gather();
    if !evidence.is_conclusive() && lift != 0.0 && known.is_none() && data.only_class().is_none() {
        // Far from the origin ρ is too small to find, but the SVM's plane still has a margin.
        evidence
            .adopt(&watch.aside(|| Evidence::new(&data, Bias::Free, &watch).gather()).verdict());
    }
    HardSvm::default().judge(evidence.verdict(), &watch)
}

pub(super) fn constant(data: &DatasetView, class: Label) -> Hyperplane {
    Hyperplane::new(vec![0.0; data.features()], class.sign())
}
