//! The bounds on updates against actual counts, and against a search that shares nothing with them.

use std::ops::ControlFlow;

use marginlab_core::synthetic::{Generator, NoiseKind, Recipe};
use marginlab_core::theory::{Novikoff, smooth_bound, update_bound};
use marginlab_core::{Dataset, Label, Order, Pla, Progress, Smooth, Unwatched};

fn ball(rows: usize, dimension: usize, noise: f64) -> Recipe {
    Recipe { noise, ..Recipe::new(Generator::Ball { rows, dimension, margin: 0.1 }) }
}

fn bound_of(pla: Pla, data: &Dataset) -> Option<f64> {
    let novikoff = Novikoff::measure(data, pla.lift, None, &Unwatched);
    update_bound(data, &novikoff, pla.lift, pla.threshold, pla.passes, &Unwatched)
}

#[test]
fn on_separable_rows_every_order_keeps_its_bound_and_its_margin() {
    for seed in 0..12 {
        let data = ball(80, 1 + seed as usize, 0.0).sample(seed).unwrap().train;
        for lift in [0.0, 0.2, 1.0, 3.0] {
            let novikoff = Novikoff::measure(&data, lift, None, &Unwatched);
            let smooth = Smooth { lift, ..Smooth::default() }.fit(&data);
            assert!(
                smooth.converged() && Some(smooth.updates as f64) <= smooth_bound(80, &novikoff)
            );
            for order in [Order::Cyclic, Order::Shuffled, Order::Random, Order::Worst] {
                for threshold in [0.0, 0.3, 2.0] {
                    let pla = Pla { order, seed, threshold, lift, ..Pla::default() };
                    let fit = pla.fit(&data);
                    assert!(fit.converged() && Some(fit.updates as f64) <= bound_of(pla, &data));
                    let bias = if lift > 0.0 { fit.plane.bias / lift } else { 0.0 };
                    let margin = fit.plane.functional_margin(&data) / fit.plane.norm().hypot(bias);
                    let promised = threshold / (1.0 + 2.0 * threshold);
                    assert!(margin >= promised * novikoff.rho().unwrap().upper);
                }
            }
        }
    }
}

#[test]
fn on_any_rows_the_passes_keep_their_bound() {
    for seed in 0..60 {
        let pick = |choices: &[f64], stride: usize| choices[seed / stride % choices.len()];
        let recipe = Recipe {
            noise_kind: [NoiseKind::Flip, NoiseKind::Boundary, NoiseKind::Far][seed % 3],
            shift: pick(&[0.0, 0.0, 4.0], 7),
            ..ball(150, 1 + seed % 7, pick(&[0.0, 0.01, 0.1, 0.5], 1))
        };
        let scale = pick(&[1.0, 1e-6, 1.0, 1e8], 5);
        let data =
            recipe.sample(seed as u64).unwrap().train.map_values(|_, _, x| scale * x).unwrap();
        for passes in [1, 5, 1000] {
            let (threshold, lift) = (pick(&[0.0, 1.0], 4), pick(&[1.0, 0.0, 0.3], 8));
            let pla = Pla { passes: Some(passes), threshold, lift, ..Pla::default() };
            let bound = bound_of(pla, &data).unwrap();
            assert!(pla.fit(&data).updates as f64 <= bound && bound <= 150.0 * passes as f64);
        }
    }
}

/// The least of a function with one valley, by ternary search.
fn valley(mut low: f64, mut high: f64, f: impl Fn(f64) -> f64) -> f64 {
    for _ in 0..50 {
        let (left, right) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
        (low, high) = if f(left) < f(right) { (low, right) } else { (left, high) };
    }
    f(low)
}

#[test]
fn the_noisy_bound_is_within_two_percent_of_the_least() {
    for (seed, noise) in (0..).zip([0.0, 0.0, 0.01, 0.03, 0.1, 0.3, 0.5]) {
        let data = Recipe { shift: 0.3, ..ball(120, 1, noise) }.sample(seed).unwrap().train;
        for (passes, threshold, lift) in
            [(1, 0.0, 1.0), (30, 0.0, 1.0), (3, 1.0, 0.4), (2, 0.0, 0.0)]
        {
            let x = |row: usize| data.row(row).values()[0];
            let radius = (0..120).map(|row| x(row).hypot(lift)).fold(0.0, f64::max);
            let bound = |b: f64, w: f64| {
                let a = radius * b.hypot(w) * f64::sqrt(1.0 + 2.0 * threshold);
                let hinge = |row| (1.0 - data.sign(row) * (b * lift + w * x(row))).max(0.0);
                let loss = passes as f64 * (0..120).map(hinge).sum::<f64>();
                ((a + (a * a + 4.0 * loss).sqrt()) / 2.0).powi(2)
            };
            let least = valley(-50.0, 50.0, |b| valley(-50.0, 50.0, |w| bound(b, w)));
            let pla = Pla { passes: Some(passes), threshold, lift, ..Pla::default() };
            let found = bound_of(pla, &data).unwrap();
            assert!((0.9999..1.02).contains(&(found / least)), "{found} against {least}");
        }
    }
}

#[test]
fn with_passes_to_spare_the_noisy_bound_is_novikoffs() {
    let data = ball(300, 8, 0.0).sample(1).unwrap().train;
    let [one, many, endless] = [Some(1), Some(100_000), None]
        .map(|passes| bound_of(Pla { passes, ..Pla::default() }, &data).unwrap());
    assert!(one < many && many <= endless && endless < 1.000_001 * many);
}

#[test]
fn samples_that_meet_their_bound_do_not_pass_it() {
    let hadamard = Recipe::new(Generator::Hadamard { dimension: 31 }).sample(4).unwrap().train;
    let zeros = Dataset::from_rows((0..32).map(|row| ([0.0], Label::from(row % 2 == 0)))).unwrap();
    for (data, lift, passes) in
        [(&hadamard, 1.0, 1), (&hadamard, 1.0, 9), (&zeros, 0.0, 1), (&zeros, 1.0, 1)]
    {
        let pla = Pla { passes: Some(passes), lift, ..Pla::default() };
        assert_eq!(pla.fit(data).updates, 32);
        assert!((32.0..32.0 + 1e-9).contains(&bound_of(pla, data).unwrap()));
    }
}

#[test]
fn a_stopped_search_leaves_a_true_bound() {
    let data = ball(20_000, 60, 0.05).sample(1).unwrap().train;
    let stop = |_: Progress| ControlFlow::Break(());
    let novikoff = Novikoff::measure(&data, 1.0, None, &stop);
    let pla = Pla { passes: Some(20), ..Pla::default() };
    let bound = update_bound(&data, &novikoff, 1.0, 0.0, pla.passes, &stop).unwrap();
    assert!(pla.fit(&data).updates as f64 <= bound && bound <= 400_000.0);
}
