//! A column of labels: which classes it has, and which of them each row is.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::cells::Cell;
use super::classes::{Classes, Others};
use super::encode::Wanted;
use super::grid::{ByCell, Grid};
use super::problems::Problem;
use super::words::{self, Value};
use super::{Options, strays};
use crate::text::{self, count, quoted};

/// One of a column's distinct labels.
pub(super) struct Label {
    pub value: Value,
    /// As it is first written.
    pub spelling: String,
    pub first_row: usize,
    pub rows: usize,
}

impl Label {
    pub fn shown(&self) -> String {
        self.value.as_number().map_or_else(|| quoted(&self.spelling), text::exact)
    }
}

pub(super) struct Labels {
    column: usize,
    /// Whether `--text` vouches for every label.
    literal: bool,
    /// In order of appearance.
    distinct: Vec<Label>,
    /// Each row's place in `distinct`.
    codes: Vec<u32>,
}

impl Labels {
    pub fn new(grid: &Grid, column: usize, literal: bool) -> Self {
        let mut distinct = IndexMap::<Value, Label, RandomState>::default();
        let mut code = |row: usize, cell: Cell| {
            let entry = distinct.entry(grid.value(column, cell));
            let (code, value) = (entry.index() as u32, entry.key().clone());
            let spelling = grid.spelling(column, cell).into_owned();
            entry.or_insert(Label { value, spelling, first_row: row, rows: 0 });
            code
        };
        let mut known = ByCell::new(grid, column);
        let codes = Vec::from_iter(grid.column(column).enumerate().map(|(row, cell)| {
            known.get(cell).unwrap_or_else(|| known.insert(cell, code(row, cell)))
        }));
        let mut distinct = Vec::from_iter(distinct.into_values());
        codes.iter().for_each(|&code| distinct[code as usize].rows += 1);
        Self { column, literal, distinct, codes }
    }

    /// The labels that are not missing: numbers by value, then words.
    pub fn present(&self) -> Vec<&Label> {
        let present = self.distinct.iter().filter(|label| !label.value.is_missing(self.literal));
        let mut present = Vec::from_iter(present);
        present.sort_unstable_by(|a, b| a.value.compare(&b.value));
        present
    }

    /// Chooses the classes of a training file.
    pub fn classes(&self, grid: &Grid, options: &Options) -> Result<Classes, Problem> {
        let (labels, title) = (self.present(), grid.title(self.column));
        let all = || text::list(labels.iter().map(|label| label.shown()));
        if labels.len() < 2 {
            let cause = match labels.len() {
                0 => format!("{title} has no labels"),
                _ => format!("{title} has the only value {}, and two classes are needed", all()),
            };
            let name = self.distinct.iter().find_map(|label| self.if_a_class(grid, label));
            return Err(Problem::new(
                cause,
                strays::OTHER_COLUMN.to_owned() + &name.unwrap_or_default(),
            ));
        }

        let find = |flag: &str, wanted: &Option<String>| {
            let Some(wanted) = wanted else { return Ok(None) };
            let value = Value::of(wanted);
            let found = labels.iter().position(|label| label.value == value).map(Some);
            found.ok_or_else(|| {
                let label = self.distinct.iter().find(|label| label.value == value);
                let name = label.and_then(|label| self.if_a_class(grid, label)).unwrap_or_default();
                let cause = format!("{flag} {}: no row has that label in {title}", quoted(wanted));
                Problem::new(cause, format!("Its values are {}.{name}", all()))
            })
        };
        let named =
            [find("--negative", &options.negative)?, find("--positive", &options.positive)?];
        if !self.literal {
            strays::check(grid, self.column, &labels, named, options.dialect.header)?;
        }

        let spelled = |place: usize| labels[place].spelling.clone();
        let pair = |negative: usize| Classes::named(vec![spelled(negative), spelled(1 - negative)]);
        let (negative, positive, others) = match named {
            [Some(negative), Some(positive)] if negative == positive => {
                let cause = "--positive and --negative name the same class";
                return Err(Problem::new(cause, format!("The labels are {}.", all())));
            }
            [Some(negative), _] if labels.len() == 2 => return Ok(pair(negative)),
            [_, Some(positive)] if labels.len() == 2 => return Ok(pair(1 - positive)),
            [None, None] if labels.len() == 2 => {
                return Ok(pair(usize::from(affirms(&labels[0].value, &labels[1].value))));
            }
            [None, None] => return Ok(Classes::named((0..labels.len()).map(spelled).collect())),
            [Some(negative), Some(positive)] => {
                (spelled(negative), spelled(positive), Others::LeftOut)
            }
            [None, Some(one)] => (format!("not {}", spelled(one)), spelled(one), Others::Negative),
            [Some(one), None] => (spelled(one), format!("not {}", spelled(one)), Others::Positive),
        };
        let seen = (0..labels.len()).filter(|&place| !named.contains(&Some(place))).map(spelled);
        Ok(Classes::Two { positive, negative, others, seen: seen.collect() })
    }

