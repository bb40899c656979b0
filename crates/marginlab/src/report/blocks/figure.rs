//! A `[[figure]]` block.

use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;

use super::{Column, Filter, Scope};
use crate::figures::{Chart, Figure, Format, Reference};
use crate::keys::{Checked, List, fault};
use crate::tables::{Name, Query, Statistic, Value};

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(crate) struct FigureBlock {
    kind: Chart,
    name: Option<Spanned<String>>,
    title: Option<String>,
    caption: Option<String>,
    format: Format,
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
    reference: List<Value>,
    fit: bool,
    log_x: bool,
    log_y: bool,
    log_value: bool,
    free_y: bool,
    x_label: Option<String>,
    y_label: Option<String>,
    rescale: List<f64>,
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
        let query =
            scope.query(table, &self.filter, self.over.as_ref(), &self.between, block.clone())?;
        if chart == Chart::Updates {
            scope.query(Name::Trace, &self.filter, None, &List::default(), block.clone())?;
        }
        let x = scope
            .columns(table, &self.x, matches!(chart, Chart::Scatter | Chart::Histogram))?
            .pop();
        let y = scope.columns(table, self.y.items(), chart != Chart::Heatmap)?;
        let value = scope.columns(table, &self.value, true)?;
        let given = [
            ("x", self.x.as_ref().map(Spanned::span)),
            ("y", self.y.span().filter(|_| !y.is_empty())),
            ("value", self.value.as_ref().map(Spanned::span)),
            ("over", self.over.as_ref().map(Spanned::span)),
            ("between", self.between.span()),
            ("series", self.series.span()),
            ("reference", self.reference.span()),
            ("rescale", self.rescale.span()),
            ("fit", self.fit.then(|| block.clone())),
        ];
        let (needed, allowed) = chart.keys();
        for (key, span) in given {
            match span {
                None if needed.contains(&key) => {
                    return fault(block, format!("this kind of figure needs {key}"));
                }
                Some(span) if !needed.contains(&key) && !allowed.contains(&key) => {
                    return fault(span, format!("this kind of figure has no use for {key}"));
                }
                _ => {}
            }
        }
        if let Some(factor) =
            self.rescale.items().iter().find(|factor| !(1e-6..=1e6).contains(factor.get_ref()))
        {
            return fault(factor.span(), "rescale takes factors from 1e-6 to 1e6");
        }

        // The values come from y, except in the two kinds that have no use for it as such.
        let (measured, across) = match (chart, &y[..]) {
            (Chart::Heatmap, [across]) => (value, Some(across.clone())),
            (Chart::Heatmap, _) => return fault(block, "a heat map takes one column as y"),
            (Chart::Histogram, _) => (Vec::from_iter(x.clone()), None),
            (Chart::Plane | Chart::Updates, _) => (vec!["y".to_owned()], None),
            _ => (y, None),
        };
        let references = self.reference.items().iter().map(|reference| match reference.get_ref() {
            Value::Number(level) if level.is_finite() => Ok(Reference::Level(*level)),
            Value::Number(_) => fault(reference.span(), "a reference must be finite"),
            Value::Text(text) if text == "equality" => Ok(Reference::Equality),
            Value::Text(name) => {
                scope.column(table, name, reference.span(), true).map(Reference::Column)
            }
        });
        let name = match &self.name {
            Some(name)
                if !(1..=100).contains(&name.get_ref().len())
                    || !name
                        .get_ref()
                        .chars()
                        .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) =>
            {
                return fault(
                    name.span(),
                    "a figure's name is its file's: use only letters, digits, - and _",
                );
            }
            Some(name) => name.get_ref().clone(),
            None => format!("figure-{number}"),
        };
        Ok(Figure {
            chart,
            name,
            title: self.title.clone(),
            caption: self.caption.clone(),
            format: self.format,
            queries: measured.into_iter().map(|of| Query { of, ..query.clone() }).collect(),
            x: x.unwrap_or_default(),
            across: across.unwrap_or_default(),
            series: scope.columns(table, self.series.items(), false)?,
            panels: scope.columns(table, self.panels.items(), false)?,
            statistic: self.statistic,
            references: references.collect::<Checked<_>>()?,
            fit: self.fit,
            log: [self.log_x, self.log_y, self.log_value],
            free_y: self.free_y,
            labels: [self.x_label.clone(), self.y_label.clone()],
            rescale: self.rescale.values().copied().collect(),
        })
    }
}
