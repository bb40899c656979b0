//! The figure, finding and table of an experiment that declares none.

use super::{Finding, Kind, Summary};
use crate::figures::Figure;
use crate::tables::{Name, Query, Statistic, Table, Tables};

/// In the order in which they are wanted along x: after the user's own axes, and before any other.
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

    let mut axes = Vec::from_iter(main.values(tables).iter().flat_map(|all| all.pooled(&[])));
    axes.retain(|&axis| axis != "experiment");
    axes.sort_by_key(|axis| {
        let place = AXES.iter().position(|wanted| wanted == axis).unwrap_or(AXES.len());
        (!table.legend().axes.contains(*axis), place)
    });
    let x = if axes.is_empty() { "setting" } else { axes.remove(0) };
    // A range of more than a factor of twenty reads better on a log axis.
    let is_wide = |name: &str| {
        !table.column(name).is_categorical()
            && range(table, name).is_some_and(|(low, high)| low > 0.0 && high >= 20.0 * low)
    };
    let panels = Vec::from_iter(axes.iter().take(2).map(|&name| name.to_owned()));
    let along = Vec::from_iter([x.to_owned()].into_iter().chain(panels.clone()));
    let figure = Figure {
        name: "figure-1".to_owned(),
        x: x.to_owned(),
        panels,
        log: [is_wide(x), main.of == "updates" && is_wide("updates"), false],
        queries: vec![Query { along, ..main.clone() }],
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
    let by = Vec::from_iter(by.into_iter().chain((x != "setting").then(|| x.to_owned())));
    let queries = [main].into_iter().chain(columns.iter().skip(1).map(|name| query(name)));
    let queries = queries.map(|query| Query { along: by.clone(), ..query }).collect();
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
