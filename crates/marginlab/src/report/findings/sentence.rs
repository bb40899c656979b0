//! A finding's cases, in words.

use marginlab_io::text::{self, count, grouped, rounded};

use super::case::{Case, Extent};
use super::{Expected, Finding, Kind};
use crate::tables::{ERROR_RATE, Estimate, Group, Limit, Name, Statistic, Table, Tally, Verdict};

/// Up to this many cases are all named in a sentence. Of more, it gives the extremes.
const SPELLED_OUT: usize = 3;

/// Words the cases of one finding.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    pub finding: &'a Finding,
    pub table: &'a Table,
    /// How many cases the verdicts allow for.
    pub comparisons: usize,
}

impl Writer<'_> {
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
            (Some(estimate), None) => format!("the runs give {}", self.with_doubt(case, estimate)),
        };
        let others = match others {
            0 => String::new(),
            _ => format!(" It also fails in {}.", count(others, "other case")),
        };
        format!("It expects {wanted}{}, but {found}.{others}", self.place(&[case], &[], true))
    }

    /// A row for each case, if there are several.
    pub fn table(self, cases: &[Case]) -> Vec<Vec<String>> {
        let [first, _, ..] = cases else { return Vec::new() };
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
        if let Some(first) = cases.first() {
            let fixed = first.context.fixed.iter().map(String::as_str);
            let scope =
                self.table.describe(&Vec::from_iter(fixed.chain(self.common(cases))), first.row);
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
        if let (1.., Kind::Slope | Kind::Growth) = (tally.capped, self.finding.kind) {
            remarks[0] += &match cases.iter().map(|case| case.beside_capped).sum() {
                0usize => " and are left out".to_owned(),
                beside => format!(" and are left out, with the {} beside them", grouped(beside)),
            };
        }
        let remarks =
            if remarks.is_empty() { String::new() } else { format!(" {}.", remarks.join("; ")) };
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
        names.extend((!is_pair_said && has_one_pair(cases)).then(|| less(first)));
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
                    let link = if levels.len() > 2 { "to" } else { "or" };
                    self.table.phrase(name, &format!("{} {link} {}", words(low), words(high)))
                }
                _ => {
                    self.table.phrase(name, &Vec::from_iter(levels.iter().map(words)).join(" or "))
                }
            };
            if is_text { &mut names } else { &mut numbers }
                .extend((!phrase.is_empty()).then_some(phrase));
        }
        let introduced = |word: &str, phrases: Vec<String>| match &phrases[..] {
            [] => String::new(),
            _ => format!(" {word} {}", text::list(phrases)),
        };
        introduced("for", names) + &introduced("at", numbers)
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

    fn range(self, known: &[Known]) -> String {
        let extents = || known.iter().filter_map(|known| known.0.extent);
        let runs = count(known.iter().map(|known| known.1.count).sum::<usize>(), self.unit());
        let below: usize = extents().map(|extent| extent.off_one.0).sum();
        let above: usize = extents().map(|extent| extent.off_one.1).sum();
        let hull = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
        let seen = extents().map(|extent| extent.seen).reduce(hull).unwrap_or_default();
        let possible = extents().map(|extent| extent.possible).reduce(hull).unwrap_or_default();
        let (low, high) = extremes(known);
        let medians = match [low, high].map(|(_, median)| descriptive(median.value, median.limit)) {
            [low, high] if low == high => format!("median {low}"),
            [low, high] => format!("medians from {low} to {high}"),
        };
        let ends = ends(seen, possible);
        let Some(over) = &self.finding.query.over else {
            return format!(
                "in {runs}, {} runs {ends}, with {medians}",
                self.named(&self.finding.query.of)
            );
        };
        let (of, over) = (self.named(&self.finding.query.of), self.named(over));
        let [least, most] = [seen.0, seen.1].map(|end| rounded(end, 2));
        match (below, above) {
            _ if seen != possible => {
                format!("in {runs}, {of} over {over} runs {ends}, with {medians}")
            }
            (0, 0) => format!("in all {runs}, {of} equals {over}"),
            (_, 0) => format!(
                "in {runs}, {of} never exceeds {over}: their ratio has {medians} and maximum {most}"
            ),
            (0, _) => format!(
                "in {runs}, {of} never falls below {over}: their ratio has {medians} and minimum {least}"
            ),
            _ => format!(
                "in {} of {runs}, {of} exceeds {over}: their ratio runs {ends}, with {medians}",
                grouped(above)
            ),
        }
    }

    /// A column's label, with "the" unless it is a formula or a name.
    fn named(self, column: &str) -> String {
        let label = self.table.label(column);
        let first = label.split(' ').next().unwrap_or_default();
        let is_word = first.len() > 2 && first.bytes().all(|byte| byte.is_ascii_lowercase());
        if is_word { format!("the {label}") } else { label.to_owned() }
    }

    fn difference(self, known: &[Known]) -> String {
        let [first, second] = known[0].0.context.pair.clone().unwrap_or_default();
        let label = self.label();
        let with = |wanted| known.iter().filter(move |known| known.0.verdict == Some(wanted));
        let mut sides = Vec::new();
        for (verdict, word) in [(Verdict::Higher, "higher"), (Verdict::Lower, "lower")] {
            let size =
                |known: &Known| if verdict == Verdict::Lower { known.1.negated() } else { known.1 };
            let sizes = Vec::from_iter(with(verdict).map(size));
            let by_value = |a: &&Estimate, b: &&Estimate| a.value.total_cmp(&b.value);
            let amount = match (sizes.iter().min_by(by_value), sizes.iter().max_by(by_value)) {
                (Some(only), _) if known.len() == 1 => only.worded(),
                (Some(low), Some(high)) if low.brief() == high.brief() => low.brief(),
                (Some(low), Some(high)) => format!("{} to {}", low.brief(), high.brief()),
                _ => continue,
            };
            sides.push((sizes.len(), word, amount));
        }
        sides.sort_by_key(|side| std::cmp::Reverse(side.0));
        let Some((most, word, amount)) = sides.first() else {
            let detail = match known {
                [(case, estimate)] => {
                    format!(": the difference is {}", self.with_doubt(case, *estimate))
                }
                _ => format!(" in any of {}", count(known.len(), "case")),
            };
            return if known.iter().all(|known| known.0.is_equal) {
                let pairs = count(known.iter().map(|known| known.1.count).sum::<usize>(), "pair");
                format!(
                    "{first} and {second} are too close to tell apart: the {label} is the same in {pairs} of runs"
                )
            } else if known.iter().all(|known| is_unmeasured(known.1)) {
                format!("the runs cannot tell {first} and {second} apart in {label}{detail}")
            } else {
                format!("{first} and {second} are too close to tell apart in {label}{detail}")
            };
        };
        let among = match known.len() {
            1 => String::new(),
            2 if *most == 2 => " in both cases".to_owned(),
            all if all == *most => format!(" in all {}", count(all, "case")),
            all => format!(" in {} of {}", grouped(most), count(all, "case")),
        };
        let mut clause = format!("{first} has a {word} {label} than {second}{among}, by {amount}");
        if let Some((cases, word, amount)) = sides.get(1) {
            clause += &format!(", and a {word} one in {}, by {amount}", grouped(cases));
        }
        let hidden = with(Verdict::Undecided)
            .filter(|known| is_unmeasured(known.1) && !known.0.is_equal)
            .count();
        for (cases, state) in [
            (with(Verdict::Undecided).count() - hidden, "too close to tell"),
            (hidden, "not measured well enough to tell"),
        ] {
            if cases > 0 {
                clause += &format!(
                    "; {} {} {state}",
                    grouped(cases),
                    if cases == 1 { "is" } else { "are" }
                );
            }
        }
        clause
    }

    /// An estimate, and why it decides less than it may seem to.
    fn with_doubt(self, case: &Case, estimate: Estimate) -> String {
        let Estimate { count: runs, observations, .. } = estimate;
        let doubt = match estimate.supported() {
            _ if estimate.limit == Limit::Unknown => String::new(),
            None if observations == 1 && runs > 1 => {
                format!(", but those {} are one observation", count(runs, self.unit()))
            }
            None if observations == 1 => ", in a single trial".to_owned(),
            None => format!(", and {} give no interval", count(observations, "observation")),
            Some(_)
                if estimate.p_value < ERROR_RATE && case.verdict == Some(Verdict::Undecided) =>
            {
                format!(
                    ", which chance can explain among {}",
                    count(self.comparisons, "comparison")
                )
            }
            Some(_) => String::new(),
        };
        estimate.worded() + &doubt
    }

    fn agreement(self, known: &[Known]) -> String {
        let (of, against) = (self.label(), self.named(&self.finding.against));
        let cases = count(known.len(), "case");
        let all = if known.len() == 1 { String::new() } else { format!(" in all {cases}") };
        if known.iter().all(|known| known.0.is_equal) {
            return format!("the {of} equals {against}{all}");
        }
        let largest = rounded(known.iter().map(|known| known.1.value.abs()).fold(0.0, f64::max), 2);
        let differing =
            known.iter().filter(|known| known.0.verdict != Some(Verdict::Undecided)).count();
        let untested = known.iter().filter(|known| !Expected::Agrees.is_met(known.0)).count();
        match (differing, untested) {
            (0, 0) => format!(
                "the {of} agrees with {against}{all}: the largest difference, {largest}, is within chance"
            ),
            (0, _) => format!(
                "the {of} differs from {against} by up to {largest}, and in {} of {cases} the runs cannot tell whether by chance",
                grouped(untested)
            ),
            _ => format!(
                "the {of} does not agree with {against} in {} of {cases}: the largest difference is {largest}",
                grouped(differing)
            ),
        }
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

/// Whether a cap, or a lack of observations, is what keeps it from deciding anything.
fn is_unmeasured(estimate: Estimate) -> bool {
    estimate.interval.is_none_or(|(low, high)| !(high - low).is_finite())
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

/// "a, b and c", with semicolons if the items have an "and" or a comma of their own.
fn listed(items: Vec<String>) -> String {
    let are_plain = items.iter().all(|item| !item.contains(" and ") && !item.contains(", "));
    if are_plain { text::list(items) } else { items.join("; ") }
}

/// A number that describes the runs themselves, and so needs no interval.
fn descriptive(value: f64, limit: Limit) -> String {
    Estimate { limit, ..Estimate::bare(value, 1) }.brief()
}

fn ends(seen: (f64, f64), possible: (f64, f64)) -> String {
    let end = |seen: f64, possible: f64, limit| {
        descriptive(seen, if possible.is_finite() { Limit::Measured } else { limit })
    };
    format!(
        "from {} to {}",
        end(seen.0, possible.0, Limit::AtMost),
        end(seen.1, possible.1, Limit::AtLeast)
    )
}

fn span(median: Estimate, extent: Extent) -> String {
    format!(
        "{}, with median {}",
        ends(extent.seen, extent.possible),
        descriptive(median.value, median.limit)
    )
}
