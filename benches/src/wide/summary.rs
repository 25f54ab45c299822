//! A cheap check that both sides of a case do the same job. The tests check the results in full.

use rdd_runtime::Rdd;

/// A result as one number: its value, or else how many rows it has.
pub trait Summary {
    /// The relative difference that two summaries of the same job may have.
    const TOLERANCE: f64 = 1e-9;

    /// The number.
    fn summary(&self) -> f64;
}

/// The result of a job that draws at random or estimates.
#[derive(Debug)]
pub struct Roughly<T>(pub T);

impl<T: Summary> Summary for Roughly<T> {
    const TOLERANCE: f64 = 0.3;

    fn summary(&self) -> f64 {
        self.0.summary()
    }
}

macro_rules! summaries {
    ($([$($generic:ident),*] $type:ty: |$result:pat_param| $summary:expr;)*) => {$(
        impl<$($generic),*> Summary for $type {
            fn summary(&self) -> f64 {
                let $result = self;
                $summary
            }
        }
    )*};
}

summaries! {
    [] (): |()| 0.0;
    [] bool: |&truth| u8::from(truth).into();
    [] i64: |&number| number as f64;
    [] u64: |&number| number as f64;
    [] usize: |&number| number as f64;
    [] f64: |&number| number;
    [T] Vec<T>: |rows| rows.len() as f64;
    [T] Rdd<T>: |rows| rows.len() as f64;
    [T] hashbrown::HashSet<T>: |rows| rows.len() as f64;
    [K, V] hashbrown::HashMap<K, V>: |rows| rows.len() as f64;
    [K, V] std::collections::HashMap<K, V>: |rows| rows.len() as f64;
}

impl<T: Summary> Summary for Option<T> {
    fn summary(&self) -> f64 {
        self.as_ref().map_or(-1.0, T::summary)
    }
}

impl<A: Summary, B: Summary> Summary for (A, B) {
    fn summary(&self) -> f64 {
        self.0.summary() + self.1.summary()
    }
}
