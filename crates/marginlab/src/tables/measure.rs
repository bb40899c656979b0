//! The summary step: a group's values become one estimate, with an interval that respects what
//! its runs share.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::design::Source;
use super::intervals::{ERROR_RATE, ROUNDING, Sampling, Share, SignTest, effective_count};
use super::{Column, Estimate, Group, Limit, Numeric, Quantity, Query, Statistic, Table};

/// One value for each of some rows of a table.
#[derive(Clone)]
pub struct Measure<'a> {
    /// The table.
    pub table: &'a Table,
    /// What the values are, in words.
    pub label: String,
    /// For a paired difference, the two settings, in words.
    pub pair: Option<[String; 2]>,
    /// All the rows. Of a paired difference, those of the first setting.
    pub all: Group,
    of: &'a Column,
    status: &'a Column,
    separable: &'a Column,
    quantity: Quantity,
    divisor: Option<Quantity>,
    partners: HashMap<usize, usize>,
    /// What the values cannot pass, and so no interval should.
    range: (f64, f64),
}

/// What became of a group's runs, or of its pairs of runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them.
    pub runs: usize,
    /// Those that were cut short, so that their values are only limits.
    pub capped: usize,
    /// Those that have no value because a learner failed.
    pub failed: usize,
    /// Those that have no value for another reason.
    pub missing: usize,
}

/// A group's values, gathered into observations.
pub(super) struct Observations {
    /// The observation of each value that is not null.
    pub of_value: Vec<usize>,
    /// The number of values in each.
    pub sizes: Vec<f64>,
    /// What splits of one file have in common adds this multiple of the variance between them.
    pub overlap: f64,
}

impl<'a> Measure<'a> {
    pub(super) fn new(table: &'a Table, query: &Query, all: Group) -> Self {
        let quantity = table.quantity(&query.of);
        let divisor = query.over.as_ref().map(|over| table.quantity(over));
        let is_rate = divisor.is_none() && quantity.is_rate();
        let low = if all.values().all(|value| value >= 0.0) { 0.0 } else { f64::NEG_INFINITY };
        Self {
            table,
            label: query.label(table),
            pair: None,
            all,
            of: table.column(&query.of),
            status: table.column("status"),
            separable: table.column("separable"),
            quantity,
            divisor,
            partners: HashMap::default(),
            range: (low, if is_rate { 1.0 } else { f64::INFINITY }),
        }
    }

    pub(super) fn paired(self, pair: [String; 2], partners: HashMap<usize, usize>) -> Self {
        Self { pair: Some(pair), partners, range: (-self.range.1, self.range.1), ..self }
    }

    /// In a paired difference, the second setting's row on the same data.
    pub fn partner(&self, row: usize) -> Option<usize> {
        self.partners.get(&row).copied()
    }

    /// Whether the values are truths, whose mean is a share.
    pub fn is_share(&self) -> bool {
        matches!(self.of, Column::Numbers(Numeric::Boolean, _))
            && self.divisor.is_none()
            && self.pair.is_none()
    }

    /// Whether a quantity is only a lower limit in this row, because the run was cut short.
    pub(super) fn is_cut(&self, quantity: Quantity, row: usize) -> bool {
        let ended = |status| self.status.text(row) == Some(status);
        match quantity {
            Quantity::Effort => ended("capped") || ended("stopped"),
            Quantity::Time => {
                ended("stopped") || (ended("capped") && self.separable.number(row) != 0.0)
            }
            Quantity::Plain | Quantity::Rate | Quantity::ClassRate | Quantity::TrainingRate => {
                false
            }
        }
    }

    /// Whether a row's value is a measurement, or only a limit.
    pub fn limit(&self, row: usize) -> Limit {
        let of = |quantity, row| {
            if self.is_cut(quantity, row) { Limit::AtLeast } else { Limit::Measured }
        };
        let of_run = |row| {
            let divisor = self.divisor.map_or(Limit::Measured, |divisor| of(divisor, row));
            of(self.quantity, row).and(divisor.reversed())
        };
        of_run(row).and(self.partner(row).map_or(Limit::Measured, of_run).reversed())
    }

    /// Counts the runs of a group that are no plain measurements.
    pub fn tally(&self, group: &Group) -> Tally {
        let has_failed = |row| self.status.text(row) == Some("failed");
        let mut tally = Tally { runs: group.0.len(), ..Tally::default() };
        for &(row, value) in &group.0 {
            if !value.is_nan() {
                tally.capped += usize::from(self.limit(row) != Limit::Measured);
            } else if has_failed(row) || self.partner(row).is_some_and(has_failed) {
                tally.failed += 1;
            } else {
                tally.missing += 1;
            }
        }
        tally
    }

