//! `[columns]`, `[[figure]]`, `[[finding]]` and `[summary]` blocks, checked against the tables' columns.

mod columns;
mod figure;
mod finding;

use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use serde::Deserialize;
use toml::Spanned;

pub(crate) use columns::ColumnsBlock;
pub(crate) use figure::FigureBlock;
pub(crate) use finding::FindingBlock;

use super::{Summary, Views};
use crate::figures::Figure;
use crate::keys::{Checked, List, fault};
use crate::learn::Status;
use crate::tables::{self, Name, OTHERS, Query, Statistic, Tables, Value};
use marginlab_io::text::{self, quoted};

type Column = Spanned<String>;
type Filter = IndexMap<Column, List<Value>>;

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
    pub columns: &'a ColumnsBlock,
    pub figures: &'a List<FigureBlock>,
    pub findings: &'a List<FindingBlock>,
    pub summary: Option<&'a Spanned<SummaryBlock>>,
}

impl Blocks<'_> {
    /// Adds the formulas to the tables, and checks the other blocks against them.
    pub fn check(self, tables: &mut Tables, purpose: Purpose) -> Checked<Views> {
        self.columns.add_to(tables)?;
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
                let guess = if table == Name::Runs && self.tables[Name::Trace].field(name).is_some()
                {
                    Some("\n  The trace has it: add table = \"trace\".".to_owned())
                } else if name.contains(['+', '*', '/', '^', '(', '<', '>']) {
                    Some("\n  Give a formula a name in [columns].".to_owned())
                } else {
                    text::nearest(name, names)
                        .map(|nearest| format!("\n  Did you mean {}?", quoted(nearest)))
                };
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

    /// Refuses a name that none of these columns holds, either as it is stored or as it is printed.
    fn named(&self, columns: &[&str], name: &str, span: Range<usize>) -> Checked<()> {
        let (table, value) = (&self.tables[Name::Runs], Value::Text(name.to_owned()));
        if columns.iter().any(|column| table.identity(column, &value).is_some()) {
            return Ok(());
        }
        let mut known = IndexSet::new();
        for column in columns {
            if let marginlab_io::Column::Texts { levels, .. } = table.column(column) {
                known.extend(levels.iter().map(|level| table.printed(column, level)));
            }
        }
        let known = if known.is_empty() {
            "none".to_owned()
        } else {
            text::list(known.into_iter().map(quoted))
        };
        fault(
            span,
            format!(
                "the experiment has no {} {}\n  It has {known}.",
                columns.join(" or "),
                quoted(name)
            ),
        )
    }

    /// Before the work, refuses a query that would find no run with its values and with those of
    /// the columns that are `also` needed. Returns the rows of the plan that it may find.
    fn filled(&self, query: &Query, also: &[&str], block: Range<usize>) -> Checked<Vec<usize>> {
        match self.purpose {
            Purpose::Plan => {
                query.planned_rows(self.tables, also).or_else(|cause| fault(block, cause))
            }
            Purpose::Redraw => Ok(query.rows(&self.tables[query.table])),
        }
    }

    fn filter(&self, table: Name, filter: &Filter) -> Checked<tables::Filter> {
        let mut checked = Vec::new();
        for (name, values) in filter {
            let name = self.column(table, name.get_ref(), name.span(), false)?;
            let numeric = self.tables[table].field(&name).is_some_and(|field| field.is_numeric());
            for value in values.items() {
                match value.get_ref() {
                    wanted if matches!(wanted, Value::Number(_)) != numeric => {
                        let held = if numeric { "numbers" } else { "text" };
                        return fault(value.span(), format!("{name} holds {held}"));
                    }
                    Value::Text(text) if ["algorithm", "setting", "part"].contains(&&name[..]) => {
                        self.named(&[&name], text, value.span())?;
                    }
                    Value::Text(text) if name == "status" && self.purpose == Purpose::Plan => {
                        let known = Status::ALL.map(Status::name);
                        if !known.contains(&text.as_str()) {
                            let (text, known) = (quoted(text), text::list(known));
                            return fault(
                                value.span(),
                                format!("there is no status {text}\n  They are {known}."),
                            );
                        }
                    }
                    Value::Number(_) | Value::Text(_) => {}
                }
            }
            checked.push((name, values.values().cloned().collect()));
        }
        Ok(checked)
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
        let (filter, over) = (self.filter(table, filter)?, self.columns(table, over, true)?.pop());
        let mut query = Query { table, filter, over, ..Query::default() };
        for (place, side) in between.items().iter().enumerate() {
            if place == 0 || side.get_ref() != OTHERS {
                self.named(&["algorithm", "setting"], side.get_ref(), side.span())?;
            }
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

impl SummaryBlock {
    fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Summary> {
        let query = scope.query(Name::Runs, &self.filter, None, &List::default(), block.clone())?;
        let names = scope.columns(Name::Runs, self.columns.items(), true)?;
        if names.is_empty() {
            return fault(block, "[summary] needs at least one of columns");
        }
        let by = scope.columns(Name::Runs, self.by.items(), false)?;
        let along = by.clone();
        let query = Query { along, ..query };
        let queries = Vec::from_iter(names.into_iter().map(|of| Query { of, ..query.clone() }));
        for (query, name) in queries.iter().zip(self.columns.items()) {
            scope.filled(query, &[], name.span())?;
        }
        Ok(Summary { queries, by, statistic: self.statistic })
    }
}
