//! Rows that may have missing values.

use std::borrow::Cow;

use anyhow::Result;
use marginlab_core::Dataset;

/// A data set, and where its values are missing. Those are filled in only once it is known which
/// rows are for training.
#[derive(Clone, Debug)]
pub struct Examples {
    /// The rows, with a stored zero for each missing value.
    pub data: Dataset,
    /// The row and the feature of each missing value, in order.
    pub gaps: Vec<(usize, usize)>,
}

impl From<Dataset> for Examples {
    fn from(data: Dataset) -> Self {
        Self { data, gaps: Vec::new() }
    }
}

impl Examples {
    /// The given rows, which must rise.
    pub fn select(&self, rows: &[usize]) -> Self {
        let gaps = self
            .gaps
            .iter()
            .filter_map(|&(row, feature)| Some((rows.binary_search(&row).ok()?, feature)));
        Self { data: self.data.select(rows), gaps: gaps.collect() }
    }

    /// Each feature's mean over the rows that have it.
    pub fn means(&self) -> Vec<f64> {
        let mut means = vec![0.0; self.data.features()];
        self.data.iter().for_each(|(row, _)| row.add_to(&mut means, 1.0));
        let mut present = vec![self.data.rows(); means.len()];
        self.gaps.iter().for_each(|&(_, feature)| present[feature] -= 1);
        means.iter().zip(present).map(|(sum, present)| sum / present.max(1) as f64).collect()
    }

    /// The rows with `means` in place of the missing values. It is called only if there are any.
    pub fn filled(&self, means: impl FnOnce() -> Vec<f64>) -> Result<Cow<'_, Dataset>> {
        if self.gaps.is_empty() {
            return Ok(Cow::Borrowed(&self.data));
        }
        let (means, mut gaps) = (means(), self.gaps.iter().peekable());
        let fill = |row, feature, value| {
            gaps.next_if_eq(&&(row, feature)).map_or(value, |_| means[feature])
        };
        Ok(Cow::Owned(self.data.clone().map_values(fill)?))
    }
}
