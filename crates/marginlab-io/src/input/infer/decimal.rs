//! Settling numbers such as 1,234, which could have a decimal mark or a thousands separator.

use crate::input::table::Table;
use crate::input::table::cells::{Cell, strips};
use crate::input::table::number::Ambiguous;
use crate::input::table::number::Decimal::{self, Comma, Point};
use crate::input::table::problems::Problem;
use crate::text::{self, quoted};

/// What is said of the decimal mark outside the file.
#[derive(Clone, Copy)]
pub struct Told {
    pub by_flag: Option<Decimal>,
    pub by_training: Option<Decimal>,
}

/// A column with ambiguous numbers, while they are given values.
struct Open {
    column: usize,
    /// The mark that the flag or its own numbers settle.
    mark: Option<Decimal>,
    /// Its first ambiguous number, and the first that ends in 0, with their rows.
    first: Option<(usize, Ambiguous)>,
    padded: Option<(usize, Ambiguous)>,
    /// The size of its largest whole number that is too small for a thousands separator.
    whole: f64,
}

/// Gives a value to all that spells a number in these `columns`, and returns the file's decimal
/// mark, if it has one.
///
/// `--decimal` decides, or else the number's own column, or else the other columns, or else the
/// training file.
pub fn settle(
    table: &mut Table,
    columns: &[usize],
    told: Told,
    problems: &mut Vec<Problem>,
) -> Option<Decimal> {
    columns.iter().for_each(|&column| table.parse_texts(column));
    let is_proved = |mark| columns.iter().any(|&column| table.column(column).proof(mark).is_some());
    let has_comma = is_proved(Comma);
    let of_file = told.by_flag.or(match (is_proved(Point), has_comma) {
        (true, false) => Some(Point),
        (false, true) => Some(Comma),
        (false, false) => told.by_training,
        (true, true) => None,
    });
    let usual = match table.separator {
        Some(b',') => Some(Point),
        Some(b';') => Some(Comma),
        _ => None,
    };
    // What is said elsewhere is too weak to make thousands of what this kind of file usually writes
    // as a fraction.
    let from_elsewhere = |written: Decimal| match of_file {
        Some(mark) if mark != written && usual == Some(written) => None,
        Some(mark) => Some(mark),
        None => (written == Point && usual != Some(Comma) && !has_comma).then_some(Point),
    };
    problems.extend(columns.iter().filter_map(|&column| conflict(table, column, told.by_flag)));

    let mut open = Vec::from_iter(columns.iter().filter_map(|&column| {
        let mark = told.by_flag.or(table.column(column).mark());
        let open = Open { column, mark, first: None, padded: None, whole: 0.0 };
        (table.column(column).settled_from > 0).then_some(open)
    }));
    // An unsettled column is read to its end, for the whole numbers in it.
    let end = |open: &Open| {
        open.mark.map_or(table.rows(), |_| table.column(open.column).settled_from as usize)
    };
    let mut unsettled = None;
    for strip in strips(open.iter().map(end).max().unwrap_or(0)) {
        for open in &mut open {
            let marks = [Point, Comma].map(|written| open.mark.or(from_elsewhere(written)));
            table.cells.update(open.column, strip.clone(), |_, row, cell| {
                let Cell::Ambiguous(number) = cell else {
                    open.note_whole(cell);
                    return cell;
                };
                open.first.get_or_insert((row, number));
                if open.padded.is_none() && number.ends_in_zero() {
                    open.padded = Some((row, number));
                }
                let mark = marks[number.mark() as usize];
                if mark.is_none() {
                    unsettled.get_or_insert((row, open.column, number));
                }
                Cell::Number(number.value(mark.unwrap_or(Point)))
            });
        }
    }

    let doubt =
        unsettled.map(|doubt| (doubt, "the file does not settle it".to_owned())).or_else(|| {
            open.iter().find_map(|open| {
                let (row, number) = open.looks_like_thousands()?;
                let is_a_fraction = from_elsewhere(number.mark()) == Some(number.mark());
                let reason =
                    || format!("stands beside whole numbers such as {}", text::exact(open.whole));
                (is_a_fraction && told.by_training.is_none())
                    .then(|| ((row, open.column, number), reason()))
            })
        });
    problems.extend(doubt.map(|((row, column, number), reason)| {
        let (place, number) = (table.place(row, column), quoted(&number.spelling()));
        Problem::new(
            format!(
                "{place}: {number} could have a decimal mark or a thousands separator, and {reason}"
            ),
            "Say which with --decimal point (as in 1,234.5) or --decimal comma (as in 1.234,5).",
        )
    }));
    of_file
}

impl Open {
    fn note_whole(&mut self, cell: Cell) {
        if let Cell::Number(number) = cell
            && (self.whole..1000.0).contains(&number.abs())
            && number.fract() == 0.0
        {
            self.whole = number.abs();
        }
    }

    /// Whoever writes `9.000` for nine writes `7.000` for seven, and not `7`. And `700` among
    /// `1.234` and `12.345` is more likely the smallest than the largest.
    fn looks_like_thousands(&self) -> Option<(usize, Ambiguous)> {
        let padded = self.padded.filter(|_| self.whole > 0.0);
        padded.or(self.first.filter(|_| self.whole >= 100.0)).filter(|_| self.mark.is_none())
    }
}

fn conflict(table: &Table, column: usize, by_flag: Option<Decimal>) -> Option<Problem> {
    let proof = |mark| table.column(column).proof(mark);
    let (row, cause) = match (proof(Point), proof(Comma), by_flag) {
        (Some(point), Some(comma), _) => (
            point.max(comma),
            "the column has numbers with a decimal point and with a decimal comma",
        ),
        (Some(row), None, Some(Comma)) => (row, "a decimal point, against --decimal comma"),
        (None, Some(row), Some(Point)) => (row, "a decimal comma, against --decimal point"),
        _ => return None,
    };
    Some(Problem::new(format!("{}: {cause}", table.place(row, column)), "Write them all one way."))
}
