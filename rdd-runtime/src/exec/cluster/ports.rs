//! Loopback ports for hosts that are yet to start.

use std::io;
use std::net::{Ipv4Addr, TcpListener, TcpStream};

/// Ports that a host may listen on, and that the system gives to nobody else while this lives.
///
/// A port that is only found free can go to any program's next socket before its host starts. So
/// each keeps an idle connection, which a new listener tolerates as a restarted server does.
pub struct ReservedPorts {
    /// As in `RDD_HOSTS`.
    pub addresses: Vec<String>,
    _connections: Vec<[TcpStream; 2]>,
}

impl ReservedPorts {
    pub fn new(count: usize) -> io::Result<Self> {
        let reserve = |_| {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            let address = listener.local_addr()?;
            Ok((address.to_string(), [TcpStream::connect(address)?, listener.accept()?.0]))
        };
        let (addresses, _connections) = (0..count).map(reserve).collect::<io::Result<_>>()?;
        Ok(Self { addresses, _connections })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_listener_that_names_a_reserved_port_gets_it() {
        let ports = ReservedPorts::new(32).unwrap();
        // Were the ports merely free, dozens of these would land on one.
        for _ in 0..10_000 {
            let given = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
            assert!(!ports.addresses.contains(&given.to_string()));
        }
        for address in &ports.addresses {
            TcpListener::bind(address).unwrap();
        }
    }
}
