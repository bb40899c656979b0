//! The numbers of a finding: one case for each group of runs.

use std::sync::Arc;

use foldhash::HashSet;

use super::{Finding, Kind};
use crate::tables::{
    ERROR_RATE, Estimate, Group, Measure, Role, Statistic, Tables, Tally, Verdict, verdicts,
};

/// Two numbers that agree this well are the same but for rounding. It decides answers.
pub(super) const ROUNDING: f64 = 1e-9;
/// How often chance alone may overturn an agreement. It is below the usual rate because a formula
/// that is right should seldom be reported as wrong.
const DISAGREEMENT_RATE: f64 = 0.01;

/// The widest interval that can agree, as a share of the reference. Any two things agree within a
/// wide enough one.
const WIDEST_AGREEMENT: f64 = 0.5;

/// What the cases of one measure have in common.
#[derive(Debug)]
pub(super) struct Context {
    /// For a difference, the two settings, in words.
    pub pair: Option<[String; 2]>,
    /// The columns that tell the cases apart.
    pub by: Vec<String>,
    /// The columns that the filter holds at one value.
    pub fixed: Vec<String>,
    /// The axes that each case is pooled over.
    pub pooled: Vec<String>,
    pub is_share: bool,
}

/// One group of runs, and what it shows.
#[derive(Clone, Debug)]
pub(super) struct Case {
    pub context: Arc<Context>,
    /// A row that stands for the group.
    pub row: usize,
    /// In a difference, the second setting's row.
    pub partner: Option<usize>,
    /// Of a range, its median; of an agreement, the excess over the reference.
    pub estimate: Option<Estimate>,
    pub verdict: Option<Verdict>,
    pub tally: Tally,
    /// Whether a line runs through the means, because some runs are zero.
    pub is_of_means: bool,
    /// The runs that a line leaves out for having no logarithm.
    pub zeros: usize,
    /// Those that it leaves out for lying beside them, or beside capped runs.
    pub beside: usize,
    pub extent: Option<Extent>,
    /// Whether the two things compared are the same in every run.
    pub is_equal: bool,
    /// Whether an agreement's interval is narrow enough to have shown a large difference.
    pub is_precise: bool,
}

/// How far the values of a range reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// The least and the greatest.
    pub seen: (f64, f64),
    /// The same, with a side left open if a cap hides it.
    pub possible: (f64, f64),
    /// The least of the values' upper limits, and the greatest of their lower ones.
    pub certain: (f64, f64),
    /// How many are below 1, and how many above.
    pub off_one: (usize, usize),
}

impl Finding {
    /// Every case, with verdicts that allow for how many there are.
    pub(super) fn cases(&self, tables: &Tables) -> Vec<Case> {
        let measures = self.query.measures(tables);
        let mut cases =
            Vec::from_iter(measures.into_iter().flat_map(|measure| self.cases_of(measure)));
        let error_rate = match self.kind {
            Kind::Estimate | Kind::Range => return cases,
            Kind::Slope | Kind::Growth | Kind::PairedDifference => ERROR_RATE,
            Kind::Agreement => DISAGREEMENT_RATE,
        };
        let estimates = Vec::from_iter(cases.iter().filter_map(|case| case.estimate));
        let judged = cases.iter_mut().filter(|case| case.estimate.is_some());
        for (case, verdict) in judged.zip(verdicts(&estimates, error_rate)) {
            case.verdict = Some(verdict);
            if self.kind == Kind::Growth {
                case.estimate = case.estimate.map(|slope| slope.map(f64::exp));
            }
        }
        cases
    }

