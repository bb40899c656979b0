//! The steps of a fit, and which of them are recorded.

use std::cell::Cell;
use std::time::{Duration, Instant};

use marginlab_core::Hyperplane;
use marginlab_core::perceptron::Update;
use serde::Deserialize;

use super::State;

/// `trace = "every"` records so many steps of a run, and then thins out.
const EVERY_STEP_UP_TO: u64 = 10_000;
/// Otherwise so many are recorded for each factor of ten.
const PER_DECADE: f64 = 10.0;

/// Which steps go into the trace. The last always does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Trace {
    /// Every one, up to a limit, and then as for `Log`.
    Every,
    /// About ten for each factor of ten.
    Log,
}

impl Trace {
    /// The first step after `number` that it records.
    fn after(self, number: u64) -> u64 {
        if self == Self::Every && number < EVERY_STEP_UP_TO {
            return number + 1;
        }
        let first = (PER_DECADE * (number.max(1) as f64).log10()) as u32;
        let marks = (first..).map(|mark| 10f64.powf(f64::from(mark) / PER_DECADE).round() as u64);
        { marks }.find(|&mark| mark > number || mark == u64::MAX).unwrap_or(u64::MAX)
    }
}

/// A learner's plane on its way.
#[derive(Clone)]
pub struct Step<'a> {
    /// The count of updates so far, from 1.
    pub number: u64,
    /// The latest weights.
    pub plane: &'a Hyperplane,
    /// What a fit that ended here would return, if that is not the latest weights.
    pub kept: Option<&'a Hyperplane>,
    /// The row that the update was made on, if it was one.
    pub row: Option<usize>,
    /// As [`Fitted::lift`](super::Fitted::lift).
    pub lift: f64,
    /// As [`Fitted::seconds`](super::Fitted::seconds), so far.
    pub seconds: Option<f64>,
    /// As [`Fitted::state`](super::Fitted::state).
    pub state: Option<State>,
}

impl<'a> Step<'a> {
    /// The `plane` after so many updates.
    pub fn new(number: u64, plane: &'a Hyperplane) -> Self {
        Self { number, plane, kept: None, row: None, lift: 1.0, seconds: None, state: None }
    }
}

impl<'a> From<Update<'a>> for Step<'a> {
    fn from(update: Update<'a>) -> Self {
        Self { kept: update.kept, row: Some(update.row), ..Self::new(update.number, update.plane) }
    }
}

/// Takes a learner's steps, and passes on those that are due. Its clock stands still meanwhile.
///
/// ```
/// use marginlab::core::Hyperplane;
/// use marginlab::learn::{Step, Trace, Tracer};
///
/// let recorded = std::cell::RefCell::new(Vec::new());
/// let record = |step: Step| recorded.borrow_mut().push(step.number);
/// let tracer = Tracer::new(Trace::Log, &record);
/// (1..=20).for_each(|number| tracer.offer(Step::new(number, &Hyperplane::zero(2))));
/// assert_eq!(recorded.take(), [1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20]);
/// ```
pub struct Tracer<'a> {
    trace: Trace,
    record: &'a dyn Fn(Step),
    latest: Cell<u64>,
    due: Cell<u64>,
    start: Cell<Instant>,
    paused: Cell<Duration>,
}

impl<'a> Tracer<'a> {
    /// Gives `record` the steps that `trace` asks for, each with its seconds.
    pub fn new(trace: Trace, record: &'a dyn Fn(Step)) -> Self {
        let (latest, due) = (Cell::new(0), Cell::new(1));
        let (start, paused) = (Cell::new(Instant::now()), Cell::default());
        Self { trace, record, latest, due, start, paused }
    }

    /// The number of the next step that it wants. A learner need not show those before it.
    pub fn due(&self) -> u64 {
        self.due.get()
    }

    /// Takes a step, and records it if it is due.
    #[inline]
    pub fn offer(&self, step: Step) {
        if step.number >= self.due() {
            self.record(step);
        }
    }

    /// Records a step that is not due, such as the last, unless it has been recorded.
    pub fn record(&self, step: Step) {
        if step.number > self.latest.get() {
            let (seconds, pause) = (step.seconds.unwrap_or_else(|| self.seconds()), Instant::now());
            self.latest.set(step.number);
            self.due.set(self.trace.after(step.number));
            (self.record)(Step { seconds: Some(seconds), ..step });
            self.paused.set(self.paused.get() + pause.elapsed());
        }
    }

    /// Sets its clock to zero, after work that is no part of the steps.
    pub fn restart(&self) {
        self.start.set(Instant::now());
        self.paused.set(Duration::ZERO);
    }

    /// The time so far, less that of recording.
    pub fn seconds(&self) -> f64 {
        self.start.get().elapsed().saturating_sub(self.paused.get()).as_secs_f64()
    }
}