    /// The statistic of a group's values that are not null. None if there are none.
    pub fn estimate(&self, group: &Group, statistic: Statistic) -> Option<Estimate> {
        let estimate = self.estimate_less(&Vec::from_iter(group.present()), statistic, None)?;
        // An end that a cap hides stays open.
        let (low, high) = self.range;
        Some(estimate.map(|value| if value.is_finite() { value.clamp(low, high) } else { value }))
    }

    /// By how much the values exceed another column's, in the runs that have both.
    pub fn excess(&self, group: &Group, column: &str, statistic: Statistic) -> Option<Estimate> {
        let reference = self.table.column(column);
        let entries = group.present().filter(|&(row, _)| reference.number(row).is_finite());
        self.estimate_less(&Vec::from_iter(entries), statistic, Some(reference))
    }

    fn estimate_less(
        &self,
        entries: &[(usize, f64)],
        statistic: Statistic,
        reference: Option<&Column>,
    ) -> Option<Estimate> {
        let level = |row| reference.map_or(0.0, |reference| reference.number(row));
        let observations = self.observations(entries);
        if self.is_share() && statistic == Statistic::Mean {
            let expected = statistic.of(entries.iter().map(|&(row, _)| level(row)))?;
            let found = statistic.of(entries.iter().map(|entry| entry.1))?;
            return Some(share(found, expected, &observations));
        }
        let entries = Vec::from_iter(entries.iter().map(|&(row, value)| (row, value - level(row))));
        let weight = 1.0 / entries.len() as f64;
        let file_noise = entries.iter().map(|&(row, _)| weight * self.file_noise(row)).sum();
        match statistic {
            Statistic::Mean => self.mean(
                &entries,
                &observations,
                file_noise,
                reference.is_none().then_some(self.range),
            ),
            Statistic::Median => self.median(&entries, &observations, file_noise),
        }
    }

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

        let mut sizes = IndexMap::<u32, f64, RandomState>::default();
        let mut overlaps = HashMap::<u64, f64>::default();
        let observation = |&(row, _): &(usize, f64)| {
            let repeated = repeats.get(&repeat_of(row)).and_then(|repeat| repeat.1);
            let entry = sizes.entry(repeated.unwrap_or(design.sample(row)));
            let place = entry.index();
            let size = entry.or_default();
            if let (0.0, Source::Splits { test_per_row, .. }) = (*size, design.cell(row).source) {
                *overlaps.entry(file.identity(row)).or_default() += self.overlap(test_per_row);
            }
            *size += 1.0;
            place
        };
        let of_value = entries.iter().map(observation).collect();
        let overlap = overlaps.into_values().fold(0.0, f64::max);
        Observations { of_value, sizes: sizes.into_values().collect(), overlap }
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

    fn mean(
        &self,
        entries: &[(usize, f64)],
        observations: &Observations,
        file_noise: f64,
        range: Option<(f64, f64)>,
    ) -> Option<Estimate> {
        let mean = Statistic::Mean.of(entries.iter().map(|entry| entry.1))?;
        let limit = entries.iter().fold(Limit::Measured, |all, entry| all.and(self.limit(entry.0)));
        let mut sampling = spread(entries, observations);
        if let Some((low, high)) = range.filter(|range| range.0 == 0.0) {
            sampling =
                sampling.bounded(if high - mean < mean - low { high - mean } else { low - mean });
        }
        let estimate = observations.around(mean, sampling, file_noise);
        let interval = match limit {
            Limit::Unknown => None,
            _ => estimate.interval.map(|interval| limit.open(interval)),
        };
        Some(Estimate { interval, limit, ..estimate })
    }

