//! Deals one task's items into buckets, keeping their order in each, and spills when told to.
//!
//! Every shuffle, cache and `collect` stores its items through this. A bucket that gets nothing
//! costs nothing, and chunks start small, so memory follows the data and not the bucket count.

use std::mem::{needs_drop, replace, take};
use std::sync::Arc;

use super::budget::Budget;
use super::chunk::Chunk;
use super::hints::HUGE_PAGE;
use super::packer::Packer;
use super::piece::Piece;
use super::shelf::Shelf;
use super::spill::Spiller;
use crate::arrange::arrange;
use crate::error::Result;
use crate::record::bounds::Data;
use crate::record::codec;
use crate::record::heap_of;

/// The weight at which a piece is large enough: it bounds what one read from disk brings in.
const PIECE_WEIGHT: usize = 64 << 10;
/// What a task's open chunks may take together, if each still gets `SMALL_CHUNK`.
const OPEN_CHUNKS: usize = 4 << 20;
const SMALL_CHUNK: usize = 256;
const WRITE_SIZE: usize = 1 << 20;

pub(crate) struct Scatter<T> {
    open: Vec<Chunk<T>>,
    /// The heap memory behind each open chunk. Empty for a type that has none.
    open_heap: Vec<usize>,
    packer: Option<Packer<T>>,
    /// What the packer has taken out of each open chunk.
    open_text: Vec<Vec<u8>>,
    shelf: Shelf,
    /// Freeing a string waits for the writes before it, so a batch's are freed together.
    spent: Vec<String>,
    /// The buckets that have an open chunk.
    touched: Vec<usize>,
    /// The uncut rest of the newest slab.
    slab: Chunk<T>,
    slab_items: usize,
    /// Full chunks, with their buckets. Those from `spilled` on are in memory.
    pieces: Vec<(usize, Piece<T>)>,
    spilled: usize,
    held: usize,
    budget: Arc<Budget>,
}

impl<T> Scatter<T> {
    pub(crate) fn new(budget: &Arc<Budget>, buckets: usize) -> Self {
        Self {
            open: std::iter::repeat_with(Chunk::default).take(buckets).collect(),
            open_heap: vec![0; if needs_drop::<T>() { buckets } else { 0 }],
            packer: None,
            open_text: Vec::new(),
            shelf: Shelf::default(),
            spent: Vec::new(),
            touched: Vec::new(),
            slab: Chunk::default(),
            slab_items: 0,
            pieces: Vec::new(),
            spilled: 0,
            held: 0,
            budget: Arc::clone(budget),
        }
    }

    pub(crate) fn packing(self, packer: Option<Packer<T>>) -> Self {
        let open_text = vec![Vec::new(); packer.map_or(0, |_| self.open.len())];
        Self { packer, open_text, ..self }
    }

    fn items_in(bytes: usize) -> usize {
        (bytes / size_of::<T>().max(1)).max(1)
    }

    /// Gives `bucket` a new chunk, larger than its last and with room for `least` items.
    #[cold]
    #[inline(never)]
    fn renew(&mut self, bucket: usize, least: usize) {
        let largest = (OPEN_CHUNKS / self.open.len()).clamp(SMALL_CHUNK, PIECE_WEIGHT);
        let items = (4 * self.open[bucket].capacity())
            .clamp(Self::items_in(SMALL_CHUNK), Self::items_in(largest))
            .max(least);
        if self.slab.room() < items {
            let first = items * self.open.len().min(16);
            self.slab_items = (4 * self.slab_items).max(first).min(Self::items_in(HUGE_PAGE));
            self.slab = Chunk::with_room(&self.budget, self.slab_items.max(items));
            self.held += self.slab.capacity() * size_of::<T>();
        }
        if self.open[bucket].capacity() == 0 {
            self.touched.push(bucket);
        }
        let fresh = self.slab.split_front(items);
        self.retire(bucket, fresh);
    }

    fn retire(&mut self, bucket: usize, fresh: Chunk<T>) {
        let full = replace(&mut self.open[bucket], fresh);
        if !full.is_empty() {
            let heap = self.open_heap.get_mut(bucket).map_or(0, take);
            let text = self.open_text.get_mut(bucket).filter(|text| !text.is_empty());
            let text = text.map(|text| self.shelf.store(&self.budget, text));
            let piece = match text.zip(self.packer) {
                Some((text, packer)) => Piece::packed(full, heap, text, packer),
                None => Piece::typed(full, heap),
            };
            self.pieces.push((bucket, piece));
        }
    }

    fn retire_all(&mut self) {
        while let Some(bucket) = self.touched.pop() {
            self.retire(bucket, Chunk::default());
        }
    }

