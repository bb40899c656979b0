//! `[[figure]]`, `[[finding]]` and `[summary]` blocks, checked against the tables' columns.

mod figure;

use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use toml::Spanned;

pub(crate) use figure::FigureBlock;

use super::{Claim, Finding, Summary, Views};
use crate::figures::Figure;
use crate::keys::{Checked, List, fault};
use crate::tables::{Name, Query, Statistic, Tables, Value};
use marginlab_io::text::{self, quoted};

type Column = Spanned<String>;
type Filter = IndexMap<Column, List<Value>>;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FindingBlock {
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
pub(crate) struct SummaryBlock {
    columns: List<String>,
    #[serde(default)]
    by: List<String>,
    #[serde(default, rename = "where")]
    filter: Filter,
    #[serde(default)]
    statistic: Statistic,
}

/// Why the blocks are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Before the work. The tables are the plan: a row for each cell and setting, with the columns
    /// that are known beforehand. A measured column holds 1 where a run may give it a value, and
    /// null where none can. The trace and the points have a row for each run that would record any.
    Plan,
    /// To draw from finished tables, which may be old ones.
    Redraw,
}

/// The blocks of an experiment file that say what to report.
#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a> {
    pub figures: &'a List<FigureBlock>,
    pub findings: &'a List<FindingBlock>,
    pub summary: Option<&'a Spanned<SummaryBlock>>,
}

impl Blocks<'_> {
    pub fn check(self, tables: &Tables, purpose: Purpose) -> Checked<Views> {
        let scope = Scope { tables, purpose };
        let mut figures = Vec::<Figure>::new();
        for (number, block) in (1..).zip(self.figures.items()) {
            let figure = block.get_ref().check(block.span(), number, scope)?;
            if figures.iter().any(|other| other.name.eq_ignore_ascii_case(&figure.name)) {
                return fault(
                    block.span(),
                    format!("there is already a figure named {}", figure.name),
                );
            }
            figures.push(figure);
        }
        let findings =
            self.findings.items().iter().map(|block| block.get_ref().check(block.span(), scope));
        let findings = findings.collect::<Checked<_>>()?;
        let summary =
            self.summary.map(|block| block.get_ref().check(block.span(), scope)).transpose()?;
        Ok(Views { figures, findings, summary })
    }
}

/// What a view may refer to.
#[derive(Clone, Copy)]
struct Scope<'a> {
    tables: &'a Tables,
    purpose: Purpose,
}

impl Scope<'_> {
    fn column(
        &self,
        table: Name,
        name: &str,
        span: Range<usize>,
        numeric: bool,
    ) -> Checked<String> {
        match self.tables[table].field(name) {
            Some(field) if numeric && !field.is_numeric() => {
                fault(span, format!("{name} is a column of text, and a number is needed here"))
            }
            Some(_) => Ok(name.to_owned()),
            None => {
                let names = self.tables[table].fields().map(|field| field.name.as_str());
                let guess = text::nearest(name, names)
                    .map(|nearest| format!("\n  Did you mean {}?", quoted(nearest)));
                fault(
                    span,
                    format!(
                        "{} has no column {}{}",
                        table.file(),
                        quoted(name),
                        guess.unwrap_or_default()
                    ),
                )
            }
        }
    }

    fn columns<'a>(
        &self,
        table: Name,
        names: impl IntoIterator<Item = &'a Column>,
        numeric: bool,
    ) -> Checked<Vec<String>> {
        names
            .into_iter()
            .map(|name| self.column(table, name.get_ref(), name.span(), numeric))
            .collect()
    }

    /// The texts that a column can hold, where the experiment file alone tells.
    fn texts(&self, column: &str) -> Option<Vec<&str>> {
        match (column, self.tables[Name::Runs].column(column)) {
            ("algorithm" | "setting" | "part", marginlab_io::Column::Texts { levels, .. }) => {
                Some(levels.iter().map(String::as_str).collect())
            }
            _ => None,
        }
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
        if table == Name::Trace && self.purpose == Purpose::Plan && self.tables[table].rows() == 0 {
            return fault(
                block,
                "no updates are recorded\n  Add trace = \"every\" or \"log\" to an [[algorithm]].",
            );
        }
        let mut query =
            Query { table, over: self.columns(table, over, true)?.pop(), ..Query::default() };
        for (name, values) in filter {
            let name = self.column(table, name.get_ref(), name.span(), false)?;
            let numeric = self.tables[table].field(&name).is_some_and(|field| field.is_numeric());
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

impl FindingBlock {
    fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Finding> {
        let mut query = scope.query(
            self.table,
            &self.filter,
            self.over.as_ref(),
            &self.between,
            block.clone(),
        )?;
        query.of = scope.column(self.table, self.of.get_ref(), self.of.span(), true)?;
        let against = scope.columns(self.table, &self.against, true)?.pop();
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
        let by = scope.columns(self.table, self.by.items(), false)?;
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
    fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Summary> {
        let query = scope.query(Name::Runs, &self.filter, None, &List::default(), block.clone())?;
        let names = scope.columns(Name::Runs, self.columns.items(), true)?;
        if names.is_empty() {
            return fault(block, "[summary] needs at least one of columns");
        }
        let queries = names.into_iter().map(|of| Query { of, ..query.clone() }).collect();
        Ok(Summary {
            queries,
            by: scope.columns(Name::Runs, self.by.items(), false)?,
            statistic: self.statistic,
        })
    }
}
