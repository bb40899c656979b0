//! A finding's cases, in words.

mod comparison;
mod range;
mod table;

use marginlab_io::text::{self, count, grouped};

use super::{Case, Finding, Kind};
use crate::tables::{Estimate, Group, Name, Statistic, Table, Tally};
use range::span;

/// Up to this many cases are all named in a sentence. Of more, it gives the extremes.
const SPELLED_OUT: usize = 3;

/// Words the cases of one finding.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    finding: &'a Finding,
    pub table: &'a Table,
    /// How many cases the verdicts allow for.
    comparisons: usize,
    /// Whether all of them compare the same two settings, or none.
    has_one_pair: bool,
    /// Whether all of them compare one setting with others.
    has_one_first: bool,
}

impl<'a> Writer<'a> {
    pub fn new(finding: &'a Finding, table: &'a Table, cases: &[Case]) -> Self {
        let first = |case: &Case| case.context.pair.as_ref().map(|[first, _]| first.clone());
        Self {
            finding,
            table,
            comparisons: cases.len(),
            has_one_pair: has_one_pair(&Vec::from_iter(cases)),
            has_one_first: cases.windows(2).all(|two| first(&two[0]) == first(&two[1])),
        }
    }

    /// What some cases show.
    pub fn sentence(self, cases: &[&Case]) -> String {
        let known = known(cases);
        let clause = match self.finding.kind {
            _ if known.is_empty() => format!("{} cannot be computed", self.subject(cases)),
            Kind::Range => self.range(&known),
            Kind::PairedDifference if has_one_pair(cases) => self.difference(&known),
            Kind::Agreement => self.agreement(&known),
            Kind::Estimate | Kind::Slope | Kind::Growth | Kind::PairedDifference => {
                format!("{} {}", self.subject(cases), self.spread(&known))
            }
        };
        self.framed(&clause, cases)
    }

    /// One line on the cases that each of a claim's expectations is about.
    pub fn evidence(self, chosen: &[Vec<&Case>]) -> String {
        let mut all = chosen.concat();
        all.sort_by_key(|case| (case.partner, case.row));
        all.dedup_by_key(|case| (case.partner, case.row));
        let sets = Vec::from_iter(chosen.iter().map(|cases| known(cases)));
        let overlap = all.len() < chosen.iter().map(Vec::len).sum();
        let is_listed = !matches!(self.finding.kind, Kind::Range | Kind::Agreement);
        if sets.len() == 1 || overlap || !is_listed || sets.iter().any(Vec::is_empty) {
            return self.sentence(&all);
        }
        let (common, pair) = (self.common(&all), has_one_pair(&all));
        let parts = sets.iter().map(|set| {
            let (low, high) = extremes(set);
            let [low, high] = [low.1.brief(), high.1.brief()];
            let values = if low == high { low } else { format!("{low} to {high}") };
            let cases = Vec::from_iter(set.iter().map(|known| known.0));
            format!("{values}{}", self.place(&cases, &common, pair))
        });
        self.framed(&format!("{} is {}", self.subject(&all), listed(parts.collect())), &all)
    }

    /// Why a claim is not confirmed: `case` does not show what is `wanted`, nor do so many `others`.
    pub fn objection(self, case: &Case, wanted: &str, others: usize) -> String {
        let found = match (case.estimate, case.extent) {
            (None, _) => "there is no value".to_owned(),
            (Some(median), Some(extent)) => format!("the values run {}", span(median, extent)),
            (Some(estimate), None) => {
                let needs_range = self.finding.kind == Kind::Estimate && estimate.observations == 1;
                let remedy = if needs_range {
                    ". To check the runs themselves, use kind = \"range\""
                } else {
                    ""
                };
                format!("the runs give {}{remedy}", self.with_doubt(case, estimate))
            }
        };
        let others = match others {
            0 => String::new(),
            _ => format!(" It also fails in {}.", count(others, "other case")),
        };
        format!(
            "It expects {wanted}{}, but {found}.{others}",
            self.place(&[case], &[], self.has_one_pair)
        )
    }

