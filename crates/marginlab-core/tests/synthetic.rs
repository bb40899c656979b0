//! The generators against their distributions, and against figures from elsewhere.

use marginlab_core::svm::hard_margin;
use marginlab_core::synthetic::{Generator, NoiseKind, Recipe};
use marginlab_core::{Hyperplane, Label, Order, Pla, theory};
use statrs::distribution::{ContinuousCDF, Normal};
use statrs::function::beta::beta_reg;

/// Kolmogorov and Smirnov's test that the values are uniform on [0, 1], at the 0.1% level.
#[track_caller]
fn assert_uniform(values: impl Iterator<Item = f64>) {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let n = values.len() as f64;
    let distance = values
        .iter()
        .enumerate()
        .map(|(rank, value)| (value - (rank as f64 + 0.5) / n).abs())
        .fold(0.0, f64::max);
    assert!(distance * n.sqrt() < 1.95, "the distance is {distance}");
}

/// Within four standard errors of both simulations.
#[track_caller]
fn assert_mean(values: &[f64], expected: f64, its_error: f64) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let error =
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / n / (n - 1.0)).sqrt();
    assert!(
        (mean - expected).abs() <= 4.0 * error.hypot(its_error),
        "{mean} ± {error} is not {expected}"
    );
}

#[test]
fn ball_and_slab_follow_their_distributions_at_any_dimension_and_margin() {
    let rows = 4000;
    for (dimension, margin) in
        [(1, 0.4), (2, 0.003), (2, 0.9), (3, 0.0), (8, 0.3), (256, 0.003), (256, 0.6)]
    {
        for generator in [
            Generator::Ball { rows, dimension, margin },
            Generator::Slab { rows, dimension, margin: margin.max(0.1) },
        ] {
            let sample = Recipe::new(generator).sample(dimension as u64).unwrap();
            let (data, planted) = (sample.train, sample.planted.unwrap());
            let (distances, d) = (planted.margins(&data), dimension as f64);
            assert!(data.count(Label::Positive).abs_diff(rows / 2) < 130);
            if let Generator::Slab { margin, .. } = generator {
                assert!(distances.iter().all(|distance| (distance - margin).abs() < 1e-14));
            } else {
                let beyond = |t: f64| beta_reg((d + 1.0) / 2.0, 0.5, 1.0 - t * t);
                assert_uniform(distances.iter().map(|&t| beyond(t) / beyond(margin)));
            }
            if dimension > 1 {
                // Within its section, the share of the volume that is nearer the axis is uniform.
                let off_axis = |row: usize| {
                    data.row(row).values().iter().map(|x| x * x).sum::<f64>()
                        - distances[row].powi(2)
                };
                assert_uniform((0..rows).map(|row| {
                    (off_axis(row) / (1.0 - distances[row].powi(2))).powf((d - 1.0) / 2.0)
                }));
            }
            if dimension > 2 {
                // So is its direction: the cosine with any fixed one has a known law.
                let across = |row: usize| {
                    let pairs = data.row(row).values().iter().zip(&planted.weights);
                    Vec::from_iter(
                        pairs.map(|(x, normal)| x - data.sign(row) * distances[row] * normal),
                    )
                };
                let fixed = Hyperplane::new(across(0), 0.0);
                let cosine = |row| {
                    fixed.score(&across(row)[..])
                        / fixed.norm()
                        / Hyperplane::new(across(row), 0.0).norm()
                };
                assert_uniform(
                    (1..rows).map(|row| {
                        beta_reg(d / 2.0 - 1.0, d / 2.0 - 1.0, (1.0 + cosine(row)) / 2.0)
                    }),
                );
            }
        }
    }
}

#[test]
fn each_kind_of_noise_flips_the_rows_that_it_names() {
    let ball = Recipe {
        noise: 0.2,
        test_rows: 1000,
        ..Recipe::new(Generator::Ball { rows: 1000, dimension: 3, margin: 0.1 })
    };
    for noise_kind in [NoiseKind::Flip, NoiseKind::Boundary, NoiseKind::Far] {
        let sample = Recipe { noise_kind, ..ball }.sample(1).unwrap();
        let (planted, test) = (sample.planted.unwrap(), sample.test.unwrap());
        let scores = planted.scores(&sample.train).into_iter().zip(sample.train.labels());
        let (flipped, kept): (Vec<_>, Vec<_>) =
            scores.partition(|&(score, &label)| Label::of(score) != label);
        let all = |rule: fn(f64, f64) -> bool| {
            flipped.iter().all(|flipped| kept.iter().all(|kept| rule(flipped.0, kept.0)))
        };
        match noise_kind {
            NoiseKind::Flip => assert!(flipped.len().abs_diff(200) < 50),
            NoiseKind::Boundary => {
                assert!(flipped.len() == 200 && all(|flipped, kept| flipped.abs() < kept.abs()))
            }
            NoiseKind::Far => assert!(flipped.len() == 200 && all(|flipped, kept| flipped > kept)),
        }
        assert_eq!(planted.errors(&test.clean), 0);
        assert!(
            test.noisy_labels
                .iter()
                .zip(test.clean.labels())
                .filter(|(a, b)| a != b)
                .count()
                .abs_diff(200)
                < 50
        );
    }
}

