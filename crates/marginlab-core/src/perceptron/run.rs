//! The loop that PLA, Pocket and the averaged perceptron share.

use super::mistakes::Mistakes;
use super::rule::Rule;
use super::{Fit, Pla, Update};
use crate::simd::{Kernel, WithKernel};
use crate::solver::Pacer;
use crate::{DatasetView, Hyperplane, Monitor, Status};

pub(super) type Observer<'a> = Option<&'a mut dyn FnMut(Update)>;

/// What is kept of the weights that a run goes through.
pub(super) trait Keeper {
    /// The rows that the plain loop scores after each update, to decide what to keep.
    fn rows_scored(&self) -> u64 {
        0
    }

    /// `plane` has just been updated on `row`, at this visit to a row, counting from 1.
    fn updated(&mut self, kernel: impl Kernel, plane: &Hyperplane, row: usize, visit: u64);

    /// What would be returned now, unless that is `plane`.
    fn kept(&mut self, plane: &Hyperplane) -> Option<&Hyperplane>;

    /// The result, given PLA's. `has_mistake` searches the rows with another plane.
    fn finish(self, last: Fit, has_mistake: impl FnOnce(&Hyperplane) -> bool) -> Fit;
}

pub(super) struct Run<'a, 'o, T> {
    pub pla: Pla,
    pub data: &'a DatasetView<'a>,
    pub keeper: T,
    pub monitor: &'a dyn Monitor,
    pub observer: Observer<'o>,
}

impl<T: Keeper> WithKernel for Run<'_, '_, T> {
    type Output = Fit;

    #[inline(always)]
    fn run<K: Kernel>(self, kernel: K) -> Fit {
        let Self { pla, data, mut keeper, monitor, mut observer } = self;
        let rule = Rule::new(data, pla.lift, pla.threshold);
        let mut mistakes = Mistakes::new(data, pla.order, rule, pla.seed);
        let mut pacer = Pacer::new(monitor, data);
        let last_visit = pla.last_visit(data.rows());
        let mut plane = Hyperplane::zero(data.features());
        let (mut updates, mut visits) = (0, 0);
        let status = loop {
            let (mistake, visited) = mistakes.next(kernel, &plane);
            visits += visited as u64;
            let Some(row) = mistake else { break Status::Converged };
            if visits > last_visit {
                break Status::Completed;
            } else if updates == pla.max_updates {
                break Status::Capped;
            } else if updates > 0
                && pacer.stops(visited as u64 + keeper.rows_scored(), Some(updates))
            {
                break Status::Stopped;
            }
            rule.add(data, &mut plane, row, 1.0);
            updates += 1;
            keeper.updated(kernel, &plane, row, visits);
            if let Some(observer) = &mut observer {
                observer(Update { number: updates, row, plane: &plane, kept: keeper.kept(&plane) });
            }
        };
        let rows_scored = visits.min(last_visit) + updates * keeper.rows_scored();
        keeper.finish(
            Fit { plane, updates, rows_scored, status },
            #[inline(always)]
            |plane| mistakes.next(kernel, plane).0.is_some(),
        )
    }
}
