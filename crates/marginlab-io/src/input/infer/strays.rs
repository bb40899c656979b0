//! Labels that are no classes: a column of measurements, a header's cell, or a few slips.
//!
//! These rules only ever refuse, and `--text` overrules them.

use std::cmp::Reverse;

use super::spellings::Level;
use super::{MANY_VALUES, is_label_name};
use crate::input::table::problems::Problem;
use crate::input::table::{Table, number, words};
use crate::text::{self, count};

pub const OTHER_COLUMN: &str = "If the labels are in another column, name it with --label.";

/// A label is rare if the others have so many times its rows, or half that beside a single row.
const RARE: usize = 10;
/// A slip of the keys is hardly made in more rows than this.
const FEW_ROWS: usize = 2;
/// Classes have at least so many rows each, on average.
const REPEATS: usize = 3;
/// More numbers than this may be measurements.
const MANY_NUMBERS: usize = 10;
/// In words of so many letters, two slips still leave no doubt of what was meant.
const LONG_WORD: usize = 7;
/// Pairs of labels that answer a question, and so leave little room for a third.
const ANSWERS: [[&str; 2]; 5] =
    [["0", "1"], ["-1", "1"], ["no", "yes"], ["false", "true"], ["n", "y"]];

/// `labels` are in order. `named` has the places of those that `--negative` and `--positive` gave.
pub fn check(
    table: &Table,
    column: usize,
    labels: &[Level],
    named: [Option<usize>; 2],
    header: Option<bool>,
) -> Result<(), Problem> {
    let (rows, is_named) = (rows(labels), named.iter().any(Option::is_some));
    let cite =
        |label: &Level| format!("{}: {}", table.place(label.seen.first_row, column), label.shown());
    let flag = table.names.flag("--text", column);
    if let Some((label, cause)) = measurement(labels, is_named) {
        let remedy = format!("{OTHER_COLUMN} If each value is a class, say {flag}.");
        return Err(Problem::new(format!("{} {cause}", cite(label)), remedy));
    }

    let unnamed = labels.iter().enumerate().filter(|(place, _)| !named.contains(&Some(*place)));
    let unnamed = Vec::from_iter(unnamed.map(|(_, label)| label));
    let heading = unnamed.iter().find(|label| {
        let is_heading = |word: &str| {
            is_label_name(word)
                || matches!(word, "total" | "sum")
                || word == words::key(&table.names[column])
        };
        is_rare(label, rows)
            && label.seen.cells <= FEW_ROWS
            && label.value.as_word().is_some_and(is_heading)
    });
    let heading = heading.map(|label| (*label, "looks like a heading and not a class".to_owned()));
    let slip = heading.or_else(|| slip(labels, &unnamed, is_named));

    let may_have_a_header =
        header.is_none() && !table.names.are_given() && labels.len() > 2 && rows > labels.len();
    let is_at_top = |label: &&&Level| label.seen.first_row == 0 && label.seen.cells == 1;
    if let Some(label) = unnamed.iter().find(is_at_top).filter(|_| may_have_a_header) {
        let cause =
            format!("{} is in no other row, so it looks like a header or a typo", cite(label));
        return Err(Problem::new(
            cause,
            "If it is a header, say --header yes. If it is a class, say --header no.",
        ));
    }
    let Some((label, cause)) = slip else { return Ok(()) };
    let cause = format!("{}, in {}, {cause}", cite(label), count(label.seen.cells, "row"));
    Err(Problem::new(cause, format!("Correct it. If it is a class of its own, say {flag}.")))
}

fn rows<'a>(labels: impl IntoIterator<Item = &'a Level>) -> usize {
    labels.into_iter().map(|label| label.seen.cells).sum()
}

fn is_rare(label: &Level, all_rows: usize) -> bool {
    let (own, others) = (label.seen.cells, all_rows - label.seen.cells);
    RARE * own <= others || (own == 1 && others >= RARE / 2)
}

/// A label to show and the cause, if the column looks measured. Two values never do. Once the user
/// has named a class, only many values that hardly repeat do.
fn measurement(labels: &[Level], is_named: bool) -> Option<(&Level, String)> {
    let (distinct, rows) = (labels.len(), rows(labels));
    let (is_many, hardly_repeat) = (distinct > MANY_VALUES, REPEATS * distinct > rows);
    if distinct == 2 || (is_named && !(is_many && hardly_repeat)) {
        return None;
    }
    let lone = labels.iter().filter(|label| label.seen.cells == 1).count();
    let are_unique =
        if is_many { hardly_repeat || 2 * lone > distinct } else { hardly_repeat && lone > 2 };

    // Many classes are numbered from 0 or 1 with few gaps, or are codes of which one prevails.
    let numbers = Vec::from_iter(labels.iter().filter_map(|label| label.value.as_number()));
    let are_numbered =
        || numbers[0].abs() <= 1.0 && numbers[numbers.len() - 1] <= 1.25 * distinct as f64;
    let are_codes = || !is_many && labels.iter().any(|label| 3 * label.seen.cells > rows);
    if are_unique || (numbers.len() > MANY_NUMBERS && !are_numbered() && !are_codes()) {
        let rarest = labels.iter().min_by_key(|label| (label.seen.cells, label.seen.first_row))?;
        let (values, rows) = (count(distinct, "different value"), count(rows, "row"));
        let cause = format!(
            "looks like a measurement or an ID and not a class, as the column has {values} in {rows}"
        );
        return Some((rarest, cause));
    }

    let is_amount = |label: &&Level| {
        let has_unit = label.spelling.contains(|c| c == '%' || number::CURRENCIES.contains(c));
        label.value.as_number().is_some_and(|number| has_unit || number.fract() != 0.0)
    };
    let amount = labels.iter().find(is_amount)?;
    Some((amount, "looks like a price, a measurement or an ID, and not a class".to_owned()))
}

