#[cfg(feature = "cluster")]
pub(crate) mod cluster;
pub(crate) mod group;
