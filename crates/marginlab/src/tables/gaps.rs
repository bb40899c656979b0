//! What became of a group's runs, and why some have no value. Those are seldom missing at random.

use std::collections::BTreeMap;

use foldhash::HashMap;
use marginlab_io::text::{self, count, grouped};

use super::{Group, Limit, Role, Table, Values};

/// A run's message is cut to so many characters.
const LONGEST_MESSAGE: usize = 120;

/// What became of a group's runs, or of its pairs of runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// All of them.
    pub runs: usize,
    /// Those that were cut short, so that their values are only limits.
    pub capped: usize,
    /// Those that have no value because a learner failed.
    pub failed: usize,
    /// Those that have no value for another reason: how many for each, in words.
    pub missing: BTreeMap<String, usize>,
}

/// Something about a run that may leave it without a value.
#[derive(Clone, Copy)]
enum Obstacle {
    NoTestRows,
    OneTestClass,
    NoSeparatingPlane,
    Stopped,
    NotSeparable,
    ConstantPrediction,
}

impl Obstacle {
    const ALL: [Self; 6] = [
        Self::NoTestRows,
        Self::OneTestClass,
        Self::NoSeparatingPlane,
        Self::Stopped,
        Self::NotSeparable,
        Self::ConstantPrediction,
    ];

    fn reason(self) -> &'static str {
        match self {
            Self::NoTestRows => "there are no test rows",
            Self::OneTestClass => "the test rows are of one class",
            Self::NoSeparatingPlane | Self::NotSeparable => "the rows are not separable",
            Self::Stopped => "the fit was stopped",
            Self::ConstantPrediction => "the learner predicts one class",
        }
    }
}

/// A set of obstacles, with a bit for each.
#[derive(Clone, Copy, Debug, Default)]
struct Obstacles(u8);

impl Obstacles {
    fn has(self, obstacle: Obstacle) -> bool {
        self.0 >> obstacle as u8 & 1 == 1
    }
}

/// Which settings have values in which columns, and despite which obstacles.
#[derive(Clone, Debug)]
pub(super) struct Coverage {
    of_row: Vec<Obstacles>,
    /// By column and setting. A setting that never has a value has no entry.
    overcome: HashMap<String, HashMap<u64, Obstacles>>,
}

impl Coverage {
    pub fn of(table: &Table) -> Self {
        let [status, setting, separable, constant, test_rows, rarest] = [
            "status",
            "setting",
            "separable",
            "predicts_one_class",
            "test_rows",
            "rarest_test_rows",
        ]
        .map(|name| table.column(name));
        let is_met = |obstacle, row| match obstacle {
            Obstacle::NoTestRows => test_rows.number(row).is_nan(),
            Obstacle::OneTestClass => rarest.number(row) == test_rows.number(row),
            Obstacle::NoSeparatingPlane => status.text(row) == Some("not-separable"),
            Obstacle::Stopped => status.text(row) == Some("stopped"),
            Obstacle::NotSeparable => separable.number(row) == 0.0,
            Obstacle::ConstantPrediction => constant.number(row) == 1.0,
        };
        let of_row = Vec::from_iter((0..table.rows()).map(|row| {
            let met = Obstacle::ALL.into_iter().filter(|&obstacle| is_met(obstacle, row));
            Obstacles(met.map(|obstacle| 1 << obstacle as u8).sum())
        }));
        let overcome = table.columns().map(|(name, column)| {
            let mut settings = HashMap::<u64, Obstacles>::default();
            for row in (0..table.rows()).filter(|&row| !column.number(row).is_nan()) {
                settings.entry(setting.identity(row)).or_default().0 |= of_row[row].0;
            }
            (name.to_owned(), settings)
        });
        Self { overcome: overcome.collect(), of_row }
    }
}

impl Table {
    /// The obstacles despite which the row's setting has values in a column. None if it has none.
    fn overcome(&self, name: &str, row: usize) -> Option<Obstacles> {
        let settings = self.coverage().overcome.get(name)?;
        settings.get(&self.column("setting").identity(row)).copied()
    }

    /// Whether the row shows that a column does not apply to its setting, as an update count does
    /// not to an SVM: the run gave a classifier, and yet no run of the setting has a value.
    fn is_inapplicable(&self, name: &str, row: usize) -> bool {
        let met = self.coverage().of_row[row];
        let is_ordinary = self.column("message").text(row).is_none()
            && ![Obstacle::NoSeparatingPlane, Obstacle::Stopped, Obstacle::ConstantPrediction]
                .into_iter()
                .any(|obstacle| met.has(obstacle));
        let is_the_learners = self.field(name).is_some_and(|field| match field.role {
            _ if field.derivation.is_some() => false,
            Role::SettingAxis => true,
            Role::Outcome => is_ordinary && !field.quantity.is_tested(),
            Role::Identity | Role::DataAxis | Role::Sample => false,
        });
        is_the_learners && self.overcome(name, row).is_none()
    }