    fn unit(self) -> &'static str {
        match (self.finding.kind, self.finding.query.table) {
            (Kind::PairedDifference, _) => "pair",
            (_, Name::Trace) => "update",
            (_, Name::Points) => "row",
            (_, Name::Runs) => "run",
        }
    }

    fn label(self) -> String {
        self.finding.query.label(self.table)
    }

    /// The clause as a sentence: what it is about, what is pooled, and what is left out.
    fn framed(self, clause: &str, cases: &[&Case]) -> String {
        let mut sentence = clause.to_owned();
        let (mut stated, mut unknown): (Vec<&Case>, Vec<&Case>) =
            cases.iter().partition(|case| case.estimate.is_some());
        if stated.is_empty() {
            stated = std::mem::take(&mut unknown);
        }
        if let Some(first) = stated.first() {
            let fixed = first.context.fixed.iter().map(String::as_str);
            let scope =
                self.table.describe(&Vec::from_iter(fixed.chain(self.common(&stated))), first.row);
            if !scope.is_empty() {
                sentence = format!("{scope}: {sentence}");
            }
            let pooled = text::list(first.context.pooled.iter().map(|axis| self.table.label(axis)));
            if !pooled.is_empty() {
                sentence += &format!(" (pooled over {pooled})");
            }
        }
        let tally: Tally = cases.iter().map(|case| case.tally).sum();
        let mut remarks = tally.remarks(self.unit());
        let [zeros, beside] = [|case: &Case| case.zeros, |case: &Case| case.beside]
            .map(|of: fn(&Case) -> usize| cases.iter().map(|case| of(case)).sum::<usize>());
        if cases.iter().any(|case| case.is_of_means) {
            remarks.push("where some runs are zero, the line is fitted to the means".to_owned());
        }
        if zeros > 0 {
            remarks.push(format!(
                "a log axis cannot hold the {} at or below zero",
                count(zeros, self.unit())
            ));
        }
        if beside > 0 {
            remarks.push(format!("the line also leaves out the {} beside them", grouped(beside)));
        }
        sentence += &match unknown[..] {
            [] => String::new(),
            [only] => format!(
                ". It cannot be computed{}",
                self.place(&[only], &self.common(cases), self.has_one_pair)
            ),
            _ => format!(". It cannot be computed in {}", count(unknown.len(), "other case")),
        };
        let remarks = if remarks.is_empty() {
            String::new()
        } else {
            format!(" {}.", text::capitalised(&remarks.join("; ")))
        };
        text::capitalised(&format!("{sentence}.{remarks}"))
    }

    /// The columns of `by` in which the cases are all alike.
    fn common<'c>(self, cases: &[&'c Case]) -> Vec<&'c str> {
        let rows = rows(cases);
        let by = cases.first().into_iter().flat_map(|case| &case.context.by);
        by.map(String::as_str).filter(|name| !rows.varies(self.table, name)).collect()
    }

    /// Where some cases are, as in ` for Pocket at dimension 2`, less what is `said` already.
    fn place(self, cases: &[&Case], said: &[&str], is_pair_said: bool) -> String {
        let (first, rows) = (cases[0], rows(cases));
        let (mut names, mut numbers) = (Vec::new(), Vec::new());
        let mut rival = String::new();
        match &first.context.pair {
            _ if is_pair_said || !has_one_pair(cases) => {}
            Some([_, second]) if self.has_one_first => rival = format!(" against {second}"),
            _ => names.push(less(first)),
        }
        let expectations = self.finding.claim.iter().flat_map(|claim| &claim.expectations);
        let selecting =
            Vec::from_iter(expectations.flat_map(|each| &each.filter).map(|(name, _)| name));
        for name in first.context.by.iter().filter(|name| !said.contains(&name.as_str())) {
            let levels = rows.split(self.table, &[name]);
            let words = |level: &Group| self.table.level(name, level.row());
            let is_text = self.table.column(name).is_categorical();
            let phrase = match &levels[..] {
                [only] => self.table.describe(&[name], only.row()),
                _ if !selecting.contains(&name) => continue,
                [low, .., high] if !is_text => {
                    let link = if levels.len() > 2 { "to" } else { "and" };
                    self.table.phrase(name, &format!("{} {link} {}", words(low), words(high)))
                }
                _ => self.table.phrase(name, &text::list(levels.iter().map(words))),
            };
            if is_text { &mut names } else { &mut numbers }
                .extend((!phrase.is_empty()).then_some(phrase));
        }
        let introduced = |word: &str, phrases: Vec<String>| match &phrases[..] {
            [] => String::new(),
            _ => format!(" {word} {}", text::list(phrases)),
        };
        rival + &introduced("for", names) + &introduced("at", numbers)
    }

    fn subject(self, cases: &[&Case]) -> String {
        let (label, against) = (self.label(), self.table.label(&self.finding.against));
        let (first, statistic) = (cases.first(), self.finding.statistic);
        match self.finding.kind {
            Kind::Estimate
                if statistic == Statistic::Mean
                    && first.is_some_and(|case| case.context.is_share) =>
            {
                format!("the {label}")
            }
            Kind::Estimate => format!("the {} {label}", statistic.name()),
            Kind::Range => format!("the range of {label}"),
            Kind::Slope => format!("the log–log slope of {label} against {against}"),
            Kind::Growth => format!("the growth factor of {label} for each unit of {against}"),
            Kind::PairedDifference => match first {
                Some(case) if has_one_pair(cases) => {
                    format!("the difference in {label}, {},", less(case))
                }
                Some(case) if self.has_one_first => {
                    let [first, _] = case.context.pair.clone().unwrap_or_default();
                    format!("the difference in {label}, {first} less another,")
                }
                _ => format!("the difference in {label}"),
            },
            Kind::Agreement => format!("the difference between {label} and {against}"),
        }
    }

    /// "is 3 [2, 4]", "is 3 for a and 5 for b", or "runs from 3 for a to 9 for z".
    fn spread(self, known: &[Known]) -> String {
        let cases = Vec::from_iter(known.iter().map(|known| known.0));
        let (common, pair) = (self.common(&cases), has_one_pair(&cases));
        let placed =
            |&(case, estimate): &Known| estimate.brief() + &self.place(&[case], &common, pair);
        match (known, extremes(known)) {
            ([(_, only)], _) => format!("is {}", only.worded()),
            (_, (low, high)) if low.1.brief() == high.1.brief() => {
                format!("is {} in all {}", low.1.brief(), count(known.len(), "case"))
            }
            _ if known.len() <= SPELLED_OUT => {
                format!("is {}", listed(known.iter().map(placed).collect()))
            }
            (_, (low, high)) => format!("runs from {} to {}", placed(&low), placed(&high)),
        }
    }

    /// A column's label, with "the" unless it is a formula or a name.
    fn named(self, column: &str) -> String {
        let label = self.table.label(column);
        let first = label.split(' ').next().unwrap_or_default();
        let is_word = first.len() > 2 && first.bytes().all(|byte| byte.is_ascii_lowercase());
        if is_word { format!("the {label}") } else { label.to_owned() }
    }
}

