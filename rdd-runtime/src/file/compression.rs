//! gzip and zstd.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "gz" | "gzip" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(crate) fn suffix(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Zstd => ".zst",
        }
    }

    /// Reads every member or frame.
    pub(crate) fn decoder(self, stored: impl Read + 'static) -> Box<dyn Read> {
        let stored = BufReader::with_capacity(64 << 10, stored);
        match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stored)),
            Self::Zstd => Box::new(Frames { stored, frame: FrameDecoder::new(), has_begun: false }),
        }
    }

    /// Writes one member or frame. A file may hold any number of them in a row.
    pub(crate) fn write(self, bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
        let packed = match self {
            Self::Gzip => {
                let mut member = flate2::write::GzEncoder::new(Vec::new(), Default::default());
                member.write_all(bytes)?;
                member.finish()?
            }
            Self::Zstd => compress_to_vec(bytes, CompressionLevel::Fastest),
        };
        out.write_all(&packed)
    }
}

/// The library decodes one frame, and leaves its checksum to the caller.
struct Frames<R> {
    stored: R,
    frame: FrameDecoder,
    has_begun: bool,
}

impl<R: BufRead> Frames<R> {
    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.stored) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => {
                let skipped =
                    io::copy(&mut (&mut self.stored).take(length.into()), &mut io::sink());
                (skipped? == u64::from(length))
                    .then_some(())
                    .ok_or_else(|| damaged("it ends early"))
            }
            started => started.map_err(damaged),
        }
    }
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("its zstd data is damaged or cut short ({cause})"))
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let one = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.stored, one).map_err(damaged)?;
                continue;
            }
            let stated = self.frame.get_checksum_from_data();
            if stated.is_some() && stated != self.frame.get_calculated_checksum() {
                return Err(damaged("the checksum is wrong"));
            }
            if std::mem::replace(&mut self.has_begun, true) && self.stored.fill_buf()?.is_empty() {
                return Ok(0);
            }
            self.start_frame()?;
        }
        self.frame.read(buffer)
    }
}
