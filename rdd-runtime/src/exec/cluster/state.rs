//! What hosts say to each other, and what this host has heard.
//!
//! One host's packets arrive in order, and no host starts an exchange until all have decided the
//! one before. So packets need no exchange number, and there is only ever one [`Round`].

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::settings::Settings;
use crate::error::ErrorKind;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Packet {
    /// A message, or a piece of a long one.
    Data {
        tag: u64,
        #[serde(with = "serde_bytes")]
        bytes: Vec<u8>,
        is_last: bool,
    },
    /// This much of the receiver's window is free again.
    Consumed(usize),
    /// The exchange is sure to fail, so there is no point in working on.
    Failing,
    Vote(Vote),
    /// The sender has every vote.
    Decided,
    /// The sender knows that a host is lost, for this reason.
    Lost(String),
    Heartbeat,
}

/// How an exchange went on one host.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Vote {
    pub(super) tag: u64,
    pub(super) failure: Option<(ErrorKind, String)>,
}

pub(super) struct Message {
    pub(super) from: usize,
    pub(super) tag: u64,
    pub(super) bytes: Vec<u8>,
}

/// The exchange that this host is in, or will enter next.
#[derive(Default)]
pub(super) struct Round {
    pub(super) inbox: VecDeque<Message>,
    pub(super) votes: Vec<(usize, Vote)>,
}

#[derive(Clone, Default)]
pub(super) struct Peer {
    /// The pieces so far of a long message.
    pieces: Vec<u8>,
    /// How much it has been sent and has not consumed.
    pub(super) in_flight: usize,
    /// How many exchanges it has decided.
    pub(super) decided: u64,
    /// It is lost, or knows that another is. Either way it needs nothing more from this host.
    pub(super) has_given_up: bool,
    has_failed_link: bool,
}

pub(super) struct State {
    pub(super) round: Round,
    pub(super) peers: Vec<Peer>,
    /// Timely's frontier: how many exchanges have delivered all their messages.
    pub(super) delivered: u64,
    /// The first loss that this host learned of. It is final.
    pub(super) loss: Option<String>,
}

pub(super) struct Shared {
    pub(super) settings: Arc<Settings>,
    state: Mutex<State>,
    changed: Condvar,
    /// Written only under the lock on `state`.
    interrupted: AtomicBool,
}

impl Shared {
    pub(super) fn new(settings: Arc<Settings>) -> Self {
        let peers = vec![Peer::default(); settings.hosts.len()];
        let state = State { round: Round::default(), peers, delivered: 0, loss: None };
        Self { settings, state: state.into(), changed: Condvar::new(), interrupted: false.into() }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    pub(super) fn loss(&self) -> Option<String> {
        self.state.lock().loss.clone()
    }

    pub(super) fn has_lost(&self, peer: usize) -> bool {
        self.state.lock().peers[peer].has_failed_link
    }

    pub(super) fn wait_until(&self, ready: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| !ready(state));
        state
    }

    /// Every host's vote in rank order, after which the next round begins. `None` after a loss.
    pub(super) fn await_votes(&self) -> Option<Vec<Vote>> {
        let is_complete = |state: &State| state.round.votes.len() == state.peers.len();
        let mut state = self.wait_until(|state| is_complete(state) || state.loss.is_some());
        is_complete(&state).then(|| {
            self.interrupted.store(state.loss.is_some(), Ordering::Relaxed);
            let mut votes = mem::take(&mut state.round).votes;
            votes.sort_by_key(|&(rank, _)| rank);
            votes.into_iter().map(|(_, vote)| vote).collect()
        })
    }

    pub(super) fn receive(&self, from: usize, packet: Packet) {
        self.change(|state| {
            let peer = &mut state.peers[from];
            match packet {
                Packet::Data { tag, bytes, is_last } => {
                    if peer.pieces.is_empty() {
                        peer.pieces = bytes;
                    } else {
                        peer.pieces.extend(bytes);
                    }
                    if is_last {
                        let bytes = mem::take(&mut peer.pieces);
                        state.round.inbox.push_back(Message { from, tag, bytes });
                    }
                }
                Packet::Consumed(cost) => peer.in_flight -= cost,
                Packet::Failing => self.interrupted.store(true, Ordering::Relaxed),
                Packet::Vote(vote) => state.round.votes.push((from, vote)),
                Packet::Decided => peer.decided += 1,
                Packet::Lost(reason) => self.give_up(state, from, reason),
                Packet::Heartbeat => {}
            }
        });
    }

    pub(super) fn set_delivered(&self, exchanges: u64) {
        self.change(|state| state.delivered = exchanges);
    }

    pub(super) fn link_failed(&self, peer: usize, why: &str) {
        let reason = format!(
            "lost {}: {why} (as host {} saw it)",
            self.settings.name(peer),
            self.settings.rank
        );
        self.change(|state| {
            state.peers[peer].has_failed_link = true;
            self.give_up(state, peer, reason);
        });
    }

    fn give_up(&self, state: &mut State, peer: usize, reason: String) {
        state.peers[peer].has_given_up = true;
        state.loss.get_or_insert(reason);
        self.interrupted.store(true, Ordering::Relaxed);
    }

    fn change(&self, edit: impl FnOnce(&mut State)) {
        edit(&mut self.state.lock());
        self.changed.notify_all();
    }
}
