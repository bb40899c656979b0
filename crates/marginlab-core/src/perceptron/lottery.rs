//! How the random order draws rows: each alike, or in proportion to its weight.

use rand::RngExt;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedAliasIndex;

use crate::DatasetView;
use crate::random::Rng;

/// Drawing by weight is the textbook's virtual copying: a row of weight 3 comes up as often as
/// three copies of it would.
pub(super) struct Lottery<'a> {
    rows: usize,
    /// None if all rows are alike, so that equal weights change no draw.
    weighted: Option<(&'a [f64], WeightedAliasIndex<f64>)>,
}

impl<'a> Lottery<'a> {
    /// Only a perceptron that `heeds_weights` draws by them.
    pub fn new(data: &'a DatasetView, heeds_weights: bool) -> Self {
        let differ = |weights: &&[f64]| weights.iter().any(|&weight| weight != weights[0]);
        let weighted = data.weights().filter(|_| heeds_weights).filter(differ).map(|weights| {
            let table = WeightedAliasIndex::new(weights.to_vec());
            (weights, table.expect("a data set's weights are checked"))
        });
        Self { rows: data.rows(), weighted }
    }

    /// Any row.
    #[inline(always)]
    pub fn draw(&self, rng: &mut Rng) -> usize {
        match &self.weighted {
            None => below(self.rows, rng),
            Some((_, table)) => table.sample(rng),
        }
    }

    /// One of these rows, unless there are none.
    pub fn draw_among(&self, rows: &[usize], rng: &mut Rng) -> Option<usize> {
        let &last = rows.last()?;
        let Some((weights, _)) = &self.weighted else { return Some(rows[below(rows.len(), rng)]) };
        let mut rest = rng.random::<f64>() * rows.iter().map(|&row| weights[row]).sum::<f64>();
        let reached = rows.iter().copied().find(|&row| {
            rest -= weights[row];
            rest < 0.0
        });
        Some(reached.unwrap_or(last))
    }
}

/// What `rand` draws for a `usize`, with the choice of its width inlined.
#[inline(always)]
fn below(limit: usize, rng: &mut Rng) -> usize {
    match u32::try_from(limit) {
        Ok(limit) => rng.random_range(0..limit) as usize,
        Err(_) => rng.random_range(0..limit as u64) as usize,
    }
}
