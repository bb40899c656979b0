//! Test rows and noise for any distribution.

use anyhow::{Result, ensure};
use marginlab_core::random::{Rng, Stream};
use marginlab_core::synthetic::{self, Sample, TestSet};
use marginlab_core::{Dataset, MAX_VALUES};
use rand::seq::index;

use crate::keys::{Key, Refusal, Settings};

/// The number of training rows.
pub const ROWS: Key<u64> = Key::new("rows", 1000, "The number of training rows");
/// The number of test rows.
pub const TEST_ROWS: Key<u64> = Key::new("test_rows", 0, "The number of test rows");
/// The share of training labels that are flipped.
pub const NOISE: Key<f64> =
    Key::new("noise", 0.0, "The share of labels flipped, up to 0.5").labelled("noise rate");

/// What is asked of any distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request {
    /// The number of training rows.
    pub rows: usize,
    /// The number of test rows.
    pub test_rows: usize,
    /// The chance that a training label is flipped.
    pub noise: f64,
}

impl Request {
    /// The values of [`ROWS`], [`TEST_ROWS`] and [`NOISE`].
    pub fn of(settings: &Settings) -> Self {
        let [rows, test_rows] = [ROWS, TEST_ROWS].map(|key| settings.get(&key) as usize);
        Self { rows, test_rows, noise: settings.get(&NOISE) }
    }

    /// Refuses sizes and rates that are out of range.
    pub fn check(self) -> Result<(), Refusal> {
        if self.rows == 0 {
            Err(Refusal::of(ROWS.name(), "rows must be at least 1"))
        } else if self.rows.saturating_add(self.test_rows) > MAX_VALUES {
            let key = if self.test_rows > self.rows { TEST_ROWS } else { ROWS };
            Err(Refusal::of(
                key.name(),
                format!("{} is past the limit of {MAX_VALUES}", key.name()),
            ))
        } else if !(0.0..=0.5).contains(&self.noise) {
            Err(Refusal::of(
                NOISE.name(),
                format!("noise must be from 0 to 0.5, not {}", self.noise),
            ))
        } else {
            Ok(())
        }
    }

    /// Has `draw` make the training and the test rows in one call, so that they share whatever it
    /// chooses at random. It then holds out the test rows at random, and flips labels.
    pub fn sample(
        self,
        seed: u64,
        draw: impl FnOnce(usize, &mut Rng) -> Result<Dataset>,
    ) -> Result<Sample> {
        let wanted = self.rows + self.test_rows;
        let mut train = draw(wanted, &mut Stream::Train.of(seed))?;
        ensure!(
            train.rows() == wanted,
            "it was asked for {wanted} rows, and drew {}",
            train.rows()
        );
        let noisy = |data: &Dataset, stream: Stream| {
            let mut labels = data.labels().to_vec();
            synthetic::flip(&mut labels, self.noise, &mut stream.of(seed));
            labels
        };
        let mut test = None;
        if self.test_rows > 0 {
            let mut held_out = vec![false; wanted];
            for row in index::sample(&mut Stream::Test.of(seed), wanted, self.test_rows) {
                held_out[row] = true;
            }
            let (test_rows, train_rows): (Vec<_>, Vec<_>) =
                (0..wanted).partition(|&row| held_out[row]);
            let clean = train.select(&test_rows);
            test = Some(TestSet { noisy_labels: noisy(&clean, Stream::TestNoise), clean });
            train = train.select(&train_rows);
        }
        let labels = noisy(&train, Stream::TrainNoise);
        Ok(Sample { train: Dataset::new(train.into_matrix(), labels)?, test, planted: None })
    }
}
