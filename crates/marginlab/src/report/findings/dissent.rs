//! Whether the cells that a case is pooled over say what the case does.

use super::{Case, Expectation};
use crate::tables::{ERROR_RATE, Estimate, Verdict, verdicts};

/// How a case's cells stand to its verdict, or else to the bounds that a claim sets it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Dissent {
    pub cells: usize,
    /// Those on the case's side.
    agreeing: usize,
    /// Those on the other side.
    pub opposed: usize,
    /// Those of them that chance does not explain.
    pub decided: usize,
}

impl Dissent {
    /// A verdict is about the sign of the cells' estimates, and a bound about the `shown` ones.
    pub fn new(
        case: &Case,
        cells: &[Estimate],
        shown: impl Fn(Estimate) -> Estimate,
        expectations: &[&Expectation],
    ) -> Option<Self> {
        let of_verdict = match case.verdict {
            Some(Verdict::Higher) => Some(Self::of_signs(cells.to_vec())),
            Some(Verdict::Lower) => {
                Some(Self::of_signs(cells.iter().map(|cell| cell.negated()).collect()))
            }
            Some(Verdict::Undecided) | None => None,
        };
        let pooled = case.estimate.filter(|_| cells.len() > 1)?.value;
        let of_bounds = expectations.iter().filter_map(|expectation| {
            let Expectation { at_least, at_most, .. } = **expectation;
            at_least.or(at_most)?;
            let bounds = at_least.unwrap_or(f64::NEG_INFINITY)..=at_most.unwrap_or(f64::INFINITY);
            let agreeing =
                cells.iter().filter(|&&cell| bounds.contains(&shown(cell).value)).count();
            let opposed = cells.len() - agreeing;
            bounds.contains(&pooled).then_some(Self {
                cells: cells.len(),
                agreeing,
                opposed,
                decided: 0,
            })
        });
        of_verdict.into_iter().chain(of_bounds).max_by_key(|each| (each.is_notable(), each.decided))
    }

    /// Of estimates that agree with their case if they are above zero.
    fn of_signs(cells: Vec<Estimate>) -> Self {
        let verdicts = verdicts(&cells, ERROR_RATE);
        Self {
            cells: cells.len(),
            agreeing: cells.iter().filter(|cell| cell.value > 0.0).count(),
            opposed: cells.iter().filter(|cell| cell.value < 0.0).count(),
            decided: verdicts.iter().filter(|&&verdict| verdict == Verdict::Lower).count(),
        }
    }

    /// A few cells fall on the other side by chance, and need no remark.
    pub fn is_notable(self) -> bool {
        self.opposed > self.agreeing || self.decided > 0
    }
}
