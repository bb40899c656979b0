//! How much a group's runs really tell: what they share is counted once.

use foldhash::HashMap;

use super::design::{self, Source};
use super::intervals::{ERROR_RATE, ROUNDING, Sampling, SignTest, effective_count};
use super::{Estimate, Measure, Quantity};

/// A group's values, gathered into observations.
pub(super) struct Observations {
    /// The observation of each value that is not null.
    pub of_value: Vec<u32>,
    /// The number of values in each.
    pub sizes: Vec<f64>,
    /// What splits of one file have in common adds this multiple of the variance between them.
    pub overlap: f64,
}

impl Measure<'_> {
    pub(super) fn observations(&self, entries: &[(usize, f64)]) -> Observations {
        let design = self.table.design();
        let [setting, update, file] =
            ["setting", "update", "file"].map(|name| self.table.column(name));
        // Where every trial has the same rows and gives the same value, the first stands for all.
        let repeat_of = |row| (design.cell(row).row, setting.identity(row), update.identity(row));
        let mut repeats = HashMap::default();
        for &(row, value) in entries.iter().filter(|entry| design.cell(entry.0).is_fixed) {
            let (first, sample) =
                repeats.entry(repeat_of(row)).or_insert((value, Some(design.sample(row))));
            if value != *first {
                *sample = None;
            }
        }

        let samples = Vec::from_iter(entries.iter().map(|&(row, _)| {
            let repeated =
                if design.cell(row).is_fixed { repeats[&repeat_of(row)].1 } else { None };
            repeated.unwrap_or(design.sample(row))
        }));
        // Mostly the samples come one after another, and need no hashing.
        let of_value = if samples.is_sorted() {
            let runs = samples.chunk_by(|a, b| a == b).zip(0..);
            runs.flat_map(|(run, place)| std::iter::repeat_n(place, run.len())).collect()
        } else {
            design::number(samples.into_iter(), entries.len())
        };

        let (mut sizes, mut overlaps) = (Vec::new(), HashMap::<u64, f64>::default());
        for (&(row, _), &place) in entries.iter().zip(&of_value) {
            if place as usize == sizes.len() {
                sizes.push(0.0);
                if let Source::Splits { test_per_row, .. } = design.cell(row).source {
                    *overlaps.entry(file.identity(row)).or_default() += self.overlap(test_per_row);
                }
            }
            sizes[place as usize] += 1.0;
        }
        Observations { of_value, sizes, overlap: overlaps.into_values().fold(0.0, f64::max) }
    }

    /// Over J splits of a file, a mean has the variance s²·(1/J + this).
    fn overlap(&self, test_per_row: f64) -> f64 {
        match self.quantity {
            // Nadeau and Bengio's.
            Quantity::Rate | Quantity::ClassRate | Quantity::Effort | Quantity::Time => {
                test_per_row
            }
            // The delete-d jackknife's, for what is measured on the training rows themselves.
            Quantity::TrainingRate | Quantity::Plain => 1.0 / test_per_row,
        }
    }

    /// For a rate on splits of a file, how many of the file's rows it rests on.
    pub(super) fn rows_behind(&self, row: usize) -> Option<f64> {
        let Source::Splits { rows, .. } = self.table.design().cell(row).source else { return None };
        let count = |name| self.table.column(name).number(row);
        let rows = match (self.quantity, self.divisor, &self.pair) {
            (Quantity::Rate | Quantity::TrainingRate, None, None) => rows,
            (Quantity::ClassRate, None, None) => {
                rows * count("rarest_test_rows") / count("test_rows")
            }
            _ => f64::NAN,
        };
        rows.is_finite().then_some(rows)
    }

    /// The standard error of a row's value from the luck of a file that no trial varies, and so no
    /// number of trials averages out. NaN where the table cannot tell.
    pub(super) fn file_noise(&self, row: usize) -> f64 {
        let (rate, other) = (self.of.number(row), self.partner(row).map(|row| self.of.number(row)));
        // The variance of one row's loss. Two learners may err on the same rows, or on different ones.
        let [least, most] = other.map_or([rate * (1.0 - rate); 2], |other| {
            let difference = (rate - other).abs();
            [difference, (rate + other).min(2.0 - rate - other)]
                .map(|share| share - difference.powi(2))
        });
        let count = |name| self.table.column(name).number(row);
        let variance = match (self.table.design().cell(row).source, self.quantity, self.divisor) {
            // Stratified splits all have the file's class shares, so they do not show that luck.
            (Source::Splits { rows, .. }, Quantity::Rate | Quantity::TrainingRate, None) => {
                least / rows
            }
            (Source::TestFile, Quantity::Rate, None) => most / count("test_rows"),
            (Source::TestFile, Quantity::ClassRate, None) => most / count("rarest_test_rows"),
            (Source::TestFile, of, Some(over)) if of.is_tested() || over.is_tested() => f64::NAN,
            _ => 0.0,
        };
        variance.abs().sqrt()
    }
}

impl Observations {
    pub fn effective_count(&self) -> f64 {
        effective_count(self.sizes.iter().copied())
    }

    pub fn bare(&self, value: f64) -> Estimate {
        Estimate { observations: self.sizes.len(), ..Estimate::bare(value, self.of_value.len()) }
    }

    /// The estimate that varies so between observations, with what they all share added.
    pub fn around(&self, value: f64, between: Sampling, file_noise: f64) -> Estimate {
        let bare = self.bare(value);
        if self.sizes.len() < 2 || !between.variance.is_finite() || file_noise.is_nan() {
            return bare;
        }
        if is_rounding(between, value) {
            // With no spread there is no interval, but many samples that agree are evidence.
            let p_value = SignTest(self.sizes.len()).p_value(0);
            let is_unanimous = self.overlap == 0.0 && file_noise == 0.0 && p_value <= ERROR_RATE;
            let p_value = if is_unanimous && value != 0.0 { p_value } else { 1.0 };
            return Estimate { is_unanimous, p_value, ..bare };
        }
        let variance = between.variance * (1.0 + self.overlap) + file_noise.powi(2);
        let sampling = Sampling { variance, ..between };
        Estimate {
            interval: Some(sampling.interval(value)),
            p_value: sampling.p_value(value),
            ..bare
        }
    }
}

pub(super) fn is_rounding(sampling: Sampling, value: f64) -> bool {
    sampling.variance.sqrt() <= ROUNDING * value.abs()
}
