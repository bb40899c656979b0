//! The widest margin, or the proof that there is none.

use super::frame::Frame;
use super::iterative::{self, Problem};
use super::watch::Watch;
use super::{Bias, DEFAULT_TOLERANCE, DualWeights, certificate, checked_tolerance, exact};
use crate::{
    DatasetView, Error, Hyperplane, Label, Monitor, Row, Solution, Solver, Status, Unwatched,
};

/// The iterative solvers stop when the two ends of the bracket agree this well.
const AGREEMENT: f64 = 1e-9;
/// Up to this many rows or features, the exact solver is also the faster one.
const EXACT_FIRST: usize = 100;
/// The most values in the exact solver's factorisation of sparse rows.
const SPARSE_FACTOR_LIMIT: usize = 1 << 22;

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
    if lift == 0.0 {
        evidence.solve_without_bias();
    } else {
        evidence = evidence.gather();
        if !evidence.is_conclusive() && known.is_none() && data.only_class().is_none() {
            // Far from the origin ρ is too small to find, but the SVM's plane still has a margin.
            evidence.adopt(&Evidence::new(&data, Bias::Free, &watch).gather().verdict());
        }
    }
    HardSvm::default().judge(evidence.verdict(), &watch)
}

pub(super) fn constant(data: &DatasetView, class: Label) -> Hyperplane {
    Hyperplane::new(vec![0.0; data.features()], class.sign())
}

/// The best plane and the best dual weights that any solver has offered. The verdict rests on
/// these alone.
struct Evidence<'a> {
    data: &'a DatasetView<'a>,
    bias: Bias,
    watch: &'a Watch<'a>,
    plane: Option<(Hyperplane, f64)>,
    dual: DualWeights,
    upper: f64,
    hulls_meet: bool,
}

impl<'a> Evidence<'a> {
    fn new(data: &'a DatasetView<'a>, bias: Bias, watch: &'a Watch<'a>) -> Self {
        let (dual, upper) = (DualWeights::default(), f64::INFINITY);
        Self { data, bias, watch, plane: None, dual, upper, hulls_meet: false }
    }

    fn gather(mut self) -> Self {
        let data = self.data;
        let rank = data.rows().min(data.features());
        if !self.is_over() && (rank > EXACT_FIRST || exact_capacity(data) < data.rows()) {
            self.solve_iteratively();
        }
        if !self.is_over() {
            self.solve_exactly();
        }
        if !self.is_conclusive() {
            self.weigh(None, certificate::any_pair(data));
        }
        self
    }

    fn is_over(&self) -> bool {
        self.is_tight() || self.watch.is_stopped()
    }

    /// Weighs what was found with a free bias.
    fn adopt(&mut self, known: &Separability) {
        match known {
            Separability::Separable { plane, dual, .. } => {
                self.weigh(Some(plane.clone()), dual.clone());
            }
            Separability::Overlapping { witness, .. } | Separability::Undecided { witness, .. } => {
                self.weigh(None, witness.clone());
            }
            Separability::OneClass { .. } => {}
        }
    }

    /// With no bias, ρ is the distance from the origin to the hull of the rows y·x: twice the
    /// SVM's margin between those rows and the origin.
    fn solve_without_bias(&mut self) {
        if self.is_over() {
            return;
        }
        let (data, rows) = (self.data, self.data.rows());
        let mut signed = data.matrix().view().map_unchecked(|row, _, x| data.sign(row) * x);
        signed.push(Row::Dense(&vec![0.0; data.features()]));
        let labels = Vec::from_iter((0..=rows).map(|row| Label::from(row < rows)));
        let signed = DatasetView::new(signed, labels).expect("each row has a label");
        let found = Evidence::new(&signed, Bias::Free, self.watch).gather();
        let halved = found.dual.entries().iter().map(|&(row, alpha)| (row, alpha / 2.0));
        let plane = found.plane.map(|(plane, _)| Hyperplane::new(plane.weights, 0.0));
        self.weigh(plane, halved.filter(|&(row, _)| row < rows).collect());
        self.hulls_meet |= found.hulls_meet;
    }

