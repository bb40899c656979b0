//! A `[[finding]]` block, with its claim.

use std::ops::Range;

use foldhash::HashSet;
use serde::Deserialize;
use toml::Spanned;

use super::{Column, Filter, Purpose, Scope};
use crate::keys::{Checked, List, fault};
use crate::report::{Claim, Expectation, Expected, Finding, Kind};
use crate::tables::{self, Field, Name, Population, Role, Statistic, Table, Value};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FindingBlock {
    kind: Kind,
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
    about: Option<Spanned<Population>>,
    claim: Option<Spanned<String>>,
    #[serde(default)]
    expect: List<ExpectBlock>,
}

#[derive(Debug, Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a table such as { verdict = \"lower\" } or { at_most = 1 }"
)]
struct ExpectBlock {
    #[serde(default, rename = "where")]
    filter: Filter,
    verdict: Option<Expected>,
    at_least: Option<f64>,
    at_most: Option<f64>,
    median: Option<[f64; 2]>,
}

impl FindingBlock {
    pub(super) fn check(&self, block: Range<usize>, scope: Scope) -> Checked<Finding> {
        let (table, over) = (self.table, self.over.as_ref());
        let mut query = scope.query(table, &self.filter, over, &self.between, block.clone())?;
        query.of = scope.column(table, self.of.get_ref(), self.of.span(), true)?;
        let against = scope.columns(table, &self.against, true)?.pop();
        let wants_against = matches!(self.kind, Kind::Slope | Kind::Growth | Kind::Agreement);
        let wants_between = self.kind == Kind::PairedDifference
            || (matches!(self.kind, Kind::Range | Kind::Slope | Kind::Growth)
                && query.between.is_some());
        for (key, needed, given) in [
            ("against", wants_against, against.is_some()),
            ("between", wants_between, query.between.is_some()),
        ] {
            if needed != given {
                let verb = if needed { "needs" } else { "has no use for" };
                return fault(block, format!("this kind of finding {verb} {key}"));
            }
        }
        let by = scope.columns(table, self.by.items(), false)?;
        // An agreement compares each row with its own reference, which is no clock to align by.
        let is_axis = |name: &&String| {
            self.kind != Kind::Agreement || scope.tables[table].clock_of(name).is_none()
        };
        query.along = against.iter().filter(is_axis).chain(&by).cloned().collect();
        let aligned = query.between.as_ref().and_then(|_| self.kind.aligned(&query, scope.tables));
        let scope = Scope { tables: aligned.as_ref().unwrap_or(scope.tables), ..scope };
        let rows = scope.filled(&query, against.as_deref().as_slice(), block)?;
        if let Some(about) = &self.about {
            query.population = *about.get_ref();
            let file = scope.tables[table].column("file");
            let is_generated = rows.iter().any(|&row| file.text(row).is_none());
            if query.population == Population::TheseRows && is_generated {
                return fault(
                    about.span(),
                    "a generator draws new rows for each trial, so only a file has \"these-rows\"\n  Remove about, or choose the file in where.",
                );
            }
        }
        let mut finding = Finding {
            kind: self.kind,
            query,
            against: against.unwrap_or_default(),
            by,
            statistic: self.statistic,
            claim: None,
        };
        if let (Kind::Slope | Kind::Growth, Purpose::Plan, Some(against)) =
            (self.kind, scope.purpose, &self.against)
        {
            if self.statistic == Statistic::Median {
                return fault(
                    against.span(),
                    "a line is fitted to the runs themselves, not to medians\n  Remove statistic.",
                );
            }
            check_spread(&finding, &scope.tables[table], &rows, against.span())?;
        }
        finding.claim = self.claim(&finding, &rows, scope)?;
        Ok(finding)
    }

