//! A path's bytes, and their text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs::{Encoding, UTF_8};
use flate2::bufread::MultiGzDecoder;

use super::at_line;

const MAX_LINE_BYTES: usize = 256 << 20;
const MAX_GROWTH: u64 = 500;
/// Below this size, a compressed file may grow as much as it likes.
const HARMLESS_BYTES: u64 = 100 << 20;
const CHUNK: u64 = 4 << 20;

pub(super) const PARQUET: &[u8] = b"PAR1";
pub(super) const ZIP: &[u8] = b"PK\x03\x04";
const GZIP: &[u8] = b"\x1f\x8b";

/// The contents of a file, or of standard input for `-`, unpacked if they are gzipped.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let raw = if path == Path::new("-") {
        read_all(io::stdin().lock(), 0)?
    } else {
        let file = File::open(path).context("cannot be opened")?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        read_all(file, size)?
    };
    if !raw.starts_with(GZIP) {
        return Ok(raw);
    }
    let damaged = "the gzip file is truncated or damaged";
    // Most files are done within a size that is surely allowed. The others are measured before
    // their memory is asked for.
    let sure = HARMLESS_BYTES.max(10 * raw.len() as u64);
    let unpacked = read_all(MultiGzDecoder::new(&raw[..]).take(sure + 1), 0).context(damaged)?;
    if unpacked.len() as u64 <= sure {
        return Ok(unpacked);
    }
    drop(unpacked);
    let size = unpacked_size(MultiGzDecoder::new(&raw[..]), raw.len()).context(damaged)?;
    check_growth(size, raw.len())?;
    read_all(MultiGzDecoder::new(&raw[..]), size)
}

fn growth_limit(packed: usize) -> u64 {
    HARMLESS_BYTES.max(MAX_GROWTH * packed as u64)
}

/// Counts what `reader` yields, up to just past the limit for a file of `packed` bytes.
pub(super) fn unpacked_size(reader: impl Read, packed: usize) -> io::Result<u64> {
    io::copy(
        &mut io::BufReader::with_capacity(1 << 18, reader.take(growth_limit(packed) + 1)),
        &mut io::sink(),
    )
}

pub(super) fn check_growth(unpacked: u64, packed: usize) -> Result<()> {
    ensure!(
        unpacked <= growth_limit(packed),
        "it grows over {MAX_GROWTH}-fold and past 100 MB when decompressed, which is the limit\n  \
         If it really is data, save it uncompressed."
    );
    Ok(())
}

/// Reads to the end, unless a line of text passes the limit first.
fn read_all(mut reader: impl Read, expected: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected.min(MAX_LINE_BYTES as u64) as usize + 1);
    let mut line_start = 0;
    loop {
        let before = bytes.len();
        if before > MAX_LINE_BYTES / 2 && line_start > 0 {
            // It has lines, so it is worth its whole size in one piece.
            bytes.reserve_exact((expected as usize + 1).saturating_sub(before));
        }
        if reader.by_ref().take(CHUNK).read_to_end(&mut bytes).context("cannot be read")? == 0 {
            return Ok(bytes);
        }
        let fresh = &bytes[before..];
        let line_end = before + memchr::memchr2(b'\n', b'\r', fresh).unwrap_or(fresh.len());
        if line_end - line_start > MAX_LINE_BYTES
            && ![PARQUET, ZIP, GZIP].iter().any(|magic| bytes.starts_with(magic))
        {
            let line = line_number(&bytes[..line_start]);
            bail!(at_line(
                line,
                "the line is longer than the limit of 256 MB\n  Put each row on a line of its own."
            ));
        }
        line_start =
            memchr::memrchr2(b'\n', b'\r', fresh).map_or(line_start, |end| before + end + 1);
    }
}

/// The number of the line that follows `before`, from 1.
pub fn line_number(before: &[u8]) -> usize {
    1 + memchr::memchr_iter(b'\n', before).count()
}

/// Decodes by the byte-order mark, else by the named encoding, else as UTF-8.
pub fn text<'a>(bytes: &'a [u8], encoding: Option<&str>) -> Result<Cow<'a, str>> {
    let encoding = encoding.map_or(Ok(UTF_8), |name| {
        let unknown = || {
            anyhow!(
                "--encoding {name:?} is not a known encoding, such as windows-1252, shift_jis or \
                 utf-16le"
            )
        };
        Encoding::for_label(name.as_bytes()).ok_or_else(unknown)
    })?;
    let (text, used, malformed) = encoding.decode(bytes);
    let controls =
        text.chars().take(4096).filter(|c| c.is_ascii_control() && !c.is_whitespace()).count();
    ensure!(
        controls < 3 || 50 * controls < text.len().min(4096),
        "the file is not text or any known format (delimited text, LIBSVM, parquet, xlsx, gzip)\n  \
         If it is text, name its encoding, as in --encoding utf-16le."
    );
    if malformed {
        let line = line_number(&text.as_bytes()[..text.find('\u{fffd}').unwrap_or(0)]);
        let problem = format!(
            "the text is not valid {}\n  Name its encoding, as in --encoding windows-1252.",
            used.name()
        );
        bail!(at_line(line, problem));
    }
    Ok(text)
}
