//! A key as tables and shuffles hold it: short strings inline, everything else as it is.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::bounds::{Data, Hashable};
use super::heap_of;
use super::shape::Own;
use super::short::Short;

/// An allocation-free form for some values of `K`.
pub trait Inline<K>: Copy + Hash + Eq + Data {
    const EXISTS: bool;

    fn pack(text: &str) -> Option<Self>;
    fn unpack(self) -> K;

    /// The text of a key that is too long to be inline.
    fn text(_key: &mut K) -> Option<&mut String> {
        None
    }
}

/// The inline form of a key that has none, which makes `Key<K, Never>` just a `K`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Never {}

impl<K> Inline<K> for Never {
    const EXISTS: bool = false;

    #[inline(always)]
    fn pack(_: &str) -> Option<Self> {
        None
    }

    fn unpack(self) -> K {
        match self {}
    }
}

impl Inline<String> for Short {
    const EXISTS: bool = true;

    #[inline(always)]
    fn pack(text: &str) -> Option<Self> {
        Self::new(text.as_bytes())
    }

    #[inline]
    fn unpack(self) -> String {
        Self::unpack(self)
    }

    #[inline(always)]
    fn text(key: &mut String) -> Option<&mut String> {
        Some(key)
    }
}

/// A key that fits inline is always inline, so equal keys have the same variant.
#[derive(Clone, PartialEq, Eq)]
pub enum Key<K, I> {
    Inline(I),
    Whole(K),
}

impl<K, I: Inline<K>> Key<K, I> {
    #[inline(always)]
    pub(crate) fn inline<T, S: Own<T>>(key: &T) -> Option<Self> {
        S::text(key).and_then(I::pack).map(Self::Inline)
    }

    #[inline(always)]
    pub(crate) fn new<T, S: Own<T, Owned = K>>(key: T) -> Self {
        Self::inline::<T, S>(&key).unwrap_or_else(|| Self::Whole(S::own(key)))
    }
}

impl<K: Serialize, I> Key<K, I> {
    pub(crate) fn heap(&self) -> usize {
        match self {
            Self::Inline(_) => 0,
            Self::Whole(key) => heap_of(key),
        }
    }
}

/// What kernels need of a [`Key`]. It hashes as the user's key does.
pub(crate) trait Stored: Data + Hash + Eq {
    type Key;

    const HAS_TEXT: bool;

    /// The key's own string, if it has one. That is never empty, as short text is inline.
    fn text(&mut self) -> Option<&mut String>;
    fn restore(self) -> Self::Key;
    fn view<R>(&self, look: impl FnOnce(&Self::Key) -> R) -> R;
}

impl<K: Data + Hashable, I: Inline<K>> Stored for Key<K, I> {
    type Key = K;

    const HAS_TEXT: bool = I::EXISTS;

    #[inline(always)]
    fn text(&mut self) -> Option<&mut String> {
        match self {
            Self::Inline(_) => None,
            Self::Whole(key) => I::text(key),
        }
    }

    #[inline(always)]
    fn restore(self) -> K {
        match self {
            Self::Inline(inline) => inline.unpack(),
            Self::Whole(key) => key,
        }
    }

    #[inline(always)]
    fn view<R>(&self, look: impl FnOnce(&K) -> R) -> R {
        match self {
            Self::Inline(inline) => look(&inline.unpack()),
            Self::Whole(key) => look(key),
        }
    }
}

impl<K: Hash, I: Hash> Hash for Key<K, I> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Inline(inline) => inline.hash(state),
            Self::Whole(key) => key.hash(state),
        }
    }
}

impl<K: Serialize, I: Inline<K>> Serialize for Key<K, I> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Whole(key) if !I::EXISTS => key.serialize(serializer),
            Self::Whole(key) => (None::<I>, Some(key)).serialize(serializer),
            Self::Inline(inline) => (Some(inline), None::<&K>).serialize(serializer),
        }
    }
}

impl<'de, K: Deserialize<'de>, I: Inline<K>> Deserialize<'de> for Key<K, I> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !I::EXISTS {
            return K::deserialize(deserializer).map(Self::Whole);
        }
        let (inline, whole) = <(Option<I>, Option<K>)>::deserialize(deserializer)?;
        (inline.map(Self::Inline).or(whole.map(Self::Whole)))
            .ok_or_else(|| serde::de::Error::custom("a key is missing"))
    }
}