    fn claim(&self, finding: &Finding, rows: &[usize], scope: Scope) -> Checked<Option<Claim>> {
        let Some(claim) = &self.claim else {
            return self.expect.span().map_or(Ok(None), |span| {
                fault(span, "expect needs a claim\n  Add one that says it in a plain sentence.")
            });
        };
        let sentence = claim.get_ref().trim().to_owned();
        if sentence.is_empty() {
            return fault(claim.span(), "the claim is empty");
        }
        if self.expect.items().is_empty() {
            return fault(
                claim.span(),
                "a claim needs an expect, which says what the finding must show\n  Add one such as \
                 expect = { verdict = \"lower\" } or expect = { at_most = 1 }.",
            );
        }
        let blocks = self.expect.items().iter();
        let expectations: Vec<_> = blocks
            .map(|block| block.get_ref().check(block.span(), finding, rows, scope))
            .collect::<Checked<_>>()?;
        if let Some(number) =
            measured_number(&sentence, &expectations, finding, &scope.tables[Name::Runs])
        {
            return fault(
                claim.span(),
                format!(
                    "the claim has the number {number}, which nothing would check\n  Say it in \
                     words, or make it a bound in expect. The report adds the measured numbers."
                ),
            );
        }
        Ok(Some(Claim { sentence, expectations }))
    }
}

/// A line against an axis needs two values of it.
fn check_spread(
    finding: &Finding,
    plan: &Table,
    rows: &[usize],
    span: Range<usize>,
) -> Checked<()> {
    let against = &finding.against;
    let role = plan.role(against);
    let all = tables::Group(rows.iter().map(|&row| (row, 0.0)).collect());
    if finding.by.contains(against) {
        fault(span, format!("{against} is also in by, so no line would have two values of it"))
    } else if matches!(role, Some(Role::DataAxis | Role::SettingAxis)) && !all.varies(plan, against)
    {
        fault(
            span,
            format!("{against} has one value here, and a line needs two\n  Make it a list."),
        )
    } else {
        Ok(())
    }
}

impl ExpectBlock {
    fn check(
        &self,
        span: Range<usize>,
        finding: &Finding,
        rows: &[usize],
        scope: Scope,
    ) -> Checked<Expectation> {
        let Self { verdict, at_least, at_most, median, .. } = *self;
        let verdicts: &[Expected] = match finding.kind {
            Kind::Estimate | Kind::Range => &[],
            Kind::Slope | Kind::Growth => &[Expected::Higher, Expected::Lower],
            Kind::PairedDifference => &[Expected::Higher, Expected::Lower, Expected::Equal],
            Kind::Agreement => {
                &[Expected::Higher, Expected::Lower, Expected::Equal, Expected::Agrees]
            }
        };
        if let Some(verdict) = verdict.filter(|verdict| !verdicts.contains(verdict)) {
            let name = verdict.name();
            return fault(
                span,
                format!(
                    "this kind of finding has no verdict \"{name}\"\n  Use at_least and at_most."
                ),
            );
        }
        if median.is_some() && finding.kind != Kind::Range {
            return fault(span, "only a range takes median\n  Use at_least and at_most.");
        }
        let mut expectation =
            Expectation { filter: Vec::new(), verdict, at_least, at_most, median };
        if verdict.is_none() && bounds(&expectation).next().is_none() {
            return fault(span, "expect needs verdict, at_least, at_most or median");
        }
        let ranges = [at_least.zip(at_most), median.map(|[low, high]| (low, high))];
        if bounds(&expectation).any(|bound| !bound.is_finite())
            || ranges.iter().flatten().any(|(low, high)| low > high)
        {
            return fault(span, "the bounds must be finite, with the lower one first");
        }

        let table = &scope.tables[finding.query.table];
        expectation.filter = scope.filter(finding.query.table, &self.filter)?;
        // Beside `by`, a finding splits its runs by learner, and an agreement by cell.
        let tells_cases_apart = |name: &String| {
            let role = table.role(name);
            let is_learner =
                role == Some(Role::SettingAxis) || name == "setting" || name == "algorithm";
            finding.by.contains(name)
                || (is_learner && finding.kind != Kind::Range && *name != finding.against)
                || (role == Some(Role::DataAxis) && finding.kind == Kind::Agreement)
        };
        if let Some(name) = self.filter.keys().find(|name| !tells_cases_apart(name.get_ref())) {
            let column = name.get_ref();
            return fault(
                name.span(),
                format!("the finding has no case for each {column}\n  Add {column} to by."),
            );
        }
        if scope.purpose == Purpose::Plan {
            table
                .narrowed(rows.to_vec(), &expectation.filter)
                .or_else(|cause| fault(span, cause))?;
        }
        Ok(expectation)
    }
}