    /// Ends a chunk whose items point to much, and keeps its unused slots for the next.
    #[cold]
    fn cut(&mut self, bucket: usize) {
        let mut rest = take(&mut self.open[bucket]);
        self.open[bucket] = rest.split_front(rest.len());
        self.retire(bucket, rest);
    }

    /// Adds a whole piece to a bucket, with no copy.
    pub(crate) fn adopt(&mut self, bucket: usize, piece: Piece<T>) {
        self.cut(bucket);
        self.pieces.push((bucket, piece));
    }

    /// Gives the pieces with their buckets, each bucket's in order, and is ready for another task.
    pub(crate) fn take_pieces(&mut self) -> Vec<(usize, Piece<T>)> {
        if self.open.len() == 1 {
            self.cut(0)
        } else {
            self.retire_all()
        }
        (self.spilled, self.held) = (0, 0);
        take(&mut self.pieces)
    }
}

impl<T: Data> Scatter<T> {
    /// Adds each item to the bucket that comes with it.
    #[inline(always)]
    pub(crate) fn extend(&mut self, items: impl Iterator<Item = (usize, T)>) {
        let (mut all_heap, mut packed) = (0, 0);
        let mut open = &mut self.open[..];
        for (bucket, item) in items {
            let heap = heap_of(&item);
            let chunk = &mut open[bucket];
            if chunk.room() == 0 {
                self.renew(bucket, 1);
                open = &mut self.open[..];
                open[bucket].push(item);
            } else {
                chunk.push(item);
            }
            if heap != 0 {
                if let Some((packer, item)) = self.packer.zip(open[bucket].last_mut()) {
                    self.spent.push((packer.pack)(item, &mut self.open_text[bucket]));
                    packed += heap - heap_of(item);
                }
                all_heap += heap;
                self.open_heap[bucket] += heap;
                if self.open_heap[bucket] >= PIECE_WEIGHT {
                    self.cut(bucket);
                    open = &mut self.open[..];
                }
            }
        }
        self.spent.clear();
        // The shelf charges for what is packed.
        self.slab.charge(all_heap - packed);
        self.held += all_heap;
    }

    /// Moves all of `items` to one bucket.
    pub(crate) fn append(&mut self, bucket: usize, items: &mut Vec<T>) {
        if needs_drop::<T>() || items.len() > Self::items_in(PIECE_WEIGHT) {
            return self.extend(items.drain(..).map(|item| (bucket, item)));
        }
        if self.open[bucket].room() < items.len() {
            self.renew(bucket, items.len());
        }
        self.open[bucket].append(items);
    }

    /// Spills if the budget asks for it. Writers call this between batches.
    pub(crate) fn relieve(&mut self, spiller: &Spiller) -> Result<()> {
        if self.budget.must_spill(self.held) { self.spill(spiller) } else { Ok(()) }
    }

    /// As [`Self::take_pieces`], after a last spill if memory is short.
    pub(crate) fn finish(&mut self, spiller: &Spiller) -> Result<Vec<(usize, Piece<T>)>> {
        if !self.budget.has_room_to_keep() {
            self.spill(spiller)?;
        }
        Ok(self.take_pieces())
    }

    #[cold]
    fn spill(&mut self, spiller: &Spiller) -> Result<()> {
        self.retire_all();
        (self.slab, self.shelf) = Default::default();
        let mut waiting = self.pieces.split_off(self.spilled);
        if self.spilled == 0
            && let Some((_, first)) = waiting.first()
        {
            first.read(codec::check_round_trip)?;
        }
        arrange(&mut waiting, |&(bucket, _)| [bucket, 0, 0, 0, 0]);
        let mut waiting = waiting.into_iter().peekable();
        let mut bytes = Vec::new();
        while waiting.peek().is_some() {
            // Neighbours in one bucket become one piece, to be read back in one go.
            let (mut merged, mut lengths) = (Vec::new(), Vec::new());
            while let Some(&(bucket, _)) = waiting.peek().filter(|_| bytes.len() < WRITE_SIZE) {
                let (start, mut len, mut weight) = (bytes.len(), 0, 0);
                while let Some((_, piece)) =
                    waiting.next_if(|next| next.0 == bucket && weight < PIECE_WEIGHT)
                {
                    piece.encode(&mut bytes)?;
                    (len, weight) = (len + piece.len, weight + piece.weight);
                }
                merged.push((bucket, len, weight));
                lengths.push(bytes.len() - start);
            }
            for (extent, (bucket, len, weight)) in
                spiller.write(&bytes, &lengths)?.into_iter().zip(merged)
            {
                self.pieces.push((bucket, Piece::on_disk(extent, len, weight)));
            }
            bytes.clear();
        }
        (self.spilled, self.held) = (self.pieces.len(), 0);
        Ok(())
    }
}
