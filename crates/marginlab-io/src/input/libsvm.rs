//! The LIBSVM format: a label, then `index:value` for each feature that is not zero.

use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail, ensure};
use marginlab_core::{LARGEST_VALUE, MAX_FEATURES, Matrix};

use super::blocks::{Fault, Position, Rows, Text, reserve};
use super::cells::Cells;
use super::digits::{BATCH, Numbers};
use super::number;
use super::records::{Fields, Quotes, Records};
use super::words::trimmed;
use crate::text::{grouped, quoted, shortened};

/// The start of a line is enough to tell the format.
const JUDGED_BYTES: usize = 2000;

/// Rows with their indices as written.
#[derive(Clone)]
pub(super) struct Pairs {
    /// One column, with an empty cell where a row has no label.
    pub labels: Cells,
    pub entries: Entries,
}

#[derive(Clone)]
pub(super) struct Entries {
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

/// Whether most words after the first of each line are `index:value`.
pub(super) fn is_libsvm(text: &str) -> bool {
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            index.parse::<i128>().is_ok()
                && !value.contains([':', ';'])
                && value.matches(',').count() < 2
        })
    };
    let mut start = 0;
    let lines = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes()).map(|end| {
        let line = &text[std::mem::replace(&mut start, end + 1)..end];
        &line[..line.floor_char_boundary(JUDGED_BYTES)]
    });
    let lines = lines.filter(|line| !line.starts_with("```"));
    let lines =
        lines.filter_map(|line| line.split('#').next()).filter(|line| !line.trim().is_empty());
    let (mut pairs, mut others) = (0, 0);
    for line in lines.take(100) {
        let mut words =
            line.split_ascii_whitespace().take(20).filter(|word| !word.starts_with("qid:"));
        let Some(first) = words.next() else { continue };
        if first.contains([',', ';', '|']) && !is_pair(first) {
            // Such as `1,2020 10:30,0`, unless it is a list of labels.
            let is_list = is_multi_label(first) && !line.trim_start()[first.len()..].contains(',');
            if !is_list || words.clone().next().is_none() {
                others += 1;
                continue;
            }
        }
        pairs += usize::from(is_pair(first));
        words.for_each(|word| *(if is_pair(word) { &mut pairs } else { &mut others }) += 1);
    }
    pairs > 2 * others
}

fn is_multi_label(label: &str) -> bool {
    label.contains(',') && label.split(',').all(|part| part.parse::<i64>().is_ok())
}

pub(super) fn read(file: Text) -> Result<Pairs> {
    let entries = Entries { starts: vec![0], indices: Vec::new(), values: Vec::new() };
    let empty = Pairs { labels: Cells::new(1, Some(0)), entries };
    file.parse(Position::default(), &empty, |block, pairs| {
        let mut records = Records::new(block, b' ', Quotes::Nothing);
        let (mut numbers, mut split) = (Numbers::new(), Vec::new());
        while let Some(batch) = records.next() {
            for words in batch {
                let pushed = pairs.push(&words, &mut numbers, &mut split);
                pushed.map_err(|error| Fault::at(words.line(), error))?;
            }
        }
        Ok(records.position)
    })
}

