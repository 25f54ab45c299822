//! Safe defaults for this machine.

use std::path::{Path, PathBuf};

use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

pub(crate) fn default_threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Half of what the machine and this process's cgroup allow. The rest is for the program's own
/// data, results and the allocator's slack.
pub(crate) fn default_memory_limit() -> usize {
    let allowed = allowed_memory().unwrap_or(2 << 30);
    usize::try_from(allowed / 2).unwrap_or(usize::MAX / 4)
}

fn allowed_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own_cgroup = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid).and_then(Process::cgroup_limits)
    });
    let cgroups = [own_cgroup, system.cgroup_limits()].into_iter().flatten();
    let limits = cgroups.map(|limits| limits.total_memory).chain([system.total_memory()]);
    limits.filter(|&bytes| bytes > 0).min()
}

/// The first usual place that is on a disk, since a spill to memory frees nothing.
pub(crate) fn default_spill_dir() -> PathBuf {
    let usual = [std::env::temp_dir(), "/var/tmp".into()];
    usual.into_iter().find(|dir| is_on_disk(dir)).unwrap_or_else(|| ".".into())
}

#[cfg(target_os = "linux")]
fn is_on_disk(dir: &Path) -> bool {
    const TMPFS: u32 = 0x0102_1994;
    const RAMFS: u32 = 0x8584_58F6;
    rustix::fs::statfs(dir).is_ok_and(|fs| !matches!(fs.f_type as u32, TMPFS | RAMFS))
}

#[cfg(not(target_os = "linux"))]
fn is_on_disk(dir: &Path) -> bool {
    dir.is_dir()
}
