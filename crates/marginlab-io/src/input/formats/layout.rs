//! Where in a file its table lies, and which records below the header are rows.

use anyhow::{Result, ensure};

use super::sample::starts_comment;
use super::text::Position;
use crate::input::table::cells::Cells;
use crate::input::table::number::is_number;
use crate::input::table::{Names, Table};
use crate::text::{self, count};

#[derive(Default)]
pub struct Layout {
    /// One for each column.
    pub names: Names,
    /// Where the rows begin.
    pub start: Position,
    /// Whether the first rows hold any number.
    pub has_numbers: bool,
    /// What was assumed.
    pub notices: Vec<String>,
}

impl Layout {
    /// Whether a record is a row, and no blank line, comment or repeated header. One of the wrong
    /// width is an error.
    #[inline]
    pub fn admits(&self, line: usize, fields: &[&str], cells: &mut Cells) -> Result<bool> {
        let (width, length, first) =
            (self.names.len(), fields.len(), *fields.first().unwrap_or(&""));
        // Speed only. The first field mostly settles it.
        if length == width
            && !first.is_empty()
            && !first.starts_with(['#', '`'])
            && first != self.names[0]
        {
            return Ok(true);
        }
        let filled = fields.iter().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1);
        let fits = (filled..=length).contains(&width);
        let is_like_a_row = || {
            fits && filled > 1 && (!self.has_numbers || fields[1..].iter().any(|it| is_number(it)))
        };
        let is_header = || {
            self.names.get(..filled).is_some_and(|names| *names == fields[..filled])
                && self.names[filled..].iter().all(String::is_empty)
        };
        if filled == 0 || (starts_comment(first, filled) && !is_like_a_row()) || is_header() {
            cells.skipped.extend((length >= width && width > 1).then_some(line));
            return Ok(false);
        }
        ensure!(
            fits,
            "{} found, {width} expected\n  Complete the row or remove it. A value that holds the \
             separator needs double quotes.",
            count(if filled > width { filled } else { length }, "field")
        );
        Ok(true)
    }

    pub fn table(&self, cells: Cells) -> Table {
        let mut notices = self.notices.clone();
        let within = cells.skipped.partition_point(|line| Some(line) < cells.lines.last());
        if within > 0 {
            let lines = text::list(&cells.skipped[..within]);
            notices
                .push(format!("skipped empty rows, comments or repeated headers, at line {lines}"));
        }
        let mut table = Table::new(cells, self.names.clone());
        table.notices = notices;
        table
    }
}
