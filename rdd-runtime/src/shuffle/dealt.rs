//! What an exchange's tasks have written, and its delivery to the hosts that need it.

use serde::{Deserialize, Serialize};

use super::parcel::{Inbox, Parcel};
use crate::arrange::arrange;
use crate::error::Result;
use crate::exec::group::Post;
use crate::exec::job::Job;
use crate::exec::layout::Position;
use crate::memory::piece::Piece;
use crate::record::bounds::Data;
use crate::record::codec;

/// Bucket `b` is part of partition `b / per_partition`.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub(crate) partitions: usize,
    /// A power of two.
    pub(crate) per_partition: usize,
}

impl Grid {
    /// A bucket, with its table or its sort's scratch, should fit in the second-level cache.
    const BUCKET_BYTES: u64 = 384 << 10;
    /// More write streams than this cost more in the deal than smaller buckets save afterwards.
    const MOST_BUCKETS: u64 = 1024;

    pub(crate) fn plain(partitions: usize) -> Self {
        Self { partitions, per_partition: 1 }
    }

    pub(crate) fn for_bytes(partitions: usize, bytes: u64) -> Self {
        let buckets = (bytes / Self::BUCKET_BYTES).min(Self::MOST_BUCKETS) as usize;
        Self { partitions, per_partition: 1 << (buckets / partitions).max(1).ilog2() }
    }

    pub(crate) fn buckets(self) -> usize {
        self.partitions * self.per_partition
    }

    /// Pairs each bucket with its partition. Empty ones are left out, but for a partition's first.
    pub(crate) fn occupied<B>(
        self,
        buckets: impl IntoIterator<Item = B>,
        is_empty: impl Fn(&B) -> bool,
    ) -> impl Iterator<Item = (usize, B)> {
        (buckets.into_iter().enumerate())
            .filter(move |(at, bucket)| at % self.per_partition == 0 || !is_empty(bucket))
            .map(move |(at, bucket)| (at / self.per_partition, bucket))
    }
}

/// One task's pieces, with their buckets.
pub(crate) struct Run<T> {
    pub(crate) position: Position,
    pub(crate) pieces: Vec<(usize, Piece<T>)>,
}

impl<T> Run<T> {
    pub(crate) fn len(&self) -> usize {
        self.pieces.iter().map(|(_, piece)| piece.len).sum()
    }
}

/// A bucket's items, in source order.
pub(crate) type Bucket<T> = Vec<Piece<T>>;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum To {
    /// The host of each bucket's partition.
    Owner,
    Everyone,
}

/// The runs that this host wrote, in source order.
pub(crate) struct Dealt<'a, T> {
    job: &'a Job,
    pub(crate) grid: Grid,
    pub(crate) runs: Vec<Run<T>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Size {
    pub(crate) len: usize,
    pub(crate) weight: usize,
}

impl<'a, T: Data> Dealt<'a, T> {
    pub(crate) fn new(job: &'a Job, grid: Grid, mut runs: Vec<Run<T>>) -> Self {
        job.note((grid.partitions, grid.per_partition));
        arrange(&mut runs, |run| run.position.numbers());
        Self { job, grid, runs }
    }

    /// How much all hosts have dealt.
    pub(crate) fn size(&self) -> Result<Size> {
        let add =
            |sum: Size, (len, weight)| Size { len: sum.len + len, weight: sum.weight + weight };
        let pieces = self.runs.iter().flat_map(|run| &run.pieces);
        let mine = pieces.map(|(_, piece)| (piece.len, piece.weight)).fold(Size::default(), add);
        let all = self.job.all_gather(vec![mine])?;
        Ok(all.iter().map(|size| (size.len, size.weight)).fold(Size::default(), add))
    }

    /// Gives every bucket. One that is not for this host is empty.
    pub(crate) fn deliver(mut self, to: To) -> Result<Vec<Bucket<T>>> {
        if self.job.is_distributed() {
            self.runs = self.trade(to)?;
        }
        let mut buckets: Vec<Bucket<T>> = (0..self.grid.buckets()).map(|_| Vec::new()).collect();
        for (bucket, piece) in self.runs.into_iter().flat_map(|run| run.pieces) {
            buckets[bucket].push(piece);
        }
        Ok(buckets)
    }

    /// Sends other hosts their pieces, and gives the runs for this one, in source order.
    fn trade(&mut self, to: To) -> Result<Vec<Run<T>>> {
        let (job, grid) = (self.job, self.grid);
        let (mut kept, mut received) = (Vec::new(), Vec::new());
        let mut inbox = Inbox::new(job.budget());
        job.exchange(
            &mut |post| {
                let runs = std::mem::take(&mut self.runs);
                job.step("sending to other hosts");
                kept = job.map_in_parallel(runs, |run| send(job, grid, run, to, post))?;
                Ok(())
            },
            &mut |_, message| {
                received.push(inbox.open(message)?);
                Ok(())
            },
        )?;
        // A run's parcels arrive in order, so the sort must be stable.
        kept.append(&mut received);
        arrange(&mut kept, |run| run.position.numbers());
        Ok(kept)
    }
}

/// Posts a run's pieces to the other hosts that need them, and gives back those for this one.
fn send<T: Data>(job: &Job, grid: Grid, run: Run<T>, to: To, post: &Post<'_>) -> Result<Run<T>> {
    let Run { position, pieces } = run;
    let mut parcels: Vec<_> = (0..job.hosts()).map(|_| Parcel::default()).collect();
    let (mut kept, mut is_checked) = (Vec::new(), false);
    for (bucket, piece) in pieces {
        let owner = job.host_of(bucket / grid.per_partition);
        for (host, parcel) in parcels.iter_mut().enumerate() {
            if host == job.rank() || (to == To::Owner && host != owner) {
                continue;
            }
            if !std::mem::replace(&mut is_checked, true) {
                piece.read(codec::check_round_trip)?;
            }
            parcel.add(bucket, &piece)?;
            if parcel.is_full() {
                post(host, std::mem::take(parcel).seal(position)?)?;
            }
        }
        if to == To::Everyone || owner == job.rank() {
            kept.push((bucket, piece));
        }
    }
    for (host, parcel) in parcels.into_iter().enumerate().filter(|(_, parcel)| !parcel.is_empty()) {
        post(host, parcel.seal(position)?)?;
    }
    Ok(Run { position, pieces: kept })
}
