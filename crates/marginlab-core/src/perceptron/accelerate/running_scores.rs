//! Every row's w·x, kept up to date through the columns. On very sparse data an update changes it
//! for few rows: those that share a feature with the row that was added.

use super::Accelerator;
use crate::costs::{Cost, Costs};
use crate::perceptron::rows::Rows;
use crate::simd::Kernel;
use crate::{DatasetView, Hyperplane, Label};

pub(in crate::perceptron) struct RunningScores {
    /// Each row's w·x, nearly, and the sum of the magnitudes that were rounded on the way to it.
    products: Vec<[f64; 2]>,
    /// Turns that sum into a bound on the difference from the row's own dot product.
    rounding: f64,
    /// For each feature, where its entries start in `rows` and `values`.
    starts: Vec<u32>,
    rows: Vec<u32>,
    values: Vec<f64>,
}

impl RunningScores {
    /// None, unless a typical update touches a small share of the values.
    pub fn new(data: &DatasetView) -> Option<Self> {
        if !data.is_sparse() || u32::try_from(data.rows()).is_err() {
            return None;
        }
        let mut starts = vec![0u32; data.features() + 1];
        data.iter().for_each(|(row, _)| row.for_each(|feature, _| starts[feature] += 1));
        let touched: f64 = starts.iter().map(|&rows| f64::from(rows).powi(2)).sum();
        if touched > data.rows() as f64 * data.stored_values() as f64 / 3.0 {
            return None;
        }
        Accelerator::RunningScores.note_use();
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let (mut rows, mut values) =
            (vec![0; data.stored_values()], vec![0.0; data.stored_values()]);
        for index in (0..data.rows()).rev() {
            data.row(index).for_each(|feature, value| {
                starts[feature] -= 1;
                (rows[starts[feature] as usize], values[starts[feature] as usize]) =
                    (index as u32, value);
            });
        }
        // Each step here rounds a product, a sum and a weight; the dot product rounds each term
        // at most once for each value in the row.
        let longest = data.iter().map(|(row, _)| row.values().len()).max().unwrap_or(0);
        let rounding = (longest + 8) as f64 * f64::EPSILON;
        Some(Self { products: vec![[0.0; 2]; data.rows()], rounding, starts, rows, values })
    }

    /// Follows `plane`, which has just been updated on the row `added`.
    #[inline(always)]
    pub fn follow(&mut self, data: &DatasetView, plane: &Hyperplane, added: usize) {
        data.row(added).for_each(|feature, value| {
            let step = data.sign(added) * value;
            let size = step.abs() + plane.weights[feature].abs();
            let range = self.starts[feature] as usize..self.starts[feature + 1] as usize;
            for (&row, &x) in self.rows[range.clone()].iter().zip(&self.values[range]) {
                let [product, magnitude] = &mut self.products[row as usize];
                *product += step * x;
                // The last term covers underflow.
                *magnitude += product.abs() + size * x.abs() + 1e-290;
            }
        });
    }

    /// Lists the rows that may have the least y·score, rising. Of those that no update has touched
    /// it lists one for each class, since they tie.
    #[inline(always)]
    pub fn list_least(&self, data: &DatasetView, plane: &Hyperplane, candidates: &mut Vec<usize>) {
        let (mut ceiling, mut untouched) = (f64::INFINITY, [false; 2]);
        candidates.clear();
        for (row, (&[product, magnitude], &label)) in
            self.products.iter().zip(data.labels()).enumerate()
        {
            let margin = label.sign() * (product + plane.bias);
            let doubt = self.rounding * (magnitude + plane.bias.abs());
            if margin - doubt <= ceiling {
                ceiling = ceiling.min(margin + doubt);
                let seen = &mut untouched[usize::from(label == Label::Positive)];
                if magnitude > 0.0 || !std::mem::replace(seen, true) {
                    candidates.push(row);
                }
            }
        }
    }

    #[inline(always)]
    pub fn errors(
        &self,
        kernel: impl Kernel,
        rows: &Rows,
        costs: &Costs,
        plane: &Hyperplane,
    ) -> Cost {
        let data = rows.data;
        let in_doubt = |[product, magnitude]: [f64; 2]| {
            (product + plane.bias).abs() < self.rounding * magnitude
        };
        let is_surely_wrong = |entry: [f64; 2], label: Label| {
            ((entry[0] + plane.bias > 0.0) != (label == Label::Positive)) & !in_doubt(entry)
        };
        let (mut errors, mut doubts) = (0, 0);
        for (&entry, &label) in self.products.iter().zip(data.labels()) {
            errors += usize::from(is_surely_wrong(entry, label));
            doubts += usize::from(in_doubt(entry));
        }
        let doubtful = (0..data.rows()).filter(|&row| in_doubt(self.products[row])).take(doubts);
        let sure =
            (0..data.rows()).filter(|&row| is_surely_wrong(self.products[row], data.labels()[row]));
        let sure = if costs.are_equal() { errors as Cost } else { costs.total(sure) };
        sure + costs.total(doubtful.filter(|&row| rows.is_error(kernel, plane, row)))
    }
}
