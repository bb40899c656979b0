//! Splitting a figure's values into panels and series, and keeping count of what is left out.

use foldhash::HashMap;

use super::legend::Key;
use super::page;
use super::theme::{self, Colour, INK, Marker, Style};
use super::{Figure, cut};
use crate::tables::{Group, Measure, Table, Tables};
use marginlab_io::text::{self, count};

const MAX_PANELS: usize = 36;
const MAX_SERIES: usize = 24;

/// One look on the page, with its rows in each panel.
pub(super) struct Series {
    pub label: String,
    pub style: Style,
    /// Which of the measures its values are.
    pub measure: usize,
    pub in_panel: Vec<Group>,
}

pub(super) struct Facets<'a> {
    pub table: &'a Table,
    pub measures: Vec<Measure<'a>>,
    pub titles: Vec<String>,
    pub columns: usize,
    pub series: Vec<Series>,
    /// The axes of the grid that are in no panel, series or axis of the figure.
    pub pooled: Vec<&'a str>,
    pub notes: Vec<String>,
}

impl<'a> Facets<'a> {
    /// `axes` are the columns that the figure lays out within a panel. Only the values that
    /// `showable` accepts are kept.
    pub fn new(
        figure: &Figure,
        tables: &'a Tables,
        axes: &[&str],
        showable: impl Fn(usize, f64) -> bool,
    ) -> Self {
        let table = &tables[figure.queries[0].table];
        let mut measures =
            Vec::from_iter(figure.queries.iter().flat_map(|query| query.measures(tables)));
        let mut notes = Vec::new();
        let panel_by = Vec::from_iter(figure.panels.iter().map(String::as_str));
        let everything =
            Group(measures.iter().flat_map(|measure| measure.all.0.iter().copied()).collect());
        let mut titles = Vec::from_iter(
            everything
                .split(table, &panel_by)
                .iter()
                .map(|panel| table.describe(&panel_by, panel.row())),
        );
        // With two columns for panels, the second runs across.
        let across = panel_by.get(1).map_or(0, |last| everything.split(table, &[last]).len());
        let columns = if (2..=5).contains(&across) && titles.len() % across == 0 {
            across
        } else {
            page::columns_for(titles.len())
        };
        notes.extend(cut(&mut titles, MAX_PANELS, "panel"));
        titles.resize(titles.len().max(1), String::new());
        let places = HashMap::from_iter(titles.iter().zip(0..));

        let (mut series, mut pooled, mut hidden) = (Vec::new(), Vec::new(), [0, 0]);
        let (several, mut colours) = (measures.len() > 1, Vec::new());
        for (index, measure) in measures.iter_mut().enumerate() {
            let outer = [&panel_by[..], axes].concat();
            let by =
                measure.apart(&Vec::from_iter(figure.series.iter().map(String::as_str)), &outer);
            pooled.extend(measure.pooled(&[&by[..], &outer].concat()));
            let groups = measure.all.split(table, &by);
            let total = groups.len();
            for (place, mut group) in groups.into_iter().enumerate() {
                let (row, missing) = (group.row(), group.0.len() - group.values().count());
                // Of several columns, one may simply not apply to an algorithm.
                if figure.queries.len() > 1 && missing == group.0.len() {
                    continue;
                }
                let before = group.0.len();
                group.0.retain(|&(row, value)| showable(row, value));
                hidden[0] += missing;
                hidden[1] += (before - group.0.len()).saturating_sub(missing);

                let colour = colour_of(measure, &group, &by, row, (place, total), series.len());
                let variant = colours.iter().filter(|&&used| used == colour).count();
                colours.push(colour);
                let what = measure
                    .pair
                    .as_ref()
                    .map_or(measure.label.clone(), |[first, second]| format!("{first} − {second}"));
                let words = [table.describe(&by, row), if several { what } else { String::new() }];
                let mut in_panel = vec![Group::default(); titles.len()];
                for part in group.split(table, &panel_by) {
                    if let Some(&panel) = places.get(&table.describe(&panel_by, part.row())) {
                        in_panel[panel as usize] = part;
                    }
                }
                let label =
                    Vec::from_iter(words.into_iter().filter(|word| !word.is_empty())).join(": ");
                series.push(Series {
                    label,
                    style: Style::new(colour, variant, series.len()),
                    measure: index,
                    in_panel,
                });
                if series.len() > MAX_SERIES {
                    break;
                }
            }
        }
        if series.len() > MAX_SERIES {
            series.truncate(MAX_SERIES);
            notes.push(format!("Left out: all but the first {MAX_SERIES} series."));
        }
        let unplaceable = if figure.log.contains(&true) {
            "that a log axis cannot show"
        } else {
            "with no place on an axis"
        };
        for (hidden, why) in
            hidden.into_iter().zip(["that are null", unplaceable]).filter(|(hidden, _)| *hidden > 0)
        {
            notes.push(format!(
                "Left out: {} {}.",
                count(hidden, "value"),
                if hidden == 1 { why.replace("are", "is") } else { why.to_owned() }
            ));
        }
        if everything.0.is_empty() {
            notes.push("No rows of the table match this figure.".to_owned());
        }
        pooled.sort_unstable();
        pooled.dedup();
        Self { table, measures, titles, columns, series, pooled, notes }
    }

