//! Stratified, seeded splits of rows into training and test rows.

use std::cmp::Reverse;

use rand::seq::SliceRandom;

use crate::random::Stream;

/// Row numbers on each side of a split, rising.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows held out.
    pub test: Vec<usize>,
}

/// `count` folds that hold out every row once, each with its share of every class. The rows of a
/// small class go to different folds, so a class of two is on every training side.
///
/// ```
/// use marginlab_core::{Label, folds};
///
/// let labels: Vec<Label> = (0..10).map(|row| Label::from(row < 4)).collect();
/// for fold in folds::stratified(&labels, 2, 7) {
///     assert_eq!(fold.test.iter().filter(|&&row| row < 4).count(), 2);
/// }
/// ```
pub fn stratified<C: Ord + Copy>(
    classes: &[C],
    count: usize,
    seed: u64,
) -> impl Iterator<Item = Split> + use<C> {
    let mut folds = vec![0; classes.len()];
    for (fold, row) in (0..count).cycle().zip(queue(classes, Stream::Folds, seed)) {
        folds[row] = fold;
    }
    (0..count).map(move |fold| split(folds.len(), |row| folds[row] == fold))
}

/// Holds out the given share of each class, as nearly as whole rows allow, but never all of a
/// class that has two rows or more.
pub fn holdout<C: Ord + Copy>(classes: &[C], share: f64, seed: u64) -> Split {
    let held_before = |place: usize| (place as f64 * share).round();
    let queue = queue(classes, Stream::Folds, seed);
    let mut held = vec![false; classes.len()];
    for (place, &row) in queue.iter().enumerate() {
        held[row] = held_before(place + 1) > held_before(place);
    }
    for class in queue.chunk_by(|&a, &b| classes[a] == classes[b]) {
        if class.len() > 1 && class.iter().all(|&row| held[row]) {
            held[class[0]] = false;
        }
    }
    split(classes.len(), |row| held[row])
}

/// So many rows, or all if there are fewer, rising. Each class has its share, and at least one row
/// if `rows` allows. From one seed, a larger subsample contains every smaller one.
///
/// ```
/// use marginlab_core::folds;
///
/// let classes = [0, 0, 0, 0, 0, 0, 1, 1, 1, 2];
/// let picked: Vec<u32> = folds::subsample(&classes, 4, 7).iter().map(|&row| classes[row]).collect();
/// assert_eq!(picked, [0, 0, 1, 2]);
/// ```
pub fn subsample<C: Ord + Copy>(classes: &[C], rows: usize, seed: u64) -> Vec<usize> {
    // Sainte-Laguë's apportionment, after a first row for each class.
    let mut turns = Vec::with_capacity(classes.len());
    let queue = queue(classes, Stream::Subsample, seed);
    for class in queue.chunk_by(|&a, &b| classes[a] == classes[b]) {
        for (rank, &row) in class.iter().enumerate() {
            let due = if rank == 0 { 0.0 } else { (rank as f64 + 0.5) / class.len() as f64 };
            turns.push((due.to_bits(), Reverse(class.len()), row));
        }
    }
    if rows < turns.len() {
        turns.select_nth_unstable(rows);
    }
    let mut picked = Vec::from_iter(turns.into_iter().take(rows).map(|(_, _, row)| row));
    picked.sort_unstable();
    picked
}

/// The rows of one class after another, each class shuffled.
fn queue<C: Ord + Copy>(classes: &[C], stream: Stream, seed: u64) -> Vec<usize> {
    let mut queue: Vec<usize> = (0..classes.len()).collect();
    queue.shuffle(&mut stream.of(seed));
    queue.sort_by_key(|&row| classes[row]);
    queue
}

fn split(rows: usize, held_out: impl Fn(usize) -> bool) -> Split {
    let (test, train) = (0..rows).partition(|&row| held_out(row));
    Split { train, test }
}
