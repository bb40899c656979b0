//! The loop that PLA, Pocket and the averaged perceptron share.

use super::best::Best;
use super::cycle::Cycle;
use super::draws::Draws;
use super::lottery::Lottery;
use super::mean::Mean;
use super::rows::Rows;
use super::worst::Worst;
use super::{Fit, Order, Pla, Update};
use crate::random::Stream;
use crate::simd::{Kernel, WithKernel, with_best_kernel};
use crate::solver::Pacer;
use crate::{DatasetView, Hyperplane, Monitor, Status, costs};

pub(super) type Observer<'a> = Option<&'a mut dyn FnMut(Update)>;

/// Which row comes next. The search for it is where nearly all of PLA's time goes.
pub(super) trait Search {
    /// The next mistake of `plane`, if there is one, and how many rows a plain search scores.
    fn next(&mut self, kernel: impl Kernel, plane: &Hyperplane) -> (Option<usize>, usize);
}

/// What is kept of the weights that a run goes through.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    Last,
    Best,
    Mean,
}

enum Keeper {
    Last,
    Best(Box<Best>),
    Mean(Mean),
}

pub(super) struct Run<'a, 'o> {
    pub pla: Pla,
    pub keep: Keep,
    pub data: &'a DatasetView<'a>,
    pub monitor: &'a dyn Monitor,
    pub observer: Observer<'o>,
}

/// Gives a perceptron its public methods, from the PLA that makes its updates and what it keeps.
macro_rules! entry_points {
    ($perceptron:ty, $pla:expr, $keep:ident) => {
        const _: () = {
            use $crate::perceptron::run::{Keep, Observer, Run};
            use $crate::perceptron::{Fit, Update};
            use $crate::{DatasetView, Monitor, Solver, Unwatched};

            impl $perceptron {
                /// Runs until no row is a mistake, or to the end of its updates or passes.
                pub fn fit(self, data: &DatasetView) -> Fit {
                    self.solve(data, &Unwatched)
                }

                /// As [`Self::fit`], calling `observer` after each update.
                pub fn fit_observed(
                    self,
                    data: &DatasetView,
                    mut observer: impl FnMut(Update),
                ) -> Fit {
                    self.solve_observed(data, &Unwatched, &mut observer)
                }

                /// As [`Solver::solve`](crate::Solver::solve), calling `observer` after each update.
                pub fn solve_observed(
                    &self,
                    data: &DatasetView,
                    monitor: &dyn Monitor,
                    observer: &mut dyn FnMut(Update),
                ) -> Fit {
                    self.job(data, monitor, Some(observer)).solve()
                }

                pub(super) fn job<'a, 'o>(
                    self,
                    data: &'a DatasetView<'a>,
                    monitor: &'a dyn Monitor,
                    observer: Observer<'o>,
                ) -> Run<'a, 'o> {
                    Run { pla: $pla(self), keep: Keep::$keep, data, monitor, observer }
                }
            }

            impl Solver for $perceptron {
                type Solution = Fit;

                fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
                    self.job(data, monitor, None).solve()
                }
            }
        };
    };
}
pub(super) use entry_points;

impl WithKernel for Run<'_, '_> {
    type Output = Fit;

    fn run<K: Kernel>(self, kernel: K) -> Fit {
        let rows = &Rows::new(self.data, self.pla.lift, self.pla.threshold);
        let mut rng = Stream::Visits.of(self.pla.seed);
        match self.pla.order {
            order @ (Order::Cyclic | Order::Shuffled) => {
                let permutation = order.permutation(rows.len(), &mut rng);
                let cycle = Cycle::new(rows, permutation, self.pla.last_visit(rows.len()));
                self.with(kernel, rows, cycle)
            }
            Order::Random => {
                let lottery = Lottery::new(self.data, matches!(self.keep, Keep::Best));
                self.with(kernel, rows, Draws::new(rows, lottery, rng))
            }
            Order::Worst => self.with(kernel, rows, Worst::new(rows)),
        }
    }
}

