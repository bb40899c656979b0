//! Labels that are no classes: a header's cell, a typo, or a column of measurements.
//!
//! These rules only ever refuse, and `--text` overrules them.

use super::columns::MANY_VALUES;
use super::grid::Grid;
use super::labels::Label;
use super::problems::Problem;
use super::roles::is_label_name;
use super::{number, words};
use crate::text::{self, count};

pub(super) const OTHER_COLUMN: &str = "If the labels are in another column, name it with --label.";

/// A label is rare beside one that has so many times its rows.
const RARE: usize = 10;
/// A single row stands out beside a class of so many.
const ESTABLISHED: usize = 3;
/// Labels are compared in pairs, so typos are looked for among at most so many.
const COMPARED: usize = 500;
/// More numbers than this are measurements, unless they count from 0 or 1.
const MANY_NUMBERS: usize = 10;
/// In words of so many letters, two slips still leave no doubt of what was meant.
const LONG_WORD: usize = 7;

/// `labels` are in order. `named` has the places of those that `--negative` and `--positive` gave.
pub(super) fn check(
    grid: &Grid,
    column: usize,
    labels: &[&Label],
    named: [Option<usize>; 2],
    header: Option<bool>,
) -> Result<(), Problem> {
    let named = Vec::from_iter(named.iter().flatten().map(|&place| labels[place]));
    let cite =
        |label: &Label| format!("{}: {}", grid.place(label.first_row, column), label.shown());
    let flag = || format!("--text {}", grid.argument(column));
    if let [first, second] = *labels {
        let [rare, common] =
            if first.rows < second.rows { [first, second] } else { [second, first] };
        if !named.is_empty() || !is_stray_beside_one(rare, common, &grid.names[column]) {
            return Ok(());
        }
        let cause =
            format!("{} looks like a slip, and every other row is {}", cite(rare), common.shown());
        return Err(Problem::new(
            cause,
            format!("Two classes are needed. If it is one, say {}.", flag()),
        ));
    }
    if let Some(example) = measurement(labels, !named.is_empty()) {
        let rows: usize = labels.iter().map(|label| label.rows).sum();
        let cause = format!(
            "{} looks like a measurement or an ID and not a class, as the column has {} in {}",
            cite(example),
            count(labels.len(), "different value"),
            count(rows, "row")
        );
        return Err(Problem::new(
            cause,
            format!("{OTHER_COLUMN} If each value is a class, say {}.", flag()),
        ));
    }

    let most = labels.iter().map(|label| label.rows).max().unwrap_or(0);
    let mut common = labels.iter().filter(|label| !is_rare(label, most));
    if named.is_empty()
        && let Some((label, sign)) = common.find_map(|label| Some((label, amount(label, labels)?)))
    {
        let (place, spelling) =
            (grid.place(label.first_row, column), text::quoted(&label.spelling));
        return Err(Problem::new(
            format!(
                "{place}: {spelling} has {sign}, so it looks like a price or a measurement and not a class"
            ),
            format!("{OTHER_COLUMN} If each value is a class, say {}.", flag()),
        ));
    }

    let mut suspects = labels.to_vec();
    suspects.retain(|label| named.iter().all(|named| named.value != label.value));
    suspects.sort_by_key(|label| label.first_row);
    for label in suspects.into_iter().take(COMPARED) {
        let is_at_top = label.first_row == 0 && !grid.has_header() && header.is_none();
        if is_at_top && label.rows == 1 && most > 1 && typo_of(label, labels).is_none() {
            let cause = format!("{} is in no other row, so it looks like a header", cite(label));
            return Err(Problem::new(
                cause,
                "If it is, say --header yes, and if not, --header no.",
            ));
        }
        let cause = if is_rare(label, most) && is_heading(label, &grid.names[column]) {
            "looks like a heading and not a class".to_owned()
        } else if let Some(meant) = typo_of(label, labels) {
            format!(
                "looks like a typo of {}, which has {}",
                meant.shown(),
                count(meant.rows, "row")
            )
        } else if is_rare(label, most) && is_out_of_place(label, labels, most, !named.is_empty()) {
            let others = labels.iter().filter(|other| !is_rare(other, most));
            format!("looks like a typo among {}", text::list(others.map(|other| other.shown())))
        } else {
            continue;
        };
        let cause = format!("{}, in {}, {cause}", cite(label), count(label.rows, "row"));
        return Err(Problem::new(
            cause,
            format!("Correct it. If it is a class of its own, say {}.", flag()),
        ));
    }
    Ok(())
}

/// Whether a file has only one class, and a heading or a typo of it. A prefix, as in typical and
/// atypical, is no typo.
fn is_stray_beside_one(rare: &Label, common: &Label, column_name: &str) -> bool {
    let words = rare.value.as_word().zip(common.value.as_word());
    let is_typo = words.is_some_and(|(word, meant)| {
        is_slip(word, meant) && !word.ends_with(meant) && !meant.ends_with(word)
    });
    rare.rows == 1 && common.rows >= RARE && (is_typo || is_heading(rare, column_name))
}

fn is_rare(label: &Label, beside: usize) -> bool {
    RARE * label.rows <= beside || (label.rows == 1 && beside >= ESTABLISHED)
}

