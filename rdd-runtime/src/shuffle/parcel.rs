//! Pieces on their way to another host.

use std::sync::Arc;

use super::dealt::{Run, Size};
use crate::error::Result;
use crate::exec::layout::Position;
use crate::memory::budget::Budget;
use crate::memory::piece::Piece;
use crate::memory::shelf::Shelf;
use crate::memory::spill::Spiller;
use crate::record::bounds::Data;
use crate::record::codec;

/// A message: encoded pieces, then their position and labels, then where those start.
#[derive(Default)]
pub(super) struct Parcel {
    bytes: Vec<u8>,
    labels: Vec<Label>,
}

/// A piece's bucket, size and encoded length.
type Label = (usize, Size, usize);

impl Parcel {
    /// Small enough to stay in the cache while it is copied and encrypted.
    const FULL: usize = 192 << 10;

    pub(super) fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.bytes.len() >= Self::FULL
    }

    pub(super) fn add<T: Data>(&mut self, bucket: usize, piece: &Piece<T>) -> Result<()> {
        let start = self.bytes.len();
        if start > 0 {
            // At once, since growing by steps would copy a large exchange twice over.
            self.bytes.reserve_exact((3 * Self::FULL / 2).saturating_sub(start));
        }
        piece.encode(&mut self.bytes)?;
        let size = Size { len: piece.len, weight: piece.weight };
        self.labels.push((bucket, size, self.bytes.len() - start));
        Ok(())
    }

    pub(super) fn seal(mut self, position: Position) -> Result<Vec<u8>> {
        let start = self.bytes.len() as u64;
        codec::encode(&[(position, self.labels)], &mut self.bytes)?;
        self.bytes.extend(start.to_le_bytes());
        Ok(self.bytes)
    }
}

/// Stores the parcels of one exchange, still encoded: in slabs while the budget has room, and on
/// disk after that.
pub(super) struct Inbox {
    shelf: Shelf,
    spiller: Spiller,
}

impl Inbox {
    pub(super) fn new(budget: &Arc<Budget>) -> Self {
        Self { shelf: Shelf::default(), spiller: Spiller::new(budget) }
    }

    pub(super) fn open<T>(&mut self, mut message: Vec<u8>) -> Result<Run<T>> {
        let (rest, start) = message.split_last_chunk().expect("a peer runs this same program");
        let start = u64::from_le_bytes(*start) as usize;
        let mut trailer = Vec::<(Position, Vec<Label>)>::new();
        codec::decode(&rest[start..], &mut trailer)?;
        let (position, labels) = trailer.remove(0);
        message.truncate(start);

        let budget = self.spiller.budget();
        let pieces = if budget.has_room_to_keep() {
            let mut stored = self.shelf.store(budget, &mut message);
            let cut = |(bucket, size, length): Label| {
                (bucket, Piece::encoded(stored.split_front(length), size.len, size.weight))
            };
            labels.into_iter().map(cut).collect()
        } else {
            let lengths: Vec<usize> = labels.iter().map(|&(_, _, length)| length).collect();
            let extents = self.spiller.write(&message, &lengths)?.into_iter().zip(labels);
            extents
                .map(|(extent, (bucket, size, _))| {
                    (bucket, Piece::on_disk(extent, size.len, size.weight))
                })
                .collect()
        };
        Ok(Run { position, pieces })
    }
}