impl Run<'_, '_> {
    /// Runs on the best kernel. Pocket, the one that heeds weights, leaves out the rows that have none.
    pub fn solve(self) -> Fit {
        let counting = match self.keep {
            Keep::Best => costs::rows_that_count(self.data),
            Keep::Last | Keep::Mean => None,
        };
        let Some(rows) = &counting else { return with_best_kernel(self) };
        let Self { pla, keep, data, monitor, observer } = self;
        let mut renumbered = observer.map(|observer| {
            move |update: Update| observer(Update { row: rows[update.row], ..update })
        });
        let observer = renumbered.as_mut().map(|observer| observer as &mut dyn FnMut(Update));
        Run { pla, keep, data: &data.select(rows), monitor, observer }.solve()
    }

    fn with(self, kernel: impl Kernel, rows: &Rows, search: impl Search) -> Fit {
        kernel.apart(
            #[inline(always)]
            || self.update(kernel, rows, search),
        )
    }

    #[inline(always)]
    fn update(self, kernel: impl Kernel, rows: &Rows, mut search: impl Search) -> Fit {
        let Self { pla, keep, data, monitor, mut observer } = self;
        let (mut pacer, last_visit) = (Pacer::new(monitor, data), pla.last_visit(rows.len()));
        // Pocket's plain loop scores every row after each update.
        let (mut keeper, scored_to_keep) = match keep {
            Keep::Last => (Keeper::Last, 0),
            Keep::Best => (Keeper::Best(Box::new(Best::new(rows))), rows.len() as u64),
            Keep::Mean => (Keeper::Mean(Mean::new(rows)), 0),
        };
        let (mut plane, mut updates, mut visits) = (rows.zero(), 0, 0);
        let status = loop {
            let (mistake, visited) = search.next(kernel, &plane);
            visits += visited as u64;
            let Some(row) = mistake else { break Status::Converged };
            if visits > last_visit {
                break Status::Completed;
            } else if updates == pla.max_updates {
                break Status::Capped;
            } else if updates > 0 && pacer.stops(visited as u64 + scored_to_keep, Some(updates)) {
                break Status::Stopped;
            }
            rows.add(kernel, &mut plane, row, 1.0);
            updates += 1;
            match &mut keeper {
                Keeper::Last => {}
                Keeper::Best(best) => best.offer(kernel, rows, &plane, row),
                Keeper::Mean(mean) => mean.record(kernel, rows, row, visits),
            }
            if let Some(observer) = &mut observer {
                keeper.show(kernel, rows, &mut plane, |plane, kept| {
                    observer(Update { number: updates, row, plane, kept })
                });
            }
        };
        let rows_scored = visits.min(last_visit) + updates * scored_to_keep;
        let last = Fit { plane, updates, rows_scored, status };
        let fit = match keeper {
            Keeper::Last => last,
            Keeper::Best(_) if last.converged() => last,
            Keeper::Best(mut best) => Fit { plane: best.plane(kernel, rows).clone(), ..last },
            Keeper::Mean(mean) => mean.finish(kernel, rows, last, last_visit),
        };
        Fit { plane: rows.trimmed(fit.plane), ..fit }
    }
}

impl Keeper {
    /// Shows the latest weights and the kept ones, without their padding.
    fn show(
        &mut self,
        kernel: impl Kernel,
        rows: &Rows,
        plane: &mut Hyperplane,
        observer: impl FnOnce(&Hyperplane, Option<&Hyperplane>),
    ) {
        let mut mean;
        let mut kept = match self {
            Self::Last => None,
            Self::Best(best) => Some(best.plane(kernel, rows)),
            Self::Mean(sums) => {
                mean = sums.so_far(plane.clone());
                Some(&mut mean)
            }
        };
        let padded = plane.weights.len();
        plane.weights.truncate(rows.features);
        if let Some(kept) = &mut kept {
            kept.weights.truncate(rows.features);
        }
        observer(plane, kept.as_deref());
        plane.weights.resize(padded, 0.0);
        if let Some(kept) = kept {
            kept.weights.resize(padded, 0.0);
        }
    }
}
