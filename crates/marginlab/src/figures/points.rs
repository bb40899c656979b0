//! The training rows of two-dimensional runs, and their classes.

use std::collections::BTreeMap;

use marginlab_io::text;

use super::Figure;
use super::cloud::Dot;
use super::drawing::Point;
use super::facets::MOST_SERIES;
use super::legend::Key;
use super::theme::{Colour, INK, Marker, Style};
use crate::tables::{Group, Table, Tables};

/// Two classes are drawn without colour, which is left to the algorithms.
const POSITIVE: (Marker, Colour) = (Marker::Circle, INK);
const NEGATIVE: (Marker, Colour) = (Marker::Triangle, [150, 150, 150]);

/// One run's rows of the table of points, with their labels as values.
pub(super) struct Run<'a> {
    pub table: &'a Table,
    pub rows: Group,
}

/// The runs on one data set.
pub(super) struct DataSet<'a> {
    pub title: String,
    pub runs: Vec<Run<'a>>,
}

/// The data sets that a figure's filter selects.
pub(super) fn data_sets<'a>(figure: &Figure, tables: &'a Tables) -> Vec<DataSet<'a>> {
    let values = &figure.queries[0].values(tables)[0];
    let table = values.table;
    let mut named = Vec::from_iter(figure.panels.iter().map(String::as_str));
    named.extend(values.pooled(&named));
    let data_set = |data: &Group| DataSet {
        title: table.describe(&named, data.row()),
        runs: data.split(table, &["setting"]).into_iter().map(|rows| Run { table, rows }).collect(),
    };
    values
        .all
        .split(table, &[named.clone(), table.data_axes()].concat())
        .iter()
        .map(data_set)
        .collect()
}

impl Run<'_> {
    /// Its number in a column that is the same for all its rows.
    pub fn number(&self, column: &str) -> f64 {
        self.table.column(column).number(self.rows.row())
    }

    pub fn points(&self) -> impl Iterator<Item = Point> + Clone {
        let [x1, x2] = ["x1", "x2"].map(|name| self.table.column(name));
        self.rows.0.iter().map(move |&(row, _)| (x1.number(row), x2.number(row)))
    }

    pub fn support_vectors(&self) -> Vec<Point> {
        let support = self.table.column("support");
        let rows = self.rows.0.iter().zip(self.points());
        rows.filter(|((row, _), _)| support.number(*row) == 1.0).map(|(_, point)| point).collect()
    }

    /// Of two classes the labels are ±1. Of more, they count from 0.
    pub fn has_two_classes(&self) -> bool {
        self.rows.values().all(|label| label.abs() == 1.0)
    }
}

/// A label for the eye: `5.0000000e+00` is 5.
pub(crate) fn plain_label(label: &str) -> String {
    match label.parse::<f64>() {
        Ok(number) if label.contains(['e', 'E']) && label.contains('.') => text::exact(number),
        Ok(_) | Err(_) => label.to_owned(),
    }
}

/// A class, by its place in the legend and its name.
type Class<'a> = (i64, Option<&'a str>);

/// The classes of some runs, and their looks.
pub(super) struct Classes<'a> {
    kinds: BTreeMap<Class<'a>, usize>,
    pub styles: Vec<Style>,
}

impl<'a> Classes<'a> {
    pub fn of<'r>(runs: impl Iterator<Item = &'r Run<'a>>) -> Self
    where
        'a: 'r,
    {
        let mut kinds = BTreeMap::new();
        kinds.extend(runs.flat_map(Self::each).map(|class| (class, 0)));
        kinds.values_mut().zip(0..).for_each(|(kind, number)| *kind = number);
        let plain = |(marker, colour)| Style { marker, ..Style::new(colour, 0, 0) };
        let style = |&(place, _): &Class| match place {
            -2 => plain(POSITIVE),
            -1 => plain(NEGATIVE),
            number => Style::of_class(number as usize),
        };
        Self { styles: kinds.keys().map(style).collect(), kinds }
    }

    /// Each row's class. The positive and the negative of two come before all numbered ones.
    fn each(run: &Run<'a>) -> impl Iterator<Item = Class<'a>> {
        let (names, are_two) = (run.table.column("class"), run.has_two_classes());
        run.rows.0.iter().map(move |&(row, label)| {
            let place = if are_two { -1 - i64::from(label > 0.0) } else { label as i64 };
            (place, names.text(row))
        })
    }

    pub fn dots(&self, run: &Run<'a>) -> Vec<Dot> {
        run.points().zip(Self::each(run).map(|class| self.kinds[&class])).collect()
    }

    pub fn keys(&self) -> Vec<Key> {
        let key = |(&class, style): (&Class, &Style)| {
            let label = match class {
                (_, Some(name)) => plain_label(name),
                (-2, None) => "y = +1".to_owned(),
                (-1, None) => "y = −1".to_owned(),
                (number, None) => format!("class {number}"),
            };
            Key::marker(label, style.marker, style.pen.colour)
        };
        self.kinds.keys().zip(&self.styles).take(MOST_SERIES).map(key).collect()
    }
}
