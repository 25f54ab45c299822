//! Turns a flow inside out, for code that asks for items where a loop would push them.
//!
//! The flow's loop runs on a stack of its own, in the same thread, and pauses after each batch.

use std::cell::RefCell;

use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, ScopedCoroutine, Yielder};

use super::flow::Flow;
use super::task::Task;
use crate::error::{Error, ErrorKind, Result, catch};

/// As a main thread's on Linux, since the user's closures run on it. Only what is touched is resident.
const STACK_BYTES: usize = 8 << 20;

thread_local! {
    /// Mapping a stack takes longer than a small job does.
    static IDLE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Gives the next batch, which is not empty. After the last one, or a failure, it gives `None`.
pub(crate) type Batches<'p, T> = dyn FnMut() -> Result<Option<Vec<T>>> + 'p;

enum Demand {
    More,
    Stop,
}

impl<T> Flow<'_, T> {
    /// Lends `take` the batches of a partition. Those that it does not ask for are never made.
    pub(crate) fn pull(
        &self,
        partition: usize,
        task: &Task<'_>,
        take: impl FnOnce(&mut Batches<'_, T>) -> Result<()>,
    ) -> Result<()> {
        let stack = IDLE_STACKS.with_borrow_mut(Vec::pop);
        let mut stack =
            stack.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok).map_err(|cause| {
                Error::caused_by(ErrorKind::Memory, "cannot make a stack for a partition", cause)
            })?;
        let produce = |taker: &Yielder<Demand, Vec<T>>, _| {
            let mut hand_over = |items: &mut Vec<T>| {
                let next = Vec::with_capacity(items.len());
                match taker.suspend(std::mem::replace(items, next)) {
                    Demand::More => Ok(()),
                    Demand::Stop => Err(Error::stopped()),
                }
            };
            catch(|| self.read_partition(partition, task, &mut hand_over))
        };
        let outcome = ScopedCoroutine::with_stack(&mut stack, produce).scope(|mut producer| {
            let outcome = catch(|| {
                take(&mut || match (!producer.done()).then(|| producer.resume(Demand::More)) {
                    Some(CoroutineResult::Yield(items)) => Ok(Some(items)),
                    Some(CoroutineResult::Return(outcome)) => outcome.map(|()| None),
                    None => Ok(None),
                })
            });
            // It must end by itself, since the loop would catch an unwinding that was forced on it.
            while producer.started() && !producer.done() {
                producer.resume(Demand::Stop);
            }
            outcome
        });
        IDLE_STACKS.with_borrow_mut(|idle| idle.push(stack));
        outcome
    }
}
