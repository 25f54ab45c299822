//! One file as a stream of UTF-8, from any line on.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use super::listing::Listed;
use crate::error::{Error, Result};
use crate::file::compression::Compression;

pub(super) type Stream = Box<dyn Read>;

pub(super) struct Input {
    pub(super) path: PathBuf,
    pub(super) len: u64,
    /// The encoding that the user named. A byte order mark overrules it.
    pub(super) encoding: &'static Encoding,
    /// Where its text starts, if line endings can be told from the stored bytes alone.
    pub(super) start: Option<u64>,
}

impl Input {
    pub(super) fn new(Listed { path, len }: Listed, encoding: &'static Encoding) -> Result<Self> {
        let mut input = Self { path, len, encoding, start: None };
        // Pipes, and files such as those under `/proc`, have content and no length.
        if len > 0 && Compression::of(&input.path).is_none() {
            let (encoding, start, _) = input.past_mark(Box::new(input.open()?))?;
            input.start = (encoding == UTF_8 || encoding.is_single_byte()).then_some(start);
            input.encoding = encoding;
        }
        Ok(input)
    }

    pub(super) fn failed(&self, error: io::Error) -> Error {
        Error::io("read", &self.path, error)
    }

    fn open(&self) -> Result<File> {
        File::open(&self.path).map_err(|error| self.failed(error))
    }

    /// The encoding, the length of the byte order mark, and what follows it.
    fn past_mark(&self, mut stream: Stream) -> Result<(&'static Encoding, u64, Stream)> {
        let mut head = Vec::new();
        stream.by_ref().take(3).read_to_end(&mut head).map_err(|error| self.failed(error))?;
        let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((self.encoding, 0));
        Ok((encoding, mark as u64, Box::new(Cursor::new(head.split_off(mark)).chain(stream))))
    }

    /// Stored bytes. What was appended since the file was listed is left out.
    fn stored(&self, bytes: Range<u64>) -> Result<Exactly> {
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(bytes.start)).map_err(|error| self.failed(error))?;
        Ok(Exactly(file.take(bytes.end.saturating_sub(bytes.start))))
    }

    /// The text of `bytes`, or all the text of a file that cannot be split.
    pub(super) fn text(&self, bytes: Range<u64>) -> Result<Stream> {
        if let Some(start) = self.start {
            let stored = self.stored(bytes.start.max(start)..bytes.end)?;
            return Ok(decoded(self.encoding, Box::new(stored)));
        }
        let stored: Stream = match Compression::of(&self.path) {
            Some(compression) => compression.decoder(self.open()?),
            None => Box::new(self.open()?),
        };
        let (encoding, _, rest) = self.past_mark(stored)?;
        Ok(decoded(encoding, rest))
    }

    /// Shows `find` the stored bytes in turn, until it points at a CR or an LF. Gives where the
    /// line after that starts, or else `bytes.end`.
    pub(super) fn after_line(
        &self,
        bytes: Range<u64>,
        mut find: impl FnMut(&[u8]) -> Option<usize>,
    ) -> Result<u64> {
        if bytes.is_empty() {
            return Ok(bytes.end);
        }
        let capacity = (bytes.end - bytes.start).min(32 << 10) as usize;
        let mut stored = BufReader::with_capacity(capacity, self.stored(bytes.clone())?);
        let mut at = bytes.start;
        loop {
            let buffer = stored.fill_buf().map_err(|error| self.failed(error))?;
            let found = find(buffer).map(|end| (end, buffer[end]));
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

    /// Where the first line starts that does so within `bytes`, or else `bytes.end`.
    pub(super) fn line_start(&self, bytes: Range<u64>) -> Result<u64> {
        if bytes.start == 0 || bytes.is_empty() {
            return Ok(bytes.start.min(bytes.end));
        }
        self.after_line(bytes.start - 1..bytes.end, |bytes| memchr::memchr2(b'\n', b'\r', bytes))
    }
}

fn decoded(encoding: &'static Encoding, stored: Stream) -> Stream {
    if encoding == UTF_8 {
        return stored;
    }
    let decoder = Some(encoding.new_decoder_without_bom_handling());
    let stored = BufReader::with_capacity(32 << 10, stored);
    Box::new(Decoding { stored, decoder, text: vec![0; 32 << 10], unread: 0..0 })
}

/// Fails if the file ends before the length that it was listed with.
struct Exactly(io::Take<File>);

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
