//! The summary as booktabs tables that fit the page of a LaTeX article.

mod characters;

use super::summary::Grid;
use characters::{typeset, width};

/// The narrowest line of the `article` class, in em of `\footnotesize`. It is that at 11 points.
const LINE_WIDTH: f64 = 38.5;
/// The fewest lines of that size on its page, less room for the rules.
const PAGE_LINES: usize = 42;
/// The space between columns, in em.
const COLUMN_GAP: f64 = 0.8;
/// A longer word is broken.
const LONGEST_WORD: f64 = 14.0;
/// A column that must give way is narrowed by this factor at a time.
const NARROWING: f64 = 0.9;

/// A column whose cells are broken into lines. The first cell is its header.
#[derive(Clone)]
struct Column {
    alignment: char,
    words: Vec<Vec<Word>>,
    /// The most that a line may take up, unless it is one word.
    room: f64,
    /// The width of its longest word.
    least_room: f64,
    /// Whether every interval has a line of its own, as all do once any needs one.
    is_stacked: bool,
}

/// What is never broken, with any space before it.
#[derive(Clone)]
struct Word {
    text: String,
    width: f64,
}

/// One `tabular`, or several if one would not fit a page. They need only `\usepackage{booktabs}`.
pub(super) fn tex(grid: &Grid) -> String {
    let (rows, keys) = (grid.worded(), grid.by.len());
    let is_text = |place: usize| match grid.by.get(place) {
        Some(name) => grid.table.column(name).is_categorical(),
        None => place == keys + grid.columns.len(),
    };
    let columns = Vec::from_iter((0..rows[0].len()).map(|place| {
        Column::new(if is_text(place) { 'l' } else { 'r' }, rows.iter().map(|row| &row[place][..]))
    }));
    let tabulars =
        side_by_side(columns, keys).into_iter().flat_map(|columns| tabulars(&narrowed(columns)));
    format!(
        "{{\\footnotesize\\setlength{{\\tabcolsep}}{{{}em}}%\n{}\\par}}\n",
        COLUMN_GAP / 2.0,
        Vec::from_iter(tabulars).join("\\par\\bigskip\n")
    )
}

fn total_width(columns: &[Column], width: fn(&Column) -> f64) -> f64 {
    columns.iter().map(|column| width(column) + COLUMN_GAP).sum::<f64>() - COLUMN_GAP
}

/// Deals the columns into tables that can be narrow enough. Each repeats the first so many `keys`,
/// if they leave room.
fn side_by_side(mut columns: Vec<Column>, keys: usize) -> Vec<Vec<Column>> {
    let least = |columns: &[Column]| total_width(columns, |column| column.least_room) + COLUMN_GAP;
    let widest = columns[keys..].iter().map(|column| column.least_room).fold(0.0, f64::max);
    let repeated = if least(&columns[..keys]) + widest <= LINE_WIDTH { keys } else { 0 };
    let others = columns.split_off(repeated);
    let mut tables = Vec::<Vec<Column>>::new();
    for column in others {
        match tables.last_mut().filter(|table| least(table) + column.least_room <= LINE_WIDTH) {
            Some(table) => table.push(column),
            None => tables.push(columns.iter().cloned().chain([column]).collect()),
        }
    }
    tables
}

/// Narrows the widest column that can be narrowed, until they fit.
fn narrowed(mut columns: Vec<Column>) -> Vec<Column> {
    while total_width(&columns, |column| column.room) > LINE_WIDTH {
        let yielding = columns.iter_mut().filter(|column| column.room > column.least_room);
        let Some(widest) = yielding.max_by(|a, b| a.room.total_cmp(&b.room)) else { break };
        widest.narrow();
    }
    columns
}

/// The rows, in as many tables as they need pages.
fn tabulars(columns: &[Column]) -> Vec<String> {
    let mut rows = (0..columns[0].words.len()).map(|row| {
        let cells = Vec::from_iter(columns.iter().map(|column| column.lines(row)));
        let height = cells.iter().map(Vec::len).max().unwrap_or(0);
        Vec::from_iter((0..height).map(|line| {
            let texts = cells.iter().map(|cell| cell.get(line).map_or("", |line| &line.text));
            Vec::from_iter(texts.map(typeset)).join(" & ") + " \\\\\n"
        }))
    });
    let (header, mut pages) = (rows.next().unwrap_or_default(), vec![Vec::new()]);
    for row in rows {
        match pages.last_mut() {
            Some(page)
                if page.is_empty() || header.len() + page.len() + row.len() <= PAGE_LINES =>
            {
                page.extend(row);
            }
            _ => pages.push(row),
        }
    }
    let (alignments, header) =
        (String::from_iter(columns.iter().map(|column| column.alignment)), header.concat());
    let tabular = |body: Vec<String>| {
        format!(
            "\\noindent\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n\\toprule\n{header}\\midrule\n{}\\bottomrule\n\\end{{tabular}}",
            body.concat()
        )
    };
    pages.into_iter().map(tabular).collect()
}

impl Column {
    /// As wide as its widest cell. The header is broken to fit that.
    fn new<'a>(alignment: char, cells: impl Iterator<Item = &'a str>) -> Self {
        let words = Vec::from_iter(cells.map(words));
        let least_room =
            words.iter().flatten().map(|word| width(word.text.trim_start())).fold(0.0, f64::max);
        let lengths = words[1..].iter().map(|cell| cell.iter().map(|word| word.width).sum());
        Self {
            alignment,
            room: lengths.fold(least_room, f64::max),
            least_room,
            words,
            is_stacked: false,
        }
    }

    /// Leaves it no more room than its lines take.
    fn narrow(&mut self) {
        self.is_stacked = self.alignment == 'r';
        self.room = (NARROWING * self.room).max(self.least_room);
        let lines = (0..self.words.len()).flat_map(|row| self.lines(row));
        self.room = lines.map(|line| line.width).fold(self.least_room, f64::max).min(self.room);
    }

    fn lines(&self, row: usize) -> Vec<Word> {
        let mut lines = Vec::<Word>::new();
        for word in &self.words[row] {
            let starts_a_line = self.is_stacked && word.text.starts_with(" [");
            match lines
                .last_mut()
                .filter(|line| !starts_a_line && line.width + word.width <= self.room)
            {
                Some(line) => {
                    line.text += &word.text;
                    line.width += word.width;
                }
                None => lines.push(Word::new(word.text.trim_start())),
            }
        }
        lines
    }
}

impl Word {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), width: width(text) }
    }
}

/// A cell's words. An interval in brackets is one.
fn words(cell: &str) -> Vec<Word> {
    let (mut words, mut in_brackets) = (Vec::<Word>::new(), false);
    for c in cell.chars() {
        let next = Word::new(c.encode_utf8(&mut [0; 4]));
        let continues =
            |word: &&mut Word| (c != ' ' || in_brackets) && word.width + next.width <= LONGEST_WORD;
        match words.last_mut().filter(continues) {
            Some(word) => {
                word.text.push(c);
                word.width += next.width;
            }
            None => words.push(next),
        }
        in_brackets = c == '[' || (in_brackets && c != ']');
    }
    words
}
