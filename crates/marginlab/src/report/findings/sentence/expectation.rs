//! What a claim's `expect` asks for, in words. Only that is checked, whatever the claim says.

use marginlab_io::text::{count, rounded};

use super::{Case, Kind, Writer, has_one_pair};
use crate::report::{Expectation, Expected};
use crate::tables::Population;

impl Writer<'_> {
    /// A clause on what the expectations ask of their `cases`.
    pub fn expected(self, expectations: &[Expectation], cases: &[&Case]) -> String {
        let pair = cases
            .first()
            .filter(|_| has_one_pair(cases))
            .and_then(|case| case.context.pair.as_ref());
        let mut clause = match (pair, expectations) {
            (
                Some([first, second]),
                [
                    only @ Expectation {
                        verdict: Some(side @ (Expected::Higher | Expected::Lower)),
                        at_least: None,
                        at_most: None,
                        ..
                    },
                ],
            ) => {
                let (side, label, place) =
                    (side.name(), self.averaged_label(), self.selection(only));
                format!("{first} has a {side} {label} than {second}{place}")
            }
            _ => {
                let parts =
                    expectations.iter().map(|each| self.requirement(each) + &self.selection(each));
                let subject = match self.finding.kind {
                    Kind::Range => self.quantity(cases),
                    _ => self.subject(cases),
                };
                format!("{subject} is {}", Vec::from_iter(parts).join("; and "))
            }
        };
        let is_exact = |each: &Expectation| each.verdict == Some(Expected::Equal);
        let is_agreement = |each: &Expectation| each.verdict == Some(Expected::Agrees);
        if self.finding.kind != Kind::Range
            && !expectations.iter().all(|each| is_exact(each) || is_agreement(each))
        {
            clause += ", with 95% confidence";
        }
        if cases.len() > expectations.len() {
            clause += &format!(", in each of {}", count(cases.len(), "case"));
        }
        if self.finding.query.population == Population::TheseRows {
            clause += ", on these very rows";
        }
        clause
    }

    fn averaged_label(self) -> String {
        format!("{} {}", self.finding.statistic.name(), self.label())
    }

    fn requirement(self, expectation: &Expectation) -> String {
        let Expectation { verdict, at_least, at_most, median, .. } = *expectation;
        let (neutral, unit) = (u8::from(self.finding.kind == Kind::Growth), self.unit());
        let verdict = verdict.map(|verdict| match verdict {
            Expected::Higher => format!("above {neutral}"),
            Expected::Lower => format!("below {neutral}"),
            Expected::Equal => format!("0 in every {unit}"),
            Expected::Agrees => "no more than chance explains".to_owned(),
        });
        let bounds = bounds(at_least, at_most).map(|bounds| match self.finding.kind {
            Kind::Range => format!("{bounds} in every {unit}"),
            _ => bounds,
        });
        let median = median.and_then(|[low, high]| self::bounds(Some(low), Some(high)));
        let median = median.map(|bounds| format!("{bounds} at the median"));
        Vec::from_iter([verdict, bounds, median].into_iter().flatten()).join(" and ")
    }

    /// The cases that it is about, as in ` for dimension 2 and 8`.
    fn selection(self, expectation: &Expectation) -> String {
        let phrases = expectation
            .filter
            .iter()
            .map(|(name, values)| self.table.describe_filter(name, values));
        match Vec::from_iter(phrases).join(", ") {
            everywhere if everywhere.is_empty() => everywhere,
            some => format!(" for {some}"),
        }
    }
}

fn bounds(at_least: Option<f64>, at_most: Option<f64>) -> Option<String> {
    match [at_least, at_most].map(|bound| Some(rounded(bound?, f64::DIGITS as usize))) {
        [Some(low), Some(high)] => Some(format!("between {low} and {high}")),
        [Some(low), None] => Some(format!("at least {low}")),
        [None, Some(high)] => Some(format!("at most {high}")),
        [None, None] => None,
    }
}
