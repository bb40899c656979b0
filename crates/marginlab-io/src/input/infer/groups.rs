//! A column of groups, which are compared as typed.

use super::spellings;
use crate::input::table::cells::Cell;
use crate::input::table::problems::Problem;
use crate::input::table::{Table, Wanted};

/// Refuses a wanted row that has no group.
pub fn check(
    table: &mut Table,
    column: usize,
    is_literal: bool,
    wanted: &Wanted,
) -> Result<(), Problem> {
    table.check_usable(column)?;
    table.spell_numbers(column);
    let levels = spellings::levels(table, column, None);
    let firsts = levels.iter().zip(table.first_wanted(column, wanted));
    let missing = firsts.filter(|(level, _)| level.value.is_missing(is_literal));
    if let Some((row, level)) =
        missing.filter_map(|(level, row)| Some((row?, level))).min_by_key(|it| it.0)
    {
        let cause = format!("{}: the group is missing", table.place(row, column));
        let mut remedy = "Give each row a group.".to_owned();
        if !level.value.is_missing(true) {
            remedy += &format!(
                " If {} is one, say {}.",
                level.shown(),
                table.names.flag("--text", column)
            );
        }
        return Err(Problem::new(cause, remedy));
    }
    spellings::note_kept_apart(table, column, &Vec::from_iter(&levels));
    Ok(())
}

/// The groups of the wanted rows, numbered from 0 as they first appear.
pub fn numbered(table: &Table, column: usize, wanted: &Wanted) -> Vec<u32> {
    let (mut numbers, mut next) = (vec![None; table.texts(column).count()], 0..);
    let number = |(row, cell): (usize, Cell)| match (wanted[row], cell) {
        (Some(_), Cell::Text(text)) => *numbers[text as usize].get_or_insert_with(|| next.next()),
        _ => None,
    };
    table.cells_of(column).filter_map(number).collect()
}
