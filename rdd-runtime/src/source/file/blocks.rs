//! Reads a stream as blocks of whole lines, into one reused buffer.

use std::io::{self, Read};

use super::input::Stream;

/// Small enough to stay in the cache between the read and the loop.
const BLOCK: usize = 128 << 10;
/// So that a small file, or `take(1)`, costs little.
const FIRST_BLOCK: usize = 8 << 10;

pub(super) struct Blocks {
    stream: Stream,
    buffer: Vec<u8>,
    filled: usize,
    /// The length of the block last given.
    given: usize,
    is_at_end: bool,
    /// Waits until the lines before it have been given.
    failure: Option<io::Error>,
    limit: usize,
}

pub(super) struct Block<'b> {
    /// Ends with a line ending, even where the stream does not.
    pub(super) bytes: &'b [u8],
    pub(super) is_last: bool,
}

pub(super) enum Stuck {
    Io(io::Error),
    /// The next record is longer than the limit.
    TooLong,
}

impl Blocks {
    pub(super) fn new(stream: Stream, limit: usize) -> Self {
        Self {
            stream,
            buffer: Vec::new(),
            filled: 0,
            given: 0,
            is_at_end: false,
            failure: None,
            limit,
        }
    }

    /// The next block. It starts with the last `unused` bytes of the one before.
    pub(super) fn next(&mut self, unused: usize) -> Result<Option<Block<'_>>, Stuck> {
        if unused > self.limit {
            return Err(Stuck::TooLong);
        }
        let used = self.given - unused;
        self.buffer.copy_within(used..self.filled, 0);
        self.filled -= used;
        self.given = loop {
            if let Some(error) = self.failure.take() {
                return Err(Stuck::Io(error));
            }
            self.failure = self.fill().err();
            if self.is_at_end {
                if !matches!(self.buffer[..self.filled], [] | [.., b'\n' | b'\r']) {
                    self.buffer[self.filled] = b'\n';
                    self.filled += 1;
                }
                break self.filled;
            }
            // A CR at the very end may be half of a CRLF.
            let bytes = &self.buffer[unused..self.filled];
            match memchr::memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes)) {
                Some(end) => break unused + end + 1,
                None if self.filled > self.limit + 1 => return Err(Stuck::TooLong),
                None => {}
            }
        };
        let block = Block { bytes: &self.buffer[..self.given], is_last: self.is_at_end };
        Ok((self.given > 0).then_some(block))
    }

    /// Reads until the buffer is full or the stream has ended. A long record doubles the buffer,
    /// so the time to find its end stays linear.
    fn fill(&mut self) -> io::Result<()> {
        if self.is_at_end {
            return Ok(());
        }
        let usual = (4 * self.buffer.len()).clamp(FIRST_BLOCK, BLOCK);
        let size = usual.max((2 * self.filled).min(self.filled.max(self.limit) + BLOCK));
        if self.buffer.len() < size {
            self.buffer.resize(size, 0);
        }
        while self.filled < size && !self.is_at_end {
            match self.stream.read(&mut self.buffer[self.filled..size]) {
                Ok(count) => (self.filled, self.is_at_end) = (self.filled + count, count == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
