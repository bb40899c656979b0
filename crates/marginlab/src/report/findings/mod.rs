//! Findings: numbers and verdicts computed from the table, and the claims that they check.

mod case;
mod claim;
mod dissent;
mod json;
mod sentence;

use serde::{Deserialize, Serialize};

use crate::tables::{Group, Name, Query, Statistic, Tables, Value};
use case::Case;
pub use claim::{Check, Claim, Expectation, Expected};
pub(super) use json::json;
use sentence::Writer;

/// What a finding computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// A column's mean or median.
    Estimate,
    /// The least and greatest value of a column or a ratio.
    Range,
    /// The slope of one column against another on log axes.
    Slope,
    /// The factor by which a column grows for each unit of another.
    Growth,
    /// The difference between two learners on the same data sets.
    PairedDifference,
    /// Whether a column agrees with a reference column.
    Agreement,
}

impl Kind {
    /// The tables with the trace aligned, if such a finding compares runs at the same moments. A
    /// range is about the rows that were recorded, and a run's own line is fitted to them.
    pub(super) fn aligned(self, query: &Query, tables: &Tables) -> Option<Tables> {
        let is_paired = query.between.is_some();
        let is_raw = match self {
            Self::Range => true,
            Self::Slope | Self::Growth => tables[query.table].clock_of(&query.along[0]).is_some(),
            Self::Estimate | Self::PairedDifference | Self::Agreement => false,
        };
        (is_paired || !is_raw).then(|| tables.aligned(std::slice::from_ref(query), is_paired))?
    }
}

/// A finding whose columns are known to exist.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What it computes.
    pub kind: Kind,
    /// Of which values.
    pub query: Query,
    /// The other column of a slope, a growth or an agreement.
    pub against: String,
    /// The columns whose values are judged separately.
    pub by: Vec<String>,
    /// How trials become one number.
    pub statistic: Statistic,
    /// The author's answer.
    pub claim: Option<Claim>,
}

/// A finding, computed.
pub struct Statement {
    /// What the table shows. Under a claim, this is its evidence.
    pub sentence: String,
    /// The claim, and whether it holds.
    pub check: Option<Check>,
    /// A header, and a row for each case, where there are several.
    pub table: Vec<Vec<String>>,
    cases: Vec<Case>,
    /// The tables that the cases' rows are in.
    tables: Tables,
}

impl Finding {
    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        self.query.uses(column)
            || self.against == column
            || self.by.iter().any(|name| name == column)
    }

    /// How many of the runs that a finding on the trace selects have failed, and so have no rows there.
    fn unrecorded(&self, tables: &Tables) -> usize {
        if self.query.table == Name::Runs {
            return 0;
        }
        let (runs, own) = (&tables[Name::Runs], &tables[self.query.table]);
        let mut filter = self.query.filter.clone();
        filter.retain(|(name, _)| runs.field(name).is_some());
        let (passes, status) = (runs.passes(&filter), runs.column("status"));
        let has_failed = |row: usize| status.text(row) == Some("failed");
        let selected = (0..runs.rows()).filter(|&row| passes(row));
        let selected = Group(selected.map(|row| (row, f64::from(has_failed(row)))).collect());
        let lost = selected.split(runs, &["setting"]).into_iter().map(|setting| {
            let name = runs.column("setting").text(setting.row()).unwrap_or_default();
            let is_recorded = own.identity("setting", &Value::Text(name.to_owned())).is_some();
            let failed = setting.values().filter(|&truth| truth == 1.0).count();
            // A setting whose other runs recorded nothing is not traced.
            if is_recorded || failed == setting.0.len() { failed } else { 0 }
        });
        lost.sum()
    }

    /// One statement, or, without a claim, one for each pair of settings that a difference may mean.
    pub fn state(&self, tables: &Tables) -> Vec<Statement> {
        let aligned = self.kind.aligned(&self.query, tables);
        // An aligned trace has rows for the failed runs too.
        let unrecorded = if aligned.is_some() { 0 } else { self.unrecorded(tables) };
        let tables = aligned.as_ref().unwrap_or(tables);
        let table = &tables[self.query.table];
        let cases = self.cases(tables);
        let writer = Writer::new(self, table, &cases, unrecorded);
        let plain = |cases: &[Case]| Statement {
            sentence: writer.sentence(&Vec::from_iter(cases)),
            check: None,
            table: writer.table(cases),
            cases: cases.to_vec(),
            tables: tables.clone(),
        };
        match &self.claim {
            Some(claim) => {
                let (sentence, check) = claim.check(&cases, writer);
                vec![Statement { sentence, check: Some(check), ..plain(&cases) }]
            }
            None if cases.is_empty() => vec![plain(&cases)],
            None => cases.chunk_by(|a, b| a.context.pair == b.context.pair).map(plain).collect(),
        }
    }
}
