//! Small generators of the kinds of data that break solvers.

#![allow(dead_code, reason = "each test target uses some of it")]

pub mod proofs;
pub mod tables;

use marginlab_core::random::Stream;
use marginlab_core::{Dataset, Label};
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;
use rand_distr::StandardNormal;

pub type Rows = Vec<(Vec<f64>, Label)>;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn dataset(rows: &Rows) -> Dataset {
    Dataset::from_rows(rows.iter().cloned()).unwrap()
}

/// Gaussian rows at least `gap` from an oblique plane, with a share of their labels flipped. The
/// first two rows lie exactly `gap` from it, one on each side, opposite each other.
pub fn gaussian(rows: usize, features: usize, gap: f64, noise: f64, seed: u64) -> Rows {
    let mut rng = Stream::Train.of(seed);
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut normal: Vec<f64> = (0..features).map(|_| rng.sample(StandardNormal)).collect();
    let length = dot(&normal, &normal).sqrt();
    normal.iter_mut().for_each(|x| *x /= length);
    let row = |index: usize| {
        let x = Vec::from_iter(
            (0..features).map(|_| if index < 2 { 0.0 } else { rng.sample(StandardNormal) }),
        );
        let side = Label::from(if index < 2 { index == 0 } else { dot(&x, &normal) > 0.0 });
        let x = x.iter().zip(&normal).map(|(x, normal)| x + side.sign() * gap * normal).collect();
        (x, if index >= 2 && rng.random_bool(noise) { side.flipped() } else { side })
    };
    (0..rows).map(row).collect()
}

pub fn mapped(rows: &Rows, change: impl Fn(usize, f64) -> f64) -> Rows {
    let row = |x: &Vec<f64>| x.iter().enumerate().map(|(feature, &x)| change(feature, x)).collect();
    rows.iter().map(|(x, label)| (row(x), *label)).collect()
}

/// The same rows, spoiled in the `kind`th way.
pub fn spoiled(mut rows: Rows, kind: usize) -> Rows {
    match kind % 11 {
        1 => rows = mapped(&rows, |feature, x| x + 1e6 * (feature + 1) as f64),
        2 => rows = mapped(&rows, |_, x| x * 1e-8),
        3 => rows = mapped(&rows, |_, x| x * 1e5),
        4 => rows = mapped(&rows, |feature, x| x * [1e-6, 1e-2, 1e2, 1e5][feature % 4]),
        5 => rows = rows.iter().cycle().take(3 * rows.len()).cloned().collect(),
        6 => rows.iter_mut().for_each(|(x, _)| x.extend([x[0], 3.0 * x[0], 0.0, 7.0])),
        7 => rows.last_mut().unwrap().0.iter_mut().for_each(|x| *x *= 1e6),
        8 => rows = mapped(&rows, |_, x| x.round()),
        9 => rows = mapped(&rows, |_, x| f64::from(x > 1.0)),
        10 => rows.push((rows[0].0.clone(), rows[0].1.flipped())),
        _ => {}
    }
    rows
}

/// Rows with a few values each, labelled at random.
pub fn scattered(rows: usize, features: usize, length: usize, seed: u64) -> Dataset {
    let mut rng = Stream::Train.of(seed);
    let band = features / length;
    let indices = Vec::from_iter(
        (0..rows * length).map(|entry| (entry % length * band + rng.random_range(0..band)) as u32),
    );
    let values = indices.iter().map(|_| rng.random()).collect();
    let labels = (0..rows).map(|_| Label::from(rng.random::<bool>())).collect();
    Dataset::sparse(features, (0..=rows).map(|row| row * length).collect(), indices, values, labels)
        .unwrap()
}
