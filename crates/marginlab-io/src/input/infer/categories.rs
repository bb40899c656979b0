//! Columns of text: their categories, and the columns that are no set of categories at all.

use foldhash::HashMap;

use super::MANY_VALUES;
use super::spellings::{self, Level};
use crate::input::Options;
use crate::input::table::problems::Problem;
use crate::input::table::words::{self, Lookup};
use crate::input::table::{Meaning, Table};
use crate::text::{self, count, quoted};

/// A training column's categories, in order. Unless the user or the file has `vouched` for them, a
/// column that looks like names or quantities is refused.
pub fn choose(
    table: &mut Table,
    column: usize,
    levels: &[Level],
    (vouched, as_typed): (bool, bool),
    options: &Options,
) -> Result<Vec<String>, Problem> {
    let has_numbers = !vouched && levels.iter().any(|level| level.value.as_number().is_some());
    let is_dash =
        |level: &Level| level.value.as_word().is_some_and(|word| words::is_missing(word, true));
    let present = levels
        .iter()
        .filter(|level| !(level.value.is_missing(vouched) || has_numbers && is_dash(level)));
    let present = Vec::from_iter(present);
    if !vouched {
        check_are_categories(table, column, &present)?;
    }
    let mut categories = spellings::distinct(table, column, &present, as_typed, options)?;
    if !vouched {
        check_full_stops(table, column, &categories)?;
    }
    categories.sort_by_cached_key(|level| {
        let key =
            level.value.as_number().map(text::exact).or(level.value.as_word().map(str::to_owned));
        (key, as_typed.then(|| level.spelling.clone()))
    });
    let categories = Vec::from_iter(categories.into_iter().map(|level| level.spelling));
    let (title, features) = (table.names.title(column), count(categories.len(), "feature"));
    table
        .notices
        .push(format!("{title} is text, one-hot encoded as {features}: {}", listed(&categories)));
    Ok(categories)
}

/// What each of a column's levels means.
pub fn meanings(
    table: &mut Table,
    column: usize,
    levels: &[Level],
    categories: &[String],
    as_typed: bool,
) -> Vec<Meaning> {
    let known = Lookup::of_categories(categories.iter().map(String::as_str).collect(), as_typed);
    let meaning = |(level, place): (&Level, Option<usize>)| match place {
        Some(place) => Meaning::Category(place as u32),
        None if level.value.is_missing(false) => Meaning::Missing,
        None => Meaning::Unseen,
    };
    levels.iter().zip(spellings::find_all(table, column, levels, &known)).map(meaning).collect()
}

/// Asks whether a word such as `NA`, which was not taken for a category, is one. Under `--missing`
/// it only says so.
pub fn check_missing_word(
    table: &mut Table,
    (row, column): (usize, usize),
    word: &str,
    categories: &[String],
    options: &Options,
) -> Result<(), Problem> {
    let (flag, shown) = (table.names.flag("--text", column), quoted(word));
    if options.missing.is_some() {
        let title = table.names.title(column);
        table.notices.push(format!(
            "took {shown} in {title} for a missing value; {flag} keeps it as a category"
        ));
        return Ok(());
    }
    let (place, others) = (table.place(row, column), listed(categories));
    let cause = format!("{place}: {shown} could be a missing value, or a category like {others}");
    // Among other codes in capitals, NA is most likely one of them.
    let is_code = |word: &str| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
    if is_code(word) && categories.iter().all(|word| is_code(word)) {
        let remedy =
            format!("Keep it as a category with {flag}. Where it means missing, empty the cell.");
        return Err(Problem::new(cause, remedy).with_flags(flag));
    }
    let remedy = format!(
        "If it is a category, say {flag}. If it is missing, say --missing drop or --missing mean."
    );
    Err(Problem::new(cause, remedy))
}

/// Refuses quantities in a notation that is not understood, and texts that hardly repeat.
fn check_are_categories(table: &Table, column: usize, levels: &[&Level]) -> Result<(), Problem> {
    let (distinct, rows) = (levels.len(), levels.iter().map(|level| level.seen.cells).sum());
    let is_quantity = |level: &&&Level| {
        level.spelling.chars().find(|c| c.is_alphanumeric()).is_some_and(|c| c.is_ascii_digit())
    };
    let quantities = levels.iter().filter(is_quantity).count();
    let fractions =
        levels.iter().filter_map(|level| level.value.as_number()).filter(|x| x.fract() != 0.0);
    let (cause, remedy) = if (quantities == distinct && 2 * distinct > rows)
        || (quantities > MANY_VALUES && 4 * quantities > 3 * distinct)
        || fractions.count() > 2
    {
        ("is not a number".to_owned(), "Write the column as plain numbers. ")
    } else if distinct > 2 && (distinct == rows || (distinct > MANY_VALUES && 2 * distinct > rows))
    {
        let (texts, rows) = (count(distinct, "different text"), count(rows, "row"));
        (format!("looks like a unique ID, as the column has {texts} in {rows}"), "")
    } else {
        return Ok(());
    };
    let example = levels.iter().find(|level| level.value.as_word().is_some()).unwrap_or(&levels[0]);
    let place = table.place(example.seen.first_row, column);
    let cause = format!("{place}: {} {cause}", quoted(&example.spelling));
    let remedy = format!(
        "{remedy}Leave the column out with --ignore, or keep each value as a category with {}.",
        table.names.flag("--text", column)
    );
    Err(table.names.ignorable(column, cause, &remedy))
}

/// Refuses twins such as `north` and `north.`, which would quietly be two features.
fn check_full_stops(table: &Table, column: usize, categories: &[Level]) -> Result<(), Problem> {
    let stopped =
        categories.iter().filter_map(|it| Some((it.value.as_word()?.strip_suffix('.')?, it)));
    let stopped = HashMap::from_iter(stopped);
    let twins = categories.iter().find_map(|it| Some((stopped.get(it.value.as_word()?)?, it)));
    let Some((stopped, bare)) = twins else { return Ok(()) };
    let (place, flag) =
        (table.place(stopped.seen.first_row, column), table.names.flag("--text", column));
    Err(Problem::new(
        format!("{place}: {} differs from {} only by a full stop", stopped.shown(), bare.shown()),
        format!("Spell them alike. If they are different categories, say {flag}."),
    ))
}

fn listed(categories: &[String]) -> String {
    text::list(categories.iter().map(|it| std::fmt::from_fn(|out| out.write_str(&quoted(it)))))
}
