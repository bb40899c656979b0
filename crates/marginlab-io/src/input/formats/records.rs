//! Delimited text, split into records and fields by `simd_csv`.

use std::borrow::Cow;
use std::io::Cursor;

use memchr::{memchr, memchr_iter, memchr2};
use simd_csv::{ZeroCopyReader, ZeroCopyReaderBuilder};

use super::text::Position;
use crate::input::table::words::{is_bare, trimmed};

/// What the library sees in place of a byte that would mislead it. Fields keep their own bytes.
const MASK: u8 = b'_';

/// How a file is split.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    /// `"` or `'`.
    pub quote: u8,
}

/// What becomes of a quotation mark that is still open at the end of the text.
#[derive(Clone, Copy, PartialEq)]
pub enum IfOpen {
    /// The records end before its own.
    Stop,
    /// It is part of its field.
    Keep,
}

/// Hands each record of a text to `visit`, while that wants more: where it starts, where the next
/// one does, and its fields without their spaces and quotes. Every line of the text must be ended,
/// and empty ones are passed over. Returns how far it came.
#[inline]
pub fn for_each_record<E>(
    text: &str,
    syntax: Syntax,
    if_open: IfOpen,
    mut visit: impl FnMut(Position, Position, &[&str]) -> Result<bool, E>,
) -> Result<Position, E> {
    let (bytes, mut fields) = (text.as_bytes(), Vec::new());
    let has_quotes = memchr(syntax.quote, bytes).is_some();
    let mut position = past_line_ends(bytes, Position::default());
    // Speed only. Quotation marks are masked from the first record that needs it.
    let (mut reader, mut masked_until) = (reader(shown(bytes, syntax), syntax), None);
    // Reading from memory cannot fail.
    while let Ok(Some(record)) = reader.read_byte_record() {
        let (start, end) = (position, position.offset + record.as_slice().len());
        let (mut offset, mut quoted) = (start.offset, 0);
        fields.clear();
        for length in record.iter().map(<[u8]>::len) {
            let field = &text[offset..offset + length];
            offset += length + 1;
            if is_bare(field) {
                fields.push(field);
            } else if length > 0 || syntax.separator != b' ' {
                let inner = within_quotes(field, syntax.quote);
                quoted += usize::from(inner.is_some());
                fields.push(trimmed(inner.unwrap_or(field)));
            }
        }
        // A tidy record has no quotation marks but those around its fields, and no line ends.
        let record = &bytes[start.offset..end];
        let is_tidy = !has_quotes || quotes_and_line_ends(record, syntax.quote) == 2 * quoted;
        let lines = start.lines + if is_tidy { 0 } else { memchr_iter(b'\n', record).count() };
        match masked_until {
            None if !is_tidy => {
                let mut rest = shown(&bytes[start.offset..], syntax).into_owned();
                masked_until = Some(start.offset + mask_quotes(&mut rest, syntax, if_open));
                reader = self::reader(rest.into(), syntax);
                continue;
            }
            Some(open) if end > open => break,
            _ => position = past_line_ends(bytes, Position { offset: end, lines }),
        }
        let wants_more = if is_tidy {
            visit(start, position, &fields)?
        } else {
            let quote = char::from(syntax.quote).to_string();
            let undoubled = |field: &&str| field.replace(&quote.repeat(2), &quote);
            let undoubled = Vec::from_iter(fields.iter().map(undoubled));
            visit(start, position, &Vec::from_iter(undoubled.iter().map(String::as_str)))?
        };
        if !wants_more {
            break;
        }
    }
    Ok(position)
}

fn reader(bytes: Cow<[u8]>, syntax: Syntax) -> ZeroCopyReader<Cursor<Cow<[u8]>>> {
    let mut builder = ZeroCopyReaderBuilder::new();
    builder.delimiter(syntax.separator).quote(syntax.quote).has_headers(false).flexible(true);
    builder.from_reader(Cursor::new(bytes))
}

#[inline]
fn quotes_and_line_ends(record: &[u8], quote: u8) -> usize {
    // Speed only. The compiler sums bytes many at a time.
    let count =
        |piece: &[u8]| piece.iter().map(|&it| u8::from(it == quote || it == b'\n')).sum::<u8>();
    record.chunks(u8::MAX.into()).map(|piece| usize::from(count(piece))).sum()
}

#[inline]
fn past_line_ends(text: &[u8], mut position: Position) -> Position {
    while let Some(&byte @ (b'\n' | b'\r')) = text.get(position.offset) {
        position.offset += 1;
        position.lines += usize::from(byte == b'\n');
    }
    position
}

#[inline]
fn within_quotes(field: &str, quote: u8) -> Option<&str> {
    let is_quoted =
        |field: &&str| matches!(field.as_bytes(), &[a, .., b] if a == quote && b == quote);
    let bare = || Some(field.trim().trim_start_matches('\u{feff}')).filter(is_quoted);
    Some(field).filter(is_quoted).or_else(bare).map(|field| &field[1..field.len() - 1])
}

/// The text as the library is to see it: with spaces for tabs where those separate too, and without
/// a byte-order mark, which it would drop.
fn shown(text: &[u8], syntax: Syntax) -> Cow<'_, [u8]> {
    let mut shown = Cow::from(text);
    if text.starts_with("\u{feff}".as_bytes()) {
        shown.to_mut()[0] = MASK;
    }
    if syntax.separator == b' ' {
        memchr_iter(b'\t', text).for_each(|tab| shown.to_mut()[tab] = b' ');
    }
    shown
}

/// The library lets any quotation mark open a quotation. This hides those that do not: the inch
/// mark in `5" pipe`, an apostrophe, or one that a comment leaves open. Returns where one stays
/// open, or else the end.
fn mask_quotes(text: &mut [u8], Syntax { separator, quote }: Syntax, if_open: IfOpen) -> usize {
    let (mut next, mut line) = (0, 0);
    while let Some(found) = memchr2(quote, b'\n', &text[next..]) {
        let open = next + found;
        next = open + 1;
        if text[open] == b'\n' {
            line = next;
            continue;
        }
        let before = text[line..open].iter().rfind(|&&byte| byte != b' ' || byte == separator);
        let is_one_line = quote == b'\'' || text[line..].starts_with(b"# ");
        let starts_field = before.is_none_or(|&byte| byte == separator);
        match starts_field.then(|| quotation(&text[next..], quote, is_one_line)) {
            Some(Some(length)) => next += length,
            Some(None) if if_open == IfOpen::Stop && !is_one_line => return open,
            _ => text[open] = MASK,
        }
    }
    text.len()
}

/// The length of a quotation after its opening mark, if it is closed.
fn quotation(text: &[u8], quote: u8, is_one_line: bool) -> Option<usize> {
    let mut length = 0;
    loop {
        length += 1 + memchr2(quote, if is_one_line { b'\n' } else { quote }, &text[length..])?;
        match text[length - 1..] {
            [b'\n', ..] => return None,
            [_, next, ..] if next == quote => length += 1,
            _ => return Some(length),
        }
    }
}
