//! Which rows of a table depend on one another: those of one sample, and the splits of one file.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Column, Role, Table};

/// The cells of the grid, and the random samples, that a table's rows belong to.
#[derive(Clone, Debug)]
pub(super) struct Design {
    cell_of: Vec<u32>,
    sample_of: Vec<u32>,
    cells: Vec<Cell>,
}

/// One kind of data set, drawn once for each trial.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cell {
    /// Its first row, which stands for its place in the grid.
    pub row: usize,
    pub source: Source,
    /// Whether `rows` was chosen. Otherwise it is what a split of a file left over.
    pub has_chosen_rows: bool,
    /// Whether nothing that was measured of its rows differs between trials.
    pub is_fixed: bool,
}

/// Where the trials of a cell get their rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Source {
    /// Each draws its own.
    Generator,
    /// All train on the same file, and none is tested.
    WholeFile,
    /// All train on one file, and are tested on another.
    TestFile,
    /// Each splits the same file.
    Splits {
        /// The file's rows.
        rows: f64,
        /// The test rows for each of the others.
        test_per_row: f64,
    },
}

impl Design {
    pub fn of(table: &Table) -> Self {
        let [file, rows, test_rows] = ["file", "rows", "test_rows"].map(|name| table.column(name));
        let [seed, trial] = ["seed", "trial"].map(|name| table.column(name));
        let sample_of = number(
            (0..table.rows()).map(|row| (seed.identity(row), trial.identity(row))),
            table.rows(),
        );
        let mut axes = table.data_axes();
        axes.retain(|&axis| axis != "rows" && axis != "test_rows");
        let family_of = number_by(table, &axes);

        // Folds differ by a row. On a file, `rows` is an axis only if one split has several sizes.
        let (mut sizes, mut learning_curves) = (HashMap::default(), HashSet::default());
        for row in (0..table.rows()).filter(|&row| file.text(row).is_some()) {
            let size = rows.identity(row);
            if *sizes.entry((family_of[row], sample_of[row])).or_insert(size) != size {
                learning_curves.insert(family_of[row]);
            }
        }
        let has_chosen_rows =
            |row| file.text(row).is_none() || learning_curves.contains(&family_of[row]);
        let cell_of = number(
            (0..table.rows()).map(|row| {
                let rows = has_chosen_rows(row).then(|| rows.identity(row));
                (family_of[row], rows, file.text(row).is_none().then(|| test_rows.identity(row)))
            }),
            0,
        );

        let facts = table.fields().filter(|field| field.role == Role::Sample);
        let facts = Vec::from_iter(facts.map(|field| table.column(&field.name)));
        let sources = sources(table, &family_of);
        let mut cells = Vec::<Cell>::new();
        for (row, &number) in cell_of.iter().enumerate() {
            match cells.get_mut(number as usize) {
                Some(cell) => cell.is_fixed = cell.is_fixed && agree(&facts, cell.row, row),
                None => cells.push(Cell {
                    row,
                    source: sources[family_of[row] as usize],
                    has_chosen_rows: has_chosen_rows(row),
                    is_fixed: true,
                }),
            }
        }
        Self { cell_of, sample_of, cells }
    }

    pub fn cell(&self, row: usize) -> &Cell {
        &self.cells[self.cell_of[row] as usize]
    }

    /// A number that the rows of one random sample, or of one split, have in common.
    pub fn sample(&self, row: usize) -> u32 {
        self.sample_of[row]
    }
}

/// The source of each family: the cells that differ only in their numbers of rows.
fn sources(table: &Table, family_of: &[u32]) -> Vec<Source> {
    let [file, holdout] = ["file", "holdout"].map(|name| table.column(name));
    let sizes = ["rows", "test_rows", "fold"].map(|name| table.column(name));
    let mut families = Vec::new();
    for (row, &family) in family_of.iter().enumerate() {
        if family as usize == families.len() {
            families.push((row, [0.0f64; 3]));
        }
        for (most, size) in families[family as usize].1.iter_mut().zip(sizes) {
            *most = most.max(size.number(row));
        }
    }
    let source = |(row, [rows, test_rows, last_fold]): (usize, [f64; 3])| match holdout.text(row) {
        _ if file.text(row).is_none() => Source::Generator,
        _ if test_rows == 0.0 => Source::WholeFile,
        Some("file") => Source::TestFile,
        _ if last_fold > 0.0 => {
            Source::Splits { rows: rows + test_rows, test_per_row: 1.0 / last_fold }
        }
        // Tables of format 1 do not say where a file's test rows came from.
        _ => Source::Splits { rows: rows + test_rows, test_per_row: test_rows / rows },
    };
    families.into_iter().map(source).collect()
}

fn agree(columns: &[&Column], a: usize, b: usize) -> bool {
    columns.iter().all(|column| column.identity(a) == column.identity(b))
}

/// Numbers the rows' combinations of values in some columns, from 0, as they first appear.
fn number_by(table: &Table, names: &[&str]) -> Vec<u32> {
    let varies = |column: &&Column| (1..table.rows()).any(|row| !agree(&[column], 0, row));
    let columns = names.iter().map(|name| table.column(name)).filter(varies);
    columns.fold(vec![0; table.rows()], |numbers, column| {
        number(
            numbers.into_iter().enumerate().map(|(row, number)| (number, column.identity(row))),
            0,
        )
    })
}

/// Numbers the keys from 0, as they first appear. It makes room for so many `distinct` ones.
pub(super) fn number<K: Copy + Eq + Hash>(
    keys: impl Iterator<Item = K>,
    distinct: usize,
) -> Vec<u32> {
    let (mut numbers, mut last) = (HashMap::with_capacity(distinct), None);
    let number = |key: K| match last {
        // Tables come sorted by their grid, so most keys repeat the one before.
        Some((previous, number)) if previous == key => number,
        _ => {
            let next = numbers.len() as u32;
            last.insert((key, *numbers.entry(key).or_insert(next))).1
        }
    };
    keys.map(number).collect()
}
