//! What a stage writes to. Each task gets its own writer from every sink of its stage.

use std::marker::PhantomData;
use std::sync::Arc;

use super::layout::{Layout, Position};
use super::task::{Pace, Task};
use crate::error::Result;

/// The shared side of a sink whose writers have type `W`.
pub(crate) trait Intake<W>: Send + Sync {
    fn pace(&self) -> Pace;
    fn open(self: Arc<Self>, position: Position) -> Result<W>;
    /// Called only if the task's loop succeeded, or its failure is [deferred](Task::deferred).
    fn close(&self, writer: W, position: Position, task: &Task<'_>) -> Result<()>;

    /// Whether nothing from `position` on is needed.
    fn has_enough(&self, _position: Position) -> bool {
        false
    }
}

/// Stands for a writer whose type the stage's loop has fixed. Each operator that ends a stage is a
/// method of a slot, so its closures are type-checked knowing their parameters.
pub struct Slot<W>(pub(super) PhantomData<fn(W) -> W>);

/// An operator that is taking in items, and gives `Out` once its stages have run.
#[must_use]
pub struct Sink<'a, W, Out> {
    intake: Arc<dyn Intake<W> + 'a>,
    layout: Layout,
    finish: Box<dyn FnOnce() -> Result<Out> + 'a>,
}

impl<'a, W, Out> Sink<'a, W, Out> {
    /// `layout` is that of the items going in.
    pub(crate) fn new<I: Intake<W> + 'a>(
        layout: &Layout,
        intake: I,
        finish: impl FnOnce(&I) -> Result<Out> + 'a,
    ) -> Self {
        let intake = Arc::new(intake);
        let shared = Arc::clone(&intake);
        Self { intake, layout: layout.clone(), finish: Box::new(move || finish(&shared)) }
    }

    pub(crate) fn then<Next>(self, next: impl FnOnce(Out) -> Result<Next> + 'a) -> Sink<'a, W, Next>
    where
        Out: 'a,
    {
        let Self { intake, layout, finish } = self;
        Sink { intake, layout, finish: Box::new(move || next(finish()?)) }
    }

    /// A guess, from the sizes of the sources.
    pub(crate) fn rows_per_partition(&self) -> usize {
        usize::try_from(self.layout.rows).unwrap_or(usize::MAX) / self.layout.count
    }

    /// Puts another writer in front of each of this sink's.
    pub(crate) fn wrapped<Outer>(
        self,
        wrap: impl Fn(W, Position) -> Outer + Send + Sync + 'a,
        unwrap: fn(Outer) -> W,
    ) -> Sink<'a, Outer, Out>
    where
        W: 'a,
        Outer: 'a,
    {
        let Self { intake: inner, layout, finish } = self;
        Sink { intake: Arc::new(Wrapped { inner, wrap, unwrap }), layout, finish }
    }

    /// Where a stage plugs in. Each side of a `union` has its own port.
    pub fn port(&self, port: usize) -> Port<'_, 'a, W> {
        Port { intake: &self.intake, layout: &self.layout, port }
    }

    pub fn finish(self) -> Result<Out> {
        drop(self.intake);
        (self.finish)()
    }
}

struct Wrapped<'a, W, Outer, F> {
    inner: Arc<dyn Intake<W> + 'a>,
    wrap: F,
    unwrap: fn(Outer) -> W,
}

impl<W, Outer, F: Fn(W, Position) -> Outer + Send + Sync> Intake<Outer>
    for Wrapped<'_, W, Outer, F>
{
    fn pace(&self) -> Pace {
        self.inner.pace()
    }

    fn open(self: Arc<Self>, position: Position) -> Result<Outer> {
        Ok((self.wrap)(Arc::clone(&self.inner).open(position)?, position))
    }

    fn close(&self, writer: Outer, position: Position, task: &Task<'_>) -> Result<()> {
        self.inner.close((self.unwrap)(writer), position, task)
    }
}

pub struct Port<'s, 'a, W> {
    intake: &'s Arc<dyn Intake<W> + 'a>,
    layout: &'s Layout,
    port: usize,
}

/// One port, or a pair of these.
pub trait Ports: Sync {
    type Writers;

    fn pace(&self) -> Pace;
    fn have_enough(&self, task: &Task<'_>) -> bool;
    fn open(&self, task: &Task<'_>) -> Result<Self::Writers>;
    fn close(&self, writers: Self::Writers, task: &Task<'_>) -> Result<()>;
}

impl<W> Ports for Port<'_, '_, W> {
    type Writers = W;

    fn pace(&self) -> Pace {
        self.intake.pace()
    }

    fn have_enough(&self, task: &Task<'_>) -> bool {
        self.intake.has_enough(self.layout.position(self.port, task))
    }

    fn open(&self, task: &Task<'_>) -> Result<W> {
        Arc::clone(self.intake).open(self.layout.position(self.port, task))
    }

    fn close(&self, writer: W, task: &Task<'_>) -> Result<()> {
        self.intake.close(writer, self.layout.position(self.port, task), task)
    }
}

impl<A: Ports, B: Ports> Ports for (A, B) {
    type Writers = (A::Writers, B::Writers);

    fn pace(&self) -> Pace {
        self.0.pace().max(self.1.pace())
    }

    fn have_enough(&self, task: &Task<'_>) -> bool {
        self.0.have_enough(task) && self.1.have_enough(task)
    }

    fn open(&self, task: &Task<'_>) -> Result<Self::Writers> {
        Ok((self.0.open(task)?, self.1.open(task)?))
    }

    fn close(&self, (a, b): Self::Writers, task: &Task<'_>) -> Result<()> {
        self.0.close(a, task)?;
        self.1.close(b, task)
    }
}
