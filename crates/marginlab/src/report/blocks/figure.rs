//! A `[[figure]]` block.

use std::ops::{Range, RangeInclusive};

use serde::Deserialize;
use serde::de::{Deserializer, Error};
use toml::Spanned;

use super::{Column, Filter, Purpose, Scope};
use crate::figures::{Chart, Figure, Format, Guide, Limits, Reference};
use crate::keys::{Checked, List, fault};
use crate::tables::{Name, Query, Role, Statistic, Storage, Value};
use marginlab_io::text;

const WIDTHS_MM: RangeInclusive<f64> = 50.0..=400.0;
const FACTORS: RangeInclusive<f64> = 1e-6..=1e6;
const LONGEST_NAME: usize = 100;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct FigureBlock {
    kind: Chart,
    name: Option<Spanned<String>>,
    title: Option<String>,
    caption: Option<String>,
    format: List<Format>,
    width_mm: Option<Spanned<f64>>,
    table: Name,
    #[serde(rename = "where")]
    filter: Filter,
    x: Option<Column>,
    y: List<String>,
    value: Option<Column>,
    over: Option<Column>,
    between: List<String>,
    series: List<String>,
    panels: List<String>,
    statistic: Statistic,
    reference: List<Line>,
    fit: bool,
    log_x: bool,
    log_y: bool,
    log_value: bool,
    x_range: List<f64>,
    y_range: List<f64>,
    value_range: List<f64>,
    free_y: bool,
    x_label: Option<String>,
    y_label: Option<String>,
    rescale: List<f64>,
}

/// A reference line as it is written: its `y` alone, or a table.
#[derive(Debug)]
struct Line(LineKeys);

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct LineKeys {
    x: Option<f64>,
    y: Option<Value>,
    label: Option<String>,
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let keys = match toml::Value::deserialize(deserializer)? {
            table @ toml::Value::Table(_) => table.try_into(),
            y => y.try_into().map(|y| LineKeys { y: Some(y), ..LineKeys::default() }),
        };
        keys.map(Self).map_err(|error| D::Error::custom(error.message()))
    }
}

impl FigureBlock {
    /// Whether it needs the table of points.
    pub fn draws_points(&self) -> bool {
        self.kind.draws_points()
    }

    /// The figure, which is the experiment's `number`th.
    pub(super) fn check(
        &self,
        block: Range<usize>,
        number: usize,
        scope: Scope,
    ) -> Checked<Figure> {
        let chart = self.kind;
        let table = if chart.draws_points() { Name::Points } else { self.table };
        let mut query =
            scope.query(table, &self.filter, self.over.as_ref(), &self.between, block.clone())?;
        let is_numeric = matches!(chart, Chart::Scatter | Chart::Histogram);
        let x = scope.columns(table, &self.x, is_numeric)?.pop();
        let y = scope.columns(table, self.y.items(), chart != Chart::Heatmap)?;
        let value = scope.columns(table, &self.value, true)?;
        self.check_keys(&block)?;

        // The values come from y, except in the kinds that have no use for it as such.
        let (measured, across) = match (chart, &y[..]) {
            (Chart::Heatmap, [across]) => (value, Some(across.clone())),
            (Chart::Heatmap, _) => return fault(block, "a heat map takes one column as y"),
            (Chart::Histogram, _) => (Vec::from_iter(x.clone()), None),
            (Chart::Plane | Chart::Updates, _) => (vec!["y".to_owned()], None),
            (Chart::Lines | Chart::Scatter, _) => (y, None),
        };
        let [series, panels] =
            [&self.series, &self.panels].map(|names| scope.columns(table, names.items(), false));
        let (series, panels) = (series?, panels?);
        query.along = x.iter().chain(&across).chain(&series).chain(&panels).cloned().collect();
        let field = x.as_ref().and_then(|x| scope.tables[table].field(x));
        let has_names =
            field.is_some_and(|x| matches!(x.storage, Storage::Text | Storage::Boolean));
        if let (Some(span), true) = (self.x_range.span(), has_names) {
            return fault(
                span,
                "x holds names, which have no range\n  Choose among them with where.",
            );
        }
        let lines = self.reference.items().iter();
        let references = lines.map(|line| self.check_reference(line, table, has_names, scope));
        let figure = Figure {
            chart,
            name: self.check_name(number)?,
            title: self.title.clone(),
            caption: self.caption.clone(),
            formats: self.format.values().copied().collect(),
            width_mm: self.width_mm.as_ref().map(|width| *width.get_ref()),
            queries: measured.into_iter().map(|of| Query { of, ..query.clone() }).collect(),
            x: x.unwrap_or_default(),
            across: across.unwrap_or_default(),
            series,
            panels,
            statistic: self.statistic,
            references: references.collect::<Checked<_>>()?,
            fit: self.fit,
            log: [self.log_x, self.log_y, self.log_value],
            limits: [
                limits(&self.x_range, self.log_x)?,
                limits(&self.y_range, self.log_y)?,
                limits(&self.value_range, self.log_value)?,
            ],
            free_y: self.free_y,
            labels: [self.x_label.clone(), self.y_label.clone()],
            rescale: self.rescale.values().copied().collect(),
        };
        match (scope.purpose, chart.draws_points()) {
            (Purpose::Plan, true) => self.check_points(&figure, block, scope)?,
            (Purpose::Plan, false) => {
                let aligned = query.between.as_ref().and_then(|_| figure.aligned(scope.tables));
                let tables = aligned.as_ref().unwrap_or(scope.tables);
                check_values(&figure, block, Scope { tables, ..scope })?;
            }
            (Purpose::Redraw, _) => {}
        }
        Ok(figure)
    }

