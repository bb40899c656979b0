//! Goes through the columns of features, and gathers all that is to be said of them.

use super::{categories, numbers, spellings};
use crate::input::table::cells::Keep;
use crate::input::table::number::Decimal;
use crate::input::table::problems::Problem;
use crate::input::table::{Encoding, Meaning, Table, Wanted, words};
use crate::input::{Options, Source};
use crate::text::{self, count, quoted};

/// What a column of features holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Numbers,
    /// Words, which are checked before they become categories.
    Words,
    /// What the file stores as categories.
    Categories,
    /// Categories under `--text`.
    Literal,
}

impl Kind {
    pub fn of(table: &Table, column: usize, is_literal: bool) -> Self {
        if is_literal {
            Self::Literal
        } else if table.categorical.contains(&column) {
            Self::Categories
        } else if numbers::holds_numbers(table, column) {
            Self::Numbers
        } else {
            Self::Words
        }
    }
}

pub struct Survey<'a> {
    pub table: &'a mut Table,
    pub options: &'a Options,
    pub wanted: &'a Wanted,
    /// The file's decimal mark.
    pub decimal: Option<Decimal>,
    pub problems: &'a mut Vec<Problem>,
}

impl Survey<'_> {
    /// The encodings of a training file's columns. It fills in what `sources` say beside their places.
    pub fn training(mut self, columns: &[(usize, Kind)], sources: &mut [Source]) -> Vec<Encoding> {
        let encodings = columns
            .iter()
            .zip(sources)
            .map(|(&(column, kind), source)| self.settle(column, kind, source));
        let encodings = Vec::from_iter(encodings);
        self.finish(encodings)
    }

    /// The encodings of another file's columns, by the training file's `sources`.
    pub fn matched(mut self, columns: &[usize], sources: &[Source]) -> Vec<Encoding> {
        let encodings =
            columns.iter().zip(sources).map(|(&column, source)| self.follow(column, source));
        let encodings = Vec::from_iter(encodings);
        self.finish(encodings)
    }

    fn settle(
        &mut self,
        column: usize,
        kind: Kind,
        source: &mut Source,
    ) -> Result<Encoding, Problem> {
        let table = &mut *self.table;
        table.check_usable(column)?;
        let is_vouched = matches!(kind, Kind::Categories | Kind::Literal);
        let is_missing = |text| {
            let key = words::key(text);
            words::is_missing(&key, false) && !(is_vouched && words::may_be_a_name(&key))
        };
        if table.numbers(column) == 0 && table.column(column).texts().all(is_missing) {
            let cause = format!("{} has no numbers or texts", table.names.title(column));
            return Err(table.names.ignorable(column, cause, "Leave it out with --ignore."));
        }
        if kind == Kind::Numbers {
            numbers::note_id(table, column);
            numbers::check_rounding(table, column)?;
            source.list_length =
                table.column(column).plan.list_length.map(|length| length as usize);
            let meanings = numbers::meanings(table, column, self.wanted, true)?;
            return Ok(Encoding { column, categories: None, meanings });
        }

        // The first rows had no words, so the spellings of its numbers were not kept.
        if table.column(column).plan.keep == Keep::Numbers
            && table.separator.is_some()
            && table.numbers(column) > 0
        {
            let (title, flag) = (table.names.title(column), table.names.flag("--text", column));
            table.notices.push(format!(
                "in {title}, numbers are compared by value; {flag} takes them as typed"
            ));
        }
        table.spell_numbers(column);
        let levels = spellings::levels(table, column, self.decimal);
        source.as_typed = spellings::is_as_typed(table, column, kind == Kind::Literal);
        let names = categories::choose(
            table,
            column,
            &levels,
            (is_vouched, source.as_typed),
            self.options,
        )?;
        let meanings = categories::meanings(table, column, &levels, &names, source.as_typed);
        let doubtful = levels.iter().zip(&meanings).zip(table.first_wanted(column, self.wanted));
        let mut doubtful = doubtful.filter(|((level, meaning), _)| {
            **meaning == Meaning::Missing && level.value.as_word().is_some_and(words::may_be_a_name)
        });
        if let Some((row, level)) = doubtful.find_map(|((level, _), row)| Some((row?, level))) {
            categories::check_missing_word(
                table,
                (row, column),
                &level.spelling,
                &names,
                self.options,
            )?;
        }
        let encoding = Encoding { column, categories: Some(names.len()), meanings };
        source.categories = Some(names);
        Ok(encoding)
    }

    fn follow(&mut self, column: usize, source: &Source) -> Result<Encoding, Problem> {
        let table = &mut *self.table;
        table.check_usable(column)?;
        let length = table.column(column).plan.list_length.map(|length| length as usize);
        if length != source.list_length {
            let held = |length: Option<usize>| {
                length.map_or("single values".to_owned(), |length| {
                    format!("lists of {}", count(length, "number"))
                })
            };
            let (title, own, trained) =
                (table.names.title(column), held(length), held(source.list_length));
            let cause = format!("{title} holds {own}, where the training file had {trained}");
            return Err(Problem::new(cause, "Give the column as the training file had it."));
        }
        let meanings = match &source.categories {
            None => numbers::meanings(table, column, self.wanted, false)?,
            Some(names) => {
                table.spell_numbers(column);
                let levels = spellings::levels(table, column, self.decimal);
                categories::meanings(table, column, &levels, names, source.as_typed)
            }
        };
        Ok(Encoding { column, categories: source.categories.as_ref().map(Vec::len), meanings })
    }

    /// Sets the problems aside, with one more for all missing values unless `--missing` allows them.
    fn finish(self, results: Vec<Result<Encoding, Problem>>) -> Vec<Encoding> {
        let usable = results
            .into_iter()
            .filter_map(|it| it.map_err(|problem| self.problems.push(problem)).ok());
        let encodings = Vec::from_iter(usable);
        if self.options.missing.is_none() {
            self.problems.extend(missing_values(self.table, &encodings, self.wanted));
        }
        encodings
    }
}

fn missing_values(table: &Table, encodings: &[Encoding], wanted: &Wanted) -> Option<Problem> {
    let first_gap = |&Encoding { column, ref meanings, .. }: &Encoding| {
        let texts = table.column(column).texts().zip(table.first_wanted(column, wanted));
        let gaps = texts.zip(meanings).filter(|(_, meaning)| **meaning == Meaning::Missing);
        gaps.filter_map(|((text, row), _)| Some((row?, column, text))).min()
    };
    let firsts = Vec::from_iter(encodings.iter().filter_map(first_gap));
    let &(row, column, text) = firsts.iter().min()?;
    let mut cause = format!("{}: the value is missing", table.place(row, column));
    if !text.is_empty() {
        cause += &format!(" ({})", quoted(text));
    }
    if firsts.len() > 1 {
        let others = firsts.iter().filter(|first| first.1 != column);
        cause += &format!(
            ", as are some in {}",
            text::list(others.map(|first| table.names.title(first.1)))
        );
    }
    let remedy = "Leave such rows out with --missing drop, or fill in the column's mean with --missing mean.";
    Some(Problem::new(cause, remedy).with_flags("--missing mean"))
}
