//! One point of an experiment's grid: a kind of data set, drawn once for each trial.

use std::sync::Arc;

use marginlab_core::synthetic::{Generator, NoiseKind, Recipe};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::GeneratorKind;
use marginlab_io::input::Examples;

/// The parameters of a data set.
#[derive(Clone, Debug)]
pub struct Cell {
    /// The name of its `[[data]]` block.
    pub part: Option<Arc<str>>,
    /// How many data sets are drawn.
    pub trials: u32,
    /// Where their rows come from.
    pub origin: Origin,
}

/// Where rows come from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A generator.
    Synthetic(GeneratorKind, Recipe),
    /// A user's file.
    File(Arc<FileData>),
}

/// A user's file, read once for all trials.
#[derive(Debug)]
pub struct FileData {
    /// Its path, as the experiment gives it.
    pub name: String,
    /// Its rows.
    pub examples: Examples,
    /// Which rows are for testing.
    pub holdout: Holdout,
    /// Whether each trial standardises its training rows.
    pub standardize: bool,
}

/// The test rows of a file.
#[derive(Debug)]
pub enum Holdout {
    /// There are none.
    Nothing,
    /// Another file's.
    File(Examples),
    /// A share of each class, drawn anew for each trial.
    Fraction(f64),
    /// One fold for each trial.
    Folds(u32),
}

impl Cell {
    fn recipe(&self) -> Option<&Recipe> {
        match &self.origin {
            Origin::Synthetic(_, recipe) => Some(recipe),
            Origin::File(_) => None,
        }
    }

    /// The recipe, if it plants a plane, so that noise and shift apply.
    pub fn planted(&self) -> Option<&Recipe> {
        self.recipe().filter(|recipe| recipe.generator.plants_a_plane())
    }

    /// The generator's name.
    pub fn generator(&self) -> Option<&'static str> {
        match self.origin {
            Origin::Synthetic(kind, _) => Some(kind.name()),
            Origin::File(_) => None,
        }
    }

    /// The file's name.
    pub fn file(&self) -> Option<&str> {
        match &self.origin {
            Origin::Synthetic(..) => None,
            Origin::File(file) => Some(&file.name),
        }
    }

    /// The planted margin.
    pub fn margin(&self) -> Option<f64> {
        match self.recipe()?.generator {
            Generator::Ball { margin, .. } | Generator::Slab { margin, .. } => Some(margin),
            _ => None,
        }
    }

    /// The name of the kind of noise.
    pub fn noise_kind(&self) -> Option<&'static str> {
        Some(match self.planted()?.noise_kind {
            NoiseKind::Flip => "flip",
            NoiseKind::Boundary => "boundary",
            NoiseKind::Far => "far",
        })
    }

    /// Rows, before any are held out, and features.
    pub fn shape(&self) -> (usize, usize) {
        match &self.origin {
            Origin::Synthetic(_, recipe) => recipe.generator.shape(),
            Origin::File(file) => (file.examples.data.rows(), file.examples.data.features()),
        }
    }

    /// What the seeds of its trials come from. It depends on nothing else in the grid. Shift and
    /// the size of the test set are left out, so that they change nothing but themselves.
    pub fn base_seed(&self, experiment_seed: u64) -> u64 {
        let noise = self.planted().map_or(0.0, |recipe| recipe.noise);
        let (rows, dimension) = self.shape();
        let numbers = [
            rows as u64,
            dimension as u64,
            (self.margin().unwrap_or(0.0) + 0.0).to_bits(),
            (noise + 0.0).to_bits(),
        ];
        let mut hash = Xxh3::with_seed(experiment_seed);
        numbers.iter().for_each(|number| hash.update(&number.to_le_bytes()));
        [self.generator(), self.noise_kind()]
            .iter()
            .flatten()
            .for_each(|name| hash.update(name.as_bytes()));
        hash.digest()
    }

    /// The seed of one trial: 53 bits, which any program's numbers hold exactly.
    pub fn seed(base_seed: u64, trial: u32) -> u64 {
        xxh3_64_with_seed(&trial.to_le_bytes(), base_seed) >> 11
    }

    /// A hash of everything that its data sets depend on, a file's contents included.
    pub fn fingerprint(&self, experiment_seed: u64) -> u128 {
        let mut hash = Xxh3::with_seed(experiment_seed);
        match &self.origin {
            Origin::Synthetic(_, recipe) => hash.update(format!("{recipe:?}").as_bytes()),
            Origin::File(file) => {
                hash.update(&[u8::from(file.standardize)]);
                hash_examples(&mut hash, &file.examples);
                match &file.holdout {
                    Holdout::File(test) => hash_examples(&mut hash, test),
                    other => hash.update(format!("{other:?}").as_bytes()),
                }
            }
        }
        hash.digest128()
    }
}

fn hash_examples(hash: &mut Xxh3, examples: &Examples) {
    hash.update(
        format!("{} {} {:?}", examples.data.rows(), examples.data.features(), examples.gaps)
            .as_bytes(),
    );
    let mut bytes = Vec::new();
    for (row, label) in examples.data.iter() {
        bytes.clear();
        bytes.push(label as u8);
        bytes.extend(row.values().len().to_le_bytes());
        row.for_each(|feature, value| {
            bytes.extend((feature as u32).to_le_bytes());
            bytes.extend(value.to_le_bytes());
        });
        hash.update(&bytes);
    }
}
