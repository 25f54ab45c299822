//! The one timely worker of this process, on its own thread.
//!
//! One dataflow routes every packet to its host. Its timestamp counts the exchanges whose messages
//! a host has finished posting, so the frontier says when all of an exchange's have arrived. The
//! thread runs no user code, so heartbeats go on however busy the host is.

use std::sync::{Arc, mpsc};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use timely::communication::allocator::ProcessBuilder;
use timely::communication::allocator::zero_copy::initialize::initialize_networking_from_sockets;
use timely::communication::{Allocator, Hooks};
use timely::dataflow::operators::vec::Map;
use timely::dataflow::operators::{Exchange, Input, Probe};
use timely::worker::{Config, Worker};

use super::envelope::{Addresser, Envelope, InOrder};
use super::link::Link;
use super::secure::Channel;
use super::state::{Packet, Shared};
use crate::error::{Error, ErrorKind, Result};

/// Timely batches by count, and its buffers grow for good to fit the largest batch. So a step takes
/// in about this many bytes, and a longer message goes in pieces.
const STEP_BYTES: usize = 256 << 10;
const SPARE_BUFFERS: usize = 4;
const HEARTBEATS_PER_SILENCE_LIMIT: u32 = 20;

enum Command {
    Send(usize, Packet),
    Post { to: usize, tag: u64, bytes: Vec<u8> },
    FinishPosting,
}

/// The way to the worker. Dropping it closes every link.
pub(super) struct Pump {
    commands: mpsc::Sender<Command>,
    thread: Thread,
}

impl Pump {
    pub(super) fn start(channels: Vec<Option<Channel>>, shared: Arc<Shared>) -> Result<Self> {
        let cannot_start =
            |cause| Error::caused_by(ErrorKind::Cluster, "cannot start the network threads", cause);
        let links: Vec<_> = (channels.into_iter().enumerate())
            .map(|(peer, channel)| Some(Link::new(peer, channel?, shared.clone())))
            .collect();
        let hang_up = HangUp(links.iter().flatten().cloned().collect());
        let mut hooks = Hooks::default();
        hooks.refill.limit = Some(SPARE_BUFFERS);
        let local = ProcessBuilder::new_typed_vector(1, hooks.refill.clone(), None);
        let (mut builders, network_threads) =
            initialize_networking_from_sockets(local, links, shared.settings.rank, 1, hooks)
                .map_err(cannot_start)?;
        // Its `Drop` would wait for readers that never return.
        std::mem::forget(network_threads);

        let (commands, queue) = mpsc::channel();
        let work = move || {
            let allocator = Allocator::Tcp(builders.remove(0).build());
            let config = Config::default().idle_spin(Duration::ZERO);
            let mut worker = Worker::new(config, allocator, Some(Instant::now()));
            // Dropped before the worker, which would tell the others that all had gone well.
            let _hang_up = hang_up;
            run(&mut worker, &queue, &shared);
        };
        let thread = thread::Builder::new()
            .name("rdd-cluster".to_owned())
            .spawn(work)
            .map_err(cannot_start)?;
        Ok(Self { commands, thread: thread.thread().clone() })
    }

    pub(super) fn send(&self, to: usize, packet: Packet) {
        self.command(Command::Send(to, packet));
    }

    pub(super) fn post(&self, to: usize, tag: u64, bytes: Vec<u8>) {
        self.command(Command::Post { to, tag, bytes });
    }

    pub(super) fn finish_posting(&self) {
        self.command(Command::FinishPosting);
    }

    fn command(&self, command: Command) {
        // A worker that is gone has hung up, and that is reported as a loss.
        let _ = self.commands.send(command);
        self.wake();
    }

    /// Has the worker pass on a loss now, not at its next heartbeat.
    pub(super) fn wake(&self) {
        self.thread.unpark();
    }
}

struct HangUp(Vec<Link>);

impl Drop for HangUp {
    fn drop(&mut self) {
        self.0.iter().for_each(Link::hang_up);
    }
}

fn run(worker: &mut Worker, queue: &mpsc::Receiver<Command>, shared: &Arc<Shared>) {
    let (from, size) = (worker.index(), worker.peers());
    let (receiver, mut in_order) = (shared.clone(), InOrder::new(size));
    let (mut input, probe) = worker.dataflow::<u64, _, _>(|scope| {
        let (input, outgoing) = scope.new_input::<Vec<Envelope>>();
        // Flushing the input does not flush an exchange that follows it directly.
        let arrived = outgoing.map(|envelope| envelope).exchange(|envelope| envelope.to as u64);
        let received = arrived.map(move |envelope| {
            in_order.admit(envelope, |from, packet| receiver.receive(from, packet))
        });
        (input, received.probe().0)
    });
    let mut addresser = Addresser::new(from, size);

    let heartbeat = shared.settings.silence_limit / HEARTBEATS_PER_SILENCE_LIMIT;
    let (mut last_heartbeat, mut delivered, mut has_told_loss) = (Instant::now(), 0, false);
    loop {
        let mut taken = 0;
        while taken < STEP_BYTES {
            match queue.try_recv() {
                Ok(Command::Send(to, packet)) => input.send(addresser.address(to, packet)),
                Ok(Command::Post { to, tag, bytes })
                    if to == from || bytes.len() <= 8 * STEP_BYTES =>
                {
                    taken += bytes.len();
                    input.send(addresser.address(to, Packet::Data { tag, bytes, is_last: true }));
                }
                Ok(Command::Post { to, tag, bytes }) => {
                    let mut pieces = bytes.chunks(STEP_BYTES);
                    while let Some(piece) = pieces.next() {
                        let is_last = pieces.len() == 0;
                        input.send(
                            addresser
                                .address(to, Packet::Data { tag, bytes: piece.to_vec(), is_last }),
                        );
                        input.flush();
                        worker.step();
                    }
                }
                Ok(Command::FinishPosting) => input.advance_to(input.time() + 1),
                Err(mpsc::TryRecvError::Empty) => break,
                Err(mpsc::TryRecvError::Disconnected) => return,
            }
        }
        let mut tell_all = |packet: Packet| {
            (0..size).for_each(|to| input.send(addresser.address(to, packet.clone())))
        };
        if !has_told_loss && let Some(reason) = shared.loss() {
            has_told_loss = true;
            tell_all(Packet::Lost(reason));
        }
        if last_heartbeat.elapsed() >= heartbeat {
            last_heartbeat = Instant::now();
            tell_all(Packet::Heartbeat);
        }
        input.flush();
        let before = delivered;
        delivered = probe.with_frontier(|frontier| frontier.first().copied().unwrap_or(before));
        if delivered != before {
            shared.set_delivered(delivered);
        }
        worker.step_or_park(Some(if taken < STEP_BYTES { heartbeat } else { Duration::ZERO }));
    }
}
