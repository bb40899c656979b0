//! Seeded random streams.

use rand::SeedableRng;

/// The generator behind every seeded result. It is named, because `rand`'s default may change.
pub type Rng = rand::rngs::Xoshiro256PlusPlus;

/// What a stream is drawn for. Each use has a stream of its own, so that drawing more for one
/// (a larger test set, say) changes nothing in the others.
#[derive(Clone, Copy, Debug)]
pub enum Stream {
    /// The order in which perceptrons visit rows.
    Visits = 1,
    /// The plane that a generator plants.
    Plane,
    /// Training rows.
    Train,
    /// Flips of training labels.
    TrainNoise,
    /// Test rows.
    Test,
    /// Flips of test labels.
    TestNoise,
    /// Folds and splits.
    Folds,
    /// A solver's internal sampling.
    Solver,
    /// Subsamples of a data set's rows.
    Subsample,
}

impl Stream {
    /// This stream of `seed`.
    pub fn of(self, seed: u64) -> Rng {
        Rng::seed_from_u64(seed ^ (self as u64).wrapping_mul(0xd1b5_4a32_d192_ed03))
    }
}
