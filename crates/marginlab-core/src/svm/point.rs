//! A point on the way to a solution. It is all that one stage hands to the next.

use super::DualWeights;
use crate::{Hyperplane, vector};

/// A plane and dual weights, with the bounds on the optimum that a method has found from them.
#[derive(Clone)]
pub(super) struct Point {
    pub plane: Hyperplane,
    /// Each row's y·score under `plane`, if that is at hand.
    pub margins: Option<Vec<f64>>,
    pub alpha: Vec<f64>,
    /// What rounding took from some of the weights, where the bound needs that much precision.
    pub remainders: Vec<(usize, f64)>,
    /// The objective of `plane`.
    pub primal: f64,
    /// The objective of `alpha`.
    pub dual: f64,
    pub outcome: Outcome,
}

/// What a method claims. Only a certificate proves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Solved,
    /// The caps are infinite, and the weights have all but proved that no plane separates.
    Overlap,
    Unfinished,
}

impl Outcome {
    pub fn of_gap(gap: f64, tolerance: f64) -> Self {
        if gap <= tolerance { Self::Solved } else { Self::Unfinished }
    }
}

impl Point {
    /// A point of which nothing is known.
    pub fn guess(plane: Hyperplane, alpha: Vec<f64>) -> Self {
        let (primal, dual, outcome) = (f64::INFINITY, f64::NEG_INFINITY, Outcome::Unfinished);
        Self { plane, margins: None, alpha, remainders: Vec::new(), primal, dual, outcome }
    }

    pub fn is_guess(&self) -> bool {
        self.dual == f64::NEG_INFINITY
    }

    /// The relative duality gap.
    pub fn gap(&self) -> f64 {
        relative_gap(self.primal, self.dual)
    }

    pub fn dual_weights(&self) -> DualWeights {
        let support = self.alpha.iter().filter(|&&alpha| alpha > 0.0).count();
        // Written without a branch, which would often be mispredicted.
        let (mut entries, mut count) = (vec![(0, 0.0); support + 1], 0);
        for (row, &alpha) in self.alpha.iter().enumerate() {
            entries[count] = (row, alpha);
            count += usize::from(alpha > 0.0);
        }
        entries.truncate(support);
        DualWeights { entries, remainders: self.remainders.clone() }
    }

    /// A start for caps that are `ratio` times as high.
    pub fn rescaled(mut self, ratio: f64) -> Self {
        vector::scale(&mut self.alpha, ratio);
        Self::guess(self.plane, self.alpha)
    }

    /// Unless it is finished, takes the plane or the weights of `other` where they are better.
    pub fn or_better(mut self, other: Self, tolerance: f64) -> Self {
        if self.outcome == Outcome::Unfinished {
            if other.primal < self.primal {
                (self.plane, self.margins, self.primal) =
                    (other.plane, other.margins, other.primal);
            }
            if other.dual > self.dual {
                (self.alpha, self.remainders, self.dual) =
                    (other.alpha, other.remainders, other.dual);
            }
            self.outcome = Outcome::of_gap(self.gap(), tolerance);
        }
        self
    }
}

/// (primal − dual)/primal, within 0 and 1: zero weights always prove that much.
pub(super) fn relative_gap(primal: f64, dual: f64) -> f64 {
    let gap = 1.0 - dual / primal;
    if gap < 1.0 { gap.max(0.0) } else { 1.0 }
}
