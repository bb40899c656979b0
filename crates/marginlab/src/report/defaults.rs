//! The figure, finding and table of an experiment that declares none.

use super::{Finding, Kind, Summary};
use crate::figures::Figure;
use crate::tables::{Name, Query, Statistic, Table, Tables};

/// In the order in which they are wanted along x, before any other axis.
const AXES: [&str; 8] =
    ["noise", "margin", "separation", "positive_share", "rows", "degree", "dimension", "shift"];

pub(super) struct Defaults {
    pub figure: Figure,
    pub finding: Finding,
    pub summary: Summary,
}

pub(super) fn defaults(tables: &Tables) -> Defaults {
    let table = &tables[Name::Runs];
    let has = |name: &&str| (0..table.rows()).any(|row| !table.column(name).number(row).is_nan());
    let columns = Vec::from_iter(
        [
            "test_error",
            "weighted_test_error",
            "updates",
            "train_error",
            "weighted_train_error",
            "achieved_margin",
        ]
        .into_iter()
        .filter(has),
    );
    let query = |of: &str| Query { of: of.to_owned(), ..Query::default() };
    let main = query(columns.first().unwrap_or(&"separable"));

    let mut axes = Vec::from_iter(main.measures(tables).iter().flat_map(|all| all.pooled(&[])));
    axes.sort_by_key(|axis| AXES.iter().position(|wanted| wanted == axis).unwrap_or(AXES.len()));
    let x = if axes.is_empty() { "setting" } else { axes.remove(0) };
    // A range of more than a factor of twenty reads better on a log axis.
    let is_wide = |name: &str| {
        !table.column(name).is_categorical()
            && range(table, name).is_some_and(|(low, high)| low > 0.0 && high >= 20.0 * low)
    };
    let figure = Figure {
        name: "figure-1".to_owned(),
        x: x.to_owned(),
        panels: axes.iter().take(2).map(|&name| name.to_owned()).collect(),
        log: [is_wide(x), main.of == "updates" && is_wide("updates"), false],
        queries: vec![main.clone()],
        ..Figure::default()
    };
    let by = vec!["setting".to_owned()];
    let finding = Finding {
        kind: Kind::Estimate,
        query: main.clone(),
        against: String::new(),
        by: by.clone(),
        statistic: Statistic::Mean,
        claim: None,
    };
    let queries =
        [main].into_iter().chain(columns.iter().skip(1).map(|name| query(name))).collect();
    let by = by.into_iter().chain((x != "setting").then(|| x.to_owned())).collect();
    Defaults { figure, finding, summary: Summary { queries, by, statistic: Statistic::Mean } }
}

/// A column's least and greatest value, where they differ.
fn range(table: &Table, name: &str) -> Option<(f64, f64)> {
    let column = table.column(name);
    let ends = (0..table.rows())
        .map(|row| column.number(row))
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
            (low.min(value), high.max(value))
        });
    Some(ends).filter(|(low, high)| low < high)
}
