//! A TCP connection that the Noise protocol authenticates and encrypts with the shared secret.
//!
//! On the wire, each Noise message follows its length as two bytes.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use snow::resolvers::{DefaultResolver, FallbackResolver, RingResolver};
use snow::{Builder, StatelessTransportState};

const PROTOCOL: &str = "Noise_NNpsk0_25519_AESGCM_SHA256";
const LONGEST_MESSAGE: usize = u16::MAX as usize;
const TAG_BYTES: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Role {
    Dialer,
    Listener,
}

/// Each direction counts its own messages, so the two halves share no lock.
pub(super) struct Channel {
    pub(super) reader: Reader,
    pub(super) writer: Writer,
    pub(super) socket: Arc<TcpStream>,
}

impl Channel {
    /// A listener knows that the dialer is no replay only once it has read from the channel.
    pub(super) fn open(socket: TcpStream, role: Role, key: &[u8; 32]) -> io::Result<Self> {
        let mut wire = Wire { socket: Arc::new(socket), buffer: vec![0; 2 + LONGEST_MESSAGE] };
        let keys = Arc::new(handshake(&mut wire, role, key)?);
        Ok(Self {
            socket: wire.socket.clone(),
            writer: Writer { wire: wire.clone(), keys: keys.clone(), nonce: 0 },
            reader: Reader { wire, keys, nonce: 0, plain: vec![0; LONGEST_MESSAGE], unread: 0..0 },
        })
    }
}

fn handshake(wire: &mut Wire, role: Role, key: &[u8; 32]) -> io::Result<StatelessTransportState> {
    let resolver = FallbackResolver::new(Box::new(RingResolver), Box::new(DefaultResolver));
    let builder = Builder::with_resolver(PROTOCOL.parse().map_err(invalid)?, Box::new(resolver));
    let builder = builder.psk(0, key).map_err(invalid)?;
    let mut state = match role {
        Role::Dialer => builder.build_initiator(),
        Role::Listener => builder.build_responder(),
    }
    .map_err(invalid)?;
    while !state.is_handshake_finished() {
        if state.is_my_turn() {
            wire.send(|out| state.write_message(&[], out))?;
        } else {
            state.read_message(wire.receive()?, &mut []).map_err(invalid)?;
        }
    }
    state.into_stateless_transport_mode().map_err(invalid)
}

fn invalid(error: snow::Error) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, error.to_string())
}

#[derive(Clone)]
struct Wire {
    socket: Arc<TcpStream>,
    buffer: Vec<u8>,
}

impl Wire {
    fn send(
        &mut self,
        fill: impl FnOnce(&mut [u8]) -> Result<usize, snow::Error>,
    ) -> io::Result<()> {
        let len = fill(&mut self.buffer[2..]).map_err(invalid)?;
        self.buffer[..2].copy_from_slice(&(len as u16).to_be_bytes());
        (&*self.socket).write_all(&self.buffer[..2 + len])
    }

    fn receive(&mut self) -> io::Result<&[u8]> {
        let mut len = [0; 2];
        (&*self.socket).read_exact(&mut len)?;
        let message = &mut self.buffer[..u16::from_be_bytes(len).into()];
        (&*self.socket).read_exact(message)?;
        Ok(message)
    }
}

/// The end of the connection is an error, never an empty read.
pub(super) struct Reader {
    wire: Wire,
    keys: Arc<StatelessTransportState>,
    nonce: u64,
    plain: Vec<u8>,
    unread: std::ops::Range<usize>,
}

impl Reader {
    fn decrypt(
        wire: &mut Wire,
        keys: &StatelessTransportState,
        nonce: &mut u64,
        out: &mut [u8],
    ) -> io::Result<usize> {
        let len = keys.read_message(*nonce, wire.receive()?, out).map_err(invalid)?;
        *nonce += 1;
        Ok(len)
    }
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            if out.len() >= LONGEST_MESSAGE {
                return Self::decrypt(&mut self.wire, &self.keys, &mut self.nonce, out);
            }
            self.unread =
                0..Self::decrypt(&mut self.wire, &self.keys, &mut self.nonce, &mut self.plain)?;
        }
        let len = (&self.plain[self.unread.clone()]).read(out)?;
        self.unread.start += len;
        Ok(len)
    }
}

pub(super) struct Writer {
    wire: Wire,
    keys: Arc<StatelessTransportState>,
    nonce: u64,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(LONGEST_MESSAGE - TAG_BYTES)];
        if !bytes.is_empty() {
            // Counted before the send, which may fail: a nonce must never serve twice.
            let nonce = self.nonce;
            self.nonce += 1;
            self.wire.send(|out| self.keys.write_message(nonce, bytes, out))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
