//! A channel as timely sees it: one that never fails.
//!
//! Timely panics on any I/O error. So a failed write is dropped, and a failed read is reported to
//! the [`Shared`] state and then never returns.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::Arc;

use parking_lot::Mutex;
use timely::communication::allocator::zero_copy::stream::Stream;

use super::secure::{Channel, Reader, Writer};
use super::state::Shared;

/// Timely reads from one clone and writes to another, so neither lock is contended.
#[derive(Clone)]
pub(super) struct Link {
    peer: usize,
    reader: Arc<Mutex<Reader>>,
    writer: Arc<Mutex<Writer>>,
    socket: Arc<TcpStream>,
    shared: Arc<Shared>,
}

impl Link {
    pub(super) fn new(peer: usize, channel: Channel, shared: Arc<Shared>) -> Self {
        let Channel { reader, writer, socket } = channel;
        Self {
            peer,
            reader: Arc::new(reader.into()),
            writer: Arc::new(writer.into()),
            socket,
            shared,
        }
    }

    /// Makes the reads at both ends fail, and frees a blocked write.
    pub(super) fn hang_up(&self) {
        let _ = self.socket.shutdown(Shutdown::Both);
    }
}

/// Why a peer is lost, from the error that its channel gave.
pub(super) fn describe(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::WouldBlock | ErrorKind::TimedOut => "it stopped answering".to_owned(),
        ErrorKind::UnexpectedEof | ErrorKind::ConnectionReset | ErrorKind::BrokenPipe => {
            "it ended or closed the connection".to_owned()
        }
        _ => format!("the connection failed: {error}"),
    }
}

impl Read for Link {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.reader.lock().read(out).or_else(|error| {
            self.shared.link_failed(self.peer, &describe(&error));
            self.hang_up();
            loop {
                std::thread::park();
            }
        })
    }
}

impl Write for Link {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.lock().write(bytes).or_else(|_| {
            self.hang_up();
            Ok(bytes.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Link {
    fn try_clone(&self) -> io::Result<Self> {
        Ok(self.clone())
    }

    fn set_nonblocking(&self, nonblocking: bool) -> io::Result<()> {
        self.socket.set_nonblocking(nonblocking)
    }

    fn shutdown(&self, _: Shutdown) -> io::Result<()> {
        self.hang_up();
        Ok(())
    }
}
