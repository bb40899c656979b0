//! Findings: sentences whose numbers and verdicts are computed from the table.

use serde::Deserialize;

use crate::tables::{Estimate, Group, Measure, Query, Role, Statistic, Tables};
use marginlab_io::text::{self, count, grouped, rounded};

/// Up to this many groups are all named in the sentence. More go into a table.
const SPELLED_OUT: usize = 3;
/// Two numbers that agree this well are the same but for rounding.
const ROUNDING: f64 = 1e-9;

/// What a finding says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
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

/// A finding whose columns are known to exist.
#[derive(Clone, Debug)]
pub struct Finding {
    /// What it says.
    pub claim: Claim,
    /// Of which values.
    pub query: Query,
    /// The other column of a slope, a growth or an agreement.
    pub against: String,
    /// The columns whose values are judged separately.
    pub by: Vec<String>,
    /// How trials become one number.
    pub statistic: Statistic,
}

/// A finding, computed.
pub struct Statement {
    /// The verdict and its numbers.
    pub sentence: String,
    /// A header, and a row for each group, where the sentence cannot name them all.
    pub table: Vec<Vec<String>>,
}

/// Each group's name and estimate.
type Results = Vec<(String, Estimate)>;

impl Finding {
    /// Whether it reads this column.
    pub fn uses(&self, column: &str) -> bool {
        self.query.uses(column)
            || self.against == column
            || self.by.iter().any(|name| name == column)
    }

    /// One statement, or one for each pair of settings that a difference may mean.
    pub fn state(&self, tables: &Tables) -> Vec<Statement> {
        let measures = self.query.measures(tables);
        let nothing = || Statement {
            sentence: format!(
                "The table has too few values to say anything of the {}.",
                self.query.label(&tables[self.query.table])
            ),
            table: Vec::new(),
        };
        let statements = Vec::from_iter(
            measures.iter().map(|measure| self.state_one(measure).unwrap_or_else(nothing)),
        );
        if statements.is_empty() { vec![nothing()] } else { statements }
    }

    fn state_one(&self, measure: &Measure) -> Option<Statement> {
        let table = measure.table;
        let mut by = Vec::from_iter(self.by.iter().map(String::as_str));
        if self.claim != Claim::Range {
            by = measure.apart(&by, &[]);
        }
        let groups = measure.all.split(table, &by);
        let results = |estimate: &dyn Fn(&Group) -> Option<Estimate>| {
            let results =
                Vec::from_iter(groups.iter().filter_map(|group| {
                    Some((table.describe(&by, group.row()), estimate(group)?))
                }));
            Some(results).filter(|results| !results.is_empty())
        };
        let (label, against) = (&measure.label, measure.table.label(&self.against));
        let statistic = if self.statistic == Statistic::Mean && label.ends_with(" share") {
            ""
        } else {
            self.statistic.name()
        };
        let (clause, results) = match self.claim {
            Claim::Range => (self.range(measure)?, Vec::new()),
            Claim::Estimate => {
                let results = results(&|group| measure.estimate(group, self.statistic))?;
                (
                    format!("the {} {}", format!("{statistic} {label}").trim(), spread(&results)),
                    results,
                )
            }
            Claim::Slope => {
                let results = results(&|group| self.slope(measure, group, true))?;
                (
                    format!("the log–log slope of {label} against {against} {}", spread(&results)),
                    results,
                )
            }
            Claim::Growth => {
                let results =
                    results(&|group| Some(self.slope(measure, group, false)?.map(f64::exp)))?;
                (
                    format!(
                        "the factor by which the {label} grows with each unit of {against} {}",
                        spread(&results)
                    ),
                    results,
                )
            }
            Claim::PairedDifference => {
                let results = results(&|group| measure.estimate(group, self.statistic))?;
                (difference(measure, &results)?, results)
            }
            Claim::Agreement => (self.agreement(measure, &by)?, Vec::new()),
        };

        // The filter's single values say what the sentence is about.
        let fixed = self
            .query
            .filter
            .iter()
            .map(|(name, _)| &name[..])
            .filter(|name| !measure.all.varies(table, name));
        let mut scope = table.describe(&Vec::from_iter(fixed), measure.all.row());
        let pooled = measure.pooled(
            &[&by[..], &[&self.against[..]][..usize::from(!self.against.is_empty())]].concat(),
        );
        if !pooled.is_empty() && matches!(self.claim, Claim::Estimate | Claim::PairedDifference) {
            scope += &format!(
                "{}pooled over {}",
                if scope.is_empty() { "" } else { ", " },
                text::list(pooled.iter().map(|axis| measure.table.label(axis)))
            );
        }
        let caveats = self.caveats(measure);
        let opening = if scope.is_empty() { String::new() } else { format!("{scope}: ") };
        let sentence = text::capitalised(&format!("{opening}{clause}{caveats}."));

        let header = vec![
            text::list(by.iter().map(|name| measure.table.label(name))),
            "estimate [95% interval]".to_owned(),
            "n".to_owned(),
        ];
        let rows = results
            .iter()
            .map(|(name, estimate)| vec![name.clone(), estimate.worded(), grouped(estimate.count)]);
        Some(Statement {
            sentence,
            table: if results.len() > SPELLED_OUT {
                [header].into_iter().chain(rows).collect()
            } else {
                Vec::new()
            },
        })
    }