/// The first of the `unnamed` labels that are suspect, if every one of them looks like a slip. Where
/// one does not, the file simply has rare classes.
///
/// Labels in very few rows are suspect, and so are all others beside two answers that fill nearly
/// every row.
fn slip<'a>(
    labels: &'a [Level],
    unnamed: &[&'a Level],
    is_named: bool,
) -> Option<(&'a Level, String)> {
    let (all_rows, mut common) = (rows(labels), Vec::from_iter(labels));
    common.sort_by_key(|label| Reverse(label.seen.cells));
    let is_answer =
        |answer: &&str| common[..2].iter().any(|label| label.value == words::Value::of(answer));
    let beside_answers = labels.len() > 2
        && ANSWERS.iter().any(|pair| pair.iter().all(is_answer))
        && RARE * rows(common[2..].iter().copied()) <= all_rows;
    let few_rows = if labels.len() == 2 { 1 } else { FEW_ROWS };
    let is_suspect = |label: &&Level| label.seen.cells <= few_rows && is_rare(label, all_rows);
    let kept = if beside_answers { 2 } else { common.partition_point(|label| !is_suspect(label)) };
    let mut suspects = common.split_off(kept);
    if suspects.len() > MANY_VALUES
        || common.is_empty()
        || (labels.len() == 2 && (is_named || all_rows <= RARE))
    {
        return None;
    }
    suspects.retain(|label| unnamed.iter().any(|other| std::ptr::eq(*other, *label)));
    suspects.sort_by_key(|label| label.seen.first_row);

    let cause = |label: &Level| {
        if let Some(meant) = typo_of(label, &common, beside_answers) {
            return Some(format!(
                "looks like a typo of {}, which has {}",
                meant.shown(),
                count(meant.seen.cells, "row")
            ));
        }
        // A third answer has more than one row, and a third number goes on from the others.
        let is_next_to = |other: &Level| {
            label
                .value
                .as_number()
                .zip(other.value.as_number())
                .is_none_or(|(a, b)| (a - b).abs() == 1.0)
        };
        let is_no_third_answer =
            (label.seen.cells == 1 && labels.len() == 3) || !labels.iter().any(is_next_to);
        let is_of_another_kind =
            labels.len() > 2 && common.iter().all(|other| kind(other) != kind(label));
        (is_of_another_kind || (beside_answers && !is_named && is_no_third_answer)).then(|| {
            format!("looks like a typo among {}", text::list(common.iter().map(|it| it.shown())))
        })
    };
    let causes = suspects.into_iter().map(|label| Some((label, cause(label)?)));
    causes.collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// A number, a word, or mere signs such as a dash.
fn kind(label: &Level) -> Option<bool> {
    label.value.as_word().map(|word| word.contains(char::is_alphanumeric))
}

/// The one `common` word that a label is a slip of the keys away from. Codes such as `I1` and `SI1`
/// are that near by design, and so are `typical` and `atypical`.
fn typo_of<'a>(label: &Level, common: &[&'a Level], beside_answers: bool) -> Option<&'a Level> {
    let word = label.value.as_word()?;
    let is_near = |meant: &str| {
        let [length, meant_length] = [word, meant].map(|word| word.chars().count());
        let shorter = length.min(meant_length);
        let slips = if shorter >= LONG_WORD { 2 } else { 1 };
        let is_code = shorter < 3 || [word, meant].iter().any(|it| it.contains(char::is_numeric));
        let is_negation = common.len() == 1 && (word.ends_with(meant) || meant.ends_with(word));
        let is_initial = shorter == 1 && (meant.starts_with(word) || word.starts_with(meant));
        let is_slip = || {
            length.abs_diff(meant_length) <= slips
                && length < 100
                && strsim::osa_distance(word, meant) <= slips
        };
        if beside_answers { is_initial || is_slip() } else { !is_code && !is_negation && is_slip() }
    };
    let mut near = common.iter().filter(|other| other.value.as_word().is_some_and(is_near));
    near.next().filter(|_| near.next().is_none()).copied()
}
