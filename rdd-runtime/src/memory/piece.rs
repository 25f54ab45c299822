//! A run of stored items, wherever it is: typed in memory, encoded in memory, or on disk.

use super::chunk::Chunk;
use super::packer::Packer;
use super::spill::Extent;
use crate::error::Result;
use crate::record::bounds::Data;
use crate::record::codec;

pub(crate) struct Piece<T> {
    place: Place<T>,
    pub(crate) len: usize,
    /// The memory that the items take when typed. It follows from their values alone.
    pub(crate) weight: usize,
}

enum Place<T> {
    Typed(Chunk<T>),
    /// Typed, but for the text that a packer has taken out.
    Packed(Box<(Chunk<T>, Chunk<u8>, Packer<T>)>),
    /// As it came from another host.
    Encoded(Chunk<u8>),
    Disk(Extent),
}

impl<T> Piece<T> {
    pub(crate) fn typed(chunk: Chunk<T>, heap: usize) -> Self {
        let (len, weight) = (chunk.len(), size_of_val(&*chunk) + heap);
        Self { place: Place::Typed(chunk), len, weight }
    }

    pub(super) fn packed(chunk: Chunk<T>, heap: usize, text: Chunk<u8>, packer: Packer<T>) -> Self {
        let (len, weight) = (chunk.len(), size_of_val(&*chunk) + heap);
        Self { place: Place::Packed(Box::new((chunk, text, packer))), len, weight }
    }

    pub(crate) fn on_disk(extent: Extent, len: usize, weight: usize) -> Self {
        Self { place: Place::Disk(extent), len, weight }
    }

    pub(crate) fn encoded(bytes: Chunk<u8>, len: usize, weight: usize) -> Self {
        Self { place: Place::Encoded(bytes), len, weight }
    }

    pub(crate) fn as_slice(&self) -> Option<&[T]> {
        match &self.place {
            Place::Typed(chunk) => Some(chunk),
            _ => None,
        }
    }
}

impl<T: Data> Piece<T> {
    pub(crate) fn load(self) -> Result<Chunk<T>> {
        match self.place {
            Place::Typed(chunk) => Ok(chunk),
            Place::Packed(packed) => {
                let (mut chunk, text, packer) = *packed;
                (packer.unpack)(&mut chunk, &text);
                Ok(chunk)
            }
            Place::Encoded(..) | Place::Disk(_) => self.decode().map(Chunk::from),
        }
    }

    /// Shows the items, and keeps them.
    pub(crate) fn read<R>(&self, look: impl FnOnce(&[T]) -> Result<R>) -> Result<R> {
        let mut decoded = None;
        look(match self.as_slice() {
            Some(items) => items,
            None => decoded.insert(self.decode()?),
        })
    }

    pub(crate) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        match &self.place {
            Place::Typed(_) | Place::Packed(_) => self.read(|items| codec::encode(items, out))?,
            Place::Encoded(bytes) => out.extend_from_slice(bytes),
            Place::Disk(extent) => out.extend_from_slice(&extent.read()?),
        }
        Ok(())
    }

    fn decode(&self) -> Result<Vec<T>> {
        let mut items = Vec::with_capacity(self.len);
        match &self.place {
            Place::Typed(chunk) => items.extend_from_slice(chunk),
            Place::Packed(packed) => {
                let (chunk, text, packer) = &**packed;
                items.extend_from_slice(chunk);
                (packer.unpack)(&mut items, text);
            }
            Place::Encoded(bytes) => codec::decode(bytes, &mut items)?,
            Place::Disk(extent) => codec::decode(&extent.read()?, &mut items)?,
        }
        Ok(items)
    }
}

pub(crate) fn total_len<T>(pieces: &[Piece<T>]) -> usize {
    pieces.iter().map(|piece| piece.len).sum()
}

pub(crate) fn total_weight<T>(pieces: &[Piece<T>]) -> usize {
    pieces.iter().map(|piece| piece.weight).sum()
}
