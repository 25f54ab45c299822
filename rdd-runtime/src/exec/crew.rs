//! Runs one function on the calling thread and on whichever pool threads turn up in time.
//!
//! A rayon scope would make the caller wait for every helper to wake, even when the work is already
//! done, and that wait is most of a small job. Here a late helper finds the door shut. No thread
//! ever blocks inside rayon either, so work stealing cannot re-enter user code that holds a lock.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Arc;

use parking_lot::{Condvar, Mutex};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, ErrorKind, Result};

/// As much as the main thread usually has, so that a closure works on either.
const STACK_SIZE: usize = 8 << 20;

thread_local! {
    static IS_WORKING: Cell<bool> = const { Cell::new(false) };
    static IS_HELPER: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is running a closure of some job.
pub(super) fn is_inside_job() -> bool {
    IS_WORKING.get() || IS_HELPER.get()
}

/// Whether this thread belongs to a context, and not to the program.
pub(super) fn is_helper() -> bool {
    IS_HELPER.get()
}

/// Marks this thread as inside a job, until it is dropped.
pub(super) struct Working(bool);

impl Working {
    pub(super) fn begin() -> Self {
        Self(IS_WORKING.replace(true))
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        IS_WORKING.set(self.0);
    }
}

pub(super) struct Crew(Option<ThreadPool>);

type Work<'a> = &'a (dyn Fn() + Sync);

struct Room {
    /// `None` once the door is shut.
    work: Option<Work<'static>>,
    inside: usize,
    /// Helpers that may still be called.
    wanted: usize,
}

struct Door {
    room: Mutex<Room>,
    emptied: Condvar,
}

impl Crew {
    pub(super) fn new(threads: usize) -> Result<Self> {
        let pool = ThreadPoolBuilder::new()
            .num_threads(threads - 1)
            .stack_size(STACK_SIZE)
            .thread_name(|index| format!("rdd-{}", index + 1))
            .start_handler(|_| IS_HELPER.set(true));
        let pool = (threads > 1).then(|| pool.build()).transpose();
        pool.map(Self)
            .map_err(|cause| Error::caused_by(ErrorKind::Io, "cannot start threads", cause))
    }

    /// Calls `work` here and on up to `helpers` more threads, and returns when all calls have.
    /// The call here must be enough to get everything done.
    pub(super) fn run(&self, helpers: usize, work: Work<'_>) {
        let Some(pool) = self.0.as_ref().filter(|_| helpers > 0) else { return work() };
        // SAFETY: a helper only gets this reference from the room, and counts as inside until it
        // has stopped using it. `Shut` takes it out and waits for the room to empty before this
        // function returns or unwinds.
        let shared = unsafe { std::mem::transmute::<Work<'_>, Work<'static>>(work) };
        let wanted = helpers.min(pool.current_num_threads()) - 1;
        let room = Mutex::new(Room { work: Some(shared), inside: 0, wanted });
        let door = Arc::new(Door { room, emptied: Condvar::new() });
        let _shut = Shut(Arc::clone(&door));
        pool.spawn(|| help(door));
        work();
    }
}

/// Each helper calls two more, so a job that is over at once wakes few threads.
fn help(door: Arc<Door>) {
    let mut room = door.room.lock();
    // A closure that uses rayon itself can steal this call while it waits.
    let Some(work) = room.work.filter(|_| !IS_WORKING.get()) else { return };
    let more = room.wanted.min(2);
    room.wanted -= more;
    room.inside += 1;
    drop(room);
    for door in std::iter::repeat_n(&door, more).cloned() {
        rayon::spawn(|| help(door));
    }
    // Rayon aborts the process if a spawned call panics, so `inside` needs no guard.
    let _working = Working::begin();
    work();
    door.room.lock().inside -= 1;
    door.emptied.notify_one();
}

struct Shut(Arc<Door>);

impl Drop for Shut {
    fn drop(&mut self) {
        // The last task of a small job ends sooner than this thread could sleep and wake.
        for _ in 0..200 {
            let mut room = self.0.room.lock();
            room.work = None;
            if room.inside == 0 {
                return;
            }
            drop(room);
            (0..8).for_each(|_| std::hint::spin_loop());
        }
        self.0.emptied.wait_while(&mut self.0.room.lock(), |room| room.inside > 0);
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn no_helper_outlives_the_call_even_if_the_caller_panics() {
        let crew = Crew::new(4).unwrap();
        let (all_in, finished) = (Barrier::new(4), Box::new(Mutex::new(0)));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            crew.run(3, &|| {
                all_in.wait();
                assert!(IS_HELPER.get());
                std::thread::sleep(std::time::Duration::from_millis(20));
                *finished.lock() += 1;
            });
        }));
        assert!(outcome.is_err());
        assert_eq!(*finished.lock(), 3);
    }

    #[test]
    fn late_helpers_never_see_the_work() {
        let crew = Crew::new(3).unwrap();
        for _ in 0..200 {
            let calls = Box::new(Mutex::new(0));
            crew.run(2, &|| *calls.lock() += 1);
            assert!((1..=3).contains(&calls.into_inner()));
        }
    }
}
