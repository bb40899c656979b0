//! A program with a learner, a generator and a measure of its own, and marginlab's whole command line.
//!
//!     cargo run --release --example own-lab -- sweep examples/rings.toml --out /tmp/rings

use std::f64::consts::TAU;
use std::process::ExitCode;

use marginlab::core::{Dataset, Label};
use marginlab::generators::{Request, Sample};
use marginlab::keys::{Key, Settings};
use marginlab::rand::RngExt;
use marginlab::{
    Fitted, Generator, GeneratorDeclaration, Learner, LearnerDeclaration, Measure, Registry,
    Result, Task,
};

const NEIGHBOURS: Key<u64> = Key::new("neighbours", 1, "How many of the nearest rows vote");
const WIDTH: Key<f64> = Key::new("width", 0.5, "The width of each ring");

/// The nearest training rows vote. That is no plane, so it returns a function that scores rows.
struct Nearest;

impl Learner for Nearest {
    fn declare(&self) -> LearnerDeclaration {
        LearnerDeclaration { keys: vec![NEIGHBOURS.into()], ..LearnerDeclaration::new("nearest") }
    }

    fn fit(&self, task: Task) -> Result<Fitted> {
        let (train, voters) = (task.data.to_dense()?, task.settings.get(&NEIGHBOURS) as usize);
        Ok(Fitted::scorer(move |rows| {
            let score = |index| {
                let x = rows.row(index).to_vec(rows.features());
                let distance =
                    |other: &[f64]| x.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f64>();
                let mut votes =
                    Vec::from_iter(train.iter().map(|(row, y)| (distance(row.values()), y.sign())));
                votes.sort_by(|a, b| a.0.total_cmp(&b.0));
                votes[..voters].iter().map(|(_, vote)| vote).sum()
            };
            Ok((0..rows.rows()).map(score).collect())
        }))
    }
}

/// Two rings around the origin, with radii 1 and 2. The outer one is positive.
struct Rings;

impl Generator for Rings {
    fn declare(&self) -> GeneratorDeclaration {
        GeneratorDeclaration::new("rings").with(WIDTH)
    }

    fn sample(&self, settings: &Settings, seed: u64) -> Result<Sample> {
        Request::of(settings).sample(seed, |rows, rng| {
            Ok(Dataset::from_rows((0..rows).map(|_| {
                let (outer, angle) = (rng.random::<bool>(), TAU * rng.random::<f64>());
                let radius =
                    1.0 + f64::from(outer) + settings.get(&WIDTH) * (rng.random::<f64>() - 0.5);
                ([radius * angle.cos(), radius * angle.sin()], Label::from(outer))
            }))?)
        })
    }
}

/// The share of test rows that are predicted to be in the outer ring.
fn outer_share() -> Measure {
    Measure::new("outer_share", |run| {
        Ok(run.on_test_rows().map(|test| {
            let classes = &test.predictions.classes;
            classes.iter().filter(|&&class| class == 1).count() as f64 / classes.len() as f64
        }))
    })
}

fn main() -> Result<ExitCode> {
    let registry = Registry::default().with_learner(Nearest)?.with_generator(Rings)?;
    Ok(marginlab::main(registry.with_measure(outer_share())?))
}
