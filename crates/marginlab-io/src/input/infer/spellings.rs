//! Which spellings in a column of labels, categories or groups stand for the same thing.
//!
//! `Yes` and `yes` do, and so do `1` and `1.0`, unless the column is compared as typed. The user
//! is told either way, and is asked where letter case may carry meaning.

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::input::Options;
use crate::input::table::number::{self, Decimal, Reading};
use crate::input::table::problems::Problem;
use crate::input::table::words::{self, Lookup, Value};
use crate::input::table::{Occurrence, Table};
use crate::text::{self, quoted};

/// In codes of at most so many letters, case often tells values apart: `Aa` and `aa`, `Mg` and `mg`.
const SHORT_CODE: usize = 2;
/// Short words that people type in any case.
const ANSWERS: [&str; 7] = ["no", "ok", "y", "n", "t", "f", "m"];

/// A text of a column, or several that were merged.
#[derive(Clone)]
pub struct Level {
    pub spelling: String,
    pub value: Value,
    pub seen: Occurrence,
}

impl Level {
    pub fn shown(&self) -> String {
        let is_plain = number::plain(&self.spelling).is_some();
        if is_plain { text::shortened(&self.spelling, 40) } else { quoted(&self.spelling) }
    }
}

/// One level for each text of a column. `decimal` is the file's mark.
pub fn levels(table: &Table, column: usize, decimal: Option<Decimal>) -> Vec<Level> {
    let own = table.texts(column).find_map(|(text, _)| match number::read(text) {
        Reading::Proves(mark, _) => Some(mark),
        _ => None,
    });
    let mark = own.or(decimal).unwrap_or(Decimal::Point);
    let level = |(text, seen): (&str, _)| Level {
        spelling: text.to_owned(),
        value: Value::with_mark(text, mark),
        seen,
    };
    table.texts(column).map(level).collect()
}

/// Whether a column is compared as typed: under `--text`, or because values would not tell its
/// numbers apart.
pub fn is_as_typed(table: &Table, column: usize, is_literal: bool) -> bool {
    is_literal || words::has_long_integers(table.column(column).texts())
}

/// The levels of each value.
fn by_value<'a>(levels: &[&'a Level]) -> impl ExactSizeIterator<Item = Vec<&'a Level>> + use<'a> {
    let mut alike = IndexMap::<&Value, Vec<&Level>, RandomState>::default();
    levels.iter().for_each(|level| alike.entry(&level.value).or_default().push(level));
    alike.into_values()
}

/// Says which of the `levels` of a column that is compared as typed would otherwise be one.
pub fn note_kept_apart(table: &mut Table, column: usize, levels: &[&Level]) {
    let is_rounded = |alike: &[&Level]| number::long_integer(&alike[0].spelling).is_some();
    if let Some(alike) = by_value(levels).find(|alike| alike.len() > 1 && !is_rounded(alike)) {
        let (title, alike) = (table.names.title(column), listed(&alike));
        table.notices.push(format!("{title} is taken as typed, so {alike} are different values"));
    }
}

/// The distinct values among the `levels` of a training column.
pub fn distinct(
    table: &mut Table,
    column: usize,
    levels: &[&Level],
    as_typed: bool,
    options: &Options,
) -> Result<Vec<Level>, Problem> {
    if as_typed {
        note_kept_apart(table, column, levels);
        return Ok(levels.iter().copied().cloned().collect());
    }
    let values = by_value(levels);
    let is_alone = values.len() == 1;
    let merge = |alike: Vec<&Level>| {
        let first_row = alike.iter().map(|level| level.seen.first_row).min().unwrap_or(0);
        if !options.ignore_case && case_may_matter(&alike, is_alone) {
            let (place, flag) =
                (table.place(alike[1].seen.first_row, column), table.names.flag("--text", column));
            return Err(Problem::new(
                format!("{place}: {} differ only in letter case", listed(&alike)),
                format!(
                    "If they are different values, say {flag}. If they are the same, say --ignore-case."
                ),
            ));
        }
        let named = alike.iter().find(|level| !level.spelling.ends_with('.')).unwrap_or(&alike[0]);
        // Other files are matched by the name alone, so it must not need this file's decimal mark.
        let spelling = match named.value.as_number() {
            Some(number) if Value::of(&named.spelling) != named.value => text::exact(number),
            _ => named.spelling.clone(),
        };
        let cells = alike.iter().map(|level| level.seen.cells).sum();
        Ok(Level { spelling, value: named.value.clone(), seen: Occurrence { cells, first_row } })
    };
    values.map(merge).collect()
}

/// Whether the spellings of one value may be meant to differ: they are short codes, or mixed as in
/// `AaBb` and `aaBB`, or all that the column has.
fn case_may_matter(alike: &[&Level], is_alone: bool) -> bool {
    let (Some(word), [first, others @ ..]) = (alike[0].value.as_word(), alike) else {
        return false;
    };
    let differs_in_case =
        |other: &&Level| other.spelling.to_lowercase() == first.spelling.to_lowercase();
    let is_mixed = |level: &&&Level| {
        let mut pairs = level.spelling.chars().zip(level.spelling.chars().skip(1));
        pairs.any(|(before, letter)| before.is_lowercase() && letter.is_uppercase())
    };
    let is_short = || {
        word.chars().filter(|c| c.is_alphabetic()).count() <= SHORT_CODE && !ANSWERS.contains(&word)
    };
    others.iter().any(differs_in_case)
        && (is_alone || is_short() || alike.iter().filter(is_mixed).count() > 1)
}

/// Each level's place among the `known` spellings. It says which were spelled another way.
pub fn find_all(
    table: &mut Table,
    column: usize,
    levels: &[Level],
    known: &Lookup,
) -> Vec<Option<usize>> {
    let places =
        Vec::from_iter(levels.iter().map(|level| known.find(&level.spelling, &level.value)));
    let respelled = levels.iter().zip(&places).filter_map(|(level, place)| {
        let (own, known) = (&level.spelling, known.spelling((*place)?));
        (own != known).then(|| format!("{} as {}", quoted(own), quoted(known)))
    });
    let respelled = text::list(respelled);
    if !respelled.is_empty() {
        table.notices.push(format!("in {}, read {respelled}", table.names.title(column)));
    }
    places
}

fn listed(levels: &[&Level]) -> String {
    text::list(levels.iter().map(|level| quoted(&level.spelling)))
}
