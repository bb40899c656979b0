//! The perceptrons as plain loops: the definitions that the fast code is tested and timed against.

use std::f64::consts::LOG2_E;

use super::lottery::Lottery;
use super::smooth::{FIRST_SMOOTHING, SPARE_BITS, softmax_term};
use super::{Averaged, Fit, Order, Pla, Pocket, Smooth};
use crate::costs::{self, Cost, Costs};
use crate::random::Stream;
use crate::solver::Pacer;
use crate::vector::{LANES, add_lanes, sum_of};
use crate::{DatasetView, Hyperplane, Label, Monitor, Row, Solver, Status, Unwatched, theory};

/// A perceptron's plain loop, as a solver that a monitor can stop.
///
/// ```
/// use marginlab_core::perceptron::textbook::Plain;
/// use marginlab_core::{Dataset, Label::*, Pla, Solver, Unwatched};
///
/// let data = Dataset::from_rows([([1.0], Negative), ([2.0], Positive)])?;
/// assert_eq!(Plain(Pla::default()).solve(&data, &Unwatched), Pla::default().fit(&data));
/// # Ok::<(), marginlab_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plain<P>(pub P);

/// PLA, one row at a time.
pub fn pla(settings: Pla, data: &DatasetView) -> Fit {
    Plain(settings).solve(data, &Unwatched)
}

/// Pocket, with a full pass over the rows after each update.
pub fn pocket(settings: Pocket, data: &DatasetView) -> Fit {
    Plain(settings).solve(data, &Unwatched)
}

/// The averaged perceptron. An update is missing from the weights of the visits before it.
pub fn averaged(settings: Averaged, data: &DatasetView) -> Fit {
    Plain(settings).solve(data, &Unwatched)
}

/// The smooth perceptron, with two passes over the rows for each step.
pub fn smooth(settings: Smooth, data: &DatasetView) -> Fit {
    Plain(settings).solve(data, &Unwatched)
}

impl Solver for Plain<Pla> {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        run(self.0, &data.without_weights(), monitor, 0, |_, _, _| ())
    }
}

impl Solver for Plain<Pocket> {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        if let Some(rows) = costs::rows_that_count(data) {
            return self.solve(&data.select(&rows), monitor);
        }
        let costs = Costs::new(data);
        let (mut best, mut fewest) = (Hyperplane::zero(data.features()), Cost::MAX);
        let mut fit = run(self.0.pla(), data, monitor, data.rows() as u64, |plane, _, _| {
            let wrong = |&row: &usize| Label::of(score(data, plane, row)) != data.labels()[row];
            let errors = costs.total((0..data.rows()).filter(wrong));
            if errors < fewest {
                (best, fewest) = (plane.clone(), errors);
            }
        });
        if !fit.converged() {
            fit.plane = best;
        }
        fit
    }
}

impl Solver for Plain<Averaged> {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        let (pla, mut missing, mut latest) = (self.0.pla(), Hyperplane::zero(data.features()), 0);
        let mut fit = run(pla, &data.without_weights(), monitor, 0, |_, row, visit| {
            add(data, &mut missing, row, pla.lift, (visit - 1) as f64);
            latest = visit;
        });
        if fit.status != Status::Stopped {
            latest = pla.last_visit(data.rows());
            fit.rows_scored = latest;
        }
        combine(&mut fit.plane, &missing, |last, missing| last - missing / latest.max(1) as f64);
        let required = required(pla, data);
        if fit.converged() && (0..data.rows()).any(|row| margin(data, &fit.plane, row) <= required)
        {
            fit.status = Status::Completed;
        }
        fit
    }
}

impl Solver for Plain<Smooth> {
    type Solution = Fit;

    fn solve(&self, data: &DatasetView, monitor: &dyn Monitor) -> Fit {
        let (settings, mut pacer) = (self.0, Pacer::new(monitor, data));
        let radius = settings.radius(data);
        let mean = |weights: &[f64]| {
            let mut sum = Hyperplane::zero(data.features());
            for (row, &weight) in weights.iter().enumerate() {
                add(data, &mut sum, row, settings.lift, weight);
            }
            sum.scaled(1.0 / (sum_of([weights], |[weight]| weight) * radius))
        };
        let mut worst_row = 0;
        let mut softmax_mean = |w: &Hyperplane, smoothing: f64| {
            let margins = Vec::from_iter((0..data.rows()).map(|row| margin(data, w, row)));
            let (level, sharpness) = (margins[worst_row], LOG2_E / (smoothing * radius));
            worst_row =
                (0..data.rows()).fold(0, |a, b| if margins[b] < margins[a] { b } else { a });
            let worst = margins[worst_row];
            let level = if (level - worst) * sharpness > SPARE_BITS { worst } else { level };
            let weights = margins.iter().map(|margin| softmax_term((level - margin) * sharpness));
            (mean(&Vec::from_iter(weights)), worst)
        };
        let (mut w, mut smoothing) = (mean(&vec![1.0; data.rows()]), FIRST_SMOOTHING);
        let (mut p, mut worst) = softmax_mean(&w, smoothing);
        let (mut q, mut updates) = (p.clone(), 0);
        let status = loop {
            if worst > 0.0 {
                break Status::Converged;
            } else if updates == settings.max_updates {
                break Status::Capped;
            } else if pacer.stops(data.rows() as u64, Some(updates)) {
                break Status::Stopped;
            }
            let t = 2.0 / (updates as f64 + 3.0);
            combine(&mut w, &q, |w, q| (1.0 - t) * (w + t * q));
            combine(&mut w, &p, |w, p| w + t * t * p);
            smoothing *= 1.0 - t;
            (p, worst) = softmax_mean(&w, smoothing);
            combine(&mut q, &p, |q, p| (1.0 - t) * q + t * p);
            updates += 1;
        };
        Fit { plane: w, updates, rows_scored: (updates + 1) * data.rows() as u64, status }
    }
}

