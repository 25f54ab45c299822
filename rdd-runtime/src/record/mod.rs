//! What an item is.
