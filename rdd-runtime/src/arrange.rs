//! Puts the runtime's own lists in order.
//!
//! A sort is compiled anew for each type, in the user's crate, and is slow to compile. This one is
//! compiled here, once.

/// Compared from the first number on.
type Numbers = [usize; 5];

/// A stable sort.
pub(crate) fn arrange<T>(items: &mut Vec<T>, key: impl Fn(&T) -> Numbers) {
    if items.is_sorted_by_key(&key) {
        return;
    }
    let order = order_of(items.iter().map(key).collect());
    let mut unsorted: Vec<Option<T>> = items.drain(..).map(Some).collect();
    items.extend(order.into_iter().filter_map(|at| unsorted[at].take()));
}

#[inline(never)]
fn order_of(keys: Vec<Numbers>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&at| &keys[at]);
    order
}
