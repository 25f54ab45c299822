//! One file as a stream of UTF-8, from any line on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::listing::Listed;
use super::pieces::Extent;
use crate::error::{Error, Result};

pub(super) type Stream = Box<dyn Read>;

pub(super) struct Input {
    pub(super) path: PathBuf,
    pub(super) len: u64,
    pub(super) encoding: &'static Encoding,
    /// The length of its byte order mark.
    pub(super) start: u64,
}

impl Input {
    pub(super) fn new(Listed { path, len }: Listed, encoding: &'static Encoding) -> Result<Self> {
        let mut head = Vec::new();
        (File::open(&path).and_then(|file| file.take(3).read_to_end(&mut head)))
            .map_err(|error| Error::io("read", &path, error))?;
        let (encoding, start) = Encoding::for_bom(&head).unwrap_or((encoding, 0));
        Ok(Self { path, len, encoding, start: start as u64 })
    }

    pub(super) fn failed(&self, error: io::Error) -> Error {
        Error::io("read", &self.path, error)
    }

    /// Whether a line ending can be told from the stored bytes alone. Some files, such as those
    /// under `/proc`, have content and no length.
    pub(super) fn is_splittable(&self) -> bool {
        self.len > 0 && (self.encoding == UTF_8 || self.encoding.is_single_byte())
    }

    pub(super) fn extent(&self) -> Extent {
        Extent { len: self.len, is_splittable: self.is_splittable() }
    }

    /// Stored bytes. What was appended since the file was listed is left out.
    pub(super) fn stored(&self, bytes: Range<u64>) -> Result<Exactly> {
        let mut file = File::open(&self.path).map_err(|error| self.failed(error))?;
        file.seek(SeekFrom::Start(bytes.start)).map_err(|error| self.failed(error))?;
        Ok(Exactly(file.take(bytes.end.saturating_sub(bytes.start))))
    }

    /// The text of `bytes`, which is all of a file that cannot be split.
    pub(super) fn text(&self, bytes: Range<u64>) -> Result<Stream> {
        let stored: Stream = match self.len {
            0 => Box::new(File::open(&self.path).map_err(|error| self.failed(error))?),
            _ => Box::new(self.stored(bytes.start.max(self.start)..bytes.end)?),
        };
        if self.encoding == UTF_8 {
            return Ok(stored);
        }
        let decoder = Some(self.encoding.new_decoder_without_bom_handling());
        let stored = BufReader::with_capacity(64 << 10, stored);
        Ok(Box::new(Decoding { stored, decoder, text: vec![0; 64 << 10], unread: 0..0 }))
    }

    /// Where the first line starts that does so within `bytes`, or else `bytes.end`.
    pub(super) fn line_start(&self, bytes: Range<u64>) -> Result<u64> {
        if bytes.start == 0 || bytes.is_empty() {
            return Ok(bytes.start.min(bytes.end));
        }
        let mut at = bytes.start - 1;
        let mut stored = BufReader::new(self.stored(at..bytes.end)?);
        loop {
            let buffer = stored.fill_buf().map_err(|error| self.failed(error))?;
            let found = memchr::memchr2(b'\n', b'\r', buffer).map(|end| (end, buffer[end]));
            let passed = found.map_or(buffer.len(), |(end, _)| end + 1);
            stored.consume(passed);
            at += passed as u64;
            if let Some((_, b'\r')) = found {
                let next = stored.fill_buf().map_err(|error| self.failed(error))?.first();
                return Ok(at + u64::from(next == Some(&b'\n')));
            }
            if found.is_some() || passed == 0 {
                return Ok(at);
            }
        }
    }
}

/// Fails if the file ends before the length that it was listed with.
pub(super) struct Exactly(io::Take<File>);

impl Read for Exactly {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.0.limit() > 0 {
            return Err(io::Error::other("it got shorter while the job ran"));
        }
        Ok(count)
    }
}

/// Gives a byte that is never UTF-8 for what does not decode, so that the check of each line
/// finds it and knows where it is.
struct Decoding {
    stored: BufReader<Stream>,
    decoder: Option<Decoder>,
    text: Vec<u8>,
    unread: Range<usize>,
}

impl Read for Decoding {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let (stored, room) = (self.stored.fill_buf()?, self.text.len() - 1);
            let (text, is_last) = (&mut self.text[..room], stored.is_empty());
            let (result, read, written) =
                decoder.decode_to_utf8_without_replacement(stored, text, is_last);
            self.stored.consume(read);
            self.text[written] = 0xFF;
            self.unread = 0..written + usize::from(matches!(result, DecoderResult::Malformed(..)));
            self.decoder.take_if(|_| is_last && result == DecoderResult::InputEmpty);
        }
        let count = (&self.text[self.unread.clone()]).read(buffer)?;
        self.unread.start += count;
        Ok(count)
    }
}
