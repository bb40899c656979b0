//! What is noted of a column while it is read: its texts, and what its numbers prove.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::Decimal;
use super::cells::Cell;

/// How many cells of a column hold the same, and the first of their rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Occurrence {
    pub rows: usize,
    pub first: usize,
}

impl Occurrence {
    #[inline]
    pub fn add(&mut self, row: usize) {
        if self.rows == 0 {
            self.first = row;
        }
        self.rows += 1;
    }
}

/// The distinct texts of a column, in order of appearance.
#[derive(Clone, Default)]
struct Texts {
    spellings: IndexSet<Box<str>, RandomState>,
    occurrences: Vec<Occurrence>,
    /// Of a block: their places among the texts of the whole table, once they have one.
    joined: Vec<Option<u32>>,
}

impl Texts {
    #[inline(never)]
    fn place(&mut self, text: &str) -> u32 {
        self.spellings.get_index_of(text).unwrap_or_else(|| {
            self.occurrences.push(Occurrence::default());
            self.spellings.insert_full(text.into()).0
        }) as u32
    }
}

/// The notes on one column.
#[derive(Clone, Default)]
pub(super) struct Tally {
    /// How many of its cells are texts.
    pub texts: u32,
    distinct: Option<Box<Texts>>,
    /// The first row, from 1, that can only have a decimal point, and a decimal comma. 0 for none.
    proofs: [u32; 2],
    /// No row from this one on is ambiguous.
    pub settled_from: u32,
    /// Speed only. A decimal mark that is proved: more numbers with it say nothing new.
    pub mark: Option<Decimal>,
    /// Speed only. Whether its latest rows had no numbers.
    pub is_wordy: bool,
}

impl Tally {
    /// Starts on another block, somewhere after `earlier`. Its texts keep their places unless it
    /// `forgets` them.
    pub fn clear(&mut self, earlier: &Self, forgets: bool) {
        let distinct = if forgets { None } else { self.distinct.take() };
        *self =
            Self { distinct, mark: earlier.mark, is_wordy: earlier.is_wordy, ..Self::default() };
    }

    /// The cell for a text. It is not yet counted.
    pub fn text(&mut self, text: &str) -> Cell {
        Cell::Text(self.distinct.get_or_insert_default().place(text))
    }

    /// Counts a cell that was read, and packs it.
    #[inline]
    pub fn count(&mut self, row: usize, cell: Cell) -> f64 {
        if let (Cell::Text(text), Some(distinct)) = (cell, &mut self.distinct) {
            self.texts += 1;
            distinct.occurrences[text as usize].add(row);
        }
        cell.pack()
    }

    /// Its distinct texts, in the order of their places.
    pub fn distinct(&self) -> impl Iterator<Item = (&str, Occurrence)> {
        self.distinct.iter().flat_map(|texts| {
            texts.spellings.iter().map(|text| &**text).zip(texts.occurrences.iter().copied())
        })
    }

    pub fn distinct_count(&self) -> usize {
        self.distinct.as_ref().map_or(0, |texts| texts.spellings.len())
    }

    pub fn spelling(&self, text: u32) -> &str {
        self.distinct.as_ref().map_or("", |texts| &texts.spellings[text as usize])
    }

    /// The first row with a number that can only have this decimal mark.
    #[inline]
    pub fn proof(&self, mark: Decimal) -> Option<usize> {
        (self.proofs[usize::from(mark == Decimal::Comma)] as usize).checked_sub(1)
    }

    pub fn prove(&mut self, mark: Decimal, row: usize) {
        if self.proof(mark).is_none_or(|first| row < first) {
            self.proofs[usize::from(mark == Decimal::Comma)] = row as u32 + 1;
            self.mark = Some(mark);
        }
    }

    /// Takes in the `cells` of a block from the row `first` on, and gives their texts its own places.
    pub fn join<'a>(
        &mut self,
        block: &mut Self,
        cells: impl Iterator<Item = &'a mut f64>,
        first: usize,
    ) {
        if let Some(theirs) = &mut block.distinct
            && block.texts > 0
        {
            let own = self.distinct.get_or_insert_default();
            theirs.joined.resize(theirs.spellings.len(), None);
            let (joined, mut counts) = (&mut theirs.joined[..], &mut own.occurrences[..]);
            for (row, cell) in (first..).zip(cells) {
                let Cell::Text(text) = Cell::unpack(*cell) else { continue };
                let text = match joined[text as usize] {
                    Some(place) => place,
                    None => {
                        let place = own.place(&theirs.spellings[text as usize]);
                        counts = &mut own.occurrences;
                        *joined[text as usize].insert(place)
                    }
                };
                counts[text as usize].add(row);
                *cell = Cell::Text(text).pack();
            }
        }
        self.texts += block.texts;
        if block.settled_from > 0 {
            self.settled_from = first as u32 + block.settled_from;
        }
        for mark in [Decimal::Point, Decimal::Comma] {
            if let Some(row) = block.proof(mark) {
                self.prove(mark, first + row);
            }
        }
    }
}
