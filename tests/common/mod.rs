//! The contexts that the suites run on.

use rdd_runtime::RddContext;

/// One thread, several, and several under a limit so small that everything spills. With
/// `RDD_HOSTS` set, each is also this process's part of a cluster.
pub(crate) fn contexts() -> Vec<RddContext> {
    let settings = [(1, 1 << 30), (3, 1 << 30), (2, 1)];
    let context =
        |(threads, limit)| RddContext::builder().threads(threads).memory_limit(limit).build();
    settings.into_iter().map(|setting| context(setting).expect("the settings are valid")).collect()
}