/// A case that has an estimate.
type Known<'a> = (&'a Case, Estimate);

fn known<'a>(cases: &[&'a Case]) -> Vec<Known<'a>> {
    cases.iter().filter_map(|&case| Some((case, case.estimate?))).collect()
}

/// Those with the least and the greatest value, of one or more.
fn extremes<'a>(known: &[Known<'a>]) -> (Known<'a>, Known<'a>) {
    known.iter().fold((known[0], known[0]), |(low, high), &next| {
        (
            if next.1.value < low.1.value { next } else { low },
            if next.1.value > high.1.value { next } else { high },
        )
    })
}

fn rows(cases: &[&Case]) -> Group {
    Group(cases.iter().map(|case| (case.row, 0.0)).collect())
}

fn has_one_pair(cases: &[&Case]) -> bool {
    cases.windows(2).all(|two| two[0].context.pair == two[1].context.pair)
}

fn less(case: &Case) -> String {
    case.context
        .pair
        .as_ref()
        .map(|[first, second]| format!("{first} less {second}"))
        .unwrap_or_default()
}

/// "a, b and c", with semicolons if the items are lists or ranges themselves.
fn listed(items: Vec<String>) -> String {
    let are_plain =
        !items.iter().any(|item| [" and ", " to ", ", "].iter().any(|link| item.contains(link)));
    if are_plain { text::list(items) } else { items.join("; ") }
}
