//! What the perceptron family shares.

use std::time::Instant;

use marginlab_core::perceptron::textbook::Plain;
use marginlab_core::perceptron::{Fit, Update};
use marginlab_core::{DatasetView, Monitor, Order, Pla, Solver};

use crate::keys::{Key, Parameter, Refusal, Settings};
use crate::learn::{Fitted, Geometry, LearnerDeclaration, Step, Task};

crate::choices!(Order { Cyclic = "cyclic", Shuffled = "shuffled", Random = "random", Worst = "worst" });

// Each learner replaces these defaults with the core's own.
pub(super) const ORDER: Key<Order> = Key::new(
    "order",
    Order::Cyclic,
    "How the next mistake is found: in file order, over one seeded permutation, at random among the \
     mistakes, or the one with the least y·score",
);
pub(super) const MAX_UPDATES: Key<u64> =
    Key::new("max_updates", 0, "The cap on updates").labelled("update budget");
pub(super) const PASSES: Key<Option<u64>> = Key::new(
    "passes",
    None,
    "Stop after so many passes over the rows, in cyclic or shuffled order",
);
pub(super) const THRESHOLD: Key<f64> =
    Key::new("threshold", 0.0, "θ: a row is a mistake unless y·score > θ·R²");
pub(super) const LIFT: Key<f64> =
    Key::new("lift", 1.0, "Rows are lifted to (lift, x); with 0 the plane goes through the origin");
pub(super) const TEXTBOOK: Key<bool> =
    Key::new("textbook", false, "Run the plain loop, which gives the same result, to time it");

pub(super) fn declaration(
    name: &str,
    title: &str,
    help: &str,
    colour: [u8; 3],
    keys: Vec<Parameter>,
) -> LearnerDeclaration {
    LearnerDeclaration {
        title: title.to_owned(),
        help: help.to_owned(),
        keys,
        colour: Some(colour),
        traces: true,
        has_dual: false,
        ..LearnerDeclaration::new(name)
    }
}

/// The keys of PLA's updates, with the defaults of `usual`.
pub(super) fn keys(usual: Pla) -> Vec<Parameter> {
    vec![
        ORDER.or(usual.order).into(),
        MAX_UPDATES.or(usual.max_updates).into(),
        PASSES.or(usual.passes).into(),
        THRESHOLD.or(usual.threshold).into(),
        LIFT.or(usual.lift).into(),
        TEXTBOOK.into(),
    ]
}

pub(super) fn pla(settings: &Settings, seed: u64) -> Pla {
    Pla {
        order: settings.get(&ORDER),
        max_updates: settings.get(&MAX_UPDATES),
        passes: settings.get(&PASSES),
        threshold: settings.get(&THRESHOLD),
        lift: settings.get(&LIFT),
        seed,
    }
}

pub(super) fn check_passes(settings: &Settings) -> Result<(), Refusal> {
    match settings.get(&PASSES) {
        Some(_) if !settings.get(&ORDER).has_passes() => Err(Refusal::of(
            "order",
            "only the cyclic and shuffled orders make passes over the rows\n  Take one of those, or \
             limit pla or pocket by max_updates in place of passes.",
        )),
        Some(_) | None => Ok(()),
    }
}

pub(super) fn update_bound(settings: &Settings, sample: &Geometry) -> Option<f64> {
    sample.update_bound(settings.get(&LIFT), settings.get(&THRESHOLD), settings.get(&PASSES))
}

/// A perceptron's `solve_observed`.
type Observed<P> = fn(&P, &DatasetView, &dyn Monitor, &mut dyn FnMut(Update)) -> Fit;

/// Runs the loop that the task asks for. A perceptron that is not `observed` does not trace.
pub(super) fn fit<P>(perceptron: P, observed: Option<Observed<P>>, task: Task) -> Fitted
where
    P: Solver<Solution = Fit> + Copy,
    Plain<P>: Solver<Solution = Fit>,
{
    let (Task { data, settings, monitor, tracer, .. }, start) = (task, Instant::now());
    let fit = match settings.get(&TEXTBOOK) {
        true => Plain(perceptron).solve(data, monitor),
        false => perceptron.solve(data, monitor),
    };
    let (lift, seconds) = (settings.get(&LIFT), start.elapsed().as_secs_f64());
    // An observer slows it down, so the steps come from a second run, which knows where it will end.
    if let Some((solve, tracer)) = observed.zip(tracer) {
        tracer.restart();
        solve(&perceptron, data, monitor, &mut |update| {
            if update.number >= tracer.due() || update.number == fit.updates {
                tracer.record(Step { lift, ..update.into() });
            }
        });
    }
    Fitted {
        updates: Some(fit.updates),
        rows_scored: Some(fit.rows_scored),
        lift,
        seconds: tracer.map(|_| seconds),
        ..Fitted::of(&fit)
    }
}