    /// Refuses a key that the kind lacks or has no use for, and a number out of its range.
    fn check_keys(&self, block: &Range<usize>) -> Checked<()> {
        let given = [
            ("x", self.x.as_ref().map(Spanned::span)),
            ("y", self.y.items().first().and(self.y.span())),
            ("value", self.value.as_ref().map(Spanned::span)),
            ("over", self.over.as_ref().map(Spanned::span)),
            ("between", self.between.span()),
            ("series", self.series.span()),
            ("reference", self.reference.span()),
            ("rescale", self.rescale.span()),
            ("fit", self.fit.then(|| block.clone())),
            ("x_range", self.x_range.span()),
            ("y_range", self.y_range.span()),
            ("value_range", self.value_range.span()),
        ];
        let (needed, allowed) = self.kind.keys();
        for (key, span) in given {
            match span {
                None if needed.contains(&key) => {
                    return fault(block.clone(), format!("this kind of figure needs {key}"));
                }
                Some(span) if !needed.contains(&key) && !allowed.contains(&key) => {
                    return fault(span, format!("this kind of figure has no use for {key}"));
                }
                _ => {}
            }
        }
        if let Some(factor) = self.rescale.items().iter().find(|at| !FACTORS.contains(at.get_ref()))
        {
            let (least, most) = FACTORS.into_inner();
            return fault(
                factor.span(),
                format!("rescale takes factors from {least:e} to {most:e}"),
            );
        }
        if let Some(width) = self.width_mm.iter().find(|at| !WIDTHS_MM.contains(at.get_ref())) {
            let (least, most) = WIDTHS_MM.into_inner();
            return fault(width.span(), format!("width_mm must be from {least} to {most}"));
        }
        match (self.format.span(), self.format.items()) {
            (Some(span), []) => fault(span, "format needs at least one of png, svg and pdf"),
            _ => Ok(()),
        }
    }

    fn check_name(&self, number: usize) -> Checked<String> {
        let Some(name) = &self.name else { return Ok(format!("figure-{number}")) };
        let is_safe = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if (1..=LONGEST_NAME).contains(&name.get_ref().len()) && name.get_ref().chars().all(is_safe)
        {
            return Ok(name.get_ref().clone());
        }
        fault(name.span(), "a figure's name is its file's: use only letters, digits, - and _")
    }

