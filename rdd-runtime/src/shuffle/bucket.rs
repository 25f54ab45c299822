//! What a task needs to work through one bucket.

use parking_lot::Mutex;

use super::dealt::Bucket;
use crate::error::Result;
use crate::exec::job::Job;
use crate::memory::budget::WORKING_SET;
use crate::memory::scatter::Scatter;
use crate::memory::spill::Spiller;
use crate::record::bounds::Data;

/// The most that a bucket may weigh before it is split again. Its table needs the other half.
pub(super) const HEAVIEST_BUCKET: usize = WORKING_SET / 2;

/// Splits one bucket, within the task that holds it.
pub(super) fn redeal<T: Data>(
    job: &Job,
    bucket: Bucket<T>,
    parts: usize,
    part_of: impl Fn(&T) -> usize,
) -> Result<Vec<Bucket<T>>> {
    let (mut scatter, spiller) = (Scatter::new(job.budget(), parts), Spiller::new(job.budget()));
    for piece in bucket {
        job.check()?;
        scatter.extend(piece.load()?.into_iter().map(|item| (part_of(&item), item)));
        scatter.relieve(&spiller)?;
    }
    let mut buckets: Vec<Bucket<T>> = (0..parts).map(|_| Vec::new()).collect();
    scatter.finish(&spiller)?.into_iter().for_each(|(part, piece)| buckets[part].push(piece));
    Ok(buckets)
}

/// Gives a bucket's records to `each`, a piece at a time.
pub(super) fn each_batch<T: Data>(
    job: &Job,
    bucket: Bucket<T>,
    batch: &mut Vec<T>,
    mut each: impl FnMut(&mut Vec<T>) -> Result<()>,
) -> Result<()> {
    bucket.into_iter().try_for_each(|piece| {
        job.check()?;
        piece.load()?.move_to(batch);
        each(batch)
    })
}

/// Buffers that the tasks of one shuffle take turns to use, so that they stay in the cache.
/// There are only as many as tasks run at once.
pub(super) struct Scratch<T>(Mutex<Vec<T>>);

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Scratch<T> {
    pub(super) fn take(&self) -> Option<T> {
        self.0.lock().pop()
    }

    pub(super) fn give(&self, buffers: T) {
        self.0.lock().push(buffers);
    }

    pub(super) fn clear(&self) {
        self.0.lock().clear();
    }

    /// `work` must leave the buffers empty if it succeeds.
    pub(super) fn with(&self, work: impl FnOnce(&mut T) -> Result<()>) -> Result<()>
    where
        T: Default,
    {
        let mut buffers = self.take().unwrap_or_default();
        work(&mut buffers).map(|()| self.give(buffers))
    }
}
