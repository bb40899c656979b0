use rand::RngExt;

use crate::Label;
use crate::random::Rng;

/// Which labels noise flips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoiseKind {
    /// Each one independently, with the given probability.
    Flip,
    /// The given share of the rows: those nearest the plane.
    Boundary,
    /// The given share of the rows: those farthest from the plane on its positive side, as far as
    /// that side has rows.
    Far,
}

impl NoiseKind {
    /// `scores` are the rows' signed distances from the planted plane.
    pub(super) fn apply(
        self,
        share: f64,
        labels: &mut [Label],
        scores: impl Iterator<Item = f64>,
        rng: &mut Rng,
    ) {
        if share == 0.0 {
            return;
        }
        let rows = 0..labels.len();
        let count = (share * labels.len() as f64).round() as usize;
        let flipped = match self {
            Self::Flip => return flip(labels, share, rng),
            Self::Boundary => least(count, scores.map(f64::abs).zip(rows).collect()),
            Self::Far => {
                let ranked = scores.map(|score| -score).zip(rows);
                least(count, ranked.filter(|&(_, row)| labels[row] == Label::Positive).collect())
            }
        };
        for row in flipped {
            labels[row] = labels[row].flipped();
        }
    }
}

/// Flips each label independently, with the chance `share`. From one seed, a greater share flips
/// the same labels and more.
///
/// # Panics
/// Unless 0 ≤ `share` ≤ 1.
pub fn flip(labels: &mut [Label], share: f64, rng: &mut Rng) {
    for label in labels {
        if rng.random_bool(share) {
            *label = label.flipped();
        }
    }
}

/// The rows with the `count` least keys.
fn least(count: usize, mut keyed: Vec<(f64, usize)>) -> Vec<usize> {
    if count < keyed.len() {
        keyed.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    }
    keyed.into_iter().take(count).map(|(_, row)| row).collect()
}
