//! Which features are factorised, and which are left to conjugate gradients.
//!
//! The heaviest few come first. A larger block is taken only once conjugate gradients cost more
//! than it would, so the time changes smoothly with the data's size.

use crate::Matrix;
use crate::normal::{Cholesky, DenseCholesky, MAX_FACTOR, ORDERING_WORK, SparseCholesky};
use crate::watch::{Watch, flop_work};

/// Speed only. With up to so many pairs of features in a row for each value, ordering is cheap.
const FEW_PAIRS: f64 = 6.0;
/// Speed only. Costs are known only to within about this factor. The first block costs so many passes;
/// all features are factorised if that costs at most so many times the next block; and a larger block
/// is taken once conjugate gradients have cost so many times as much.
const LEEWAY: f64 = 4.0;

/// The columns of the rows X, split as (E, R, S).
pub(super) struct Partition<'a> {
    /// E: the features that are factorised.
    pub block: Matrix<'a>,
    /// Their original numbers, unless they are all the features.
    pub block_features: Option<Vec<u32>>,
    pub cholesky: Cholesky,
    /// R: the other features that rows share, if there are any.
    pub rest: Option<Rest>,
    /// Each row's squared norm in R and in S, the features that no other row has.
    pub outside_block: Vec<f64>,
}

pub(super) struct Rest {
    pub rows: Matrix<'static>,
    pub squared_norms: Vec<f64>,
}

/// Hands out ever more exact partitions.
pub(super) struct Partitions<'a> {
    data: &'a Matrix<'a>,
    watch: &'a Watch<'a>,
    /// The features that rows share, the heaviest first.
    ranked: Vec<u32>,
    /// Each row's squared norm in the other features.
    unshared: Vec<f64>,
    /// The number of features in the next block.
    next_block: usize,
    /// The pairs of features within a row, over all rows: the work of forming the whole matrix.
    pairs: f64,
    whole: Whole,
}

/// The factorisation of all shared features.
enum Whole {
    Unknown,
    Sparse(Box<SparseCholesky>),
    /// The sparse one would be no cheaper, or too large.
    Dense,
}

impl<'a> Partitions<'a> {
    pub fn new(data: &'a Matrix<'a>, watch: &'a Watch<'a>) -> Self {
        let lengths = (0..data.rows()).map(|row| data.row(row).values().len() as f64);
        let pairs = lengths.map(|length| length * (length + 1.0) / 2.0).sum();
        let (ranked, unshared, next_block, whole) = if data.is_sparse() {
            let (ranked, unshared) = rank_features(data);
            let work = LEEWAY * data.pass_work();
            let block = (3.0 * work / flop_work(1.0)).cbrt() as usize;
            (ranked, unshared, block.min(MAX_FACTOR.isqrt()), Whole::Unknown)
        } else {
            (
                (0..data.features() as u32).collect(),
                vec![0.0; data.rows()],
                data.features(),
                Whole::Dense,
            )
        };
        watch.spend(2.0 * data.pass_work());
        Self { data, watch, ranked, unshared, next_block, pairs, whole }
    }

    pub fn first(&mut self) -> Partition<'a> {
        self.foreseen_work();
        self.take()
    }

    /// The work of factorising all features, if that is cheap to find out. It is infinite if the
    /// factor would be too large.
    pub fn foreseen_work(&mut self) -> Option<f64> {
        (self.pairs <= FEW_PAIRS * self.data.stored_values() as f64).then(|| {
            self.analyse();
            self.whole_work()
        })
    }

    /// The next partition, if it is worth taking after a solve that took so much `work` without it.
    pub fn next(&mut self, work: f64) -> Option<Partition<'a>> {
        let entries = self.pairs.min((self.ranked.len() as f64).powi(2) / 2.0);
        if ORDERING_WORK * entries <= LEEWAY * work {
            self.analyse();
        }
        let price = if self.is_whole_next() {
            self.whole_work()
        } else {
            LEEWAY * self.dense_work(self.next_block)
        };
        (price <= work).then(|| self.take())
    }

    /// Infinite if the block is too large.
    fn dense_work(&self, features: usize) -> f64 {
        if self.data.is_sparse() && features.saturating_mul(features) > MAX_FACTOR {
            return f64::INFINITY;
        }
        DenseCholesky::work(features) + self.pairs
    }

    fn whole_work(&self) -> f64 {
        match &self.whole {
            Whole::Sparse(sparse) => sparse.work + self.pairs,
            Whole::Unknown | Whole::Dense => self.dense_work(self.ranked.len()),
        }
    }

    fn is_whole_next(&self) -> bool {
        self.whole_work() <= LEEWAY * self.dense_work(self.next_block)
            || self.next_block >= self.ranked.len()
    }

    fn analyse(&mut self) {
        if matches!(self.whole, Whole::Unknown) {
            let shared = self.ranked.len();
            self.whole = match SparseCholesky::analyse(&self.heaviest(shared).0, self.watch) {
                Some(sparse) if sparse.work + self.pairs < self.dense_work(shared) => {
                    Whole::Sparse(Box::new(sparse))
                }
                Some(_) | None => Whole::Dense,
            };
        }
    }

    fn take(&mut self) -> Partition<'a> {
        let shared = self.ranked.len();
        let (size, cholesky) = if !self.is_whole_next() {
            (self.next_block, Cholesky::Dense(DenseCholesky::new(self.next_block)))
        } else if let Whole::Sparse(sparse) = std::mem::replace(&mut self.whole, Whole::Dense) {
            (shared, Cholesky::Sparse(sparse))
        } else {
            (shared, Cholesky::Dense(DenseCholesky::new(shared)))
        };
        self.next_block *= 2;
        let (block, block_features) = self.heaviest(size);
        let mut outside_block = self.unshared.clone();
        let rest = (size < shared).then(|| {
            let mut features = self.ranked[size..].to_vec();
            features.sort_unstable();
            let rows = self.data.select_features(&features);
            let squared_norms = rows.squared_norms();
            crate::vector::add_scaled(&mut outside_block, 1.0, &squared_norms);
            Rest { rows, squared_norms }
        });
        self.watch.spend(4.0 * self.data.pass_work());
        Partition { block, block_features, cholesky, rest, outside_block }
    }

    /// The rows in their `count` heaviest features, and which those are, unless they are all.
    fn heaviest(&self, count: usize) -> (Matrix<'a>, Option<Vec<u32>>) {
        if count == self.data.features() {
            return (self.data.view(), None);
        }
        let mut features = self.ranked[..count].to_vec();
        features.sort_unstable();
        (self.data.select_features(&features), Some(features))
    }
}

/// The shared features, by how strongly they couple rows, and each row's squared norm in the others.
fn rank_features(data: &Matrix) -> (Vec<u32>, Vec<f64>) {
    // A feature's squares, without the largest: that one only adds to the diagonal of X·Xᵀ.
    let mut squares = vec![(0.0, 0.0f64); data.features()];
    for row in 0..data.rows() {
        data.row(row).update(&mut squares, |(others, largest), x| {
            *others += largest.min(x * x);
            *largest = largest.max(x * x);
        });
    }
    let unshared = data.each_row(|row| {
        let mut sum = 0.0;
        data.row(row).for_each(|feature, x| sum += f64::from(squares[feature].0 == 0.0) * x * x);
        sum
    });
    let mut ranked = Vec::from_iter(
        squares.iter().map(|pair| pair.0).zip(0..).filter(|&(others, _)| others > 0.0),
    );
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    (ranked.into_iter().map(|(_, feature)| feature).collect(), unshared)
}
