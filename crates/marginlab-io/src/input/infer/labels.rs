//! A column of labels: which classes it has, and which of them each row is.

use foldhash::HashMap;

use super::spellings::{self, Level};
use super::strays;
use crate::input::Options;
use crate::input::classes::{Classes, Others};
use crate::input::table::cells::Cell;
use crate::input::table::number::Decimal;
use crate::input::table::problems::Problem;
use crate::input::table::words::{self, Lookup, Value};
use crate::input::table::{Table, Wanted};
use crate::text::{self, count, quoted};

pub struct Labels {
    column: usize,
    /// One for each text of the column.
    levels: Vec<Level>,
}

impl Labels {
    pub fn new(
        table: &mut Table,
        column: usize,
        decimal: Option<Decimal>,
    ) -> Result<Self, Problem> {
        table.check_usable(column)?;
        table.spell_numbers(column);
        let levels = spellings::levels(table, column, decimal).into_iter();
        let levels = levels.map(|level| Level { value: level.value.into_label(), ..level });
        Ok(Self { column, levels: levels.collect() })
    }

    /// Chooses the classes of a training file. `is_literal` is whether `--text` vouches for every label.
    pub fn classes(
        &self,
        table: &mut Table,
        is_literal: bool,
        options: &Options,
    ) -> Result<Classes, Problem> {
        let present =
            Vec::from_iter(self.levels.iter().filter(|level| !level.value.is_missing(is_literal)));
        let as_typed = spellings::is_as_typed(table, self.column, is_literal);
        let mut labels = spellings::distinct(table, self.column, &present, as_typed, options)?;
        labels.sort_unstable_by(|a, b| {
            a.value.compare(&b.value).then_with(|| a.spelling.cmp(&b.spelling))
        });

        let (title, all) =
            (table.names.title(self.column), text::list(labels.iter().map(Level::shown)));
        let mut unused = self.levels.iter().filter(|_| !is_literal);
        let if_a_class = unused.find_map(|level| self.if_a_class(table, level)).unwrap_or_default();
        if labels.len() < 2 {
            let cause = match labels.len() {
                0 => format!("{title} has no labels"),
                _ => format!("{title} has the only value {all}, and two classes are needed"),
            };
            return Err(Problem::new(cause, strays::OTHER_COLUMN.to_owned() + &if_a_class));
        }

        let known = Lookup::of_labels(labels.iter().map(|label| &label.spelling[..]).collect());
        let find = |flag: &str, wanted: &Option<String>| {
            let find = |wanted: &String| {
                let cause = format!("{flag} {}: no row has that label in {title}", quoted(wanted));
                known
                    .find_label(wanted)
                    .ok_or(Problem::new(cause, format!("Its values are {all}.{if_a_class}")))
            };
            wanted.as_ref().map(find).transpose()
        };
        let named =
            [find("--negative", &options.negative)?, find("--positive", &options.positive)?];
        if !is_literal {
            strays::check(table, self.column, &labels, named, options.dialect.header)?;
        }

        let spelled = |place: usize| labels[place].spelling.clone();
        let pair = |negative: usize| Classes::named(vec![spelled(negative), spelled(1 - negative)]);
        let (negative, positive, others) = match named {
            [Some(negative), Some(positive)] if negative == positive => {
                let cause = "--positive and --negative name the same class";
                return Err(Problem::new(cause, format!("The labels are {all}.")));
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
    fn if_a_class(&self, table: &Table, level: &Level) -> Option<String> {
        let remedy = || {
            format!(
                " If {} is a class, say {}.",
                level.shown(),
                table.names.flag("--text", self.column)
            )
        };
        level.value.as_word().is_some_and(words::may_be_a_name).then(remedy)
    }

    /// Each row's class, or none for a row that is left out.
    pub fn assign(
        &self,
        table: &mut Table,
        classes: &Classes,
        options: &Options,
        is_training: bool,
    ) -> Result<Wanted, Problem> {
        let places = spellings::find_all(table, self.column, &self.levels, &classes.lookup());
        let (mut by_text, mut unlabelled, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for (level, place) in self.levels.iter().zip(places) {
            let cited = || table.place(level.seen.first_row, self.column);
            let class = classes.class_of(place, &level.value);
            match class {
                Some(Some(_)) => {}
                Some(None) => left_out.push(level),
                None if !level.value.is_missing(false) => {
                    return Err(unseen(cited(), level, classes));
                }
                None if options.missing.is_some() => unlabelled.push(level),
                None => {
                    let mut cause = format!("{}: the label is missing", cited());
                    if !level.spelling.is_empty() {
                        cause += &format!(" ({})", level.shown());
                    }
                    let if_a_class = self.if_a_class(table, level).filter(|_| is_training);
                    let remedy = "Fill it in, or leave such rows out with --missing drop.";
                    return Err(Problem::new(
                        cause,
                        remedy.to_owned() + &if_a_class.unwrap_or_default(),
                    ));
                }
            }
            by_text.push(class.flatten());
        }
        for (levels, kind) in [(left_out, "of neither class"), (unlabelled, "without a label")] {
            if !levels.is_empty() {
                let rows = count(levels.iter().map(|level| level.seen.cells).sum::<usize>(), "row");
                let shown = text::list(levels.iter().map(|level| level.shown()));
                table.notices.push(format!("left out {rows} {kind} ({shown})"));
            }
        }
        if by_text.iter().all(Option::is_none) {
            let cause = format!("{} has no row of either class", table.names.title(self.column));
            return Err(Problem::new(
                cause,
                "To score rows without labels, use `marginlab predict`.",
            ));
        }
        Ok(self.texts(table).map(|text| by_text[text]).collect())
    }

    /// Each row's place among the levels.
    fn texts(&self, table: &Table) -> impl Iterator<Item = usize> {
        table.cells_of(self.column).map(|(_, cell)| match cell {
            Cell::Text(text) => text as usize,
            Cell::Number(_) | Cell::Ambiguous(_) => unreachable!("its numbers were spelled"),
        })
    }

    /// The labels that were merged into one class, with their numbers of wanted rows.
    pub fn rest(&self, table: &Table, classes: &Classes, wanted: &Wanted) -> Vec<(String, usize)> {
        let Classes::Two { others: Others::Negative | Others::Positive, seen, .. } = classes else {
            return Vec::new();
        };
        let mut by_text = vec![0; self.levels.len()];
        self.texts(table)
            .zip(wanted)
            .for_each(|(text, class)| by_text[text] += usize::from(class.is_some()));
        let (known, mut rows) = (classes.lookup(), HashMap::default());
        for (level, wanted) in self.levels.iter().zip(by_text).filter(|(_, wanted)| *wanted > 0) {
            if let Some(place) = known.find(&level.spelling, &level.value) {
                *rows.entry(known.spelling(place)).or_default() += wanted;
            }
        }
        seen.iter().filter_map(|label| Some((label.clone(), *rows.get(&label[..])?))).collect()
    }
}

/// Whether the label that sorts first is the positive one all the same: yes, true, or + against −.
fn affirms(first: &Value, second: &Value) -> bool {
    let [first, second] = [first, second].map(|value| value.as_word().unwrap_or_default());
    let is_yes = |word| matches!(word, "yes" | "true");
    (is_yes(first) && !is_yes(second))
        || (first.ends_with('+') && second.ends_with(['-', '−', '–']))
}

fn unseen(place: String, label: &Level, classes: &Classes) -> Problem {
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
