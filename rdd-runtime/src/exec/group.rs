//! The seam between one process and a cluster: all that hosts tell each other passes through here.

use crate::error::Result;

/// Sends a message to the host of the given rank. It blocks while that host is behind, and may be
/// called from several threads at once.
pub(crate) type Post<'a> = dyn Fn(usize, Vec<u8>) -> Result<()> + Sync + 'a;

/// The processes that run one program together.
pub(crate) trait Group: Send + Sync {
    /// This process's place, below `size`.
    fn rank(&self) -> usize;

    fn size(&self) -> usize;

    /// Every host calls this at the same step of the same job, which `tag` names. `produce` posts
    /// messages, and `consume` gets each one sent here, with its sender's rank, in the order that
    /// the sender posted them.
    ///
    /// All hosts get the same outcome: the failure of the lowest rank whose `produce` or `consume`
    /// failed, or else an error if the tags differ.
    fn exchange(
        &self,
        tag: u64,
        produce: &mut dyn FnMut(&Post<'_>) -> Result<()>,
        consume: &mut (dyn FnMut(usize, Vec<u8>) -> Result<()> + Send),
    ) -> Result<()>;

    /// Whether the next exchange is sure to fail, because a host is lost or has already failed it.
    /// Tasks poll this, so it is one atomic load.
    fn is_interrupted(&self) -> bool;

    /// Whether this host's own link to `rank` has failed.
    fn has_lost(&self, rank: usize) -> bool;
}

/// A group of one.
pub(crate) struct Alone;

impl Group for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn exchange(
        &self,
        _tag: u64,
        produce: &mut dyn FnMut(&Post<'_>) -> Result<()>,
        consume: &mut (dyn FnMut(usize, Vec<u8>) -> Result<()> + Send),
    ) -> Result<()> {
        let consume = parking_lot::Mutex::new(consume);
        produce(&|_, message| consume.lock()(0, message))
    }

    fn is_interrupted(&self) -> bool {
        false
    }

    fn has_lost(&self, _rank: usize) -> bool {
        false
    }
}
