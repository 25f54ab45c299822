//! Connects every pair of hosts before a deadline: each dials the ranks below its own.
//!
//! Whoever fails the handshake is refused and the wait goes on, so a stranger cannot end a job.
//! The port is closed once every host is in.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::link::describe;
use super::secure::{Channel, Role};
use super::settings::Settings;
use crate::error::{Error, ErrorKind, Result};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_DIAL_PAUSE: Duration = Duration::from_millis(500);

enum Event {
    Joined(usize, Box<Channel>),
    Unreachable(usize, io::Error),
    Refused(String),
}

/// A channel to each host by rank, with `None` for this one.
pub(super) fn connect(settings: &Arc<Settings>) -> Result<Vec<Option<Channel>>> {
    let deadline = Instant::now() + settings.start_timeout;
    let mut channels = gather(settings, deadline)?;
    // A host that has all its channels must not start timing the silence of one that has not.
    each(settings, &mut channels, |channel| channel.writer.write_all(&[0]))?;
    each(settings, &mut channels, |channel| {
        let left = deadline.saturating_duration_since(Instant::now());
        channel.socket.set_read_timeout(Some(left.max(HANDSHAKE_TIMEOUT)))?;
        channel.reader.read_exact(&mut [0])?;
        channel.socket.set_read_timeout(Some(settings.silence_limit))
    })?;
    Ok(channels)
}

/// Tries every channel, since the first to fail may only have given up on the real culprit.
fn each(
    settings: &Settings,
    channels: &mut [Option<Channel>],
    step: impl Fn(&mut Channel) -> io::Result<()>,
) -> Result<()> {
    let faults = channels.iter_mut().enumerate().filter_map(|(rank, channel)| {
        let error = step(channel.as_mut()?).err()?;
        Some(format!("{}: {}", settings.name(rank), describe(&error)))
    });
    match faults.collect::<Vec<_>>().join("; ") {
        faults if faults.is_empty() => Ok(()),
        faults => {
            Err(Error::new(ErrorKind::Cluster, format_args!("while starting, lost {faults}")))
        }
    }
}

fn gather(settings: &Arc<Settings>, deadline: Instant) -> Result<Vec<Option<Channel>>> {
    let listener = listen(&settings.hosts[settings.rank], deadline).map_err(|cause| {
        let name = settings.name(settings.rank);
        Error::caused_by(ErrorKind::Cluster, format_args!("cannot listen as {name}"), cause)
    })?;
    let (report, events) = mpsc::channel();
    for rank in 0..settings.rank {
        let (settings, report) = (settings.clone(), report.clone());
        thread::spawn(move || keep_dialing(&settings, rank, deadline, &report));
    }

    let mut channels: Vec<_> = settings.hosts.iter().map(|_| None).collect();
    let mut causes = vec![String::new(); channels.len()];
    let mut refusals = BTreeSet::new();
    while channels.iter().flatten().count() + 1 < channels.len() {
        if Instant::now() >= deadline {
            let absent = (0..channels.len())
                .filter(|&rank| rank != settings.rank && channels[rank].is_none());
            let absent: Vec<_> = absent.map(|rank| settings.name(rank) + &causes[rank]).collect();
            let refused: String = refusals.iter().map(|why| format!("; refused {why}")).collect();
            let (seconds, absent) = (settings.start_timeout.as_secs(), absent.join(", "));
            return Err(Error::new(
                ErrorKind::Cluster,
                format_args!("gave up after {seconds} s (RDD_START_TIMEOUT) on {absent}{refused}"),
            ));
        }
        if let Ok((socket, _)) = listener.accept() {
            let (settings, report) = (settings.clone(), report.clone());
            // With no thread to spare the connection is dropped, and a real host dials again.
            let _ = thread::Builder::new()
                .spawn(move || report.send(greet(&settings, socket, None)).is_ok());
        }
        match events.recv_timeout(ACCEPT_PAUSE) {
            Ok(Event::Joined(rank, channel)) => channels[rank] = Some(*channel),
            Ok(Event::Unreachable(rank, cause)) => causes[rank] = format!(": {cause}"),
            // Said at once, so that nobody sits out the deadline to learn of a mistake.
            Ok(Event::Refused(why)) if refusals.insert(why.clone()) => {
                eprintln!("rdd: refused {why}")
            }
            Ok(Event::Refused(_)) | Err(_) => {}
        }
    }
    Ok(channels)
}

