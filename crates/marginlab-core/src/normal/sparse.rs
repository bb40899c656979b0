//! The normal matrix of sparse rows, ordered by minimum degree. On one-hot features it hardly
//! fills in. Its size is known before any of the factor is allocated.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::perm::PermRef;
use faer::sparse::linalg::amd;
use faer::sparse::linalg::cholesky::{
    LltRef, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMat};
use faer::{Conj, MatMut, Par, Side};

use super::{MAX_FACTOR, Ridge};
use crate::watch::{Watch, flop_work};
use crate::{Matrix, Row};

/// Memory. The most entries in the matrix's own lower triangle.
const MAX_ENTRIES: usize = MAX_FACTOR / 4;
/// Speed only. The work of ordering, for each entry of the matrix.
pub(crate) const ORDERING_WORK: f64 = 40.0;
/// Speed only. The work of a factorisation for each entry of the matrix, and of its factor.
const ENTRY_WORK: f64 = 6.0;

pub(crate) struct SparseCholesky {
    /// Of the lower triangle. The bias is the last column.
    pattern: SymbolicSparseColMat<u32>,
    columns: Columns,
    symbolic: SymbolicCholesky<u32>,
    factor: Vec<f64>,
    scratch: Option<MemBuffer>,
    /// Of one factorisation, without that of forming the matrix.
    pub work: f64,
}

/// Where each feature is stored.
struct Columns {
    starts: Vec<usize>,
    /// A row, and the feature's place in it.
    entries: Vec<(u32, u32)>,
}

impl Columns {
    fn new(rows: &Matrix) -> Self {
        let mut starts = vec![0; rows.features() + 2];
        (0..rows.rows())
            .for_each(|row| rows.row(row).for_each(|feature, _| starts[feature + 2] += 1));
        (1..starts.len()).for_each(|feature| starts[feature] += starts[feature - 1]);
        let mut entries = vec![(0, 0); rows.stored_values()];
        for row in 0..rows.rows() {
            let mut place = 0;
            rows.row(row).for_each(|feature, _| {
                entries[starts[feature + 1]] = (row as u32, place);
                starts[feature + 1] += 1;
                place += 1;
            });
        }
        Self { starts, entries }
    }

    /// The rows that have `feature`, each from that feature on.
    #[inline(always)]
    fn tails<'a>(
        &'a self,
        rows: &'a Matrix,
        feature: usize,
    ) -> impl Iterator<Item = (usize, Row<'a>)> {
        let entries = &self.entries[self.starts[feature]..self.starts[feature + 1]];
        entries
            .iter()
            .map(|&(row, place)| (row as usize, rows.row(row as usize).sparse_tail(place as usize)))
    }
}

impl SparseCholesky {
    /// None if the matrix or its factor would be too large.
    pub fn analyse(rows: &Matrix, watch: &Watch) -> Option<Self> {
        let columns = Columns::new(rows);
        let pattern = pattern(rows, &columns, watch)?;
        let (size, entries) = (pattern.nrows(), pattern.row_idx().len());
        let (mut order, mut inverse) = (vec![0; size], vec![0; size]);
        let mut scratch = MemBuffer::new(amd::order_scratch::<u32>(size, entries));
        let stack = MemStack::new(&mut scratch);
        let counts =
            amd::order(&mut order, &mut inverse, pattern.as_ref(), Default::default(), stack)
                .ok()?;
        drop(scratch);
        watch.spend(ORDERING_WORK * entries as f64);
        if counts.n_div > MAX_FACTOR as f64 {
            return None;
        }
        let order = SymmetricOrdering::Custom(PermRef::new_checked(&order, &inverse, size));
        let symbolic =
            factorize_symbolic_cholesky(pattern.as_ref(), Side::Lower, order, Default::default())
                .ok()?;
        let work = flop_work(2.0 * counts.n_mult_subs_ldl)
            + ENTRY_WORK * (entries + symbolic.len_val()) as f64;
        (symbolic.len_val() <= MAX_FACTOR).then(|| Self {
            pattern,
            columns,
            symbolic,
            factor: Vec::new(),
            scratch: None,
            work,
        })
    }

