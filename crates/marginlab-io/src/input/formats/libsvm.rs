//! The LIBSVM format: a label, then `index:value` for each feature that is not zero.

use anyhow::{Context, Result, anyhow, bail, ensure};
use marginlab_core::{LARGEST_VALUE, MAX_FEATURES, Matrix};

use super::blocks::{self, Rows};
use super::text::{Fault, Position, Text};
use crate::input::table::cells::{Cells, Column, Keep, Plan, reserve};
use crate::input::table::words::trimmed;
use crate::input::table::{Table, number};
use crate::text::{grouped, quoted, shortened};

/// The start of a line is enough to tell the format.
const JUDGED_BYTES: usize = 2000;

/// Rows with their indices as written.
#[derive(Clone)]
pub struct Pairs {
    /// One column, with an empty cell where a row has no label.
    labels: Cells,
    entries: Entries,
}

#[derive(Clone)]
pub struct Entries {
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

/// Whether most words after the first of each line are `index:value`.
pub fn is_libsvm(text: &str) -> bool {
    let is_pair = |word: &str| {
        word.split_once(':').is_some_and(|(index, value)| {
            index.parse::<i128>().is_ok()
                && !value.contains([':', ';'])
                && value.matches(',').count() < 2
        })
    };
    let lines = text.lines().map(|line| &line[..line.floor_char_boundary(JUDGED_BYTES)]);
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

pub fn read(text: Text) -> Result<Pairs> {
    let entries = Entries { starts: vec![0], indices: Vec::new(), values: Vec::new() };
    let labels = Cells::new(&[Plan { keep: Keep::Texts, ..Plan::default() }]);
    blocks::parse(text, Position::default(), &Pairs { labels, entries }, |block, pairs| {
        let mut lines = 0;
        for line in block.lines() {
            lines += 1;
            pairs.push(lines, line).map_err(|error| Fault::at(lines, error))?;
        }
        Ok(Position { offset: block.len(), lines })
    })
}

impl Pairs {
    /// The labels as a table of one column, and the entries.
    pub fn split(self) -> (Table, Entries) {
        (Table::new(self.labels, vec!["label".to_owned()].into()), self.entries)
    }

    fn push(&mut self, line: usize, text: &str) -> Result<()> {
        let uncommented = text.split('#').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let mut words = uncommented.split_ascii_whitespace().peekable();
        if words.peek().is_none_or(|first| trimmed(first).is_empty() || first.starts_with("```")) {
            return Ok(());
        }
        let label = words.next_if(|first| !first.contains(':')).map_or("", trimmed);
        ensure!(
            !label.contains(','),
            "{} is a list of labels, and a multi-label file has no one class for a row\n  Give \
             each row one label.",
            quoted(label)
        );
        self.labels.push_row(line, [label].into_iter(), Column::read);

        let start = self.entries.indices.len();
        for word in words.filter(|word| !word.starts_with("qid:")) {
            let (index, value) = pair(word)?;
            self.entries.indices.push(index);
            self.entries.values.push(value);
        }
        self.entries.end_row(start)
    }
}

impl Entries {
    /// The least and the greatest index.
    pub fn range(&self) -> Option<(u32, u32)> {
        let rows = self.starts.windows(2).filter(|row| row[0] < row[1]);
        let ranges = rows.map(|row| (self.indices[row[0]], self.indices[row[1] - 1]));
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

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
    fn reserve(&mut self, times: f64) {
        self.labels.reserve(times);
        reserve(&mut self.entries.indices, times);
        reserve(&mut self.entries.values, times);
    }

    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()> {
        let entries = &mut self.entries;
        let start = entries.values.len();
        Matrix::check_size(0, start + block.entries.values.len())?;
        entries.starts.extend(block.entries.starts.drain(1..).map(|end| start + end));
        entries.indices.append(&mut block.entries.indices);
        entries.values.append(&mut block.entries.values);
        self.labels.append(&mut block.labels, lines)
    }
}

#[inline]
fn pair(word: &str) -> Result<(u32, f64)> {
    let (index, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_digit).count());
    let value = rest.strip_prefix(':').filter(|_| !index.is_empty()).with_context(|| {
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