fn bounds(expectation: &Expectation) -> impl Iterator<Item = f64> {
    let Expectation { at_least, at_most, median, .. } = *expectation;
    at_least.into_iter().chain(at_most).chain(median.into_iter().flatten())
}

/// The first number in a claim that is neither a bound that is checked nor part of the experiment.
fn measured_number<'a>(
    claim: &'a str,
    expectations: &[Expectation],
    finding: &Finding,
    runs: &Table,
) -> Option<&'a str> {
    let typed = numbers(claim);
    if typed.is_empty() {
        return None;
    }
    let mut known = Vec::from_iter(expectations.iter().flat_map(bounds).chain([0.0, 1.0]));
    let asked = finding.query.filter.iter().filter(|(name, _)| name == "update");
    known.extend(asked.flat_map(|(_, values)| values).filter_map(Value::number));
    let is_axis = |field: &&Field| {
        !field.role.is_measured()
            && (field.derivation.is_none()
                || finding.by.contains(&field.name)
                || finding.query.uses(&field.name))
    };
    for field in runs.fields().filter(is_axis) {
        match (field.role, runs.column(&field.name)) {
            (Role::Identity, tables::Column::Numbers(..)) => {}
            (_, tables::Column::Numbers(_, values)) => {
                let distinct = HashSet::from_iter(values.iter().map(|value| value.to_bits()));
                known.extend(distinct.into_iter().map(f64::from_bits));
            }
            (_, tables::Column::Texts { levels, .. }) => {
                known.extend(levels.iter().flat_map(|level| numbers(level)).map(|number| number.1));
            }
        }
    }
    let is_known =
        |number: f64| known.iter().any(|known| (known.abs() - number).abs() <= 1e-12 * number);
    typed.into_iter().find(|&(_, number)| !is_known(number)).map(|(text, _)| text)
}

/// The numbers in a text and their values, but not those in a name or a formula: L2, 2-D, 1/ρ², 4ᵐ.
fn numbers(text: &str) -> Vec<(&str, f64)> {
    let (mut found, mut end) = (Vec::new(), 0);
    while let Some(skipped) = text[end..].find(|c: char| c.is_ascii_digit()) {
        let start = end + skipped;
        let length = text[start..].find(|c: char| !c.is_ascii_digit() && !".,".contains(c));
        let digits =
            text[start..start + length.unwrap_or(text.len() - start)].trim_end_matches(['.', ',']);
        end = start + digits.len();
        let (before, after) = (&text[..start], &text[end..]);
        let is_symbol = |c: char| c.is_alphabetic() && !c.is_ascii();
        let is_formula = before.ends_with(|c: char| c.is_alphabetic() || c == '^')
            || after.starts_with(|c| is_symbol(c) || "^(D√·".contains(c))
            || after.starts_with("-D")
            || after
                .strip_prefix('/')
                .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()))
            || before
                .strip_suffix('/')
                .is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_digit()));
        let scale = if after.trim_start().starts_with('%') { 100.0 } else { 1.0 };
        let value = digits.replace(',', "").parse::<f64>().unwrap_or(f64::NAN) / scale;
        found.extend((!is_formula).then_some((digits, value)));
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_in_names_and_formulas_are_not_measurements() {
        let text = "In 2-D, L2 and 1/ρ² give (4ᵐ)/3, 25% of 10,000 rows, 3.5x or 0.25.";
        let values = Vec::from_iter(super::numbers(text).into_iter().map(|number| number.1));
        assert_eq!(values, [0.25, 10_000.0, 3.5, 0.25]);
    }
}