fn listen(host: &str, deadline: Instant) -> io::Result<TcpListener> {
    // A container's own name may reach the name server after the container starts.
    let addresses: Vec<SocketAddr> = loop {
        match host.to_socket_addrs() {
            Err(_) if Instant::now() < deadline => thread::sleep(LONGEST_DIAL_PAUSE),
            found => break found?.collect(),
        }
    };
    let listener = TcpListener::bind(&addresses[..])?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

fn keep_dialing(settings: &Settings, rank: usize, deadline: Instant, report: &mpsc::Sender<Event>) {
    let mut pause = ACCEPT_PAUSE;
    while Instant::now() < deadline {
        let event = match dial(&settings.hosts[rank]) {
            Ok(socket) => greet(settings, socket, Some(rank)),
            Err(cause) => Event::Unreachable(rank, cause),
        };
        let joined = matches!(event, Event::Joined(..));
        if report.send(event).is_err() || joined {
            return;
        }
        thread::sleep(pause);
        pause = (2 * pause).min(LONGEST_DIAL_PAUSE);
    }
}

fn dial(host: &str) -> io::Result<TcpStream> {
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in host.to_socket_addrs()? {
        outcome = outcome.or_else(|_| TcpStream::connect_timeout(&address, HANDSHAKE_TIMEOUT));
    }
    outcome
}

/// Checks who is at the other end. `dialed` is the rank that should be, if this host called.
fn greet(settings: &Settings, socket: TcpStream, dialed: Option<usize>) -> Event {
    let who = dialed.map_or_else(|| "a process".to_owned(), |rank| settings.name(rank));
    let role = if dialed.is_some() { Role::Dialer } else { Role::Listener };
    let Ok((channel, theirs)) = introduce(settings, socket, role) else {
        return Event::Refused(format!("{who} that did not show the same RDD_SECRET"));
    };
    let rank_fits = match dialed {
        Some(rank) => theirs.rank == rank,
        None => (settings.rank + 1..settings.hosts.len()).contains(&theirs.rank),
    };
    let fault = if theirs.program != settings.program {
        "runs a different binary"
    } else if theirs.hosts != settings.hosts_digest() {
        "has a different RDD_HOSTS"
    } else if !rank_fits {
        "has the wrong RDD_RANK"
    } else {
        return Event::Joined(theirs.rank, Box::new(channel));
    };
    Event::Refused(format!("{who} that {fault}"))
}

/// What a host says of itself. The layout is fixed, so that any two binaries can compare it.
struct Introduction {
    program: [u8; 32],
    hosts: [u8; 32],
    rank: usize,
}

fn introduce(
    settings: &Settings,
    socket: TcpStream,
    role: Role,
) -> io::Result<(Channel, Introduction)> {
    socket.set_nonblocking(false)?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(HANDSHAKE_TIMEOUT))?;
    let mut channel = Channel::open(socket, role, &settings.key)?;
    let rank = (settings.rank as u32).to_le_bytes();
    channel.writer.write_all(&[&settings.program[..], &settings.hosts_digest(), &rank].concat())?;
    let (mut program, mut hosts, mut rank) = ([0; 32], [0; 32], [0; 4]);
    for field in [&mut program[..], &mut hosts, &mut rank] {
        channel.reader.read_exact(field)?;
    }
    Ok((channel, Introduction { program, hosts, rank: u32::from_le_bytes(rank) as usize }))
}
