//! The values that a query picks, and which of them are plain measurements.

use foldhash::{HashMap, HashSet};

use super::operand::Operand;
use super::{Column, Group, Limit, Numeric, Population, Query, Role, Table};

/// One value for each of some rows of a table.
#[derive(Clone)]
pub struct Values<'a> {
    /// The table.
    pub table: &'a Table,
    /// What the values are, in words.
    pub label: String,
    /// For a paired difference, the two settings, in words.
    pub pair: Option<[String; 2]>,
    /// All the rows. Of a paired difference, those of one side, which stand for the pairs.
    pub all: Group,
    pub(super) of: Operand<'a>,
    pub(super) divisor: Option<Operand<'a>>,
    /// The columns that a run's value is computed from.
    pub(super) inputs: Vec<String>,
    /// Other columns that a row must have.
    pub(super) needed: Vec<String>,
    pub(super) population: Population,
    pub(super) status: &'a Column,
    partners: HashMap<usize, usize>,
    /// Whether the rows are those of the second side.
    is_reversed: bool,
    /// What the values cannot pass, and so no interval should.
    pub(super) range: (f64, f64),
}

impl<'a> Values<'a> {
    pub(super) fn new(table: &'a Table, query: &Query, all: Group) -> Self {
        let of = Operand::new(table, &query.of);
        let divisor = query.over.as_ref().map(|over| Operand::new(table, over));
        let range = match (of.range(all.values(), table.rows()), &divisor) {
            (range, None) => range,
            ((low, _), Some(_)) if low >= 0.0 && all.values().all(|value| value >= 0.0) => {
                (0.0, f64::INFINITY)
            }
            (_, Some(_)) => (f64::NEG_INFINITY, f64::INFINITY),
        };
        Self {
            table,
            label: query.label(table),
            pair: None,
            all,
            of,
            inputs: [&query.of].into_iter().chain(&query.over).cloned().collect(),
            needed: Vec::new(),
            population: query.population,
            status: table.column("status"),
            divisor,
            partners: HashMap::default(),
            is_reversed: false,
            range,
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
            range: (self.range.0 - self.range.1, self.range.1 - self.range.0),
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
        matches!(self.of.column, Column::Numbers(Numeric::Boolean, _))
            && self.divisor.is_none()
            && self.pair.is_none()
    }

    /// Whether a row's value is a measurement, or only a limit.
    pub fn limit(&self, row: usize) -> Limit {
        let of_run = |row| {
            let divisor = self.divisor.as_ref().map_or(Limit::Measured, |own| own.limit(row));
            self.of.limit(row).and(divisor.reversed())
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
        let mut finer = by.to_vec();
        if within.iter().any(|name| self.table.role(name) == Some(Role::SettingAxis)) {
            for name in ["algorithm"].into_iter().chain(self.table.stored(Role::SettingAxis)) {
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
        let pooled = Vec::from_iter(self.table.data_axes().into_iter().filter(is_pooled));

        // A key that is a formula only follows the other axes, as rows do in α·dimension.
        let is_computed = |axis: &&str| self.table.legend().computed_keys.contains(*axis);
        let free = Vec::from_iter(pooled.iter().copied().filter(|axis| !is_computed(axis)));
        let follows = |axis: &&str| {
            let mut parts = groups.iter().flat_map(|cells| cells.split(self.table, &free));
            is_computed(axis) && !parts.any(|part| part.varies(self.table, axis))
        };
        let pooled = pooled.iter().copied().filter(|axis| !follows(axis));
        pooled.chain(self.mixes_experiments(by).then_some("experiment")).collect()
    }

    /// Whether, in some group of `by`, the runs of one learner in one cell are of several sweeps.
    fn mixes_experiments(&self, by: &[&str]) -> bool {
        let is_mixed = |group: &Group| group.varies(self.table, "experiment");
        let finest = [by, &self.table.data_axes(), &["setting"]].concat();
        is_mixed(&self.all) && self.all.split(self.table, &finest).iter().any(is_mixed)
    }
}