    /// A capped run counts as anywhere beyond its limit, so the median is a measurement for as
    /// long as such runs lie beyond it.
    fn median(
        &self,
        entries: &[(usize, f64)],
        observations: &Observations,
        file_noise: f64,
    ) -> Option<Estimate> {
        let ranges = entries.iter().map(|&(row, value)| self.limit(row).open((value, value)));
        let (mut lows, mut highs): (Vec<f64>, Vec<f64>) = ranges.unzip();
        let [least, most] = [&lows, &highs].map(|ends| Statistic::Median.of(ends.iter().copied()));
        let (value, limit) = match (least?, most?) {
            (least, most) if least == most => (least, Limit::Measured),
            (least, most) if most.is_finite() && (most < 0.0 || !least.is_finite()) => {
                (most, Limit::AtMost)
            }
            (least, _) if least.is_finite() => (least, Limit::AtLeast),
            _ => (Statistic::Median.of(entries.iter().map(|entry| entry.1))?, Limit::Unknown),
        };
        let estimate = Estimate { limit, ..observations.bare(value) };

        // The ranks are those for the observations, as if each had all its runs on one side.
        let (runs, test) = (entries.len(), SignTest(observations.effective_count() as usize));
        let sampling = spread(entries, observations);
        let shared = sampling.variance * observations.overlap + file_noise.powi(2);
        let is_blind = limit == Limit::Unknown
            || shared.is_nan()
            || (observations.overlap > 0.0 && is_rounding(sampling, value));
        let (Some(outside), false) = (test.outside(), is_blind) else { return Some(estimate) };
        let outside = outside * runs / test.0;
        let low = *lows.select_nth_unstable_by(outside, f64::total_cmp).1;
        let high = *highs.select_nth_unstable_by(runs - 1 - outside, f64::total_cmp).1;
        let against = usize::min(
            lows.iter().filter(|&&low| low <= 0.0).count(),
            highs.iter().filter(|&&high| high >= 0.0).count(),
        );
        let p_value = test.p_value((against * test.0).div_ceil(runs));
        if shared == 0.0 {
            return Some(Estimate { interval: Some((low, high)), p_value, ..estimate });
        }
        let t = sampling.quantile();
        let [below, above] = [value - low, high - value].map(|own| own.hypot(t * shared.sqrt()));
        let variance = (if value > 0.0 { below } else { above } / t).powi(2);
        let p_value =
            p_value.max(Sampling { variance, tails: [0.0; 2], ..sampling }.p_value(value));
        Some(Estimate { interval: Some((value - below, value + above)), p_value, ..estimate })
    }

    /// `by`, with `setting` added if a group would otherwise mix learners.
    pub fn apart<'b>(&self, by: &[&'b str], within: &[&str]) -> Vec<&'b str> {
        let mixes = |group: &Group| group.varies(self.table, "setting");
        let mut by = by.to_vec();
        if mixes(&self.all) && self.all.split(self.table, &[&by, within].concat()).iter().any(mixes)
        {
            by.retain(|&name| name != "algorithm");
            by.push("setting");
        }
        by
    }

    /// The axes of the grid that vary within some group of `by`, and so are averaged over.
    pub fn pooled(&self, by: &[&str]) -> Vec<&'a str> {
        let design = self.table.design();
        let cells_of = |group: &Group| {
            let rows = HashSet::from_iter(group.0.iter().map(|entry| design.cell(entry.0).row));
            Group(rows.into_iter().map(|row| (row, 0.0)).collect())
        };
        let groups = Vec::from_iter(self.all.split(self.table, by).iter().map(cells_of));
        let is_chosen = |axis: &str, row| match axis {
            "rows" => design.cell(row).has_chosen_rows,
            "test_rows" => design.cell(row).source == Source::Generator,
            _ => true,
        };
        let is_pooled = |axis: &&str| {
            groups.iter().any(|cells| {
                cells.varies(self.table, axis) && cells.0.iter().any(|cell| is_chosen(axis, cell.0))
            })
        };
        self.table.data_axes().into_iter().filter(is_pooled).collect()
    }
}

impl Observations {
    fn effective_count(&self) -> f64 {
        effective_count(self.sizes.iter().copied())
    }

    fn bare(&self, value: f64) -> Estimate {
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

fn is_rounding(sampling: Sampling, value: f64) -> bool {
    sampling.variance.sqrt() <= ROUNDING * value.abs()
}

/// How the mean varies between observations.
fn spread(entries: &[(usize, f64)], observations: &Observations) -> Sampling {
    let mean = Statistic::Mean.of(entries.iter().map(|entry| entry.1)).unwrap_or_default();
    let mut excesses = vec![0.0; observations.sizes.len()];
    for (&(_, value), &observation) in entries.iter().zip(&observations.of_value) {
        excesses[observation] += value - mean;
    }
    let sizes = observations.sizes.iter().copied();
    let without = excesses.iter().zip(sizes.clone());
    let without = without.map(|(excess, size)| -excess / (entries.len() as f64 - size));
    Sampling::jackknife(&Vec::from_iter(without), sizes)
}

/// By how much a share exceeds the `expected` one.
fn share(found: f64, expected: f64, observations: &Observations) -> Estimate {
    let bare = observations.bare(found - expected);
    if observations.sizes.len() < 2 {
        return bare;
    }
    let trials = observations.effective_count() / (1.0 + observations.overlap);
    let share = Share { successes: found * trials, failures: (1.0 - found) * trials };
    let (low, high) = share.interval();
    let interval = Some((low - expected, high - expected));
    Estimate { interval, p_value: share.p_value(expected), ..bare }
}