    /// The runs that were cut short, and those with no value although others of their setting
    /// have one.
    fn caveats(&self, measure: &Measure) -> String {
        let settings = measure.all.split(measure.table, &["setting"]);
        let with_values = settings.iter().filter(|setting| setting.values().next().is_some());
        let missing: usize =
            with_values.map(|setting| setting.0.len() - setting.values().count()).sum();
        let capped =
            if measure.table.field(&self.query.of).is_some_and(|field| field.role != Role::Outcome)
            {
                0
            } else {
                measure.all.capped(measure.table)
            };
        let unit = if measure.pair.is_some() { "pair" } else { "run" };
        let caveats = [
            (capped > 0).then(|| format!("{} counted at the cap", count(capped, "capped run"))),
            (missing > 0).then(|| format!("{} left out for having no value", count(missing, unit))),
        ];
        Some(text::list(caveats.into_iter().flatten()))
            .filter(|list| !list.is_empty())
            .map_or(String::new(), |list| format!(", with {list}"))
    }

    /// The slope of the values' logarithms against `scale` of the other column.
    fn slope(&self, measure: &Measure, group: &Group, log_x: bool) -> Option<Estimate> {
        Some(measure.fit(group, &self.against, [log_x, true]).line?.slope)
    }

    fn range(&self, measure: &Measure) -> Option<String> {
        let values = measure.all.values();
        let (low, high) = (values.clone().reduce(f64::min)?, values.clone().reduce(f64::max)?);
        let median = Estimate::of(Statistic::Median, values.clone().collect())?;
        let cases = count(
            median.count,
            if self.query.table == crate::tables::Name::Trace { "update" } else { "run" },
        );
        let span = format!(
            "from {} to {}, with median {}",
            rounded(low, 3),
            rounded(high, 3),
            rounded(median.value, 3)
        );
        let (of, Some(over)) = (
            measure.table.label(&self.query.of),
            self.query.over.as_deref().map(|over| measure.table.label(over)),
        ) else {
            return Some(format!("over {cases}, the {} runs {span}", measure.label));
        };
        let of = if of.starts_with(|c: char| c.is_ascii_lowercase()) && !of.contains('_') {
            format!("the {of}")
        } else {
            of.to_owned()
        };
        let over = if over.contains(' ') && over.starts_with(|c: char| c.is_ascii_lowercase()) {
            format!("the {over}")
        } else {
            over.to_owned()
        };
        let (above, below) = (
            values.clone().filter(|&ratio| ratio > 1.0 + ROUNDING).count(),
            values.filter(|&ratio| ratio < 1.0 - ROUNDING).count(),
        );
        Some(match (above, below) {
            (0, 0) => format!("in all {cases}, {of} equals {over}"),
            (0, _) => format!("in {cases}, {of} never exceeds {over}: their ratio runs {span}"),
            (_, 0) => format!("in {cases}, {of} never falls below {over}: their ratio runs {span}"),
            _ => format!(
                "{of} exceeds {over} in {} of {cases}: their ratio runs {span}",
                grouped(above)
            ),
        })
    }