#[test]
fn a_shift_moves_the_rows_and_a_test_set_does_not() {
    let ball = Recipe::new(Generator::Ball { rows: 100, dimension: 4, margin: 0.1 });
    let [plain, tested, shifted] =
        [ball, Recipe { test_rows: 50, ..ball }, Recipe { shift: 5.0, ..ball }]
            .map(|recipe| recipe.sample(2).unwrap());
    assert_eq!(plain.train, tested.train);
    let [before, after] =
        [&plain, &shifted].map(|sample| hard_margin(&sample.train).margin().unwrap().lower);
    assert!((before - after).abs() < 1e-12);
    assert_eq!(shifted.planted.unwrap().errors(&shifted.train), 0);
    assert!(
        plain
            .planted
            .unwrap()
            .scores(&shifted.train)
            .iter()
            .all(|score| (4.0..6.0).contains(score))
    );
}

#[test]
fn random_labels_are_separable_as_often_as_cover_says() {
    for (rows, expected) in [(15, 0.910_217), (20, 0.5), (25, 0.153_728)] {
        assert!((theory::cover_share(rows, 9) - expected).abs() < 1e-6);
        let recipe = Recipe::new(Generator::RandomLabels { rows, dimension: 9 });
        let verdicts = (0..3000).map(|seed| {
            f64::from(hard_margin(&recipe.sample(seed).unwrap().train).is_separable().unwrap())
        });
        assert_mean(&Vec::from_iter(verdicts), expected, 0.0);
    }
}

/// The share of the square on which two lines disagree, exactly.
fn disagreement(f: &Hyperplane, g: &Hyperplane) -> f64 {
    let edges = |polygon: &[[f64; 2]]| {
        Vec::from_iter(
            (0..polygon.len())
                .map(|corner| (polygon[corner], polygon[(corner + 1) % polygon.len()])),
        )
    };
    let clip = |polygon: Vec<[f64; 2]>, line: &Hyperplane, side: f64| {
        let mut kept = Vec::new();
        for (p, q) in edges(&polygon) {
            let (a, b) = (side * line.score(&p), side * line.score(&q));
            kept.extend((a > 0.0).then_some(p));
            kept.extend(
                ((a > 0.0) != (b > 0.0))
                    .then(|| [0, 1].map(|axis| p[axis] + (q[axis] - p[axis]) * a / (a - b))),
            );
        }
        kept
    };
    let wedge = |side: f64| {
        clip(clip(vec![[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]], f, side), g, -side)
    };
    [1.0, -1.0]
        .into_iter()
        .flat_map(|side| edges(&wedge(side)))
        .map(|(p, q)| (p[0] * q[1] - q[0] * p[1]) / 8.0)
        .sum()
}

/// The expected values, with their standard errors, are from an independent simulation of 30,000
/// runs of the exercise in *Learning From Data*.
#[test]
fn square_reproduces_the_learning_from_data_exercise() {
    let expectations = [
        (
            10,
            [
                (9.6467, 0.11),
                (0.109_01, 0.000_43),
                (0.090_848, 0.000_38),
                (0.615_63, 0.003),
                (2.8506, 0.0022),
            ],
        ),
        (
            100,
            [
                (117.75, 3.5),
                (0.013_354, 0.000_061),
                (0.010_69, 0.000_049),
                (0.643_99, 0.0028),
                (2.9962, 0.000_37),
            ],
        ),
    ];
    for (rows, expected) in expectations {
        let [mut updates, mut pla, mut svm, mut wins, mut support] = [const { Vec::new() }; 5];
        for seed in 0..8000 {
            let sample = Recipe::new(Generator::Square { rows }).sample(seed).unwrap();
            let (target, fit) = (
                sample.planted.unwrap(),
                Pla { order: Order::Random, seed, ..Pla::default() }.fit(&sample.train),
            );
            updates.push(fit.updates as f64);
            pla.push(disagreement(&target, &fit.plane));
            // The figures for the SVM leave out the samples of one class.
            if let marginlab_core::svm::Separability::Separable { plane, dual, .. } =
                hard_margin(&sample.train)
            {
                svm.push(disagreement(&target, &plane));
                wins.push(f64::from(svm.last() < pla.last()));
                support.push(dual.support_vectors().len() as f64);
            }
        }
        for (values, (mean, error)) in [updates, pla, svm, wins, support].iter().zip(expected) {
            assert_mean(values, mean, error);
        }
    }
}

#[test]
fn gaussians_have_their_law_and_their_bayes_error() {
    let phi = |x: f64| Normal::standard().cdf(x);
    // Φ(−1); and 0.1·Φ(−1 + ln 3) + 0.9·Φ(−1 − ln 3), since the plane moves by ln(9)/2.
    for (separation, positive_share, expected) in
        [(2.0, 0.5, 0.158_655), (2.0, 0.1, 0.070_061), (0.0, 0.3, 0.3)]
    {
        let generator =
            Generator::Gaussians { rows: 5000, dimension: 3, separation, positive_share };
        assert!((generator.bayes_error(phi).unwrap() - expected).abs() < 1e-6);
        let recipe = Recipe { test_rows: 100_000, shift: 3.0, ..Recipe::new(generator) };
        let sample = recipe.sample(1).unwrap();
        let (data, plane, test) =
            (sample.train, sample.planted.unwrap(), sample.test.unwrap().clean);
        let errors = test.iter().map(|(row, label)| f64::from(plane.predict(row) != label));
        assert_mean(&Vec::from_iter(errors), expected, 0.0);
        let positives = test.labels().iter().map(|&label| f64::from(label == Label::Positive));
        assert_mean(&Vec::from_iter(positives), positive_share, 0.0);
        for (feature, normal) in plane.weights.iter().enumerate() {
            let mean = |label: Label| (3.0 + label.sign() * separation / 2.0) * normal;
            assert_uniform(
                data.iter().map(|(row, label)| phi(row.values()[feature] - mean(label))),
            );
        }
    }
}