    /// Why a run that did not fail has no value in a column. An obstacle is blamed only if no run
    /// of the setting has a value despite it.
    fn why_missing(&self, name: &str, row: usize) -> String {
        let Some(field) = self.field(name) else { return format!("there is no {name}") };
        if field.derivation.is_some() {
            return format!("the formula of {} gives no finite number", field.label);
        }
        if self.is_inapplicable(name, row) {
            return format!("{} has no {}", self.level("setting", row), field.label);
        }
        let is_measured = field.role.is_measured();
        if let Some(message) = self.column("message").text(row).filter(|_| is_measured) {
            // A traceback ends with its cause.
            return text::shortened(message.lines().last().unwrap_or_default(), LONGEST_MESSAGE);
        }
        let (met, overcome) =
            (self.coverage().of_row[row], self.overcome(name, row).unwrap_or_default());
        let is_relevant = |obstacle| match obstacle {
            Obstacle::NoTestRows | Obstacle::OneTestClass => field.quantity.is_tested(),
            Obstacle::NotSeparable => is_measured,
            Obstacle::NoSeparatingPlane | Obstacle::Stopped | Obstacle::ConstantPrediction => {
                field.role == Role::Outcome
            }
        };
        let blamed = Obstacle::ALL.into_iter().find(|&obstacle| {
            is_relevant(obstacle) && met.has(obstacle) && !overcome.has(obstacle)
        });
        match blamed {
            Some(obstacle) => obstacle.reason().to_owned(),
            None => format!("there is no {}", field.label),
        }
    }
}

impl<'a> Values<'a> {
    /// The same with no value wherever another column, such as the x of a figure, has none.
    pub fn needing(mut self, name: &str) -> Self {
        let column = self.table.column(name);
        for (_, value) in self.all.0.iter_mut().filter(|entry| column.number(entry.0).is_nan()) {
            *value = f64::NAN;
        }
        self.needed.push(name.to_owned());
        self
    }

    /// The columns in which a row's value needs one and finds none, each with the run that lacks it.
    fn gaps(&self, row: usize) -> impl Iterator<Item = (&str, usize)> {
        let own =
            self.inputs.iter().flat_map(move |name| self.runs(row).map(move |run| (name, run)));
        let all = own.chain(self.needed.iter().map(move |name| (name, row)));
        let lacks = |name: &str, run| self.table.column(name).number(run).is_nan();
        // A formula is itself to blame only if it has all its inputs.
        all.filter(move |(name, run)| lacks(name, *run)).flat_map(move |(name, run)| {
            let mut inputs = self.table.inputs(name);
            inputs.retain(|input| lacks(input, run));
            inputs.extend(inputs.is_empty().then_some(name.as_str()));
            inputs.into_iter().map(move |input| (input, run))
        })
    }

    /// Removes the settings to which its columns do not apply, unless none would be left. Returns
    /// why, for each: their runs are not missing, since they could never have had a value.
    pub fn drop_inapplicable_settings(&mut self) -> Vec<String> {
        let (table, setting) = (self.table, self.table.column("setting"));
        let mut reasons = BTreeMap::new();
        for &(row, _) in self.all.0.iter().filter(|entry| entry.1.is_nan()) {
            if !reasons.contains_key(&setting.identity(row))
                && let Some((name, run)) =
                    self.gaps(row).find(|&(name, run)| table.is_inapplicable(name, run))
            {
                reasons.insert(setting.identity(row), table.why_missing(name, run));
            }
        }
        let is_kept = |entry: &(usize, f64)| !reasons.contains_key(&setting.identity(entry.0));
        if !self.all.0.iter().any(is_kept) {
            return Vec::new();
        }
        self.all.0.retain(is_kept);
        reasons.into_values().collect()
    }

    /// Counts the runs of a group that are no plain measurements.
    pub fn tally(&self, group: &Group) -> Tally {
        let mut tally = Tally { runs: group.0.len(), ..Tally::default() };
        for &(row, value) in &group.0 {
            if !value.is_nan() {
                tally.capped += usize::from(self.limit(row) != Limit::Measured);
            } else if self.runs(row).any(|run| self.status.text(run) == Some("failed")) {
                tally.failed += 1;
            } else {
                let reason = match self.gaps(row).next() {
                    Some((name, run)) => self.table.why_missing(name, run),
                    None => "it would divide by zero".to_owned(),
                };
                *tally.missing.entry(reason).or_default() += 1;
            }
        }
        tally
    }
}

impl Tally {
    /// How many have no value, the failed ones included.
    pub fn without_value(&self) -> usize {
        self.failed + self.missing.values().sum::<usize>()
    }

    /// Why those have none, as in `the rows are not separable`, with counts if there are several
    /// reasons.
    pub fn reasons(&self) -> String {
        let failed = (self.failed > 0).then_some(("the run failed", self.failed));
        let missing = self.missing.iter().map(|(reason, &runs)| (reason.as_str(), runs));
        match &Vec::from_iter(failed.into_iter().chain(missing))[..] {
            [(only, _)] => (*only).to_owned(),
            all => text::list(all.iter().map(|(why, runs)| format!("{why} ({})", grouped(runs)))),
        }
    }

    /// As in `408 of 630 runs hit the cap` and `2 failed runs are left out`. `noun` is what is counted.
    pub fn remarks(&self, noun: &str) -> Vec<String> {
        let are = |number: usize| if number == 1 { "is" } else { "are" };
        let Self { runs, capped, failed, .. } = *self;
        let missing = self.without_value() - failed;
        let why = Self { failed: 0, ..self.clone() }.reasons();
        let remarks = [
            (capped, format!("{} of {} hit the cap", grouped(capped), count(runs, noun))),
            (
                failed,
                format!("{} {} left out", count(failed, &format!("failed {noun}")), are(failed)),
            ),
            (
                missing,
                format!(
                    "{} with no value {} left out, because {why}",
                    count(missing, noun),
                    are(missing)
                ),
            ),
        ];
        remarks.into_iter().filter(|remark| remark.0 > 0).map(|remark| remark.1).collect()
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        tallies.fold(Self::default(), |mut sum, tally| {
            sum.runs += tally.runs;
            sum.capped += tally.capped;
            sum.failed += tally.failed;
            for (reason, runs) in tally.missing {
                *sum.missing.entry(reason).or_default() += runs;
            }
            sum
        })
    }
}