/// PLA, calling `updated` with the weights, the row and the count of visits after each update. Each
/// such call scores so many `more_rows`. The random order draws rows by their weights.
fn run(
    settings: Pla,
    data: &DatasetView,
    monitor: &dyn Monitor,
    more_rows: u64,
    mut updated: impl FnMut(&Hyperplane, usize, u64),
) -> Fit {
    let mut pacer = Pacer::new(monitor, data);
    let (rows, required) = (data.rows(), required(settings, data));
    let (mut rng, lottery) = (Stream::Visits.of(settings.seed), Lottery::new(data, true));
    let cycle = settings.order.permutation(rows, &mut rng);
    let cycle = cycle.unwrap_or_else(|| (0..rows).collect());
    let mut cycle = cycle.iter().copied().cycle();
    let last_visit = settings.last_visit(rows);
    let (mut plane, mut updates, mut visits) = (Hyperplane::zero(data.features()), 0, 0);
    let status = loop {
        let before = visits;
        let mut visit = |row: usize| {
            visits += 1;
            margin(data, &plane, row)
        };
        let mut wrong = |&row: &usize| visit(row) <= required;
        let mistake = match settings.order {
            Order::Cyclic | Order::Shuffled => cycle.by_ref().take(rows).find(wrong),
            Order::Random => {
                let drawn = (0..rows).map(|_| lottery.draw(&mut rng)).find(&mut wrong);
                drawn.or_else(|| {
                    lottery.draw_among(&Vec::from_iter((0..rows).filter(wrong)), &mut rng)
                })
            }
            Order::Worst => {
                let margins = (0..rows).map(|row| (row, visit(row)));
                let worst = margins.reduce(|a, b| if b.1 < a.1 { b } else { a });
                worst.filter(|&(_, margin)| margin <= required).map(|(row, _)| row)
            }
        };
        match mistake {
            None => break Status::Converged,
            Some(_) if visits > last_visit => break Status::Completed,
            Some(_) if updates == settings.max_updates => break Status::Capped,
            Some(_) if updates > 0 && pacer.stops(visits - before + more_rows, Some(updates)) => {
                break Status::Stopped;
            }
            Some(row) => {
                add(data, &mut plane, row, settings.lift, 1.0);
                updates += 1;
                updated(&plane, row, visits);
            }
        }
    };
    Fit { plane, updates, rows_scored: visits.min(last_visit) + updates * more_rows, status }
}

/// θ·R²
fn required(settings: Pla, data: &DatasetView) -> f64 {
    theory::required_margin(data, settings.lift, settings.threshold)
}

fn add(data: &DatasetView, plane: &mut Hyperplane, row: usize, lift: f64, times: f64) {
    let factor = times * data.sign(row);
    data.row(row).update(&mut plane.weights, |weight, x| *weight += factor * x);
    plane.bias += factor * (lift * lift);
}

fn combine(plane: &mut Hyperplane, other: &Hyperplane, how: impl Fn(f64, f64) -> f64) {
    for (weight, &other) in plane.weights.iter_mut().zip(&other.weights) {
        *weight = how(*weight, other);
    }
    plane.bias = how(plane.bias, other.bias);
}

#[inline(always)]
fn margin(data: &DatasetView, plane: &Hyperplane, row: usize) -> f64 {
    data.sign(row) * score(data, plane, row)
}

/// w·x + b in the crate's order of summation, with no hand-written vector code.
fn score(data: &DatasetView, plane: &Hyperplane, row: usize) -> f64 {
    let product = match data.row(row) {
        Row::Dense(values) => sum_of([values, &plane.weights], |[x, w]| x * w),
        sparse => {
            let mut lanes = [0.0; LANES];
            sparse.for_each(|feature, x| lanes[feature % LANES] += x * plane.weights[feature]);
            add_lanes(lanes)
        }
    };
    product + plane.bias
}
