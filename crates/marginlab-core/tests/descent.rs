//! Gradient descent against a plain loop, and against the margin that it is known to approach.

use marginlab_core::synthetic::{Generator, Recipe};
use marginlab_core::{Dataset, Descent, Hyperplane, Rule, Unwatched, theory};

const RULES: [Rule; 3] = [Rule::Plain, Rule::Normalized, Rule::Momentum];

fn ball(rows: usize, dimension: usize, noise: f64) -> Dataset {
    let ball = Generator::Ball { rows, dimension, margin: 0.05 };
    Recipe { noise, ..Recipe::new(ball) }.sample(1).unwrap().train
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn plain_loop(Descent { rule, step, max_updates, lift }: Descent, data: &Dataset) -> Hyperplane {
    let lifted = Vec::from_iter(data.iter().map(|(row, _)| [&[lift], row.values()].concat()));
    let radius = lifted.iter().map(|x| dot(x, x).sqrt()).fold(0.0, f64::max);
    let signed = |(i, x): (usize, &Vec<f64>)| x.iter().map(|x| data.sign(i) * x / radius).collect();
    let z: Vec<Vec<f64>> = lifted.iter().enumerate().map(signed).collect();
    let (mut v, mut g) = (vec![0.0; z[0].len()], vec![0.0; z[0].len()]);
    for t in 0..max_updates {
        let margins = Vec::from_iter(z.iter().map(|z| dot(z, &v)));
        let least = margins.iter().copied().fold(f64::INFINITY, f64::min);
        let total: f64 = margins.iter().map(|m| (least - m).exp()).sum();
        let weights = Vec::from_iter(margins.iter().map(|m| match rule {
            Rule::Plain => 4.0 / (1.0 + m.exp()) / z.len() as f64,
            _ => (least - m).exp() / total,
        }));
        for j in 0..v.len() {
            let d: f64 = weights.iter().zip(&z).map(|(q, z)| q * z[j]).sum();
            if rule == Rule::Momentum {
                g[j] = t as f64 / (t + 1) as f64 * (g[j] + d);
            }
            v[j] += step * (g[j] + d);
        }
    }
    Hyperplane::new(&v[1..], lift * v[0]).scaled(1.0 / radius)
}

#[test]
fn every_rule_takes_the_steps_of_a_plain_loop() {
    for (rows, dimension, noise, max_updates) in
        [(1, 1, 0.0, 50), (37, 3, 0.0, 300), (70, 21, 0.2, 300), (2100, 501, 0.0, 4)]
    {
        let data = ball(rows, dimension, noise);
        for (rule, (step, lift)) in
            RULES.into_iter().flat_map(|r| [(r, (1.0, 1.0)), (r, (0.3, 0.0)), (r, (0.5, 3.0))])
        {
            let descent = Descent { rule, step, max_updates, lift };
            let (fit, expected) = (descent.fit(&data), plain_loop(descent, &data));
            let apart = fit.plane.weights.iter().zip(&expected.weights).map(|(a, b)| (a - b).abs());
            let apart = apart.fold((fit.plane.bias - expected.bias).abs(), f64::max);
            assert!(apart < 1e-10 * expected.lifted_norm(), "{descent:?} on {rows} rows: {apart}");
            assert_eq!(descent.fit(&data.to_sparse()), fit);
        }
    }
}

#[test]
fn an_observer_sees_what_a_shorter_run_returns() {
    let (data, mut seen) = (ball(20, 3, 0.0), Vec::new());
    let descent = |max_updates| Descent { rule: Rule::Momentum, max_updates, ..Descent::default() };
    descent(5).solve_observed(&data, &Unwatched, &mut |t, plane| seen.push((t, plane.clone())));
    assert_eq!(seen, Vec::from_iter((1..=5).map(|t| (t, descent(t).fit(&data).plane))));
}

#[test]
fn millions_of_steps_stay_finite_and_approach_the_widest_margin() {
    let data = ball(24, 3, 0.0);
    let rho = theory::novikoff(&data).rho().unwrap().lower;
    for (rule, most) in RULES.into_iter().zip([0.2, 1e-3, 1e-8]) {
        let plane = Descent { rule, max_updates: 2_000_000, ..Descent::default() }.fit(&data).plane;
        let gap = 1.0 - plane.functional_margin(&data) / plane.lifted_norm() / rho;
        assert!((-1e-12..most).contains(&gap), "{rule:?}: {gap}");
        for scale in [1e-100, 1.0, 1e100] {
            let noisy = ball(24, 3, 0.3).map_values(|_, _, x| scale * x).unwrap();
            let wild = Descent { rule, step: 1e12, lift: 0.0, ..Descent::default() }.fit(&noisy);
            assert!(wild.plane.lifted_norm().is_finite(), "{rule:?} at {scale}");
        }
    }
}
