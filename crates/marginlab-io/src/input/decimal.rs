//! Settling numbers such as 1,234, which could have a decimal mark or a thousands separator.

use super::Decimal::{self, Comma, Point};
use super::Hints;
use super::cells::Cell;
use super::grid::Grid;
use super::number::Ambiguous;
use super::problems::Problem;
use crate::text::quoted;

/// Gives a value to each ambiguous number, and returns the file's decimal mark, if it has one.
///
/// `--decimal` decides, or else the number's own column, or else the other `measured` columns, or
/// else the training file. The `named` columns hold labels and categories: they prove nothing about
/// the others, and as their numbers are only compared, they raise no doubt.
pub(super) fn settle(
    grid: &mut Grid,
    measured: &[usize],
    named: &[usize],
    hints: &Hints,
    problems: &mut Vec<Problem>,
) -> Option<Decimal> {
    let declared = hints.dialect.decimal;
    let proofs = |column: usize| [Point, Comma].map(|mark| grid.cells.tallies[column].proof(mark));
    let proved = [0, 1].map(|mark| measured.iter().any(|&column| proofs(column)[mark].is_some()));
    let of_file = declared.or(match proved {
        [true, false] => Some(Point),
        [false, true] => Some(Comma),
        [false, false] => hints.decimal,
        [true, true] => None,
    });
    let usual = match grid.separator {
        Some(b',') => Some(Point),
        Some(b';') => Some(Comma),
        _ => None,
    };
    // What is said elsewhere is too weak to make thousands of what this kind of file usually writes
    // as a fraction.
    let from_elsewhere = |number: Ambiguous| match of_file {
        Some(mark) if mark != number.mark() && usual == Some(number.mark()) => None,
        Some(mark) => Some(mark),
        None => (number.mark() == Point && usual != Some(Comma) && !proved[1]).then_some(Point),
    };

    problems.extend(measured.iter().filter_map(|&column| conflict(grid, column, declared)));
    let own = |column: usize| match proofs(column) {
        [Some(_), _] => Some(Point),
        [None, Some(_)] => Some(Comma),
        [None, None] => None,
    };
    let measured = measured.iter().map(|&column| (column, declared.or(own(column))));
    let named = named.iter().map(|&column| (column, own(column).or(of_file).or(Some(Point))));
    let settled_from = |column: usize| grid.cells.tallies[column].settled_from as usize;
    let open = Vec::from_iter(measured.chain(named).filter(|open| settled_from(open.0) > 0));
    let mut doubt = None;
    for row in 0..open.iter().map(|open| settled_from(open.0)).max().unwrap_or(0) {
        for &(column, mark) in &open {
            let (cells, step) = grid.cells.packed.column_mut(column);
            if let Cell::Ambiguous(number) = Cell::unpack(cells[row * step]) {
                let mark = mark.or_else(|| from_elsewhere(number));
                if mark.is_none() {
                    doubt.get_or_insert((row, column, number));
                }
                cells[row * step] = number.value(mark.unwrap_or(Point));
            }
        }
    }
    problems.extend(doubt.map(|(row, column, number)| {
        let (place, number) = (grid.place(row, column), quoted(&number.spelling()));
        Problem::new(
            format!(
                "{place}: {number} could have a decimal mark or a thousands separator, and the \
                 file does not settle it"
            ),
            "Say which with --decimal point or --decimal comma.",
        )
    }));
    of_file
}

fn conflict(grid: &Grid, column: usize, declared: Option<Decimal>) -> Option<Problem> {
    let tally = &grid.cells.tallies[column];
    let (row, cause) = match (tally.proof(Point), tally.proof(Comma), declared) {
        (Some(point), Some(comma), _) => (
            point.max(comma),
            "the column has numbers with a decimal point and with a decimal comma",
        ),
        (Some(row), None, Some(Comma)) => (row, "a decimal point, against --decimal comma"),
        (None, Some(row), Some(Point)) => (row, "a decimal comma, against --decimal point"),
        _ => return None,
    };
    Some(Problem::new(format!("{}: {cause}", grid.place(row, column)), "Write them all one way."))
}
