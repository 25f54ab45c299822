//! The compiler behind `pipeline!` and `explain!`.