    /// Each cell of the grid is one comparison.
    fn agreement(&self, measure: &Measure, by: &[&str]) -> Option<String> {
        let (table, against) = (measure.table, measure.table.label(&self.against));
        let reference = table.column(&self.against);
        let cells = measure.all.split(table, &[by, &measure.pooled(by)].concat());
        let compared = Vec::from_iter(cells.iter().filter_map(|cell| {
            let expected = Estimate::of(
                Statistic::Mean,
                cell.0.iter().map(|&(row, _)| reference.number(row)).collect(),
            )?
            .value;
            Some((measure.estimate(cell, self.statistic)?, expected))
                .filter(|_| expected.is_finite())
        }));
        let off = |(found, expected): &(Estimate, f64)| (found.value - expected).abs();
        let largest = compared.iter().map(off).reduce(f64::max)?;
        let (label, cells) = (&measure.label, count(compared.len(), "setting"));
        if compared.iter().all(|cell| off(cell) <= ROUNDING * cell.1.abs()) {
            return Some(format!("the {label} equals {against} in all {cells}"));
        }
        let holds = |(found, expected): &&(Estimate, f64)| {
            let (low, high) = found.interval.unwrap_or((found.value, found.value));
            (low - ROUNDING * expected.abs()..=high + ROUNDING * expected.abs()).contains(expected)
        };
        let hits = compared.iter().filter(holds).count();
        // Chance explains a few narrow misses, but not one by twice the interval's width.
        let gross = |cell: &(Estimate, f64)| {
            off(cell)
                > cell.0.interval.map_or(0.0, |(low, high)| 2.0 * (high - low))
                    + ROUNDING * cell.1.abs()
        };
        let agrees = !compared.iter().any(gross);
        let verdict = if agrees { "agrees with" } else { "does not agree with" };
        Some(format!(
            "the {label} {verdict} {against}: the 95% interval holds it in {hits} of {cells}, and \
             the largest difference is {}",
            rounded(largest, 2)
        ))
    }
}

fn at(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!(" ({name})") }
}

/// "is 3 [2, 4]", "is … (a) and … (b)", or "runs from … to …".
fn spread(results: &Results) -> String {
    let worded = |(name, estimate): &(String, Estimate)| estimate.worded() + &at(name);
    let by_value =
        |a: &&(String, Estimate), b: &&(String, Estimate)| a.1.value.total_cmp(&b.1.value);
    match (results.iter().min_by(by_value), results.iter().max_by(by_value)) {
        (Some(low), Some(high))
            if results.len() > SPELLED_OUT && low.1.worded() == high.1.worded() =>
        {
            format!("is {} in all {} settings", low.1.worded(), results.len())
        }
        (Some(low), Some(high)) if results.len() > SPELLED_OUT => {
            format!("runs from {} to {}", worded(low), worded(high))
        }
        _ => format!("is {}", text::list(results.iter().map(worded))),
    }
}

/// A difference whose interval holds zero is reported as none.
fn difference(measure: &Measure, results: &Results) -> Option<String> {
    let ([first, second], label) = (measure.pair.as_ref()?, &measure.label);
    let size = |estimate: Estimate| {
        if estimate.value < 0.0 { estimate.negated() } else { estimate }.worded()
    };
    if results.iter().all(|(_, estimate)| estimate.interval.is_none()) {
        return Some(format!(
            "there are too few paired trials to show a difference in {label} between {first} and \
             {second}"
        ));
    }
    let among = |count: usize| {
        if results.len() > 1 {
            format!(" in {count} of {} settings", results.len())
        } else {
            String::new()
        }
    };
    let side = |higher: bool| {
        let side =
            Vec::from_iter(results.iter().filter(|(_, estimate)| estimate.sign() == Some(higher)));
        let (name, most) =
            side.iter().max_by(|a, b| a.1.value.abs().total_cmp(&b.1.value.abs()))?;
        let by =
            format!("by {}{}{}", if side.len() > 1 { "up to " } else { "" }, size(*most), at(name));
        Some((side.len(), if higher { "higher" } else { "lower" }, by))
    };
    let mut sides = Vec::from_iter([true, false].into_iter().filter_map(side));
    sides.sort_by_key(|&(count, ..)| std::cmp::Reverse(count));
    let Some((most, word, by)) = sides.first() else {
        let detail = match &results[..] {
            [(name, only)] => format!(": {}{}", only.worded(), at(name)),
            _ => format!(" in any of {} settings", results.len()),
        };
        return Some(format!("{first} and {second} show no difference in {label}{detail}"));
    };
    let mut sentence = format!("{first} has a {word} {label} than {second}{}, {by}", among(*most));
    sentence.extend(
        sides.get(1).map(|(count, word, by)| format!(", and a {word} one in {count}, {by}")),
    );
    match results.len() - sides.iter().map(|side| side.0).sum::<usize>() {
        0 => Some(sentence),
        even => Some(format!(
            "{sentence}; {even} show{} no difference",
            if even == 1 { "s" } else { "" }
        )),
    }
}
