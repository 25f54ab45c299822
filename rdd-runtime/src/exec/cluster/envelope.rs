//! Keeps one host's packets to another in order, which timely does not: its operators sort their
//! input by timestamp, and that sort is not stable.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::state::Packet;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Envelope {
    from: usize,
    pub(super) to: usize,
    /// How many packets have gone this way before.
    number: u64,
    packet: Packet,
}

pub(super) struct Addresser {
    from: usize,
    sent: Vec<u64>,
}

impl Addresser {
    pub(super) fn new(from: usize, hosts: usize) -> Self {
        Self { from, sent: vec![0; hosts] }
    }

    pub(super) fn address(&mut self, to: usize, packet: Packet) -> Envelope {
        let number = self.sent[to];
        self.sent[to] += 1;
        Envelope { from: self.from, to, number, packet }
    }
}

/// For each sender, the number that is due and the packets that came early.
pub(super) struct InOrder(Vec<(u64, BTreeMap<u64, Packet>)>);

impl InOrder {
    pub(super) fn new(hosts: usize) -> Self {
        Self(vec![Default::default(); hosts])
    }

    /// Gives `deliver` every packet that is now due, with its sender.
    pub(super) fn admit(&mut self, envelope: Envelope, deliver: impl Fn(usize, Packet)) {
        let (due, early) = &mut self.0[envelope.from];
        early.insert(envelope.number, envelope.packet);
        while let Some(packet) = early.remove(due) {
            *due += 1;
            deliver(envelope.from, packet);
        }
    }
}
