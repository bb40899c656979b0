//! The widest margin, or the proof that there is none.

use super::frame::Frame;
use super::iterative::{self, Problem};
use super::{Bias, DualWeights, certificate, exact};
use crate::{DatasetView, Hyperplane, Label};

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
    /// The solvers ran out of precision or steps before they could prove either.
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
    match data.only_class() {
        Some(class) => Separability::OneClass { plane: constant(data, class) },
        None => Evidence::gather(data, Bias::Free).verdict(),
    }
}

/// The widest margin through the origin of the lifted rows: ρ.
pub(crate) fn lifted_margin(data: &DatasetView) -> Separability {
    let mut evidence = Evidence::gather(data, Bias::Lifted);
    if !evidence.is_conclusive() {
        // Far from the origin ρ is too small to find, but the SVM's plane still has a margin.
        let free = Evidence::gather(data, Bias::Free);
        evidence.weigh(free.plane.map(|(plane, _)| plane), free.dual);
    }
    evidence.verdict()
}

pub(super) fn constant(data: &DatasetView, class: Label) -> Hyperplane {
    Hyperplane::new(vec![0.0; data.features()], class.sign())
}

/// The best plane and the best dual weights that any solver has offered. The verdict rests on
/// these alone.
struct Evidence<'a> {
    data: &'a DatasetView<'a>,
    bias: Bias,
    plane: Option<(Hyperplane, f64)>,
    dual: DualWeights,
    upper: f64,
    hulls_meet: bool,
}

impl<'a> Evidence<'a> {
    fn gather(data: &'a DatasetView<'a>, bias: Bias) -> Self {
        let mut evidence = Self {
            data,
            bias,
            plane: None,
            dual: DualWeights::default(),
            upper: f64::INFINITY,
            hulls_meet: false,
        };
        let rank = data.rows().min(data.features());
        if rank > EXACT_FIRST || exact_capacity(data) < data.rows() {
            evidence.solve_iteratively();
        }
        if !evidence.is_tight() {
            evidence.solve_exactly();
        }
        if !evidence.is_conclusive() {
            evidence.weigh(None, certificate::any_pair(data));
        }
        evidence
    }

    fn solve_iteratively(&mut self) {
        let frame = Frame::new(self.data, self.bias == Bias::Free);
        let caps = vec![f64::INFINITY; self.data.rows()];
        let found =
            iterative::solve(&Problem::new(frame.data(), &caps, self.bias), None, AGREEMENT);
        self.weigh(Some(frame.restore(found.plane)), found.alpha.into_iter().enumerate().collect());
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
        let frame = Frame::new(heaviest.as_ref().map_or(self.data, |(subset, _)| subset), false);
        let original = |(row, alpha): (usize, f64)| {
            (heaviest.as_ref().map_or(row, |(_, rows)| rows[row]), alpha)
        };
        let (plane, dual) = exact::solve(frame.data(), self.bias);
        self.weigh(Some(frame.restore(plane)), dual.into_iter().map(original).collect());

        if !self.is_conclusive() {
            // Scaling each feature changes the margin but not the verdict, and may be all that
            // f64 needs to find one.
            let (levelled, units) = frame.levelled();
            let (mut plane, dual) = exact::solve(&levelled, Bias::Free);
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
