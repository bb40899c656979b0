//! The LIBSVM format: a label, then `index:value` for each feature that is not zero.

use anyhow::{Result, anyhow, bail, ensure};
use marginlab_core::{LARGEST_VALUE, MAX_FEATURES, Matrix};

use super::delimited::Lines;
use super::grid::{Column, Grid};
use super::source::Text;
use super::{at_line, number};
use crate::text::{grouped, quoted};

/// Rows with their indices as written.
pub(super) struct Pairs {
    /// One column, with an empty cell where a row has no label.
    pub labels: Grid,
    pub starts: Vec<usize>,
    pub indices: Vec<u32>,
    pub values: Vec<f64>,
}

/// The lines that are more than a comment, without it.
fn rows(text: &str, first_line: usize) -> impl Iterator<Item = (usize, &str)> {
    let uncommented = Lines::new(text, first_line).map(|(line, raw)| {
        (line, raw[..memchr::memchr(b'#', raw.as_bytes()).unwrap_or(raw.len())].trim_ascii())
    });
    uncommented.filter(|(_, raw)| !raw.is_empty() && !raw.starts_with("```"))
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
    let (mut pairs, mut others) = (0, 0);
    for (_, raw) in rows(text, 1).take(100) {
        let mut words =
            raw.split_ascii_whitespace().take(20).filter(|word| !word.starts_with("qid:"));
        let Some(first) = words.next() else { continue };
        if first.contains([',', ';', '|']) && !is_pair(first) {
            others += 1;
            continue;
        }
        pairs += usize::from(is_pair(first));
        words.for_each(|word| *(if is_pair(word) { &mut pairs } else { &mut others }) += 1);
    }
    pairs > 2 * others
}

pub(super) fn read(mut file: Text) -> Result<Pairs> {
    let labels = Grid { columns: vec![Column::named("label".to_owned())], ..Grid::default() };
    let mut pairs = Pairs { labels, starts: vec![0], indices: Vec::new(), values: Vec::new() };
    file.for_each_block(|block, first_line| {
        rows(block, first_line).try_for_each(|(line, raw)| {
            pairs.push_line(line, raw).map_err(|error| anyhow!(at_line(line, error)))
        })
    })?;
    Ok(pairs)
}

impl Pairs {
    /// 0 if any index is 0, otherwise 1.
    pub fn first_index(&self) -> u32 {
        u32::from(!self.indices.contains(&0))
    }

    fn push_line(&mut self, line: usize, raw: &str) -> Result<()> {
        let first = raw.split_ascii_whitespace().next().unwrap_or("");
        let label = if first.contains(':') { "" } else { first };
        let value = number::plain(label).inspect(|&value| self.labels.columns[0].saw(value, label));
        let cell = value.unwrap_or_else(|| self.labels.texts.cell(label));
        self.labels.cells.push(cell);
        self.labels.lines.push(line);
        self.push_row(&raw.as_bytes()[label.len()..])
    }

    fn push_row(&mut self, mut rest: &[u8]) -> Result<()> {
        let start = self.indices.len();
        loop {
            rest = rest.trim_ascii_start();
            if rest.is_empty() {
                break;
            }
            let Some((index, value, length)) = pair(rest) else {
                let length = rest.iter().position(u8::is_ascii_whitespace).unwrap_or(rest.len());
                let word = String::from_utf8_lossy(&rest[..length]);
                ensure!(word.starts_with("qid:"), what_is_wrong(&word));
                rest = &rest[length..];
                continue;
            };
            self.indices.push(index);
            self.values.push(value);
            rest = &rest[length..];
        }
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
        Ok(Matrix::check_size(0, self.indices.len())?)
    }
}

/// The index, the value and the length of the pair at the start of `bytes`, if it is a good one.
#[inline]
fn pair(bytes: &[u8]) -> Option<(u32, f64, usize)> {
    let (mut index, mut digits) = (0, 0);
    while let Some(digit) =
        bytes.get(digits).filter(|byte| byte.is_ascii_digit() && index <= MAX_FEATURES)
    {
        index = 10 * index + usize::from(digit - b'0');
        digits += 1;
    }
    let (value, length) = number::leading(bytes[digits..].strip_prefix(b":")?)?;
    let length = digits + 1 + length;
    let ended = bytes.get(length).is_none_or(u8::is_ascii_whitespace);
    (ended && digits > 0 && index <= MAX_FEATURES && value.abs() <= LARGEST_VALUE).then_some((
        index as u32,
        value,
        length,
    ))
}

fn what_is_wrong(word: &str) -> String {
    let whole = |index: &&str| !index.is_empty() && index.bytes().all(|byte| byte.is_ascii_digit());
    match word.split_once(':').filter(|(index, _)| whole(index)) {
        None => format!(
            "{} is not of the form index:value\n  Correct it, or start the line with # if it is a \
             comment.",
            quoted(word)
        ),
        Some((index, _)) if index.parse().map_or(true, |index: usize| index > MAX_FEATURES) => {
            format!(
                "index {} is too large\n  The limit is {} features.",
                crate::text::shortened(index, 40),
                grouped(MAX_FEATURES)
            )
        }
        Some((index, value)) => format!(
            "{} at index {index} is not a finite number within ±{LARGEST_VALUE:e}\n  Correct it.",
            quoted(value)
        ),
    }
}
