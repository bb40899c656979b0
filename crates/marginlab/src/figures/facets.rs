//! Splitting a figure's values into panels and series, and keeping count of what is left out.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::legend::Key;
use super::page::cut;
use super::theme::{self, Colour, INK, Style};
use super::{Chart, Figure};
use crate::tables::{Group, Name, Role, Table, Tables, Tally, Values};
use marginlab_io::text::{self, count};

pub(super) const MOST_PANELS: usize = 36;
pub(super) const MOST_SERIES: usize = 24;
/// If more series than this have runs to account for, they are counted together.
const MOST_COUNTED: usize = 3;
/// The most panels side by side, where a second column of `panels` runs across.
const MOST_ACROSS: usize = 5;
/// The share of the ramp that series use. Its end is too pale for a line.
const RAMP_SHARE: f64 = 0.8;

/// One look on the page, with its rows in each panel. A row that is left out has a null value.
pub(super) struct Series {
    pub label: String,
    pub style: Style,
    /// The place of its own among the figure's values.
    pub source: usize,
    pub in_panel: Vec<Group>,
    /// In each panel, the values that no axis can show, which a fitted line must still allow for.
    pub unplaced: Vec<Group>,
}

pub(super) struct Facets<'a> {
    pub table: &'a Table,
    /// Those of the first query, then as many of the second, and so on.
    pub values: Vec<Values<'a>>,
    pub titles: Vec<String>,
    /// If two columns make a grid of the panels, the number of values of the second.
    pub across: Option<usize>,
    pub series: Vec<Series>,
    /// What one value belongs to.
    pub noun: &'static str,
    /// The axes of the grid that are in no panel, series or axis of the figure.
    pooled: Vec<&'a str>,
    pub notes: Vec<String>,
}

/// A series before it has a look: its values, the columns that tell it apart, and its rows.
struct Candidate<'b> {
    source: usize,
    by: Vec<&'b str>,
    group: Group,
    /// Its place among the series of those values, and their number.
    rank: (usize, usize),
}

impl<'a> Facets<'a> {
    /// `axes` are the columns that the figure lays out within a panel. Only the rows that
    /// `has_place` accepts, with their values, are kept. One with no number along x has no value.
    pub fn new(
        figure: &Figure,
        tables: &'a Tables,
        axes: &[&str],
        has_place: impl Fn(usize, f64) -> bool,
    ) -> Self {
        let query = &figure.queries[0];
        let table = &tables[query.table];
        let needs_x = matches!(figure.chart, Chart::Lines | Chart::Scatter)
            && !table.column(&figure.x).is_categorical();
        let values = figure.queries.iter().flat_map(|query| query.values(tables));
        let values = values.map(|all| if needs_x { all.needing(&figure.x) } else { all });
        let mut facets = Self {
            table,
            values: values.collect(),
            titles: Vec::new(),
            across: None,
            series: Vec::new(),
            noun: match query.table {
                _ if query.between.is_some() => "pair",
                Name::Runs => "run",
                Name::Trace => "recorded update",
                Name::Points => "row",
            },
            pooled: Vec::new(),
            notes: Vec::new(),
        };
        let panel_by = Vec::from_iter(figure.panels.iter().map(String::as_str));
        let panel_of = facets.find_panels(&panel_by);
        let mut candidates = facets.candidates(figure, &[&panel_by[..], axes].concat());
        if candidates.len() > MOST_SERIES {
            let all = text::grouped(candidates.len());
            facets
                .notes
                .push(format!("Left out: all but the first {MOST_SERIES} of {all} series."));
            // Every set of values keeps its first series.
            candidates.sort_by_key(|candidate| candidate.rank.0);
            candidates.truncate(MOST_SERIES);
        }
        facets.count_runs(figure, &candidates);

        let (mut colours, mut unplaced) = (Vec::new(), 0);
        for mut candidate in candidates {
            let lost = candidate.group.0.extract_if(.., |&mut (row, value)| !has_place(row, value));
            let lost = Group(lost.filter(|(_, value)| !value.is_nan()).collect());
            unplaced += lost.0.len();
            if candidate.group.0.is_empty() {
                continue;
            }
            let (label, colour) = (facets.label_of(&candidate), facets.colour_of(&candidate));
            let variant = colours.iter().filter(|&&used| used == colour).count();
            let style = Style::new(colour, variant, colours.len());
            colours.push(colour);
            let [in_panel, unplaced] = [&candidate.group, &lost].map(|group| {
                let mut in_panel = vec![Group::default(); facets.titles.len()];
                for part in group.split(facets.table, &panel_by) {
                    if let Some(&panel) = panel_of.get(&key(facets.table, &panel_by, part.row())) {
                        in_panel[panel] = part;
                    }
                }
                in_panel
            });
            facets.series.push(Series {
                label,
                style,
                source: candidate.source,
                in_panel,
                unplaced,
            });
        }
        if unplaced > 0 {
            let why = if figure.log[..2].contains(&true) {
                "that a log axis cannot show"
            } else {
                "with no place on an axis"
            };
            facets.notes.push(format!("Left out: {} {why}.", count(unplaced, "value")));
        }
        facets.keep_common_runs(figure);
        facets
    }

