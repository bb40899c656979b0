//! `[[figure]]`, `[[finding]]` and `[summary]` blocks, checked against the tables' columns.

use std::ops::Range;

use clap::ValueEnum;
use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

use super::values::{Checked, List, fault};
use super::{GeneratorKind, Setting};
use crate::figures::{Chart, Figure, Format, Reference};
use crate::report::{Claim, Finding, Summary};
use crate::tables::{Name, Query, Statistic, Value, schema};
use crate::text::{self, quoted};

type Column = Spanned<String>;
type Filter = IndexMap<Column, List<Value>>;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct FigureBlock {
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

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FindingBlock {
    kind: Claim,
    of: Column,
    #[serde(default)]
    table: Name,
    #[serde(default, rename = "where")]
    filter: Filter,
    over: Option<Column>,
    against: Option<Column>,
    #[serde(default)]
    between: List<String>,
    #[serde(default)]
    by: List<String>,
    #[serde(default)]
    statistic: Statistic,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SummaryBlock {
    columns: List<String>,
    #[serde(default)]
    by: List<String>,
    #[serde(default, rename = "where")]
    filter: Filter,
    #[serde(default)]
    statistic: Statistic,
}

/// What a view may refer to.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub settings: &'a [Setting],
    pub parts: &'a [&'a str],
}

fn column(table: Name, name: &str, span: Range<usize>, numeric: bool) -> Checked<String> {
    match schema::fields(table).find(|field| field.name == name) {
        Some(field) if numeric && !field.is_numeric() => {
            fault(span, format!("{name} is a column of text, and a number is needed here"))
        }
        Some(_) => Ok(name.to_owned()),
        None => {
            let nearest = text::nearest(name, schema::fields(table).map(|field| field.name))
                .unwrap_or_default();
            fault(
                span,
                format!(
                    "{} has no column {}\n  Did you mean \"{nearest}\"?",
                    table.file(),
                    quoted(name)
                ),
            )
        }
    }
}

fn columns<'a>(
    table: Name,
    names: impl IntoIterator<Item = &'a Column>,
    numeric: bool,
) -> Checked<Vec<String>> {
    names.into_iter().map(|name| column(table, name.get_ref(), name.span(), numeric)).collect()
}

impl Scope<'_> {
    /// The texts that a column can hold, where the experiment file alone tells.
    fn texts(&self, column: &str) -> Option<Vec<&str>> {
        let settings = self.settings.iter();
        Some(match column {
            "algorithm" => settings.map(|setting| setting.learner.kind.name()).collect(),
            "setting" => settings.map(|setting| &setting.name[..]).collect(),
            "part" => self.parts.to_vec(),
            "generator" => GeneratorKind::value_variants().iter().map(|kind| kind.name()).collect(),
            _ => return None,
        })
    }

    fn expect(known: &[&str], text: &str, what: &str, span: Range<usize>) -> Checked<()> {
        if known.contains(&text) {
            return Ok(());
        }
        let guess = text::nearest(text, known.iter().copied())
            .map(|nearest| format!("\n  Did you mean {}?", quoted(nearest)));
        fault(
            span,
            format!("the experiment has no {what} {}{}", quoted(text), guess.unwrap_or_default()),
        )
    }

    /// A query for everything but its column.
    fn query(
        &self,
        table: Name,
        filter: &Filter,
        over: Option<&Column>,
        between: &List<String>,
        block: Range<usize>,
    ) -> Checked<Query> {
        if table == Name::Trace && self.settings.iter().all(|setting| setting.trace.is_none()) {
            return fault(
                block,
                "no updates are recorded\n  Add trace = \"every\" or \"log\" to an [[algorithm]].",
            );
        }
        let mut query =
            Query { table, over: columns(table, over, true)?.pop(), ..Query::default() };
        for (name, values) in filter {
            let name = column(table, name.get_ref(), name.span(), false)?;
            let numeric =
                schema::fields(table).any(|field| field.name == name && field.is_numeric());
            for value in values.items() {
                match (value.get_ref(), self.texts(&name)) {
                    (wanted, _) if matches!(wanted, Value::Number(_)) != numeric => {
                        return fault(
                            value.span(),
                            format!("{name} holds {}", if numeric { "numbers" } else { "text" }),
                        );
                    }
                    (Value::Text(text), Some(known)) => {
                        Self::expect(&known, text, &name, value.span())?
                    }
                    _ => {}
                }
            }
            query.filter.push((name, values.values().cloned().collect()));
        }
        let learners = Vec::from_iter(
            ["algorithm", "setting"].iter().filter_map(|column| self.texts(column)).flatten(),
        );
        for side in between.items() {
            Self::expect(&learners, side.get_ref(), "algorithm or setting", side.span())?;
        }
        if let Some(span) = between.span() {
            let Ok(pair) = Vec::from_iter(between.values().cloned()).try_into() else {
                return fault(span, "between takes two algorithms or settings");
            };
            query.between = Some(pair);
        }
        Ok(query)
    }
}

impl FigureBlock {
    /// The figure, which is the experiment's `number`th.
    pub fn check(&self, block: Range<usize>, number: usize, scope: Scope) -> Checked<Figure> {
        let chart = self.kind;
        let table = if chart.draws_points() { Name::Points } else { self.table };
        let query =
            scope.query(table, &self.filter, self.over.as_ref(), &self.between, block.clone())?;
        if chart == Chart::Updates {
            scope.query(Name::Trace, &self.filter, None, &List::default(), block.clone())?;
        }
        let x = columns(table, &self.x, matches!(chart, Chart::Scatter | Chart::Histogram))?.pop();
        let y = columns(table, self.y.items(), chart != Chart::Heatmap)?;
        let value = columns(table, &self.value, true)?;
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
            Value::Text(name) => column(table, name, reference.span(), true).map(Reference::Column),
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
            series: columns(table, self.series.items(), false)?,
            panels: columns(table, self.panels.items(), false)?,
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

impl FindingBlock {
    pub fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Finding> {
        let mut query = scope.query(
            self.table,
            &self.filter,
            self.over.as_ref(),
            &self.between,
            block.clone(),
        )?;
        query.of = column(self.table, self.of.get_ref(), self.of.span(), true)?;
        let against = columns(self.table, &self.against, true)?.pop();
        let wants_against = matches!(self.kind, Claim::Slope | Claim::Growth | Claim::Agreement);
        for (key, needed, given) in [
            ("against", wants_against, against.is_some()),
            ("between", self.kind == Claim::PairedDifference, query.between.is_some()),
        ] {
            if needed != given {
                return fault(
                    block,
                    format!(
                        "this kind of finding {} {key}",
                        if needed { "needs" } else { "has no use for" }
                    ),
                );
            }
        }
        let by = columns(self.table, self.by.items(), false)?;
        Ok(Finding {
            claim: self.kind,
            query,
            against: against.unwrap_or_default(),
            by,
            statistic: self.statistic,
        })
    }
}

impl SummaryBlock {
    pub fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Summary> {
        let query = scope.query(Name::Runs, &self.filter, None, &List::default(), block.clone())?;
        let names = columns(Name::Runs, self.columns.items(), true)?;
        if names.is_empty() {
            return fault(block, "[summary] needs at least one of columns");
        }
        let queries = names.into_iter().map(|of| Query { of, ..query.clone() }).collect();
        Ok(Summary {
            queries,
            by: columns(Name::Runs, self.by.items(), false)?,
            statistic: self.statistic,
        })
    }
}