impl Pairs {
    /// `numbers` and `split` are room to work in.
    fn push(
        &mut self,
        words: &Fields,
        numbers: &mut Numbers,
        split: &mut Vec<(u32, Range<usize>)>,
    ) -> Result<()> {
        let word = |place: usize| &words.text[words.written(place)];
        let first = if words.len() == 0 { "" } else { trimmed(word(0)) };
        if first.is_empty() || first.starts_with('#') || first.starts_with("```") {
            return Ok(());
        }
        let (label, comment) = first.split_at(first.find('#').unwrap_or(first.len()));
        let label = if label.contains(':') { "" } else { label };
        ensure!(
            !label.contains(','),
            "{} is a list of labels, and a multi-label file has no one class for a row\n  Give \
             each row one label.",
            quoted(label)
        );
        let cell = match number::plain(label) {
            Some(value) => self.labels.number(0, value),
            None => self.labels.text(0, label),
        };
        self.labels.add_rows([words.line()]);
        self.labels.put(0, cell);
        self.labels.note_spellings(&[cell.pack()], |_| label.into());

        let (entries, bytes) = (&mut self.entries, words.text.as_bytes());
        let start = entries.indices.len();
        let places = match (label, comment) {
            ("", _) => 0..words.len(),
            (_, "") => 1..words.len(),
            _ => 0..0,
        };
        split.clear();
        split.extend(places.clone().map(|place| split_pair(bytes, words.written(place))));
        for (batch, first) in split.chunks(BATCH).zip(places.step_by(BATCH)) {
            let found = numbers.read(bytes, batch.len(), |place| batch[place].1.clone(), b'.');
            if found.unread == 0 {
                entries.indices.extend(batch.iter().map(|pair| pair.0));
                entries.values.extend_from_slice(&numbers.values[..batch.len()]);
                continue;
            }
            for (place, (&(index, _), &value)) in (first..).zip(batch.iter().zip(&numbers.values)) {
                let word = word(place);
                let (word, comment) = word.split_at(word.find('#').unwrap_or(word.len()));
                if !word.is_empty() && !word.starts_with("qid:") {
                    let (index, value) = if value.is_nan() { pair(word)? } else { (index, value) };
                    entries.indices.push(index);
                    entries.values.push(value);
                }
                if !comment.is_empty() {
                    return entries.end_row(start);
                }
            }
        }
        entries.end_row(start)
    }
}

impl Entries {
    fn end_row(&mut self, start: usize) -> Result<()> {
        if !self.indices[start..].is_sorted_by(|a, b| a < b) {
            let mut row =
                Vec::from_iter(self.indices.drain(start..).zip(self.values.drain(start..)));
            row.sort_by_key(|entry| entry.0);
            if let Some(twins) = row.windows(2).find(|twins| twins[0].0 == twins[1].0) {
                bail!("index {} is repeated\n  Give each index once in a row.", twins[0].0);
            }
            self.indices.extend(row.iter().map(|entry| entry.0));
            self.values.extend(row.iter().map(|entry| entry.1));
        }
        self.starts.push(self.indices.len());
        Ok(())
    }
}

impl Rows for Pairs {
    fn clear(&mut self, earlier: &Self) {
        self.labels.clear(&earlier.labels);
        self.entries.starts.truncate(1);
        self.entries.indices.clear();
        self.entries.values.clear();
    }

    fn reserve(&mut self, times: f64) {
        self.labels.reserve(times);
        reserve(&mut self.entries.indices, times);
        reserve(&mut self.entries.values, times);
    }

    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        let entries = &mut self.entries;
        let start = entries.values.len();
        Matrix::check_size(0, start + block.entries.values.len())?;
        entries.starts.extend(block.entries.starts[1..].iter().map(|end| start + end));
        entries.indices.extend_from_slice(&block.entries.indices);
        entries.values.extend_from_slice(&block.entries.values);
        self.labels.append(&mut block.labels, lines)
    }
}

/// A word's index and the span of its value, which is empty unless the word has the usual form.
/// Speed only: [`pair`] reads the same, and all other forms.
#[inline(always)]
fn split_pair(bytes: &[u8], word: Range<usize>) -> (u32, Range<usize>) {
    let (mut index, mut colon) = (0, word.start);
    while bytes[colon].is_ascii_digit() && index < MAX_FEATURES / 10 {
        index = 10 * index + usize::from(bytes[colon] - b'0');
        colon += 1;
    }
    let is_usual = colon > word.start && bytes[colon] == b':';
    (index as u32, if is_usual { colon + 1..word.end } else { word.end..word.end })
}

fn pair(word: &str) -> Result<(u32, f64)> {
    let is_whole =
        |index: &str| !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
    let (index, value) = word.split_once(':').filter(|(index, _)| is_whole(index)).with_context(|| {
        format!(
            "{} is not of the form index:value\n  Correct it, or start the line with # if it is a \
             comment.",
            quoted(word)
        )
    })?;
    let Some(index) = index.parse().ok().filter(|&index: &u32| index as usize <= MAX_FEATURES)
    else {
        let (index, limit) = (shortened(index, 40), grouped(MAX_FEATURES));
        bail!("index {index} is too large\n  The limit is {limit} features.");
    };
    let number = number::plain(value).filter(|value| value.abs() <= LARGEST_VALUE);
    number.map(|value| (index, value)).ok_or_else(|| {
        anyhow!(
            "{} at index {index} is not a finite number within ±{LARGEST_VALUE:e}\n  Correct it.",
            quoted(value)
        )
    })
}
