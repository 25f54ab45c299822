//! A partitioner with its types erased, as layouts and cached `Rdd`s carry it.
#![allow(unsafe_code)]

use std::any::{Any, TypeId};
use std::sync::Arc;

use crate::partitioner::{HashPartitioner, Partitioner};

#[derive(Clone)]
pub(crate) enum Scheme {
    Hash(usize),
    Custom(Custom),
    /// The ranges of one `sort_by_key`, which are equal only to themselves.
    Sorted(Arc<()>),
}

#[derive(Clone)]
pub(crate) struct Custom {
    partitioner: Arc<dyn Any + Send + Sync>,
    equals: fn(&dyn Any, &dyn Any) -> bool,
    /// The key type that `place` really takes. `Any` cannot hold it, as keys need not be `'static`.
    key: TypeId,
    place: fn(&dyn Any, &()) -> usize,
}

impl Custom {
    pub(crate) fn new<K, P: Partitioner<K>>(partitioner: P) -> Self {
        fn own<P: Any>(erased: &dyn Any) -> &P {
            erased.downcast_ref().expect("a scheme's functions are made for its partitioner")
        }
        let place: fn(&dyn Any, &K) -> usize = |erased, key| own::<P>(erased).partition(key);
        Self {
            partitioner: Arc::new(partitioner),
            equals: |erased, other| other.downcast_ref() == Some(own::<P>(erased)),
            key: typeid::of::<K>(),
            // SAFETY: function pointers have one layout, and `for_keys` casts it back before a call.
            place: unsafe {
                std::mem::transmute::<fn(&dyn Any, &K) -> usize, fn(&dyn Any, &()) -> usize>(place)
            },
        }
    }

    pub(crate) fn scheme(&self) -> Scheme {
        match self.partitioner.downcast_ref::<HashPartitioner>() {
            Some(hash) => Scheme::Hash(hash.partitions),
            None => Scheme::Custom(self.clone()),
        }
    }

    /// The partitioner as a function, if it was made for keys of type `K`.
    pub(crate) fn for_keys<K>(&self) -> Option<impl Fn(&K) -> usize + Send + Sync + use<K>> {
        if self.key != typeid::of::<K>() {
            return None;
        }
        // SAFETY: `K` is the type that the function was made for, but for lifetimes. A key keeps
        // those as well, since a scheme only follows keys through operators that cannot change them.
        let place = unsafe {
            std::mem::transmute::<fn(&dyn Any, &()) -> usize, fn(&dyn Any, &K) -> usize>(self.place)
        };
        let partitioner = Arc::clone(&self.partitioner);
        Some(move |key: &K| place(&*partitioner, key))
    }
}

impl PartialEq for Scheme {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Hash(a), Self::Hash(b)) => a == b,
            (Self::Sorted(a), Self::Sorted(b)) => Arc::ptr_eq(a, b),
            (Self::Custom(a), Self::Custom(b)) => {
                a.key == b.key && (a.equals)(&*a.partitioner, &*b.partitioner)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RangePartitioner;

    #[test]
    fn a_partitioner_comes_back_only_for_its_own_key_type() {
        let at = |bound: &str| Custom::new(RangePartitioner::from_bounds(vec![bound.to_owned()]));
        let custom = at("m");
        assert!(custom.scheme() == at("m").scheme() && custom.scheme() != at("n").scheme());
        assert!(custom.for_keys::<u64>().is_none());
        assert_eq!(custom.for_keys::<String>().unwrap()(&"z".to_owned()), 1);
    }
}
