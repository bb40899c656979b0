//! Finding where fields and records end, 64 bytes at a time. After Langdale and Lemire, "Parsing
//! gigabytes of JSON per second" (2019): each kind of byte is a mask, with a bit for each byte.

use super::blocks::Position;
use super::digits::ones;

/// For each byte, the places of its bits that are set.
static PLACES: [[u32; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 8 * 256 {
        let (byte, bit) = (entry / 8, entry % 8);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        }
        entry += 1;
    }
    table
};

/// Some records and their fields, by their offsets in a text.
#[derive(Default)]
pub(super) struct Index {
    /// Field k is `bounds[k]..bounds[k + 1] - 1`, with its quotes and any spaces or line ends before
    /// it. What follows the last record's fields means nothing.
    pub bounds: Vec<u32>,
    /// Where each record starts, and where the last one ends.
    pub starts: Vec<Start>,
    /// Whether a single quote may open a field.
    pub has_singles: bool,
    chunks: Vec<Ends>,
}

#[derive(Clone, Copy)]
pub(super) struct Start {
    pub position: Position,
    /// The number of fields before it.
    pub fields: usize,
}

/// The masks of one chunk.
#[derive(Clone, Copy)]
struct Ends {
    fields: u64,
    records: u64,
    lines: u64,
}

/// How a text is split.
#[derive(Clone, Copy)]
pub(super) struct Syntax {
    /// A space stands for any run of spaces and tabs.
    pub separator: u8,
    pub has_quotes: bool,
}

impl Index {
    /// Finds up to `wanted` records from `start`. It stops before one in which a double quote does
    /// not stand around a whole field or twice within it, or is not closed.
    pub fn scan(&mut self, bytes: &[u8], start: Position, syntax: Syntax, wanted: usize) {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            return simd.vectorize(
                #[inline(always)]
                || {
                    self.scan_with(
                        (bytes, start, syntax, wanted),
                        #[inline(always)]
                        |chunk, byte| {
                            let [low, high] = pulp::cast(*chunk);
                            let low = simd.avx2._mm256_cmpeq_epi8(low, pulp::cast([byte; 32]));
                            let high = simd.avx2._mm256_cmpeq_epi8(high, pulp::cast([byte; 32]));
                            u64::from(simd.avx2._mm256_movemask_epi8(low) as u32)
                                | (simd.avx2._mm256_movemask_epi8(high) as u64) << 32
                        },
                    );
                },
            );
        }
        self.scan_with((bytes, start, syntax, wanted), |chunk, byte| {
            chunk.iter().rfold(0, |bits, &other| bits << 1 | u64::from(other == byte))
        });
    }

    #[inline(always)]
    fn scan_with(
        &mut self,
        (bytes, start, syntax, wanted): (&[u8], Position, Syntax, usize),
        mask: impl Fn(&[u8; 64], u8) -> u64,
    ) {
        self.chunks.clear();
        let (mut fields, mut records, mut singles) = (0, 0, 0);
        // The last bits of the chunk before. A record starts as if after a delimiter.
        let (mut was_return, mut was_delimiter, mut was_closing, mut was_quoted) = (0, 1, 0, 0u64);
        let (mut offset, mut padded) = (start.offset, [b'x'; 64]);
        while offset < bytes.len() && records < wanted {
            let chunk = bytes[offset..].first_chunk().unwrap_or_else(|| {
                padded[..bytes.len() - offset].copy_from_slice(&bytes[offset..]);
                &padded
            });
            let (returns, feeds) = (mask(chunk, b'\r'), mask(chunk, b'\n'));
            let line_ends = returns | (feeds & !after(returns, &mut was_return));
            let mut field_ends = line_ends | mask(chunk, syntax.separator);
            if syntax.separator == b' ' {
                field_ends |= mask(chunk, b'\t');
            }

            let quotes = if syntax.has_quotes { mask(chunk, b'"') } else { 0 };
            let has_quotes = quotes | was_quoted | was_closing != 0;
            // From an opening quote up to the closing one.
            let quoted =
                if has_quotes { running_parity(quotes) ^ was_quoted.wrapping_neg() } else { 0 };
            let delimiters = (field_ends | feeds) & !quoted;
            let after_delimiters = after(delimiters, &mut was_delimiter);
            let mut strays = 0;
            if has_quotes {
                let after_closing = after(quotes & !quoted, &mut was_closing);
                strays = (quotes & quoted & !(after_delimiters | after_closing))
                    | (after_closing & !(delimiters | quotes));
                was_quoted = quoted >> 63;
            }
            singles |= mask(chunk, b'\'') & after_delimiters;
            field_ends &= !quoted;
            if syntax.separator == b' ' {
                field_ends &= !after_delimiters;
            }

            let before_strays = strays.wrapping_sub(1) & !strays;
            let record_ends = line_ends & !quoted & before_strays;
            self.chunks.push(Ends { fields: field_ends, records: record_ends, lines: line_ends });
            fields += field_ends.count_ones() as usize;
            if strays != 0 {
                break;
            }
            records += record_ends.count_ones() as usize;
            offset += 64;
        }
        self.has_singles = singles != 0;
        self.list_bounds(start.offset, fields);
        self.list_starts(bytes, start);
        self.starts.truncate(wanted + 1);
    }

    /// Eight bounds are written for each byte of a mask, so that there is nothing to guess.
    #[inline(always)]
    fn list_bounds(&mut self, start: usize, fields: usize) {
        self.bounds.resize(self.bounds.len().max(1 + fields + 64), 0);
        self.bounds[0] = start as u32;
        let (mut rest, mut offsets) = (&mut self.bounds[1..], [start as u32 + 1; 8]);
        for ends in &self.chunks {
            let (room, mut count) = (&mut rest[..64], 0);
            for byte in ends.fields.to_le_bytes() {
                let mut bounds = PLACES[usize::from(byte)];
                for (bound, offset) in bounds.iter_mut().zip(&mut offsets) {
                    *bound += *offset;
                    *offset += 8;
                }
                room[count..count + 8].copy_from_slice(&bounds);
                count += byte.count_ones() as usize;
            }
            rest = &mut rest[count..];
        }
    }

    #[inline(always)]
    fn list_starts(&mut self, bytes: &[u8], start: Position) {
        self.starts.clear();
        self.starts.push(Start { position: start, fields: 0 });
        let (Position { mut offset, mut lines }, mut fields) = (start, 0);
        for ends in &self.chunks {
            for place in ones(ends.records) {
                let so_far = |bits: u64| (bits << (63 - place)).count_ones() as usize;
                let length = 1 + usize::from(bytes[offset + place..].starts_with(b"\r\n"));
                let position =
                    Position { offset: offset + place + length, lines: lines + so_far(ends.lines) };
                self.starts.push(Start { position, fields: fields + so_far(ends.fields) });
            }
            fields += ends.fields.count_ones() as usize;
            lines += ends.lines.count_ones() as usize;
            offset += 64;
        }
    }
}

/// The bytes that follow those of `bits`. The `last` bit is carried from chunk to chunk.
#[inline(always)]
fn after(bits: u64, last: &mut u64) -> u64 {
    (bits << 1) + std::mem::replace(last, bits >> 63)
}

/// For each bit, whether an odd number are set up to it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}
