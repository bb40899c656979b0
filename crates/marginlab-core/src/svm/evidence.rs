//! The search for the widest margin: solvers propose, and the certificate decides.

use super::frame::Frame;
use super::iterative::{self, Iterate, Problem};
use super::watch::Watch;
use super::{Bias, Bracket, DualWeights, Separability, certificate, exact, overlap};
use crate::{DatasetView, Hyperplane, Label, Row, vector};

/// The solvers stop when the two ends of the bracket agree to this share.
const AGREEMENT: f64 = 1e-9;
/// No other solver is tried for a bracket within this share of the terms of a score.
const PLANE_ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Speed only. Up to this many rows or features, the exact solver is also the faster one.
const EXACT_FIRST: usize = 50;
/// Memory. The most values in the exact solver's basis for sparse rows.
const MAX_SPARSE_BASIS: usize = 1 << 22;
/// Speed only. The rows that could overlap are solved alone first if they are at most one in so many.
const FEW_CANDIDATES: usize = 3;

/// The best plane and the best dual weights that any solver has offered. The verdict rests on
/// these alone.
pub(super) struct Evidence<'a> {
    data: &'a DatasetView<'a>,
    bias: Bias,
    watch: &'a Watch<'a>,
    /// With the margin that it achieves.
    plane: Option<(Hyperplane, f64)>,
    dual: DualWeights,
    upper: f64,
    hulls_meet: bool,
    tried_interior: bool,
}

impl<'a> Evidence<'a> {
    pub fn new(data: &'a DatasetView<'a>, bias: Bias, watch: &'a Watch<'a>) -> Self {
        let (dual, upper) = (DualWeights::default(), f64::INFINITY);
        Self {
            data,
            bias,
            watch,
            plane: None,
            dual,
            upper,
            hulls_meet: false,
            tried_interior: false,
        }
    }

    /// Runs the solvers until the bracket is tight, or the hulls are proved to meet.
    pub fn gather(mut self) -> Self {
        let data = self.data;
        let features = data.features().min(data.stored_values());
        let rank = features.min(data.rows());
        let exact_fits = !data.is_sparse() || features * rank <= MAX_SPARSE_BASIS;
        if self.bias == Bias::Lifted(0.0) {
            self.unless_over(Self::solve_without_bias);
            return self;
        }
        if rank > EXACT_FIRST || !exact_fits {
            self.unless_over(|evidence| evidence.solve_in_frame(iterative::solve));
            self.unless_over(Self::polish);
        }
        if exact_fits {
            self.unless_over(Self::solve_exactly);
            self.unless_over(Self::polish);
        }
        if !self.tried_interior && !self.is_within_rounding() {
            self.unless_over(|evidence| evidence.solve_in_frame(iterative::solve_interior));
            self.unless_over(Self::polish);
        }
        if !self.is_conclusive() {
            self.weigh(None, certificate::any_pair(data));
        }
        self
    }

    /// Weighs what was found with a free bias.
    pub fn adopt(&mut self, known: &Separability) {
        match known {
            Separability::Separable { plane, dual, .. } => {
                self.weigh(Some(plane.clone()), dual.clone())
            }
            Separability::Overlapping { witness, .. } | Separability::Undecided { witness, .. } => {
                self.weigh(None, witness.clone());
            }
            Separability::OneClass { .. } => {}
        }
    }

    pub fn is_conclusive(&self) -> bool {
        self.plane.is_some() || self.hulls_meet
    }

