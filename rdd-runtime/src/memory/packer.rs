//! Keeps the text of stored keys end to end, and not in a string for each.
//!
//! A shuffle gives items back in another order than they came. Their strings would then be read and
//! freed all over the heap, which takes several times as long as all else that it does.

use crate::record::key::Stored;

/// Past this, copying a text twice costs more than its cache misses.
const LONGEST: usize = 1024;

pub(crate) struct Packer<T> {
    /// Moves an item's text to the end of some bytes, after its length. The item is left an empty
    /// string, and its own is given back.
    pub(super) pack: fn(&mut T, &mut Vec<u8>) -> String,
    /// Gives items back the text that they were packed into, in the same order.
    pub(super) unpack: fn(&mut [T], &[u8]),
}

impl<T> Clone for Packer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Packer<T> {}

impl<Q: Stored, V> Packer<(Q, V)> {
    pub(crate) fn of_keys() -> Option<Self> {
        if Q::HAS_TEXT { Some(Self { pack, unpack }) } else { None }
    }
}

fn pack<Q: Stored, V>((key, _): &mut (Q, V), all: &mut Vec<u8>) -> String {
    let Some(text) = key.text().filter(|text| text.len() <= LONGEST) else { return String::new() };
    all.extend((text.len() as u16).to_le_bytes());
    all.extend_from_slice(text.as_bytes());
    std::mem::take(text)
}

fn unpack<Q: Stored, V>(items: &mut [(Q, V)], mut all: &[u8]) {
    for text in items.iter_mut().filter_map(|(key, _)| key.text()).filter(|text| text.is_empty()) {
        let (len, rest) = all.split_first_chunk().expect("each empty key was packed");
        let own;
        (own, all) = rest.split_at(u16::from_le_bytes(*len).into());
        *text = str::from_utf8(own).expect("it was a string").to_owned();
    }
}
