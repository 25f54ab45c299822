//! Who the hosts are, and what they must have in common.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::net::SocketAddr;
use std::time::Duration;

use ring::digest::{Context, Digest, SHA256, digest};

use crate::error::{Error, ErrorKind, Result};

/// Whoever records a handshake can try guesses at leisure, so a short secret protects nothing.
const SHORTEST_SECRET: usize = 16;
const DEFAULT_START_SECONDS: u32 = 60;
const SILENCE_LIMIT: Duration = Duration::from_secs(10);

pub(super) struct Settings {
    pub(super) hosts: Vec<String>,
    pub(super) rank: usize,
    pub(super) key: [u8; 32],
    /// A digest of the executable.
    pub(super) program: [u8; 32],
    pub(super) start_timeout: Duration,
    /// How long a host may send nothing, not even a heartbeat, before it counts as lost.
    pub(super) silence_limit: Duration,
}

impl Settings {
    pub(super) fn from_env() -> Result<Self> {
        let program = program_digest().map_err(|cause| {
            Error::caused_by(
                ErrorKind::Io,
                "cannot read this program to compare it with the other hosts'",
                cause,
            )
        })?;
        Self::parse(|name| std::env::var(name).ok(), program)
    }

    pub(super) fn parse(
        variable: impl Fn(&str) -> Option<String>,
        program: [u8; 32],
    ) -> Result<Self> {
        let hosts = parse_hosts(&variable("RDD_HOSTS").unwrap_or_default())?;
        let rank = variable("RDD_RANK").and_then(|rank| rank.trim().parse().ok());
        let rank = rank.filter(|&rank| rank < hosts.len()).ok_or_else(|| {
            Error::argument(format_args!(
                "RDD_RANK must be this process's place in RDD_HOSTS, from 0 to {}",
                hosts.len() - 1
            ))
        })?;
        let secret = variable("RDD_SECRET").unwrap_or_default();
        let secret = secret.trim();
        if secret.len() < SHORTEST_SECRET {
            return Err(Error::argument(format_args!(
                "a cluster needs RDD_SECRET: the same {SHORTEST_SECRET} or more random characters \
                 on every host, such as the output of `openssl rand -hex 32`"
            )));
        }
        let start_seconds = match variable("RDD_START_TIMEOUT") {
            None => DEFAULT_START_SECONDS,
            Some(text) => {
                text.trim().parse().ok().filter(|&seconds| seconds > 0).ok_or_else(|| {
                    Error::argument(format_args!(
                        "RDD_START_TIMEOUT must be a number of seconds from 1 up, not `{text}`"
                    ))
                })?
            }
        };
        Ok(Self {
            hosts,
            rank,
            key: to_array(digest(&SHA256, secret.as_bytes())),
            program,
            start_timeout: Duration::from_secs(start_seconds.into()),
            silence_limit: SILENCE_LIMIT,
        })
    }

    /// How messages name a host.
    pub(super) fn name(&self, rank: usize) -> String {
        format!("host {rank} ({})", self.hosts[rank])
    }

    pub(super) fn hosts_digest(&self) -> [u8; 32] {
        to_array(digest(&SHA256, self.hosts.join(",").as_bytes()))
    }
}

fn parse_hosts(list: &str) -> Result<Vec<String>> {
    let mut hosts = Vec::new();
    for host in list.split(',').map(|host| host.trim().to_owned()) {
        let has_port = |(name, port): (&str, &str)| {
            !name.is_empty() && port.parse::<u16>().is_ok_and(|port| port > 0)
        };
        let fault = if !host.rsplit_once(':').is_some_and(has_port) {
            "is not `host:port`"
        } else if host.parse::<SocketAddr>().is_ok_and(|address| address.ip().is_unspecified()) {
            "is not the address of one host"
        } else if hosts.contains(&host) {
            "is listed twice"
        } else {
            hosts.push(host);
            continue;
        };
        return Err(Error::argument(format_args!("`{host}` in RDD_HOSTS {fault}")));
    }
    Ok(hosts)
}

fn program_digest() -> io::Result<[u8; 32]> {
    let mut program = BufReader::with_capacity(1 << 16, File::open(std::env::current_exe()?)?);
    let mut context = Context::new(&SHA256);
    while let bytes @ [_, ..] = program.fill_buf()? {
        context.update(bytes);
        let len = bytes.len();
        program.consume(len);
    }
    Ok(to_array(context.finish()))
}

fn to_array(digest: Digest) -> [u8; 32] {
    digest.as_ref().try_into().expect("SHA-256 gives 32 bytes")
}
