//! Lets the compiler vectorise a loop that ends in arithmetic.
//!
//! The loop's writers are lifted into locals for each batch, since a conditional store to memory
//! would keep a `filter` a branch.

/// A writer whose state fits in registers.
pub trait Lanes: Sized {
    /// Whether taking an item may branch. Such a loop cannot be vectorised, so it is unrolled.
    const BRANCHES: bool = false;

    /// The writer for one batch, which has fewer than 2^32 items.
    fn lift(&mut self) -> Self;
    fn settle(&mut self, lifted: Self);

    #[inline(always)]
    fn lifted<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let mut lifted = self.lift();
        let outcome = work(&mut lifted);
        self.settle(lifted);
        outcome
    }

    /// Ends one turn of the loop. Work that is put off until here needs no branch, whether or not
    /// an item got through the filters.
    #[inline(always)]
    fn turn(&mut self) {}
}

impl<A: Lanes, B: Lanes> Lanes for (A, B) {
    const BRANCHES: bool = A::BRANCHES || B::BRANCHES;

    #[inline(always)]
    fn lift(&mut self) -> Self {
        (self.0.lift(), self.1.lift())
    }

    #[inline(always)]
    fn settle(&mut self, (a, b): Self) {
        self.0.settle(a);
        self.1.settle(b);
    }
}