    /// The remedy for a class whose name, such as NA, was taken for a missing value.
    fn if_a_class(&self, grid: &Grid, label: &Label) -> Option<String> {
        let may_be = !self.literal && label.value.as_word().is_some_and(words::may_be_a_name);
        let argument = || grid.argument(self.column);
        may_be.then(|| format!(" If {} is a class, say --text {}.", label.shown(), argument()))
    }

    /// The labels that are not missing, and that the training file lacked.
    pub fn strangers(self, classes: &Classes) -> Vec<Value> {
        let class_of = classes.lookup();
        let values = self.distinct.into_iter().map(|label| label.value);
        values.filter(|value| !value.is_missing(false) && class_of(value).is_none()).collect()
    }

    /// Each row's class, or none for a row that is left out.
    pub fn assign(
        &self,
        grid: &Grid,
        classes: &Classes,
        options: &Options,
        is_training: bool,
        notices: &mut Vec<String>,
    ) -> Result<Wanted, Problem> {
        let class_of = classes.lookup();
        let (mut by_code, mut unlabelled, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for label in &self.distinct {
            let place = || grid.place(label.first_row, self.column);
            by_code.push(match class_of(&label.value) {
                Some(Some(class)) => Some(class),
                Some(None) => {
                    left_out.push(label);
                    None
                }
                None if !label.value.is_missing(false) => {
                    return Err(unseen(place(), label, classes));
                }
                None if options.missing.is_some() => {
                    unlabelled.push(label);
                    None
                }
                None => {
                    let mut cause = format!("{}: the label is missing", place());
                    let mut remedy =
                        "Fill it in, or leave such rows out with --missing drop.".to_owned();
                    if !label.spelling.is_empty() {
                        cause += &format!(" ({})", label.shown());
                    }
                    return Err(match self.if_a_class(grid, label) {
                        Some(name) if is_training => {
                            remedy = format!("{} Otherwise: {remedy}", name.trim_start());
                            Problem::new(cause, remedy)
                        }
                        _ => Problem::new(cause, remedy),
                    });
                }
            });
        }
        for (labels, kind) in [(left_out, "of neither class"), (unlabelled, "without a label")] {
            if !labels.is_empty() {
                let rows = count(labels.iter().map(|label| label.rows).sum::<usize>(), "row");
                let shown = text::list(labels.iter().map(|label| label.shown()));
                notices.push(format!("left out {rows} {kind} ({shown})"));
            }
        }
        if by_code.iter().all(Option::is_none) {
            let cause = format!("{} has no row of either class", grid.title(self.column));
            return Err(Problem::new(
                cause,
                "To score rows without labels, use `marginlab predict`.",
            ));
        }
        Ok(self.codes.iter().map(|&code| by_code[code as usize]).collect())
    }

    /// The labels that were merged into one class, with their numbers of wanted rows.
    pub fn rest(&self, classes: &Classes, wanted: &Wanted) -> Vec<(String, usize)> {
        let Classes::Two { others: Others::Negative | Others::Positive, seen, .. } = classes else {
            return Vec::new();
        };
        let mut counts = vec![0; self.distinct.len()];
        for (&code, class) in self.codes.iter().zip(wanted) {
            counts[code as usize] += usize::from(class.is_some());
        }
        let counts =
            HashMap::from_iter(self.distinct.iter().map(|label| &label.spelling).zip(counts));
        seen.iter().map(|label| (label.clone(), counts[label])).filter(|rest| rest.1 > 0).collect()
    }
}

/// Whether the label that sorts first is the positive one all the same: yes, true, or + against −.
fn affirms(first: &Value, second: &Value) -> bool {
    let [first, second] = [first, second].map(|value| value.as_word().unwrap_or_default());
    let is_yes = |word| matches!(word, "yes" | "true");
    (is_yes(first) && !is_yes(second))
        || (first.ends_with('+') && second.ends_with(['-', '−', '–']))
}

fn unseen(place: String, label: &Label, classes: &Classes) -> Problem {
    let known = classes.labels();
    let remedy = match text::nearest(&label.spelling, known.iter().copied()) {
        Some(near) => {
            format!("Spell it {} as the training file does, or remove the row.", quoted(near))
        }
        None => "Spell it as the training file does, or remove the row.".to_owned(),
    };
    let known = text::list(known.into_iter().map(quoted));
    let shown = quoted(&label.spelling);
    Problem::new(
        format!("{place}: the label {shown} is none of the training file's, {known}"),
        remedy,
    )
}
