//! Talk between hosts. Every host must make the same calls in the same order, outside any task.

use std::fmt::Display;
use std::hash::Hash;
use std::sync::atomic::Ordering::Relaxed;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Job;
use crate::error::{Error, ErrorKind, Result, catch};
use crate::exec::group::{Alone, Group, Post};
use crate::exec::observer::Work;
use crate::record::codec;
use crate::record::hash::hash;

impl Job {
    pub(super) fn group(&self) -> &dyn Group {
        if self.is_nested { &Alone } else { &*self.context.0.group }
    }

    #[inline]
    pub(crate) fn is_distributed(&self) -> bool {
        cfg!(feature = "cluster") && self.group().size() > 1
    }

    pub(crate) fn rank(&self) -> usize {
        self.group().rank()
    }

    pub(crate) fn hosts(&self) -> usize {
        self.group().size()
    }

    pub(crate) fn host_of(&self, partition: usize) -> usize {
        if self.is_distributed() { partition % self.hosts() } else { 0 }
    }

    pub(crate) fn is_here(&self, partition: usize) -> bool {
        !self.is_distributed() || self.host_of(partition) == self.rank()
    }

    /// Makes the next exchange fail unless every host has noted the same `value`.
    pub(crate) fn note(&self, value: impl Hash) {
        if self.is_distributed() {
            self.course.store(hash(&(self.course.load(Relaxed), value)), Relaxed);
        }
    }

    pub(crate) fn exchange(
        &self,
        produce: &mut dyn FnMut(&Post<'_>) -> Result<()>,
        consume: &mut (dyn FnMut(usize, Vec<u8>) -> Result<()> + Send),
    ) -> Result<()> {
        self.note(self.plan());
        let tag = self.course.load(Relaxed);
        let mut counted = |post: &Post<'_>| {
            produce(&|host, message| {
                self.meter.count_sent(if host == self.rank() { 0 } else { message.len() });
                post(host, message)
            })
        };
        let exchange = || {
            self.group().exchange(tag, &mut |post| catch(|| counted(post)), &mut |from, message| {
                catch(|| consume(from, message)).inspect(|()| self.meter.charge_helper())
            })
        };
        let outcome = match self.is_distributed() {
            true => self.meter.task(exchange, || Work::Step("exchanging with other hosts")),
            false => catch(exchange),
        };
        outcome.inspect_err(|_| self.has_failed_everywhere.store(true, Relaxed))
    }

    /// Returns once every host has come this far.
    pub(crate) fn barrier(&self) -> Result<()> {
        if self.is_distributed() {
            self.exchange(&mut |_| Ok(()), &mut |_, _| Ok(()))
        } else {
            Ok(())
        }
    }

    /// The items of all hosts, in order of rank.
    pub(crate) fn all_gather<T: Serialize + DeserializeOwned>(
        &self,
        mine: Vec<T>,
    ) -> Result<Vec<T>> {
        if !self.is_distributed() {
            return Ok(mine);
        }
        codec::check_round_trip(&mine[..mine.len().min(1)])?;
        let mut bytes = Vec::new();
        codec::encode(&mine, &mut bytes)?;
        let mut all = Vec::new();
        self.all_gather_bytes(&bytes)?
            .iter()
            .try_for_each(|bytes| codec::decode(bytes, &mut all))?;
        Ok(all)
    }

    fn all_gather_bytes(&self, mine: &[u8]) -> Result<Vec<Vec<u8>>> {
        let mut all = vec![Vec::new(); self.hosts()];
        self.exchange(
            &mut |post| (0..self.hosts()).try_for_each(|host| post(host, mine.to_vec())),
            &mut |from, message| {
                all[from] = message;
                Ok(())
            },
        )?;
        Ok(all)
    }

    /// Fails unless `digest` gives the same on every host. One machine never calls it.
    pub(crate) fn agree(
        &self,
        what: impl Display,
        digest: impl FnOnce() -> Result<u64>,
    ) -> Result<()> {
        let Some(other) = self.dissenter(digest)? else { return Ok(()) };
        Err(Error::new(ErrorKind::Cluster, format_args!("hosts 0 and {other} differ in {what}")))
    }

    /// The first host whose `digest` is not that of host 0.
    pub(crate) fn dissenter(&self, digest: impl FnOnce() -> Result<u64>) -> Result<Option<usize>> {
        if !self.is_distributed() {
            return Ok(None);
        }
        let digests = self.all_gather(vec![digest()?])?;
        Ok(digests.iter().position(|digest| *digest != digests[0]))
    }
}
