//! The values that a query picks, and which of them are plain measurements.

use foldhash::{HashMap, HashSet};

use super::design::Source;
use super::{Column, Group, Limit, Numeric, Quantity, Query, Role, Storage, Table};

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
    pub(super) of: &'a Column,
    status: &'a Column,
    separable: &'a Column,
    pub(super) quantity: Quantity,
    pub(super) divisor: Option<Quantity>,
    partners: HashMap<usize, usize>,
    /// What the values cannot pass, and so no interval should.
    pub(super) range: (f64, f64),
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

impl<'a> Measure<'a> {
    pub(super) fn new(table: &'a Table, query: &Query, all: Group) -> Self {
        let quantity = table.quantity(&query.of);
        let divisor = query.over.as_ref().map(|over| table.quantity(over));
        let is_rate = divisor.is_none() && quantity.is_rate();
        // What a learner achieves, such as a margin, may be negative although none of these is.
        let is_signed = table.field(&query.of).is_none_or(|field| {
            (field.role, field.quantity, field.storage)
                == (Role::Outcome, Quantity::Plain, Storage::Float)
        });
        let is_positive = !is_signed && all.values().all(|value| value >= 0.0);
        let low = if is_positive { 0.0 } else { f64::NEG_INFINITY };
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

    /// `by`, with `setting` added if a group would otherwise mix learners at one value of the
    /// columns `within`. If one of those is a setting's own axis, such as the budget, a group must
    /// run along it, so the algorithm and the other axes are added instead.
    pub fn apart<'b>(&self, by: &[&'b str], within: &[&str]) -> Vec<&'b str>
    where
        'a: 'b,
    {
        let varies = |name: &str, by: &[&str]| {
            let in_group = |group: &Group| group.varies(self.table, name);
            in_group(&self.all)
                && self.all.split(self.table, &[by, within].concat()).iter().any(in_group)
        };
        let axes = self.table.fields().filter(|field| field.role == Role::SettingAxis);
        let axes = Vec::from_iter(axes.map(|field| field.name.as_str()));
        let mut finer = by.to_vec();
        if within.iter().any(|name| axes.contains(name)) {
            for name in ["algorithm"].into_iter().chain(axes) {
                if varies(name, &finer) {
                    finer.push(name);
                }
            }
        }
        if !varies("setting", &finer) {
            return finer;
        }
        by.iter().copied().filter(|&name| name != "algorithm").chain(["setting"]).collect()
    }

    /// The axes of the grid that vary within some group of `by`, and so are averaged over.
    pub fn pooled(&self, by: &[&str]) -> Vec<&'a str> {
        let design = self.table.design();
        let cells_of = |group: &Group| {
            let runs = group.0.chunk_by(|a, b| design.cell(a.0).row == design.cell(b.0).row);
            let rows = HashSet::from_iter(runs.map(|run| design.cell(run[0].0).row));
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
