//! Lets the compiler vectorise a loop that ends in arithmetic.
//!
//! The loop's writers are lifted into locals for each batch, since a conditional store to memory
//! would keep a `filter` a branch.

/// A writer whose state fits in registers.
pub trait Lanes {
    /// The writer for one batch, which has fewer than 2^32 items.
    fn lift(&mut self) -> Self;
    fn settle(&mut self, lifted: Self);

    /// Ends one turn of the loop. Work that is put off until here needs no branch, whether or not
    /// an item got through the filters.
    #[inline(always)]
    fn turn(&mut self) {}
}

impl<A: Lanes, B: Lanes> Lanes for (A, B) {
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
