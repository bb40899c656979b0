//! A finding's cases as a table.

use marginlab_io::text::grouped;

use super::comparison::is_unmeasured;
use super::range::span;
use super::{Case, Kind, Writer, has_one_pair, less};
use crate::tables::Verdict;

impl Writer<'_> {
    /// A row for each case, if there are several with something to show.
    pub fn table(self, cases: &[Case]) -> Vec<Vec<String>> {
        let [first, _, ..] = cases else { return Vec::new() };
        if cases.iter().all(|case| case.is_equal) {
            return Vec::new();
        }
        let with_pairs = !has_one_pair(&Vec::from_iter(cases));
        let with_verdicts = matches!(self.finding.kind, Kind::PairedDifference | Kind::Agreement);
        let by = &first.context.by;
        let mut header = Vec::from_iter(by.iter().map(|name| self.table.label(name)));
        header.extend(with_pairs.then_some("settings"));
        header.push(match self.finding.kind {
            Kind::Estimate => self.finding.statistic.name(),
            Kind::Range => "values",
            Kind::Slope => "slope",
            Kind::Growth => "factor",
            Kind::PairedDifference | Kind::Agreement => "difference",
        });
        header.extend(with_verdicts.then_some("verdict"));
        let units = format!("{}s", self.unit());
        header.push(&units);
        let row = |case: &Case| {
            let mut row = Vec::from_iter(by.iter().map(|name| self.table.level(name, case.row)));
            row.extend(with_pairs.then(|| less(case)));
            row.push(match (case.estimate, case.extent) {
                (Some(median), Some(extent)) => span(median, extent),
                (Some(estimate), None) => estimate.worded(),
                (None, _) => "–".to_owned(),
            });
            row.extend(with_verdicts.then(|| verdict(case).to_owned()));
            let used = case.estimate.map_or(0, |estimate| estimate.count);
            let mut runs = grouped(used);
            if used < case.tally.runs {
                runs += &format!(" of {}", grouped(case.tally.runs));
            }
            if case.tally.capped > 0 {
                runs += &format!(" ({} capped)", grouped(case.tally.capped));
            }
            row.push(runs);
            row
        };
        [header.into_iter().map(str::to_owned).collect()]
            .into_iter()
            .chain(cases.iter().map(row))
            .collect()
    }
}

fn verdict(case: &Case) -> &'static str {
    match (case.verdict, case.estimate) {
        _ if case.is_equal => "equal",
        (Some(Verdict::Higher), _) => "higher",
        (Some(Verdict::Lower), _) => "lower",
        (_, Some(estimate)) if !is_unmeasured(estimate) => "too close to tell",
        _ => "cannot tell",
    }
}
