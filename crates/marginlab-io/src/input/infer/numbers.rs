//! Columns of numbers, and of weights: what the texts among them mean.

use foldhash::HashSet;
use marginlab_core::LARGEST_VALUE;

use super::MANY_VALUES;
use crate::input::table::cells::Cell;
use crate::input::table::problems::Problem;
use crate::input::table::{Meaning, Table, Wanted, number, words};
use crate::text::{self, count, quoted};

/// Whether a column holds numbers, or true and false, and not more words than those.
pub fn holds_numbers(table: &Table, column: usize) -> bool {
    let spelled = table.texts(column).filter(|(text, _)| number::is_number(text));
    let numbers = table.numbers(column) + spelled.map(|(_, seen)| seen.cells).sum::<usize>();
    let (mut words, mut are_truths) = (0, true);
    !table.texts(column).any(|(text, seen)| {
        let key = words::key(text);
        if !words::is_missing(&key, numbers > 0) && !number::is_number(text) {
            words += seen.cells;
            are_truths &= words::truth(&key).is_some();
        }
        words > numbers && !are_truths
    })
}

/// What each text of a column of numbers means. A word is refused, if its row is wanted.
pub fn meanings(
    table: &Table,
    column: usize,
    wanted: &Wanted,
    is_training: bool,
) -> Result<Vec<Meaning>, Problem> {
    let meaning = |(text, first_wanted): (&str, Option<usize>)| {
        let key = words::key(text);
        match (words::truth(&key), first_wanted) {
            (Some(truth), _) => Ok(Meaning::Number(truth)),
            (None, Some(row)) if !words::is_missing(&key, true) => {
                Err(not_a_number(table, row, column, text, is_training))
            }
            (None, _) => Ok(Meaning::Missing),
        }
    };
    table.column(column).texts().zip(table.first_wanted(column, wanted)).map(meaning).collect()
}

fn not_a_number(
    table: &Table,
    row: usize,
    column: usize,
    text: &str,
    is_training: bool,
) -> Problem {
    let cited = format!("{}: {}", table.place(row, column), quoted(text));
    if number::is_number(text) {
        let limit = format!("is too large to square safely; the limit is {LARGEST_VALUE:e}");
        return Problem::new(format!("{cited} {limit}"), "Rescale the column.");
    }
    let finite = if text.parse::<f64>().is_ok() { "finite " } else { "" };
    let cause = format!("{cited} is not a {finite}number");
    if !is_training {
        return Problem::new(cause, "The training file had numbers there. Correct the value.");
    }
    let mut remedy = format!(
        "The column has {}. Correct the value, or leave the column out with --ignore.",
        count(table.numbers(column), "number")
    );
    // Categories are a remedy for codes such as 1, 2 and 3+, and a wrong model for measurements.
    let mut codes = HashSet::default();
    let are_codes = table.cells_of(column).all(|(_, cell)| {
        codes.insert(cell.pack().to_bits());
        codes.len() <= MANY_VALUES.min(table.rows() / 2)
            && !matches!(cell, Cell::Number(value) if value.fract() != 0.0)
    });
    if are_codes {
        remedy += &format!(" If they are categories, say {}.", table.names.flag("--text", column));
    }
    table.names.ignorable(column, cause, &remedy)
}

/// Looks for long whole numbers that round to one value. Where they repeat, as the IDs of a few
/// shops do, the user is asked. Otherwise, as for times in nanoseconds, the user is told.
pub fn check_rounding(table: &mut Table, column: usize) -> Result<(), Problem> {
    let mut long = table.column(column).long_integers().to_vec();
    long.sort_unstable_by_key(|&(row, exact)| (exact, row));
    long.dedup_by_key(|(_, exact)| *exact);
    let Some(&[(_, a), (row, b)]) = long.array_windows().find(|[a, b]| a.1 as f64 == b.1 as f64)
    else {
        return Ok(());
    };
    let cause = format!(
        "{}: {a} and {b} have too many digits, and round to the same number",
        table.place(row as usize, column)
    );
    if 2 * long.len() > table.rows() {
        table.notices.push(cause);
        return Ok(());
    }
    let flag = table.names.flag("--text", column);
    let remedy = format!(
        "If they are categories, say {flag}. Otherwise subtract the least from each, or leave the column out with --ignore."
    );
    Err(table.names.ignorable(column, cause, &remedy))
}

/// Says that a column whose name suggests an ID is a feature all the same.
pub fn note_id(table: &mut Table, column: usize) {
    let name = &table.names[column];
    let is_id = ["id", "index"].iter().any(|known| name.eq_ignore_ascii_case(known))
        || ["_id", "_ID", " id", " ID", "Id"].iter().any(|ending| name.ends_with(ending));
    if is_id {
        let (title, flag) = (table.names.title(column), |flag| table.names.flag(flag, column));
        let mut notice =
            format!("{title} is used as a feature; {} leaves it out", flag("--ignore"));
        let mut seen = HashSet::default();
        if !table.cells_of(column).all(|(_, cell)| seen.insert(cell.pack().to_bits())) {
            notice +=
                &format!(", and {} also keeps the rows of each value together", flag("--group"));
        }
        table.notices.push(notice);
    }
}

/// Refuses a wanted row whose weight is not a number of 0 or more.
pub fn check_weights(table: &Table, column: usize, wanted: &Wanted) -> Result<(), Problem> {
    table.check_usable(column)?;
    for (row, cell) in table.cells_of(column).filter(|(row, _)| wanted[*row].is_some()) {
        let fault = match cell {
            Cell::Number(weight) if weight < 0.0 => format!("{} is negative", text::exact(weight)),
            Cell::Number(_) | Cell::Ambiguous(_) => continue,
            Cell::Text(text) => match table.column(column).text_at(text) {
                word if words::is_missing(&words::key(word), true) => "is missing".to_owned(),
                word => format!("{} is not a finite number", quoted(word)),
            },
        };
        let cause = format!("{}: the weight {fault}", table.place(row, column));
        return Err(Problem::new(cause, "Give each row a weight of 0 or more."));
    }
    Ok(())
}

/// Those of the wanted rows, once they are [checked](check_weights).
pub fn weights(table: &Table, column: usize, wanted: &Wanted) -> Vec<f64> {
    let kept = table.cells_of(column).filter(|(row, _)| wanted[*row].is_some());
    kept.map(|(_, weight)| weight.pack()).collect()
}
