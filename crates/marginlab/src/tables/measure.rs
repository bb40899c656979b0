//! The values that a query picks, and which of them are plain measurements.

use foldhash::{HashMap, HashSet};

use super::{Column, Group, Limit, Numeric, Population, Quantity, Query, Role, Storage, Table};

/// One value for each of some rows of a table.
#[derive(Clone)]
pub struct Measure<'a> {
    /// The table.
    pub table: &'a Table,
    /// What the values are, in words.
    pub label: String,
    /// For a paired difference, the two settings, in words.
    pub pair: Option<[String; 2]>,
    /// All the rows. Of a paired difference, those of one side, which stand for the pairs.
    pub all: Group,
    pub(super) of: &'a Column,
    /// The columns that a run's value is computed from.
    pub(super) inputs: Vec<String>,
    /// Other columns that a row must have.
    pub(super) needed: Vec<String>,
    pub(super) population: Population,
    pub(super) status: &'a Column,
    separable: &'a Column,
    pub(super) quantity: Quantity,
    pub(super) divisor: Option<Quantity>,
    partners: HashMap<usize, usize>,
    /// Whether the rows are those of the second side.
    is_reversed: bool,
    /// What the values cannot pass, and so no interval should.
    pub(super) range: (f64, f64),
}

impl<'a> Measure<'a> {
    pub(super) fn new(table: &'a Table, query: &Query, all: Group) -> Self {
        let quantity = table.quantity(&query.of);
        let divisor = query.over.as_ref().map(|over| table.quantity(over));
        let is_truth = matches!(table.column(&query.of), Column::Numbers(Numeric::Boolean, _));
        let is_rate = divisor.is_none() && (quantity.is_rate() || is_truth);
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
            inputs: [&query.of].into_iter().chain(&query.over).cloned().collect(),
            needed: Vec::new(),
            population: query.population,
            status: table.column("status"),
            separable: table.column("separable"),
            quantity,
            divisor,
            partners: HashMap::default(),
            is_reversed: false,
            range: (low, if is_rate { 1.0 } else { f64::INFINITY }),
        }
    }

    pub(super) fn paired(
        self,
        pair: [String; 2],
        partners: HashMap<usize, usize>,
        is_reversed: bool,
    ) -> Self {
        Self {
            pair: Some(pair),
            partners,
            is_reversed,
            range: (-self.range.1, self.range.1),
            ..self
        }
    }

    /// In a paired difference, the first and the second setting's run that a row stands for.
    pub fn sides(&self, row: usize) -> Option<[usize; 2]> {
        let partner = *self.partners.get(&row)?;
        Some(if self.is_reversed { [partner, row] } else { [row, partner] })
    }

    /// The one or two runs that a row's value comes from.
    pub fn runs(&self, row: usize) -> impl Iterator<Item = usize> + use<> {
        [row].into_iter().chain(self.partners.get(&row).copied())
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
            Quantity::Plain
            | Quantity::Rate
            | Quantity::ClassRate
            | Quantity::TrainingRate
            | Quantity::Share => false,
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
        match self.sides(row) {
            Some([first, second]) => of_run(first).and(of_run(second).reversed()),
            None => of_run(row),
        }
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
        let is_pooled = |axis: &&str| {
            groups.iter().any(|cells| {
                cells.varies(self.table, axis)
                    && cells.0.iter().any(|cell| design.cell(cell.0).chooses(axis))
            })
        };
        self.table.data_axes().into_iter().filter(is_pooled).collect()
    }
}
