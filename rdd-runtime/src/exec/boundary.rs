//! Spark's rules for the partitions that come out of each kind of stage boundary.

use std::marker::PhantomData;
use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::{Layout, checked_count};
use super::scheme::{Custom, Scheme};
use crate::error::{Error, Result};
use crate::partitioner::Partitioner;

/// The layouts on both sides of a boundary. `K` is the key type that its partitioner takes.
pub struct Boundary<K = ()> {
    pub(crate) inputs: SmallVec<[Layout; 2]>,
    pub output: Layout,
    /// The partitioner, where the operator was given one.
    pub(crate) given: Option<Custom>,
    key: PhantomData<fn(&K)>,
}

/// Unlike `P: Partitioner<K>`, this waits for the loop to settle `K`, so that a partitioner for other
/// keys is what gets the blame.
#[diagnostic::on_unimplemented(
    message = "`{P}` is not a partitioner for keys of type `{Self}`",
    label = "needs a partitioner",
    note = "use `HashPartitioner::new(n)`, or implement `Partitioner<{Self}>` for your own type"
)]
pub trait KeyFor<P>: Sized {
    fn boundary(inputs: &[&Layout], partitioner: P) -> Result<Boundary<Self>>;
}

#[diagnostic::do_not_recommend]
impl<K, P: Partitioner<K>> KeyFor<P> for K {
    fn boundary(inputs: &[&Layout], partitioner: P) -> Result<Boundary<K>> {
        let count =
            checked_count("a partitioner's `num_partitions()`", partitioner.num_partitions())?;
        let given = Custom::new(partitioner);
        let boundary = Boundary::new(inputs, count, Some(given.scheme()));
        Ok(Boundary { given: Some(given), ..boundary })
    }
}

fn widest(inputs: &[&Layout]) -> usize {
    inputs.iter().map(|input| input.count).max().unwrap_or(1)
}

impl<K> Boundary<K> {
    fn new(inputs: &[&Layout], count: usize, scheme: Option<Scheme>) -> Self {
        let rows = inputs.iter().map(|input| input.rows).max().unwrap_or(0);
        let mut output = Layout::new(count, rows);
        output.scheme = scheme;
        Self {
            inputs: inputs.iter().copied().cloned().collect(),
            output,
            given: None,
            key: PhantomData,
        }
    }

    fn hashed(inputs: &[&Layout], count: usize) -> Result<Self> {
        Ok(Self::new(inputs, checked_count("`partitions`", count)?, Some(Scheme::Hash(count))))
    }

    /// Reuses `model`'s partitioner, or hashes into its count if it has none that can place keys.
    fn following(inputs: &[&Layout], model: &Layout) -> Result<Self> {
        match &model.scheme {
            Some(Scheme::Sorted(_))
                if !inputs.iter().all(|i| i.is_placed_by(model.scheme.as_ref())) =>
            {
                Self::hashed(inputs, model.count)
            }
            Some(scheme) => Ok(Self::new(inputs, model.count, Some(scheme.clone()))),
            None => Self::hashed(inputs, model.count),
        }
    }

    /// Lets a join leave its rows where they are, since nothing looks at its partitions.
    pub fn unobserved(mut self) -> Self {
        // Only a join by hash ever does, and the keys of any other stay in place for what follows.
        self.output.is_placed = !matches!(self.output.scheme, None | Some(Scheme::Hash(_)));
        self
    }

    pub fn partitioned_by<P>(inputs: &[&Layout], partitioner: P) -> Result<Self>
    where
        K: KeyFor<P>,
    {
        K::boundary(inputs, partitioner)
    }

    /// Most keyed shuffles: the largest partitioner, unless it is ten times narrower than an input.
    pub fn by_key(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        let keyed = inputs.iter().rev().filter(|input| input.scheme.is_some());
        match keyed.max_by_key(|input| input.count) {
            Some(model) if partitions.is_none() && widest(inputs) < 10 * model.count => {
                Self::following(inputs, model)
            }
            _ => Self::hashed(inputs, partitions.unwrap_or_else(|| widest(inputs))),
        }
    }

    /// `subtract_by_key`: the left partitioner or count.
    pub fn by_left_key(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        partitions.map_or_else(|| Self::following(inputs, inputs[0]), |n| Self::hashed(inputs, n))
    }

    /// `subtract`, `sort_by` and `repartition`: the left count, and no partitioner.
    pub fn like_left(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        Ok(Self::new(
            inputs,
            checked_count("`partitions`", partitions.unwrap_or(inputs[0].count))?,
            None,
        ))
    }

    /// `intersection`: the larger count.
    pub fn like_widest(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        Self::like_left(inputs, partitions.or(Some(widest(inputs))))
    }

    /// `distinct`: at an unchanged count, it keeps the partitioner.
    pub fn distinct(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        let mut boundary = Self::like_left(inputs, partitions)?;
        if boundary.output.count == inputs[0].count {
            boundary.output = inputs[0].settled();
        }
        Ok(boundary)
    }

    /// `sort_by_key`: each key is in one range.
    pub fn by_range(inputs: &[&Layout], partitions: Option<usize>) -> Result<Self> {
        let mut boundary = Self::like_left(inputs, partitions)?;
        boundary.output.scheme = Some(Scheme::Sorted(Arc::new(())));
        Ok(boundary)
    }

    /// Items that are only stored on their way.
    pub fn unchanged(inputs: &[&Layout], _: Option<usize>) -> Result<Self> {
        Ok(Self { output: inputs[0].settled(), ..Self::new(inputs, 1, None) })
    }

    /// Operators that take partition `i` of each input together.
    pub fn zipped(inputs: &[&Layout], _: Option<usize>) -> Result<Self> {
        match inputs {
            [left, right] if left.count != right.count => Err(Error::argument(format_args!(
                "cannot zip {} partitions with {}: both sides need the same `partitions`",
                left.count, right.count
            ))),
            _ => Self::like_left(inputs, None),
        }
    }

    /// `cartesian`: a partition for each pair of partitions.
    pub fn crossed(inputs: &[&Layout], _: Option<usize>) -> Result<Self> {
        let count = inputs[0].count.saturating_mul(inputs[1].count);
        let mut boundary =
            Self::new(inputs, checked_count("the partitions of `cartesian`", count)?, None);
        boundary.output.rows = inputs[0].rows.saturating_mul(inputs[1].rows);
        Ok(boundary)
    }
}
