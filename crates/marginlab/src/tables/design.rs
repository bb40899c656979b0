//! Which rows of a table depend on one another: those of one sample, and the splits of one file.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt, HashSet};

use super::{Column, Group, Role, Table};

/// In tables joined from several sweeps, the column that is equal exactly where runs are known to
/// have had the same rows.
pub const DATA_SET: &str = "data_set";
/// These axes differ by a row between the folds of one cell.
pub(super) const SIZES: [&str; 2] = ["rows", "test_rows"];

/// The cells of the grid, and the random samples, that a table's rows belong to.
#[derive(Clone, Debug)]
pub(super) struct Design {
    cell_of: Vec<u32>,
    sample_of: Vec<u32>,
    cells: Vec<Cell>,
    /// Where the same rows may be in several cells or experiments: a number for each data set.
    data_of: Option<Vec<u32>>,
    /// Whether the table is made of several sweeps.
    is_joined: bool,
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
    TestFile(Units),
    /// Each splits the same file.
    Splits {
        units: Units,
        /// The test rows for each of the others.
        test_per_row: f64,
    },
}

/// How many independent units a file's rates rest on: its rows, or else its groups of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Units {
    pub all: f64,
    /// Those of the rarest class.
    pub rarest: f64,
}

impl Cell {
    /// Whether its value of an axis was chosen, and is not merely what a file gave.
    pub fn chooses(&self, axis: &str) -> bool {
        match axis {
            "rows" => self.has_chosen_rows,
            "test_rows" => self.source == Source::Generator,
            _ => true,
        }
    }
}

impl Table {
    /// A row for each cell of the grid.
    pub fn cells(&self) -> Group {
        Group(self.design().cells.iter().map(|cell| (cell.row, 0.0)).collect())
    }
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
        axes.retain(|axis| !SIZES.contains(axis));
        let (own, axes): (Vec<_>, Vec<_>) =
            axes.into_iter().partition(|&axis| table.legend().axes.contains(axis));
        let (family_of, own_of) = (number_by(table, &axes), number_by(table, &own));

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
        let kind_of = number(
            (0..table.rows()).map(|row| {
                let rows = has_chosen_rows(row).then(|| rows.identity(row));
                (family_of[row], rows, file.text(row).is_none().then(|| test_rows.identity(row)))
            }),
            0,
        );
        // Two values of the user's own axis may come to the same keys, and so to the same rows.
        let cell_of = number(kind_of.iter().zip(&own_of), 0);
        let is_joined = table.field(DATA_SET).is_some();
        let data_of = if is_joined {
            Some(number_by(table, &[DATA_SET]))
        } else {
            (cell_of != kind_of).then(|| number(kind_of.iter().zip(&sample_of), 0))
        };

        let facts =
            Vec::from_iter(table.stored(Role::Sample).iter().map(|name| table.column(name)));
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
        Self { cell_of, sample_of, cells, data_of, is_joined }
    }

    pub fn cell(&self, row: usize) -> &Cell {
        &self.cells[self.cell_of[row] as usize]
    }

    /// A number that the rows of one random sample, or of one split, have in common.
    pub fn sample(&self, row: usize) -> u32 {
        self.sample_of[row]
    }

    /// Whether the table may hold one run more than once.
    pub fn may_repeat(&self) -> bool {
        self.data_of.is_some()
    }

    /// What is equal exactly where two runs had the same rows.
    pub fn data(&self, row: usize) -> (u32, u32) {
        self.data_of.as_ref().map_or((self.cell_of[row], self.sample_of[row]), |all| (all[row], 0))
    }

    /// What the two runs of a pair have in common: their rows, and within one sweep their cell.
    pub fn pairing(&self, row: usize) -> (u32, u32) {
        if self.is_joined { self.data(row) } else { (self.cell_of[row], self.sample_of[row]) }
    }
}

/// The source of each family: the cells that differ only in their numbers of rows.
fn sources(table: &Table, family_of: &[u32]) -> Vec<Source> {
    let [file, holdout] = ["file", "holdout"].map(|name| table.column(name));
    let mut families = Vec::<Vec<usize>>::new();
    for (row, &family) in family_of.iter().enumerate() {
        if family as usize == families.len() {
            families.push(vec![row]);
        } else if file.text(row).is_some() {
            families[family as usize].push(row);
        }
    }
    let source = |family: &Vec<usize>| {
        let [rows, test_rows, last_fold, groups] = ["rows", "test_rows", "fold", "groups"]
            .map(|name| table.column(name))
            .map(|column| family.iter().map(|&row| column.number(row)).fold(0.0, f64::max));
        let units = |rows: f64| {
            let all = if groups > 0.0 { groups } else { rows };
            Units { all, rarest: all * rarest_share(table, family) }
        };
        let splits = |test_per_row| Source::Splits { units: units(rows + test_rows), test_per_row };
        match holdout.text(family[0]) {
            _ if file.text(family[0]).is_none() => Source::Generator,
            _ if test_rows == 0.0 => Source::WholeFile,
            Some("file") => Source::TestFile(units(test_rows)),
            _ if last_fold > 0.0 => splits(1.0 / last_fold),
            // Tables of format 1 do not say where a file's test rows came from.
            _ => splits(test_rows / rows),
        }
    };
    families.iter().map(source).collect()
}

/// The rarest class's share of all the test rows of some runs. NaN if the table does not tell.
fn rarest_share(table: &Table, runs: &[usize]) -> f64 {
    let [rarest, test_rows] = ["rarest_test_rows", "test_rows"].map(|name| table.column(name));
    let runs = || runs.iter().copied().filter(|&row| !rarest.number(row).is_nan());
    let counts = || runs().map(|row| rarest.number(row));
    // A class with fewer rows than there are folds is absent from some, whose count is another's.
    let most = if counts().any(|count| count == 1.0) { 2.0 } else { f64::INFINITY };
    let own: f64 = counts().filter(|&count| count <= most).sum();
    own / runs().map(|row| test_rows.number(row)).sum::<f64>()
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
