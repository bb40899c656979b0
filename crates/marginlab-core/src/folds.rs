//! Stratified, seeded splits of rows into training and test rows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use rand::seq::SliceRandom;

use crate::DatasetView;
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

/// Rows in groups, such as the measurements of one subject. A split keeps each group on one side.
///
/// Groups are dealt out as single rows would be. One with several classes is dealt with the class
/// that the fewest groups have, so that a rare class reaches as many folds as it can.
///
/// ```
/// use marginlab_core::folds::Groups;
///
/// let groups = Groups::new(&[0, 0, 0, 0, 1, 1, 1, 1], Some(&[5, 5, 6, 6, 7, 7, 8, 8]));
/// for fold in groups.stratified(2, 7) {
///     assert!(fold.test.len() == 4 && fold.test.iter().all(|row| fold.test.contains(&(row ^ 1))));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Groups<C> {
    /// Each row's group, numbered as they first appear.
    of_row: Vec<usize>,
    /// The class that each group is dealt with.
    strata: Vec<C>,
    /// How many groups have rows of each class.
    spreads: BTreeMap<C, usize>,
}

impl<C: Ord + Copy> Groups<C> {
    /// Rows of these `classes`, in the groups with these `ids`. With none, each row is a group.
    ///
    /// # Panics
    /// Unless there is an id for each row.
    pub fn new(classes: &[C], ids: Option<&[u32]>) -> Self {
        let (mut numbers, mut spreads) = (HashMap::new(), BTreeMap::new());
        let number = |row: usize| {
            let next = numbers.len();
            ids.map_or(row, |ids| *numbers.entry(ids[row]).or_insert(next))
        };
        let of_row = Vec::from_iter((0..classes.len()).map(number));
        let mut held = Vec::from_iter(of_row.iter().copied().zip(classes.iter().copied()));
        held.sort_unstable();
        held.dedup();
        held.iter().for_each(|&(_, class)| *spreads.entry(class).or_default() += 1);
        let rarest = |group: &[(usize, C)]| {
            group.iter().map(|&(_, class)| class).min_by_key(|class| spreads[class])
        };
        let strata = held.chunk_by(|a, b| a.0 == b.0).filter_map(rarest).collect();
        Self { of_row, strata, spreads }
    }

    /// The number of rows in each group.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.strata.len()];
        self.of_row.iter().for_each(|&group| sizes[group] += 1);
        sizes
    }

    /// For each class, the number of groups that have rows of it.
    pub fn spreads(&self) -> impl Iterator<Item = usize> {
        self.spreads.values().copied()
    }

    /// As [`stratified`], with whole groups in each fold.
    pub fn stratified(&self, count: usize, seed: u64) -> impl Iterator<Item = Split> {
        stratified(&self.strata, count, seed).map(|groups| self.rows_of(&groups))
    }

    /// As [`holdout`], with that share of the groups.
    pub fn holdout(&self, share: f64, seed: u64) -> Split {
        self.rows_of(&holdout(&self.strata, share, seed))
    }

    /// How many groups that holds out, whatever the seed.
    pub fn held_out(&self, share: f64) -> usize {
        holdout(&self.strata, share, 0).test.len()
    }

    fn rows_of(&self, groups: &Split) -> Split {
        let mut held = vec![false; self.strata.len()];
        groups.test.iter().for_each(|&group| held[group] = true);
        split(self.of_row.len(), |row| held[self.of_row[row]])
    }
}

/// Up to `most` folds for choosing a setting, each with both classes on both sides. They split the
/// rows of positive weight, and number those from 0. There are none if nothing can be held out.
pub fn for_tuning(data: &DatasetView, ids: Option<&[u32]>, most: usize, seed: u64) -> Vec<Split> {
    let counted = || (0..data.rows()).filter(|&row| data.weight(row) > 0.0);
    let labels = Vec::from_iter(counted().map(|row| data.labels()[row]));
    let ids = ids.map(|ids| Vec::from_iter(counted().map(|row| ids[row])));
    let groups = Groups::new(&labels, ids.as_deref());
    let has_both = |rows: &[usize]| rows.iter().any(|&row| labels[row] != labels[rows[0]]);
    let folds = groups.stratified(groups.spreads().fold(most, usize::min), seed);
    folds.filter(|fold| has_both(&fold.train) && has_both(&fold.test)).collect()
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
