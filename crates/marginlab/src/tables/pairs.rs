//! Paired differences: which settings `between` means, and which of their runs saw the same data.

use foldhash::HashMap;

use super::intervals::ROUNDING;
use super::{Column, Group, Measure, Query, Role, Table, Value};

/// As the second of `between`, every setting but those of the first.
pub const OTHERS: &str = "others";

/// The settings, each with its rows, that the two sides of `between` may mean.
pub(super) struct Sides<'a> {
    table: &'a Table,
    pub settings: [Vec<&'a Group>; 2],
}

/// One difference.
pub(super) struct Comparison<'a> {
    /// The columns that name its two sides.
    named_by: [&'static str; 2],
    /// One pair of settings, or one for each setting of the first algorithm.
    pub pairs: Vec<[&'a Group; 2]>,
}

impl<'a> Sides<'a> {
    pub fn new(table: &'a Table, between: &[String; 2], settings: &'a [Group]) -> Self {
        let [first, second] = between.each_ref().map(|name| table.learners_named(name));
        let among = |test: &dyn Fn(usize) -> bool| {
            Vec::from_iter(settings.iter().filter(|setting| test(setting.row())))
        };
        let is = |named: Option<(&Column, u64)>, row| {
            named.is_some_and(|(column, identity)| column.identity(row) == identity)
        };
        let seconds = if second.is_none() && between[1] == OTHERS {
            among(&|row| !is(first, row))
        } else {
            among(&|row| is(second, row))
        };
        Self { table, settings: [among(&|row| is(first, row)), seconds] }
    }

    /// One difference along all the settings of an algorithm, where each has a clear rival: the
    /// only one, or the one that has the same values, such as the same budget.
    pub fn matched(&self) -> Option<Comparison<'a>> {
        let (table, [firsts, seconds]) = (self.table, &self.settings);
        let algorithm = |setting: &Group| table.column("algorithm").identity(setting.row());
        if let ([first, _, ..], &[second]) = (&firsts[..], &seconds[..])
            && algorithm(first) != algorithm(second)
        {
            let pairs = firsts.iter().map(|&first| [first, second]).collect();
            return Some(Comparison { named_by: ["algorithm", "setting"], pairs });
        }
        let sides = self
            .settings
            .each_ref()
            .map(|side| Group(side.iter().map(|setting| setting.0[0]).collect()));
        if firsts.len() < 2 || firsts.len() != seconds.len() || sides[1].varies(table, "algorithm")
        {
            return None;
        }
        let axes = table.fields().filter(|field| field.role == Role::SettingAxis);
        let axes = axes.filter(|axis| sides.iter().all(|side| side.varies(table, &axis.name)));
        let axes = Vec::from_iter(axes.map(|axis| table.column(&axis.name)));
        let key =
            |setting: &Group| Vec::from_iter(axes.iter().map(|axis| axis.identity(setting.row())));
        let mut unmatched = HashMap::from_iter(seconds.iter().map(|&second| (key(second), second)));
        let pairs = firsts.iter().map(|&first| {
            let second = unmatched.remove(&key(first)).filter(|second| second.row() != first.row());
            Some([first, second?])
        });
        Some(Comparison { named_by: ["algorithm"; 2], pairs: pairs.collect::<Option<_>>()? })
    }

    /// The matched one, or else one for each pair of different settings.
    pub fn comparisons(&self) -> Vec<Comparison<'a>> {
        if let Some(matched) = self.matched() {
            return vec![matched];
        }
        let [firsts, seconds] = &self.settings;
        let are_same =
            firsts.iter().map(|first| first.row()).eq(seconds.iter().map(|second| second.row()));
        let pairs = firsts.iter().enumerate().flat_map(|(place, &first)| {
            let seconds = seconds.iter().skip(if are_same { place } else { 0 });
            seconds
                .filter(move |second| second.row() != first.row())
                .map(move |&second| [first, second])
        });
        pairs.map(|pair| Comparison { named_by: ["setting"; 2], pairs: vec![pair] }).collect()
    }
}

impl Comparison<'_> {
    /// The first's value less the second's, on each data set that both ran on. None if there is none.
    pub fn measure<'t>(&self, table: &'t Table, query: &Query) -> Option<Measure<'t>> {
        let (design, update) = (table.design(), table.column("update"));
        let data_of = |row| (design.cell(row).row, design.sample(row), update.identity(row));
        let (mut differences, mut partners) = (Vec::new(), HashMap::default());
        for [first, second] in &self.pairs {
            let others = HashMap::from_iter(second.0.iter().map(|entry| (data_of(entry.0), entry)));
            for &(row, value) in &first.0 {
                if let Some(&&(partner, other)) = others.get(&data_of(row)) {
                    let are_equal = (value - other).abs() <= ROUNDING * value.abs();
                    differences.push((row, if are_equal { 0.0 } else { value - other }));
                    partners.insert(row, partner);
                }
            }
        }
        let names = [0, 1].map(|side| table.level(self.named_by[side], self.pairs[0][side].row()));
        (!differences.is_empty())
            .then(|| Measure::new(table, query, Group(differences)).paired(names, partners))
    }
}

impl Table {
    /// The column, `algorithm` or `setting`, in which a side of `between` is found, and its identity.
    fn learners_named(&self, name: &str) -> Option<(&Column, u64)> {
        // The default setting of a kind has the kind's name, and must not hide the others.
        let is_kind = matches!(self.column("algorithm"), Column::Texts { levels, .. } if levels.contains(name));
        let order = if is_kind { ["algorithm", "setting"] } else { ["setting", "algorithm"] };
        let value = Value::Text(name.to_owned());
        order
            .into_iter()
            .find_map(|column| Some((self.column(column), self.identity(column, &value)?)))
    }
}
