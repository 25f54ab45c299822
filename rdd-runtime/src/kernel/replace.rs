//! Passes a value in a vector through a function that takes it by value, with no other moves.
#![allow(unsafe_code)]

use std::mem::{ManuallyDrop, forget};

/// If `change` panics, the entry is gone from `entries`, and nothing is dropped twice or leaked.
#[inline(always)]
pub(super) fn replace_value<K, V>(
    entries: &mut Vec<(K, V)>,
    at: usize,
    change: impl FnOnce(V) -> V,
) {
    /// An entry whose value has been moved out.
    struct Hole<'e, K, V>(&'e mut Vec<(K, V)>, usize);

    impl<K, V> Drop for Hole<'_, K, V> {
        #[cold]
        fn drop(&mut self) {
            let entry = ManuallyDrop::new(self.0.swap_remove(self.1));
            // SAFETY: the entry is never used or dropped again, so its key is dropped only here.
            drop(unsafe { std::ptr::read(&entry.0) });
        }
    }

    // SAFETY: the value is written back below, or else `Hole` takes the entry out undropped.
    let value = unsafe { std::ptr::read(&entries[at].1) };
    let hole = Hole(entries, at);
    let changed = change(value);
    // SAFETY: this is the place that was read, so there is no old value to drop.
    unsafe { std::ptr::write(&raw mut hole.0[at].1, changed) };
    forget(hole);
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Arc;

    use super::*;

    #[test]
    fn a_panic_drops_the_key_and_the_value_once() {
        let token = Arc::new(());
        let mut entries = vec![(token.clone(), vec![token.clone()]); 3];
        replace_value(&mut entries, 0, |value| [value, vec![token.clone()]].concat());
        assert_eq!((entries[0].1.len(), Arc::strong_count(&token)), (2, 8));
        assert!(
            catch_unwind(AssertUnwindSafe(|| replace_value(&mut entries, 0, |_| panic!())))
                .is_err()
        );
        assert_eq!((entries.len(), Arc::strong_count(&token)), (2, 5));
    }
}
