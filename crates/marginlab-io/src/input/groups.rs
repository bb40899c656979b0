//! A column of groups.

use foldhash::HashMap;

use super::cells::Cell;
use super::encode::Wanted;
use super::grid::Grid;
use super::problems::Problem;

/// From here on, whole numbers that differ may be the same `f64`.
const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// For each row, a key that the rows of its group share.
pub(super) fn keys(grid: &Grid, column: usize, wanted: &Wanted) -> Result<Vec<u64>, Problem> {
    for (row, cell) in grid.column(column).enumerate().filter(|(row, _)| wanted[*row].is_some()) {
        let (cause, remedy) = match cell {
            Cell::Number(value) if value.abs() >= INEXACT => {
                ("has too many digits", "Write a letter before each.")
            }
            _ if grid.value(column, cell).is_missing(false) => {
                ("is missing", "Give each row a group.")
            }
            _ => continue,
        };
        let cause = format!("{}: the group {cause}", grid.place(row, column));
        return Err(Problem::new(cause, remedy));
    }
    Ok(grid.column(column).map(|cell| cell.pack().to_bits()).collect())
}

/// The groups of the wanted rows, numbered from 0 as they first appear.
pub(super) fn numbered(keys: &[u64], wanted: &Wanted) -> Vec<u32> {
    let mut numbers = HashMap::default();
    let kept = keys.iter().zip(wanted).filter(|(_, class)| class.is_some());
    kept.map(|(key, _)| {
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}