    /// The number of capped runs among those shown.
    pub fn capped(&self) -> usize {
        let shown = self
            .series
            .iter()
            .flat_map(|series| &series.in_panel)
            .flat_map(|group| group.0.iter().copied());
        let mut shown = Vec::from_iter(shown);
        // Several columns of one run may be shown.
        shown.sort_by_key(|entry| entry.0);
        shown.dedup_by_key(|entry| entry.0);
        Group(shown).capped(self.table)
    }

    /// The legend's entries for the series that have a name.
    pub fn legend(&self, with_lines: bool) -> Vec<Key> {
        let named = self.series.iter().filter(|series| !series.label.is_empty());
        let key = |Series { label, style, .. }: &Series| Key {
            label: label.clone(),
            pen: with_lines.then_some(style.pen),
            marker: Some((style.marker, style.pen.colour)),
            hollow: false,
        };
        named.map(key).collect()
    }

    /// What the values are, for their axis.
    pub fn value_label(&self, figure: &Figure) -> String {
        match &self.measures[..] {
            [Measure { label, pair: Some([first, second]), .. }] => {
                format!("{label}: {first} − {second}")
            }
            [Measure { label, pair: Some(_), .. }, ..] => format!("difference in {label}"),
            _ => text::list(figure.queries.iter().map(|query| query.label(self.table))),
        }
    }

    /// A sentence on the axes that are averaged over.
    pub fn pooling(&self) -> Option<String> {
        (!self.pooled.is_empty()).then(|| {
            format!(
                "Pooled over {}.",
                text::list(self.pooled.iter().map(|axis| self.table.label(axis)))
            )
        })
    }
}

/// The legend's entry for capped runs.
pub(super) fn capped_key(label: &str) -> Key {
    Key::marker(label, Marker::Cross, INK)
}

pub(super) fn algorithm_colour(table: &Table, row: usize) -> Colour {
    let name = table.column("algorithm").text(row);
    name.and_then(|name| table.legend().algorithms.get(name)).map_or(INK, |look| look.colour)
}

/// An algorithm always has its own colour. Other series take a ramp if they are numbers.
fn colour_of(
    measure: &Measure,
    group: &Group,
    by: &[&str],
    row: usize,
    (place, total): (usize, usize),
    number: usize,
) -> Colour {
    let table = measure.table;
    let by_learner =
        by.is_empty() || by.iter().any(|&name| name == "setting" || name == "algorithm");
    match by {
        _ if by_learner && measure.pair.is_none() && !group.varies(table, "algorithm") => {
            algorithm_colour(table, row)
        }
        [name] if !table.column(name).is_categorical() && total > 2 => {
            theme::ramp(0.8 * place as f64 / (total - 1) as f64)
        }
        _ => theme::category(number),
    }
}
