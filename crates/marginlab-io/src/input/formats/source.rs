//! What a path holds. Its first bytes tell, since names and extensions are unreliable.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bzip2::bufread::BzDecoder;
use flate2::bufread::GzDecoder;

pub use super::text::line_number;
use super::text::{Reader, Text, cannot_read, is_binary, whole};

const MAX_GROWTH: u64 = 500;
/// Below this size, a compressed file may grow as much as it likes.
const HARMLESS_BYTES: u64 = 100 << 20;
/// Enough to hold every signature, of which tar's comes last.
const SIGNATURE_BYTES: u64 = 512;

pub(super) const UNPACK: &str = "Unpack it first.";
pub(super) const CONVERT: &str = "Save the table as CSV, parquet or xlsx.";

/// Formats that are not read: where their signature stands, the signature, their name, the remedy.
const REFUSED: [(usize, &[u8], &str, &str); 9] = [
    (0, b"\xfd7zXZ\0", "an xz file", UNPACK),
    (0, b"\x28\xb5\x2f\xfd", "a Zstandard file", UNPACK),
    (0, b"7z\xbc\xaf\x27\x1c", "a 7z archive", UNPACK),
    (257, b"ustar\0", "a tar archive", UNPACK),
    (257, b"ustar  \0", "a tar archive", UNPACK),
    (0, b"\xd0\xcf\x11\xe0", "an xls workbook, or one with a password", CONVERT),
    (0, b"\x93NUMPY", "a NumPy npy file", "Save it as text, with numpy.savetxt."),
    (0, b"ARROW1\0", "an Arrow or Feather file", CONVERT),
    (0, b"\x89HDF", "an HDF5 file", CONVERT),
];

pub(super) enum Source {
    Parquet(Vec<u8>),
    Zip(Vec<u8>),
    Text(Text),
}

/// Opens a file, or standard input for `-`.
pub(super) fn open(path: &Path, encoding: Option<&str>) -> Result<Source> {
    let (reader, mut size): (Reader, u64) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).context("cannot be opened")?;
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        (Box::new(file), size)
    };
    let (mut start, mut reader) = peek(reader)?;
    if let Some(packing) = Packing::of(&start) {
        (start, reader) = peek(Box::new(Unpacked::new(packing, reader)))?;
        size = 0;
    }
    for (offset, signature, name, remedy) in REFUSED {
        let matches = start.get(offset..).is_some_and(|bytes| bytes.starts_with(signature));
        ensure!(!matches, "it is {name}, which marginlab does not read\n  {remedy}");
    }
    match start[..] {
        // A header of text may begin with PAR1 too, but goes on as text.
        [b'P', b'A', b'R', b'1', next, ..] if is_binary(next) => {
            whole(reader, size).map(Source::Parquet)
        }
        [b'P', b'K', 3, 4, ..] => whole(reader, size).map(Source::Zip),
        _ => Text::new(reader, &start, encoding, size).map(Source::Text),
    }
}

/// The whole of a small text file, or of standard input for `-`.
pub fn read_text(path: &Path) -> Result<String> {
    let Source::Text(text) = open(path, None)? else { bail!("the file is not text") };
    text.into_string()
}

/// The first bytes, and a reader that still begins with them.
fn peek(mut reader: Reader) -> Result<(Vec<u8>, Reader)> {
    let mut start = Vec::new();
    reader.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut start).map_err(cannot_read)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(reader))))
}

pub(super) fn check_growth(unpacked: u64, packed: u64) -> Result<()> {
    ensure!(
        unpacked <= HARMLESS_BYTES.max(MAX_GROWTH * packed),
        "it grows over {MAX_GROWTH}-fold and past 100 MB when decompressed, which is the limit\n  \
         If it really is data, save it uncompressed."
    );
    Ok(())
}

#[derive(Clone, Copy)]
enum Packing {
    Gzip,
    Bzip2,
}

impl Packing {
    fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The first block follows, or the end of an empty file.
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..]
            | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    fn stream(self, packed: Packed) -> Stream {
        match self {
            Self::Gzip => Stream::Gzip(GzDecoder::new(packed).into()),
            Self::Bzip2 => Stream::Bzip2(BzDecoder::new(packed)),
        }
    }
}

/// The compressed bytes. What is left of the limit shows how many were read.
type Packed = BufReader<Take<Reader>>;

/// One of the compressed streams that follow one another in a file.
enum Stream {
    Gzip(Box<GzDecoder<Packed>>),
    Bzip2(BzDecoder<Packed>),
}

/// Decompresses, and stops as soon as what was read so far has grown past the limit.
struct Unpacked {
    packing: Packing,
    /// None at the end.
    stream: Option<Stream>,
    bytes: u64,
}

impl Unpacked {
    fn new(packing: Packing, reader: Reader) -> Self {
        let packed = BufReader::with_capacity(1 << 16, reader.take(u64::MAX));
        Self { packing, stream: Some(packing.stream(packed)), bytes: 0 }
    }

    /// Goes on to the next stream, past any zeros with which an archiver padded the last.
    fn next_stream(&mut self) -> io::Result<()> {
        let mut packed = match self.stream.take() {
            Some(Stream::Gzip(decoder)) => decoder.into_inner(),
            Some(Stream::Bzip2(decoder)) => decoder.into_inner(),
            None => return Ok(()),
        };
        while packed.fill_buf()?.first() == Some(&0) {
            packed.consume(1);
        }
        self.stream = (!packed.buffer().is_empty()).then(|| self.packing.stream(packed));
        Ok(())
    }
}

impl Read for Unpacked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(stream) = &mut self.stream {
            let (name, read, packed) = match stream {
                Stream::Gzip(decoder) => ("gzip", decoder.read(buffer), decoder.get_ref()),
                Stream::Bzip2(decoder) => ("bz2", decoder.read(buffer), decoder.get_ref()),
            };
            let read = read.map_err(|error| {
                let problem = format!("the {name} file is truncated or damaged ({error})");
                io::Error::new(error.kind(), problem)
            })?;
            self.bytes += read as u64;
            check_growth(self.bytes, u64::MAX - packed.get_ref().limit())
                .map_err(io::Error::other)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            self.next_stream()?;
        }
        Ok(0)
    }
}