    fn solve_iteratively(&mut self) {
        let frame = Frame::new(self.data, self.bias);
        let caps = vec![f64::INFINITY; self.data.rows()];
        let problem = Problem::new(frame.data(), &caps, self.bias, self.watch);
        let found = iterative::solve(&problem, None, AGREEMENT);
        self.weigh(Some(frame.restore(found.plane)), frame.restore_dual(found.alpha));
    }

    fn solve_exactly(&mut self) {
        let capacity = exact_capacity(self.data);
        let mut heaviest = None;
        if capacity < self.data.rows() {
            // If the hulls meet, they are likely to among the rows with the most weight.
            let mut entries = self.dual.entries().to_vec();
            entries.sort_by(|a, b| b.1.total_cmp(&a.1));
            let rows = Vec::from_iter(entries.iter().take(capacity).map(|&(row, _)| row));
            if rows.is_empty() {
                return;
            }
            heaviest = Some((self.data.select(&rows), rows));
        }
        let frame = Frame::uncentred(heaviest.as_ref().map_or(self.data, |(subset, _)| subset));
        let original = |(row, alpha): (usize, f64)| {
            (heaviest.as_ref().map_or(row, |(_, rows)| rows[row]), alpha)
        };
        let likely = if heaviest.is_none()
            && self.plane.is_some()
            && self.dual.entries().len() <= 2 * (self.data.features() + 1)
        {
            self.dual.support_vectors().collect()
        } else {
            Vec::new()
        };
        let (plane, dual) = exact::solve(frame.data(), self.bias, likely, self.watch);
        self.weigh(Some(frame.restore(plane)), dual.into_iter().map(original).collect());

        if !self.is_conclusive() && !self.watch.is_stopped() {
            // Scaling each feature changes the margin but not the verdict, and may be all that
            // f64 needs to find one.
            let (levelled, units) = frame.levelled();
            let (mut plane, dual) = exact::solve(&levelled, Bias::Free, Vec::new(), self.watch);
            plane.weights.iter_mut().zip(units).for_each(|(weight, unit)| *weight /= unit);
            self.weigh(Some(frame.restore(plane)), dual.into_iter().map(original).collect());
        }
    }

    fn weigh(&mut self, plane: Option<Hyperplane>, dual: DualWeights) {
        let achieved = plane.and_then(|plane| certificate::achieved(self.data, plane, self.bias));
        let margin =
            |plane: &Option<(Hyperplane, f64)>| plane.as_ref().map_or(0.0, |found| found.1);
        if margin(&achieved) > margin(&self.plane) {
            self.plane = achieved;
        }
        let ceiling = certificate::ceiling(self.data, &dual, self.bias);
        if (!ceiling.hulls_meet, ceiling.margin_at_most) < (!self.hulls_meet, self.upper) {
            (self.upper, self.hulls_meet) = (ceiling.margin_at_most, ceiling.hulls_meet);
            self.dual = dual;
        }
    }

    fn is_conclusive(&self) -> bool {
        self.plane.is_some() || self.hulls_meet
    }

    fn is_tight(&self) -> bool {
        let close = |(_, lower): &(_, f64)| self.upper - lower <= AGREEMENT * lower;
        self.plane.as_ref().map_or(self.hulls_meet, close)
    }

    fn verdict(self) -> Separability {
        let (margin_at_most, witness) = (self.upper, self.dual);
        match self.plane {
            Some((plane, lower)) => Separability::Separable {
                plane,
                // At the optimum the last bit can fall either way.
                margin: Bracket { lower, upper: margin_at_most.max(lower) },
                dual: witness,
            },
            None if self.hulls_meet => Separability::Overlapping { margin_at_most, witness },
            None => Separability::Undecided { margin_at_most, witness },
        }
    }
}

/// How many rows the exact solver can take. Its basis is dense, whatever the rows are.
fn exact_capacity(data: &DatasetView) -> usize {
    let features = data.features().min(data.stored_values());
    if !data.is_sparse() || features * features.min(data.rows()) <= SPARSE_FACTOR_LIMIT {
        return data.rows();
    }
    let row_length = data.stored_values().div_ceil(data.rows());
    (SPARSE_FACTOR_LIMIT / row_length).isqrt().max(SPARSE_FACTOR_LIMIT / features).max(2)
}