    /// False if a pivot was not positive.
    pub(super) fn factorise(
        &mut self,
        rows: &Matrix,
        weights: &[f64],
        ridge: Ridge,
        damping: f64,
        watch: &Watch,
    ) -> bool {
        let values = self.assemble(rows, weights, ridge, damping, watch);
        self.factor.resize(self.symbolic.len_val(), 0.0);
        let scratch = self.scratch.get_or_insert_with(|| {
            MemBuffer::new(StackReq::or(
                self.symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()),
                self.symbolic.solve_in_place_scratch::<f64>(1, Par::Seq),
            ))
        });
        let factorised = self.symbolic.factorize_numeric_llt(
            &mut self.factor,
            SparseColMatRef::new(self.pattern.as_ref(), &values),
            Side::Lower,
            Default::default(),
            Par::Seq,
            MemStack::new(scratch),
            Default::default(),
        );
        watch.spend(self.work);
        factorised.is_ok()
    }

    fn assemble(
        &self,
        rows: &Matrix,
        weights: &[f64],
        ridge: Ridge,
        damping: f64,
        watch: &Watch,
    ) -> Vec<f64> {
        let bias = rows.features();
        let (mut values, mut column) =
            (Vec::with_capacity(self.pattern.row_idx().len()), vec![0.0; bias + 1]);
        for feature in 0..bias {
            let (mut with_bias, mut work) = (0.0, 0.0);
            for (row, tail) in self.columns.tails(rows, feature) {
                let factor = weights[row] * tail.values()[0];
                tail.add_to(&mut column, factor);
                with_bias += factor;
                work += tail.values().len() as f64 + ENTRY_WORK;
            }
            (column[feature], column[bias]) =
                (ridge.entry(column[feature], false, damping), with_bias);
            values.extend(
                self.pattern
                    .row_idx_of_col(feature)
                    .map(|below| std::mem::take(&mut column[below])),
            );
            watch.spend(work);
        }
        values.push(ridge.entry(weights.iter().sum(), true, damping));
        values
    }

    /// The number of values in L.
    pub fn values(&self) -> usize {
        self.symbolic.len_val()
    }

    pub fn solve(&mut self, values: &mut [f64]) {
        let scratch = self.scratch.as_mut().expect("the matrix was factorised");
        let size = values.len();
        LltRef::new(&self.symbolic, &self.factor).solve_in_place_with_conj(
            Conj::No,
            MatMut::from_column_major_slice_mut(values, size, 1),
            Par::Seq,
            MemStack::new(scratch),
        );
    }
}

/// Which features share a row.
fn pattern(rows: &Matrix, columns: &Columns, watch: &Watch) -> Option<SymbolicSparseColMat<u32>> {
    let bias = rows.features();
    let (mut starts, mut below, mut last_seen_in) = (vec![0], Vec::new(), vec![usize::MAX; bias]);
    for feature in 0..bias {
        let start = below.len();
        below.push(feature as u32);
        last_seen_in[feature] = feature;
        for (_, tail) in columns.tails(rows, feature) {
            tail.for_each(|other, _| {
                if std::mem::replace(&mut last_seen_in[other], feature) != feature {
                    below.push(other as u32);
                }
            });
            watch.spend(tail.values().len() as f64 + ENTRY_WORK);
        }
        below[start..].sort_unstable();
        below.push(bias as u32);
        if below.len() > MAX_ENTRIES || watch.is_stopped() {
            return None;
        }
        starts.push(below.len() as u32);
    }
    below.push(bias as u32);
    starts.push(below.len() as u32);
    Some(SymbolicSparseColMat::new_checked(bias + 1, bias + 1, starts, None, below))
}
