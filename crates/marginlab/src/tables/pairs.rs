//! Paired differences: which settings `between` means, and which of their runs saw the same data.

use std::cmp::Ordering;

use foldhash::HashMap;

use super::intervals::ROUNDING;
use super::{Column, Group, Query, Role, Table, Value, Values};

/// As the second of `between`, every setting but those of the first.
pub const OTHERS: &str = "others";

/// The settings, each with its rows, that the two sides of `between` may mean.
pub(super) struct Sides<'a> {
    table: &'a Table,
    /// First the side whose rows stand for the pairs.
    pub settings: [Vec<&'a Group>; 2],
    /// Whether that is the second of `between`.
    pub is_reversed: bool,
}

/// One difference.
pub(super) struct Comparison<'a> {
    /// One pair of settings, or one for each setting of the first algorithm.
    pub pairs: Vec<[&'a Group; 2]>,
    is_reversed: bool,
}

impl<'a> Sides<'a> {
    /// The values are to be laid out by the columns `along`.
    pub fn new(
        table: &'a Table,
        between: &[String; 2],
        along: &[String],
        settings: &'a [Group],
    ) -> Self {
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
        let mut settings = [among(&|row| is(first, row)), seconds];
        // A side may lack a column, have it, or even run through several values of its own key.
        let richness = |side: &[&Group], name: &String| {
            let column = table.column(name);
            let has_it = side
                .iter()
                .flat_map(|setting| &setting.0)
                .any(|entry| !column.number(entry.0).is_nan());
            let is_key = table.role(name) == Some(Role::SettingAxis);
            u8::from(has_it) + u8::from(is_key && leaders(side).varies(table, name))
        };
        let mut orders = along
            .iter()
            .map(|name| richness(&settings[0], name).cmp(&richness(&settings[1], name)));
        let is_reversed = orders.find(|order| order.is_ne()).is_some_and(Ordering::is_lt);
        if is_reversed {
            settings.reverse();
        }
        Self { table, settings, is_reversed }
    }

    /// One difference along all the settings of an algorithm, where each has a clear rival: the
    /// only one, or the one that has the same values, such as the same budget.
    pub fn matched(&self) -> Option<Comparison<'a>> {
        let (table, [firsts, seconds]) = (self.table, &self.settings);
        let (sides, is_reversed) =
            (self.settings.each_ref().map(|side| leaders(side)), self.is_reversed);
        if sides.iter().any(|side| side.varies(table, "algorithm")) {
            return None;
        }
        let algorithm = |setting: &Group| table.column("algorithm").identity(setting.row());
        if let ([first, _, ..], &[second]) = (&firsts[..], &seconds[..])
            && algorithm(first) != algorithm(second)
        {
            let pairs = firsts.iter().map(|&first| [first, second]).collect();
            return Some(Comparison { pairs, is_reversed });
        }
        if firsts.len() < 2 || firsts.len() != seconds.len() {
            return None;
        }
        let axes = table.stored(Role::SettingAxis).into_iter();
        let axes = axes.filter(|axis| sides.iter().all(|side| side.varies(table, axis)));
        let axes = Vec::from_iter(axes.map(|axis| table.column(axis)));
        let key =
            |setting: &Group| Vec::from_iter(axes.iter().map(|axis| axis.identity(setting.row())));
        let mut unmatched = HashMap::from_iter(seconds.iter().map(|&second| (key(second), second)));
        let pairs = firsts.iter().map(|&first| {
            let second = unmatched.remove(&key(first)).filter(|second| second.row() != first.row());
            Some([first, second?])
        });
        Some(Comparison { pairs: pairs.collect::<Option<_>>()?, is_reversed })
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
        pairs.map(|pair| Comparison { pairs: vec![pair], is_reversed: self.is_reversed }).collect()
    }
}

/// A row for each setting.
fn leaders(settings: &[&Group]) -> Group {
    Group(settings.iter().map(|setting| setting.0[0]).collect())
}

impl Comparison<'_> {
    /// The first's value less the second's, on each data set that both ran on. None if there is none.
    pub fn values<'t>(&self, table: &'t Table, query: &Query) -> Option<Values<'t>> {
        let (design, moments) = (table.design(), table.moments());
        let data_of = |row| (design.pairing(row), moments.identity(row));
        let (mut differences, mut partners) = (Vec::new(), HashMap::default());
        for [first, second] in &self.pairs {
            let others = HashMap::from_iter(second.0.iter().map(|entry| (data_of(entry.0), entry)));
            for &(row, value) in &first.0 {
                if let Some(&&(partner, other)) = others.get(&data_of(row)) {
                    let are_equal = (value - other).abs() <= ROUNDING * value.abs();
                    let difference = if self.is_reversed { other - value } else { value - other };
                    differences.push((row, if are_equal { 0.0 } else { difference }));
                    partners.insert(row, partner);
                }
            }
        }
        let mut names =
            [0, 1].map(|side| table.learner_name(self.pairs.iter().map(|pair| pair[side].row())));
        if self.is_reversed {
            names.reverse();
        }
        (!differences.is_empty()).then(|| {
            Values::new(table, query, Group(differences)).paired(names, partners, self.is_reversed)
        })
    }
}

impl Table {
    /// Tells whether a row may be on either side of a difference. Without one, every row may.
    pub(super) fn compares(&self, between: Option<&[String; 2]>) -> impl Fn(usize) -> bool {
        let sides = between.filter(|names| names[1] != OTHERS);
        let sides = sides.map(|names| names.each_ref().map(|name| self.learners_named(name)));
        move |row| {
            sides.is_none_or(|sides| {
                sides.iter().flatten().any(|(column, identity)| column.identity(row) == *identity)
            })
        }
    }

    /// The column, `algorithm` or `setting`, in which a side of `between` is found, and its identity.
    fn learners_named(&self, name: &str) -> Option<(&Column, u64)> {
        // The default setting of a kind has the kind's name, and must not hide the others.
        let is_kind = matches!(self.column("algorithm"), Column::Texts { levels, .. } if levels.contains(name));
        let is_title = self.legend().algorithms.values().any(|look| look.title == name)
            && !self.legend().settings.values().any(|printed| printed == name);
        let order =
            if is_kind || is_title { ["algorithm", "setting"] } else { ["setting", "algorithm"] };
        let value = Value::Text(name.to_owned());
        order
            .into_iter()
            .find_map(|column| Some((self.column(column), self.identity(column, &value)?)))
    }
}
