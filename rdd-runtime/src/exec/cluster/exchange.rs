//! One exchange, in three steps.
//!
//! 1. Every host posts and consumes, until timely says that all messages have arrived.
//! 2. Every host votes: it tells all the others its tag and its failure, if any. The outcome follows
//!    from the full set of votes, so a host that has left can never pass for one with no data.
//! 3. Every host waits until the others have the outcome, or know of the loss. After that it may
//!    exit at once, and no other will blame it.

use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

use super::mesh;
use super::pump::Pump;
use super::settings::Settings;
use super::state::{Message, Packet, Shared, State, Vote};
use crate::error::{Error, ErrorKind, Result, catch};
use crate::exec::group::{Group, Post};

/// How much a host may have posted that is not yet consumed. It is split evenly among the hosts, so
/// it also bounds what waits at a slow one. One more message for each host may go over it.
pub(super) const WINDOW_BYTES: usize = 8 << 20;
/// What a message takes of the window besides its bytes, so that empty ones are bounded too.
const MESSAGE_OVERHEAD: usize = 256;

type Consume<'a> = dyn FnMut(usize, Vec<u8>) -> Result<()> + Send + 'a;

pub(super) struct Cluster {
    shared: Arc<Shared>,
    pump: Pump,
    /// How many exchanges have begun. Locked while one runs.
    begun: Mutex<u64>,
}

impl Cluster {
    pub(super) fn join(settings: Settings) -> Result<Self> {
        let settings = Arc::new(settings);
        let channels = mesh::connect(&settings)?;
        let shared = Arc::new(Shared::new(settings));
        Ok(Self { pump: Pump::start(channels, shared.clone())?, shared, begun: Mutex::new(0) })
    }

    fn tell_all(&self, packet: &Packet) {
        (0..self.size()).for_each(|to| self.pump.send(to, packet.clone()));
    }

    fn post(&self, to: usize, tag: u64, bytes: Vec<u8>) -> Result<()> {
        let has_room = |state: &State| state.peers[to].in_flight < WINDOW_BYTES / self.size();
        let mut state = self.shared.wait_until(|state| self.is_interrupted() || has_room(state));
        if self.is_interrupted() {
            return Err(Error::stopped());
        }
        state.peers[to].in_flight += bytes.len() + MESSAGE_OVERHEAD;
        drop(state);
        self.pump.post(to, tag, bytes);
        Ok(())
    }

    /// The next message of exchange `number`, or `None` at its end or after a loss.
    fn next_message(&self, number: u64) -> Option<Message> {
        let mut state = self.shared.wait_until(|state| {
            !state.round.inbox.is_empty() || state.delivered >= number || state.loss.is_some()
        });
        state.round.inbox.pop_front()
    }

    /// After a failure it goes on taking messages, and drops them.
    fn consume_all(&self, number: u64, tag: u64, consume: &mut Consume<'_>) -> Result<()> {
        let mut outcome = Ok(());
        while let Some(message) = self.next_message(number) {
            let Message { from, tag: their_tag, bytes } = message;
            let cost = bytes.len() + MESSAGE_OVERHEAD;
            if outcome.is_ok() {
                outcome = self.attempt(|| {
                    // The votes will show that the tags differ.
                    if their_tag == tag { consume(from, bytes) } else { Err(Error::stopped()) }
                });
            }
            self.pump.send(from, Packet::Consumed(cost));
        }
        outcome
    }

    /// Runs `work`, and tells every host at once if it fails.
    fn attempt(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        catch(work).inspect_err(|_| self.tell_all(&Packet::Failing))
    }

    /// Posts and consumes side by side, and gives this host's failure.
    fn transfer(
        &self,
        number: u64,
        tag: u64,
        produce: &mut dyn FnMut(&Post<'_>) -> Result<()>,
        consume: &mut Consume<'_>,
    ) -> Option<Error> {
        thread::scope(|scope| {
            // Not on the context's pool, whose every thread may be waiting to post.
            let consumer = scope.spawn(|| self.consume_all(number, tag, consume));
            let produced = self.attempt(|| produce(&|to, bytes| self.post(to, tag, bytes)));
            self.pump.finish_posting();
            let consumed = consumer.join().unwrap_or_else(|payload| Err(Error::panic(&*payload)));
            [produced, consumed].into_iter().filter_map(Result::err).min_by_key(Error::is_stop)
        })
    }

    /// The same on every host, but that one keeps its own error, with its source.
    fn decide(&self, votes: &[Vote], own_failure: Option<Error>) -> Result<()> {
        let mut failures = votes
            .iter()
            .enumerate()
            .filter_map(|(rank, vote)| Some((rank, vote.failure.as_ref()?)));
        if let Some((rank, (kind, message))) =
            failures.find(|(_, (kind, _))| *kind != ErrorKind::Stopped)
        {
            let own_failure = own_failure.filter(|_| rank == self.rank());
            return Err(own_failure.unwrap_or_else(|| Error::new(*kind, message)));
        }
        if let Some(odd) = votes.iter().position(|vote| vote.tag != votes[0].tag) {
            let [first, odd] = [0, odd].map(|rank| self.shared.settings.name(rank));
            return Err(Error::new(
                ErrorKind::Cluster,
                format_args!(
                    "{first} and {odd} are running different pipelines, or the same one with \
                     different partitions; every host must run the same ones in the same order"
                ),
            ));
        }
        if votes.iter().any(|vote| vote.failure.is_some()) { Err(Error::stopped()) } else { Ok(()) }
    }
}

impl Group for Cluster {
    fn rank(&self) -> usize {
        self.shared.settings.rank
    }

    fn size(&self) -> usize {
        self.shared.settings.hosts.len()
    }

    fn exchange(
        &self,
        tag: u64,
        produce: &mut dyn FnMut(&Post<'_>) -> Result<()>,
        consume: &mut Consume<'_>,
    ) -> Result<()> {
        let mut begun = self.begun.try_lock().ok_or_else(|| {
            Error::new(ErrorKind::Cluster, "on a cluster, a process runs one pipeline at a time")
        })?;
        *begun += 1;
        let number = *begun;

        let mut outcome = None;
        if self.shared.loss().is_none() {
            let own_failure = self.transfer(number, tag, produce, consume);
            // After a loss some messages may be missing here, and a vote would deny it.
            if self.shared.loss().is_none() {
                let failure = own_failure.as_ref().map(|error| (error.kind(), error.to_string()));
                self.tell_all(&Packet::Vote(Vote { tag, failure }));
                outcome = self.shared.await_votes().map(|votes| self.decide(&votes, own_failure));
            }
        }
        match outcome {
            Some(_) => self.tell_all(&Packet::Decided),
            None => self.pump.wake(),
        }

        let state = self.shared.wait_until(|state| {
            let mut others =
                state.peers.iter().enumerate().filter(|&(rank, _)| rank != self.rank());
            // A peer with an outcome that this host lacks goes on, so it must hear of the loss.
            others
                .all(|(_, peer)| peer.has_given_up || (outcome.is_some() && peer.decided >= number))
        });
        outcome.unwrap_or_else(|| {
            Err(Error::new(ErrorKind::Cluster, state.loss.as_deref().unwrap_or_default()))
        })
    }

    fn is_interrupted(&self) -> bool {
        self.shared.is_interrupted()
    }

    fn has_lost(&self, rank: usize) -> bool {
        self.shared.has_lost(rank)
    }
}
