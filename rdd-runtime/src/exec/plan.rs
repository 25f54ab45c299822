//! A pipeline's stages, as the macro planned them.

/// What [`explain!`](crate::explain) gives: a pipeline's stages, worked out at compile time.
/// `Display` prints them.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Plan {
    pub(crate) file: &'static str,
    pub(crate) line: u32,
    pub(crate) shuffles: usize,
    pub(crate) stages: &'static [StagePlan],
    pub(crate) rewrites: &'static [&'static str],
}

/// A stage's operators in the order they run, and the earlier stages that it reads.
#[derive(Debug, Hash)]
pub struct StagePlan(pub &'static [Step], pub &'static [Link]);

/// An operator as written, its source line, and how many forks of the loop lie above it.
#[derive(Debug, Hash)]
pub struct Step(pub &'static str, pub u32, pub usize);

/// The number of the stage that items come from (stages count from 1), through which operator, and how.
#[derive(Debug, Hash)]
pub struct Link(pub usize, pub &'static str, pub Handoff);

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub enum Handoff {
    Shuffle,
    /// The items are stored or regrouped, but none changes partition by its key.
    InPlace,
}

pub const fn plan(
    (file, line): (&'static str, u32),
    shuffles: usize,
    stages: &'static [StagePlan],
    rewrites: &'static [&'static str],
) -> Plan {
    Plan { file, line, shuffles, stages, rewrites }
}

impl Plan {
    /// How many stages there are.
    pub fn stages(&self) -> usize {
        self.stages.len()
    }

    /// How many shuffles there are. One that only the run can rule out is counted.
    pub fn shuffles(&self) -> usize {
        self.shuffles
    }
}
