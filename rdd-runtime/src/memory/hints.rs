//! Hints to the processor and the kernel. None of them changes what a program reads or writes.
#![allow(unsafe_code)]

pub(crate) const CACHE_LINE: usize = 64;
pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Starts loading the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    let _ = address;
}

/// Asks for huge pages in a region: one page fault then does the work of 512.
#[inline]
pub(crate) fn prefer_huge_pages<T>(start: *const T, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= HUGE_PAGE {
        let skip = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let whole_pages = (bytes - skip) / HUGE_PAGE * HUGE_PAGE;
        let first = start.wrapping_byte_add(skip).cast_mut().cast();
        // SAFETY: this advice leaves contents and mappings as they are, and failure is harmless.
        let _ =
            unsafe { rustix::mm::madvise(first, whole_pages, rustix::mm::Advice::LinuxHugepage) };
    }
    let _ = (start, bytes);
}

/// An empty vector that is quick to fill, however large.
#[inline]
pub(crate) fn roomy_vec<T>(capacity: usize) -> Vec<T> {
    let items = Vec::with_capacity(capacity);
    prefer_huge_pages(items.as_ptr(), capacity * size_of::<T>());
    items
}

/// As [`Vec::reserve`], for a vector that may grow large. It grows in long steps, since each one
/// copies the items, and memory that is never written costs nothing.
pub(crate) fn make_room<T>(items: &mut Vec<T>, more: usize) {
    const LONG_STEPS_UP_TO: usize = 64 << 20;
    let needed = items.len() + more;
    if needed <= items.capacity() {
        return;
    }
    if size_of_val(&**items) > LONG_STEPS_UP_TO {
        items.reserve(more);
        return prefer_huge_pages(items.as_ptr(), items.capacity() * size_of::<T>());
    }
    let mut roomier = roomy_vec(8 * needed);
    roomier.append(items);
    *items = roomier;
}
