//! Stratified, seeded splits of rows into training and test rows.

use rand::seq::SliceRandom;

use crate::Label;
use crate::random::Stream;

/// Row numbers on each side of a split, rising.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

/// `count` folds that hold out every row once, each with its share of both classes.
///
/// ```
/// use marginlab_core::{Label, folds};
///
/// let labels: Vec<Label> = (0..10).map(|row| Label::from(row < 4)).collect();
/// for fold in folds::stratified(&labels, 2, 7) {
///     assert_eq!(fold.test.iter().filter(|&&row| row < 4).count(), 2);
/// }
/// ```
pub fn stratified(labels: &[Label], count: usize, seed: u64) -> impl Iterator<Item = Split> {
    let places = places(labels, seed);
    (0..count).map(move |fold| split(&places, |place| place % count == fold))
}

/// Holds out the given share of each class, as nearly as whole rows allow.
pub fn holdout(labels: &[Label], share: f64, seed: u64) -> Split {
    let held_before = |place: usize| (place as f64 * share).round();
    split(&places(labels, seed), |place| held_before(place + 1) > held_before(place))
}

/// Each row's place in a queue that holds one class, shuffled, and then the other.
fn places(labels: &[Label], seed: u64) -> Vec<usize> {
    let mut queue: Vec<usize> = (0..labels.len()).collect();
    queue.shuffle(&mut Stream::Folds.of(seed));
    queue.sort_by_key(|&row| labels[row] == Label::Positive);
    let mut places = vec![0; labels.len()];
    for (place, row) in queue.into_iter().enumerate() {
        places[row] = place;
    }
    places
}

fn split(places: &[usize], held_out: impl Fn(usize) -> bool) -> Split {
    let (test, train) = (0..places.len()).partition(|&row| held_out(places[row]));
    Split { train, test }
}