    fn check_reference(
        &self,
        line: &Spanned<Line>,
        table: Name,
        has_names: bool,
        scope: Scope,
    ) -> Checked<Reference> {
        let (LineKeys { x, y, label }, span) = (&line.get_ref().0, line.span());
        let guide = match (*x, y) {
            (Some(at), None) | (None, &Some(Value::Number(at))) if !at.is_finite() => {
                return fault(span, "a reference must be finite");
            }
            (Some(_), None) if has_names => {
                return fault(span, "x holds names, so a reference cannot stand at a number");
            }
            (Some(at), None) => Guide::Upright(at),
            (None, Some(_)) if self.kind == Chart::Histogram => {
                return fault(span, "a histogram's reference stands at a value, as in { x = 0.5 }");
            }
            (None, Some(Value::Number(level))) => Guide::Level(*level),
            (None, Some(Value::Text(text))) if text == "equality" => Guide::Equality,
            (None, Some(Value::Text(name))) => {
                Guide::Column(scope.column(table, name, span, true)?)
            }
            (None, None) | (Some(_), Some(_)) => {
                let example = "{ y = 0.5, label = \"chance\" }";
                return fault(span, format!("a reference takes either x or y, as in {example}"));
            }
        };
        Ok(Reference { guide, label: label.clone() })
    }

    /// Refuses a picture of rows unless the plan has a run that it can draw.
    fn check_points(&self, figure: &Figure, block: Range<usize>, scope: Scope) -> Checked<()> {
        let name = if self.kind == Chart::Updates { Name::Trace } else { Name::Runs };
        let table = &scope.tables[name];
        let mut query =
            scope.query(name, &Filter::default(), None, &List::default(), block.clone())?;
        query.filter.clone_from(&figure.queries[0].filter);
        query.filter.retain(|(column, _)| table.field(column).is_some());
        let mut rows = scope.filled(&query, &[], block.clone())?;

        let [dimension, degree] = ["dimension", "degree"].map(|name| table.column(name));
        let mut dimensions = Vec::from_iter(rows.iter().map(|&row| dimension.number(row) as usize));
        rows.retain(|&row| dimension.number(row) == 2.0);
        if rows.is_empty() {
            dimensions.sort_unstable();
            dimensions.dedup();
            let found = text::list(dimensions.into_iter().map(text::grouped));
            return fault(
                block,
                format!(
                    "this kind of figure draws rows of two features, and its runs have {found}\n  \
                     Add data of dimension 2. For a file, fit --plot draws any number of features."
                ),
            );
        }
        if self.kind == Chart::Updates && rows.iter().all(|&row| degree.number(row) > 1.0) {
            return fault(
                block,
                "this kind of figure draws straight lines, so it needs degree = 1",
            );
        }
        Ok(())
    }
}

/// Refuses a figure of which the plan shows that it, or one of its lines, would be empty.
fn check_values(figure: &Figure, block: Range<usize>, scope: Scope) -> Checked<()> {
    let (first, axes) = (&figure.queries[0], [figure.x.as_str(), &figure.across]);
    let mut rows = Vec::new();
    for query in &figure.queries {
        rows.extend(scope.filled(query, &axes, block.clone())?);
    }
    for name in figure.reference_columns() {
        let query = Query { of: name.to_owned(), over: None, between: None, ..first.clone() };
        scope.filled(&query, &[], block.clone())?;
    }

    let (table, name) = (&scope.tables[first.table], &figure.x);
    let is_planned = table.field(name).is_some_and(|field| {
        field.is_numeric() && matches!(field.role, Role::DataAxis | Role::SettingAxis)
    });
    if !is_planned || !matches!(figure.chart, Chart::Lines | Chart::Scatter) {
        return Ok(());
    }
    let xs = rows.iter().map(|&row| table.column(name).number(row));
    let mut xs = xs.filter(|&x| x > 0.0 || !figure.log[0]).peekable();
    if xs.peek().is_none() {
        fault(block, format!("{name} is never above 0, so a log axis could show nothing"))
    } else if !xs.any(|x| figure.limits[0].hold(x)) {
        fault(block, format!("no cell has a value of {name} within x_range"))
    } else {
        Ok(())
    }
}

/// An axis's range, in which an infinite end is left to the data.
fn limits(range: &List<f64>, log: bool) -> Checked<Limits> {
    let Some(span) = range.span() else { return Ok(Limits::default()) };
    let (low, high) = match Vec::from_iter(range.values().copied())[..] {
        [low, high] if low < high => (low, high),
        _ => {
            return fault(
                span,
                "a range is two numbers, the lower first, as in [0, 1] or [0, inf]",
            );
        }
    };
    let [low, high] = [low, high].map(|end| end.is_finite().then_some(end));
    if log && low.into_iter().chain(high).any(|end| end <= 0.0) {
        return fault(span, "the range of a log axis must lie above 0");
    }
    Ok(Limits { low, high })
}
