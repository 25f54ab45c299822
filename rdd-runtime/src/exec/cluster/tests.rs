//! The transport, with each host a thread and real sockets between them.

use std::error::Error as _;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use super::exchange::WINDOW_BYTES;
use super::ports::ReservedPorts;
use super::secure::{Channel, Role};
use super::*;
use crate::error::{Error, ErrorKind};

fn free_hosts(size: usize) -> ReservedPorts {
    ReservedPorts::new(size).unwrap()
}

fn settings(hosts: &ReservedPorts, rank: usize) -> Settings {
    let (start_timeout, silence_limit) = (Duration::from_secs(30), Duration::from_secs(10));
    Settings {
        hosts: hosts.addresses.clone(),
        rank,
        key: [1; 32],
        program: [2; 32],
        start_timeout,
        silence_limit,
    }
}

fn impatient(hosts: &ReservedPorts, rank: usize) -> Settings {
    Settings { start_timeout: Duration::from_secs(1), ..settings(hosts, rank) }
}

fn on_ranks<T: Send>(size: usize, host: impl Fn(usize) -> T + Sync) -> Vec<T> {
    thread::scope(|scope| {
        let host = &host;
        let threads: Vec<_> = (0..size).map(|rank| scope.spawn(move || host(rank))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn on_cluster<T: Send>(size: usize, host: impl Fn(Cluster) -> T + Sync) -> Vec<T> {
    let hosts = free_hosts(size);
    on_ranks(size, |rank| host(Cluster::join(settings(&hosts, rank)).unwrap()))
}

fn end_with(cluster: &Cluster, tag: u64, outcome: Result<()>) -> Result<()> {
    cluster.exchange(tag, &mut |_| outcome.clone(), &mut |_, _| Ok(()))
}

/// Posts to everyone until told to stop.
fn flood(
    cluster: &Cluster,
    tag: u64,
    mut consume: impl FnMut() -> Result<()> + Send,
) -> Result<()> {
    let mut hosts = (0..cluster.size()).cycle();
    cluster.exchange(
        tag,
        &mut |post| hosts.try_for_each(|to| post(to, vec![0; 1 << 16])),
        &mut |_, _| consume(),
    )
}

fn wait_for(condition: impl Fn() -> bool) {
    while !condition() {
        thread::sleep(Duration::from_millis(2));
    }
}

#[test]
fn messages_arrive_whole_and_in_order() {
    fn messages(round: u64, from: usize, to: usize) -> Vec<Vec<u8>> {
        let mut rng = fastrand::Rng::with_seed(round * 100 + (from * 10 + to) as u64);
        let mut lengths: Vec<_> =
            (0..rng.usize(..6)).map(|_| rng.usize(..1 << (round % 18))).collect();
        if round == 7 && from == 0 {
            lengths.extend([WINDOW_BYTES + 1, 0]);
        }
        let pattern: Vec<u8> = (0..251).map(|_| rng.u8(..)).collect();
        lengths.into_iter().map(|len| pattern.repeat(len / 251 + 1)[..len].to_vec()).collect()
    }
    for size in 1..=3 {
        on_cluster(size, |cluster| {
            let rank = cluster.rank();
            for round in 0..40 {
                let mut received = vec![Vec::new(); size];
                let send = |post: &crate::exec::group::Post<'_>| {
                    let send_to = |to| {
                        messages(round, rank, to).into_iter().try_for_each(|bytes| post(to, bytes))
                    };
                    on_ranks(size, send_to).into_iter().collect()
                };
                let mut keep = |from: usize, bytes| {
                    received[from].push(bytes);
                    Ok(())
                };
                cluster.exchange(round, &mut { send }, &mut keep).unwrap();
                assert!((0..size).all(|from| received[from] == messages(round, from, rank)));
            }
        });
    }
}

/// Host 0 has finished posting, so its packets have a later timestamp than those they arrive among.
#[test]
fn order_holds_where_timestamps_mix() {
    const COUNT: u32 = 8000;
    on_cluster(3, |cluster| {
        let count = if cluster.rank() == 0 { 0 } else { COUNT };
        let mut received = vec![Vec::new(); 3];
        let outcome = cluster.exchange(
            0,
            &mut |post| {
                (0..3 * count).try_for_each(|n| {
                    thread::yield_now();
                    post(n as usize % 3, (n / 3).to_le_bytes().to_vec())
                })
            },
            &mut |from, bytes| {
                received[from].push(u32::from_le_bytes(bytes.try_into().unwrap()));
                Ok(())
            },
        );
        outcome.unwrap();
        assert!(received[1..].iter().all(|numbers| numbers.iter().copied().eq(0..COUNT)));
    });
}

#[test]
fn the_lowest_real_failure_is_everyones_and_the_next_exchange_runs() {
    on_cluster(3, |cluster| {
        let rank = cluster.rank();
        let own = match rank {
            0 => Error::stopped(),
            _ => Error::caused_by(ErrorKind::Function, rank, "no good"),
        };
        let error = end_with(&cluster, rank as u64, Err(own)).unwrap_err();
        assert_eq!((error.kind(), error.to_string().as_str()), (ErrorKind::Function, "1: no good"));
        assert_eq!(error.source().is_some(), rank == 1);
        end_with(&cluster, 0, Ok(())).unwrap();
    });
}

#[test]
fn a_panic_in_consume_stops_every_producer() {
    on_cluster(3, |cluster| {
        let error =
            flood(&cluster, 0, || if cluster.rank() == 2 { panic!("full") } else { Ok(()) });
        assert_eq!(error.unwrap_err().to_string(), "panicked: full");
        end_with(&cluster, 0, Ok(())).unwrap();
    });
}

#[test]
fn a_failure_interrupts_hosts_that_have_not_entered_the_exchange() {
    on_cluster(3, |cluster| {
        let own = if cluster.rank() == 1 {
            Error::data("bad")
        } else {
            wait_for(|| cluster.is_interrupted());
            Error::stopped()
        };
        assert_eq!(end_with(&cluster, 0, Err(own)).unwrap_err().to_string(), "bad");
        assert!(!cluster.is_interrupted());
        end_with(&cluster, 0, Ok(())).unwrap();
    });
}

#[test]
fn hosts_at_different_steps_get_an_error_and_none_of_each_others_messages() {
    on_cluster(2, |cluster| {
        let rank = cluster.rank();
        let silent = end_with(&cluster, rank as u64, Ok(()));
        let talking = cluster.exchange(
            rank as u64,
            &mut |post| post(1 - rank, vec![1]),
            &mut |_, _| panic!(),
        );
        for outcome in [silent, talking] {
            assert!(outcome.unwrap_err().to_string().contains("different pipelines"));
        }
        end_with(&cluster, 0, Ok(())).unwrap();
    });
}

#[test]
fn a_slow_receiver_holds_the_sender_back() {
    const MESSAGE: usize = 1 << 18;
    let posted = AtomicUsize::new(0);
    on_cluster(2, |cluster| {
        let mut consumed = 0;
        let count = if cluster.rank() == 0 { 64 } else { 0 };
        let outcome = cluster.exchange(
            0,
            &mut |post| {
                (0..count).try_for_each(|_| {
                    post(1, vec![0; MESSAGE]).map(|()| _ = posted.fetch_add(MESSAGE, Relaxed))
                })
            },
            &mut |_, bytes| {
                thread::sleep(Duration::from_millis(5));
                assert!(posted.load(Relaxed) <= consumed + WINDOW_BYTES / 2 + MESSAGE);
                consumed += bytes.len();
                Ok(())
            },
        );
        outcome.unwrap();
        assert_eq!(consumed, cluster.rank() * 64 * MESSAGE);
    });
}

#[test]
fn a_host_that_leaves_is_named_by_all_from_then_on() {
    on_cluster(3, |cluster| {
        end_with(&cluster, 0, Ok(())).unwrap();
        if cluster.rank() != 1 {
            for outcome in [flood(&cluster, 1, || Ok(())), end_with(&cluster, 2, Ok(()))] {
                assert!(outcome.unwrap_err().to_string().starts_with("lost host 1 (127.0.0.1:"));
            }
            assert!(cluster.is_interrupted());
        }
    });
}

#[test]
fn a_silent_host_is_lost_but_a_busy_one_is_not() {
    let (hosts, done) = (free_hosts(3), Barrier::new(3));
    let quick =
        |hosts, rank| Settings { silence_limit: Duration::from_secs(2), ..settings(hosts, rank) };
    let outcomes = on_ranks(3, |rank| {
        if rank == 2 {
            let _channels = mesh::connect(&Arc::new(quick(&hosts, rank)));
            done.wait();
            return None;
        }
        let outcome = flood(&Cluster::join(quick(&hosts, rank)).unwrap(), 0, || Ok(()));
        done.wait();
        outcome.err()
    });
    for error in &outcomes[..2] {
        let message = error.as_ref().unwrap().to_string();
        assert!(
            message.starts_with("lost host 2") && message.contains("stopped answering"),
            "{message}"
        );
    }

    let hosts = free_hosts(2);
    on_ranks(2, |rank| {
        let cluster = Cluster::join(quick(&hosts, rank)).unwrap();
        thread::sleep(Duration::from_secs(3 * rank as u64));
        end_with(&cluster, 0, Ok(())).unwrap();
    });
}

#[test]
fn a_host_that_differs_is_refused_with_the_cause() {
    type Change = fn(&mut Settings);
    let changes: [(Change, &str); 3] = [
        (|settings| settings.key[0] += 1, "RDD_SECRET"),
        (|settings| settings.program[0] += 1, "different binary"),
        (|settings| settings.hosts.push("127.0.0.1:1".into()), "different RDD_HOSTS"),
    ];
    on_ranks(changes.len(), |case| {
        let ((change, cause), hosts) = (changes[case], free_hosts(2));
        on_ranks(2, |rank| {
            let mut settings = impatient(&hosts, rank);
            if rank == 1 {
                change(&mut settings);
            }
            let message = Cluster::join(settings).err().unwrap().to_string();
            assert!(
                message.contains(&hosts.addresses[1 - rank]) && message.contains(cause),
                "{message}"
            );
        });
    });
}

#[test]
fn nothing_readable_is_on_the_wire_and_a_changed_byte_is_noticed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let dialed = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let ends = [(dialed, Role::Dialer), (listener.accept().unwrap().0, Role::Listener)];
    let mut channels = on_ranks(2, |end| {
        Channel::open(ends[end].0.try_clone().unwrap(), ends[end].1, &[1; 32]).unwrap()
    });

    channels[0].writer.write_all(b"confidential").unwrap();
    let mut wire = [0; 2 + 12 + 16];
    (&*channels[1].socket).read_exact(&mut wire).unwrap();
    assert!(!wire.windows(12).any(|bytes| bytes == b"confidential"));
    wire[5] ^= 1;
    (&*channels[0].socket).write_all(&wire).unwrap();
    assert!(channels[1].reader.read(&mut [0; 12]).is_err());
}

#[test]
fn a_bad_setting_is_named() {
    let good =
        [("RDD_HOSTS", "a:1, [::1]:2"), ("RDD_RANK", "1"), ("RDD_SECRET", "0123456789abcdef\n")];
    let parse = |change: (&str, &str)| {
        let variable = |name: &str| {
            [change].iter().chain(&good).find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
        };
        Settings::parse(variable, [0; 32])
    };
    assert_eq!(parse(good[0]).unwrap().hosts, ["a:1", "[::1]:2"]);
    assert_eq!(parse(("RDD_SECRET", "0123456789abcdef")).unwrap().key, parse(good[0]).unwrap().key);
    for (name, values) in [
        ("RDD_HOSTS", &["", "a,b", "a:1,", "a:1,a:1", "a:1,b:0", "a:1,0.0.0.0:2"][..]),
        ("RDD_RANK", &["", "2", "-1"]),
        ("RDD_SECRET", &["", "short"]),
        ("RDD_START_TIMEOUT", &["0", "1m"]),
    ] {
        for value in values {
            let error = parse((name, value)).err().unwrap();
            assert!(
                error.kind() == ErrorKind::Argument && error.to_string().contains(name),
                "{error}"
            );
        }
    }
}