    fn cases_of(&self, mut measure: Measure) -> Vec<Case> {
        let table = measure.table;
        // A column that does not apply to a setting is not missing from its runs.
        let (setting, status) = (table.column("setting"), table.column("status"));
        let counts = |&&(row, value): &&(usize, f64)| {
            let rows = [Some(row), measure.partner(row)].into_iter().flatten();
            !value.is_nan() || rows.into_iter().any(|row| status.text(row) == Some("failed"))
        };
        let settings = measure.all.0.iter().filter(counts).map(|entry| setting.identity(entry.0));
        let settings = HashSet::from_iter(settings);
        if !settings.is_empty() {
            measure.all.0.retain(|entry| settings.contains(&setting.identity(entry.0)));
        }

        let role = table.field(&self.against).map(|field| field.role);
        let against = [self.against.as_str()];
        let mut by = Vec::from_iter(self.by.iter().map(String::as_str));
        if self.kind != Kind::Range {
            by = measure.apart(&by, if role == Some(Role::SettingAxis) { &against } else { &[] });
        }
        let is_axis = matches!(role, Some(Role::DataAxis | Role::SettingAxis));
        let pooled = match self.kind {
            Kind::Estimate | Kind::PairedDifference => measure.pooled(&by),
            Kind::Slope | Kind::Growth if is_axis => measure.pooled(&[&by[..], &against].concat()),
            // Against a measured column, such as ρ, the axes are what spreads the runs along the line.
            Kind::Slope | Kind::Growth | Kind::Range => Vec::new(),
            Kind::Agreement => {
                by.extend(measure.pooled(&by));
                Vec::new()
            }
        };
        let filtered = self.query.filter.iter().map(|(name, _)| name.as_str());
        // A difference names its own two learners.
        let is_said = |name: &&str| {
            by.contains(name) || (measure.pair.is_some() && ["algorithm", "setting"].contains(name))
        };
        let fixed = filtered.filter(|name| !is_said(name) && !measure.all.varies(table, name));
        let context = Arc::new(Context {
            pair: measure.pair.clone(),
            by: by.iter().map(|&name| name.to_owned()).collect(),
            fixed: fixed.map(str::to_owned).collect(),
            pooled: pooled.into_iter().map(str::to_owned).collect(),
            is_share: measure.is_share(),
        });
        let groups = measure.all.split(table, &by);
        groups.into_iter().map(|group| self.case(&measure, group, &context)).collect()
    }

    fn case(&self, measure: &Measure, mut group: Group, context: &Arc<Context>) -> Case {
        let mut case = Case {
            context: context.clone(),
            row: group.row(),
            partner: measure.partner(group.row()),
            estimate: None,
            verdict: None,
            tally: measure.tally(&group),
            is_of_means: false,
            zeros: 0,
            beside: 0,
            extent: None,
            is_equal: false,
            is_precise: false,
        };
        match self.kind {
            Kind::Estimate => case.estimate = measure.estimate(&group, self.statistic),
            Kind::Range => {
                case.estimate = measure.estimate(&group, Statistic::Median);
                case.extent = extent(measure, &group);
            }
            Kind::Slope | Kind::Growth => {
                let fit = measure.fit(&group, &self.against, [self.kind == Kind::Slope, true]);
                case.estimate = fit.line.map(|line| line.slope);
                case.is_of_means = fit.is_of_means && fit.line.is_some();
                (case.tally, case.zeros, case.beside) = (fit.tally, fit.zeros, fit.beside);
            }
            Kind::PairedDifference => {
                case.estimate = measure.estimate(&group, self.statistic);
                case.is_equal = group.values().all(|difference| difference == 0.0);
            }
            Kind::Agreement => {
                let reference = measure.table.column(&self.against);
                for (row, value) in &mut group.0 {
                    if !reference.number(*row).is_finite() {
                        *value = f64::NAN;
                    }
                }
                case.tally = measure.tally(&group);
                case.is_equal = group.present().all(|(row, value)| {
                    (value - reference.number(row)).abs() <= ROUNDING * value.abs()
                });
                let excess = measure.excess(&group, &self.against, self.statistic);
                let levels = group.present().map(|(row, _)| reference.number(row).abs());
                let size = if measure.is_share() { Some(1.0) } else { Statistic::Mean.of(levels) };
                let interval = excess.and_then(|excess| excess.interval).zip(size);
                case.is_precise = interval
                    .is_some_and(|((low, high), size)| high - low <= WIDEST_AGREEMENT * size);
                let none = |excess: Estimate| Estimate { value: 0.0, p_value: 1.0, ..excess };
                case.estimate = if case.is_equal { excess.map(none) } else { excess };
            }
        }
        case.is_equal &= case.estimate.is_some() && case.tally.capped == 0;
        case
    }
}

fn extent(measure: &Measure, group: &Group) -> Option<Extent> {
    let hull = |a: (f64, f64), b: (f64, f64)| (a.0.min(b.0), a.1.max(b.1));
    let possible = group.present().map(|(row, value)| measure.limit(row).open((value, value)));
    Some(Extent {
        seen: group.values().map(|value| (value, value)).reduce(hull)?,
        certain: possible.clone().map(|(low, high)| (high, low)).reduce(hull)?,
        possible: possible.reduce(hull)?,
        off_one: (
            group.values().filter(|&ratio| ratio < 1.0 - ROUNDING).count(),
            group.values().filter(|&ratio| ratio > 1.0 + ROUNDING).count(),
        ),
    })
}
