//! Ordinary sparse tables: categories and words, beside raw numbers.

use marginlab_core::random::{Rng, Stream};
use marginlab_core::{Dataset, Hyperplane, Label, Matrix};
use rand::RngExt;
use rand_distr::StandardNormal;

/// A group of features.
#[derive(Clone, Copy, Debug)]
pub enum Column {
    /// One-hot, with so many levels.
    Category(usize),
    /// The same, with each level divided by its standard deviation.
    Standardised(usize),
    /// Counts of `length` draws from a vocabulary, by Zipf's law.
    Words {
        vocabulary: usize,
        length: usize,
    },
    Income,
    Age,
    /// Milliseconds since 1970, over one year.
    Timestamp,
}

impl Column {
    fn features(self) -> usize {
        match self {
            Self::Category(levels) | Self::Standardised(levels) => levels,
            Self::Words { vocabulary, .. } => vocabulary,
            Self::Income | Self::Age | Self::Timestamp => 1,
        }
    }

    /// About the size of a weight that makes it matter as much as the others.
    fn weight(self) -> f64 {
        match self {
            Self::Category(_) => 1.0,
            Self::Standardised(levels) => 1.0 / (levels as f64).sqrt(),
            Self::Words { length, .. } => 1.0 / (length as f64).sqrt(),
            Self::Income => 3e-5,
            Self::Age => 0.05,
            Self::Timestamp => 1e-10,
        }
    }

    fn draw(self, rng: &mut Rng) -> Vec<(usize, f64)> {
        match self {
            Self::Category(levels) => vec![(rng.random_range(0..levels), 1.0)],
            Self::Standardised(levels) => {
                vec![(rng.random_range(0..levels), (levels as f64).sqrt())]
            }
            Self::Words { vocabulary, length } => {
                let word = |_| (vocabulary as f64).powf(rng.random()) as usize - 1;
                let mut words = Vec::from_iter((0..length).map(word));
                words.sort_unstable();
                words.chunk_by(|a, b| a == b).map(|same| (same[0], same.len() as f64)).collect()
            }
            Self::Income => {
                vec![(0, (11.0 + 0.5 * rng.sample::<f64, _>(StandardNormal)).exp().round())]
            }
            Self::Age => vec![(0, f64::from(rng.random_range(18..90)))],
            Self::Timestamp => vec![(0, 1.7e12 + rng.random_range(0.0..3e10f64).round())],
        }
    }
}

/// Rows labelled by a random plane through their median, with a share of the labels flipped.
pub fn table(rows: usize, columns: &[Column], noise: f64, seed: u64) -> Dataset {
    let mut rng = Stream::Train.of(seed);
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for _ in 0..rows {
        let mut first = 0;
        for column in columns {
            for (feature, value) in column.draw(&mut rng) {
                indices.push((first + feature) as u32);
                values.push(value);
            }
            first += column.features();
        }
        starts.push(values.len());
    }
    let sizes = columns.iter().flat_map(|column| vec![column.weight(); column.features()]);
    let weights = Vec::from_iter(sizes.map(|size| size * rng.sample::<f64, _>(StandardNormal)));
    let matrix = Matrix::sparse(weights.len(), starts, indices, values).unwrap();
    let scores = Hyperplane::new(weights, 0.0).scores(&matrix);
    let mut sorted = scores.clone();
    sorted.sort_by(f64::total_cmp);
    let label = |&score: &f64| Label::from((score >= sorted[rows / 2]) != rng.random_bool(noise));
    Dataset::new(matrix, Vec::from_iter(scores.iter().map(label))).unwrap()
}
