use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;

use super::*;
use crate::Dataset;
use crate::Label;
use crate::random::Stream;
use crate::simd::Portable;

/// Rows that invite trouble: ties, zero rows, extreme scales, and labels that nearly separate.
fn awkward(rows: usize, features: usize, seed: u64) -> Dataset {
    let mut rng = Stream::Train.of(seed);
    let scale = [1.0, 1.0, 1.0, 1e-90, 1e-4, 1e7, 1e90][rng.random_range(0..7)];
    let density = [1.0, 1.0, 0.3, 0.06][rng.random_range(0..4)];
    let noise = [0.0, 0.0, 0.02, 0.3][rng.random_range(0..4)];
    let lattice = rng.random();
    let target = Hyperplane::new(Vec::from_iter((0..features).map(|j| (j % 5) as f64 - 1.5)), 0.0);
    Dataset::from_rows((0..rows).map(|_| {
        let density = if rng.random_bool(0.03) { 0.0 } else { density };
        let row = Vec::from_iter((0..features).map(|_| {
            let value: f64 = rng.random_range(-2.0..2.0);
            let value = if lattice { value.round() } else { value };
            if rng.random_bool(density) { value * scale } else { 0.0 }
        }));
        let label = Label::from((target.score(&row[..]) > 0.0) != rng.random_bool(noise));
        (row, label)
    }))
    .unwrap()
}

/// The result on every kernel that this CPU has.
fn on_every_kernel(pla: Pla, data: &Dataset, pocket: bool) -> Vec<Fit> {
    let run = || Run::new(pla, data, pocket, None);
    let mut fits = vec![run().start(), run().run(Portable)];
    #[cfg(target_arch = "x86_64")]
    fits.extend(pulp::x86::V3::try_new().map(|avx2| run().run(avx2)));
    fits
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_kernel_and_storage_makes_the_textbook_updates(seed: u64, rows in 1..300usize) {
        for features in (0..=33).chain([100]) {
            let seed = seed ^ features as u64;
            let dense = awkward(rows, features, seed);
            for order in [Order::Cyclic, Order::Shuffled, Order::Random] {
                let pocket = Pocket { order, max_updates: 600, seed };
                let last = textbook::pla(pocket.pla(), &dense);
                let best = textbook::pocket(pocket, &dense);
                for data in [&dense, &dense.to_sparse()] {
                    for fit in on_every_kernel(pocket.pla(), data, false) {
                        prop_assert_eq!(&fit, &last);
                    }
                    for fit in on_every_kernel(pocket.pla(), data, true) {
                        prop_assert_eq!(&fit, &best);
                    }
                }
            }
        }
    }
}

/// The loops in `textbook` share the crate's dot product. On whole numbers any order of summation
/// is exact, so this one shares nothing.
#[test]
fn whole_numbers_match_a_loop_in_integers() {
    let mut rng = Stream::Train.of(5);
    let rows: Vec<(Vec<i64>, i64)> = (0..400)
        .map(|_| {
            let x: Vec<i64> = (0..11).map(|_| rng.random_range(-9..=9)).collect();
            let y = if 7 * x[0] - 3 * x[4] + x[10] > 4 { 1 } else { -1 };
            (x, y)
        })
        .collect();
    let (mut w, mut b, mut expected) = ([0; 11], 0, Vec::new());
    let mut before = usize::MAX;
    while std::mem::replace(&mut before, expected.len()) != expected.len() {
        for (index, (x, y)) in rows.iter().enumerate() {
            if y * (b + w.iter().zip(x).map(|(w, x)| w * x).sum::<i64>()) <= 0 {
                w.iter_mut().zip(x).for_each(|(w, x)| *w += y * x);
                b += y;
                expected.push(index);
            }
        }
    }
    let float = |x: &[i64]| Vec::from_iter(x.iter().map(|&x| x as f64));
    let data = Dataset::from_rows(rows.iter().map(|(x, y)| (float(x), Label::from(*y > 0))));
    let mut seen = Vec::new();
    let fit = Pla::default().fit_observed(&data.unwrap(), |update| seen.push(update.row));
    assert_eq!(seen, expected);
    assert_eq!(fit.plane, Hyperplane::new(float(&w), b as f64));
}

#[test]
fn random_order_is_uniform_among_the_mistakes() {
    // With 2 mistakes in 64 rows, an eighth of the searches end in the full scan.
    let wrong = [3, 60];
    let data = Dataset::from_rows((0..64).map(|row| ([1.0], Label::from(!wrong.contains(&row)))));
    let (data, plane) = (data.unwrap(), Hyperplane::new([1.0], 0.0));
    let mut mistakes = Mistakes::new(&data, Pocket::default().pla());
    let picks = Vec::from_iter((0..40_000).map(|_| mistakes.next(Portable, &plane).unwrap()));
    assert!(picks.iter().all(|row| wrong.contains(row)));
    let first = picks.iter().filter(|&&row| row == wrong[0]).count();
    assert!(first.abs_diff(20_000) < 400, "{first} is four standard deviations from half");
}

#[test]
fn pla_ends_on_the_weights_that_pocket_last_tried() {
    let data = Dataset::from_rows((0..90).map(|row| ([f64::from(row)], Label::from(row % 3 == 0))));
    let (data, pocket) = (data.unwrap(), Pocket::default());
    let mut tried = None;
    pocket.fit_observed(&data, |update| {
        let (best, errors) = update.pocket.unwrap();
        assert_eq!(best.errors(&data), errors);
        tried = Some(update.plane.clone());
    });
    assert_eq!(tried, Some(pocket.pla().fit(&data).plane));
}
