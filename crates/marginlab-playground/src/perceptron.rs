//! PLA after a given number of updates.
//!
//! Each answer runs from zero weights, so going back or moving a row needs no stored state.

use marginlab_core::perceptron::Update;
use marginlab_core::theory::Novikoff;
use marginlab_core::{Dataset, Hyperplane, Order, Pla, Pocket, Unwatched, svm};
use serde::Serialize;

use crate::margins::Measured;
use crate::planar::Line;
use crate::verdict::Verdict;

/// The most updates that a chart shows.
const CHARTED: usize = 100;

#[derive(Serialize)]
pub struct Run {
    verdict: Verdict,
    /// Fewer than were asked for, if the run ends sooner.
    updates: u64,
    converged: bool,
    last: Measured,
    /// None at the end of the run.
    next: Option<Mistake>,
    /// On separable rows.
    proof: Option<Proof>,
    /// On other rows, from the first update on.
    pocket: Option<Measured>,
    /// On those too: the latest updates, each with PLA's errors and Pocket's.
    errors: Vec<(u64, usize, usize)>,
}

#[derive(Serialize)]
struct Mistake {
    row: usize,
    /// y·score, before the update.
    margin: f64,
    after: Line,
}

#[derive(Serialize)]
struct Proof {
    radius: f64,
    rho: f64,
    bound: f64,
    /// Evenly spaced updates, and then the latest.
    history: Vec<Inequalities>,
}

/// `floor` ≤ `progress` ≤ `length` ≤ `ceiling`, that is tρ ≤ w_f·w_t ≤ ‖w_t‖ ≤ √t·R.
#[derive(Serialize)]
struct Inequalities {
    t: u64,
    floor: f64,
    progress: f64,
    length: f64,
    ceiling: f64,
}

impl Proof {
    fn new(novikoff: &Novikoff, lines: impl Iterator<Item = (u64, Line)>) -> Option<Self> {
        let (radius, rho, bound) = (novikoff.radius, novikoff.rho()?.lower, novikoff.bound()?);
        let best = novikoff.separability.plane()?;
        let history = lines.map(|(t, line)| {
            let plane = Hyperplane::from(line);
            Inequalities {
                t,
                floor: t as f64 * rho,
                progress: plane.lifted_dot(best) / best.lifted_norm(),
                length: plane.lifted_norm(),
                ceiling: (t as f64).sqrt() * radius,
            }
        });
        Some(Self { radius, rho, bound, history: history.collect() })
    }
}

/// Evenly spaced lines of a run whose length is not known beforehand.
struct Thinned {
    lines: Vec<(u64, Line)>,
    stride: u64,
}

impl Thinned {
    fn offer(&mut self, t: u64, line: Line) {
        if t.is_multiple_of(self.stride) {
            self.lines.push((t, line));
        }
        if self.lines.len() > CHARTED {
            self.stride *= 2;
            self.lines.retain(|(t, _)| t.is_multiple_of(self.stride));
        }
    }
}

/// Cyclic PLA after `updates`. Unless the rows are separable, Pocket follows the same updates and
/// the run ends at Pocket's budget.
pub fn run(data: &Dataset, updates: u64) -> Run {
    let separability = svm::hard_margin(data);
    let separable = separability.is_separable() == Some(true);
    let cap = if separable { Pla::default().max_updates } else { Pocket::default().max_updates };
    let wanted = updates.min(cap);

    let (mut updates, mut last, mut kept, mut next) = (0, Line::default(), None, None);
    let mut thinned = Thinned { lines: vec![(updates, last)], stride: 1 };
    let mut errors = Vec::new();
    let observer = |update: Update| {
        if update.number > wanted {
            next = Some((update.row, Line::from(update.plane)));
            return;
        }
        (updates, last, kept) = (update.number, update.plane.into(), update.kept.map(Line::from));
        thinned.offer(updates, last);
        if let Some(pocket) = update.kept
            && wanted - updates < CHARTED as u64
        {
            errors.push((updates, update.plane.errors(data), pocket.errors(data)));
        }
    };
    // One update more shows the next mistake.
    let max_updates = cap.min(wanted + 1);
    let pocket = Pocket { order: Order::Cyclic, max_updates, ..Pocket::default() };
    let fit = if separable {
        pocket.pla().fit_observed(data, observer)
    } else {
        pocket.fit_observed(data, observer)
    };

    let plane = Hyperplane::from(last);
    let novikoff = separable.then(|| Novikoff::measure(data, 1.0, Some(&separability), &Unwatched));
    let lines = thinned.lines.into_iter().chain([(updates, last)]);
    Run {
        verdict: Verdict::new(data, &separability),
        updates,
        converged: fit.converged() && next.is_none(),
        last: Measured::new(data, &plane),
        next: next.map(|(row, after)| Mistake { row, margin: plane.margins(data)[row], after }),
        proof: novikoff.and_then(|novikoff| Proof::new(&novikoff, lines)),
        pocket: kept.map(|line| Measured::new(data, &line.into())),
        errors,
    }
}
