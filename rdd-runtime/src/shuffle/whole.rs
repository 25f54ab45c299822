//! Holds a partition whole, for `glom`.

use std::marker::PhantomData;
use std::ops::Deref;

use bytesize::ByteSize;
use serde::Serialize;

use crate::error::{Error, ErrorKind, Result};
use crate::exec::boundary::Boundary;
use crate::exec::feed::{Feed, Scale};
use crate::exec::flow::Flow;
use crate::exec::job::Job;
use crate::exec::layout::Layout;
use crate::exec::source::Split;
use crate::exec::task::Task;
use crate::memory::budget::Reservation;
use crate::memory::hints::make_room;
use crate::record::heap_of;

/// Picks how to weigh a side's items, which need not be `Serialize` as they stay in their partition.
pub struct Scales<T>(PhantomData<fn(T)>);
/// What method lookup falls back to if they are not.
pub struct NoScales;

impl<T: Serialize> Scales<T> {
    pub fn pick(&self) -> Scale<T> {
        heap_of
    }
}

impl<T> Deref for Scales<T> {
    type Target = NoScales;

    fn deref(&self) -> &NoScales {
        &NoScales
    }
}

impl NoScales {
    pub fn pick<T>(&self) -> Scale<T> {
        |_| 0
    }
}

impl<T> Flow<'_, T> {
    pub fn scales(&self) -> Scales<T> {
        Scales(PhantomData)
    }

    pub fn weighed(self, scale: Scale<T>) -> Self {
        Self { scale, ..self }
    }

    /// All of a partition's items. They count against the budget while the reservation lives.
    pub(super) fn hold(&self, partition: usize, task: &Task<'_>) -> Result<(Vec<T>, Reservation)> {
        let budget = task.job.budget();
        let (mut all, mut weight, reservation) = (Vec::new(), 0, Reservation::new(budget, 0));
        self.read_partition(partition, task, &mut |items| {
                let added = size_of_val(&**items) + items.iter().map(self.scale).sum::<usize>();
                weight += added;
                reservation.grow(added);
                make_room(&mut all, items.len());
                all.append(items);
                if weight <= budget.largest_whole() {
                    return task.job.check();
                }
                let limit = ByteSize(budget.limit() as u64);
                let message = format!(
                    "this operator holds a whole partition, and it is past the memory limit of {limit}; \
                     ask for more `partitions` before it"
                );
                Err(Error::new(ErrorKind::Memory, message))
            })?;
        all.shrink_to_fit();
        Ok((all, reservation))
    }
}

/// A flow with one split for each partition.
pub(super) fn by_partition<'a, T>(
    layout: &Layout,
    produce: impl Fn(usize, &Task<'_>, &mut Feed<'_, T>) -> Result<()> + Send + Sync + 'a,
) -> Result<Flow<'a, T>> {
    Ok(Flow::unweighed((0..layout.count).map(Split::of).collect(), produce))
}

pub fn glom<'a, T: 'a>(
    _: &Job,
    boundary: &Boundary,
    side: Flow<'a, T>,
) -> Result<Flow<'a, Vec<T>>> {
    by_partition(&boundary.output, move |index, task, out| {
        let (items, _held) = side.hold(index, task)?;
        out.put_batch(&mut vec![items]);
        out.check()
    })
}
