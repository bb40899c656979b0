//! PLA and Pocket as plain loops: the definitions that the fast code is tested and timed against.

use rand::RngExt;

use super::{Fit, Order, Pla, Pocket, Stop};
use crate::random::Stream;
use crate::vector::{LANES, add_lanes, sum_of};
use crate::{DatasetView, Hyperplane, Label, Row};

/// PLA, one row at a time.
pub fn pla(settings: Pla, data: &DatasetView) -> Fit {
    run(settings, data, |_| ())
}

/// Pocket, with a full pass over the rows after each update.
pub fn pocket(settings: Pocket, data: &DatasetView) -> Fit {
    let (mut best, mut fewest) = (Hyperplane::zero(data.features()), usize::MAX);
    let mut fit = run(settings.pla(), data, |plane| {
        let errors = (0..data.rows())
            .filter(|&row| Label::of(score(data, plane, row)) != data.labels()[row])
            .count();
        if errors < fewest {
            (best, fewest) = (plane.clone(), errors);
        }
    });
    if !fit.converged() {
        fit.plane = best;
    }
    fit
}

fn run(settings: Pla, data: &DatasetView, mut updated: impl FnMut(&Hyperplane)) -> Fit {
    let rows = data.rows();
    let mut rng = Stream::Visits.of(settings.seed);
    let cycle = settings.order.permutation(rows, &mut rng);
    let cycle = cycle.unwrap_or_else(|| (0..rows).collect());
    let mut visits = cycle.iter().copied().cycle();
    let (mut plane, mut updates) = (Hyperplane::zero(data.features()), 0);
    let stop = loop {
        let wrong = |&row: &usize| data.sign(row) * score(data, &plane, row) <= 0.0;
        let mistake = if settings.order == Order::Random {
            let drawn = (0..rows).map(|_| rng.random_range(0..rows)).find(wrong);
            drawn.or_else(|| {
                let all: Vec<usize> = (0..rows).filter(wrong).collect();
                (!all.is_empty()).then(|| all[rng.random_range(0..all.len())])
            })
        } else {
            visits.by_ref().take(rows).find(wrong)
        };
        match mistake {
            None => break Stop::Converged,
            Some(_) if updates == settings.max_updates => break Stop::Capped,
            Some(row) => {
                data.row(row).update(&mut plane.weights, |weight, x| *weight += data.sign(row) * x);
                plane.bias += data.sign(row);
            }
        }
        updates += 1;
        updated(&plane);
    };
    Fit { plane, updates, stop }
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
