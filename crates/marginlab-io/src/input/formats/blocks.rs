//! Text, parsed a block of lines at a time on the threads of the current rayon pool.
//!
//! A large file is never in memory beside its numbers. Blocks are cut by size alone and joined in
//! order, so neither the rows nor the first error depend on the number of threads.

use std::sync::Mutex;
use std::sync::mpsc::sync_channel;

use anyhow::{Context, Result, anyhow, ensure};
use rayon::prelude::*;

use super::text::{Fault, MAX_LINE_BYTES, Position, Text, decode, line_number};

/// Speed only. A little room to spare saves moving all rows for the last few.
const SPARE_ROOM: f64 = 1.05;

/// What blocks are parsed into.
pub trait Rows: Clone + Send + Sync {
    /// Makes room for so many times the present rows.
    fn reserve(&mut self, times: f64);
    /// Moves the rows out of a block that has so many lines before it.
    fn append(&mut self, block: &mut Self, lines: usize) -> Result<()>;
}

/// Parses `text` from `start` in its head to the end. `parse` adds a block's rows to `empty` ones,
/// and says how far it came: to the end, or to a record whose quotes are still open.
pub fn parse<R: Rows>(
    text: Text,
    start: Position,
    empty: &R,
    parse: impl Fn(&str, &mut R) -> Result<Position, Fault> + Sync,
) -> Result<R> {
    let Text { head, feed, encoding, size } = text;
    let (lines, open) = (start.lines, String::new());
    let mut joined = Joined { rows: empty.clone(), empty, lines, open, retry_at: 0 };
    let (text, mut rows) = (&head[start.offset..], empty.clone());
    joined.add(text, parse(text, &mut rows), &mut rows, feed.at_end, &parse)?;
    if feed.at_end {
        return Ok(joined.rows);
    }
    joined.rows.reserve(SPARE_ROOM * size as f64 / head.len() as f64);
    drop((head, rows));

    // `joined` is handed from each block to the next. A block that fails keeps it, which ends all
    // later ones without a word.
    let (first, turn) = sync_channel(1);
    first.send(joined).ok();
    let shared = Mutex::new((feed, turn));
    let work = |_| {
        let (mut bytes, mut rows) = (Vec::new(), empty.clone());
        while let Ok(mut guard) = shared.lock() {
            let (feed, turn) = &mut *guard;
            if feed.at_end {
                break;
            }
            bytes.clear();
            let (read, is_last) = (feed.read_lines(&mut bytes), feed.at_end);
            let (next, next_turn) = sync_channel(1);
            let turn = std::mem::replace(turn, next_turn);
            drop(guard);

            let text = read.and_then(|()| decode(&bytes, encoding));
            let parsed = text.map(|text| (parse(&text, &mut rows), text));
            let Ok(mut joined) = turn.recv() else { break };
            let (reached, text) = parsed.map_err(|fault| fault.after(joined.lines_read()))?;
            joined.add(&text, reached, &mut rows, is_last, &parse)?;
            next.send(joined).ok();
        }
        anyhow::Ok(())
    };
    (0..rayon::current_num_threads()).into_par_iter().try_for_each(work)?;
    let (_, turn) = shared.into_inner().map_err(|_| anyhow!("a reading thread failed"))?;
    Ok(turn.recv().context("a reading thread failed")?.rows)
}

/// The blocks so far.
struct Joined<'a, R> {
    rows: R,
    empty: &'a R,
    lines: usize,
    /// The text from a quotation mark's record on, if the last block did not close it.
    open: String,
    /// `open` is parsed again when it has doubled, which keeps the time linear.
    retry_at: usize,
}

impl<R: Rows> Joined<'_, R> {
    fn lines_read(&self) -> usize {
        self.lines + line_number(self.open.as_bytes()) - 1
    }

    /// Takes a block that was parsed as if it began with a record. If it did not, it is parsed anew.
    fn add(
        &mut self,
        text: &str,
        reached: Result<Position, Fault>,
        rows: &mut R,
        is_last: bool,
        parse: impl Fn(&str, &mut R) -> Result<Position, Fault>,
    ) -> Result<()> {
        let reached = if self.open.is_empty() {
            reached.inspect(|reached| self.open += &text[reached.offset..])
        } else {
            *rows = self.empty.clone();
            self.open += text;
            if self.open.len() < self.retry_at && !is_last {
                return Ok(());
            }
            parse(&self.open, rows).inspect(|reached| drop(self.open.drain(..reached.offset)))
        };
        let reached = reached.map_err(|fault| fault.after(self.lines))?;
        self.rows.append(rows, self.lines)?;
        self.lines += reached.lines;
        self.retry_at = MAX_LINE_BYTES.min(2 * self.open.len());
        ensure!(
            self.open.is_empty() || (!is_last && self.open.len() < MAX_LINE_BYTES),
            "line {}: a quotation mark is never closed\n  Close it, or write it twice if it is \
             part of the text.",
            self.lines + 1
        );
        Ok(())
    }
}