/// A label to show, if the column looks measured. Once the user has named a class, only values that
/// hardly repeat count as that.
fn measurement<'a>(labels: &[&'a Label], is_named: bool) -> Option<&'a Label> {
    let (distinct, rows) = (labels.len(), labels.iter().map(|label| label.rows).sum::<usize>());
    let lone = labels.iter().filter(|label| label.rows == 1).count();
    let numbers = Vec::from_iter(labels.iter().filter_map(|label| label.value.as_number()));
    let fractions = numbers.iter().filter(|number| number.fract() != 0.0).count();
    // Many classes are numbered from 0 or 1, with few gaps and more than a row each.
    let are_numbered = || {
        numbers[0].abs() <= 1.0 && numbers[numbers.len() - 1] <= 1.25 * distinct as f64 && lone < 3
    };
    let hardly_repeat = distinct > MANY_VALUES && 3 * distinct > rows;
    let look_measured = (lone >= 3 && (2 * lone > distinct || 4 * distinct > rows))
        || fractions > 1
        || (numbers.len() > MANY_NUMBERS && !are_numbered());
    if hardly_repeat || (look_measured && !is_named) {
        labels.iter().copied().min_by_key(|label| (label.rows, label.first_row))
    } else {
        None
    }
}

/// What shows that a label is an amount, if anything does.
fn amount(label: &Label, labels: &[&Label]) -> Option<&'static str> {
    // Some programs write the classes 2, 3 and 4 as 2.00, 3.00 and 4.00.
    let are_consecutive = || {
        let mut numbers = labels.iter().filter_map(|label| label.value.as_number());
        let least = numbers.next().unwrap_or_default();
        numbers.next_back().unwrap_or(least) - least <= labels.len() as f64
    };
    let number = label.value.as_number()?;
    if label.spelling.contains(|c| c == '%' || number::CURRENCIES.contains(c)) {
        Some("a unit")
    } else if number.fract() != 0.0 {
        Some("a fraction")
    } else if (label.spelling.ends_with(".00") || label.spelling.ends_with(",00"))
        && !are_consecutive()
    {
        Some("two decimals")
    } else {
        None
    }
}

fn is_heading(label: &Label, column_name: &str) -> bool {
    label.value.as_word().is_some_and(|word| {
        is_label_name(word) || word == words::key(column_name) || matches!(word, "total" | "sum")
    })
}

/// The one class that a label is a slip away from. In a family such as type_a, type_b and type_c,
/// all are that near, and it means nothing.
fn typo_of<'a>(label: &Label, labels: &[&'a Label]) -> Option<&'a Label> {
    let word = label.value.as_word()?;
    let others = labels.iter().copied().take(COMPARED);
    let others = others.filter_map(|other| Some((other, other.value.as_word()?)));
    let others = others.filter(|&(_, other)| other != word);
    // However many rows have it, as when two files are joined.
    let bare = |word: &str| word.trim_end_matches('.').replace([' ', '_', '"', '\''], "");
    if let Some((twin, _)) =
        others.clone().find(|(other, name)| other.rows >= label.rows && bare(name) == bare(word))
    {
        return Some(twin);
    }
    let common = others.filter(|(other, _)| is_rare(label, other.rows));
    let near = Vec::from_iter(common.clone().filter(|&(_, other)| is_slip(word, other)));
    match near[..] {
        [(meant, name)]
            if !common.clone().any(|(_, other)| other != name && is_slip(other, name)) =>
        {
            Some(meant)
        }
        _ => None,
    }
}

fn is_slip(word: &str, meant: &str) -> bool {
    let [length, meant_length] = [word, meant].map(|word| word.chars().count());
    let without_digits = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    let is_initial =
        length.min(meant_length) == 1 && (meant.starts_with(word) || word.starts_with(meant));
    let slips = if length.min(meant_length) >= LONG_WORD { 2 } else { 1 };
    is_initial
        || ((2..100).contains(&meant_length)
            && length.abs_diff(meant_length) <= slips
            && strsim::osa_distance(word, meant) <= slips
            && without_digits(word) != without_digits(meant))
}

/// Whether a rare label is not of the kind of the common ones: a word among numbers or the reverse,
/// or a mere dash among words.
/// Unless the user has named a class, so is a number that does not go on from the others, and a
/// single row beside 0 and 1, or yes and no.
fn is_out_of_place(label: &Label, labels: &[&Label], most: usize, is_named: bool) -> bool {
    let common = Vec::from_iter(labels.iter().filter(|other| !is_rare(other, most)));
    let numbers = Vec::from_iter(common.iter().filter_map(|other| other.value.as_number()));
    let is_single_beside_two =
        !is_named && label.rows == 1 && labels.len() == 3 && common.len() == 2;
    let Some(number) = label.value.as_number() else {
        let pair = Vec::from_iter(common.iter().filter_map(|other| other.value.as_word()));
        let are_answers = matches!(pair[..], ["no", "yes"] | ["false", "true"] | ["n", "y"]);
        let is_spelled = |word: &str| word.contains(char::is_alphanumeric);
        let is_placeholder = !label.value.as_word().is_some_and(is_spelled)
            && pair.iter().all(|word| is_spelled(word));
        return is_placeholder
            || numbers.len() == common.len()
            || (is_single_beside_two && are_answers);
    };
    let (Some(least), Some(greatest)) = (numbers.first(), numbers.last()) else { return true };
    let others = labels.iter().filter_map(|other| other.value.as_number());
    let gaps = others.filter(|&other| other != number).map(|other| (other - number).abs());
    let is_far = gaps.fold(f64::INFINITY, f64::min) > 2.0 * (greatest - least).max(1.0);
    is_single_beside_two || (!is_named && (is_far || number.fract() != 0.0))
}
