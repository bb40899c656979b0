//! What theory says of one sample, measured once for all who ask, with a limit on the effort.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use marginlab_core::svm::{HardSvm, Separability};
use marginlab_core::theory::{self, Novikoff};
use marginlab_core::{DatasetView, Monitor, Progress, Solver};

use super::Problem;

/// Work that nobody asked for is stopped after so many polls, which is about a second. Polls, unlike
/// seconds, are the same on every run.
const SIDE_WORK_POLLS: u32 = 100;

/// A monitor that stops a solve after a number of polls, or when another monitor does.
pub struct Budget<'a> {
    limit: u32,
    polls: AtomicU32,
    outer: &'a dyn Monitor,
}

impl<'a> Budget<'a> {
    /// The budget of work that nobody asked for.
    pub fn for_side_work(outer: &'a dyn Monitor) -> Self {
        Self { limit: SIDE_WORK_POLLS, polls: AtomicU32::new(0), outer }
    }

    fn unlimited(outer: &'a dyn Monitor) -> Self {
        Self { limit: u32::MAX, ..Self::for_side_work(outer) }
    }

    /// Whether it has stopped a solve.
    pub fn is_spent(&self) -> bool {
        self.polls.load(Relaxed) > self.limit
    }
}

impl Monitor for Budget<'_> {
    fn poll(&self, progress: Progress) -> ControlFlow<()> {
        self.polls.fetch_add(1, Relaxed);
        if self.is_spent() { ControlFlow::Break(()) } else { self.outer.poll(progress) }
    }
}

/// A measurement, and whether its budget cut it short.
#[derive(Clone)]
struct Measured<T> {
    value: T,
    cut_short: bool,
}

/// Lift, threshold and passes.
type Rule = (f64, f64, Option<u64>);

/// What has been measured on one sample so far. Trials on the same rows share it.
#[derive(Default)]
pub struct Known {
    widest: OnceLock<Separability>,
    by_lift: Mutex<Vec<(f64, Measured<Arc<Novikoff>>)>>,
    bounds: Mutex<Vec<(Rule, Measured<Option<f64>>)>>,
}

/// The same for each two-class problem of some rows.
#[derive(Default)]
pub struct Knowledge(Mutex<BTreeMap<Problem, Arc<Known>>>);

impl Knowledge {
    /// What has been measured on one problem.
    pub fn of(&self, problem: Problem) -> Arc<Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(problem).or_default().clone()
    }
}

/// A sample's margins and bounds, each solved for when it is first wanted.
pub struct Geometry<'a> {
    data: DatasetView<'a>,
    known: &'a Known,
    thorough: bool,
    monitor: &'a dyn Monitor,
}

impl<'a> Geometry<'a> {
    /// Unless it is `thorough`, each solve has the [budget of side work](Budget::for_side_work).
    pub fn new(
        data: DatasetView<'a>,
        known: &'a Known,
        thorough: bool,
        monitor: &'a dyn Monitor,
    ) -> Self {
        Self { data, known, thorough, monitor }
    }

    /// The sample.
    pub fn data(&self) -> &DatasetView<'a> {
        &self.data
    }

    /// The widest margin with a free bias. Solves for ρ that come later start from it.
    pub fn widest(&self) -> &Separability {
        self.known
            .widest
            .get_or_init(|| HardSvm::default().solve(&self.data, self.monitor).separability)
    }

    /// R and ρ of the rows (`lift`, x). None if the budget did not reach.
    pub fn novikoff(&self, lift: f64) -> Option<Arc<Novikoff>> {
        let measured = self.measure(lift);
        if measured.cut_short { None } else { Some(measured.value) }
    }

    /// Whether the sample is separable, which may be proved long before ρ is known.
    pub fn is_separable(&self) -> Option<bool> {
        self.measure(1.0).value.separability.is_separable()
    }

    /// R, the greatest norm of a row (1, x).
    pub fn radius(&self) -> f64 {
        self.measure(1.0).value.radius
    }

    /// The least bound on the updates of a perceptron with these settings.
    pub fn update_bound(&self, lift: f64, threshold: f64, passes: Option<u64>) -> Option<f64> {
        let novikoff = self.novikoff(lift)?;
        let bound = self.remembered(&self.known.bounds, (lift, threshold, passes), |monitor| {
            theory::update_bound(&self.data, &novikoff, lift, threshold, passes, monitor)
        });
        if bound.cut_short { None } else { bound.value }
    }

    fn measure(&self, lift: f64) -> Measured<Arc<Novikoff>> {
        self.remembered(&self.known.by_lift, lift, |monitor| {
            Arc::new(Novikoff::measure(&self.data, lift, self.known.widest.get(), monitor))
        })
    }

    /// The lock is held through the solve, so that other trials wait for it and do not repeat it.
    fn remembered<K: PartialEq, T: Clone>(
        &self,
        known: &Mutex<Vec<(K, Measured<T>)>>,
        key: K,
        solve: impl FnOnce(&dyn Monitor) -> T,
    ) -> Measured<T> {
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, measured)) = known.iter().find(|(own, _)| *own == key) {
            return measured.clone();
        }
        let budget = if self.thorough {
            Budget::unlimited(self.monitor)
        } else {
            Budget::for_side_work(self.monitor)
        };
        let measured = Measured { value: solve(&budget), cut_short: budget.is_spent() };
        known.push((key, measured.clone()));
        measured
    }
}