    pub fn verdict(self) -> Separability {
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

    /// Whether the bracket is as tight as the rounding of the plane lets it be.
    fn is_within_rounding(&self) -> bool {
        let Some((plane, lower)) = &self.plane else { return false };
        let terms = |row: usize| self.data.row(row).absolute_dot(&plane.weights) + plane.bias.abs();
        let largest = self.dual.support_vectors().map(terms).fold(0.0, f64::max);
        self.upper - lower <= PLANE_ROUNDING * largest * lower
    }

    fn unless_over(&mut self, solve: fn(&mut Self)) {
        let close = |(_, lower): &(_, f64)| self.upper - lower <= AGREEMENT * lower;
        if !self.plane.as_ref().map_or(self.hulls_meet, close) && !self.watch.is_stopped() {
            solve(self);
        }
    }

    /// With no bias, ρ is the distance from the origin to the hull of the rows y·x: twice the
    /// SVM's margin between those rows and the origin.
    fn solve_without_bias(&mut self) {
        let (data, rows) = (self.data, self.data.rows());
        let mut signed = data.matrix().view().map_unchecked(|row, _, x| data.sign(row) * x);
        signed.push(Row::Dense(&vec![0.0; data.features()]));
        let labels = Vec::from_iter((0..=rows).map(|row| Label::from(row < rows)));
        let signed = DatasetView::new(signed, labels).expect("each row has a label");
        let found = Evidence::new(&signed, Bias::Free, self.watch).gather();
        let halved = |parts: Vec<(usize, f64)>| {
            parts
                .into_iter()
                .filter(|&(row, _)| row < rows)
                .map(|(row, alpha)| (row, alpha / 2.0))
                .collect()
        };
        let dual = DualWeights {
            entries: halved(found.dual.entries),
            remainders: halved(found.dual.remainders),
        };
        let plane = found.plane.map(|(plane, _)| Hyperplane::new(plane.weights, 0.0));
        self.weigh(plane, dual);
        self.hulls_meet |= found.hulls_meet;
    }

    fn solve_in_frame(&mut self, solve: fn(&Problem, Option<Iterate>, f64) -> Iterate) {
        let frame = Frame::new(self.data, self.bias);
        if self.plane.is_none() && frame.data().is_sparse() {
            self.look_for_small_overlap(frame.data());
            if self.hulls_meet {
                return;
            }
        }
        let caps = vec![f64::INFINITY; self.data.rows()];
        let problem = Problem::new(frame.data(), &caps, self.bias, self.watch);
        let found = solve(&problem, self.start(&problem, &frame), AGREEMENT);
        self.tried_interior = found.is_interior;
        self.weigh(Some(frame.restore(found.plane)), frame.restore_dual(found.alpha));
    }

    /// A few contradicting rows among many would take an iterative solver long to find.
    fn look_for_small_overlap(&mut self, data: &DatasetView) {
        if let Some(twins) = overlap::twins(data, self.watch) {
            return self.weigh(None, twins);
        }
        let rows = overlap::candidates(data, self.watch);
        if rows.is_empty() || FEW_CANDIDATES * rows.len() > data.rows() {
            return;
        }
        let few = self.data.select(&rows);
        if few.only_class().is_none() {
            let found = self.watch.aside(|| Evidence::new(&few, Bias::Free, self.watch).gather());
            if found.hulls_meet {
                let entries = found.dual.entries().iter();
                self.weigh(None, entries.map(|&(row, alpha)| (rows[row], alpha)).collect());
            }
        }
    }

    /// The plane and weights so far, if there is a plane.
    fn start(&self, problem: &Problem, frame: &Frame) -> Option<Iterate> {
        let plane = frame.enter(&self.plane.as_ref()?.0);
        let alpha = self.weights_for(self.upper);
        let start = problem.certify(&plane, &alpha, &problem.margins(&plane), AGREEMENT);
        (start.gap < 1.0).then_some(start)
    }

    /// Each row's weight, scaled as at an optimum with this margin: Σα = 1/margin².
    fn weights_for(&self, margin: f64) -> Vec<f64> {
        let mut alpha = self.dual.to_vec(self.data.rows());
        let factor = 1.0 / (alpha.iter().sum::<f64>() * margin * margin);
        vector::scale(&mut alpha, factor);
        alpha
    }

    /// Tightens a bracket that only the rounding of the weights holds open.
    fn polish(&mut self) {
        let Some((plane, lower)) = &self.plane else { return };
        let (alpha, caps) = (self.weights_for(*lower), vec![f64::INFINITY; self.data.rows()]);
        if vector::largest_magnitude(&alpha).is_normal() {
            let frame = Frame::new(self.data, self.bias);
            let problem = Problem::new(frame.data(), &caps, self.bias, self.watch);
            self.weigh(None, iterative::polish(&problem, &frame.enter(plane), &alpha));
        }
    }

    fn solve_exactly(&mut self) {
        let frame = Frame::uncentred(self.data);
        // More support rows than this are degenerate, and no better a guess than any others.
        let is_basis = self.dual.entries().len() <= 2 * (frame.data().features() + 1);
        let mut likely = Vec::new();
        if self.plane.is_some() && is_basis {
            likely.extend(self.dual.support_vectors());
        }
        let (plane, dual) = exact::solve(frame.data(), self.bias, likely, self.watch);
        self.weigh(Some(frame.restore(plane)), dual);

        if !self.is_conclusive() && !self.watch.is_stopped() {
            // Scaling each feature changes the margin but not the verdict, and may be all that
            // f64 needs to find one.
            let (equilibrated, units) = frame.equilibrated();
            let (mut plane, dual) = exact::solve(&equilibrated, Bias::Free, Vec::new(), self.watch);
            plane.weights.iter_mut().zip(units).for_each(|(weight, unit)| *weight /= unit);
            self.weigh(Some(frame.restore(plane)), dual);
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
        if let Some((_, lower)) = self.plane {
            self.watch.proved(Bracket { lower, upper: self.upper.max(lower) }.gap());
        }
    }
}
