//! The soft margin, and the margins of a line that the user draws.

use marginlab_core::{Dataset, Error, Hyperplane, SoftSvm, svm};
use serde::Serialize;

use crate::planar::{Line, Point};
use crate::verdict::Verdict;

/// A line, and how it fares on the rows.
#[derive(Serialize)]
pub struct Measured {
    line: Line,
    errors: usize,
    norm: f64,
    functional: f64,
    geometric: Option<f64>,
    /// The row with the least y·score.
    worst: usize,
}

impl Measured {
    pub fn new(data: &Dataset, plane: &Hyperplane) -> Self {
        let functional = plane.functional_margin(data);
        Self {
            line: plane.into(),
            errors: plane.errors(data),
            norm: plane.norm(),
            functional,
            geometric: plane.geometric_margin(data),
            worst: plane.margins(data).iter().position(|&margin| margin == functional).unwrap_or(0),
        }
    }
}

#[derive(Serialize)]
pub struct Soft {
    fitted: Measured,
    /// From the line to either edge of the band. There is none where w = 0.
    reach: Option<f64>,
    support: Vec<usize>,
    objective: f64,
    optimal: bool,
}

pub fn soft(data: &Dataset, c: f64) -> Result<Soft, Error> {
    let fit = SoftSvm::new(c)?.fit(data);
    Ok(Soft {
        fitted: Measured::new(data, &fit.plane),
        reach: Some(fit.plane.norm().recip()).filter(|reach| reach.is_finite()),
        support: fit.dual.support_vectors().collect(),
        objective: fit.objective,
        optimal: fit.optimal,
    })
}

#[derive(Serialize)]
pub struct Comparison {
    verdict: Verdict,
    widest: Option<Measured>,
    /// Two equal points give no line.
    own: Option<Measured>,
}

/// Compares the widest margin with the line `through` two points, with ‖w‖ = `scale`.
pub fn compare(data: &Dataset, through: [Point; 2], scale: f64) -> Comparison {
    let separability = svm::hard_margin(data);
    let widest = separability.margin().and(separability.plane());
    Comparison {
        verdict: Verdict::new(data, &separability),
        widest: widest.map(|plane| Measured::new(data, plane)),
        own: facing(data, through).map(|plane| Measured::new(data, &plane.scaled(scale))),
    }
}

/// The plane through two points with a unit normal, on the side that makes fewer errors.
fn facing(data: &Dataset, [from, to]: [Point; 2]) -> Option<Hyperplane> {
    let mut plane = Hyperplane::new([from[1] - to[1], to[0] - from[0]], 0.0);
    plane.bias = -plane.score(&from);
    let factor = Some(plane.norm().recip()).filter(|factor| factor.is_finite())?;
    let sides = [plane.clone().scaled(factor), plane.scaled(-factor)];
    sides.into_iter().min_by_key(|side| side.errors(data))
}
