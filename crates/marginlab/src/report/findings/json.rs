//! `findings.json`: every case of every finding, for programs to read.

use anyhow::Result;
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::{Case, Finding, Kind, Statement};
use crate::tables::{Column, Estimate, Limit, Numeric, Table, Verdict};

/// Numbers that are not finite are written as null.
#[derive(Serialize)]
struct Record<'a> {
    finding: usize,
    kind: Kind,
    of: &'a str,
    between: Option<[Option<&'a str>; 2]>,
    group: IndexMap<&'a str, Value>,
    estimate: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    limit: Option<&'static str>,
    runs: usize,
    observations: usize,
    capped: usize,
    left_out: usize,
    without_value: usize,
    reason: Option<String>,
    verdict: Option<Verdict>,
    cells: Option<usize>,
    opposing_cells: Option<usize>,
    claim: Option<&'a str>,
    checked: Option<&'a str>,
    holds: Option<bool>,
}

/// The file's contents, from each finding and its statements.
pub(in crate::report) fn json(
    findings: &[Finding],
    statements: &[Vec<Statement>],
) -> Result<String> {
    let mut records = Vec::new();
    for (number, (finding, statements)) in (1..).zip(findings.iter().zip(statements)) {
        for Statement { check, cases, tables, .. } in statements {
            let table = &tables[finding.query.table];
            let blank = || Record {
                finding: number,
                kind: finding.kind,
                of: &finding.query.of,
                between: None,
                group: IndexMap::new(),
                estimate: None,
                low: None,
                high: None,
                limit: None,
                runs: 0,
                observations: 0,
                capped: 0,
                left_out: 0,
                without_value: 0,
                reason: None,
                verdict: None,
                cells: None,
                opposing_cells: None,
                claim: check.as_ref().map(|check| check.claim.as_str()),
                checked: check.as_ref().map(|check| check.expected.as_str()),
                holds: check.as_ref().map(|check| check.objection.is_none()),
            };
            records.extend(cases.iter().map(|case| filled(blank(), case, table)));
            records.extend(cases.is_empty().then(blank));
        }
    }
    Ok(serde_json::to_string_pretty(&records)? + "\n")
}

fn filled<'a>(blank: Record<'a>, case: &'a Case, table: &'a Table) -> Record<'a> {
    let (estimate, setting) = (case.estimate, table.column("setting"));
    let interval = estimate.and_then(Estimate::supported);
    let (low, high) = case.extent.map(|extent| extent.possible).or(interval).unzip();
    let runs = estimate.map_or(0, |estimate| estimate.count);
    let level = |name: &'a String| (name.as_str(), cell(table.column(name), case.row));
    Record {
        between: case.sides.map(|sides| sides.map(|row| setting.text(row))),
        group: case.context.by.iter().map(level).collect(),
        estimate: estimate.filter(|known| known.limit != Limit::Unknown).map(|known| known.value),
        low,
        high,
        limit: estimate.map(|estimate| estimate.limit.name()),
        runs,
        observations: estimate.map_or(0, |estimate| estimate.observations),
        capped: case.tally.capped,
        left_out: case.tally.runs - runs,
        without_value: case.tally.without_value(),
        reason: (case.tally.without_value() > 0).then(|| case.tally.reasons()),
        verdict: case.verdict,
        cells: case.dissent.map(|dissent| dissent.cells),
        opposing_cells: case.dissent.map(|dissent| dissent.opposed),
        ..blank
    }
}

fn cell(column: &Column, row: usize) -> Value {
    let number = column.number(row);
    match column {
        _ if number.is_nan() => Value::Null,
        Column::Texts { .. } => column.text(row).into(),
        Column::Numbers(Numeric::Boolean, _) => (number != 0.0).into(),
        Column::Numbers(Numeric::Integer, _) => (number as i64).into(),
        Column::Numbers(Numeric::Float, _) => number.into(),
    }
}
