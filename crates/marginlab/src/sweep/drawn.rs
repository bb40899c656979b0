//! The rows of one trial.

use anyhow::Result;
use marginlab_core::random::Stream;
use marginlab_core::{Dataset, Hyperplane, Label, folds};
use marginlab_io::input::Examples;
use rand::RngExt;

use crate::experiment::{Cell, FILE_NOISE, FILE_ROWS, FileData, Holdout, Origin};
use crate::keys::Settings;
use crate::learn::{Prepared, Weighting};

pub(super) struct Drawn<'a> {
    pub train: Examples<'a>,
    /// The training rows' groups.
    pub groups: Option<Vec<u32>>,
    pub test: Option<Examples<'a>>,
    /// The test rows' classes after the same kind of noise as the training rows had.
    pub noisy_test_classes: Option<Vec<u32>>,
    pub planted: Option<Hyperplane>,
    /// Whether every trial of the cell has these same training rows.
    pub is_shared: bool,
}

impl<'a> Drawn<'a> {
    pub fn new(cell: &'a Cell, base_seed: u64, trial: u32) -> Result<Self> {
        let sample = match &cell.origin {
            Origin::File(file, settings) => {
                return Ok(Self::of_file(file, settings, base_seed, trial));
            }
            Origin::Synthetic(distribution) => distribution.sample(Cell::seed(base_seed, trial))?,
        };
        let test = sample.test.map(|test| (examples(test.clean), classes(&test.noisy_labels)));
        let (test, noisy_test_classes) = test.unzip();
        let planted = sample.planted;
        Ok(Self {
            train: examples(sample.train),
            groups: None,
            test,
            noisy_test_classes,
            planted,
            is_shared: false,
        })
    }

    /// The training rows, ready for learners with this `weighting`.
    pub fn prepared(&self, cell: &Cell, weighting: Option<&Weighting>) -> Result<Prepared<'_>> {
        let (classes, preparation) = (cell.classes().names().len(), cell.preparation());
        let prepared = Prepared::for_weighting(&self.train, classes, preparation, weighting)?;
        Ok(prepared.with_groups(self.groups.as_deref()))
    }

    fn of_file(file: &'a FileData, settings: &Settings, base_seed: u64, trial: u32) -> Self {
        let (all, seed) = (&file.examples, Cell::seed(base_seed, trial));
        let of_split = |split: folds::Split| (Some(split.train), Some(all.select(&split.test)));
        let (mut chosen, test) = match file.holdout {
            Holdout::Nothing => (None, None),
            Holdout::File(ref test) => (None, Some(borrowed(test))),
            Holdout::Fraction(share) => of_split(file.units.holdout(share, seed)),
            Holdout::Folds(count) => {
                // The folds of one repetition are dealt together.
                let (repetition, fold) = (trial / count, trial % count);
                let deal =
                    if repetition == 0 { base_seed } else { Cell::seed(!base_seed, repetition) };
                let split = file.units.stratified(count as usize, deal).nth(fold as usize);
                of_split(split.expect("the fold is below the count"))
            }
        };
        let (rows, noise) = (settings.get(&FILE_ROWS), settings.get(&FILE_NOISE).unwrap_or(0.0));
        if let Some(rows) = rows {
            let from = chosen.unwrap_or_else(|| (0..all.classes.len()).collect());
            let classes = Vec::from_iter(from.iter().map(|&row| all.classes[row]));
            let places = folds::subsample(&classes, rows as usize, seed);
            chosen = Some(places.into_iter().map(|place| from[place]).collect());
        }
        let mut train = chosen.as_ref().map_or_else(|| borrowed(all), |rows| all.select(rows));
        let groups = file.groups.as_ref().map(|groups| match &chosen {
            Some(rows) => rows.iter().map(|&row| groups[row]).collect(),
            None => groups.clone(),
        });
        if noise > 0.0 {
            mislabel(&mut train.classes, file.classes.names().len() as u32, noise, seed);
        }
        let is_whole = matches!(file.holdout, Holdout::Nothing | Holdout::File(_));
        let is_shared = is_whole && rows.is_none() && noise == 0.0;
        Self { train, groups, test, noisy_test_classes: None, planted: None, is_shared }
    }
}

/// Moves each row to another class with the chance `noise`. A higher chance moves the same rows, and more.
fn mislabel(classes: &mut [u32], class_count: u32, noise: f64, seed: u64) {
    let mut rng = Stream::TrainNoise.of(seed);
    for class in classes {
        let (draw, step) = (rng.random::<f64>(), rng.random_range(1..class_count));
        if draw < noise {
            *class = (*class + step) % class_count;
        }
    }
}

fn borrowed<'a>(examples: &'a Examples) -> Examples<'a> {
    let Examples { matrix, classes, weights, gaps } = examples;
    Examples {
        matrix: matrix.view(),
        classes: classes.clone(),
        weights: weights.clone(),
        gaps: gaps.clone(),
    }
}

fn examples(data: Dataset) -> Examples<'static> {
    let (classes, weights) = (classes(data.labels()), data.weights().map(<[f64]>::to_vec));
    Examples { matrix: data.into_matrix(), classes, weights, gaps: Vec::new() }
}

fn classes(labels: &[Label]) -> Vec<u32> {
    labels.iter().map(|&label| u32::from(label == Label::Positive)).collect()
}