    /// Sets the titles and their grid, and returns each panel's place by its [`key`].
    fn find_panels(&mut self, by: &[&str]) -> HashMap<Vec<u64>, usize> {
        let rows = self.values.iter().flat_map(|values| values.all.0.iter().copied());
        let everything = Group(rows.collect());
        if everything.0.is_empty() {
            self.notes.push("No rows of the table match this figure.".to_owned());
        }
        let mut rows = Vec::from_iter(everything.split(self.table, by).iter().map(Group::row));
        let across = by.get(1).map_or(0, |last| everything.split(self.table, &[last]).len());
        let is_grid = (2..=MOST_ACROSS).contains(&across) && rows.len().is_multiple_of(across);
        self.across = is_grid.then_some(across);
        self.notes.extend(cut(&mut rows, MOST_PANELS, "panel"));
        self.titles = rows.iter().map(|&row| self.table.describe(by, row)).collect();
        self.titles.resize(rows.len().max(1), String::new());
        rows.iter().map(|&row| key(self.table, by, row)).zip(0..).collect()
    }

    /// Every series there is. `outer` are the columns of the panels and axes.
    fn candidates<'b>(&mut self, figure: &'b Figure, outer: &[&str]) -> Vec<Candidate<'b>>
    where
        'a: 'b,
    {
        let asked = Vec::from_iter(figure.series.iter().map(String::as_str));
        let mut candidates = Vec::new();
        for (index, values) in self.values.iter().enumerate() {
            let by = values.apart(&asked, outer);
            self.pooled.extend(values.pooled(&[&by[..], outer].concat()));
            let groups = values.all.split(self.table, &by);
            let total = groups.len();
            for (place, group) in groups.into_iter().enumerate() {
                // Of several columns, one may simply not apply to an algorithm.
                if figure.queries.len() == 1 || group.values().next().is_some() {
                    let (by, rank) = (by.clone(), (place, total));
                    candidates.push(Candidate { source: index, by, group, rank });
                }
            }
        }
        self.pooled.sort_unstable();
        self.pooled.dedup();
        candidates
    }

    /// How many sets of values each query has: one, or one for each pair of settings.
    fn pairs(&self, figure: &Figure) -> usize {
        (self.values.len() / figure.queries.len()).max(1)
    }

    /// Notes the runs that were capped, failed or have no value, before any is left out.
    fn count_runs(&mut self, figure: &Figure, candidates: &[Candidate]) {
        let tally = |one: &Candidate| self.values[one.source].tally(&one.group);
        let note = |(label, tally): (String, Tally)| {
            let remarks = tally.remarks(self.noun).join("; ");
            (!remarks.is_empty()).then(|| format!("{}.", joined([&label, &remarks], ": ")))
        };
        let of_series = candidates.iter().map(|one| (self.label_of(one), tally(one)));
        let mut notes = Vec::from_iter(of_series.filter_map(note));
        let is_long = notes.len() > MOST_COUNTED;
        if is_long {
            notes.clear();
        }
        let (pairs, several) = (self.pairs(figure), figure.queries.len() > 1);
        for (number, query) in figure.queries.iter().enumerate() {
            let own = candidates.iter().filter(|one| one.source / pairs == number);
            let label = if several { query.label(self.table) } else { String::new() };
            let values = self.values.iter().skip(number * pairs).take(pairs);
            if several && values.flat_map(|values| values.all.values()).next().is_none() {
                notes.push(format!("No {} has a value of {label}.", self.noun));
            } else if is_long {
                notes.extend(note((label, own.map(tally).sum())));
            }
        }
        self.notes.extend(notes);
    }

    /// Lines that are compared must rest on the same runs. So within a panel, a series keeps only
    /// the runs that have every other y, and every reference column, that any of its runs has.
    fn keep_common_runs(&mut self, figure: &Figure) {
        let (table, pairs) = (self.table, self.pairs(figure));
        let mut dropped = IndexMap::<&str, HashSet<(usize, usize)>>::new();
        let mut all_present = HashMap::<usize, HashSet<usize>>::default();
        for series in &mut self.series {
            let pair = series.source % pairs;
            let others = (pair..self.values.len()).step_by(pairs);
            let others = Vec::from_iter(others.filter(|&other| other != series.source));
            for &other in &others {
                let rows = self.values[other].all.present().map(|(row, _)| row);
                all_present.entry(other).or_insert_with(|| rows.collect());
            }
            let mut keep = |label, has: &dyn Fn(usize) -> bool| {
                let groups = series.in_panel.iter_mut();
                for group in groups.filter(|group| group.0.iter().any(|entry| has(entry.0))) {
                    for (row, value) in &mut group.0 {
                        if !value.is_nan() && !has(*row) {
                            *value = f64::NAN;
                            dropped.entry(label).or_default().insert((pair, *row));
                        }
                    }
                }
            };
            for other in others {
                keep(&self.values[other].label, &|row| all_present[&other].contains(&row));
            }
            // A theory's curve does not depend on the runs, and may simply end.
            for name in figure.reference_columns().filter(|name| table.is_measured(name)) {
                let column = table.column(name);
                keep(table.label(name), &|row| column.number(row).is_finite());
            }
        }
        self.notes.extend(dropped.iter().map(|(label, rows)| {
            format!(
                "Left out: {} with no {label}, so that what is compared comes from the same runs.",
                count(rows.len(), self.noun)
            )
        }));
    }

    fn label_of(&self, candidate: &Candidate) -> String {
        let what = match &self.values[candidate.source] {
            _ if self.values.len() == 1 => String::new(),
            Values { label, pair: None, .. } => label.clone(),
            Values { label, pair: Some([first, second]), .. } => {
                let is_only = self.values.last().is_some_and(|last| last.label == *label)
                    && self.values[0].label == *label;
                let of = if is_only { String::new() } else { format!("{label}, ") };
                format!("{of}{first} − {second}")
            }
        };
        // An algorithm's title alone may hide that its keys make it another one, as with MinOver.
        let Candidate { by, group, .. } = candidate;
        let is_key = |name: &&str| self.table.role(name) == Some(Role::SettingAxis);
        let phrases = by.iter().map(|&name| match name {
            "algorithm" if !by.iter().any(is_key) => {
                self.table.learner_name(group.0.iter().map(|entry| entry.0))
            }
            _ => self.table.describe(&[name], group.row()),
        });
        let phrases = Vec::from_iter(phrases.filter(|phrase| !phrase.is_empty()));
        joined([&phrases.join(", "), &what], ": ")
    }

    /// An algorithm always has its own colour. Other series take a ramp if they are numbers.
    fn colour_of(&self, candidate: &Candidate) -> Colour {
        let Candidate { source, by, group, rank: (place, total) } = candidate;
        let by_learner = by.is_empty() || by.contains(&"setting") || by.contains(&"algorithm");
        let is_difference = self.values[*source].pair.is_some();
        match by[..] {
            _ if by_learner && !is_difference && !group.varies(self.table, "algorithm") => {
                algorithm_colour(self.table, group.row())
            }
            [name] if !self.table.column(name).is_categorical() && *total > 2 => {
                theme::ramp(RAMP_SHARE * *place as f64 / (total.min(&MOST_SERIES) - 1) as f64)
            }
            _ => theme::category(self.series.len()),
        }
    }

    /// The rows of every series in every panel.
    pub fn groups(&self) -> impl Iterator<Item = &Group> + Clone {
        self.series.iter().flat_map(|series| &series.in_panel)
    }

    /// The legend's entries for the series that have a name.
    pub fn legend(&self, with_lines: bool) -> Vec<Key> {
        let named = self.series.iter().filter(|series| !series.label.is_empty());
        let key = |Series { label, style, .. }: &Series| Key {
            pen: with_lines.then_some(style.pen),
            ..Key::marker(label, style.marker, style.pen.colour)
        };
        named.map(key).collect()
    }

    /// What the values are, for their axis.
    pub fn value_label(&self, figure: &Figure) -> String {
        let labels = text::list(figure.queries.iter().map(|query| query.label(self.table)));
        match &self.values[..] {
            [Values { pair: Some([first, second]), .. }] => {
                format!("{labels}: {first} − {second}")
            }
            [Values { pair: Some(_), .. }, ..] => format!("difference in {labels}"),
            _ => labels,
        }
    }

    /// A sentence on the axes that are averaged over.
    pub fn pooling(&self) -> Option<String> {
        let axes = text::list(self.pooled.iter().map(|axis| self.table.label(axis)));
        (!self.pooled.is_empty()).then(|| format!("Pooled over {axes}."))
    }
}

/// What is equal exactly where two rows agree in the columns.
fn key(table: &Table, columns: &[&str], row: usize) -> Vec<u64> {
    columns.iter().map(|name| table.column(name).identity(row)).collect()
}

/// Those of the texts that are not empty.
pub(super) fn joined(texts: [&str; 2], separator: &str) -> String {
    Vec::from_iter(texts.into_iter().filter(|text| !text.is_empty())).join(separator)
}

pub(super) fn algorithm_colour(table: &Table, row: usize) -> Colour {
    let name = table.column("algorithm").text(row);
    name.and_then(|name| table.legend().algorithms.get(name)).map_or(INK, |look| look.colour)
}

/// A note on what the user's ranges hide.
pub(super) fn out_of_range(hidden: usize, noun: &str) -> Option<String> {
    (hidden > 0).then(|| format!("Left out: {} beyond the range of an axis.", count(hidden, noun)))
}
